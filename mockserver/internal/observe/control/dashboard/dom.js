export const $ = (selector) => document.querySelector(selector);

// h makes an element from "tag.class". Strings among the children become text, never markup.
export function h(shape, properties, ...children) {
  const [tag, ...classes] = shape.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

// show keeps a list's children equal to items. An element whose item has not changed stays, and so do
// the focus and the selection in it.
export function show(list, items, idOf, versionOf, render) {
  const old = new Map([...list.children].map((element) => [element.itemID, element]));
  const focused = [...list.children].find((element) => element.contains(document.activeElement));
  const wanted = items.map((item) => {
    const itemID = idOf(item), version = versionOf(item), element = old.get(itemID);
    return element?.version === version ? element : Object.assign(render(item), { itemID, version });
  });
  const kept = new Set(wanted);
  for (const element of old.values()) if (!kept.has(element)) element.remove();
  wanted.forEach((element, i) => list.children[i] === element || list.insertBefore(element, list.children[i] ?? null));
  if (focused && !list.contains(document.activeElement)) {
    wanted.find((element) => element.itemID === focused.itemID)?.querySelector("button")?.focus({ preventScroll: true });
  }
}

// say changes a text only if it differs, so that screen readers do not repeat it.
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function announce(banner, text) {
  say(banner, text);
  banner.hidden = !text;
}

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function duration(ms) {
  const units = [["d", 864e5, 2], ["h", 36e5, 1], ["min", 6e4, 1], ["s", 1e3, 1], ["ms", 1, 0]];
  const [unit, size] = units.find(([, size, least]) => ms >= size * least) ?? units.at(-1);
  const value = Math.max(ms, 0) / size;
  return `${+value.toFixed(value < 10 ? 1 : 0)} ${unit}`;
}

const clockFace = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
export const timeOfDay = (ms) => clockFace.format(ms);
