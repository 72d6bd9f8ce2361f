package verdict_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/test/verdict/shop"
)

const (
	work       = 60 * time.Millisecond
	longJob    = 2 * time.Second
	formOrder  = "item=book&qty=2&note=Leave+it+at+the+door&gift%5Bwrap%5D=true"
	partsType  = "multipart/form-data; boundary=cut"
	partsOrder = "--cut\r\nContent-Disposition: form-data; name=\"item\"\r\n\r\nbook\r\n" +
		"--cut\r\nContent-Disposition: form-data; name=\"cover\"; filename=\"cover.txt\"\r\n" +
		"Content-Type: text/plain\r\n\r\nA tale of two requests\r\n--cut--\r\n"
	strictOrder = `{"item":"book","qty":1,"currency":"EUR","email":"ann@shop.test","callback":"https://shop.test/hook",` +
		`"deliver_on":"2031-05-04","customer_id":"cus_4921","note":"Ring twice."}`
)

// A correctServer must pass, with just these warnings.
type correctServer struct {
	style string
	visit visit
	warns []string
}

var correctServers = []correctServer{
	{style: "is instant"},
	{style: "is instant, and has no counter", visit: visit{flags: withoutCounter}},
	{style: "is slow, and lets duplicates wait", visit: visit{Style: shop.Style{Work: 250 * time.Millisecond}}},
	{style: "answers a duplicate with 202", visit: visit{Style: shop.Style{Work: work, Busy: 202}}},
	{style: "answers a duplicate and a conflict with 409",
		visit: visit{Style: shop.Style{Work: work, Busy: 409, Conflict: 409}}},
	{style: "answers a duplicate with 425 and a conflict with 400",
		visit: visit{Style: shop.Style{Work: work, Busy: 425, Conflict: 400}}},
	{style: "answers a duplicate with 423 and a conflict with 412",
		visit: visit{Style: shop.Style{Work: work, Busy: 423, Conflict: 412}}},
	{style: "answers a duplicate with 429", visit: visit{Style: shop.Style{Work: work, Busy: 429, RetryAfter: "1"}}},
	{style: "answers a duplicate with 503 and Retry-After",
		visit: visit{Style: shop.Style{Work: work, Busy: 503, RetryAfter: "1"}}},
	{style: "says of a conflict that the key is already in use",
		visit: visit{Style: shop.Style{Conflict: 409, ConflictText: "Idempotency key already in use."}}},
	{style: "gives no reason for a conflict", visit: visit{Style: shop.Style{Conflict: 400, ConflictText: "Bad Request"}}},
	{style: "always answers 202", visit: visit{Style: shop.Style{Work: work, Background: shop.AlwaysAccepted}}},
	{style: "answers 202, and later the finished order",
		visit: visit{Style: shop.Style{Work: 200 * time.Millisecond, Background: shop.AcceptedThenDone}}},
	{style: "answers 202, and seconds later the finished order",
		visit: visit{Style: shop.Style{Work: longJob, Background: shop.AcceptedThenDone}, flags: outlastingJobs}},
	{style: "answers 202 with the id of a job, and later the order with its own", visit: visit{Style: shop.Style{
		Work: 200 * time.Millisecond, Background: shop.AcceptedThenDone, Present: withOwnID,
	}}},
	{style: "answers 202 with the id of a job, and seconds later the order with its own", visit: visit{Style: shop.Style{
		Work: longJob, Background: shop.AcceptedThenDone, Present: withOwnID,
	}, flags: outlastingJobs}},
	{style: "rolls back when the caller goes away",
		visit: visit{Style: shop.Style{Work: work, Busy: 409, RollsBack: true}}},
	{style: "releases the key of a failed execution", visit: visit{Style: shop.Style{Work: work, ReleaseErrors: true}}},
	{style: "forgets a key after its stated time", visit: visit{Style: shop.Style{Retention: 2500 * time.Millisecond},
		only: []string{"expiry", "replay.executes-once"}}},

	{style: "compares bytes", visit: visit{Style: shop.Style{CompareBytes: true}},
		warns: []string{"normalization.member-order", "normalization.spelling"}},
	{style: "takes only UUIDs as keys", visit: visit{Style: shop.Style{KeyRequired: true, ValidKey: canonicalUUID}}},
	{style: "takes only lower-case version 4 UUIDs", visit: visit{Style: shop.Style{ValidKey: lowerCaseV4.MatchString}}},
	{style: "reads the key from another header",
		visit: visit{Style: shop.Style{Key: shop.KeyInHeader("X-Request-Id")}, contract: "key: {name: X-Request-Id}"}},
	{style: "reads the key from the query",
		visit: visit{Style: shop.Style{Key: shop.KeyInQuery("token")}, contract: "key: {in: query, name: token}"}},
	{style: "reads the key from the body", visit: visit{Style: shop.Style{Key: shop.KeyInBody("once"), KeyRequired: true},
		contract: "key: {in: body, name: once}"}},
	{style: "reads the key from a form", visit: visit{Style: shop.Style{Key: shop.KeyInBody("once")},
		contract: "key: {in: body, name: once}", body: formOrder}},
	{style: "gives each route its own keys", visit: visit{Style: shop.Style{KeysPerRoute: true}}},
	{style: "needs no credentials",
		visit: visit{Style: shop.Style{Public: true}, flags: func(_ *suite.Config, target *suite.Target) {
			target.Header, target.OtherTenant, target.SameAccount = nil, nil, nil
		}}},
	{style: "ignores the credentials that it is sent",
		visit: visit{Style: shop.Style{Public: true}, flags: func(_ *suite.Config, target *suite.Target) {
			target.OtherTenant = nil
		}}},

	{style: "validates enums and formats, and knows every member",
		visit: visit{Style: shop.Style{Validate: strictly, Conflict: 400}, body: strictOrder}},
	{style: "refuses a second order with one reference", visit: visit{
		Style: shop.Style{Work: work, UniqueField: "reference", Conflict: 409},
		body:  `{"item":"book","qty":2,"reference":"order-{{unique}}"}`,
	}},
	{style: "takes a form", visit: visit{body: formOrder, mediaType: formType}},
	{style: "takes files", visit: visit{body: partsOrder, mediaType: partsType}},
	{style: "takes bytes", visit: visit{body: "\x89BIN\x00\xff\xfe some bytes", mediaType: "application/octet-stream"}},
	{style: "takes PATCH with a query", visit: visit{flags: func(_ *suite.Config, target *suite.Target) {
		target.Method, target.URL = http.MethodPatch, target.URL+"?notify=true&copies=3"
	}}},

	{style: "stamps each answer with volatile headers and a new cookie", visit: visit{Style: shop.Style{Decorate: stamp}}},
	{style: "marks replays", visit: visit{Style: shop.Style{Decorate: func(header http.Header, replay bool) {
		header.Set("X-Cache-Hit", fmt.Sprint(replay))
	}}}},
	{style: "puts volatile fields into each answer", visit: visit{Style: shop.Style{Rebuilds: true,
		Present: withVolatileFields}}, warns: []string{"replay.volatile-fields"}},
	{style: "names the order only in Location",
		visit: visit{Style: shop.Style{Present: func(order shop.Order) shop.Answer {
			return shop.Answer{Status: 201}.With("Location", order.Location())
		}}}},
	{style: "names the order deep in the body, beside ids that never change",
		visit: visit{Style: shop.Style{Present: deepID}}},
	{style: "answers 204, and has only a counter", visit: visit{Style: shop.Style{Work: work, Present: noContent}}},
	{style: "answers a replay with 200 and the order as it is now", visit: visit{Style: shop.Style{Rebuilds: true,
		Present: asItIsNow}}, warns: []string{"replay.status", "replay.volatile-fields"}},
	{style: "answers with a file", visit: visit{Style: shop.Style{Present: func(order shop.Order) shop.Answer {
		return shop.Answer{Status: 200, Body: []byte("%PDF-\xff\x00" + order.Token)}.With("Content-Type", "application/pdf")
	}}}},
	{style: "answers in XML", visit: visit{Style: shop.Style{Present: inXML}}},
	{style: "answers as a cloud does, with the id under server",
		visit: visit{flags: withoutCounter, Style: shop.Style{Present: func(order shop.Order) shop.Answer {
			return shop.JSON(201, shop.Fields{"server": shop.Fields{"id": order.Number, "status": "initializing"}})
		}}}},
	{style: "calls its executions requests, and says so",
		visit: visit{flags: namedByRequestID, Style: shop.Style{Present: func(order shop.Order) shop.Answer {
			return shop.JSON(200, shop.Fields{"request_id": order.Token, "status": "queued"})
		}}}},
	{style: "answers with a new signed link each time",
		visit: visit{Style: shop.Style{Rebuilds: true, Present: func(order shop.Order) shop.Answer {
			return shop.JSON(201, shop.Fields{"id": order.Number,
				"download": "https://files.shop.test/1?signature=" + rand.Text()})
		}}}, warns: []string{"replay.volatile-fields"}},
	{style: "answers as a list", visit: visit{flags: withoutCounter,
		Style: shop.Style{Present: func(order shop.Order) shop.Answer {
			return shop.JSON(200, []any{"ok", order.Token})
		}}}},
	{style: "redirects to the order", visit: visit{Style: shop.Style{Present: func(order shop.Order) shop.Answer {
		return shop.Answer{Status: http.StatusSeeOther}.With("Location", order.Location())
	}}}},
	{style: "compresses its answers", visit: visit{Style: shop.Style{Gzip: true}}},

	{style: "has a small rate limit", visit: visit{Style: shop.Style{Work: work, Rate: 10, Burst: 3},
		flags: func(config *suite.Config, target *suite.Target) {
			config.Quick, target.Counter = true, ""
		}}},
	{style: "has a rate limit that its counter shares", visit: visit{Style: shop.Style{Rate: 100, Burst: 20}}},
	{style: "counts seven units for an order", visit: visit{Style: shop.Style{Units: 7}}},
	{style: "has a counter that lags", visit: visit{Style: shop.Style{Lag: 300 * time.Millisecond}}},

	{style: "speaks HTTP/1.1 over TLS", visit: visit{Style: shop.Style{Work: work, Busy: 409}, protocol: "https"}},
	{style: "speaks HTTP/2 over TLS", visit: visit{Style: shop.Style{Work: work, Busy: 409}, protocol: "h2"}},
	{style: "speaks HTTP/2 in the clear", visit: visit{Style: shop.Style{Work: work}, protocol: "h2c"}},
}

var _ = Describe("A correct server", func() {
	for _, server := range correctServers {
		correct := shop.New(server.visit.Style)
		wave := crowd
		if server.visit.Retention > 0 {
			wave = calm
		}
		await := wave.add(func(ctx context.Context) (*suite.Report, error) { return server.visit.check(ctx, correct) })

		It("passes if it "+server.style, func() {
			report := await()
			Expect(ids(report, suite.Fail)).To(BeEmpty())
			Expect(ids(report, suite.Warn)).To(ConsistOf(server.warns))
			Expect(report.Verdict).To(Equal(suite.Passed))
			Expect(report.Executions).To(BeNumerically(">=", correct.Executions()), "the report owns up to every execution")
		})
	}
})

// outlastingJobs slows a run down, so that its first long jobs end while it still goes on.
func outlastingJobs(config *suite.Config, target *suite.Target) { config.Rate, target.Counter = 60, "" }

func namedByRequestID(_ *suite.Config, target *suite.Target) {
	target.Counter, target.Identity = "", "/request_id"
}

var lowerCaseV4 = regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)

func canonicalUUID(key string) bool {
	parsed, err := uuid.Parse(key)
	return err == nil && strings.EqualFold(parsed.String(), key)
}

func strictly(fields shop.Fields) error {
	qty, _ := fields["qty"].(json.Number)
	_, badEmail := mail.ParseAddress(fields.Text("email"))
	_, badURL := url.ParseRequestURI(fields.Text("callback"))
	_, badDate := time.Parse(time.DateOnly, fields.Text("deliver_on"))
	switch {
	case len(fields) != 8:
		return errors.New("a member is missing or unknown")
	case !slices.Contains([]string{"book", "broken", "slow"}, fields.Text("item")),
		!slices.Contains([]string{"EUR", "SEK"}, fields.Text("currency")):
		return errors.New("a value is not in its enum")
	case !slices.Contains([]json.Number{"1", "2", "3"}, qty):
		return errors.New("qty is an integer from 1 to 3")
	case fields.Text("customer_id") != "cus_4921":
		return errors.New("no such customer")
	case len(fields.Text("note")) > 40:
		return errors.New("the note is too long")
	}
	return errors.Join(badEmail, badURL, badDate)
}

func stamp(header http.Header, _ bool) {
	now := time.Now()
	for _, name := range []string{"X-Request-Id", "Cf-Ray", "X-Amzn-Trace-Id", "X-Served-By", "X-Signature"} {
		header.Set(name, rand.Text())
	}
	header.Set("X-Runtime", fmt.Sprintf("0.%06d", now.Nanosecond()/1000))
	header.Set("Server-Timing", fmt.Sprintf("db;dur=%d, app;dur=3", now.Nanosecond()%97))
	header.Set("X-RateLimit-Remaining", fmt.Sprint(now.Nanosecond()%1000))
	header.Set("Set-Cookie", "affinity="+rand.Text())
}

func withVolatileFields(order shop.Order) shop.Answer {
	return shop.JSON(201, shop.Fields{
		"id": order.Token, "requestId": uuid.NewString(),
		"meta": shop.Fields{"server_time": time.Now(), "trace_id": rand.Text(), "took_ms": time.Now().Nanosecond() % 89},
	})
}

func asItIsNow(order shop.Order) shop.Answer {
	if order.Retold {
		return shop.JSON(200, shop.Fields{"id": order.Token, "status": "shipped", "paid": true,
			"carrier": shop.Fields{"name": "post"}})
	}
	return shop.JSON(201, shop.Fields{"id": order.Token, "status": "new", "paid": false, "carrier": nil})
}

func withOwnID(order shop.Order) shop.Answer {
	return shop.JSON(201, shop.Fields{"id": order.Token}).With("Location", "/finished/"+order.Token)
}

func deepID(order shop.Order) shop.Answer {
	return shop.JSON(200, shop.Fields{
		"id": "orders.create", "account_id": 7,
		"data": []any{shop.Fields{"order": shop.Fields{"reference": order.Token}}},
	})
}

func noContent(shop.Order) shop.Answer { return shop.Answer{Status: http.StatusNoContent} }

func inXML(order shop.Order) shop.Answer {
	return shop.Answer{Status: 200,
		Body: fmt.Appendf(nil, "<order><id>%d</id></order>", order.Number)}.With("Content-Type", "application/xml")
}
