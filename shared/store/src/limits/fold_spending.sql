-- Folds each grain's rows into the next once they are old enough, and drops the hours that are over $1 seconds old.
WITH grains (grain, width, age) AS (
    VALUES (0, interval '1 second', interval '0'), (1, '1 minute', '5 minutes'), (2, '1 hour', '5 hours'),
           (3, '1 hour', make_interval(secs => $1))
),
gone AS (
    DELETE FROM spending WHERE ctid = ANY (ARRAY(
        SELECT old.ctid FROM grains, LATERAL (
            SELECT ctid FROM spending WHERE grain = grains.grain AND at < date_bin(width, now() - age, 'epoch')
            LIMIT 50000 FOR UPDATE SKIP LOCKED
        ) old
    ))
    RETURNING *
)
INSERT INTO spending (tenant, at, grain, cost)
SELECT tenant, max(at), grain + 1, sum(cost) FROM gone JOIN grains USING (grain) WHERE grain < 3
GROUP BY tenant, grain, date_bin(width, at, 'epoch')
