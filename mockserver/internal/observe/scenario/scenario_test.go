package scenario_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
)

var _ = Describe("Parse", func() {
	DescribeTable("reads", func(text string, want scenario.Scenario) {
		Expect(scenario.Parse(text)).To(Equal(want))
	},
		Entry(nil, "", scenario.Scenario{}),
		Entry(nil, "none", scenario.Scenario{}),
		Entry(nil, "slow", scenario.Scenario{Slow: 2 * time.Second}),
		Entry(nil, "slow=150ms,fail", scenario.Scenario{Slow: 150 * time.Millisecond, Answer: scenario.Fail}),
		Entry(nil, " Slow = 1S ; DROP_RESPONSE, ", scenario.Scenario{Slow: time.Second, Drop: scenario.DropResponse}),
		Entry(nil, "429=3s", scenario.Scenario{Answer: scenario.RateLimited, RetryAfter: 3 * time.Second}),
		Entry(nil, "timeout=3s, 504, once", scenario.Scenario{Hold: 3 * time.Second, Drop: "504", Once: true}),
		Entry(nil, "timeout", scenario.Scenario{Hold: 10 * time.Minute}),
		Entry(nil, "202, pending", scenario.Scenario{Answer: scenario.Pending}),
	)

	DescribeTable("names the mistake", func(text, want string) {
		Expect(scenario.Parse(text)).Error().To(MatchError(ContainSubstring(want)))
	},
		Entry(nil, "drop-respons", `did you mean "drop-response"?`),
		Entry(nil, "slow=2", "with its unit"),
		Entry(nil, "slow=-1s", "no duration"),
		Entry(nil, "slow=2h", "limit of 1h"),
		Entry(nil, "fail=1s", "takes no value"),
		Entry(nil, "503=500ms", "whole seconds"),
		Entry(nil, "fail, expired", "fail and expired exclude each other"),
		Entry(nil, "drop-request, drop-response", "exclude each other"),
		Entry(nil, "502, drop-response", "exclude each other"),
		Entry(nil, "code=99", "a status from 200 to 599"),
		Entry(nil, "code=402, example", "the name of one"),
		Entry(nil, "once", "must be joined"),
		Entry(nil, "timeout=0s", "timeout=30s"),
		Entry("a long text", strings.Repeat("fail,", 50), "at most 200"),
	)
})

func FuzzParse(f *testing.F) {
	for _, kind := range scenario.Kinds {
		f.Add(kind.Name)
		f.Add(kind.Name + "=2s, slow=1.5µs")
	}
	for _, seed := range []string{"=", ",;,", "429=1s;429", "slow=0", "slow=9999d", "slow=1s=2s", "example=a",
		"\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := scenario.Parse(text); err == nil {
			NewWithT(t).Expect(scenario.Parse(parsed.String())).To(Equal(parsed))
		}
	})
}
