-- The release before goes on working, and takes its locks in no one order. So all are taken first, to rule out a
-- deadlock. If one is not free soon, all are given back, and the next try starts with that one.
DO $$
DECLARE
    tables text[] := ARRAY[
        'tasks', 'tenants', 'users', 'keys', 'catalog', 'definitions', 'briefs', 'events', 'steps', 'calls',
        'reviews', 'signals', 'business_keys', 'outbox', 'deliveries', 'throttles', 'slots', 'schedules', 'workers',
        'audit'
    ];
    wanted text;
BEGIN
    SET LOCAL lock_timeout = '30ms';
    LOOP
        BEGIN
            FOREACH wanted IN ARRAY tables LOOP
                EXECUTE format('LOCK TABLE %I', wanted);
            END LOOP;
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            tables := wanted || array_remove(tables, wanted);
            PERFORM pg_sleep(random() / 10);
        END;
    END LOOP;
    SET LOCAL lock_timeout = 0;
END
$$;

-- Two releases on one database ----------------------------------------------------------------------------------------

-- The oldest format whose processes may still work on this database. `migrate --finalize` raises it.
CREATE TABLE compatibility (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    oldest_format integer NOT NULL
);
INSERT INTO compatibility (oldest_format) VALUES (1);

-- A process of format 1 runs on any newer schema, so it is Postgres that has to turn it away. Such a process is known
-- by its application name, and by not stating a format. Other clients, such as psql, are left alone.
CREATE FUNCTION refuse_old_format() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF coalesce(nullif(current_setting('leasehold.format', true), ''), '1')::integer
        < (SELECT oldest_format FROM compatibility)
    THEN
        RAISE EXCEPTION 'this database was finalized for a newer version of Leasehold: upgrade this process';
    END IF;
    RETURN NULL;
END
$$;
-- In the order in which an apply writes to the two tables.
CREATE TRIGGER new_enough BEFORE UPDATE ON catalog
WHEN (current_setting('application_name') = 'leasehold' AND current_setting('leasehold.format', true) IS DISTINCT FROM '2')
EXECUTE FUNCTION refuse_old_format();
CREATE TRIGGER new_enough BEFORE INSERT OR UPDATE OR DELETE ON tasks
WHEN (current_setting('application_name') = 'leasehold' AND current_setting('leasehold.format', true) IS DISTINCT FROM '2')
EXECUTE FUNCTION refuse_old_format();

-- Who asked the API for the key, as `tenant/user`. A key's audit entry is among the first that follow its own id.
ALTER TABLE keys ADD COLUMN made_by text;
UPDATE keys k SET made_by = (
    SELECT coalesce(via, tenant || '/' || actor) FROM audit
    WHERE tenant = k.tenant AND id > k.id AND action = 'key.created' AND strpos(detail, k.id::text) > 0
    ORDER BY id LIMIT 1
)
WHERE made_by_api;

-- Sizes, starts and shadows of tasks ----------------------------------------------------------------------------------

-- `bytes` is about how much has been stored for the task. It bounds what one claim or sweep loads, and is in no index.
-- `waits_to_start` is for the quota. An index on `step` itself would end the HOT updates of checkpoints.
ALTER TABLE tasks ADD COLUMN bytes bigint NOT NULL DEFAULT 0, ADD COLUMN waits_to_start boolean NOT NULL DEFAULT false;
UPDATE tasks SET waits_to_start = true WHERE status = 'waiting' AND step = 0;
CREATE INDEX tasks_waiting_to_start ON tasks (tenant) WHERE status = 'waiting' AND waits_to_start;

-- Shadows are left out of the running totals.
ALTER TABLE tasks ADD COLUMN is_shadow boolean NOT NULL DEFAULT false;
CREATE INDEX tasks_shadows ON tasks (agent, agent_version, id) WHERE is_shadow;
CREATE INDEX tasks_open_shadows ON tasks (tenant) WHERE is_shadow AND finished_at IS NULL;

-- Lines ---------------------------------------------------------------------------------------------------------------

-- In the line of a concurrency key, only the order of submission counts.
CREATE FUNCTION priority_in_line(line text, priority smallint) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN CASE WHEN line ^@ 'agent ' THEN 0 ELSE priority END;

DROP INDEX tasks_throttled;
CREATE INDEX tasks_in_line ON tasks (waits_for, tenant, priority_in_line(waits_for, priority) DESC, created_at, id)
WHERE waits_for IS NOT NULL;

-- `gap_seconds` is the rate, as of the last request. `last_tenant` had the last turn.
ALTER TABLE throttles ADD COLUMN gap_seconds float8, ADD COLUMN last_tenant text COLLATE "C" NOT NULL DEFAULT '';

-- Room that is kept for a task which has been woken from a line, so that no newcomer takes it first.
CREATE TABLE turns (
    throttle text COLLATE "C" NOT NULL REFERENCES throttles ON DELETE CASCADE,
    task_id uuid NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (throttle, task_id)
);

-- A turn outlasts a wait at another throttle, or a task that needs two could be passed between them for ever.
CREATE VIEW live_turns AS
SELECT throttle, task_id FROM turns
WHERE expires_at > statement_timestamp()
    AND (SELECT status IN ('queued', 'running') OR NOT waits_for ^@ 'unavailable: ' FROM tasks WHERE id = turns.task_id);

-- The tasks under a concurrency key that have yet to start.
CREATE TABLE unstarted (
    task_id uuid PRIMARY KEY,
    throttle text COLLATE "C" NOT NULL,
    submitted_at timestamptz NOT NULL
);
CREATE INDEX unstarted_in_order ON unstarted (throttle, submitted_at, task_id);

-- Whether this task would start before an earlier one of its key. One that is paused or not yet due holds up no other.
CREATE FUNCTION would_overtake(line text, task uuid) RETURNS boolean LANGUAGE sql STABLE
RETURN line ^@ 'agent ' AND EXISTS (
    SELECT FROM unstarted own, LATERAL (
        SELECT FROM unstarted earlier
        WHERE earlier.throttle = own.throttle AND (earlier.submitted_at, earlier.task_id) < (own.submitted_at, own.task_id)
            AND (SELECT step = 0 AND (status IN ('queued', 'running') OR waits_for IS NOT NULL) FROM tasks WHERE id = earlier.task_id)
        ORDER BY earlier.submitted_at, earlier.task_id LIMIT 1
    ) first
    WHERE own.task_id = task
);

-- Only a destination that is unavailable, or was a moment ago, has a row.
CREATE TABLE circuits (
    destination text COLLATE "C" PRIMARY KEY,
    opened_at timestamptz NOT NULL,
    -- Null while it is open.
    closed_at timestamptz,
    cause text NOT NULL,
    -- When the next request may go; and the next that cannot safely be repeated.
    probe_at timestamptz NOT NULL,
    write_probe_at timestamptz NOT NULL,
    -- When a reaper last woke a task to be the probe, and of which tenant.
    woken_at timestamptz,
    last_tenant text COLLATE "C" NOT NULL DEFAULT ''
);

CREATE TABLE reapers (
    id uuid PRIMARY KEY,
    live_until timestamptz NOT NULL
);

-- Lists: every filter has an index that finds its rare values. ---------------------------------------------------------

-- The index on `briefs.labels` gives no order, so a page from it costs all of a label's tasks. It stays for the release
-- before, whose writes the triggers also copy.
CREATE TABLE labels (
    tenant text COLLATE "C" NOT NULL,
    label text COLLATE "C" NOT NULL,
    task_id uuid NOT NULL,
    PRIMARY KEY (tenant, label, task_id)
);
INSERT INTO labels SELECT DISTINCT tenant, unnest(labels), task_id FROM briefs WHERE labels IS NOT NULL;

CREATE FUNCTION copy_labels() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        INSERT INTO labels SELECT DISTINCT NEW.tenant, unnest(NEW.labels), NEW.task_id;
    ELSE
        DELETE FROM labels WHERE tenant = OLD.tenant AND label = ANY (OLD.labels) AND task_id = OLD.task_id;
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER add_labels AFTER INSERT ON briefs FOR EACH ROW WHEN (NEW.labels IS NOT NULL) EXECUTE FUNCTION copy_labels();
-- Labels change only when they are erased.
CREATE TRIGGER remove_labels AFTER UPDATE OF labels OR DELETE ON briefs
FOR EACH ROW WHEN (OLD.labels IS NOT NULL) EXECUTE FUNCTION copy_labels();

CREATE INDEX calls_reconciling ON calls (task_id) WHERE state = 'reconciling';
CREATE INDEX briefs_by_owner ON briefs (tenant, owner, task_id);
CREATE INDEX tasks_by_agent ON tasks (agent, id);
CREATE INDEX tasks_by_tenant_and_agent ON tasks (tenant, agent, id);
CREATE INDEX tasks_by_time ON tasks (created_at);
CREATE INDEX tasks_by_status_anywhere ON tasks (status, id) WHERE status <> 'running';
CREATE INDEX tasks_succeeded ON tasks (tenant, id) WHERE status = 'succeeded';

CREATE INDEX reviews_by_owner ON reviews (tenant, owner, id);
CREATE INDEX reviews_by_kind ON reviews (kind, id);
CREATE INDEX reviews_by_agent ON reviews (agent, id);
CREATE INDEX reviews_by_reason ON reviews (reason, id);
CREATE INDEX reviews_closed ON reviews (status, id) WHERE status <> 'open';
CREATE INDEX reviews_by_time ON reviews (opened_at);
CREATE INDEX reviews_open_by_time ON reviews (tenant, opened_at) WHERE status = 'open';
CREATE INDEX reviews_open_by_time_anywhere ON reviews (opened_at) WHERE status = 'open';

CREATE INDEX audit_by_time ON audit (at);
CREATE INDEX audit_by_actor ON audit (tenant, actor, id) WHERE actor IS NOT NULL;
CREATE INDEX audit_by_action ON audit (tenant, action, id);
CREATE INDEX audit_refused ON audit (tenant, id) WHERE outcome = 'refused';

-- A row's JSON without the payloads that a list will not show. Postgres cannot take apart JSON that holds a NUL.
-- A sealed row, which ends in `~`, stays whole.
CREATE FUNCTION without_keys(body text, keys text[]) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN body LIKE '%~' THEN body ELSE (
    SELECT coalesce(json_object_agg(key, value)::text, '{}')
    FROM json_each(replace(body, '\u0000', '\u0020')::json) WHERE key <> ALL (keys)
) END;

-- Only retention may delete from the audit trail.
CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' AND current_setting('leasehold.audit_retention', true) = 'on' THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION 'the table % is append-only', TG_TABLE_NAME;
END
$$;

-- Counts, from which `stats` answers for many tasks. --------------------------------------------------------------------
-- Triggers append to `new_counts`, which no two writers wait for, and which also counts the work of the release before.
-- A reaper folds it into `counts`. Readers add up both.

CREATE TABLE new_counts (
    tenant text COLLATE "C" NOT NULL,
    owner text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    -- The minute in which the tasks were created, and the hour in which they ended.
    created timestamptz NOT NULL,
    finished timestamptz,
    -- They took about 10 ^ (latency / 20) milliseconds. -1 for a row that is about no end.
    latency smallint NOT NULL DEFAULT -1,
    ended bigint NOT NULL DEFAULT 0,
    succeeded bigint NOT NULL DEFAULT 0,
    calls bigint NOT NULL DEFAULT 0,
    failed_calls bigint NOT NULL DEFAULT 0,
    unpriced bigint NOT NULL DEFAULT 0,
    cost numeric,
    -- Of tasks without a parent, since a parent's cost includes its children's.
    root_cost numeric,
    tasks bigint NOT NULL DEFAULT 0,
    interventions bigint NOT NULL DEFAULT 0
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
CREATE INDEX new_counts_by_tenant ON new_counts (tenant);

CREATE TABLE counts (
    -- Empty for all tenants, or all owners, together.
    tenant text COLLATE "C" NOT NULL,
    owner text COLLATE "C" NOT NULL,
    -- By the `minute` or the `hour` of creation, by the hour in which they `ended`, or over `all` time.
    span text COLLATE "C" NOT NULL,
    start timestamptz NOT NULL,
    agent text COLLATE "C" NOT NULL,
    latency smallint NOT NULL,
    ended bigint NOT NULL,
    succeeded bigint NOT NULL,
    calls bigint NOT NULL,
    failed_calls bigint NOT NULL,
    unpriced bigint NOT NULL,
    cost numeric,
    root_cost numeric,
    tasks bigint NOT NULL,
    interventions bigint NOT NULL,
    PRIMARY KEY (tenant, owner, span, start, agent, latency)
) WITH (fillfactor = 70);
CREATE INDEX counts_by_age ON counts (span, agent, start);

-- What an ended task adds to `new_counts`, in the order of its columns.
CREATE VIEW ended_tasks AS
SELECT id, tenant, owner, agent, date_bin('1 minute', created_at, 'epoch') AS created,
    date_bin('1 hour', finished_at, 'epoch') AS finished,
    round(20 * log(greatest(1000 * date_part('epoch', finished_at - created_at), 1)))::smallint AS latency,
    (status = 'succeeded')::integer AS succeeded, calls, failed_calls, unpriced::integer, known_cost AS cost,
    CASE WHEN parent IS NULL THEN known_cost END AS root_cost
FROM tasks t, LATERAL (
    SELECT count(*) AS calls, count(*) FILTER (WHERE state = 'failed') AS failed_calls FROM calls WHERE task_id = t.id
) c
WHERE finished_at IS NOT NULL;

CREATE FUNCTION count_new_tasks() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO new_counts (tenant, owner, agent, created, tasks)
    SELECT tenant, owner, agent, date_bin('1 minute', created_at, 'epoch'), count(*) FROM added WHERE NOT is_shadow
    GROUP BY 1, 2, 3, 4;
    -- Leasehold inserts no task that has ended, but a bulk load may.
    IF EXISTS (SELECT FROM added WHERE finished_at IS NOT NULL) THEN
        INSERT INTO new_counts
        SELECT tenant, owner, agent, created, finished, latency, count(*), sum(succeeded), sum(calls), sum(failed_calls),
            sum(unpriced), sum(cost), sum(root_cost)
        FROM ended_tasks WHERE id IN (SELECT id FROM added) GROUP BY 1, 2, 3, 4, 5, 6;
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER count_new AFTER INSERT ON tasks REFERENCING NEW TABLE AS added EXECUTE FUNCTION count_new_tasks();

CREATE FUNCTION count_ended_task() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO new_counts
    SELECT tenant, owner, agent, created, finished, latency, 1, succeeded, calls, failed_calls, unpriced, cost, root_cost
    FROM ended_tasks WHERE id = NEW.id;
    RETURN NULL;
END
$$;
CREATE TRIGGER count_ended AFTER UPDATE OF finished_at ON tasks
FOR EACH ROW WHEN (OLD.finished_at IS NULL AND NEW.finished_at IS NOT NULL AND NOT NEW.is_shadow)
EXECUTE FUNCTION count_ended_task();

CREATE FUNCTION count_new_review() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO new_counts (tenant, owner, agent, created, interventions)
    SELECT tenant, owner, agent, date_bin('1 minute', created_at, 'epoch'), 1 FROM tasks WHERE id = NEW.task_id;
    RETURN NULL;
END
$$;
CREATE TRIGGER count_new AFTER INSERT ON reviews FOR EACH ROW EXECUTE FUNCTION count_new_review();

INSERT INTO new_counts (tenant, owner, agent, created, tasks, interventions)
SELECT tenant, owner, agent, date_bin('1 minute', created_at, 'epoch'), count(*), coalesce(sum(r.count), 0)
FROM tasks LEFT JOIN (SELECT task_id, count(*) FROM reviews GROUP BY task_id) r ON task_id = id GROUP BY 1, 2, 3, 4;
INSERT INTO new_counts
SELECT tenant, owner, agent, created, finished, latency, count(*), sum(succeeded), sum(calls), sum(failed_calls),
    sum(unpriced), sum(cost), sum(root_cost)
FROM ended_tasks GROUP BY 1, 2, 3, 4, 5, 6;

-- Apps ----------------------------------------------------------------------------------------------------------------

CREATE TABLE app_keys (
    id uuid PRIMARY KEY,
    sha256 bytea NOT NULL UNIQUE,
    app text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz,
    last_used_at timestamptz,
    name text
);

-- The keys with which an app can connect. An operator's has no `app`, and serves any.
CREATE VIEW connecting_keys AS
SELECT id, sha256, app FROM app_keys WHERE revoked_at IS NULL AND coalesce(expires_at > now(), true)
UNION ALL
SELECT k.id, k.sha256, NULL FROM keys k JOIN users u ON (u.tenant, u.name) = (k.tenant, k.user_name)
WHERE k.kind = 'api' AND k.revoked_at IS NULL AND coalesce(k.expires_at > now(), true) AND u.active AND 'operator' = ANY (u.roles);

-- A build's name says nothing about its age, so builds are ranked as they first appear. An app without one has ''.
CREATE TABLE app_builds (
    app text COLLATE "C" NOT NULL,
    build text COLLATE "C" NOT NULL,
    rank bigint GENERATED BY DEFAULT AS IDENTITY,
    has_applied boolean NOT NULL DEFAULT false,
    PRIMARY KEY (app, build)
);

-- Each worker writes its own every second. Until `live_until`, a build keeps its tasks even through a connection that
-- has ended or is silent, unless it drained.
CREATE TABLE app_connections (
    id uuid PRIMARY KEY,
    worker uuid NOT NULL,
    worker_name text NOT NULL,
    app text COLLATE "C" NOT NULL,
    build text COLLATE "C" NOT NULL,
    name text,
    slots integer NOT NULL,
    running integer NOT NULL,
    takes_work boolean NOT NULL,
    is_draining boolean NOT NULL,
    -- The app has given it up and connected again, though its worker may not have noticed.
    is_replaced boolean NOT NULL DEFAULT false,
    connected_at timestamptz NOT NULL DEFAULT now(),
    live_since timestamptz NOT NULL DEFAULT now(),
    live_until timestamptz NOT NULL
) WITH (fillfactor = 30);
CREATE INDEX app_connections_by_app ON app_connections (app);

CREATE VIEW live_app_connections AS
SELECT c.*, b.rank FROM app_connections c JOIN app_builds b USING (app, build)
WHERE takes_work AND NOT is_replaced AND live_until > now();

-- Where the worker takes apps' connections.
ALTER TABLE workers ADD COLUMN listen_ip inet, ADD COLUMN listen_port integer;

-- Threads -------------------------------------------------------------------------------------------------------------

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

-- Allowances ------------------------------------------------------------------------------------------------------------

-- `used` is the sum of the rows in `draws`. Whoever adds or removes one of those holds this row's lock.
CREATE TABLE allowance_sums (
    tenant text COLLATE "C" NOT NULL,
    allowance text COLLATE "C" NOT NULL,
    key_digest text COLLATE "C" NOT NULL,
    used numeric NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant, allowance, key_digest)
) WITH (fillfactor = 50);

CREATE TABLE draws (
    call_id uuid NOT NULL,
    task_id uuid NOT NULL,
    -- `infinity` until the write is settled, and `-infinity` once it is known not to have happened. So neither needs
    -- the lock of the sum, and the next to take that lock removes what has aged.
    ages_from timestamptz NOT NULL DEFAULT 'infinity',
    amount numeric NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    allowance text COLLATE "C" NOT NULL,
    key_digest text COLLATE "C" NOT NULL,
    -- JSON. Null once its task has been erased.
    key text
);
CREATE INDEX draws_by_sum ON draws (tenant, allowance, key_digest, ages_from);
CREATE INDEX draws_by_age ON draws (allowance, ages_from);
CREATE INDEX draws_by_call ON draws (call_id);
CREATE INDEX draws_by_task ON draws (task_id);

-- Spend caps ------------------------------------------------------------------------------------------------------------

-- `announced_percent` is the highest share of the cap that an event has told of: 0, 80 or 100.
ALTER TABLE tenants
    ADD COLUMN max_cost numeric,
    ADD COLUMN cost_window_seconds float8,
    ADD COLUMN announced_percent integer NOT NULL DEFAULT 0;
CREATE INDEX tenants_with_a_cap ON tenants (name) WHERE max_cost IS NOT NULL;

-- Each checkpoint that cost something appends a row of grain 0. A reaper folds those into seconds (1), minutes (2) and
-- hours (3), each dated by the latest row in it.
CREATE TABLE spending (
    tenant text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL,
    grain smallint NOT NULL DEFAULT 0,
    cost numeric NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
CREATE INDEX spending_by_tenant ON spending (tenant, at);
CREATE INDEX spending_by_grain ON spending (grain, at);

-- Channels --------------------------------------------------------------------------------------------------------------

-- The messages that tell of an open review, each under the id of the delivery that posted it.
CREATE TABLE posted_notices (
    id uuid PRIMARY KEY,
    review_id uuid NOT NULL,
    channel text COLLATE "C" NOT NULL,
    posted_at timestamptz NOT NULL DEFAULT now(),
    -- What Slack, or a reply by mail, knows the message by.
    handle text NOT NULL
);
CREATE INDEX posted_notices_by_review ON posted_notices (review_id);

ALTER TABLE users ADD COLUMN slack_user text COLLATE "C";
CREATE UNIQUE INDEX users_by_slack_user ON users (tenant, slack_user) WHERE slack_user IS NOT NULL;

-- Where the console is, for the links that workers and reapers make. An API that was not told gives its own address.
ALTER TABLE catalog ADD COLUMN public_url text, ADD COLUMN is_url_stated boolean NOT NULL DEFAULT false;

-- Gateways and callbacks ----------------------------------------------------------------------------------------------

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

-- Versions ------------------------------------------------------------------------------------------------------------

-- An agent whose new tasks do not all run its latest version. Without a row they do.
CREATE TABLE rollouts (
    agent text COLLATE "C" PRIMARY KEY,
    live integer NOT NULL,
    candidate integer,
    -- Of new tasks, which the candidate runs.
    percent float8 NOT NULL
);

-- The forks, compensations and shadows that were made of a task.
CREATE TABLE derived (
    task_id uuid PRIMARY KEY,
    original uuid NOT NULL,
    kind text COLLATE "C" NOT NULL
);
CREATE INDEX derived_by_original ON derived (original);
INSERT INTO derived
SELECT task_id, found[2]::uuid, found[1]
FROM briefs, regexp_match(body, '"origin":\{"type":"(fork|compensation)","task_id":"([0-9a-f-]{36})"[^{}]*\}(?:,"(?:depth|undo|traceparent)":|\}$)') found
WHERE found IS NOT NULL;

CREATE TABLE feedback (
    task_id uuid NOT NULL,
    user_name text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL,
    score float8 NOT NULL,
    -- JSON. Null if there was none, or once its task has been erased.
    note text,
    PRIMARY KEY (task_id, user_name)
);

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

-- Reviews' history, search, and keys' names ---------------------------------------------------------------------------

-- `decided_by` has the voters too. Both are null for a review that the release before closed during an upgrade.
ALTER TABLE reviews ADD COLUMN closed_at timestamptz, ADD COLUMN decided_by text[], ADD COLUMN destination text COLLATE "C";
UPDATE reviews SET (decided_by, closed_at) = (
    SELECT CASE WHEN found[1] IS NOT NULL THEN found[1:1] END, found[2]::timestamptz
    FROM regexp_match(body, '"decided_by":(?:null|"([^"]+)"),"decided_via":[^,]*,"note":(?:null|"(?:[^"\\]|\\.)*"),"closed_at":"([^"]+)"\}$') found
)
WHERE status <> 'open';
CREATE INDEX reviews_in_history ON reviews (tenant, coalesce(closed_at, opened_at), id) WHERE status <> 'open';
DROP INDEX reviews_open_by_kind;
CREATE INDEX reviews_open_by_kind ON reviews (tenant, kind, id) INCLUDE (agent, reason, opened_at, owner, destination)
    WHERE status = 'open';

-- For the search box. Lists show the end of an id, since ids of about the same time share their start.
CREATE INDEX briefs_by_short_id ON briefs (substring(uuid_send(task_id) FROM 13));
CREATE INDEX threads_by_key ON threads (tenant, key);

ALTER TABLE keys ADD COLUMN name text;
