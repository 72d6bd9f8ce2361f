# Adyen.
key: {in: header, name: Idempotency-Key, maxLength: 64, missing: execute}
scope: account
inFlight:
  duplicate: refuse
  refusal: {status: [409, 422], code: "704"}
errors: {transientHeader: Transient-Error}
replay: {echo: Idempotency-Key}
retention: {ttl: 7d, atLeast: true}
assumed: [key.invalid]
levels:
  conflict.refused: advisory         # Adyen says nothing of a changed request
