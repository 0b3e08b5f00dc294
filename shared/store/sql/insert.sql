-- Creates many tasks. One whose id or idempotency key is already there is left out, with all that hangs on it.
WITH wanted AS MATERIALIZED (
    SELECT * FROM unnest(
        $1::uuid[], $2::text[], $3::text[], $4::text[], $5::integer[], $6::text[], $7::smallint[], $8::uuid[],
        $9::timestamptz[], $10::text[], $11::integer[], $12::bigint[], $13::timestamptz[], $14::boolean[], $15::text[],
        $16::text[], $17::text[], $18::text[], $19::integer[], $20::text[]
    ) WITH ORDINALITY AS w (
        id, tenant, owner, agent, agent_version, queue, priority, parent,
        created_at, status, step, last_event, wake_at, last_try, progress,
        brief, labels, key, key_index, digest, n
    )
),
new_briefs AS (
    INSERT INTO briefs (task_id, tenant, owner, parent, body, labels, idempotency_key, key_index, request_digest)
    SELECT id, tenant, owner, parent, brief, string_to_array(labels, E'\n'), key, key_index, digest FROM wanted
    ON CONFLICT DO NOTHING
    RETURNING task_id
),
saved AS MATERIALIZED (
    SELECT * FROM wanted WHERE id IN (SELECT task_id FROM new_briefs)
),
new_tasks AS (
    INSERT INTO tasks (
        id, tenant, owner, agent, agent_version, queue, priority, parent,
        created_at, queued_at, status, step, last_event, wake_at, last_try, progress
    )
    SELECT id, tenant, owner, agent, agent_version, queue, priority, parent,
        created_at, created_at, status, step, last_event, wake_at, last_try, progress
    FROM saved
),
new_events AS (
    INSERT INTO events (task_id, tenant, seq, at, type, data)
    SELECT id, tenant, seq, created_at, type, data
    FROM unnest($21::bigint[], $22::bigint[], $23::text[], $24::text[]) AS e (n, seq, type, data)
    JOIN saved USING (n)
),
new_deeds AS (
    INSERT INTO audit (id, at, tenant, subject, task_id, actor, via, action, outcome, detail)
    SELECT deed_id, at, tenant, owner, id, actor, via, action, outcome, detail
    FROM unnest(
        $28::bigint[], $29::uuid[], $30::timestamptz[], $31::text[], $32::text[], $33::text[], $34::text[], $35::text[]
    ) AS d (n, deed_id, at, actor, via, action, outcome, detail)
    JOIN saved USING (n)
),
new_outbox AS (
    INSERT INTO outbox (id, body)
    SELECT row_id, body FROM unnest($25::bigint[], $26::uuid[], $27::text[]) AS o (n, row_id, body)
    JOIN saved USING (n)
)
SELECT n AS "n!" FROM saved
