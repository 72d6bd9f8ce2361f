import { $, announce } from "./dom.js";

export const namespace = new URLSearchParams(location.search).get("namespace");
export const inNamespace = namespace ? { "Idemspec-Namespace": namespace } : {};

export const useToken = (token) => sessionStorage.setItem("idemspec-token", token);

// The token comes in the fragment, which is sent nowhere, and leaves the address bar at once.
function takeToken() {
  if (!location.hash.startsWith("#token=")) return;
  useToken(decodeURIComponent(location.hash.slice("#token=".length)));
  history.replaceState(null, "", location.pathname + location.search);
}
takeToken();
addEventListener("hashchange", takeToken);

export async function call(method, path, body) {
  const token = sessionStorage.getItem("idemspec-token");
  const headers = { ...inNamespace, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { method, headers, body: body && JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

export const get = (path) => call("GET", path);

// action makes an event handler that shows its error, and has the page catch up afterwards.
export const action = (handle) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  try {
    await handle(event);
    announce($("#error"), "");
  } catch (error) {
    announce($("#error"), error.message);
  }
  dispatchEvent(new Event("acted"));
};
