// Package effects sees what answers hide: it counts a target's effects through observers, and tells those of the
// suite's requests from other traffic.
package effects

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/witness"
	"github.com/idemspec/idemspec/suite/settings"
)

// An Observer reads a number that the target's effects move.
type Observer interface {
	// Name is what findings call it: "the counter /orders".
	Name() string
	Read(*client.Sender) (Reading, error)
}

// A Reading is what an observer saw at one moment.
type Reading struct {
	Value float64
	// Paged is set if the value is the length of a list that seems to be one page of a longer one.
	Paged bool
	// Calls are all that a downstream's route has got, if that is what is counted.
	Calls []history.DownstreamCall
}

func observersOf(t *target.Target) (observers []Observer) {
	for _, address := range t.Counters {
		observers = append(observers, urlCounter{address})
	}
	for _, counter := range t.Given.CounterFuncs {
		observers = append(observers, funcCounter{counter})
	}
	return observers
}

type funcCounter struct{ given settings.CounterFunc }

func (c funcCounter) Name() string { return strings.TrimSpace("the counter " + c.given.Name) }

func (c funcCounter) Read(s *client.Sender) (Reading, error) {
	value, err := c.given.Read(s.Context)
	if err != nil {
		return Reading{}, fmt.Errorf("%s cannot be read: %w", c.Name(), err)
	}
	return Reading{Value: value}, s.Err()
}

// A urlCounter is in an answer, at the place that its address has after the #.
type urlCounter struct{ address *url.URL }

func (c urlCounter) Name() string {
	return "the counter " + strings.TrimSuffix(c.address.Path+"#"+c.address.Fragment, "#")
}

func (c urlCounter) Read(s *client.Sender) (Reading, error) {
	x, err := c.fetch(s)
	if err != nil {
		return Reading{}, err
	}
	text := ""
	if name, inHeader := strings.CutPrefix(c.address.Fragment, "header:"); inHeader {
		text = x.Header.Get(name)
		text = text[strings.LastIndex(text, "/")+1:] // a Content-Range ends with the total
	} else {
		value := witness.At(x.Body, c.address.Fragment)
		if text = value.String(); value.IsArray() {
			length := value.Get("#").Num
			return Reading{Value: length, Paged: seemsPaged(x, int(length))}, nil
		}
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		const cure = "name its place after #, as a JSON pointer or as header:Name"
		return Reading{}, fmt.Errorf("%s has no number or array there: %s; %s", c.Name(), x, cure)
	}
	return Reading{Value: number}, nil
}

func (c urlCounter) fetch(s *client.Sender) (x *history.Exchange, err error) {
	own := s.Target.CounterHeader()
	for range client.Tries {
		x, err = s.Fetch(client.Side{Method: http.MethodGet, URL: c.address, Header: own, Unsigned: len(own) > 0})
		if err != nil || x.Succeeded() {
			return x, err
		}
		if !x.Crashed() || x.GatewayError() {
			break
		}
	}
	cure := ""
	if x.Status == http.StatusUnauthorized || x.Status == http.StatusForbidden {
		cure = "; give it credentials of its own with --counter-header"
	}
	return nil, fmt.Errorf("%s cannot be read: %s%s", c.Name(), x, cure)
}

var usualPageSizes = []int{10, 15, 20, 25, 30, 50, 100, 200, 250, 500, 1000}

func seemsPaged(x *history.Exchange, length int) bool {
	hasMore := gjson.GetBytes(x.Body, "has_more").Bool() || gjson.GetBytes(x.Body, "next").String() != ""
	return hasMore || strings.Contains(x.Header.Get("Link"), "next") || slices.Contains(usualPageSizes, length)
}
