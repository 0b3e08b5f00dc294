-- Those of the files $1 that are whole and within one reach: that of the user $3 of tenant $2, who with $4 sees every
-- task there; that of the tasks $5 and of the turns of thread $6; or with $7, that of the thread's token.
SELECT id, info AS "info!", in_object_store FROM files f
WHERE id = ANY ($1) AND info IS NOT NULL AND coalesce(expires_at > statement_timestamp(), true) AND (
    (tenant = $2 AND owner = $3) OR ($7 AND thread_id = $6) OR EXISTS (
        SELECT FROM task_files l WHERE file_id = f.id AND (
            task_id = ANY ($5)
            OR (f.tenant = $2 AND ($4 OR $3 = (SELECT owner FROM briefs WHERE task_id = l.task_id)))
            OR ((is_said OR NOT $7) AND $6 = (SELECT thread_id FROM thread_turns WHERE task_id = l.task_id))
        )
    )
)
ORDER BY id
