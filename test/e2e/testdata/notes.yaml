openapi: 3.1.0
info: {title: Notes without keys, version: "1"}
paths:
  /notes:
    post:
      operationId: createNote
      requestBody:
        content:
          application/json:
            schema: {properties: {text: {type: string}}}
            example: {text: hello}
      responses:
        "201":
          description: The note.
          content:
            application/json:
              schema: {properties: {id: {type: string}, text: {type: string}}}
