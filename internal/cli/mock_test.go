package cli_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/idemspec/idemspec/internal/cli"
)

var _ = Describe("idemspec mock", func() {
	const patience = 20 * time.Second
	const api = "openapi: 3.0.3\ninfo: {title: Mine, version: '1'}\npaths:\n" +
		"  /things: {post: {responses: {'201': {description: Made}}}}\n"
	var folder string
	BeforeEach(func() { folder = GinkgoT().TempDir() })

	save := func(name, text string) string {
		path := filepath.Join(folder, name)
		Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
		return path
	}
	serve := func(args ...string) (base string, out *gbytes.Buffer) {
		ctx, stop := context.WithCancel(context.Background())
		out, exited := gbytes.NewBuffer(), make(chan int, 1)
		go func() {
			exited <- cli.Main(ctx, append([]string{"mock", "--port", "0"}, args...), strings.NewReader(""), out, out)
		}()
		DeferCleanup(func() {
			stop()
			Eventually(exited, patience).Should(Receive(Equal(0)))
		})
		Eventually(out, patience).Should(gbytes.Say("Listening on "))
		return regexp.MustCompile(`http://\S+`).FindString(string(out.Contents())), out
	}
	order := func(url, credential, key string) (int, string) {
		request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(`{"item":"book","qty":1}`))
		Expect(err).NotTo(HaveOccurred())
		request.Header = http.Header{"Authorization": {"Bearer " + credential}, "Content-Type": {"application/json"},
			"Idempotency-Key": {key}}
		response, err := http.DefaultClient.Do(request)
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		Expect(err).NotTo(HaveOccurred())
		return response.StatusCode, string(body)
	}
	status := func(status int, _ string) int { return status }

	It("says what it serves and what to try, and logs each request", func() {
		base, out := serve()
		for _, line := range []string{
			base + "/_idemspec/\n", "POST /take .* shotly", "curl -i " + base + "/orders", "--latency",
		} {
			Expect(out).To(gbytes.Say(line))
		}
		Expect(status(order(base+"/orders", "a", "k"))).To(Equal(201))
		Expect(out).To(gbytes.Say("201 executed +POST /orders"))
	})

	Describe("given the URL of a document", func() {
		var site string
		BeforeEach(func() {
			elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
				defer GinkgoRecover()
				Fail("a reference to another server was followed")
			}))
			DeferCleanup(elsewhere.Close)
			pages := map[string]string{
				"/v3/api-docs":  api + "  /more: {$ref: more.yaml}\n  /far: {$ref: '" + elsewhere.URL + "/far.yaml'}\n",
				"/v3/more.yaml": "post: {responses: {'202': {description: Taken}}}",
				"/docs":         "<!DOCTYPE html><title>Swagger UI</title>",
			}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, password, _ := r.BasicAuth(); password != "open-sesame" || pages[r.URL.Path] == "" {
					w.WriteHeader(http.StatusNotFound)
				}
				fmt.Fprint(w, pages[r.URL.Path])
			}))
			DeferCleanup(server.Close)
			site = strings.Replace(server.URL, "//", "//me:open-sesame@", 1)
		})

		It("serves that, with what it refers to on the same server", func() {
			base, out := serve("--config", save("mock.yaml", "document: "+site+"/v3/api-docs?key=open-sesame"))
			Expect([]int{status(order(base+"/things", "a", "k")), status(order(base+"/more", "a", "k"))}).
				To(HaveExactElements(201, 202))
			Expect(string(out.Contents())).To(And(ContainSubstring("--allow-urls"), Not(ContainSubstring("open-sesame"))))
		})

		DescribeTable("says what to name instead of", func(ctx context.Context, path, complaint string) {
			out := gbytes.NewBuffer()
			Expect(cli.Main(ctx, []string{"mock", site + path}, strings.NewReader(""), out, out)).NotTo(BeZero())
			Expect(string(out.Contents())).
				To(And(ContainSubstring(complaint+". Name the document itself"), Not(ContainSubstring("open-sesame"))))
		}, Entry("a web page", "/docs", "/docs: this is a web page"), Entry("nothing", "/", "its server answered 404"))
	})

	It("takes starting data from its file, with dates and numbers as they are written", func() {
		base, _ := serve("--config", save("mock.yaml",
			"data:\n  /orders:\n    - {id: o1, item: 2031-02-03, qty: 3, note: 9007199254740993}\n"))
		request, err := http.NewRequest(http.MethodGet, base+"/orders/o1", nil)
		Expect(err).NotTo(HaveOccurred())
		request.Header.Set("Authorization", "Bearer anyone")
		response, err := http.DefaultClient.Do(request)
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		Expect(io.ReadAll(response.Body)).
			To(And(ContainSubstring(`"item":"2031-02-03"`), ContainSubstring(`"note":"9007199254740993"`)))
	})

	It("takes its settings from a file, and a flag over them", func() {
		save("api.yaml", api)
		GinkgoT().Setenv("OLD_KEY", "gone")
		base, out := serve("--quota", "1", "--config", save("mock.yaml",
			"document: api.yaml\nprofile: stripe\nquota: 5\nquiet: true\nport: 1\n"+
				"accounts: {old: {credentials: '${OLD_KEY}', revoked: true}}"))
		Expect([]int{
			status(order(base+"/things", "a", "k")), status(order(base+"/things", "a", "k")),
			status(order(base+"/things", "a", "next")), status(order(base+"/things", "gone", "k")),
		}).To(Equal([]int{201, 201, 402, 401}))
		Expect(out).NotTo(gbytes.Say("executed"))
	})

	It("runs with a seeded fault", func() {
		base, out := serve("--fault", "ignores-key")
		_, first := order(base+"/orders", "a", "k")
		_, second := order(base+"/orders", "a", "k")
		Expect(second).NotTo(Equal(first))
		Expect(out).To(gbytes.Say("Seeded fault ignores-key"))
	})

	It("serves an edit, and keeps the last good document over a broken one", func() {
		base, out := serve(save("api.yaml", api))
		Expect(out).To(gbytes.Say("No operation declares a key"))
		save("api.yaml", "paths: [")
		Eventually(out, patience).Should(gbytes.Say("last good document stays: .*api.yaml"))
		Expect(status(order(base+"/things", "a", "k"))).To(Equal(201))
		save("api.yaml", strings.Replace(api, "/things", "/others", 1))
		Eventually(out, patience).Should(gbytes.Say("Reloaded Mine"))
		Expect([]int{status(order(base+"/things", "a", "k")), status(order(base+"/others", "a", "k"))}).
			To(Equal([]int{404, 201}))
	})

	It("names the cause and the cure of wrong usage", func() {
		taken, err := net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		defer taken.Close()
		for complaint, args := range map[string][]string{
			"is in use; choose another":         {"--port", strconv.Itoa(taken.Addr().(*net.TCPAddr).Port)},
			`"strip".*stripe`:                   {"--profile", "strip"},
			`"ignore-key".*ignores-key`:         {"--fault", "ignore-key"},
			`"lots" is no size`:                 {"--max-result", "lots"},
			`"drop".*drop-`:                     {"--scenario", "drop"},
			`mock.yaml:2:1.*"latncy".*atency`:   {"--config", save("mock.yaml", "quota: 1\nlatncy: 1s")},
			"reads version 1, not 2":            {"--config", save("later.yaml", "version: 2\nnovelty: true")},
			"variable NO_SUCH_STORE is not set": {"--config", save("env.yaml", "store: ${NO_SUCH_STORE}")},
			"none.yaml":                         {filepath.Join(folder, "none.yaml")},
			"--max-waiters must be at least":    {"--max-waiters", "0"},
		} {
			out := gbytes.NewBuffer()
			Expect(cli.Main(context.Background(), append([]string{"mock", "--port", "0"}, args...), strings.NewReader(""), out,
				out)).To(Equal(2))
			Expect(out).To(gbytes.Say(complaint))
		}
	})
})
