# draft-ietf-httpapi-idempotency-key-header-08, with its SHOULDs on statuses enforced.
key:
  in: header
  name: Idempotency-Key
  quoted: true
  missing: reject
  rejection: {status: 400, documented: true}
conflict: {status: 422, documented: true}
inFlight:
  duplicate: refuse
  refusal: {status: 409}
errors: {rejectionsTakeNoKey: true}
replay: {currentState: true}
assumed: [errors.rejectionsTakeNoKey]
