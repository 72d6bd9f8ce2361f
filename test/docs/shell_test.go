//go:build unix

package docs_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

// A reader follows one page, in a scratch folder, with a mock on port 4010 that also stands for
// https://staging.example.com. The ports of the docs are replaced by free ones.
type reader struct {
	dir      string
	localize *strings.Replacer
	mainPort string
	mocks    map[string]*gexec.Session
}

func newReader() *reader {
	r := &reader{dir: GinkgoT().TempDir(), mocks: map[string]*gexec.Session{}}
	for _, name := range []string{"openapi.yaml", "examples"} {
		Expect(exec.Command("cp", "-R", filepath.Join(root, name), r.dir).Run()).To(Succeed())
	}
	var pairs []string
	for _, port := range []string{"4010", "4011", "4012"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		defer listener.Close()
		free := fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
		pairs = append(pairs, ":"+port, ":"+free, "--port "+port, "--port "+free)
	}
	r.mainPort = pairs[1][1:]
	r.localize = strings.NewReplacer(append(pairs, "https://staging.example.com", "http://127.0.0.1:"+r.mainPort)...)

	// Whatever else a page names must not be called.
	fence := httptest.NewServer(http.NotFoundHandler())
	DeferCleanup(fence.Close)
	r.save(".variables", fmt.Sprintf(`export PATH=%q:"$PATH" TOKEN=test-alice-1 OTHER_TOKEN=test-bob
export no_proxy=127.0.0.1,localhost NO_PROXY=127.0.0.1,localhost
export http_proxy=%[2]s https_proxy=%[2]s HTTP_PROXY=%[2]s HTTPS_PROXY=%[2]s`, filepath.Dir(binary), fence.URL))
	return r
}

func (r *reader) save(name, text string) {
	path := filepath.Join(r.dir, name)
	Expect(os.MkdirAll(filepath.Dir(path), 0o777)).To(Succeed())
	Expect(os.WriteFile(path, []byte(text), 0o777)).To(Succeed())
}

var (
	mockLine = regexp.MustCompile(`(?m)^((?:\w+=\S+ +)*idemspec (?:mock|proxy)\b[^#&\n]*)&? *(?:#.*)?$`)
	portFlag = regexp.MustCompile(`--port (\d+)`)
)

// follow runs a block, and returns its exit code. A line that starts a mock or a proxy replaces the one on its port.
func (r *reader) follow(text string) int {
	text = r.localize.Replace(joinLines(text))
	for {
		at := mockLine.FindStringSubmatchIndex(text)
		if at == nil {
			return r.run(text)
		}
		if code := r.run(text[:at[0]]); code != 0 {
			return code
		}
		r.startMock(text[at[2]:at[3]])
		text = text[at[1]:]
	}
}

func joinLines(text string) string { return strings.ReplaceAll(text, "\\\n", " ") }

func (r *reader) run(script string) int {
	if strings.TrimSpace(script) == "" {
		return 0
	}
	if r.mocks[r.mainPort] == nil {
		r.startMock("idemspec mock")
	}
	// Variables carry over from block to block, as in one shell.
	return r.shell("set -a; trap 'export -p > .variables' EXIT\n"+script, GinkgoWriter).Wait().ExitCode()
}

func (r *reader) startMock(line string) {
	if !portFlag.MatchString(line) {
		line += " --port " + r.mainPort
	}
	port := portFlag.FindStringSubmatch(line)[1]
	if earlier := r.mocks[port]; earlier != nil {
		earlier.Terminate().Wait()
	}
	r.mocks[port] = r.shell("exec env "+line, io.Discard)
	Eventually(r.mocks[port]).Should(gbytes.Say(`http://`), line)
}

func (r *reader) shell(script string, stdout io.Writer) *gexec.Session {
	cmd := exec.Command("bash", "-c", "source .variables; set -eo pipefail\n"+script)
	cmd.Dir, cmd.SysProcAttr = r.dir, &syscall.SysProcAttr{Setpgid: true}
	session, err := gexec.Start(cmd, stdout, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() {
		if session.ExitCode() < 0 {
			Expect(syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)).To(Or(Succeed(), MatchError(syscall.ESRCH)))
		}
		session.Wait()
	})
	return session
}
