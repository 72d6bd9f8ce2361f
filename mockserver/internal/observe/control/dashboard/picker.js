/** @import { Operation } from "./types.js" */
import { $, h, moveByKeys, route, say } from "./dom.js";
import { count, searchFor } from "./text.js";

/**
 * A Choice is an operation, or else a set of them that has a label.
 * @typedef {Operation | {id: string, label: string, keyed: boolean}} Choice
 */

const dialog = $("#picker", HTMLDialogElement);
const search = $("#picker input", HTMLInputElement);
const list = $("#picker ul");

/** @param {Choice} choice */
const nameOf = (choice) => ("label" in choice ? choice.label : route(choice.method, choice.path));

/** A Picker is a button that opens a list of operations to search. A select would cut their long paths. */
export class Picker {
  /** @type {Choice | undefined} */
  chosen;
  /** @type {Choice[]} */
  #choices = [];
  #wasPicked = false;
  #button;
  #onChange;

  /**
   * @param {HTMLElement} button
   * @param {() => void} onChange
   */
  constructor(button, onChange) {
    this.#button = button;
    this.#onChange = onChange;
    button.onclick = () => this.#open();
  }

  /**
   * offer keeps what the user has picked if it is still there, and otherwise takes the first choice.
   * @param {Choice[]} choices
   */
  offer(choices) {
    this.#choices = choices;
    const picked = choices.find(({ id }) => this.#wasPicked && id === this.chosen?.id);
    this.#choose(picked ?? choices[0]);
  }

  /** @param {Choice | undefined} choice */
  #choose(choice) {
    this.chosen = choice;
    this.#button.replaceChildren(choice ? nameOf(choice) : "no operation");
    this.#onChange();
  }

  #open() {
    search.value = "";
    search.oninput = () => this.#draw();
    this.#draw();
    dialog.showModal();
  }

  #draw() {
    const found = searchFor(search.value);
    const matches = this.#choices.filter((choice) =>
      found("label" in choice ? choice.label : `${choice.method} ${choice.path} ${choice.id}`),
    );
    list.replaceChildren(...matches.map((choice) => this.#item(choice)));
    const operations = matches.filter((choice) => "path" in choice).length;
    say($("#picker output"), matches.length ? count(operations, "operation") : "Nothing matches.");
  }

  /** @param {Choice} choice */
  #item(choice) {
    const onclick = () => {
      dialog.close();
      this.#wasPicked = true;
      this.#choose(choice);
    };
    const facts = "path" in choice && [!choice.id.includes("/") && choice.id, choice.keyed ? "takes a key" : "no key"];
    const note = facts && h("span.muted", {}, facts.filter(Boolean).join(" · "));
    return h("li", {}, h("button", { onclick, ariaCurrent: String(choice === this.chosen) }, nameOf(choice), note));
  }
}

/**
 * keyedFirst puts the operations that take a key first, and then the other POSTs.
 * @param {Operation[]} operations
 */
export function keyedFirst(operations) {
  /** @param {Operation} operation */
  const rank = ({ keyed, method }) => (keyed ? 0 : method === "POST" ? 1 : 2);
  return operations.toSorted((a, b) => rank(a) - rank(b));
}

moveByKeys(list);
$("#picker [role=search]").onsubmit = (event) => {
  event.preventDefault();
  list.querySelector("button")?.click();
};
search.onkeydown = (event) => {
  if (event.key !== "ArrowDown") return;
  event.preventDefault();
  list.querySelector("button")?.focus();
};
