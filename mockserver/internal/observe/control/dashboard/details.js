import { action, get } from "./api.js";
import { chip } from "./chip.js";
import { $, count, duration, h } from "./dom.js";

const most = 30;

// openDetails shows requests one under the other, each with its place on a common time axis.
export const openDetails = (title, ids) => action(async () => {
  const chosen = ids.length > most ? [ids[0], ...ids.slice(1 - most)] : ids;
  const requests = await Promise.all(chosen.map((id) => get(`requests/${id}`)));
  for (const request of requests) request.at = Date.parse(request.start);
  const from = Math.min(...requests.map(({ at }) => at));
  const span = Math.max(...requests.map(({ at, duration }) => at + duration)) - from || 1;
  $("#details h2").textContent = ids.length > most ? `${title}: the first and the latest of ${count(ids.length, "request")}` : title;
  $("#details ol").replaceChildren(...requests.map((request, i) => item(request, requests[i - 1], from, span)));
  $("#details").showModal();
})();

function item(request, previous, from, span) {
  const bar = h(`span.${request.lost || request.abandoned ? "lost" : request.outcome}`);
  bar.style.marginLeft = `${((request.at - from) / span) * 99}%`;
  bar.style.width = `${(request.duration / span) * 99}%`;
  const facts = [
    `at +${duration(request.at - from)}`,
    request.end && `took ${duration(request.duration)}`,
    request.charged && count(request.charged, "charge"),
    request.result && `result ${request.result}`,
    request.retryAfter && `Retry-After: ${request.retryAfter}`,
    request.scenario && `scenario ${request.scenario}`,
    request.key ? request.key !== previous?.key && `key ${request.key}` : "no key",
    request.site && `from ${request.site}`,
  ];
  return h("li", {},
    h("div.line", {}, h("b.muted", {}, `#${request.id}`), h("span.route", {}, h("b", {}, request.method), ` ${request.target}`), chip(request)),
    h("div.axis", {}, bar),
    h("p.muted", {}, facts.filter(Boolean).join(" · ")),
    request.message && h("p", {}, request.message),
    request.differences ? differences(request) : body(request, previous));
}

function body(request, previous) {
  if (!request.body) return request.bodySize > 0 && h("p.muted", {}, `A body of ${count(request.bodySize, "byte")}, not shown.`);
  return request.body !== previous?.body && h("pre.mono", { tabIndex: 0 }, request.body);
}

function differences({ id, conflictsWith, differences }) {
  const side = (tag, value) => h("td", {}, value ? h(`${tag}.mono`, {}, value) : h("i.muted", {}, "absent"));
  return h("table", {},
    h("tr", {}, ["Field that differs", `In #${conflictsWith}`, `In #${id}`].map((name) => h("th", { scope: "col" }, name))),
    differences.map(({ field, first, second }) => h("tr", {}, h("td.mono", {}, field), side("del", first), side("ins", second))));
}

$("#details").onclick = (event) => event.target === event.currentTarget && event.target.close();
