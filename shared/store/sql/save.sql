-- Commits changes to many tasks. Each is conditional on the row being as its author read it and, where versions are
-- given, on the owner's grants and the catalog being so too. Everything else of a change hangs on `saved`.
-- A locked row is a miss, so that one task never holds up the batch.
--
-- Each parameter is a column: `n` numbers the tasks, and `i` the rows of another table. Subscripts start up faster than
-- `unnest`, and leave no join that a plan made on empty tables could turn quadratic.
WITH saved AS (
    UPDATE tasks t
    SET epoch = ($10::bigint[])[n], checkpoint = ($11::bigint[])[n], inbox = ($12::bigint[])[n],
        last_event = ($13::bigint[])[n], status = ($14::text[])[n], step = ($15::integer[])[n],
        agent_version = ($16::integer[])[n], queue = ($17::text[])[n], wake_at = ($18::timestamptz[])[n],
        waits_for = ($19::text[])[n], last_try = ($20::boolean[])[n], finished_at = ($21::timestamptz[])[n],
        progress = ($22::text[])[n], known_cost = ($23::text[])[n]::numeric, unpriced = ($24::boolean[])[n],
        queued_at = CASE WHEN $14[n] = 'queued' AND status <> 'queued' THEN clock_timestamp() ELSE queued_at END,
        lease_expires_at = CASE WHEN $14[n] = 'running' THEN lease_expires_at END,
        claim = CASE WHEN $14[n] = 'running' THEN claim END
    FROM generate_subscripts($1::uuid[], 1) n,
        LATERAL (SELECT ctid FROM tasks WHERE id = $1[n] FOR NO KEY UPDATE SKIP LOCKED) locked
    WHERE t.ctid = locked.ctid
        AND epoch = ($5::bigint[])[n] AND checkpoint = ($6::bigint[])[n] AND inbox = ($7::bigint[])[n]
        AND (($9::bigint[])[n] IS NULL OR (
            $9[n] = (SELECT generation FROM catalog)
            AND ($8::bigint[])[n] = (SELECT version FROM users WHERE tenant = t.tenant AND name = t.owner)
        ))
    RETURNING n
),
new_events AS (
    INSERT INTO events (task_id, tenant, at, seq, type, data)
    SELECT $1[n], ($2::text[])[n], ($25::timestamptz[])[n], ($27::bigint[])[i], ($28::text[])[i], ($29::text[])[i]
    FROM unnest($26::integer[]) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
),
new_steps AS (
    INSERT INTO steps (task_id, tenant, step, state, body)
    SELECT $1[n], $2[n], ($31::integer[])[i], ($32::text[])[i], ($33::text[])[i]
    FROM unnest($30::integer[]) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
),
changed_calls AS (
    INSERT INTO calls (task_id, tenant, step, position, state, tool, idempotency_key, body)
    SELECT $1[n], $2[n], ($35::integer[])[i], ($36::integer[])[i], ($37::text[])[i], ($38::text[])[i],
        ($39::text[])[i], ($40::text[])[i]
    FROM unnest($34::integer[]) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
    ON CONFLICT (task_id, step, position) DO UPDATE
    SET state = excluded.state, tool = excluded.tool, idempotency_key = excluded.idempotency_key, body = excluded.body
),
changed_reviews AS (
    INSERT INTO reviews (task_id, tenant, owner, agent, id, opened_at, kind, status, reason, body)
    SELECT $1[n], $2[n], ($3::text[])[n], ($4::text[])[n], ($42::uuid[])[i], ($43::timestamptz[])[i], ($44::text[])[i],
        ($45::text[])[i], ($46::text[])[i], ($47::text[])[i]
    FROM unnest($41::integer[]) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
    ON CONFLICT (id) DO UPDATE SET status = excluded.status, body = excluded.body
),
new_deeds AS (
    INSERT INTO audit (task_id, tenant, subject, at, id, actor, via, action, outcome, detail)
    SELECT $1[n], $2[n], $3[n], $25[n], ($49::uuid[])[i], ($50::text[])[i], ($51::text[])[i], ($52::text[])[i],
        ($53::text[])[i], ($54::text[])[i]
    FROM unnest($48::integer[]) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
),
new_deliveries AS (
    INSERT INTO deliveries (task_id, id, webhook, body)
    SELECT $1[n], ($56::uuid[])[i], ($57::text[])[i], ($58::text[])[i]
    FROM unnest($55::integer[]) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
),
new_outbox AS (
    INSERT INTO outbox (id, recipient, body)
    SELECT ($60::uuid[])[i], ($61::uuid[])[i], ($62::text[])[i]
    FROM unnest($59::integer[]) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
)
SELECT ARRAY(TABLE saved) AS "saved!"
