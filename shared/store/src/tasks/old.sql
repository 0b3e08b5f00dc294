-- Locks up to $3 tasks of agent $1 that ended over $2 seconds ago, and are not among $4.
SELECT id FROM tasks t
WHERE agent = $1 AND finished_at < statement_timestamp() - make_interval(secs => $2) AND id <> ALL ($4)
    AND NOT EXISTS (SELECT FROM reviews WHERE task_id = t.id AND status = 'open')
    AND NOT EXISTS (SELECT FROM deliveries WHERE task_id = t.id)
    -- A parent reads its children's outcomes from their rows.
    AND NOT EXISTS (SELECT FROM tasks parent WHERE parent.id = t.parent AND parent.finished_at IS NULL)
    -- A turn that was cancelled while it waited has yet to start the one behind it.
    AND NOT (step = 0 AND progress LIKE '%"awaits_turn":true%')
ORDER BY finished_at LIMIT $3 FOR UPDATE SKIP LOCKED
