-- Removes the tasks $1, which the caller has locked. Their audit trail and business keys stay.
WITH no_briefs AS (DELETE FROM briefs WHERE task_id = ANY ($1)),
no_events AS (DELETE FROM events WHERE task_id = ANY ($1)),
no_steps AS (DELETE FROM steps WHERE task_id = ANY ($1)),
no_calls AS (DELETE FROM calls WHERE task_id = ANY ($1)),
no_reviews AS (DELETE FROM reviews WHERE task_id = ANY ($1)),
no_signals AS (DELETE FROM signals WHERE task_id = ANY ($1))
DELETE FROM tasks WHERE id = ANY ($1)
