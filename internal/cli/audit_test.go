package cli_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/idemspec/idemspec/internal/cli"
)

const auditedClient = "as-audited-client"

// The audit needs a program to run, and this binary is one that every machine has.
func init() {
	if len(os.Args) == 3 && os.Args[1] == auditedClient {
		os.Exit(runCases(os.Args[2]))
	}
}

// runCases makes one order for each word. The word "reset" resets the mock, as tests do between their cases.
func runCases(habits string) (exitCode int) {
	for habit := range strings.FieldsSeq(habits) {
		if habit != "reset" {
			exitCode = orderWithHabit(habit)
			continue
		}
		response, err := http.Post(os.Getenv("IDEMSPEC_URL")+"/_idemspec/reset", "", nil)
		if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
			return 9
		}
	}
	return exitCode
}

func orderWithHabit(habit string) (exitCode int) {
	key := uuid.NewString()
	switch habit {
	case "idle":
		return 0
	case "stuck":
		fmt.Println("stuck")
		time.Sleep(time.Hour)
	case "counting":
		key = "1"
	case "crashing":
		exitCode = 7
	}
	for {
		response, err := sendOrder(key)
		if err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusCreated {
				return exitCode
			}
			switch strconv.Itoa(response.StatusCode) {
			case strings.TrimPrefix(habit, "forgets-after-"):
				key = uuid.NewString()
			case strings.TrimPrefix(habit, "stops-at-"):
				return 1
			}
		}
		switch habit {
		case "timid":
			return 0
		case "forgetful":
			key = uuid.NewString()
		}
	}
}

// sendOrder times out as soon as its answer is held, so that no test waits. For that, no habit heeds Retry-After.
func sendOrder(key string) (*http.Response, error) {
	base := os.Getenv("IDEMSPEC_URL")
	ctx, timeOut := context.WithCancel(context.Background())
	defer timeOut()
	go func() {
		defer timeOut()
		held := regexp.MustCompile(`"key":"` + key + `"[^}]*"held":true`)
		for journal := []byte{}; ctx.Err() == nil && !held.Match(journal); time.Sleep(5 * time.Millisecond) {
			if response, err := http.Get(base + "/_idemspec/requests"); err == nil {
				journal, _ = io.ReadAll(response.Body)
				response.Body.Close()
			}
		}
	}()
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, base+"/orders",
		strings.NewReader(`{"item":"book","qty":1}`))
	request.Header = http.Header{
		"Authorization": {"Bearer test"}, "Content-Type": {"application/json"}, "Idempotency-Key": {key},
	}
	return http.DefaultClient.Do(request)
}

var _ = Describe("idemspec audit", func() {
	var out *gbytes.Buffer
	var quick string // one lost response, and so no Retry-After to wait out
	BeforeEach(func() {
		out, quick = gbytes.NewBuffer(), filepath.Join(GinkgoT().TempDir(), "mock.yaml")
		Expect(os.WriteFile(quick, []byte("rules: [{scenario: drop-response, next: 1}]"), 0o600)).To(Succeed())
	})
	audit := func(ctx context.Context, habit string, flags ...string) int {
		return cli.Main(ctx, append(append([]string{"audit"}, flags...), "--", os.Args[0], auditedClient, habit), nil, out,
			out)
	}

	DescribeTable("judges a client", func(ctx context.Context, habit string, code int, want string, flags ...string) {
		Expect(audit(ctx, habit, append(flags, "--config", quick)...)).To(Equal(code))
		Expect(out).To(gbytes.Say(want))
	},
		Entry(nil, "correct", 0, "Verdict: pass"),
		Entry(nil, "forgetful", 1, `FAIL new-key-on-retry .*\n.*createOrder.*\n +seen +#1 .*\n +cure `),
		Entry(nil, "forgetful reset correct", 1, `FAIL new-key-on-retry .*\n.*createOrder, 1 time\n +seen +#1 `),
		Entry(nil, "forgetful reset forgetful reset", 1, `createOrder, 2 times`),
		Entry(nil, "correct reset correct reset", 0,
			`Lost answers: 2, .*: 2\n.*\nNever called: .*createRefund.*\nVerdict: pass`),
		Entry(nil, "counting", 0, "WARN weak-key"),
		Entry(nil, "counting", 1, "FAIL weak-key", "--strict"),
		Entry(nil, "counting", 0, "IGNORED weak-key", "--strict", "--ignore", "double-submit,weak-key"),
		Entry(nil, "forgetful", 3, "never retried with the same key", "--ignore", "new-key-on-retry"),
		Entry(nil, "forgetful", 3, "No retry was provoked", "--skip-operation", "POST /orders"),
		Entry(nil, "idle", 3, "No retry was provoked"),
		Entry(nil, "timid", 3, "never retried"),
		Entry(nil, "crashing", 3, `the command failed \(exit status 7\)`),
	)

	It("finds a faulty call after many correct ones, and lets it end", func(ctx context.Context) {
		Expect(audit(ctx, strings.Repeat("correct ", 8)+"forgetful")).To(Equal(1))
		Expect(out).To(gbytes.Say("FAIL new-key-on-retry"))
	})

	DescribeTable("runs a client of one call again", func(ctx context.Context, habit string, code int, want string) {
		Expect(audit(ctx, habit)).To(Equal(code))
		Expect(out).To(gbytes.Say(`(?s)run 2 of the command .*createOrder has not met timeout, 502, .*` + want))
	},
		Entry(nil, "forgets-after-502", 1, "FAIL new-key-on-retry.*got 502"),
		Entry(nil, "stops-at-504", 0, "it failed after the client gave up.*had 1 key that never came back.*Verdict: pass"),
	)

	It("says what a single run left untested, also in JSON and JUnit", func(ctx context.Context) {
		folder := GinkgoT().TempDir()
		json, junit := filepath.Join(folder, "audit.json"), filepath.Join(folder, "new", "audit.xml")
		Expect(audit(ctx, "correct", "--max-runs", "1", "--json", json, "--junit", junit)).To(BeZero())
		Expect(out).To(gbytes.Say(`WARN retry-too-soon(?s:.*)Lost answers: 1, .*: 1\nBusy answers: 1, .*: 1\n` +
			`Not tested: createOrder never met timeout, 502, rate-limited, 500, unavailable, 504\n`))
		Expect(os.ReadFile(json)).To(And(ContainSubstring(`"verdict": "pass"`), ContainSubstring(`"reason": "never met`)))
		Expect(os.ReadFile(junit)).To(And(ContainSubstring(`failures="0" errors="0"`),
			ContainSubstring(`<skipped message="never met timeout`)))
	})

	DescribeTable("writes JUnit that is red unless the verdict is a pass", func(ctx context.Context, habit, want string) {
		junit := filepath.Join(GinkgoT().TempDir(), "audit.xml")
		Expect(audit(ctx, habit, "--config", quick, "--junit", junit)).NotTo(BeZero())
		Expect(os.ReadFile(junit)).To(MatchRegexp(want))
	},
		Entry(nil, "forgetful", `name="new-key-on-retry" classname="createOrder".*\s+<failure message="A retry`),
		Entry(nil, "timid", `name="verdict".*\s+<error message="The client never retried`),
	)

	It("stops the command when it is interrupted", func(ctx context.Context) {
		ctx, interrupt := context.WithCancel(ctx)
		started := out.Detect("stuck")
		go func() {
			<-started
			interrupt()
		}()
		Expect(audit(ctx, "stuck")).To(Equal(130))
	})

	DescribeTable("explains wrong usage", func(ctx context.Context, want string, args ...string) {
		Expect(cli.Main(ctx, append([]string{"audit"}, args...), nil, out, out)).To(Equal(2))
		Expect(out).To(gbytes.Say(want))
	},
		Entry("no --", "after --", "npm", "test"),
		Entry("an unknown finding", `did you mean "weak-key"`, "--ignore", "week-key", "--", "true"),
		Entry("an unknown operation", `did you mean "createOrder"`, "--skip-operation", "createOrdr", "--", "true"),
		Entry("a report in place of the document", "would be lost", "api.yaml", "--junit", "api.yaml", "--", "true"),
		Entry("no command", "after --", "--"),
		Entry("an unknown command", "could not be run", "--", "./no-such-client"),
	)
})
