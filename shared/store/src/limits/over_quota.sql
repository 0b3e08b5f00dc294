-- Whether tenant $1 has more than $2 tasks that are queued or wait to start. They are counted only if it has that many
-- that have not ended, and no further than that.
SELECT CASE
    WHEN (SELECT coalesce(sum(tasks - ended), 0) FROM counts WHERE tenant = $1 AND owner = '' AND span = 'all')
        + (SELECT coalesce(sum(tasks - ended), 0) FROM new_counts WHERE tenant = $1)
        + (SELECT count(*) FROM tasks WHERE tenant = $1 AND is_shadow AND finished_at IS NULL) <= $2::bigint
    THEN false
    ELSE EXISTS (
        SELECT FROM (
            (SELECT FROM tasks WHERE tenant = $1 AND status = 'queued' ORDER BY id)
            UNION ALL SELECT FROM tasks WHERE tenant = $1 AND status = 'waiting' AND waits_to_start
        ) queued
        OFFSET $2::bigint
    )
END AS "is_over!"
