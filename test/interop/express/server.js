// An order API behind express-idempotency, with its default settings.
// It prints its address, and serves until it is stopped.
const { setTimeout: sleep } = require('node:timers/promises');
const express = require('express');
const { idempotency, getSharedIdempotencyService } = require('express-idempotency');

const tokens = ['Bearer ann-token', 'Bearer bob-token'];
let executions = 0;

const app = express();
app.use((req, res, next) => (tokens.includes(req.get('Authorization')) ? next() : res.sendStatus(401)));
app.get('/count', (req, res) => res.json({ count: executions }));
app.post(['/orders', '/refunds'], express.json(), idempotency(), async (req, res) => {
  if (getSharedIdempotencyService().isHit(req)) return;
  await sleep(50);
  const { item, qty, note } = req.body ?? {};
  if (item === 'broken') return res.status(502).json({ error: 'the warehouse is down' });
  const id = ++executions;
  res.status(201).location(`${req.path}/${id}`).json({ id, item, qty, note });
});

const server = app.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
