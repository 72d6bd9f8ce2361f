import { action, call, get, namespace, useToken } from "./api.js";
import { showAudit } from "./audit.js";
import { $, announce, duration, h, say, show, timeOfDay } from "./dom.js";
import { Journal } from "./journal.js";
import { showNamespaces } from "./namespaces.js";
import * as rules from "./rules.js";
import * as sender from "./sender.js";
import { showTimeline } from "./timeline.js";

const pollEvery = 400;
const documentEvery = 2000;
const totals = { requests: "Requests", executions: "Executions", charges: "Charges", replays: "Replays", conflicts: "Conflicts", lost: "Unanswered" };

const journal = new Journal();
let served = "", documentReadAt = -Infinity;

async function refresh() {
  if (performance.now() - documentReadAt > documentEvery) await refreshDocument();
  const [changes, audit, inForce, clock] = await Promise.all([`requests?after=${journal.revision}`, "audit", "rules", "clock"].map(get));
  showClock(Date.parse(clock.now));
  rules.showRules(inForce);
  if ($("#pause").checked) return;
  journal.take(changes);
  show($("#totals"), Object.keys(totals), (name) => name, (name) => changes.totals[name], (name) =>
    h(`div.${name}.${changes.totals[name] ? "" : "zero"}`, {}, h("dt", {}, totals[name]), h("dd", {}, changes.totals[name].toLocaleString("en"))));
  showAudit(audit);
  showTimeline(journal, audit.findings);
}

async function refreshDocument() {
  const [{ title, operations, problem }, { kind }, names] =
    await Promise.all(["document", "health", "namespaces"].map(get));
  showNamespaces(names);
  document.body.dataset.kind = kind;
  announce($("#problem"), problem ? `The latest edit is not served, and the last good document stays: ${problem}` : "");
  say($("#title"), title);
  if (served !== JSON.stringify(operations)) {
    await rules.offer(operations, kind);
    if (kind === "mock") sender.offer(operations);
    served = JSON.stringify(operations);
  }
  documentReadAt = performance.now();
}

function showClock(now) {
  const ahead = now - Date.now();
  say($("#now"), timeOfDay(now));
  say($("#ahead"), ahead > 60_000 ? `${duration(ahead + 30_000)} ahead` : "");
}

function showLink(error) {
  const state = !error ? "live" : error.status === 401 ? "locked" : error.status ? "refused" : "offline";
  if (state === "refused" || $("#link").className === "refused") announce($("#error"), state === "refused" ? error.message : "");
  say($("#link"), state);
  $("#link").className = state;
  $("#unlock").hidden = state !== "locked";
}

async function poll() {
  for (;;) {
    const acted = Promise.withResolvers();
    addEventListener("acted", acted.resolve);
    if (!document.hidden) await refresh().then(() => showLink(), showLink);
    setTimeout(acted.resolve, pollEvery);
    await acted.promise;
    removeEventListener("acted", acted.resolve);
  }
}

for (const button of document.querySelectorAll("[data-advance]")) {
  button.hidden = Boolean(namespace); // all namespaces share the clock
  button.onclick = action(() => call("POST", "clock", { advance: button.dataset.advance }));
}
$("#reset").onclick = action(() => call("POST", "reset"));
$("#unlock").onsubmit = action(() => useToken($("#token").value.trim()));
$("#address").textContent = location.origin;
poll();
