package openapi

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"golang.org/x/net/http/httpguts"

	"github.com/idemspec/idemspec/internal/media"
)

// An object is part of the repaired copy.
type object = map[string]any

const (
	// sourceKey is the extension that leads from an object of the copy to its original.
	sourceKey = "x-idemspec-source"
	// maxCopied bounds the copy, in which an object stands once for each reference to it.
	maxCopied = 2 * MaxSize
)

var (
	swaggerMethods = []string{"get", "put", "post", "delete", "options", "head", "patch"}
	methods        = append([]string{"trace", "query"}, swaggerMethods...)
	// The standard says to ignore a parameter that is one of these.
	ignoredHeaders = []string{"accept", "content-type", "authorization"}
	pathVariable   = regexp.MustCompile(`\{([^{}/]+)\}`)
)

// copyOf copies the named members of an object, each in the type that it must have.
func (r *reader) copyOf(at place, names ...string) object {
	const overhead = 32
	copied := object{}
	for _, name := range names {
		switch member := at.at(name); {
		case member.isNull() || r.copied > maxCopied:
		case slices.Contains([]string{"required", "deprecated", "explode", "allowEmptyValue", "attribute", "wrapped"}, name):
			copied[name] = member.isTrue()
		case name == "in" || name == "scheme":
			copied[name] = member.lower()
		case name == "tags":
			copied[name] = member.texts()
		default:
			copied[name] = member.text()
		}
		r.copied += overhead + len(at.at(name).text())
	}
	return copied
}

// linkedCopyOf is copyOf for an object whose original the restoration needs.
func (r *reader) linkedCopyOf(at place, names ...string) object {
	copied := r.copyOf(at, names...)
	copied[sourceKey] = len(r.sources)
	r.sources = append(r.sources, at)
	return copied
}

// repair returns a copy of the document that kin-openapi can load: in one file, with each value in the type that it
// must have, and without what is malformed or not used.
func (r *reader) repair() object {
	paths := object{}
	for template, item := range r.follow(r.root.at("paths")).members() {
		if !strings.HasPrefix(template, "x-") {
			r.repairPathItem(paths, template, item)
		}
	}
	info := r.copyOf(r.follow(r.root.at("info")), "title", "version", "description")
	components := object{"securitySchemes": r.repairSecuritySchemes()}
	return object{"openapi": "3.0.3", "info": info, "paths": paths, "components": components}
}

func (r *reader) repairPathItem(paths object, template string, at place) {
	// Some documents tell operations on one path apart by a query or a fragment, which no router sees.
	path, _, _ := strings.Cut(template, "#")
	path, _, _ = strings.Cut(path, "?")
	path = "/" + strings.TrimPrefix(strings.TrimSpace(path), "/")
	pattern := pathVariable.ReplaceAllString(path, "\x00")
	if strings.ContainsAny(pattern, "{}") || Printable(path) != path {
		r.warn(at, "path", "the path %q is malformed, and is left out", template)
		return
	}
	item := r.follow(at)
	for name, member := range item.members() {
		name, method := strings.ToLower(name), strings.ToUpper(name)
		if !slices.Contains(methods, name) || r.swagger && !slices.Contains(swaggerMethods, name) {
			continue
		}
		if earlier, clashes := r.routes[method+pattern]; clashes {
			r.warn(member, "clash", "%s %s is left out: %s matches the same requests", method, template, earlier)
		} else if operation := r.follow(member); operation.is(media.Object) && r.copied <= maxCopied {
			if paths[path] == nil {
				paths[path] = object{}
			}
			paths[path].(object)[name] = r.repairOperation(path, item, operation)
			r.routes[method+pattern] = template
			r.addOperation(method, path, item, operation)
		}
	}
}

func (r *reader) addOperation(method, path string, item, at place) {
	id, route := Printable(at.at("operationId").text()), method+" "+path
	if r.ids[id] {
		r.warn(at, "id", "the operationId %q is taken; call this operation %q", id, route)
		id = ""
	}
	id = cmp.Or(id, route)
	r.ids[id] = true
	r.Operations = append(r.Operations, &Operation{
		ID: id, Method: method, Path: path, Place: fmt.Sprintf("%s:%d", at.file.name, at.At.Line),
		BasePaths: r.basePaths(at, item, r.root),
	})
}

func (r *reader) repairOperation(path string, item, at place) object {
	operation := r.linkedCopyOf(at, "operationId", "summary", "description", "deprecated", "tags")
	security := []any{}
	for _, alternative := range (place{cmp.Or(at.Member("security"), r.root.Member("security")), at.file}).items() {
		needed := object{}
		for name, scopes := range alternative.members() {
			needed[name] = scopes.texts()
		}
		security = append(security, needed)
	}
	responses := object{}
	for status, response := range r.follow(at.at("responses")).members() {
		if !strings.HasPrefix(status, "x-") {
			responses[strings.ReplaceAll(status, "x", "X")] = r.repairResponse(r.follow(response)) // as in 2xx
		}
	}
	declared := r.declaredParameters(item, at)
	parameters := r.repairParameters(path, declared)
	if r.swagger {
		parameters = r.repairSwagger(operation, at, declared, parameters)
	} else if body := r.follow(at.at("requestBody")); len(body.Member("content").Members()) > 0 {
		operation["requestBody"] = r.withContent(r.linkedCopyOf(body, "description", "required"), body)
	}
	operation["security"], operation["responses"], operation["parameters"] = security, responses, parameters
	return operation
}

func (r *reader) repairResponse(at place) object {
	response, headers := r.linkedCopyOf(at, "description"), object{}
	for name, header := range at.at("headers").members() {
		headers[name] = r.repairParameter(r.follow(header), "")
	}
	response["headers"] = headers
	if !r.swagger {
		return r.withContent(response, at)
	}
	if schema := at.at("schema"); schema.exists() {
		response["schema"] = r.reference(schema)
	}
	examples := object{}
	for mediaType := range at.at("examples").members() {
		examples[media.Bare(mediaType)] = "" // the restoration fills it in
	}
	response["examples"] = examples
	return response
}

// withContent adds the bodies of a request or a response to its copy, under their bare media types.
func (r *reader) withContent(copied object, holder place) object {
	content := object{}
	for mediaType, at := range holder.at("content").members() {
		if mediaType, at = media.Bare(mediaType), r.follow(at); content[mediaType] != nil {
			continue
		}
		body, encodings := r.linkedCopyOf(at), object{}
		for name, encoding := range at.at("encoding").members() {
			encodings[name] = withStyle(r.copyOf(encoding, "contentType", "explode"), encoding, openapi3.ParameterInQuery)
		}
		body["encoding"], content[mediaType] = encodings, body
		if at.at("schema").exists() {
			body["schema"] = r.reference(at.at("schema"))
		}
	}
	copied["content"] = content
	return copied
}

// declaredParameters lists those of a path and then those of its operation, which replace any of the same name.
func (r *reader) declaredParameters(item, operation place) (declared []place) {
	positions := map[[2]string]int{}
	for _, at := range slices.Concat(item.at("parameters").items(), operation.at("parameters").items()) {
		at = r.follow(at)
		id := [2]string{at.at("in").lower(), at.at("name").text()}
		if id[0] == openapi3.ParameterInHeader {
			id[1] = strings.ToLower(id[1])
		}
		if i, replaces := positions[id]; replaces {
			declared[i] = at
		} else if at.exists() {
			positions[id] = len(declared)
			declared = append(declared, at)
		}
	}
	return declared
}

// repairParameters returns one for each variable of the path, declared or not, and then the others.
func (r *reader) repairParameters(path string, declared []place) (parameters []any) {
	for _, variable := range pathVariable.FindAllStringSubmatch(path, -1) {
		at := place{file: r.root.file}
		for _, candidate := range declared {
			if candidate.at("in").lower() == openapi3.ParameterInPath && candidate.at("name").text() == variable[1] {
				at = candidate
			}
		}
		parameter := r.repairParameter(at, openapi3.ParameterInPath)
		parameter["name"], parameter["required"] = variable[1], true
		parameters = append(parameters, parameter)
	}
	for _, at := range declared {
		in, name := at.at("in").lower(), at.at("name").lower()
		switch isHeader := in == openapi3.ParameterInHeader; {
		case in == openapi3.ParameterInPath, isHeader && slices.Contains(ignoredHeaders, name):
		case r.swagger && (in == "body" || in == "formdata"):
		case styles[in] == nil || name == "" || isHeader && !httpguts.ValidHeaderFieldName(at.at("name").text()):
			r.warn(at, "parameter", "the parameter %q is left out: it needs a valid name, and in: path, query, header or cookie",
				at.at("name").text())
		default:
			parameters = append(parameters, r.repairParameter(at, in))
		}
	}
	return parameters
}

// repairParameter copies a parameter, or a response's header if in is empty. The copy always has a schema.
func (r *reader) repairParameter(at place, in string) object {
	parameter := r.linkedCopyOf(at, "name", "description", "required", "deprecated", "allowEmptyValue", "explode")
	parameter["in"] = in
	schema := at.at("schema")
	for _, body := range at.at("content").members() {
		schema = body.at("schema")
	}
	if r.swagger && !schema.exists() {
		schema = at
		if at.at("type").text() == openapi3.TypeArray {
			parameter["type"] = openapi3.TypeArray
			parameter["collectionFormat"] = cmp.Or(at.at("collectionFormat").text(), "csv")
		}
	}
	parameter["schema"] = r.reference(schema)
	return withStyle(parameter, at, in)
}

var styles = map[string][]string{
	openapi3.ParameterInPath:   {"simple", "label", "matrix"},
	openapi3.ParameterInQuery:  {"form", "spaceDelimited", "pipeDelimited", "deepObject"},
	openapi3.ParameterInHeader: {"simple"},
	openapi3.ParameterInCookie: {"form"},
}

// withStyle adds a style to a copy, unless there is no such style for that part of a request.
func withStyle(copied object, at place, in string) object {
	if style := at.at("style").text(); slices.Contains(styles[in], style) {
		copied["style"] = style
	}
	return copied
}

func (r *reader) repairSecuritySchemes() object {
	declared := r.follow(r.root.at("components")).at("securitySchemes")
	if r.swagger {
		declared = r.root.at("securityDefinitions")
	}
	schemes := object{}
	for name, at := range r.follow(declared).members() {
		scheme := r.copyOf(r.follow(at), "type", "name", "in", "scheme", "bearerFormat")
		schemes[name] = scheme
		if scheme["type"] == "basic" {
			scheme["type"], scheme["scheme"] = "http", "basic"
		}
	}
	return schemes
}
