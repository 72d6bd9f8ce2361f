package verdict_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/test/verdict/shop"
)

// A trade is a run of the suite on a merchant, with its provider and the receiver of its webhooks as downstreams.
type trade struct {
	merchant func() *merchant
	// proxied puts the proxy before the provider's mock, which then stands for a sandbox.
	proxied bool
	flags   func(*suite.Config, *suite.Target)
	// rulesLeft is set to the rules that are still in force after the run.
	rulesLeft *string
	// strangersBroken, if set, has other callers use the provider all the time, and counts their calls that fail.
	strangersBroken *atomic.Int32
}

var providerDocument = sync.OnceValues(func() (*spec.Document, error) {
	return spec.LoadDocument("testdata/provider.yaml", spec.LoadOptions{})
})

func (t trade) run(ctx context.Context) (*suite.Report, error) {
	document, err := providerDocument()
	if err != nil {
		return nil, err
	}
	var servers []*httptest.Server
	var closers []io.Closer
	defer func() {
		for _, closer := range closers { // first, as that lets go of held answers
			closer.Close()
		}
		for _, server := range servers {
			server.Close()
		}
	}()
	serve := func(handler interface {
		http.Handler
		io.Closer
	}, failure error) string {
		if err = cmp.Or(err, failure); failure != nil {
			return ""
		}
		servers, closers = append(servers, httptest.NewServer(handler)), append(closers, handler)
		return servers[len(servers)-1].URL
	}
	m := t.merchant()
	m.orders, m.provider = map[string]*merchantOrder{},
		serve(mockserver.New(mockserver.Config{Document: document, Latency: work}))
	if t.proxied {
		m.provider = serve(mockserver.NewProxy(mockserver.ProxyConfig{Upstream: m.provider}))
	}
	target := suite.Target{
		Handler: m, URL: "/orders", Body: []byte(`{"amount":500}`), Downstreams: []string{m.provider}, Restart: m.restart,
	}
	if m.webhook != "" {
		m.hooks = serve(mockserver.NewProxy(mockserver.ProxyConfig{Sink: true}))
		target.Downstreams = append(target.Downstreams, m.hooks)
	}
	if err = cmp.Or(err, m.restart(ctx)); err != nil {
		return nil, err
	}
	if t.strangersBroken != nil {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		go chargeAsStranger(ctx, m.provider, t.strangersBroken)
	}
	config := suite.Config{MaxWait: maxWait}
	if t.flags != nil {
		t.flags(&config, &target)
	}
	config.Targets = []suite.Target{target}
	report, err := suite.Run(ctx, config)
	if t.rulesLeft != nil {
		_, rules := callOut(context.Background(), http.MethodGet, m.provider+"/_idemspec/rules", "", nil)
		*t.rulesLeft = string(rules)
	}
	return report, err
}

func chargeAsStranger(ctx context.Context, provider string, broken *atomic.Int32) {
	for ctx.Err() == nil {
		status, _ := callOut(ctx, http.MethodPost, provider+"/charges", uuid.NewString(), shop.Fields{"order": "theirs"})
		if status != http.StatusCreated && ctx.Err() == nil {
			broken.Add(1)
		}
		time.Sleep(rand.N(200 * time.Millisecond))
	}
}

// withSetup has each order refer to an earlier one, which calls the provider too.
func withSetup(m *merchant) run {
	return trade{merchant: func() *merchant { return m }, flags: func(_ *suite.Config, target *suite.Target) {
		target.Setup = []suite.Step{{URL: "/orders", Body: []byte(`{"amount":100}`)}}
		target.Body, target.Restart = []byte(`{"amount":500,"follows":"{{setup/id}}"}`), nil
	}}.run
}

var correctMerchants = map[string]func() *merchant{
	"passes on a stable key":   func() *merchant { return &merchant{webhook: "outbox", triesItself: true} },
	"asks what happened":       func() *merchant { return &merchant{providerKey: "new", afterError: "ask"} },
	"stores an error for good": func() *merchant { return &merchant{providerKey: "none", afterError: "store"} },
}

func sdkKey() *merchant { return &merchant{providerKey: "new", triesItself: true} }

var faultyMerchants = []struct {
	flaw, check string
	merchant    func() *merchant
}{
	{"lets the provider's library make a key for each call", "downstream.lost-answer", sdkKey},
	{"passes on no key", "downstream.lost-answer", func() *merchant { return &merchant{providerKey: "none"} }},
	{"gives a webhook a new id on each delivery", "downstream.lost-answer",
		func() *merchant { return &merchant{webhook: "new id"} }},
	{"takes a 504 to mean that nothing happened", "downstream.gateway-error",
		func() *merchant { return &merchant{providerKey: "new", afterError: "ask unless 504"} }},
	{"has a lock that ends before a slow provider answers", "downstream.held-answer",
		func() *merchant { return &merchant{providerKey: "new", afterError: "store", lock: "short"} }},
	{"starts from the top when a later call is lost", "downstream.lost-request",
		func() *merchant { return &merchant{providerKey: "new", afterError: "ask", booksCharge: true} }},
	{"leaves the key in progress after an error", "downstream.settles",
		func() *merchant { return &merchant{afterError: "stick"} }},
	{"reports success whatever the provider says", "downstream.delivered",
		func() *merchant { return &merchant{afterError: "ignore"} }},
	{"sends a webhook once, and forgets it", "downstream.delivered",
		func() *merchant { return &merchant{webhook: "once"} }},
	{"sends a webhook with each replay", "replay.no-hidden-effect",
		func() *merchant { return &merchant{webhook: "on replay"} }},
	{"records nothing before it charges", "recovery.crash",
		func() *merchant { return &merchant{providerKey: "new", afterError: "store", lock: "in memory"} }},
	// If the work is slow, recovery.restart meets it first.
	{"keeps the lock of a process that crashed", "recovery", func() *merchant { return &merchant{lock: "for ever"} }},
}

var _ = Describe("A service that calls a provider", func() {
	for way, proxied := range map[string]bool{"the mock": false, "the proxy": true} {
		for style, correct := range correctMerchants {
			var rules string
			await := patient.add(trade{merchant: correct, proxied: proxied, rulesLeft: &rules, flags: unhurried}.run)
			It("passes through "+way+" if it "+style+", and leaves no rule", func() {
				Expect(await()).To(And(HaveField("Verdict", suite.Passed), WithTransform(roots, BeEmpty())))
				Expect(ids(await(), suite.Pass)).To(ContainElements("replay.no-hidden-effect", "downstream.lost-answer",
					"downstream.gateway-error", "downstream.held-answer", "downstream.lost-request", "recovery.crash"))
				Expect(rules).To(MatchJSON("[]"))
			})
		}
		for _, faulty := range faultyMerchants {
			await := patient.add(trade{merchant: faulty.merchant, proxied: proxied, flags: onlyUnlessWhole(faulty.check)}.run)
			It("has "+faulty.check+" as its one finding through "+way+" if it "+faulty.flaw, func() {
				Expect(roots(await())).To(ConsistOf(HavePrefix(faulty.check)))
			})
		}
	}

	awaitSetUp, awaitFaultySetUp := patient.add(withSetup(&merchant{})), patient.add(withSetup(sdkKey()))
	It("is judged apart from the calls that its set-up makes", func() {
		Expect(awaitSetUp()).To(And(HaveField("Verdict", suite.Passed), WithTransform(roots, BeEmpty())))
		Expect(roots(awaitFaultySetUp())).To(ConsistOf("downstream.lost-answer"))
	})

	awaitSurvivor := patient.add(trade{merchant: func() *merchant { return &merchant{timeout: 20 * time.Second} },
		flags: func(config *suite.Config, target *suite.Target) {
			config.Only, config.MaxWait = []string{"recovery.crash"}, time.Minute
			target.Restart = func(context.Context) error { return nil }
		}}.run)
	It("does not pass a crash if the restart killed nothing, and the service would give up on its provider", func() {
		Expect(resultOf(awaitSurvivor(), "recovery.crash")).To(And(
			HaveField("Status", suite.Skip), HaveField("Message", ContainSubstring("no crash"))))
	})

	// The counter is the provider's list, and the service is restarted while it waits for its own work.
	counted := func(config *suite.Config, target *suite.Target) {
		config.Only, target.Counter, target.Downstreams = []string{"recovery.crash"}, target.Downstreams[0]+"/charges#", nil
	}
	for lock, status := range map[string]suite.Status{"": suite.Pass, "in memory": suite.Fail} {
		await := patient.add(trade{flags: counted, merchant: func() *merchant {
			return &merchant{providerKey: "new", afterError: "store", lock: lock, delay: 600 * time.Millisecond}
		}}.run)
		It(fmt.Sprintf("gets %s for a crash that only a counter can judge, with the lock %q", status, lock), func() {
			Expect(resultOf(await(), "recovery.crash").Status).To(Equal(status))
		})
	}

	awaitShown := patient.add(trade{merchant: sdkKey, flags: only("downstream.lost-answer")}.run)
	It("is shown both calls, beside the requests that caused them", func() {
		result := resultOf(awaitShown(), "downstream.lost-answer")
		Expect(result.Findings).To(ConsistOf(And(HaveField("Subject", "createCharge"), HaveField("Got", MatchRegexp(
			`took effect 2 times where 1 was due: call \d+ under the key [\w-]{36} and call \d+ under the key`)))))
		Expect(result.Calls).To(And(
			ContainElement(And(HaveField("Effect", true), HaveField("Broken", "drop-response"))),
			ContainElement(And(HaveField("Effect", false), HaveField("Broken", "drop-response"))),
			ContainElement(And(HaveField("Effect", true), HaveField("Broken", "")))))
		Expect(result.Exchanges).To(HaveEach(HaveField("Key", result.Exchanges[0].Key)))
		Expect(result.Calls[0].SentMS).
			To(BeNumerically("~", result.Exchanges[0].SentMS, result.Exchanges[0].DoneMS-result.Exchanges[0].SentMS))
	})

	withReference := func(config *suite.Config, target *suite.Target) {
		config.Only, target.Body = []string{"replay", "downstream"}, []byte(`{"amount":500,"reference":"{{unique}}"}`)
	}
	amongOthers := func(name string, merchant func() *merchant, flags func(*suite.Config, *suite.Target),
		verdict suite.Verdict) {
		broken := new(atomic.Int32)
		await := patient.add(trade{merchant: merchant, flags: flags, strangersBroken: broken}.run)
		It("among other traffic "+name+", and none of that is broken", func() {
			Expect(await()).To(HaveField("Verdict", verdict))
			Expect(broken.Load()).To(BeZero())
		})
	}
	correct := func() *merchant { return &merchant{} }
	amongOthers("is undecided if its calls cannot be told apart", correct, only("replay", "downstream"), suite.Undecided)
	amongOthers("passes if they hold a unique value", correct, withReference, suite.Passed)
	amongOthers("is caught if they hold a unique value", sdkKey, withReference, suite.Failed)

	awaitEarly := patient.add(trade{flags: only("downstream.lost-answer"), merchant: func() *merchant {
		return &merchant{webhook: "new id", notifiesEarly: true, delay: 300 * time.Millisecond,
			backoff: 700 * time.Millisecond}
	}}.run)
	It("is caught if it sends a webhook before its answer, and repeats it later under a new id", func() {
		Expect(roots(awaitEarly())).To(ConsistOf("downstream.lost-answer"))
	})

	awaitQueued := patient.add(trade{
		merchant: func() *merchant { return &merchant{webhook: "outbox", queue: 60 * time.Millisecond} },
		flags: func(config *suite.Config, target *suite.Target) {
			withReference(config, target)
			config.Only = []string{"expiry.not-evicted", "downstream.lost-answer"}
		},
	}.run)
	It("is not accused of the webhooks that earlier keys left in its queue", func() {
		Expect(awaitQueued()).To(HaveField("Verdict", suite.Passed))
	})

	var rules string
	awaitInterrupted := patient.add(func(ctx context.Context) (*suite.Report, error) {
		ctx, interrupt := context.WithCancel(ctx)
		defer interrupt()
		return trade{merchant: correct, rulesLeft: &rules, flags: func(config *suite.Config, target *suite.Target) {
			restart, restarts := target.Restart, 0
			config.Only, target.Restart = []string{"recovery.crash"}, func(ctx context.Context) error {
				if restarts++; restarts == 2 { // the provider's answer is being held
					interrupt()
				}
				return restart(ctx)
			}
		}}.run(ctx)
	})
	It("leaves no rule after an interruption", func() {
		Expect(awaitInterrupted()).To(HaveField("Verdict", suite.Interrupted))
		Expect(rules).To(MatchJSON("[]"))
	})

	It("executes nothing if a downstream is no mock or proxy", func(ctx context.Context) {
		other := httptest.NewServer(http.NotFoundHandler())
		defer other.Close()
		Expect(trade{merchant: correct, flags: func(_ *suite.Config, target *suite.Target) {
			target.Downstreams = []string{other.URL}
		}}.run(ctx)).To(And(HaveField("Executions", 0),
			HaveField("Reasons", ConsistOf(ContainSubstring("idemspec proxy URL")))))
	})
})

func only(checks ...string) func(*suite.Config, *suite.Target) {
	return func(config *suite.Config, _ *suite.Target) { config.Only = checks }
}

// unhurried has the default MaxWait, for which an answer is held while the service restarts.
func unhurried(config *suite.Config, _ *suite.Target) { config.MaxWait = 0 }

func onlyUnlessWhole(check string) func(*suite.Config, *suite.Target) {
	if *whole {
		return nil
	}
	return only(check)
}
