package cli_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/idemspec/idemspec/internal/cli"
	"github.com/idemspec/idemspec/mockserver"
)

var _ = Describe("idemspec proxy", func() {
	const patience = 20 * time.Second
	var out *gbytes.Buffer
	var folder string
	BeforeEach(func() { out, folder = gbytes.NewBuffer(), GinkgoT().TempDir() })
	save := func(name string, text []byte) string {
		Expect(os.WriteFile(filepath.Join(folder, name), text, 0o600)).To(Succeed())
		return filepath.Join(folder, name)
	}
	serve := func(args ...string) (base string) {
		ctx, stop := context.WithCancel(context.Background())
		exited := make(chan int, 1)
		go func() { exited <- cli.Main(ctx, append([]string{"proxy", "--port", "0"}, args...), nil, out, out) }()
		DeferCleanup(func() {
			stop()
			Eventually(exited, patience).Should(Receive(Equal(0)))
		})
		Eventually(out, patience).Should(gbytes.Say("Listening on "))
		return regexp.MustCompile(`http://\S+`).FindString(string(out.Contents()))
	}
	post := func(url, header string) int {
		request, err := http.NewRequest(http.MethodPost, url, strings.NewReader("{}"))
		Expect(err).NotTo(HaveOccurred())
		request.Header.Set(header, "one")
		response, err := http.DefaultClient.Do(request)
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		return response.StatusCode
	}

	It("takes its settings from a file and from flags, and logs each request", func() {
		api := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		DeferCleanup(api.Close)
		save("ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw}))
		file := save("proxy.yaml", []byte("upstream: "+api.URL+"\ncacert: ca.pem\nkeyHeader: Other\n"+
			"rules: [{scenario: 504, operation: POST /pay, next: 1, expiresIn: 1h}]"))
		base := serve("--config", file, "--key-header", "X-Once")
		Expect([]int{post(base+"/pay", "X-Once"), post(base+"/pay", "X-Once")}).To(Equal([]int{504, 200}))
		Expect(out).To(gbytes.Say(`#1 +504 executed +POST /pay  key "one"`))
		Expect(out).To(gbytes.Say(`#2 +200 unknown .* no replay header`))
	})

	It("is a sink", func() {
		base := serve("--sink", "--scenario", "503, once")
		Expect([]int{post(base+"/hook", "Svix-Id"), post(base+"/hook", "Svix-Id")}).To(Equal([]int{503, 200}))
	})

	audit := func(ctx context.Context, api http.Handler, habit string) int {
		upstream := httptest.NewServer(api)
		DeferCleanup(upstream.Close)
		quick := save("audit.yaml", []byte("rules: [{scenario: drop-response, next: 1}]"))
		args := []string{"audit", "--upstream", upstream.URL, "--config", quick, "--", os.Args[0], auditedClient, habit}
		return cli.Main(ctx, args, nil, out, out)
	}

	DescribeTable("audits a client against a real API", func(ctx context.Context, habit string, code int, want string) {
		api, err := mockserver.New(mockserver.Config{})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(api.Close)
		Expect(audit(ctx, api, habit)).To(Equal(code))
		Expect(out).To(gbytes.Say(want))
	},
		Entry(nil, "correct", 0, "Verdict: pass"),
		Entry(nil, "forgetful reset correct", 1, `FAIL new-key-on-retry .*\n +in +POST /orders`),
	)

	It("says that it has not tested a call without a key", func(ctx context.Context) {
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusCreated)
		}))
		DeferCleanup(api.Close)
		args := []string{"audit", "--upstream", api.URL, "--key-header", "Other", "--", os.Args[0], auditedClient, "correct"}
		Expect(cli.Main(ctx, args, nil, out, out)).To(Equal(3))
		Expect(out).To(gbytes.Say(`Not tested: POST /orders was never provoked; if it has no key, `))
	})

	It("passes no client while the API is down", func(ctx context.Context) {
		api := httptest.NewServer(http.NotFoundHandler())
		api.Close()
		args := []string{"audit", "--upstream", api.URL, "--", os.Args[0], auditedClient, "stops-at-502 idle"}
		Expect(cli.Main(ctx, args, nil, out, out)).To(Equal(3))
		Expect(out).To(gbytes.Say("upstream must be running"))
	})

	It("does not fail a client for the fault of its API", func(ctx context.Context) {
		var ids atomic.Int32
		Expect(audit(ctx, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", fmt.Sprint("/orders/", ids.Add(1)))
			w.WriteHeader(http.StatusCreated)
		}), "correct")).To(BeZero())
		Expect(out).To(gbytes.Say(`WARN upstream-two-results`))
	})

	DescribeTable("explains wrong usage", func(ctx context.Context, want string, args ...string) {
		Expect(cli.Main(ctx, args, nil, out, out)).To(Equal(2))
		Expect(out).To(gbytes.Say(want))
	},
		Entry(nil, "name the API", "proxy"),
		Entry(nil, "not both", "proxy", "--port", "0", "--sink", "localhost:1"),
		Entry(nil, "leave out the document", "audit", "--upstream", "localhost:1", "api.yaml", "--", "true"),
		Entry(nil, "name it with --upstream", "audit", "--key-header", "X-Once", "--", "true"),
	)
})
