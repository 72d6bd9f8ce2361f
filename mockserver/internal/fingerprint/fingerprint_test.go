package fingerprint_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/fingerprint"
	"github.com/idemspec/idemspec/spec"
)

func TestFingerprint(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "fingerprint")
}

var whole = fingerprint.New(spec.Compare{})

func of(comparison *fingerprint.Comparison, schema *openapi3.Schema, text string) [32]byte {
	GinkgoHelper()
	body, err := media.DecodeJSON([]byte(text))
	Expect(err).NotTo(HaveOccurred(), text)
	return comparison.Of(&seam.Request{Path: "/", Body: body, Schema: schema})
}

// A speller writes one value in any of its spellings.
type speller struct{ *rand.Rand }

// Few names and values, so that different bodies are often nearly the same.
var words = []string{"", "a", "b", "ab", "1", "true", "}", "s\x01a", "é", strings.Repeat("x", 1024),
	strings.Repeat("x", 1025)}

func (s speller) invent(depth int) any {
	switch kind := s.IntN(4 + 2*min(depth, 1)); kind {
	case 0:
		return []any{nil, true, false}[s.IntN(3)]
	case 1:
		return []int64{0, 1, -1, 10, 100, 1 << 53, 1<<53 + 1}[s.IntN(7)]
	case 2, 3:
		return words[s.IntN(len(words))]
	case 4:
		array := []any{}
		for range s.IntN(3) {
			array = append(array, s.invent(depth-1))
		}
		return array
	}
	object := map[string]any{}
	for range s.IntN(3) {
		object[words[s.IntN(len(words))]] = s.invent(depth - 1)
	}
	return object
}

func (s speller) spell(value any) string {
	var parts []string
	switch value := value.(type) {
	case int64:
		return fmt.Sprintf([]string{"%d", "%d.0", "%de0", "%d.000E+0"}[s.IntN(4)], value)
	case string:
		if len(value) < 10 && s.IntN(2) == 0 {
			for _, char := range value {
				parts = append(parts, fmt.Sprintf(`\u%04x`, char))
			}
			return `"` + strings.Join(parts, "") + `"`
		}
	case []any:
		for _, item := range value {
			parts = append(parts, s.spell(item))
		}
		return "[ " + strings.Join(parts, ",\n") + "]"
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, s.spell(name)+" :"+s.spell(value[name]))
		}
		s.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		return "{" + strings.Join(parts, ",\t") + "}"
	}
	text, _ := json.Marshal(value)
	return string(text)
}

var _ = Describe("A fingerprint", func() {
	It("is the same for all spellings of a value, and for no two values", func() {
		s, seen := speller{rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))}, map[[32]byte]string{}
		for range 5000 {
			value := s.invent(3)
			plain, _ := json.Marshal(value)
			sum := of(whole, nil, string(plain))
			Expect(of(whole, nil, s.spell(value))).To(Equal(sum), string(plain))
			if earlier, taken := seen[sum]; taken {
				Expect(earlier).To(Equal(string(plain)))
			}
			seen[sum] = string(plain)
		}
		Expect(len(seen)).To(BeNumerically(">", 500))
	})

	It("covers every part of a request, and lets none pass for another", func() {
		file := func(field, name, data string) []seam.File {
			return []seam.File{{Field: field, Name: name, Data: []byte(data)}}
		}
		seen := map[[32]byte]bool{}
		requests := []seam.Request{
			{}, {Path: "a"}, {MediaType: "a"}, {Body: "a"}, {Body: []byte("a")}, {Body: []byte{}},
			{Body: map[string]any{"a": ""}},
			{Query: url.Values{"a": {""}}}, {Query: url.Values{"a": {"b"}}}, {Query: url.Values{"ab": {""}}},
			{Query: url.Values{"a": {"b", "c"}}}, {Query: url.Values{"a": {"c", "b"}}}, {Query: url.Values{"a": {"b"}, "c": {}}},
			{Files: file("a", "", "")}, {Files: file("", "a", "")}, {Files: file("", "", "a")},
			{Files: append(file("f", "a", ""), file("f", "b", "")...)},
			{Files: append(file("f", "b", ""), file("f", "a", "")...)},
		}
		for _, r := range requests {
			seen[whole.Of(&r)] = true
		}
		Expect(seen).To(HaveLen(len(requests)))
	})

	It("never changes, since stores keep it", func() {
		body, _ := media.DecodeJSON([]byte(`{"b":[1.50,null,true],"a":"` + strings.Repeat("é", 600) + `"}`))
		r := seam.Request{Path: "/orders", MediaType: "application/json", Query: url.Values{"q": {"1"}}, Body: body,
			Files: []seam.File{{Field: "f", Name: "n", Data: []byte("d")}}}
		Expect(fmt.Sprintf("%x", whole.Of(&r))).To(
			Equal("45c25ffab154b97e6b35adc2b1745228834e4a1f7bfccf77cd5c327c0684da25"))
	})

	It("comes to an end in a default that holds itself", func() {
		cyclic := &openapi3.Schema{Default: map[string]any{"next": map[string]any{}}}
		cyclic.WithProperty("next", cyclic)
		comparison := fingerprint.New(spec.Compare{Defaults: true})
		Expect(of(comparison, cyclic, `{"next":{"n":1}}`)).NotTo(Equal(of(comparison, cyclic, `{"next":{"n":2}}`)))
	})

	withDefault := func(value any) *openapi3.Schema { return &openapi3.Schema{Default: value} }
	schema := openapi3.NewObjectSchema().WithProperty("n", withDefault(json.Number("1"))).WithProperty("format",
		withDefault("jpg")).
		WithProperty("options", openapi3.NewObjectSchema().WithProperty("on", withDefault(false))).WithProperty("free",
		openapi3.NewObjectSchema())
	defaults, aliases := spec.Compare{Defaults: true}, map[string]map[string]string{"format": {"jpg": "jpeg"}}
	urls := spec.Compare{URLs: []string{"u"}}

	DescribeTable("follows its contract", func(compare spec.Compare, a, b string, same bool) {
		comparison := fingerprint.New(compare)
		shared := of(comparison, schema, a) == of(comparison, schema, b)
		Expect(shared).To(Equal(same))
		listsNone := len(differences(comparison, schema, a, b)) == 0
		Expect(listsNone).To(Equal(same), "no difference is listed")
	},
		func(compare spec.Compare, a, b string, same bool) string {
			return fmt.Sprintf("%s and %s: %v under %v", a, b, same, compare)
		},
		Entry(nil, spec.Compare{}, `{}`, `{"n":1}`, false),
		Entry(nil, defaults, `{}`, `{"n":1.0,"options":{"on":false}}`, true),
		Entry(nil, defaults, `{}`, `{"n":null}`, false),
		Entry(nil, defaults, `{}`, `{"options":{"on":true}}`, false),
		Entry(nil, defaults, `{}`, `{"free":{}}`, false),
		Entry(nil, spec.Compare{Defaults: true, DistinctWhenOmitted: []string{"n"}}, `{}`, `{"n":1}`, false),
		Entry(nil, spec.Compare{Defaults: true, Aliases: aliases}, `{}`, `{"format":"jpeg"}`, true),
		Entry(nil, spec.Compare{Aliases: aliases}, `{"other":"jpg"}`, `{"other":"jpeg"}`, false),
		Entry(nil, spec.Compare{Fields: []string{"a.b"}}, `{"a":{"b":1,"c":1},"d":1}`, `{"a":{"b":1}}`, true),
		Entry(nil, spec.Compare{Fields: []string{"a.b"}}, `{"a":{"b":{"c":1}}}`, `{"a":{"b":{"c":2}}}`, false),
		Entry(nil, spec.Compare{Fields: []string{"a", "a.b"}}, `{"a":{"c":1}}`, `{"a":{"c":2}}`, false),
		Entry(nil, spec.Compare{Ignore: []string{"items.at"}}, `{"items":[{"at":1,"n":1}]}`, `{"items":[{"n":1}]}`, true),
		Entry(nil, spec.Compare{Ignore: []string{"at"}}, `{"items":{"at":1}}`, `{"items":{"at":2}}`, false),
		Entry(nil, spec.Compare{Ignore: []string{"meta.at"}}, `{"meta":{"at":1}}`, `{}`, true),
		Entry(nil, spec.Compare{Ignore: []string{"items.0.at"}}, `{"items":[{"at":1},{"at":1}]}`,
			`{"items":[{"at":2},{"at":1}]}`, true),
		Entry(nil, spec.Compare{Ignore: []string{"items.0.at"}}, `{"items":[{"at":1},{"at":1}]}`,
			`{"items":[{"at":1},{"at":2}]}`, false),
		Entry(nil, spec.Compare{Fields: []string{"items.0.n"}}, `{"items":[{"n":1}]}`, `{"items":[{"n":2}]}`, false),
		Entry(nil, urls, `{"u":"HTTP://Example.com:80?q"}`, `{"u":"http://example.com/?q"}`, true),
		Entry(nil, urls, `{"u":"https://example.com:80"}`, `{"u":"https://example.com"}`, false),
		Entry(nil, urls, `{"u":"http://example.com:8080"}`, `{"u":"http://example.com:80"}`, false),
		Entry(nil, urls, `{"u":"http://Ann@example.com"}`, `{"u":"http://ann@example.com"}`, false),
		Entry(nil, urls, `{"u":"http://example.com/a%2Fb"}`, `{"u":"http://example.com/a/b"}`, false),
		Entry(nil, urls, `{"u":"/go?to=http://A"}`, `{"u":"/go?to=http://a"}`, false),
	)
})

// FuzzNumbers holds the canonical form of numbers to exact arithmetic.
func FuzzNumbers(f *testing.F) {
	for _, pair := range [][2]string{{"1", "1.0"}, {"0", "-0e5"}, {"100", "1e2"}, {"0.05", "5E-2"},
		{"9007199254740992", "9007199254740993"}, {"-1", "1"}, {"10", "1"}} {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		var sums [2][32]byte
		var exact [2]big.Rat
		for i, text := range []string{a, b} {
			value, _ := media.DecodeJSON([]byte(text))
			number, isNumber := value.(json.Number)
			sums[i] = whole.Of(&seam.Request{Body: value})
			if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); !isNumber || len(exponent) > 4 {
				return
			}
			exact[i].SetString(string(number))
		}
		if same := exact[0].Cmp(&exact[1]) == 0; same != (sums[0] == sums[1]) {
			t.Errorf("%s and %s: equal is %v, but their fingerprints say otherwise", a, b, same)
		}
	})
}
