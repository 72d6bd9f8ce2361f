#!/usr/bin/env bash
# Checks the service, and then a copy from which one line is missing. Run it with: make demo
set -euo pipefail
cd "$(dirname "$0")"
idemspec=${IDEMSPEC:-idemspec}
work=$(mktemp -d)
trap 'kill $(jobs -p) $(cat "$work/pid" 2>/dev/null) 2>/dev/null; rm -rf "$work"' EXIT

# Prints the address of the mock or proxy that logs to a file, once it listens.
address_in() {
  for _ in {1..200}; do grep -som1 'http://127.0.0.1:[0-9]*' "$1" && return || sleep 0.05; done
  cat "$1" >&2 && return 1
}
"$idemspec" mock stripe.yaml --port 0 --quiet --latency 50ms >"$work/stripe.log" 2>&1 &
"$idemspec" proxy --sink --port 0 --quiet >"$work/sink.log" 2>&1 &
STRIPE_URL=$(address_in "$work/stripe.log")
sink=$(address_in "$work/sink.log")

export STRIPE_URL STRIPE_KEY=sk_test_demo WEBHOOK_URL=$sink/webhooks LISTEN=127.0.0.1:$((30000 + RANDOM % 2000))
export API_KEYS=key-of-alice=alice,key-of-bob=bob DATABASE_URL="$IDEMSPEC_TEST_POSTGRES&pool_max_conns=20"
restart="$work/restart"
cat >"$restart" <<SCRIPT
#!/bin/sh
test -e $work/pid && kill -9 "\$(cat $work/pid)" && sleep 0.1
$work/service >>$work/service.log 2>&1 &
echo \$! >$work/pid
SCRIPT
chmod +x "$restart"

check() {
  "$restart"
  for _ in {1..200}; do curl -s --noproxy '*' "http://$LISTEN" >/dev/null && break || sleep 0.05; done
  "$idemspec" check "http://$LISTEN/payments" -H 'Authorization: Bearer key-of-alice' \
    -d '{"amount":1500,"currency":"eur","reference":"order-{{unique}}"}' \
    --other-tenant 'Authorization: Bearer key-of-bob' \
    --downstream "$STRIPE_URL" --downstream "$sink" --restart-cmd "$restart" "$@" 2>/dev/null
}

echo "== The service, with its calls to Stripe and its webhooks broken, and killed while Stripe has charged"
go build -o "$work/service" .
check --strict --require downstream,recovery.crash

echo
echo "== The same service, less the line params.SetIdempotencyKey(p.ID)"
grep -v SetIdempotencyKey payments.go >"$work/payments.go"
echo "{\"Replace\": {\"$PWD/payments.go\": \"$work/payments.go\"}}" >"$work/overlay.json"
rm "$work/service"
go build -overlay "$work/overlay.json" -o "$work/service" .
check --only downstream.lost-answer | tee "$work/report" || true
grep -q '^FAIL downstream.lost-answer' "$work/report"
