package observe

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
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
// that no retry is recorded before its cause. It holds or withholds the answer if the scenario says so.
type Exchange struct {
	http.ResponseWriter
	// Event is for the handler to fill in before it answers. The exchange sets the times and the status.
	Event journal.Event

	observer *Observer
	state    *control.State
	choice   scenario.Choice
	// runningID is the request's id in the journal, once it has been shown as running.
	runningID uint64
	// withheld says that nothing which the handler writes may reach the client.
	began, recorded, withheld bool
}

// ExchangeOf returns the exchange that an [Observer] gave its handler as the response writer.
func ExchangeOf(w http.ResponseWriter) *Exchange { return w.(*Exchange) }

// Namespace returns the request's namespace, which is empty if it names none.
func (x *Exchange) Namespace() string { return x.state.Namespace }

// Data returns the starting data of the request's namespace, and that of all namespaces. Each may be nil.
func (x *Exchange) Data() [2]control.Data {
	return [...]control.Data{x.state.Data(), x.observer.namespaces.Default.Data()}
}

// Steer picks the request's scenario, by what its event says so far and by its path without any base path. If keyed,
// the rules that name no operation apply. The exchange plays the part of the scenario that follows the work. The rest
// is for the handler to play.
func (x *Exchange) Steer(path string, keyed bool) (scenario.Scenario, error) {
	e := &x.Event
	request := x.identify(path)
	request.Keyed, request.LacksKey = keyed && !x.observer.skipped.Has(request), e.Keyed && e.Key == ""
	if e.Key == "" {
		request.Key = journal.EventID(e.Request.Header, e.Body)
	}
	var err error
	x.choice, err = x.state.Rules.Pick(request)
	if e.Scenario, e.Rule, e.Named = x.choice.Scenario, x.choice.Rule, x.choice.Named; e.Scenario.Drop != "" {
		x.Withhold()
	}
	return e.Scenario, err
}

// identify returns the request as rules see it. If its operation is skipped, it is hidden from the audit.
func (x *Exchange) identify(path string) scenario.Request {
	e := &x.Event
	request := scenario.Request{
		Header: e.Request.Header, Method: e.Request.Method, Target: e.RequestTarget(), Path: path, Body: e.Body,
		Operation: e.Operation, Key: e.Key,
	}
	if x.observer.skipped.Has(request) {
		e.Keyed, e.MayTakeKey = false, false
	}
	return request
}

// Withhold cuts the connection in place of an answer, unless the scenario has a gateway's error for it.
func (x *Exchange) Withhold() { x.withheld, x.Event.Lost = true, true }

// Abandon records at once that the client has left while the work goes on, so that no retry is recorded ahead of it.
func (x *Exchange) Abandon() {
	x.Event.Outcome = seam.Pending
	x.record()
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
	x.Event.Response = body
	maps.Copy(x.Header(), problem.Header(answer, mediaType))
	x.WriteHeader(answer.Status[0])
	_, _ = x.Write(body) // a client that has left will retry
}

// WriteHeader implements [http.ResponseWriter].
func (x *Exchange) WriteHeader(status int) {
	if x.began {
		return
	}
	if status >= http.StatusOK {
		x.begin(status)
		x.observer.origins.share(x.Header(), x.Event.Request)
	}
	if x.Event.Scenario.Answer != "" && status >= http.StatusBadRequest {
		closeAfter(x.Header())
	}
	if !x.withheld {
		x.ResponseWriter.WriteHeader(status)
	}
}

// Write implements [http.ResponseWriter].
func (x *Exchange) Write(body []byte) (int, error) {
	if x.WriteHeader(http.StatusOK); x.withheld {
		return 0, errWithheld
	}
	return x.ResponseWriter.Write(body)
}

// FlushError serves [http.ResponseController].
func (x *Exchange) FlushError() error {
	if x.WriteHeader(http.StatusOK); x.withheld {
		return errWithheld
	}
	return http.NewResponseController(x.ResponseWriter).Flush()
}

// Hijack serves [http.ResponseController]. It counts as the answer 101.
func (x *Exchange) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	if x.begin(http.StatusSwitchingProtocols); x.withheld {
		return nil, nil, errWithheld
	}
	return http.NewResponseController(x.ResponseWriter).Hijack()
}

// Unwrap serves [http.ResponseController].
func (x *Exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

// begin runs before the first byte of the answer.
func (x *Exchange) begin(status int) {
	e := &x.Event
	x.began, e.Status = true, status
	if wait := x.Header()["Retry-After"]; wait != nil {
		seconds, _ := strconv.Atoi(wait[0]) // a date counts as no wait
		e.RetryAfter = time.Duration(seconds) * time.Second
	}
	if e.Scenario.Hold > 0 {
		x.hold()
	}
	x.Conclude()
}

func (x *Exchange) hold() {
	e := &x.Event
	if e.Held, e.End = true, time.Now(); !x.recorded {
		x.state.Journal.Record(e)
	}
	select {
	case <-time.After(e.Scenario.Hold):
	case <-x.choice.Released:
	case <-e.Request.Context().Done():
	}
	e.Held = false
	x.state.Rules.Done(x.choice)
}

// Conclude records the request, if its answer has begun and its outcome is known. A handler needs it only if it
// begins to answer while the outcome is still Running. It then calls it before the last byte of the answer.
func (x *Exchange) Conclude() {
	if x.began && !x.recorded && x.Event.Outcome != journal.Running {
		x.record()
	}
}

func (x *Exchange) record() {
	e := &x.Event
	x.identify(e.Request.URL.Path) // it may have been refused before Steer
	x.recorded, e.End, e.Abandoned = true, time.Now(), e.Request.Context().Err() != nil
	x.state.Journal.Record(e)
	x.observer.log.request(e, x.Namespace())
}

// finish runs when the handler has returned.
func (x *Exchange) finish() {
	if !x.began {
		x.begin(0)
	}
	if status := x.Event.Scenario.Drop.Gateway(); status != 0 {
		x.answerAsGateway(status)
	} else if x.withheld {
		cut(x.ResponseWriter)
	}
}

// answerAsGateway sends a page of HTML, as real gateways do. Of the answer's headers it keeps only those for CORS.
func (x *Exchange) answerAsGateway(status int) {
	header := x.Header()
	maps.DeleteFunc(header, func(name string, _ []string) bool { return !strings.HasPrefix(name, "Access-Control-") })
	header.Set("Content-Type", "text/html")
	closeAfter(header)
	x.observer.origins.share(header, x.Event.Request)
	x.ResponseWriter.WriteHeader(status)
	fmt.Fprintf(x.ResponseWriter, "<html><body><h1>%d %s</h1></body></html>\n", status, http.StatusText(status))
}

// closeAfter ends the connection with a forced error. Stripe's library for Node, for one, leaves an error unread when
// it retries, and that connection would keep a test's process alive for over a minute.
func closeAfter(header http.Header) { header.Set("Connection", "close") }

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
