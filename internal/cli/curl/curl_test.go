// The tests in test/cli compare what is sent with what real curl sends. These need no curl.
package curl_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/idemspec/idemspec/internal/cli/curl"
)

func TestCurl(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "curl")
}

func translate(line string) ([]curl.Flag, error) {
	return curl.Translate(strings.Fields(line), func(string) ([]byte, error) { return make([]byte, 1<<20), nil })
}

var _ = Describe("A curl line", func() {
	DescribeTable("becomes flags:", func(line, want string) {
		flags, err := translate(line)
		Expect(err).NotTo(HaveOccurred())
		var words []string
		for _, flag := range flags {
			words = append(words, flag.Name+"="+flag.Value)
		}
		Expect(strings.Join(words, " ")).To(Equal(want))
	},
		Entry(nil, "-XPOST example.com/a -kx proxy:1 --cacert ca.pem -E me.pem --aws-sigv4 aws:amz -u id:key",
			"url=http://example.com/a user=id:key insecure=true proxy=proxy:1 cacert=ca.pem cert=me.pem aws-sigv4=aws:amz"),
		Entry(nil, "-XPOST http://[::1]/{{uuid}} --http2 -m 2.5", "url=http://[::1]/{{uuid}} timeout=2.5s"),
		Entry(nil, "a --http2-prior-knowledge -b a=1 -b b=2", "url=http://a request=GET header=Cookie: a=1; b=2 http2=true"),
		Entry(nil, "a -G --data-urlencode n=é{{unique}}", "url=http://a?n=%C3%A9{{unique}} request=GET"),
		Entry(nil, "a --data-binary @large -H Content-Type:a/b",
			"url=http://a header=Content-Type: a/b data=@large verbatim=true"),
	)

	DescribeTable("is refused:", func(line, cure string) {
		Expect(translate(line)).Error().To(MatchError(ContainSubstring(cure)))
	},
		Entry(nil, "-s", "no URL"),
		Entry(nil, "a -X post", "in capitals"),
		Entry(nil, "a -d @large", "--data-binary @FILE"),
		Entry(nil, "https://a --http1.1", "remove the option"),
		Entry(nil, "a -F a=1 -H Content-Type:application/json", "remove that -H"),
		Entry(nil, "a -F a=1;type=a/b;headers=X:1", "only a media type"),
		Entry(nil, "a -m soon", "seconds"),
	)
})

var _ = Describe("A part", func() {
	It("is read as it was written", func() {
		text := rapid.StringMatching(`([a "\\;,@<>=\n]|;type=|;filename=){0,6}`)
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			part := curl.Part{Name: "a", Type: rapid.SampledFrom([]string{"", "a/b", "a/b; charset=c"}).Draw(t, "type")}
			if part.IsFile = rapid.Bool().Draw(t, "is a file"); part.IsFile {
				part.FileName = text.Draw(t, "file name")
			}
			if content := text.Draw(t, "content"); part.IsFile && rapid.Bool().Draw(t, "is an upload") {
				part.File = "f" + content
			} else {
				part.Text = content
			}
			NewWithT(t).Expect(curl.ParsePart(part.String())).To(Equal(part))
		})
	})

	DescribeTable("of our own -F keeps what curl would drop:", func(text string) {
		Expect(curl.ParsePart("a=" + text)).To(Equal(curl.Part{Name: "a", Text: text}))
	},
		Entry(nil, " x;y "), Entry(nil, `"x" she said`), Entry(nil, "<b>x</b>"), Entry(nil, "(x)"),
	)
})
