//go:build interop

package interop_test

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/template"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/pgtest"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/suite/parents"
)

// limitRequests makes nginx answer 503 to most of a wide race.
const limitRequests = "limit_req zone=api burst=5 nodelay;"

// startPayments runs two replicas of the payment service on one new schema. It returns the URL of nginx before them,
// and the file in which nginx logs each status.
func startPayments(binary, limit string, flags ...string) (base, log string) {
	GinkgoHelper()
	database, drop, err := pgtest.NewSchema(context.Background())
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(drop)
	site := struct {
		Address, Limit string
		Replicas       []string
	}{Address: "127.0.0.1:" + freePort(), Limit: limit}
	for range 2 {
		replica := exec.Command(binary, flags...)
		replica.Env = append(os.Environ(), "DATABASE_URL="+database)
		site.Replicas = append(site.Replicas, strings.TrimPrefix(start(replica), "http://"))
	}

	folder := GinkgoT().TempDir()
	config, err := os.Create(filepath.Join(folder, "nginx.conf"))
	Expect(err).NotTo(HaveOccurred())
	defer config.Close()
	Expect(template.Must(template.ParseFiles("payments/nginx.conf.tmpl")).Execute(config, site)).To(Succeed())
	nginx, err := exec.LookPath("nginx")
	if err != nil {
		nginx = "/usr/sbin/nginx" // Debian keeps it off a user's PATH
	}
	launch(command(folder, nginx, "-e", "stderr", "-p", folder, "-c", config.Name()))
	Eventually(statusOf).WithArguments("http://" + site.Address).Should(Equal(http.StatusNotFound))
	return "http://" + site.Address, filepath.Join(folder, "status.log")
}

// checkPayments checks operations of the service's document, with the parents that it leads to.
func checkPayments(ctx context.Context, base string, ids ...string) *suite.Report {
	GinkgoHelper()
	document, err := spec.LoadDocument("payments/openapi.yaml", spec.LoadOptions{})
	Expect(err).NotTo(HaveOccurred())
	var config suite.Config
	for _, id := range ids {
		target := suite.Target{
			URL: base, Counter: "/v1/events/count#/count",
			Header:      http.Header{"Authorization": {"Bearer sk_test_ann"}},
			OtherTenant: http.Header{"Authorization": {"Bearer sk_test_bob"}},
		}
		target.Operation, err = document.Operation(id)
		Expect(err).NotTo(HaveOccurred())
		// No document can say that only a captured payment is refunded.
		var options parents.Options
		if id == "createRefund" {
			captured := []byte(`{"amount":5000,"currency":"EUR","capture":true}`)
			options.Samples = []suite.Target{{Operation: document.Operations[0], Body: captured}}
		}
		plan, err := parents.New(document, options).Plan(target)
		Expect(err).NotTo(HaveOccurred())
		config.Targets = append(config.Targets, plan.Target)
	}
	report, err := suite.Run(ctx, config)
	Expect(err).NotTo(HaveOccurred())
	return report
}

var _ = Describe("A payment service on PostgreSQL, as two replicas behind nginx,", Ordered, ContinueOnFailure, func() {
	var binary string
	BeforeAll(func() { binary = build("payments") })

	DescribeTable("passes, with one warning,", func(ctx context.Context, limit string, ids ...string) {
		base, log := startPayments(binary, limit)
		report := checkPayments(ctx, base, ids...)
		Expect(report).To(HaveField("Verdict", suite.Passed), "%q", report.Reasons)
		statuses, err := os.ReadFile(log)
		Expect(err).NotTo(HaveOccurred())
		Expect(strings.Contains(string(statuses), "503")).To(Equal(limit != ""), "whether nginx turned a request away")
		for _, id := range ids {
			results := resultsOf(report, id)
			want := map[string]string{"normalization.spelling": ""} // its fingerprint tells 300 from 300.0
			if id == "cancelPayment" {
				clear(want) // it has no body
			}
			Expect(findings(results)).To(Equal(want), id)
			for _, check := range []string{"replay.no-hidden-effect", "concurrency.executes-once", "scope.tenants"} {
				Expect(results[check].Status).To(Equal(suite.Pass), "%s on %s", check, id)
			}
		}
	},
		Entry("on each operation", "", "createPayment", "capturePayment", "cancelPayment", "createRefund"),
		Entry("behind limit_req", limitRequests, "capturePayment", "createRefund"),
	)

	DescribeTable("is seen to refund twice if each replica has its own locks", func(ctx context.Context, limit string) {
		base, _ := startPayments(binary, limit, "-lock-in-process")
		report := checkPayments(ctx, base, "createRefund")
		Expect(report).To(HaveField("Verdict", suite.Failed), "%q", report.Reasons)
		results := resultsOf(report, "createRefund")
		Expect(results["concurrency.executes-once"].Status).To(Equal(suite.Fail))
		for id, result := range results {
			if result.Status == suite.Fail {
				// The retry of a request that was cut is a duplicate too, if it reaches the other replica in time.
				Expect(id).To(Or(HavePrefix("concurrency."), HavePrefix("recovery.cut-")))
			}
		}
	},
		Entry("with no limit", ""),
		Entry("behind limit_req", limitRequests),
	)
})
