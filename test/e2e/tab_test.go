package e2e

import (
	"context"
	"fmt"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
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

func (t tab) visit(url string)  { t.do(chromedp.Navigate(url)) }
func (t tab) reload()           { t.do(chromedp.Reload()) }
func (t tab) press(keys string) { t.do(chromedp.KeyEvent(keys)) }

// click waits until nothing covers an element, and clicks it. It does both at once, since the page may move between
// two steps of a real mouse.
func (t tab) click(selector string) {
	Eventually(t.eval).WithOffset(1).WithArguments(fmt.Sprintf(`((element) => {
		element?.scrollIntoView({block: "center"});
		const box = element?.getBoundingClientRect();
		if (!element?.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) return false;
		element.focus();
		element.click();
		return true;
	})(document.querySelector(%q))`, selector)).Should(Equal("true"), "%s cannot be clicked", selector)
}

// fill types into a field, in place of what is there.
func (t tab) fill(selector, text string) {
	t.click(selector)
	const typing = `(document.activeElement.select(), document.execCommand("insertText", false, %q))`
	Expect(t.eval(fmt.Sprintf(typing, text))).To(Equal("true"))
}

// pick chooses the first operation that a search finds.
func (t tab) pick(button, search string) {
	t.click(button)
	t.fill("#picker input", search)
	t.press(kb.Enter)
}

// flip clicks a switch, and waits until it shows as on or off.
func (t tab) flip(name string, on bool) {
	t.click(fmt.Sprintf(`.switch[name="%s"]`, name))
	flipped := fmt.Sprintf(`.switch[name="%s"][aria-checked=%t]`, name, on)
	t.shows(flipped).ShouldNot(BeEmpty())
}

func (t tab) sendSample() { t.click("#send:enabled") }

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
