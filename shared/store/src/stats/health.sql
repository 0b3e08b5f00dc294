SELECT now() AS "now!", outbox.count AS "outbox_rows!",
    -- An id starts with the millisecond that it was made in, whereas `due_at` moves with each try.
    greatest(extract(epoch FROM now()) - ('x' || left(replace(outbox.oldest, '-', ''), 12))::bit(48)::bigint / 1e3, 0)::float8
        AS "outbox_lag_seconds!",
    (SELECT count(*) FROM calls WHERE state = 'reconciling') AS "reconciling_writes!",
    (SELECT greatest(extract(epoch FROM now() - min(xact_start)), 0)::float8 FROM pg_stat_activity
     WHERE datname = current_database() AND backend_type = 'client backend' AND backend_xmin IS NOT NULL)
        AS "snapshot_seconds!",
    greatest(extract(epoch FROM now() - least(
        (SELECT min(wake_at) FROM tasks), (SELECT min(lease_expires_at) FROM tasks WHERE status = 'running')
    )), 0)::float8 AS "overdue_seconds!",
    current_setting('fsync') = 'on' AS "is_durable!"
FROM (SELECT count(*), min(id::text) AS oldest FROM outbox) outbox
