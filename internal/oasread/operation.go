package oasread

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// An Operation is one method on one path.
type Operation struct {
	// ID is the operationId, or the method and path where that is missing or taken.
	ID, Method, Path string
	// Place is its file and line.
	Place string
	// OpenAPI has the parameters of its path too, and the servers and security that apply to it.
	OpenAPI     *openapi3.Operation
	Idempotency Extension
}

var (
	methods      = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}
	pathVariable = regexp.MustCompile(`\{([^{}/]+)\}`)
)

func (r *reader) pathItem(template string, at place) {
	// Some documents tell operations on one path apart by a query or a fragment, which no router sees.
	path, _, _ := strings.Cut(template, "#")
	path, _, _ = strings.Cut(path, "?")
	path = "/" + strings.TrimPrefix(strings.TrimSpace(path), "/")
	shape := pathVariable.ReplaceAllString(path, "\x00")
	if strings.ContainsAny(shape, "{}") || Printable(path) != path {
		r.warn(at, "path", "the path %q is malformed, and is left out", template)
		return
	}
	item := r.follow(at)
	for name, node := range members(item.Node) {
		if !slices.Contains(methods, strings.ToLower(name)) {
			continue
		}
		method := strings.ToUpper(name)
		if earlier, clashes := r.routes[method+shape]; clashes {
			r.warn(item.with(node), "clash", "%s %s is left out: %s matches the same requests", method, template, earlier)
			continue
		}
		if operation := r.follow(item.with(node)); isMapping(operation.Node) {
			r.routes[method+shape] = template
			r.operation(method, path, item, operation)
		}
	}
}

func (r *reader) operation(method, path string, item, at place) {
	document := r.result.OpenAPI
	operation := &openapi3.Operation{
		Extensions: extensionsOf(at.Node), OperationID: at.text("operationId"), Tags: texts(get(at.Node, "tags")),
		Summary: at.text("summary"), Description: at.text("description"), Deprecated: isTrue(get(at.Node, "deprecated")),
		Security: &document.Security, Servers: &document.Servers, Responses: r.responses(at),
	}
	if own := at.at("security"); own.Node != nil {
		operation.Security = new(securityOf(own))
	}
	for _, holder := range []place{item, at} {
		if servers := r.servers(holder); len(servers) > 0 {
			operation.Servers = &servers
		}
	}
	parameters := r.parametersOf(item, at)
	operation.Parameters = r.parameters(path, parameters)
	if body := r.requestBody(at, parameters); body != nil {
		operation.RequestBody = &openapi3.RequestBodyRef{Value: body}
	}

	id := Printable(operation.OperationID)
	if r.ids[id] {
		r.warn(at, "id", "the operationId %q is taken; call this operation %q", id, method+" "+path)
	}
	if id == "" || r.ids[id] {
		id = method + " " + path
	}
	r.ids[id] = true
	if document.Paths.Value(path) == nil {
		document.Paths.Set(path, &openapi3.PathItem{Extensions: extensionsOf(item.Node)})
	}
	document.Paths.Value(path).SetOperation(method, operation)
	r.result.Operations = append(r.result.Operations, &Operation{
		ID: id, Method: method, Path: path, Place: fmt.Sprintf("%s:%d", at.file.name, at.Line),
		OpenAPI: operation, Idempotency: idempotencyOf(at),
	})
}

// parametersOf lists those of a path and then those of its operation, which replace any of the same name.
func (r *reader) parametersOf(holders ...place) []place {
	var all []place
	positions := map[[2]string]int{}
	for _, holder := range holders {
		for _, node := range list(get(holder.Node, "parameters")) {
			at := r.follow(holder.with(node))
			id := [2]string{strings.ToLower(at.text("in")), at.text("name")}
			if id[0] == openapi3.ParameterInHeader {
				id[1] = strings.ToLower(id[1])
			}
			if i, replaces := positions[id]; replaces {
				all[i] = at
			} else if at.Node != nil {
				positions[id] = len(all)
				all = append(all, at)
			}
		}
	}
	return all
}

// parameters returns one for each variable of the path, declared or not, and then the others.
func (r *reader) parameters(path string, declared []place) openapi3.Parameters {
	var all openapi3.Parameters
	for _, variable := range pathVariable.FindAllStringSubmatch(path, -1) {
		parameter := openapi3.NewPathParameter(variable[1]).WithSchema(openapi3.NewStringSchema())
		for _, at := range declared {
			if strings.EqualFold(at.text("in"), openapi3.ParameterInPath) && at.text("name") == variable[1] {
				parameter = r.parameter(at).WithRequired(true)
			}
		}
		all = append(all, &openapi3.ParameterRef{Value: parameter})
	}
	for _, at := range declared {
		name := strings.ToLower(at.text("name"))
		switch strings.ToLower(at.text("in")) {
		case openapi3.ParameterInHeader:
			// The standard says to ignore these three.
			if name == "accept" || name == "content-type" || name == "authorization" {
				continue
			}
			fallthrough
		case openapi3.ParameterInQuery, openapi3.ParameterInCookie:
			if name != "" {
				all = append(all, &openapi3.ParameterRef{Value: r.parameter(at)})
			}
		}
	}
	return all
}

// parameter reads a parameter or a response header. It always has a schema.
func (r *reader) parameter(at place) *openapi3.Parameter {
	parameter := &openapi3.Parameter{
		Extensions: extensionsOf(at.Node), Name: at.text("name"), In: strings.ToLower(at.text("in")),
		Description: at.text("description"), Style: at.text("style"), Example: r.example(get(at.Node, "example")).Value,
		Required: isTrue(get(at.Node, "required")), Deprecated: isTrue(get(at.Node, "deprecated")),
		AllowEmptyValue: isTrue(get(at.Node, "allowEmptyValue")),
	}
	if explode := get(at.Node, "explode"); explode != nil {
		parameter.Explode = new(isTrue(explode))
	}
	for _, example := range members(get(at.Node, "examples")) {
		if parameter.Example == nil {
			parameter.Example = r.example(r.follow(at.with(example)).at("value").Node).Value
		}
	}
	schema := at.at("schema")
	for name, media := range members(get(at.Node, "content")) {
		parameter.Content = openapi3.Content{BareMediaType(name): {}}
		schema = at.with(media).at("schema")
	}
	if schema.Node == nil && r.swagger {
		schema = at
		swaggerStyle(parameter, at)
	}
	parameter.Schema = r.schema(schema)
	return parameter
}
