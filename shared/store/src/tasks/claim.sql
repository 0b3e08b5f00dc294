-- Leases up to $3 tasks of queue $1 for $4 seconds. Tenants take turns, starting after $2; within a tenant, priority
-- and then age decide. Each tenant costs one index probe, so the length of the queue does not matter. A claim gives at
-- most eight tenants their turn, since each also dirties index pages of its own; a worker with room left claims again.
-- $5 is 1 if the worker may take a task that is on its last try, else 0. The tenants in $8 are passed over, and the
-- claim ends with the task that takes it past $9 bytes.
WITH RECURSIVE turns (tenant, first, turn) AS (
    SELECT $2::text COLLATE "C", NULL::text COLLATE "C", 0
    UNION ALL
    SELECT next.tenant, coalesce(turns.first, next.tenant), turns.turn + 1
    FROM turns, LATERAL (
        (SELECT tenant FROM tasks
         WHERE status = 'queued' AND NOT last_try AND queue = $1 AND tenant > turns.tenant ORDER BY tenant LIMIT 1)
        UNION ALL
        (SELECT tenant FROM tasks WHERE status = 'queued' AND NOT last_try AND queue = $1 ORDER BY tenant LIMIT 1)
        LIMIT 1
    ) next
    WHERE turns.turn < least($3::bigint, 8) + cardinality($8::text[]) AND next.tenant IS DISTINCT FROM turns.first
),
-- Materialised, or the planner may run the locking subquery again and exceed its limit.
candidates AS MATERIALIZED (
    SELECT id, bytes, 0::bigint AS round, 0 AS turn FROM (
        SELECT id, bytes FROM tasks WHERE status = 'queued' AND last_try AND queue = $1
        ORDER BY queued_at LIMIT $5 FOR UPDATE SKIP LOCKED
    ) last_tries
    UNION ALL
    SELECT heads.id, heads.bytes, heads.round, turns.turn
    FROM turns, LATERAL (
        SELECT id, bytes, row_number() OVER () AS round FROM (
            SELECT id, bytes FROM tasks WHERE status = 'queued' AND NOT last_try AND queue = $1 AND tenant = turns.tenant
            ORDER BY priority DESC, queued_at, id
            LIMIT (SELECT ceil($3::bigint::float8 / greatest(max(turn), 1))::bigint FROM turns)
            FOR UPDATE SKIP LOCKED
        ) locked
    ) heads
    WHERE turns.turn > 0 AND turns.tenant <> ALL ($8)
    ORDER BY round, turn LIMIT $3::bigint
),
picked AS MATERIALIZED (
    SELECT id, round, turn
    FROM (SELECT *, sum(bytes) OVER (ORDER BY round, turn) - bytes AS before FROM candidates) sized
    WHERE before < $9::bigint
),
claimed AS (
    UPDATE tasks
    SET status = 'running', epoch = epoch + 1, last_event = last_event + 1, claim = $6,
        lease_expires_at = clock_timestamp() + make_interval(secs => $4)
    WHERE id = ANY (ARRAY(SELECT id FROM picked))
    RETURNING id, tenant, last_event
),
recorded AS (
    INSERT INTO events (task_id, seq, at, tenant, type, data)
    SELECT id, last_event, clock_timestamp(), tenant, 'task.claimed', $7 FROM claimed
)
SELECT id AS "id!" FROM picked ORDER BY round, turn
