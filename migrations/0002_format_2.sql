-- The oldest format whose processes may still work on this database. `migrate --finalize` raises it.
CREATE TABLE compatibility (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    oldest_format integer NOT NULL
);
INSERT INTO compatibility (oldest_format) VALUES (1);

-- A process of format 1 runs on any newer schema, so it is Postgres that has to turn it away. Such a process is known
-- by its application name, and by not stating a format. Other clients, such as psql, are left alone.
CREATE FUNCTION refuse_old_format() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF coalesce(nullif(current_setting('leasehold.format', true), ''), '1')::integer
        < (SELECT oldest_format FROM compatibility)
    THEN
        RAISE EXCEPTION 'this database was finalized for a newer version of Leasehold: upgrade this process';
    END IF;
    RETURN NULL;
END
$$;
-- In the order in which an apply writes to the two tables.
CREATE TRIGGER new_enough BEFORE UPDATE ON catalog
WHEN (current_setting('application_name') = 'leasehold' AND current_setting('leasehold.format', true) IS DISTINCT FROM '2')
EXECUTE FUNCTION refuse_old_format();
CREATE TRIGGER new_enough BEFORE INSERT OR UPDATE OR DELETE ON tasks
WHEN (current_setting('application_name') = 'leasehold' AND current_setting('leasehold.format', true) IS DISTINCT FROM '2')
EXECUTE FUNCTION refuse_old_format();

-- Who asked the API for the key, as `tenant/user`. A key's audit entry is among the first that follow its own id.
ALTER TABLE keys ADD COLUMN made_by text;
UPDATE keys k SET made_by = (
    SELECT coalesce(via, tenant || '/' || actor) FROM audit
    WHERE tenant = k.tenant AND id > k.id AND action = 'key.created' AND strpos(detail, k.id::text) > 0
    ORDER BY id LIMIT 1
)
WHERE made_by_api;
