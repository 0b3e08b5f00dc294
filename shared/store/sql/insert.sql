-- Creates many tasks. One whose id or idempotency key is already there is left out, with all that hangs on it.
-- The parameters are columns, as in save.sql.
WITH new_briefs AS (
    INSERT INTO briefs (task_id, tenant, owner, parent, body, labels, idempotency_key, key_index, request_digest)
    SELECT ($1::uuid[])[n], ($2::text[])[n], ($3::text[])[n], ($8::uuid[])[n], ($16::text[])[n],
        string_to_array(($17::text[])[n], E'\n'), ($18::text[])[n], ($19::integer[])[n], ($20::text[])[n]
    FROM generate_subscripts($1::uuid[], 1) n
    ON CONFLICT DO NOTHING
    RETURNING task_id
),
saved AS MATERIALIZED (
    SELECT array_position($1, task_id) AS n FROM new_briefs
),
new_tasks AS (
    INSERT INTO tasks (
        id, tenant, owner, agent, agent_version, queue, priority, parent,
        created_at, queued_at, status, step, last_event, wake_at, last_try, progress
    )
    SELECT $1[n], $2[n], $3[n], ($4::text[])[n], ($5::integer[])[n], ($6::text[])[n], ($7::smallint[])[n], $8[n],
        ($9::timestamptz[])[n], $9[n], ($10::text[])[n], ($11::integer[])[n], ($12::bigint[])[n],
        ($13::timestamptz[])[n], ($14::boolean[])[n], ($15::text[])[n]
    FROM saved
),
new_events AS (
    INSERT INTO events (task_id, tenant, at, seq, type, data)
    SELECT $1[n], $2[n], $9[n], ($22::bigint[])[i], ($23::text[])[i], ($24::text[])[i]
    FROM unnest($21::integer[]) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
),
new_outbox AS (
    INSERT INTO outbox (id, body)
    SELECT ($26::uuid[])[i], ($27::text[])[i]
    FROM unnest($25::integer[]) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
),
new_deeds AS (
    INSERT INTO audit (task_id, tenant, subject, at, id, actor, via, action, outcome, detail)
    SELECT $1[n], $2[n], $3[n], $9[n], ($29::uuid[])[i], ($30::text[])[i], ($31::text[])[i], ($32::text[])[i],
        ($33::text[])[i], ($34::text[])[i]
    FROM unnest($28::integer[]) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
)
SELECT ARRAY(TABLE saved) AS "saved!"
