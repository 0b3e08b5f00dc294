-- Of the leases ($1, $2), extends to $3 seconds those that have less than $4 left, and reports all that are
-- still held. A locked row is skipped, and reported with the time that it has left.
WITH held AS MATERIALIZED (
    SELECT t.id, t.epoch, t.inbox, t.lease_expires_at
    FROM unnest($1::uuid[], $2::bigint[]) AS lease (id, epoch),
        LATERAL (SELECT id, epoch, inbox, lease_expires_at FROM tasks WHERE id = lease.id LIMIT 1) t
    WHERE t.epoch = lease.epoch AND t.lease_expires_at IS NOT NULL
),
due AS MATERIALIZED (
    SELECT t.id
    FROM held, LATERAL (SELECT id FROM tasks WHERE id = held.id AND epoch = held.epoch FOR NO KEY UPDATE SKIP LOCKED) t
    WHERE held.lease_expires_at < statement_timestamp() + make_interval(secs => $4)
),
renewed AS (
    UPDATE tasks SET lease_expires_at = clock_timestamp() + make_interval(secs => $3)
    WHERE id = ANY (ARRAY(SELECT id FROM due))
)
SELECT id AS "id!", epoch AS "epoch!", inbox AS "inbox!",
    CASE WHEN id IN (SELECT id FROM due) THEN $3
        ELSE extract(epoch FROM lease_expires_at - statement_timestamp())::float8
    END AS "seconds_left!"
FROM held
