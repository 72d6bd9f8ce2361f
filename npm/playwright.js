const { randomUUID } = require("node:crypto");
const { expect, test: base } = require("@playwright/test");
const { connect } = require("./controls.js");

/** @import * as playwright from "@playwright/test" */
/** @import { Finding } from "./index" */
/** @import { IdemspecFixtures, IdemspecOptions } from "./playwright" */

/**
 * @type {playwright.Fixtures<
 *   IdemspecOptions & IdemspecFixtures, {},
 *   playwright.PlaywrightTestArgs & playwright.PlaywrightTestOptions, playwright.PlaywrightWorkerArgs
 * >}
 */
const fixtures = {
  idemspecURL: [process.env.IDEMSPEC_URL || "http://127.0.0.1:4010", { option: true }],
  idemspecStrict: [false, { option: true }],
  idemspecIgnore: [[], { option: true }],

  // It is set up before the browser's context, and so judges when that is closed and no request can follow.
  idemspec: [
    async ({ idemspecURL, idemspecStrict, idemspecIgnore }, use, testInfo) => {
      const title = testInfo.title.replace(/[^ -~]+/g, "?").slice(0, 150);
      const namespace = connect(idemspecURL).namespace(`${title} ${randomUUID().slice(0, 8)}`.trim());
      await namespace.findings(); // fails early if no server is there
      await use(namespace);

      const mistakes = [];
      for (const finding of await namespace.findings({ since: "start" })) {
        const gates = idemspecStrict || finding.level === "required";
        if (gates && !finding.upstream && !idemspecIgnore.includes(finding.fault)) mistakes.push(describe(finding));
        else testInfo.annotations.push({ type: "idemspec", description: describe(finding) });
      }
      if (mistakes.length > 0 || testInfo.status !== testInfo.expectedStatus) {
        const body = JSON.stringify(await namespace.requests(), null, 2);
        await testInfo.attach("idemspec-requests", { body, contentType: "application/json" });
      }
      // The namespace of a test with a mistake stays, for a look at the dashboard.
      if (mistakes.length > 0) throw new Error(`${mistakes.join("\n\n")}\n\nDashboard: ${namespace.dashboard}`);
      await namespace.remove();
    },
    { auto: true },
  ],

  // This reaches the contexts that a test makes itself. `test.use` can replace it, so the two below do not rely on it.
  extraHTTPHeaders: ({ extraHTTPHeaders, idemspec }, use) => use({ ...extraHTTPHeaders, ...idemspec.headers }),

  request: async ({ playwright, extraHTTPHeaders, idemspec }, use) => {
    const headers = { ...extraHTTPHeaders, ...idemspec.headers };
    const request = await playwright.request.newContext({ extraHTTPHeaders: headers });
    await use(request);
    await request.dispose();
  },

  context: async ({ context, extraHTTPHeaders, idemspec, baseURL }, use) => {
    // A test that sets its own headers must not drop out of its namespace, where it would pass unseen.
    const setHeaders = context.setExtraHTTPHeaders.bind(context);
    context.setExtraHTTPHeaders = (headers) => setHeaders({ ...headers, ...idemspec.headers });
    await context.setExtraHTTPHeaders({ ...extraHTTPHeaders });
    // Another site would refuse the header in its CORS preflight. The app's own servers may pass requests on.
    const ours = [idemspec.url, baseURL ?? idemspec.url].map((url) => new URL(url).hostname);
    await context.route(
      (url) => ![...ours, "localhost", "127.0.0.1", "[::1]"].includes(url.hostname),
      (route) => {
        const { "idemspec-namespace": _, ...headers } = route.request().headers();
        return route.fallback({ headers });
      },
    );
    await use(context);
  },
};

/** @param {Finding} finding */
function describe({ fault, operation, summary, cases, cure }) {
  return `${fault} in ${operation}: ${summary}\n  seen  ${cases[0]?.evidence}\n  cure  ${cure}`;
}

const test = base.extend(fixtures);

module.exports = { test, expect };
