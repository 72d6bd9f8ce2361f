openapi: 3.1.0
info: {title: Carts, version: "1"}
x-idempotency: core
paths:
  /carts/{cart}/pay:
    post:
      responses: {"204": {description: Paid.}}
