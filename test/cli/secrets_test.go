package cli_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
)

// A talker is an API that adds the members of its choice to every answer, and an id that is too long to be shown
// for its shape.
type talker struct {
	says func(r *http.Request, body string) map[string]any
	// ignoresKeys executes every request, and ignoresBodies replays whatever the body is.
	ignoresKeys, ignoresBodies bool

	mu         sync.Mutex
	executions int
	stored     map[string]struct{ request, answer string }
}

const paymentID = "pi_3MtwBwLkdIwHu7ix28a3tq"

func (t *talker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	time.Sleep(5 * time.Millisecond) // the work, long enough for duplicates to overlap
	t.mu.Lock()
	defer t.mu.Unlock()
	key := r.URL.Path + r.Header.Get("Idempotency-Key")
	record, isKnown := t.stored[key]
	w.Header().Set("Content-Type", "application/json")
	switch {
	case !isKnown || t.ignoresKeys:
		t.executions++
		members := map[string]any{}
		if t.says != nil {
			members = t.says(r, string(body))
		}
		members["id"], members["amount"], members["code"] = fmt.Sprint(paymentID, t.executions), 4999, "needs_review"
		answer, _ := json.Marshal(members)
		record.request, record.answer = string(body), string(answer)
		if t.stored == nil {
			t.stored = map[string]struct{ request, answer string }{}
		}
		t.stored[key] = record
	case record.request != string(body) && !t.ignoresBodies:
		http.Error(w, `{"code":"key_reused"}`, http.StatusUnprocessableEntity)
		return
	}
	w.WriteHeader(http.StatusCreated)
	fmt.Fprint(w, record.answer)
}

// everyOutput runs a check, and returns what the terminal, the plan and each kind of file hold.
func everyOutput(code int, args ...string) map[string]string {
	GinkgoHelper()
	args = append([]string{"check", "--only", "replay.executes-once,concurrency.executes-once,conflict"}, args...)
	outputs := map[string]string{"plan": run(0, append(args, "--dry-run")...)}
	files := []string{"json", "junit", "html", "markdown", "write-baseline"}
	for _, name := range files {
		args = append(args, "--"+name, name)
	}
	outputs["terminal"] = run(code, args...)
	for _, name := range files {
		outputs[name] = read(name)
	}
	return outputs
}

func expectNone(outputs map[string]string, secrets ...string) {
	GinkgoHelper()
	for name, text := range outputs {
		for _, secret := range secrets {
			Expect(strings.Contains(text, secret)).To(BeFalse(), "%s shows in the %s", secret, name)
		}
	}
}

var _ = Describe("Secrets", func() {
	DescribeTable("that a target issues reach no output,", func(code int, ignoresKeys bool) {
		target := serve((&talker{ignoresKeys: ignoresKeys, says: func(*http.Request, string) map[string]any {
			return map[string]any{
				"accessToken": "first-issued", "token": "second-issued", "jwt": "third-issued", "secret_key": "fourth-issued",
				"receipt": "https://files.example.com/r.pdf?se=2027&sig=fifth-issued", "handoff": "Zk8fQ2xL9pW3vN7mR4tY6uB1",
			}
		}}).ServeHTTP)
		outputs := everyOutput(code, target.URL+"/payments", "-d", order, "--verbose")
		expectNone(outputs, "-issued", "Zk8fQ2xL")
		for _, name := range []string{"json", "html"} {
			Expect(outputs[name]).To(And(ContainSubstring(paymentID), ContainSubstring("4999"),
				ContainSubstring("needs_review")))
		}
	},
		Entry("when it passes", 0, false),
		Entry("when it fails", 1, true),
	)

	It("that tell executions apart are still hidden", func() {
		var issued atomic.Int64
		target := serve(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"value":"key_Zk8fQ2xL9pW3vN7mR4tY6uB1%d"}`, issued.Add(1))
		})
		output := run(1, "check", target.URL+"/keys", "-d", order, oneCheck, "--verbose", "--json", "-")
		Expect(output).NotTo(ContainSubstring("Zk8fQ2xL"))
	})

	It("of the user reach no output, however a target repeats them", func() {
		const token = `a+b/c="d"<9f8e7d6c>&'e'`
		target := serve((&talker{ignoresKeys: true, says: func(r *http.Request, _ string) map[string]any {
			heard := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
			inJSON, _ := json.Marshal(heard)
			return map[string]any{
				"a": strings.ToLower(url.QueryEscape(url.QueryEscape(heard))), "b": html.EscapeString(heard), "c": string(inJSON),
				"d": "…" + heard[8:18] + "…", "e": base64.StdEncoding.EncodeToString([]byte("x" + heard)),
			}
		}}).ServeHTTP)
		outputs := everyOutput(1, target.URL+"/payments", "-d", order, "-H", "Authorization: Bearer "+token, "--verbose")
		expectNone(outputs, "9f8e7d", base64.StdEncoding.EncodeToString([]byte("x" + token))[8:20])
	})

	Describe("in a sample and a URL", func() {
		const sample = `{"amount":4999,"number":"4242424242424242","pin":"73914","customer":"cus_NffrFeUfNV2Hib"}`
		secrets := []string{"424242", "7391", "l1nk"}
		var line []string
		BeforeEach(func() {
			target := serve((&talker{ignoresBodies: true, says: func(r *http.Request, body string) map[string]any {
				return map[string]any{"heard": body, "at": r.URL.String(), "note": "the PIN 73914 was right"}
			}}).ServeHTTP)
			line = []string{target.URL + "/payments?code=l1nk", "-d", sample}
		})

		It("reach no output, nor do the values that they are changed to", func() {
			outputs := everyOutput(1, append(line, "--verbose", "--vary", "pin")...)
			expectNone(outputs, secrets...)
			Expect(outputs["terminal"]).To(And(ContainSubstring("cus_NffrFeUfNV2Hib"), ContainSubstring("since 4999 became")))
		})

		It("become variables in the file that init writes", func() {
			printed := run(0, append([]string{"init"}, line...)...)
			expectNone(map[string]string{"terminal": printed, "file": read("idemspec.yaml")}, secrets...)
			Expect(printed).To(MatchRegexp(`export CARD=…\s+export CODE=…\s+export PIN=…`))
			Expect(read("idemspec.yaml")).To(ContainSubstring("cus_NffrFeUfNV2Hib"))
		})
	})

	It("that a failing --token-cmd prints reach no output", func() {
		write("login.sh", "echo 'login as ann:open-sesame was refused' >&2; exit 1")
		outputs := everyOutput(3, serve(shop().ServeHTTP).URL+"/orders", "-d", order, "--token-cmd", "sh login.sh")
		expectNone(outputs, "sesame")
		Expect(outputs["terminal"]).To(ContainSubstring("login as [redacted] was refused"))
	})

	It("that --token-cmd spells out do not reach the file that init writes", func() {
		run(0, "init", startMock()+"/orders", "-d", order, "--token-cmd", "echo test-alice-1")
		Expect(read("idemspec.yaml")).NotTo(ContainSubstring("test-alice-1"))
	})
})

var _ = Describe("A check that passes", func() {
	It("keeps its bodies only with --verbose", func() {
		line := checkOrders(startMock(), "--only", "concurrency.executes-once", "--json", "r.json")
		run(0, line...)
		Expect(readReport("r.json").Results[0].Exchanges).To(HaveEach(And(
			HaveField("RequestBody", ""), HaveField("ResponseBody", ""), HaveField("Status", Not(BeZero())))))
		run(0, append(line, "--verbose")...)
		Expect(readReport("r.json").Results[0].Exchanges).To(HaveEach(HaveField("RequestBody", order)))
	})
})

var _ = Describe("What is no secret", func() {
	var base string
	BeforeEach(func() {
		base = serve((&talker{ignoresBodies: true}).ServeHTTP).URL
		GinkgoT().Setenv("BASE", base)
		GinkgoT().Setenv("WHAT", "/orders")
		write("api.yaml", "url: ${BASE}\ndata: "+order+"\noperations: [{url: '${WHAT}'}, {url: /refunds}]")
	})

	It("stays in headings, commands and baselines", func() {
		withHeader := []string{base + "/orders", "-d", order, "-H", "X-Service: orders"}
		for _, args := range [][]string{withHeader, {"--config", "api.yaml"}} {
			outputs := everyOutput(1, args...)
			expectNone(outputs, "[redacted]")
			Expect(outputs["terminal"]).To(ContainSubstring("POST /orders  " + base + "/orders"))
		}
	})

	Describe("but was hidden in a baseline of the first release", func() {
		const released = `version: 1
known:
  - id: conflict
    operation: %s
    reason: planned
  - id: conflict.refused
    operation: POST /refunds
    subjects: [item, "[redacted]"]
    reason: planned
`
		It("still matches, and is not written twice", func() {
			write("known.yaml", fmt.Sprintf(released, "POST /[redacted]"))
			line := []string{"check", base + "/orders", "-d", order, "-H", "X-Service: orders", "--only", "conflict"}
			run(0, append(line, "--baseline", "known.yaml", "--write-baseline", "known.yaml")...)
			Expect(strings.Count(read("known.yaml"), "- id:")).To(Equal(2))
		})

		It("stands only for a value that the user gave", func() {
			gate := func(code int, operation, header string) []suite.Result {
				GinkgoHelper()
				write("known.yaml", fmt.Sprintf(released, operation))
				run(code, "check", "--config", "api.yaml", "-H", header, "--only", "conflict.refused",
					"--baseline", "known.yaml", "--json", "r.json")
				return readReport("r.json").Results
			}
			gate(0, "POST [redacted]", "X-Sum: qty")
			Expect(gate(1, "POST [redacted]", "X-Sum: net")).To(HaveExactElements(
				And(HaveField("Operation", "POST /orders"), HaveField("Gates", false)),
				And(HaveField("Operation", "POST /refunds"), HaveField("Gates", true))))
		})
	})
})
