# Version 1 of the format. Every later release must read this file as it is.
version: 1
url: https://staging.example.com/api
headers:
  Authorization: Bearer ${FIXTURE_TOKEN}
  Accept: application/json
otherTenant: "Authorization: Bearer ${FIXTURE_OTHER_TOKEN:-test-bob}"
keyHeader: X-Request-Key
ttl: 7d

operations:
  - name: orders
    url: /orders
    data:
      item: book
      qty: 1
      price: 10.50
      serial: 9007199254740993
      reference: order-{{unique}}
    counter: /usage#/orders
    otherUrl: /refunds
    failingData: '{"item":"unobtainium","qty":1}'
    slowData: "@slow.json"
    cleanup: DELETE /orders/{id}
    identity: /id
    vary: [serial]
    keep: item
    contract:
      conflict: {status: 422}
      replay:
        marker: {header: Replayed, repeat: "true"}
  - name: charges
    url: /charges
    profile: stripe
    headers:
      Content-Type: application/x-www-form-urlencoded
    data:
      amount: 100
      metadata: {order: "a b"}
  - name: uploads
    url: https://files.example.com/uploads
    method: put
    form:
      note: a receipt
      file: "@slow.json"
  - operation: takeScreenshot
    tokenCmd: cat token.txt

skip: [expiry]
maxExecutions: 200
rate: 2.5
maxWait: 1m
timeout: 10s
state: state.json
baseline: known.yaml
strict: true
require: [scope.tenants]
junit: reports/junit.xml
