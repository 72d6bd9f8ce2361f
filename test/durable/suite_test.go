//go:build unix

package durable_test

import (
	"fmt"
	"os"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/mockproc"
)

var _ = Describe("The suite", func() {
	checkOf := func(mock *mockproc.Mock, operation string, flags ...string) (int, map[string]string) {
		GinkgoHelper()
		name, counter := "Authorization: Bearer ", "/orders"
		switch operation {
		case "takeScreenshot":
			name, counter = "X-API-Key: ", "/v1/usage#/used"
		case "convertDocument":
			counter = "/api/v1/me#/usage/pages_used"
		}
		return check(append(flags, mock.URL, "--operation", operation, "--counter", mock.URL+counter,
			"-H", name+"test-alice-1", "--same-account", name+"test-alice-2", "--other-tenant", name+"test-bob")...)
	}
	operations := []TableEntry{Entry(nil, "takeScreenshot"), Entry(nil, "convertDocument"), Entry(nil, "createOrder")}

	DescribeTable("passes against two replicas on PostgreSQL", func(operation string) {
		location := newPostgres()
		a, b := start(location, "--latency", "20ms"), start(location, "--latency", "20ms")
		exitCode, statuses := checkOf(a, operation, "--replica", b.URL)
		Expect(statuses).To(And(HaveKeyWithValue("recovery.replica", "pass"), Not(ContainElement("warn"))))
		Expect(exitCode).To(BeZero())
	}, EntryDescription("%s"), operations)

	It("passes across a restart on SQLite", func() {
		mock := start(newSQLite(), "--latency", "20ms")
		exitCode, statuses := checkOf(mock, "convertDocument", "--restart-cmd", supervise(mock))
		Expect(statuses).To(And(HaveKeyWithValue("recovery.restart", "pass"), Not(ContainElement("warn"))))
		Expect(exitCode).To(BeZero())
	})

	It("fails both ways on the memory store", func() {
		a, b := start("memory"), start("memory")
		_, statuses := checkOf(a, "createOrder", "--only", "recovery.replica", "--replica", b.URL)
		Expect(statuses).To(HaveKeyWithValue("recovery.replica", "fail"))
		_, statuses = checkOf(a, "createOrder", "--only", "recovery.restart", "--restart-cmd", supervise(a))
		Expect(statuses).To(HaveKeyWithValue("recovery.restart", "fail"))
	})
})

// supervise starts a mock again whenever it dies, as a service manager would, and returns a command that kills it.
func supervise(mock *mockproc.Mock) (killCommand string) {
	pidFile := scratch("pid")
	writePID := func() { Expect(os.WriteFile(pidFile, []byte(strconv.Itoa(mock.PID())), 0o600)).To(Succeed()) }
	writePID()

	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer GinkgoRecover()
		for {
			select {
			case <-stop:
				return
			case <-mock.Exited():
				Expect(mock.Restart()).To(Succeed())
				writePID()
			}
		}
	}()
	DeferCleanup(func() {
		close(stop)
		<-stopped
	})
	return fmt.Sprintf(`kill -9 "$(cat %q)"`, pidFile)
}
