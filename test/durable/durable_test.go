//go:build unix

// Package durable_test runs the mock as real processes on the SQL stores, and kills them.
package durable_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/internal/mockproc"
)

func TestDurable(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	RunSpecs(t, "Durable")
}

var binary string

var _ = BeforeSuite(func() {
	binary = must(gexec.Build("github.com/idemspec/idemspec/cmd/idemspec"))
	DeferCleanup(gexec.CleanupBuildArtifacts)
})

func scratch(name string) string { return filepath.Join(GinkgoT().TempDir(), name) }

func start(location string, flags ...string) *mockproc.Mock {
	GinkgoHelper()
	mock := must(mockproc.Start(binary, append(flags, "--store", location)...))
	DeferCleanup(mock.Kill)
	return mock
}

// The bundled operations, as a client sends them.
type operation struct{ path, mediaType, body string }

const jsonType = "application/json"

var (
	screenshot = operation{"/take", jsonType, `{"url":"https://example.com"}`}
	conversion = operation{"/api/v1/convert", jsonType, `{"source":"html","html":"<h1>Confidential</h1>"}`}
	order      = operation{"/orders", jsonType, `{"item":"confidential","qty":1}`}
)

const credential = "confidential-token"

type answer struct {
	Status int
	Header http.Header
	Body   string
}

func (a answer) field(path string) gjson.Result { return gjson.Get(a.Body, path) }

// Without keep-alives the transport never sends a request again by itself.
var client = http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func send(method, url, body string, header http.Header) (answer, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	request.Header = header
	header.Set("Authorization", "Bearer "+credential)
	header.Set("X-API-Key", credential)
	response, err := client.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(text)}, err
}

func post(mock *mockproc.Mock, op operation, key string, scenario ...string) answer {
	GinkgoHelper()
	header := http.Header{"Content-Type": {op.mediaType}, "Idemspec-Scenario": scenario}
	if key != "" {
		header.Set("Idempotency-Key", key)
	}
	return must(send(http.MethodPost, mock.URL+op.path, op.body, header))
}

func get(mock *mockproc.Mock, path string) answer {
	GinkgoHelper()
	return must(send(http.MethodGet, mock.URL+path, "", http.Header{}))
}

// check runs `idemspec check`, and returns its exit code and the status of each check.
func check(args ...string) (exitCode int, statuses map[string]string) {
	GinkgoHelper()
	file := scratch("report.json")
	command := exec.Command(binary, append([]string{"check", "--json", file}, args...)...)
	session := must(gexec.Start(command, GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { session.Kill() })
	Eventually(session, 2*time.Minute).Should(gexec.Exit())

	var report struct{ Results []struct{ ID, Status string } }
	Expect(json.Unmarshal(must(os.ReadFile(file)), &report)).To(Succeed())
	statuses = map[string]string{}
	for _, result := range report.Results {
		statuses[result.ID] = result.Status
	}
	return session.ExitCode(), statuses
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
