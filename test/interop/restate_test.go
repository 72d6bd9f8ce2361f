//go:build interop

package interop_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
)

// startRestate runs Restate's server on loopback and without telemetry, registers a service, and returns the ingress.
func startRestate(service string) string {
	GinkgoHelper()
	// The package's only script reports its installation.
	Expect(command("restate", "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund").Run()).To(Succeed())
	// Its launcher would leave the server running when it is killed.
	binaries, _ := filepath.Glob("restate/node_modules/@restatedev/restate-server-*/bin/restate-server")
	Expect(binaries).To(HaveLen(1))
	adminPort, ingressPort := freePort(), freePort()
	server := command("", binaries[0], "--base-dir", GinkgoT().TempDir(), "--listen-mode", "tcp",
		"--bind-ip", "127.0.0.1", "--advertised-host", "127.0.0.1", "--bind-port", freePort())
	server.Env = append(os.Environ(), "RESTATE_DISABLE_TELEMETRY=true", "RESTATE_DEFAULT_NUM_PARTITIONS=2",
		"RESTATE_ADMIN__BIND_PORT="+adminPort, "RESTATE_INGRESS__BIND_PORT="+ingressPort)
	launch(server)

	admin, ingress := "http://127.0.0.1:"+adminPort, "http://127.0.0.1:"+ingressPort
	Eventually(func() (*http.Response, error) {
		return http.Post(admin+"/deployments", "application/json", strings.NewReader(fmt.Sprintf(`{"uri":%q}`, service)))
	}).Should(HaveHTTPStatus(http.StatusCreated, http.StatusOK))
	Eventually(statusOf).WithArguments(ingress + "/orders/count").Should(Equal(http.StatusOK))
	return ingress
}

var _ = Describe("Restate's server", Ordered, ContinueOnFailure, func() {
	var results map[string]suite.Result

	BeforeAll(func(ctx context.Context) {
		ingress := startRestate(start(command("", build("restate"))))
		report, err := suite.Run(ctx, suite.Config{Targets: []suite.Target{{
			Name: "create", URL: ingress + "/orders/create", Counter: "/orders/count#", OtherURL: "/orders/refund",
			Body: []byte(order), FailingBody: []byte(brokenOrder),
		}}})
		Expect(err).NotTo(HaveOccurred())
		results = resultsOf(report, "create")
	})

	It("is seen to execute once, and to keep handlers apart", func() {
		for _, id := range []string{
			"replay.executes-once", "replay.no-hidden-effect", "concurrency.executes-once", "concurrency.whole-execution",
			"recovery.cut-work", "scope.operations",
		} {
			Expect(results[id].Status).To(Equal(suite.Pass), id)
		}
	})

	It("is seen to give a changed body the first result, to share one record among empty keys, and nothing else", func() {
		Expect(findings(results)).To(Equal(map[string]string{"conflict.refused": "", "key.empty": ""}))
	})
})
