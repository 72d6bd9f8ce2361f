# draft-ietf-httpapi-idempotency-key-header-07, with its SHOULDs on replay and statuses enforced.
key:
  in: header
  name: Idempotency-Key
  quoted: true
  missing: reject
  rejection: {status: 400, documented: true}
conflict: {status: 422, documented: true}
inFlight:
  duplicate: refuse
  refusal: {status: 409, documented: true}
errors: {execution: stored, rejectionsTakeNoKey: true}
assumed: [errors.rejectionsTakeNoKey]
levels:
  replay.status: required
