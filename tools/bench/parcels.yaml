# The benchmark's document: one keyed POST with a body of ten fields and an answer of about 1 KB.
openapi: 3.0.3
info: {title: Parcels, version: "1"}
security: [{ApiKey: []}]
paths:
  /parcels:
    post:
      operationId: bookParcel
      parameters:
        - {name: Idempotency-Key, in: header, schema: {type: string, pattern: "^[A-Za-z0-9._:-]{8,128}$"}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Booking"}
            example:
              callback: https://example.com/hooks/parcels
              carrier: road
              service: express
              signature: true
              contents: Two books and a lamp
              lengthMm: 400
              widthMm: 300
              weightKg: 2.5
              handover: pickup
              insuredCents: 12000
      responses:
        "201":
          description: The parcel.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Parcel"}
              example:
                id: parcel_7Q2M9X4K1B8N5R3T6V0W2Y4Z8C
                state: booked
                callback: https://example.com/hooks/parcels
                carrier: road
                service: express
                signature: true
                lengthMm: 400
                widthMm: 300
                priceCents: 1490
                createdAt: "2026-03-04T05:06:07Z"
                dueAt: "2026-03-06T17:00:00Z"
                labelUrl: https://labels.example.com/parcel_7Q2M9X4K1B8N5R3T6V0W2Y4Z8C.pdf
                legs:
                  - {place: sender, minutes: 30}
                  - {place: van, minutes: 55}
                  - {place: depot, minutes: 120}
                  - {place: sorter, minutes: 15}
                  - {place: lorry, minutes: 410}
                  - {place: border, minutes: 45}
                  - {place: hub, minutes: 180}
                  - {place: train, minutes: 360}
                  - {place: yard, minutes: 75}
                  - {place: branch, minutes: 240}
                  - {place: bicycle, minutes: 25}
                  - {place: door, minutes: 5}
                terms: >-
                  The carrier collects the parcel on the next working day and tries to deliver it twice. After that it
                  waits at the nearest branch for seven days, and then goes back to its sender. Damage must be reported
                  within a week, with a picture of the packing.
        "422": {description: The key was used with another request.}
components:
  securitySchemes:
    ApiKey: {type: apiKey, in: header, name: X-API-Key}
  schemas:
    Booking:
      type: object
      required: [callback]
      additionalProperties: false
      properties:
        callback: {type: string, format: uri, maxLength: 2000}
        carrier: {type: string, enum: [road, rail, air], default: road}
        service: {type: string, enum: [economy, standard, express, overnight], default: standard}
        signature: {type: boolean, default: false}
        contents: {type: string, maxLength: 500}
        lengthMm: {type: integer, minimum: 10, maximum: 2000}
        widthMm: {type: integer, minimum: 10, maximum: 1200}
        weightKg: {type: number, minimum: 0.1, maximum: 30}
        handover: {type: string, enum: [pickup, counter, locker], default: counter}
        insuredCents: {type: integer, minimum: 0, maximum: 500000, default: 0}
    Parcel:
      type: object
      required: [id, state]
      properties:
        id: {type: string}
        state: {type: string}
        callback: {type: string}
        carrier: {type: string}
        service: {type: string}
        signature: {type: boolean}
        lengthMm: {type: integer}
        widthMm: {type: integer}
        priceCents: {type: integer}
        createdAt: {type: string}
        dueAt: {type: string}
        labelUrl: {type: string}
        legs:
          type: array
          items: {type: object, properties: {place: {type: string}, minutes: {type: integer}}}
        terms: {type: string}
