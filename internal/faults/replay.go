package faults

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

var replayFaults = []Fault{
	{
		Name: "ignores-key", Check: "replay.executes-once", API: orders,
		Symptom: "Every retry executes again.",
		Cause:   "The header is not read, is read under another name, or is dropped by a proxy.",
		Cure:    "Store each result under its key, and look the key up first.",
		Seed:    func(s *seam.Steps) { s.ReadKey = func(*seam.Request) *seam.Response { return nil } },
	},
	{
		Name: "empty-not-stored", Check: "replay.executes-once", API: orders,
		Symptom: "The answer is 204, and its retry executes again.",
		Cause:   "An empty stored body is taken for no record.",
		Cure:    "Tell by the record's state, and not by its body.",
		Seed:    both(presenting(withoutContent), notStoring(func(body []byte) bool { return len(body) == 0 })),
	},
	{
		Name: "branch-unsaved", Check: "replay.each-sample", API: orders,
		Symptom: "The retry of an order with `deliverAfter` executes again, and that of any other is replayed.",
		Cause:   "One branch of the handler returns before the result is stored.",
		Cure:    "Store results in one place, around the handler.",
		Seed:    notStoring(func(body []byte) bool { return bytes.Contains(body, []byte(`"deliverAfter"`)) }),
	},
	{
		Name: "replay-refused", Check: "replay.answered", API: orders,
		Symptom: "An identical retry gets a conflict, so the client never learns its result.",
		Cause:   "Only the key is stored, under a unique index.",
		Cure:    "Store the answer with it, and send that.",
		Seed: func(s *seam.Steps) {
			after(s, seam.Replayed, func(r *seam.Request, response *seam.Response) {
				*response = *refuse(s, r, seam.Conflict, r.Contract.Conflict, "This key was used already.")
			})
		},
	},
	{
		Name: "state-before-key", Check: "replay.answered", API: capture,
		Symptom: "The retry of a capture is told that the order is captured already.",
		Cause:   "The order's state is checked before the key is looked up.",
		Cure:    "Look the key up first.",
		Seed:    stateBeforeKey,
	},
	{
		Name: "parent-before-key", Check: "replay.after-change", API: capture,
		Symptom: "The retry of a capture gets 404, once its order has been deleted.",
		Cause:   "The router loads the order before the key is looked up.",
		Cure:    "Look the key up first.",
		Seed: func(s *seam.Steps) {
			isDeleted := deletions(s)
			after(s, seam.Replayed, func(r *seam.Request, response *seam.Response) {
				if isDeleted(r.Variables["id"]) {
					*response = *s.Refuse(r, spec.Answer{Status: []int{http.StatusNotFound}}, "Nothing has this id.")
				}
			})
		},
	},
	{
		Name: "key-deleted-with-result", Check: "replay.after-deletion", API: orders,
		Symptom: "Once an order is deleted, the retry of its request makes another.",
		Cause:   "The key is a column of the order.",
		Cure:    "Keep keys in a table of their own.",
		Seed: func(s *seam.Steps) {
			isDeleted := deletions(s)
			overlooking(s, func(_ store.Claim, held store.Record, _ time.Time) bool { return isDeleted(held.Execution) })
		},
	},
	{
		Name: "hidden-effect", Check: "replay.no-hidden-effect", API: orders,
		Symptom: "A retry gets the first answer, and is billed again.",
		Cause:   "Billing or notification runs outside the guarded section.",
		Cure:    "Commit it with the result.",
		Seed:    billing(seam.Replayed),
	},
	{
		Name: "body-lost", Check: "replay.body", API: orders,
		Symptom: "A replay has an empty body.",
		Cause:   "The body was a stream, and sending it used it up.",
		Cure:    "Buffer it before it is stored and sent.",
		Seed:    replaying(func(_ *seam.Request, response *seam.Response) { response.Body = nil }),
	},
	{
		Name: "binary-corrupted", Check: "replay.body", API: shotly,
		Symptom: "A replayed image or PDF does not open.",
		Cause:   "The body is stored as text.",
		Cure:    "Store its bytes.",
		Seed: replaying(func(_ *seam.Request, response *seam.Response) {
			response.Body = bytes.ToValidUTF8(response.Body, []byte("\uFFFD"))
		}),
	},
	{
		Name: "answer-rebuilt", Check: "replay.volatile-fields", API: orders,
		Symptom: "A time in the body differs on each replay.",
		Cause:   "Only the id is stored, and the answer is built anew.",
		Cure:    "Store the bytes of the answer.",
		Seed: presenting(func(_ *seam.Request, _ store.Record, response *seam.Response) {
			members, isObject := bytes.CutPrefix(response.Body, []byte(`{"`))
			if isObject && response.Status < http.StatusBadRequest {
				response.Body = fmt.Appendf(nil, `{"servedAt":%q,"%s`, time.Now().UTC().Format(time.RFC3339Nano), members)
			}
		}),
	},
	{
		Name: "status-lost", Check: "replay.status", API: orders,
		Symptom: "201 is replayed as 200.",
		Cause:   "Only the body is stored.",
		Cure:    "Store the status too.",
		Seed:    obeying(func(c *spec.Contract) { c.Replay.Status = http.StatusOK }),
	},
	{
		Name: "location-lost", Check: "replay.location", API: orders,
		Symptom: "A replay has no `Location`.",
		Cause:   "Only a short list of headers is stored.",
		Cure:    "Store every header that describes the result.",
		Seed:    replaying(func(_ *seam.Request, response *seam.Response) { response.Header.Del("Location") }),
	},
	{
		Name: "media-type-lost", Check: "replay.media-type", API: orders,
		Symptom: "A replay is `text/plain`.",
		Cause:   "`Content-Type` is not stored, and the framework sends its default.",
		Cure:    "Store it with the body.",
		Seed: replaying(func(_ *seam.Request, response *seam.Response) {
			response.Header.Set("Content-Type", "text/plain")
		}),
	},
	{
		Name: "header-split", Check: "replay.headers", API: orders,
		Symptom: "A header with a comma is replayed as several lines.",
		Cause:   "Lines are joined with commas to be stored, and split to be sent.",
		Cure:    "Store headers as a list of lines.",
		Seed: both(answeringWith("Content-Disposition", `inline; filename="result, %s"`),
			replaying(func(_ *seam.Request, response *seam.Response) {
				for name, lines := range response.Header {
					response.Header[name] = strings.Split(strings.Join(lines, ","), ",")
				}
			})),
	},
	{
		Name: "cookie-replayed", Check: "replay.cookies", API: orders,
		Symptom: "A replay sets the first answer's session cookie.",
		Cause:   "Every header is stored.",
		Cure:    "Leave out `Set-Cookie`.",
		Seed:    answeringWith("Set-Cookie", "session=for-%s; Path=/; HttpOnly"),
	},
	{
		Name: "gzip-replayed", Check: "replay.encoding", API: orders,
		Symptom: "A retry that did not ask for gzip gets it.",
		Cause:   "The idempotency layer is outside the compression.",
		Cure:    "Swap the two.",
		Seed:    gzipReplayed,
	},
	{
		Name: "large-not-stored", Check: "replay.large", API: orders,
		Symptom: "A retry executes again if its answer is over 128 KiB.",
		Cause:   "The cache refuses large values, and nobody reads its error.",
		Cure:    "Store large answers elsewhere, or fail unbilled.",
		Seed:    notStoring(func(body []byte) bool { return len(body) > 128<<10 }),
	},
	{
		Name: "marker-wrong", Check: "replay.marker", API: shotly,
		Symptom: "The first answer is marked as a replay.",
		Cause:   "The marker is added before the answer is stored and sent.",
		Cure:    "Set it as the answer is sent.",
		Seed:    obeying(func(c *spec.Contract) { c.Replay.Marker.First = c.Replay.Marker.Repeat }),
	},
	{
		Name: "marker-missing", Check: "replay.marker", API: pdfapi,
		Symptom: "A replay is not marked as one.",
		Cause:   "The stored headers overwrite the marker.",
		Cure:    "Set it after them.",
		Seed:    obeying(func(c *spec.Contract) { c.Replay.Marker.Repeat = c.Replay.Marker.First }),
	},
	{
		Name: "echo-missing", Check: "replay.echo", API: shotly,
		Symptom: "A replay does not carry the key back.",
		Cause:   "The handler sets the header, and a replay skips the handler.",
		Cure:    "Set it in the idempotency layer.",
		Seed:    replaying(func(r *seam.Request, response *seam.Response) { response.Header.Del(r.Contract.Replay.Echo) }),
	},
	{
		Name: "task-id-lost", Check: "replay.names-execution", API: shotly,
		Symptom: "A replay does not say which task it is of.",
		Cause:   "The header is set where the task is made.",
		Cure:    "Store the id with the claim, and send it with every answer.",
		Seed: replaying(func(r *seam.Request, response *seam.Response) {
			if name, inHeader := r.Contract.Identity.Header(); inHeader {
				response.Header.Del(name)
			}
		}),
	},
	{
		Name: "live-quota", Check: "replay.frozen-headers", API: pdfapi,
		Symptom: "A replay has today's quota headers, and not the first answer's.",
		Cause:   "An outer layer computes them for each answer.",
		Cure:    "Store them with the result.",
		Seed: editingReplayedRecord(func(s *seam.Steps, r *seam.Request, record *store.Record) {
			record.Bill.Used, _ = s.Store.Used(r.Context, s.Claim(r).Account) // zero is as wrong
		}),
	},
	{
		Name: "expiry-header-slides", Check: "replay.expires-header", API: pdfapi,
		Symptom: "Each replay promises the result for another whole day.",
		Cause:   "The header is computed from the time of the replay.",
		Cure:    "Send the stored expiry.",
		Seed: editingReplayedRecord(func(s *seam.Steps, r *seam.Request, record *store.Record) {
			now, _ := s.Store.Now(r.Context) // the zero time is as wrong
			record.Expires = now.Add(r.Contract.Retention.TTL)
		}),
	},
	{
		Name: "replay-unlimited", Check: "replay.rate-limited", API: pdfapi,
		Symptom: "Replays are never rate-limited.",
		Cause:   "The lookup comes before the rate limiter.",
		Cure:    "Put it after.",
		Seed:    replayUnlimited,
	},
}

func stateBeforeKey(s *seam.Steps) {
	after(s, seam.Replayed, func(r *seam.Request, response *seam.Response) {
		if r.Variables["id"] != "" {
			*response = *s.Unkeyed(r) // which refuses, since the state has moved on
		}
	})
}

// deletions returns a function that tells whether the thing with an id has been deleted.
func deletions(s *seam.Steps) (isDeleted func(id string) bool) {
	var deleted notes[string, bool]
	around(&s.Unkeyed, func(r *seam.Request, execute seam.Step) *seam.Response {
		if r.HTTP.Method == http.MethodDelete {
			deleted.set(r.Variables["id"], true)
		}
		return execute(r)
	})
	return deleted.has
}

func withoutContent(_ *seam.Request, _ store.Record, response *seam.Response) {
	if response.Status < http.StatusBadRequest {
		response.Status, response.Body = http.StatusNoContent, nil
		response.Header.Del("Content-Type")
	}
}

func notStoring(skipped func(body []byte) bool) seed {
	return func(s *seam.Steps) {
		forget := forgetting(s)
		after(s, seam.Executed, func(r *seam.Request, response *seam.Response) {
			if skipped(response.Body) {
				forget(slotOf(s, r))
			}
		})
	}
}

// answeringWith gives each result a header, whose format takes the id of the execution.
func answeringWith(name, format string) seed {
	return presenting(func(_ *seam.Request, record store.Record, response *seam.Response) {
		response.Header.Set(name, fmt.Sprintf(format, record.Execution))
	})
}

func editingReplayedRecord(edit func(*seam.Steps, *seam.Request, *store.Record)) seed {
	return func(s *seam.Steps) {
		present := s.Present
		s.Present = func(r *seam.Request, record store.Record, replayed bool) *seam.Response {
			if replayed {
				edit(s, r, &record)
			}
			return present(r, record, replayed)
		}
	}
}

func gzipReplayed(s *seam.Steps) {
	var compressed notes[string, bool]
	presenting(func(r *seam.Request, record store.Record, response *seam.Response) {
		accepted := strings.Contains(r.HTTP.Header.Get("Accept-Encoding"), "gzip")
		compressed.add(record.Execution, accepted)
		if !accepted {
			accepted, _ = compressed.get(record.Execution)
		}
		if !accepted {
			return
		}
		var body bytes.Buffer
		compressor := gzip.NewWriter(&body)
		_, _ = compressor.Write(response.Body)
		_ = compressor.Close()
		response.Body = body.Bytes()
		response.Header.Set("Content-Encoding", "gzip")
	})(s)
}

func replayUnlimited(s *seam.Steps) {
	var completed notes[string, bool]
	after(s, seam.Executed, func(r *seam.Request, _ *seam.Response) { completed.set(r.Key, true) })
	around(&s.Limit, func(r *seam.Request, limit seam.Step) *seam.Response {
		if completed.has(headerKey(r)) {
			return nil
		}
		return limit(r)
	})
}
