-- A key of the kind `gateway` can only call the gateway that it names.
ALTER TABLE keys
    ADD COLUMN gateway text COLLATE "C",
    DROP CONSTRAINT keys_kind_check,
    ADD CONSTRAINT keys_kind_check CHECK (kind IN ('api', 'session', 'link', 'gateway'));

-- When each user last got an untrusted tool's result through any gateway.
CREATE TABLE untrusted_reads (
    tenant text COLLATE "C" NOT NULL,
    user_name text COLLATE "C" NOT NULL,
    tool text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL,
    PRIMARY KEY (tenant, user_name, tool)
) WITH (fillfactor = 50);

-- Signs the URLs that tools call back.
ALTER TABLE catalog ADD COLUMN callback_key bytea NOT NULL DEFAULT uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid());
