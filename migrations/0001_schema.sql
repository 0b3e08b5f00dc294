-- Payloads are JSON kept as text: jsonb would refuse NUL and rewrite numbers.
-- The tables that hang on a task have no foreign key to it. Each row is written by a statement that has just locked
-- or made that task, and the checks would cost a lookup and a lock for every row of every checkpoint.

CREATE TABLE tenants (
    name text COLLATE "C" PRIMARY KEY,
    max_running integer CHECK (max_running > 0),
    max_queued integer CHECK (max_queued >= 0)
);

CREATE TABLE users (
    tenant text COLLATE "C" NOT NULL REFERENCES tenants,
    name text COLLATE "C" NOT NULL,
    roles text[] NOT NULL,
    permissions text[] NOT NULL,
    active boolean NOT NULL,
    -- A checkpoint names the version that its gate saw, and misses if the grants have changed since.
    version bigint NOT NULL DEFAULT 1,
    PRIMARY KEY (tenant, name)
);

CREATE TABLE keys (
    id uuid PRIMARY KEY,
    sha256 bytea NOT NULL UNIQUE,
    tenant text COLLATE "C" NOT NULL,
    user_name text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz,
    last_used_at timestamptz,
    kind text NOT NULL CHECK (kind IN ('api', 'session', 'link')),
    -- Whoever asked for it has seen it, so it ends if its user becomes an operator or a service.
    made_by_api boolean NOT NULL,
    -- The key that a session was started with, and ends with.
    parent uuid REFERENCES keys ON DELETE CASCADE,
    FOREIGN KEY (tenant, user_name) REFERENCES users
);
CREATE INDEX keys_by_user ON keys (tenant, user_name, id);
CREATE INDEX keys_by_parent ON keys (parent) WHERE parent IS NOT NULL;

CREATE TABLE catalog (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    generation bigint NOT NULL
);
INSERT INTO catalog (generation) VALUES (0);

CREATE TABLE definitions (
    kind text NOT NULL,
    name text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    generation bigint NOT NULL,
    -- Null retires the name.
    body text,
    applied_by text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (kind, name, version)
);
CREATE INDEX definitions_by_generation ON definitions (generation);

CREATE TABLE tasks (
    id uuid PRIMARY KEY,
    epoch bigint NOT NULL DEFAULT 0,
    checkpoint bigint NOT NULL DEFAULT 0,
    inbox bigint NOT NULL DEFAULT 0,
    last_event bigint NOT NULL,
    created_at timestamptz NOT NULL,
    queued_at timestamptz NOT NULL,
    wake_at timestamptz,
    -- In no index, so that a heartbeat is a HOT update.
    lease_expires_at timestamptz,
    finished_at timestamptz,
    -- Lets a worker find what it claimed when the reply was lost.
    claim uuid,
    parent uuid,
    step integer NOT NULL,
    agent_version integer NOT NULL,
    priority smallint NOT NULL,
    last_try boolean NOT NULL,
    -- Copies from `progress`, for adding up.
    unpriced boolean NOT NULL DEFAULT false,
    known_cost numeric,
    status text COLLATE "C" NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    owner text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    queue text COLLATE "C" NOT NULL,
    waits_for text COLLATE "C",
    progress text NOT NULL,
    CONSTRAINT running_iff_leased CHECK ((status = 'running') = (lease_expires_at IS NOT NULL)),
    CONSTRAINT running_iff_odd_epoch CHECK ((status = 'running') = (epoch % 2 = 1)),
    CONSTRAINT final_iff_finished
        CHECK ((status IN ('succeeded', 'failed', 'refused', 'cancelled')) = (finished_at IS NOT NULL))
) WITH (
    -- Room on each page for the next version of all its rows, since one batch often changes them together.
    fillfactor = 45,
    -- A vacuum that does not wait for a share of all history.
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_threshold = 50000
);
CREATE INDEX tasks_queued ON tasks (queue, tenant, priority DESC, queued_at, id) WHERE status = 'queued' AND NOT last_try;
CREATE INDEX tasks_on_last_try ON tasks (queue, queued_at) WHERE status = 'queued' AND last_try;
CREATE INDEX tasks_running ON tasks (claim) WHERE status = 'running';
CREATE INDEX tasks_due ON tasks (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX tasks_finished ON tasks (agent, finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX tasks_throttled ON tasks (waits_for, priority DESC, id) WHERE waits_for IS NOT NULL;
-- Most tasks succeed, so a list of those is served by a scan of the tenant's briefs.
CREATE INDEX tasks_by_status ON tasks (tenant, status, id) WHERE status NOT IN ('succeeded', 'running');

-- What never changes about a task. Indexes for lists are here, where no change of status has to rewrite them.
CREATE TABLE briefs (
    task_id uuid PRIMARY KEY,
    parent uuid,
    -- The task's place in a batch that was submitted under one key.
    key_index integer NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    owner text COLLATE "C" NOT NULL,
    idempotency_key text COLLATE "C",
    request_digest text,
    labels text[],
    body text NOT NULL
);
CREATE INDEX briefs_by_tenant ON briefs (tenant, task_id);
CREATE INDEX briefs_by_parent ON briefs (parent, task_id) WHERE parent IS NOT NULL;
CREATE INDEX briefs_by_label ON briefs USING gin (labels) WHERE labels IS NOT NULL;
CREATE UNIQUE INDEX briefs_by_key ON briefs (tenant, owner, idempotency_key, key_index) WHERE idempotency_key IS NOT NULL;

CREATE TABLE events (
    task_id uuid NOT NULL,
    seq bigint NOT NULL,
    at timestamptz NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    type text NOT NULL,
    data text NOT NULL,
    PRIMARY KEY (task_id, seq)
);

CREATE TABLE steps (
    task_id uuid NOT NULL,
    step integer NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    -- Null when the step left the planner's state as it was.
    state text,
    body text NOT NULL,
    PRIMARY KEY (task_id, step)
);

CREATE TABLE calls (
    task_id uuid NOT NULL,
    step integer NOT NULL,
    position integer NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    state text COLLATE "C" NOT NULL,
    -- Null if the gate did not let the call in.
    tool text COLLATE "C",
    idempotency_key text COLLATE "C",
    body text NOT NULL,
    PRIMARY KEY (task_id, step, position)
);
CREATE UNIQUE INDEX calls_by_key ON calls (idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX calls_waiting ON calls (tool) WHERE state IN ('awaiting_review', 'ready', 'reconciling');

CREATE TABLE reviews (
    id uuid PRIMARY KEY,
    task_id uuid,
    opened_at timestamptz NOT NULL,
    -- False for the dead letter of a delivery, which is decided under its own lock rather than its task's.
    holds_task boolean NOT NULL DEFAULT true CHECK (task_id IS NOT NULL OR NOT holds_task),
    tenant text COLLATE "C" NOT NULL,
    owner text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    status text COLLATE "C" NOT NULL,
    reason text COLLATE "C" NOT NULL,
    body text NOT NULL
);
CREATE INDEX reviews_by_task ON reviews (task_id, id);
CREATE INDEX reviews_by_tenant ON reviews (tenant, id);
CREATE INDEX reviews_open ON reviews (tenant, id) WHERE status = 'open';
CREATE INDEX reviews_open_anywhere ON reviews (id) WHERE status = 'open';
CREATE INDEX reviews_open_by_kind ON reviews (tenant, kind, id) INCLUDE (agent, reason, opened_at, owner) WHERE status = 'open';

CREATE TABLE signals (
    task_id uuid NOT NULL,
    seq bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    idempotency_key text COLLATE "C",
    -- Null once a step has taken it. The row stays, so that a second delivery is still recognised.
    body text,
    PRIMARY KEY (task_id, seq),
    UNIQUE (task_id, idempotency_key)
);

CREATE TABLE business_keys (
    tenant text COLLATE "C" NOT NULL,
    tool text COLLATE "C" NOT NULL,
    digest text COLLATE "C" NOT NULL,
    task_id uuid NOT NULL,
    call_id uuid NOT NULL,
    arguments_digest text NOT NULL,
    -- A copy, set once the write is known to have happened, so that the key can outlive its task.
    outcome text,
    expires_at timestamptz,
    PRIMARY KEY (tenant, tool, digest)
);
CREATE INDEX business_keys_by_task ON business_keys (task_id);
CREATE INDEX business_keys_expiring ON business_keys (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE outbox (
    id uuid PRIMARY KEY,
    -- The task that a message is for. Null for what goes to the broker.
    recipient uuid,
    -- Until then the row is left to whoever committed or last claimed it.
    due_at timestamptz NOT NULL DEFAULT now() + interval '1 second',
    body text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
CREATE INDEX outbox_by_recipient ON outbox (recipient) WHERE recipient IS NOT NULL;

-- The outbox of webhooks. It is a table of its own, so that a receiver's backlog is in the way of no wake-up.
CREATE TABLE deliveries (
    id uuid PRIMARY KEY,
    task_id uuid,
    -- Null while its dead letter waits for a person.
    due_at timestamptz DEFAULT now(),
    attempts integer NOT NULL DEFAULT 0,
    webhook text COLLATE "C" NOT NULL,
    body text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
CREATE INDEX deliveries_due ON deliveries (webhook, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_by_task ON deliveries (task_id);

-- A row is locked by whoever asks for a slot or a turn.
CREATE TABLE throttles (
    name text COLLATE "C" PRIMARY KEY,
    -- As of the last request. Null when there is no limit, or it may have changed.
    max_slots integer,
    -- The earliest next start that the rate allows.
    next_at timestamptz NOT NULL DEFAULT now(),
    -- When the last task that was turned away will ask again.
    line_ends_at timestamptz NOT NULL DEFAULT now()
);

-- A slot counts only while its task still has that epoch, so it ends with the lease and cannot leak.
CREATE TABLE slots (
    throttle text COLLATE "C" NOT NULL REFERENCES throttles ON DELETE CASCADE,
    holder uuid NOT NULL,
    task_id uuid NOT NULL,
    epoch bigint NOT NULL,
    PRIMARY KEY (throttle, holder, epoch)
);

CREATE VIEW live_slots AS
SELECT throttle, holder FROM slots WHERE epoch = (SELECT epoch FROM tasks WHERE id = slots.task_id);

CREATE TABLE schedules (
    name text COLLATE "C" PRIMARY KEY,
    -- Null when it has no occurrence left.
    next_at timestamptz,
    paused boolean NOT NULL DEFAULT false,
    last_task uuid,
    -- Those of its tasks that had not ended at the last look, which `overlap` is about.
    open_tasks uuid[] NOT NULL DEFAULT '{}',
    -- Why the last occurrence started no task.
    last_problem text
);

CREATE TABLE workers (
    id uuid PRIMARY KEY,
    name text NOT NULL,
    queues text[] NOT NULL,
    running integer NOT NULL,
    concurrency integer NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    live_until timestamptz NOT NULL
);

CREATE TABLE audit (
    id uuid NOT NULL,
    at timestamptz NOT NULL,
    task_id uuid,
    tenant text COLLATE "C" NOT NULL,
    subject text COLLATE "C",
    actor text COLLATE "C",
    via text,
    action text COLLATE "C" NOT NULL,
    outcome text NOT NULL,
    detail text NOT NULL,
    PRIMARY KEY (tenant, id)
);
CREATE INDEX audit_by_task ON audit (task_id) WHERE task_id IS NOT NULL;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the table % is append-only', TG_TABLE_NAME;
END
$$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit EXECUTE FUNCTION refuse_change();
