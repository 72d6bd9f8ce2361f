import { $, announce } from "./dom.js";

const stored = "idemspec-token";
const field = $("#token", HTMLInputElement);

/** authorization returns the header's value, or nothing if there is no token. */
export function authorization() {
  const token = sessionStorage.getItem(stored);
  return token ? `Bearer ${token}` : "";
}

/**
 * showLock asks for the token, or stops asking.
 * @param {boolean} locked
 * @param {string} sent the authorization that was refused
 */
export function showLock(locked, sent) {
  const wasLocked = !$("#unlock").hidden;
  $("#unlock").hidden = !locked;
  $(".layout").hidden = locked;
  if (locked && !wasLocked) field.focus();
  const isWrong = locked && sent !== "" && sent === authorization();
  announce($("#wrong-token"), isWrong ? "This token is wrong. A printed one changes with each start." : "");
}

$("#unlock").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem(stored, field.value.trim());
  field.select();
  announce($("#wrong-token"), "");
  dispatchEvent(new Event("acted"));
};

// The token comes in the fragment, which is sent nowhere, and leaves the address bar at once.
function takeToken() {
  // In a form's encoding + is a space, but here it is part of the token.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (token === null) return;
  sessionStorage.setItem(stored, token);
  history.replaceState(null, "", location.pathname + location.search);
}
takeToken();
addEventListener("hashchange", takeToken);
