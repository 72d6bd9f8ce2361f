package template

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// maxForms bounds the alternatives of one object that stay compiled.
const maxForms = 256

// A form is one alternative of an object.
type form struct {
	example schemas.Part
	members []*member
	byName  map[string]*member
	// isOpen is set if it takes members that it does not name.
	isOpen bool
	// checksWhole is set if members that are each valid may be invalid together.
	checksWhole bool
}

// A member is a template in an object.
type member struct {
	*Template
	label []byte // the name as JSON, with its colon
	// holder is the place of its object.
	holder place
	// alias is another name under which a request gives it: FriendlyName for friendly_name, or customerId for customer.
	alias                 string
	isRequired, inExample bool
	role                  role
	// ids makes the values of a member that holdsOwnID, and stamp those of one that holds a time.
	ids   func() (IDs, bool)
	stamp stamp
	// isCallers is set if its value is the request's to give. Without one, it is unset: that text, or else left out.
	isCallers bool
	unset     []byte
}

// A role says what takes the place of an example's value.
type role int

const (
	constant role = iota
	holdsThingID
	holdsOwnID
	holdsCreation
	holdsUpdate
)

func (m *member) varies() bool {
	return m.inExample && m.Template.varies || m.role != constant && (m.inExample || m.role == holdsThingID) &&
		(m.role != holdsOwnID || m.holder != inObject)
}

func (t *Template) formOf(flat *openapi3.Schema) *form {
	if known, ok := t.forms.Load(flat); ok {
		return known.(*form)
	}
	compiled := t.compileForm(flat)
	if t.formCount.Add(1) <= maxForms {
		t.forms.Store(flat, compiled)
	}
	return compiled
}

func (t *Template) compileForm(flat *openapi3.Schema) *form {
	example, madeUp := t.example, t.MadeUp
	if flat != example.Flat || example.Object() == nil {
		example, madeUp = t.invent(flat), true
	}
	f := &form{
		example: example, byName: map[string]*member{},
		isOpen: schemas.TakesOthers(flat), checksWhole: schemas.HasRulesAcrossParts(example.Schema),
	}
	given := givenMembers(t.request)
	for _, name := range example.Names() {
		m := &member{label: append(schemas.AppendJSON(nil, name, nil, nil), ':'), holder: t.place}
		_, m.inExample = example.Object()[name]
		m.isRequired = example.Requires(name) || m.inExample && flat != nil && flat.MinProps > 0 && !f.isOpen
		request, alias := given.find(name)
		m.Template, m.alias = t.compile(name, inObject, example.At(name), request), alias
		m.assignRole()
		m.assignUnset(madeUp || t.place != atRoot)
		f.members, f.byName[name] = append(f.members, m), m
	}
	return f
}

// invent returns an example of another alternative. It keeps what that has in common with the template's own.
func (t *Template) invent(flat *openapi3.Schema) schemas.Part {
	object := map[string]any{}
	if flat != nil && len(flat.Properties) > 0 {
		made, _ := schemas.Response.Invent(flat, t.name, 0)
		members, _ := made.(map[string]any)
		maps.Copy(object, members)
		for _, known := range []map[string]any{t.example.Object(), schemas.Tags(flat)} {
			for name, value := range known {
				if declared := flat.Properties[name]; declared != nil && schemas.Response.Accepts(declared.Value, value) {
					object[name] = value
				}
			}
		}
	}
	return schemas.Part{Value: object, Schema: t.example.Schema, Flat: flat}
}

func (m *member) assignRole() {
	folded, value := schemas.Folded(m.name), m.example.Value
	_, isText := value.(string)
	isSecret := isText && (schemas.EndsIn(m.name, "token", "secret") || folded == "apikey")
	switch {
	case schemas.IsCompound(m.example.Type()):
	case m.holder == atRoot && m.name == m.IDName:
		m.role = holdsThingID
	case m.holder != atRoot && m.IDName != "" && value != nil && (folded == m.Noun+"id" || folded == m.Noun && m.MadeUp):
		if m.example.Accepts(m.IDs.Value(m.IDs.Next("trial", 0))) {
			m.role = holdsThingID
		}
	case m.holder == atRoot && (m.name == m.KeyName || isSecret), m.holder != atRoot && slices.Contains(IDNames, folded):
		m.role, m.ids = holdsOwnID, sync.OnceValues(func() (IDs, bool) { return NewIDs(m.example) })
	case m.holder != inObject && value != nil:
		if role := timeRoles[folded]; role != constant {
			if m.stamp = stampFor(m.example); m.stamp != nil {
				m.role = role
			}
		}
	}
}

// assignUnset says what stands for a value that a request could have given, and did not. The document's example of
// a whole thing is kept, but for the request's defaults.
func (m *member) assignUnset(replacesExample bool) {
	request := schemas.Flatten(m.request, nil)
	if request == nil || request.ReadOnly || m.role != constant {
		return
	}
	kind := m.example.Type()
	switch {
	case request.Default != nil && m.example.Accepts(request.Default):
		m.unset = schemas.AppendJSON(nil, request.Default, m.example.Schema, nil)
	case !replacesExample || kind == openapi3.TypeBoolean || NamesState(m.name):
		return
	case m.example.Flat != nil && m.example.Flat.Type != nil && m.example.Accepts(nil):
		m.unset = []byte("null")
	case kind == openapi3.TypeArray && m.example.Accepts([]any{}):
		m.unset = []byte("[]")
	case m.isRequired:
		return
	}
	m.isCallers = true
}

// NamesState reports whether a member, by its name, says where a thing is in its life.
func NamesState(name string) bool {
	return schemas.EndsIn(name, "status", "phase", "stage") || schemas.Folded(name) == "state"
}

// requestMembers are those that any alternative of a request declares, by their folded names.
type requestMembers map[string]requestMember

type requestMember struct {
	name   string
	schema *openapi3.Schema
}

func givenMembers(request *openapi3.Schema) requestMembers {
	members := requestMembers{}
	for _, shape := range slices.Backward(schemas.Shapes(request)) {
		if shape == nil {
			continue
		}
		for _, name := range schemas.PropertyNames(shape) {
			members[schemas.Folded(name)] = requestMember{name, shape.Properties[name].Value}
		}
	}
	return members
}

// find returns the schema that a request has for a member of an answer, and its name there if that is another.
func (r requestMembers) find(name string) (schema *openapi3.Schema, alias string) {
	folded := schemas.Folded(name)
	found := cmp.Or(r[folded], r[folded+"id"], r[strings.TrimSuffix(folded, "id")])
	if found.name == name {
		return found.schema, ""
	}
	return found.schema, found.name
}
