package verdict_test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/idemspec/idemspec/test/verdict/shop"
)

// payments is an API whose payments are captured: POST /payments, POST /payments/{id}/capture, DELETE /payments/{id}
// and GET /ledger. Its ids are small numbers that run side by side. The zero value is correct.
type payments struct {
	// shows is what a capture's answer is: the capture, or else the "payment" or "nothing".
	shows string
	// secondCapture is what a new key gets on a captured payment: a refusal, or else "another" or "the first".
	secondCapture string
	waits         bool
	// Each of these is a fault.
	stateFirst, ignoresKeys, races, keysIgnorePayment, dedupesByContent, keysIgnoreCaller bool

	mu       sync.Mutex
	all      []*storedPayment
	captures int
	records  map[string]*storedAnswer
}

// captureTime is so long that duplicates meet the work, and miss the gap before it, also on a busy machine.
const captureTime = 200 * time.Millisecond

type storedPayment struct {
	owner, reference string
	isDeleted        bool
	firstCapture     *shop.Answer
}

type storedAnswer struct {
	request string
	done    chan struct{}
	answer  shop.Answer
}

func (p *payments) handler() http.Handler {
	p.records = map[string]*storedAnswer{}
	routes := http.NewServeMux()
	for pattern, serve := range map[string]func(caller string, r *http.Request) shop.Answer{
		"POST /payments": p.create, "POST /payments/{id}/capture": p.keyed, "DELETE /payments/{id}": p.remove,
		"GET /ledger": p.ledger,
	} {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			answer := shop.JSON(http.StatusUnauthorized, "who are you?")
			if caller := r.Header.Get("Authorization"); caller == "Bearer ann" || caller == "Bearer bob" {
				answer = serve(caller, r)
			}
			maps.Copy(w.Header(), answer.Header)
			w.WriteHeader(answer.Status)
			_, _ = w.Write(answer.Body)
		})
	}
	return routes
}

func (p *payments) create(caller string, _ *http.Request) shop.Answer {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.all = append(p.all, &storedPayment{owner: caller, reference: uuid.NewString()})
	return shop.JSON(http.StatusCreated, shop.Fields{"data": p.show(len(p.all), "authorized")})
}

func (p *payments) show(id int, status string) shop.Fields {
	return shop.Fields{"id": id, "status": status, "order_id": p.all[id-1].reference}
}

// ledger has an entry for each payment, and two for each capture.
func (p *payments) ledger(string, *http.Request) shop.Answer {
	p.mu.Lock()
	defer p.mu.Unlock()
	return shop.JSON(http.StatusOK, shop.Fields{"entries": len(p.all) + 2*p.captures})
}

func (p *payments) find(caller string, r *http.Request) (id int, refusal *shop.Answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch id, _ = strconv.Atoi(r.PathValue("id")); {
	case id < 1 || id > len(p.all) || p.all[id-1].owner != caller || p.all[id-1].isDeleted:
		return 0, new(shop.JSON(http.StatusNotFound, shop.Fields{"error": "no such payment"}))
	case r.Method == http.MethodDelete || p.secondCapture == "another" || p.all[id-1].firstCapture == nil:
		return id, nil
	case p.secondCapture == "the first":
		return 0, p.all[id-1].firstCapture
	}
	return 0, new(shop.JSON(http.StatusConflict, shop.Fields{"error": fmt.Sprintf("payment %d is captured", id)}))
}

func (p *payments) remove(caller string, r *http.Request) shop.Answer {
	id, refusal := p.find(caller, r)
	if refusal != nil {
		return *refusal
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.all[id-1].isDeleted = true
	return shop.Answer{Status: http.StatusNoContent}
}

func (p *payments) keyed(caller string, r *http.Request) shop.Answer {
	body, _ := io.ReadAll(r.Body)
	key, request := r.Header.Get(keyHeader), fmt.Sprint(r.URL, membersOf(body))
	if _, isNumber := membersOf(body)["amount"].(float64); !isNumber || key == "" || len(key) > 255 {
		return shop.JSON(http.StatusBadRequest, shop.Fields{"error": "an amount and a key are needed"})
	}
	if _, refusal := p.find(caller, r); refusal != nil && p.stateFirst {
		return *refusal
	}
	switch {
	case p.ignoresKeys:
		return p.capture(caller, r)
	case p.keysIgnorePayment:
		request = fmt.Sprint(r.URL.RawQuery, membersOf(body))
	case p.dedupesByContent:
		key = request
	}
	if !p.keysIgnoreCaller {
		key += caller
	} else {
		key += r.URL.Path
	}
	record, isNew := p.claim(key, request)
	if isNew {
		defer close(record.done)
		record.answer = p.capture(caller, r)
		return record.answer
	}
	if record.request != request {
		return shop.JSON(http.StatusUnprocessableEntity, shop.Fields{"error": "the key was used for another request"})
	}
	if p.waits {
		<-record.done
	}
	select {
	case <-record.done:
		return record.answer
	default:
		return shop.JSON(http.StatusConflict, shop.Fields{"error": "in progress"})
	}
}

func (p *payments) claim(key, request string) (_ *storedAnswer, isNew bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if held := p.records[key]; held != nil {
		return held, false
	}
	if p.races {
		p.mu.Unlock()
		time.Sleep(5 * time.Millisecond)
		p.mu.Lock()
	}
	p.records[key] = &storedAnswer{request: request, done: make(chan struct{})}
	return p.records[key], true
}

func (p *payments) capture(caller string, r *http.Request) shop.Answer {
	id, refusal := p.find(caller, r)
	if refusal != nil {
		return *refusal
	}
	time.Sleep(captureTime)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.captures++
	answer := map[string]shop.Answer{
		"":        shop.JSON(http.StatusCreated, shop.Fields{"id": p.captures, "payment_id": id}),
		"payment": shop.JSON(http.StatusOK, p.show(id, "captured")),
		"nothing": {Status: http.StatusNoContent},
	}[p.shows]
	p.all[id-1].firstCapture = cmp.Or(p.all[id-1].firstCapture, &answer)
	return answer
}
