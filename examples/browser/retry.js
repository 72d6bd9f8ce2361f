const attempts = 5;
const timeout = 15_000;

/** @typedef {{ status: number, body: { id?: string, detail?: string } }} Answer */

/**
 * Repeats one request, key and all, until a final answer comes. If none does, it returns null: the request may have
 * been executed, and only the same key can find out.
 *
 * @param {string} url
 * @param {RequestInit} request
 * @param {number} deadline After this time the server may have forgotten the key, so nothing more is sent.
 * @returns {Promise<Answer | null>}
 */
export async function send(url, request, deadline) {
  for (let attempt = 1; Date.now() < deadline; attempt++) {
    let wait = 2 ** attempt * 100 * (1 + Math.random());
    try {
      const response = await fetch(url, { ...request, signal: AbortSignal.timeout(timeout) });
      wait += retryAfter(response);
      const answer = { status: response.status, body: await response.json() };
      if (isFinal(answer)) return answer;
      if (!isWorthRetrying(answer)) break;
    } catch {
      // No answer, half of one, or a gateway's page of HTML.
    }
    if (attempt === attempts) break;
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
  return null;
}

/**
 * Lists the answers of this API that say what came of the key. A 202 does not, and neither does a gateway's 502 or a
 * 401: an earlier attempt may have been charged.
 *
 * @param {Answer} answer
 */
function isFinal({ status, body }) {
  const executionFailed = status === 502 && body.id !== undefined;
  return status === 201 || status === 400 || status === 402 || executionFailed;
}

/**
 * In this API 409 means "still running", and a reused key gets 422. Where both are 409, look at the error code.
 *
 * @param {Answer} answer
 */
const isWorthRetrying = ({ status }) => [202, 408, 409, 429].includes(status) || status >= 500;

/** @param {Response} response */
function retryAfter(response) {
  const value = response.headers.get("Retry-After") ?? "0";
  return Math.max(/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now() || 0, 0);
}
