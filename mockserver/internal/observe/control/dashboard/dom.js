/** @typedef {Node | string | number | false | null | undefined} Child */

/**
 * $ finds an element that the page is known to have.
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} selector
 * @param {new () => T} [type]
 */
export function $(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`The page has no ${selector}.`);
  return /** @type {T} */ (element);
}

/**
 * h makes an element from "tag.class". Strings among the children become text, never markup.
 * @param {string} shape
 * @param {Partial<HTMLElement> & Partial<Record<"name" | "scope" | "type", string>>} properties
 * @param {(Child | Child[])[]} children
 * @returns {HTMLElement}
 */
export function h(shape, properties, ...children) {
  const [tag, ...classes] = shape.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  for (const child of children.flat()) {
    if (child) element.append(child instanceof Node ? child : String(child));
  }
  return element;
}

/** @type {WeakMap<Element, string>} */
const versions = new WeakMap();

/** @param {Element} list */
const itemsOf = (list) => /** @type {HTMLElement[]} */ ([...list.children]);

/**
 * show keeps a list's children equal to items. An element whose item has not changed stays, and so do the focus and
 * the selection in it.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {{id: (item: T) => string | number, version?: (item: T) => unknown, render: (item: T) => HTMLElement}} view
 */
export function show(list, items, { id, version = (item) => item, render }) {
  const old = new Map(itemsOf(list).map((element) => [element.dataset.id, element]));
  const focused = itemsOf(list).find((element) => element.contains(document.activeElement));
  const wanted = items.map((item) => {
    const current = JSON.stringify(version(item));
    const kept = old.get(String(id(item)));
    if (kept && versions.get(kept) === current) return kept;
    const element = render(item);
    element.dataset.id = String(id(item));
    versions.set(element, current);
    return element;
  });
  const staying = new Set(wanted);
  for (const element of old.values()) {
    if (!staying.has(element)) element.remove();
  }
  wanted.forEach((element, i) => {
    if (list.children[i] !== element) list.insertBefore(element, list.children[i] ?? null);
  });
  if (focused && !list.contains(document.activeElement)) focusItem(list, focused.dataset.id);
}

/**
 * focusItem focuses the button of an item that show has drawn, and reports whether there is one.
 * @param {HTMLElement} list
 * @param {string | undefined} id
 */
export function focusItem(list, id) {
  const item = itemsOf(list).find((element) => element.dataset.id === id);
  const button = item?.querySelector("button");
  button?.focus({ preventScroll: true });
  return Boolean(button);
}

/**
 * Lets the arrow keys, Home and End move between the buttons of a list's items.
 * @param {HTMLElement} list
 */
export function moveByKeys(list) {
  list.addEventListener("keydown", (event) => {
    const item = document.activeElement?.closest("li");
    const next = new Map([
      ["ArrowDown", item?.nextElementSibling],
      ["ArrowUp", item?.previousElementSibling],
      ["Home", list.firstElementChild],
      ["End", list.lastElementChild],
    ]).get(event.key);
    if (!next) return;
    event.preventDefault();
    next.querySelector("button")?.focus();
  });
}

/**
 * say changes a text only if it differs, so that screen readers do not repeat it.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * announce is like say, and hides an element that has nothing to say.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function announce(element, text) {
  say(element, text);
  element.hidden = !text;
}

/**
 * route shows a whole path, which wraps before its slashes.
 * @param {string} method
 * @param {string} path
 */
export function route(method, path) {
  const segments = path.split(/(?=\/)/).flatMap((segment, i) => [i > 0 && h("wbr", {}), segment]);
  return h("span.route", {}, h("b", {}, method), " ", segments);
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.onclick = (event) => {
    if (event.target === dialog) dialog.close(); // a click on the backdrop
  };
}
