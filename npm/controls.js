const { randomUUID } = require("node:crypto");

/** @import * as types from "./index" */

/**
 * @param {string} url
 * @param {string | undefined} token
 * @param {Record<string, string>} headers
 */
function caller(url, token, headers) {
  /**
   * @param {string} method
   * @param {string} path
   * @param {object} [body]
   */
  return async (method, path, body) => {
    const response = await fetch(`${url}/_idemspec/${path}`, {
      method,
      headers: token ? { ...headers, Authorization: `Bearer ${token}` } : headers,
      body: body && JSON.stringify(body),
    }).catch((cause) => {
      throw new Error(`Nothing answers at ${url}. Start idemspec mock or idemspec proxy there.`, { cause });
    });
    const answer = await response.json().catch(() => null);
    if (response.ok && answer) return answer;
    throw new Error(`idemspec: ${answer?.error ?? `${url} is no mock and no proxy: it answered ${response.status}`}`);
  };
}

/**
 * @param {string} url
 * @param {ReturnType<typeof caller>} call
 * @returns {Omit<types.Controls, "dashboard">}
 */
function controls(url, call) {
  return {
    url,
    addRule: (rule) => call("POST", "rules", typeof rule === "string" ? { scenario: rule } : rule),
    setData: async (things) => void (await call("PUT", "data", things)),
    clearRules: async () => void (await call("DELETE", "rules")),
    reset: async () => void (await call("POST", "reset")),
    findings: async ({ since = "reset" } = {}) => (await call("GET", `audit?since=${since}`)).findings,
    requests: async () => (await call("GET", "requests")).requests,
    totals: async () => (await call("GET", "requests")).totals,
  };
}

/** @type {typeof types.connect} */
function connect(address, { token = process.env.IDEMSPEC_TOKEN } = {}) {
  const url = address.replace(/\/+$/, "");
  return {
    ...controls(url, caller(url, token, {})),
    dashboard: `${url}/_idemspec/`,
    namespace(name = randomUUID()) {
      if (!/^[ -~]{1,200}$/.test(name)) {
        throw new Error(`The namespace ${JSON.stringify(name)} must have 1 to 200 printable ASCII characters.`);
      }
      const headers = { "Idemspec-Namespace": name };
      const call = caller(url, token, headers);
      return {
        ...controls(url, call),
        name,
        headers,
        dashboard: `${url}/_idemspec/?${new URLSearchParams({ namespace: name })}`,
        remove: async () => void (await call("DELETE", "namespace")),
      };
    },
  };
}

module.exports = { connect };
