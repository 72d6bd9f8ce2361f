package cli_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"golang.org/x/sys/unix"
)

// onTerminal runs the binary on a pseudo-terminal, types an answer to its question, and returns the screen.
func onTerminal(code int, answer string, args ...string) string {
	GinkgoHelper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	Expect(err).NotTo(HaveOccurred())
	defer keyboard.Close()
	descriptor := int(keyboard.Fd())
	Expect(unix.IoctlSetPointerInt(descriptor, unix.TIOCSPTLCK, 0)).To(Succeed())
	Expect(unix.IoctlSetWinsize(descriptor, unix.TIOCSWINSZ, &unix.Winsize{Row: 40, Col: 100})).To(Succeed())
	number, err := unix.IoctlGetInt(descriptor, unix.TIOCGPTN)
	Expect(err).NotTo(HaveOccurred())
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	Expect(err).NotTo(HaveOccurred())

	cmd := exec.CommandContext(GinkgoT().Context(), binary, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	Expect(cmd.Start()).To(Succeed())
	terminal.Close()
	screen := gbytes.NewBuffer()
	go func() {
		_, _ = io.Copy(screen, keyboard)
		screen.Close()
	}()
	Eventually(screen).Should(gbytes.Say(`\[y/N\]`))
	fmt.Fprintln(keyboard, answer)
	Eventually(screen.Closed).Should(BeTrue())
	_ = cmd.Wait() // the exit code is judged next
	Expect(cmd.ProcessState.ExitCode()).To(Equal(code), "%s", screen.Contents())
	return string(screen.Contents())
}

var _ = Describe("On a terminal", func() {
	const colour = `\x1b\[[\d;]+m`

	It("the plan waits for a yes, and colour yields to NO_COLOR", func() {
		GinkgoT().Setenv("TERM", "xterm")
		GinkgoT().Setenv("NO_COLOR", "")
		proxy := serve(shop().ServeHTTP)
		line := checkOrders(elsewhere, "--proxy", proxy.URL, oneCheck)
		Expect(onTerminal(2, "", line...)).To(And(ContainSubstring("nothing was sent"), MatchRegexp(colour)))
		Expect(proxy.requests.Load()).To(BeZero())

		GinkgoT().Setenv("NO_COLOR", "1")
		Expect(onTerminal(0, "Y", line...)).To(And(ContainSubstring("PASS"), Not(MatchRegexp(colour))))
	})
})
