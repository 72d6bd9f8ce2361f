package match_test

import (
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/wire"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

func TestMatch(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Written histories")
}

var (
	api             = &history.API{Contract: &spec.Contract{}, Redactor: redact.New(), Witness: witness.Witness{"/id"}}
	sample, changed = &payload.Request{}, &payload.Request{}
)

type exchanges = []*history.Exchange

// at writes an exchange that was sent and answered at these milliseconds.
func at(sent, answered, status int, body string) *history.Exchange {
	moment := func(ms int) time.Time { return time.UnixMilli(int64(ms)) }
	x := &history.Exchange{Call: history.Call{Request: sample, Key: "k"}, API: api, Response: &wire.Response{
		Status: status, Header: http.Header{}, Body: []byte(body), Connected: true,
		Sent: moment(sent), FirstByte: moment(answered), Done: moment(answered),
	}}
	x.Marks, x.Opener, x.KeyFirstSent = api.Witness.Read(x.Response), x, x.Sent
	return x
}

func order(id string) string { return `{"id":"` + id + `"}` }

func by(caller history.Caller, x *history.Exchange) *history.Exchange {
	x.Caller = caller
	return x
}

func with(request *payload.Request, x *history.Exchange) *history.Exchange {
	x.Request = request
	return x
}

func counted(moved, most float64, doubt string) history.Effect {
	return history.Effect{{Counter: "the counter", Counted: true, Step: 1, Moved: moved, Most: most, Doubt: doubt}}
}

var first = at(0, 30, 201, order("ord_00001"))

const busy, reused = `{"error":"in progress"}`, `{"error":"this key was used for a different request"}`

var _ = DescribeTable("A matcher takes the legal history, and explains the illegal one beside it",
	func(matcher match.Explainer, legal, illegal any, symptom history.Symptom, got string) {
		Expect(legal).To(matcher)
		Expect(illegal).NotTo(matcher)
		Expect(matcher.Explain(illegal)).To(And(HaveField("Symptom", symptom), HaveField("Got", ContainSubstring(got))))
		Expect(matcher.FailureMessage(illegal)).To(ContainSubstring(got))
	},
	Entry("a retry after the answer", match.BeReplayOf(first),
		at(40, 41, 200, order("ord_00001")), at(40, 70, 201, order("ord_2")), history.ForgotKey, "a second execution, ord_2"),
	Entry("a retry during the work", match.BeReplayOf(first),
		at(10, 30, 201, order("ord_00001")), at(10, 40, 201, order("ord_2")), history.RanInParallel, "ord_2"),
	Entry("a replay that has lost its id", match.BeReplayOf(first),
		at(40, 41, 201, order("ord_00001")), at(40, 41, 201, `{}`), history.WrongDetail, "names no execution"),
	Entry("a changed request", match.BeRefusedAfter(first, "2 became 1"),
		at(40, 41, 422, reused), at(40, 41, 201, order("ord_00001")), history.GotOldResult, "the first request's result"),
	Entry("a changed request that breaks the target", match.BeRefusedAfter(first, "2 became 1"),
		at(40, 41, 400, ""), at(40, 41, 500, ""), history.BrokeDown, "500"),
	Entry("a stranger's refusal", match.NotShare(first, "nothing of the first"),
		by(history.OtherTenant, at(40, 41, 409, reused)), by(history.OtherTenant, at(40, 41, 409, order("ord_00001"))),
		history.GotOldResult, "in a 409"),
	Entry("a race", match.ExecuteOnce(),
		exchanges{first, at(1, 2, 409, busy), at(1, 30, 201, order("ord_00001"))},
		exchanges{first, at(1, 2, 409, busy), at(1, 30, 201, order("ord_2"))}, history.RanInParallel, "sent 1.0 ms apart"),
	Entry("an error that names an id", match.ExecuteOnce(),
		exchanges{at(0, 1, 502, order("try_1")), first}, exchanges{at(0, 1, 200, order("try_1")), at(5, 9, 201, order("b"))},
		history.ForgotKey, "try_1 and b"),
	Entry("a late save, and processes with their own records", match.AgreeInTheEnd(),
		exchanges{at(0, 1, 201, order("a")), at(2, 3, 201, order("b")), at(4, 5, 201, order("b"))},
		exchanges{at(0, 1, 201, order("a")), at(2, 3, 201, order("b")), at(4, 5, 201, order("a"))},
		history.ForgotKey, "back and forth"),
	Entry("two keys", match.ExecuteEach(),
		exchanges{first, at(0, 30, 201, order("b"))}, exchanges{first, at(0, 30, 201, order("ord_00001"))},
		history.GotOldResult, "two keys got"),
	Entry("two requests that race for one key", match.HaveOneWinner(),
		exchanges{first, with(changed, at(0, 2, 422, reused))}, exchanges{first, with(changed, at(0, 30, 201, order("b")))},
		history.RanInParallel, "a second execution"),
	Entry("a key that has had its time", match.BeResult(),
		at(0, 1, 303, ""), at(0, 4000, 409, busy), history.WasRefused, "4s after the key's first use"),
	Entry("a counter that others move", match.HaveNoExcess(),
		counted(3, 1, "other traffic moves it"), counted(3, 1, ""), history.ForgotKey, "moved by 3 where 1 was due"),
)

var _ = It("has matchers that refuse a value of another type", func() {
	Expect(match.ExecuteOnce().Match(first)).Error().To(MatchError(ContainSubstring("takes a []*history.Exchange")))
})

var _ = DescribeTable("An answer means", func(status int, body string, means, alike func(*history.Exchange) bool) {
	x := at(0, 1, status, body)
	x.Contested = true
	Expect(x).To(And(Satisfy(means), Not(Satisfy(alike))))
},
	Entry("busy", 409, busy, (*history.Exchange).SaysBusy, (*history.Exchange).SaysConflict),
	Entry("a conflict", 409, reused, (*history.Exchange).SaysConflict, (*history.Exchange).SaysBusy),
	Entry("only a refusal", 400, `{"error":"qty differs from stock"}`,
		(*history.Exchange).Refused, (*history.Exchange).SaysConflict),
	Entry("a rate limit", 429, "slow down", (*history.Exchange).RateLimited, (*history.Exchange).Admitted),
	Entry("busy, in a 429", 429, busy, (*history.Exchange).SaysBusy, (*history.Exchange).RateLimited),
	Entry("a crash", 500, "", (*history.Exchange).Crashed, (*history.Exchange).GatewayError),
)

var _ = DescribeTable("A GraphQL answer with the status 200", func(body string, status int) {
	x := at(0, 1, 200, body)
	x.API = &history.API{Contract: api.Contract, GraphQL: true}
	x.ReadErrorInSuccess()
	Expect(x).To(And(HaveField("Status", status), HaveField("SentStatus()", 200)))
},
	Entry("with a result", `{"data":{"pay":{"id":1,"userErrors":[]}}}`, 200),
	Entry("with errors beside a result", `{"data":{"pay":{"id":1,"fee":null}},"errors":[{"message":"no fee"}]}`, 200),
	Entry("with errors alone", `{"data":{"pay":null},"errors":[{"message":"too much"}]}`, 422),
	Entry("with an error of its own type", `{"data":{"pay":{"__typename":"DeclinedError"}}}`, 422),
	Entry("that is busy", `{"errors":[{"message":"in progress","extensions":{"code":"INTERNAL_SERVER_ERROR"}}]}`, 409),
	Entry("that is throttled", `{"errors":[{"message":"Throttled"}]}`, 429),
	Entry("that crashed", `{"errors":[{"message":"Internal server error"}]}`, 500),
)

var _ = DescribeTable("A race whose answers name no execution shows that there was one",
	func(shows bool, second *history.Exchange) {
		Expect(history.Race{Racers: exchanges{first, second}}.ShowsOneExecution(30 * time.Millisecond)).To(Equal(shows))
	},
	Entry("if the duplicate was refused", true, at(1, 2, 409, busy)),
	Entry("if it came after the answer", true, at(31, 60, 200, "")),
	Entry("if it was answered too fast for the work", true, at(28, 31, 200, "")),
	Entry("but not if it took as long as the first", false, at(1, 31, 200, "")),
)

type call = history.DownstreamCall

var _ = DescribeTable("A call to a downstream, after one with the same work,", func(effects int, one, other call) {
	one.ID, one.Executed, other.ID, other.Executed = 1, true, 2, other.Outcome == ""
	Expect(history.Effects([]call{one, other})).To(HaveLen(effects))
},
	Entry("is no effect under the same key", 1, call{Key: "a"}, call{Key: "a"}),
	Entry("is one under another", 2, call{Key: "a"}, call{Key: "b"}),
	Entry("is one with no key", 2, call{}, call{}),
	Entry("is none as a webhook with the same id", 1, call{Event: "e"}, call{Event: "e"}),
	Entry("is one if that id made another thing", 2, call{Event: "e", Result: "a"}, call{Event: "e", Result: "b"}),
	Entry("is none as the same PUT", 1, call{Method: "PUT", Digest: "d"}, call{Method: "PUT", Digest: "d"}),
	Entry("is none if it was lost on the way", 1, call{Key: "a"}, call{Key: "b", Outcome: "dropped"}),
	Entry("is none if it was declined", 1, call{Key: "a"}, call{Key: "b", Status: 402}),
	Entry("is one if a proxy saw it succeed", 2, call{Key: "a"}, call{Key: "b", Outcome: "unknown", Status: 200}),
	Entry("is none if both fetch a token", 0, call{Path: "/v1/oauth2/token"}, call{Path: "/v1/oauth2/token"}),
)
