package cli_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/suite"
)

// elsewhere is no loopback name, and can never resolve. Only the test's own proxy answers for it.
const elsewhere = "http://staging.invalid"

const oneCheck = "--only=replay.executes-once"

var _ = Describe("A target", func() {
	DescribeTable("leaves the run undecided, and says why,", func(cause string, handler http.HandlerFunc) {
		output := run(3, checkOrders(serve(handler).URL, "--timeout", "300ms", "--max-wait", "300ms", "--junit", "r.xml")...)
		Expect(output).To(And(ContainSubstring("UNDECIDED"), MatchRegexp(cause)))
		Expect(len(output)).To(BeNumerically("<", 20_000))
		Expect(read("r.xml")).To(ContainSubstring("<error"))
	},
		Entry("if it hangs", "--timeout", func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}),
		Entry("if it streams for ever", "--timeout|MiB", func(w http.ResponseWriter, _ *http.Request) {
			for chunk, err := make([]byte, 1<<16), error(nil); err == nil; {
				_, err = w.Write(chunk)
			}
		}),
		Entry("if it answers with an error page", "502", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusBadGateway)
			fmt.Fprint(w, "<html><body>"+strings.Repeat("<p>Bad gateway</p>", 10_000))
		}),
		Entry("if it answers with a login page", "HTML", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, "<!doctype html><html><title>Sign in</title></html>")
		}),
		Entry("if it redirects", "302", func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/login", http.StatusFound)
		}),
	)

	It("cannot get a secret, or markup, into any output by echoing it", func() {
		const header, cookie, query, variable = "h3ader-s3cret", "c00kie-s3cret", "qu3ry-s3cret", "env1ron-s3cret"
		var executions atomic.Int64
		echo := serve(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("X-Seen", r.Header.Get("X-Shop"))
			_ = json.NewEncoder(w).Encode(map[string]string{
				"id":   fmt.Sprintf("<script>\x1b[2J%s-%d", r.Header.Get("X-Shop"), executions.Add(1)),
				"seen": fmt.Sprint(r.URL, r.Header, string(body), base64.StdEncoding.EncodeToString([]byte(header))),
			})
		})
		GinkgoT().Setenv("NOTE", variable)
		write("api.yaml", "data: {note: '${NOTE}'}")
		output := run(1, "check", echo.URL+"/orders?api_key="+query, "--config", "api.yaml", "-H", "X-Shop: "+header, "-H",
			"Cookie: sid="+cookie,
			"--identity", "/id", "--verbose", "--json", "r.json", "--junit", "r.xml", "--html", "r.html", "--markdown", "r.md",
			"--write-baseline", "r.yaml")
		Expect(read("r.html")).To(And(ContainSubstring("[redacted]"), Not(ContainSubstring("<script"))))
		for _, text := range []string{output, read("r.json"), read("r.xml"), read("r.html"), read("r.md"), read("r.yaml")} {
			Expect(text).NotTo(Or(ContainSubstring("s3cret"), ContainSubstring("\x1b")))
		}
	})

	It("gets a client certificate, over HTTP/2", func() {
		api := shop()
		var protocols sync.Map
		target := newSite(func(w http.ResponseWriter, r *http.Request) {
			protocols.Store(r.Proto, true)
			api.ServeHTTP(w, r)
		})
		target.EnableHTTP2, target.TLS = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}
		target.StartTLS()
		trust(target)
		key, err := x509.MarshalPKCS8PrivateKey(target.TLS.Certificates[0].PrivateKey)
		Expect(err).NotTo(HaveOccurred())
		write("key.pem", "\uFEFF"+string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))

		Expect(run(3, checkOrders(target.URL, oneCheck)...)).To(ContainSubstring("--cacert"))
		run(3, checkOrders(target.URL, oneCheck, "--cacert", "ca.pem")...)
		Expect(target.requests.Load()).To(BeZero())
		run(0, checkOrders(target.URL, oneCheck, "--cacert", "ca.pem", "--cert", "ca.pem", "--key", "key.pem", "--http2")...)
		Expect(maps.Collect(protocols.Range)).To(Equal(map[any]any{"HTTP/2.0": true}))
	})

	Describe("on another machine", func() {
		var proxy *site
		BeforeEach(func() { proxy = serve(shop().ServeHTTP) })

		It("is called only with consent, and through the proxy", func() {
			line := checkOrders(elsewhere, "--proxy", proxy.URL, "--only", "replay.executes-once,conflict.each-field",
				"--seed", "7")
			plan := run(0, append(line, "--dry-run")...)
			Expect(plan).To(And(MatchRegexp(`executions +at most \d+`), MatchRegexp(`item: .*book.* → `)))
			Expect(run(2, line...)).To(And(HavePrefix(plan), ContainSubstring("--yes")))
			Expect(run(2, "init", elsewhere+"/orders", "--proxy", proxy.URL, "-d", order)).To(ContainSubstring("--yes"))
			Expect(proxy.requests.Load()).To(BeZero())

			Expect(run(0, append(line, "--yes")...)).To(HavePrefix(plan))
			Expect(proxy.requests.Load()).NotTo(BeZero())
		})
	})

	DescribeTable("is cleaned up after a signal, and the reports are still written", func(sent os.Signal) {
		hangUps := make(chan os.Signal, 1)
		signal.Notify(hangUps, syscall.SIGHUP) // or the child inherits that it is ignored, as under nohup
		defer signal.Stop(hangUps)
		api := shop()
		var posts, deletes atomic.Int64
		target := serve(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodDelete:
				deletes.Add(1)
			case posts.Add(1) > 3:
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(http.StatusTooManyRequests)
			default:
				api.ServeHTTP(w, r)
			}
		})
		session := start(checkOrders(target.URL, "--cleanup", "DELETE /orders/{id}", "--json", "r.json", "--junit", "r.xml",
			"--write-baseline", "known.yaml")...)
		Eventually(posts.Load).Should(BeNumerically(">", 3))
		Expect(finish(session.Signal(sent), 130)).To(ContainSubstring("INTERRUPTED"))

		report := readReport("r.json")
		Expect(report.Verdict).To(Equal(suite.Interrupted))
		Expect(deletes.Load()).To(And(Not(BeZero()), BeEquivalentTo(report.Targets[0].CleanedUp)))
		Expect(read("r.xml")).To(ContainSubstring("<error"))
		Expect("known.yaml").NotTo(BeAnExistingFile())
	}, Entry("Ctrl-C", os.Interrupt), Entry("SIGHUP", syscall.SIGHUP))

	It("has what remains listed after a second Ctrl-C, and not what is gone", func() {
		api := shop()
		var deleted sync.Map
		var deletes atomic.Int64
		target := serve(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method != http.MethodDelete:
				api.ServeHTTP(w, r)
			case deletes.Add(1) > 2:
				<-r.Context().Done()
			default:
				deleted.Store(path.Base(r.URL.Path), true)
			}
		})
		session := start(checkOrders(target.URL, "--cleanup", "DELETE /orders/{id}", "--quick", "--json", "r.json")...)
		Eventually(deletes.Load).Should(BeNumerically(">", 2))
		session.Signal(syscall.SIGTERM) // two of one kind may be merged
		printed := finish(session.Interrupt(), 130)

		summary := readReport("r.json").Targets[0]
		list, listed := httptest.NewRequest(http.MethodGet, "http://localhost/orders", nil), httptest.NewRecorder()
		list.Header.Set("Authorization", "Bearer test-alice-1")
		api.ServeHTTP(listed, list)
		created := int(gjson.Get(listed.Body.String(), "#").Int())
		Expect(summary).To(And(HaveField("CleanedUp", 2), HaveField("Remaining", HaveLen(created-2))))
		id, _, _ := strings.Cut(summary.Remaining[0], ":")
		Expect(printed).To(ContainSubstring(id))
		for id := range deleted.Range {
			Expect(summary.Remaining).NotTo(ContainElement(HavePrefix(id.(string))))
		}
	})

	It("has the fields named that were not tested", func() {
		Expect(run(0, "check", serve(shop().ServeHTTP).URL+"/orders", "-H", alice, "--only", "conflict",
			"-d", `{"item":"book","qty":2,"reference":48213}`)).To(MatchRegexp(`reference.*--other-data`))
	})

	It("leaves the run undecided if --all cannot call an operation, unless that is left out", func() {
		write("api.yaml", `
openapi: 3.0.3
info: {title: Keyed, version: "1"}
x-idempotency: {profile: core}
paths:
  /notes: {post: {operationId: createNote, responses: {"201": {description: ok}}}}
  /tills/{till}/sales:
    post:
      operationId: createSale
      parameters: [{name: till, in: path, required: true, schema: {type: string}}]
      responses: {"201": {description: ok}}
`)
		line := []string{"check", startMock("api.yaml"), "--openapi", "api.yaml", "--all", "--only", "replay"}
		Expect(run(3, line...)).To(ContainSubstring("createSale could not be checked"))
		run(0, append(line, "--skip-operation", "createSale")...)
	})
})
