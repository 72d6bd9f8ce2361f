openapi: 3.1.0
info: {title: Pictures, version: "1"}
paths:
  /pictures:
    post:
      operationId: createPicture
      x-idempotency:
        compare: {defaults: true, aliases: {format: {jpg: jpeg}}}
      requestBody:
        content:
          application/json: &picture
            schema:
              properties:
                format: {enum: [png, jpg, jpeg]}
                width: {type: integer, default: 800}
                scale: {type: number}
                password: {type: string}
          application/x-www-form-urlencoded: *picture
      responses: &made
        "201":
          description: What was made.
          content:
            application/json:
              schema: {properties: {id: {type: string}, access_token: {type: string}}}
  /prints:
    post:
      operationId: createPrint
      x-idempotency:
        key: {in: body, name: idempotency_key}
      requestBody:
        content:
          application/json:
            schema: {properties: {copies: {type: integer}}}
      responses: *made
  /frames:
    post:
      operationId: createFrame
      x-idempotency:
        key: {in: query, name: idempotency_key}
      responses: *made
