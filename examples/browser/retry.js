const attempts = 5;
const timeout = 15_000;

// In this API 409 means "still running", and a reused key gets 422. Where both are 409, look at the error code.
const isBusy = (response) => [409, 429, 503].includes(response.status);

// send repeats one request, key and all, until a final answer comes. If none does, it returns null: the request
// may have been executed, and only the same key can find out.
export async function send(url, options) {
  for (let attempt = 1; ; attempt++) {
    let wait = 2 ** attempt * 100 * (1 + Math.random());
    try {
      const response = await fetch(url, { ...options, signal: AbortSignal.timeout(timeout) });
      // The connection can still break while the body is read.
      if (!isBusy(response)) return { ok: response.ok, text: await response.text() };
      wait += retryAfter(response);
    } catch {
      // No answer, or only half of one.
    }
    if (attempt === attempts) return null;
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

function retryAfter(response) {
  const value = response.headers.get("Retry-After");
  return Math.max(/^\d+$/.test(value) ? value * 1000 : Date.parse(value) - Date.now() || 0, 0);
}
