-- By agent, the running or reconciling writes of the tasks of tenant $1 and owner $2 (null for all) created since $3.
SELECT t.agent, count(*) AS "count!"
FROM (
    SELECT task_id FROM calls WHERE state = 'reconciling'
    UNION ALL
    SELECT c.task_id FROM tasks, LATERAL (
        SELECT task_id FROM calls
        WHERE task_id = tasks.id AND step = tasks.step AND state = 'running' AND idempotency_key IS NOT NULL OFFSET 0
    ) c
    WHERE status = 'running'
) writes, LATERAL (SELECT agent, tenant, owner, created_at FROM tasks WHERE id = writes.task_id LIMIT 1) t
WHERE ($1::text IS NULL OR t.tenant = $1) AND ($2::text IS NULL OR t.owner = $2) AND t.created_at >= $3
GROUP BY t.agent
