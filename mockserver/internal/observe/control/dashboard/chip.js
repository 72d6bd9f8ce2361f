import { h } from "./dom.js";

const label = (request) => request.outcome.replace("-", " ");

// chip shows how one request ended. Its words say all that its colour does.
export function chip(request) {
  const outcome = h(`span.chip.${request.outcome}`, {}, label(request));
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
