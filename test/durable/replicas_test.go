//go:build unix

package durable_test

import (
	"crypto/rand"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/mockproc"
	"github.com/idemspec/idemspec/internal/pgtest"
	"github.com/idemspec/idemspec/internal/stores"
)

func newPostgres() string {
	GinkgoT().Setenv(stores.SecretVariable, rand.Text())
	return pgtest.Schema(GinkgoT())
}

func newPooledPostgres() string {
	GinkgoT().Setenv(stores.SecretVariable, rand.Text())
	return pgtest.PooledSchema(GinkgoT())
}

func newSQLite() string { return scratch("mock.db") }

var _ = DescribeTableSubtree("Two replicas",
	func(newLocation func() string) {
		var a, b *mockproc.Mock
		startBoth := func(flags ...string) {
			location := newLocation()
			a, b = start(location, flags...), start(location, flags...)
		}
		control := func(mock *mockproc.Mock, path, body string) {
			GinkgoHelper()
			Expect(post(mock, operation{"/_idemspec/" + path, jsonType, body}, "").Status).To(Equal(http.StatusOK))
		}

		It("let a duplicate wait for the other's work", func() {
			location := newLocation()
			a, b = start(location, "--sync-wait", "1ms"), start(location)
			pending := post(a, screenshot, "waiting-key", "slow=300ms")
			Expect(pending.Status).To(Equal(http.StatusAccepted))

			waited := post(b, screenshot, "waiting-key")
			Expect(waited.Status).To(Equal(http.StatusOK))
			Expect(waited.Header.Get("X-Shotly-Task-Id")).To(Equal(pending.Header.Get("X-Shotly-Task-Id")))
			Expect(get(b, "/v1/usage").field("used").Int()).To(BeEquivalentTo(1))
		})

		It("share running tasks, and the quota that those reserve", func() {
			startBoth("--quota", "1", "--sync-wait", "1ms")
			task := post(a, screenshot, "running-key", "slow=50s").Header.Get("X-Shotly-Task-Id")
			Expect(get(b, "/v1/screenshots/"+task).Status).To(Equal(http.StatusOK))
			Expect(post(b, screenshot, "another-key").Status).To(Equal(http.StatusPaymentRequired))
		})

		It("share created objects, the clock and a reset", func() {
			startBoth()
			created := post(a, order, "key")
			Expect(get(b, created.Header.Get("Location")).Body).To(Equal(created.Body))
			Expect(get(b, "/orders").field("#").Int()).To(BeEquivalentTo(1))

			Expect(post(a, conversion, "key").Status).To(Equal(http.StatusOK))
			control(b, "clock", `{"advance":"25h"}`)
			Expect(post(a, conversion, "key").Status).To(Equal(http.StatusGone))

			control(b, "reset", "")
			Expect(get(a, "/orders").field("#").Int()).To(BeZero())
			Expect(post(a, conversion, "key").Status).To(Equal(http.StatusOK))
		})
	},
	Entry("on one SQLite file", newSQLite),
	Entry("on PostgreSQL", newPostgres),
	Entry("on PostgreSQL behind PgBouncer", newPooledPostgres),
)
