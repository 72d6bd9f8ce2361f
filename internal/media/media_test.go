package media_test

import (
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/media"
)

func TestMedia(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "media")
}

var _ = DescribeTable("A media type is JSON or not", func(contentType string, is bool) {
	Expect(media.IsJSON(media.Bare(contentType))).To(Equal(is))
},
	Entry(nil, "Application/JSON ; charset=utf-8", true),
	Entry(nil, "application/problem+json", true),
	Entry(nil, "text/x-json", true),
	Entry(nil, "application/x-amz-json-1.1", true),
	Entry(nil, "application/x-ndjson", false),
	Entry(nil, "application/json-seq", false),
	Entry(nil, "application/x-json-stream", false),
)

var _ = Describe("JSON", func() {
	It("keeps its order, its digits and its places", func() {
		node, err := media.ReadJSON([]byte("{\"z\": 1.10,\n  \"a\": [1e400, \"<\\u00e9>\", null]}"),
			media.JSONOptions{Positions: true})
		Expect(err).NotTo(HaveOccurred())
		Expect(string(node.AppendJSON(nil))).To(Equal(`{"z":1.10,"a":[1e400,"<é>",null]}`))
		Expect(node.Member("a")).To(And(
			HaveField("NameAt", media.Position{Line: 2, Column: 3}), HaveField("At", media.Position{Line: 2, Column: 8})))
	})

	DescribeTable("is refused with its cause and place", func(text, message string) {
		Expect(media.ReadJSON([]byte(text), media.JSONOptions{MaxDepth: 2, MaxValues: 4})).Error().To(MatchError(message))
	},
		Entry(nil, ``, "at byte 0, it ends too soon"),
		Entry(nil, `1 ,`, "at byte 2, more text follows the value"),
		Entry(nil, `[[[]]]`, "at byte 2, it is nested more than 2 deep; use no more than 2 levels"),
		Entry(nil, `[1,2,3,4]`, "at byte 7, it has more than 4 values"),
		Entry(nil, `{"a":1,"a":2}`, `at byte 7, the member "a" stands twice; remove the duplicate`),
	)

	It("takes the last of two members, when asked to", func() {
		node, err := media.ReadJSON([]byte(`{"a":"x","a":"y"}`), media.JSONOptions{Lenient: true})
		Expect(err).NotTo(HaveOccurred())
		Expect(node.Member("a").Text).To(Equal("y"))
		Expect(node.Value()).To(Equal(map[string]any{"a": "y"}))
	})
})

var _ = It("reads a semicolon in a form as text", func() {
	Expect(media.ParseForm("q=a;b&r=1")).To(Equal(url.Values{"q": {"a;b"}, "r": {"1"}}))
})

var _ = Describe("A multipart body", func() {
	It("is read as it was written", func() {
		body, err := media.WriteParts([]media.Part{
			{Name: `a "b"`, Content: []byte("text")},
			{Name: "f", IsFile: true, FileName: "in/x.pdf", Header: media.ContentType("application/pdf"), Content: []byte{0}},
			{Name: "unnamed", IsFile: true},
		}, "edge")
		Expect(err).NotTo(HaveOccurred())
		Expect(media.ReadParts(body, "edge")).To(HaveExactElements(
			And(HaveField("Name", `a "b"`), HaveField("IsFile", false), HaveField("Content", []byte("text"))),
			And(HaveField("FileName", "in/x.pdf"), HaveField("Header", HaveKey("Content-Type"))),
			HaveField("IsFile", true),
		))
	})

	It("has a limit on its parts", func() {
		body := strings.Repeat("--e\r\n\r\nx\r\n", media.MaxParts+1) + "--e--"
		Expect(media.ReadParts([]byte(body), "e")).Error().To(MatchError("it has more than 1000 parts"))
	})
})
