/** @import { Answers } from "./types.js" */
import { $, announce } from "./dom.js";
import { authorization } from "./token.js";

export const namespace = new URLSearchParams(location.search).get("namespace");

/** @type {Record<string, string>} */
export const inNamespace = namespace ? { "Idemspec-Namespace": asHeader(namespace) } : {};

/** A Refusal is an error that the control API has answered with. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * asHeader spells a text in UTF-8. As it stands, fetch would refuse any character beyond Latin-1.
 * @param {string} text
 */
function asHeader(text) {
  return String.fromCharCode(...new TextEncoder().encode(text.replace(/\p{Cc}/gu, " ")));
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<unknown>}
 */
export async function call(method, path, body) {
  const headers = new Headers(inNamespace);
  if (authorization()) headers.set("Authorization", asHeader(authorization()));
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.error, response.status);
  return answer;
}

/**
 * @template {keyof Answers} Path
 * @param {Path} path
 * @param {Record<string, string>} [query]
 */
export function get(path, query) {
  return /** @type {Promise<Answers[Path]>} */ (call("GET", query ? `${path}?${new URLSearchParams(query)}` : path));
}

/**
 * unlessGone passes over a 404, which says that a rule has ended or a request is forgotten.
 * @param {unknown} error
 */
export function unlessGone(error) {
  if (!(error instanceof Refusal && error.status === 404)) throw error;
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * action makes an event handler that shows its error, and has the page catch up afterwards.
 * @param {() => unknown} handle
 * @returns {(event?: Event) => Promise<void>}
 */
export const action = (handle) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  try {
    announce($("#error"), "");
    await handle();
  } catch (error) {
    announce($("#error"), messageOf(error));
  }
  dispatchEvent(new Event("acted"));
};
