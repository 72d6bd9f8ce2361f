# Shotly, a screenshot API: POST /take.
key:
  in: header
  name: Idempotency-Key
  minLength: 8
  maxLength: 128
  alphabet: "A-Za-z0-9._:-"
  invalid: {status: 400}
  missing: execute
  nowhereElse: true
  ignoredBy: [GET /take, POST /v1/screenshots]
scope: credential
identity: header:X-Shotly-Task-Id
compare:
  fields: [url, browser, format, fullPage, selector, width, height, deviceScaleFactor, waitUntil, delayMs, waitForSelector]
  defaults: true
  distinctWhenOmitted: [waitUntil]
  aliases: {format: {jpg: jpeg}}
  urls: [url]
conflict: {status: 409, code: IDEMPOTENCY_KEY_REUSED}
inFlight: {duplicate: wait, pending: true, survivesDisconnect: true}
errors: {execution: stored, rejectionsTakeNoKey: true}
replay:
  marker: {header: X-Idempotency-Replayed, first: "false", repeat: "true"}
  echo: Idempotency-Key
retention: {ttl: 24h, from: request, after: execute}
assumed:
  - key.invalid
  - key.ignoredBy
  - compare.fields.browser           # its values beyond chromium
  - compare.fields.width             # the names of these three
  - compare.fields.height
  - compare.fields.deviceScaleFactor
  - compare.fields.waitUntil         # its values
  - compare.defaults                 # what the defaults are; that there are some is documented
  - compare.distinctWhenOmitted
  - compare.urls
  - errors.rejectionsTakeNoKey
  - retention.from
levels:
  normalization.member-order: required
  # After 24 hours a key may make a new task; it does not have to.
  expiry.ends: advisory
  expiry.not-refreshed: advisory
