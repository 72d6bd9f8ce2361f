openapi: 3.0.3
info:
  title: The bundled APIs of idemspec
  version: "1"
  description: |
    Three APIs on one port, each with its own idea of an idempotency key: a screenshot API after Shotly, a PDF
    conversion API after pdfapi.ru, and a small shop that follows the IETF draft. idemspec is not affiliated with
    these services. Where their documentation is silent, this document assumes.

    `x-idempotency` states an operation's contract, `x-idemspec-mock` holds what only the mock needs, and
    `x-idemspec-sample` marks the examples whose execution fails, is slow or is too large to store.
  license: {name: MIT}
servers:
  - url: http://127.0.0.1:4010

tags:
  - name: shotly
    description: Screenshots. Keys are optional, and a duplicate waits for the first result.
  - name: pdfapi
    description: PDF conversion. The server makes a key if none is sent, and refuses a duplicate in flight.
  - name: orders
    description: A shop after draft-ietf-httpapi-idempotency-key-header-07. Keys are required.

x-idemspec-mock:
  tags:
    shotly:
      idPrefix: task_
      idHeader: X-Shotly-Task-Id
      maxBody: 1 MiB
      errors:
        body: {error: {code: "{code}", message: "{message}", field: "{field}", taskId: "{id}"}}
        answers:
          invalid: {code: INVALID_REQUEST}
          invalidKey: {code: INVALID_IDEMPOTENCY_KEY}
          noCredential: {code: API_KEY_MISSING}
          badCredential: {code: API_KEY_INVALID}
          quota: {code: QUOTA_EXCEEDED}
          notFound: {code: TASK_NOT_FOUND}
          tooLarge: {code: PAYLOAD_TOO_LARGE}
          mediaType: {code: UNSUPPORTED_MEDIA_TYPE}
          rateLimit: {code: RATE_LIMITED}
          failed: {status: 422, code: TASK_FAILED}
          storageFull: {code: STORAGE_FULL}
          unavailable: {code: UNAVAILABLE}
    pdfapi:
      idPrefix: doc_
      maxBody: 5 MiB
      storage: {result: 20 MiB, account: 128 MiB, total: 1 GiB}
      plans:
        free: {quota: 100, rate: 1, burst: 3, allow: {source: [html]}}
      errors:
        body: {error: "{code}", message: "{message}", field: "{field}", document_id: "{id}"}
        answers:
          noCredential: {code: missing_api_key}
          badCredential: {code: invalid_api_key}
          forbidden: {code: source_not_allowed}
          failed: {status: 502, code: render_failed}
          timeout: {code: render_timeout}
    orders:
      maxBody: 8 MiB
      errors:
        mediaType: application/problem+json
        body: {type: "{docs}", title: "{title}", status: "{status}", code: "{code}", detail: "{message}", field: "{field}", id: "{id}"}
        answers:
          failed: {status: 502, code: warehouse_failed}

paths:
  /take:
    post:
      tags: [shotly]
      operationId: takeScreenshot
      summary: Take a screenshot and wait for it
      description: A retry with the same key gets the first task's image or error, and is not billed. Keys are kept for 24 hours.
      security: [{ApiKey: []}]
      x-idempotency: {profile: shotly}
      x-idemspec-mock: {executor: screenshot}
      parameters:
        - name: Idempotency-Key
          in: header
          description: Makes the request safe to retry. It belongs to one API key.
          schema: {type: string, minLength: 8, maxLength: 128, pattern: "^[A-Za-z0-9._:-]+$"}
          example: 0b1f6c52-7d0e-4a53-9a47-3c2e8f5d6a10
      requestBody: {$ref: "#/components/requestBodies/Screenshot"}
      responses:
        "200": {$ref: "#/components/responses/Image"}
        "202": {$ref: "#/components/responses/TaskPending"}
        "400": {$ref: "#/components/responses/ShotlyInvalid"}
        "401": {$ref: "#/components/responses/ShotlyUnauthorized"}
        "402": {$ref: "#/components/responses/ShotlyQuota"}
        "409":
          description: The key was used with another request. Nothing is billed, and the first request still replays.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ShotlyError"}
              example: {error: {code: IDEMPOTENCY_KEY_REUSED, message: This key was used with another request.}}
        "413": {$ref: "#/components/responses/ShotlyUnreadable"}
        "415": {$ref: "#/components/responses/ShotlyUnreadable"}
        "422": {$ref: "#/components/responses/TaskFailed"}
        "429": {$ref: "#/components/responses/ShotlyLater"}
        "503": {$ref: "#/components/responses/ShotlyLater"}
        default: {$ref: "#/components/responses/ShotlyOther"}
    get:
      tags: [shotly]
      operationId: takeScreenshotByQuery
      summary: Take a screenshot with a plain link
      description: Ignores `Idempotency-Key`, so every request is a new, billed task.
      security: [{ApiKey: []}]
      x-idemspec-mock: {executor: screenshot}
      parameters:
        - {name: url, in: query, required: true, schema: {$ref: "#/components/schemas/PageURL"}, example: "https://example.com"}
        - {name: browser, in: query, schema: {$ref: "#/components/schemas/Browser"}}
        - {name: format, in: query, schema: {$ref: "#/components/schemas/Format"}}
        - {name: fullPage, in: query, schema: {type: boolean, default: false}}
        - {name: selector, in: query, schema: {$ref: "#/components/schemas/Selector"}}
        - {name: width, in: query, schema: {$ref: "#/components/schemas/Width"}}
        - {name: height, in: query, schema: {$ref: "#/components/schemas/Height"}}
        - {name: deviceScaleFactor, in: query, schema: {$ref: "#/components/schemas/Scale"}}
        - {name: waitUntil, in: query, schema: {$ref: "#/components/schemas/WaitUntil"}}
        - {name: delayMs, in: query, schema: {$ref: "#/components/schemas/Delay"}}
        - {name: waitForSelector, in: query, schema: {$ref: "#/components/schemas/Selector"}}
      responses:
        "200": {$ref: "#/components/responses/Image"}
        "202": {$ref: "#/components/responses/TaskPending"}
        "400": {$ref: "#/components/responses/ShotlyInvalid"}
        "401": {$ref: "#/components/responses/ShotlyUnauthorized"}
        "402": {$ref: "#/components/responses/ShotlyQuota"}
        "422": {$ref: "#/components/responses/TaskFailed"}
        "429": {$ref: "#/components/responses/ShotlyLater"}
        "503": {$ref: "#/components/responses/ShotlyLater"}
        default: {$ref: "#/components/responses/ShotlyOther"}
  /v1/screenshots:
    post:
      tags: [shotly]
      operationId: queueScreenshot
      summary: Start a screenshot without waiting
      description: Ignores `Idempotency-Key`, so every request is a new, billed task.
      security: [{ApiKey: []}]
      x-idemspec-mock: {executor: screenshot, async: true}
      requestBody: {$ref: "#/components/requestBodies/Screenshot"}
      responses:
        "202": {$ref: "#/components/responses/TaskPending"}
        "400": {$ref: "#/components/responses/ShotlyInvalid"}
        "401": {$ref: "#/components/responses/ShotlyUnauthorized"}
        "402": {$ref: "#/components/responses/ShotlyQuota"}
        "413": {$ref: "#/components/responses/ShotlyUnreadable"}
        "415": {$ref: "#/components/responses/ShotlyUnreadable"}
        "429": {$ref: "#/components/responses/ShotlyLater"}
        "503": {$ref: "#/components/responses/ShotlyLater"}
        default: {$ref: "#/components/responses/ShotlyOther"}
  /v1/screenshots/{id}:
    get:
      tags: [shotly]
      operationId: getScreenshot
      summary: Poll a task
      security: [{ApiKey: []}]
      x-idemspec-mock: {executor: screenshot-task}
      parameters: [{$ref: "#/components/parameters/Id"}]
      responses:
        "200":
          description: The task as it is now.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Task"}
              example: {id: task_5f2c9d1e7a3b4c68, status: DONE, format: png, width: 1280, height: 720, imageUrl: /v1/screenshots/task_5f2c9d1e7a3b4c68/image}
        "400": {$ref: "#/components/responses/ShotlyInvalid"}
        "401": {$ref: "#/components/responses/ShotlyUnauthorized"}
        "404": {$ref: "#/components/responses/ShotlyNotFound"}
        "429": {$ref: "#/components/responses/ShotlyLater"}
        "503": {$ref: "#/components/responses/ShotlyLater"}
        default: {$ref: "#/components/responses/ShotlyOther"}
  /v1/screenshots/{id}/image:
    get:
      tags: [shotly]
      operationId: getScreenshotImage
      summary: Download a finished task's image
      security: [{ApiKey: []}]
      x-idemspec-mock: {executor: screenshot-image}
      parameters: [{$ref: "#/components/parameters/Id"}]
      responses:
        "200":
          description: The screenshot.
          content:
            image/png: {schema: {type: string, format: binary}}
            image/jpeg: {schema: {type: string, format: binary}}
        "400": {$ref: "#/components/responses/ShotlyInvalid"}
        "401": {$ref: "#/components/responses/ShotlyUnauthorized"}
        "404": {$ref: "#/components/responses/ShotlyNotFound"}
        "429": {$ref: "#/components/responses/ShotlyLater"}
        "503": {$ref: "#/components/responses/ShotlyLater"}
        default: {$ref: "#/components/responses/ShotlyOther"}
  /v1/usage:
    get:
      tags: [shotly]
      operationId: getUsage
      summary: Count the account's billed screenshots
      security: [{ApiKey: []}]
      x-idemspec-mock: {executor: usage}
      responses:
        "200":
          description: The count.
          content:
            application/json:
              schema:
                type: object
                required: [used]
                properties:
                  used: {type: integer, minimum: 0}
              example: {used: 3}
        "401": {$ref: "#/components/responses/ShotlyUnauthorized"}
        "429": {$ref: "#/components/responses/ShotlyLater"}
        "503": {$ref: "#/components/responses/ShotlyLater"}
        default: {$ref: "#/components/responses/ShotlyOther"}

  /api/v1/convert:
    post:
      tags: [pdfapi]
      operationId: convertDocument
      summary: Convert a document to PDF
      description: A retry with the same key gets the first PDF or error, unbilled, for 24 hours from when it was ready.
      security: [{Bearer: []}]
      x-idempotency: {profile: pdfapi}
      x-idemspec-mock: {executor: pdf, quotaHeaders: [X-Quota-Limit, X-Quota-Used, X-Quota-Remaining]}
      parameters:
        - name: Idempotency-Key
          in: header
          description: Makes the request safe to retry. It belongs to the account. Without one, the server makes one.
          schema: {type: string, minLength: 1, maxLength: 128, pattern: "^[A-Za-z0-9._~-]+$"}
          example: 0b1f6c52-7d0e-4a53-9a47-3c2e8f5d6a10
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Conversion"}
            examples:
              basic:
                summary: An HTML fragment
                value: {source: html, html: <h1>Счёт</h1>}
              customPaper:
                summary: HTML on paper of another size
                value:
                  source: html
                  html: <h1>Invoice</h1>
                  options: {landscape: true, paperWidth: 8.5in, paperHeight: 11in, marginTop: 10mm, marginBottom: 10mm, marginLeft: 1cm, marginRight: 1cm, waitDelay: 1ms}
              fromMarkdown:
                summary: Markdown
                value: {source: markdown, markdown: "# Invoice"}
              fromOffice:
                summary: An Office file
                value: {source: office, filename: invoice.docx, fileBase64: UEsFBgAAAAAAAAAAAAAAAAAAAAAAAA==}
              fromURL:
                summary: A web page, which the mock never fetches
                value: {source: url, url: "https://example.com/invoice"}
              renderFails:
                summary: The render fails with 502
                x-idemspec-sample: failing
                value: {source: html, html: <p>fail</p>}
              renderIsOversized:
                summary: The PDF is larger than 20 MiB, and cannot be stored
                x-idemspec-sample: oversized
                value: {source: html, html: <p>oversized</p>}
              renderIsSlow:
                summary: The render takes 400 ms
                x-idemspec-sample: slow
                value: {source: html, html: <p>slow</p>}
              renderTimesOut:
                summary: The render fails with 504
                x-idemspec-sample: failing
                x-idemspec-error: timeout
                value: {source: html, html: <p>timeout</p>}
      responses:
        "200":
          description: The PDF. On a replay, the quota headers are those of the first answer.
          headers:
            Idempotency-Key: {$ref: "#/components/headers/IdempotencyKey"}
            Idempotency-Replayed: {$ref: "#/components/headers/PdfReplayed"}
            X-Result-Expires-At: {$ref: "#/components/headers/ResultExpiresAt"}
            X-Pages-Rendered: {required: true, description: The pages billed., schema: {type: integer, minimum: 1}}
            X-Quota-Limit: {required: true, description: The account's pages in all., schema: {type: integer}}
            X-Quota-Used: {required: true, description: The pages used when this PDF was stored., schema: {type: integer}}
            X-Quota-Remaining: {required: true, description: The pages left when this PDF was stored., schema: {type: integer}}
          content:
            application/pdf:
              schema: {type: string, format: binary}
        "202": {$ref: "#/components/responses/ForcedPending"}
        "400":
          description: The request or its key is invalid. The key stays free.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PdfError"}
              example: {error: invalid_request, message: html is required, field: html}
        "401": {$ref: "#/components/responses/PdfUnauthorized"}
        "402":
          description: The account has too few pages left. The key stays free.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PdfError"}
              example: {error: quota_exceeded, message: The account's quota is spent.}
        "403":
          description: The account's plan does not have this source. The free plan has only `html`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PdfError"}
              example: {error: source_not_allowed, message: "source: the plan free allows only html", field: source}
        "409":
          description: The key was used with another request, or its first request is still running.
          headers:
            Retry-After: {$ref: "#/components/headers/RetryAfter"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PdfError"}
              examples:
                conflict: {value: {error: idempotency_conflict, message: This key was used with another request.}}
                inProgress: {value: {error: idempotency_in_progress, message: The first request with this key is still running.}}
        "410":
          description: The result is older than 24 hours. This key never converts again.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PdfError"}
              example: {error: result_expired, message: The result of this key has expired.}
        "413": {$ref: "#/components/responses/PdfUnreadable"}
        "415": {$ref: "#/components/responses/PdfUnreadable"}
        "429": {$ref: "#/components/responses/PdfRateLimited"}
        "502": {$ref: "#/components/responses/RenderFailed"}
        "503": {$ref: "#/components/responses/PdfUnavailable"}
        "504": {$ref: "#/components/responses/RenderFailed"}
        default: {$ref: "#/components/responses/PdfOther"}
  /api/v1/me:
    get:
      tags: [pdfapi]
      operationId: getAccount
      summary: Show the account's plan and today's usage
      security: [{Bearer: []}]
      x-idemspec-mock: {executor: pdf-account}
      responses:
        "200":
          description: The account.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Account"}
              example:
                user_id: usr_2bd806c97f0e00af
                plan: free
                period_start: "2026-01-01T00:00:00Z"
                period_end: "2026-02-01T00:00:00Z"
                usage: {pages_used: 3, pages_limit: 100, pages_remaining: 97}
                limits: {requests_per_second: 1, burst: 3}
        "401": {$ref: "#/components/responses/PdfUnauthorized"}
        "429": {$ref: "#/components/responses/PdfRateLimited"}
        "503": {$ref: "#/components/responses/PdfUnavailable"}
        default: {$ref: "#/components/responses/PdfOther"}

  /orders:
    post:
      tags: [orders]
      operationId: createOrder
      summary: Place an order
      security: [{Bearer: []}]
      x-idempotency: {profile: ietf}
      x-idemspec-mock: {executor: order, collection: orders, idPrefix: ord_}
      parameters: [{$ref: "#/components/parameters/QuotedKey"}, {$ref: "#/components/parameters/Priority"}]
      requestBody: {$ref: "#/components/requestBodies/Order"}
      responses: &created
        "201":
          description: What was created, or the replay of that answer.
          headers:
            Location: {required: true, description: Where to read it back., schema: {type: string}}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
              example: {id: ord_5f2c9d1e7a3b4c68, createdAt: "2026-01-02T03:04:05Z", item: book, qty: 1}
        "202": {$ref: "#/components/responses/ForcedPending"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "402": {$ref: "#/components/responses/QuotaSpent"}
        "409": {$ref: "#/components/responses/InProgress"}
        "413": {$ref: "#/components/responses/Unreadable"}
        "415": {$ref: "#/components/responses/Unreadable"}
        "422": {$ref: "#/components/responses/KeyReused"}
        "429": {$ref: "#/components/responses/Later"}
        "502": {$ref: "#/components/responses/Failed"}
        "503": {$ref: "#/components/responses/Later"}
        default: {$ref: "#/components/responses/Other"}
    get:
      tags: [orders]
      operationId: listOrders
      summary: List the account's orders, oldest first
      security: [{Bearer: []}]
      x-idemspec-mock: {executor: order-list, collection: orders}
      responses: &listed
        "200":
          description: All of them, in short.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Order"}}
              example: [{id: ord_5f2c9d1e7a3b4c68, createdAt: "2026-01-02T03:04:05Z", item: book, qty: 1}]
        "401": {$ref: "#/components/responses/Unauthorized"}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
        default: {$ref: "#/components/responses/Other"}
  /orders/{id}:
    get:
      tags: [orders]
      operationId: getOrder
      summary: Read an order
      security: [{Bearer: []}]
      x-idemspec-mock: {executor: order-read, collection: orders}
      parameters: [{$ref: "#/components/parameters/Id"}]
      responses: &found
        "200":
          description: All of it.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
              example: {id: ord_5f2c9d1e7a3b4c68, createdAt: "2026-01-02T03:04:05Z", item: book, qty: 1}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
        default: {$ref: "#/components/responses/Other"}
    delete:
      tags: [orders]
      operationId: deleteOrder
      summary: Delete an order
      security: [{Bearer: []}]
      x-idemspec-mock: {executor: order-delete, collection: orders}
      parameters: [{$ref: "#/components/parameters/Id"}]
      responses:
        "204": {description: It is gone.}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Other"}
  /orders/{id}/capture:
    post:
      tags: [orders]
      operationId: captureOrder
      summary: Take the money for an order
      description: Works once for each order.
      security: [{Bearer: []}]
      x-idempotency: {profile: ietf}
      x-idemspec-mock: {executor: order-capture, collection: orders, idPrefix: cap_}
      parameters: [{$ref: "#/components/parameters/Id"}, {$ref: "#/components/parameters/QuotedKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [amount]
              properties:
                amount: {type: integer, minimum: 1}
            example: {amount: 1500}
      responses:
        "201":
          description: The capture, or the replay of that answer.
          content:
            application/json:
              schema:
                type: object
                required: [id, order, amount]
                properties: {id: {type: string}, order: {type: string}, amount: {type: integer}}
              example: {id: cap_9b1e4c7a2d5f8036, order: ord_5f2c9d1e7a3b4c68, amount: 1500}
        "202": {$ref: "#/components/responses/ForcedPending"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/InProgress"}
        "422": {$ref: "#/components/responses/KeyReused"}
        default: {$ref: "#/components/responses/Other"}
  /refunds:
    post:
      tags: [orders]
      operationId: createRefund
      summary: Refund an item
      description: Takes the same body as an order. Its keys are apart from those of orders.
      security: [{Bearer: []}]
      x-idempotency: {profile: ietf}
      x-idemspec-mock: {executor: order, collection: refunds, idPrefix: ref_}
      parameters: [{$ref: "#/components/parameters/QuotedKey"}, {$ref: "#/components/parameters/Priority"}]
      requestBody: {$ref: "#/components/requestBodies/Order"}
      responses: *created
    get:
      tags: [orders]
      operationId: listRefunds
      summary: List the account's refunds, oldest first
      security: [{Bearer: []}]
      x-idemspec-mock: {executor: order-list, collection: refunds}
      responses: *listed
  /refunds/{id}:
    get:
      tags: [orders]
      operationId: getRefund
      summary: Read a refund
      security: [{Bearer: []}]
      x-idemspec-mock: {executor: order-read, collection: refunds}
      parameters: [{$ref: "#/components/parameters/Id"}]
      responses: *found

components:
  securitySchemes:
    ApiKey: {type: apiKey, in: header, name: X-API-Key}
    Bearer: {type: http, scheme: bearer}

  parameters:
    Id:
      name: id
      in: path
      required: true
      schema: {type: string, maxLength: 64}
    QuotedKey:
      name: Idempotency-Key
      in: header
      required: true
      description: A structured-field String, so in double quotes. A bare key is taken as the same key.
      schema: {type: string}
      example: '"0b1f6c52-7d0e-4a53-9a47-3c2e8f5d6a10"'
    Priority:
      name: priority
      in: query
      description: How soon the warehouse should act. Like the body, it must be the same in a retry.
      schema: {type: string, enum: [normal, high]}

  headers:
    IdempotencyKey:
      description: The request's key.
      schema: {type: string}
    RetryAfter:
      description: Seconds to wait before sending the same request with the same key.
      schema: {type: integer, minimum: 1}
    Challenge:
      required: true
      description: Says that a credential is needed.
      schema: {type: string}
    Link:
      description: Leads to documentation.
      schema: {type: string}
    TaskId:
      required: true
      description: The task, which is the same for every retry.
      schema: {type: string}
    ShotlyReplayed:
      description: Sent to a keyed request; `false` if that request made the task.
      schema: {type: boolean}
    PdfReplayed:
      description: Sent with a replay.
      schema: {type: boolean, enum: [true]}
    ResultExpiresAt:
      description: Sent with a replay; when the key starts to get 410.
      schema: {type: string, format: date-time}

  requestBodies:
    Screenshot:
      required: true
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Screenshot"}
          examples:
            basic:
              summary: A whole page
              value: {url: "https://example.com", browser: chromium, format: png, fullPage: true}
            everyOption:
              summary: Part of a page, on a phone
              value: {url: "https://example.com/pricing", browser: webkit, format: jpeg, fullPage: false, selector: main, width: 390, height: 320, deviceScaleFactor: 2, waitUntil: networkidle, delayMs: 2, waitForSelector: footer}
            failing:
              summary: The task ends in ERROR
              x-idemspec-sample: failing
              value: {url: "https://fail.example.com"}
            slow:
              summary: The task takes 400 ms
              x-idemspec-sample: slow
              value: {url: "https://slow.example.com"}
    Order:
      required: true
      content:
        application/json:
          schema: {$ref: "#/components/schemas/NewOrder"}
          examples:
            basic:
              summary: One book
              value: {item: book, qty: 1}
            everyMember:
              summary: A gift
              value:
                item: lamp
                qty: 2
                note: Ring twice.
                tags: [gift, fragile]
                shipping: {method: express, address: {city: Lisbon, street: 1 Example Street}}
                size: 42
                reference: 1001
                deliverAfter: "2030-01-02T09:00:00Z"
                metadata: {campaign: spring, visits: 3}
            failing:
              summary: The warehouse fails with 502
              x-idemspec-sample: failing
              value: {item: fail, qty: 1}
            slow:
              summary: The order takes 400 ms
              x-idemspec-sample: slow
              value: {item: slow, qty: 1}
        application/x-www-form-urlencoded:
          schema: {$ref: "#/components/schemas/NewOrder"}
          example: {item: book, qty: 1}
        multipart/form-data:
          schema:
            type: object
            required: [item, qty]
            additionalProperties: false
            properties:
              item: {$ref: "#/components/schemas/Item"}
              qty: {$ref: "#/components/schemas/Quantity"}
              note: {$ref: "#/components/schemas/Note"}
              file: {type: string, format: binary, description: An attachment. Its name and bytes are compared.}
          example: {item: poster, qty: 1, file: the artwork}

  responses:
    ForcedPending:
      description: "Only from the mock, under `Idemspec-Scenario: pending`. The work goes on; retry with the same key."
      headers:
        Idempotency-Key: {$ref: "#/components/headers/IdempotencyKey"}
      content:
        application/json:
          schema:
            type: object
            required: [id, status]
            properties:
              id: {type: string}
              status: {type: string, enum: [pending]}
          example: {id: 5f2c9d1e7a3b4c68, status: pending}

    Image:
      description: The screenshot, `width` by `height` times `deviceScaleFactor`.
      headers:
        X-Shotly-Task-Id: {$ref: "#/components/headers/TaskId"}
        Idempotency-Key: {$ref: "#/components/headers/IdempotencyKey"}
        X-Idempotency-Replayed: {$ref: "#/components/headers/ShotlyReplayed"}
      content:
        image/png: {schema: {type: string, format: binary}}
        image/jpeg: {schema: {type: string, format: binary}}
    TaskPending:
      description: The task goes on. Poll it, or send a keyed request again.
      headers:
        X-Shotly-Task-Id: {$ref: "#/components/headers/TaskId"}
        Location: {required: true, description: Where to poll., schema: {type: string}}
        Idempotency-Key: {$ref: "#/components/headers/IdempotencyKey"}
        X-Idempotency-Replayed: {$ref: "#/components/headers/ShotlyReplayed"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Task"}
          example: {id: task_5f2c9d1e7a3b4c68, status: RUNNING}
    TaskFailed:
      description: The task ended in ERROR, and is not billed. A retry with the same key gets the same error.
      headers:
        X-Shotly-Task-Id: {$ref: "#/components/headers/TaskId"}
        Idempotency-Key: {$ref: "#/components/headers/IdempotencyKey"}
        X-Idempotency-Replayed: {$ref: "#/components/headers/ShotlyReplayed"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/ShotlyError"}
          example: {error: {code: TASK_FAILED, message: The execution failed., taskId: task_5f2c9d1e7a3b4c68}}
    ShotlyInvalid:
      description: The request or its key is invalid. The key stays free.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/ShotlyError"}
          example: {error: {code: INVALID_REQUEST, message: url is required, field: url}}
    ShotlyUnauthorized:
      description: The API key is missing or revoked.
      headers:
        WWW-Authenticate: {$ref: "#/components/headers/Challenge"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/ShotlyError"}
          example: {error: {code: API_KEY_MISSING, message: Send a credential in the header X-API-Key.}}
    ShotlyQuota:
      description: The account has no screenshots left. The key stays free, and replays still work.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/ShotlyError"}
          example: {error: {code: QUOTA_EXCEEDED, message: The account's quota is spent.}}
    ShotlyNotFound:
      description: The account has no such task, or the task has no image.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/ShotlyError"}
          example: {error: {code: TASK_NOT_FOUND, message: Nothing has this id.}}
    ShotlyUnreadable:
      description: The body is too large (413), or is not JSON (415).
      content:
        application/json:
          schema: {$ref: "#/components/schemas/ShotlyError"}
          example: {error: {code: UNSUPPORTED_MEDIA_TYPE, message: Send the body as application/json.}}
    ShotlyLater:
      description: Too many requests (429), or the store is full or down (503). Retry with the same key.
      headers:
        Retry-After: {$ref: "#/components/headers/RetryAfter"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/ShotlyError"}
          example: {error: {code: RATE_LIMITED, message: The account is over its rate limit.}}
    ShotlyOther:
      description: Any other error, such as 408 for a body that stalls, or one that `Idemspec-Scenario` forces.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/ShotlyError"}

    PdfUnauthorized:
      description: The API key is missing (`missing_api_key`) or revoked (`invalid_api_key`).
      headers:
        WWW-Authenticate: {$ref: "#/components/headers/Challenge"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/PdfError"}
          example: {error: missing_api_key, message: Send a credential in the header Authorization.}
    PdfUnreadable:
      description: The body is larger than 5 MiB (413), or is not JSON (415).
      content:
        application/json:
          schema: {$ref: "#/components/schemas/PdfError"}
          example: {error: payload_too_large, message: The body is larger than the limit of 5.0 MiB.}
    PdfRateLimited:
      description: Too many requests. Replays count too.
      headers:
        Retry-After: {$ref: "#/components/headers/RetryAfter"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/PdfError"}
          example: {error: rate_limit_exceeded, message: The account is over its rate limit.}
    RenderFailed:
      description: The render failed (502) or timed out (504), unbilled. The error is stored; a new render needs a new key.
      headers:
        Idempotency-Key: {$ref: "#/components/headers/IdempotencyKey"}
        Idempotency-Replayed: {$ref: "#/components/headers/PdfReplayed"}
        X-Result-Expires-At: {$ref: "#/components/headers/ResultExpiresAt"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/PdfError"}
          example: {error: render_failed, message: The execution failed., document_id: doc_5f2c9d1e7a3b4c68}
    PdfUnavailable:
      description: The result cannot be stored (`result_storage_full`), or the store is down. Nothing is billed, and the key is free.
      headers:
        Retry-After: {$ref: "#/components/headers/RetryAfter"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/PdfError"}
          example: {error: result_storage_full, message: "Nothing was billed, because the storage is full."}
    PdfOther:
      description: Any other error, such as 408 for a body that stalls, or one that `Idemspec-Scenario` forces.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/PdfError"}

    Invalid:
      description: The request is invalid, or its key is missing or invalid. The key stays free.
      headers:
        Link: {$ref: "#/components/headers/Link"}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {title: Bad Request, status: 400, code: idempotency_key_missing, detail: Send a key in the header Idempotency-Key.}
    Unauthorized:
      description: The token is missing or revoked.
      headers:
        WWW-Authenticate: {$ref: "#/components/headers/Challenge"}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {title: Unauthorized, status: 401, code: missing_credential, detail: Send a credential in the header Authorization.}
    QuotaSpent:
      description: The account's quota is spent. The key stays free.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {title: Payment Required, status: 402, code: quota_exceeded, detail: The account's quota is spent.}
    NotFound:
      description: The account has nothing with this id.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {title: Not Found, status: 404, code: not_found, detail: Nothing has this id.}
    InProgress:
      description: The first request with this key is still running. Retry with the same key.
      headers:
        Link: {$ref: "#/components/headers/Link"}
        Retry-After: {$ref: "#/components/headers/RetryAfter"}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {title: Conflict, status: 409, code: idempotency_in_progress, detail: The first request with this key is still running.}
    Unreadable:
      description: The body is larger than 8 MiB (413), or of another media type (415).
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {title: Request Entity Too Large, status: 413, code: payload_too_large, detail: The body is larger than the limit of 8.0 MiB.}
    KeyReused:
      description: The key was used with another request.
      headers:
        Link: {$ref: "#/components/headers/Link"}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {title: Unprocessable Entity, status: 422, code: idempotency_conflict, detail: This key was used with another request.}
    Failed:
      description: The warehouse failed. A retry with the same key gets the same error.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {title: Bad Gateway, status: 502, code: warehouse_failed, detail: The execution failed., id: ord_5f2c9d1e7a3b4c68}
    Later:
      description: Too many requests (429), or the store is full or down (503). Retry with the same key.
      headers:
        Retry-After: {$ref: "#/components/headers/RetryAfter"}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {title: Too Many Requests, status: 429, code: rate_limit_exceeded, detail: The account is over its rate limit.}
    Other:
      description: Any other error, such as 408 for a body that stalls, or one that `Idemspec-Scenario` forces.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}

  schemas:
    Screenshot:
      type: object
      required: [url]
      additionalProperties: false
      properties:
        url: {$ref: "#/components/schemas/PageURL"}
        browser: {$ref: "#/components/schemas/Browser"}
        format: {$ref: "#/components/schemas/Format"}
        fullPage: {type: boolean, default: false}
        selector: {$ref: "#/components/schemas/Selector"}
        width: {$ref: "#/components/schemas/Width"}
        height: {$ref: "#/components/schemas/Height"}
        deviceScaleFactor: {$ref: "#/components/schemas/Scale"}
        waitUntil: {$ref: "#/components/schemas/WaitUntil"}
        delayMs: {$ref: "#/components/schemas/Delay"}
        waitForSelector: {$ref: "#/components/schemas/Selector"}
    PageURL: {type: string, format: uri, maxLength: 2048, pattern: "^[Hh][Tt][Tt][Pp][Ss]?://[^/?#]", description: The mock never fetches it.}
    Browser: {type: string, enum: [chromium, firefox, webkit], default: chromium}
    Format: {type: string, enum: [png, jpeg, jpg], default: png, description: "`jpg` is `jpeg`."}
    Selector: {type: string, minLength: 1, maxLength: 512, description: A CSS selector., example: main}
    Width: {type: integer, minimum: 16, maximum: 3840, default: 1280}
    Height: {type: integer, minimum: 16, maximum: 2160, default: 720}
    Scale: {type: number, minimum: 1, maximum: 3, default: 1}
    WaitUntil: {type: string, enum: [load, domcontentloaded, networkidle], description: "Omitted, it means an automatic mode, which equals none of these."}
    Delay: {type: integer, minimum: 0, maximum: 10000, default: 0, description: Milliseconds to wait before the shot.}
    Task:
      type: object
      required: [id, status]
      additionalProperties: false
      properties:
        id: {type: string}
        status: {type: string, enum: [RUNNING, DONE, ERROR]}
        format: {type: string, enum: [png, jpeg]}
        width: {type: integer, description: Of the image in pixels.}
        height: {type: integer}
        imageUrl: {type: string}
    ShotlyError:
      type: object
      required: [error]
      additionalProperties: false
      properties:
        error:
          type: object
          required: [code, message]
          additionalProperties: false
          properties:
            code: {type: string, pattern: "^[A-Z_]+$"}
            message: {type: string}
            field: {type: string, description: The part of the request that is wrong.}
            taskId: {type: string, description: The task that failed.}

    Conversion:
      oneOf:
        - {$ref: "#/components/schemas/FromHTML"}
        - {$ref: "#/components/schemas/FromURL"}
        - {$ref: "#/components/schemas/FromMarkdown"}
        - {$ref: "#/components/schemas/FromOffice"}
      discriminator:
        propertyName: source
        mapping:
          html: "#/components/schemas/FromHTML"
          url: "#/components/schemas/FromURL"
          markdown: "#/components/schemas/FromMarkdown"
          office: "#/components/schemas/FromOffice"
    FromHTML:
      type: object
      required: [source, html]
      additionalProperties: false
      properties:
        source: {type: string, enum: [html]}
        html: {type: string, minLength: 1, description: "The mock starts a page at each `page-break-`."}
        options: {$ref: "#/components/schemas/PrintOptions"}
    FromURL:
      type: object
      required: [source, url]
      additionalProperties: false
      properties:
        source: {type: string, enum: [url]}
        url: {$ref: "#/components/schemas/PageURL"}
        options: {$ref: "#/components/schemas/PrintOptions"}
    FromMarkdown:
      type: object
      required: [source, markdown]
      additionalProperties: false
      properties:
        source: {type: string, enum: [markdown]}
        markdown: {type: string, minLength: 1}
        options: {$ref: "#/components/schemas/PrintOptions"}
    FromOffice:
      type: object
      required: [source, filename, fileBase64]
      additionalProperties: false
      properties:
        source: {type: string, enum: [office]}
        filename: {type: string, minLength: 1, maxLength: 255}
        fileBase64: {type: string, format: byte, minLength: 4}
        options: {$ref: "#/components/schemas/PrintOptions"}
    PrintOptions:
      type: object
      additionalProperties: false
      properties:
        landscape: {type: boolean, default: false}
        paperWidth: {type: string, pattern: &length '^\d{1,4}(\.\d{1,4})?(in|cm|mm|pt|px)$', default: 8.27in}
        paperHeight: {type: string, pattern: *length, default: 11.7in}
        marginTop: &margin {type: string, pattern: *length, default: 0.39in}
        marginBottom: *margin
        marginLeft: *margin
        marginRight: *margin
        waitDelay: {type: string, pattern: '^(\d{1,4}ms|\d(\.\d{1,3})?s|10s)$', default: 0s, description: At most 10 s.}
    Account:
      type: object
      required: [user_id, plan, period_start, period_end, usage, limits]
      properties:
        user_id: {type: string}
        plan: {type: string}
        period_start: {type: string, format: date-time}
        period_end: {type: string, format: date-time}
        usage:
          type: object
          required: [pages_used, pages_limit, pages_remaining]
          properties:
            pages_used: {type: integer}
            pages_limit: {type: integer, description: An account without a quota shows 1000000000.}
            pages_remaining: {type: integer}
        limits:
          type: object
          required: [requests_per_second, burst]
          properties:
            requests_per_second: {type: number, description: 0 is no limit.}
            burst: {type: integer}
    PdfError:
      type: object
      required: [error, message]
      additionalProperties: false
      properties:
        error: {type: string, pattern: "^[a-z_]+$"}
        message: {type: string}
        field: {type: string, description: The part of the request that is wrong.}
        document_id: {type: string, description: The render that failed.}

    NewOrder:
      type: object
      required: [item, qty]
      additionalProperties: false
      properties:
        item: {$ref: "#/components/schemas/Item"}
        qty: {$ref: "#/components/schemas/Quantity"}
        note: {$ref: "#/components/schemas/Note"}
        tags: {type: array, maxItems: 20, items: {type: string, maxLength: 64}, description: Their order matters.}
        shipping:
          type: object
          additionalProperties: false
          properties:
            method: {type: string, enum: [standard, express]}
            address:
              type: object
              additionalProperties: false
              properties:
                city: {type: string, maxLength: 200}
                street: {type: string, maxLength: 200}
        size: {oneOf: [{type: integer}, {type: string, maxLength: 16}], description: "A number such as 42, or a label such as XL."}
        reference: {type: integer, format: int64, description: The shop's own number for the order.}
        deliverAfter: {type: string, format: date-time}
        metadata: {type: object, additionalProperties: true, description: Anything.}
    Item: {type: string, minLength: 1, maxLength: 200}
    Quantity: {type: integer, minimum: 1, maximum: 1000000}
    Note: {type: string, maxLength: 1048576, description: Free text.}
    Order:
      type: object
      description: The members of the request, with an id and a time.
      required: [id, createdAt, item, qty]
      properties:
        id: {type: string}
        createdAt: {type: string, format: date-time}
        item: {$ref: "#/components/schemas/Item"}
        qty: {$ref: "#/components/schemas/Quantity"}
        note: {$ref: "#/components/schemas/Note"}
        file:
          type: object
          properties:
            name: {type: string}
            size: {type: integer}
    Problem:
      type: object
      description: RFC 9457.
      required: [title, status, code, detail]
      additionalProperties: false
      properties:
        type: {type: string, format: uri, description: Documentation of the problem.}
        title: {type: string}
        status: {type: integer}
        code: {type: string}
        detail: {type: string}
        field: {type: string, description: The part of the request that is wrong.}
        id: {type: string, description: The execution that failed.}
