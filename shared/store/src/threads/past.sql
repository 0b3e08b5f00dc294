-- What was said and called in the turns $2 to $3 of thread $1, newest first, up to the row that takes it past $4 bytes.
-- Of turn $3 it gives only the first message. A compensation counts unless it started after $5.
SELECT turn AS "turn!", task_id AS "task_id!", at, body AS "body!", is_compensated AS "is_compensated!" FROM (
    SELECT *, sum(octet_length(body)) OVER newest_first - octet_length(body) AS before, row_number() OVER newest_first AS n
    FROM thread_turns t, LATERAL (
        (SELECT seq AS place, e.at, e.data AS body, false AS is_compensated
         FROM messages m, LATERAL (SELECT at, data FROM events WHERE task_id = m.task_id AND seq = m.seq LIMIT 1) e
         WHERE m.task_id = t.task_id AND m.id IS NOT NULL ORDER BY seq LIMIT CASE WHEN t.turn = $3 THEN 1 END)
        UNION ALL
        SELECT -1000000000 + 1000 * step + position, NULL, body, idempotency_key IS NOT NULL
            AND EXISTS (
                SELECT FROM events WHERE task_id = t.task_id AND type = 'task.compensation_started'
                    AND at <= coalesce($5::timestamptz, 'infinity')
            )
        FROM calls
        WHERE task_id = t.task_id AND t.turn < $3 AND EXISTS (SELECT FROM messages WHERE task_id = t.task_id)
    ) entries
    WHERE thread_id = $1 AND turn BETWEEN $2 AND $3
    WINDOW newest_first AS (ORDER BY turn DESC, place DESC)
) sized
WHERE before < $4::bigint ORDER BY n
