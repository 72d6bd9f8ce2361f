package durable_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

var _ = It("On a full disk the mock answers 503, runs nothing, still replays, and recovers by itself", func() {
	mock := start(newSQLite())
	first := post(mock, order, "before")

	// With no file allowed to grow, each write fails as it would on a full disk.
	var usual unix.Rlimit
	Expect(unix.Prlimit(mock.PID(), unix.RLIMIT_FSIZE, nil, &usual)).To(Succeed())
	Expect(unix.Prlimit(mock.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}, nil)).To(Succeed())
	refused := post(mock, order, "during")
	Expect(refused.Status).To(Equal(http.StatusServiceUnavailable))
	Expect(refused.Header).To(HaveKey("Retry-After"))
	Expect(post(mock, screenshot, "").Status).To(Equal(http.StatusServiceUnavailable))
	Expect(post(mock, order, "before").Body).To(Equal(first.Body))

	Expect(unix.Prlimit(mock.PID(), unix.RLIMIT_FSIZE, &usual, nil)).To(Succeed())
	Expect(post(mock, order, "during").Status).To(Equal(http.StatusCreated))
	Expect(get(mock, "/orders").field("#").Int()).To(BeEquivalentTo(2))
	Expect(get(mock, "/v1/usage").field("used").Int()).To(BeZero())
})
