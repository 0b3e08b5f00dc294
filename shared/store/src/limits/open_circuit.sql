-- Opens the circuit of $1 for the cause $2, or keeps it open. The next probe comes after a quarter of the outage so
-- far, between one and ten seconds, and no sooner than the $3 seconds that the server asked for, up to five minutes.
-- If the request has left a write for a person ($4), the next such write waits as long as the outage has lasted.
WITH outage AS (
    SELECT opened_at, write_probe_at, extract(epoch FROM now() - opened_at)::float8 AS seconds
    FROM (
        SELECT opened_at, write_probe_at FROM circuits WHERE destination = $1 AND closed_at IS NULL
        UNION ALL SELECT now(), now() ORDER BY 1 LIMIT 1
    ) earliest
),
pauses AS (
    SELECT opened_at, write_probe_at, greatest(least(greatest(seconds / 4, 1), 10), least($3::float8, 300)) AS usual,
        CASE WHEN $4 THEN least(greatest(seconds, 5), 300) ELSE 2 END AS for_writes
    FROM outage
)
INSERT INTO circuits (destination, opened_at, cause, probe_at, write_probe_at)
SELECT $1, opened_at, $2, now() + make_interval(secs => usual), greatest(write_probe_at, now() + make_interval(secs => for_writes))
FROM pauses
ON CONFLICT (destination) DO UPDATE
SET opened_at = excluded.opened_at, closed_at = NULL, cause = excluded.cause, probe_at = excluded.probe_at,
    write_probe_at = excluded.write_probe_at, woken_at = NULL
