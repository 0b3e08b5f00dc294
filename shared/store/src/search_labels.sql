-- Up to $4 labels of tenant $1 and owner $2 (null for all): those of any task that start with $3, or whose value is $3
-- under a name in recent use, and those of the latest $5 tasks that hold $3 in either case.
WITH recent AS (
    SELECT DISTINCT label FROM (
        SELECT labels FROM briefs WHERE tenant = $1 AND ($2::text IS NULL OR owner = $2) ORDER BY task_id DESC LIMIT $5
    ) latest, unnest(labels) label
    WHERE strpos(label, '=') > 0
),
starts (text) AS (
    SELECT $3::text UNION SELECT * FROM (SELECT DISTINCT split_part(label, '=', 1) || '=' || $3 FROM recent LIMIT 100) named
)
SELECT label AS "label!" FROM (
    SELECT label COLLATE "C" FROM recent WHERE strpos(lower(label), lower($3)) > 0
    UNION
    SELECT label FROM starts, LATERAL (
        SELECT label FROM labels l
        WHERE tenant = $1 AND label >= starts.text COLLATE "C" AND label < (starts.text || chr(1114111)) COLLATE "C"
            AND strpos(label, '=') > 0 AND ($2::text IS NULL OR $2 = (SELECT owner FROM briefs WHERE task_id = l.task_id))
        ORDER BY label LIMIT 200
    ) matching
) found
ORDER BY length(label), label LIMIT $4
