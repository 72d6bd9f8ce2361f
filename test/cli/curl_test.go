package cli_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"mime"
	"net/http"
	"os"
	"regexp"
	"strings"

	"al.essio.dev/pkg/shellescape"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// A heard is a request, without what each client chooses for itself.
type heard struct {
	Method, Target, Host string
	Header               http.Header
	Body                 string
}

// An echo records the first request of each command. It refuses it, which ends a check at once.
type echo struct {
	url      string
	requests chan heard
}

func startEcho() *echo {
	e := &echo{requests: make(chan heard, 100)}
	e.url = serve(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got := heard{r.Method, r.RequestURI, r.Host, r.Header.Clone(), string(body)}
		for _, name := range []string{"Accept-Encoding", "Connection", "Content-Length", "Expect", "Idempotency-Key"} {
			got.Header.Del(name)
		}
		if agent := r.UserAgent(); agent == "idemspec" || strings.HasPrefix(agent, "curl/") {
			got.Header.Del("User-Agent")
		}
		if _, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); parameters["boundary"] != "" {
			same := strings.NewReplacer(parameters["boundary"], "BOUNDARY").Replace
			got.Body, got.Header["Content-Type"][0] = same(got.Body), same(r.Header.Get("Content-Type"))
		}
		e.requests <- got
		w.WriteHeader(http.StatusUnauthorized)
	}).URL
	return e
}

// hear runs a line, with the echo in place of https://api.example.com, and returns what it sent first.
func (e *echo) hear(code int, line string) heard {
	GinkgoHelper()
	shell(code, e.localize(line))
	return e.first()
}

func (e *echo) localize(line string) string {
	return strings.ReplaceAll(line, "https://api.example.com", e.url)
}

func (e *echo) first() (first heard) {
	GinkgoHelper()
	Expect(e.requests).To(Receive(&first))
	for len(e.requests) > 0 {
		<-e.requests
	}
	return first
}

const checkOne = "idemspec check " + oneCheck + " "

const (
	chromeLine = `curl 'https://api.example.com/orders?filter\[tag\]=a%20b' \
  -H 'accept: application/json, text/plain, */*' \
  -H 'accept-language: en-GB,en-US;q=0.9,en;q=0.8' \
  -H 'content-type: application/json' \
  -b '_ga=GA1.1.1835712095.1767225600; theme=dark; sid=s%3Aq8Zr1vK0xw5T' \
  -H 'idempotency-key: 0b0e6f0a-7c1d-4d0e-9a57-3c8e1f2b6d44' \
  -H 'origin: https://shop.example.com' \
  -H 'priority: u=1, i' \
  -H 'referer: https://shop.example.com/cart' \
  -H 'sec-ch-ua: "Chromium";v="140", "Not=A?Brand";v="24"' \
  -H 'sec-ch-ua-mobile: ?0' \
  -H 'sec-fetch-site: same-site' \
  -H 'user-agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0' \
  -H 'x-coupon;' \
  --data-raw $'{"item":"Ann\'s book\u0021","qty":1}'`

	chromeUpload = `curl 'https://api.example.com/orders' \
  -X 'PUT' \
  -H 'Content-Type: multipart/form-data; boundary=----WebKitFormBoundary7MA4YWxkTrZu0gW' \
  --data-raw $'------WebKitFormBoundary7MA4YWxkTrZu0gW\r\nContent-Disposition: form-data; name="item"\r\n\r\n` +
		`book\r\n------WebKitFormBoundary7MA4YWxkTrZu0gW--\r\n' \
  --compressed \
  --insecure`

	firefoxLine = `curl 'https://api.example.com/orders?tags[0]=a' --globoff --compressed -X POST ` +
		`-H 'User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/143.0' -H 'Accept: */*' ` +
		`-H 'Accept-Encoding: gzip, deflate, br, zstd' -H 'Content-Type: application/x-www-form-urlencoded' ` +
		`-H 'X-Coupon: ' -H 'Connection: keep-alive' -H 'Cookie: sid=q8Zr1vK0xw5T' -H 'Priority: u=0' ` +
		`-H 'TE: trailers' --data-raw 'item=book&qty=1'`

	postmanLine = `curl --location 'https://api.example.com/orders' \
--header 'Content-Type: application/json' \
--header 'Authorization: Bearer q8Zr1vK0xw5T' \
--data-raw '{
    "item": "book",
    "mail": "ann@example.com"
}
'`

	postmanForm = `curl --location --request PATCH 'https://api.example.com/orders' \
--form 'item="a \"red\" book; used"' \
--form 'meta="{\"qty\":1}";type=application/json' \
--form 'file=@"lines.txt"'`

	postmanFields = `curl --silent --location --max-time 0 'https://api.example.com/orders' \
--header 'Content-Type: application/x-www-form-urlencoded' \
--data-urlencode 'item=a book & more' \
--data-urlencode 'meta%5Bqty%5D=1'`
)

func writeSamples() {
	write("lines.txt", "one\r\ntwo\n")
	write("order.json", "{\n  \"item\": \"book\"\n}\n")
	write("form", "a=1\n")
}

var _ = Describe("A pasted curl line", func() {
	var e *echo
	BeforeEach(func() {
		e = startEcho()
		writeSamples()
	})

	DescribeTable("sends what curl sends:", func(line string) {
		needs("curl")
		if !strings.HasPrefix(line, "curl") {
			line = "curl https://api.example.com/orders " + line
		}
		Expect(e.hear(3, checkOne+line)).To(Equal(e.hear(0, line)))
	},
		Entry("from Chrome", chromeLine),
		Entry("a form from Chrome", chromeUpload),
		Entry("from Firefox", firefoxLine),
		Entry("from Postman", postmanLine),
		Entry("a form from Postman", postmanForm),
		Entry("fields from Postman", postmanFields),
		Entry(nil, `-sSLi -o /dev/null -XDELETE -u ann:sesame -A shop/1 -e 'https://example.com/;auto'`),
		Entry(nil, `-u ann:sesame -H 'Authorization: Bearer abc' -b a=1 -H 'Cookie: b=2' -H 'Host: shop' -A ''`),
		Entry(nil, `--oauth2-bearer abc -H 'X-A: 1' -H 'x-a: 2' -H 'Expect:' -d ''`),
		Entry(nil, `--data-raw @lines.txt`),
		Entry(nil, `--data-binary @form`),
		Entry(nil, `--data-binary @order.json`),
		Entry(nil, `--data-binary @- -H 'Content-Type: text/plain' < lines.txt`),
		Entry(nil, `-d '{"item":"book"}'`),
		Entry(nil, `-d @order.json -H 'Content-Type: application/json'`),
		Entry(nil, `--json @order.json`),
		Entry(nil, `--json '{"item":' --json '"book"}' -H 'Accept: text/plain'`),
		Entry(nil, `-d a=1 --data-binary @form --data-urlencode 'é ~*' --data-urlencode =x=y --data-urlencode n@lines.txt`),
		Entry(nil, `-G -d a=1 --data-urlencode 'b=c d'`),
		Entry(nil, `curl --url 'https://api.example.com/a/../orders?x[]=1#top' -G -X POST -d y=2`),
		Entry(nil, `-F 'a=x;type=text/plain; charset=utf-8' -F 'b=@lines.txt;type=a/b; charset=c;filename="x;y.bin"'`),
		Entry(nil, `-F a=@order.json -F 'b=<lines.txt' -F 'c=x;filename=y.png' -F 'd=@lines.txt;filename=' -F 'e= x '`),
		Entry(nil, `--form-string 'a=@x;type=a/b' --form-string 'b="q" \' -H 'Content-Type: multipart/form-data'`),
	)

	It("sends what curl sends, or is refused, whatever its body is made of", func() {
		needs("curl")
		random, accepted := rand.New(rand.NewPCG(7, 8)), 0
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		const rounds = 80
		for range rounds {
			options := [][]string{{"-F", "-F", "--form-string"}, {"-d", "--data-raw", "--data-binary", "--data-urlencode"}}
			line, kind := "curl https://api.example.com/orders", options[random.IntN(len(options))]
			for range 1 + random.IntN(2) {
				value := pick("a=", "a=", "a=", "")
				for range random.IntN(4) {
					value += pick("x", " ", "\n", ";", `"`, `"y;z"`, `\`, ",", "=", "&", "é", "@lines.txt", "<lines.txt",
						";type=a/b", "; charset=c", ";filename=f.png")
				}
				line += " " + pick(kind...) + " " + shellescape.Quote(value)
			}
			if code := startShell(e.localize(checkOne + line)).Wait().ExitCode(); code != 2 {
				accepted++
				Expect(e.first()).To(Equal(e.hear(0, line)), line)
			}
		}
		Expect(accepted).To(BeNumerically(">", rounds/2))
	})

	DescribeTable("is written down by init, so that check sends the same:", func(line string) {
		GinkgoT().Setenv("TOKEN", "q8Zr1vK0xw5T")
		GinkgoT().Setenv("COOKIE", regexp.MustCompile(`(?:-b '|Cookie: )([^']*)|$`).FindStringSubmatch(line)[1])
		api := serve((&talker{}).ServeHTTP).URL
		Expect(os.Mkdir("ci", 0o777)).To(Succeed())
		shell(0, "idemspec init -o ci/api.yaml "+strings.ReplaceAll(line, "https://api.example.com", api))
		Expect(read("ci/api.yaml")).NotTo(Or(ContainSubstring("q8Zr1"), ContainSubstring("0b0e6f0a")))
		write("ci/api.yaml", strings.ReplaceAll(read("ci/api.yaml"), api, e.url))
		Expect(e.hear(3, checkOne+"--config ci/api.yaml")).To(Equal(e.hear(3, checkOne+line)))
	},
		Entry("from Chrome", chromeLine),
		Entry("a form from Chrome", chromeUpload),
		Entry("from Firefox", firefoxLine),
		Entry("from Postman", postmanLine),
		Entry("a form from Postman", postmanForm),
		Entry("with a text that starts with @", `curl https://api.example.com --data-raw @x -H 'X-A: 1' -H 'X-A: 2'`),
	)

	DescribeTable("shows where the key travels:", func(request string, key func(*http.Request) string) {
		api := &talker{}
		target := serve(func(w http.ResponseWriter, r *http.Request) {
			r.Header.Set("Idempotency-Key", key(r))
			if key(r) == "copied" {
				w.WriteHeader(http.StatusTeapot)
				return
			}
			api.ServeHTTP(w, r)
		})
		shell(0, checkOne+"curl "+target.URL+"/orders"+request)
	},
		Entry("the usual header", " -d a=1 -H 'Idempotency-Key: copied'",
			func(r *http.Request) string { return r.Header.Get("Idempotency-Key") }),
		Entry("another header", " -d a=1 -H 'PayPal-Request-Id: copied'",
			func(r *http.Request) string { return r.Header.Get("PayPal-Request-Id") }),
		Entry("the query", "?idempotencyKey=copied -d a=1",
			func(r *http.Request) string { return r.URL.Query().Get("idempotencyKey") }),
		Entry("the body", " -d 'a=1&idempotency_key=copied'",
			func(r *http.Request) string { return r.FormValue("idempotency_key") }),
	)

	It("takes our own flags first, where --json names a report and curl may be a value", func() {
		line := fmt.Sprintf("--name curl --json r.json -H 'X-A: 1' -X PUT curl https://api.example.com --json '%s'", order)
		Expect(e.hear(3, checkOne+line)).To(And(
			HaveField("Method", "PUT"), HaveField("Body", order), HaveField("Header", HaveKey("X-A"))))
		Expect(readReport("r.json").Targets[0].Name).To(Equal("curl"))
	})

	DescribeTable("is refused, with the cure, and sends nothing:", func(options, cure string) {
		output := shell(2, e.localize("idemspec check curl https://api.example.com/orders"+options))
		Expect(output).To(And(ContainSubstring(cure), Not(ContainSubstring("s3cr3t"))))
		Expect(e.requests).To(BeEmpty())
	},
		Entry(nil, " --quick", "put it before the word curl"),
		Entry(nil, " --tlspassword s3cr3t", "--tlspassword is not supported; remove it"),
		Entry(nil, " -sZs3cr3t", "-Z is not supported"),
		Entry(nil, " -H", "--header needs a value"),
		Entry(nil, " -H 'Bearer s3cr3t'", "'Name: value'"),
		Entry(nil, " -H Authorization: Bearer s3cr3t", "with quotes around each value"),
		Entry(nil, " -H 'Accept:'", "give it a value"),
		Entry(nil, " -b cookies.txt", "name=value"),
		Entry(nil, " -T lines.txt", "--data-binary @FILE"),
		Entry(nil, " -F 'a=s3cr3t;b'", "double quotes"),
		Entry(nil, " -F 'a=@lines.txt,form'", "double quotes"),
		Entry(nil, " -F a=1 -d b=2", "not both"),
		Entry(nil, " -d @absent.json", "absent.json"),
		Entry(nil, "'?n=[1-9]'", "--globoff"),
	)
})

var _ = DescribeTable("Our own flags read a body as curl does:", func(flags string) {
	needs("curl")
	writeSamples()
	e, line := startEcho(), "https://api.example.com/orders "+flags
	Expect(e.hear(3, checkOne+line)).To(Equal(e.hear(0, "curl "+line)))
},
	Entry(nil, `--data-raw @lines.txt`),
	Entry(nil, `--data-binary @form`),
	Entry(nil, `--data-binary @order.json -H 'Content-Type: application/json' -H 'X-Coupon;'`),
	Entry(nil, `-F 'a="x; \"y\""' -F 'b=@"lines.txt";type=a/b; charset=c'`),
)
