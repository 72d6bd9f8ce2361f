// Serves the checkout example, and says at /namespace which one a request named.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename } from "node:path";

export const server = createServer(async (request, response) => {
  const name = basename(new URL(request.url ?? "/", "http://localhost").pathname) || "index.html";
  response.setHeader("Content-Type", name.endsWith(".js") ? "text/javascript" : "text/html");
  response.setHeader("Access-Control-Allow-Origin", "*");
  if (name === "namespace") response.end(request.headers["idemspec-namespace"] ?? "none");
  else response.end(await readFile(`checkout/${name}`).catch(() => ""));
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(null)));

export const pages = `http://localhost:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
console.log(`Pages on ${pages}`);
