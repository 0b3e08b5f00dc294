-- The last $3 stretches of $4 seconds, the newest of them still running, for tenant $1 and owner $2 (null for all).
WITH span AS (
    SELECT make_interval(secs => $4) AS length,
        date_bin(make_interval(secs => $4), now(), 'epoch') - make_interval(secs => $4 * ($3::integer - 1)) AS first
),
relevant AS MATERIALIZED (
    SELECT date_bin(length, created_at, first) AS created, date_bin(length, finished_at, first) AS finished,
        extract(epoch FROM finished_at - created_at) AS seconds, status, parent, known_cost, unpriced
    FROM span, (
        SELECT * FROM tasks
        WHERE agent = ANY (ARRAY(SELECT DISTINCT name FROM definitions WHERE kind = 'agent'))
            AND finished_at >= (SELECT first FROM span)
        UNION ALL SELECT * FROM tasks WHERE status IN ('queued', 'waiting', 'in_review', 'paused')
        UNION ALL SELECT * FROM tasks WHERE status = 'running'
    ) t
    WHERE ($1::text IS NULL OR tenant = $1) AND ($2::text IS NULL OR owner = $2)
),
ended AS (
    -- A parent's cost includes its children's.
    SELECT finished, count(*) FILTER (WHERE status = 'succeeded') AS succeeded, count(*) AS all,
        percentile_cont(0.95) WITHIN GROUP (ORDER BY seconds) AS p95_seconds,
        sum(known_cost) FILTER (WHERE parent IS NULL) AS known_cost, bool_or(unpriced) AS unpriced
    FROM relevant GROUP BY finished
),
lives AS MATERIALIZED (
    SELECT created, finished, count(*) FROM relevant GROUP BY created, finished
)
SELECT start AS "start!", coalesce(succeeded, 0) AS "succeeded!", coalesce(ended.all - succeeded, 0) AS "ended_otherwise!",
    p95_seconds, known_cost::text, coalesce(unpriced, false) AS "has_unknown_cost!",
    (SELECT coalesce(sum(count), 0) FROM lives WHERE created <= start AND coalesce(lives.finished > start, true))::bigint AS "backlog!"
FROM span, generate_series(first, now(), length) start LEFT JOIN ended ON ended.finished = start
ORDER BY start
