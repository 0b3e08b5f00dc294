-- Commits changes to many tasks. Each is conditional on the row being as its author read it and, where versions are
-- given, on the owner's grants and the catalog being so too. Everything else of a change hangs on `saved`.
-- A locked row is a miss, so that one task never holds up the batch.
--
-- Each parameter is a column of a row struct in save.rs or rows.rs: `n` numbers the tasks, and `i` the rows of another
-- table. Subscripts start up faster than `unnest`, and leave no join that a plan made on empty tables could turn quadratic.
-- A paragraph is left out when its table gets no row, so each brings its own comma.
WITH saved AS (
    UPDATE tasks t
    SET epoch = @task.epoch[n], checkpoint = @task.checkpoint[n], inbox = @task.external_version[n],
        last_event = @task.last_event[n], status = @task.status[n], step = @task.step[n],
        agent_version = @task.agent_version[n], queue = @task.queue[n], wake_at = @task.wake_at[n],
        waits_for = @task.waits_for[n], last_try = @task.last_try[n], finished_at = @task.finished_at[n],
        progress = @task.progress[n], known_cost = @task.known_cost[n]::numeric, unpriced = @task.unpriced[n],
        bytes = bytes + @task.new_bytes[n], waits_to_start = @task.status[n] = 'waiting' AND @task.step[n] = 0,
        queued_at = CASE
            WHEN @task.status[n] <> 'queued' OR status = 'queued' THEN queued_at
            WHEN waits_for IS NULL THEN clock_timestamp()
            -- Room is being kept for a task that comes from a line, so it goes to the front.
            ELSE least(clock_timestamp(), (
                SELECT min(queued_at) - interval '1 microsecond' FROM tasks
                WHERE status = 'queued' AND NOT last_try AND queue = t.queue AND tenant = t.tenant AND priority = t.priority
            ))
        END,
        lease_expires_at = CASE WHEN @task.status[n] = 'running' THEN lease_expires_at END,
        claim = CASE WHEN @task.status[n] = 'running' THEN claim END
    FROM generate_subscripts(@task.id, 1) n,
        LATERAL (SELECT ctid FROM tasks WHERE id = @task.id[n] FOR NO KEY UPDATE SKIP LOCKED) locked
    WHERE t.ctid = locked.ctid
        AND epoch = @expected.epoch[n] AND checkpoint = @expected.checkpoint[n] AND inbox = @expected.external_version[n]
        AND (@expected.until[n] IS NULL OR clock_timestamp() < @expected.until[n])
        AND (@expected.catalog_generation[n] IS NULL OR (
            @expected.catalog_generation[n] = (SELECT generation FROM catalog)
            AND @expected.owner_version[n] = (SELECT version FROM users WHERE tenant = t.tenant AND name = t.owner)
        ))
    RETURNING n
)

, new_events AS (
    INSERT INTO events (task_id, tenant, at, seq, type, data)
    SELECT @task.id[n], @task.tenant[n], @task.at[n], @event.seq[i], @event.kind[i], @event.data[i]
    FROM unnest(@event.task) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
)

, new_steps AS (
    INSERT INTO steps (task_id, tenant, step, state, body)
    SELECT @task.id[n], @task.tenant[n], @step.step[i], @step.state[i], @step.body[i]
    FROM unnest(@step.task) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
)

, changed_calls AS (
    INSERT INTO calls (task_id, tenant, step, position, state, tool, idempotency_key, body)
    SELECT @task.id[n], @task.tenant[n],
        @call.step[i], @call.position[i], @call.state[i], @call.tool[i], @call.idempotency_key[i], @call.body[i]
    FROM unnest(@call.task) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
    ON CONFLICT (task_id, step, position) DO UPDATE
    SET state = excluded.state, tool = excluded.tool, idempotency_key = excluded.idempotency_key, body = excluded.body
)

, changed_reviews AS (
    INSERT INTO reviews (task_id, tenant, owner, agent, id, opened_at, kind, status, reason, body, destination, closed_at, decided_by)
    SELECT @task.id[n], @task.tenant[n], @task.owner[n], @task.agent[n],
        @review.id[i], @review.opened_at[i], @review.kind[i], @review.status[i], @review.reason[i], @review.body[i],
        @review.destination[i], @review.closed_at[i], string_to_array(@review.decided_by[i], ' ')
    FROM unnest(@review.task) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
    ON CONFLICT (id) DO UPDATE
        SET status = excluded.status, body = excluded.body, closed_at = excluded.closed_at, decided_by = excluded.decided_by
)

, new_audit_entries AS (
    INSERT INTO audit (task_id, tenant, subject, at, id, actor, via, action, outcome, detail)
    SELECT @task.id[n], @task.tenant[n], @task.owner[n], @task.at[n],
        @audit.id[i], @audit.actor[i], @audit.via[i], @audit.action[i], @audit.outcome[i], @audit.detail[i]
    FROM unnest(@audit.task) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
)

, new_deliveries AS (
    INSERT INTO deliveries (task_id, id, webhook, due_at, body)
    SELECT @task.id[n], @delivery.id[i], @delivery.webhook[i], coalesce(@delivery.due_at[i], now()), @delivery.body[i]
    FROM unnest(@delivery.task) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
)

, new_spending AS (
    INSERT INTO spending (tenant, at, cost)
    SELECT @task.tenant[n], @task.at[n], @spending.cost[i]::numeric
    FROM unnest(@spending.task) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
)

, new_outbox AS (
    INSERT INTO outbox (id, recipient, body)
    SELECT @outbox.id[i], @outbox.recipient[i], @outbox.body[i]
    FROM unnest(@outbox.task) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
)

SELECT ARRAY(TABLE saved)
