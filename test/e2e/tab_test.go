package e2e

import (
	"context"
	"fmt"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

type tab struct{ ctx context.Context }

func open(url string) tab {
	ctx, closeTab := chromedp.NewContext(browser)
	DeferCleanup(closeTab)
	Expect(chromedp.Do(ctx)).To(Succeed())
	t := tab{ctx}
	t.visit(url)
	return t
}

func (t tab) do(steps ...chromedp.Action[chromedp.Void]) {
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	ExpectWithOffset(2, chromedp.Do(ctx, steps...)).To(Succeed())
}

func (t tab) visit(url string)      { t.do(chromedp.Navigate(url)) }
func (t tab) reload()               { t.do(chromedp.Reload()) }
func (t tab) click(selector string) { t.do(chromedp.Click(chromedp.CSS(selector))) }
func (t tab) press(keys string)     { t.do(chromedp.KeyEvent(keys)) }

// eval returns what an expression comes to, as text.
func (t tab) eval(expression string) (string, error) {
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx,
		chromedp.Evaluate[string]("(async () => String("+expression+"))()", chromedp.EvalAwaitPromise))
}

// shows waits on the visible text of all that a selector matches.
func (t tab) shows(selector string) AsyncAssertion {
	return Eventually(t.eval).WithOffset(1).WithArguments(
		fmt.Sprintf(
			`[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).map((e) => e.innerText).join("\n")`,
			selector))
}

func (t tab) pay() {
	t.click("form button:enabled")
	t.shows("#status").Should(HavePrefix("Paid"))
}
