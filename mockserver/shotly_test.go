package mockserver_test

import (
	"bytes"
	"context"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
)

var take = post("/take", `{"url":"https://example.com","browser":"chromium","format":"png","fullPage":true}`).
	key("key-0001")

func (m *mock) screenshots() string { return m.send(get("/v1/usage")).json("used") }

func taskOf(a answer) string { return a.Header.Get("X-Shotly-Task-Id") }

var _ = Describe("Shotly", func() {
	It("replays the first task, marked and unbilled", func() {
		m := start(mockserver.Config{})
		first := m.send(take)
		Expect(first).
			To(And(beAnswered(200), haveHeader("X-Idempotency-Replayed", "false"), haveHeader("Idempotency-Key", "key-0001")))
		Expect(m.send(take)).To(And(beReplayOf(first), haveHeader("X-Idempotency-Replayed", "true"),
			haveHeader("Idempotency-Key", "key-0001"), haveHeader("X-Shotly-Task-Id", taskOf(first))))
		Expect(m.screenshots()).To(Equal("1"))
		Expect(m.send(take.key("KEY-0001"))).To(beAnotherThan(first))
	})

	DescribeTable("draws an image of the asked size, another for each task",
		func(options, format string, size image.Point) {
			m := start(mockserver.Config{})
			request := take.saying(`{"url":"https://example.com"` + options + `}`)
			first := m.send(request)
			picture, found, err := image.Decode(bytes.NewReader(first.Body))
			Expect(err).NotTo(HaveOccurred())
			Expect([]any{found, picture.Bounds().Size(), first.Header.Get("Content-Type")}).
				To(Equal([]any{format, size, "image/" + format}))
			Expect(m.send(request.key("key-0002"))).To(beAnotherThan(first))
			Expect(m.send(get("/v1/screenshots/" + taskOf(first) + "/image"))).To(beReplayOf(first))
		},
		Entry("by default", "", "png", image.Pt(1280, 720)),
		Entry("scaled", `,"width":301,"height":100,"deviceScaleFactor":1.5`, "png", image.Pt(452, 150)),
		Entry("as JPEG", `,"format":"jpg","width":333,"height":111`, "jpeg", image.Pt(333, 111)),
		Entry("tiny", `,"format":"jpeg","width":16,"height":16`, "jpeg", image.Pt(16, 16)),
	)

	It("refuses an enormous image", func() {
		m := start(mockserver.Config{})
		Expect(m.send(take.saying(`{"url":"https://example.com","width":3840,"height":2160,"deviceScaleFactor":3}`))).
			To(beRefused(400, "11520 by 6480", `"field":"width"`))
		Expect(m.send(take.saying(`{"url":"https://example.com","width":1e400}`))).To(beRefused(400, "width"))
	})

	DescribeTable("executes every request that has no key that it reads", func(r request, status int) {
		m := start(mockserver.Config{})
		first, second := m.send(r), m.send(r)
		Expect(second).
			To(And(beAnswered(status), haveHeader("X-Idempotency-Replayed", ""), haveHeader("Idempotency-Key", "")))
		Expect(taskOf(second)).NotTo(Equal(taskOf(first)))
		Expect(m.screenshots()).To(Equal("2"))
	},
		Entry("none", take.with("Idempotency-Key"), 200),
		Entry("one in the query", take.with("Idempotency-Key").to("/take?Idempotency-Key=key-0001"), 200),
		Entry("GET", get("/take?url=https://example.com&width=64").key("key-0001"), 200),
		Entry("the asynchronous operation", take.to("/v1/screenshots"), 202),
	)

	DescribeTable("checks a key", func(key string, status int) {
		Expect(start(mockserver.Config{}).send(take.key(key))).To(beAnswered(status))
	},
		Entry(nil, "", 400), Entry(nil, "1234567", 400), Entry(nil, "aZ09._:-", 200), Entry(nil, "with space", 400),
		Entry(nil, "tilde~~~", 400),
		Entry("of 128", strings.Repeat("k", 128), 200), Entry("of 129", strings.Repeat("k", 129), 400),
		Entry(nil, "ключключ", 400),
	)

	It("keeps the keys of one account's credentials apart, and its usage together", func() {
		m := start(mockserver.Config{})
		Expect(m.send(take.as("test-alice-1"))).To(beAnotherThan(m.send(take.as("test-alice-2"))))
		Expect(m.send(get("/v1/usage").as("test-alice-1")).json("used")).To(Equal("2"))
	})

	DescribeTable("takes for the same request", func(body string) {
		m := start(mockserver.Config{})
		first := m.send(take.saying(`{"url":"https://example.com","format":"jpeg","height":16}`))
		Expect(m.send(take.saying(body))).To(beReplayOf(first))
	},
		Entry("another order", `{ "height": 16, "format": "jpeg", "url": "https://example.com" }`),
		Entry("an alias", `{"url":"https://example.com","format":"jpg","height":16}`),
		Entry("the defaults",
			`{"url":"https://example.com","format":"jpeg","height":16,"browser":"chromium","fullPage":false,`+
				`"width":1280,"deviceScaleFactor":1.0,"delayMs":0}`),
		Entry("another spelling of the URL", `{"url":"HTTPS://Example.COM:443/","format":"jpeg","height":1.6e1}`),
	)

	DescribeTable("refuses another request, and keeps the first", func(member string) {
		m := start(mockserver.Config{})
		original := take.saying(`{"url":"https://example.com/a"}`)
		first := m.send(original)
		Expect(m.send(take.saying(`{"url":` + member + `}`))).To(beRefused(409, "IDEMPOTENCY_KEY_REUSED"))
		Expect(m.send(original)).To(beReplayOf(first))
		Expect(m.screenshots()).To(Equal("1"))
	},
		Entry(nil, `"https://example.com/A"`), Entry(nil, `"https://example.com/a","browser":"webkit"`),
		Entry(nil, `"https://example.com/a","format":"jpg"`), Entry(nil, `"https://example.com/a","fullPage":true`),
		Entry(nil, `"https://example.com/a","selector":"p"`), Entry(nil, `"https://example.com/a","width":1279`),
		Entry(nil, `"https://example.com/a","height":719`), Entry(nil, `"https://example.com/a","deviceScaleFactor":2`),
		Entry(nil, `"https://example.com/a","waitUntil":"load"`), Entry(nil, `"https://example.com/a","delayMs":1`),
		Entry(nil, `"https://example.com/a","waitForSelector":"p"`),
	)

	It("stores the error of a task, unbilled", func() {
		m := start(mockserver.Config{})
		failing := take.saying(`{"url":"https://fail.example.com","width":100}`)
		first := m.send(failing)
		Expect(first).To(And(beRefused(422, taskOf(first)), haveHeader("X-Idempotency-Replayed", "false")))
		Expect(m.send(failing)).To(And(beReplayOf(first), haveHeader("X-Idempotency-Replayed", "true")))
		Expect(m.send(get("/v1/screenshots/" + taskOf(first))).json("status")).To(Equal("ERROR"))
		Expect(m.send(get("/v1/screenshots/" + taskOf(first) + "/image"))).To(beRefused(404, "ERROR"))
		Expect(m.screenshots()).To(Equal("0"))
	})

	It("makes a duplicate wait for the task, though the first caller has left", func() {
		m, gate := startGated(mockserver.Config{Plan: mockserver.Plan{Quota: 1}})
		ctx, leave := context.WithCancel(context.Background())
		go func() { <-gate.entered; leave() }()
		Expect(m.try(ctx, take)).Error().To(MatchError(context.Canceled))

		duplicate := m.begin(take)
		Eventually(gate.waiting).Should(Receive())
		Expect(m.send(take.key("key-0002"))).To(beRefused(402, "QUOTA_EXCEEDED"), "the quota is reserved")
		Expect(m.send(take.saying(`{"url":"https://example.org"}`))).To(beRefused(409, "IDEMPOTENCY_KEY_REUSED"))
		gate.open()
		Expect(await(duplicate)).To(And(beAnswered(200), haveHeader("X-Idempotency-Replayed", "true")))
		Expect(m.screenshots()).To(Equal("1"))
	})

	It("answers 202 when the time to wait is over, and the task goes on", func() {
		m, gate := startGated(mockserver.Config{SyncWait: time.Millisecond})
		first := m.send(take)
		Expect(first).To(And(beAnswered(202), haveHeader("X-Idempotency-Replayed", "false")))
		Expect(m.send(take)).
			To(And(beReplayOf(first), haveHeader("X-Idempotency-Replayed", "true"),
				haveHeader("X-Shotly-Task-Id", taskOf(first))))

		gate.open()
		Eventually(func() string { return m.send(get(first.Header.Get("Location"))).json("status") }).Should(Equal("DONE"))
		Expect(m.send(take)).To(And(beAnswered(200), haveHeader("X-Shotly-Task-Id", taskOf(first))))
		Expect(m.send(get(first.Header.Get("Location")).as("bob"))).To(beRefused(404, "TASK_NOT_FOUND"))
	})

	It("shows a task as running", func() {
		m := start(mockserver.Config{Latency: time.Hour})
		Expect(m.send(get(m.send(take.to("/v1/screenshots")).Header.Get("Location"))).json("status")).To(Equal("RUNNING"))
	})

	It("answers 202 when too many wait", func() {
		m, gate := startGated(mockserver.Config{MaxWaiters: 1})
		ctx, leave := context.WithCancel(context.Background())
		go func() { <-gate.entered; leave() }()
		Expect(m.try(ctx, take)).Error().To(HaveOccurred())
		var waiter <-chan answer
		Eventually(func() bool { // until the caller who left has given up its place
			waiter = m.begin(take)
			select {
			case <-waiter:
				return false
			case <-gate.waiting:
				return true
			}
		}).Should(BeTrue())
		Expect(m.send(take)).To(beAnswered(202))
		gate.open()
		Expect(await(waiter)).To(beAnswered(200))
	})

	It("keeps a key for 24 hours from the first request, and then bills anew", func() {
		m, gate := startGated(mockserver.Config{})
		running := m.begin(take)
		<-gate.entered
		m.advance(23 * time.Hour)
		gate.open()
		first := await(running)
		Expect(m.send(take)).To(beReplayOf(first))
		m.advance(time.Hour)
		Expect(m.send(take)).To(And(beAnotherThan(first), haveHeader("X-Idempotency-Replayed", "false")))
		Expect(m.screenshots()).To(Equal("2"))
	})
})
