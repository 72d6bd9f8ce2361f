# A small API in Stripe's manner. It says nothing of keys: --profile stripe gives one to every POST.
openapi: 3.0.3
info: { title: Payments, version: "1" }
paths:
  /v1/payment_intents:
    post:
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { properties: { amount: { type: integer }, currency: { type: string } } }
      responses:
        "200":
          description: The payment.
          content: { application/json: { schema: { required: [id], properties: { id: { type: string } } } } }
        default:
          description: A refusal.
          content:
            application/json:
              schema:
                required: [error]
                properties: { error: { properties: { code: { type: string }, message: { type: string } } } }
  /login:
    post:
      responses: { "204": { description: Signed in. } }
