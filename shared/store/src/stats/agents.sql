-- By agent, over the tasks of tenant $1 and owner $2 (either may be null for all) that were created since $3.
-- $4 is an id from a little before then, which lets the scan start there.
SELECT t.agent, count(*) AS "tasks!", count(t.finished_at) AS "ended!",
    count(*) FILTER (WHERE t.status = 'succeeded') AS "succeeded!",
    sum(c.all)::bigint AS "calls!", sum(c.failed)::bigint AS "failed_calls!", sum(c.unsettled)::bigint AS "unsettled_writes!",
    sum((SELECT count(*) FROM reviews WHERE task_id = t.id))::bigint AS "interventions!",
    percentile_cont(0.5) WITHIN GROUP (ORDER BY extract(epoch FROM t.finished_at - t.created_at)) AS p50_seconds,
    percentile_cont(0.95) WITHIN GROUP (ORDER BY extract(epoch FROM t.finished_at - t.created_at)) AS p95_seconds,
    CASE WHEN NOT bool_or(t.unpriced) THEN sum(t.known_cost)::text END AS cost,
    (sum(t.known_cost) FILTER (WHERE t.parent IS NULL))::text AS root_cost
FROM briefs b JOIN tasks t ON t.id = b.task_id, LATERAL (
    SELECT count(*) AS all, count(*) FILTER (WHERE state = 'failed') AS failed,
        count(idempotency_key) FILTER (WHERE state IN ('running', 'reconciling')) AS unsettled
    FROM calls WHERE task_id = t.id
) c
WHERE t.id >= $4 AND b.task_id >= $4 AND t.created_at >= $3 AND NOT t.is_shadow
    AND ($1::text IS NULL OR b.tenant = $1) AND ($2::text IS NULL OR b.owner = $2)
GROUP BY t.agent ORDER BY t.agent
