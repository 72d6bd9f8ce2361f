package shop

import (
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"
)

// An Order is the outcome of one execution.
type Order struct {
	Number  int
	Token   string
	Created time.Time
	Fields  Fields
	// Retold is set when the order is worded again, for a replay.
	Retold bool
}

// An Answer is a whole response.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
}

// A Presenter words an order.
type Presenter func(Order) Answer

// JSON is an answer with a JSON body.
func JSON(status int, body any) Answer {
	text, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return Answer{status, http.Header{"Content-Type": {"application/json"}}, text}
}

// With returns the answer with one more header line.
func (a Answer) With(name, value string) Answer {
	header := http.Header{}
	maps.Copy(header, a.Header.Clone())
	header.Add(name, value)
	a.Header = header
	return a
}

// Location is where the order can be found.
func (o Order) Location() string { return fmt.Sprintf("/orders/%d", o.Number) }

func created(order Order) Answer {
	body := Fields{"id": order.Number, "created_at": order.Created, "order": order.Fields}
	return JSON(http.StatusCreated, body).With("Location", order.Location())
}

func accepted(order Order) Answer {
	return JSON(http.StatusAccepted, Fields{"id": order.Number, "status": "pending"}).With("Location", order.Location())
}

func refusal(status int, message string) Answer {
	return JSON(status, Fields{"error": Fields{"message": message, "request_id": rand.Text()}})
}

func (s *Shop) send(w http.ResponseWriter, r *http.Request, answer Answer, replay bool) {
	maps.Copy(w.Header(), answer.Header.Clone())
	if s.Decorate != nil {
		s.Decorate(w.Header(), replay)
	}
	if !s.Gzip || !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.WriteHeader(answer.Status)
		_, _ = w.Write(answer.Body)
		return
	}
	w.Header().Set("Content-Encoding", "gzip")
	w.WriteHeader(answer.Status)
	zipped := gzip.NewWriter(w)
	zipped.Comment = rand.Text() // equal bodies need not compress to equal bytes
	_, _ = zipped.Write(answer.Body)
	_ = zipped.Close()
}
