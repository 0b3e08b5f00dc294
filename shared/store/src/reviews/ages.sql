-- The open reviews of tenant $1 and owner $2 (null for all) by age, each count stopping at $3.
WITH open AS NOT MATERIALIZED (
    SELECT opened_at FROM reviews WHERE status = 'open' AND ($1::text IS NULL OR tenant = $1) AND ($2::text IS NULL OR owner = $2)
)
SELECT (SELECT min(opened_at) FROM open) AS oldest,
    (SELECT count(*) FROM (SELECT FROM open WHERE opened_at > now() - interval '1 hour' ORDER BY opened_at LIMIT $3) _) AS "new!",
    (SELECT count(*) FROM (
        SELECT FROM open WHERE opened_at <= now() - interval '1 hour' AND opened_at > now() - interval '1 day'
        ORDER BY opened_at LIMIT $3
    ) _) AS "recent!",
    (SELECT count(*) FROM (SELECT FROM open WHERE opened_at <= now() - interval '1 day' ORDER BY opened_at LIMIT $3) _) AS "old!"
