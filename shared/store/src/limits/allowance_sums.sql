-- Up to $6 sums of tenant $1 and allowance $2, whose window is $3 seconds: those after the digest $4, or only that of $5.
SELECT key_digest, trim_scale(least(1e19, used - coalesce(aged, 0)))::text AS "used!",
    (SELECT key FROM draws d WHERE (d.tenant, d.allowance, d.key_digest) = ($1, $2, s.key_digest) AND key IS NOT NULL
     ORDER BY ages_from DESC LIMIT 1) AS key
FROM allowance_sums s, LATERAL (
    SELECT sum(amount) AS aged FROM draws d
    WHERE (d.tenant, d.allowance, d.key_digest) = ($1, $2, s.key_digest)
        AND ages_from <= statement_timestamp() - make_interval(secs => $3)
) _
WHERE tenant = $1 AND allowance = $2 AND key_digest > $4 AND key_digest BETWEEN coalesce($5, '') AND coalesce($5, 'z')
    AND used > coalesce(aged, 0)
ORDER BY key_digest LIMIT $6
