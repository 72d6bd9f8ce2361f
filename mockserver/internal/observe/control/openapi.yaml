openapi: 3.0.3
info:
  title: idemspec controls
  version: "1"
  description: |
    Drives a running `idemspec mock`. Bodies are read as JSON whatever their media type.

    Without a token the controls answer only on loopback. With one, every call but `health` needs it.
    No page but the dashboard may call them from a browser.
servers:
  - url: /_idemspec
security: [{}, {token: []}]
paths:
  /health:
    get:
      operationId: health
      summary: Tell whether the mock and its store are up
      security: []
      responses:
        "200": {$ref: "#/components/responses/Done"}
        "503": {$ref: "#/components/responses/Error"}
  /reset:
    post:
      operationId: reset
      summary: Start afresh
      description: >-
        Cancels pending work, forgets keys, objects, charges, requests and findings, sets the clock right,
        and goes back to the rules that the mock started with.
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /clock:
    get:
      operationId: readClock
      summary: Read the mock's clock
      responses:
        "200": {$ref: "#/components/responses/Clock"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: advanceClock
      summary: Move the clock forward, so that keys expire
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [advance]
              additionalProperties: false
              properties:
                advance: {type: string, description: "A duration such as 90s, 25h or 7d."}
            example: {advance: 25h}
      responses:
        "200": {$ref: "#/components/responses/Clock"}
        default: {$ref: "#/components/responses/Error"}
  /document:
    get:
      operationId: readDocument
      summary: List what the mock serves
      responses:
        "200":
          description: The document that is being served.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Document"}
        default: {$ref: "#/components/responses/Error"}
  /sample:
    get:
      operationId: makeSample
      summary: Make a valid request, without sending it
      parameters:
        - {name: operation, in: query, required: true, schema: {type: string}, example: createOrder}
        - {name: key, in: query, schema: {type: string}, description: The key to put where the contract wants it.}
      responses:
        "200":
          description: A request with a test credential.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Sample"}
        default: {$ref: "#/components/responses/Error"}
  /scenarios:
    get:
      operationId: listScenarios
      summary: List the words of the Idemspec-Scenario header
      responses:
        "200":
          description: Every scenario.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [name, summary]
                  additionalProperties: false
                  properties:
                    name: {type: string}
                    summary: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /rules:
    get:
      operationId: listRules
      summary: List the rules in force
      responses:
        "200": {$ref: "#/components/responses/Rules"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addRule
      summary: Add a rule after the others
      description: A request without the Idemspec-Scenario header follows the first rule that matches it.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Rule"}
            example: {scenario: drop-response, operation: createOrder, next: 1}
      responses:
        "200":
          description: The rule, now in force.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Rule"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: clearRules
      summary: End every rule
      responses:
        "200": {$ref: "#/components/responses/Rules"}
        default: {$ref: "#/components/responses/Error"}
  /rules/{id}:
    delete:
      operationId: removeRule
      summary: End one rule
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Rules"}
        default: {$ref: "#/components/responses/Error"}
  /requests:
    get:
      operationId: listRequests
      summary: Read the journal
      parameters:
        - name: after
          in: query
          description: The revision of an earlier answer. Only what is new or changed since then is listed.
          schema: {type: integer, minimum: 0}
      responses:
        "200":
          description: The latest requests, oldest first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Journal"}
        default: {$ref: "#/components/responses/Error"}
  /requests/{id}:
    get:
      operationId: readRequest
      summary: Show one request and, for a conflict, the fields that differ
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200":
          description: The request, without its secrets.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Request"}
        default: {$ref: "#/components/responses/Error"}
  /audit:
    get:
      operationId: readAudit
      summary: Tell what clients did wrong
      parameters:
        - name: since
          in: query
          description: With `start`, the audit includes what came before each reset.
          schema: {type: string, enum: [reset, start], default: reset}
      responses:
        "200":
          description: The findings, and the counts of retries.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Audit"}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    ID: {name: id, in: path, required: true, schema: {type: integer}}
  responses:
    Done:
      description: Done.
      content:
        application/json:
          schema:
            type: object
            required: [status]
            additionalProperties: false
            properties:
              status: {type: string, enum: [ok]}
    Clock:
      description: The mock's time.
      content:
        application/json:
          schema:
            type: object
            required: [now]
            additionalProperties: false
            properties:
              now: {type: string, format: date-time}
    Rules:
      description: The rules in force, in order.
      content:
        application/json:
          schema: {type: array, items: {$ref: "#/components/schemas/Rule"}}
    Error:
      description: >-
        400, 404, 405 or 413 for a wrong call, 401 without the token, 403 from a foreign page or host,
        and 503 if the store is down.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            additionalProperties: false
            properties:
              error: {type: string, description: The cause and its cure.}
  schemas:
    Document:
      type: object
      required: [title, operations]
      additionalProperties: false
      properties:
        title: {type: string}
        problem: {type: string, description: Why the latest edit is not being served.}
        operations:
          type: array
          items:
            type: object
            required: [id, method, path, keyed]
            additionalProperties: false
            properties:
              id: {type: string}
              method: {type: string}
              path: {type: string}
              keyed: {type: boolean, description: The operation takes a key.}
    Sample:
      type: object
      required: [method, target, headers, body]
      additionalProperties: false
      properties:
        method: {type: string}
        target: {type: string, description: The path and the query.}
        headers: {type: object, additionalProperties: {type: string}}
        body: {type: string}
    Rule:
      type: object
      required: [scenario]
      additionalProperties: false
      properties:
        id: {type: integer, readOnly: true}
        scenario: {type: string, description: As in the Idemspec-Scenario header.}
        operation: {type: string, description: An operation's id. By default every operation that takes a key.}
        next: {type: integer, minimum: 0, description: The rule ends once it has steered so many requests.}
        share: {type: number, minimum: 0, maximum: 1, description: The part of the requests that is steered. By default all.}
        seed: {type: integer, minimum: 0, description: Fixes which requests fall into the share.}
        perKey: {type: integer, minimum: 0, description: A key that rules have steered so many times is spared.}
        applied: {type: integer, readOnly: true, description: The requests steered so far.}
    Journal:
      type: object
      required: [totals, requests, revision, oldest, instance]
      additionalProperties: false
      properties:
        totals:
          type: object
          description: Counts since the last reset, of forgotten requests too.
          required: [requests, executions, charges, replays, conflicts, lost]
          additionalProperties: false
          properties:
            requests: {type: integer}
            executions: {type: integer}
            charges: {type: integer, description: The units billed.}
            replays: {type: integer}
            conflicts: {type: integer}
            lost: {type: integer, description: Requests that got no answer.}
        requests: {type: array, items: {$ref: "#/components/schemas/Request"}}
        revision: {type: integer}
        oldest: {type: integer, description: Requests with a lower id are forgotten.}
        instance: {type: string, description: Changes when the mock is restarted.}
    Request:
      type: object
      description: The fields from `target` on come only with a single request.
      required: [id, start, duration, method, path, caller, outcome]
      additionalProperties: false
      properties:
        id: {type: integer}
        start: {type: string, format: date-time}
        duration: {type: number, description: In milliseconds.}
        method: {type: string}
        path: {type: string}
        operation: {type: string}
        key: {type: string, description: The key that the client sent.}
        caller: {type: string, description: Stands for the account.}
        scenario: {type: string}
        outcome:
          type: string
          enum: [running, executed, failed, replayed, conflict, in-progress, pending, expired, rejected, dropped, served]
        status: {type: integer, description: Of the answer that was sent or lost.}
        retryAfter: {type: integer, description: In seconds.}
        executed: {type: boolean, description: The request began an execution.}
        charged: {type: integer, description: The units billed for that execution.}
        lost: {type: boolean, description: The mock cut the connection.}
        abandoned: {type: boolean, description: The client left before the answer.}
        target: {type: string, description: The path and the query.}
        site: {type: string, description: The origin of the calling page.}
        message: {type: string, description: Why the request was refused.}
        bodySize: {type: integer}
        body: {type: string, description: The start of a body that is text.}
        conflictsWith: {type: integer, description: The request that took the key.}
        differences:
          type: array
          items:
            type: object
            description: An empty side lacks the field.
            required: [field, first, second]
            additionalProperties: false
            properties:
              field: {type: string, description: "A dotted name in the body, `?name` in the query, `(path)` or `(body)`."}
              first: {type: string}
              second: {type: string}
    Audit:
      type: object
      required: [findings, lost, busy]
      additionalProperties: false
      properties:
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        lost: {$ref: "#/components/schemas/Retries"}
        busy: {$ref: "#/components/schemas/Retries"}
    Retries:
      type: object
      description: Of requests that got no answer (`lost`), or that were told to come back (`busy`).
      required: [provoked, sameKey]
      additionalProperties: false
      properties:
        provoked: {type: integer, description: How many there were.}
        sameKey: {type: integer, description: How many were retried with their key.}
    Finding:
      type: object
      required: [fault, summary, cure, level, operation, count, provisional, cases]
      additionalProperties: false
      properties:
        fault:
          type: string
          enum:
            - new-key-on-retry
            - key-lost-on-reload
            - keyless-retry
            - double-submit
            - key-kept-after-edit
            - key-across-operations
            - new-key-after-busy
            - retry-too-soon
            - retries-final-answer
            - weak-key
        summary: {type: string}
        cure: {type: string}
        level: {type: string, enum: [required, advisory]}
        operation: {type: string}
        count: {type: integer}
        provisional: {type: boolean, description: "The first key may yet be retried, which would withdraw the finding."}
        cases:
          type: array
          description: The latest few.
          items:
            type: object
            required: [evidence, requests]
            additionalProperties: false
            properties:
              evidence: {type: string}
              requests: {type: array, items: {type: integer}}
