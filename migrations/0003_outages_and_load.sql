-- `bytes` is about how much has been stored for the task. It bounds what one claim or sweep loads, and is in no index.
-- `waits_to_start` is for the quota. An index on `step` itself would end the HOT updates of checkpoints.
ALTER TABLE tasks ADD COLUMN bytes bigint NOT NULL DEFAULT 0, ADD COLUMN waits_to_start boolean NOT NULL DEFAULT false;
UPDATE tasks SET waits_to_start = true WHERE status = 'waiting' AND step = 0;
CREATE INDEX tasks_waiting_to_start ON tasks (tenant) WHERE status = 'waiting' AND waits_to_start;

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
    SELECT tenant, owner, agent, date_bin('1 minute', created_at, 'epoch'), count(*) FROM added GROUP BY 1, 2, 3, 4;
    -- Only an import inserts tasks that have ended.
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
FOR EACH ROW WHEN (OLD.finished_at IS NULL AND NEW.finished_at IS NOT NULL) EXECUTE FUNCTION count_ended_task();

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
