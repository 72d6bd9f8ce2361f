/** @import { Kind, Operation, Rule } from "./types.js" */
import { action, call, get, unlessGone } from "./api.js";
import { $, announce, h, show } from "./dom.js";
import { keyedFirst, Picker } from "./picker.js";
import { count, timeOfDay } from "./text.js";

const everyRequest = "*";
/** The scenarios that are about a key, and so cannot happen without one. */
const needKey = ["in-progress", "expired"];

const switches = $("#switches");
const when = $("#when", HTMLSelectElement);
const amount = $("#amount", HTMLInputElement);
const picker = new Picker($("#steered"), showSwitches);

/** @type {Rule[]} */
let inForce = [];
/** @type {Kind} */
let kind = "mock";
/** Clicks are handled one after the other, so that each finds the rules as the last one left them. */
let clicks = Promise.resolve();

/**
 * @param {Operation[]} operations
 * @param {Kind} served
 */
export async function offer(operations, served) {
  kind = served;
  // A proxy offers again whenever it sees a new route. The switches stay, and so does the focus.
  if (!switches.firstChild) {
    const scenarios = await get("scenarios");
    switches.append(...scenarios.filter(({ name }) => name !== "none" && name !== "once").map(newSwitch));
  }
  const withKey = { id: "", label: "any operation with a key", keyed: true };
  const hasKeys = operations.some(({ keyed }) => keyed);
  const any = { id: kind === "sink" ? "" : everyRequest, label: "any request, reads too", keyed: hasKeys };
  const isKeyless = kind === "mock" && !hasKeys;
  picker.offer([...(isKeyless || kind === "sink" ? [any] : [withKey, any]), ...keyedFirst(operations)]);
  const advice =
    "No operation of this document takes a key, so every retry executes again. Declare the key in the document, " +
    "or start the mock with --profile core to give every POST one.";
  announce($("#keyless"), isKeyless ? advice : "");
}

/** @param {{name: string, summary: string}} scenario */
function newSwitch({ name, summary }) {
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    if (event.detail > 1) return; // a double click means one
    const rule = newRule(name);
    clicks = clicks.then(() => action(() => toggle(rule))());
  };
  const words = h("span", {}, h("b", {}, name), h("span.muted", {}, summary));
  return h("button.switch", { name, role: "switch", onclick }, words);
}

/** @param {string} scenario */
function newRule(scenario) {
  const n = amount.valueAsNumber;
  const limit = { next: { next: n }, perKey: { perKey: n }, share: { share: n / 100 } }[when.value];
  return { scenario, operation: picker.chosen?.id ?? "", combine: true, ...limit };
}

/** @param {{scenario: string, operation: string}} wanted */
async function toggle(wanted) {
  const on = rulesFor(await get("rules"), wanted.scenario, wanted.operation);
  if (on.length > 0) await Promise.all(on.map(remove));
  else if (amount.reportValidity()) await call("POST", "rules", wanted);
}

/**
 * @param {Rule[]} rules
 * @param {string} name
 * @param {string} operation
 */
function rulesFor(rules, name, operation) {
  return rules.filter(
    (rule) => (rule.operation ?? "") === operation && rule.scenario.split(/\s*[,;=]\s*/).includes(name),
  );
}

/** @param {Rule} rule */
const remove = (rule) => call("DELETE", `rules/${rule.id}`).catch(unlessGone);

/** @param {Rule[]} rules */
export function showRules(rules) {
  inForce = rules;
  showSwitches();
  show($("#rules"), rules, { id: ({ id }) => id, render: item });
}

/** showSwitches shows the rules of the chosen operation. */
function showSwitches() {
  for (const button of switches.querySelectorAll("button")) {
    const isOn = rulesFor(inForce, button.name, picker.chosen?.id ?? "").length > 0;
    button.ariaChecked = String(isOn);
    button.disabled = !isOn && kind === "mock" && !picker.chosen?.keyed && needKey.includes(button.name);
    button.title = button.disabled ? "This needs an operation that takes a key." : "";
  }
}

/** @param {Rule} rule */
function item(rule) {
  const ahead = inForce.find(({ id }) => id === rule.behind);
  const waits = ahead && h("span.waits", {}, `Waits while ${ahead.scenario} takes the requests.`);
  return h(
    "li",
    {},
    h("span", {}, h("b", {}, rule.scenario), " ", reach(rule), waits),
    h("button", { onclick: action(() => remove(rule)), ariaLabel: `End the rule ${rule.scenario}` }, "End"),
  );
}

/** @param {Rule} rule */
function reach({ operation, contains, skip = 0, skipped = 0, next, share, perKey, applied, holding, expires }) {
  return [
    next ? `for ${count(next - applied, "more request")}` : share || perKey ? "for requests" : "for every request",
    operation ? operation !== everyRequest && ` of ${operation}` : kind !== "sink" && " of an operation with a key",
    contains && ` with “${contains}”`,
    skip > skipped && `, after ${count(skip - skipped, "request")}`,
    share && `, ${Number((share * 100).toFixed(2))}% of the time`,
    perKey && `, at most ${perKey === 1 ? "once" : `${perKey} times`} a key`,
    expires && `, until ${timeOfDay(Date.parse(expires))}`,
    !next && applied > 0 && ` (${applied.toLocaleString("en")} so far)`,
    holding && `; holding ${count(holding, "answer")}`,
  ]
    .filter(Boolean)
    .join("");
}

$("#scope").onsubmit = (event) => event.preventDefault();
when.onchange = () => {
  const isShare = when.value === "share";
  amount.disabled = when.value === "always";
  amount.max = isShare ? "100" : "";
  amount.value = isShare ? "25" : "1";
};
