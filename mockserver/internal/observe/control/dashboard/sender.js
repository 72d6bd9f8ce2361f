import { action, get, inNamespace } from "./api.js";
import { $, say } from "./dom.js";
import { fillOperations } from "./rules.js";

// The mock puts this wherever the contract wants the key, so that the key can change without a new sample.
const placeholder = "THE_KEY";
const form = $("#sender").elements;

const sampleWith = (key) => get(`sample?${new URLSearchParams({ operation: form.operation.value, key })}`);

export function offer(operations) {
  const isFirst = !form.operation.value;
  fillOperations(form.operation, operations);
  // Of the bundled APIs, this one answers in words.
  if (isFirst && operations.some(({ id }) => id === "createOrder")) form.operation.value = "createOrder";
  if (operations.length) choose();
}

const choose = action(async () => {
  renew();
  say(form.answer, "");
  const { body } = await sampleWith(placeholder);
  Object.assign(form.body, { value: body, hidden: !body });
});

// crypto.randomUUID is missing where the mock is served from another machine without TLS.
function renew() {
  const digits = crypto.getRandomValues(new Uint8Array(36));
  form.key.value = "xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx".replace(/x/g, (_, i) => (digits[i] % 16).toString(16));
}

async function send() {
  const { method, target, headers } = await sampleWith(form.key.value);
  let body = form.body.value.replaceAll(placeholder, () => form.key.value);
  if (headers["Content-Type"]?.startsWith("multipart/")) body = body.replaceAll("\n", "\r\n");
  if (headers.Cookie) document.cookie = `${headers.Cookie}; path=/; max-age=5`;
  say(form.answer, "Sending…");
  const response = await fetch(target, { method, headers: { ...headers, ...inNamespace }, body: body || undefined })
    .catch(() => null);
  const content = await response?.blob();
  say(form.answer, response ? `${response.status} ${response.statusText}, ${content.size.toLocaleString("en")} bytes` : "No answer. Send it again?");
}

form.operation.onchange = choose;
form.renew.onclick = renew;
$("#sender").onsubmit = action(send);
