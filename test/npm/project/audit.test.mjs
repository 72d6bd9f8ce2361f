import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, it } from "node:test";
import { startMock } from "idemspec";

/**
 * Returns the exit code and the findings, with a question mark after each warning.
 *
 * @param {string} clients
 * @param {string[]} flags
 */
async function audit(clients, flags) {
  const folder = await mkdtemp(join(tmpdir(), "audit-"));
  const file = join(folder, "audit.json");
  const args = ["audit", "--json", file, ...flags, "--", "node", "clients/client.mjs", ...clients.split(" ")];
  const { code, output } = await new Promise((resolve) =>
    execFile("node_modules/.bin/idemspec", args, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, output: stderr + stdout }),
    ),
  );
  /** @type {{ findings: import("idemspec").Finding[] }} */
  const { findings } = JSON.parse(await readFile(file, "utf8"));
  await rm(folder, { recursive: true });
  const names = findings.map(({ fault, level }) => (level === "advisory" ? `${fault}?` : fault));
  return { verdict: [code, ...names].join(" "), output };
}

const stripe = ["clients/stripe.yaml", "--profile", "stripe"];
/** @param {string} client */
const seven = (client) => Array(7).fill(client).join(" ");

/** @type {[clients: string, verdict: string, ...flags: string[]][]} */
const cases = [
  ["fetch", "0", "--strict"],
  [seven("fetch-with-timeout"), "0", "--strict"],
  [seven("fetch-with-refresh"), "0", "--strict"],
  [seven("axios"), "0", "--strict"],
  [seven("ky"), "0 retry-too-soon?"],
  [seven("stripe"), "0 retry-too-soon?", ...stripe],
  [`login ${seven("stripe")}`, "0 retry-too-soon?", ...stripe, "--skip-operation", "POST /login"],
  [`gives-up ${seven("fetch")}`, "0 new-key-on-retry?"],
  ["gives-up", "3"],

  ["fetch fetch fetch fetch new-key", "1 new-key-on-retry"],
  ["new-key-after-1s", "1 new-key-on-retry"],
  ["new-key-after-2s", "1 new-key-on-retry"],
  ["new-key-after-409", "1 new-key-after-busy"],
  ["new-key-after-502", "1 new-key-on-retry"],
  [seven("new-key-after-500"), "1 new-key-on-retry"],
  [seven("new-key-after-504"), "1 new-key-on-retry"],
  ["new-key-with-refresh", "1 new-key-on-retry"],
  ["hash-with-time", "1 new-key-on-retry key-from-request?"],
  ["hash hash", "1 key-from-request?", "--strict"],
  ["stops-at-409", "1 gave-up-in-progress?", "--strict"],
  ["axios-interceptor", "1 new-key-on-retry"],
  ["ky-hook", "1 new-key-on-retry"],
  ["stripe-in-a-loop", "1 new-key-after-busy", ...stripe],
  ["login", "1 keyless-retry", ...stripe],
];

// The clients mostly wait.
describe("idemspec audit", { concurrency: 6 }, () => {
  for (const [clients, want, ...flags] of cases) {
    it(`${[...new Set(clients.split(" ")), ...flags].join(" ")}: ${want}`, async () => {
      const { verdict, output } = await audit(clients, flags);
      assert.equal(verdict, want, output);
    });
  }

  for (const [client, want] of [
    ["axios", "0"],
    ["new-key-after-504", "1 new-key-on-retry"],
  ]) {
    it(`${client} through a proxy: ${want}`, async (t) => {
      const api = await startMock();
      t.after(api.stop);
      const { verdict, output } = await audit(Array(6).fill(client).join(" "), ["--upstream", api.url, "--strict"]);
      assert.equal(verdict, want, output);
      assert.equal((await api.totals()).charges, want === "0" ? 6 : 7);
    });
  }
});
