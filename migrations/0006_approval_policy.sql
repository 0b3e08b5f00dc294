-- Allowances ------------------------------------------------------------------------------------------------------------

-- `used` is the sum of the rows in `draws`. Whoever adds or removes one of those holds this row's lock.
CREATE TABLE allowance_sums (
    tenant text COLLATE "C" NOT NULL,
    allowance text COLLATE "C" NOT NULL,
    key_digest text COLLATE "C" NOT NULL,
    used numeric NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant, allowance, key_digest)
) WITH (fillfactor = 50);

CREATE TABLE draws (
    call_id uuid NOT NULL,
    task_id uuid NOT NULL,
    -- `infinity` until the write is settled, and `-infinity` once it is known not to have happened. So neither needs
    -- the lock of the sum, and the next to take that lock removes what has aged.
    ages_from timestamptz NOT NULL DEFAULT 'infinity',
    amount numeric NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    allowance text COLLATE "C" NOT NULL,
    key_digest text COLLATE "C" NOT NULL,
    -- JSON. Null once its task has been erased.
    key text
);
CREATE INDEX draws_by_sum ON draws (tenant, allowance, key_digest, ages_from);
CREATE INDEX draws_by_age ON draws (allowance, ages_from);
CREATE INDEX draws_by_call ON draws (call_id);
CREATE INDEX draws_by_task ON draws (task_id);

-- Spend caps ------------------------------------------------------------------------------------------------------------

-- `announced_percent` is the highest share of the cap that an event has told of: 0, 80 or 100.
ALTER TABLE tenants
    ADD COLUMN max_cost numeric,
    ADD COLUMN cost_window_seconds float8,
    ADD COLUMN announced_percent integer NOT NULL DEFAULT 0;
CREATE INDEX tenants_with_a_cap ON tenants (name) WHERE max_cost IS NOT NULL;

-- Each checkpoint that cost something appends a row of grain 0. A reaper folds those into seconds (1), minutes (2) and
-- hours (3), each dated by the latest row in it.
CREATE TABLE spending (
    tenant text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL,
    grain smallint NOT NULL DEFAULT 0,
    cost numeric NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
CREATE INDEX spending_by_tenant ON spending (tenant, at);
CREATE INDEX spending_by_grain ON spending (grain, at);

-- Channels --------------------------------------------------------------------------------------------------------------

-- The messages that tell of an open review, each under the id of the delivery that posted it.
CREATE TABLE posted_notices (
    id uuid PRIMARY KEY,
    review_id uuid NOT NULL,
    channel text COLLATE "C" NOT NULL,
    posted_at timestamptz NOT NULL DEFAULT now(),
    -- What Slack, or a reply by mail, knows the message by.
    handle text NOT NULL
);
CREATE INDEX posted_notices_by_review ON posted_notices (review_id);

ALTER TABLE users ADD COLUMN slack_user text COLLATE "C";
CREATE UNIQUE INDEX users_by_slack_user ON users (tenant, slack_user) WHERE slack_user IS NOT NULL;

-- Where the console is, for the links that workers and reapers make. An API that was not told gives its own address.
ALTER TABLE catalog ADD COLUMN public_url text, ADD COLUMN is_url_stated boolean NOT NULL DEFAULT false;
