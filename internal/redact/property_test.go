package redact_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/redact"
)

const (
	hexDigits = "0123456789abcdef"
	base36    = "abcdefghijklmnopqrstuvwxyz0123456789"
	base62    = "ABCDEFGHIJKLMNOPQRSTUVWXYZ" + base36
)

func draw(random *rand.Rand, alphabet string, length int) string {
	characters, text := []rune(alphabet), make([]rune, length)
	for i := range text {
		text[i] = characters[random.IntN(len(characters))]
	}
	return string(text)
}

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

// escapes are the ways in which frameworks write a text into another.
var escapes = []func(string) string{
	url.QueryEscape, url.PathEscape, html.EscapeString, inJSON,
	func(text string) string { return strings.ReplaceAll(inJSON(text), "/", `\/`) },
	strings.NewReplacer("&", "&amp;", "/", "&#x2F;", "=", "&#x3D;", "+", "&#43;", `"`, "&quot;").Replace,
}

func sharesPiece(text, secret string, length int) bool {
	for i := 0; i+length <= len(secret); i++ {
		if strings.Contains(text, secret[i:i+length]) {
			return true
		}
	}
	return false
}

var _ = Describe("Any secret", func() {
	const rounds = 2000
	var random *rand.Rand
	BeforeEach(func() { random = rand.New(rand.NewPCG(3, 4)) })

	It("that was declared is hidden under two layers of escaping", func() {
		for range rounds {
			secret := "k" + draw(random, base62+`+/=<>"'!é`, 4+random.IntN(30)) + "7"
			echo := secret
			for range random.IntN(3) {
				echo = escapes[random.IntN(len(escapes))](echo)
			}
			Expect(redact.New(secret).Own("no ["+echo+"] here")).To(Equal("no [[redacted]] here"), secret)
		}
	})

	It("that was declared is hidden in part, and inside base64 and hexadecimal", func() {
		for range rounds {
			secret := draw(random, base62+"-_", 16+random.IntN(30))
			r, from := redact.New(secret), random.IntN(len(secret)-12)
			Expect(r.Own("…" + secret[from:from+12] + "…")).To(Equal("…[redacted]…"))

			around := []byte(draw(random, base62, random.IntN(5)) + secret + draw(random, base62, random.IntN(5)))
			encode := []func([]byte) string{
				base64.StdEncoding.EncodeToString, base64.RawURLEncoding.EncodeToString, hex.EncodeToString,
			}[random.IntN(3)]
			Expect(r.Own(url.QueryEscape(encode(around)))).To(MatchRegexp(`^.{0,12}\[redacted\].{0,16}$`), secret)
		}
	})

	It("that a target issues is hidden, whatever its field is called", func() {
		for range rounds {
			alphabet := []string{hexDigits, base36, base62, base62 + "-_", base62 + "+/"}[random.IntN(5)]
			secret := draw(random, alphabet, 32+random.IntN(40))
			answer := fmt.Sprintf(`{"%s":"%s","amount":4999}`, draw(random, "abcdefgh", 6), secret)
			shown := redact.New().Text(answer)
			Expect(sharesPiece(shown, secret, 16)).To(BeFalse(), "%s shows as %s", answer, shown)
			Expect(shown).To(HaveSuffix(`"amount":4999}`))
		}
	})

	It("leaves the ids, amounts and times of an answer alone", func() {
		for range rounds {
			r := redact.New("sk_test_"+draw(random, base62, 24), "4000000000000002")
			answer := fmt.Sprintf(`{"id":"%s","order":"ord_%s","customer":"cus_%s","amount":%d,"at":%d}`,
				uuid.NewSHA1(uuid.Nil, []byte(draw(random, base62, 8))), draw(random, hexDigits, 16),
				draw(random, base62, 14), random.IntN(1000)*10000, 1_700_000_000_000+random.Int64N(1e11))
			Expect(r.Text(answer)).To(Equal(answer))
		}
	})

	It("stays hidden where an excerpt ends, though hiding has shortened the text", func() {
		for range 200 {
			var answer strings.Builder
			for answer.Len() < 20_000 {
				answer.WriteString(draw(random, hexDigits, 32+random.IntN(900)) + " ")
			}
			Expect(redact.New().Excerpt(answer.String(), 1000)).To(MatchRegexp(`^(\[redacted\] ?)+…$`))
		}
	})
})

func FuzzText(f *testing.F) {
	seeds := []string{`{"pin":"1`, `a=%2`, `\ud83d\u`, "://@", `"secret":{"a":[`, "?a=&amp;", "-u ", "\xff&#0;"}
	for _, seed := range seeds {
		f.Add(seed, "s3cr3t/"+seed)
	}
	f.Fuzz(func(t *testing.T, text, given string) {
		const secret = "9f8e7d6c-5b4a"
		r := redact.New(secret, given)
		r.AddURL(text)
		r.AddBody([]byte(text))
		r.Allow(given)
		r.Matches(text, given)
		if shown := r.Excerpt(text+secret+text, 500); strings.Contains(shown, secret) || strings.Contains(shown, "\x1b") {
			t.Errorf("%q", shown)
		}
	})
}

// BenchmarkText shows that the time for each byte is the same at every size, also for texts that never close what
// they open.
func BenchmarkText(b *testing.B) {
	random := rand.New(rand.NewPCG(5, 6))
	r := redact.New()
	for range 100 {
		r.Add(draw(random, base62, 200))
	}
	for name, unit := range map[string]string{
		"answer":   `{"id":"ord_ae71f82d746f5f14","note":"two books, \"gift\"","amount":4999,"url":"/a?b=1\u0026c=2"},`,
		"unclosed": `"secret":{"pin":["`, "names": "a.b[c]-", "queries": "?a=b", "escapes": "%2525&amp;amp;",
		"logins": "://a:",
	} {
		for _, size := range []int{1 << 10, 1 << 20} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					r.Text(text)
				}
			})
		}
	}
}
