-- By agent and latency, the counts of tenant $1 and owner $2 (null for all) for the tasks created since $3.
-- Counts by the hour serve from $4 on, and those by the minute until then.
SELECT agent AS "agent!", latency AS "latency!", sum(tasks)::bigint AS "tasks!", sum(ended)::bigint AS "ended!",
    sum(succeeded)::bigint AS "succeeded!", sum(calls)::bigint AS "calls!", sum(failed_calls)::bigint AS "failed_calls!",
    sum(interventions)::bigint AS "interventions!", sum(unpriced)::bigint AS "unpriced!", sum(cost)::text AS cost,
    sum(root_cost)::text AS root_cost
FROM (
    SELECT agent, latency, tasks, ended, succeeded, calls, failed_calls, interventions, unpriced, cost, root_cost FROM counts
    WHERE tenant = coalesce($1, '') AND owner = coalesce($2, '')
        AND ((span = 'minute' AND start >= $3 AND start < $4) OR (span = 'hour' AND start >= $4))
    UNION ALL
    SELECT agent, latency, tasks, ended, succeeded, calls, failed_calls, interventions, unpriced, cost, root_cost FROM new_counts
    WHERE ($1 IS NULL OR tenant = $1) AND ($2 IS NULL OR owner = $2) AND created >= $3
) parts
GROUP BY agent, latency ORDER BY agent, latency
