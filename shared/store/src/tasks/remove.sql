-- Removes up to $3 tasks of agent $1 that ended over $2 seconds ago. Their audit trail and business keys stay.
WITH old AS MATERIALIZED (
    SELECT id FROM tasks t
    WHERE agent = $1 AND finished_at < statement_timestamp() - make_interval(secs => $2)
        AND NOT EXISTS (SELECT FROM reviews WHERE task_id = t.id AND status = 'open')
        AND NOT EXISTS (SELECT FROM deliveries WHERE task_id = t.id)
        -- A parent reads its children's outcomes from their rows.
        AND NOT EXISTS (SELECT FROM tasks parent WHERE parent.id = t.parent AND parent.finished_at IS NULL)
    ORDER BY finished_at LIMIT $3 FOR UPDATE SKIP LOCKED
),
no_briefs AS (DELETE FROM briefs WHERE task_id = ANY (ARRAY(SELECT id FROM old))),
no_events AS (DELETE FROM events WHERE task_id = ANY (ARRAY(SELECT id FROM old))),
no_steps AS (DELETE FROM steps WHERE task_id = ANY (ARRAY(SELECT id FROM old))),
no_calls AS (DELETE FROM calls WHERE task_id = ANY (ARRAY(SELECT id FROM old))),
no_reviews AS (DELETE FROM reviews WHERE task_id = ANY (ARRAY(SELECT id FROM old))),
no_signals AS (DELETE FROM signals WHERE task_id = ANY (ARRAY(SELECT id FROM old)))
DELETE FROM tasks WHERE id = ANY (ARRAY(SELECT id FROM old))
