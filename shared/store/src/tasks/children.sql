-- Some descendants of task $1, within tenant $2 and owner $3 (null for any). Of each task's children, those that ended
-- badly come first, then those that wait for a person, then those under way.
WITH RECURSIVE tree (id, parent, agent, status, depth, place, of, unwell) AS (
    SELECT $1::uuid, NULL::uuid, ''::text COLLATE "C", ''::text COLLATE "C", 0, 0::bigint, 0::bigint, 0::bigint
    UNION ALL
    SELECT child.id, tree.id, child.agent, child.status, depth + 1, child.place, child.of, child.unwell
    FROM tree, LATERAL (
        SELECT t.id, t.agent, t.status, count(*) OVER () AS of,
            count(*) FILTER (WHERE t.status IN ('failed', 'refused', 'cancelled')) OVER () AS unwell,
            row_number() OVER (ORDER BY array_position('{failed,refused,in_review,cancelled,running,waiting,paused,queued}', t.status), t.id) AS place
        FROM briefs b, LATERAL (SELECT id, agent, status FROM tasks WHERE id = b.task_id LIMIT 1) t
        WHERE b.parent = tree.id AND ($2::text IS NULL OR b.tenant = $2) AND ($3::text IS NULL OR b.owner = $3)
        ORDER BY place LIMIT CASE depth WHEN 0 THEN 20 ELSE 5 END
    ) child
    WHERE depth < 3
)
SELECT id AS "id!", parent AS "parent!", agent AS "agent!", status AS "status!", of AS "of!", unwell AS "unwell!"
FROM tree WHERE depth > 0 ORDER BY depth, place
