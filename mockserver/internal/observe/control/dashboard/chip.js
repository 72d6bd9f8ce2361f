import { h } from "./dom.js";

const label = (request) => request.outcome.replace("-", " ");

// chip shows how one request ended. Its words say all that its colour does.
export function chip(request) {
  if (request.abandoned) return h("span.chip.lost", {}, request.executed ? "executed, client left" : "client left");
  if (request.outcome === "dropped") return h("span.chip.lost", {}, "request lost");
  if (request.lost && request.outcome !== "running") {
    return h("span.pair", {}, h(`span.chip.${request.outcome}`, {}, label(request)), h("span.chip.lost", {}, "response lost"));
  }
  return h(`span.chip.${request.outcome}`, {}, request.status && h("b", {}, request.status), label(request));
}
