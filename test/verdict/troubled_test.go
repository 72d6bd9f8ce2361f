package verdict_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/test/verdict/shop"
)

// troubledServers are correct, but something else is wrong with them. A run may end undecided, and must not fail.
var troubledServers = []struct {
	trouble string
	visit   visit
}{
	{"others move its counter all the time", visit{Style: shop.Style{Noise: 20 * time.Millisecond}}},
	{"others move its counter now and then", visit{Style: shop.Style{Noise: 500 * time.Millisecond}}},
	{"its counter is refreshed twice a second", visit{in: cachedCounter}},
	{"its gateway answers 502 to one request in 30",
		visit{in: oneIn(30, answering(http.StatusBadGateway, "Bad Gateway"))}},
	{"its gateway drops one connection in 30",
		visit{in: oneIn(30, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })}},
	{"its gateway delays requests unevenly",
		visit{Style: shop.Style{Work: work, Busy: 409}, in: func(next http.Handler) http.Handler {
			return editing(next, func(*http.Request) { time.Sleep(rand.N(80 * time.Millisecond)) })
		}}},
	{"it serves only two requests at a time", visit{
		Style: shop.Style{Work: work}, in: atMost(2, answering(http.StatusTooManyRequests, "too many concurrent requests")),
		flags: func(config *suite.Config, _ *suite.Target) { config.Quick = !*whole }, // the suite slows down for it
	}},
	{"it sheds load with a bare 503", visit{Style: shop.Style{Work: work},
		in: atMost(6, answering(http.StatusServiceUnavailable, "Service Unavailable"))}},
	{"it goes down half-way through", visit{in: past(120, answering(http.StatusInternalServerError, "no database"))}},
	{"it bans the caller half-way through",
		visit{in: past(120, answering(http.StatusForbidden, "blocked by the firewall"))}},
	{"its stock runs out", visit{Style: shop.Style{Stock: 25}}},
}

var _ = Describe("A correct server in trouble", func() {
	for _, server := range troubledServers {
		await := patient.add(server.visit.run)

		It("is not accused if "+server.trouble, func() {
			Expect(ids(await(), suite.Fail)).To(BeEmpty())
		})
	}
})

func answering(status int, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, text, status) }
}

// diverting sends a POST to another handler if divert says so.
func diverting(other http.Handler, divert func(number int64) bool) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		var posts atomic.Int64
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && divert(posts.Add(1)) {
				other.ServeHTTP(w, r)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}
}

func oneIn(requests int64, other http.HandlerFunc) func(http.Handler) http.Handler {
	return diverting(other, func(number int64) bool { return number%requests == 0 })
}

func past(requests int64, other http.HandlerFunc) func(http.Handler) http.Handler {
	return diverting(other, func(number int64) bool { return number > requests })
}

func atMost(requests int64, other http.HandlerFunc) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		var served atomic.Int64
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer served.Add(-1)
			if served.Add(1) > requests {
				other(w, r)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}
}

func cachedCounter(next http.Handler) http.Handler {
	var byPeriod sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			next.ServeHTTP(w, r)
			return
		}
		count := httptest.NewRecorder()
		next.ServeHTTP(count, r)
		cached, _ := byPeriod.LoadOrStore(time.Now().UnixMilli()/500, count.Body.String())
		fmt.Fprint(w, cached)
	})
}

var _ = Describe("A correct server behind a gateway that fails for a moment", func() {
	badGateway := answering(http.StatusBadGateway, "Bad Gateway")
	reset := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for trouble, in := range map[string]func(http.Handler) http.Handler{
		"three 503s in a row":        diverting(answering(http.StatusServiceUnavailable, "Unavailable"), among(3, 4, 5)),
		"three 502s in a row":        diverting(badGateway, among(3, 4, 5)),
		"a 502 to the first request": diverting(badGateway, among(1)),
		"a reset of the second":      diverting(http.HandlerFunc(reset), among(2)),
		"a 502 in place of the first answer": func(next http.Handler) http.Handler {
			return diverting(afterWork(next, badGateway), among(1))(next)
		},
	} {
		await := crowd.add(visit{in: in, only: []string{"replay", "key.distinct"},
			Style: shop.Style{Rebuilds: true, Present: func(order shop.Order) shop.Answer {
				return shop.JSON(201, shop.Fields{"id": order.Token})
			}}}.run)

		It("passes after "+trouble, func() {
			Expect(await()).To(And(HaveField("Verdict", suite.Passed), WithTransform(roots, BeEmpty())))
		})
	}
})

func among(numbers ...int64) func(int64) bool {
	return func(number int64) bool { return slices.Contains(numbers, number) }
}

// afterWork lets a handler do its work, and has another answer in its place.
func afterWork(next http.Handler, other http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		other(w, r)
	}
}
