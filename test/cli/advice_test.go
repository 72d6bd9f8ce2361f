package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/idemspec/idemspec/suite"
)

// valuesOf holds what a user of the bundled orders would give each flag.
var valuesOf = map[string]string{
	"--between": "POST /orders " + order, "--cleanup": "DELETE /orders/{id}", "--clock": "/_idemspec/clock",
	"--counter": "/orders", "--failing-data": `{"item":"fail","qty":1}`,
	"--identity": "/id", "--operation": "takeScreenshot", "--other-data": `{"item":"pen","qty":1}`,
	"--other-tenant": "Authorization: Bearer test-bob-1", "--other-url": "/refunds", "--oversized-data": order,
	"--restart-cmd": "true", "--same-account": "Authorization: Bearer test-alice-2", "--state": "keys.json",
	"--slow-data": `{"item":"slow","qty":1}`, "--token-cmd": "echo test-alice-$$", "--ttl": "24h", "--vary": "item,qty",
}

// statements holds, for each fact that advice may name, a contract's lines that state it.
var statements = map[string]string{
	"key.maxLength and the like":  "key: maxLength: 64",
	"key.missing":                 "key: missing: reject",
	"key.nowhereElse":             "key: nowhereElse: true",
	"key.ignoredBy":               "key: ignoredBy: [GET /take]",
	"compare.defaults":            "compare: {defaults: true, vary: [fullPage]}",
	"compare.aliases":             "compare: aliases: {item: {tome: book}}",
	"compare.urls":                "compare: urls: [metadata.link]",
	"compare.ignore":              "compare: ignore: [note]",
	"replay.marker":               `replay: marker: {header: Replayed, repeat: "true"}`,
	"replay.echo":                 "replay: echo: Idempotency-Key",
	"replay.frozenHeaders":        "replay: frozenHeaders: [Quota]",
	"replay.expiresHeader":        "replay: expiresHeader: Until",
	"replay.rateLimited":          "replay: rateLimited: true",
	"conflict":                    "conflict: status: 422",
	"retention.from":              "retention: from: completion",
	"retention.after":             "retention: after: execute",
	"inFlight.duplicate":          "inFlight: duplicate: wait",
	"inFlight.refusal.retryAfter": "inFlight: {duplicate: refuse, refusal: {retryAfter: 1s}}",
	"errors.execution":            "errors: execution: stored",
	"errors.storageFull":          "errors: storageFull: {status: 503}",
}

// A remedy is the flags that some skipped checks ask for, with one picked of each choice.
type remedy struct{ flags, checks []string }

func remediesOf(results []suite.Result) (remedies []remedy) {
	for _, result := range results {
		if len(result.Needs) == 0 || slices.Contains(result.Needs, "--profile") {
			continue
		}
		for _, flags := range picksOf(result.Needs) {
			i := slices.IndexFunc(remedies, func(r remedy) bool { return slices.Equal(r.flags, flags) })
			if i < 0 {
				i, remedies = len(remedies), append(remedies, remedy{flags: flags})
			}
			remedies[i].checks = append(remedies[i].checks, result.ID)
		}
	}
	return remedies
}

func picksOf(needs []string) (picks [][]string) {
	if len(needs) == 0 {
		return [][]string{nil}
	}
	for flag := range strings.SplitSeq(needs[0], " or ") {
		for _, rest := range picksOf(needs[1:]) {
			picks = append(picks, append([]string{flag}, rest...))
		}
	}
	return picks
}

var _ = Describe("The advice of a report", Ordered, ContinueOnFailure, func() {
	var skipped []suite.Result
	// follow returns the line that checks the orders at base, with a value for each flag.
	follow := func(base string, flags []string, more ...string) []string {
		GinkgoHelper()
		replica := strings.Replace(base, "127.0.0.1", "localhost", 1)
		values := map[string]string{"--replica": replica, "--profile": "contract.yaml"}
		values["--openapi"], values["--downstream"] = moduleRoot+"/openapi.yaml", serve(http.NotFound).URL
		for _, flag := range flags {
			Expect(valuesOf[flag]+values[flag]).NotTo(BeEmpty(), "a value for "+flag)
			more = append(more, flag, valuesOf[flag]+values[flag])
		}
		switch {
		case slices.Contains(flags, "--operation"):
			return append([]string{"check", base}, more...)
		case slices.Contains(flags, "--token-cmd"):
			return append([]string{"check", base + "/orders", "-d", order}, more...)
		}
		return checkOrders(base, more...)
	}
	plansOnly := func(checks ...string) OmegaMatcher { return MatchRegexp(`checks +%d\n`, len(checks)) }

	BeforeAll(func() {
		name := GinkgoT().TempDir() + "/r.json"
		run(0, checkOrders(startMock(), "--json", name)...)
		skipped = readReport(name).Results
	})

	It("runs the checks that it names", func() {
		remedies := remediesOf(skipped)
		Expect(len(remedies)).To(BeNumerically(">", 15))
		sessions := make([]*gexec.Session, len(remedies))
		for i, r := range remedies {
			// Each has a shop of its own, since some move its clock or count its orders.
			line := follow(serve(shop().ServeHTTP).URL, r.flags, "--only", strings.Join(r.checks, ","))
			// These take a service with a provider or a process, and test/verdict runs them on one.
			if slices.Contains(r.flags, "--downstream") || slices.Contains(r.flags, "--restart-cmd") {
				Expect(run(0, append(line, "--dry-run")...)).To(plansOnly(r.checks...), "%v", r)
				continue
			}
			sessions[i] = start(append(line, "--json", fmt.Sprint(i, ".json"))...)
		}
		for i, r := range remedies {
			if sessions[i] == nil {
				continue
			}
			sessions[i].Wait()
			ran := Satisfy(suite.Result.Decided)
			switch {
			case slices.Contains(r.flags, "--state"):
				ran = HaveField("Needs", ConsistOf("a later run"))
			case slices.Contains(r.flags, "--vary"): // the shop finds such large values invalid, and nothing would help
				ran = And(HaveField("Needs", BeEmpty()), HaveField("Message", MatchRegexp("accepts no long|to be valid")))
			}
			Expect(readReport(fmt.Sprint(i, ".json")).Results).To(And(HaveLen(len(r.checks)), HaveEach(ran)), "%v", r)
		}
	})

	It("names the fact that a contract must state, and all that is needed beside it", func() {
		const rich = `{"item":"book","qty":1,"note":"a gift","metadata":{"link":"https://example.com/"}}`
		named := regexp.MustCompile(`not in this contract \((.+?)\)`)
		base, seen := serve(http.NotFound).URL, map[string]bool{}
		for _, result := range skipped {
			if !slices.Contains(result.Needs, "--profile") {
				continue
			}
			fact := named.FindStringSubmatch(result.Message)[1]
			seen[fact] = true
			write("contract.yaml", strings.Replace(statements[fact], ": ", ":\n  ", 1))
			line := follow(base, picksOf(result.Needs)[0], "--only", result.ID, "--dry-run")
			if i := slices.Index(line, order); i >= 0 {
				line[i] = rich
			}
			Expect(run(0, line...)).To(plansOnly(result.ID), result.ID)
		}
		Expect(seen).To(HaveLen(len(statements)))
	})

	It("points to --setup only for a sample that acts on something", func() {
		Expect(skipped).To(ContainElement(And(HaveField("ID", "scope.parents"), HaveField("Inapplicable", true))))
		const amount = `{"amount":1500}`
		capture := []string{"check", startMock() + "/orders/ord_0123456789abcdef/capture", "-H", alice, "-d", amount}
		start(append(capture, "--only", "scope.parents", "--json", "r.json")...).Wait()
		Expect(readReport("r.json").Results).To(ConsistOf(HaveField("Needs", ConsistOf("--setup"))))

		capture[1] = strings.Replace(capture[1], "ord_0123456789abcdef", "{{setup/id}}", 1)
		run(0, append(capture, "--only", "scope.parents", "--setup", "POST /orders "+order, "--json", "r.json")...)
		Expect(readReport("r.json").Results).To(ConsistOf(result("scope.parents", suite.Pass)))
	})

	It("does not point to --vary for a kind of field that the sample lacks", func() {
		start("check", startMock()+"/orders", "-d", `{"item":"book"}`, "--only", "conflict.big-integers",
			"--json", "r.json").Wait()
		Expect(readReport("r.json").Results).To(ConsistOf(HaveField("Inapplicable", true)))
	})

	It("does not count expiry as tested without its retention", func() {
		run(0, checkOrders(startMock(), "--only", "expiry", "--json", "r.json")...)
		Expect(readReport("r.json").Targets[0].UntestedMain).To(ConsistOf("expiry.kept"))
	})
})

var _ = Describe("A long body in a report", func() {
	It("keeps the part that proves the finding, and no secret beside it", func() {
		api, filler := shop(), strings.Repeat("lorem ipsum ", 500)
		var keys sync.Map
		target := serve(func(w http.ResponseWriter, r *http.Request) {
			inner := httptest.NewRecorder()
			api.ServeHTTP(inner, r)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(inner.Code)
			total := 100
			if _, isRetry := keys.LoadOrStore(r.Header.Get("Idempotency-Key"), true); isRetry {
				total = 999
			}
			start := strings.TrimSuffix(strings.TrimSpace(inner.Body.String()), "}")
			fmt.Fprintf(w, `%s,"terms":%q,"password":"open sesame","sum":%d,"more":%[2]q}`, start, filler, total)
		})
		run(1, checkOrders(target.URL, "--only", "replay.body", "--json", "r.json")...)
		exchanges := readReport("r.json").Results[0].Exchanges
		Expect(exchanges).To(ContainElements(
			HaveField("ResponseBody", MatchRegexp(`(?s)… \d+ bytes ….*"sum":100`)),
			HaveField("ResponseBody", ContainSubstring(`"sum":999`)),
		))
		Expect(exchanges).To(HaveEach(HaveField("ResponseBody", WithTransform(length, BeNumerically("<", 2000)))))
		Expect(read("r.json")).NotTo(ContainSubstring("sesame"))
	})
})

func length(text string) int { return len(text) }
