/** @import { Finding } from "./types.js" */
/** @import { Entry, Group } from "./journal.js" */
import { openDetails } from "./details.js";
import { $, h, moveByKeys, route, say, show } from "./dom.js";
import { journal } from "./journal.js";
import { chip, keyOf, repeats } from "./outcome.js";
import { count, duration, searchFor, timeOfDay } from "./text.js";

/**
 * A Mark is a finding that a group has a part in. It is flagged only on the group of the request that proved it.
 * @typedef {{fault: string, level: string, flagged: boolean}} Mark
 */

const page = 50;
const longestTrack = 6;
const list = $("#timeline");
const search = $("#search", HTMLInputElement);
const reads = $("#reads", HTMLInputElement);

/** @type {Finding[]} */
let findings = [];
let shown = page;
let drawn = "";

/** @param {Finding[]} latest */
export function showTimeline(latest) {
  findings = latest;
  draw();
}

export function clearFilters() {
  search.value = "";
  reads.checked = false;
  shown = page;
}

function draw() {
  const marks = marksByGroup();
  const query = search.value.trim();
  const state = JSON.stringify([journal.version, [...marks], query, reads.checked, shown]);
  if (state === drawn) return;
  drawn = state;

  const found = searchFor(query);
  /** @param {Group} group */
  const isWanted = ({ id, requests }) =>
    query
      ? found(wordsOf(journal.inGroup(id), marks.get(id)))
      : reads.checked || [...requests.values()].some(({ outcome }) => outcome !== "served");
  const groups = [...journal.groups.values()].filter(isWanted).reverse();
  show(list, groups.slice(0, shown), {
    id: ({ id }) => id,
    version: ({ id, version }) => [version, marks.get(id)],
    render: ({ id }) => row(id, marks.get(id)),
  });

  $("#welcome").hidden = journal.groups.size > 0;
  $("#more").hidden = journal.groups.size === 0 || (groups.length > 0 && groups.length <= shown);
  $("#more button").hidden = groups.length <= shown;
  const why = query ? "Nothing matches." : "So far there are only reads.";
  say($("#more span"), groups.length ? `The latest ${shown} of ${count(groups.length, "row")}.` : why);
}

function marksByGroup() {
  /** @type {Map<string, Mark[]>} */
  const marks = new Map();
  for (const { fault, level, provisional, cases } of findings) {
    for (const { requests } of cases) {
      for (const id of requests) {
        const group = journal.requests.get(id)?.group;
        const mark = { fault, level, flagged: !provisional && id === requests.at(-1) };
        if (group) marks.set(group, [...(marks.get(group) ?? []), mark]);
      }
    }
  }
  return marks;
}

/**
 * wordsOf returns what the filter searches.
 * @param {Entry[]} requests
 * @param {Mark[]} marks
 */
function wordsOf(requests, marks = []) {
  const words = requests.flatMap((request) => [
    keyOf(request),
    request.method,
    request.path,
    request.operation,
    request.status,
    request.gateway,
    request.outcome,
    request.result,
    request.scenario,
    request.held && "response held",
    request.abandoned && "client left",
    request.lost && (request.outcome === "dropped" ? "request lost" : "response lost"),
  ]);
  const labels = [...repeats(requests).values()].map(({ label }) => label);
  return [...words, ...labels, ...marks.map(({ fault }) => fault)].filter(Boolean).join(" ");
}

/**
 * @param {string} group
 * @param {Mark[]} marks
 */
function row(group, marks = []) {
  const requests = journal.inGroup(group);
  const [first] = requests;
  const title = first.key ? `Key ${first.key}` : `Request #${first.id}`;
  const flags = new Map(marks.filter(({ flagged }) => flagged).map(({ fault, level }) => [fault, level]));
  const button = h(
    "button.row",
    { onclick: () => openDetails({ title, requests: () => journal.inGroup(group), list, item: group }) },
    h("time.muted", {}, timeOfDay(requests[requests.length - 1].at)),
    h("span.who", {}, route(first.method, first.path), h("span.key.mono.muted", {}, keyOf(first))),
    h(
      "span.story",
      {},
      h(
        "span.track",
        {},
        track(requests),
        [...flags].map(([fault, level]) => h(`span.flag.${level}`, {}, fault)),
      ),
      results(requests),
    ),
    bill(requests),
  );
  return h("li", {}, button);
}

/**
 * track strings a key's requests together, with the wait before each. Of very many it shows the ends.
 * @param {Entry[]} requests
 */
function track(requests) {
  const skipped = Math.max(requests.length - longestTrack, 0);
  const head = longestTrack / 2;
  const reasons = repeats(requests);
  return requests.flatMap((request, i) => {
    const label = reasons.get(request.id)?.label;
    if (i >= head && i < head + skipped) return [];
    if (i === 0) return chip(request);
    const isAfterSkip = skipped > 0 && i === head + skipped;
    const gap = isAfterSkip ? `${skipped.toLocaleString("en")} more` : waitBetween(requests[i - 1], request);
    const words = isAfterSkip && label ? `${gap}, ${label}` : (label ?? gap);
    return h("span.step", {}, h(label ? "span.gap.reason" : "span.gap", {}, words), chip(request));
  });
}

/**
 * @param {Entry} before
 * @param {Entry} request
 */
function waitBetween(before, request) {
  const wait = request.at - before.at - before.duration;
  return wait < -1 || !before.end ? "meanwhile" : duration(wait);
}

/**
 * results shows the ids that a key has been answered with, of which there should be one.
 * @param {Entry[]} requests
 */
function results(requests) {
  const ids = [...new Set(requests.flatMap(({ result }) => result ?? []))];
  const text = ids.length > 3 ? `${ids.slice(0, 3).join(", ")} and ${ids.length - 3} more` : ids.join(", ");
  return text && h("span.result.muted", {}, ids.length === 1 ? "result " : "results ", h("span.mono", {}, text));
}

/** @param {Entry[]} requests */
function bill(requests) {
  const executions = requests.filter(({ executed }) => executed).length;
  const unknown = requests.some(({ outcome }) => outcome === "unknown");
  const charges = requests.reduce((sum, { charged = 0 }) => sum + charged, 0);
  return h(
    executions ? "span.bill" : "span.bill.muted",
    {},
    h("span", {}, count(executions, "execution"), unknown && " or more"),
    h("span.muted.mock-only", {}, count(charges, "charge")),
  );
}

search.oninput = draw;
reads.oninput = draw;
$("#more button").onclick = () => {
  shown += 4 * page;
  draw();
};
moveByKeys(list);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || document.activeElement?.matches("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
});
