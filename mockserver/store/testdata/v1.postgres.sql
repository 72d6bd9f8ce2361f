CREATE TABLE idemspec_accounts (
    id bytea NOT NULL,
    used bigint NOT NULL,
    stored bigint NOT NULL,
    written bigint NOT NULL
);
CREATE TABLE idemspec_keys (
    id bytea NOT NULL,
    execution bytea NOT NULL,
    fingerprint bytea NOT NULL,
    account bytea NOT NULL,
    keyed boolean NOT NULL,
    started bigint NOT NULL,
    lease_until bigint,
    ttl bigint NOT NULL,
    from_completion boolean NOT NULL,
    refuse boolean NOT NULL,
    quota bigint NOT NULL,
    charge bigint NOT NULL,
    used bigint DEFAULT 0 NOT NULL,
    expires bigint DEFAULT 0 NOT NULL,
    body_size bigint DEFAULT 0 NOT NULL,
    response bytea
);
CREATE TABLE idemspec_objects (
    id bytea NOT NULL,
    collection bytea NOT NULL,
    place bigint NOT NULL,
    expires bigint,
    body bytea NOT NULL
);
CREATE TABLE idemspec_store (
    version bigint NOT NULL,
    salt bytea NOT NULL,
    secret_check bytea NOT NULL,
    clock_offset bigint NOT NULL
);
INSERT INTO idemspec_accounts VALUES ('\x0b22fd31984155327b89538d372f256d4e10f058473a86e0e6613fffbb57effa', 2, 6, 2);
INSERT INTO idemspec_keys VALUES ('\xd0ef9f7742e2640ab3edd34297ee12a961d56957afa8cc88d7b69fbaca198d2b', '\x6669727374', '\xab4c01bbe1285d37de5bd63a138de5bfab468a9babcb4353552c03c8269addbba2b661aaeeb29cf3a682ada0413170b804d9ac3b9740635c052d03ca', '\x0b22fd31984155327b89538d372f256d4e10f058473a86e0e6613fffbb57effa', true, 1798885012605873, NULL, 6307200000000000, false, false, 10, 1, 1, 8106085012605873, 6, '\x742be07f336b2e4192ff836066c18445dc6c98ebe935acf42d7d6186b893c956c104d3323622026e6bf4039e33463ac6513793132e197bf5');
INSERT INTO idemspec_keys VALUES ('\xd45b650ec04a19f6bf5eea42ec6138954a2b62055285e57e0416e0b38bc39d54', '\x4e375a5543574d415448534a4133454454344651434d32594247', '\x07c2804cef961b0331eb1ccddcf286663ac02ee15ab1d74dc7774af567c410761c200f381379d6a2952d0e0f80ab732637eacc08aba6c217e73488b1', '\x0b22fd31984155327b89538d372f256d4e10f058473a86e0e6613fffbb57effa', true, 1798885012610342, NULL, 86400000000, false, true, 0, 1, 2, 1798971412610342, 4, NULL);
INSERT INTO idemspec_keys VALUES ('\x4d8a679052c23766e4404bd687e9f1298364dac7e7c6e51f1f9c5ef832a240c6', '\x4a54504d4d5a51444b504a4f55484951323553543544505a5a47', '\xc95ad70f255a1da2f6e6378d1de48fa8e5785c25ec36cea932582a62f0860f5269a1efcfa119b4da3a9b9f948971e95671b683a99bac3e3770183098', '\x0b22fd31984155327b89538d372f256d4e10f058473a86e0e6613fffbb57effa', true, 1799057812617165, 1798885012617165, 86400000000, false, false, 0, 1, 0, 0, 0, NULL);
INSERT INTO idemspec_objects VALUES ('\x98b09904cdf3aa8456812ff2c11424a2196d0bb3cd911e4b06cc829a5013e368', '\x4e625c02fec5a2d17a1d1c79b93ecaf96753af934e376cd4c005748aca0601cd', 1, NULL, '\xa282879a9692729d4f8db0820a7aa410673688404453c8f094389f8a505dbb');
INSERT INTO idemspec_objects VALUES ('\x1a91a19134039e76f37a1d92d1a4a0ed0b1e4643ecc3d95bb6f6f0073d2b9c73', '\x4e625c02fec5a2d17a1d1c79b93ecaf96753af934e376cd4c005748aca0601cd', 2, NULL, '\x33becf1eb902bc278c8a8f867957f4a373a484cdddd0987c8251fd72216b93');
INSERT INTO idemspec_store VALUES (1, '\x5a5257545a554845484153454649484133595433564644424857', '\x6dcec34bfac081fa44382852efa3c884099c8920d9f311b26615e5e473327acc', 172800000000);
ALTER TABLE ONLY idemspec_accounts
    ADD CONSTRAINT idemspec_accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY idemspec_keys
    ADD CONSTRAINT idemspec_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY idemspec_objects
    ADD CONSTRAINT idemspec_objects_pkey PRIMARY KEY (id);
CREATE INDEX idemspec_keys_expiry ON idemspec_keys USING btree (refuse, expires) WHERE (response IS NOT NULL);
CREATE UNIQUE INDEX idemspec_keys_running ON idemspec_keys USING btree (execution) WHERE (lease_until IS NOT NULL);
CREATE INDEX idemspec_objects_expiry ON idemspec_objects USING btree (expires) WHERE (expires IS NOT NULL);
CREATE INDEX idemspec_objects_list ON idemspec_objects USING btree (collection, place);
