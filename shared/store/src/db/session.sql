-- Sets up a new connection with what cannot be sent on connecting, and says what it is connected to.
SELECT (SELECT bool_and(current_setting(name) = value) FROM (VALUES $settings) _ (name, value)) AS has_settings,
    current_setting('transaction_read_only') = 'off' AS is_writable,
    pg_is_in_recovery() AS is_standby,
    -- A dispatch that a crash can take back would repeat a write. A stronger level stays as it is.
    CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', false) END,
    -- Older servers do not know these.
    ARRAY(
        SELECT set_config(name, '0', false) FROM unnest('{idle_session_timeout,transaction_timeout}'::text[]) name
        WHERE current_setting(name, true) <> '0'
    ),
    -- `migrate` takes a schema of its own where the usual one has no room for its tables.
    CASE WHEN to_regclass('leasehold_migrations') IS NULL AND EXISTS (
        SELECT FROM pg_tables WHERE schemaname = 'leasehold' AND tablename = 'leasehold_migrations' AND tableowner = current_user
    ) THEN set_config('search_path', 'leasehold', false) END
