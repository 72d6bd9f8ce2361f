package cli_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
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
		request, _ := http.NewRequest(http.MethodPost, os.Getenv("IDEMSPEC_URL")+"/orders",
			strings.NewReader(`{"item":"book","qty":1}`))
		request.Header = http.Header{"Authorization": {"Bearer test"}, "Content-Type": {"application/json"},
			"Idempotency-Key": {key}}
		response, err := http.DefaultClient.Do(request)
		if err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusCreated {
				return exitCode
			}
			if seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")); habit != "hasty" {
				time.Sleep(time.Duration(seconds) * time.Second)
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
		Entry(nil, "correct reset correct reset", 0, `Lost answers: 2, .*: 2\n.*\nVerdict: pass`),
		Entry(nil, "counting", 0, "WARN weak-key"),
		Entry(nil, "counting", 1, "WARN weak-key", "--strict"),
		Entry(nil, "idle", 3, "No retry was provoked"),
		Entry(nil, "timid", 3, "never retried"),
		Entry(nil, "crashing", 3, `the command failed \(exit status 7\)`),
	)

	It("gives a single call both a lost and a busy answer, and writes JSON", func(ctx context.Context) {
		file := filepath.Join(GinkgoT().TempDir(), "audit.json")
		Expect(audit(ctx, "hasty", "--json", file)).To(Equal(1))
		Expect(out).To(gbytes.Say(`Lost answers: 1, .*: 1\nBusy answers: 1, .*: 1`))
		Expect(os.ReadFile(file)).
			To(And(ContainSubstring(`"verdict": "fail"`), ContainSubstring(`"fault": "retry-too-soon"`)))
	})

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
		Entry("no command", "after --", "--"),
		Entry("an unknown command", "could not be run", "--", "./no-such-client"),
	)
})
