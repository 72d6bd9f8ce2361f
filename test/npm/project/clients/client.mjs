// Clients as people write them, right and wrong. `node client.mjs NAME...` places one order with each that is named.
import { createHash, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import axios from "axios";
import axiosRetry from "axios-retry";
import ky from "ky";
import Stripe from "stripe";

const base = new URL(process.env.IDEMSPEC_URL ?? "");
const orders = new URL("/orders", base).href;
const book = { item: "book", qty: 1 };
const signedIn = { Authorization: "Bearer test", "Content-Type": "application/json" };

/** @param {string} text */
const hash = (text) => createHash("sha256").update(text).digest("hex");

/**
 * A retry loop round fetch. It is right unless an option says otherwise.
 *
 * @param {object} [options]
 * @param {(trouble: string) => boolean} [options.newKeyAfter] A trouble is a status, or the name of an error.
 * @param {(trouble: string) => boolean} [options.stopAt]
 * @param {(body: string) => string} [options.keyOf]
 * @param {() => object} [options.body]
 * @param {() => string} [options.token]
 * @param {number} [options.timeout]
 */
async function withFetch({ newKeyAfter, stopAt, keyOf, body = () => book, token, timeout = 30_000 } = {}) {
  let key = randomUUID();
  for (let attempt = 0; attempt < 3; attempt++) {
    const text = JSON.stringify(body());
    const headers = new Headers({ ...signedIn, "Idempotency-Key": keyOf?.(text) ?? key });
    if (token) headers.set("Authorization", `Bearer ${token()}`);
    const request = { method: "POST", headers, body: text, signal: AbortSignal.timeout(timeout) };
    const answer = await fetch(orders, request).catch((/** @type {Error} */ error) => error);
    if (answer instanceof Response && answer.ok) return;
    const trouble = answer instanceof Response ? String(answer.status) : answer.name;
    if (stopAt?.(trouble)) return;
    if (newKeyAfter?.(trouble)) key = randomUUID();
    if (answer instanceof Response) await sleep(1000 * Number(answer.headers.get("Retry-After")));
  }
  throw new Error("no answer");
}

/** @param {"in the call" | "in an interceptor"} keyIsMade */
function withAxios(keyIsMade) {
  const client = axios.create({ headers: signedIn, proxy: false, timeout: 2000 });
  axiosRetry(client, {
    retryDelay: axiosRetry.exponentialDelay,
    shouldResetTimeout: true,
    retryCondition: ({ response }) => !response || [409, 429].includes(response.status) || response.status >= 500,
  });
  if (keyIsMade === "in an interceptor") {
    client.interceptors.request.use((request) => {
      request.headers.set("Idempotency-Key", randomUUID());
      return request;
    });
  }
  return client.post(orders, book, { headers: { "Idempotency-Key": randomUUID() } });
}

/** @param {import("ky").Hooks} [hooks] */
const withKy = (hooks) =>
  ky.post(orders, {
    json: book,
    headers: { ...signedIn, "Idempotency-Key": randomUUID() },
    retry: { methods: ["post"], statusCodes: [408, 409, 429, 500, 502, 503, 504] },
    hooks,
  });

/** @param {{ maxNetworkRetries?: number }} [options] */
function withStripe(options) {
  const stripe = new Stripe("sk_test_1", { host: base.hostname, port: base.port, protocol: "http", ...options });
  return stripe.paymentIntents.create({ amount: 500, currency: "eur" });
}

function login() {
  const send = () => fetch(new URL("/login", base), { method: "POST" });
  return send().catch(send);
}

/** @type {Record<string, () => Promise<unknown>>} */
const clients = {
  fetch: () => withFetch(),
  "fetch-with-timeout": () => withFetch({ timeout: 2000 }),
  "fetch-with-refresh": () => withFetch({ token: randomUUID }),
  "gives-up": () => withFetch({ stopAt: () => true }),
  "stops-at-409": () => withFetch({ stopAt: (trouble) => trouble === "409" }),
  "new-key": () => withFetch({ newKeyAfter: () => true }),
  "new-key-after-1s": () => withFetch({ timeout: 1000, newKeyAfter: (trouble) => trouble === "TimeoutError" }),
  "new-key-after-2s": () => withFetch({ timeout: 2000, newKeyAfter: (trouble) => trouble === "TimeoutError" }),
  "new-key-after-409": () => withFetch({ newKeyAfter: (trouble) => trouble === "409" }),
  "new-key-after-500": () => withFetch({ newKeyAfter: (trouble) => trouble === "500" }),
  "new-key-after-502": () => withFetch({ newKeyAfter: (trouble) => trouble === "502" }),
  "new-key-after-504": () => withFetch({ newKeyAfter: (trouble) => trouble === "504" }),
  "new-key-with-refresh": () => withFetch({ token: randomUUID, newKeyAfter: () => true }),
  hash: () => withFetch({ keyOf: hash }),
  "hash-with-time": () => withFetch({ keyOf: hash, body: () => ({ ...book, metadata: { at: new Date() } }) }),
  axios: () => withAxios("in the call"),
  "axios-interceptor": () => withAxios("in an interceptor"),
  ky: () => withKy(),
  "ky-hook": () => withKy({ beforeRetry: [({ request }) => request.headers.set("Idempotency-Key", randomUUID())] }),
  stripe: () => withStripe(),
  "stripe-in-a-loop": () => withStripe({ maxNetworkRetries: 0 }).catch(() => withStripe({ maxNetworkRetries: 0 })),
  login,
};

for (const name of process.argv.slice(2)) await clients[name]();
