-- Removes the tasks $1, which the caller has locked. Their audit trail, business keys and draws stay,
-- though a draw loses its key.
WITH no_briefs AS (DELETE FROM briefs WHERE task_id = ANY ($1)),
no_events AS (DELETE FROM events WHERE task_id = ANY ($1)),
no_steps AS (DELETE FROM steps WHERE task_id = ANY ($1)),
no_calls AS (DELETE FROM calls WHERE task_id = ANY ($1)),
no_reviews AS (DELETE FROM reviews WHERE task_id = ANY ($1)),
no_messages AS (DELETE FROM messages WHERE task_id = ANY ($1)),
no_turns AS (DELETE FROM thread_turns WHERE task_id = ANY ($1) RETURNING thread_id),
no_signals AS (DELETE FROM signals WHERE task_id = ANY ($1)),
no_feedback AS (DELETE FROM feedback WHERE task_id = ANY ($1)),
no_links AS (DELETE FROM derived WHERE task_id = ANY ($1)),
owned_keys AS (
    UPDATE business_keys SET owner = (SELECT owner FROM tasks WHERE id = task_id) WHERE task_id = ANY ($1)
),
bare_draws AS (UPDATE draws SET key = NULL WHERE task_id = ANY ($1)),
no_tasks AS (DELETE FROM tasks WHERE id = ANY ($1))
-- The threads that may now be empty, each with the number of turns that it has had.
SELECT id, last_turn FROM threads WHERE id = ANY (ARRAY(TABLE no_turns))
