// These tests run the real binary against servers on loopback.
package cli_test

import (
	"encoding/json"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/suite"
)

const (
	order = `{"item":"book","qty":1}`
	alice = "Authorization: Bearer test-alice-1"
	// patience is for a busy machine: nothing here should come near it.
	patience = 2 * time.Minute
)

var (
	binary, moduleRoot string
	firstURL           = regexp.MustCompile(`http://[\d.:]+`)
)

func TestCLI(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(patience)
	RunSpecs(t, "The command line")
}

var _ = BeforeSuite(func() {
	var err error
	moduleRoot, err = filepath.Abs("../..")
	Expect(err).NotTo(HaveOccurred())
	binary, err = gexec.Build("github.com/idemspec/idemspec/cmd/idemspec")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(gexec.CleanupBuildArtifacts)
})

// Each spec runs outside the checkout.
var _ = BeforeEach(func() { GinkgoT().Chdir(GinkgoT().TempDir()) })

func launch(cmd *exec.Cmd) *gexec.Session {
	GinkgoHelper()
	session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait() })
	return session
}

// finish waits for an exit code, and returns all that was printed.
func finish(session *gexec.Session, code int) string {
	GinkgoHelper()
	Expect(session.Wait().ExitCode()).To(Equal(code), "the exit code")
	return string(session.Out.Contents()) + string(session.Err.Contents())
}

func start(args ...string) *gexec.Session {
	GinkgoHelper()
	return launch(exec.Command(binary, args...))
}

func run(code int, args ...string) string {
	GinkgoHelper()
	return finish(start(args...), code)
}

// shell runs a line in bash, with idemspec on the PATH.
func shell(code int, line string) string {
	GinkgoHelper()
	return finish(startShell(line), code)
}

func startShell(line string) *gexec.Session {
	GinkgoHelper()
	needs("bash")
	cmd := exec.Command("bash", "-c", line)
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
	return launch(cmd)
}

func needs(program string) {
	if _, err := exec.LookPath(program); err != nil {
		Skip("this test needs " + program + ", which is not on the PATH")
	}
}

// checkOrders is the line that checks the bundled orders API at base.
func checkOrders(base string, flags ...string) []string {
	return append([]string{"check", base + "/orders", "-H", alice, "-d", order}, flags...)
}

// startMock runs `idemspec mock`, and returns its URL.
func startMock(flags ...string) string {
	GinkgoHelper()
	session := start(append([]string{"mock", "--port", "0", "--quiet"}, flags...)...)
	Eventually(session).Should(gbytes.Say(`http://\S+\s`))
	return string(firstURL.Find(session.Out.Contents()))
}

// shop returns the bundled APIs, for a test to put its own gateway in front of.
func shop() http.Handler {
	GinkgoHelper()
	server, err := mockserver.New(mockserver.Config{Latency: 10 * time.Millisecond})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(server.Close)
	return server
}

// A site is a test server that counts its requests.
type site struct {
	*httptest.Server
	requests atomic.Int64
}

func newSite(handler http.HandlerFunc) *site {
	s := &site{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		handler(w, r)
	}))
	s.Config.ErrorLog = log.New(GinkgoWriter, "", 0)
	DeferCleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

func serve(handler http.HandlerFunc) *site {
	s := newSite(handler)
	s.Start()
	return s
}

func read(name string) string {
	GinkgoHelper()
	content, err := os.ReadFile(name)
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func write(name, content string) {
	GinkgoHelper()
	Expect(os.WriteFile(name, []byte(content), 0o600)).To(Succeed())
}

func readReport(name string) (report suite.Report) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(read(name)), &report)).To(Succeed())
	return report
}

func result(id string, status suite.Status) OmegaMatcher {
	return And(HaveField("ID", id), HaveField("Status", status))
}
