import { namespace } from "./api.js";
import { $, say } from "./dom.js";

const select = $("#namespace", HTMLSelectElement);
let listed = "";

/** @param {string[]} names */
export function showNamespaces(names) {
  // An open list must not change under the pointer.
  if (listed === JSON.stringify(names) || document.activeElement === select) return;
  listed = JSON.stringify(names);
  const all = namespace && !names.includes(namespace) ? [namespace, ...names] : names;
  select.replaceChildren(new Option("No namespace", ""), ...all.map((name) => new Option(name, name)));
  select.value = namespace ?? "";
  select.hidden = all.length === 0;
  say($("#reset"), all.length > 0 && !namespace ? "Reset all" : "Reset");
}

// The page shows one namespace, which its address names, so that a test's report can link to it.
select.onchange = () => {
  location.search = select.value && new URLSearchParams({ namespace: select.value }).toString();
};
