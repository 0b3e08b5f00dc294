CREATE TABLE threads (
    id uuid PRIMARY KEY,
    tenant text COLLATE "C" NOT NULL,
    owner text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    last_turn integer NOT NULL DEFAULT 0,
    -- Every turn before this one has ended.
    open_from integer NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (tenant, owner, key)
) WITH (fillfactor = 70);
CREATE INDEX threads_by_owner ON threads (tenant, owner, id);

CREATE TABLE thread_turns (
    thread_id uuid NOT NULL REFERENCES threads ON DELETE CASCADE,
    turn integer NOT NULL,
    task_id uuid NOT NULL UNIQUE,
    PRIMARY KEY (thread_id, turn)
);

-- Puts a thread's messages and summaries in order. Their text is in the event that each row points to, and goes with it.
CREATE TABLE messages (
    task_id uuid NOT NULL,
    seq bigint NOT NULL,
    -- The thread's id, or for a task that is no turn, its own.
    scope uuid NOT NULL,
    turn integer,
    position bigint GENERATED ALWAYS AS IDENTITY,
    -- Null for a summary.
    id uuid,
    idempotency_key text COLLATE "C",
    request_digest text,
    PRIMARY KEY (task_id, seq)
);
CREATE INDEX messages_in_order ON messages (scope, position) WHERE id IS NOT NULL;
CREATE INDEX summaries_in_order ON messages (scope, turn, seq) WHERE id IS NULL;
CREATE UNIQUE INDEX messages_by_key ON messages (scope, idempotency_key) WHERE idempotency_key IS NOT NULL;

CREATE TABLE thread_tokens (
    sha256 bytea PRIMARY KEY,
    thread_id uuid NOT NULL REFERENCES threads ON DELETE CASCADE,
    agent text COLLATE "C" NOT NULL,
    -- The key that asked for it, with which it ends, and the service that this key is.
    parent uuid REFERENCES keys ON DELETE CASCADE,
    via text,
    expires_at timestamptz NOT NULL
);
CREATE INDEX thread_tokens_by_thread ON thread_tokens (thread_id);
CREATE INDEX thread_tokens_by_expiry ON thread_tokens (expires_at);
CREATE INDEX thread_tokens_by_parent ON thread_tokens (parent);

CREATE TABLE memories (
    tenant text COLLATE "C" NOT NULL,
    owner text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    -- JSON.
    content text NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant, owner, name)
);
