/** @import { Totals } from "./types.js" */
import { action, call, get, messageOf, namespace, Refusal } from "./api.js";
import { showAudit } from "./audit.js";
import { refreshDetails } from "./details.js";
import { $, announce, h, say, show } from "./dom.js";
import { journal } from "./journal.js";
import { showNamespaces } from "./namespaces.js";
import * as rules from "./rules.js";
import * as sender from "./sender.js";
import { duration, timeOfDay } from "./text.js";
import { clearFilters, showTimeline } from "./timeline.js";
import { authorization, showLock } from "./token.js";

const pollEvery = 400;
const documentEvery = 2000;

/** @type {[keyof Totals, string][]} */
const totalNames = [
  ["requests", "Requests"],
  ["executions", "Executions"],
  ["charges", "Charges"],
  ["replays", "Replays"],
  ["conflicts", "Conflicts"],
  ["lost", "Unanswered"],
];

const pause = $("#pause", HTMLInputElement);
let served = "";
let documentReadAt = -Infinity;

/** refresh brings the page up to date, and returns the word for how current it is. */
async function refresh() {
  if (performance.now() - documentReadAt > documentEvery) await refreshDocument();
  const [changes, audit, inForce, clock] = await Promise.all([
    get("requests", { after: String(journal.revision) }),
    get("audit"),
    get("rules"),
    get("clock"),
  ]);
  showClock(Date.parse(clock.now));
  rules.showRules(inForce);
  if (pause.checked) return "paused";
  journal.take(changes);
  showTotals(changes.totals);
  showAudit(audit);
  showTimeline(audit.findings);
  await refreshDetails();
  return "live";
}

async function refreshDocument() {
  const [{ title, operations, problem }, { kind }, names] = await Promise.all([
    get("document"),
    get("health"),
    get("namespaces"),
  ]);
  showNamespaces(names);
  document.body.dataset.kind = kind;
  const stale = problem && `The latest edit is not served, and the last good document stays: ${problem}`;
  announce($("#problem"), stale ?? "");
  say($("#title"), title);
  if (served !== JSON.stringify(operations)) {
    await rules.offer(operations, kind);
    if (kind === "mock") sender.offer(operations);
    served = JSON.stringify(operations);
  }
  documentReadAt = performance.now();
}

/** @param {Totals} totals */
function showTotals(totals) {
  show($("#totals"), totalNames, {
    id: ([name]) => name,
    version: ([name]) => totals[name],
    render: ([name, label]) => {
      const figure = h("dd", {}, totals[name].toLocaleString("en"));
      return h(`div.${name}.${totals[name] ? "" : "zero"}`, {}, h("dt", {}, label), figure);
    },
  });
}

/** @param {number} now */
function showClock(now) {
  const ahead = now - Date.now();
  say($("#now"), timeOfDay(now));
  say($("#ahead"), ahead > 60_000 ? `${duration(ahead + 30_000)} ahead` : "");
}

/** update refreshes the page, and says in its header whether that worked. */
async function update() {
  const sent = authorization();
  let state;
  let refusal = "";
  try {
    state = await refresh();
  } catch (error) {
    state = !(error instanceof Refusal) ? "offline" : error.status === 401 ? "locked" : "refused";
    if (state === "refused") refusal = messageOf(error);
  }
  announce($("#refusal"), refusal);
  say($("#link"), state);
  $("#link").className = state;
  showLock(state === "locked", sent);
}

async function poll() {
  for (;;) {
    const { promise: due, resolve } = Promise.withResolvers();
    addEventListener("acted", resolve);
    if (!document.hidden) await update();
    setTimeout(resolve, pollEvery);
    await due;
    removeEventListener("acted", resolve);
  }
}

async function reset() {
  await call("POST", "reset");
  pause.checked = false;
  clearFilters();
  sender.clearAnswer();
  documentReadAt = -Infinity; // the namespaces, and a proxy's routes, are gone too
}

for (const button of $(".clock").querySelectorAll("button")) {
  button.hidden = Boolean(namespace); // all namespaces share the clock
  button.onclick = action(() => call("POST", "clock", { advance: button.dataset.advance }));
}
$("#reset").onclick = action(reset);
pause.onchange = () => dispatchEvent(new Event("acted"));
$("#address").textContent = location.origin;
poll();
