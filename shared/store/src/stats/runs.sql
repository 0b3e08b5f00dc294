-- Up to $7 of the latest tasks of tenant $1, owner $2 and agent $5 (each null for all) that were created since $3. $4 is an
-- id from a little before then. With $6 each version gets an equal share of them, and a task's cost includes its
-- children's. Compensations are no work of their agent's planner, and are left out.
WITH recent AS (
    SELECT t.id, t.agent, t.agent_version, t.tenant, t.owner, t.is_shadow, t.status, t.step, t.created_at, t.finished_at,
        t.known_cost, t.unpriced
    FROM briefs b JOIN tasks t ON t.id = b.task_id
    WHERE t.id >= $4 AND b.task_id >= $4 AND t.created_at >= $3 AND ($1::text IS NULL OR (b.tenant = $1 AND t.tenant = $1))
        AND ($2::text IS NULL OR b.owner = $2) AND ($5::text IS NULL OR t.agent = $5)
    ORDER BY t.id DESC LIMIT 20 * $7::bigint
),
picked AS (
    SELECT *, count(*) OVER () > $7 AS is_sample FROM recent
    ORDER BY row_number() OVER (PARTITION BY CASE WHEN $6 THEN (agent, agent_version, is_shadow) END ORDER BY id DESC) LIMIT $7
)
SELECT id AS "id!", agent AS "agent!", agent_version AS "version!", tenant AS "tenant!", owner AS "owner!",
    is_shadow AS "is_shadow!",
    status AS "status!", step AS "step!", created_at AS "created_at!", finished_at, unpriced AS "unpriced!",
    is_sample AS "is_sample!",
    (known_cost - CASE WHEN $6 THEN 0 ELSE least(known_cost, coalesce((
        SELECT sum(c.known_cost) FROM briefs b JOIN tasks c ON c.id = b.task_id WHERE b.parent = p.id AND c.finished_at IS NOT NULL
    ), 0)) END)::text AS known_cost,
    (SELECT avg(score) FROM feedback WHERE task_id = p.id) AS score,
    ARRAY(SELECT kind FROM derived WHERE original = p.id) AS "rework!"
FROM picked p
WHERE NOT EXISTS (SELECT FROM derived WHERE task_id = p.id AND kind = 'compensation')
