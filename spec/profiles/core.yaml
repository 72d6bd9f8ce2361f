# Says only where the key travels, so it is fair to any API.
key: {in: header, name: Idempotency-Key}
