package verdict_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/idemspec/idemspec/test/verdict/shop"
)

// A merchant charges a provider for each order, and may then send a webhook. The zero value is correct: it passes
// on a stable key, and lets a retry call again.
type merchant struct {
	// providerKey is "new" for each call, or "none", in place of a stable one.
	providerKey string
	// afterError is what follows a failed call, in place of another call: "ask" the provider, "store" the error,
	// "ask unless 504", "stick" in progress, or "ignore" it.
	afterError string
	// lock is "short" if it ends during the work, "in memory" if a crash loses it, and "for ever" if one leaves it.
	lock string
	// webhook is "outbox", or a flawed kind: "new id" on each delivery, "on replay" too, or "once" with no retry.
	webhook string
	// queue, if set, makes webhooks take turns, each for so long. backoff comes before each further delivery.
	queue, backoff time.Duration
	// notifiesEarly starts on the webhook before its own work, and so before its answer.
	notifiesEarly bool
	// triesItself repeats a failed call under one key, as a provider's library does.
	triesItself bool
	// timeout, if set, is how long it waits for a charge.
	timeout time.Duration
	// booksCharge makes a second call. If asking shows that this one is missing, it starts again with the charge.
	booksCharge bool

	// delay is its own work, after the calls.
	delay           time.Duration
	provider, hooks string

	mu, turn sync.Mutex
	orders   map[string]*merchantOrder
	// process ends with a crash.
	process context.Context
	kill    context.CancelFunc
}

type merchantOrder struct {
	id, request string
	// worker is the process that is at work on it, since a time.
	worker                   context.Context
	since                    time.Time
	isUnsure, reachedBooking bool
	answer                   *shop.Answer
}

func (m *merchant) restart(context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.kill != nil {
		m.kill()
	}
	m.process, m.kill = context.WithCancel(context.Background())
	if m.lock == "in memory" {
		maps.DeleteFunc(m.orders, func(_ string, order *merchantOrder) bool { return order.answer == nil })
	}
	return nil
}

func (m *merchant) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	key := r.Header.Get(keyHeader)
	if err != nil || key == "" || len(key) > 255 {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	order, process, answer := m.claim(key, fmt.Sprintf("%s %#v", r.URL, membersOf(body)))
	if answer == nil {
		answer = m.work(process, order, membersOf(body)["reference"])
	}
	maps.Copy(w.Header(), answer.Header)
	w.WriteHeader(answer.Status)
	_, _ = w.Write(answer.Body)
}

var providerDown = shop.JSON(http.StatusInternalServerError, shop.Fields{"error": "the provider did not answer"})

// claim returns an answer, unless the request is to do the work.
func (m *merchant) claim(key, request string) (_ *merchantOrder, process context.Context, _ *shop.Answer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	order := cmp.Or(m.orders[key], &merchantOrder{id: uuid.NewString(), request: request})
	m.orders[key] = order
	hasCrashed := order.worker != nil && order.worker.Err() != nil && m.lock != "for ever"
	hasExpired := m.lock == "short" && time.Since(order.since) > 700*time.Millisecond
	if hasCrashed && m.afterError == "store" {
		order.answer = cmp.Or(order.answer, &providerDown)
	}
	switch {
	case order.request != request:
		return nil, nil, new(shop.JSON(http.StatusUnprocessableEntity, "the key was used for another request"))
	case order.answer != nil:
		if m.webhook == "on replay" {
			go m.notify(uuid.NewString(), nil)
		}
		return nil, nil, order.answer
	case order.worker != nil && !hasCrashed && !hasExpired:
		return nil, nil, new(shop.JSON(http.StatusConflict, "in progress"))
	}
	order.worker, order.since, order.isUnsure = m.process, time.Now(), order.isUnsure || hasCrashed
	return order, m.process, nil
}

func (m *merchant) work(process context.Context, order *merchantOrder, reference any) *shop.Answer {
	m.mu.Lock()
	asks := order.isUnsure && strings.HasPrefix(m.afterError, "ask")
	m.mu.Unlock()
	status := http.StatusOK
	charged, booked := asks && m.has("/charges", order.id), asks && m.booksCharge && m.has("/bookings", order.id)
	if !charged || m.booksCharge && !booked && order.reachedBooking {
		status = m.charge(process, order.id, reference)
	}
	if m.booksCharge && !booked && status/100 == 2 {
		order.reachedBooking = true
		status, _ = callOut(process, http.MethodPost, m.provider+"/bookings", "", shop.Fields{"order": order.id})
	}
	if m.notifiesEarly && status/100 == 2 {
		go m.notify("evt_"+order.id, reference)
	}
	if time.Sleep(m.delay); process.Err() != nil {
		panic(http.ErrAbortHandler)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case status/100 == 2 || m.afterError == "ignore":
		order.answer = new(shop.JSON(http.StatusCreated, shop.Fields{"id": order.id}))
		if m.webhook != "" && !m.notifiesEarly {
			go m.notify("evt_"+order.id, reference)
		}
		return order.answer
	case m.afterError == "store":
		order.answer = &providerDown
	case m.afterError != "stick":
		order.worker, order.isUnsure = nil, status != http.StatusGatewayTimeout || m.afterError != "ask unless 504"
	}
	return &providerDown
}

func (m *merchant) charge(ctx context.Context, order string, reference any) (status int) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(m.timeout, time.Hour))
	defer cancel()
	key := map[string]string{"": order, "new": uuid.NewString()}[m.providerKey]
	for try := 0; try == 0 || try < 3 && m.triesItself && status/100 != 2; try++ {
		status, _ = callOut(ctx, http.MethodPost, m.provider+"/charges", key,
			shop.Fields{"order": order, "reference": reference})
	}
	return status
}

func (m *merchant) has(list, order string) bool {
	_, items := callOut(context.Background(), http.MethodGet, m.provider+list, "", nil)
	return bytes.Contains(items, []byte(order))
}

// notify stands for a worker that polls an outbox, which outlives a crash.
func (m *merchant) notify(event string, reference any) {
	m.turn.Lock()
	time.Sleep(m.queue)
	m.turn.Unlock()
	for try := range 5 {
		time.Sleep(100*time.Millisecond + rand.N(100*time.Millisecond) + time.Duration(try)*m.backoff)
		if m.webhook == "new id" {
			event = uuid.NewString()
		}
		m.mu.Lock()
		process := m.process
		m.mu.Unlock()
		status, _ := callOut(process, http.MethodPost, m.hooks+"/hooks", "", shop.Fields{"id": event, "reference": reference})
		if status == http.StatusOK || m.webhook == "once" {
			return
		}
	}
}

var outward = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// callOut returns the status 0 if no answer came.
func callOut(ctx context.Context, method, address, key string, body shop.Fields) (status int, answer []byte) {
	request, _ := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(shop.JSON(0, body).Body))
	if request.Header.Set("Content-Type", "application/json"); key != "" {
		request.Header.Set(keyHeader, key)
	}
	response, err := outward.Do(request)
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	answer, _ = io.ReadAll(response.Body)
	return response.StatusCode, answer
}
