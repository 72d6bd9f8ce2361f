/** @import { Summary } from "./types.js" */
import { h } from "./dom.js";
import { duration } from "./text.js";

/**
 * chip shows how one request ended. Its words say all that its colour does.
 * @param {Summary} request
 */
export function chip(request) {
  const outcome = h(`span.chip.${request.outcome}`, {}, request.outcome.replace("-", " "));
  if (request.held) return h("span.pair", {}, outcome, h("span.chip.running", {}, "response held"));
  if (request.abandoned) return h("span.chip.lost", {}, request.executed ? "executed, client left" : "client left");
  if (request.outcome === "dropped") return h("span.chip.lost", {}, "request lost");
  if (request.lost && request.outcome !== "running") {
    const loss = request.gateway ? `${request.gateway} in its place` : "response lost";
    return h("span.pair", {}, outcome, h("span.chip.lost", {}, loss));
  }
  if (request.status) outcome.prepend(h("b", {}, request.status));
  return outcome;
}

/**
 * keyOf returns a request's key, or why it has none.
 * @param {Summary} request
 */
export function keyOf({ key, notice, keyUnread }) {
  return key ?? (notice ? "key ignored" : keyUnread ? "key not read" : "no key");
}

/** @typedef {{label: string, reason: string}} Repeat */

/**
 * repeats says, by their ids, why requests of one key executed again. It leaves out those whose reason is unknown.
 * @param {Summary[]} requests in the order in which they came
 */
export function repeats(requests) {
  /** @type {Map<number, Repeat>} */
  const found = new Map();
  /** @type {Map<string | undefined, Summary>} the execution that has the key, by operation */
  const holders = new Map();
  for (const request of requests.filter(({ executed, key }) => executed && key)) {
    const holder = holders.get(request.operation);
    if (request.scenario?.split(", ").includes("expired")) {
      const reason = "The scenario expired made the key count as too old, so the request was executed as a new one.";
      found.set(request.id, { label: "key expired", reason });
      continue;
    }
    if (holder) {
      const repeat = repeatOf(holder, request);
      if (repeat) found.set(request.id, repeat);
    } else if (holders.size > 0) {
      found.set(request.id, { label: "other operation", reason: "The key is new to this operation." });
    }
    holders.set(request.operation, request);
  }
  return found;
}

/**
 * @param {Summary} holder
 * @param {Summary} request
 * @returns {Repeat | undefined}
 */
function repeatOf(holder, request) {
  if (!holder.keyTaken || !holder.retention || !request.keyTaken) return;
  const age = Date.parse(request.keyTaken) - Date.parse(holder.keyTaken);
  const retention = holder.retention * 1000;
  if (age >= retention) {
    const reason =
      `The key had expired: #${holder.id} took it ${duration(age)} earlier by the mock's clock, and a key is kept ` +
      `for ${duration(retention)}. The contract executes such a request as a new one.`;
    return { label: "key expired", reason };
  }
  if (holder.outcome === "failed" || holder.outcome === "rejected") {
    return { label: "key released", reason: `#${holder.id} failed, and that left the key free.` };
  }
}
