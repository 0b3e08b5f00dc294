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

-- Shadows are left out of the running totals. ---------------------------------------------------------------------------

ALTER TABLE tasks ADD COLUMN is_shadow boolean NOT NULL DEFAULT false;
CREATE INDEX tasks_shadows ON tasks (agent, agent_version, id) WHERE is_shadow;
CREATE INDEX tasks_open_shadows ON tasks (tenant) WHERE is_shadow AND finished_at IS NULL;

CREATE OR REPLACE FUNCTION count_new_tasks() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO new_counts (tenant, owner, agent, created, tasks)
    SELECT tenant, owner, agent, date_bin('1 minute', created_at, 'epoch'), count(*) FROM added WHERE NOT is_shadow
    GROUP BY 1, 2, 3, 4;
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
CREATE OR REPLACE TRIGGER count_ended AFTER UPDATE OF finished_at ON tasks
FOR EACH ROW WHEN (OLD.finished_at IS NULL AND NEW.finished_at IS NOT NULL AND NOT NEW.is_shadow)
EXECUTE FUNCTION count_ended_task();
