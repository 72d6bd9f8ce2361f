// Package e2e tests the mock from real Chromium: $CHROMIUM, or else the one on PATH.
package e2e

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const patience = 30 * time.Second

// TestMain lets idemspec audit run this binary as a browser that pays on the page named last.
func TestMain(m *testing.M) {
	if last := len(os.Args) - 1; last > 0 && os.Args[last-1] == "pay-on" {
		RegisterFailHandler(func(message string, _ ...int) { panic(message) })
		SetDefaultEventuallyTimeout(patience)
		browser, stop := launch()
		defer stop()
		t := tab{browser}
		t.visit(os.Args[last] + "?api=" + os.Getenv("IDEMSPEC_URL"))
		t.pay()
		return
	}
	m.Run()
}

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(patience)
	RunSpecs(t, "e2e")
}

var browser context.Context

var _ = BeforeSuite(func() {
	var stop func()
	browser, stop = launch()
	DeferCleanup(stop)
})

func launch() (context.Context, func()) {
	path := os.Getenv("CHROMIUM")
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		found, _ := exec.LookPath(name)
		path = cmp.Or(path, found)
	}
	Expect(path).NotTo(BeEmpty(), "install Chromium, or name it in $CHROMIUM")

	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.WindowSize(1360, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run",
		"disable-background-networking", "disable-component-update", "disable-sync", "disable-dev-shm-usage",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator)
	Expect(chromedp.Do(ctx)).To(Succeed())
	return ctx, stop
}
