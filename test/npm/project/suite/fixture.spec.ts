import { randomUUID } from "node:crypto";
import type { APIRequestContext } from "@playwright/test";
import { expect, test } from "idemspec/playwright";

const order = (request: APIRequestContext, key: string = randomUUID()) =>
  request.post(`${process.env.IDEMSPEC_URL}/orders`, {
    headers: { Authorization: "Bearer test-alice-1", "Idempotency-Key": key },
    data: { item: "book", qty: 1 },
  });

// test.fail() comes last in these, so that only the fixture can be what fails.
test("fails a test that charges twice, also after a reset", async ({ request, idemspec }) => {
  await idemspec.addRule({ scenario: "504", next: 1 });
  expect([(await order(request)).status(), (await order(request)).status()]).toEqual([504, 201]);
  await idemspec.reset();
  test.fail();
});

test("fails a test for a warning if it is strict, even one that does not ask for the fixture", async ({ request }) => {
  await expect(await order(request, "1")).toBeOK();
  test.fail();
});

for (const options of [{ idemspecStrict: false }, { idemspecIgnore: ["weak-key" as const] }]) {
  test.describe(JSON.stringify(options), () => {
    test.use(options);
    test("lets a warning pass", async ({ request, idemspec }) => {
      await order(request, "1");
      expect(await idemspec.findings()).toMatchObject([{ fault: "weak-key" }]);
    });
  });
}

test("gives up after a network error, which no other test is blamed for", async ({ request, idemspec }) => {
  await idemspec.addRule("drop-response");
  await expect(order(request)).rejects.toThrow();
});

test.describe("with headers and a base URL of its own", () => {
  test.use({ extraHTTPHeaders: { "X-Own": "1" }, baseURL: process.env.PAGES_URL });

  test("names the namespace to the app's servers, not to other sites: «ü»", async ({ page, request, idemspec }) => {
    const own = `${process.env.PAGES_URL}/namespace`;
    const read = (url: string) => page.evaluate(async (url) => (await fetch(url)).text(), url);
    await page.goto(own);
    expect(await read(own)).toBe(idemspec.name);
    expect(await (await request.get("/namespace")).text()).toBe(idemspec.name);
    expect(await read(own.replace("localhost", "other.localhost"))).toBe("none");
    await page.context().setExtraHTTPHeaders({ "X-Own": "2" });
    expect(await read(own)).toBe(idemspec.name);
  });
});
