import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { it } from "node:test";
import { connect, startMock, startProxy } from "idemspec";

/**
 * @param {import("idemspec").Namespace} namespace
 * @param {string} key
 */
const order = (namespace, key) =>
  fetch(`${namespace.url}/orders`, {
    method: "POST",
    headers: {
      ...namespace.headers,
      Authorization: "Bearer test",
      "Content-Type": "application/json",
      "Idempotency-Key": key,
    },
    body: '{"item":"book","qty":1}',
  });

it("starts a proxy before a mock, drives a namespace of it, and stops both", async () => {
  const mock = await startMock({ profile: "core" });
  const proxy = await startProxy(mock.url, { token: "open-sesame" });
  const [one, other] = [proxy.namespace("one"), proxy.namespace()];
  await one.addRule({ scenario: "drop-response", operation: "POST /orders", next: 1 });

  assert.equal((await order(other, "first-key")).status, 201);
  await assert.rejects(order(one, "second-key"));
  await order(one, "third-key");
  assert.deepEqual(await other.findings(), []);
  assert.equal((await one.findings())[0].fault, "new-key-on-retry");
  await one.reset();
  assert.deepEqual(await one.requests(), []);
  assert.equal((await mock.totals()).charges, 3);
  await assert.rejects(connect(proxy.url).reset(), /send the token/);

  await Promise.all([proxy.stop(), mock.stop()]);
  await assert.rejects(mock.reset(), /Nothing answers at/);
});

it("gives a namespace starting data of its own", async (t) => {
  const mock = await startMock();
  t.after(mock.stop);
  const [one, other] = [mock.namespace(), mock.namespace()];
  await one.setData({ "/orders": [{ id: "o1", item: "book", qty: 1 }] });
  const statuses = [one, other].map(async ({ headers }) => {
    return (await fetch(`${mock.url}/orders/o1`, { headers: { ...headers, Authorization: "Bearer a" } })).status;
  });
  assert.deepEqual(await Promise.all(statuses), [200, 404]);
});

it("says what is wrong", async (t) => {
  await assert.rejects(startMock({ document: "missing.yaml" }), /missing\.yaml/);
  const mock = await startMock();
  t.after(mock.stop);
  await assert.rejects(mock.addRule("drop-respnse"), /did you mean "drop-response"/);
  assert.throws(() => mock.namespace(""), /1 to 200/);
});

// Vitest ends its workers with a signal, so no handler of "exit" runs.
it("stops a mock whose program has been killed", async () => {
  const script = 'require("idemspec").startMock().then(({ url }) => console.log(url))';
  const program = spawn("node", ["-e", script]);
  const mock = connect(String(await once(program.stdout, "data")).trim());
  await mock.totals();
  program.kill("SIGKILL");
  await assert.rejects(async () => {
    for (const deadline = Date.now() + 30_000; Date.now() < deadline; ) await mock.totals();
  });
});

it("passes a signal on to the program, and its exit code back", async () => {
  const command = spawn("node_modules/.bin/idemspec", ["audit", "--", "sh", "-c", "echo started; exec sleep 60"]);
  await once(command.stdout, "data");
  command.kill("SIGINT");
  assert.deepEqual(await once(command, "exit"), [130, null]);
});
