package openapi_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

// Each schema has 7 in its example, where a letter would be invalid.
const (
	number = `{type: integer, example: 7}`
	list   = `{type: array, minItems: 2, items: {type: integer}, example: [3, 7]}`
	point  = `{type: object, required: [x, y], properties: {x: {type: integer}, y: {type: integer}},
		example: {x: 3, y: 7}}`
)

func posting(path, fields string) *spec.Document {
	GinkgoHelper()
	return documentOf("openapi: 3.1.0\nx-idempotency: core\npaths:\n  " + path + ":\n    post: {operationId: a, " +
		fields + "}")
}

func withParameter(in, fields string) *spec.Document {
	GinkgoHelper()
	path := "/a"
	if in == "path" {
		path += "/{p}"
	}
	return posting(path, "parameters: [{name: p, required: true, in: "+in+", "+fields+"}]")
}

func withForm(mediaType, schema, encoding string) *spec.Document {
	GinkgoHelper()
	return posting("/a", "requestBody: {required: true, content: {"+mediaType+": {"+
		"schema: {type: object, required: [p], properties: {p: "+schema+"}}, encoding: {p: {"+encoding+"}}}}}")
}

func mockOf(document *spec.Document) *mockserver.Server {
	GinkgoHelper()
	server, err := mockserver.New(mockserver.Config{Document: document})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(server.Close)
	return server
}

// A sent request has only what a style decides.
type sent struct{ target, header, cookie, contentType, body string }

func sentOf(request *http.Request) sent {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(strings.NewReader(string(body)))
	header := request.Header
	return sent{request.URL.RequestURI(), header.Get("P"), header.Get("Cookie"), header.Get("Content-Type"), string(body)}
}

func (s sent) String() string { return s.target + s.header + s.cookie + s.body }

func (s sent) to(server http.Handler) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, s.target, strings.NewReader(s.body))
	for name, value := range map[string]string{"P": s.header, "Cookie": s.cookie, "Content-Type": s.contentType} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	recorder := httptest.NewRecorder()
	server.ServeHTTP(recorder, request)
	return recorder
}

func (s sent) spoiled() sent {
	spoil := strings.NewReplacer("%7C", "%7C", "7", "z").Replace
	return sent{spoil(s.target), spoil(s.header), spoil(s.cookie), s.contentType, spoil(s.body)}
}

// expectRoundTrip holds a sample to its text, and the mock to taking it and to refusing it with a letter for its 7.
func expectRoundTrip(document *spec.Document, text OmegaMatcher) {
	GinkgoHelper()
	server := mockOf(document)
	request, err := server.Sample("a", "")
	Expect(err).NotTo(HaveOccurred())
	sample := sentOf(request)
	Expect(sample.String()).To(text)
	Expect(sample.to(server)).To(HaveField("Code", BeNumerically("<", 300)))
	Expect(sample.spoiled().to(server)).To(And(HaveHTTPStatus(400), HaveHTTPBody(ContainSubstring(`"field":"p`))))
}

var _ = DescribeTable("A parameter is written and read in its style", func(in, style, schema, text string) {
	expectRoundTrip(withParameter(in, style+"schema: "+schema), Equal(text))
},
	Entry(nil, "path", "", number, "/a/7"),
	Entry(nil, "path", "", `{enum: ["", "7"]}`, "/a/7"),
	Entry(nil, "path", "", list, "/a/3,7"),
	Entry(nil, "path", "", point, "/a/x,3,y,7"),
	Entry(nil, "path", "explode: true, ", point, "/a/x=3,y=7"),
	Entry(nil, "path", "style: label, ", number, "/a/.7"),
	Entry(nil, "path", "style: label, ", list, "/a/.3,7"),
	Entry(nil, "path", "style: label, explode: true, ", list, "/a/.3.7"),
	Entry(nil, "path", "style: label, explode: true, ", point, "/a/.x=3.y=7"),
	Entry(nil, "path", "style: matrix, ", number, "/a/;p=7"),
	Entry(nil, "path", "style: matrix, ", point, "/a/;p=x,3,y,7"),
	Entry(nil, "path", "style: matrix, explode: true, ", list, "/a/;p=3;p=7"),
	Entry(nil, "path", "style: matrix, explode: true, ", point, "/a/;x=3;y=7"),
	Entry(nil, "query", "", list, "/a?p=3&p=7"),
	Entry(nil, "query", "", point, "/a?x=3&y=7"),
	Entry(nil, "query", "", "{allOf: ["+point+"]}", "/a?x=3&y=7"),
	Entry(nil, "query", "", "{additionalProperties: {type: integer}, example: {any: 7}}", "/a?any=7"),
	Entry(nil, "query", "explode: false, ", list, "/a?p=3,7"),
	Entry(nil, "query", "explode: false, ", point, "/a?p=x,3,y,7"),
	Entry(nil, "query", "style: spaceDelimited, ", list, "/a?p=3+7"),
	Entry(nil, "query", "style: pipeDelimited, ", point, "/a?p=x%7C3%7Cy%7C7"),
	Entry(nil, "query", "style: deepObject, ", point, "/a?p%5Bx%5D=3&p%5By%5D=7"),
	Entry(nil, "header", "", list, "/a3,7"),
	Entry(nil, "header", "", point, "/ax,3,y,7"),
	Entry(nil, "header", "explode: true, ", point, "/ax=3,y=7"),
	Entry(nil, "cookie", "", number, "/ap=7"),
	Entry(nil, "cookie", "explode: false, ", list, `/ap="3,7"`),
)

var _ = DescribeTable("A parameter with a media type is JSON", func(in, text string) {
	expectRoundTrip(withParameter(in, "content: {application/json: {schema: "+list+"}}"), Equal(text))
},
	Entry(nil, "query", "/a?p=%5B3,7%5D"), Entry(nil, "header", "/a[3,7]"), Entry(nil, "path", "/a/%5B3%2C7%5D"),
)

var _ = DescribeTable("A member of a form is written and read in its encoding", func(schema, encoding, text string) {
	expectRoundTrip(withForm(media.Form, schema, encoding), Equal(text))
},
	Entry(nil, point, "", "/ap[x]=3&p[y]=7"),
	Entry(nil, list, "explode: false", "/ap=3,7"),
	Entry(nil, list, "style: spaceDelimited", "/ap=3+7"),
	Entry(nil, point, "style: form, explode: true", "/ax=3&y=7"),
	Entry(nil, list, "style: deepObject", "/ap[0]=3&p[1]=7"),
	Entry(nil, list, "contentType: application/json", "/ap=%5B3%2C7%5D"),
	Entry(nil, `{enum: ["7"]}`, "contentType: application/json", "/ap=%227%22"),
)

var _ = DescribeTable("A part has its media type", func(schema, encoding, text string) {
	expectRoundTrip(withForm(media.Multipart, schema, encoding), ContainSubstring("Content-Type: "+text+"\r\n--"))
},
	Entry(nil, point, "", "application/json\r\n\r\n"+`{"x":3,"y":7}`),
	Entry(nil, point, "contentType: application/vnd.point+json", "application/vnd.point+json\r\n\r\n"+`{"x":3,"y":7}`),
	Entry(nil, `{enum: ["7"]}`, "contentType: 'text/csv, text/plain'", "text/csv\r\n\r\n7"),
)

var _ = Describe("The mock", func() {
	It("refuses a value that lacks the prefix of its style", func() {
		server := mockOf(withParameter("path", "style: label, schema: "+number))
		Expect(sent{target: "/a/7"}.to(server)).To(HaveHTTPBody(ContainSubstring("p is not in the style label")))
	})

	It("answers with the value of a variable, and not with its prefix", func() {
		server := mockOf(posting("/a/{p}", `parameters: [{name: p, in: path, style: matrix}],
      responses: {200: {content: {application/json: {schema: {properties: {p: {type: string}}}}}}}`))
		Expect(sent{target: "/a/;p=seven"}.to(server)).To(HaveHTTPBody(ContainSubstring(`"p":"seven"`)))
	})

	It("takes a semicolon in a query as text", func() {
		server := mockOf(withParameter("query", "schema: {enum: ['a;b']}"))
		Expect(sent{target: "/a?p=a;b"}.to(server)).To(HaveField("Code", BeNumerically("<", 300)))
	})

	It("reads JSON in a part that has a file name, as a browser's Blob has", func() {
		server := mockOf(withForm(media.Multipart, point, ""))
		body, _ := media.WriteParts([]media.Part{{Name: "p", IsFile: true, FileName: "blob",
			Content: []byte(`{"x":3,"y":7}`)}}, "e")
		blob := sent{target: "/a", contentType: media.Multipart + "; boundary=e", body: string(body)}
		Expect(blob.to(server)).To(HaveField("Code", BeNumerically("<", 300)))
		Expect(blob.spoiled().to(server)).To(HaveHTTPStatus(400))
	})
})

var _ = DescribeTable("The suite keeps each style in all that it sends, and passes", func(mediaType, encoding string) {
	document := posting("/a/{id}/{at}", `
      parameters: [
        {name: id, in: path, style: matrix, schema: {type: integer}}, {name: at, in: path, schema: `+point+`},
        {name: sizes, in: query, required: true, explode: false, schema: `+list+`}],
      requestBody: {content: {`+mediaType+`: {encoding: {job: {`+encoding+`}}, schema: {
        required: [job], properties: {job: {required: [qty], properties: {qty: {type: integer}}}}}}}}`)
	server, targets := mockOf(document), sync.Map{}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		targets.Store(request.RequestURI, true)
		server.ServeHTTP(w, request)
	}))
	DeferCleanup(listener.Close)
	report, err := suite.Run(context.Background(), suite.Config{Quick: true, Targets: []suite.Target{{
		URL: listener.URL, Operation: document.Operations[0], Params: map[string]string{"id": "5", "at": "x,1,y,2"},
	}}})
	Expect(err).NotTo(HaveOccurred())
	Expect(report.Verdict).To(Equal(suite.Passed), "%v", report.Reasons)
	Expect(report.Results).To(ContainElement(
		And(HaveField("ID", HavePrefix("conflict.")), HaveField("Status", suite.Pass))))
	for target := range targets.Range {
		Expect(target).To(HavePrefix("/a/;id=5/x,1,y,2?sizes=3,7"))
	}
},
	Entry("with JSON in a form", media.Form, "contentType: application/json"),
	Entry("with JSON in a part", media.Multipart, ""),
)

var _ = Describe("kin-openapi alone", func() {
	It("cannot read a nested form", func() {
		schema := openapi3.NewObjectSchema().WithProperty("items",
			openapi3.NewArraySchema().WithItems(openapi3.NewObjectSchema()))
		Expect(openapi3filter.UrlencodedBodyDecoder(strings.NewReader("items[0][qty]=2"), nil, schema.NewRef(), nil)).
			Error().To(MatchError(ContainSubstring("unsupported schema")))
	})

	DescribeTable("refuses a valid parameter that the mock takes", func(schema, query string) {
		document := withParameter("query", "schema: "+schema)
		input := &openapi3filter.RequestValidationInput{Request: httptest.NewRequest(http.MethodPost, "/a?"+query, nil)}
		Expect(openapi3filter.ValidateParameter(context.Background(), input, document.Operations[0].Parameters[0].Value)).
			NotTo(Succeed())
		Expect(sent{target: "/a?" + query}.to(mockOf(document))).To(HaveField("Code", BeNumerically("<", 300)))
	},
		Entry("without a type", "{minLength: 1}", "p=a"),
		Entry("with a described reference", "{allOf: [{type: integer}, {description: d}]}", "p=7"),
		Entry("of free names", "{type: object, additionalProperties: {type: string}}", "a=b"),
		Entry("with brackets", "{type: array, items: {type: string}}", "p[]=a"),
	)
})
