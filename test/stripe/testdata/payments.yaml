# A small API in Stripe's manner: nested forms, a cycle between objects, and no word of its key header.
openapi: 3.0.3
info: {title: Payments, version: "1"}
security: [{bearer: []}]
paths:
  /v1/customers:
    post:
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              additionalProperties: false
              properties:
                name: {type: string}
                balance: {type: integer}
                metadata: {anyOf: [{additionalProperties: {type: string}}, {enum: [""]}]}
                preferred_locales: {type: array, items: {type: string}}
      responses: &customer
        "200": {description: A customer., content: {application/json: {schema: {$ref: "#/components/schemas/customer"}}}}
        default: {$ref: "#/components/responses/error"}
    get:
      responses:
        "200":
          description: The customers.
          content:
            application/json:
              schema:
                required: [data, has_more]
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/customer"}}
                  has_more: {type: boolean}
  /v1/customers/{customer}:
    get: {responses: *customer}
  /v1/payment_intents:
    post:
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              required: [amount, currency]
              properties: {amount: {type: integer}, currency: {type: string}}
      responses:
        default: {$ref: "#/components/responses/error"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  schemas:
    customer:
      required: [id, object, created]
      properties:
        id: {type: string}
        object: {enum: [customer]}
        created: {type: integer}
        name: {type: string, nullable: true}
        balance: {type: integer}
        metadata: {additionalProperties: {type: string}}
        preferred_locales: {type: array, nullable: true, items: {type: string}}
        default_source: {nullable: true, anyOf: [{type: string}, {$ref: "#/components/schemas/card"}]}
    card:
      properties:
        customer: {$ref: "#/components/schemas/customer"}
  responses:
    error:
      description: A refusal.
      content:
        application/json:
          schema:
            required: [error]
            properties:
              error:
                required: [type]
                properties:
                  type: {enum: [api_error, card_error, idempotency_error, invalid_request_error]}
                  code: {type: string}
                  message: {type: string}
                  param: {type: string}
