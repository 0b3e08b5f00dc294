-- Stores the connections that worker $1 holds, in place of those that it held before. Gives for each whether it is to be
-- closed, and whether no newer build of its app is connected to another worker.
WITH ended AS (
    UPDATE app_connections SET takes_work = false WHERE worker = $1 AND id <> ALL ($3::uuid[]) AND takes_work AND live_until > now()
),
forgotten AS (
    DELETE FROM app_connections WHERE id = ANY (ARRAY(
        SELECT id FROM app_connections WHERE id <> ALL ($3) AND live_until < now() - interval '1 minute' FOR UPDATE SKIP LOCKED
    ))
),
held AS (
    INSERT INTO app_connections (worker, worker_name, live_until, id, app, build, name, slots, running, takes_work, is_draining)
    SELECT $1, $2, now() + make_interval(secs => $11), id, app, build, nullif(name, ''), slots, running, takes_work, is_draining
    FROM unnest($3, $4::text[], $5::text[], $6::text[], $7::integer[], $8::integer[], $9::boolean[], $12::boolean[])
        AS _ (id, app, build, name, slots, running, takes_work, is_draining)
    ON CONFLICT (id) DO UPDATE SET running = excluded.running, takes_work = excluded.takes_work, live_until = excluded.live_until,
        is_draining = excluded.is_draining, live_since = CASE WHEN app_connections.live_until < now() THEN now() ELSE app_connections.live_since END
    RETURNING id, app, build, is_replaced
)
SELECT id AS "id!", is_replaced AS "is_replaced!", rank,
    NOT EXISTS (SELECT FROM connecting_keys k WHERE k.id = ($10::uuid[])[array_position($3, held.id)]) AS "is_revoked!",
    NOT EXISTS (SELECT FROM live_app_connections o WHERE o.app = held.app AND o.rank > b.rank AND o.worker <> $1) AS "is_newest!"
FROM held JOIN app_builds b USING (app, build)
