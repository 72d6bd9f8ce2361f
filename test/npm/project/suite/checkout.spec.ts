// Every test orders the same book from the same account, so only their namespaces keep them apart.
import type { Page } from "@playwright/test";
import type { Namespace } from "idemspec";
import { expect, test } from "idemspec/playwright";

const address = `${process.env.PAGES_URL}/?api=${process.env.IDEMSPEC_URL}`;
const status = (page: Page) => page.getByRole("status");
const button = (page: Page, name: string) => page.getByRole("button", { name });

async function pay(page: Page, item = "book") {
  await page.goto(address);
  await page.getByLabel("Item").fill(item);
  await button(page, "Pay").click();
}

/** Pays behind a gateway that loses every answer, until the page gives up. Its back-off is cut short. */
async function payWithUnknownOutcome(page: Page, idemspec: Namespace) {
  await page.addInitScript(() => {
    const { setTimeout } = window;
    Object.assign(window, { setTimeout: (run: () => void) => setTimeout(run) });
  });
  await idemspec.addRule("502");
  await pay(page);
  await expect(status(page)).toContainText("cannot tell yet");
  await idemspec.clearRules();
}

const isHeld = async (idemspec: Namespace) => (await idemspec.requests()).some(({ held }) => held);

test("pays once after a lost response and a 504", async ({ page, idemspec }) => {
  await idemspec.addRule({ scenario: "drop-response", operation: "POST /orders", next: 1 });
  await idemspec.addRule({ scenario: "504", next: 1 });
  await pay(page);
  await expect(status(page)).toContainText("Paid.");
  expect(await idemspec.totals()).toMatchObject({ requests: 3, charges: 1 });
});

test("pays once for a double click, and again for a new order", async ({ page, idemspec }) => {
  await page.goto(address);
  await button(page, "Pay").dblclick();
  await expect(status(page)).toContainText("Paid.");
  await button(page, "Pay").click({ force: true });
  await button(page, "New order").click();
  expect(await idemspec.totals()).toMatchObject({ requests: 1 });
  await button(page, "Pay").click();
  await expect(status(page)).toContainText("Paid.");
  expect(await idemspec.totals()).toMatchObject({ requests: 2, charges: 2 });
});

test("waits for what comes of a 202", async ({ page, idemspec }) => {
  await idemspec.addRule("pending, slow=1ms, once");
  await pay(page, "fail");
  await expect(status(page)).toContainText("Not paid: The execution failed.");
  expect(await idemspec.totals()).toMatchObject({ executions: 1, charges: 0 });
});

test("does not take a gateway's 502 for the outcome", async ({ page, idemspec }) => {
  await payWithUnknownOutcome(page, idemspec);
  await expect(button(page, "Pay")).toBeDisabled();
  await expect(button(page, "New order")).toBeDisabled();
  await button(page, "Check again").click();
  await expect(status(page)).toContainText("Paid.");
  expect(await idemspec.totals()).toMatchObject({ charges: 1 });
});

test("does not send a key that may have expired", async ({ page, idemspec }) => {
  await payWithUnknownOutcome(page, idemspec);
  await page.clock.setFixedTime(Date.now() + 24 * 60 * 60 * 1000);
  await button(page, "Check again").click();
  await expect(status(page)).toContainText("too late to ask");
  await expect(button(page, "New order")).toBeEnabled();
  expect(await idemspec.totals()).toMatchObject({ requests: 5 });
});

test("lets a second tab finish the order of a closed one", async ({ page, context, idemspec }) => {
  const second = await context.newPage();
  await second.goto(address);
  await idemspec.addRule("timeout, once");
  await pay(page, "lamp");
  await expect.poll(() => isHeld(idemspec)).toBe(true);
  await expect(button(second, "Pay")).toBeDisabled();

  await second.reload();
  await expect(second.getByLabel("Item")).toHaveValue("lamp");
  await page.close();
  await expect(status(second)).toContainText("Paid.");
  expect(await idemspec.totals()).toMatchObject({ requests: 2, charges: 1 });
});
