import type {
  PlaywrightTestArgs,
  PlaywrightTestOptions,
  PlaywrightWorkerArgs,
  PlaywrightWorkerOptions,
  TestType,
} from "@playwright/test";
import type { FindingName, Namespace } from "./index";

export { expect } from "@playwright/test";

/** Set these under `use` in the config, or with `test.use`. */
export interface IdemspecOptions {
  /** The mock or the proxy. The default is `IDEMSPEC_URL`, or else `http://127.0.0.1:4010`. */
  idemspecURL: string;
  /** Warnings fail a test too. */
  idemspecStrict: boolean;
  /** Findings that fail no test. */
  idemspecIgnore: FindingName[];
}

export interface IdemspecFixtures {
  /** The test's own namespace. Its pages and its `request` are in it, whether or not it asks for this fixture. */
  idemspec: Namespace;
}

/** Playwright's `test`, which also fails if the app makes a mistake with its idempotency keys. */
export const test: TestType<
  PlaywrightTestArgs & PlaywrightTestOptions & IdemspecOptions & IdemspecFixtures,
  PlaywrightWorkerArgs & PlaywrightWorkerOptions
>;
