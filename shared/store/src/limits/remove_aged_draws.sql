-- Removes the draws of one locked sum that are older than $4 seconds or were released, and gives what is left. A draw
-- that someone is just changing stays, and so still counts.
WITH aged AS (
    DELETE FROM draws WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM draws
        WHERE (tenant, allowance, key_digest) = ($1, $2, $3) AND ages_from <= statement_timestamp() - make_interval(secs => $4)
        FOR UPDATE SKIP LOCKED
    ))
    RETURNING amount
),
lowered AS (
    UPDATE allowance_sums SET used = used - (SELECT sum(amount) FROM aged)
    WHERE (tenant, allowance, key_digest) = ($1, $2, $3) AND EXISTS (TABLE aged)
)
SELECT trim_scale(least(1e19, used - coalesce((SELECT sum(amount) FROM aged), 0)))::text AS "used!"
FROM allowance_sums WHERE (tenant, allowance, key_digest) = ($1, $2, $3)
