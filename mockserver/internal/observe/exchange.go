package observe

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"strconv"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/control"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/spec"
)

var errWithheld = errors.New("a scenario keeps the answer from the client")

// An Exchange is one request, and the writer of its answer. It records the request when the answer begins, so
// that no retry is recorded before its cause, and it withholds the answer if the scenario says so.
type Exchange struct {
	http.ResponseWriter
	// Event is for the handler to fill in before it answers. The exchange sets the times and the status.
	Event journal.Event

	observer *Observer
	state    *control.State
	// runningID is the request's id in the journal, once it has been shown as running.
	runningID uint64
	answered  bool
}

// ExchangeOf returns the exchange that an [Observer] gave its handler as the response writer.
func ExchangeOf(w http.ResponseWriter) *Exchange { return w.(*Exchange) }

// Steer picks the request's scenario, by the operation and the key in its event. The exchange plays the part that
// follows the work. The rest is for the handler to play.
func (x *Exchange) Steer() (scenario.Scenario, error) {
	e := &x.Event
	chosen, err := x.state.Rules.Pick(scenario.Request{
		Header: e.Request.Header, Operation: e.Operation, Keyed: e.Keyed, Key: e.Key,
	})
	e.Scenario, e.Lost = chosen, chosen.Drop != ""
	return chosen, err
}

// ShowRunning puts the request into the journal before its answer, for work that takes a while.
func (x *Exchange) ShowRunning() {
	x.state.Journal.Start(&x.Event)
	x.runningID = x.Event.ID
}

// Charge records what the work was billed. After ShowRunning, any goroutine may call it, also after the answer.
func (x *Exchange) Charge(units int) {
	if x.runningID != 0 {
		x.state.Journal.Charge(x.runningID, units)
	} else {
		x.Event.Charged += units
	}
}

// Refuse answers with an error in the shape of RFC 9457.
func (x *Exchange) Refuse(outcome seam.Outcome, answer spec.Answer, message string) {
	x.Event.Outcome, x.Event.Message = outcome, message
	mediaType, body := problem.Standard().Render(answer, &problem.Problem{Message: message})
	maps.Copy(x.Header(), problem.Header(answer, mediaType))
	x.WriteHeader(answer.Status[0])
	_, _ = x.Write(body) // a client that has left will retry
}

// WriteHeader implements [http.ResponseWriter].
func (x *Exchange) WriteHeader(status int) {
	if x.answered {
		return
	}
	if status >= http.StatusOK {
		x.Event.Status = status
		x.record()
		x.observer.origins.share(x.Header(), x.Event.Request)
	}
	if !x.Event.Lost {
		x.ResponseWriter.WriteHeader(status)
	}
}

// Write implements [http.ResponseWriter].
func (x *Exchange) Write(body []byte) (int, error) {
	if x.WriteHeader(http.StatusOK); x.Event.Lost {
		return 0, errWithheld
	}
	return x.ResponseWriter.Write(body)
}

// FlushError serves [http.ResponseController].
func (x *Exchange) FlushError() error {
	if x.WriteHeader(http.StatusOK); x.Event.Lost {
		return errWithheld
	}
	return http.NewResponseController(x.ResponseWriter).Flush()
}

// Unwrap serves [http.ResponseController].
func (x *Exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

func (x *Exchange) record() {
	e := &x.Event
	x.answered = true
	e.End, e.Abandoned = time.Now(), e.Request.Context().Err() != nil
	if wait := x.Header()["Retry-After"]; wait != nil {
		seconds, _ := strconv.Atoi(wait[0]) // a date counts as no wait
		e.RetryAfter = time.Duration(seconds) * time.Second
	}
	x.state.Journal.Record(e)
	x.observer.log.request(e)
}

// finish runs when the handler has returned.
func (x *Exchange) finish() {
	if !x.answered {
		x.record()
	}
	if x.Event.Lost {
		cut(x.ResponseWriter)
	}
}

// cut breaks the connection of a request to which nothing has been written.
//
// Browsers and Go's transport silently re-send a request when a reused connection dies before the first byte of
// its response, so the application would never learn of the loss. The start of a status line prevents that, and
// is too little to be an answer.
func cut(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler) // HTTP/2: resets the stream
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "HTT") // a client that has left already needs nothing more
}
