import { openDetails } from "./details.js";
import { $, count, h, say, show } from "./dom.js";

export function showAudit({ findings, lost, busy }) {
  const [tone, text] = verdict(findings, lost.sameKey + busy.sameKey, lost.provoked + busy.provoked);
  say($("#verdict"), text);
  $("#verdict").className = tone;
  show($("#findings"), findings, ({ fault, level, operation }) => `${fault} ${level} ${operation}`, JSON.stringify, card);
}

function verdict(findings, retried, provoked) {
  const certain = (level) => findings.filter((f) => f.level === level && !f.provisional && !f.upstream).length;
  const faults = certain("required"), warnings = certain("advisory");
  if (faults) return ["required", count(faults, "fault") + (warnings ? `, ${count(warnings, "warning")}` : "")];
  if (warnings) return ["advisory", count(warnings, "warning")];
  if (findings.some((finding) => finding.upstream)) return ["required", "The upstream is at fault, not the client"];
  if (findings.length) return ["muted", "Waiting to see whether a key comes back"];
  if (retried) return ["good", `No faults. ${retried === 1 ? "1 retry kept its key" : `${retried.toLocaleString("en")} retries kept their keys`}.`];
  return ["muted", provoked ? "No retry seen yet" : "Nothing to judge until a request goes wrong"];
}

function card({ fault, level, operation, count: times, provisional, upstream, summary, cure, cases }) {
  const latest = cases.at(-1);
  const kind = upstream ? "upstream" : provisional ? "suspected" : level === "required" ? "fault" : "warning";
  return h(`article.finding.${provisional ? "suspected" : level}`, {},
    h("div.line", {},
      h("span.kind", {}, kind),
      h("h3.mono", {}, fault),
      h("span.muted", {}, `in ${operation}${times > 1 ? `, ${count(times, "time")}` : ""}`),
      latest && h("button", { onclick: () => openDetails(fault, latest.requests), ariaLabel: `Show the requests of ${fault}` }, "Show requests")),
    h("p", {}, summary),
    h("dl", {}, latest && [h("dt", {}, "Seen"), h("dd", {}, latest.evidence)], h("dt", {}, "Cure"), h("dd", {}, cure)));
}
