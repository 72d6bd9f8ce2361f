-- Times and durations are microseconds. "Hashed" is an HMAC and "sealed" is AES-GCM, both by the secret.

-- One row.
CREATE TABLE idemspec_store (
    version      BIGINT NOT NULL,
    salt         {blob} NOT NULL,
    secret_check {blob} NOT NULL,
    clock_offset BIGINT NOT NULL
);

-- A key is running while it has a lease, complete while it has a response, and then a short record.
CREATE TABLE idemspec_keys (
    id              {blob} NOT NULL PRIMARY KEY, -- hashed: owner, operation and key
    execution       {blob} NOT NULL,
    fingerprint     {blob} NOT NULL,             -- sealed
    account         {blob} NOT NULL,             -- hashed
    keyed           BOOLEAN NOT NULL,            -- an unkeyed execution has a row only while it runs
    started         BIGINT NOT NULL,
    lease_until     BIGINT,                      -- in real time
    ttl             BIGINT NOT NULL,
    from_completion BOOLEAN NOT NULL,
    refuse          BOOLEAN NOT NULL,
    quota           BIGINT NOT NULL,
    charge          BIGINT NOT NULL,             -- while running, what is reserved
    used            BIGINT NOT NULL DEFAULT 0,
    expires         BIGINT NOT NULL DEFAULT 0,
    body_size       BIGINT NOT NULL DEFAULT 0,
    response        {blob}                       -- sealed
);
CREATE UNIQUE INDEX idemspec_keys_running ON idemspec_keys (execution) WHERE lease_until IS NOT NULL;
CREATE INDEX idemspec_keys_expiry ON idemspec_keys (refuse, expires) WHERE response IS NOT NULL;

CREATE TABLE idemspec_accounts (
    id      {blob} NOT NULL PRIMARY KEY, -- hashed
    used    BIGINT NOT NULL,
    stored  BIGINT NOT NULL,             -- the bytes of its response bodies
    written BIGINT NOT NULL              -- how many objects it has written, which orders them
);

CREATE TABLE idemspec_objects (
    id         {blob} NOT NULL PRIMARY KEY, -- hashed: account, collection and id
    collection {blob} NOT NULL,             -- hashed: account and collection
    place      BIGINT NOT NULL,
    expires    BIGINT,
    body       {blob} NOT NULL              -- sealed
);
CREATE INDEX idemspec_objects_list ON idemspec_objects (collection, place);
CREATE INDEX idemspec_objects_expiry ON idemspec_objects (expires) WHERE expires IS NOT NULL;
