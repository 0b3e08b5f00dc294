-- Commits changes to many tasks. Each is conditional on the row being as its author read it and, where versions are
-- given, on the owner's grants and the catalog being so too. Everything else of a change hangs on `saved`.
-- A locked row is a miss, so that one task never holds up the batch.
WITH locked AS MATERIALIZED (
    SELECT id FROM tasks WHERE id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED
),
updated AS (
    UPDATE tasks t
    SET epoch = c.epoch, checkpoint = c.checkpoint, inbox = c.inbox, last_event = c.last_event, status = c.status,
        step = c.step, agent_version = c.agent_version, queue = c.queue, wake_at = c.wake_at, waits_for = c.waits_for,
        last_try = c.last_try, finished_at = c.finished_at, progress = c.progress,
        known_cost = c.known_cost::numeric, unpriced = c.unpriced,
        queued_at = CASE WHEN c.status = 'queued' AND t.status <> 'queued' THEN clock_timestamp() ELSE t.queued_at END,
        lease_expires_at = CASE WHEN c.status = 'running' THEN t.lease_expires_at END,
        claim = CASE WHEN c.status = 'running' THEN t.claim END
    FROM unnest(
        $1::uuid[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[], $7::bigint[], $8::bigint[],
        $9::bigint[], $10::bigint[], $11::text[], $12::integer[], $13::integer[], $14::text[], $15::timestamptz[],
        $16::text[], $17::boolean[], $18::timestamptz[], $19::text[], $47::text[], $48::boolean[]
    ) WITH ORDINALITY AS c (
        id, read_epoch, read_checkpoint, read_inbox, owner_version, generation, epoch, checkpoint,
        inbox, last_event, status, step, agent_version, queue, wake_at,
        waits_for, last_try, finished_at, progress, known_cost, unpriced, n
    )
    WHERE t.id = c.id AND c.id IN (SELECT id FROM locked)
        AND t.epoch = c.read_epoch AND t.checkpoint = c.read_checkpoint AND t.inbox = c.read_inbox
        AND (c.generation IS NULL OR (
            c.generation = (SELECT generation FROM catalog)
            AND c.owner_version = (SELECT version FROM users WHERE tenant = t.tenant AND name = t.owner)
        ))
    RETURNING c.n, t.id, t.tenant, t.owner, t.agent
),
saved AS MATERIALIZED (
    SELECT * FROM updated
),
new_events AS (
    INSERT INTO events (task_id, tenant, seq, at, type, data)
    SELECT id, tenant, seq, at, type, data
    FROM unnest($20::bigint[], $21::bigint[], $22::timestamptz[], $23::text[], $24::text[]) AS e (n, seq, at, type, data)
    JOIN saved USING (n)
),
new_steps AS (
    INSERT INTO steps (task_id, tenant, step, state, body)
    SELECT id, tenant, step, state, body
    FROM unnest($25::bigint[], $26::integer[], $27::text[], $28::text[]) AS s (n, step, state, body)
    JOIN saved USING (n)
),
changed_calls AS (
    INSERT INTO calls (task_id, tenant, step, position, state, tool, idempotency_key, body)
    SELECT id, tenant, step, position, state, tool, key, body
    FROM unnest($29::bigint[], $30::integer[], $31::integer[], $32::text[], $33::text[], $34::text[], $35::text[])
        AS c (n, step, position, state, tool, key, body)
    JOIN saved USING (n)
    ON CONFLICT (task_id, step, position) DO UPDATE
    SET state = excluded.state, tool = excluded.tool, idempotency_key = excluded.idempotency_key, body = excluded.body
),
changed_reviews AS (
    INSERT INTO reviews (id, task_id, tenant, owner, agent, opened_at, kind, status, reason, body)
    SELECT review_id, id, tenant, owner, agent, opened_at, kind, status, reason, body
    FROM unnest($36::bigint[], $37::uuid[], $38::timestamptz[], $39::text[], $40::text[], $41::text[], $42::text[])
        AS r (n, review_id, opened_at, kind, status, reason, body)
    JOIN saved USING (n)
    ON CONFLICT (id) DO UPDATE SET status = excluded.status, body = excluded.body
),
new_deeds AS (
    INSERT INTO audit (id, at, tenant, subject, task_id, actor, via, action, outcome, detail)
    SELECT deed_id, at, tenant, owner, id, actor, via, action, outcome, detail
    FROM unnest(
        $49::bigint[], $50::uuid[], $51::timestamptz[], $52::text[], $53::text[], $54::text[], $55::text[], $56::text[]
    ) AS d (n, deed_id, at, actor, via, action, outcome, detail)
    JOIN saved USING (n)
),
new_deliveries AS (
    INSERT INTO deliveries (id, task_id, webhook, body)
    SELECT delivery_id, id, webhook, body
    FROM unnest($57::bigint[], $58::uuid[], $59::text[], $60::text[]) AS w (n, delivery_id, webhook, body)
    JOIN saved USING (n)
),
new_outbox AS (
    INSERT INTO outbox (id, recipient, body)
    SELECT row_id, recipient, body
    FROM unnest($43::bigint[], $44::uuid[], $45::uuid[], $46::text[]) AS o (n, row_id, recipient, body)
    JOIN saved USING (n)
)
SELECT n AS "n!" FROM saved
