-- Tasks with their owners' grants, all as of one snapshot. With $2, also the calls and reviews in play, and the
-- payloads of the signals that no step has taken.
SELECT t.id, t.tenant, t.owner, t.agent, t.agent_version, t.queue, t.priority, t.parent, t.status, t.step, t.epoch,
    t.checkpoint, t.inbox, t.last_event, t.wake_at, t.waits_for, t.last_try, t.created_at, t.finished_at, t.progress,
    t.lease_expires_at, t.claim, u.roles, u.permissions, u.active, u.version AS owner_version,
    (SELECT body FROM briefs WHERE task_id = t.id) AS "brief!",
    (SELECT max_running FROM tenants WHERE name = t.tenant) AS max_running,
    (SELECT generation FROM catalog) AS "generation!",
    clock_timestamp() AS "now!",
    CASE WHEN $2 AND t.step > 0 THEN
        ARRAY(SELECT body FROM calls WHERE task_id = t.id AND step = t.step ORDER BY position)
    END AS calls,
    CASE WHEN $2 AND t.checkpoint + t.inbox > 0 THEN
        ARRAY(SELECT body FROM reviews WHERE task_id = t.id AND status = 'open' AND holds_task ORDER BY id)
    END AS reviews,
    CASE WHEN t.inbox > 0 THEN ARRAY(
        SELECT CASE WHEN $2 THEN body ELSE split_part(left(body, 200), ',"payload":', 1) || '}' END
        FROM signals WHERE task_id = t.id AND body IS NOT NULL ORDER BY seq
    ) END AS signals
FROM unnest($1::uuid[]) AS wanted (id),
    LATERAL (SELECT * FROM tasks WHERE id = wanted.id LIMIT 1) t,
    LATERAL (SELECT * FROM users WHERE tenant = t.tenant AND name = t.owner LIMIT 1) u
