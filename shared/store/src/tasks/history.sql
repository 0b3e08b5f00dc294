-- Of task $1: the latest state and the steps after step $2, and the calls after step $3 and position $4. Without $5,
-- only those calls that may be writes which happened. Each list ends with the row that takes it past $6 bytes.
-- Only a call that needed an approval has the key `plan`.
SELECT
    (SELECT state FROM steps WHERE task_id = $1 AND step > $2 AND state IS NOT NULL ORDER BY step DESC LIMIT 1) AS state,
    ARRAY(
        SELECT body FROM (
            SELECT step, body, sum(octet_length(body)) OVER (ORDER BY step) AS total
            FROM steps WHERE task_id = $1 AND step > $2
        ) sized
        WHERE total - octet_length(body) < $6 ORDER BY step
    ) AS "steps!",
    ARRAY(
        SELECT body FROM (
            SELECT step, position, body, sum(octet_length(body)) OVER (ORDER BY step, position) AS total
            FROM calls
            WHERE task_id = $1 AND (step, position) > ($3, $4)
                AND ($5 OR (state = 'succeeded' AND strpos(body, '"plan":{"hash":') > 0))
        ) sized
        WHERE total - octet_length(body) < $6 ORDER BY step, position
    ) AS "calls!"
