-- Every queue that has a task to run or a live worker, and those in $1 even if they have neither.
-- An app's builds count as one queue, whose workers are those that it is connected to.
SELECT substring(queue FROM '^[^:]*(?::[^:]*)?') AS "queue!", sum(runnable)::bigint AS "runnable!", sum(running)::bigint AS "running!",
    coalesce(extract(epoch FROM now() - min(since)), 0)::float8 AS "backlog_seconds!", sum(workers)::bigint AS "workers!"
FROM (
    SELECT queue, count(*), 0, min(queued_at), 0 FROM tasks WHERE status = 'queued' AND NOT last_try GROUP BY queue
    UNION ALL SELECT queue, count(*), 0, min(queued_at), 0 FROM tasks WHERE status = 'queued' AND last_try GROUP BY queue
    UNION ALL SELECT queue, 0, count(*), NULL, 0 FROM tasks WHERE status = 'running' GROUP BY queue
    UNION ALL SELECT unnest(queues), 0, 0, NULL, 1 FROM workers WHERE live_until > now()
    UNION ALL SELECT 'app:' || app, 0, 0, NULL, count(DISTINCT worker) FROM live_app_connections GROUP BY app
    UNION ALL SELECT unnest($1::text[]), 0, 0, NULL, 0
) parts (queue, runnable, running, since, workers)
GROUP BY 1 ORDER BY 1
