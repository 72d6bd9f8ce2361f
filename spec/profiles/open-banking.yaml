# UK Open Banking, Read/Write API 4.0.
key:
  in: header
  name: x-idempotency-key
  maxLength: 40
  invalid: {status: 400}
  missing: reject
  rejection: {status: 400}
scope: account
replay: {status: 201, currentState: true}
retention: {ttl: 24h}
probes:
  forbid: [changed-requests]         # a bank may treat a changed body as fraud
  spacing: 1s
levels:
  conflict.refused: advisory         # a changed request must change nothing, but need not be refused
  replay.status: required
