package spec

import (
	"net/http"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/internal/strictyaml"
)

// These match a name in lower case and without its separators.
var (
	// keyName is a name that says that it holds a key.
	keyName = regexp.MustCompile(`idempoten(cy|ce|t|cia)(key|token|id|uuid|reference|requestid)$|idempoten(cy|ce)$` +
		`|^(paypal|repeatability)requestid$`)
	// tokenName holds a key only if its description says so. More often it is for tracing.
	tokenName = regexp.MustCompile(`(request|client|dedup|deduplication|unique|retry)(id|token|key)$`)
)

// NamesKey reports whether the name of a header, a parameter or a member says that it holds an idempotency key.
func NamesKey(name string) bool {
	// The mock and the proxy ask about every header, so a cheap test comes first.
	lower := strings.ToLower(name)
	return (strings.Contains(lower, "idempoten") || strings.Contains(lower, "request")) &&
		keyName.MatchString(schemas.Folded(name))
}

// A keyField is a parameter or a body member, in which a key might travel.
type keyField struct {
	in          Place
	name        string
	description string
	schema      *openapi3.Schema
	required    bool
}

// A statedContract is a contract, with the facts that the document itself states of it.
type statedContract struct {
	contract Contract
	stated   []strictyaml.Places
	// off is set by x-idempotency: false.
	off bool
}

func (s statedContract) states(fact string) bool {
	return slices.ContainsFunc(s.stated, func(places strictyaml.Places) bool { return places.Has(fact) })
}

// refine applies an x-idempotency: a contract, the name of a profile, or a boolean.
func (s statedContract) refine(extension openapi.Extension) (statedContract, error) {
	node := extension.Node
	if node.Kind == yaml.ScalarNode {
		if s.off = strings.EqualFold(node.Value, "false"); s.off || strings.EqualFold(node.Value, "true") {
			return s, nil
		}
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "profile"}, node}}
	}
	places, err := strictyaml.Decode(extension.Source, node, new(Contract))
	if err != nil {
		return s, err
	}
	if places.Has("profile") {
		s.stated = nil
	}
	s.stated, s.off = append(slices.Clip(s.stated), places), false
	s.contract, err = s.contract.Refine(extension.Source, node)
	return s, err
}

// assignContracts finds the keyed operations. Of what is said about a key, x-idempotency comes first, then
// the schema of its parameter or member, and then the profile.
func (d *Document) assignContracts(read *openapi.Document, given *Contract) error {
	core, err := Profile(DefaultProfile)
	if err != nil {
		return err
	}
	shared := statedContract{contract: core}
	if read.Idempotency.Node != nil {
		if shared, err = shared.refine(read.Idempotency); err != nil {
			return err
		}
	}
	fallback := shared
	if given != nil && len(shared.stated) == 0 {
		fallback.contract = *given
	}
	for _, o := range d.Operations {
		if err := o.assignContract(shared, fallback); err != nil {
			return err
		}
	}
	if len(d.Keyed()) == 0 && !fallback.off && (given != nil || read.Idempotency.Node != nil) {
		for _, o := range d.Operations {
			if o.Method == http.MethodPost && o.source.Idempotency.Node == nil {
				o.Contract = new(fallback.contract)
			}
		}
	}
	return nil
}

func (o *Operation) assignContract(shared, fallback statedContract) (err error) {
	own, s := o.source.Idempotency, fallback
	if own.Node != nil {
		if !strings.EqualFold(own.Node.Value, "true") {
			s = shared
		}
		if s, err = s.refine(own); err != nil {
			return err
		}
	}
	isSafe := slices.Contains([]string{"GET", "HEAD", "OPTIONS", "TRACE", "QUERY"}, o.Method)
	if s.off || isSafe && own.Node == nil {
		return nil
	}
	found, ok := o.findKey(s)
	if !ok {
		if own.Node != nil {
			o.Contract = &s.contract
		}
		return nil
	}
	s.contract.Key.In, s.contract.Key.Name = found.in, found.name
	o.Contract = new(s.contract)
	o.Contract.Key = s.keyOf(found)
	if err := o.Contract.Validate(); err != nil {
		o.warn("key", "the schema of %s is not applied: %v", found.name, err)
		o.Contract = &s.contract
	}
	return nil
}

// findKey returns the field that the contract names, or else the likeliest.
func (o *Operation) findKey(s statedContract) (keyField, bool) {
	isStated := func(field keyField) bool { return s.contract.Key.isAt(field.in, field.name) }
	tests := []func(keyField) bool{isStated}
	if !s.states("key.name") {
		tests = append(tests, keyField.isNamedAsKey, keyField.isDescribedAsKey)
	}
	keyFields := o.keyFields()
	for _, test := range tests {
		if i := slices.IndexFunc(keyFields, test); i >= 0 {
			return keyFields[i], true
		}
	}
	return keyField{}, false
}

func (k Key) isAt(in Place, name string) bool {
	return k.In == in && (k.Name == name || in == InHeader && strings.EqualFold(k.Name, name))
}

func (f keyField) isNamedAsKey() bool {
	return f.holdsText() && keyName.MatchString(schemas.Folded(f.name))
}

func (f keyField) isDescribedAsKey() bool {
	return f.holdsText() && tokenName.MatchString(schemas.Folded(f.name)) &&
		strings.Contains(strings.ToLower(f.description), "idempoten")
}

func (f keyField) holdsText() bool {
	return schemas.TypeFor(f.schema) == openapi3.TypeString && len(f.schema.Enum) == 0
}

// keyFields lists the headers, then the query, then the body's members.
func (o *Operation) keyFields() []keyField {
	var all []keyField
	for _, in := range []Place{InHeader, InQuery} {
		for _, ref := range o.Parameters {
			if p := ref.Value; p.In == string(in) {
				all = append(all, keyField{in, p.Name, p.Description, schemas.Flatten(p.Schema.Value, nil), p.Required})
			}
		}
	}
	_, body := o.body()
	return append(all, memberFields(schemas.Flatten(openapi.SchemaOf(body), nil), "", true)...)
}

// memberFields lists an object's members, and at the top also those of the objects that it must hold.
func memberFields(object *openapi3.Schema, prefix string, required bool) []keyField {
	if object == nil {
		return nil
	}
	var own, inner []keyField
	for _, name := range schemas.PropertyNames(object) {
		member := schemas.Flatten(object.Properties[name].Value, nil)
		isRequired := slices.Contains(object.Required, name)
		if member.ReadOnly {
			continue
		}
		own = append(own, keyField{InBody, prefix + name, member.Description, member, required && isRequired})
		if prefix == "" && (isRequired || len(object.Properties) == 1) {
			inner = append(inner, memberFields(member, name+".", isRequired)...)
		}
	}
	return append(own, inner...)
}

// keyOf returns the contract's key with what its field says.
func (s statedContract) keyOf(found keyField) Key {
	key, fromSchema := s.contract.Key, grammarOf(found.schema)
	if key.Quoted && strings.Contains(found.schema.Pattern, `"`) {
		fromSchema = Key{} // the schema describes the header, quotes and all, and not the key
	}
	if found.required {
		fromSchema.Missing = MissingRejected
	}
	setUnlessStated(s, "key.minLength", &key.MinLength, fromSchema.MinLength)
	setUnlessStated(s, "key.maxLength", &key.MaxLength, fromSchema.MaxLength)
	setUnlessStated(s, "key.alphabet", &key.Alphabet, fromSchema.Alphabet)
	setUnlessStated(s, "key.pattern", &key.Pattern, fromSchema.Pattern)
	setUnlessStated(s, "key.format", &key.Format, fromSchema.Format)
	setUnlessStated(s, "key.missing", &key.Missing, fromSchema.Missing)
	return key
}

func setUnlessStated[T comparable](s statedContract, fact string, field *T, fromSchema T) {
	var unset T
	if fromSchema != unset && !s.states(fact) {
		*field = fromSchema
	}
}

// oneClass matches a pattern that is no more than an alphabet with bounds, such as ^[a-z0-9]{8,64}$.
var oneClass = regexp.MustCompile(`^\^\[((?:\\.|[^\\\]\[])+)\](\*|\+|\{\d+(?:,\d*)?\})\$$`)

func grammarOf(schema *openapi3.Schema) Key {
	key := Key{MinLength: int(schema.MinLength)}
	if schema.MaxLength != nil && *schema.MaxLength <= MaxKeyLength {
		key.MaxLength = int(*schema.MaxLength)
	}
	if strings.HasPrefix(strings.ToLower(schema.Format), string(FormatUUID)) || strings.EqualFold(schema.Format, "guid") {
		key.Format = FormatUUID
	}
	pattern := schemas.RE2(schema.Pattern)
	tree, err := syntax.Parse(pattern, syntax.Perl)
	parts := oneClass.FindStringSubmatch(pattern)
	switch {
	case err != nil: // a lookahead, which a contract cannot say
	case parts == nil:
		key.Pattern = pattern
	default:
		key.Alphabet = parts[1]
		if repeat := tree.Sub[1]; repeat.Op == syntax.OpRepeat {
			key.MinLength = max(key.MinLength, repeat.Min)
			if repeat.Max > 0 && (key.MaxLength == 0 || repeat.Max < key.MaxLength) {
				key.MaxLength = repeat.Max
			}
		}
	}
	return key
}
