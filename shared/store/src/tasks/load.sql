-- Tasks with their owners' grants, all as of one snapshot. With $2, also the calls and reviews in play, and the
-- payloads of the signals that no step has taken. With $3, without the input or output of a row over $5 bytes.
-- It stops with the task that takes the total past $4 bytes. The length of a column is known without reading it.
SELECT t.id, t.tenant, t.owner, t.agent, t.agent_version, t.queue, t.priority, t.parent, t.status, t.step, t.epoch,
    t.checkpoint, t.inbox, t.last_event, t.wake_at, t.waits_for, t.last_try, t.created_at, t.finished_at,
    t.lease_expires_at, t.claim, u.roles, u.permissions, u.active, u.version AS owner_version,
    t.bytes, t.position AS "position!", t.total >= $4::bigint AS "is_last!",
    CASE WHEN $3 AND octet_length(t.brief) > $5 THEN without_keys(t.brief, '{input,undo}') ELSE t.brief END AS "brief!",
    CASE WHEN $3 AND octet_length(t.progress) > $5 THEN without_keys(t.progress, '{output,notices}') ELSE t.progress END
        AS "progress!",
    quota.max_running, quota.max_cost IS NOT NULL AS "has_spend_cap!",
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
FROM (
        SELECT t.*, brief, position, size, sum(size) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) AS total
        FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (id, position),
            LATERAL (SELECT * FROM tasks WHERE id = wanted.id LIMIT 1) t,
            LATERAL (
                SELECT body AS brief,
                    octet_length(t.progress) + greatest(octet_length(body), CASE WHEN $2 THEN least(t.bytes, 16 << 20)::integer END) AS size
                FROM briefs WHERE task_id = t.id LIMIT 1
            ) b
    ) t,
    LATERAL (SELECT * FROM users WHERE tenant = t.tenant AND name = t.owner LIMIT 1) u,
LATERAL (SELECT * FROM tenants WHERE name = t.tenant LIMIT 1) quota
WHERE t.total - t.size < $4::bigint
ORDER BY t.position
