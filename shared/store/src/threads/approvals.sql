-- The oldest open approvals of task $1 and its descendants, up to the one that takes them past 4 MiB.
WITH RECURSIVE family (id) AS (
    SELECT $1::uuid
    UNION ALL SELECT task_id FROM family, LATERAL (SELECT task_id FROM briefs WHERE parent = family.id OFFSET 0) children
)
SELECT task_id AS "task_id!", body AS "body!" FROM (
    SELECT r.*, family.id AS task_id, sum(octet_length(body)) OVER (ORDER BY r.id) - octet_length(body) AS before
    FROM family, LATERAL (SELECT id, body FROM reviews WHERE task_id = family.id AND status = 'open' AND kind = 'approval' OFFSET 0) r
) sized
WHERE before < 4 << 20 ORDER BY id LIMIT 128
