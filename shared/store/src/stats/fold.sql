-- Moves up to $1 rows of `new_counts` into each total that they belong to, and says how many. One reaper does so at a
-- time, since two would lock the same totals in different orders.
WITH taken AS (
    DELETE FROM new_counts WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM new_counts WHERE (SELECT pg_try_advisory_xact_lock(hashtextextended('leasehold counts', 0))) LIMIT $1
    ))
    RETURNING *
),
folded AS (
    INSERT INTO counts AS old
    SELECT whose.tenant, whose.owner, span, start, agent, CASE WHEN span = 'all' THEN -1 ELSE latency END,
        sum(ended), sum(succeeded), sum(calls), sum(failed_calls), sum(unpriced), sum(cost), sum(root_cost), sum(tasks),
        sum(interventions)
    FROM taken,
        LATERAL (VALUES (tenant, owner), (tenant, ''), ('', '')) whose (tenant, owner),
        LATERAL (
            VALUES ('minute', created), ('hour', date_bin('1 hour', created, 'epoch')), ('ended', finished), ('all', 'epoch')
        ) spans (span, start)
    WHERE start IS NOT NULL
    GROUP BY 1, 2, 3, 4, 5, 6
    ON CONFLICT (tenant, owner, span, start, agent, latency) DO UPDATE SET
        ended = old.ended + excluded.ended, succeeded = old.succeeded + excluded.succeeded,
        calls = old.calls + excluded.calls, failed_calls = old.failed_calls + excluded.failed_calls,
        unpriced = old.unpriced + excluded.unpriced, tasks = old.tasks + excluded.tasks,
        interventions = old.interventions + excluded.interventions,
        cost = coalesce(old.cost + excluded.cost, old.cost, excluded.cost),
        root_cost = coalesce(old.root_cost + excluded.root_cost, old.root_cost, excluded.root_cost)
)
SELECT count(*) AS "count!" FROM taken
