import { defineConfig } from "@playwright/test";
import type { IdemspecOptions } from "idemspec/playwright";

export default defineConfig<IdemspecOptions>({
  testDir: "suite",
  fullyParallel: true,
  workers: 4,
  reporter: "dot",
  // Four browsers may have only two cores.
  timeout: 120_000,
  expect: { timeout: 60_000 },
  use: {
    idemspecStrict: true,
    launchOptions: { executablePath: process.env.CHROMIUM },
  },
  // Playwright puts each named group into the environment, in capitals.
  webServer: [
    { command: "npx idemspec mock --port 0 --quiet", wait: { stdout: /Listening on (?<idemspec_url>\S+)/ } },
    { command: "node pages.mjs", wait: { stdout: /Pages on (?<pages_url>\S+)/ } },
  ],
});
