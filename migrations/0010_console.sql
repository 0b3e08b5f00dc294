-- `decided_by` has the voters too. Both are null for a review that the release before closed during an upgrade.
ALTER TABLE reviews ADD COLUMN closed_at timestamptz, ADD COLUMN decided_by text[], ADD COLUMN destination text COLLATE "C";
UPDATE reviews SET (decided_by, closed_at) = (
    SELECT CASE WHEN found[1] IS NOT NULL THEN found[1:1] END, found[2]::timestamptz
    FROM regexp_match(body, '"decided_by":(?:null|"([^"]+)"),"decided_via":[^,]*,"note":(?:null|"(?:[^"\\]|\\.)*"),"closed_at":"([^"]+)"\}$') found
)
WHERE status <> 'open';
CREATE INDEX reviews_in_history ON reviews (tenant, coalesce(closed_at, opened_at), id) WHERE status <> 'open';
DROP INDEX reviews_open_by_kind;
CREATE INDEX reviews_open_by_kind ON reviews (tenant, kind, id) INCLUDE (agent, reason, opened_at, owner, destination)
    WHERE status = 'open';

-- For the search box. Lists show the end of an id, since ids of about the same time share their start.
CREATE INDEX briefs_by_short_id ON briefs (substring(uuid_send(task_id) FROM 13));
CREATE INDEX threads_by_key ON threads (tenant, key);

ALTER TABLE keys ADD COLUMN name text;
ALTER TABLE app_keys ADD COLUMN name text;
