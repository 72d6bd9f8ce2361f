# As hand-written documents are: Swagger 2, envelopes, examples, cursors, forms, and names in paths.
swagger: "2.0"
info: {title: Ferries, version: "1"}
produces: [application/json]
paths:
  /tickets:
    post:
      consumes: [application/x-www-form-urlencoded]
      parameters: &ticketFields
        - {name: Idempotency-Key, in: header, type: string}
        - {name: route, in: formData, type: string, required: true}
        - {name: seats, in: formData, type: integer, minimum: 1}
      responses:
        "200":
          description: Only its id.
          schema: {type: object, properties: {id: {type: string}}}
          examples: {application/json: {id: tkt_4Fq9}}
    get:
      parameters:
        - {name: route, in: query, type: string}
        - {name: limit, in: query, type: integer}
        - {name: starting_after, in: query, type: string}
      responses:
        "200":
          description: The tickets.
          schema:
            type: object
            properties: {data: {type: array, items: {$ref: "#/definitions/Ticket"}}, has_more: {type: boolean}}
          examples: {application/json: {data: [{id: tkt_4Fq9, route: Dover, seats: 2}], has_more: true}}
  /tickets/{ticket}:
    get: {responses: {"200": &ticket {description: A ticket., schema: {$ref: "#/definitions/Ticket"}}}}
    post: {consumes: [application/x-www-form-urlencoded], parameters: *ticketFields, responses: {"200": *ticket}}
    delete:
      responses:
        "200":
          description: Gone.
          schema: {type: object, required: [id, deleted], properties: {id: {type: string}, deleted: {type: boolean}}}
  /ports:
    post:
      parameters: &portBody [{name: body, in: body, schema: {$ref: "#/definitions/OnePort"}}]
      responses: {"201": &port {description: A port., schema: {$ref: "#/definitions/OnePort"}}}
    get:
      parameters:
        - {name: per_page, in: query, type: integer}
        - {name: cursor, in: query, type: string}
      responses:
        "200":
          description: The ports.
          schema:
            type: object
            properties:
              ports: {type: array, items: {$ref: "#/definitions/Port"}}
              meta: {type: object, properties: {next_cursor: {type: string}}}
  /ports/{code}:
    get: {responses: {"200": *port}}
    put: {parameters: *portBody, responses: {"200": *port}}
    delete: {responses: {"204": {description: Gone.}}}
definitions:
  Ticket: {type: object, properties: {id: {type: string}, route: {type: string}, seats: {type: integer}}}
  Port:
    type: object
    required: [code]
    properties: {code: {type: string}, town: {type: string}, berths: {type: integer}, open: {type: boolean}}
  OnePort: {type: object, required: [port], properties: {port: {$ref: "#/definitions/Port"}}}
