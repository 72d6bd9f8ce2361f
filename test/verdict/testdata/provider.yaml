openapi: 3.0.3
info: {title: A provider of payments, version: "1"}
paths:
  /charges:
    post:
      operationId: createCharge
      x-idempotency: {profile: core}
      requestBody: &body
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Charge"}
      responses: &created
        "201":
          description: The charge.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Charge"}
    get:
      operationId: listCharges
      responses: &listed
        "200":
          description: All charges.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Charge"}}
  /bookings:
    post: {operationId: createBooking, requestBody: *body, responses: *created}
    get: {operationId: listBookings, responses: *listed}
components:
  schemas:
    Charge:
      type: object
      properties:
        id: {type: string, readOnly: true}
        order: {type: string}
        reference: {type: string, nullable: true}
