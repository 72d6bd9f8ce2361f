CREATE TABLE IF NOT EXISTS payments (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    merchant    text NOT NULL,
    amount      bigint NOT NULL,
    currency    text NOT NULL,
    description text NOT NULL,
    status      text NOT NULL,
    captured    bigint NOT NULL,
    refunded    bigint NOT NULL DEFAULT 0,
    updated_at  timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE IF NOT EXISTS refunds (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    payment_id bigint NOT NULL REFERENCES payments,
    amount     bigint NOT NULL,
    reason     text NOT NULL
);

-- One row for each call to the bank.
CREATE TABLE IF NOT EXISTS events (
    merchant text NOT NULL,
    kind     text NOT NULL
);

CREATE TABLE IF NOT EXISTS idempotency_keys (
    merchant    text,
    key         text,
    fingerprint bytea NOT NULL,
    status      int NOT NULL,
    body        text NOT NULL,
    PRIMARY KEY (merchant, key)
);
