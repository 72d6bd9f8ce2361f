package fingerprint_test

import (
	"math/rand/v2"
	"net/url"

	"github.com/getkin/kin-openapi/openapi3"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/fingerprint"
	"github.com/idemspec/idemspec/spec"
)

func differences(comparison *fingerprint.Comparison, schema *openapi3.Schema, a, b string) []fingerprint.Difference {
	GinkgoHelper()
	request := func(text string) *seam.Request {
		body, err := media.DecodeJSON([]byte(text))
		Expect(err).NotTo(HaveOccurred(), text)
		return &seam.Request{Raw: []byte(text), Body: body, Schema: schema}
	}
	return comparison.Differences(request(a), request(b))
}

var _ = Describe("The differences between two requests", func() {
	type list = []fingerprint.Difference

	It("are there if, and only if, the fingerprints differ", func() {
		s := speller{rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))}
		comparison := fingerprint.New(spec.Compare{Ignore: []string{"a.b", "1"}})
		for range 3000 {
			value := s.invent(3)
			a, b := s.spell(value), s.spell([]any{value, s.invent(3)}[s.IntN(2)])
			same := of(comparison, nil, a) == of(comparison, nil, b)
			listsNone := len(differences(comparison, nil, a, b)) == 0
			Expect(listsNone).To(Equal(same), "%s and %s", a, b)
		}
	})

	It("leave out what the contract takes for the same, and show the rest as it was sent", func() {
		schema := openapi3.NewObjectSchema().
			WithProperty("width", openapi3.NewIntegerSchema().WithDefault(800.0)).
			WithProperty("height", openapi3.NewIntegerSchema().WithDefault(600.0))
		comparison := fingerprint.New(spec.Compare{
			Defaults: true, Ignore: []string{"items.at"}, Aliases: map[string]map[string]string{"format": {"jpg": "jpeg"}},
		})
		Expect(differences(comparison, schema,
			`{"format":"jpg","n":1,"width":800,"height":600,"items":[{"at":1,"n":1}],"to":{}}`,
			`{"format":"jpeg","n":1.0,"height":700,"items":[{"at":2,"n":2},3],"to":{"city":null}}`,
		)).To(Equal(list{{"height", "600", "700"}, {"items.0.n", "1", "2"}, {"items.1", "", "3"}, {"to.city", "", "null"}}))
	})

	It("are also in the path, the media type, the query and the files", func() {
		request := func(text string, query url.Values) *seam.Request {
			return &seam.Request{
				Path: "/" + text, MediaType: "text/" + text, Query: query, Raw: []byte(text),
				Body: map[string]any{"f": text}, Files: []seam.File{{Field: "f", Name: text, Data: []byte("abc")}},
			}
		}
		Expect(fingerprint.New(spec.Compare{}, "key").Differences(
			request("a", url.Values{"key": {"1"}, "q": {"1", "2"}}), request("b", url.Values{"key": {"2"}}),
		)).To(Equal(list{
			{"(path)", "/a", "/b"}, {"(media type)", "text/a", "text/b"}, {"?q", `"1", "2"`, ""},
			{"f", `file "a", 3 bytes, checksum ba7816bf`, `file "b", 3 bytes, checksum ba7816bf`},
		}))
	})
})
