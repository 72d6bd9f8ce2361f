openapi: 3.0.3
info:
  title: idemspec controls
  version: "1"
  description: |
    Drives a running `idemspec mock` or `idemspec proxy`. Bodies are read as JSON whatever their media type.
    A parameter, a member or a body that a call does not know gets 400.

    The header `Idemspec-Namespace` puts a call into a namespace, which has its own keys, objects, rules, journal and
    findings. A namespace begins with its first call, to the API or to these controls.

    Without a token the controls answer only on loopback. With one, every call but `health` needs it.
    No page but the dashboard may call them from a browser.
servers:
  - url: /_idemspec
security: [{}, {token: []}]
paths:
  /health:
    get:
      operationId: health
      summary: Tell what this is, and whether it is up
      description: A mock also reads its store. A proxy does not call its upstream.
      security: []
      responses:
        "200":
          description: It is up.
          content:
            application/json:
              schema:
                type: object
                required: [status, kind]
                additionalProperties: false
                properties:
                  status: {type: string, enum: [ok]}
                  kind: {type: string, enum: [mock, proxy, sink], description: A sink is `idemspec proxy --sink`.}
        default: {$ref: "#/components/responses/Error"}
  /namespaces:
    get:
      operationId: listNamespaces
      summary: List the namespaces
      responses:
        "200":
          description: Their names, sorted.
          content:
            application/json:
              schema: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /namespace:
    parameters: [{$ref: "#/components/parameters/Namespace"}]
    delete:
      operationId: removeNamespace
      summary: Reset the namespace that the header names, and make room for another
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /reset:
    parameters: [{$ref: "#/components/parameters/Namespace"}]
    post:
      operationId: reset
      summary: Start afresh
      description: >-
        Cancels pending work, forgets keys, objects, charges, requests and findings, sets the clock right,
        releases held answers, and goes back to the rules that it started with. A proxy leaves its upstream alone.
        In a namespace it resets only that one, and leaves the clock. Outside one it also removes every namespace.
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
      description: A proxy refuses this. So does a namespace, since all of them share the clock.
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
    parameters: [{$ref: "#/components/parameters/Namespace"}]
    get:
      operationId: readDocument
      summary: List what is served
      description: A proxy lists the routes that it has seen.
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
      description: A proxy refuses this.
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
  /data:
    parameters: [{$ref: "#/components/parameters/Namespace"}]
    get:
      operationId: readData
      summary: Read the starting data that was given here
      description: That of the config file is not among it.
      responses:
        "200":
          description: The things, as they were given.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Data"}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: setData
      summary: Give things that every account has from the start
      description: >-
        They take the place of those of an earlier call, and are there again after a reset. Outside a namespace they
        are for every namespace. A proxy refuses this.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Data"}
            example: {/orders: [{id: order-1, item: book, qty: 1}]}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: clearData
      summary: Take back the starting data that was given here
      responses:
        "200": {$ref: "#/components/responses/Done"}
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
    parameters: [{$ref: "#/components/parameters/Namespace"}]
    get:
      operationId: listRules
      summary: List the rules in force
      responses:
        "200": {$ref: "#/components/responses/Rules"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addRule
      summary: Add a rule after the others
      description: >-
        A request without the Idemspec-Scenario header follows the first rule that matches it, and those
        that combine with that.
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
      summary: End every rule, and release the answers that rules hold
      responses:
        "200": {$ref: "#/components/responses/Rules"}
        default: {$ref: "#/components/responses/Error"}
  /rules/{id}:
    parameters: [{$ref: "#/components/parameters/Namespace"}]
    delete:
      operationId: removeRule
      summary: End one rule, and release the answers that it holds
      description: A rule that is used up or has expired gets 404. One that is used up stays while it holds answers.
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Rules"}
        default: {$ref: "#/components/responses/Error"}
  /requests:
    parameters: [{$ref: "#/components/parameters/Namespace"}]
    get:
      operationId: listRequests
      summary: Read the journal
      description: |
        To follow it, note `latest`, and later send that as `afterId`. If `missed` is 0 and `instance` is the same,
        no request is lacking. A request without `end` is still open and will change. To see the change, ask again
        from an id before it, or send `revision` as `after`.

        A proxy lists a request before it forwards it. A mock lists one when its work goes to the background, or
        else when it has its answer. Both record the outcome before the client has the whole answer.
      parameters:
        - name: afterId
          in: query
          description: Only requests with a higher id are listed.
          schema: {type: integer, minimum: 0}
        - name: contains
          in: query
          description: >-
            Only requests with one of these texts in their URL or body are listed, as for a rule. The journal cannot
            search a body over 256 KiB.
          schema: {type: array, items: {type: string}}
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
    parameters: [{$ref: "#/components/parameters/Namespace"}]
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
    parameters: [{$ref: "#/components/parameters/Namespace"}]
    get:
      operationId: readAudit
      summary: Tell what clients did wrong
      parameters:
        - name: since
          in: query
          description: >-
            With `start`, the audit includes what came before each reset. Outside a namespace it then also includes
            every namespace, removed ones too.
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
    Namespace: {name: Idemspec-Namespace, in: header, schema: {type: string, pattern: "^[ -~]{1,200}$"}}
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
    Data:
      type: object
      description: By the path of each collection a list of its things, or else the only thing at a path.
      additionalProperties: {oneOf: [{type: array, items: {type: object}}, {type: object}]}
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
        operation:
          type: string
          description: >-
            An operation's id, a route such as `POST /v1/charges/{id}/capture`, or `*` for every request. In a route,
            `{name}` and `*` stand for any text within one segment, and `*` may be the method. A request's own
            `operation` in the journal is always valid here. By default the rule covers every operation that takes a
            key, and in a sink every request.
        contains:
          type: string
          description: >-
            A text that the URL or the body must have, as it stands or percent-encoded. A proxy searches the first MiB.
        skip: {type: integer, minimum: 0, description: So many matching requests are left alone first.}
        next: {type: integer, minimum: 0, description: The rule ends once it has steered so many requests.}
        share: {type: number, minimum: 0, maximum: 1, description: The part that is steered. By default all.}
        seed: {type: integer, minimum: 0, description: Fixes which requests fall into the share.}
        perKey: {type: integer, minimum: 0, description: A key that has been steered so many times is left alone.}
        combine:
          type: boolean
          description: >-
            The rule acts beside others that match, where their scenarios can all happen to one request. Its `perKey`
            counts only what it has steered itself.
        behind:
          type: integer
          readOnly: true
          description: An earlier rule that may take the same requests, and beside which this one cannot act.
        expiresIn: {type: string, writeOnly: true, description: "The rule ends after this real time, such as 30s."}
        expires: {type: string, format: date-time, readOnly: true}
        applied: {type: integer, readOnly: true, description: The requests steered so far.}
        skipped: {type: integer, readOnly: true, description: The requests left alone for `skip` so far.}
        holding: {type: integer, readOnly: true, description: "The answers that it holds, or is about to."}
    Journal:
      type: object
      required: [totals, requests, revision, oldest, latest, missed, instance]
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
        latest: {type: integer, description: "The highest id so far, or 0. Ids go on across a reset."}
        missed: {type: integer, description: "The requests after `afterId` that are forgotten, for room or by a reset."}
        instance: {type: string, description: "Changes when ids begin at 1 again: after a restart, say."}
    Request:
      type: object
      description: The fields from `target` on come only with a single request.
      required: [id, start, duration, method, path, caller, outcome]
      additionalProperties: false
      properties:
        id: {type: integer}
        start: {type: string, format: date-time}
        end: {type: string, format: date-time, description: Absent while the request is running or held.}
        duration: {type: number, description: "In milliseconds. While the answer is held, the time that the work took."}
        method: {type: string}
        path: {type: string}
        operation:
          type: string
          description: The operation's id. In a proxy, the method and the path, with `{id}` for what looks like an id.
        key: {type: string, description: "The key that the client sent, valid or not."}
        keyUnread: {type: boolean, description: "The key's place is in the body, which was not read or not understood."}
        keyTaken: {type: string, format: date-time, description: "When it took the key, by the mock's clock."}
        retention: {type: number, description: For how many seconds the mock keeps the key of that execution.}
        notice:
          type: string
          description: The request has a key that its operation does not take. This says where, and how to cure that.
        caller: {type: string, description: Stands for the account.}
        digest:
          type: string
          description: >-
            Equal for equal bodies, within one `instance`. Absent without a body. In a proxy it covers the first MiB
            and the length, and a body of unknown length that is streamed equals no other.
        event:
          type: string
          description: >-
            The id of a webhook's event: a header that ends in `Event-Id`, `Webhook-Id`, `Svix-Id`, `Ce-Id`,
            `Github-Delivery` or `Event-Uuid`, or else `event_id`, `eventId` or `id` at the top of a JSON body.
            A request that is no webhook has it too if its body has an `id`.
        scenario: {type: string, description: What steered the request.}
        rule: {type: integer, description: The first rule that gave the scenario. Absent if the header did.}
        outcome:
          type: string
          description: >-
            Only a proxy says `unknown`: the request may have been executed or not. A mock says `pending`, with
            `executed`, also if the client left while the work went on.
          enum:
            [running, executed, failed, replayed, conflict, in-progress, pending, expired, rejected, dropped, served,
             unknown]
        status: {type: integer, description: "Of the API's own answer, whether that was sent, held or lost."}
        retryAfter: {type: integer, description: In seconds.}
        reached:
          type: boolean
          description: >-
            The request got to the API's own logic. In a mock it was valid, and no scenario answered in its place.
            In a proxy it was sent to the upstream, or is being sent.
        executed: {type: boolean, description: The request is known to have begun an execution.}
        charged: {type: integer, description: The units that a mock billed for that execution.}
        result:
          type: string
          description: >-
            The id in a successful answer, from its body or its Location. A mock falls back on the execution's id.
            A proxy gives a hash of an id that may be a credential, such as that of a session.
        secondResultOf: {type: integer, description: The request that got another result for this key.}
        held: {type: boolean, description: "The work is done, and `timeout` is holding its answer."}
        lost: {type: boolean, description: "The connection is cut, or `gateway` is sent in place of the answer."}
        gateway: {type: integer, enum: [500, 502, 504], description: What the client gets in place of the answer.}
        abandoned: {type: boolean, description: The client left before the answer.}
        target: {type: string, description: The path and the query.}
        site: {type: string, description: The origin of the calling page.}
        message: {type: string, description: "Why the request was refused, or its outcome is unknown."}
        bodySize: {type: integer, description: "-1 if a proxy streamed a body of unknown length."}
        body: {type: string, description: The start of a body that is text.}
        response:
          type: string
          description: >-
            The start of the body of the API's own answer, or its size if it is not text. Of an upstream's answers, a
            proxy keeps only those in JSON to a successful write that is no login.
        conflictsWith:
          type: integer
          description: The request that took the key, or else a repeat of it. Absent if the journal has neither.
        moreDifferences: {type: integer, description: How many fields differ beyond the 50 that are listed.}
        differences:
          type: array
          description: A mock lists only what its contract does not take for the same.
          items:
            type: object
            description: An empty side lacks the field.
            required: [field, first, second]
            additionalProperties: false
            properties:
              field:
                type: string
                description: A dotted name in the body, `?name` in the query, `(path)`, `(media type)` or `(body)`.
              first: {type: string}
              second: {type: string}
    Audit:
      type: object
      required: [findings, lost, busy, operations]
      additionalProperties: false
      properties:
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        lost: {$ref: "#/components/schemas/Retries"}
        busy: {$ref: "#/components/schemas/Retries"}
        operations:
          type: object
          description: The sum of `lost` and `busy` for each operation that takes a key, or may, and was called.
          additionalProperties: {$ref: "#/components/schemas/Retries"}
        troubles:
          type: object
          description: Under `idemspec audit`, the slow troubles that each of those operations has met, and the others.
          additionalProperties:
            type: object
            required: [met, unmet]
            additionalProperties: false
            properties:
              met: {type: array, items: {type: string}}
              unmet: {type: array, items: {type: string}}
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
            - gave-up-in-progress
            - key-from-request
            - weak-key
            - upstream-two-results
        summary: {type: string}
        cure: {type: string}
        level: {type: string, enum: [required, advisory]}
        operation: {type: string}
        count: {type: integer}
        provisional: {type: boolean, description: "The first key may yet be retried, which would withdraw the finding."}
        upstream: {type: boolean, description: "The fault is that of the API behind a proxy, and not the client's."}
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
              namespace: {type: string, description: The one whose journal has those requests.}
