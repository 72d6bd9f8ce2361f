// Playwright needs a Firefox of its own making. Puppeteer drives the one that users have.
import assert from "node:assert/strict";
import { after, beforeEach, it } from "node:test";
import { startMock } from "idemspec";
import puppeteer from "puppeteer-core";
import { pages, server } from "./pages.mjs";

const mock = await startMock();
const browser = await puppeteer.launch({ browser: "firefox", executablePath: process.env.FIREFOX, timeout: 120_000 });
const page = await browser.newPage();
await page.goto(`${pages}/?api=${mock.url}`);
after(() => Promise.all([browser.close(), mock.stop(), server.close()]));
beforeEach(() => mock.reset());

/** @param {string} scenario */
const order = (scenario) =>
  page.evaluate(
    async (url, scenario) => {
      const headers = {
        Authorization: "Bearer test",
        "Content-Type": "application/json",
        "Idempotency-Key": crypto.randomUUID(),
        "Idemspec-Scenario": scenario,
      };
      const sent = fetch(`${url}/orders`, { method: "POST", headers, body: '{"item":"book","qty":1}' });
      return sent.then(
        async (response) => `${response.status} ${await response.text()}`,
        (error) => error.name,
      );
    },
    mock.url,
    scenario,
  );

for (const scenario of ["drop-response", "drop-request", "timeout=100ms, drop-response"]) {
  it(`Firefox sees ${scenario} on a reused connection, and sends nothing again`, async () => {
    assert.match(await order("none"), /^201 /);
    assert.equal(await order(scenario), "TypeError");
    assert.equal((await mock.totals()).requests, 2);
  });
}

it("the checkout example pays once in Firefox when a response is lost", async () => {
  await mock.addRule("drop-response, once");
  await page.locator("form button").click();
  await page.waitForSelector("#status ::-p-text(Paid.)");
  assert.deepEqual(
    (await mock.requests()).map(({ outcome }) => outcome),
    ["executed", "replayed"],
  );
  assert.deepEqual(await mock.findings(), []);
});
