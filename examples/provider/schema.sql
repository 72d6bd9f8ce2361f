CREATE TABLE IF NOT EXISTS payments (
    id         text PRIMARY KEY DEFAULT 'pay_' || replace(gen_random_uuid()::text, '-', ''),
    account    text NOT NULL,
    key        text NOT NULL,
    amount     bigint NOT NULL,
    currency   text NOT NULL,
    reference  text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- The answer, once there is one. Until then nobody knows whether the provider has charged.
    status     integer,
    answer     bytea,
    UNIQUE (account, key)
);

CREATE TABLE IF NOT EXISTS outbox (
    id       text PRIMARY KEY,
    body     bytea NOT NULL,
    tries    integer NOT NULL DEFAULT 0,
    next_try timestamptz NOT NULL DEFAULT now()
);
