-- Drops what the engine does not rewrite of the task $1, which the caller has locked, and gives it the spec $2.
WITH no_steps AS (DELETE FROM steps WHERE task_id = $1),
    no_place AS (DELETE FROM unstarted WHERE task_id = $1),
    no_signals AS (DELETE FROM signals WHERE task_id = $1),
    no_messages AS (DELETE FROM messages WHERE task_id = $1),
    no_steering AS (DELETE FROM outbox WHERE recipient = $1 AND body LIKE '%{"steer":%'),
    no_events_for_the_broker AS (
        DELETE FROM outbox WHERE recipient IS NULL AND body ^@ '{"event":' AND strpos(left(body, 200), $1::text) > 0
    ),
    bare_draws AS (UPDATE draws SET key = NULL WHERE task_id = $1),
    bare_feedback AS (UPDATE feedback SET note = NULL WHERE task_id = $1),
    bare_events AS (UPDATE events SET data = '{}' WHERE task_id = $1),
    bare_keys AS (UPDATE business_keys SET outcome = only_status(outcome) WHERE task_id = $1)
UPDATE briefs SET body = $2, labels = NULL, is_erased = true WHERE task_id = $1
