-- For tenant $1 and owner $2 (null for all): by hour from $3 on, the tasks that were created and, by latency, those that
-- ended. A row without a start has both over all time.
WITH folded AS NOT MATERIALIZED (SELECT * FROM counts WHERE tenant = coalesce($1, '') AND owner = coalesce($2, '')),
new AS (SELECT * FROM new_counts WHERE ($1 IS NULL OR tenant = $1) AND ($2 IS NULL OR owner = $2))
SELECT start, latency AS "latency!", sum(tasks)::bigint AS "tasks!", sum(ended)::bigint AS "ended!",
    sum(succeeded)::bigint AS "succeeded!", sum(unpriced)::bigint AS "unpriced!", sum(cost)::text AS cost
FROM (
    SELECT start, latency, 0, ended, succeeded, unpriced, root_cost FROM folded WHERE span = 'ended' AND start >= $3
    UNION ALL SELECT finished, latency, 0, ended, succeeded, unpriced, root_cost FROM new WHERE finished >= $3
    UNION ALL SELECT start, latency, tasks, 0, 0, 0, NULL FROM folded WHERE span = 'hour' AND start >= $3 AND tasks > 0
    UNION ALL SELECT date_bin('1 hour', created, 'epoch'), latency, tasks, 0, 0, 0, NULL FROM new WHERE created >= $3
    UNION ALL SELECT NULL, latency, tasks, ended, 0, 0, NULL FROM folded WHERE span = 'all'
    UNION ALL SELECT NULL, latency, tasks, ended, 0, 0, NULL FROM new
) parts (start, latency, tasks, ended, succeeded, unpriced, cost)
GROUP BY start, latency ORDER BY start, latency
