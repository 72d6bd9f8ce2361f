// Serve this folder with any static server on localhost. ?api=http://127.0.0.1:PORT names another mock.
import { send } from "./retry.js";

const api = new URLSearchParams(location.search).get("api") ?? "http://127.0.0.1:4010";
const [form, fields, status, again] = ["form", "fieldset", "#status", "#again"].map((name) => document.querySelector(name));

form.onsubmit = (event) => {
  event.preventDefault();
  // One key for one decision to pay, saved with its request before anything is sent.
  const body = JSON.stringify({ item: form.item.value, qty: form.qty.valueAsNumber });
  sessionStorage.setItem("order", JSON.stringify({ key: crypto.randomUUID(), body }));
  finishOrder();
};
again.onclick = finishOrder;

// An order that a reload cut short goes on under its own key.
if (sessionStorage.getItem("order")) finishOrder();

async function finishOrder() {
  const { key, body } = JSON.parse(sessionStorage.getItem("order"));
  fields.disabled = true; // no second click and no edit while the outcome is open
  again.hidden = true;
  status.textContent = "Paying…";

  const headers = { Authorization: "Bearer test-alice-1", "Content-Type": "application/json", "Idempotency-Key": `"${key}"` };
  const answer = await send(`${api}/orders`, { method: "POST", headers, body });
  if (!answer) {
    status.textContent = "We cannot tell yet whether you have paid. Checking again will not charge you twice.";
    again.hidden = false;
    return;
  }

  sessionStorage.removeItem("order"); // the answer is final, so the next order gets a new key
  fields.disabled = false;
  status.textContent = answer.ok ? `Paid. Your order is ${JSON.parse(answer.text).id}.` : `Not paid: ${answer.text}`;
}
