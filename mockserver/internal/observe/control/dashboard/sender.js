/** @import { Operation, Sample } from "./types.js" */
import { action, get, inNamespace, messageOf } from "./api.js";
import { $, say } from "./dom.js";
import { keyedFirst, Picker } from "./picker.js";
import { count } from "./text.js";

/** The mock puts this wherever the contract wants the key, so that the key can change without a new sample. */
const placeholder = "THE_KEY";

const key = $("#key", HTMLInputElement);
const target = $("#target", HTMLTextAreaElement);
const body = $("#body", HTMLTextAreaElement);
const answer = $("#answer");
const sendButton = $("#send", HTMLButtonElement);
const picker = new Picker($("#sampled"), action(load));

/** @type {Sample | undefined} the one that fills the form */
let sample;

/** @param {Operation[]} operations */
export function offer(operations) {
  // Of the bundled APIs, this one answers in words.
  const best = operations.filter(({ id, keyed }) => id === "createOrder" && keyed);
  picker.offer([...new Set([...best, ...keyedFirst(operations)])]);
}

export const clearAnswer = () => say(answer, "");

async function load() {
  const operation = picker.chosen;
  sendButton.disabled = true;
  sample = undefined;
  clearAnswer();
  if (!operation) return;
  const made = await get("sample", { operation: operation.id, key: placeholder });
  if (operation !== picker.chosen) return;
  sample = made;
  renew();
  $("#keyed").hidden = !operation.keyed;
  $("#unkeyed").hidden = operation.keyed;
  target.value = sample.target;
  body.value = sample.body;
  body.hidden = !sample.body;
  sendButton.disabled = false;
}

// crypto.randomUUID is missing where the mock is served from another machine without TLS.
function renew() {
  const digits = crypto.getRandomValues(new Uint8Array(36));
  key.value = "xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx".replace(/x/g, (_, i) => (digits[i] % 16).toString(16));
}

/**
 * newRequest makes the request that the form describes, or throws why a browser cannot send it.
 * @param {Sample} keyed the sample with the form's key
 */
function newRequest(keyed) {
  const type = keyed.headers["Content-Type"] ?? "";
  const inURL = encodeURIComponent(key.value);
  const isMultipart = type.startsWith("multipart/");
  const inBody = isMultipart ? key.value : type.includes("form") ? inURL : JSON.stringify(key.value).slice(1, -1);
  const text = body.value.replaceAll(placeholder, () => inBody);

  const path = target.value.trim().replaceAll(placeholder, () => inURL);
  if (!path.startsWith("/")) throw new Error("the path must start with a slash.");
  const headers = new Headers(inNamespace);
  for (const [name, value] of Object.entries(keyed.headers)) {
    try {
      headers.set(name, value);
    } catch {
      throw new Error(`a browser cannot put this value into the header ${name}. Use only ASCII.`);
    }
  }
  const content = isMultipart ? text.replaceAll("\n", "\r\n") : text;
  return new Request(location.origin + path, { method: keyed.method, headers, body: content || undefined });
}

async function send() {
  if (!sample || !picker.chosen) return;
  say(answer, "Sending…");
  let request;
  try {
    const keyed = await get("sample", { operation: picker.chosen.id, key: key.value });
    request = newRequest(keyed);
    // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is missing without TLS
    if (keyed.headers.Cookie) document.cookie = `${keyed.headers.Cookie}; path=/; max-age=5`;
  } catch (error) {
    say(answer, `Not sent: ${messageOf(error)}`);
    return;
  }
  try {
    const response = await fetch(request, { redirect: "manual" });
    const size = count((await response.blob()).size, "byte");
    // A page may not read a redirection, and to follow it could leave the mock.
    say(answer, response.status ? `${response.status} ${response.statusText}, ${size}` : "A redirection");
  } catch {
    say(answer, "No answer. Send it again?");
  }
}

$("#renew").onclick = renew;
$("#sender").onsubmit = action(send);
target.onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  sendButton.click();
};
