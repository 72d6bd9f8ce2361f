import { chip } from "./chip.js";
import { openDetails } from "./details.js";
import { $, count, duration, h, say, show, timeOfDay } from "./dom.js";

const page = 50;
const longestTrack = 6;

let latest, shown = page, drawn;

export function showTimeline(journal, findings) {
  latest = { journal, findings };
  const flags = flagsByGroup(journal, findings);
  const search = $("#search").value.trim().toLowerCase(), reads = $("#reads").checked;
  const state = JSON.stringify([journal.version, [...flags], search, reads, shown]);
  if (state === drawn) return;
  drawn = state;

  const groups = [...journal.groups.values()].filter((group) => matches(group, search, reads)).reverse();
  show($("#timeline"), groups.slice(0, shown), (group) => group.id,
    (group) => JSON.stringify([group.version, flags.get(group.id)]), (group) => row(group, flags.get(group.id) ?? {}));

  $("#welcome").hidden = journal.groups.size > 0;
  $("#more").hidden = journal.groups.size === 0 || (groups.length > 0 && groups.length <= shown);
  $("#more button").hidden = groups.length <= shown;
  say($("#more span"), groups.length ? `The latest ${shown} of ${count(groups.length, "row")}.`
    : search ? "Nothing matches." : "So far there are only reads.");
}

function flagsByGroup(journal, findings) {
  const flags = new Map();
  for (const { fault, level, provisional, cases } of findings) {
    for (const { requests } of provisional ? [] : cases) {
      const group = journal.requests.get(requests.at(-1))?.group;
      flags.set(group, { ...flags.get(group), [fault]: level });
    }
  }
  return flags;
}

function matches(group, search, reads) {
  for (const { key, method, path, operation, outcome, status, lost } of group.requests.values()) {
    if (outcome === "served" && !reads) continue;
    if (!search || [key, method, path, operation, status, outcome, lost && "lost"].filter(Boolean).join(" ").toLowerCase().includes(search)) return true;
  }
  return false;
}

function row(group, flags) {
  const requests = [...group.requests.values()].sort((a, b) => a.at - b.at || a.id - b.id);
  const [first] = requests;
  const executions = requests.filter((request) => request.executed).length;
  const unknown = requests.some((request) => request.outcome === "unknown");
  const charges = requests.reduce((sum, request) => sum + (request.charged ?? 0), 0);
  const title = group.key ? `Key ${group.key}` : "A request without a key";
  return h("li", {}, h("button.row", { onclick: () => openDetails(title, requests.map((request) => request.id)) },
    h("time.muted", {}, timeOfDay(requests.at(-1).at)),
    h("span.who", {},
      h("span.route", { title: first.operation ?? "" }, h("b", {}, first.method), ` ${first.path}`),
      h("span.key.mono.muted", { title: group.key ?? "" }, group.key ?? "no key")),
    h("span.track", {}, track(requests), Object.entries(flags).map(([fault, level]) => h(`span.flag.${level}`, {}, fault))),
    h(`span.bill.${executions ? "" : "muted"}`, {}, h("span", {}, count(executions, "execution") + (unknown ? " or more" : "")), h("span.muted.mock-only", {}, count(charges, "charge")))));
}

// track strings a key's requests together, with the wait before each. Of very many it shows the ends.
function track(requests) {
  const skipped = Math.max(requests.length - longestTrack, 0), head = longestTrack / 2;
  return requests.flatMap((request, i) => {
    if (i >= head && i < head + skipped) return [];
    if (i === 0) return chip(request);
    const before = requests[i - 1], wait = request.at - before.at - before.duration;
    const overlaps = wait < -1 || !before.end;
    const gap = skipped && i === head + skipped ? `${skipped.toLocaleString("en")} more` : overlaps ? "meanwhile" : duration(wait);
    return h("span.step", {}, h("span.gap", {}, gap), chip(request));
  });
}

const redraw = () => latest && showTimeline(latest.journal, latest.findings);
$("#filters").oninput = redraw;
$("#more button").onclick = () => {
  shown += 4 * page;
  redraw();
};

$("#timeline").onkeydown = (event) => {
  const item = event.target.closest("li"), list = event.currentTarget;
  const next = { ArrowDown: item.nextSibling, ArrowUp: item.previousSibling, Home: list.firstChild, End: list.lastChild }[event.key];
  if (!next) return;
  event.preventDefault();
  next.firstChild.focus();
};
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  $("#search").focus();
});
