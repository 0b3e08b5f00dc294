SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.copy_labels() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        INSERT INTO labels SELECT DISTINCT NEW.tenant, unnest(NEW.labels), NEW.task_id;
    ELSE
        DELETE FROM labels WHERE tenant = OLD.tenant AND label = ANY (OLD.labels) AND task_id = OLD.task_id;
    END IF;
    RETURN NULL;
END
$$;
CREATE FUNCTION public.count_ended_task() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO new_counts
    SELECT tenant, owner, agent, created, finished, latency, 1, succeeded, calls, failed_calls, unpriced, cost, root_cost
    FROM ended_tasks WHERE id = NEW.id;
    RETURN NULL;
END
$$;
CREATE FUNCTION public.count_new_review() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO new_counts (tenant, owner, agent, created, interventions)
    SELECT tenant, owner, agent, date_bin('1 minute', created_at, 'epoch'), 1 FROM tasks WHERE id = NEW.task_id;
    RETURN NULL;
END
$$;
CREATE FUNCTION public.count_new_tasks() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO new_counts (tenant, owner, agent, created, tasks)
    SELECT tenant, owner, agent, date_bin('1 minute', created_at, 'epoch'), count(*) FROM added WHERE NOT is_shadow
    GROUP BY 1, 2, 3, 4;
    -- Leasehold inserts no task that has ended, but a bulk load may.
    IF EXISTS (SELECT FROM added WHERE finished_at IS NOT NULL) THEN
        INSERT INTO new_counts
        SELECT tenant, owner, agent, created, finished, latency, count(*), sum(succeeded), sum(calls), sum(failed_calls),
            sum(unpriced), sum(cost), sum(root_cost)
        FROM ended_tasks WHERE id IN (SELECT id FROM added) GROUP BY 1, 2, 3, 4, 5, 6;
    END IF;
    RETURN NULL;
END
$$;
CREATE FUNCTION public.only_status(outcome text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN (('{'::text || "substring"(outcome, '"status":"[a-z]+"'::text)) || '}'::text);
CREATE FUNCTION public.priority_in_line(line text, priority smallint) RETURNS integer
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (line ^@ 'agent '::text) THEN 0 ELSE (priority)::integer END;
CREATE FUNCTION public.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF TG_OP = 'DELETE' AND current_setting('leasehold.audit_retention', true) = 'on' THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION 'the table % is append-only', TG_TABLE_NAME;
END
$$;
CREATE FUNCTION public.refuse_old_format() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF coalesce(nullif(current_setting('leasehold.format', true), ''), '1')::integer
        < (SELECT oldest_format FROM compatibility)
    THEN
        RAISE EXCEPTION 'this database was finalized for a newer version of Leasehold: upgrade this process';
    END IF;
    RETURN NULL;
END
$$;
CREATE FUNCTION public.without_keys(body text, keys text[]) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (body ~~ '%~'::text) THEN body ELSE (SELECT COALESCE((json_object_agg(json_each.key, json_each.value))::text, '{}'::text) AS "coalesce" FROM json_each((replace(without_keys.body, '\u0000'::text, '\u0020'::text))::json) json_each(key, value) WHERE (json_each.key <> ALL (without_keys.keys))) END;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.tasks (
    id uuid NOT NULL,
    epoch bigint DEFAULT 0 NOT NULL,
    checkpoint bigint DEFAULT 0 NOT NULL,
    inbox bigint DEFAULT 0 NOT NULL,
    last_event bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    queued_at timestamp with time zone NOT NULL,
    wake_at timestamp with time zone,
    lease_expires_at timestamp with time zone,
    finished_at timestamp with time zone,
    claim uuid,
    parent uuid,
    step integer NOT NULL,
    agent_version integer NOT NULL,
    priority smallint NOT NULL,
    last_try boolean NOT NULL,
    unpriced boolean DEFAULT false NOT NULL,
    known_cost numeric,
    status text NOT NULL COLLATE pg_catalog."C",
    tenant text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    waits_for text COLLATE pg_catalog."C",
    progress text NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL,
    waits_to_start boolean DEFAULT false NOT NULL,
    is_shadow boolean DEFAULT false NOT NULL,
    CONSTRAINT final_iff_finished CHECK (((status = ANY (ARRAY['succeeded'::text, 'failed'::text, 'refused'::text, 'cancelled'::text])) = (finished_at IS NOT NULL))),
    CONSTRAINT running_iff_leased CHECK (((status = 'running'::text) = (lease_expires_at IS NOT NULL))),
    CONSTRAINT running_iff_odd_epoch CHECK (((status = 'running'::text) = ((epoch % (2)::bigint) = 1)))
)
WITH (fillfactor='45', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='50000');
CREATE TABLE public.unstarted (
    task_id uuid NOT NULL,
    throttle text NOT NULL COLLATE pg_catalog."C",
    submitted_at timestamp with time zone NOT NULL
);
CREATE FUNCTION public.would_overtake(line text, task uuid) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN ((line ^@ 'agent '::text) AND (EXISTS (SELECT FROM public.unstarted own, LATERAL (SELECT FROM public.unstarted earlier WHERE ((earlier.throttle = own.throttle) AND (ROW(earlier.submitted_at, earlier.task_id) < ROW(own.submitted_at, own.task_id)) AND (SELECT ((tasks.step = 0) AND ((tasks.status = ANY (ARRAY['queued'::text, 'running'::text])) OR (tasks.waits_for IS NOT NULL))) FROM public.tasks WHERE (tasks.id = earlier.task_id))) ORDER BY earlier.submitted_at, earlier.task_id LIMIT 1) first WHERE (own.task_id = would_overtake.task))));
CREATE TABLE public.allowance_sums (
    tenant text NOT NULL COLLATE pg_catalog."C",
    allowance text NOT NULL COLLATE pg_catalog."C",
    key_digest text NOT NULL COLLATE pg_catalog."C",
    used numeric DEFAULT 0 NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.app_builds (
    app text NOT NULL COLLATE pg_catalog."C",
    build text NOT NULL COLLATE pg_catalog."C",
    rank bigint NOT NULL,
    has_applied boolean DEFAULT false NOT NULL
);
ALTER TABLE public.app_builds ALTER COLUMN rank ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.app_builds_rank_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.app_connections (
    id uuid NOT NULL,
    worker uuid NOT NULL,
    worker_name text NOT NULL,
    app text NOT NULL COLLATE pg_catalog."C",
    build text NOT NULL COLLATE pg_catalog."C",
    name text,
    slots integer NOT NULL,
    running integer NOT NULL,
    takes_work boolean NOT NULL,
    is_draining boolean NOT NULL,
    is_replaced boolean DEFAULT false NOT NULL,
    connected_at timestamp with time zone DEFAULT now() NOT NULL,
    live_since timestamp with time zone DEFAULT now() NOT NULL,
    live_until timestamp with time zone NOT NULL
)
WITH (fillfactor='30');
CREATE TABLE public.app_keys (
    id uuid NOT NULL,
    sha256 bytea NOT NULL,
    app text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone,
    last_used_at timestamp with time zone,
    name text
);
CREATE TABLE public.audit (
    id uuid NOT NULL,
    at timestamp with time zone NOT NULL,
    task_id uuid,
    tenant text NOT NULL COLLATE pg_catalog."C",
    subject text COLLATE pg_catalog."C",
    actor text COLLATE pg_catalog."C",
    via text,
    action text NOT NULL COLLATE pg_catalog."C",
    outcome text NOT NULL,
    detail text NOT NULL
);
CREATE TABLE public.briefs (
    task_id uuid NOT NULL,
    parent uuid,
    key_index integer NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    idempotency_key text COLLATE pg_catalog."C",
    request_digest text,
    labels text[],
    body text NOT NULL,
    is_erased boolean DEFAULT false NOT NULL
);
CREATE TABLE public.business_keys (
    tenant text NOT NULL COLLATE pg_catalog."C",
    tool text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    task_id uuid NOT NULL,
    call_id uuid NOT NULL,
    arguments_digest text NOT NULL,
    outcome text,
    expires_at timestamp with time zone,
    owner text COLLATE pg_catalog."C"
);
CREATE TABLE public.calls (
    task_id uuid NOT NULL,
    step integer NOT NULL,
    "position" integer NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    tool text COLLATE pg_catalog."C",
    idempotency_key text COLLATE pg_catalog."C",
    body text NOT NULL
);
CREATE TABLE public.catalog (
    only_row boolean DEFAULT true NOT NULL,
    generation bigint NOT NULL,
    public_url text,
    is_url_stated boolean DEFAULT false NOT NULL,
    callback_key bytea DEFAULT (uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())) NOT NULL,
    data_key integer,
    CONSTRAINT catalog_only_row_check CHECK (only_row)
);
CREATE TABLE public.circuits (
    destination text NOT NULL COLLATE pg_catalog."C",
    opened_at timestamp with time zone NOT NULL,
    closed_at timestamp with time zone,
    cause text NOT NULL,
    probe_at timestamp with time zone NOT NULL,
    write_probe_at timestamp with time zone NOT NULL,
    woken_at timestamp with time zone,
    last_tenant text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.compatibility (
    only_row boolean DEFAULT true NOT NULL,
    oldest_format integer NOT NULL,
    CONSTRAINT compatibility_only_row_check CHECK (only_row)
);
CREATE TABLE public.keys (
    id uuid NOT NULL,
    sha256 bytea NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    user_name text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone,
    last_used_at timestamp with time zone,
    kind text NOT NULL,
    made_by_api boolean NOT NULL,
    parent uuid,
    made_by text,
    gateway text COLLATE pg_catalog."C",
    name text,
    CONSTRAINT keys_kind_check CHECK ((kind = ANY (ARRAY['api'::text, 'session'::text, 'link'::text, 'gateway'::text])))
);
CREATE TABLE public.users (
    tenant text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    roles text[] NOT NULL,
    permissions text[] NOT NULL,
    active boolean NOT NULL,
    version bigint DEFAULT 1 NOT NULL,
    slack_user text COLLATE pg_catalog."C"
);
CREATE VIEW public.connecting_keys AS
 SELECT app_keys.id,
    app_keys.sha256,
    app_keys.app
   FROM public.app_keys
  WHERE ((app_keys.revoked_at IS NULL) AND COALESCE((app_keys.expires_at > now()), true))
UNION ALL
 SELECT k.id,
    k.sha256,
    NULL::text AS app
   FROM (public.keys k
     JOIN public.users u ON (((u.tenant = k.tenant) AND (u.name = k.user_name))))
  WHERE ((k.kind = 'api'::text) AND (k.revoked_at IS NULL) AND COALESCE((k.expires_at > now()), true) AND u.active AND ('operator'::text = ANY (u.roles)));
CREATE TABLE public.counts (
    tenant text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    span text NOT NULL COLLATE pg_catalog."C",
    start timestamp with time zone NOT NULL,
    agent text NOT NULL COLLATE pg_catalog."C",
    latency smallint NOT NULL,
    ended bigint NOT NULL,
    succeeded bigint NOT NULL,
    calls bigint NOT NULL,
    failed_calls bigint NOT NULL,
    unpriced bigint NOT NULL,
    cost numeric,
    root_cost numeric,
    tasks bigint NOT NULL,
    interventions bigint NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE public.data_keys (
    number integer NOT NULL,
    wrapped_by text NOT NULL,
    wrapped bytea NOT NULL
);
CREATE TABLE public.definitions (
    kind text NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    generation bigint NOT NULL,
    body text,
    applied_by text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.deliveries (
    id uuid NOT NULL,
    task_id uuid,
    due_at timestamp with time zone DEFAULT now(),
    attempts integer DEFAULT 0 NOT NULL,
    webhook text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000');
CREATE TABLE public.derived (
    task_id uuid NOT NULL,
    original uuid NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.draws (
    call_id uuid NOT NULL,
    task_id uuid NOT NULL,
    ages_from timestamp with time zone DEFAULT 'infinity'::timestamp with time zone NOT NULL,
    amount numeric NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    allowance text NOT NULL COLLATE pg_catalog."C",
    key_digest text NOT NULL COLLATE pg_catalog."C",
    key text
);
CREATE VIEW public.ended_tasks AS
 SELECT t.id,
    t.tenant,
    t.owner,
    t.agent,
    date_bin('00:01:00'::interval, t.created_at, '1970-01-01 00:00:00+00'::timestamp with time zone) AS created,
    date_bin('01:00:00'::interval, t.finished_at, '1970-01-01 00:00:00+00'::timestamp with time zone) AS finished,
    (round(((20)::double precision * log(GREATEST(((1000)::double precision * date_part('epoch'::text, (t.finished_at - t.created_at))), (1)::double precision)))))::smallint AS latency,
    ((t.status = 'succeeded'::text))::integer AS succeeded,
    c.calls,
    c.failed_calls,
    (t.unpriced)::integer AS unpriced,
    t.known_cost AS cost,
        CASE
            WHEN (t.parent IS NULL) THEN t.known_cost
            ELSE NULL::numeric
        END AS root_cost
   FROM public.tasks t,
    LATERAL ( SELECT count(*) AS calls,
            count(*) FILTER (WHERE (calls.state = 'failed'::text)) AS failed_calls
           FROM public.calls
          WHERE (calls.task_id = t.id)) c
  WHERE (t.finished_at IS NOT NULL);
CREATE TABLE public.events (
    task_id uuid NOT NULL,
    seq bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    data text NOT NULL
);
CREATE TABLE public.feedback (
    task_id uuid NOT NULL,
    user_name text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone NOT NULL,
    score double precision NOT NULL,
    note text
);
CREATE TABLE public.file_parts (
    file_id uuid NOT NULL,
    number integer NOT NULL,
    bytes bytea NOT NULL
);
ALTER TABLE ONLY public.file_parts ALTER COLUMN bytes SET STORAGE EXTERNAL;
CREATE TABLE public.files (
    id uuid NOT NULL,
    thread_id uuid,
    expires_at timestamp with time zone,
    size bigint DEFAULT 0 NOT NULL,
    data_key integer,
    in_object_store boolean NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    info text
);
CREATE TABLE public.labels (
    tenant text NOT NULL COLLATE pg_catalog."C",
    label text NOT NULL COLLATE pg_catalog."C",
    task_id uuid NOT NULL
);
CREATE TABLE public.leasehold_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE VIEW public.live_app_connections AS
 SELECT c.id,
    c.worker,
    c.worker_name,
    c.app,
    c.build,
    c.name,
    c.slots,
    c.running,
    c.takes_work,
    c.is_draining,
    c.is_replaced,
    c.connected_at,
    c.live_since,
    c.live_until,
    b.rank
   FROM (public.app_connections c
     JOIN public.app_builds b USING (app, build))
  WHERE (c.takes_work AND (NOT c.is_replaced) AND (c.live_until > now()));
CREATE TABLE public.slots (
    throttle text NOT NULL COLLATE pg_catalog."C",
    holder uuid NOT NULL,
    task_id uuid NOT NULL,
    epoch bigint NOT NULL
);
CREATE VIEW public.live_slots AS
 SELECT slots.throttle,
    slots.holder
   FROM public.slots
  WHERE (slots.epoch = ( SELECT tasks.epoch
           FROM public.tasks
          WHERE (tasks.id = slots.task_id)));
CREATE TABLE public.turns (
    throttle text NOT NULL COLLATE pg_catalog."C",
    task_id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE VIEW public.live_turns AS
 SELECT turns.throttle,
    turns.task_id
   FROM public.turns
  WHERE ((turns.expires_at > statement_timestamp()) AND ( SELECT ((tasks.status = ANY (ARRAY['queued'::text, 'running'::text])) OR (NOT (tasks.waits_for ^@ 'unavailable: '::text)))
           FROM public.tasks
          WHERE (tasks.id = turns.task_id)));
CREATE TABLE public.memories (
    tenant text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    content text NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.messages (
    task_id uuid NOT NULL,
    seq bigint NOT NULL,
    scope uuid NOT NULL,
    turn integer,
    "position" bigint NOT NULL,
    id uuid,
    idempotency_key text COLLATE pg_catalog."C",
    request_digest text
);
ALTER TABLE public.messages ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.messages_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.new_counts (
    tenant text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    created timestamp with time zone NOT NULL,
    finished timestamp with time zone,
    latency smallint DEFAULT '-1'::integer NOT NULL,
    ended bigint DEFAULT 0 NOT NULL,
    succeeded bigint DEFAULT 0 NOT NULL,
    calls bigint DEFAULT 0 NOT NULL,
    failed_calls bigint DEFAULT 0 NOT NULL,
    unpriced bigint DEFAULT 0 NOT NULL,
    cost numeric,
    root_cost numeric,
    tasks bigint DEFAULT 0 NOT NULL,
    interventions bigint DEFAULT 0 NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000');
CREATE TABLE public.outbox (
    id uuid NOT NULL,
    recipient uuid,
    due_at timestamp with time zone DEFAULT (now() + '00:00:01'::interval) NOT NULL,
    body text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000');
CREATE TABLE public.posted_notices (
    id uuid NOT NULL,
    review_id uuid NOT NULL,
    channel text NOT NULL COLLATE pg_catalog."C",
    posted_at timestamp with time zone DEFAULT now() NOT NULL,
    handle text NOT NULL
);
CREATE TABLE public.reapers (
    id uuid NOT NULL,
    live_until timestamp with time zone NOT NULL
);
CREATE TABLE public.reviews (
    id uuid NOT NULL,
    task_id uuid,
    opened_at timestamp with time zone NOT NULL,
    holds_task boolean DEFAULT true NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL,
    closed_at timestamp with time zone,
    decided_by text[],
    destination text COLLATE pg_catalog."C",
    CONSTRAINT reviews_check CHECK (((task_id IS NOT NULL) OR (NOT holds_task)))
);
CREATE TABLE public.rollouts (
    agent text NOT NULL COLLATE pg_catalog."C",
    live integer NOT NULL,
    candidate integer,
    percent double precision NOT NULL
);
CREATE TABLE public.schedules (
    name text NOT NULL COLLATE pg_catalog."C",
    next_at timestamp with time zone,
    paused boolean DEFAULT false NOT NULL,
    last_task uuid,
    open_tasks uuid[] DEFAULT '{}'::uuid[] NOT NULL,
    last_problem text
);
CREATE TABLE public.signals (
    task_id uuid NOT NULL,
    seq bigint NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    idempotency_key text COLLATE pg_catalog."C",
    body text
);
CREATE TABLE public.spending (
    tenant text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone NOT NULL,
    grain smallint DEFAULT 0 NOT NULL,
    cost numeric NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000');
CREATE TABLE public.steps (
    task_id uuid NOT NULL,
    step integer NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    state text,
    body text NOT NULL
);
CREATE TABLE public.task_files (
    task_id uuid NOT NULL,
    file_id uuid NOT NULL,
    is_said boolean NOT NULL
);
CREATE TABLE public.tenants (
    name text NOT NULL COLLATE pg_catalog."C",
    max_running integer,
    max_queued integer,
    max_cost numeric,
    cost_window_seconds double precision,
    announced_percent integer DEFAULT 0 NOT NULL,
    CONSTRAINT tenants_max_queued_check CHECK ((max_queued >= 0)),
    CONSTRAINT tenants_max_running_check CHECK ((max_running > 0))
);
CREATE TABLE public.thread_tokens (
    sha256 bytea NOT NULL,
    thread_id uuid NOT NULL,
    agent text NOT NULL COLLATE pg_catalog."C",
    parent uuid,
    via text,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.thread_turns (
    thread_id uuid NOT NULL,
    turn integer NOT NULL,
    task_id uuid NOT NULL
);
CREATE TABLE public.threads (
    id uuid NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    last_turn integer DEFAULT 0 NOT NULL,
    open_from integer DEFAULT 1 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE public.throttles (
    name text NOT NULL COLLATE pg_catalog."C",
    max_slots integer,
    next_at timestamp with time zone DEFAULT now() NOT NULL,
    line_ends_at timestamp with time zone DEFAULT now() NOT NULL,
    gap_seconds double precision,
    last_tenant text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.untrusted_reads (
    tenant text NOT NULL COLLATE pg_catalog."C",
    user_name text NOT NULL COLLATE pg_catalog."C",
    tool text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.workers (
    id uuid NOT NULL,
    name text NOT NULL,
    queues text[] NOT NULL,
    running integer NOT NULL,
    concurrency integer NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    live_until timestamp with time zone NOT NULL,
    listen_ip inet,
    listen_port integer
);
COPY public.allowance_sums (tenant, allowance, key_digest, used) FROM stdin;
acme	purse	k8584aeb7e443129bc9c1eee793c9cbe9c482f4653751bffdc86b459883bf0b9d	2
\.
COPY public.app_builds (app, build, rank, has_applied) FROM stdin;
\.
COPY public.app_connections (id, worker, worker_name, app, build, name, slots, running, takes_work, is_draining, is_replaced, connected_at, live_since, live_until) FROM stdin;
\.
COPY public.app_keys (id, sha256, app, created_at, expires_at, revoked_at, last_used_at, name) FROM stdin;
\.
COPY public.audit (id, at, task_id, tenant, subject, actor, via, action, outcome, detail) FROM stdin;
01a2c679-6595-77a1-aeb5-d29f7582e832	2026-12-30 10:22:54.358198+00	\N	acme	admin	\N	\N	user.set	done	{"before":null,"after":{"roles":["admin","operator"],"permissions":[],"active":true}}
01a2c679-65a0-760b-8604-1f7f2430165e	2026-12-30 10:22:54.376456+00	\N	acme	admin	\N	\N	key.created	done	{"key_id":"01a2c679-659d-74fe-a1b6-3a6a51597340","expires_at":null,"gateway":null}
01a2c679-65d4-7341-8e4c-0babc3ac9010	2026-12-30 10:22:54.42145+00	\N	acme	ada	\N	\N	user.set	done	{"before":null,"after":{"roles":["member"],"permissions":["use"],"active":true}}
01a2c679-65e2-7015-9967-004cf0e359c3	2026-12-30 10:22:54.434962+00	\N	acme	ada	\N	\N	key.created	done	{"key_id":"01a2c679-65de-7028-b820-8e3b8e1a45ac","expires_at":null,"gateway":null}
01a2c679-65eb-737b-ad7c-a6c55f58d2b3	2026-12-30 10:22:54.444614+00	\N	acme	rex	\N	\N	user.set	done	{"before":null,"after":{"roles":["reviewer"],"permissions":["approve"],"active":true}}
01a2c679-65fc-7799-8a0d-a64bd889d574	2026-12-30 10:22:54.460733+00	\N	acme	rex	\N	\N	key.created	done	{"key_id":"01a2c679-65fa-773f-bd47-e2fdc693be5f","expires_at":null,"gateway":null}
01a2c679-6673-772a-b589-f7ef63a65a1a	2026-12-30 10:22:54.580488+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"tool","name":"auto","version":1}
01a2c679-667f-7479-89cd-f5c47c2aeac9	2026-12-30 10:22:54.593843+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"tool","name":"pay","version":1}
01a2c679-668c-7272-a6e8-f0b5e81147ae	2026-12-30 10:22:54.6052+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"tool","name":"read","version":1}
01a2c679-668e-73cc-afac-9fc39f3521dd	2026-12-30 10:22:54.606601+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"agent","name":"script","version":1}
01a2c679-6690-7706-a670-b1928a9d219b	2026-12-30 10:22:54.608784+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"schedule","name":"ended","version":1}
01a2c679-66f8-7367-a276-a4e89f7121fa	2026-12-30 10:22:54.713027+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"tool","name":"draw","version":1}
01a2c679-66f9-72f1-a0fb-07a95216cefd	2026-12-30 10:22:54.713869+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"tool","name":"large","version":1}
01a2c679-66fe-74ac-af5f-88bd00edb0ed	2026-12-30 10:22:54.718562+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"agent","name":"echo","version":1}
01a2c679-66ff-75d5-91bd-10a8bf70e88a	2026-12-30 10:22:54.719511+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"agent","name":"spender","version":1}
01a2c679-6700-76bc-b407-e8feae0b2f79	2026-12-30 10:22:54.720177+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"allowance","name":"purse","version":1}
01a2c679-68d5-73fe-a0bf-9d3f022c1747	2026-12-30 10:22:55.16547+00	01a2c679-68d5-73fe-a0bf-9d3dd1e1de87	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-6afa-7489-85a5-68c43b2d1864	2026-12-30 10:22:55.737024+00	01a2c679-6af9-70a0-9c40-761b59bfd7c1	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-6b55-7286-8285-8fb4e1e8b4f9	2026-12-30 10:22:55.828761+00	01a2c679-6af9-70a0-9c40-761b59bfd7c1	acme	ada	\N	\N	call.approved	done	{"call_id":"01a2c679-6b53-73d1-8bc7-7099cab5d200","tool":"draw","right":"auto"}
01a2c679-6b55-7286-8285-8fb57a964097	2026-12-30 10:22:55.828761+00	01a2c679-6af9-70a0-9c40-761b59bfd7c1	acme	ada	\N	\N	call.dispatched	done	{"call_id":"01a2c679-6b53-73d1-8bc7-7099cab5d200","tool":"draw","idempotency_key":"42e5e0f1-b2c9-88db-9b50-5659e1fd149a"}
01a2c679-6b69-7272-bdda-ecb89af378e6	2026-12-30 10:22:55.849233+00	01a2c679-6af9-70a0-9c40-761b59bfd7c1	acme	ada	\N	\N	call.settled	done	{"call_id":"01a2c679-6b53-73d1-8bc7-7099cab5d200","tool":"draw","status":"succeeded"}
01a2c679-6bb9-70d4-bac0-a539dbb639cb	2026-12-30 10:22:55.928717+00	01a2c679-6af9-70a0-9c40-761b59bfd7c1	acme	ada	rex	\N	review.voted	done	{"review_id":"01a2c679-6b83-7793-a1a3-7b0eb1d66f41","votes":1,"approvers":2,"key_id":"01a2c679-65fa-773f-bd47-e2fdc693be5f","key_made_by":"database"}
01a2c679-6c4d-70c2-9b55-c42fa505c0f3	2026-12-30 10:22:56.078019+00	\N	acme	\N	\N	\N	encryption.enabled	done	{}
01a2c679-6d8c-76b9-996b-ac233538ebf4	2026-12-30 10:22:56.359451+00	01a2c679-6d8b-7144-8d82-a4d1e5af66f4	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-6e5e-73ae-92ef-3eb60c8011f3	2026-12-30 10:22:56.604997+00	01a2c679-6e5d-77f5-953a-da5a5f9d06ad	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-6e78-706c-afe2-2404f3a21910	2026-12-30 10:22:56.631407+00	01a2c679-6e5d-77f5-953a-da5a5f9d06ad	acme	ada	\N	\N	call.approved	done	{"call_id":"01a2c679-6e76-70c2-82b4-17df45ecae4e","tool":"draw","right":"auto"}
01a2c679-6e78-706c-afe2-2405fa1a3300	2026-12-30 10:22:56.631407+00	01a2c679-6e5d-77f5-953a-da5a5f9d06ad	acme	ada	\N	\N	call.dispatched	done	{"call_id":"01a2c679-6e76-70c2-82b4-17df45ecae4e","tool":"draw","idempotency_key":"239fd477-e7d2-8f61-85c6-85c153014e54"}
01a2c679-6ea4-7019-b326-3d3d6bd5cb30	2026-12-30 10:22:56.676006+00	01a2c679-6e5d-77f5-953a-da5a5f9d06ad	acme	ada	\N	\N	call.settled	done	{"call_id":"01a2c679-6e76-70c2-82b4-17df45ecae4e","tool":"draw","status":"succeeded"}
01a2c679-6efb-709c-a195-d682d8581700	2026-12-30 10:22:56.762784+00	01a2c679-6e5d-77f5-953a-da5a5f9d06ad	acme	ada	rex	\N	review.voted	done	{"review_id":"01a2c679-6ebd-77ad-99cd-64473acc21e4","votes":1,"approvers":2,"key_id":"01a2c679-65fa-773f-bd47-e2fdc693be5f","key_made_by":"database"}
01a2c679-6f6e-7687-8205-feaa30e4bc48	2026-12-30 10:22:56.876661+00	01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-6fe1-7294-849e-a72e61f15b0b	2026-12-30 10:22:56.991841+00	01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	acme	ada	\N	\N	call.approved	done	{"call_id":"01a2c679-6fde-712e-913b-651c56c20a0a","tool":"auto","right":"auto"}
01a2c679-6fe1-7294-849e-a72f49f839d2	2026-12-30 10:22:56.991841+00	01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	acme	ada	\N	\N	call.dispatched	done	{"call_id":"01a2c679-6fde-712e-913b-651c56c20a0a","tool":"auto","idempotency_key":"3142f58f-160e-82fd-b336-0f5e08f79aaa"}
01a2c679-6ffc-7186-9cb0-7b6672a1d37a	2026-12-30 10:22:57.019576+00	01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	acme	ada	\N	\N	call.settled	done	{"call_id":"01a2c679-6fde-712e-913b-651c56c20a0a","tool":"auto","status":"succeeded"}
01a2c679-702c-71fe-966c-f1d738ae9fb5	2026-12-30 10:22:57.067012+00	01a2c679-702b-7568-8849-b3c7e48023d1	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-7069-730a-822c-a0f61c70d866	2026-12-30 10:22:57.128883+00	01a2c679-7069-730a-822c-a0f4a74c050b	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-709c-75e1-84d2-a7dd13bc657a	2026-12-30 10:22:57.179017+00	01a2c679-709c-75e1-84d2-a7db4131f6c5	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-70d8-77c6-987a-a1702edc8faa	2026-12-30 10:22:57.238742+00	01a2c679-70d8-77c6-987a-a16e92dc6c9e	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-7101-7285-819e-f9c4e9406ffd	2026-12-30 10:22:57.280106+00	01a2c679-7100-7660-9fca-c859e032df9d	acme	ada	\N	\N	task.submitted	done	{}
01a2c679-7146-72c1-8d3c-49dea0478e2c	2026-12-30 10:22:57.348612+00	01a2c679-7145-76f1-bd17-f79192ce56d4	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-71da-7612-a57e-4479da0f3df4	2026-12-30 10:22:57.496622+00	01a2c679-71d9-73e0-ab60-320429fc5a7e	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-7215-773b-89fe-0b7a7389d1eb	2026-12-30 10:22:57.556031+00	01a2c679-71d9-73e0-ab60-320429fc5a7e	acme	ada	\N	\N	call.approved	done	{"call_id":"01a2c679-7212-71c2-b1f2-8269df47607e","tool":"auto","right":"auto"}
01a2c679-7215-773b-89fe-0b7bdd21e41b	2026-12-30 10:22:57.556031+00	01a2c679-71d9-73e0-ab60-320429fc5a7e	acme	ada	\N	\N	call.dispatched	done	{"call_id":"01a2c679-7212-71c2-b1f2-8269df47607e","tool":"auto","idempotency_key":"4dbfd190-1314-8104-8156-64e47b58e58e"}
01a2c679-726c-753f-bef9-4e885e6845e4	2026-12-30 10:22:57.643363+00	01a2c679-726b-7022-86ea-0877a311c4a5	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-72c5-71e7-95e3-075e65381e5f	2026-12-30 10:22:57.73268+00	01a2c679-72c5-71e7-95e3-075c1cd41888	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-72cf-7279-ac42-f13c00c6cce9	2026-12-30 10:22:57.742785+00	01a2c679-72cf-7279-ac42-f13a550f36f5	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-733c-711d-a43d-632b7c7a4662	2026-12-30 10:22:57.851991+00	01a2c679-72c5-71e7-95e3-075c1cd41888	acme	ada	ada	\N	task.cancel_requested	done	{}
01a2c679-743e-71b6-87b9-35ac71de0190	2026-12-30 10:22:58.11038+00	01a2c679-72cf-7279-ac42-f13a550f36f5	acme	ada	ada	\N	task.pause_requested	done	{}
01a2c679-74d2-77b1-8bde-59ab729765c9	2026-12-30 10:22:58.257626+00	01a2c679-72cf-7279-ac42-f13a550f36f5	acme	ada	rex	\N	review.closed	done	{"review_id":"01a2c679-732c-7028-8311-a4f67bbaa92b","kind":"approval","decision":"approve","key_id":"01a2c679-65fa-773f-bd47-e2fdc693be5f","key_made_by":"database"}
01a2c679-74d2-77b1-8bde-59aca9020a05	2026-12-30 10:22:58.257626+00	01a2c679-72cf-7279-ac42-f13a550f36f5	acme	ada	rex	\N	call.approved	done	{"call_id":"01a2c679-732c-7028-8311-a4f57503c310","tool":"pay","right":"approve","key_id":"01a2c679-65fa-773f-bd47-e2fdc693be5f","key_made_by":"database"}
01a2c679-772d-75c9-879f-af58c6cfaa8f	2026-12-30 10:22:58.859864+00	01a2c679-772d-75c9-879f-af56c0643b0e	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-77e7-70c7-817d-c3105b751752	2026-12-30 10:22:59.046269+00	01a2c679-772d-75c9-879f-af56c0643b0e	acme	ada	\N	\N	call.approved	done	{"call_id":"01a2c679-77e3-72ca-b213-2aa92b5bc0ad","tool":"auto","right":"auto"}
01a2c679-77e7-70c7-817d-c311636d41bd	2026-12-30 10:22:59.046269+00	01a2c679-772d-75c9-879f-af56c0643b0e	acme	ada	\N	\N	call.dispatched	done	{"call_id":"01a2c679-77e3-72ca-b213-2aa92b5bc0ad","tool":"auto","idempotency_key":"7754e9b5-8b14-87cf-9f19-53c389930a12"}
01a2c679-783b-744a-8f94-dd16ae0ef39c	2026-12-30 10:22:59.129673+00	01a2c679-783a-72c4-8caf-e6a46f96807a	acme	ada	ada	\N	task.submitted	done	{}
01a2c679-790a-76fa-93be-40484d2f8f4a	2026-12-30 10:22:59.338659+00	01a2c679-783a-72c4-8caf-e6a46f96807a	acme	ada	admin	\N	task.exported	done	{}
01a2c679-7958-73a6-ad85-b78f464144c3	2026-12-30 10:22:59.420438+00	01a2c679-772d-75c9-879f-af56c0643b0e	acme	ada	admin	\N	task.exported	done	{}
01a2c679-798c-7052-a8df-a69b7494f574	2026-12-30 10:22:59.469413+00	01a2c679-72cf-7279-ac42-f13a550f36f5	acme	ada	admin	\N	task.exported	done	{}
01a2c679-79bd-7461-bb59-46d2137eafd3	2026-12-30 10:22:59.526204+00	01a2c679-72c5-71e7-95e3-075c1cd41888	acme	ada	admin	\N	task.exported	done	{}
01a2c679-79f2-744a-b079-703c30c68d0c	2026-12-30 10:22:59.57631+00	01a2c679-726b-7022-86ea-0877a311c4a5	acme	ada	admin	\N	task.exported	done	{}
01a2c679-7a2e-76fc-ac27-26ce3bf09596	2026-12-30 10:22:59.659064+00	01a2c679-71d9-73e0-ab60-320429fc5a7e	acme	ada	admin	\N	task.exported	done	{}
01a2c679-7a71-7223-abd0-f5513263929d	2026-12-30 10:22:59.699698+00	01a2c679-7145-76f1-bd17-f79192ce56d4	acme	ada	admin	\N	task.exported	done	{}
01a2c679-7a9c-70b6-939a-696d8955004e	2026-12-30 10:22:59.745662+00	01a2c679-7100-7660-9fca-c859e032df9d	acme	ada	admin	\N	task.exported	done	{}
01a2c679-7ab7-7271-b38e-73274d404d03	2026-12-30 10:22:59.767808+00	01a2c679-70d8-77c6-987a-a16e92dc6c9e	acme	ada	admin	\N	task.exported	done	{}
01a2c679-7ac8-74ab-9eb4-926df2b6841c	2026-12-30 10:22:59.788072+00	01a2c679-709c-75e1-84d2-a7db4131f6c5	acme	ada	admin	\N	task.exported	done	{}
01a2c679-7ae6-7648-887b-237ab928b928	2026-12-30 10:22:59.814642+00	01a2c679-7069-730a-822c-a0f4a74c050b	acme	ada	admin	\N	task.exported	done	{}
01a2c679-7b03-7650-808e-fd73df0b3743	2026-12-30 10:22:59.845289+00	01a2c679-702b-7568-8849-b3c7e48023d1	acme	ada	admin	\N	task.exported	done	{}
01a2c679-7b44-7798-b50b-689cacd77b3a	2026-12-30 10:22:59.911608+00	01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	acme	ada	admin	\N	task.exported	done	{}
01a2c679-7b65-7394-af03-7f0251aa3eb8	2026-12-30 10:22:59.949116+00	01a2c679-6e5d-77f5-953a-da5a5f9d06ad	acme	ada	admin	\N	task.exported	done	{}
01a2c679-7ba3-7516-aa60-16d1158ee63f	2026-12-30 10:23:00.015692+00	01a2c679-6d8b-7144-8d82-a4d1e5af66f4	acme	ada	admin	\N	task.exported	done	{}
01a2c679-7beb-76c8-baff-cbf40f878940	2026-12-30 10:23:00.078089+00	01a2c679-6af9-70a0-9c40-761b59bfd7c1	acme	ada	admin	\N	task.exported	done	{}
01a2c679-7c1d-733f-bc05-0ac84445306b	2026-12-30 10:23:00.126322+00	01a2c679-68d5-73fe-a0bf-9d3dd1e1de87	acme	ada	admin	\N	task.exported	done	{}
\.
COPY public.briefs (task_id, parent, key_index, tenant, owner, idempotency_key, request_digest, labels, body, is_erased) FROM stdin;
01a2c679-68d5-73fe-a0bf-9d3dd1e1de87	\N	0	acme	ada	\N	\N	\N	{"input":{"text":"你好","files":[{"$file":"01a2c679-6896-75a9-9575-f21ec5a1c6cf"}]},"traceparent":"00-01a2c67968bc7221b749a66361eb2e03-b749a66361eb2e03-00","thread":{"id":"01a2c679-68be-772e-b862-3b087d44da64","key":"t","turn":1}}	f
01a2c679-6af9-70a0-9c40-761b59bfd7c1	\N	0	acme	ada	\N	\N	{is,is=clear,is:clear}	{"input":{},"labels":{"is":"clear"},"traceparent":"00-01a2c6796af575e7a72b6cb566b16a99-a72b6cb566b16a99-00"}	f
01a2c679-6d8b-7144-8d82-a4d1e5af66f4	\N	0	acme	ada	\N	\N	\N	~yYkoGc5y99kGFaTmyROEVvbsFDTSFDV9iLKcp+8XMwevC50Um1sCiA7LQkSPCKH7hryWmdRKAKTJUeVgTeUFphDDcdg3/dg4lkEVnMLl9YWu9A2nJ01p4Y6EwfdyG8KZ4E8wVxQiMBGWCL1aCMISMg44RTLPEfWwKmF9ECzewrfuyr0un2jTXXUG9EXB0cva0Xj4iDD6RezRGSYb5JgU94R9rfr9gCPvckBjSY9Ke6M3JKdGIFH55rhjJtr/xgefh34BGOSqJjk8GqZbk8fwD1/echkQkLVB4Rcroj6lB7ChSAN6R6uXwLfvIAIeR71+pcJ9OAPOuHuGJ1OYt+PYkaITsHXB0dJU~1~	f
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	\N	0	acme	ada	\N	\N	{is,is=sealed,is:sealed}	~Gk2P0R9hHlAuAVweQjIqWDJ0RXMLHgfcjoKx60H2cl1+8kxZUhON8DrZ3HjjMIJnVssr0rxaKEfii4nwuyGV/mnUcwoNZ1Ebmjgm/NhCdWW9zDbbStTX/Nl7rKTn59pTsot1EGfAnwOIjjJ/IlDzO32cx6lobTXW7yKDIlfU5FcZRxFnmt7IzEv7NrK7~1~	f
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	\N	0	acme	ada	\N	\N	{is,is=succeeded,is:succeeded}	~1oHYOWxcGt55v3S9ZgYDPyj5Fn1KGONVr1gAbFQS793MY5b1luys2QyQ0IYtdK4wTZHHI9ObygZ0D0HPj8dyxJg4E2pypSw6t2SbengXFUFFlpPuqclhBugChT7/m5Z9IlHxgydJ4tRDqNQTO06Ry3ItYiXbJtWcPZvyDqf0EJLFUcP20aPwLBMKsB7YbOXdzBhcwMed9Idu4UxYM5f+S6n4LcDpcm3PbmNghlCCoQ61VZD27g/d9RvQN+/JtX3L8HdmcogZxAmHc6LkYzhHPnnzYLQtFg+Ur2ACN/CJdoU7QIlu4EFmbfD8vdQJnWvLpGj4zlCH3Lm9322DVYDrt55sz2qAwJKM6QrKod/BzcOdeakK4IS+44J/SaQS~1~	f
01a2c679-702b-7568-8849-b3c7e48023d1	\N	0	acme	ada	\N	\N	{is,is=failed,is:failed}	~xJnoxUqbWsw/CUHWsvo8zGHJznDtrt7xKSMIMn3aAw0QNg0HkIWXaOACRG+M2sGqqT8c/eSYMSKCj3cacvaFzJRG49vw3n3HL+0c/A9IIPQy8K7rvwsEv+nixNT4hmNvTggNVZeCo/2UIPaVpZWuEMYSOHWCeXQUgogNVFfn54E0s7BFlr1RMmGH24PofP/TszQ/CIyydNPcNnLlOIVoyKWs/meLytPVjDwjvEKtcL1jURnUdg~1~	f
01a2c679-7069-730a-822c-a0f4a74c050b	\N	0	acme	ada	\N	\N	{is,is=refused,is:refused}	~XMGDJ6fzknBdm10/LsRneRbAOgdzJ/vp/C1+WyFM3reWB9nasHfnDyYSoP2Shjq1UtH+y5j/XnNUrN/FU+3VL6KRtQ/09quMcLKgPrDaNthIFskQ3Kr/y6qjsBI5AiGmctMmsgZEfMpYYcq0gbOX0i4e+Kb3pc3qiGPwIE88cNd0+/n6O+3MHnNIdAFZ0L7Wm+JUAlp6bLmzJgw4wxUwUA/INXyhMfPc6pfvd8v3twaGkQotR15I4Q~1~	f
01a2c679-709c-75e1-84d2-a7db4131f6c5	\N	0	acme	ada	\N	\N	{is,is=listening,is:listening}	~YdwNAcc4BPHp2E+fU1sSqmcjf6iXMSCbjIlezsN2RrhLVPUk2WWmnjpYT5eBpH9vWJPYoUYjsa/8FtPAvtG40QoYmsko/NgKWUhfbtOqPYi5xzCmeBJXqkQBRE+NrRbh5Tl4MDzU1C0dDTal0j3VHl4vkOnZ4FTu3F1WESnLQ66g3+lxkgW7SVJQhFF7ILltDpardPg6bdPYH4vmEpUa003HIhpsxVvC5vf9kKWkmHkZ5i488EvvVeXQ/GDz~1~	f
01a2c679-70d8-77c6-987a-a16e92dc6c9e	\N	0	acme	ada	\N	\N	{is,is=parent,is:parent}	~zdbXk+tON/c9hPAlVICUQegM4peBh/5wgFNiccNQiLf71VEv6EMv5nMl9GCeHLhqilrWBuCCarLDvbgIDOwkGU9jXrS7Fc5HwrI0WKuIz3DJ8LOWKLBhaHVd/8zVFRBxMVAkNy0JxylgDg6w9m1gXVgIHjVk/jlwX5uQi5bS9MN+n2id+8f2QQRjklqC8yuUK1qdteCBuMs3MgXHGFvg9clZ1FEX2V2MNLX2D3E3G9dJnOnWrppxpDvF2D5NAFkJbEGAofRQd2QSW91NE3+44+sedRl83z9UF1EYOKM5RJqLbUGkd8HYyB/uebbALKWufIvGTDH5tTd3MGt+ifIlq9u3BS+LYW7Dyw~1~	f
01a2c679-7100-7660-9fca-c859e032df9d	01a2c679-70d8-77c6-987a-a16e92dc6c9e	0	acme	ada	\N	\N	{is,is=parent,is:parent}	~haBRan1ThKVFjeAokLt48ELY0E+U63YOXLJ5pIAhgXvqyhkYpZjzkymjUZffFSqSOOuZHIHhjTgV/Es+G9L45NTZb+Y7ItriVFlbuboh9Pd5wSSCLmrlA6x+rU1jpGK1ZpW9sAU5WsCB7ogqfUdZJXoX1X+6qpdH0gNA0FnQnACLJIl+H+oNU2Z8RGyMMh3TvJYVRreAkDUGNz+/gvg2DzQkd2hdLUL4DTzN7YhIn1cItAXjbHR431fU8QwjOmfwJS9d48L0Yh153OE7mg~1~	f
01a2c679-7145-76f1-bd17-f79192ce56d4	\N	0	acme	ada	\N	\N	{is,is=unapproved,is:unapproved}	~aTTw+91ByK73Van0hvmhJfu0XPB7Bc7FX+ETsxK8lU8cmNA/EReGD3LB6s6zzLGaLi3qlEUjcLzNOwH/8omuXvePTxKAucAdFclxb6neOVdL+2P7zLBPe2By/sp+fObhFOd8BKv/k6fYHV0kkFBS7UmgVVjWPQknk3VEpM6B0WCF1LkN9XeaeFBJMKtJMSPRpktiGFZAPjxMTUdF+9EwxCy2ka1vbBGkQlTAT8CSLwXjbRZKUqIwbpYXeQYC2MS1IHvdYGp073JfCLOS1IVzC89aQFhDNRU3Gk0c/ebf~1~	f
01a2c679-71d9-73e0-ab60-320429fc5a7e	\N	0	acme	ada	\N	\N	{is,is=uncertain,is:uncertain}	~Y6YMnmZL4eBok1aSQkXohoAGcNqk6I0sAdPjfseHkQLIUCXzh3HgdtNeejWgIC1X61KCeqyQlWNTWP9Tc61NRQ+SMJmZol3YPHpFi/02+uweMjVhj/ZTOTJ3pbcCSY8B9tv4PfOgXbDwVSppUgmIxz+/ulnYwl79pQpwkPhtiiZ8gkRQbXr4x192IUJZJlk0/qNzKK/hDasq/mbMDSsSzzpTXl8XAUKJ1Vjep97NQmgRoYBjemBWO25R9R90MOAGszcpS1J/7WL7ak/ylpaUEZWzOBUjZbEmpryefAPY~1~	f
01a2c679-726b-7022-86ea-0877a311c4a5	\N	0	acme	ada	\N	\N	{is,is=handed-off,is:handed-off}	~PnU0s4QTu39r1Yr8jTdg1vWaLwGomHCGT/AKnJlCnrnYs603SpXarbr1Bqa8aIQv+1GsZrh5DWlJGOpgRPEJIcuBYXK9rZL6wEFLLVVl0B85n2wmz92/8mw5yQqTB4SYlWp1XM2U8WufsUAG7VNbuvodvCX3yNX+qyk9WKmg6yKY/SOyRxB1dbRN3f2ajJQuiJj5soPqJxinxc0gLraIsdtTGRVDgJ4QsmqFIuqHoN1Vzoss/LKZcdtSjKRRRg~1~	f
01a2c679-72c5-71e7-95e3-075c1cd41888	\N	0	acme	ada	\N	\N	{is,is=cancelled,is:cancelled}	~Ff/jJZy6qKRyxc7pui5fD1Y+VDsznd2VLOgQvRFkpLA83kCYMrjVIKFGd/LgDdYc81eMAFIRf9pghA37EPGea2d6pRkCmyt+Zloec9K7iGrU1JT/BlpFoiYHH4bfMA2kiNwpb4I3jcCdJLQHIwNKXunOQegRP0mru6yfsKnEDaGLY6BUEDAW1R1H5i9LIKpntL5MAQ9i0DgEYQ4NSi/CXkqUDMnwAj8qJePta8iy4de8GnUaL/ttMeLKQw06~1~	f
01a2c679-72cf-7279-ac42-f13a550f36f5	\N	0	acme	ada	\N	\N	{is,is=paused,is:paused}	~Nu44u2f6K7kyHJ6chPOu58H3b2IRKiyShIZe7+4YOynJWGEHYsIoRJj+z62D39+3iNi0MDHjhOcWcYjHUlrXk4lYouH4SH+D0J3LQ/R5dfgTZeAFS+qtYDohuwLM0nkRzEW+87K+kSD4NeV9clWntAk1A2M91bqN1XE4MeGL6MGMff36zPY/igtTxwlQwHsnYK0B82dWmgTqyRSGAWqv+lEclJ3PoLbfVZ25IHuupGDuiIYppz3XWdnAuSgP+vwrmzryn0c+uklwhiX2zzk6851tAmhzuSpmBa4~1~	f
01a2c679-772d-75c9-879f-af56c0643b0e	\N	0	acme	ada	\N	\N	{is,is=running,is:running}	~hr3Oh1m4LFPrbzVuLwDw9VFT8iQzZcNZ2EDhSQWYXJ/8m1ECx4SAh/PX3W+vpq8mSLiyrYjjy4VscXlYxxwnx2AzNoxgxMlB+GtHJsqv2HRoyifdYQGlnNL+9oQD2tVHl0w+jbIrgR6QnBdm1pOlNqjTJ1LkwBL4XkXzBy0E6GgxdCLi2oX52nocbbXu6PpCXSv83FOVq7AlUX8fJA+h6MQUeeBmd6LDt8GutM+7mdR4WfatLN46SmT5qDnp6cKPxwg2DaSpYsCdXmZ7He2xj3V5sRF7txkdQEnTvw~1~	f
01a2c679-783a-72c4-8caf-e6a46f96807a	\N	0	acme	ada	\N	\N	{is,is=queued,is:queued}	~B2JDtyLjW3Ru61f1viI3vcG1RE34sQxKjfgvVopcQ+NzsXvhX3gW7s+9wTVRiPingx8VMOE+SzPz6VM+V07KrS5/uDsdEKIRNyBYNefD+4Nyivu/vvT2cso2JaKl+cNPoeAR82Z8Hh9UJxCCb32pC7z/1g8hsppXf6gMCMuojtG87uM0AR5G0Be0CrSK5nu6g/f1Nu+ko+d+9KKvglzDrOiE1yrZkBpU0F3QCYOJMOY7GWw46zgeu99q419CPdUNBhibP63AY98TsbQ9Cu/+lb+a+ijZ2/Y1eRZD~1~	f
\.
COPY public.business_keys (tenant, tool, digest, task_id, call_id, arguments_digest, outcome, expires_at, owner) FROM stdin;
acme	auto	ked7e2fde7f5ecefe94da35097c04fa32ff69809d57620b880cac67f3279f879c	01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	01a2c679-6fde-712e-913b-651c56c20a0a	~Ghv8Etwxn41eMvmZZxZPcRgzdBtFJfwx1AWEbMdDRbPeG6Euxz+HpdQoE4EXHSUG7Vh+m04peQzgLRSgsooWy8cVQTdaqngEel1N0V21xS+obFSKgz693BpLuMwrK8/+~1~	{"status":"succeeded",~ax6dczFEBWFd0PkBNZ5dl7pfCy4AA00Rf7s3345P0Ysmkcp7X+NoARp0CfFUoVEoZ2AJfD/Crxt/H+rtJwGFN0S8sGtgUDS9Fv/8TNctNQ~1~	\N	\N
acme	auto	k62e1f1f589b57be96cb5c89e6167e45a293961ca891bbd8a8fb00659f5c05806	01a2c679-71d9-73e0-ab60-320429fc5a7e	01a2c679-7212-71c2-b1f2-8269df47607e	~5453wMFz/po1FJQCdYGcy5VfhsPaJs4nFYC78RbTzd6bJSAQzqfCSooWB0hyUXPdd2Z84szGBoOsAwOrPj4vjDMdIiLNbCalkRxvnaHak2D6lYR5IdaDDdT9EcdRMAD0~1~	\N	\N	\N
acme	auto	k9b09fae5ec4ee3fa5ee5c7c2a37f8838c43373ecbd062baa736b04b2dd7971c8	01a2c679-772d-75c9-879f-af56c0643b0e	01a2c679-77e3-72ca-b213-2aa92b5bc0ad	~xG+SLodAwSoJ6u679vlTr026ioYHCJPmjnO73j1hnFlnKtJBbTrUg9ODSR7xU8/Xwpxuus3t/TGzXjrZQCNU4pHM0LSHkDkSWKl3hhZnjdcZc7WRoOj9pdrONskg9EOu~1~	\N	\N	\N
\.
COPY public.calls (task_id, step, "position", tenant, state, tool, idempotency_key, body) FROM stdin;
01a2c679-6af9-70a0-9c40-761b59bfd7c1	1	0	acme	succeeded	draw	42e5e0f1-b2c9-88db-9b50-5659e1fd149a	{"id":"01a2c679-6b53-73d1-8bc7-7099cab5d200","step":1,"position":0,"tool":"draw","arguments":{},"life":{"state":"succeeded","version":5,"revision":1},"admitted":{"tool_version":1,"risk":"R2"},"plan":{"hash":"3b66365be4d87699c861572e6feec3fabafc7dcbbfa800cf9381b410eb383895","target":"POST http://world.invalid/draw","impact":null,"business_key":null},"approval":{"by":null,"right":"auto","revision":1,"plan_hash":"3b66365be4d87699c861572e6feec3fabafc7dcbbfa800cf9381b410eb383895","at":"2026-12-30T10:22:55.827362Z","expires_at":"2026-12-31T10:22:55.827362Z","note":null},"sent":{"idempotency_key":"42e5e0f1-b2c9-88db-9b50-5659e1fd149a","first_at":"2026-12-30T10:22:55.828128Z","last_at":"2026-12-30T10:22:55.828128Z","last_error":null,"lookup":null},"attempts":1,"outcome":{"status":"succeeded","result":{"id":1,"got":{}}},"proposed_at":"2026-12-30T10:22:55.827362Z","settled_at":"2026-12-30T10:22:55.849034Z"}
01a2c679-6af9-70a0-9c40-761b59bfd7c1	2	0	acme	awaiting_review	large	\N	{"id":"01a2c679-6b82-7025-9ffc-dd585096d0a6","step":2,"position":0,"tool":"large","arguments":{},"life":{"state":"awaiting_review","version":2,"revision":1},"admitted":{"tool_version":1,"risk":"R3"},"plan":{"hash":"35cf5abadc8f7cdeda70cd9e5ba8f7e9a0899c1c9aceb1dce39b913f86726d9a","target":"POST http://world.invalid/large","impact":null,"business_key":null},"proposed_at":"2026-12-30T10:22:55.873815Z"}
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	1	0	acme	succeeded	draw	239fd477-e7d2-8f61-85c6-85c153014e54	{"id":"01a2c679-6e76-70c2-82b4-17df45ecae4e","plan":{"hash":~N+aCpS/2aklL4LR4qDjaYtIHx2N0YOuiB+uNzbg8UGxNzbnJhzgCurI4P8qAqHS8q+zT4mJWgDy7g0jkKeviag0lABfGyqgdR8yyajr0rv8cITXBmK+rZgXnzCAkgZCuQpyy2mUbyMh6ACVn+3Xdtz4Y3yHT42u6R0hfg3LcpuWviILv8kIm89SZMsOKrSwPs9e1HEsWj8sq1J8h6NQh+pLp5qJV+/c7cUDYD45ZKlfw1T8f1FIpDfliV/JALWYEga/iBjjAUxei2cai+xk7aZxMjPcXPQKeOYTFHxD6ohGH2HyeKtUzEEGnnTYcoTQfvSSx7KJ7LE4aBdI2OG8QWsJkt4MV0jumOIJ4VbgiFilFbInMBVVWDj/Nun0mGQ64BLF6qhI3dvs3DvJGYOKe3fA/zkSvmAP1H+SsMyb6A1rLo/AqyA/cDK1u/ID1HHgzrW9I5YxHVGMPgev9jGlr1NnAD3E78WC20XwU+HCmqi1usWNv0gnaEP8lZdDvNHuiVvu4vYxxQvsepmje3HuQWPk2PiYFS6AVEGCkiS3PaEClnbLV22/mpumqgN8N6t7YNoJwctxWldmC5CkodUf0SoLGkdZSvmtQifnobqNQtwypgNPazuWTSnWaJ124jEsL8ZxhKbaoOt5uIDhp9cyxxgQa2sBpVnjxkPqlZ1igGLCgAJrBNFRLAFg6sfQ4rRKv8MdXGc6cmUZ/peY2XsOOWP4Gp+TdxSpLpV/danDaWOCDAdyBrjie/dHfnHUM8M0b35iOEGHGQNLDcib409UlT89KHZbEQMVOtJ4ZW3YTIG55VtSjvAc5/YRr5nGF5xGEPmGFrFHyvznHutHSTwGucvSQq0PXV3vRW3QggNIvoeCB2tqKKLGBxewhdUdoE7I0oax7RlK9S46nipoCjzWwarcZdXRUM6Oe2HPHpGXIPW1LFVJ1t/9xjpoyM5S98KFrihqTPD8DG++k8fFwCwfsi45B6HLlq1y6k6GuyiDGeZfjuR7WrTprdrVSq0VAa3I/oveERrkpnOXQTboESYeTkgcgED7HKMNshTlUi/O+oM7ItVNMz6s7+9chxNQ/ixfVSqW62jr015w8O5IE2YPcgJzHgP0q01QHLLZo7ZuKR3XniLknxX7KcvXz4Erbv4OY1E9csJ4E6qHvDpfyyVYGmvYnTDqIupe71cKM0VWrRE/8xJSIBnevAImel24wTQQAH0SUfF8Gnku68cr3oINiyFoMx/uSNT1Hmi7yZLcO~1~
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	2	0	acme	awaiting_review	large	\N	{"id":"01a2c679-6ebd-77ad-99cd-6446087f918f","plan":{"hash":~aKkNoEH17zGF8dsy/OQsZFZE3UQ5cJBiTb3XO5b8D/Zwu7kJ8jhGw6KGKJNYljDHaFcN0Y8G23hRPqgVmYZEeV2Bsq/yCwP9LB7Y9pryqcG0EfSlkOuytxEkHyYCsoT9gvEC7UO3MujzA4cG1UfT70M6HlyKrQ4NE5syKo8065j2dTQe22PsYVq78wRhNQNuTvmV3PE13Sd0uA9u1EaZ4atpjhEc4Gw6U/B6lgAruluuTXi4v4v6RChcb155BHWquHlaKF01Gd/M8SQ8BpxHKO3jcsp76vE2hWzMaRVpGuaARvQ/bBdxmApv0VKnPCbz9GwLCUp7iDIin5tQ0Lak7ONFfhoW/6cn4xqLSW3vWlJvDJzsb/uZlKBdfJu+1IDY4aVikaLOP1WQd8c42jPeieoLXZrbEpIbxpZjEFlJ4UNL62p0cuiJL1+zNkUbpt1F3lSz3Ua5ZNdwRyBoWn4NgB/NU1SS67+ZM/po0AWxd/8j0fEB0k0i9np/vU0kqTW5svKXc1mRYyvjrR3mqCPhFD6veYMq93Nu6XDg3DMv8vQuPbgpaXl0I7qFwYd2QmlwjDf6~1~
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	1	0	acme	succeeded	read	\N	{"id":"01a2c679-6fb2-74aa-b7ed-431ae91ca7ef",~FfIFezG9FicOgd434UbmEH8t0cxDPKn5ZjdocQVTWMuXWpJlHLtjDUSn7ddTZ1awcxUXibrCgTvlXCQiMaBHtitm0hQlMLF7L7pszzMUqGEbvygk9yrcrNskW9EhhLcgoh4liNKuTnYn3TFYIKlq/pyaRu5GgCd1uzvmjDnvPefOTip9iVNUF10kXD2+cYbbRJIYpy/foSTv2h7QepJA83rPEodr+YAW6bSgoZrkak76ueJL05eMJ5hhWxXLsZ0EDT4OS12YE362uo0nAy+r/08+u573vEWq7AH5BioixlsVTUwgr9Kp82B1qRXOOO6qJlo2+dg9LvLQ4ROrGdSjGSXqS3kD5OZ2ckaC5FytiB7HoeHTJ/fFJbjQKtcs/djDsWQtqUHewsjO04uvCyAH/eOhO1GZvavk5mf7fL9ha8OFsDv/ldLvGozXDIe6QX6n3o/CBCCamBI7tlzlzkh3zFXkf/90Wct7q9AFnR1Tdro/HVV3QbLSTP1kxwL6kkdhixg~1~
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	2	0	acme	succeeded	auto	3142f58f-160e-82fd-b336-0f5e08f79aaa	{"id":"01a2c679-6fde-712e-913b-651c56c20a0a","plan":{"hash":~nVaicxIzFejZkLhJdsaPhq4kSfVbwEez0m/xFTplKcHV7o6sAkWOniifypLqt3CBMRPuKKYwcWErjFbJc89ZhaZD3C3NF8zHBL7BSavPcc3lPBqqAssyA4uRK5e3OdwxpA0InnAA6OCd0osZalNsJ/acZf8ImwBaJQf0JEE1uWL9OVuD/soxRMa7ys3R8xdEj4G+XVd0K23UsPjIc/gPCTvGiVPqRb9gBdaH+J6hB36aU7kU+DpyAOFvme91jz66MrS26Ow7Jxp8wvEPIJ8wn5BD7kOEoJCP2jPkGAMks2VugevlS7YCKAN+9tMO3OzZ84Rjzh3H9tETM9n00foZ5hzVZjsIfFbvQm/vDidy2MXQabymC/vRTTElVj5CcTZ2uI7d1DoU88NKFGobZzFxDOEOMRfnBIU1mNHmUfHRhyMrowI4iNNZkS3SLfVJfbDl6XZG9LI/AZgJfk5/DY7R7cWMNg2g8Dhci2EcZrv3KzSpBraXukwmO3yl3JfN+KK1uRZ2Oadbnmnbk+6ALKf5nvIM12HvCEBzot8328DC7EkCR942/2eDhf5BH4Vv9PwKh8TT2UXsbksq0I2haiZoOKivMew6p89lVnxnSduQdutoT7g56giy7LJap+/zPzv+rBMiL2JgiHVqH2lgSF6U7rqwhTB3uQ8cP3WOODHfA/ykN+5ARU3Eu4DYBZCrx1s2eMojn+QK/KvnTokZ8uql+oyHL8CZtQ2EbFrlGpKzys6upTFOet9brocfZOTXWvhVNMNdw8c8p9qX7Xkiu1LXPkXcjAXVwLG65KQ3vecPeHkIwyg8KY8OaZ3B8ebCX1SbEmL4W5z87N+nUQXenq3FBmq+xvNHC1YlYCidyYAUkyK5qktuRNVpcFWy3D+xRh/UOUYF6qm2s6m6v76wqIyRJS2YmewgILSIBlVDuZ25/3O09RRCJioFM5k4n7yPrUL5nGZeW1YZIOEuA7WNa4YjK0IciJGwP4ByuUHm48R25LvIOI+MyDzRnblju1Cu0v+/pGDB0DJnq6w/MFvgFgZDPP5sjElOgsoTbnCEkWInDh+FVE/Z17uEXDYSRgpzPfEHUSOpka2aR5rZMNdqqDVcl9Aced843YOQBTUSR7ClszBcCS9EhdKZ+W95RVYlr01MW8yd6pI8ze5VH3WLYHpSyQtnmQrkyWmDjOjeT5AKT3KAXQRu8c6NitPNZtQUKYfokioV5w72SO7jvW1K36rtV57Roz+G8M9XsWYl937P8nohgTq2PHATq+DiKzJ6kWya4J9lYtZGTAKsZYYovuQjmFUDPF02WAuHli+P/ySOh5b1Cn+2YXABivtdxCvibKA~1~
01a2c679-7145-76f1-bd17-f79192ce56d4	1	0	acme	awaiting_review	pay	\N	{"id":"01a2c679-719d-72ea-b074-353ae1345de3","plan":{"hash":~IGxy1CxcqHFkzB11H75+PGteqoPb3Buacp6jJCDiupewVrSxiz1nCsuheX5LsUOzvLyC8uVmjKg+vYgBG4LbesVJ9l2tndGvtE72RdelV6pGxFgxXz2kj1OkoTlGIMZAOz+wC4C7lnMOCTZMemx8VsHnXH+i5wDoLPja5TPjU3QVK2EENqXMb6Zb7J4Ymn7G7dauXSS7w+YLuH3W3ncX5C2neK6spnW/oxozDMdZSI51hCphdrupghfbGQ0UW3feb5AS+GGYOhgUPEQp/o54maf87/ph6ufF58qBql/JuufWV1njayGFaRIyvCnrU8ZcIkTuqf2AqSHmtmaeXTpcnXwEh626NVksrYfUDH0Hz14bcTxwJIp6T9+fkMfIBbw7us+0KXI1veNlOoytNUomFOhCwu4Dp2V+6IQ020UEpcke7OfRF4rtfpu5Ld9G58X/NKuj5ibb0twTCIvBkwjJNJChEjfb7qit0XiY7e9u7ND6Hos196lomka/Lhd08972KXV0QGDi7vpn++vCfdzvxWqRoUFCOUkA4N23mLfejQwW8MoQgFsBO52/fbYRgx8kOWqaQA~1~
01a2c679-71d9-73e0-ab60-320429fc5a7e	1	0	acme	reconciling	auto	4dbfd190-1314-8104-8156-64e47b58e58e	{"id":"01a2c679-7212-71c2-b1f2-8269df47607e","plan":{"hash":~fdfe0njbkQzeoW4avLPg2VdMJhUejJda22TxyxaFCBea/sZ8UsOA+sZCK22tnBw4Ll5yx5HOQUpL6YrzRSsHJqL9aGlCQnSzm+RJ8vExIN9iv/5AS4A/qoyMejAafcAaW4uG3FSGuouvFFcFfutW/4FNbJI98Mn6/Mm1IqAncwHF0JsW7ei/YVGM7MXKizqJevPw2WjGBnafunJqvThHbpvOH7E9UhyI/oZgFrhAwBEbj43OwDN2gHK97j+pWdj4e5mnSKPLeJGDGl9SDdy1vWnOkzn/FIK4B+k4f0WsqMkdC7ybZw52uwEFf6xOgGHThTnOb+5WTY3hI5/5eXxxFjZcxLPbY0qpwB2AFHbqlKW8ceQWlSkqCtYGkxARu3L5AIZNXdcJVo2O8Xu8nx9yG82tNnzrynk7fukQ53YBQu5fk9yNsp7UXpf3vuY+eXp6aun6N1yx6lB4zVADad6I8AVxVfM864Ng3iheH1AN6QJFgwE44Ath/MhTKm2N2xoCxzZynOSrMR2ebwOEG+1BuelS0QC++jnyQgBMIpCqECtR4mAwdz5h+NmEnjzB/Rsl/7p1h7b+ko/c5WSzW4zRhP9DJrtQo2qQAN/D/baWnbw4jpEPyHSi5xflOQbiuVme/KroZyzZ0jhpCXeYnRIgBPfZ1YSGnkUR7igv5exDOYSqppGKWvkJA+lffqbRY+3Gdb/gV0TowN53VuX4s/xaAVFSEOo+MfWFu7Xt2mHIJflfL5WrleEERV/KRRh+NheJQt6vzpzmbN9yfoCMIrQi8tzQM57OKEGHA3sR3yL5csCsnw8KBtf8vkm1VFOBvACln6KvsNU3IamO6BEOSwDZ34CaIQikaEvcdtLIWwefbw0+1Hszlaefsh4FqnCOwLxackCOzW8/f3vp8EprV2cmm2H+a8qf6twMpoaEQlSf5dwHkRXedvVdGqRoSSVFRJiXOyiwTd+uVxTRxhjdBeQRIu5XKV3751BWdHEeGWgrGQzZt7yKwTrwtjC9FaVydYwHihRnhsycN78UWbtvx5qONVR9Q0cCQIiUW4wwZ44LRJS+UH8XLHUaTeuaeV69SZxcTxN39rkZ4bnW2Lqa47SiFGjHMIVn/dh4TGE/syquyRBNvjONVazXaW/YdzWfrKhlmhr4AG/LP3UFrT7485ScRvKQ2/ORl9FIj7sNYnL51kra+wIvYx0iFxC/BHCKam7xCnJNZrruHqeKWdwwTBHwm/OdFbyNflMHoWPTAoEDkE1C/zPfdQFw9R4GNlGBJc7t2vlNnaBBCCQ6+M+oOByjsUtYYi02TAjNr9KuzdjKKDAgw9pUvOjsWhrE0ArF1ij6L4lxvgCH+w6GsGLjDMa8s3j7/09tRAG3l9taMVhdnOj5LCPZac7w+2JyDiUs2ZF167727vtAxAezgKc~1~
01a2c679-72cf-7279-ac42-f13a550f36f5	1	0	acme	ready	pay	\N	{"id":"01a2c679-732c-7028-8311-a4f57503c310","plan":{"hash":~y2QzTlR5VOQO1TIWJPIU5ZBCR/vFLmCU+0s0sEydos9XYd0ncQcuNsQSPeCt6bEHabLNcxNwfo/r1g20slNP34LeamudCEoUahdgNNmE2qqAShFUpuM6OFBaHS8BsSF1o0zEKMVy5g2kyARgGNAXhvotYTPW6uQEEVZHs2Vl9VD1SFnNeVm2aC8VOEavnk00U8mk8ZIKKuXIoEzWwG4w61otGFEri8qB9SW/DEdNphx7qa50d3jzaJz3C/JgVgvlIY4j6q1G5lrRcJ/ZaiUtt+C/0o1BxkMARZfok9nuw4rOnLEuZN+Wqf3iClkadz79a4ws9hKDS7rqnBGgLypMS+4rOwx0yaWRwwqHJQPW2R7FhY4lQHnOJDoGky8GdW9O1fosUB9KWuI2aJi4L4FnQV+qzfUsHL3Pqo0Z72EszxuI5eIndI9xxYbeMdfQykY9xfFfuD2NoiFZZxtJb4cxWf8Vrm5z9Y6YS06dFxiUpBac37h+fkESfLiweCRwnytbh0/7WEnXid/J2hczzC6iVjhdLxM87NSCXKsBkayf5gXO46zxki577zyYfdXti8pnTRlB5aDVYv8k+zCG5BCHKLHaAh6/kpoQUH6+RlRTVf+gXpslMJt1PcSjPvRTP+V4674x2IktW9VbyzkRQjzU8VtqAMNMHUhLFfuii/RDZdzEf0h183FRMewJBj1R6ajfIuuTLWuxZeUauJeBYB4c2789my0/2PL2hSsA3nfiHbFEceILgZuRSslEKH4HP2cQ58XjoYOyKNH3QJ2ct0ioYwFfNS10H9U3n99x68K3Pvt7NwtES3haeLZ6Jj47MQ3J4oM4/aBzllfoefw5014JjyHtL5Z9lJ81isPDNXTx45Zy6is~1~
01a2c679-772d-75c9-879f-af56c0643b0e	1	0	acme	running	auto	7754e9b5-8b14-87cf-9f19-53c389930a12	{"id":"01a2c679-77e3-72ca-b213-2aa92b5bc0ad","plan":{"hash":~xd3/PwC3ijYJRE+eRJ/9/+tF20hjBHurRUWrhOBfe5SmmF1bujsorHSe4W9LwWHkaeSbeL8bvVHw3W3D/ge/wRYkXZ+9NNgda8bICnuoWOcox0gVS9SpVlNah6vo6ffZrdvYZ+GohmhDvSzH2ctnnC6VnMvRyVbaX22nWOK2MrQsSjE5HmW6nJ1Yz7O/8xX0yfc/Nbn+WuOWctr70NwVcnC06oQkyD7YytbTm2jeT3aBy73RIpF55x/3KBn+XQmhNsI9YuCPYssrrLlaVm1HnYEogk/dogR975/ox3M5EoK3ehDtdeXEpOpnagfcsZvaBNb+rbYsMIvwGsO2ilUveSQlZrovi+qld+O0MwEGfTn/xZBWcAtLJxYybfLtyEQr7RzMaYBrjxru7M38Y0FzzD6iWh12BJw183RbLJ73puVsUFlTYqYpbZhrToDGcwmYC1DMYlcD7wLrpW+C2iwY5pDsl51OvSwpB9BKRI7e1Q6uuqYgmgs3kbK1u9s+Gg715lPPnVAqCySO3mNzlysk+4rxizN14MAuYj0qVlYeroca/0pKOfDTj+T1tnvcI7eUZsnfb/1temMfqpEOGGGQ+6eElT2Fy3fbWLZazY19u9eWWiUH8VhCS97icIIe6UKB7e7F1gJ/4asSx0xnPm5uQWjKsfi8y6QB8qkc8DObMfNrfDst2g5hLdXAS7ZFlSUFwVbBfDgmEqu/ni3aGHzCBjj86X5Ye6VhEdcwKN7dv0KGUcKkxczEGyHpEgH/fUm2/nWq+um39DETrT91428sbw1MK2U+w7m2mgsJBF1JWcF+9LmTUFO0Uhv2Ui56iGM7/r1u0PYKSXGLY5aFruA66gzK5gSTti1eoUb4LVuJo2rinYE7BaMoaUvrWfyIr3mgWRJWQp2Ecq/szflygszK5hBheJGx2y50Tqw83MvwAI0kXL3DLz12Hq6z1sbjXVqT7n1w1s9csUZjP3c1OARo5mZP+zYCMW3lkn0ZBWn3E1OeHHh29+vKJQSFfjiEQUOfFc2sYyo1k5vvHTlND3CoLeqpJ3yWHOHAwydq7tnLtBtfVzZS1siZaskeeZZtDpNuCMqC5Po4v1x5t95js1tJOIuJjXXBGECdtwd+jPmhwj38e4ubwrJRi3yHiBB5CBwApldgCjTBTewhpTrooBG1gMbbVwYPhsFkm6rnZwNpHK1noq/cIUXCCg~1~
\.
COPY public.catalog (only_row, generation, public_url, is_url_stated, callback_key, data_key) FROM stdin;
t	6	http://127.0.0.1:39357/	f	\\xc34f016bc0894e2fa12fff8534ad6534aa73b137d15b4130bfc9be5817fb0121	1
\.
COPY public.circuits (destination, opened_at, closed_at, cause, probe_at, write_probe_at, woken_at, last_tenant) FROM stdin;
\.
COPY public.compatibility (only_row, oldest_format) FROM stdin;
t	2
\.
COPY public.counts (tenant, owner, span, start, agent, latency, ended, succeeded, calls, failed_calls, unpriced, cost, root_cost, tasks, interventions) FROM stdin;
\.
COPY public.data_keys (number, wrapped_by, wrapped) FROM stdin;
0	657ff0b152a6dc8e	\\xbddd9fa55a7d8fbdbc34f1dda3775a8b194685c7ab70ec57af8b84d2838211fac8c7dfe44690f858848c6fe0f26d140a98055e82db88024fa826c71d1cc536e3
1	657ff0b152a6dc8e	\\x2a6b69e04897d2e98b53d802dbe970561458eb24853d9ebc4def0a2db8ab06d62707a6fcbaf7cc2b5463031109fe745e64cf94637eeec9afe7e547e31a1baf8b
\.
COPY public.definitions (kind, name, version, generation, body, applied_by, applied_at) FROM stdin;
tool	auto	1	3	{"description":"","risk":"R2","owner":null,"permission":null,"parameters":null,"allow":null,"approval":{"permission":null,"expires":"1d","impact":null,"auto":"true"},"http":{"method":null,"url":"http://world.invalid/auto","headers":{},"encoding":null,"body":null},"mcp":null,"signing_secret":null,"timeout":"30s","retry":{"initial":"1s","max":"5m"},"result":{"keep":null,"mask":[],"schema":null,"max_bytes":65536},"idempotent":false,"key_lifetime":"1h","lookup":null,"business_key":"args.n","business_key_ttl":null,"repeatable":false,"compensate":null,"cost":null,"rate_limit":null,"max_concurrency":null,"disabled":false}	acme/admin	2026-12-30 10:22:54.56829+00
tool	pay	1	3	{"description":"","risk":"R3","owner":null,"permission":null,"parameters":null,"allow":null,"approval":{"permission":"approve","expires":"36500d","impact":null,"auto":null},"http":{"method":null,"url":"http://world.invalid/pay","headers":{},"encoding":null,"body":null},"mcp":null,"signing_secret":null,"timeout":"30s","retry":{"initial":"1s","max":"5m"},"result":{"keep":null,"mask":[],"schema":null,"max_bytes":65536},"idempotent":false,"key_lifetime":"1h","lookup":null,"business_key":null,"business_key_ttl":null,"repeatable":false,"compensate":null,"cost":null,"rate_limit":null,"max_concurrency":null,"disabled":false}	acme/admin	2026-12-30 10:22:54.56829+00
tool	read	1	3	{"description":"","risk":"R0","owner":null,"permission":null,"parameters":null,"allow":null,"approval":{"permission":null,"expires":"1d","impact":null,"auto":null},"http":{"method":null,"url":"http://world.invalid/read","headers":{},"encoding":null,"body":null},"mcp":null,"signing_secret":null,"timeout":"30s","retry":{"initial":"1s","max":"5m"},"result":{"keep":null,"mask":[],"schema":null,"max_bytes":65536},"idempotent":false,"key_lifetime":"1h","lookup":null,"business_key":null,"business_key_ttl":null,"repeatable":false,"compensate":null,"cost":null,"rate_limit":null,"max_concurrency":null,"disabled":false}	acme/admin	2026-12-30 10:22:54.56829+00
agent	script	1	3	{"description":"","planner":{"model":null,"instructions":null,"actions":null,"http":{"url":"http://world.invalid/script","headers":{}},"signing_secret":null,"workflow":null,"timeout":null},"tools":["read","auto","pay"],"spawns":["script"],"permission":null,"input_schema":null,"output_schema":null,"accept":[],"budget":{"deadline":"36500d"},"retry":{"initial":"1s","max":"5m"},"max_lost_leases":5,"queue":"default","review_plans":false,"concurrency_limit":1,"retention":null}	acme/admin	2026-12-30 10:22:54.56829+00
schedule	ended	1	3	{"cron":"0 0 1 1 *","timezone":"Asia/Shanghai","tenant":"acme","user":"ada","agent":"script","input":{},"overlap":"skip","missed":"run_once","until":"2020-01-01T00:00:00Z"}	acme/admin	2026-12-30 10:22:54.56829+00
tool	draw	1	4	{"description":"","risk":"R2","owner":null,"permission":null,"parameters":null,"allow":null,"approval":{"permission":null,"expires":"1d","impact":null,"auto":"true"},"draws":{"purse":{"amount":"1"}},"http":{"method":null,"url":"http://world.invalid/draw","headers":{},"encoding":null,"body":null},"mcp":null,"signing_secret":null,"timeout":"30s","retry":{"initial":"1s","max":"5m"},"result":{"keep":null,"mask":[],"schema":null,"max_bytes":65536},"idempotent":false,"key_lifetime":"1h","lookup":null,"business_key":null,"business_key_ttl":null,"repeatable":false,"compensate":null,"cost":null,"rate_limit":null,"max_concurrency":null,"disabled":false}	acme/admin	2026-12-30 10:22:54.708758+00
tool	large	1	4	{"description":"","risk":"R3","owner":null,"permission":null,"parameters":null,"allow":null,"approval":{"permission":"approve","expires":"36500d","impact":null,"auto":null,"tiers":[{"approvers":2}]},"draws":{"purse":{"amount":"1"}},"http":{"method":null,"url":"http://world.invalid/large","headers":{},"encoding":null,"body":null},"mcp":null,"signing_secret":null,"timeout":"30s","retry":{"initial":"1s","max":"5m"},"result":{"keep":null,"mask":[],"schema":null,"max_bytes":65536},"idempotent":false,"key_lifetime":"1h","lookup":null,"business_key":null,"business_key_ttl":null,"repeatable":false,"compensate":null,"cost":null,"rate_limit":null,"max_concurrency":null,"disabled":false}	acme/admin	2026-12-30 10:22:54.708758+00
agent	echo	1	4	{"description":"","planner":{"model":null,"instructions":null,"actions":null,"http":null,"signing_secret":null,"workflow":[{"id":null,"call":null,"agent":null,"sleep":null,"wait_signal":null,"ask_user":null,"finish":"${{ input }}","with":null,"timeout":null,"schema":null,"if":null,"for_each":null,"max_parallel":null,"on_error":null}],"timeout":null},"tools":[],"spawns":[],"permission":null,"input_schema":null,"output_schema":null,"accept":[],"budget":{},"retry":{"initial":"1s","max":"5m"},"max_lost_leases":5,"queue":"default","review_plans":false,"concurrency_limit":1,"retention":null}	acme/admin	2026-12-30 10:22:54.708758+00
agent	spender	1	4	{"description":"","planner":{"model":null,"instructions":null,"actions":null,"http":null,"signing_secret":null,"workflow":[{"id":null,"call":"draw","agent":null,"sleep":null,"wait_signal":null,"ask_user":null,"with":null,"timeout":null,"schema":null,"if":null,"for_each":null,"max_parallel":null,"on_error":null},{"id":null,"call":"large","agent":null,"sleep":null,"wait_signal":null,"ask_user":null,"with":null,"timeout":null,"schema":null,"if":null,"for_each":null,"max_parallel":null,"on_error":null}],"timeout":null},"tools":["draw","large"],"spawns":[],"permission":null,"input_schema":null,"output_schema":null,"accept":[],"budget":{"deadline":"36500d"},"retry":{"initial":"1s","max":"5m"},"max_lost_leases":5,"queue":"default","review_plans":false,"concurrency_limit":1,"retention":null}	acme/admin	2026-12-30 10:22:54.708758+00
allowance	purse	1	4	{"max":"4","window":"36500d","over":"deny"}	acme/admin	2026-12-30 10:22:54.708758+00
\.
COPY public.deliveries (id, task_id, due_at, attempts, webhook, body) FROM stdin;
\.
COPY public.derived (task_id, original, kind) FROM stdin;
\.
COPY public.draws (call_id, task_id, ages_from, amount, tenant, allowance, key_digest, key) FROM stdin;
01a2c679-6b53-73d1-8bc7-7099cab5d200	01a2c679-6af9-70a0-9c40-761b59bfd7c1	2026-12-30 10:22:55.863678+00	1	acme	purse	k8584aeb7e443129bc9c1eee793c9cbe9c482f4653751bffdc86b459883bf0b9d	\N
01a2c679-6e76-70c2-82b4-17df45ecae4e	01a2c679-6e5d-77f5-953a-da5a5f9d06ad	2026-12-30 10:22:56.682613+00	1	acme	purse	k8584aeb7e443129bc9c1eee793c9cbe9c482f4653751bffdc86b459883bf0b9d	\N
\.
COPY public.events (task_id, seq, at, tenant, type, data) FROM stdin;
01a2c679-68d5-73fe-a0bf-9d3dd1e1de87	1	2026-12-30 10:22:55.16547+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2c679-68d5-73fe-a0bf-9d3dd1e1de87	2	2026-12-30 10:22:55.16547+00	acme	message.created	{"id":"01a2c679-68be-772e-b862-3b07d52d00c9","role":"user","content":"你好","files":[{"$file":"01a2c679-6896-75a9-9575-f21ec5a1c6cf"}],"step":0,"by":{"user":"ada"}}
01a2c679-68d5-73fe-a0bf-9d3dd1e1de87	3	2026-12-30 10:22:55.428945+00	acme	task.claimed	{"worker":"vm:30952"}
01a2c679-68d5-73fe-a0bf-9d3dd1e1de87	4	2026-12-30 10:22:55.601845+00	acme	step.decided	{"step":1,"action":"finish"}
01a2c679-68d5-73fe-a0bf-9d3dd1e1de87	5	2026-12-30 10:22:55.601845+00	acme	message.created	{"id":"01a2c679-6a71-745b-8b67-5a88e889b50f","role":"assistant","content":"{\\"text\\":\\"你好\\",\\"files\\":[{\\"$file\\":\\"01a2c679-6896-75a9-9575-f21ec5a1c6cf\\"}]}","files":[{"$file":"01a2c679-6896-75a9-9575-f21ec5a1c6cf"}],"step":1,"by":null}
01a2c679-68d5-73fe-a0bf-9d3dd1e1de87	6	2026-12-30 10:22:55.601845+00	acme	task.succeeded	{}
01a2c679-6af9-70a0-9c40-761b59bfd7c1	1	2026-12-30 10:22:55.737024+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2c679-6af9-70a0-9c40-761b59bfd7c1	2	2026-12-30 10:22:55.807299+00	acme	task.claimed	{"worker":"vm:30952"}
01a2c679-6af9-70a0-9c40-761b59bfd7c1	3	2026-12-30 10:22:55.828761+00	acme	step.decided	{"step":1,"action":"call_tools"}
01a2c679-6af9-70a0-9c40-761b59bfd7c1	4	2026-12-30 10:22:55.828761+00	acme	call.approved	{"call_id":"01a2c679-6b53-73d1-8bc7-7099cab5d200","tool":"draw","by":null,"right":"auto"}
01a2c679-6af9-70a0-9c40-761b59bfd7c1	5	2026-12-30 10:22:55.828761+00	acme	call.dispatched	{"call_id":"01a2c679-6b53-73d1-8bc7-7099cab5d200","tool":"draw","idempotency_key":"42e5e0f1-b2c9-88db-9b50-5659e1fd149a","attempt":1}
01a2c679-6af9-70a0-9c40-761b59bfd7c1	6	2026-12-30 10:22:55.849233+00	acme	call.settled	{"call_id":"01a2c679-6b53-73d1-8bc7-7099cab5d200","tool":"draw","status":"succeeded"}
01a2c679-6af9-70a0-9c40-761b59bfd7c1	7	2026-12-30 10:22:55.876853+00	acme	step.decided	{"step":2,"action":"call_tools"}
01a2c679-6af9-70a0-9c40-761b59bfd7c1	8	2026-12-30 10:22:55.876853+00	acme	review.opened	{"review_id":"01a2c679-6b83-7793-a1a3-7b0eb1d66f41","kind":"approval","reason":{"code":"approval","message":"`large` needs approval","until":"2126-12-06T10:22:55.873815Z"}}
01a2c679-6af9-70a0-9c40-761b59bfd7c1	9	2026-12-30 10:22:55.876853+00	acme	task.parked	{"status":"in_review","reason":{"code":"approval","message":"`large` needs approval","until":"2126-12-06T10:22:55.873815Z"}}
01a2c679-6af9-70a0-9c40-761b59bfd7c1	10	2026-12-30 10:22:55.928717+00	acme	review.voted	{"review_id":"01a2c679-6b83-7793-a1a3-7b0eb1d66f41","by":{"user":"rex"},"votes":1,"approvers":2}
01a2c679-6d8b-7144-8d82-a4d1e5af66f4	1	2026-12-30 10:22:56.359451+00	acme	task.submitted	~cyaUZa5wX3HXJ/6bsxKi5u9H0sMFCTnoJfyb69nleg9tgmDNHHjuveRM2KKtE0S+/l5ihE4~1~
01a2c679-6d8b-7144-8d82-a4d1e5af66f4	2	2026-12-30 10:22:56.359451+00	acme	message.created	"role":"user"~QB2bHh+SmlgGZ4reA5uB8Fyq550NJHdRzwImhLuhh4H77zYKW6VjL7te5N6OgcwO2GPaDqJylieRDG3X+ROLo+BxNxIWUQEqkOvIfLZqjdDUrhzEjahA16WioK21PqRCrkpw7TJ951ooIb+FJo5+mLdeuAvBNioNAhx0yLFbEkLQt3qYJ6MGmrR0ym8/2kR2rpMUt9Vz37tXIBMS6vgwMC6mo8QKMkonRwi7wBNNeZ/2QrAp2v/glWw2chUppKje1l54Fkep~1~
01a2c679-6d8b-7144-8d82-a4d1e5af66f4	3	2026-12-30 10:22:56.45059+00	acme	task.claimed	{"worker":"vm:31013"}
01a2c679-6d8b-7144-8d82-a4d1e5af66f4	4	2026-12-30 10:22:56.512411+00	acme	step.decided	~0/Bqj8aJt8ap+ClVZKkMiZyCifqsIho9Lz+rZKrx/YkHUhyXHeknEr/0T2E5dHb71DSzFD2w5hlHriwE~1~
01a2c679-6d8b-7144-8d82-a4d1e5af66f4	5	2026-12-30 10:22:56.512411+00	acme	message.created	"role":"assistant"~oM0UBwCwtC0yWz+JgBXvPzauUoYvoX4UV+V+/B0ZF4NNyGz/tbWKm8OkTN36ASj1DaAbnAgKByxZpDPWx3b2zjXxIWQAaySZkQeigYk3BPP2UNUMuehtvbimC1Fz5UlDBng1rgldsm6jdtIJ9tiYYylT066g2Yg+WVRT6UvUdUYt5I+A3zptGDmzb078JI7dJJQKj3UCvbVbTKsU3RRlBRGZ42QFNEVc2SZlmtKveriP/L4uU+kyn5H2cq5939+o+AKBPGbSwyH5n27fXYyMxVcBccinE4RzsovOjUlnguL/LE44x/uCyv86TLMW/hFnbU5D/0HVYJI8hML3ebTqc78AEcPJy7OV1KvDjXYHCL07~1~
01a2c679-6d8b-7144-8d82-a4d1e5af66f4	6	2026-12-30 10:22:56.512411+00	acme	task.succeeded	{}
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	1	2026-12-30 10:22:56.604997+00	acme	task.submitted	~TlzapumjNOOwpho0M/c11mZObM3dKywIUDboxLeyTLU4BE5SZS6tMLDFrRuN14u4t7ZRXcw~1~
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	2	2026-12-30 10:22:56.618582+00	acme	task.claimed	{"worker":"vm:31013"}
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	3	2026-12-30 10:22:56.631407+00	acme	step.decided	~83bnV3AEGYxwvJfbafC1aSM4zbYOrQCQbpsqMoB8SdIjXzHVk51Bipq7TBo1mqI4ZOwosjJlRMS6f0C4Y0Zccg~1~
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	4	2026-12-30 10:22:56.631407+00	acme	call.approved	~fmKbm9CzEYtXiek2yZTgEv599uiis2Z7cNWiw8+ZKElxi0GBAG2hVP4/n0ga+MQ8jGDmszeuarsB8Hhin7ZfX0bH6KUp8Rb406J/1NQxu502VCXZBqh+FFurjLUQ7e/YTrkf9fL9xQeH3tSlBtFr7d26qf7CepMaVw~1~
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	5	2026-12-30 10:22:56.631407+00	acme	call.dispatched	~4XwyfwUakjHPPJ+lBMi+95J36cGp5/T9IJgAdqQdTNVCKVleRdYznFIU/kC1d2n+rg+OBBSZij/mzl136q2aFFEQrPWRtHRbA8O+8FJi61uXyKNwfgD97+4gp0TenwXGVcq3eU3yggR+Rcay2m418PNVYThlVIiEwr/yj630r9JpYSe42lZvZSruosfofd99m0/IKuKMNyOtrsByTUUDuY3XJEjs~1~
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	6	2026-12-30 10:22:56.676006+00	acme	call.settled	~lINoWJDENS5lVwsGazM1KGoTicbx7EzSQP6SMJumKvP2xXbceYP/rjiT8CFinY70I7kCqDIp1KIwiGbc8cVj4nd3yljK4Xo4FXDOPPrm0J/jT7mEmUaLDTZRvRf1sUjKhIziC2yA7RJR8qQZaaq1Y0mofk1h~1~
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	7	2026-12-30 10:22:56.702724+00	acme	step.decided	~G4SkvFi/xVBBX/BIFWL1G9hbfQxMQa2uP/V+lBQ8rpMg36XmJmTnBTLl6HFM9NdyCOUhy+bHji2v/LJrbzqkkA~1~
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	8	2026-12-30 10:22:56.702724+00	acme	review.opened	~jv9h3nEOkyFsEqEUMZsQdXUQyRjJIKIiiUWKNVl/l7S+J0kwvMz2Y0JI8ORstTMr4hMwkPVETCquIGm4pcpSNxtwo30dqurUDj/wrr7jSwKUjtIhMMMxQyWu+yxwaaoJGghn5DwVLd0sLl1/ZeuElZTzKg1oyufF2mzTRLsVBgz9PNvL6jTEJHoeM48NXmbqhxK1zBizd/NFnf+vUu5DF4RCVu49BnWVtXFs4HEcmpfKz1RkLFj3k0xk8/kd1JmR8mWNhf+mPyp5xJtw~1~
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	9	2026-12-30 10:22:56.702724+00	acme	task.parked	~FCYmJalzC4YljQgWb2a/TvUELG4bieR4PZkXbHYLVBx2GgxsXZByfV0kXCYlBEb4jOvzdyR7PH4rtU38wzkv5pKizqLStP+pAYrI69jiRB8mHh+GOR/1oRKgMJfKyEVKlhTWsGBzrDNxiRcWqz4UsrD7nlBzg116TY7QE/6EMkbtwVw4foiGGohuGXv0CIagzws9lM6dtAeB12WG~1~
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	10	2026-12-30 10:22:56.762784+00	acme	review.voted	~pkSkrZEtC0PiGw+VTfLPXdpoKaJoP7bwhAxQSwx7IQFoEbZRpvlqxSHLd3qQCY41AUDdZkTao5bhy5pYyOmJZAqIqI7hZGvzUu3vi8Eeg0U+/wEtbidgroRKoa7PIue9bZ7iRAvt/tbPVs2Avh9v9LiHjr3ls3SOxhiosWRbgsw~1~
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	1	2026-12-30 10:22:56.876661+00	acme	task.submitted	~rUs1TSPwFFZdqNqfwubeli+lqXUKRsUD/WDIllXnNNZGv75/VFqDcVDgx+n255X36afaEgI~1~
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	2	2026-12-30 10:22:56.907705+00	acme	task.claimed	{"worker":"vm:31044"}
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	3	2026-12-30 10:22:56.946404+00	acme	step.decided	~ivZULNKss0UGGDtg8KKy2YKn3y6ZvlNy/IBgT34ePFKZ/TlhnsP6YPRehOqqAMzPxto5Z53K9QDejwEIcpjE+Q~1~
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	4	2026-12-30 10:22:56.966483+00	acme	call.settled	~lRAP556kFQQVhP+YdlxWC1jjztCjG09MGVjQpTLTAiW01zzabApXQk00906dCYXSgI2+m8t3XjTHbYQvFglYgbVMATv9NgYaivreLxqx69Fg9Tt2+YXIXQ12JFJx14bqeh7DTRz+RgrHlepPvtR4IYKeZn/Y~1~
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	5	2026-12-30 10:22:56.991841+00	acme	step.decided	~DPNcKMskCbKKOvA/w00pLyNt1hiTl04BaGAut53BtQWq2lm+ZM4/n8dRfKuP51QdR1q+PboSJNkOWN0SzzjNkQ~1~
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	6	2026-12-30 10:22:56.991841+00	acme	call.approved	~bsxYw3+kPgIA9QmIsgBB2aniaGE/ASpTgAp7GOuYAVRh4aHNNMMeTTLV0GIC4tbrZD+HdqyMDpj6W/5Vi3V5xuTx/MwNS+Z8ZlZaWt3GBZaOrwUkm/YkMLzhhoQJxDkCdOc1WkpAAPZ64Us60wKsr8PZ308+9yy6YA~1~
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	7	2026-12-30 10:22:56.991841+00	acme	call.dispatched	~leqd8n5b5sij6OnQOfJHjgQPswZcEhJOMgwVfApEr8rl4r1nkWJMbVBVYn/oH9P4UjalVFMqtLOhpv071amalh1un+kRvnyRft5dFwrwUZQoARO4jW/Cekxil+aDSdPKP7iXZ+c1nn5XPtSJ4KXhq/wWRh2nEevhiU+tYh6aTH0ScONcom/thuhl53VBUPz4LQOlnKhBKHsOvmtJQHXRsuuuQLkF~1~
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	8	2026-12-30 10:22:57.019576+00	acme	call.settled	~q1dCSiR5kSfK6AVwWvLnw0h1+jwgvGGmIPCHhJFzzdfNC3tjkgOXyMVPGGvZbhIqZuk11O399cPrJk1kgBwbXJPLmIrYPPAPwh8yabNVi+jcJ7+9WystFnb20A/5YhwtqNoJkoA98b4Nj0igmuWYmb6rINBW~1~
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	9	2026-12-30 10:22:57.03724+00	acme	step.decided	~NrbBVlYdPpTmzNz7fydbBnXVSNtX5JHItfWQAiWq1REcn3Nkr5PWwLSjQmkWWebFPIUgUDh5E4s6yhvd~1~
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	10	2026-12-30 10:22:57.03724+00	acme	task.succeeded	{}
01a2c679-702b-7568-8849-b3c7e48023d1	2	2026-12-30 10:22:57.080485+00	acme	task.claimed	{"worker":"vm:31044"}
01a2c679-7069-730a-822c-a0f4a74c050b	3	2026-12-30 10:22:57.16468+00	acme	step.decided	~cPVa9oFh7KyHyR40ZiwfJ3S6bt8gT9ccU05EyzDZnThPyyeLWEcMTlAAh6fwYAOrmwsqQgGlubQITY3y~1~
01a2c679-7069-730a-822c-a0f4a74c050b	4	2026-12-30 10:22:57.16468+00	acme	task.refused	~e2S36h2f+3i+yvEaA+02UdUO8cvCExFM+PlkYDvj28o+yC0W+QSIzYws8+FWwzNT96obIyoxpLsKutB9bqnqbylb678J0h9TZ0Z8jg~1~
01a2c679-709c-75e1-84d2-a7db4131f6c5	3	2026-12-30 10:22:57.212276+00	acme	step.decided	~vQwLkWJzA311Jcijpd9A9uHQETC28ORgvt+vMBDhFgxX/G0XQof9IU4Yuf6ANSn0BKZnlfqAdqjyLYLVas/FKRY~1~
01a2c679-709c-75e1-84d2-a7db4131f6c5	4	2026-12-30 10:22:57.212276+00	acme	task.parked	~lB8UD50063sRYIOXolJht5UBB4utFklefeECItAjFCeu8zJsarauX/IlCD3GViIYLqocG6PlE/L7Zq4rVuMHlgBaJSxhNIFKqw5s7ZESaBrzmSVpQASQvI3H1Lja2ayfhxgtT3ytQjpc0zkvyMKcAM38z8DedKvzNlmlvZEdEmEismF+GJKz1wdvgKbOVSbNG7x0Pr7dcutfJuxBCQ~1~
01a2c679-70d8-77c6-987a-a16e92dc6c9e	2	2026-12-30 10:22:57.260327+00	acme	task.claimed	{"worker":"vm:31044"}
01a2c679-7100-7660-9fca-c859e032df9d	1	2026-12-30 10:22:57.280106+00	acme	task.submitted	{}
01a2c679-70d8-77c6-987a-a16e92dc6c9e	3	2026-12-30 10:22:57.280438+00	acme	step.decided	~W9jdjTsyCm8X9MMEHc9tvzKhGESEDC1qcQjTEsHhaR5NYsLQAh+RLy7qiotDQHKxapmxXpEobjfBJXg~1~
01a2c679-70d8-77c6-987a-a16e92dc6c9e	4	2026-12-30 10:22:57.280438+00	acme	children.spawned	~Qhq9Qez/D2zPbPdwRpnz6/tEyZuDVt3uZleZX2CfjyQzxieHEYvz1rRYqCZ/VbLT0wtrbZgJOIIk8rWXuepzq1VRoMVcLzjJeRg2db6TUjLEgKLiRQ~1~
01a2c679-70d8-77c6-987a-a16e92dc6c9e	5	2026-12-30 10:22:57.280438+00	acme	task.parked	~GAVtaDZyAYPtNeCcCUijl4k/3eJKPOftscLLuBEkF9Mfw9wAHV21i58Qh6LC/gIwOSY/xtJaLCnntrfjVUSgt6BZC4AzVz4wYgQlLRRZdnSPl9qD4KLtV28RxWEPXfFKS/uakVjmc1qTQChLz77YAFf6y731v9hwSofLhptPo0/ZYQM0H+PJfUO9db/TWtYz+bw1uJYnNY6whyVgbZr2mlhG~1~
01a2c679-7100-7660-9fca-c859e032df9d	2	2026-12-30 10:22:57.315089+00	acme	task.claimed	{"worker":"vm:31044"}
01a2c679-7145-76f1-bd17-f79192ce56d4	2	2026-12-30 10:22:57.416274+00	acme	task.claimed	{"worker":"vm:31044"}
01a2c679-72cf-7279-ac42-f13a550f36f5	3	2026-12-30 10:22:57.836692+00	acme	step.decided	~4vlYxW1o6eEFlQ1z8pPjsui9cbRnjttTLn9mpxYXAIOy4b7UAlq6b7jGvvAi5we0JNFhdoiGX+hyiBF/dSfcRQ~1~
01a2c679-72cf-7279-ac42-f13a550f36f5	4	2026-12-30 10:22:57.836692+00	acme	review.opened	~qmYgX2wvqZuH7ymsOAM9ISe0lyuIxht+8MEhr/iq8XV5SiubwlmAzinBysCCY+d9HiGP9waT0HH2XJ8H5Mg9T3xAN6xVsfNzcJmPYI1mR2BBY0f/G914LuxxUAIfVhcnMjNmeEmgtgzfLgREnuZBoEraZDrwjlf0HIOVWV2QFm2uddOMWeYuJRmOeTjhKDbNwQCi1/JBygp4VOo2c9SZlUiv940H0ow8Ro8tm/HUA67HUfZIjuJZ6k7k+r+FoC45vsf+prJWejxXeA~1~
01a2c679-72cf-7279-ac42-f13a550f36f5	5	2026-12-30 10:22:57.836692+00	acme	task.parked	~VYm3cXhevWgbX8M9yVvAC+agfnzKm2VfEI/Ab+OFJMNE8SSmppN2tM+wz/PthdsDzkfGNqX3Umy14OREIVFb5W6a3B7QJb5FdH5BBO+jxylbdfO45oe7b935e9tdR0mwuONSa4J03zhg84uuJMSEpQvZ5HgBs7cZVv+lfpJzNMP8D7BsI9axShN+WAXLh+QsmjZJdh1YIXW0fg~1~
01a2c679-702b-7568-8849-b3c7e48023d1	1	2026-12-30 10:22:57.067012+00	acme	task.submitted	~hgHBt7Kvdeo57UtENV1l2idEBXIJxo8CAep2HegNb644v/8FSIsE5+cXpPLM5OelJmnbHqk~1~
01a2c679-702b-7568-8849-b3c7e48023d1	3	2026-12-30 10:22:57.104088+00	acme	step.decided	~1q8j3qfLo3zG1q3N2w5s3fedeO5vXnTb2O422/4SuOJOV95mVOXNl37EJx7iKT4rKxdQKCorj0t9oA~1~
01a2c679-702b-7568-8849-b3c7e48023d1	4	2026-12-30 10:22:57.104088+00	acme	task.failed	~ud4YgDt+/Y7gcQvfK0a7a+xZDL328hat5OBd0OAgHSkfidHedrPtLz0SqnDcjsn4ckNOimmK8c0iVMtsP71Hn+yYEt7VaXkteOyR~1~
01a2c679-7069-730a-822c-a0f4a74c050b	1	2026-12-30 10:22:57.128883+00	acme	task.submitted	~djN1kUKbt49DZvkLyeI4cnNTjjzmTudxN52vPbxzGVWmwOfLGN3HJprAIsLgMa0F6A4CLC4~1~
01a2c679-7069-730a-822c-a0f4a74c050b	2	2026-12-30 10:22:57.142755+00	acme	task.claimed	{"worker":"vm:31044"}
01a2c679-709c-75e1-84d2-a7db4131f6c5	1	2026-12-30 10:22:57.179017+00	acme	task.submitted	~TJQh8TXpH8VUslT2fdCwWLGQCFb73xotVB6wGt7LlJfeCL/xIYr2L7Gek7nyQaBKIyeLv+s~1~
01a2c679-709c-75e1-84d2-a7db4131f6c5	2	2026-12-30 10:22:57.20154+00	acme	task.claimed	{"worker":"vm:31044"}
01a2c679-70d8-77c6-987a-a16e92dc6c9e	1	2026-12-30 10:22:57.238742+00	acme	task.submitted	~aPpj1gimG/C4ou4wh+mU04cot4+v9CO5zPVvQ7xcuB52RS7PD1KAOHpVWjnRkoA0kJwVZYI~1~
01a2c679-7145-76f1-bd17-f79192ce56d4	1	2026-12-30 10:22:57.348612+00	acme	task.submitted	~SngpyZ3RTCJC+9VVJBcEeaLhqNaXQTC/Pqjac4l8w7F6bPsA0b7pnboTiiIt3+AJoo2Vv0g~1~
01a2c679-7100-7660-9fca-c859e032df9d	3	2026-12-30 10:22:57.332863+00	acme	step.decided	~cwrUF8VFRo6WrN8sUbQqM38sgCilBkIMxqrG5K+U5Viz1FvjSv5VvoOzAYC/x4jDLfHlunc9vMg5VTDuw1g~1~
01a2c679-7100-7660-9fca-c859e032df9d	4	2026-12-30 10:22:57.332863+00	acme	review.opened	~07twnBPIQO6Y07uZZzWoEOYcyhQ0RIhNX0AX7YHmPXaMDs0eVOCtduoOXakZS/7+8S1v54RnWt5q0gO115mnddfL5hizlhfTutcDApaT6920BpKjr8jwwxt6WvOIszLYWx08k3K1d3uwxIxWxvfpE3SjGLRsNELOcgwVtIbeCZB1P2rev2ACavdnz+XDzOwphxaWOv7WFP3dXw~1~
01a2c679-7100-7660-9fca-c859e032df9d	5	2026-12-30 10:22:57.332863+00	acme	task.parked	~QwY9cA/le3HNKJorv/g+Pvt1vAaZaSpyYl91IAN0qNWoWalLGTea1fV5250sUOm09leEeCU3Q55amXj+lHGieoX3hSm5L9PjvbSSVJNcuq7mJKJ6LLmVweet5gk9BHQbteiOXNDNbqI9+A~1~
01a2c679-7145-76f1-bd17-f79192ce56d4	3	2026-12-30 10:22:57.438324+00	acme	step.decided	~k/eGcJ/R5ZlhUIPAwBTgGHkh3mfAUd7YpWhzr1qnCItWptlWhkRzrxJpVvCifK8nw+AFeC88Jr8X4gwzxRW2TQ~1~
01a2c679-7145-76f1-bd17-f79192ce56d4	4	2026-12-30 10:22:57.438324+00	acme	review.opened	~+boR3N26xSeDZ/jOZ8D91ghuxnj9bZ6SHPZK3rgDveu5y4m6+IF+9gaWaXvk2Wqs6BHGAasW60eCu0DuKrxr+tzF3iIJjAksULop+8szLh6XJWanQViTaMH8wHJVL/5bV2QE0BZGs0V4FAhYdZDTpVVa2AFSCVZM0qjlrHbr6hWx3UhCfl7HYI7Vtn4PJLTGM7K8jsEwmzwmNVOJLxR/4t+qzfR3iAVVG1dYSvM2Lt/O8bqjptG6AXjZIVHNYpacPPGb4Zdl1UvqXA~1~
01a2c679-7145-76f1-bd17-f79192ce56d4	5	2026-12-30 10:22:57.438324+00	acme	task.parked	~2Gd1LRiiJye72eLpway7ZptbE/QaZ7AgG9HOdjTE7At7PZSE09UaRJY1ZiUd0YuSJrwiuCy3dqQF6N2CNALg9xuwUxY2JFzfxFTXRqrpgJeYT4p9LdWjMxe0AYWQuX6UHwilu4k/xA9dBNJL6uACLyDYNIYK0xvEO8b1BcBkMMxwZeXJUnY42CCN89p66qERREa3eUktSSKeWQ~1~
01a2c679-71d9-73e0-ab60-320429fc5a7e	1	2026-12-30 10:22:57.496622+00	acme	task.submitted	~o+yDgpJwqi7CutQv4KCMtAY9wXApxfW2cqKsSwkZnC+aXFBrXFRBOgsjd1R/thuDbbeLrR0~1~
01a2c679-71d9-73e0-ab60-320429fc5a7e	2	2026-12-30 10:22:57.546278+00	acme	task.claimed	{"worker":"vm:31044"}
01a2c679-71d9-73e0-ab60-320429fc5a7e	3	2026-12-30 10:22:57.556031+00	acme	step.decided	~eaPtZ028K7WHvgSq4h+RLaXihMsad8DzvfBqDZFMaNkw0dVdzCqEmcaObzsenLbL2OP6go+e7QtOOPvtz6CmXA~1~
01a2c679-71d9-73e0-ab60-320429fc5a7e	4	2026-12-30 10:22:57.556031+00	acme	call.approved	~PNLeZggrqFtMquUBFWog9lsfBISYV9qliBstWFonLSfL0txx50hKLqubQX1aYgAUdi3Z8F9JTi4EGpULM247+Z7z7W5zoVSqhessHDlSkP+xxdHoE0KbG43quy+eRNbyH6U+Hlq1C4gpnW7m9MJaJwnVZlD3LsgEFA~1~
01a2c679-71d9-73e0-ab60-320429fc5a7e	5	2026-12-30 10:22:57.556031+00	acme	call.dispatched	~N5emlpLxUwNLV/ME7ZbpeH+gyqKSTgELWPopCOPNmsZzdc91vbUxta/SLAQQjDz3O/7ISkTIG+zeApaPoobRkoVZuPgRlhJ7+2r2HRfPhBwpllnWIbr+yyBb9NuHxPOM+BcFB57idADKkNAPs2/vcVPWvchZoLCHwGfeucUVfmMBtWn9NRwbIHNPLnkufdWD5O3HGpYcilE0rP551L7qS3+o6r7T~1~
01a2c679-71d9-73e0-ab60-320429fc5a7e	6	2026-12-30 10:22:57.583734+00	acme	call.uncertain	~ELM560Z8S07+k1VpP7Zxx8P6BGV7mSvKknosLLvpILmqMWs9E+Etb8gl0CNRZA99ACsaYiKSyq601p0IMtXECmOW2818ihpjV8DryQ/eOymXkSGaHYWNrJTvCitgk/vnJF2GE/i/QKWjcRPj4l5Qg1uLlx5k4C174LzMfDs833K+/A7nv/6DqUnXLBr27928pJGwQajzd9vK5S20h6bARxvzMCKTNdCf5CUFMEYG4PSilAwx2xHLDTJot1H6iWW4v8q1em1sIC/K02ldojzo3TYhCdv9J/FAuf5XlHYqEZevv0O9HDadG1kjYzq9Lk/5IOcOFg~1~
01a2c679-71d9-73e0-ab60-320429fc5a7e	7	2026-12-30 10:22:57.583734+00	acme	review.opened	~x1TVR0CvCnMqDFLCox2wifz/IoX3q5T7+hRJe6zBBGyTF5XVFE4EUzqYOlvgx/0ANwwseWfzmSnCvyPdoSNuY+4Zenpj+b7NwgNrtbYmV14Cp0RJtGolC6f5TXZYyHA9Df9kNnMawu1QKidu9hCSbgcEvoZSwLf8MQdQkcj3g4W5jJUngvVox0ydyBhlmQvrUjRWUZBVSw3S0d/7WckQSe9GO8Shx110ItT0kSzsYUJuUKeNq7Fxg9l7qHgSlbV0o5r9+gfpsRGhTOKcYzy2~1~
01a2c679-71d9-73e0-ab60-320429fc5a7e	8	2026-12-30 10:22:57.583734+00	acme	task.parked	~ZaApbiVEyH0oVsfjnH8HVa+MJN62mvk+loEJzkDKr4kORXyTyiGNIOG54eivpVAaQSWvbfHHMShWsDtmGV8HhC4i1/eE9aNa9gDBpRUxmXO/h4IoRe8n363A0hAqHPeAMAYYe/t6LGdiYNMcRmN6khicp8xcvrbsd/3520GKLD5rqoG58CebP/Ia6cAUPLnmvXg0v8ZWsMo~1~
01a2c679-726b-7022-86ea-0877a311c4a5	1	2026-12-30 10:22:57.643363+00	acme	task.submitted	~jJd5INpEiqIx8t6yTH1X/nDX6e6Y9Jyjswv4Kb7NC1exPRaDLtSLIE31BAQR8PmH778/f0w~1~
01a2c679-726b-7022-86ea-0877a311c4a5	2	2026-12-30 10:22:57.665157+00	acme	task.claimed	{"worker":"vm:31044"}
01a2c679-726b-7022-86ea-0877a311c4a5	3	2026-12-30 10:22:57.673033+00	acme	step.decided	~4Zddu109GxYdRZOZk9E/d8KlMSYMM+cwPmwWdqKTEnlbrmU08W9TStaqKHmgZIP8OlZO0qKcyekIpLhwyw~1~
01a2c679-726b-7022-86ea-0877a311c4a5	4	2026-12-30 10:22:57.673033+00	acme	review.opened	~SJVwPUMdMfCjq1yYVzeAesSnNzvU9amA2ECEWopEQR/mmkw7MBBFVZnNEBzkfKZa1MiPFV2XHAcg4wKl74fLL4pRv6j4ZUDfX3mwAtYNsLmc5jM4SytaJbd+vmc6pP02jCU+ZaLZTqWXivNGFcFMNPrpHRxm9fde3gIamiAJhHSEeQncjuthzApUBPdC4DbQQbM~1~
01a2c679-726b-7022-86ea-0877a311c4a5	5	2026-12-30 10:22:57.673033+00	acme	task.parked	~JH/zG05oM+uVQUk+DBIgDmEzM0knXmVdtiPaja3DZ92sBboxrL7kQr2pRwrHaORMMDoiOBeE0CC6NZMm74RCFpar5c2EnqwuvzzC4RhGynV7U5TeZSoCUJ5X/wz/lWfIXdOY~1~
01a2c679-72c5-71e7-95e3-075c1cd41888	1	2026-12-30 10:22:57.73268+00	acme	task.submitted	~PsXrWoc5uqrsIij6FE7bYc7EHFHMrVZIJOnOwJhIrEB2Xqr4BZDhxoWqeW7I4awQmw0YurA~1~
01a2c679-72c5-71e7-95e3-075c1cd41888	2	2026-12-30 10:22:57.747379+00	acme	task.claimed	{"worker":"vm:31044"}
01a2c679-72cf-7279-ac42-f13a550f36f5	1	2026-12-30 10:22:57.742785+00	acme	task.submitted	~QiTR4gQXfaBsoEXc2wQo9SPhAdzW4Uzk1yOAKnbPW/ViFJH1/ak0yuNrc5KJfj0mYCAYNxQ~1~
01a2c679-72cf-7279-ac42-f13a550f36f5	2	2026-12-30 10:22:57.799388+00	acme	task.claimed	{"worker":"vm:31044"}
01a2c679-72c5-71e7-95e3-075c1cd41888	3	2026-12-30 10:22:57.851991+00	acme	task.cancel_requested	~WSe9esprhhY490itlanp+k5WI1QytSvW5bQnlmeZBDZ+GwQZZkOHHRPPQsFAKNt7Osjome4~1~
01a2c679-72c5-71e7-95e3-075c1cd41888	4	2026-12-30 10:22:58.06128+00	acme	task.cancelled	~rikiQ4/pdkmtATNxFm7ZWNoIYLVNWZp9f9vpP2jRBmUDhBApvj+md9OMusPLvgUNDE4XxJuewdRRk6sSNoJKWY9j2KmsP/YRkkzQ02Ks9WJPGF3W6SPZ6A2G55k~1~
01a2c679-72cf-7279-ac42-f13a550f36f5	6	2026-12-30 10:22:58.11038+00	acme	task.pause_requested	~yyLnglr8PYtlcbbf0QtPnQkI/TIjSCFzft9tsuocolkpEeqDj/CFa/1B1qIEs7QIB5NtQ0U~1~
01a2c679-72cf-7279-ac42-f13a550f36f5	7	2026-12-30 10:22:58.11038+00	acme	task.parked	~wEZ5JCBE4NnLlHSc7velL+XPqHeEQMVaVKY3lEsMnURMHUBRBZjE2h+BkQBnTfm05gT/02aosL87SUuPbP3cfD1ySzvAdDoPhueXgBwEF3M+jmHVpQ/GJfCXw2ze1KNddw0SBLHek1ncXi1NabIkOo2cl+UNr8xFR7s~1~
01a2c679-72cf-7279-ac42-f13a550f36f5	8	2026-12-30 10:22:58.257626+00	acme	review.closed	~4CcU5J7fPcb5jpaAS8O1ooeqUA5RSrhJqJxBUIj0rKbsZIzVaRZaddsA9dChkTBYWI8MBKJvBvDB38u5iUib0BoHq9dPnhXs3cFDtbWebXxqT4+MQPprgXeADSrenu5+Da70l0KmO1+KCHzncxBFGxu0gRfyBn6W6+ERILZQMCiPHXApU2cLp6UuiQOG/UfZntGypSp+xJC3tfx32MSEInI6V6DkIeIm4IhASHQsBA~1~
01a2c679-72cf-7279-ac42-f13a550f36f5	9	2026-12-30 10:22:58.257626+00	acme	call.approved	~cs8oxX5uHLL2hI5/bXN4xXtVXH16EkcqyGxFhrfFrtUiSFxOrDXl16z46WM+GF9ViaHa1IElOkdXKZrCPzIKO57xqpZNPxxFfM8NXm0CShp7aJBDbue3QHXl6zICK36E8JaK6oshr9kQvNnDfzIj8xZSuq1O6zPYXVamSbmPdPOIZ+VGRQ~1~
01a2c679-772d-75c9-879f-af56c0643b0e	1	2026-12-30 10:22:58.859864+00	acme	task.submitted	~50L3IYE0imaQW0UF++gHFn0hUne3Ss6ixsNkT3PPp7Goe1iN13jPJ/UQdtCMQX/eG01i3QU~1~
01a2c679-772d-75c9-879f-af56c0643b0e	2	2026-12-30 10:22:58.992255+00	acme	task.claimed	{"worker":"vm:31044"}
01a2c679-772d-75c9-879f-af56c0643b0e	3	2026-12-30 10:22:59.046269+00	acme	step.decided	~fSDui+JbPxetFzqjvlEwR+BbS7+LbfdfWXunlfcPdwNkeCvlMFpKVMeW05aUt+n93lV51vT3orPOw/yX3sl8+g~1~
01a2c679-772d-75c9-879f-af56c0643b0e	4	2026-12-30 10:22:59.046269+00	acme	call.approved	~gs7KjXuC1ZxhHi8nZGh93o6KmMcFiJnsjH+YvP2NW5AUs3qr8/EYRS2dyqN/OqwAi1E7UvS6LumoeLYiH3uZaNG0LMZUQyDEuEZFTrlslkfQPAHtMXzYL3N1fOrjWzBawdcHxT5DLoIjuGb8GolQd5Uvfez3U0U5bA~1~
01a2c679-772d-75c9-879f-af56c0643b0e	5	2026-12-30 10:22:59.046269+00	acme	call.dispatched	~jMMODiQfbxEpwhQN7VbvHS5SpBDg8DbtEzOeN28afd5Cpvjtwds9p4J1njFidrQpvLdAVOKr0Z2kzSy1KlKdGMbSm+btRPHRewgm+7CZJUA9+bYeF8qIktUMUpjDW3zMuVar/05VFQK67+RiPMW0+yuA36Q/0RMDJet74qKZh1qYCEm4kyndBr26KuQ9iN0kce1PCZi8SCOAdpBQtggOWOIhwBDi~1~
01a2c679-783a-72c4-8caf-e6a46f96807a	1	2026-12-30 10:22:59.129673+00	acme	task.submitted	~VhfTTuKU/tArw4c0u8aJydwxOe+w37Dv3mQpI3OmfpQ5giAaLWyPiqFmY2hWL99BsKngKWk~1~
\.
COPY public.feedback (task_id, user_name, at, score, note) FROM stdin;
\.
COPY public.file_parts (file_id, number, bytes) FROM stdin;
01a2c679-6896-75a9-9575-f21ec5a1c6cf	0	\\x636c65617200000000
01a2c679-6d4e-74b8-b4e0-f838727b3974	0	\\xd593a7eb651c322cc051c367afe5d8a345731e14b11a744de52532ce0898249a9af9ba4813a900000001
\.
COPY public.files (id, thread_id, expires_at, size, data_key, in_object_store, tenant, owner, info) FROM stdin;
01a2c679-6896-75a9-9575-f21ec5a1c6cf	\N	\N	5	\N	f	acme	ada	{"id":"01a2c679-6896-75a9-9575-f21ec5a1c6cf","name":"clear","media_type":"text/plain","size":5,"sha256":"913a4cb91be20332f3559f8070255d7ac3e6228bb423f4441551d3f783e7d4f4"}
01a2c679-6d4e-74b8-b4e0-f838727b3974	\N	\N	6	1	f	acme	ada	~db/PqsIGKybT20w7qK8idp4ZWTmvKROVQ44cKrkAQ5zlaX0AV6t6hsoEO/Ld6OBuGCOfhnWU+u+j8/RfHzdLqaXTnk14EG9p1OKwjcYHiL3cfQEyo16TSNopiTvg8/eX23FOPIutiv8vPeZb2gDcRCqj73mrZB93ZcPAPs7xoSqg3mISZ2d0GKTIczcpUbWjCOGez1HfNcg1CfZDKNNS8IfTNDDGQ32oLRpCrToHs2Nr03sXzwD5U485A9ewfLAYQR5PfaVleioZ/Yci~1~
\.
COPY public.keys (id, sha256, tenant, user_name, created_at, expires_at, revoked_at, last_used_at, kind, made_by_api, parent, made_by, gateway, name) FROM stdin;
01a2c679-659d-74fe-a1b6-3a6a51597340	\\x8d618c6949d5c45b815d07c56f81aa0d5156f9e081457fa30225f16d20a10753	acme	admin	2026-12-30 10:22:54.365331+00	\N	\N	2026-12-30 10:22:54.508735+00	api	f	\N	\N	\N	\N
01a2c679-65de-7028-b820-8e3b8e1a45ac	\\x7c7f0f561933209d2d980c7c7f6fca694a1617f480b879ac6e3a8f2946de24e2	acme	ada	2026-12-30 10:22:54.430391+00	\N	\N	2026-12-30 10:22:55.101006+00	api	f	\N	\N	\N	\N
01a2c679-65fa-773f-bd47-e2fdc693be5f	\\xed9906188b485c59983985042a1a56cb3dfb11d9976dd58af8e5bd947b4c451c	acme	rex	2026-12-30 10:22:54.456679+00	\N	\N	2026-12-30 10:22:55.796373+00	api	f	\N	\N	\N	\N
\.
COPY public.labels (tenant, label, task_id) FROM stdin;
acme	is	01a2c679-6af9-70a0-9c40-761b59bfd7c1
acme	is:clear	01a2c679-6af9-70a0-9c40-761b59bfd7c1
acme	is=clear	01a2c679-6af9-70a0-9c40-761b59bfd7c1
acme	is:sealed	01a2c679-6e5d-77f5-953a-da5a5f9d06ad
acme	is	01a2c679-6e5d-77f5-953a-da5a5f9d06ad
acme	is=sealed	01a2c679-6e5d-77f5-953a-da5a5f9d06ad
acme	is:succeeded	01a2c679-6f6d-774e-ad92-9c3b92a9f0f1
acme	is=succeeded	01a2c679-6f6d-774e-ad92-9c3b92a9f0f1
acme	is	01a2c679-6f6d-774e-ad92-9c3b92a9f0f1
acme	is:failed	01a2c679-702b-7568-8849-b3c7e48023d1
acme	is	01a2c679-702b-7568-8849-b3c7e48023d1
acme	is=failed	01a2c679-702b-7568-8849-b3c7e48023d1
acme	is	01a2c679-7069-730a-822c-a0f4a74c050b
acme	is=refused	01a2c679-7069-730a-822c-a0f4a74c050b
acme	is:refused	01a2c679-7069-730a-822c-a0f4a74c050b
acme	is:listening	01a2c679-709c-75e1-84d2-a7db4131f6c5
acme	is	01a2c679-709c-75e1-84d2-a7db4131f6c5
acme	is=listening	01a2c679-709c-75e1-84d2-a7db4131f6c5
acme	is=parent	01a2c679-70d8-77c6-987a-a16e92dc6c9e
acme	is:parent	01a2c679-70d8-77c6-987a-a16e92dc6c9e
acme	is	01a2c679-70d8-77c6-987a-a16e92dc6c9e
acme	is=parent	01a2c679-7100-7660-9fca-c859e032df9d
acme	is:parent	01a2c679-7100-7660-9fca-c859e032df9d
acme	is	01a2c679-7100-7660-9fca-c859e032df9d
acme	is=unapproved	01a2c679-7145-76f1-bd17-f79192ce56d4
acme	is:unapproved	01a2c679-7145-76f1-bd17-f79192ce56d4
acme	is	01a2c679-7145-76f1-bd17-f79192ce56d4
acme	is=uncertain	01a2c679-71d9-73e0-ab60-320429fc5a7e
acme	is	01a2c679-71d9-73e0-ab60-320429fc5a7e
acme	is:uncertain	01a2c679-71d9-73e0-ab60-320429fc5a7e
acme	is=handed-off	01a2c679-726b-7022-86ea-0877a311c4a5
acme	is	01a2c679-726b-7022-86ea-0877a311c4a5
acme	is:handed-off	01a2c679-726b-7022-86ea-0877a311c4a5
acme	is=cancelled	01a2c679-72c5-71e7-95e3-075c1cd41888
acme	is	01a2c679-72c5-71e7-95e3-075c1cd41888
acme	is:cancelled	01a2c679-72c5-71e7-95e3-075c1cd41888
acme	is=paused	01a2c679-72cf-7279-ac42-f13a550f36f5
acme	is	01a2c679-72cf-7279-ac42-f13a550f36f5
acme	is:paused	01a2c679-72cf-7279-ac42-f13a550f36f5
acme	is:running	01a2c679-772d-75c9-879f-af56c0643b0e
acme	is=running	01a2c679-772d-75c9-879f-af56c0643b0e
acme	is	01a2c679-772d-75c9-879f-af56c0643b0e
acme	is	01a2c679-783a-72c4-8caf-e6a46f96807a
acme	is:queued	01a2c679-783a-72c4-8caf-e6a46f96807a
acme	is=queued	01a2c679-783a-72c4-8caf-e6a46f96807a
\.
COPY public.leasehold_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	schema	2026-12-30 10:22:53.497573+00	t	\\x0a4181ce427fe92be1edac37c319967535e2d75ea60a5dd95692f7afd9ed26b09e83e10110a60300e6980f1be810fbec	71890935
2	format 2	2026-12-30 10:22:53.497573+00	t	\\x6758f96f48bc3a196702dcc62734d45abcd903da906a10163f7051c9fd02275f3db57b12070d2a6abb5a089582d43db7	141725531
\.
COPY public.memories (tenant, owner, name, content, updated_at) FROM stdin;
acme	ada	clear	"Tea."	2026-12-30 10:22:55.689804+00
acme	ada	sealed	~Q4VmleV79fy+WDxkXRQ/AdVkW0wlO4Q3hsfYtF7nXUjiBoVJB2k~1~	2026-12-30 10:22:56.5918+00
\.
COPY public.messages (task_id, seq, scope, turn, "position", id, idempotency_key, request_digest) FROM stdin;
01a2c679-68d5-73fe-a0bf-9d3dd1e1de87	2	01a2c679-68be-772e-b862-3b087d44da64	1	1	01a2c679-68be-772e-b862-3b07d52d00c9	\N	\N
01a2c679-68d5-73fe-a0bf-9d3dd1e1de87	5	01a2c679-68be-772e-b862-3b087d44da64	1	2	01a2c679-6a71-745b-8b67-5a88e889b50f	\N	\N
01a2c679-6d8b-7144-8d82-a4d1e5af66f4	2	01a2c679-68be-772e-b862-3b087d44da64	2	3	01a2c679-6d68-76de-9e45-9d4b59f7cf5e	\N	\N
01a2c679-6d8b-7144-8d82-a4d1e5af66f4	5	01a2c679-68be-772e-b862-3b087d44da64	2	4	01a2c679-6e00-7688-93df-cc70e9cea9be	\N	\N
\.
COPY public.new_counts (tenant, owner, agent, created, finished, latency, ended, succeeded, calls, failed_calls, unpriced, cost, root_cost, tasks, interventions) FROM stdin;
acme	ada	echo	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	echo	2026-12-30 10:22:00+00	2026-12-30 10:00:00+00	53	1	1	0	0	0	\N	\N	0	0
acme	ada	spender	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	spender	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	0	1
acme	ada	echo	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	echo	2026-12-30 10:22:00+00	2026-12-30 10:00:00+00	44	1	1	0	0	0	\N	\N	0	0
acme	ada	spender	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	spender	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	0	1
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 10:22:00+00	2026-12-30 10:00:00+00	44	1	1	2	0	0	\N	\N	0	0
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 10:22:00+00	2026-12-30 10:00:00+00	31	1	0	0	0	0	\N	\N	0	0
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 10:22:00+00	2026-12-30 10:00:00+00	31	1	0	0	0	0	\N	\N	0	0
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	0	1
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	0	1
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	0	1
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	0	1
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	0	1
acme	ada	script	2026-12-30 10:22:00+00	2026-12-30 10:00:00+00	50	1	0	0	0	0	\N	\N	0	0
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 10:22:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
\.
COPY public.outbox (id, recipient, due_at, body) FROM stdin;
\.
COPY public.posted_notices (id, review_id, channel, posted_at, handle) FROM stdin;
\.
COPY public.reapers (id, live_until) FROM stdin;
\.
COPY public.reviews (id, task_id, opened_at, holds_task, tenant, owner, agent, kind, status, reason, body, closed_at, decided_by, destination) FROM stdin;
01a2c679-6b83-7793-a1a3-7b0eb1d66f41	01a2c679-6af9-70a0-9c40-761b59bfd7c1	2026-12-30 10:22:55.873815+00	t	acme	ada	spender	approval	open	approval	{"id":"01a2c679-6b83-7793-a1a3-7b0eb1d66f41","kind":"approval","status":"open","version":1,"task_id":"01a2c679-6af9-70a0-9c40-761b59bfd7c1","tenant":"acme","owner":"ada","agent":"spender","reason":{"code":"approval","message":"`large` needs approval","until":"2126-12-06T10:22:55.873815Z"},"decisions":["approve","reject","request_changes","revise"],"opened_at":"2026-12-30T10:22:55.873815Z","expires_at":"2126-12-06T10:22:55.873815Z","call":{"id":"01a2c679-6b82-7025-9ffc-dd585096d0a6","tool":"large","arguments":{},"risk":"R3","impact":null,"revision":1,"plan_hash":"35cf5abadc8f7cdeda70cd9e5ba8f7e9a0899c1c9aceb1dce39b913f86726d9a","target":"POST http://world.invalid/large","revised_by":null},"approvers":2,"allowances":[{"allowance":"purse","key":null,"amount":"1","max":"4","window":"36500d","over":"deny","used":"1","excess":"0"}],"votes":[{"user":"rex","via":null,"plan_hash":"35cf5abadc8f7cdeda70cd9e5ba8f7e9a0899c1c9aceb1dce39b913f86726d9a","note":null,"at":"2026-12-30T10:22:55.928440Z"}],"decision":null,"decided_by":null,"decided_via":null,"note":null,"closed_at":null}	\N	{rex}	\N
01a2c679-6ebd-77ad-99cd-64473acc21e4	01a2c679-6e5d-77f5-953a-da5a5f9d06ad	2026-12-30 10:22:56.700885+00	t	acme	ada	spender	approval	open	approval	~DzA8u62kq+irQ8hZLIi1+2NPOOu8TOFWuaNRhPFQ8v6flxcAkhHpgrG81OQxYNIEEhJ+tAfOSpKzsZZGguzlVu2Mjtcf+q9Ya2whUgI8V4Mbo3J8ogBo5/HmJE2lmEfnCr6JrXd+MJbDtUPvKCa9Stad03pWj5q0YHm6M6T7R6JixUfmnGa01NQCZKItWZpvgdS0zWQPdjMM01j6qG1JKh6yXU7W7XEZh9gl50G5Prougirh7VXq+9HQ1IajOpPfpu+iuRUOjDgv+LsTFu/K/Kuhkcb2gA8n3MkSGbS9FWxco9sp5mALTDlPDMz7RLKPz/spQo3miYxPNq0Qnoz6x9iKR/KvMAwtx3qOIV3gwrC7QVHUHTDm6cqCi86IMP4w9s6ehgpb/ACuXfn6rGe4enOyrl3x/Jl2cW+eNOwQ0WqOtmi9kD7kKzWgsaJOqDZtiK9b67TLz/O/IYTVQmyy3hZMtG27ISVbA/+80hUvrSYSKh0+oP0UxcBcdaxQpiB3B/qt/BLWkIyYBX/dFrV62df7UDbr6v1tXgpJ/RDhddsbf6bLkNFkVR0B+YDDFyE1PbXlHLUZJVls5PDCW7wwsKIRK8gHzq07HBXqlCChWYLOYDGSCetpdqO+bz5uic8TZ6C6XVOmEpkGBFI8jES0K177SIGUG++DHVRwAjZsBXVi5g3EwOVVDWmts4Bl6L4gAaHUJLQAz1vF4ZfDVQi89bG1400Cid6KWey6UBzhmwClkKnNlvivzHz06KCoy0i2ktkcOgyIDUq8Vd+jiGbbZnYlXiQg5T9u2caiskCFqam8ZiWXyOABfZvCMidn7cPf02y6aPXmwxYMgl14gcEMI+RAvHOJ53YRtBDQxOT3NANj5foebMop04dpJMD8OhhXofZdCNlKO9j7WYNmTfXpb1jZUwcLBRG9egnmfgTZaL4mxWaO1KzQDpBv5TstP2easHyplYEOrjQcdg7sUywV2vspX/THsE70PPy9D5kBFOLY4ZS1u7nsfNebtY3NnsxrHIY67X/z6zHRsTmW9pfM39N+ukmbGK2LpYBYVKj4gGkcMyYexJKLPBLzgiPZt3Z7CWqfiw5fzcWGhG031qBhn++99m34rj97AP/l87vSt7sEPN5E2+yHfQJSrDE/eV0qpYYYtIPSRNLpD4xiqaPpR60XtPlhnk4SapmSZC9+Bif/fdSNHQRZS332CNG9eKK/7oJyeofVs2nwVBzbf7a62HsXdONZjJzjAx06yxqhPlq3LMOa990cy6WnwX9LrONQ7QvZqZwSdxVrGSXL+u3MJnyYpRs6yHDBK+dRHl1+HgdljM7k5owLLTAkhBZQzI0Dly36PrznoABpUO0HSIJLV1dzL/5o/zuLLqKsnT0TvGwJSecCMOo9w81O1dXP/SkKaIoJKtOxAcGxNNHcYbjHCFYJ11QpHmShjDC2i/om6906wZvwqJ0WG5sJFB/DDQ3dC7i1u7wQPatatA~1~	\N	{rex}	\N
01a2c679-7136-7098-8279-3cef5d602339	01a2c679-7100-7660-9fca-c859e032df9d	2026-12-30 10:22:57.332442+00	t	acme	ada	script	question	open	question	~bQIKE4ybK12YniRb+4ahwOe3FjeAeVSJWFTb0w4SnLdDmwrGyjAC0hStSd1o08b+7gxkI2t6oH3/lQ5klz3OEZacPhFWrMvfN5EAkY9YtrrhcmXTr34N0vWH+LIIP+XnPyTDcopcADP5zHr8zBWVsjR+HdK5wC41ysoXm/hG7bsm1eggFiYUkffxVnehpkhK5+lz1+6n9xomQmKkf2m4TyB9YEVeIZP3u66vr1Mt8GJF1KlTFwHrxy3PEYrN+5xldjj3/mGq2A7NxCUpLAugdgWH+a1lOSCZVDFM1j4y0r9kTbhPud4ByD6ZClRuf4Ka/dHfPAIYepzggzWzjXAUI19TpYcElPXT4AKIDdJMyJ0mZEp8xV51LaXQSoSTOfoEtIFHPyzQQZ88uVzr9AC67sdEanqwzbt7INSuqBLZbiedi0p4mI+leAtPe3H7BDN770MZCQxHC+K06ZuJdYJZWxujkPKYv6kT3vilqo1TCAbm6oXlAY8NQjukP4ozQh204HxrNVIVOKTfoMbEg9a4B/eoAByxWg8PNbzW1WSLsEJRy/jZxC6kQUZ3lL2xScM6kot7lWL1X/MrDWsVVIMMystkNPDPNwwq6dIHkAnLqFz6587r1z0xr0gn1/JBP90yid/4~1~	\N	{}	\N
01a2c679-719e-7078-9f53-b08d64e0fde0	01a2c679-7145-76f1-bd17-f79192ce56d4	2026-12-30 10:22:57.437258+00	t	acme	ada	script	approval	open	approval	~kJdJyo7dDuB9x1dFPAxyM73CeYd6nC9KUJA65qQN5SpoS+iO2S/YTxC+LUO8keTECJ//ZyLhdZKwJH/Ui/pMznrScmYbyYNrsYRb9FMjAHaqm6iYgIgDKUn4YUHbo7cq98CVNey96Lp2Y7eiqPlPxhdXeDvOiHsnIqOGMN58Sd1qV57pCWHa/ou+oYrAV/Ml9xOWOrdleJjR3/bslmx5y8518S8zG6M42W+llNCk3A6BdvbEedaWf7UnV+4UccB95M1ONw81G+FFBgJIMUuWbL+qPHCFZHBPPCX15gmFS31bFNlyM3AT1lWjWOOpIvctPItop43jtTybZr3trOLc9iyM6ceu1So+y2RG9vGY/s99ihkXRgA6XeyQxwQKcKfiICZTugEPk+BW37XnPg0CePw/BHuJMH9SuHoJKc7zNR8SR7hj9m/wCxgAYvobtln60L0fSSNX+0vLpUx/2ISMf3QG7Xz4pHlMkf5c4vBQGHWS9oXAE3WXVvXjVmEza2K4CtTDw913dP+ZhiS5ozYp81UoVBVoPXXK28Xs1/7vzQ98qs5z7eDIVDQ+V5jW5QQiUugFDoQgx+EDYwSu2aLedcTLnE+Jvz601+sAm/GTfwjbmmr6RBkFKsIYCRFIaz3zgyrfv5+//eGvKAk8SBAy2KGo7pV/hkm3hfi5iHABzJKhhXm2IncDhRIqNF+wRvWNyG8kPOpHvDYW7nGcF0V70k3q1y7x7ZhkH3M0dm7QbtIj91KBbCvwn9qslTHYlR1+K+pbk8IjGKPjTHiMcTQ51XW1TUXHo/fL5AIBeqBumTNRqFgvQJKku56XVkq0ZY4CoZ/5viwUq42SlH+Q7BAsbuierJwj93xwF+ev1QzZR/bDJVNIgyqFdc8F8WdHjAoP0FYmaX7wkTmCHQ9/UR5rAd4S4oysTmhouYRBYLodKHI40//yX0bRYI6MQ+/EC0v/HyxZP+Mm3U5l4zQIcbf/Ta4nbnWdZOIhTUzJxLyuuxB6EeV+mPSOxYVYxeaR7yV4+duzREasnB1/5W1dvnPAfcVG/gP4JmbhBzh9Kz+hPk/9rj/8ofMFr0s7LA7lrT0OP9EUQw~1~	\N	{}	\N
01a2c679-722f-713d-883d-bf93fea1062c	01a2c679-71d9-73e0-ab60-320429fc5a7e	2026-12-30 10:22:57.583267+00	t	acme	ada	script	unknown_outcome	open	unknown_outcome	~dSVA5fMSH9lEf00El56amC5bKEpUXxQVJV18/6TKBosjhR49OLeaiTLthnBLd/tgb9ACztHPx6pEuKEf2fCUzCnehWwFzpSSTF776iyt0+rF27os4kXL9b3Xp6V8EL7N5NqCxC3qdIv+jBjA4gRndGcu9W8GWu04RWgQCdSdQD7IV7vrFs/7/DU8Uu7RFmEs3y6YyZXBic6CfVscvA7cbCmA6V6CRr8StLmIEKI//JhADjmuHlrDtVQJq+PLzR46P9+8vYbO48/XnfytieRZZTfYXmOB6Gz6ZQE5NWhCKh9Hp1UYiGdjBU+h6L0J8A4WwR3bJZZ0kIU4Z6wVySN8g56d8/QX1skQJjJIfl46lZJr9th0bUyAXPy5tqnPLDJbh0j8RdnoQnVko1QJXNFFe700EvJO7XcwY4ZZEg3qjyU37rg9zVRYRos51s1Zn9a4sLp73ipIUtuWahw4UAvAnpdfocYO2NFhyy+6NoZmwapOxi7RfOfI3anoQZ0EHpoVQgNZ55u7r5N6eNWReiWCI6MwhVHYX4sMZ+0rWFVTMze0q/a5vrfKuYgpXuQ1Pp19EcfIX2bjJLhf5yEm4I6KArRMoc4q/4v34Kr3pNQ2oxO4Vk8CdYd/7dHGcRQxGCuky8VgMq8Nj/6bQIVLsfUWjfVflyunl4sl/d2N8re3Di2b70LZVuRV292Sqar/qaiHfBhZ1VxIUCJIkkg/rlOrXXMi1MHiUePqwXPyRnifM6rfMmECf2r2fUM/ii7NmPQNZqCANeDp2AAX+jSe3ZDLmXyjeOsi1SKSJPZYHIFbk9KtOnbTTcBkHTpdnjz5O+NqlvvhoAJxGnaCCEEcdbEN9oH6M3+LWj8teKymkLnjzG/kYpDaOsC9YY5Ew95x32tXBBMYUOEE6JUZecopXVkzMVEtZfoMgAlaBhTO+VOHvpijdElTcjqX7IgYx8uescNV88YWs9RC/mbo+gN94ASjj2/YPoNh5DpXX6fu0QGjTTBLvP2OaUIG+dXG66pAmf5NivWrakAkvaw+5cacExGMeAxZOqT/KYioFip121xFbamGATyO6uJ75c2K9CWzfi3ZOE379byb9lKXQSGAyTagS3foeJmPFFbnab8vIND2gRuXRQEUonN+MP0kjzEOQVNPElli0/i13HQKRMMc/eLgEH2PmTieurazWAy6B2Pg3lLJ8R8mSMoPMZD8vMokGYyG1TpKS3cbcC11ZpDLlwq7izTzytnso8fucflXtUGlXS7hMSGu1WloHliWHmVIlRP4Cop2khwTX7Ad/MzBOnJnwV87I/aDt/LnOLwUacrV9AeSokxp3xCUfvN8DDnMMPSoe0XOAej9D/O6eXYg7xN4ymrmg+ROoWmHfpW0MnoZwhVlAUgxK8C0oiDVcn1LP9sSK4v21B727l0KpJQLNUHSGwzCTGsLUs8v4rZ9JgwAF6kjRAybw9hW9uvz+NLn2unDE8xsDXiy9Yu5LKw~1~	\N	{}	\N
01a2c679-7289-7419-9ac3-287fb621f8f3	01a2c679-726b-7022-86ea-0877a311c4a5	2026-12-30 10:22:57.672726+00	t	acme	ada	script	handoff	open	handoff	~3eZxPpCTzpq969LaCtEcIzLytiht1vqL8/byUOsyAV7e3pJ7sht2yaoNUia4pBg12xDJ1L80upTV5MSD5bZRwmSGEPa+C9VONAIazHS+hqXmQkoPR2pG5O0EgVz26QJXmxp/WwY2tQy63t9BfJMiuHXviv67uNN8m/dlz00aEg+Mw3KDYdDJukweDdjmMwg6G8yh//CYgh0KcLwKhGQHn2OQ+nFqX3YZ5OA+JQPd2g4hmDWUHVX3D1YsrerzWyVT3qL/z7og3O0BqJLHmnE8c3Ox99IRFhnfRoQTx8yA7bEqRTIt4HdMkN2E5jIgg2ONiG96DmB7QDI2X0qwylUOEGrJDWcZihagxL1t6fTioflZ1MfTE6xW1saaVAkRa1AO3v3BJWsxoET8BSeBVeUZ1gDQuW3ITUrtPXoqHH9wkKsRbGMTX0l1vHvvYUbNjjZ/yhtg+Z9SfUfz4GsMCBc4K7EpZ+oFXl4H6WC6dblmQmNQxniKh7mD3OYXJPnIBui+P3i59pmlvKad5e7k9CT2ibPpfkKlYwL5sEc9PhGuUZkmetcQRtoydD+Xj39f3j5Lo9Mee3UqjlWtE2xrz63ffmM3fr+mQ8s1XnVH~1~	\N	{}	\N
01a2c679-732c-7028-8311-a4f67bbaa92b	01a2c679-72cf-7279-ac42-f13a550f36f5	2026-12-30 10:22:57.835879+00	t	acme	ada	script	approval	decided	approval	~CQJHapFadqyY3aXeRzTgFckhJptbR1kbPlzjwIhQ0/Ysr8QSFrF4hSE4RXefLKVl+F27BoWU/yyMAu0F/401RSBygs1tFtq9oGNPIdwgz73aQCfZiXQhiudUtAevhAh7T3vmws+U42xIY6ai1LFcqzdKTKxHMjDTp+2ClYooKvBgLZOMxkbNFUp+H378G34YrEnwE0dI4+Uw+PnLVuek26WSALNYvIiYmrcQ0IX05xkxLHrjm6qZ1cgW89Z144lzFbuqPrtKHBrGXm9Tn886Zp+nh4AIsB6E320IHPURLoFvMcX5drFwBMRBFlakpZnpJM95baynoYP3E6J+3nZbOoc7ZkyUrcJGdwAp02NNZtTyyHXcmhwzhHvLGdCkIhlsArICTr4Pmikxktkn4gp5AQ4bAsnvtpQlPgSJkDiOUF4TQLQqb6D1PCnNRT2yFM+tPxMf7RADZIYS4Yp7JTxEPMdeJszC18GM2X3DaWFZYg6Cw86kQHjJMKur5EVKDtdTG4UPmUaNzkSj3Uwp/I86FBDmb9k5Iv67vb99KxrLEuxLldlbOvoWqRDRwqnxzJysbARJ36AHIKyfCxAaWLxa5j9CHfJt7rPa/EurMtFA1H7LyfboG+EapMf3sBJ1V1FJHEuJ5oEIsye6vu67JvfFvzxxErxI5d3OoHgFO6QV0m8TrTMYzd9af+rnQaNbPvfHkqqjExWGURi0EXicy8BheSb4983Lb6H8DgVoXVUxaMwQbeC21hMX379x+jRxihrHwiDuSj8vGhxn4Db66M3/F+6wOb/MZ3xib2umwg73xGQqGjvJJaZwo5pL7P5gdVrsBrGXu5VvZsaRPnw71dhHnpZPzbI4oZkYhL4FfOCnLN0hkQpAOd7qb2R9IiKe3VikZ1folCj/PoVtzCSyMec0YVEOPwjKEVlyxpgmjDuymwJI2+r1jrvC15wwaRqdtzrKshTSN2e0ZJ3m7e0WgRS4aBs9obcLeJpMLbiYJDbu8lF4LdXt+KJEBSCeNUw0qs/B1ek6KjdvjrvJorVjOU/0parvfi1xapZuOxv3V/sWao56bWu0Rrnz51YGjFMUWtlfvSEhYAGwHDJY+4ikLkP1o9Rt7obHfbncyUBkXJtCCLW6dhaRiq/KLsTlrBUydaPqqIdiHfZh32lRyO+JYeqGw11+gq4396jBXqUOtLhq+Rx3z8AB+JxR/s6TrWh6Ws3jJQD0p/R/WU0T31al8jP8sDB3AH23LR97cgTJjJS6I+Qks6jz5CczLplO8n/ELjKs~1~	2026-12-30 10:22:58.257175+00	{rex}	\N
\.
COPY public.rollouts (agent, live, candidate, percent) FROM stdin;
\.
COPY public.schedules (name, next_at, paused, last_task, open_tasks, last_problem) FROM stdin;
ended	\N	f	\N	{}	\N
\.
COPY public.signals (task_id, seq, tenant, idempotency_key, body) FROM stdin;
\.
COPY public.slots (throttle, holder, task_id, epoch) FROM stdin;
\.
COPY public.spending (tenant, at, grain, cost) FROM stdin;
\.
COPY public.steps (task_id, step, tenant, state, body) FROM stdin;
01a2c679-68d5-73fe-a0bf-9d3dd1e1de87	1	acme	{"step":0,"pending":1}	{"step":1}
01a2c679-6af9-70a0-9c40-761b59bfd7c1	1	acme	{"step":0,"pending":1}	{"step":1}
01a2c679-6af9-70a0-9c40-761b59bfd7c1	2	acme	{"step":1,"pending":1}	{"step":2,"log":[{"id":"1","value":{"id":1,"got":{}}}]}
01a2c679-6d8b-7144-8d82-a4d1e5af66f4	1	acme	~z3eD1P/XckhHCQN3fTfPqamzQLeu3IL7VdKSIx2w9pbf0/3DbBbNgYiOknp85jBdmbLb9tku~1~	~LuAw7GI7X34NNb6AAakLEcdf2HIvYR3S2Z8VmUYHl34tckGeJMFm+dqR~1~
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	1	acme	~QSxBnr7KmqObZxt4LhddK40cdO05Pdh3q0MOYP9++T/GS8m7U9qybK4TTuYEAMWUxs+/+kYm~1~	~hwOsQG53/1y8NeutFhpeGI0K2Rh025aCe0jhzDs4p8cBNZpjOTp0QHWn~1~
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	2	acme	~dUknX4SfdGvvCsJlTByV8gCS96OJvFC2MASZ6UbHzNfmwJXy3FdqkjEHlySJQnnZbkVXAAdi~1~	~itUAJa+gYcajMrL4DcmBo3Cgm0Pf8T8CZrrUL2/WvlX40ROfU4BsumNQYBNwH2IqlCv8MFBxmSdHTAq6VGXsVkAW7wkb74Oq0fk17QkvzZU34K1lzl0u~1~
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	1	acme	\N	~8ktZ1MOD+GuhAo/PH3Nn6ln0XHo6F1kHwLWT0q7HinQYc1SZjIXyYQnv~1~
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	2	acme	\N	~87m0a1lDaxOvdYAHN+igwqLPHLnExq1f0STN//KBymcXn8/ovyffaDUl7IOu5HxTpmo/zagCZurf4VoR601LbaIiqHbpyP0rVoCSrhpXwVxENMqU6DuxocMXDwLhoo6jK/BN75lYjqOfMq1YbqBweN1EnFj7iVEj44PzDfN6jXmWVqAtzchk93TUrbUKQ+BTbPUOrFWAEiIbHaYX4D0YUkp1esbwDJi99jWFkZoDUCBdi7jTbTXAtOhD8zeQBQ3eTy444Hgb2AJPJmNXvFT5b/0CAhLFgRaGXecDF609AYYZ06W/baWo7L70Ki43oDdD5ZC0Uz2lPAbL79kcOjHktdUSGJ1QOw4+XCL5UJ+JSMe7/QA4LP/uPj5s1KKBSUDPoALCnpyb0SqVz2fs3zE~1~
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	3	acme	\N	~IiLAiRaCD/N0wEbJFwe9LKG8A8Li+IkHA/HkUKVCGf90mjE2A6/rZuHtQqOEFz7BSSRGwvaX+Gkg5iMoKj5RZXGIiapBNBm3/Jugbk6tIDi73T40buFzbyE68Mi7LgDc9fT/lcYOx0VWdfSkavBCIuKrvX1Dqnt6lH4I4PLbL74b9Xip3S8//7YtUXq8Wws7gy+XquaxgAbLuTnrliI5hStgtBmOVdkt03bD1BWZcxUPAee4fKuq70pfG5WdLGm0ayWR+YFQRZe2MgTJSIweQE46UptpqIF2IUNT8MAJtWYa3Hv7DROAMP0ILo+1yUGzu+Gmy5zQsbPpyJVmu9EtZmSIJ72DXOg4HlIiIjyqTqfO6ZMkrwaMwokOW1OwaIuKuCZlmb26KUUTu0DLIcks~1~
01a2c679-702b-7568-8849-b3c7e48023d1	1	acme	\N	~7ITgEj3H6AeUZXSvna9WR/8HSOMhHjhbXAXZtu1PmeTwK9JGl0irXTG+~1~
01a2c679-7069-730a-822c-a0f4a74c050b	1	acme	\N	~LeOkiJduPryFQ7BFpNWATjd81ShYDaL5/tY+58nGvStv5hSWUg/hl17f~1~
01a2c679-709c-75e1-84d2-a7db4131f6c5	1	acme	\N	~6HgB/gx9BE+qb7DVPPQj/vCnNJkT/1wJbGZntr96Iw+uUVjls/IRqejC~1~
01a2c679-70d8-77c6-987a-a16e92dc6c9e	1	acme	\N	~ZBHZnE8Jtu9gnRmSJawaUplq/Aey5vY6ozWQaQ0YS4DY5/WXjywF8pzC~1~
01a2c679-7100-7660-9fca-c859e032df9d	1	acme	\N	~Y0J+eL9B2wobcdWHdV9CIjrm5ZvIbVay6cnttEJdADP/HkwQZvotoS5S~1~
01a2c679-7145-76f1-bd17-f79192ce56d4	1	acme	\N	~S49BKKma8WrEtehg3qs6XQ3sNqCcIB/4s97mLepxawziKPmt82o2uQWM~1~
01a2c679-71d9-73e0-ab60-320429fc5a7e	1	acme	\N	~O9BhgGb9lfDyF1EwWDwoMOxtDh+yBUq7UoziBjs7WIvCrVBGOcUBtEd3~1~
01a2c679-726b-7022-86ea-0877a311c4a5	1	acme	\N	~/tduQhwlI6ugXLKwzrc7xdw71PEEKON7YV88z4slJ3roPveJRgZLIoFT~1~
01a2c679-72cf-7279-ac42-f13a550f36f5	1	acme	\N	~kHIpOkxOASij3IVCBOAAIZfr3zjGpGVwL3qb9opK9Qv6TJa+t3a9aZA+~1~
01a2c679-772d-75c9-879f-af56c0643b0e	1	acme	\N	~iYuj9umxzoc/FH+JrBxtk+xKg6nIYHSZQs9sCDss42zHIOJP11YpcTXm~1~
\.
COPY public.task_files (task_id, file_id, is_said) FROM stdin;
01a2c679-68d5-73fe-a0bf-9d3dd1e1de87	01a2c679-6896-75a9-9575-f21ec5a1c6cf	t
01a2c679-6d8b-7144-8d82-a4d1e5af66f4	01a2c679-6d4e-74b8-b4e0-f838727b3974	t
\.
COPY public.tasks (id, epoch, checkpoint, inbox, last_event, created_at, queued_at, wake_at, lease_expires_at, finished_at, claim, parent, step, agent_version, priority, last_try, unpriced, known_cost, status, tenant, owner, agent, queue, waits_for, progress, bytes, waits_to_start, is_shadow) FROM stdin;
01a2c679-68d5-73fe-a0bf-9d3dd1e1de87	2	1	0	6	2026-12-30 10:22:55.16547+00	2026-12-30 10:22:55.16547+00	\N	\N	2026-12-30 10:22:55.601361+00	\N	\N	1	1	0	f	f	\N	succeeded	acme	ada	echo	default	\N	{"usage":{"steps":1},"output":{"text":"你好","files":[{"$file":"01a2c679-6896-75a9-9575-f21ec5a1c6cf"}]}}	242	f	f
01a2c679-6af9-70a0-9c40-761b59bfd7c1	2	4	1	10	2026-12-30 10:22:55.737024+00	2026-12-30 10:22:55.737024+00	2126-12-06 10:22:55.737024+00	\N	\N	\N	\N	2	1	0	f	f	\N	in_review	acme	ada	spender	default	\N	{"usage":{"steps":2,"tool_calls":2},"budget":{"deadline":"36500d"},"reason":{"code":"approval","message":"`large` needs approval","until":"2126-12-06T10:22:55.873815Z"}}	4304	f	f
01a2c679-6d8b-7144-8d82-a4d1e5af66f4	2	1	0	6	2026-12-30 10:22:56.359451+00	2026-12-30 10:22:56.359451+00	\N	\N	2026-12-30 10:22:56.51188+00	\N	\N	1	1	0	f	f	\N	succeeded	acme	ada	echo	default	\N	~J+dsXC2uPq29dThyETaed6ZAciVUuX9R8oBFQ3pPchUbFl4Ih8CKIbctJ4u/EoI7pZR4eSCC02Ir2NGvXlPFfnXSnAYUePsk0pxthkeijBpAT3a93l6Pol+Vqtsfcg2ssYe8EniTUzm3DzaSWefEboHQTAwPetONwJ4aFMTIR3o6/jh4jc3mY+xdtA~1~	416	f	f
01a2c679-6e5d-77f5-953a-da5a5f9d06ad	2	4	1	10	2026-12-30 10:22:56.604997+00	2026-12-30 10:22:56.604997+00	2126-12-06 10:22:56.604997+00	\N	\N	\N	\N	2	1	0	f	f	\N	in_review	acme	ada	spender	default	\N	~QNztK1jg2Xau6K1luIu8hAyrC0WvHoeD1CnOaGkUmZw2ah66Tub5cFKSwBvDqpb3BnExUS5SygFmZ0BZnwteAWTXK2mOyHA3NQrqXjsmY0MygMZrJhF9yyOcKdrH3aeRyrYWUG0D1rAv8DKNvK5ZYJsgAKJrY1Yl84MKiQ42OZq2Xxf85TNgWiGRg0CXIXl0qDWN4AObRSryOZtfWUuj67sFFIaLbyWtZmzXI7fqbPBSvOgFVW0n4MP7E5NPGOjG5duRb8wSD0/X~1~	6294	f	f
01a2c679-6f6d-774e-ad92-9c3b92a9f0f1	2	6	0	10	2026-12-30 10:22:56.876661+00	2026-12-30 10:22:56.876661+00	\N	\N	2026-12-30 10:22:57.036564+00	\N	\N	3	1	0	f	f	\N	succeeded	acme	ada	script	default	\N	~SL1KoxkMt+TkTr/TTcFL2fl3A8IqFfph0s6bYkhYwZZk5JLCPxsFF06jNvLUma79/7FJVCHcD0kOgdGHfJ5vTGzb1uUfeNgtieZlGMuSvS5WVTtrWHuOX6P9g/R54AKAsdiZbna8ZJZhr6d+NNzAN5lkXrXx9ZYIQsPN/cIksg65817T0HVmehy6XMpQSPTeiku9PIyQJJ+FPOf1AROcUcH97loxmO90lEuCk0hKH8TLETQOMLrVtBuS4a1kktIDG5GtnuwX90rFdOa9r8R8NcfSWp4JlCxLBMwHclaEpNAzT5XqVfHtXnYl92K/Q88AVajKtViJPQ1nm6M42wKKuk+SC/ukhpaR6K67n1B2LFI7pi1AdotvBpW3WmYtDQ9HkSrAw9wkrcHy/G0q6m8UIcZveOp1ja927nXFokYtYpKoCcbwVRbDD/nD/W1OL6y1Il2WO3txXn4N6OmBVFOx69uqxKV478258+v/mu/PVFVqFgzqRuyfHSspX16miBwrd1Qmj+ZP5KxJFJjrZksTx+VEwX8kQ4ihZ9TVf/nAopzXei2aaFQtFj0UDBaujwBo22v8xKD04gBSAMk17AQBM3iA5lZlALo58aFi1Qp6BxLEM/4H5NRl4Ce9S243CreBuYyWa5+oo2pNnCKvs8+6eREyPoUr/rUofyyvxdhAtfujOH7iMNqWRnc7mxYpV3Cu0XR8EJrPQh3uKrCywivFSJnNzIHZPNgFY0Ck2nPBvU7k+O6ZdFv8oQZDB9GMMJHE/P7U1xeILsfK5+Wnx8alQph+Dby+ifttdObI2H++4YnzMewkFmXwpcg9G7+qTsg9ZSfn1o4DEMbNuFBHU3bez6iqU98WFG/i2gjsUh2CLA~1~	4904	f	f
01a2c679-702b-7568-8849-b3c7e48023d1	2	1	0	4	2026-12-30 10:22:57.067012+00	2026-12-30 10:22:57.067012+00	\N	\N	2026-12-30 10:22:57.10366+00	\N	\N	1	1	0	f	f	\N	failed	acme	ada	script	default	\N	~Hq9FGwR5v2wWCSr846IiIokfEGuCVaEbhmRYq8Vc3Ba0ebZrBSdyFM0Q6NrEKqVbuUZMrN3aNDWk9bW5mPOSY48wssToGqPlwOITu0sBvRUbdX3/kx05zCj74JqLv/qXDIy8p08Kbdu2TByt+yhAbu8s/udAmwKuKK6qZIGU~1~	306	f	f
01a2c679-7069-730a-822c-a0f4a74c050b	2	1	0	4	2026-12-30 10:22:57.128883+00	2026-12-30 10:22:57.128883+00	\N	\N	2026-12-30 10:22:57.164366+00	\N	\N	1	1	0	f	f	\N	refused	acme	ada	script	default	\N	~EiNW2dveOyw5P0pAIYeMFp6qsZ+uTRlUKicTVj92j4vZDf4yVQL4wDxcm4bioycFxErK9MQUzh5MA2cZduI4H79+fzi9gX/stfrTxmXeR9C13BDgbpXo/pnUVjNkaDa6xfoMucZN5/Ie5tzlKn113UfUclGFAr85sWiMibGbOQ~1~	310	f	f
01a2c679-709c-75e1-84d2-a7db4131f6c5	2	1	0	4	2026-12-30 10:22:57.179017+00	2026-12-30 10:22:57.179017+00	2126-12-06 10:22:57.179017+00	\N	\N	\N	\N	1	1	0	f	f	\N	waiting	acme	ada	script	default	\N	~ucBH3VYMQRkrZjJR2CBpzDM91vqUl+cyNtW77Cn2XauM7mPvh6R2NTLk3y3EfB9oyOfUexyxKHK49eiIm7p54DhrX5XM2KvkmiqPgsphGB/+661YodeOWdCpxOH0CiRlc/5ZRjTB6vJZbOx89KKm66mpiDKqy+J1qSfefhUJv76F/OfONyV0qRHhGZfUWToi9CPzYugikmacxbURPNql9+eyCoEnUP/HjqTmpdzRMpFvTEKPOeqPKjOndaI3KaXcu3daWutzOuU9xvt6tC97EWw4hTErfYPNTFkdRRbdJol58dhXb/35hCRi~1~	316	f	f
01a2c679-70d8-77c6-987a-a16e92dc6c9e	2	1	0	5	2026-12-30 10:22:57.238742+00	2026-12-30 10:22:57.238742+00	2126-12-06 10:22:57.238742+00	\N	\N	\N	\N	1	1	0	f	f	\N	waiting	acme	ada	script	default	\N	~TWOpDoGPUnCS+ZJrDFAKN0T61qQkcYb540aHBrp9C6xb1R0N9xLu1YRi411A6BiNuhhVKFY7qWhuEOAiplZ2LxfSV0j3SIiolDg7l2fcJvKC6Rm/yf84h2nKDUa6cnf24wwG6xMBX7BVGP3O1IsyX06SvUx/yPar0lq+Usyd15GYF2GjXNXFlX7zR54fBm5448rnt2uXglapsXJQn4go8Zvhstu1zKNzFex0QpclFG6hcXLaHjEOZxPOK5JssuPyEq4AFx2eq3JP2xi/1vQi74ZZPp1rJ61O/dX0jfddj06Q7rfUrd9eTZWAFBCVUVkpoQ3h3UCPOLQKc6xBQE1DpvVv1O2J/2z4D7ludfIhmTjVfrBJC3NgfvfAiuyd8EAd~1~	418	f	f
01a2c679-7100-7660-9fca-c859e032df9d	2	1	0	5	2026-12-30 10:22:57.280106+00	2026-12-30 10:22:57.280106+00	2126-12-06 10:22:57.238106+00	\N	\N	\N	01a2c679-70d8-77c6-987a-a16e92dc6c9e	1	1	0	f	f	\N	in_review	acme	ada	script	default	\N	~sFeQtsH3A/Oq67RmMcydOL3nRLDD/Oot8Kw7ZX4RN2Le2kv7mP1fJ46b5hRiUax05MjZM/bWyItTBfJUmqEl+sGKjssy4KmnD/vVSsEF1KKEn91h8C1XyvzeneBJNCEl6Wz7UM6MVQqfeet1ZQL7ogD8UPn0YjIwa1qUOmXLpkRqd0PmwBLIkyq+yRLCgw7QLv+BHh/HcCgJ2+I5TeQOWQml1gwu1G4SLkQVGb5w8Kq5hWLavas~1~	986	f	f
01a2c679-7145-76f1-bd17-f79192ce56d4	2	1	0	5	2026-12-30 10:22:57.348612+00	2026-12-30 10:22:57.348612+00	2126-12-06 10:22:57.348612+00	\N	\N	\N	\N	1	1	0	f	f	\N	in_review	acme	ada	script	default	\N	~YHZEMqZipguwVHE92fViDFZHW5VfEpOMQTejOyX8q5yj7w1nhu8/7P7Qwf8ulSOKnKRdB92BQ9HUdn5Eq0qWl2Rqfv46HWp6wmn6YW8BsQpgKMbSzSr2bRvDErBttBX6ZzkonL0iCb+IB9Kk2zeLZMc+wiZvXkiTxaB0B9X4YQiVkNV69EG8PXNtAdEQ6ZaN4SDFH2H9zV0fs9q7eVeIpnCY7ofTndalOy+/KOn4JL75viIho/Md2+gOpDK+PD2qkLS2AV7xrU2GO8/obuHZ0rIzpX6l4I7LCw~1~	2104	f	f
01a2c679-71d9-73e0-ab60-320429fc5a7e	2	3	0	8	2026-12-30 10:22:57.496622+00	2026-12-30 10:22:57.496622+00	2126-12-06 10:22:57.496622+00	\N	\N	\N	\N	1	1	0	f	f	\N	in_review	acme	ada	script	default	\N	~dAsDXHLPOaktToBWgJQJhlV8qteb8NZ/2JjtLznqXkbnyq52MKH/e430cbartwIaAcxAnZUGRYpT9bAEw+fv7QrW4oC9/YRhWxKl1BlBP2UO3wqjj/tSFLpa4L4fUeNVG6t0TDzuiVLBby087nYvj9rHxsh1BN2N7eUAQP1zNQjTHUxuakI/IhMt0smVVCZdZPy+sMLJdF83IDHHAUYciKDMF4FQpgYAHUCIh7CbvFLUcLcShJCKyitgE1hYVORtBi3U1MSU/58asEN/fcIpbTovNrW9sWM~1~	4608	f	f
01a2c679-726b-7022-86ea-0877a311c4a5	2	1	0	5	2026-12-30 10:22:57.643363+00	2026-12-30 10:22:57.643363+00	2126-12-06 10:22:57.643363+00	\N	\N	\N	\N	1	1	0	f	f	\N	in_review	acme	ada	script	default	\N	~9LZd4dRODbO+B+yRWM9iU/lm64mz7MjOff5sWRBDgzHQbY2riueSqIWEx8eo//aDcuaw9TJPaQdzOowFh9M5New+Y6KqK4U0lk6mSiTEtIrxJU0UlpeyxCYcEt7cfPPtNs4ndLC/MjuVEuc34PxKkamV7OjgD9lPTCN4jyS0icVS~1~	934	f	f
01a2c679-772d-75c9-879f-af56c0643b0e	1	2	0	5	2026-12-30 10:22:58.859864+00	2026-12-30 10:22:58.859864+00	\N	2026-12-30 10:23:00.992081+00	\N	01a2c679-77af-756a-bfab-6e6833b35da1	\N	1	1	0	f	f	\N	running	acme	ada	script	default	\N	~KD7x6u9bj3/UMwKIpitmrXxVPZDttemXmRsY6Jt+F1qgFlycrzZozMRli5pH4hpL4YiFDG7DFaIzr8ClTxuvI4crMvsCpBVkW4SVIvouvJs0i4FmMcII2CpOOduzerweI+nipCHAjpZZxBh2XKwkdwNJEp7B~1~	1628	f	f
01a2c679-72c5-71e7-95e3-075c1cd41888	2	1	1	4	2026-12-30 10:22:57.73268+00	2026-12-30 10:22:57.73268+00	\N	\N	2026-12-30 10:22:58.060987+00	\N	\N	0	1	0	f	f	\N	cancelled	acme	ada	script	default	\N	~kgZf1BXQtGhCG5sHxSNBSNaKSd2ig4GrzJfMLgH2GKs99YedXY0F4SxmLEmD1QwGzhlZd1KLMuq+EBzLNbrA3IiDAL0D3qkSTAI0acsmkGJQJxGVG3pChNvIwRkbY921jxe01tWpDRYuAR9sUUx7rsXz7dzbTNTiCclBkthQXjKMpx9UeCsK1AOyHLBqmPg~1~	256	f	f
01a2c679-72cf-7279-ac42-f13a550f36f5	2	1	2	9	2026-12-30 10:22:57.742785+00	2026-12-30 10:22:57.742785+00	2126-12-06 10:22:57.742785+00	\N	\N	\N	\N	1	1	0	f	f	\N	paused	acme	ada	script	default	\N	"paused":true~p6jrfP/m//vlB6BRLiNx44vDpyPp9Q+SGm8z896Q+i68C8tCsmffxNvcwYbzFlCW1oLidOIULcoUj6TSN2moVhIrGaVS1QHO/dPKRwBhkNPT1Ogupvh3hGsmERbnYebPZlp76BRq4Zl0sVCBL38P89qkRpFVa/zNTxzjSoBvH4ApNDQMiITqG/a4nL/Rpsnu191iKsbaLvoOZ+ClbJf1bJUq8I60cGCCkKId/0OQckR30enmbGA49GeElOIUW8byNCcg0uxGaYJngg~1~	4326	f	f
01a2c679-783a-72c4-8caf-e6a46f96807a	0	0	0	1	2026-12-30 10:22:59.129673+00	2026-12-30 10:22:59.129673+00	\N	\N	\N	\N	\N	0	1	0	f	f	\N	queued	acme	ada	script	default	\N	~0OgDk44rE3eeD1WEdnHDOrmogNZ+hFLRlZPun+rN/+YOH0EoHMtYtZLr3hGTHyAMo14etbyqotqLQURKfPSbikRKGlhAmDeFRWd4sWhMadFbGUZ9~1~	296	f	f
\.
COPY public.tenants (name, max_running, max_queued, max_cost, cost_window_seconds, announced_percent) FROM stdin;
acme	\N	\N	\N	\N	0
\.
COPY public.thread_tokens (sha256, thread_id, agent, parent, via, expires_at) FROM stdin;
\.
COPY public.thread_turns (thread_id, turn, task_id) FROM stdin;
01a2c679-68be-772e-b862-3b087d44da64	1	01a2c679-68d5-73fe-a0bf-9d3dd1e1de87
01a2c679-68be-772e-b862-3b087d44da64	2	01a2c679-6d8b-7144-8d82-a4d1e5af66f4
\.
COPY public.threads (id, tenant, owner, key, agent, last_turn, open_from, created_at, updated_at) FROM stdin;
01a2c679-68be-772e-b862-3b087d44da64	acme	ada	t	echo	2	2	2026-12-30 10:22:55.166405+00	2026-12-30 10:22:56.360444+00
\.
COPY public.throttles (name, max_slots, next_at, line_ends_at, gap_seconds, last_tenant) FROM stdin;
\.
COPY public.turns (throttle, task_id, expires_at) FROM stdin;
\.
COPY public.unstarted (task_id, throttle, submitted_at) FROM stdin;
\.
COPY public.untrusted_reads (tenant, user_name, tool, at) FROM stdin;
\.
COPY public.users (tenant, name, roles, permissions, active, version, slack_user) FROM stdin;
acme	admin	{admin,operator}	{}	t	1	\N
acme	ada	{member}	{use}	t	1	\N
acme	rex	{reviewer}	{approve}	t	1	\N
\.
COPY public.workers (id, name, queues, running, concurrency, started_at, live_until, listen_ip, listen_port) FROM stdin;
01a2c679-684b-774c-9441-a8c92d097529	vm:30952	{default}	0	256	2026-12-30 10:22:55.170723+00	2026-12-30 10:23:10.170723+00	127.0.0.1	\N
01a2c679-6d0a-746c-b1b3-16960de6bde1	vm:31013	{default}	0	256	2026-12-30 10:22:56.370417+00	2026-12-30 10:23:11.370417+00	127.0.0.1	\N
01a2c679-6f53-770e-b8e8-c9339b077cd1	vm:31044	{default}	0	256	2026-12-30 10:22:56.894581+00	2026-12-30 10:23:11.894581+00	127.0.0.1	\N
\.
SELECT pg_catalog.setval('public.app_builds_rank_seq', 1, false);
SELECT pg_catalog.setval('public.messages_position_seq', 4, true);
ALTER TABLE ONLY public.allowance_sums
    ADD CONSTRAINT allowance_sums_pkey PRIMARY KEY (tenant, allowance, key_digest);
ALTER TABLE ONLY public.app_builds
    ADD CONSTRAINT app_builds_pkey PRIMARY KEY (app, build);
ALTER TABLE ONLY public.app_connections
    ADD CONSTRAINT app_connections_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.app_keys
    ADD CONSTRAINT app_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.app_keys
    ADD CONSTRAINT app_keys_sha256_key UNIQUE (sha256);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY public.briefs
    ADD CONSTRAINT briefs_pkey PRIMARY KEY (task_id);
ALTER TABLE ONLY public.business_keys
    ADD CONSTRAINT business_keys_pkey PRIMARY KEY (tenant, tool, digest);
ALTER TABLE ONLY public.calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (task_id, step, "position");
ALTER TABLE ONLY public.catalog
    ADD CONSTRAINT catalog_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.circuits
    ADD CONSTRAINT circuits_pkey PRIMARY KEY (destination);
ALTER TABLE ONLY public.compatibility
    ADD CONSTRAINT compatibility_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.counts
    ADD CONSTRAINT counts_pkey PRIMARY KEY (tenant, owner, span, start, agent, latency);
ALTER TABLE ONLY public.data_keys
    ADD CONSTRAINT data_keys_pkey PRIMARY KEY (number, wrapped_by);
ALTER TABLE ONLY public.definitions
    ADD CONSTRAINT definitions_pkey PRIMARY KEY (kind, name, version);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.derived
    ADD CONSTRAINT derived_pkey PRIMARY KEY (task_id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (task_id, seq);
ALTER TABLE ONLY public.feedback
    ADD CONSTRAINT feedback_pkey PRIMARY KEY (task_id, user_name);
ALTER TABLE ONLY public.file_parts
    ADD CONSTRAINT file_parts_pkey PRIMARY KEY (file_id, number);
ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_sha256_key UNIQUE (sha256);
ALTER TABLE ONLY public.labels
    ADD CONSTRAINT labels_pkey PRIMARY KEY (tenant, label, task_id);
ALTER TABLE ONLY public.leasehold_migrations
    ADD CONSTRAINT leasehold_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (tenant, owner, name);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (task_id, seq);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.posted_notices
    ADD CONSTRAINT posted_notices_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.reapers
    ADD CONSTRAINT reapers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rollouts
    ADD CONSTRAINT rollouts_pkey PRIMARY KEY (agent);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.signals
    ADD CONSTRAINT signals_pkey PRIMARY KEY (task_id, seq);
ALTER TABLE ONLY public.signals
    ADD CONSTRAINT signals_task_id_idempotency_key_key UNIQUE (task_id, idempotency_key);
ALTER TABLE ONLY public.slots
    ADD CONSTRAINT slots_pkey PRIMARY KEY (throttle, holder, epoch);
ALTER TABLE ONLY public.steps
    ADD CONSTRAINT steps_pkey PRIMARY KEY (task_id, step);
ALTER TABLE ONLY public.task_files
    ADD CONSTRAINT task_files_pkey PRIMARY KEY (task_id, file_id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.thread_tokens
    ADD CONSTRAINT thread_tokens_pkey PRIMARY KEY (sha256);
ALTER TABLE ONLY public.thread_turns
    ADD CONSTRAINT thread_turns_pkey PRIMARY KEY (thread_id, turn);
ALTER TABLE ONLY public.thread_turns
    ADD CONSTRAINT thread_turns_task_id_key UNIQUE (task_id);
ALTER TABLE ONLY public.threads
    ADD CONSTRAINT threads_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.threads
    ADD CONSTRAINT threads_tenant_owner_key_key UNIQUE (tenant, owner, key);
ALTER TABLE ONLY public.throttles
    ADD CONSTRAINT throttles_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (throttle, task_id);
ALTER TABLE ONLY public.unstarted
    ADD CONSTRAINT unstarted_pkey PRIMARY KEY (task_id);
ALTER TABLE ONLY public.untrusted_reads
    ADD CONSTRAINT untrusted_reads_pkey PRIMARY KEY (tenant, user_name, tool);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX app_connections_by_app ON public.app_connections USING btree (app);
CREATE INDEX audit_by_action ON public.audit USING btree (tenant, action, id);
CREATE INDEX audit_by_actor ON public.audit USING btree (tenant, actor, id) WHERE (actor IS NOT NULL);
CREATE INDEX audit_by_task ON public.audit USING btree (task_id) WHERE (task_id IS NOT NULL);
CREATE INDEX audit_by_time ON public.audit USING btree (at);
CREATE INDEX audit_refused ON public.audit USING btree (tenant, id) WHERE (outcome = 'refused'::text);
CREATE UNIQUE INDEX briefs_by_key ON public.briefs USING btree (tenant, owner, idempotency_key, key_index) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX briefs_by_label ON public.briefs USING gin (labels) WHERE (labels IS NOT NULL);
CREATE INDEX briefs_by_owner ON public.briefs USING btree (tenant, owner, task_id);
CREATE INDEX briefs_by_parent ON public.briefs USING btree (parent, task_id) WHERE (parent IS NOT NULL);
CREATE INDEX briefs_by_short_id ON public.briefs USING btree (SUBSTRING(uuid_send(task_id) FROM 13));
CREATE INDEX briefs_by_tenant ON public.briefs USING btree (tenant, task_id);
CREATE INDEX business_keys_by_owner ON public.business_keys USING btree (tenant, owner) WHERE (owner IS NOT NULL);
CREATE INDEX business_keys_by_task ON public.business_keys USING btree (task_id);
CREATE INDEX business_keys_expiring ON public.business_keys USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE UNIQUE INDEX calls_by_key ON public.calls USING btree (idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX calls_reconciling ON public.calls USING btree (task_id) WHERE (state = 'reconciling'::text);
CREATE INDEX calls_waiting ON public.calls USING btree (tool) WHERE (state = ANY (ARRAY['awaiting_review'::text, 'ready'::text, 'reconciling'::text]));
CREATE INDEX counts_by_age ON public.counts USING btree (span, agent, start);
CREATE INDEX definitions_by_generation ON public.definitions USING btree (generation);
CREATE INDEX deliveries_by_task ON public.deliveries USING btree (task_id);
CREATE INDEX deliveries_due ON public.deliveries USING btree (webhook, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX derived_by_original ON public.derived USING btree (original);
CREATE INDEX draws_by_age ON public.draws USING btree (allowance, ages_from);
CREATE INDEX draws_by_call ON public.draws USING btree (call_id);
CREATE INDEX draws_by_sum ON public.draws USING btree (tenant, allowance, key_digest, ages_from);
CREATE INDEX draws_by_task ON public.draws USING btree (task_id);
CREATE INDEX files_by_owner ON public.files USING btree (tenant, owner, expires_at);
CREATE INDEX files_expiring ON public.files USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX keys_by_parent ON public.keys USING btree (parent) WHERE (parent IS NOT NULL);
CREATE INDEX keys_by_user ON public.keys USING btree (tenant, user_name, id);
CREATE UNIQUE INDEX messages_by_key ON public.messages USING btree (scope, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX messages_in_order ON public.messages USING btree (scope, "position") WHERE (id IS NOT NULL);
CREATE INDEX new_counts_by_tenant ON public.new_counts USING btree (tenant);
CREATE INDEX outbox_by_recipient ON public.outbox USING btree (recipient) WHERE (recipient IS NOT NULL);
CREATE INDEX posted_notices_by_review ON public.posted_notices USING btree (review_id);
CREATE INDEX reviews_by_agent ON public.reviews USING btree (agent, id);
CREATE INDEX reviews_by_kind ON public.reviews USING btree (kind, id);
CREATE INDEX reviews_by_owner ON public.reviews USING btree (tenant, owner, id);
CREATE INDEX reviews_by_reason ON public.reviews USING btree (reason, id);
CREATE INDEX reviews_by_task ON public.reviews USING btree (task_id, id);
CREATE INDEX reviews_by_tenant ON public.reviews USING btree (tenant, id);
CREATE INDEX reviews_by_time ON public.reviews USING btree (opened_at);
CREATE INDEX reviews_closed ON public.reviews USING btree (status, id) WHERE (status <> 'open'::text);
CREATE INDEX reviews_in_history ON public.reviews USING btree (tenant, COALESCE(closed_at, opened_at), id) WHERE (status <> 'open'::text);
CREATE INDEX reviews_open ON public.reviews USING btree (tenant, id) WHERE (status = 'open'::text);
CREATE INDEX reviews_open_anywhere ON public.reviews USING btree (id) WHERE (status = 'open'::text);
CREATE INDEX reviews_open_by_kind ON public.reviews USING btree (tenant, kind, id) INCLUDE (agent, reason, opened_at, owner, destination) WHERE (status = 'open'::text);
CREATE INDEX reviews_open_by_time ON public.reviews USING btree (tenant, opened_at) WHERE (status = 'open'::text);
CREATE INDEX reviews_open_by_time_anywhere ON public.reviews USING btree (opened_at) WHERE (status = 'open'::text);
CREATE INDEX spending_by_grain ON public.spending USING btree (grain, at);
CREATE INDEX spending_by_tenant ON public.spending USING btree (tenant, at);
CREATE INDEX summaries_in_order ON public.messages USING btree (scope, turn, seq) WHERE (id IS NULL);
CREATE INDEX task_files_by_file ON public.task_files USING btree (file_id);
CREATE INDEX tasks_by_agent ON public.tasks USING btree (agent, id);
CREATE INDEX tasks_by_status ON public.tasks USING btree (tenant, status, id) WHERE (status <> ALL (ARRAY['succeeded'::text, 'running'::text]));
CREATE INDEX tasks_by_status_anywhere ON public.tasks USING btree (status, id) WHERE (status <> 'running'::text);
CREATE INDEX tasks_by_tenant_and_agent ON public.tasks USING btree (tenant, agent, id);
CREATE INDEX tasks_by_time ON public.tasks USING btree (created_at);
CREATE INDEX tasks_due ON public.tasks USING btree (wake_at) WHERE (wake_at IS NOT NULL);
CREATE INDEX tasks_finished ON public.tasks USING btree (agent, finished_at) WHERE (finished_at IS NOT NULL);
CREATE INDEX tasks_in_line ON public.tasks USING btree (waits_for, tenant, public.priority_in_line(waits_for, priority) DESC, created_at, id) WHERE (waits_for IS NOT NULL);
CREATE INDEX tasks_on_last_try ON public.tasks USING btree (queue, queued_at) WHERE ((status = 'queued'::text) AND last_try);
CREATE INDEX tasks_open_shadows ON public.tasks USING btree (tenant) WHERE (is_shadow AND (finished_at IS NULL));
CREATE INDEX tasks_queued ON public.tasks USING btree (queue, tenant, priority DESC, queued_at, id) WHERE ((status = 'queued'::text) AND (NOT last_try));
CREATE INDEX tasks_running ON public.tasks USING btree (claim) WHERE (status = 'running'::text);
CREATE INDEX tasks_shadows ON public.tasks USING btree (agent, agent_version, id) WHERE is_shadow;
CREATE INDEX tasks_succeeded ON public.tasks USING btree (tenant, id) WHERE (status = 'succeeded'::text);
CREATE INDEX tasks_waiting_to_start ON public.tasks USING btree (tenant) WHERE ((status = 'waiting'::text) AND waits_to_start);
CREATE INDEX tenants_with_a_cap ON public.tenants USING btree (name) WHERE (max_cost IS NOT NULL);
CREATE INDEX thread_tokens_by_expiry ON public.thread_tokens USING btree (expires_at);
CREATE INDEX thread_tokens_by_parent ON public.thread_tokens USING btree (parent);
CREATE INDEX thread_tokens_by_thread ON public.thread_tokens USING btree (thread_id);
CREATE INDEX threads_by_key ON public.threads USING btree (tenant, key);
CREATE INDEX threads_by_owner ON public.threads USING btree (tenant, owner, id);
CREATE INDEX unstarted_in_order ON public.unstarted USING btree (throttle, submitted_at, task_id);
CREATE UNIQUE INDEX users_by_slack_user ON public.users USING btree (tenant, slack_user) WHERE (slack_user IS NOT NULL);
CREATE TRIGGER add_labels AFTER INSERT ON public.briefs FOR EACH ROW WHEN ((new.labels IS NOT NULL)) EXECUTE FUNCTION public.copy_labels();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.audit FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER count_ended AFTER UPDATE OF finished_at ON public.tasks FOR EACH ROW WHEN (((old.finished_at IS NULL) AND (new.finished_at IS NOT NULL) AND (NOT new.is_shadow))) EXECUTE FUNCTION public.count_ended_task();
CREATE TRIGGER count_new AFTER INSERT ON public.reviews FOR EACH ROW EXECUTE FUNCTION public.count_new_review();
CREATE TRIGGER count_new AFTER INSERT ON public.tasks REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION public.count_new_tasks();
CREATE TRIGGER new_enough BEFORE UPDATE ON public.catalog FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'leasehold'::text) AND (current_setting('leasehold.format'::text, true) IS DISTINCT FROM '2'::text))) EXECUTE FUNCTION public.refuse_old_format();
CREATE TRIGGER new_enough BEFORE INSERT OR DELETE OR UPDATE ON public.tasks FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'leasehold'::text) AND (current_setting('leasehold.format'::text, true) IS DISTINCT FROM '2'::text))) EXECUTE FUNCTION public.refuse_old_format();
CREATE TRIGGER remove_labels AFTER DELETE OR UPDATE OF labels ON public.briefs FOR EACH ROW WHEN ((old.labels IS NOT NULL)) EXECUTE FUNCTION public.copy_labels();
ALTER TABLE ONLY public.file_parts
    ADD CONSTRAINT file_parts_file_id_fkey FOREIGN KEY (file_id) REFERENCES public.files(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_parent_fkey FOREIGN KEY (parent) REFERENCES public.keys(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_tenant_user_name_fkey FOREIGN KEY (tenant, user_name) REFERENCES public.users(tenant, name);
ALTER TABLE ONLY public.slots
    ADD CONSTRAINT slots_throttle_fkey FOREIGN KEY (throttle) REFERENCES public.throttles(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.task_files
    ADD CONSTRAINT task_files_file_id_fkey FOREIGN KEY (file_id) REFERENCES public.files(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.thread_tokens
    ADD CONSTRAINT thread_tokens_parent_fkey FOREIGN KEY (parent) REFERENCES public.keys(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.thread_tokens
    ADD CONSTRAINT thread_tokens_thread_id_fkey FOREIGN KEY (thread_id) REFERENCES public.threads(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.thread_turns
    ADD CONSTRAINT thread_turns_thread_id_fkey FOREIGN KEY (thread_id) REFERENCES public.threads(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_throttle_fkey FOREIGN KEY (throttle) REFERENCES public.throttles(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(name);
