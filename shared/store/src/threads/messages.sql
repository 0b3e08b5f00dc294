-- Up to $5 messages of thread $1 between the positions $2 and $3, newest first if $4. Those past $6 bytes have no data.
WITH page AS (
    (SELECT position, position AS place, task_id, seq FROM messages
     WHERE NOT $4 AND scope = $1 AND id IS NOT NULL AND position > $2 AND position < $3 ORDER BY position LIMIT $5)
    UNION ALL
    (SELECT position, -position, task_id, seq FROM messages
     WHERE $4 AND scope = $1 AND id IS NOT NULL AND position > $2 AND position < $3 ORDER BY position DESC LIMIT $5)
)
SELECT position AS "position!", page.task_id AS "task_id!", at,
    CASE WHEN sum(octet_length(data)) OVER (ORDER BY place) - octet_length(data) < $6::bigint THEN data END AS data
FROM page, LATERAL (SELECT at, data FROM events WHERE task_id = page.task_id AND seq = page.seq LIMIT 1) event
ORDER BY place
