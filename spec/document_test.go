package spec_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

const (
	jsonType  = "application/json"
	keyHeader = "parameters: [{name: Idempotency-Key, in: header}]"
)

func documentOf(text string, options ...spec.LoadOptions) *spec.Document {
	GinkgoHelper()
	document, err := spec.ParseDocument("api.yaml", []byte(text), append(options, spec.LoadOptions{})[0])
	Expect(err).NotTo(HaveOccurred())
	return document
}

// posting returns a document with one POST, whose fields are given in flow style.
func posting(fields string) string {
	return "openapi: 3.1.0\npaths:\n  /a:\n    post: {" + fields + "}\n"
}

func jsonBody(media string) string {
	return "requestBody: {content: {application/json: {" + media + "}}}"
}

func operationOf(fields string) *spec.Operation {
	GinkgoHelper()
	return documentOf(posting(fields)).Operations[0]
}

func folderWith(files map[string]string) string {
	GinkgoHelper()
	folder := GinkgoT().TempDir()
	for name, text := range files {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644)).To(Succeed())
	}
	return folder
}

const (
	ordersIn30 = `
openapi: 3.0.3
info: {title: Café}
servers: [{url: "https://{region}.example.com/{version}/", variables: {version: {default: v2}}}]
security: [{login: []}]
paths:
  /orders:
    post:
      operationId: order
      parameters: [{name: Idempotency-Key, in: header, required: true, schema: {type: string, maxLength: 40}}]
      requestBody: {content: {"application/json; charset=utf-8": {schema: {$ref: "#/components/schemas/Order"}}}}
components:
  securitySchemes: {login: {type: http, scheme: Basic}}
  schemas:
    Order:
      required: [qty]
      properties:
        qty: {type: integer, minimum: 0, exclusiveMinimum: true}
        note: {type: string, nullable: true}
`
	ordersIn31 = `
openapi: 3.1.0
info: {title: Café}
servers: [{url: /v2}]
paths:
  /orders:
    parameters: [{name: Idempotency-Key, in: header, required: true, schema: {type: string, maxLength: 40}}]
    post:
      operationId: order
      security: [{login: []}]
      requestBody: {content: {application/json: {schema: {$ref: "#order", required: [qty]}}}}
components:
  securitySchemes: {login: {type: http, scheme: basic}}
  schemas:
    Order:
      $anchor: order
      properties:
        qty: {type: integer, exclusiveMinimum: 0}
        note: {type: [string, "null"]}
`
	ordersIn20 = "{\n\t" + `"swagger": "2.0", "info": {"title": "Caf\u00e9", "description": "\ud83d\ude00 \/"},
		"host": "example.com", "basePath": "/v2",
	"security": [{"login": []}], "securityDefinitions": {"login": {"type": "basic"}},
	"paths": {"/orders": {"post": {"operationId": "order", "parameters": [
		{"name": "Idempotency-Key", "in": "header", "required": true, "type": "string", "maxLength": 40},
		{"name": "body", "in": "body", "schema": {"$ref": "#/definitions/Order"}}]}}},
	"definitions": {"Order": {"required": ["qty"], "properties": {
		"qty": {"type": "integer", "minimum": 0, "exclusiveMinimum": true},
			"note": {"type": "string", "x-nullable": true}}}}}`
)

func inUTF16(text string) string {
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		panic(err)
	}
	return encoded
}

var _ = Describe("A document", func() {
	DescribeTable("reads the same in every version and however it was saved", func(text string) {
		document := documentOf(text)
		Expect(document.Title).To(Equal("Café"))
		Expect(document.Warnings).To(BeEmpty())
		order, err := document.Operation("order")
		Expect(err).NotTo(HaveOccurred())
		Expect(order.BasePaths).To(Equal([]string{"/v2"}))
		Expect(order.Security).To(HaveExactElements(HaveExactElements(HaveField("Scheme", "basic"))))
		Expect(order.Contract.Key).To(
			Equal(spec.Key{In: spec.InHeader, Name: "Idempotency-Key", MaxLength: 40, Missing: spec.MissingRejected}))
		schema := order.BodySchema("Application/JSON; charset=utf-8")
		Expect(schemas.Request.Check(schema, map[string]any{"qty": 1, "note": nil})).To(Succeed())
		Expect(schemas.Request.Check(schema, map[string]any{"qty": 0})).To(MatchError("qty must be more than 0"))
		Expect(schemas.Request.Check(schema, map[string]any{})).To(MatchError("qty is required"))
	},
		Entry("3.0", ordersIn30), Entry("3.1", ordersIn31), Entry("Swagger 2 in JSON", ordersIn20),
		Entry("with a BOM and CRLF", "\uFEFF"+strings.ReplaceAll(ordersIn30, "\n", "\r\n")),
		Entry("JSON with a BOM", "\uFEFF"+ordersIn20),
		Entry("in UTF-16", inUTF16(ordersIn31)), Entry("JSON in UTF-16", inUTF16(ordersIn20)),
	)

	DescribeTable("is refused with its place", func(text, message string) {
		_, err := spec.ParseDocument("api.yaml", []byte(text), spec.LoadOptions{})
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
		Entry("empty", "# nothing\n", "api.yaml is empty"),
		Entry("another kind of file", "\n\nname: app\n", "api.yaml:3: this is no OpenAPI document"),
		Entry("a future version", "info: {}\nopenapi: 4.0.0", `api.yaml:2: version "4.0.0" is not supported`),
		Entry("broken YAML", "openapi: 3.0.0\npaths:\n  a: b: c\n", "line 3"),
		Entry("broken JSON", "{\"openapi\": \"3.0.0\",\n\"paths\": {\n\"a\": [}}", "api.yaml:3: invalid character"),
		Entry("no operation", "openapi: 3.1.0\nwebhooks: {}", "has no operation"),
		Entry("deep YAML", "a: "+strings.Repeat("[", 300)+strings.Repeat("]", 300), "nested more than 256 deep"),
		Entry("deep JSON", strings.Repeat(`{"a":`, 20_000), "nested more than 256 deep"),
		Entry("an alias inside its anchor", "a: &a [*a]", "inside its own anchor"),
		Entry("an alias bomb", func() string {
			bomb := "a0: &a0 [x, x]\n"
			for i := range 40 {
				bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
			}
			return bomb
		}(), "aliases unfold into more than"),
	)

	DescribeTable("takes only the path from a server", func(server string, paths ...string) {
		Expect(operationOf(`servers: [{url: "` + server + `"}]`).BasePaths).To(HaveExactElements(paths))
	},
		Entry(nil, "http://gateway/api/v1/", "/api/v1"), Entry(nil, "example.com/v1", "/v1"), Entry(nil, "{host}/v1", "/v1"),
		Entry(nil, "./v1", "/v1"), Entry(nil, "https://example.com"), Entry(nil, "/"),
	)

	It("applies aliases and merges", func() {
		document := documentOf(`
openapi: 3.0.0
x-shared: &keyed {operationId: shared, ` + keyHeader + `}
paths:
  /a: {post: {<<: *keyed, operationId: own}}
  /b: {post: *keyed}`)
		Expect(document.Keyed()).To(HaveExactElements(HaveField("ID", "own"), HaveField("ID", "shared")))
	})

	DescribeTable("survives a flaw with one warning", func(flawed, warning string) {
		document := documentOf(strings.Replace(ordersIn30, "components:", "  "+flawed+"\ncomponents:", 1))
		Expect(document.Warnings).To(HaveExactElements(And(HavePrefix("api.yaml:12: "), ContainSubstring(warning))))
		Expect(document.Operations[0].Samples()).To(HaveLen(1))
	},
		Entry("dangling references", `/b: {post: {parameters: [{$ref: "#/x"}, {$ref: "#/y"}]}}`,
			`unresolved $ref "#/x": its target does not exist (and 1 more like it)`),
		Entry("a circle of references", `/b: {$ref: "#/paths/~1b"}`, "leads round in a circle"),
		Entry("clashing paths", `/orders#again: {post: {}}`, "/orders matches the same requests"),
		Entry("an open brace", `"/b/{id": {post: {}}`, "is malformed"),
		Entry("a repeated id", `/b: {post: {operationId: order}}`, `call this operation "POST /b"`),
		Entry("a broken pattern", `/b: {post: {`+jsonBody(`schema: {pattern: "(a"}`)+`}}`, "is no regular expression"),
		Entry("a bad example", `/b: {post: {`+keyHeader+`, `+jsonBody(`schema: {type: integer}, example: x`)+`}}`,
			"is invalid, and is not used"),
		Entry("a parameter in no place", `/b: {post: {parameters: [{name: a, in: body}]}}`, `"a" is left out`),
		Entry("a header with a space", `/b: {post: {parameters: [{name: Idempotency Key, in: header}]}}`, "a valid name"),
		Entry("an unknown scheme", `/b: {post: {security: [{magic: []}]}}`, `"magic" is not defined`),
	)

	It("keeps paths that differ in a variable's name but not in method, and declares each variable", func() {
		document := documentOf("openapi: 3.0.0\npaths:\n  /a/{x}: {get: {}}\n  /a/{y}: {put: {}, get: {}}")
		Expect(document.Operations).To(HaveExactElements(HaveField("ID", "GET /a/{x}"), HaveField("ID", "PUT /a/{y}")))
		Expect(document.Operations[1].Parameters.GetByInAndName("path", "y").Required).To(BeTrue())
	})

	It("finds an operation by id or route, and suggests the nearest", func() {
		document := documentOf(ordersIn30)
		for _, name := range []string{"order", "Order", "POST /orders", "post  /orders"} {
			Expect(document.Operation(name)).To(BeIdenticalTo(document.Operations[0]))
		}
		Expect(document.Operation("ordr")).Error().To(MatchError(ContainSubstring(`did you mean "order"?`)))
		Expect(document.Operation("POST /order")).Error().To(MatchError(ContainSubstring(`did you mean "POST /orders"?`)))
	})

	Describe("in several files", func() {
		load := func(folder string, options spec.LoadOptions) (*spec.Document, error) {
			GinkgoHelper()
			document, err := spec.LoadDocument(filepath.Join(folder, "api", "main.yaml"), options)
			Expect(err).NotTo(HaveOccurred())
			return document, schemas.Request.Check(document.Operations[0].BodySchema(jsonType), "text")
		}
		referring := func(to string) string { return posting(jsonBody(`schema: {$ref: "` + to + `"}`)) }

		It("resolves each reference against its own file, and reads an edit", func() {
			folder := folderWith(map[string]string{
				"api/main.yaml":     "openapi: 3.0.0\npaths: {/a: {$ref: paths/a.yaml}}",
				"api/paths/a.yaml":  "post: {" + jsonBody(`schema: {$ref: "../my%20types.json#/A"}`) + "}",
				"api/my types.json": `{"A": {"$ref": "#/B"}, "B": {"type": "integer"}}`,
			})
			document, verdict := load(folder, spec.LoadOptions{})
			Expect(verdict).To(HaveOccurred())
			Expect(document.Files).To(HaveExactElements(HaveSuffix("main.yaml"), HaveSuffix("a.yaml"),
				HaveSuffix("my types.json")))
			Expect(os.WriteFile(document.Files[2], []byte(`{"A": {"type": "string"}}`), 0o644)).To(Succeed())
			Expect(load(folder, spec.LoadOptions{})).NotTo(BeNil())
		})

		DescribeTable("leaves its folder only on request", func(reference string) {
			folder := folderWith(map[string]string{"api/main.yaml": referring(reference), "outside.yaml": "type: integer"})
			Expect(os.Symlink(filepath.Join(folder, "outside.yaml"), filepath.Join(folder, "api", "link.yaml"))).To(Succeed())
			Expect(load(folder, spec.LoadOptions{AllowURLs: true})).To(
				HaveField("Warnings", ConsistOf(ContainSubstring("--allow-external-files"))))
			_, verdict := load(folder, spec.LoadOptions{AllowExternalFiles: true})
			Expect(verdict).To(HaveOccurred())
		}, Entry("by dots", "../outside.yaml"), Entry("by a link", "link.yaml"))

		It("fetches a URL only on request", func() {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				fmt.Fprint(w, map[string]string{"/x/a.yaml": "$ref: b.yaml", "/x/b.yaml": "type: integer"}[r.URL.Path])
			}))
			DeferCleanup(server.Close)
			folder := folderWith(map[string]string{"api/main.yaml": referring(server.URL + "/x/a.yaml")})
			Expect(load(folder, spec.LoadOptions{AllowExternalFiles: true})).To(
				HaveField("Warnings", ConsistOf(ContainSubstring("--allow-urls"))))
			Expect(requests.Load()).To(BeZero())
			_, verdict := load(folder, spec.LoadOptions{AllowURLs: true})
			Expect(verdict).To(HaveOccurred())
		})
	})
})

func FuzzParseDocument(f *testing.F) {
	for _, seed := range []string{ordersIn20, ordersIn30, ordersIn31,
		posting("x-idempotency: stripe, " + jsonBody(`schema: {$ref: "#/paths"}`))} {
		f.Add([]byte(seed))
	}
	source := filepath.Join(f.TempDir(), "api.yaml")
	f.Fuzz(func(t *testing.T, text []byte) {
		document, err := spec.ParseDocument(source, text, spec.LoadOptions{})
		if err != nil {
			return
		}
		for _, operation := range document.Operations {
			if samples, err := operation.Samples(); err == nil && len(samples) == 0 {
				t.Errorf("%s has neither a sample nor a reason", operation.ID)
			}
			if operation.Contract != nil && operation.Contract.Validate() != nil {
				t.Errorf("%s has an impossible contract", operation.ID)
			}
			operation.Response(http.StatusOK)
		}
	})
}
