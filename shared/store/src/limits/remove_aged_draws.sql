-- For each locked sum ($1, $2, $3), removes the draws that are older than its $4 seconds or were released, and gives what
-- is left, in the same order. A draw that someone is just changing stays, and so still counts.
WITH sums AS (
    SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::float8[]) WITH ORDINALITY _ (t, a, k, seconds, n)
),
aged AS (
    DELETE FROM draws WHERE ctid = ANY (ARRAY(
        SELECT old.ctid FROM sums, LATERAL (
            SELECT ctid FROM draws
            WHERE (tenant, allowance, key_digest) = (t, a, k) AND ages_from <= statement_timestamp() - make_interval(secs => seconds)
            FOR UPDATE SKIP LOCKED
        ) old
    ))
    RETURNING tenant, allowance, key_digest, amount
),
gone AS MATERIALIZED (SELECT tenant, allowance, key_digest, sum(amount) AS amount FROM aged GROUP BY 1, 2, 3),
lowered AS (
    INSERT INTO allowance_sums AS old TABLE gone
    ON CONFLICT (tenant, allowance, key_digest) DO UPDATE SET used = old.used - excluded.used
)
SELECT trim_scale(least(1e19,
    (SELECT used FROM allowance_sums WHERE (tenant, allowance, key_digest) = (t, a, k))
    - coalesce((SELECT amount FROM gone WHERE (tenant, allowance, key_digest) = (t, a, k)), 0)
))::text AS "used!"
FROM sums ORDER BY n
