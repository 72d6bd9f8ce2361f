# As Python frameworks write it: integer ids, numbered pages, nullable members, and children that are read at the top.
openapi: 3.1.0
info: {title: Clinic, version: "1"}
security: [{bearer: []}]
paths:
  /api/pets/:
    post: {requestBody: &petIn {content: {application/json: {schema: {$ref: "#/components/schemas/PetIn"}}}},
      responses: {"201": &pet {description: A pet.,
        content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}}}
    get:
      parameters:
        - {name: species, in: query, schema: {type: string}}
        - {name: page, in: query, schema: {type: integer, minimum: 1, default: 1}}
        - {name: size, in: query, schema: {type: integer, default: 50}}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Pet"}}
                  total: {type: integer}
  /api/pets/{pet_id}:
    parameters: [{name: pet_id, in: path, required: true, schema: {type: integer}}]
    get: {responses: {"200": *pet}}
    patch: {requestBody: *petIn, responses: {"200": *pet}}
    delete: {responses: {"204": {description: Gone.}}}
  /api/pets/{pet_id}/visits:
    parameters: [{name: pet_id, in: path, required: true, schema: {type: integer}}]
    post:
      requestBody: {content: &visit {application/json: {schema: {$ref: "#/components/schemas/Visit"}}}}
      responses: {"201": {description: A visit., content: *visit}}
    get:
      parameters:
        - {name: limit, in: query, schema: {type: integer}}
        - {name: offset, in: query, schema: {type: integer}}
      responses:
        "200":
          description: The visits.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Visit"}}}}
  /api/visits/{visit_id}:
    get: {responses: {"200": {description: A visit., content: *visit}}}
components:
  securitySchemes: {bearer: {type: http, scheme: bearer}}
  schemas:
    PetIn:
      type: object
      required: [name]
      properties: &fields
        name: {type: string}
        species: {type: string, enum: [cat, dog, owl]}
        weight: {anyOf: [{type: number}, {type: "null"}]}
        chips: {type: array, items: {type: string}}
    Pet:
      type: object
      required: [id, name]
      properties: {id: {type: integer}, <<: *fields, created_at: {type: string, format: date-time}}
    Visit:
      type: object
      properties:
        id: {type: string, format: uuid, readOnly: true}
        minutes: {type: integer}
        payment:
          type: object
          oneOf:
            - {required: [by, change], properties: {by: {const: cash}, change: {type: integer}}}
            - {required: [by, policy], properties: {by: {const: insurer}, policy: {type: string}}}
