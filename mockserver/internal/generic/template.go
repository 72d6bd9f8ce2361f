package generic

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/internal/schemas"
)

// A template is a JSON value whose constant parts are text already, and into which a request is filled.
type template struct {
	schema *openapi3.Schema
	root   *node
	// checksWhole is set if members that are each valid may be invalid together, so that a result must be checked whole.
	checksWhole bool

	hasID bool
	ids   idMaker
	// idName is the member that holds the id, and keyName one by which paths know the thing instead: a slug, say.
	idName, keyName string
}

var (
	keyNames   = strings.Fields("name username login key slug handle code number sku email reference")
	countNames = strings.Fields("count total totalcount totalitems totalresults totalelements")
)

// A role says what takes the place of an example's value.
type role int

const (
	echoes role = iota // the request's field of the same name, if that is valid here
	holdsID
	holdsCreation
	holdsUpdate
	holdsCount
	holdsThings
	leadsToThings
)

// A node is one value of a template.
type node struct {
	role   role
	name   string
	label  []byte // the name as JSON, with its colon
	schema *openapi3.Schema
	// pieces are the example's text, cut where a URL holds the id. There are none if the example lacks this member.
	pieces [][]byte
	// members are set for an object. An array on the way to the things has only its first item, in byName.
	members []*node
	byName  map[string]*node
	isArray bool
	// isOpen is set for an object that declares no members, and so takes any that are valid for rest.
	isOpen bool
	rest   *openapi3.Schema
	// stamp writes a time as the example has it.
	stamp func([]byte, time.Time) []byte
}

func (p *Plan) newTemplate(thing part, idName string) *template {
	t := &template{schema: thing.schema, idName: idName}
	id := thing.at(idName)
	t.ids, t.hasID = newIDMaker(id, p.itemSchema())
	if t.hasID = t.hasID && idName != ""; !t.hasID {
		t.idName = ""
	} else if id.value == nil {
		thing = thing.with([]string{idName}, t.ids.value(t.ids.next("", 0)))
	}
	if variable := p.itemVariable(); schemas.EndsIn(variable, keyNames...) {
		if i := slices.IndexFunc(thing.names(), func(name string) bool { return folded(name) == folded(variable) }); i >= 0 {
			t.keyName = thing.names()[i]
		}
	}
	t.build(thing, id.value)
	return t
}

// itemSchema is that of the path's variable by which a thing is read.
func (p *Plan) itemSchema() *openapi3.Schema {
	if reader := p.collection.reader; reader != nil {
		return reader.operation.Parameters.GetByInAndName(openapi3.ParameterInPath, reader.address.variable).Schema.Value
	}
	return nil
}

// around returns the same template, with a stored thing in place of the example.
func (t template) around(stored []byte) *template {
	t.build(parsePart(stored, t.schema), nil)
	return &t
}

func (t *template) build(thing part, exampleID any) {
	t.root = t.compile("", thing, idInURLs(exampleID))
	for _, member := range t.root.members {
		if member.name == t.idName && t.hasID {
			member.role = holdsID
		} else if value := thing.object()[member.name]; value != nil {
			member.role, member.stamp = timeRole(member.name, value, member.schema)
		}
	}
}

// newEnvelope returns a template with a hole at path.
func newEnvelope(body part, path []string, exampleID any) *template {
	t := &template{schema: body.schema}
	t.root = t.compile("", body, idInURLs(exampleID))
	at := t.root
	for _, step := range path {
		markCounts(at)
		body = body.at(step)
		if at.members == nil {
			at.isArray, at.byName = true, map[string]*node{step: t.compile(step, body, nil)}
		}
		at.role, at.isOpen = leadsToThings, false
		at = at.byName[step]
	}
	at.role = holdsThings
	return t
}

func markCounts(object *node) {
	for _, member := range object.members {
		isCount := slices.Contains(countNames, folded(member.name)) && len(member.pieces) == 1
		if isCount && schemas.IsNumber(string(member.pieces[0])) && schemas.Response.Accepts(member.schema, 0) {
			member.role = holdsCount
		}
		if schemas.EndsIn(member.name, "meta", "pagination", "paging") {
			markCounts(member)
		}
	}
}

// idInURLs matches an example's id as a segment of a path, in JSON text.
func idInURLs(id any) *regexp.Regexp {
	if id == nil || schemas.Text(id) == "" {
		return nil
	}
	found, _ := regexp.Compile(`[^/][/=](` + regexp.QuoteMeta(schemas.Text(id)) + `)[/."?&#]`) // nil if the id is no UTF-8
	return found
}

func (t *template) compile(name string, p part, id *regexp.Regexp) *node {
	n := &node{name: name, label: append(schemas.AppendJSON(nil, name, nil, nil), ':'), schema: p.schema}
	text, start := p.text(), 0
	if id != nil {
		for _, at := range id.FindAllSubmatchIndex(text, -1) {
			n.pieces, start = append(n.pieces, text[start:at[2]]), at[3]
		}
	}
	n.pieces = append(n.pieces, text[start:])
	flat := p.flat
	if len(n.pieces) > 1 && flat != nil && (flat.Pattern != "" || len(flat.Enum) > 0) {
		n.pieces = [][]byte{text}
	}
	if p.object() == nil {
		return n
	}
	t.checksWhole = t.checksWhole || schemas.HasRulesAcrossMembers(p.schema)
	n.members, n.byName, n.isOpen = []*node{}, map[string]*node{}, isOpen(flat) && (flat != nil || name == "")
	if flat != nil && flat.AdditionalProperties.Schema != nil {
		n.rest = flat.AdditionalProperties.Schema.Value
	}
	for _, inner := range p.names() {
		member := t.compile(inner, p.at(inner), id)
		if _, has := p.object()[inner]; !has {
			member.pieces = nil
		}
		n.members, n.byName[inner] = append(n.members, member), member
	}
	return n
}

// timeRole recognizes the members that say when a thing was made or changed.
func timeRole(name string, example any, schema *openapi3.Schema) (role, func([]byte, time.Time) []byte) {
	found := echoes
	switch folded(name) {
	case "created", "createdat", "createdon", "createtime", "createdtime", "creationtime", "datecreated", "createddate":
		found = holdsCreation
	case "updated", "updatedat", "updatedon", "updatetime", "updatedtime", "modifiedat", "dateupdated":
		found = holdsUpdate
	}
	var stamp func([]byte, time.Time) []byte
	_, isNumber := example.(json.Number)
	switch _, err := time.Parse(time.RFC3339, schemas.Text(example)); {
	case found == echoes || err != nil && !isNumber:
		return echoes, nil
	case !isNumber:
		stamp = func(out []byte, t time.Time) []byte {
			return append(t.UTC().AppendFormat(append(out, '"'), time.RFC3339), '"')
		}
	case len(schemas.Text(example)) > len("9999999999"):
		stamp = func(out []byte, t time.Time) []byte { return strconv.AppendInt(out, t.UnixMilli(), 10) }
	default:
		stamp = func(out []byte, t time.Time) []byte { return strconv.AppendInt(out, t.Unix(), 10) }
	}
	if trial, _ := schemas.ParseJSON(stamp(nil, time.Now())); !schemas.Response.Accepts(schema, trial) {
		return echoes, nil
	}
	return found, stamp
}

// addressOf returns what paths will call a new thing.
func (t *template) addressOf(fields map[string]any, id string) string {
	if key := fields[t.keyName]; key != nil && t.keyName != "" {
		return schemas.Text(key)
	}
	return id
}

func (t *template) idIn(thing []byte, otherwise string) string {
	if id := gjson.GetBytes(thing, gjson.Escape(t.idName)); t.hasID && id.Exists() {
		return id.String()
	}
	return otherwise
}
