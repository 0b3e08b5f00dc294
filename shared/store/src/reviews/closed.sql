-- Up to $8 closed reviews of tenant $1, the latest first, from before the time $3 and the id $4. $2, $5, $6 and $7 each
-- narrow it unless null. Those past $9 bytes have no body.
SELECT task_id, at AS "at!",
    CASE WHEN sum(octet_length(body)) OVER (ORDER BY at DESC, id DESC) - octet_length(body) < $9::bigint THEN body END AS body
FROM (
    SELECT id, task_id, body, coalesce(closed_at, opened_at) AS at FROM reviews
    WHERE tenant = $1 AND status <> 'open' AND ($2::text IS NULL OR owner = $2)
        AND ($3::timestamptz IS NULL OR (coalesce(closed_at, opened_at), id) < ($3, $4::uuid))
        AND ($5::text IS NULL OR kind = $5) AND ($6::text IS NULL OR agent = $6) AND ($7::text IS NULL OR $7 = ANY (decided_by))
    ORDER BY coalesce(closed_at, opened_at) DESC, id DESC LIMIT $8
) page
ORDER BY at DESC, id DESC
