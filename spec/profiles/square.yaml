# Square. The key's length differs by operation, and comes from its schema.
key: {in: body, name: idempotency_key}
conflict: {status: 400, code: IDEMPOTENCY_KEY_REUSED}
assumed: [key.invalid, conflict.status, conflict.code]
levels:
  conflict.refused: advisory         # what a changed request gets may differ by API
