-- Creates many tasks. One whose id or idempotency key is already there is left out, with all that hangs on it.
-- The parameters are columns of the row structs in insert.rs and rows.rs, used as in save.sql.
WITH new_specs AS (
    INSERT INTO briefs (task_id, tenant, owner, parent, body, labels, idempotency_key, key_index, request_digest)
    SELECT @task.id[n], @task.tenant[n], @task.owner[n], @spec.parent[n], @spec.body[n],
        string_to_array(@spec.labels[n], E'\n'), @spec.idempotency_key[n], @spec.key_index[n], @spec.request_digest[n]
    FROM generate_subscripts(@task.id, 1) n
    ON CONFLICT DO NOTHING
    RETURNING task_id
)

, saved AS MATERIALIZED (
    SELECT array_position(@task.id, task_id) AS n FROM new_specs
)

, new_tasks AS (
    INSERT INTO tasks (
        id, tenant, owner, agent, agent_version, queue, priority, parent,
        created_at, queued_at, status, step, last_event, wake_at, last_try, progress, bytes, waits_to_start, is_shadow
    )
    SELECT @task.id[n], @task.tenant[n], @task.owner[n], @task.agent[n], @task.agent_version[n], @task.queue[n],
        @spec.priority[n], @spec.parent[n], @task.at[n], @task.at[n], @task.status[n], @task.step[n],
        @task.last_event[n], @task.wake_at[n], @task.last_try[n], @task.progress[n], octet_length(@spec.body[n]),
        @task.status[n] = 'waiting' AND @task.step[n] = 0, @spec.is_shadow[n]
    FROM saved
)

, new_links AS (
    INSERT INTO derived SELECT @task.id[n], @spec.original[n], @spec.derived_as[n] FROM saved WHERE @spec.original[n] IS NOT NULL
)

, new_unstarted AS (
    INSERT INTO unstarted (task_id, throttle, submitted_at)
    SELECT @task.id[n], @spec.key_throttle[n], @task.at[n] FROM saved
    WHERE @spec.key_throttle[n] IS NOT NULL AND @task.step[n] = 0
)

, new_events AS (
    INSERT INTO events (task_id, tenant, at, seq, type, data)
    SELECT @task.id[n], @task.tenant[n], @task.at[n], @event.seq[i], @event.kind[i], @event.data[i]
    FROM unnest(@event.task) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
)

, new_outbox AS (
    INSERT INTO outbox (id, recipient, body)
    SELECT @outbox.id[i], @outbox.recipient[i], @outbox.body[i]
    FROM unnest(@outbox.task) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
)

, new_audit_entries AS (
    INSERT INTO audit (task_id, tenant, subject, at, id, actor, via, action, outcome, detail)
    SELECT @task.id[n], @task.tenant[n], @task.owner[n], @task.at[n],
        @audit.id[i], @audit.actor[i], @audit.via[i], @audit.action[i], @audit.outcome[i], @audit.detail[i]
    FROM unnest(@audit.task) WITH ORDINALITY AS _ (n, i) WHERE n = ANY (ARRAY(TABLE saved))
)

SELECT ARRAY(TABLE saved)
