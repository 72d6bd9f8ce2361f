# As much of Stripe's API as the service calls. Stripe's published document works in its place.
openapi: 3.0.3
info: {title: Payment intents, version: "1"}
security: [{Bearer: []}]
paths:
  /v1/payment_intents:
    post:
      operationId: createPaymentIntent
      x-idempotency: {profile: stripe}
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [amount, currency]
              properties:
                amount: {type: integer}
                currency: {type: string}
      responses:
        "200":
          description: The payment intent.
          content:
            application/json:
              example: {id: pi_3Nq8, object: payment_intent, amount: 1500, currency: eur, status: succeeded}
components:
  securitySchemes:
    Bearer: {type: http, scheme: bearer}
