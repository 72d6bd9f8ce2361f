/** @import { Audit, Finding } from "./types.js" */
/** @import { Entry } from "./journal.js" */
import { openDetails } from "./details.js";
import { $, h, say, show } from "./dom.js";
import { journal } from "./journal.js";
import { count } from "./text.js";

const mostNotices = 20;

/** @param {Audit} audit */
export function showAudit(audit) {
  // A key that is ignored protects nothing, and the audit does not see its operation.
  const ignored = Map.groupBy(
    [...journal.requests.values()].filter(({ notice }) => notice),
    ({ operation, notice }) => `${operation} ${notice}`,
  );
  const wasUnprotected = [...ignored.values()].some((requests) => requests.some(({ executed }) => executed));
  const [tone, text] = verdict(audit, wasUnprotected);
  say($("#verdict"), text);
  $("#verdict").className = tone;
  show($("#findings"), audit.findings, { id: idOf, render: findingCard });
  show($("#notices"), [...ignored].slice(-mostNotices), {
    id: ([id]) => id,
    version: ([, requests]) => [requests.length, requests[0].version],
    render: ([id, requests]) => noticeCard(id, requests),
  });
}

/** @param {Finding} finding */
const idOf = ({ fault, level, operation }) => `${fault} ${level} ${operation}`;

/**
 * @param {Audit} audit
 * @param {boolean} wasUnprotected a request was executed though its key was ignored
 * @returns {[tone: string, text: string]}
 */
function verdict({ findings, lost, busy }, wasUnprotected) {
  const certain = findings.filter(({ provisional, upstream }) => !provisional && !upstream);
  const faults = certain.filter(({ level }) => level === "required").length;
  const warnings = certain.length - faults;
  const retried = lost.sameKey + busy.sameKey;
  if (faults) return ["required", count(faults, "fault") + (warnings ? `, ${count(warnings, "warning")}` : "")];
  if (warnings) return ["advisory", count(warnings, "warning")];
  if (findings.some(({ upstream }) => upstream)) return ["required", "The upstream is at fault, not the client"];
  if (findings.length) return ["muted", "Waiting to see whether a key comes back"];
  if (wasUnprotected) return ["advisory", "A key was ignored"];
  if (retried === 1) return ["good", "No faults. 1 retry kept its key."];
  if (retried) return ["good", `No faults. ${retried.toLocaleString("en")} retries kept their keys.`];
  if (lost.provoked + busy.provoked) return ["muted", "No retry seen yet"];
  return ["muted", "Nothing to judge until a request that takes a key goes wrong"];
}

/** @param {Finding} finding */
function findingCard(finding) {
  const { fault, level, provisional, upstream } = finding;
  const latest = finding.cases.at(-1);
  const kind = upstream ? "upstream" : provisional ? "suspected" : level === "required" ? "fault" : "warning";
  const requests = () => (latest?.requests ?? []).flatMap((id) => journal.requests.get(id) ?? []);
  const open = () => openDetails({ title: fault, requests, list: $("#findings"), item: idOf(finding) });
  const seen = latest && [h("dt", {}, "Seen"), h("dd", {}, latest.evidence)];
  return h(
    `article.finding.${provisional ? "suspected" : level}`,
    {},
    heading(kind, fault, finding.operation, finding.count, open),
    h("p", {}, finding.summary),
    h("dl", {}, seen, h("dt", {}, "Cure"), h("dd", {}, finding.cure)),
  );
}

/**
 * @param {string} id
 * @param {Entry[]} requests
 */
function noticeCard(id, requests) {
  const [{ operation = "", notice }] = requests;
  const current = () => [...journal.requests.values()].filter((r) => r.operation === operation && r.notice === notice);
  const open = () => openDetails({ title: "Key ignored", requests: current, list: $("#notices"), item: id });
  const title = heading("notice", "key ignored", operation, requests.length, open);
  return h("article.finding.advisory", {}, title, h("p", {}, notice));
}

/**
 * @param {string} kind
 * @param {string} name
 * @param {string} operation
 * @param {number} times
 * @param {() => void} open
 */
function heading(kind, name, operation, times, open) {
  return h(
    "div.line",
    {},
    h("span.kind", {}, kind),
    h("h3.mono", {}, name),
    h("span.muted", {}, `in ${operation}${times > 1 ? `, ${count(times, "time")}` : ""}`),
    h("button", { onclick: open, ariaLabel: `Show requests of ${name}` }, "Show requests"),
  );
}
