-- Files -----------------------------------------------------------------------------------------------------------------

-- The row is written before the first byte and removed after the last, so no bytes are ever without one.
CREATE TABLE files (
    id uuid PRIMARY KEY,
    -- The thread whose token uploaded it.
    thread_id uuid,
    -- Null for as long as a task has it. Once this has passed the file is gone for its users, and a reaper removes it.
    expires_at timestamptz,
    size bigint NOT NULL DEFAULT 0,
    -- That of its parts. Null if they are in the clear.
    data_key integer,
    in_object_store boolean NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    owner text COLLATE "C" NOT NULL,
    -- JSON. Null until the last byte has been stored.
    info text
);
CREATE INDEX files_by_owner ON files (tenant, owner, expires_at);
CREATE INDEX files_expiring ON files (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE file_parts (
    file_id uuid NOT NULL REFERENCES files ON DELETE CASCADE,
    number integer NOT NULL,
    bytes bytea NOT NULL,
    PRIMARY KEY (file_id, number)
);
-- Most files are compressed already, or encrypted.
ALTER TABLE file_parts ALTER COLUMN bytes SET STORAGE EXTERNAL;

CREATE TABLE task_files (
    task_id uuid NOT NULL,
    file_id uuid NOT NULL REFERENCES files ON DELETE CASCADE,
    -- It is in one of the task's messages, which a thread's token may read.
    is_said boolean NOT NULL,
    PRIMARY KEY (task_id, file_id)
);
CREATE INDEX task_files_by_file ON task_files (file_id);

-- Encryption ------------------------------------------------------------------------------------------------------------

-- Each key is here once for each `--encryption-key` that opens it. Number 0 keys digests, and the others seal payloads.
CREATE TABLE data_keys (
    number integer NOT NULL,
    -- A fingerprint.
    wrapped_by text NOT NULL,
    wrapped bytea NOT NULL,
    PRIMARY KEY (number, wrapped_by)
);
-- The one that seals what is written now. Null until encryption is turned on.
ALTER TABLE catalog ADD COLUMN data_key integer;

-- Erasure ---------------------------------------------------------------------------------------------------------------

ALTER TABLE briefs ADD COLUMN is_erased boolean NOT NULL DEFAULT false;

-- Set when its task is removed, so that erasing that user still finds the receipt.
ALTER TABLE business_keys ADD COLUMN owner text COLLATE "C";
UPDATE business_keys k SET owner = (SELECT subject FROM audit WHERE task_id = k.task_id LIMIT 1)
WHERE NOT EXISTS (SELECT FROM tasks WHERE id = k.task_id);
CREATE INDEX business_keys_by_owner ON business_keys (tenant, owner) WHERE owner IS NOT NULL;

-- All that is kept of an erased write's outcome.
CREATE FUNCTION only_status(outcome text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN '{' || substring(outcome FROM '"status":"[a-z]+"') || '}';
