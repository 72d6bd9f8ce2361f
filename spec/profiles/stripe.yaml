# Stripe, API v1. Every POST takes a key.
key: {in: header, name: Idempotency-Key, maxLength: 255, missing: execute}
scope: account
conflict: {status: 400, code: idempotency_error}
inFlight:
  duplicate: refuse
  refusal: {status: 409, code: idempotency_key_in_use}
errors: {execution: stored, rejectionsTakeNoKey: true, mayStoreInvalid: true, transientHeader: Stripe-Should-Retry}
replay:
  marker: {header: Idempotent-Replayed, repeat: "true"}
retention: {ttl: 24h, atLeast: true, after: execute}
assumed: [key.invalid, conflict.status, conflict.code, inFlight.refusal.code]
