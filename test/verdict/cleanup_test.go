package verdict_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/test/verdict/shop"
)

// A warehouse keeps records that can be deleted, among them some that are older than the run.
type warehouse struct {
	// present words the answer for a new record. If finds is set, a request that holds it gets the first old record.
	present func(id int) shop.Answer
	finds   string
	// onDelete may answer a deletion in the warehouse's place.
	onDelete func(w http.ResponseWriter, id int) (answered bool)

	mu      sync.Mutex
	created int
	deleted []int
}

const firstNewID = 1001

func (h *warehouse) handler() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("POST /orders", layer{}.around(http.HandlerFunc(h.create)))
	routes.HandleFunc("DELETE /orders/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.onDelete == nil || !h.onDelete(w, id) {
			h.deleted = append(h.deleted, id)
		}
	})
	return routes
}

func (h *warehouse) create(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	h.mu.Lock()
	defer h.mu.Unlock()
	answer := h.present(1)
	if h.finds == "" || !strings.Contains(string(body), h.finds) {
		answer = h.present(firstNewID + h.created)
		h.created++
	}
	maps.Copy(w.Header(), answer.Header)
	w.WriteHeader(answer.Status)
	_, _ = w.Write(answer.Body)
}

func (h *warehouse) newIDs() (ids []int) {
	for i := range h.created {
		ids = append(ids, firstNewID+i)
	}
	return ids
}

func (h *warehouse) cleanUp(rule string, more func(*suite.Config, *suite.Target)) func() suite.TargetReport {
	await := crowd.add(func(ctx context.Context) (*suite.Report, error) {
		return visit{flags: func(config *suite.Config, target *suite.Target) {
			*target = suite.Target{URL: target.URL, Header: target.Header, Body: target.Body, Cleanup: rule}
			if config.Quick = true; more != nil {
				more(config, target)
			}
		}}.check(ctx, h.handler())
	})
	return func() suite.TargetReport { return await().Targets[0] }
}

func withID(id int) shop.Answer { return shop.JSON(200, shop.Fields{"id": id}) }

func withPayment(id int) shop.Answer {
	return shop.JSON(201, shop.Fields{"order_id": id, "payment": shop.Fields{"id": id - firstNewID + 1}})
}

var _ = Describe("The clean-up", func() {
	const byID = "DELETE /orders/{id}"

	for name, present := range map[string]func(int) shop.Answer{
		"two ids, and neither is its own": withPayment,
		"only the id of something else": func(id int) shop.Answer {
			return shop.JSON(201, shop.Fields{"payment": shop.Fields{"id": id - firstNewID + 1}})
		},
		"an id of its own, and another that is named after the collection": func(id int) shop.Answer {
			return shop.JSON(201, shop.Fields{"id": id - firstNewID + 1, "order_id": id})
		},
	} {
		h := &warehouse{present: present}
		await := h.cleanUp(byID, nil)
		It("deletes nothing, stops and says what to write, if an answer has "+name, func() {
			Expect(await().Remaining).To(And(HaveLen(2), HaveEach(MatchRegexp(`write \{/\w+.*\} in its place`))))
			Expect(h.deleted).To(BeEmpty())
			Expect(h.created).To(Equal(2))
		})
	}

	for name, plain := range map[string]struct {
		rule    string
		present func(int) shop.Answer
	}{
		"a pointer":   {"DELETE /orders/{/order_id}", withPayment},
		"the only id": {byID, func(id int) shop.Answer { return shop.JSON(201, shop.Fields{"order_id": id}) }},
		"the id inside an envelope": {byID,
			func(id int) shop.Answer { return shop.JSON(201, shop.Fields{"data": shop.Fields{"id": id}}) }},
		"its own id, beside a nested one": {byID, func(id int) shop.Answer {
			return shop.JSON(201, shop.Fields{"id": id, "payment": shop.Fields{"id": id - firstNewID + 1}})
		}},
		"the end of Location": {byID, func(id int) shop.Answer {
			return shop.Answer{Status: 201}.With("Location", fmt.Sprint("/orders/", id))
		}},
	} {
		h := &warehouse{present: plain.present}
		await := h.cleanUp(plain.rule, nil)
		It("deletes just what the run created, by "+name, func() {
			Expect(await()).To(And(HaveField("Remaining", BeEmpty()), HaveField("CleanedUp", h.created)))
			Expect(h.deleted).To(And(ConsistOf(h.newIDs()), ContainElement(firstNewID+5)))
		})
	}

	old := &warehouse{present: withID, finds: "book"}
	awaitOld := old.cleanUp(byID, func(_ *suite.Config, target *suite.Target) { target.Identity = "/id" })
	It("leaves the old record of an endpoint that gets or creates", func() {
		Expect(awaitOld().Remaining).To(ConsistOf(ContainSubstring("older than the run; name a value")))
		Expect(old.deleted).To(BeEmpty())
	})

	found := &warehouse{present: withID, finds: "lamp"}
	awaitFound := found.cleanUp(byID, func(config *suite.Config, target *suite.Target) {
		config.Quick, config.Only, target.OtherBody = false, []string{"replay.each-sample"}, []byte(`{"item":"lamp"}`)
	})
	It("leaves what another of the user's requests may only have found", func() {
		Expect(awaitFound().Remaining).To(ConsistOf(HavePrefix("1: ")))
		Expect(found.deleted).To(ConsistOf(found.newIDs()))
	})

	refusals := map[int]int{}
	busy := &warehouse{present: withID, onDelete: func(w http.ResponseWriter, id int) bool {
		if refusals[id]++; refusals[id] > 2 {
			return false
		}
		if id%2 == 0 {
			w.Header().Set("Retry-After", "0")
		}
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	}}
	awaitBusy := busy.cleanUp(byID, func(config *suite.Config, _ *suite.Target) { config.Only = []string{"key.distinct"} })
	It("retries a 503", func() {
		Expect(awaitBusy().Remaining).To(BeEmpty())
		Expect(busy.deleted).To(ConsistOf(busy.newIDs()))
	})

	gone := &warehouse{present: withID, onDelete: func(w http.ResponseWriter, id int) bool {
		if id == firstNewID {
			w.WriteHeader(http.StatusNotFound)
		}
		return id == firstNewID
	}}
	awaitGone := gone.cleanUp(byID, nil)
	It("does not list what is gone already", func() { Expect(awaitGone().Remaining).To(BeEmpty()) })

	astray := &warehouse{present: withID}
	awaitAstray := astray.cleanUp("DELETE /order/{id}", nil)
	It("lists all if its rule finds nothing", func() { Expect(awaitAstray().Remaining).To(HaveLen(astray.created)) })

	It("learns from a replay what a request created whose answer was lost", func(ctx context.Context) {
		ctx, interrupt := context.WithCancel(ctx)
		h := &warehouse{present: withID}
		var lost sync.Once
		report, err := visit{only: []string{"key.case"}, flags: func(_ *suite.Config, target *suite.Target) {
			target.Counter, target.Cleanup = "", byID
		}, in: func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				answer := httptest.NewRecorder()
				if next.ServeHTTP(answer, r); strings.Contains(answer.Body.String(), "1003") {
					lost.Do(func() {
						interrupt()
						panic(http.ErrAbortHandler)
					})
				}
				resend(w, answer)
			})
		}}.check(ctx, h.handler())
		Expect(err).NotTo(HaveOccurred())
		Expect(report.Targets[0].Remaining).To(BeEmpty())
		Expect(h.deleted).To(ConsistOf(1001, 1002, 1003))
	})
})
