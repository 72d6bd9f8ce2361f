# PayPal, Orders v2.
key: {in: header, name: PayPal-Request-Id, minLength: 1, maxLength: 108}
errors: {execution: released}
replay: {status: 200, currentState: true}
retention: {ttl: 6h}
assumed:
  - key.invalid
  - replay.status                    # Payments v2 repeats the first status
  - errors.execution                 # documented only for a 5xx
levels:
  conflict.refused: advisory         # PayPal says nothing of a changed request
