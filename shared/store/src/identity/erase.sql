-- What the user $2 of tenant $1 has besides tasks and files. A thread goes once all its turns have been erased.
WITH no_threads AS (
    DELETE FROM threads t WHERE tenant = $1 AND owner = $2 AND NOT EXISTS (
        SELECT FROM thread_turns turn WHERE thread_id = t.id AND (SELECT NOT is_erased FROM briefs WHERE task_id = turn.task_id)
    )
    RETURNING id
),
no_memories AS (DELETE FROM memories WHERE tenant = $1 AND owner = $2 RETURNING 1),
-- Those of tasks that retention has removed. The keys stay taken.
bare_keys AS (UPDATE business_keys SET outcome = only_status(outcome), owner = NULL WHERE tenant = $1 AND owner = $2)
SELECT ARRAY(TABLE no_threads) AS "threads!", (SELECT count(*) FROM no_memories) AS "memories!"
