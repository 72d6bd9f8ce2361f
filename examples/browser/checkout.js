// Serve this folder with any static server on localhost. ?api=http://127.0.0.1:PORT names another mock.
import { send } from "./retry.js";

const api = new URLSearchParams(location.search).get("api") ?? "http://127.0.0.1:4010";
// This API keeps a key for 24 hours. After that, a retry would be a second order.
const safeToRetryFor = 23 * 60 * 60 * 1000;

/**
 * One decision to pay. It is saved before anything is sent, where a reload and other tabs find it, and it stays until
 * the user starts a new order. So no second click, however late, can pay again.
 *
 * @typedef {{ key: string, item: string, qty: number, deadline: number, outcome?: string }} Order
 */

/** @returns {Order | null} */
const savedOrder = () => JSON.parse(localStorage.getItem("order") ?? "null");
/** @param {Order} order */
const save = (order) => localStorage.setItem("order", JSON.stringify(order));
/** @param {Order} order */
const isOpen = (order) => !order.outcome && Date.now() < order.deadline;

const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const fields = /** @type {HTMLFieldSetElement} */ (document.querySelector("fieldset"));
const status = /** @type {HTMLElement} */ (document.querySelector("#status"));
const again = /** @type {HTMLButtonElement} */ (document.querySelector("#again"));
const startOver = /** @type {HTMLButtonElement} */ (document.querySelector("#new"));
let paying = false;

form.onsubmit = (event) => {
  event.preventDefault();
  if (!savedOrder()) {
    const [item, qty] = [form.item.value, form.qty.valueAsNumber];
    save({ key: crypto.randomUUID(), item, qty, deadline: Date.now() + safeToRetryFor });
  }
  finishOrder();
};
again.onclick = finishOrder;
startOver.onclick = () => {
  const order = savedOrder();
  if (order && !isOpen(order)) localStorage.removeItem("order");
  show();
};
addEventListener("storage", show); // another tab has changed the order
finishOrder();

async function finishOrder() {
  paying = true;
  show();
  // One tab asks at a time, and the others then find its outcome.
  await navigator.locks.request("order", async () => {
    const order = savedOrder();
    if (order && isOpen(order)) await pay(order);
  });
  paying = false;
  show();
}

/** @param {Order} order */
async function pay(order) {
  const headers = {
    Authorization: "Bearer test-alice-1",
    "Content-Type": "application/json",
    "Idempotency-Key": `"${order.key}"`,
  };
  const body = JSON.stringify({ item: order.item, qty: order.qty });
  const answer = await send(`${api}/orders`, { method: "POST", headers, body }, order.deadline);
  if (!answer) return;
  const outcome = answer.status === 201 ? `Paid. Your order is ${answer.body.id}.` : `Not paid: ${answer.body.detail}`;
  if (savedOrder()?.key === order.key) save({ ...order, outcome });
}

function show() {
  const order = savedOrder();
  fields.disabled = order !== null;
  again.disabled = !order || !isOpen(order) || paying;
  startOver.disabled = !order || isOpen(order);
  status.textContent = order ? describe(order) : "";
  if (order) [form.item.value, form.qty.value] = [order.item, order.qty];
}

/** @param {Order} order */
function describe(order) {
  if (order.outcome) return order.outcome;
  if (!isOpen(order)) {
    return "We could not find out whether you have paid, and it is too late to ask. Look at your orders first.";
  }
  if (paying) return "Paying…";
  const deadline = new Date(order.deadline).toLocaleString();
  return `We cannot tell yet whether you have paid. Until ${deadline}, checking again will not charge you twice.`;
}
