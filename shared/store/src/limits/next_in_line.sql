-- Locks the next task in line $1 that is not among $3: of the first tenant after $2, or else of the first of all.
-- Of the first $4 there, it is the one that others have changed least.
WITH later AS MATERIALIZED (
    SELECT id, tenant, inbox FROM tasks WHERE waits_for = $1 AND tenant > $2 AND id <> ALL ($3)
    ORDER BY tenant, priority_in_line(waits_for, priority) DESC, created_at, id LIMIT $4 FOR NO KEY UPDATE SKIP LOCKED
),
first AS MATERIALIZED (
    SELECT id, tenant, inbox FROM tasks WHERE waits_for = $1 AND id <> ALL ($3) AND NOT EXISTS (TABLE later)
    ORDER BY tenant, priority_in_line(waits_for, priority) DESC, created_at, id LIMIT $4 FOR NO KEY UPDATE SKIP LOCKED
)
SELECT id AS "id!", tenant AS "tenant!", would_overtake($1, id) AS "would_overtake!"
FROM (SELECT * FROM (TABLE later UNION ALL TABLE first) front ORDER BY tenant, inbox LIMIT 1) next
