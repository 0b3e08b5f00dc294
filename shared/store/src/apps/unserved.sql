-- The queues of apps that hold a task, and from which no worker claims. `;` is the character after `:`.
WITH RECURSIVE queues (name) AS (
    SELECT min(queue) FROM tasks WHERE status = 'queued' AND NOT last_try AND queue > 'app:' AND queue < 'app;'
    UNION ALL
    SELECT (SELECT min(queue) FROM tasks WHERE status = 'queued' AND NOT last_try AND queue > name AND queue < 'app;')
    FROM queues WHERE name IS NOT NULL
)
-- Tasks may leave their build once it has gone, and another has been connected for long enough that it could be back too.
SELECT name AS "name!",
    NOT EXISTS (SELECT FROM app_connections WHERE held.name = 'app:' || app || ':' || build AND live_until > now() AND NOT is_draining)
    AND EXISTS (SELECT FROM live_app_connections WHERE app = split_part(held.name, ':', 2) AND live_since < now() - interval '3 seconds')
    AS "may_move!"
FROM (
    SELECT name FROM queues WHERE name IS NOT NULL
    UNION SELECT queue FROM tasks WHERE status = 'queued' AND last_try AND queue > 'app:' AND queue < 'app;'
) held
WHERE NOT EXISTS (SELECT FROM live_app_connections WHERE held.name IN ('app:' || app, 'app:' || app || ':' || build))
