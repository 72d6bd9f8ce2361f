# pdfapi.ru, a PDF conversion API: POST /api/v1/convert.
key:
  in: header
  name: Idempotency-Key
  minLength: 1
  maxLength: 128
  alphabet: "A-Za-z0-9._~-"
  invalid: {status: 400, code: invalid_request}
  missing: generate
scope: account
conflict: {status: 409, code: idempotency_conflict}
inFlight:
  duplicate: refuse
  refusal: {status: 409, code: idempotency_in_progress, retryAfter: 2s}
  survivesDisconnect: true
errors:
  execution: stored
  rejectionsTakeNoKey: true
  storageFull: {status: 503, code: result_storage_full}
replay:
  marker: {header: Idempotency-Replayed, repeat: "true", successOnly: true}
  echo: Idempotency-Key
  frozenHeaders: [X-Quota-Limit, X-Quota-Used, X-Quota-Remaining]
  expiresHeader: X-Result-Expires-At
  rateLimited: true
retention:
  ttl: 24h
  from: completion
  after: refuse
  refusal: {status: 410, code: result_expired}
assumed:
  - key.invalid
  - replay.echo                      # of a key that the caller sent; a generated one is documented
  - errors.rejectionsTakeNoKey
levels:
  normalization.member-order: required
