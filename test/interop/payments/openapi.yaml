openapi: 3.0.3
info: {title: Payments, version: "1"}
security: [{apiKey: []}]
paths:
  /v1/payments:
    post:
      operationId: createPayment
      parameters: [$ref: "#/components/parameters/Key"]
      requestBody:
        content:
          application/json:
            example: {amount: 5000, currency: EUR, description: Two books}
      responses: {"201": {$ref: "#/components/responses/Payment"}}
  /v1/payments/{id}/capture:
    post:
      operationId: capturePayment
      parameters: [$ref: "#/components/parameters/Key", $ref: "#/components/parameters/Payment"]
      requestBody:
        content:
          application/json:
            example: {amount: 4000}
      responses: {"200": {$ref: "#/components/responses/Payment"}}
  /v1/payments/{id}/cancel:
    post:
      operationId: cancelPayment
      parameters: [$ref: "#/components/parameters/Key", $ref: "#/components/parameters/Payment"]
      responses: {"200": {$ref: "#/components/responses/Payment"}}
  /v1/refunds:
    post:
      operationId: createRefund
      description: Refunds a part of a captured payment.
      parameters: [$ref: "#/components/parameters/Key"]
      requestBody:
        content:
          application/json:
            example: {payment_id: 1, amount: 300, reason: One book was damaged}
      responses: {"201": {description: The refund}}
components:
  securitySchemes:
    apiKey: {type: http, scheme: bearer}
  parameters:
    Key: {name: Idempotency-Key, in: header, required: true, schema: {type: string, maxLength: 255}}
    Payment: {name: id, in: path, required: true, schema: {type: integer}, example: 1}
  responses:
    Payment:
      description: The payment
      content:
        application/json:
          schema:
            properties:
              id: {type: integer}
              status: {enum: [authorized, captured, cancelled]}
