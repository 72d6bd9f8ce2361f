/** @import { Details } from "./types.js" */
/** @import { Entry } from "./journal.js" */
import { action, get, unlessGone } from "./api.js";
import { $, announce, focusItem, h, route, say, show } from "./dom.js";
import { journal } from "./journal.js";
import { chip, keyOf, repeats } from "./outcome.js";
import { count, duration } from "./text.js";

/**
 * A Subject is what the dialog shows, and the item that opened it.
 * @typedef {{title: string, requests: () => Entry[], list: HTMLElement, item: string}} Subject
 */

const most = 30;
const dialog = $("#details", HTMLDialogElement);

/** @type {Subject | undefined} */
let subject;
let drawn = "";

/**
 * openDetails shows requests one under the other, each with its place on a common time axis.
 * @param {Subject} chosen
 */
export const openDetails = (chosen) =>
  action(async () => {
    subject = chosen;
    drawn = "";
    $("#details ol").replaceChildren();
    dialog.showModal();
    await refreshDetails();
  })();

/** refreshDetails brings an open dialog up to date with the journal. */
export async function refreshDetails() {
  if (!subject || !dialog.open) return;
  const all = subject.requests();
  const chosen = all.length > most ? [all[0], ...all.slice(1 - most)] : all;
  const state = JSON.stringify([subject.item, chosen.map(({ version }) => version)]);
  if (state === drawn) return;
  drawn = state;
  const suffix = all.length > most ? `: the first and the latest of ${count(all.length, "request")}` : "";
  say($("#details h2"), subject.title + suffix);

  const answers = await Promise.all(chosen.map(({ id }) => get(`requests/${id}`).catch(unlessGone))).catch((error) => {
    drawn = "";
    throw error;
  });
  if (state === drawn) draw(answers.filter((answer) => answer !== undefined));
}

/** @param {Details[]} requests */
function draw(requests) {
  const from = Math.min(...requests.map(({ start }) => Date.parse(start)));
  const span = Math.max(...requests.map((request) => Date.parse(request.start) + request.duration)) - from || 1;
  const views = requests.map((request, i) => ({
    request,
    previous: requests[i - 1],
    offset: Date.parse(request.start) - from,
    span,
    reason: repeats(journal.inGroup(journal.requests.get(request.id)?.group ?? "")).get(request.id)?.reason,
  }));
  show($("#details ol"), views, { id: ({ request }) => request.id, render: item });
  announce($("#details > p"), requests.length > 0 ? "" : "The journal no longer has these requests.");
}

/** @param {{request: Details, previous?: Details, offset: number, span: number, reason?: string}} view */
function item({ request, previous, offset, span, reason }) {
  const bar = h(`span.${request.lost || request.abandoned ? "lost" : request.outcome}`, {});
  bar.style.marginLeft = `${(offset / span) * 99}%`;
  bar.style.width = `${(request.duration / span) * 99}%`;
  const facts = [
    `at +${duration(offset)}`,
    request.end && `took ${duration(request.duration)}`,
    request.charged && count(request.charged, "charge"),
    request.result && `result ${request.result}`,
    request.retryAfter && `Retry-After: ${request.retryAfter}`,
    request.scenario && `scenario ${request.scenario}`,
    request.key ? request.key !== previous?.key && `key ${request.key}` : keyOf(request),
    request.site && `from ${request.site}`,
  ];
  const number = h("b.muted", {}, `#${request.id}`);
  return h(
    "li",
    {},
    h("div.line", {}, number, route(request.method, request.target), chip(request)),
    h("div.axis", {}, bar),
    h("p.muted", {}, facts.filter(Boolean).join(" · ")),
    [reason, request.notice].map((text) => text && h("p.note", {}, text)),
    request.message && h("p.message", {}, request.message),
    request.outcome === "conflict" && differences(request),
    !request.differences && requestBody(request, previous),
    responseBody(request, previous),
  );
}

/**
 * @param {string} name
 * @param {string} caption
 * @param {string} text
 */
function figure(name, caption, text) {
  return h(`figure.${name}`, {}, h("figcaption.muted", {}, caption), h("pre.mono", { tabIndex: 0 }, text));
}

/**
 * @param {Details} request
 * @param {Details} [previous]
 */
function requestBody({ body, bodySize }, previous) {
  if (!body) return bodySize > 0 && h("p.muted", {}, `A body of ${count(bodySize, "byte")}, not shown.`);
  return body !== previous?.body && figure("request", "Request", body);
}

/**
 * @param {Details} request
 * @param {Details} [previous]
 */
function responseBody({ response, status, lost, abandoned, held }, previous) {
  if (!response || !status) return null;
  const fate = held ? ", still held back" : lost || abandoned ? ", which the client did not get" : "";
  const wasSeen = previous && !previous.lost && !previous.abandoned;
  if (response === previous?.response && wasSeen && !fate) return null;
  return figure("response", `Response ${status}${fate}`, response);
}

/** @param {Details} request */
function differences({ id, conflictsWith, differences, moreDifferences }) {
  if (!conflictsWith) {
    return h("p.note", {}, "No fields can be compared: the request that took this key is not in the journal.");
  }
  if (!differences) {
    return h("p.note", {}, `It differs from #${conflictsWith} in no field that the journal has kept.`);
  }
  /**
   * @param {string} tag
   * @param {string} value
   */
  const side = (tag, value) => h("td", {}, value ? h(`${tag}.mono`, {}, value) : h("i.muted", {}, "absent"));
  const names = ["Field that differs", `In #${conflictsWith}`, `In #${id}`];
  const heads = names.map((name) => h("th", { scope: "col" }, name));
  const rows = differences.map(({ field, first, second }) =>
    h("tr", {}, h("td.mono", {}, field), side("del", first), side("ins", second)),
  );
  return [
    h("table", {}, h("tr", {}, heads), rows),
    moreDifferences && h("p.note", {}, `And ${count(moreDifferences, "more field")}, not shown.`),
  ];
}

// The browser gives the focus back only to the very element that had it, which an update may have replaced.
dialog.onclose = () => {
  if (subject && !dialog.open && !focusItem(subject.list, subject.item)) $("#search").focus();
};
