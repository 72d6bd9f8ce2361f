//go:build unix

package durable_test

import (
	"net/http"
	"os"
	"path/filepath"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/mockproc"
)

var _ = Describe("After kill -9", func() {
	It("an answered key is complete and billed once, and the files give nothing away", func() {
		file := newSQLite()
		mock := start(file)
		first := post(mock, conversion, "confidential-key")
		Expect(post(mock, order, "confidential-key").Status).To(Equal(http.StatusCreated))
		mock.Kill()

		left := must(filepath.Glob(file + "*"))
		Expect(left).To(ContainElement(file + "-wal"))
		for _, name := range left {
			Expect(string(must(os.ReadFile(name)))).NotTo(MatchRegexp(`(?i)confidential|%PDF`), name)
			Expect(os.Stat(name)).To(HaveField("Mode()", os.FileMode(0o600)), name)
		}

		Expect(mock.Restart()).To(Succeed())
		replay := post(mock, conversion, "confidential-key")
		Expect(replay.Body).To(And(HavePrefix("%PDF"), Equal(first.Body)))
		Expect(replay.Header.Get("Idempotency-Replayed")).To(Equal("true"))
		Expect(get(mock, "/api/v1/me").field("usage.pages_used").Int()).To(BeEquivalentTo(1))
	})
})

var _ = Describe("A claim whose process", func() {
	// The profile is that of the orders API, with a lease that a test can wait out.
	var location, profile string
	BeforeEach(func() {
		location, profile = newSQLite(), scratch("profile.yaml")
		Expect(os.WriteFile(profile, []byte("inFlight: {lease: 1s, duplicate: wait, pending: true}"), 0o600)).To(Succeed())
	})
	begin := func(scenario string) *mockproc.Mock {
		GinkgoHelper()
		owner := start(location, "--profile", profile, "--sync-wait", "1ms")
		Expect(post(owner, order, "key", scenario).Status).To(Equal(http.StatusAccepted))
		return owner
	}

	It("was killed is free again, and unbilled", func() {
		begin("slow=50s").Kill()
		heir := start(location, "--profile", profile, "--quota", "1")
		Expect(get(heir, "/orders").field("#").Int()).To(BeZero())
		Expect(post(heir, order, "key").Status).To(Equal(http.StatusCreated))
		Expect(get(heir, "/orders").field("#").Int()).To(BeEquivalentTo(1))
	})

	It("froze cannot commit when it thaws", func() {
		heir := start(location, "--profile", profile)
		owner := begin("slow=900ms")
		Expect(syscall.Kill(owner.PID(), syscall.SIGSTOP)).To(Succeed())
		result := post(heir, order, "key")
		Expect(result.Status).To(Equal(http.StatusCreated))

		// Its work is overdue, and goes to commit at once. Only after it has exited is the count final.
		Expect(syscall.Kill(owner.PID(), syscall.SIGCONT)).To(Succeed())
		Expect(post(owner, order, "key").Body).To(Equal(result.Body))
		Expect(syscall.Kill(owner.PID(), syscall.SIGTERM)).To(Succeed())
		Eventually(owner.Exited()).Should(BeClosed())
		Expect(get(heir, "/orders").field("#").Int()).To(BeEquivalentTo(1))
	})
})
