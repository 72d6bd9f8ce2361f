import { action, call, get } from "./api.js";
import { $, count, h, show, timeOfDay } from "./dom.js";

const scope = $("#scope").elements;
let inForce = [];

const rulesFor = (name) => inForce.filter(({ scenario }) => scenario.split(/\s*[,=]\s*/).includes(name));
const remove = (rule) => call("DELETE", `rules/${rule.id}`);

export async function offer(operations, kind) {
  const scenarios = (await get("scenarios")).filter(({ name }) => name !== "none" && name !== "once");
  // A proxy offers again whenever it sees a new route. The switches stay, and so does the focus.
  if (!$("#switches").firstChild) $("#switches").append(...scenarios.map(({ name, summary }) =>
    h("button.switch", { name, role: "switch", ariaChecked: "false", onclick: action(() => toggle(name)) },
      h("span", {}, h("b", {}, name), h("span.muted", {}, summary)))));
  fillOperations(scope.operation, operations, new Option(kind === "sink" ? "any request" : "any operation with a key", ""));
}

// fillOperations lists those with a key first, and keeps the choice if it is still there.
export function fillOperations(select, operations, ...before) {
  const chosen = select.value;
  const group = (label, keyed) => h("optgroup", { label }, operations.filter((operation) => operation.keyed === keyed)
    .map(({ id, method, path }) => new Option(`${method} ${path}`, id)));
  select.replaceChildren(...before, ...[group("With a key", true), group("Without", false)].filter((list) => list.firstChild));
  if (operations.some(({ id }) => id === chosen)) select.value = chosen;
}

async function toggle(name) {
  inForce = await get("rules");
  if (rulesFor(name).length) return Promise.all(rulesFor(name).map(remove));
  if (!$("#scope").reportValidity()) return;
  const amount = scope.amount.valueAsNumber;
  const limit = { next: { next: amount }, perKey: { perKey: amount }, share: { share: amount / 100 } }[scope.when.value];
  return call("POST", "rules", { scenario: name, operation: scope.operation.value, ...limit });
}

export function showRules(rules) {
  inForce = rules;
  for (const button of $("#switches").children) button.ariaChecked = String(rulesFor(button.name).length > 0);
  show($("#rules"), rules, ({ id }) => id, JSON.stringify, (rule) => h("li", {},
    h("span", {}, h("b", {}, rule.scenario), " ", reach(rule)),
    h("button", { onclick: action(() => remove(rule)), ariaLabel: `End the rule ${rule.scenario}` }, "End")));
}

function reach({ operation, contains, skip, skipped = 0, next, share, perKey, applied, holding, expires }) {
  return [
    next ? `for ${count(next - applied, "more request")}` : share || perKey ? "for requests" : "for every request",
    operation && operation !== "*" && ` of ${operation}`,
    contains && ` with “${contains}”`,
    skip > skipped && `, after ${count(skip - skipped, "request")}`,
    share && `, ${+(share * 100).toFixed(2)}% of the time`,
    perKey && `, at most ${perKey === 1 ? "once" : `${perKey} times`} a key`,
    expires && `, until ${timeOfDay(Date.parse(expires))}`,
    !next && applied > 0 && ` (${applied.toLocaleString("en")} so far)`,
    holding && `; holding ${count(holding, "answer")}`,
  ].filter(Boolean).join("");
}

$("#scope").onsubmit = (event) => event.preventDefault();
scope.when.onchange = () => {
  const isShare = scope.when.value === "share";
  Object.assign(scope.amount, { disabled: scope.when.value === "always", max: isShare ? 100 : "", value: isShare ? 25 : 1 });
};
