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
acme	purse	kfba36cc0707f405c6946635ea4c716fb4a5c2a93f44a636010aeb050d0e674f6	2
\.
COPY public.app_builds (app, build, rank, has_applied) FROM stdin;
\.
COPY public.app_connections (id, worker, worker_name, app, build, name, slots, running, takes_work, is_draining, is_replaced, connected_at, live_since, live_until) FROM stdin;
\.
COPY public.app_keys (id, sha256, app, created_at, expires_at, revoked_at, last_used_at, name) FROM stdin;
\.
COPY public.audit (id, at, task_id, tenant, subject, actor, via, action, outcome, detail) FROM stdin;
01a2c639-f470-7466-a390-dbd77639d33a	2026-12-30 09:13:36.656792+00	\N	acme	admin	\N	\N	user.set	done	{"before":null,"after":{"roles":["admin","operator"],"permissions":[],"active":true}}
01a2c639-f4b2-77d7-bfea-18f2f58a2be4	2026-12-30 09:13:36.692546+00	\N	acme	admin	\N	\N	key.created	done	{"key_id":"01a2c639-f4b0-7017-bfc4-88e872ae950a","expires_at":null,"gateway":null}
01a2c639-f4d4-7438-96fa-6a085821aa95	2026-12-30 09:13:36.725177+00	\N	acme	ada	\N	\N	user.set	done	{"before":null,"after":{"roles":["member"],"permissions":["use"],"active":true}}
01a2c639-f4da-76a9-8cdf-fe76d403359c	2026-12-30 09:13:36.739392+00	\N	acme	ada	\N	\N	key.created	done	{"key_id":"01a2c639-f4d9-77fa-bc2b-799df9e39a0c","expires_at":null,"gateway":null}
01a2c639-f4f2-7215-acfe-7b2cd6962765	2026-12-30 09:13:36.754718+00	\N	acme	rex	\N	\N	user.set	done	{"before":null,"after":{"roles":["reviewer"],"permissions":["approve"],"active":true}}
01a2c639-f4fc-72d7-8838-2e2a3a0a3bb8	2026-12-30 09:13:36.766213+00	\N	acme	rex	\N	\N	key.created	done	{"key_id":"01a2c639-f4fb-766f-82f8-aebb61fb231a","expires_at":null,"gateway":null}
01a2c639-f569-7286-8a3b-24319cac67f7	2026-12-30 09:13:36.902912+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"tool","name":"auto","version":1}
01a2c639-f59c-7755-99f0-301ec15af530	2026-12-30 09:13:36.939376+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"tool","name":"pay","version":1}
01a2c639-f5b0-7091-8d97-b112577ab93c	2026-12-30 09:13:36.945478+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"tool","name":"read","version":1}
01a2c639-f5b9-770c-af4c-97a326252344	2026-12-30 09:13:36.955502+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"agent","name":"script","version":1}
01a2c639-f5bc-74a8-ba19-a91102685dbc	2026-12-30 09:13:36.956894+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"schedule","name":"ended","version":1}
01a2c639-f631-709c-bb8c-63c97c9f1bf6	2026-12-30 09:13:37.073417+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"tool","name":"draw","version":1}
01a2c639-f631-709c-bb8c-63ca0e3c009e	2026-12-30 09:13:37.074137+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"tool","name":"large","version":1}
01a2c639-f632-7363-8855-9a8affcad710	2026-12-30 09:13:37.076147+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"agent","name":"echo","version":1}
01a2c639-f635-7370-984f-fdb41157ccd8	2026-12-30 09:13:37.077927+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"agent","name":"spender","version":1}
01a2c639-f636-703b-a79a-c4a6990c7967	2026-12-30 09:13:37.078558+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"allowance","name":"purse","version":1}
01a2c639-f77b-7123-af7e-5e030adc5da0	2026-12-30 09:13:37.393234+00	01a2c639-f77b-7123-af7e-5e01e6f5e28e	acme	ada	ada	\N	task.submitted	done	{}
01a2c639-fb6d-73ec-a73d-c3775a103fc0	2026-12-30 09:13:38.412877+00	01a2c639-fb6d-73ec-a73d-c3753af867c1	acme	ada	ada	\N	task.submitted	done	{}
01a2c639-fbca-74fa-9c29-3f7301a1d0a1	2026-12-30 09:13:38.505758+00	01a2c639-fb6d-73ec-a73d-c3753af867c1	acme	ada	\N	\N	call.approved	done	{"call_id":"01a2c639-fbc8-750b-b81f-b9adf3d4753a","tool":"draw","right":"auto"}
01a2c639-fbca-74fa-9c29-3f7475aa7365	2026-12-30 09:13:38.505758+00	01a2c639-fb6d-73ec-a73d-c3753af867c1	acme	ada	\N	\N	call.dispatched	done	{"call_id":"01a2c639-fbc8-750b-b81f-b9adf3d4753a","tool":"draw","idempotency_key":"9d58d164-d33b-8574-b267-627de218bf0f"}
01a2c639-fc18-7187-864c-f14bedb419f4	2026-12-30 09:13:38.583942+00	01a2c639-fb6d-73ec-a73d-c3753af867c1	acme	ada	\N	\N	call.settled	done	{"call_id":"01a2c639-fbc8-750b-b81f-b9adf3d4753a","tool":"draw","status":"succeeded"}
01a2c639-fca0-7733-9df8-23d667eb3518	2026-12-30 09:13:38.719869+00	01a2c639-fb6d-73ec-a73d-c3753af867c1	acme	ada	rex	\N	review.voted	done	{"review_id":"01a2c639-fc4a-7489-af86-a1534a6060e7","votes":1,"approvers":2,"key_id":"01a2c639-f4fb-766f-82f8-aebb61fb231a","key_made_by":"database"}
01a2c639-fd6b-75c6-959d-b1df75458f63	2026-12-30 09:13:38.926289+00	\N	acme	\N	\N	\N	encryption.enabled	done	{}
01a2c639-ff50-7092-a363-3d1e17291de7	2026-12-30 09:13:39.369651+00	01a2c639-ff50-7092-a363-3d1c4a6474b0	acme	ada	ada	\N	task.submitted	done	{}
01a2c63a-009e-74cd-b3ce-c8454991043d	2026-12-30 09:13:39.741342+00	01a2c63a-009e-74cd-b3ce-c84372c6a5f9	acme	ada	ada	\N	task.submitted	done	{}
01a2c63a-00e9-75e4-a530-4aec40832304	2026-12-30 09:13:39.815838+00	01a2c63a-009e-74cd-b3ce-c84372c6a5f9	acme	ada	\N	\N	call.approved	done	{"call_id":"01a2c63a-00e5-73c7-ae13-90ae0e507759","tool":"draw","right":"auto"}
01a2c63a-00e9-75e4-a530-4aedd427ae8c	2026-12-30 09:13:39.815838+00	01a2c63a-009e-74cd-b3ce-c84372c6a5f9	acme	ada	\N	\N	call.dispatched	done	{"call_id":"01a2c63a-00e5-73c7-ae13-90ae0e507759","tool":"draw","idempotency_key":"e9ff7aa9-6f04-8b46-af63-f884409e70ff"}
01a2c63a-013d-7654-bfb6-b758cc916cfb	2026-12-30 09:13:39.899952+00	01a2c63a-009e-74cd-b3ce-c84372c6a5f9	acme	ada	\N	\N	call.settled	done	{"call_id":"01a2c63a-00e5-73c7-ae13-90ae0e507759","tool":"draw","status":"succeeded"}
01a2c63a-0221-733b-9472-51b2d88a3570	2026-12-30 09:13:40.1284+00	01a2c63a-009e-74cd-b3ce-c84372c6a5f9	acme	ada	rex	\N	review.voted	done	{"review_id":"01a2c63a-0175-712b-a7ad-92cb9db6b328","votes":1,"approvers":2,"key_id":"01a2c639-f4fb-766f-82f8-aebb61fb231a","key_made_by":"database"}
01a2c63a-048d-73ea-9e18-73fbeb94154f	2026-12-30 09:13:40.747215+00	01a2c63a-048c-77e4-8fbd-bc184cb61046	acme	ada	ada	\N	task.submitted	done	{}
01a2c63a-0621-70e5-9b97-ef0693229cf1	2026-12-30 09:13:41.152786+00	01a2c63a-048c-77e4-8fbd-bc184cb61046	acme	ada	\N	\N	call.approved	done	{"call_id":"01a2c63a-061e-74cb-a050-a9f8d1aa7217","tool":"auto","right":"auto"}
01a2c63a-0621-70e5-9b97-ef0792500283	2026-12-30 09:13:41.152786+00	01a2c63a-048c-77e4-8fbd-bc184cb61046	acme	ada	\N	\N	call.dispatched	done	{"call_id":"01a2c63a-061e-74cb-a050-a9f8d1aa7217","tool":"auto","idempotency_key":"b4c0250f-87cf-878b-87f3-0b5a545719c0"}
01a2c63a-0642-7061-8403-9771e25c8e4e	2026-12-30 09:13:41.18577+00	01a2c63a-048c-77e4-8fbd-bc184cb61046	acme	ada	\N	\N	call.settled	done	{"call_id":"01a2c63a-061e-74cb-a050-a9f8d1aa7217","tool":"auto","status":"succeeded"}
01a2c63a-06bf-701a-b672-60df26222166	2026-12-30 09:13:41.310159+00	01a2c63a-06bf-701a-b672-60dd17e1d713	acme	ada	ada	\N	task.submitted	done	{}
01a2c63a-0717-76ce-a48d-7d4eb304d117	2026-12-30 09:13:41.398102+00	01a2c63a-0717-76ce-a48d-7d4c9789592e	acme	ada	ada	\N	task.submitted	done	{}
01a2c63a-07c6-7073-9cf3-a5906a09dd40	2026-12-30 09:13:41.572641+00	01a2c63a-07c5-75c3-912a-5891851db7d0	acme	ada	ada	\N	task.submitted	done	{}
01a2c63a-0829-7548-8cec-3872afc1f541	2026-12-30 09:13:41.671481+00	01a2c63a-0828-7586-8713-bb43dcc629b9	acme	ada	ada	\N	task.submitted	done	{}
01a2c63a-0860-718e-9459-b69b39d53e63	2026-12-30 09:13:41.724509+00	01a2c63a-085d-7016-92e1-1a7330fb15e4	acme	ada	\N	\N	task.submitted	done	{}
01a2c63a-08e2-700e-94d6-99a98b768372	2026-12-30 09:13:41.855165+00	01a2c63a-08e1-738f-9415-3e5f0bafac5a	acme	ada	ada	\N	task.submitted	done	{}
01a2c63a-0a04-7563-857c-8052b68a47a0	2026-12-30 09:13:42.147559+00	01a2c63a-0a04-7563-857c-8050b41367cd	acme	ada	ada	\N	task.submitted	done	{}
01a2c63a-0a46-76cc-afab-7b98dd49a5a7	2026-12-30 09:13:42.21404+00	01a2c63a-0a04-7563-857c-8050b41367cd	acme	ada	\N	\N	call.approved	done	{"call_id":"01a2c63a-0a44-731f-84c4-5abb19a6e1d7","tool":"auto","right":"auto"}
01a2c63a-0a46-76cc-afab-7b9946f1055a	2026-12-30 09:13:42.21404+00	01a2c63a-0a04-7563-857c-8050b41367cd	acme	ada	\N	\N	call.dispatched	done	{"call_id":"01a2c63a-0a44-731f-84c4-5abb19a6e1d7","tool":"auto","idempotency_key":"3ea6e290-7287-8b64-a29b-e350069d7873"}
01a2c63a-0ada-75f9-9f6b-12f489200cdd	2026-12-30 09:13:42.361813+00	01a2c63a-0ada-75f9-9f6b-12f22976ac8e	acme	ada	ada	\N	task.submitted	done	{}
01a2c63a-0bd3-725f-8fda-e63b0bc3777e	2026-12-30 09:13:42.610742+00	01a2c63a-0bd3-725f-8fda-e63935fdc40e	acme	ada	ada	\N	task.submitted	done	{}
01a2c63a-0bf6-75c7-8a4c-a2ed506484f1	2026-12-30 09:13:42.645037+00	01a2c63a-0bf5-7483-a8de-ded2d398e2df	acme	ada	ada	\N	task.submitted	done	{}
01a2c63a-0c37-763c-b1a1-31ba1329d330	2026-12-30 09:13:42.711099+00	01a2c63a-0bd3-725f-8fda-e63935fdc40e	acme	ada	ada	\N	task.cancel_requested	done	{}
01a2c63a-0c72-71ec-9454-4ad0b72b0412	2026-12-30 09:13:42.769267+00	01a2c63a-0bf5-7483-a8de-ded2d398e2df	acme	ada	ada	\N	task.pause_requested	done	{}
01a2c63a-0cc0-7680-abe7-d5a8fbebcfc9	2026-12-30 09:13:42.848345+00	01a2c63a-0bf5-7483-a8de-ded2d398e2df	acme	ada	rex	\N	review.closed	done	{"review_id":"01a2c63a-0c3c-72a4-9fc3-c7ea98e711de","kind":"approval","decision":"approve","key_id":"01a2c639-f4fb-766f-82f8-aebb61fb231a","key_made_by":"database"}
01a2c63a-0cc0-7680-abe7-d5a95955d7b6	2026-12-30 09:13:42.848345+00	01a2c63a-0bf5-7483-a8de-ded2d398e2df	acme	ada	rex	\N	call.approved	done	{"call_id":"01a2c63a-0c3b-7549-97ea-2d351df5f92a","tool":"pay","right":"approve","key_id":"01a2c639-f4fb-766f-82f8-aebb61fb231a","key_made_by":"database"}
01a2c63a-0cf8-733d-80eb-704cbe69fb0a	2026-12-30 09:13:42.903473+00	01a2c63a-0cf8-733d-80eb-704a5d9b619b	acme	ada	ada	\N	task.submitted	done	{}
01a2c63a-0d34-7355-bdef-8a18e98eb9a2	2026-12-30 09:13:42.964298+00	01a2c63a-0cf8-733d-80eb-704a5d9b619b	acme	ada	\N	\N	call.approved	done	{"call_id":"01a2c63a-0d2f-765e-a232-e44b91e6b9b4","tool":"auto","right":"auto"}
01a2c63a-0d34-7355-bdef-8a19351364b8	2026-12-30 09:13:42.964298+00	01a2c63a-0cf8-733d-80eb-704a5d9b619b	acme	ada	\N	\N	call.dispatched	done	{"call_id":"01a2c63a-0d2f-765e-a232-e44b91e6b9b4","tool":"auto","idempotency_key":"a4eab0fd-ef96-8154-a478-4f25ba8d15d9"}
01a2c63a-0d7b-713b-8abd-132999660fe8	2026-12-30 09:13:43.034696+00	01a2c63a-0d7b-713b-8abd-13277b987faf	acme	ada	ada	\N	task.submitted	done	{}
01a2c63a-0df3-7618-b8ba-15b1e8498375	2026-12-30 09:13:43.157912+00	01a2c63a-0d7b-713b-8abd-13277b987faf	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-0e3d-7464-8e1f-5806bfedceb9	2026-12-30 09:13:43.231713+00	01a2c63a-0cf8-733d-80eb-704a5d9b619b	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-0e7c-7244-8a42-3d66f481c514	2026-12-30 09:13:43.292509+00	01a2c63a-0bf5-7483-a8de-ded2d398e2df	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-0eb1-760a-9e96-16f770e60b99	2026-12-30 09:13:43.351228+00	01a2c63a-0bd3-725f-8fda-e63935fdc40e	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-0eee-77ca-865b-2ddd2d04eb02	2026-12-30 09:13:43.408417+00	01a2c63a-0ada-75f9-9f6b-12f22976ac8e	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-0f11-73d7-a45c-58e97215946c	2026-12-30 09:13:43.441901+00	01a2c63a-0a04-7563-857c-8050b41367cd	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-0f32-70e5-a8ec-8899ffe56383	2026-12-30 09:13:43.47773+00	01a2c63a-08e1-738f-9415-3e5f0bafac5a	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-0f95-7322-b7d7-1eca13a550ed	2026-12-30 09:13:43.573668+00	01a2c63a-085d-7016-92e1-1a7330fb15e4	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-0fa6-70f9-9b51-0edd7724d270	2026-12-30 09:13:43.590755+00	01a2c63a-0828-7586-8713-bb43dcc629b9	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-0fbd-70b0-a233-614143e87899	2026-12-30 09:13:43.616489+00	01a2c63a-07c5-75c3-912a-5891851db7d0	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-0fd8-7181-be4a-584515884cfd	2026-12-30 09:13:43.641253+00	01a2c63a-0717-76ce-a48d-7d4c9789592e	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-0ffb-77d9-9162-81490463d369	2026-12-30 09:13:43.675732+00	01a2c63a-06bf-701a-b672-60dd17e1d713	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-1025-74f4-9db6-be794608be18	2026-12-30 09:13:43.720863+00	01a2c63a-048c-77e4-8fbd-bc184cb61046	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-1049-718d-891e-e889a36bd784	2026-12-30 09:13:43.756657+00	01a2c63a-009e-74cd-b3ce-c84372c6a5f9	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-108a-7667-b673-c55dd79f38d6	2026-12-30 09:13:43.819203+00	01a2c639-ff50-7092-a363-3d1c4a6474b0	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-10a4-75c4-9b7e-691be1f39f33	2026-12-30 09:13:43.845401+00	01a2c639-fb6d-73ec-a73d-c3753af867c1	acme	ada	admin	\N	task.exported	done	{}
01a2c63a-10bd-76c9-9e7c-3238e0ffaa37	2026-12-30 09:13:43.8702+00	01a2c639-f77b-7123-af7e-5e01e6f5e28e	acme	ada	admin	\N	task.exported	done	{}
\.
COPY public.briefs (task_id, parent, key_index, tenant, owner, idempotency_key, request_digest, labels, body, is_erased) FROM stdin;
01a2c639-f77b-7123-af7e-5e01e6f5e28e	\N	0	acme	ada	\N	\N	\N	{"input":{"text":"你好","files":[{"$file":"01a2c639-f736-73ef-88c3-d7f325a79a87"}]},"traceparent":"00-01a2c639f770706894a39cce4357b1eb-94a39cce4357b1eb-00","thread":{"id":"01a2c639-f773-71f0-9e3a-304890feca0b","key":"t","turn":1}}	f
01a2c639-fb6d-73ec-a73d-c3753af867c1	\N	0	acme	ada	\N	\N	{is,is=clear,is:clear}	{"input":{},"labels":{"is":"clear"},"traceparent":"00-01a2c639fb6b70828ab308c2ffa91595-8ab308c2ffa91595-00"}	f
01a2c639-ff50-7092-a363-3d1c4a6474b0	\N	0	acme	ada	\N	\N	\N	~hIBTieAa83ghY2Mnio1+U9buD+8TfBzyb1vBWKGkJf9BaUKNZ295i7PpNG9tqWE8kgM5VVS+DI04RXy/6zyzdSLcA5WTdheBSZBlInNjaVbF5Pcdzow6lGtrzTEye+NHayZlM2ttBk0gcaLxizUx7N46rAsK305L8rpr0/AGnTytnQ+Rqh5xMQERDn+X6mwFRuv1qq9uVflSZH8jRvxVBZZctbpIPzluTuf8YGxDtP17uneZUR57/7SypqdtoQdgwPicxKNwPjEwHt9RMq1R3+WH0qkTbv9sFUf4Uziuh3m7Tt/sS2v46YhcUpiAV2A2lL19S/3HiwGeQKlhLsuQOQL818hu+0A5~1~	f
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	\N	0	acme	ada	\N	\N	{is,is=sealed,is:sealed}	~YQcSsJc4KNV1cNQr/Xy4ikuOjYnTnYFUHRGVytjB62RCoL9bW0+ulvQ6+1og2IbU5P73rhKTDsaoPvttCHDI3m9siH1YIqF+Ry4B8OP4GLrrv8d+n6TbT9rnl8JFUjSBVtubIdh3YElfcuFY1cdTWnNSAQcDT8IrQQ+O+5U0VhS5MmrjpjMtl9S2MIst~1~	f
01a2c63a-048c-77e4-8fbd-bc184cb61046	\N	0	acme	ada	\N	\N	{is,is=succeeded,is:succeeded}	~+RI+ta7NFhNUhN9N+y8Jjxc9I7lcag058k6FaEmkOjYrRnjvMYcDC+UV+HshsncZYYOjsZwD+GjmX/Z0VQxVZ0rJ7HfgK2Y+H4S38QtFj1tY1CZqKL86wBgbHhQwHFJ5Pc5CHchR24WRAafhbnjchd11qtJSPw3PzFQwGmr8W1IgupiKHvPmHCZL/3U+07YNcAWSVHa/l89vbIeTDoRK9O2pGkuGYwkDcld20HvbZ3nguKEaxeRL0nz2i/gG3Tqxx5+iyv/GlugJselsxr0RvptnaAIZqHX9TeFN6VDyMSMcNbB8yf+iQppw7HCnsMh2TOgxqGjoJpujmiohlSaPQqX1Lk0vE1osGhsblAwfQ6sqSZnYih/PnwqyI3Wc~1~	f
01a2c63a-06bf-701a-b672-60dd17e1d713	\N	0	acme	ada	\N	\N	{is,is=failed,is:failed}	~8Ywx5ZI9VkdzS+1N2lGiq+zmtPk3vMsVWFBVe7n0clzWL0DnXDl0XQ2j2Ie1ZQ/sGoyGAU5FbS04UDOj1BL1fV1xF+gPW6nwqiscxkrzNXQBRF0XRa75Uxxk0KsytzJppoRIR/FYo/dtuCY44lJPqBiQWTgzz8To0scYC36nGEuVcBV8yIztF4RWN418y3hwdN8GZ+bb2k9mubNk2A1OquawyvCblnCgsKJn0dVTEuZLu13enQ~1~	f
01a2c63a-0717-76ce-a48d-7d4c9789592e	\N	0	acme	ada	\N	\N	{is,is=refused,is:refused}	~I48DvDFP786K+eGHdfqCqiwbiRHVBlsZWrBEdsEjlmFzTAx0HnMov7yj6cgVfH4FbMXQat0Fx9uVl/jO+TwjtyyB1kjrF7gwcXnfHwO8h6lGq9RLAQD3fNUdZo2f4UC0TmMvdX+LRyMoWNEDeIYGm5v5+X7fyn2wtQxXJWjBiod1zwiuKnGqo2xdtK1Q7I97kxbgxfovhTaaYrW2pIjiry+eFwd6ksofE3lGtAoS3g9fVciyvFN8XA~1~	f
01a2c63a-07c5-75c3-912a-5891851db7d0	\N	0	acme	ada	\N	\N	{is,is=listening,is:listening}	~RycjyWF/jNsNWJL3FHEWVCiE4Tir7tXptv4y0mzE0m2xeWm2pBADtwy4UtsvIJCqKqSGHJk+bx93NGVwFtmJVGcQRzuK8GLvxbfesZ15Kcddg3dsSQd4rRaLJ/FZoHSRSE0EqmevZj6juxvODvE0NNNSrQLjWOHIALX2C9M7XQvbaIPo34rJH4w9bEakewBlUmySI9LQewOhD0iGMWBm/7FdbJAHJzEYuC3BYZjoqV7sy4snw1AZPwTgJ5J2~1~	f
01a2c63a-0828-7586-8713-bb43dcc629b9	\N	0	acme	ada	\N	\N	{is,is=parent,is:parent}	~HMZMTfb5U8BcruBZz7F70eybrEf2SG+zeh/fEfJwnq4je0yXmVLmBHePu88otpiHLNKkH3IsFFMigzZLO1eCMvtYcbQIFibUyYsxdeP5v8v0hh/aXTL8Z4PJWGuh9ZiiaAZUq+c0yWViID0Nl7VsFhdE2/UXOnZNyZsW6iGBfCCl2HtWZm4csNAGwtE0Ks759gvyUiBTCjv2kUzgDE3CmX/hI4JwBSCZiOOrHu7XHheyddo6ELdS5t0c4UB6nvCO5jl9alC7QKHYITM+y0suxMMzk4cpoANa1yojyCuIqw3FFrijujLPvcaAbAtW/SSS040BsUAUyoywogAevb/ogq+4LyVTBXQHpA~1~	f
01a2c63a-085d-7016-92e1-1a7330fb15e4	01a2c63a-0828-7586-8713-bb43dcc629b9	0	acme	ada	\N	\N	{is,is=parent,is:parent}	~n74C0424j9fHC+PU4NL/XQZ+4uFLOOYjSD57J41Jq99DeZ7lxTkueFgwxcUwunvUPXJyHEQErqK3zsnSn7EWwMG/ZBnLdTU7+i3xkBWS4KuJ6Sa+ieldO5DEMj8kQndd127QWaA0aASneZGbm5VV0HnXJENMSt5xaW9WmNvrn41OUoMAghZ2s01wBM1YHtzeB3rnJE5ZUODO9xghI1MPXGxlQqDMeM9P6zRUBnVqn1Bt+oNxmvu65yfVWhU5JKOKP8XDYIjuwldiC2RMuA~1~	f
01a2c63a-08e1-738f-9415-3e5f0bafac5a	\N	0	acme	ada	\N	\N	{is,is=unapproved,is:unapproved}	~uZ5FwPDG6bdWarZpKe7i/tw3kM6KK7o/eI/fEC8d8KUJ4J4oDXEC2jed9hOIXuebd1dDCONlMuP53K5gb0mjnFreBlQdVYg5ztKWgOEW75HakvWi+/Rzpiq/z/kb9AbZt46qbBsTxNuFV4JVpiUv/58nJtkWWaloIO/3jmz+dUBgCasxpuNiMWOXMdaWUtVxAqz3VB43sxonAzuLn0K8suwHkily9Dqti86L/3gCs7i4eATeOzBCmPT7MHruQjX8NBYV5a5ReS5F3tPmBJPDbME1VvMYOKComO7q+6M6~1~	f
01a2c63a-0a04-7563-857c-8050b41367cd	\N	0	acme	ada	\N	\N	{is,is=uncertain,is:uncertain}	~w404i0AGsmK0PiQUYEn8Q+9ajeYGjKJaGOne3N025pjm8nbh/m2dnuwm664a2EWDIUjyWmJQNgbGL6XQk28JiZ1+AnkjQjVhN6VnyAx/kimsQniSalc3Vh85EwRdIQlcehz3TRx1VlwtJ/RX/RRtL78J0Ad9I4BkJEB7acebMaU87Dp/g+uLSkRGbTrQvQabEPSghatJz5T055pn6ijch1QoJ/LN4+rwkbNlKIQxO+e7VPAqcRzWMGM6Xx+24rtYxLch7XNfHqzb/b0KvZH6QsYjfA9Asf0lYzAP7TfW~1~	f
01a2c63a-0ada-75f9-9f6b-12f22976ac8e	\N	0	acme	ada	\N	\N	{is,is=handed-off,is:handed-off}	~fPLP9mmHaawBH7wht4yIxOxQDAISWKZg2cvIun+NEgwYufiYgoqkf63dlMwbw3PHQiRicjYCTeKTgrVIVnfIY2lhDDwhnMizLiXLPnK8AdHv/Pt43tXIjhdrE8AccdsVjP/b6X0UvBAWUhfJvgL5CU4BxJ5PRkalm6WjtQ3OhB+T20qgdhORtl7qV2ZiLoDErbpaLqhZknsXFx/JZ2sB7W4bOZ81f9L2Ppn4l5kku2ZwnqAkq4XDvcsEIzV/oQ~1~	f
01a2c63a-0bd3-725f-8fda-e63935fdc40e	\N	0	acme	ada	\N	\N	{is,is=cancelled,is:cancelled}	~XqPzWzpQCONYJ6GvttxNjN+3zIEP8EN5nnHbU9Bmdx0Z+sfKkU9dPsQaqCXZjJYDb2NnP/8ffy4BnAC1ej7zJz93nj0WchbvzTP0+g3csvE6orgOcQU33QIK2tI3AVm2GXBnOpx62JpKV9bcMacF3VyCVeNlNz5B66CZuVQsIDEvbM4Y+9AoTsQekZ6VZASdkMlYKYTfITaUAXe0CEa/v67WYZqnwnZkyH4MvaqPvJvyKwWu9K8W6Mm2fyIA~1~	f
01a2c63a-0bf5-7483-a8de-ded2d398e2df	\N	0	acme	ada	\N	\N	{is,is=paused,is:paused}	~yb74cU7CRMSMHk8KGvG8gas45U9wd/H/dMFRje2mTaIQ7TqUWwC8+6YobI6QzBejOgaJfW/NVfkFULsAk73MM8G8Q0BO6VOc7gOsMYADqIZL1N4AQOuOlQLObhS/6e7g8BUKOktq2R2+NiDmkvbXp4HJgl/yX3fFrTkDWttIZWcD60Fi6SXKeAOBeaaiiMWd483ueu7jSX7pgtNZtfDsBBrQz1UdMEE9una9z4CTm3zCvBLL6Fp8VUYhOJ152DUAXK5n72neQrU7J6giOUHM8tDLr7xvN6yZTlE~1~	f
01a2c63a-0cf8-733d-80eb-704a5d9b619b	\N	0	acme	ada	\N	\N	{is,is=running,is:running}	~DY5tu4RAxeXMsaBi5oRYRxFpWKKlCyoXVCH4U8C1rrgxUp5sZW0/pmRfr/TA6rv5vphD7igyLlUZfR6x9rH/9pIacx4dhYBzLVMKWo/1U9JTvMouLIG97bIi4jEeggFCDAJBVTZ8licc/nr1k26wtjP3dRycImZuQLzNpUvfNMHdPfTlyojOCEd+Nj6W8OTugouv8R5ofyg6WCAy3YV5fOI0QTrgLMwrFyb2OZ+8VIMzOjdxZt/k5bUcpankML9p5uy4Xic7wdzFrbny14hHmkEY25fLXnEGZ/mpvA~1~	f
01a2c63a-0d7b-713b-8abd-13277b987faf	\N	0	acme	ada	\N	\N	{is,is=queued,is:queued}	~9QQHTzqCI7tbq8y69mnFJtT/onCpUdEMM7lgCIJThRmLcax5GUDOmPLW831Q8oaNzk8bZh9smEq8kKFlhKagd1DS5Cc6ntHNxzyglf1x4iFE4X3NCPIoabIdLebcr+K036KBmtP4MQxwGIO0q2BJZ8Lpb4HpPnKYeEkBtG2iw4LWlUrvWj4ORxB9bOS7JmvMM8mi/CgZ7T1N0ALVsIfI/mYBDfWg1SjkC4hL5Bl3kzsBMI4BixNpHtb10Gpe90FLaI/S4LOrGnw8s7O0R+1t0DQbb0MHvONbzNGd~1~	f
\.
COPY public.business_keys (tenant, tool, digest, task_id, call_id, arguments_digest, outcome, expires_at, owner) FROM stdin;
acme	auto	kb37d02bd5be131353377dc08c83307ea19f0605f260917cb09a15fe11841a744	01a2c63a-048c-77e4-8fbd-bc184cb61046	01a2c63a-061e-74cb-a050-a9f8d1aa7217	~7SyTP9yAcuDpRpriIqZ9ouozZ29C8hDM6pwm0Te2zg2wNBBRB8Sn38KGTrAYFGdnnQHoo1QU+u9VQPvDTLhvNv8cXVcpGtDMT7yGv8dfmzovRq+YSbUiUN8qloCJ8x54~1~	{"status":"succeeded",~O5YDr3jAH6SfN6VpgmfM/J0N9KLH9JRYwc5+K8rj+A5qZk6WP/GpLJ6JNseKIF8DctZhV8t+WFWhBxn2PEPQ87PvjUR7hKhnyco8dNpf0Q~1~	\N	\N
acme	auto	k3c4ba4b960172978a01cb5e8840f953c203120aa650c57a4e272041c008a3546	01a2c63a-0a04-7563-857c-8050b41367cd	01a2c63a-0a44-731f-84c4-5abb19a6e1d7	~Sojs4+9P6YROjbQje5nGs0xPFkpfYX+lXffHDZU5rGa4H4jJ9a9znnXJ8ywygFUhl6IW4WYfnRQdMNqvH5w+jg6fLzS7FTxLzaneqAN9GQbufoPE29g7BqPwXossJnY3~1~	\N	\N	\N
acme	auto	kfa9ea5a4f79d7d0814df3ef0c4fcb7c388ff517b98d99531b9c586a8a5db24a0	01a2c63a-0cf8-733d-80eb-704a5d9b619b	01a2c63a-0d2f-765e-a232-e44b91e6b9b4	~AHkdXlTciGgGb3JuBryj0KY5vV9nsgmDyyT+EyiIIYVPH20EAmlXuHtZCMfQ6ST8MO6RDCXVEfz7eblQjQDBhE9NvPqf3eJ6dCq/94t8VOW96SzIHBcASwHXAwAzXmPi~1~	\N	\N	\N
\.
COPY public.calls (task_id, step, "position", tenant, state, tool, idempotency_key, body) FROM stdin;
01a2c639-fb6d-73ec-a73d-c3753af867c1	1	0	acme	succeeded	draw	9d58d164-d33b-8574-b267-627de218bf0f	{"id":"01a2c639-fbc8-750b-b81f-b9adf3d4753a","step":1,"position":0,"tool":"draw","arguments":{},"life":{"state":"succeeded","version":5,"revision":1},"admitted":{"tool_version":1,"risk":"R2"},"plan":{"hash":"2fbd5cb4d0dd9e9d42780589c2ede4a281f31045ab23275cae1de6f4d33647d8","target":"POST http://world.invalid/draw","impact":null,"business_key":null},"approval":{"by":null,"right":"auto","revision":1,"plan_hash":"2fbd5cb4d0dd9e9d42780589c2ede4a281f31045ab23275cae1de6f4d33647d8","at":"2026-12-30T09:13:38.504349Z","expires_at":"2026-12-31T09:13:38.504349Z","note":null},"sent":{"idempotency_key":"9d58d164-d33b-8574-b267-627de218bf0f","first_at":"2026-12-30T09:13:38.505205Z","last_at":"2026-12-30T09:13:38.505205Z","last_error":null,"lookup":null},"attempts":1,"outcome":{"status":"succeeded","result":{"id":1,"got":{}}},"proposed_at":"2026-12-30T09:13:38.504349Z","settled_at":"2026-12-30T09:13:38.583756Z"}
01a2c639-fb6d-73ec-a73d-c3753af867c1	2	0	acme	awaiting_review	large	\N	{"id":"01a2c639-fc4a-7489-af86-a1525e4e882d","step":2,"position":0,"tool":"large","arguments":{},"life":{"state":"awaiting_review","version":2,"revision":1},"admitted":{"tool_version":1,"risk":"R3"},"plan":{"hash":"bba880df72b9115dfb996f4354fd0dd8faad2dafc00568df6ba22b6a6162f808","target":"POST http://world.invalid/large","impact":null,"business_key":null},"proposed_at":"2026-12-30T09:13:38.633313Z"}
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	1	0	acme	succeeded	draw	e9ff7aa9-6f04-8b46-af63-f884409e70ff	{"id":"01a2c63a-00e5-73c7-ae13-90ae0e507759","plan":{"hash":~JZsoC1IIWQ6hZ1fq3DEf01Q+C7gGejdGibUH29ONW3jyGVcp4mGEEZhIivw7yefb3GkXDKnvCLzNb4QYbqj/RdaE07XhgNG1b8uuqiKrwZf214vcZa4+Q7gfcTp9tw397wV47gD8NAibh83m0dzz2bQOWM2IsPBj8Mq0Ntta2m4Yvs4LshTRlSLJzYW10tFahWHiI9iJ4Awsg7TiABnQoYIvXcxqJr+FmrSpnGDkMfRuA9K4mWycUyKFd3WrRb+vRsaM9FORoPc2EcKpUBa9+L4uSVCr3BaYQXcpvwk92oA2LUldi6Bbjm8F1jizm4DzuQdLpuGw2nrV/C3G0XeWknp51bSl6YmUH5AQ0Yx4+yvZlzU4RpdURxavi1RjmYIeJ0OLoPtsGzwmihUcJ7dhdaQ9LgbuKckSHJU31mIyM8WOLmruLHedJqQLOogCV+KuU7/Oqm2YRwK+YrCUyKSjIjKIC03ieFuJ40PXb07qVrvXRt1FbGqWBcNIj8sUhQsIQBKOYIrI+XuRvoSyShK6AHHpCO8rNeLSD+43lxmGXgRlfp8vTKDfJAtkvpYyyJeHhRTKhFrehL7uIcdz/nP3ZYmOuGo9jrw9l6qcTadIOQ7Vs/6GN0kOfeQzvh8m1TDQbbYQjFi6kHTaK1nifq0Jg7xSzTn4biJm1dQP5wLmpH0+4mldDYMS2oCobTv/sSgyCmcYuywAlljEwz2nPd8d68GQd0VwckK0kkfnDTdeNgIhNrssTNqAQ/Rxxmb905bqXFd82qQ9K8nA65MCQJ4TiM4BP7PzGPXKRS0NlSObTnlP/y4jyJJs5AsZ00cY1kMtScYB5EjJEStCJKU1ZwHDjSkXsaTyHPsMwaKTM7SUK/AvfDzj9c516jDUaqh8MUq87wX+wgTt4MEePdN10FiBfL3LqnwhiCmjWJkAQ0J6AMb7YHucmZTKR2PFjo+2T7eNb3H0a+4ngvJibQK1rm7CZV0DdDdX9iaWSJMGpk9h3hdtTsYnlWCEJLJQFNVOZyYZMT/mAusH/sxxTonY9PTJXMHC/wBuwlKUmqVWFZca7nCLVrR6uDXI8iKjL3kq5c5uGcg8R/h1iK5YqTCTdg5/OW8yXBITHtg6Yr60lBD7L7ifkCLnoL/in2e+qX3DMJzhKWNKYdxk1tILGe4t6DXatupcdmCrJa/pwIw6AKB+GCxPvtw+lF0ehKdgQj/yCnZv8zj91KvZRW8syqZUWC6Kp7W3+aQ/eIEA6tpu11Hk~1~
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	2	0	acme	awaiting_review	large	\N	{"id":"01a2c63a-0174-765f-86db-47810673f6ca","plan":{"hash":~Tn/eVLksHWJyI4F9FjQMeZVxJ9aZdgIR9Aw4mKm6lXv7fVeuz2a7KEhVcm9+IV87PojxYqAYzKGb8r3hq/QI9o3qh+ZP8Ups+6d1g/zlcXHdY7OXBk61fw8Ld7vEvfxPZVl+1KAcnZ2dzmdv+jtjon1CKxap4avXM87q4DvobcWTN4RA0+oXl7q9GgpUkUh1wcU2JF4cxfPfpV0/jzO5bFegWkwIzkis5k8q3Npc0e1xWq4TDX7Cd6Kaohxa1mAai9kO/1kHakFat9k0z2+/Yc4tc4YfnNa332rfQ9IFPiHfmYaayau/ZDudGznXOB1ZtfUmsBnkxuF6VxMrR5fljsONdTu1nU0NEfLGpcm5aqUgF3t4fE0ROQEbXJ+bpVwH+HeEMIe6xzZ6oXTMWtOJjkYwTXp3iGbKut1tWMzyv8D8Rwn6KRbwj6HIEzw7nniGKmfyuAHuOiNNHkMzvn7bSk1ecQxWJj+1p2Mec0MMmRi11HEJA5RgkSRPqbxLEbw5unKbfOysnoExnWmIWUFA5mRFYY4zJTtx0Qvv3tiR3taVIbCBkh4Cz2G3jrNK6AAzccQT~1~
01a2c63a-048c-77e4-8fbd-bc184cb61046	1	0	acme	succeeded	read	\N	{"id":"01a2c63a-059b-72ef-b5bd-97d0e3e1ff98",~LNpdjt8C4CqphnRR70DJPUB4kuZ3nFPtPrI7XvjeR2plG3C//48yTxn0g7MvzPdFXbPwY1JDdixzyY3tsXteuIpJXmzPEjQENXLu3i136VBD3kJ8eqVAkkx7amXXbQncGn7BeZtblZyfijNF/0b22PLOyf3J9XISo4mmZXfRxvl2s+3QhgDdYCQ8CwMSwL3yzoyh8Qaprlo62prkcLa38B2uw7xGqKhPXZy+QlqfjpOGXWuGP/Rj3yB7gIHm6YOcoYV/hKVLTMBpVd4uRciFU+bNw97eyeidMj94wT44wgsYPV0fDvArpnseLr49WRgliUpblqLisf3KmnTsbuLjvOuDVRX0CVSLZISVPUkbIRl2oCY7gGptQubRn47FpJZ1DUaS+XBoqHirq4QzWm7U1Gey4s04NstzPxps/mZHEFJ19r+vPuJp3xtt/oMkr399Qth5LBE7rhSKmJnRfuD//WV4mUkKoOaOMSIzbjfkaHnOWPf9L+ajWFbuoCICe4kUbA0~1~
01a2c63a-048c-77e4-8fbd-bc184cb61046	2	0	acme	succeeded	auto	b4c0250f-87cf-878b-87f3-0b5a545719c0	{"id":"01a2c63a-061e-74cb-a050-a9f8d1aa7217","plan":{"hash":~zyDWe+5XqN1BP7lTxeSTi05HrH10GhSeElWGPqtHPt0lX6JNBf0mo7XsPF4iGgbiywFi8hBI7nAjuiwWVVBhFXcHiwipPTol8NoLY6/Ik/FvX4AqcQBBmnqg8EYi/74Zc50eNCz7Hot8WVHXYf/4gHiJXbDKfoejg6PqF/9KS2DkcnKFdlaX2KIONahWmleK7b0D+YUxrqqBoCaQPsOmD/kZixtuTxuPvKhEewyPg8ucVkvqI5U0cNGbN/2BR0pYgM5FMMUqdilxJ0IbgfWANEx0e/NhVdWLGMN0zhzFnELmCWjC5dB0Y4Dk8sIYbk2nbZn4SNWoD9TpNyXBscbFMBdJdOEjxxoCy8mc43+UFEvAam7kx+zSyVx599c9asXCwolZ9hdwu8HIfx/bSd7uq9RX2ISDuzLaNMPUI1OpLzX0C/f6ts3X96TkjLrau20gKQjXTgZ8RUw6EkTVLVwpHnfVsVm4j7PX0x9prnGq/3YJqTh7AOxJl+i3io18xbEl2dAc+AhkkYmPZ/6CnJ/82zPPZnuXE3BcPVRu1PI95llhhK9Y+6pAzGIcagzoz0LA635HBOWgi85gL50SLGea9JOW66uwlMWXuWg8MQrjrczX0GIwj/+OFcm9SvnnPdXH2ngeU8JdzR+fyCCNW3JKQwxJLg6JTOp2wzhg/la28QaPpXO8uDzXrgIoXXR8A3lzTrDtwc3cwCjNu9ZWi3k+v10LkWWXE5nSBDkxTignQon/Oukzv5/f+BfMcsYn+tA2OwbuYQBeyGADj/Hycwy1Pb5LnK+cZWAYZY0sdny2+Wnl2/SWfrBgp3xYCwIK6eXc60LT3AOOaHOkftNjXhmKlbWtWUCqQ5E6IxduqhIEr3A/sKeN91U0Uyh4r7Gxnr5XwAhzk6LYO6Gvl8nrfe8my6cZpQ7JBW2rrlAlhOP6b2kfHv8TQFp64xep1AUkpijRzMSqUvH8sUCYFJKU5N6UOVlLeQKYvDI9MCMgG0OVMbjaHJW68HNBqdPmTQL48wkdd7CfhDUyUvqiIKjIO0U5QCB5N7whPgux7oR1zUP0q/4Cowk7nLEnwdR7iUm1g7yZXbs7iuFZXYyf47dq75Ukq7mH/bxNN6JBj5i9xos8ZeKGUfPjFn+p/LJ6wNG2XcTjKYCfQVzYECLzYyeh+q4cZ7QDF3m1Oo+h1YIq6jQN9K88GZnUrt5VEOrfGWPQKOCZTXhi+kp85MENnwHOJkOkw5WcXDsiSI3MUnm4BkiWR37xFsPx67mo9xCleYtcVae8yoE9qoEyGXRtKE0qe1zRe1QGS8yBewHe9VQy+KVMGH5MgnAIt8xcfbmGnNEF7To~1~
01a2c63a-08e1-738f-9415-3e5f0bafac5a	1	0	acme	awaiting_review	pay	\N	{"id":"01a2c63a-09b2-74ef-82cc-f71e8d0f45e4","plan":{"hash":~jx7xK6Hsk02ymORz8EiONKwjrWzaP8VBwhJIpcsdVfjUp+Ns7TEL3SfZVQBKgvq70vlfTm4RpGrwpjtd1YP3qVGXYuWYHR7RjBPSHKEcnxkUuoZjPldiYrjfUrFYCFd+ztOJ6CIk+HMLcty6whiZN7DNFh9emX/GbC7MDEZSClpqkuulWiq9hRd534bSIXc1kmSnEfp6b4g05blYbX8yQLKKPoqpTdRGKR7JKlfn9uQdy5m2X44ky/YMxF2mPCuj0T1MkHWChNuq816j4sygzrLJEmnYPizzhlhidUw5FSu2bW58TlbAJOhYtPLzwDBW/H07BOaHZaEFjP1jLcx55petLergO+ODDSOxAe695lahRghqg5zx4FgvJAI1c8rSJ6uHRkigLpIOCT/ODEnz/P0qVTdOpcGnZ47IGbu2eqr5QOGjngnM/WUqL/Tj3a07lOwP2vKZPhIcxA1PtXTSHKYaq9oTEuYYnoPvbXYrPvVJaHlQgkud6f+i+/r63sUW1Blw0XsUUinrMUs5Nra/nsnJjyZIbzl69vwwogtj3pxwTlfQqLlXpmeF2fVyAx7SQath5A~1~
01a2c63a-0a04-7563-857c-8050b41367cd	1	0	acme	reconciling	auto	3ea6e290-7287-8b64-a29b-e350069d7873	{"id":"01a2c63a-0a44-731f-84c4-5abb19a6e1d7","plan":{"hash":~v1ZIf0QsjU0u8a+9k7I67rs034K0nrI3Z2my4wMNMXHmTfsaJC9KObIHIN1x14KnOYoLQoUR9mK9TEW5R8AaEuD169wUv5HrhcqGz8v2yCW5SGAUBLQMKvUwWYIEPhRgSVFBYbpsTLAGf94MSTde7ADVKaGYMRvr3tQLe//d+nc9Nvbfjr7tbITMw1AqFgmz4jYxWIIatGU032rGpxnHmsz0jPP8rx7MKwf1lrw2DcrCwoSWGWRY/ylj6nSfMTKIIrD6GMXyaRx68xZA7n2WeTFQmcIHNKjH4pZaI2nww1mGTsuxR7fFGdfSt8LzYh3IGAU52RXlvEqIh/PuQpNUQaHMPclQOHQkPmYfLQSE66+0q3bfco1eJsvvnox0hRr0W8qoVYQWCL6PuBzZD8RIUb21TkoLsSu14C8W2JZ1jmfIesp6h5O1POoFie5VGJ8q310IvZseqtifw8cJe0YS2jxpua7XNkTOwh0fzaqVXQY8tFPcNyArNQXzYmVAHpSHj575KH6BR0I5aCHzzE/PbHVseabaSbLBrL1NhEZ0LDXIp4vMS0Jp7fgKWi1sBLXUx95atac8utHtz+QC2nJ8MLK6e5gT/8NjN/BzJbEUc3ozAcHVDlhIkEG6Hf6Rtaruat7pkE9/2C+zjjqXT3pQVbGGjPPMNyJGHHorgIB0duU7M1czpBnR3MIzr2L+9WaldPwgC4gmncrNdrXuLH76m91K3NkRsQgN0G6EDAIdLWGznAg89zt8B3k6nVFAfifn6yxnCkr5t6ZMXXCjKl2cIb010/mW55Op7BR/Wkw2mBbNeVjbSuAPmDqReZl2PvE6T2agTHfO1zwp6Hw7uNtVPRqoGkMbYQs29tELtjZ5KNyHSz/6ToxdIpFH6j7cFQOXcAPudT6ikcCyWQheUd3oTme02stMvr74SQmoE2GOngtIUHZwaU2xqe5Y2lI4nLem8PLp9K17lLeKqAIJlKVLDTujSbsHSHvDptanzgxCRYRlbdVOOCKnsDXD6Nn7RlJsQHp9/0gMDf7awKjNfctKShjPmQgDFD4i8RG3wzNXpNQspTqsAT1oMVR7C2GAJw2rMChGWg8NLeqtL7KKWQ9UGbGBpQDDGTgNVIlqeHQlcCqzauVx4StozOdpyc/2aR7wD/Zi9pTJv69oxDhQ97vnlFhL6oDCTIC7XtzevL1LB3Xb6k+BZa2RIqdRyfJyhCLgOo2rEY4P+vecKSbGaIsdzYCKr3UHkgTeRDumKxZGOQWokbX532h2DkriOKJQYswkjKt1khTUUdGRVHOMnZi0od6FT+ULeeVFUyRlO1Dv99R2oZlYbWkh7SaxOZBFi7Raqfy4z8pTRmNcKk5ehWEfls+Mdo7h2E9yjpi12E/CmriayGIxHVbSk4tW1dAKWx9ufZenurSywmpSBho~1~
01a2c63a-0bf5-7483-a8de-ded2d398e2df	1	0	acme	ready	pay	\N	{"id":"01a2c63a-0c3b-7549-97ea-2d351df5f92a","plan":{"hash":~pYfAa6aAwNJzEX/UoHkQLkfgiuIZqkd6B6dJRHDRd/agq3RAfz38mI6Ys7COSGGr7tscIP0B1vX0x3nnFprH8Pp0qKfvubGjmx8AKwFsAKCzYTv3zRgwJoGh8Egr/rY0yWmI09dxZyN/1rX+LxQGuOycMFR4sPUypIDNhBOawM6ARIh9ij0n98LMkRLaLgqNAK5Kg70tsV6Hjg/uwKo3+rbf3D5tBWOVVZq2kG9kV2d1qHHjCxBlQL3ZKiy7dTLl0ppLQQZgxyNF5coG9NFjoXjPfSRMrp5nXYD06ALplmEpG86+iQH1q41g+uCcbS3Ed7cksb7gUNprErfO2L6hc7Rmn1UHXKTWHYwNII2nFr/g8hJKJZqiBI8RMjgA5wTVxvjn+ldeSnuIkL0sukA8NxnQUIO6AGf+AzzgycTwcrGDf1Ru0Vf8FPm8Lr27JABjs+SK6YnqxnahCIv6+4/RM9FrkUec6BsmmXnqx09Ltxwqh51VrgexXBb7c/6DmQaLU8TC2D8xhmgTbvYbNmecxOt5BuqZAN0MRLUutYUj/miuinL7kfM0l+8HSJKWgX7wRUaWpj/vdMi3SyPwPr66yvuqPi8YC3bryHpyj7FttzMq41ique8HQxd1fg1TyJsKEQzrf6NLobU7ZO3oYJJADzQyhekqpTnPXCQapAruFQndOgWv0Glko78IpGZ9EZQA0oMBfZu+cwhXG3WfJZxymSbTvqTI67uOvqJRnUkuyIX+Pu1gIf1KevBaVd9htHvd22V2KXuQUy3/5d7D3PlzDzvtp2TeZjYvm2Pcd4CTrOQ2riZEOmu8IM+Y0vO1N4SUacUoGpzoSTXm0GaE4+NlkvHtE5k+rYI8vByzMOcaxGsUzRU~1~
01a2c63a-0cf8-733d-80eb-704a5d9b619b	1	0	acme	running	auto	a4eab0fd-ef96-8154-a478-4f25ba8d15d9	{"id":"01a2c63a-0d2f-765e-a232-e44b91e6b9b4","plan":{"hash":~S/2jWJApWCazBtr+W1pMspCdKyLsq54JlJLLziIqEJEV7Awit+ijdqy2m7gxd2flLDJmAMfPymTlNorBwiO0RshWkQy4qEYA1LLcSa/aORF6cughwc0GqP1dpDjB8lFIllYwCggdr23EoP+p2OUTWuhdodsOII334GkktZo2zkcqGx2tFvVcXLTUi/bp40m/Nxodj0ET8d4qLgFoiTynKd+q8WwG7jAWBGSxzEnlaZE/nBxjxUzGDf/XSsT1s1aJFqL3v2YgcVwt2jGWFfb2Vf9T44toGUI1t8Dg5yuKdryAiMETEOj62PttPi9DuS1kLQPcvbwqmq/k6vbynTyfBQVhT2uIV/ZH3gX3ynML3ie8wrQFqxvIzA1zd+bJXE3kQSIRHgIrUgyD8kAKypY5rlHjwGrgE9vWAGicUUEHbmoxVXjScazvVRB2sKzXx9h5PbhYcOXepqku9PLA+K732ftVHD4Tr2L7FXKJAF2SDNTuHA7XhPV9TYQvPaUTPETQLHNzW8W3tC2xSvyVI0GxRXoMFbGPLwauOW0I8CDyUH4ouMSfvL9XPL9LJBbaA9mcCDTEYcXPLWYGXTgdZWRvmFR+pbAUTcyG3pMVxYE8Ge//MDdJFvCOtxBmWAIFm1XVbqwq1WfZNWRMPzt1XREjp0WvHBir4+TvGIyH0nOK6OO4WlX0m/WVZwBhao+PRtKIfMRgLsNlKQbblgCBk4sVFvDt+1XqAyHFW48pQEdE23zG6tr0Xq3UiqDthiZx4A+9oIKHFOGv8rVyeyaYm/6wr7sX31rio9E7mH36tTXtldDdEKnu3tCHVZp5O2uH24qc2LFto2fM/SBJnEekco7ojGRCVKaNrgg+NAxsm+gmz+JRMSm1IlPYCFHsP8Hdt7h3nw43IlGP82bQK1qbJORYYwAIpZF007mYX4FtIkEzdzGefTjhXnpOUa1Y9qkDzb7ONW1QnOTTpe9bpCFHKGtH9DayLwuX9xhmGUzfInVE0zSxo0Y/3fs5W849ZPZKEpd6W+BBxEWl75+gZAN7zFImMDB2kl50TQG3A3VxdwptPLEmOd5Im9TW7KsfHYq4Xl1w6I3KGYj5wFNvM3JSvLtIV9qwRVJ5XIgS3x+W+F8ESsYmrz8KKIdy+wunwqg3gQFYfmXbCrLC9sIk1gSPAylan+MHJvsCUz9exFxiG0Olbwuj4I8KRhP2JA~1~
\.
COPY public.catalog (only_row, generation, public_url, is_url_stated, callback_key, data_key) FROM stdin;
t	6	http://127.0.0.1:34419/	f	\\x10b73cc6f22b4b88940d43be8dae052ba079eda40f52437cbd4f431aed897d3f	1
\.
COPY public.circuits (destination, opened_at, closed_at, cause, probe_at, write_probe_at, woken_at, last_tenant) FROM stdin;
\.
COPY public.compatibility (only_row, oldest_format) FROM stdin;
t	2
\.
COPY public.counts (tenant, owner, span, start, agent, latency, ended, succeeded, calls, failed_calls, unpriced, cost, root_cost, tasks, interventions) FROM stdin;
\.
COPY public.data_keys (number, wrapped_by, wrapped) FROM stdin;
0	657ff0b152a6dc8e	\\xe50b502c0320439fd7e4544ec0ce1fc1256e40e644e462f50fae57fcf4d8551661371848d89b0f397abe8750e0f8f530744f93601e397002458dd7beeef690bc
1	657ff0b152a6dc8e	\\xbe1f412cfe49807decfa022214459dfbeb225e2b077dfdfd066722bde8f9c0cb448dec8163fa3fa41449a267cd78c74da1562c4e73cb295bd630ae4f7c0f143d
\.
COPY public.definitions (kind, name, version, generation, body, applied_by, applied_at) FROM stdin;
tool	auto	1	3	{"description":"","risk":"R2","owner":null,"permission":null,"parameters":null,"allow":null,"approval":{"permission":null,"expires":"1d","impact":null,"auto":"true"},"http":{"method":null,"url":"http://world.invalid/auto","headers":{},"encoding":null,"body":null},"mcp":null,"signing_secret":null,"timeout":"30s","retry":{"initial":"1s","max":"5m"},"result":{"keep":null,"mask":[],"schema":null,"max_bytes":65536},"idempotent":false,"key_lifetime":"1h","lookup":null,"business_key":"args.n","business_key_ttl":null,"repeatable":false,"compensate":null,"cost":null,"rate_limit":null,"max_concurrency":null,"disabled":false}	acme/admin	2026-12-30 09:13:36.837008+00
tool	pay	1	3	{"description":"","risk":"R3","owner":null,"permission":null,"parameters":null,"allow":null,"approval":{"permission":"approve","expires":"36500d","impact":null,"auto":null},"http":{"method":null,"url":"http://world.invalid/pay","headers":{},"encoding":null,"body":null},"mcp":null,"signing_secret":null,"timeout":"30s","retry":{"initial":"1s","max":"5m"},"result":{"keep":null,"mask":[],"schema":null,"max_bytes":65536},"idempotent":false,"key_lifetime":"1h","lookup":null,"business_key":null,"business_key_ttl":null,"repeatable":false,"compensate":null,"cost":null,"rate_limit":null,"max_concurrency":null,"disabled":false}	acme/admin	2026-12-30 09:13:36.837008+00
tool	read	1	3	{"description":"","risk":"R0","owner":null,"permission":null,"parameters":null,"allow":null,"approval":{"permission":null,"expires":"1d","impact":null,"auto":null},"http":{"method":null,"url":"http://world.invalid/read","headers":{},"encoding":null,"body":null},"mcp":null,"signing_secret":null,"timeout":"30s","retry":{"initial":"1s","max":"5m"},"result":{"keep":null,"mask":[],"schema":null,"max_bytes":65536},"idempotent":false,"key_lifetime":"1h","lookup":null,"business_key":null,"business_key_ttl":null,"repeatable":false,"compensate":null,"cost":null,"rate_limit":null,"max_concurrency":null,"disabled":false}	acme/admin	2026-12-30 09:13:36.837008+00
agent	script	1	3	{"description":"","planner":{"model":null,"instructions":null,"actions":null,"http":{"url":"http://world.invalid/script","headers":{}},"signing_secret":null,"workflow":null,"timeout":null},"tools":["read","auto","pay"],"spawns":["script"],"permission":null,"input_schema":null,"output_schema":null,"accept":[],"budget":{"deadline":"36500d"},"retry":{"initial":"1s","max":"5m"},"max_lost_leases":5,"queue":"default","review_plans":false,"concurrency_limit":1,"retention":null}	acme/admin	2026-12-30 09:13:36.837008+00
schedule	ended	1	3	{"cron":"0 0 1 1 *","timezone":"Asia/Shanghai","tenant":"acme","user":"ada","agent":"script","input":{},"overlap":"skip","missed":"run_once","until":"2020-01-01T00:00:00Z"}	acme/admin	2026-12-30 09:13:36.837008+00
tool	draw	1	4	{"description":"","risk":"R2","owner":null,"permission":null,"parameters":null,"allow":null,"approval":{"permission":null,"expires":"1d","impact":null,"auto":"true"},"draws":{"purse":{"amount":"1"}},"http":{"method":null,"url":"http://world.invalid/draw","headers":{},"encoding":null,"body":null},"mcp":null,"signing_secret":null,"timeout":"30s","retry":{"initial":"1s","max":"5m"},"result":{"keep":null,"mask":[],"schema":null,"max_bytes":65536},"idempotent":false,"key_lifetime":"1h","lookup":null,"business_key":null,"business_key_ttl":null,"repeatable":false,"compensate":null,"cost":null,"rate_limit":null,"max_concurrency":null,"disabled":false}	acme/admin	2026-12-30 09:13:37.065826+00
tool	large	1	4	{"description":"","risk":"R3","owner":null,"permission":null,"parameters":null,"allow":null,"approval":{"permission":"approve","expires":"36500d","impact":null,"auto":null,"tiers":[{"approvers":2}]},"draws":{"purse":{"amount":"1"}},"http":{"method":null,"url":"http://world.invalid/large","headers":{},"encoding":null,"body":null},"mcp":null,"signing_secret":null,"timeout":"30s","retry":{"initial":"1s","max":"5m"},"result":{"keep":null,"mask":[],"schema":null,"max_bytes":65536},"idempotent":false,"key_lifetime":"1h","lookup":null,"business_key":null,"business_key_ttl":null,"repeatable":false,"compensate":null,"cost":null,"rate_limit":null,"max_concurrency":null,"disabled":false}	acme/admin	2026-12-30 09:13:37.065826+00
agent	echo	1	4	{"description":"","planner":{"model":null,"instructions":null,"actions":null,"http":null,"signing_secret":null,"workflow":[{"id":null,"call":null,"agent":null,"sleep":null,"wait_signal":null,"ask_user":null,"finish":"${{ input }}","with":null,"timeout":null,"schema":null,"if":null,"for_each":null,"max_parallel":null,"on_error":null}],"timeout":null},"tools":[],"spawns":[],"permission":null,"input_schema":null,"output_schema":null,"accept":[],"budget":{},"retry":{"initial":"1s","max":"5m"},"max_lost_leases":5,"queue":"default","review_plans":false,"concurrency_limit":1,"retention":null}	acme/admin	2026-12-30 09:13:37.065826+00
agent	spender	1	4	{"description":"","planner":{"model":null,"instructions":null,"actions":null,"http":null,"signing_secret":null,"workflow":[{"id":null,"call":"draw","agent":null,"sleep":null,"wait_signal":null,"ask_user":null,"with":null,"timeout":null,"schema":null,"if":null,"for_each":null,"max_parallel":null,"on_error":null},{"id":null,"call":"large","agent":null,"sleep":null,"wait_signal":null,"ask_user":null,"with":null,"timeout":null,"schema":null,"if":null,"for_each":null,"max_parallel":null,"on_error":null}],"timeout":null},"tools":["draw","large"],"spawns":[],"permission":null,"input_schema":null,"output_schema":null,"accept":[],"budget":{"deadline":"36500d"},"retry":{"initial":"1s","max":"5m"},"max_lost_leases":5,"queue":"default","review_plans":false,"concurrency_limit":1,"retention":null}	acme/admin	2026-12-30 09:13:37.065826+00
allowance	purse	1	4	{"max":"4","window":"36500d","over":"deny"}	acme/admin	2026-12-30 09:13:37.065826+00
\.
COPY public.deliveries (id, task_id, due_at, attempts, webhook, body) FROM stdin;
\.
COPY public.derived (task_id, original, kind) FROM stdin;
\.
COPY public.draws (call_id, task_id, ages_from, amount, tenant, allowance, key_digest, key) FROM stdin;
01a2c639-fbc8-750b-b81f-b9adf3d4753a	01a2c639-fb6d-73ec-a73d-c3753af867c1	2026-12-30 09:13:38.617308+00	1	acme	purse	kfba36cc0707f405c6946635ea4c716fb4a5c2a93f44a636010aeb050d0e674f6	\N
01a2c63a-00e5-73c7-ae13-90ae0e507759	01a2c63a-009e-74cd-b3ce-c84372c6a5f9	2026-12-30 09:13:39.940799+00	1	acme	purse	kfba36cc0707f405c6946635ea4c716fb4a5c2a93f44a636010aeb050d0e674f6	\N
\.
COPY public.events (task_id, seq, at, tenant, type, data) FROM stdin;
01a2c639-f77b-7123-af7e-5e01e6f5e28e	1	2026-12-30 09:13:37.393234+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2c639-f77b-7123-af7e-5e01e6f5e28e	2	2026-12-30 09:13:37.393234+00	acme	message.created	{"id":"01a2c639-f772-7306-8d84-63526d59ffa4","role":"user","content":"你好","files":[{"$file":"01a2c639-f736-73ef-88c3-d7f325a79a87"}],"step":0,"by":{"user":"ada"}}
01a2c639-f77b-7123-af7e-5e01e6f5e28e	3	2026-12-30 09:13:38.098494+00	acme	task.claimed	{"worker":"vm:23315"}
01a2c639-f77b-7123-af7e-5e01e6f5e28e	4	2026-12-30 09:13:38.274612+00	acme	step.decided	{"step":1,"action":"finish"}
01a2c639-f77b-7123-af7e-5e01e6f5e28e	5	2026-12-30 09:13:38.274612+00	acme	message.created	{"id":"01a2c639-fae3-77a0-bec9-2f71c9169862","role":"assistant","content":"{\\"text\\":\\"你好\\",\\"files\\":[{\\"$file\\":\\"01a2c639-f736-73ef-88c3-d7f325a79a87\\"}]}","files":[{"$file":"01a2c639-f736-73ef-88c3-d7f325a79a87"}],"step":1,"by":null}
01a2c639-f77b-7123-af7e-5e01e6f5e28e	6	2026-12-30 09:13:38.274612+00	acme	task.succeeded	{}
01a2c639-fb6d-73ec-a73d-c3753af867c1	1	2026-12-30 09:13:38.412877+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2c639-fb6d-73ec-a73d-c3753af867c1	2	2026-12-30 09:13:38.491257+00	acme	task.claimed	{"worker":"vm:23315"}
01a2c639-fb6d-73ec-a73d-c3753af867c1	3	2026-12-30 09:13:38.505758+00	acme	step.decided	{"step":1,"action":"call_tools"}
01a2c639-fb6d-73ec-a73d-c3753af867c1	4	2026-12-30 09:13:38.505758+00	acme	call.approved	{"call_id":"01a2c639-fbc8-750b-b81f-b9adf3d4753a","tool":"draw","by":null,"right":"auto"}
01a2c639-fb6d-73ec-a73d-c3753af867c1	5	2026-12-30 09:13:38.505758+00	acme	call.dispatched	{"call_id":"01a2c639-fbc8-750b-b81f-b9adf3d4753a","tool":"draw","idempotency_key":"9d58d164-d33b-8574-b267-627de218bf0f","attempt":1}
01a2c639-fb6d-73ec-a73d-c3753af867c1	6	2026-12-30 09:13:38.583942+00	acme	call.settled	{"call_id":"01a2c639-fbc8-750b-b81f-b9adf3d4753a","tool":"draw","status":"succeeded"}
01a2c639-fb6d-73ec-a73d-c3753af867c1	7	2026-12-30 09:13:38.637509+00	acme	step.decided	{"step":2,"action":"call_tools"}
01a2c639-fb6d-73ec-a73d-c3753af867c1	8	2026-12-30 09:13:38.637509+00	acme	review.opened	{"review_id":"01a2c639-fc4a-7489-af86-a1534a6060e7","kind":"approval","reason":{"code":"approval","message":"`large` needs approval","until":"2126-12-06T09:13:38.633313Z"}}
01a2c639-fb6d-73ec-a73d-c3753af867c1	9	2026-12-30 09:13:38.637509+00	acme	task.parked	{"status":"in_review","reason":{"code":"approval","message":"`large` needs approval","until":"2126-12-06T09:13:38.633313Z"}}
01a2c639-fb6d-73ec-a73d-c3753af867c1	10	2026-12-30 09:13:38.719869+00	acme	review.voted	{"review_id":"01a2c639-fc4a-7489-af86-a1534a6060e7","by":{"user":"rex"},"votes":1,"approvers":2}
01a2c639-ff50-7092-a363-3d1c4a6474b0	1	2026-12-30 09:13:39.369651+00	acme	task.submitted	~fO/EaQhDdW39rs2jrLw7eJTdx5vRrXtZdcjVFY5RQcMmHnoD25feu1pLEqCKfACVht8iXCY~1~
01a2c639-ff50-7092-a363-3d1c4a6474b0	2	2026-12-30 09:13:39.369651+00	acme	message.created	"role":"user"~77wzotVTNx+ixZ+iwOZxV14MLtfzZgYOwSsqieSvJD1VQ/lKml69fg0VJUTWhn1i+CSiXeV3Wp6z6QKT5vG3RjaMpr4T2/vJmh+5V66Lplkopy///vJCQy1sIxR4nBJUmj3gN4CUVJFH2vS/uko3TD40KCDDxSP7dnOfoEGanwqD/Xyiu4KUFG45uNCn+JlliwbLtCPFQ4/7yp1J41R1EMu0PjEkGAriWU9HhUu1Im8mvwFZXsjAb+dz2enrRFP6Hakp8y+J~1~
01a2c639-ff50-7092-a363-3d1c4a6474b0	3	2026-12-30 09:13:39.487837+00	acme	task.claimed	{"worker":"vm:23400"}
01a2c639-ff50-7092-a363-3d1c4a6474b0	4	2026-12-30 09:13:39.596292+00	acme	step.decided	~FD3IsMUN2c5/ytR3ayjcigI5qixs/Oj+k6bVjmFHvlK3eFu3qPczpKjceAIGrvGWwVXSikcg4++rBcxT~1~
01a2c639-ff50-7092-a363-3d1c4a6474b0	5	2026-12-30 09:13:39.596292+00	acme	message.created	"role":"assistant"~3rNOpLJ0hmcyeYdFl0rOHUJNqE8lUgIQpMDX+e9nkO9ucAIzSgrPdwJQWYa2zkQxWCxzYjcZBV3ASjjWS4CP/O+qZFAOYy7cphF99eYvZK4YjbGv0evAo503qXqTq1k6JK78sObS0PHdC3SHX/2JTrFJ1N2Qz0vfYTmAUm7ULGcWqU5UxQf/IhUG0WE9+4fziqm7RnaLlxSA+Mg4CnKcMvAla5X4S0QVnbwexSbx7sD6gwbBWtY3vAmigkJ2t+cOy/T5se0EyXNDmGiFoH1sRjANY9JsluwjJ3ksBIuvU1vTJ/AiPaSwb94FMnVliyCabQH9oODg6DjvDmfF35kzPHUtrj9Givgx7PaAjSt+0grv~1~
01a2c639-ff50-7092-a363-3d1c4a6474b0	6	2026-12-30 09:13:39.596292+00	acme	task.succeeded	{}
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	1	2026-12-30 09:13:39.741342+00	acme	task.submitted	~zd9CXx5hPcf7uPBsQjLbelXgM+I+M8C9caHojKgA+mifMmRIPhEGWrjj5g/+p7AyhbftgIU~1~
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	2	2026-12-30 09:13:39.78086+00	acme	task.claimed	{"worker":"vm:23400"}
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	3	2026-12-30 09:13:39.815838+00	acme	step.decided	~TzoOjWQZycI6uOFzxIJTGKiSvCqvfBoyk9jDJCcXVNy/gEk0Ce6oTcFNbuFkAYlwyHs36WAkqOLKY3HMouBuhQ~1~
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	4	2026-12-30 09:13:39.815838+00	acme	call.approved	~JwaRFIeUjmMjFoZU7AVkKLzVUMnbmJmLLaDkCkoCiYOBxHrrf6twBYIJ9npedoF803dakLHZAVwYOpNKLMDR/UmwDOHKe2T7vt3/5cvHpVjSYbnWorQakvIzsLgRkUl5XpMF1gx6XUjjvZNJSxoR85o0tb2Sl6HRGw~1~
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	5	2026-12-30 09:13:39.815838+00	acme	call.dispatched	~7UXl9eFYW9O7noQvB2Nasz7v+d4eBQitreIEYnGuMzolka5tCvKpNMTOLrwUfA0SX6Evfy0rkjttWopDPCAMRN78q3jb0JXRDMykX4Hq78FBHkY48/GxaHbcdTNK+z6gBU3tIJ1LgUrhP0NHIgNKCdmsE7tjonKlFK6gpQrZJ+MSOUuhsmEIm6mlFKBTRiA0S+MfLSfiMgqzyWbx+b7QagLtIHTA~1~
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	6	2026-12-30 09:13:39.899952+00	acme	call.settled	~j9fF1gJnmDa55UhkjO6fqrR9DXFoV6wVgdyR/D6LfL4iNs5Q59wPEd7shuT8oWFdy73zVDDkLivvS2qA0rRNcJulk9OqT8o7PP1tR8a6D1/q1XaMdssDgeItINYdKANLY/RttJDFgehAu1+WKLJyAgsiOges~1~
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	7	2026-12-30 09:13:39.963734+00	acme	step.decided	~PDmBl2TE4xrflEpu+E90HUy0PdFajMFkW2YKPDuH8AvablaXlRFWVaujxX86w30DDpysXc5XfUNzTQvxoDG69Q~1~
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	8	2026-12-30 09:13:39.963734+00	acme	review.opened	~aXPo6k2zzEsF0n3ycUV2nMFiYNQUK1z9EdBrkmc6LQ2OTKw35yW4elFCEWOVUtHgRjvR+F85b/9I8KNNSO6Qej8FZYVCyoJmITn2PkIeCzOU6+97NQRGBcxT3stZXGJOpUr9Z6+Zq/eQhgBpkhPHYUo4pda3BNXTqVJimpvXXZbuoELhjvO58JVaPpUld+3fQ452thZcnuFB+q4Apmw3xcMuYDnk6k45RN8grdWbvkE0JdDCHEO6qB69PzFgGQH2hV61WoxPuLdGUgTD~1~
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	9	2026-12-30 09:13:39.963734+00	acme	task.parked	~dOf2mFNBzmWBmMJtGDDBgUf019M0ni08AGPN0lp8Gra0o0Qc5KDOb5CWORq9e6P2T5vT/yC0GhPAnrWiWGDP8CM8y181AW7xFgKLVYWp/KMM/1tRzPN0mMnPAgLCIio/Wmuf8S2fgtiyJOas2rR/GR1ILkYmz/kteVpjgJTaAekTwUA76CzmSFgvpxIDpY9uOVjr3VKlrjxHXnM/~1~
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	10	2026-12-30 09:13:40.1284+00	acme	review.voted	~S3n7SLdDdbfpLHilCpbqf2J0HNcSS7bO4PLmzAcT275VhGaODLJj/LYP9jdMqERQ+ENqIocHtraCx2o3nEMrynt3qaQ1Jc+aAwBdqdCwsuCLIaUH3LeJe9DgJVxA/aCZDv6GzdHj7/zdMS99mD/+uWaw4F5SadHrMoWWra41tQQ~1~
01a2c63a-048c-77e4-8fbd-bc184cb61046	1	2026-12-30 09:13:40.747215+00	acme	task.submitted	~1hN51uvY7NyGJJuuT/JT7wWtaVzyDSDKsqNasluyZD1CgC7W+6OtfyiydDV7udhzjc9HAaQ~1~
01a2c63a-048c-77e4-8fbd-bc184cb61046	2	2026-12-30 09:13:40.942442+00	acme	task.claimed	{"worker":"vm:23466"}
01a2c63a-048c-77e4-8fbd-bc184cb61046	3	2026-12-30 09:13:41.019851+00	acme	step.decided	~Y8vi5VcLfFMjegjdDR/8HwDWw04YAaJftpXnooQtTFzfpBPVhLjXwKJl2LRBmIY2dN/eR5SNLuF7ruIwH3yFuA~1~
01a2c63a-048c-77e4-8fbd-bc184cb61046	4	2026-12-30 09:13:41.075237+00	acme	call.settled	~eFkf+VRTZTu8tihH8O9PxqHnSs02pmH+Kf0fuigcAnDqy3kK5WJowzfLf8W/Vs2brwSVAv8ydx6y/5JQwu8ExWOwPg3FcLlnWKpf5UgsdDRc/TGnzZ4P9yqjZMLTM+ry+6FPUaL3luqLrsUvez0XnQZjWuG0~1~
01a2c63a-048c-77e4-8fbd-bc184cb61046	5	2026-12-30 09:13:41.152786+00	acme	step.decided	~ybKE7OZJdnzRuOphlEY+tneCctSi/HhpOEutUDgF0uAJYIe1f9nMZDwiyDn/f5XmrZUYEScu2II/ikhlPXaMpg~1~
01a2c63a-048c-77e4-8fbd-bc184cb61046	6	2026-12-30 09:13:41.152786+00	acme	call.approved	~A4r25aR/XH/o0I5XcbLPEpHKKgAa4oWyvHBHbEU2YzftlfDZemufYF6bnP+s7kedzUQzFj+GyT7wzzooJaDeP0I591P5LKCQapVEfzEU2TaQC1M+F9VPGUKQ4kfuLeYTSi4qv4TswxfNyCfS2XpHiMM43NExOQvNnA~1~
01a2c63a-048c-77e4-8fbd-bc184cb61046	7	2026-12-30 09:13:41.152786+00	acme	call.dispatched	~zJFe20xteyH1DRLCnKYfvPSY3ZvRkVw+9W2pcXNkxMlpbOCefIyaSfPAFruoFsKRMmULVlruhdgrnXm41ZNfS2gTek9kz1olFfIEJgqqMm8SEqDhKFmjEGvL3Y0YeL5pjQwXhM/ztQTdnZcH0SPTxWMhPn/OtmYX5n0FSnwj7hxG+1oVinDfPYDndHHiRwa9N6zYGwIj5UUfIYDT40rM6JEgJO5z~1~
01a2c63a-048c-77e4-8fbd-bc184cb61046	8	2026-12-30 09:13:41.18577+00	acme	call.settled	~OMdtPLEpfvGvQDaEwBvnV2kjeOudCM9jAFr55a/0W3tAu0JDC4loz8uD8h8b6kMOPJTQDXD6JvaXzkINyfSlMHvgl8vmKWiIkjeLhzKvlF8d54xkqdIEo5Eipdleuh4bNNN5h7u5bioWLiNd60IE5iFuNNF5~1~
01a2c63a-048c-77e4-8fbd-bc184cb61046	9	2026-12-30 09:13:41.23289+00	acme	step.decided	~QxxJnWUcJFhC+1+BVqgJJFUVqtoGkUoKj6yeyBRfOBKXbuEZwv4bQ6RFlVegTQ1ND15lHbvNRc9Om3SH~1~
01a2c63a-048c-77e4-8fbd-bc184cb61046	10	2026-12-30 09:13:41.23289+00	acme	task.succeeded	{}
01a2c63a-06bf-701a-b672-60dd17e1d713	2	2026-12-30 09:13:41.341635+00	acme	task.claimed	{"worker":"vm:23466"}
01a2c63a-06bf-701a-b672-60dd17e1d713	3	2026-12-30 09:13:41.374029+00	acme	step.decided	~e+nSeLxLAtDVBZbyRy57fObqvS88eQjaJaGxvAdc3NnuGVGjLdNLMutKDHiXSYI3pn1ytyC05bDDAg~1~
01a2c63a-06bf-701a-b672-60dd17e1d713	4	2026-12-30 09:13:41.374029+00	acme	task.failed	~BcwMICWlWXgms0P0BOqNYsegNuksHO0GF12jVl1mvTk+KDSL6jkPK+xHiKvCRia/v5cY32peFq3jisnVwlQzA/CeN9XkpGY7cjaf~1~
01a2c63a-0717-76ce-a48d-7d4c9789592e	2	2026-12-30 09:13:41.480126+00	acme	task.claimed	{"worker":"vm:23466"}
01a2c63a-0717-76ce-a48d-7d4c9789592e	3	2026-12-30 09:13:41.515453+00	acme	step.decided	~KqhMYFTNO8Phhu0nsaMwgW0N5/PoDWjVb9oteNvz7T6P+QQ/a7FWpmwZ6cBjWjG9DfcDZ1oklb+f2S01~1~
01a2c63a-0717-76ce-a48d-7d4c9789592e	4	2026-12-30 09:13:41.515453+00	acme	task.refused	~RRpx0B038CwgABVjd/CD7ubqF7ifGtFuNp3qM/yzvhWR1iZvlXMfMoLpmtQs5jxou+5ktiTvYCbPADOCpXIXIIYfFbHDYCPGqQpGwA~1~
01a2c63a-07c5-75c3-912a-5891851db7d0	2	2026-12-30 09:13:41.605566+00	acme	task.claimed	{"worker":"vm:23466"}
01a2c63a-07c5-75c3-912a-5891851db7d0	3	2026-12-30 09:13:41.611584+00	acme	step.decided	~ymdzYCBX+2LtcVMIqQDOZij1JiVcHhrLAobRgLbJMfjLxIX3uvTYp5dXOAu/UHKgQQL2M/KUCvlbN230mSkyOos~1~
01a2c63a-07c5-75c3-912a-5891851db7d0	4	2026-12-30 09:13:41.611584+00	acme	task.parked	~aANZbK+ipsiu8mJr2Frhd1PJ09kO7bhVLSJMXE8q6QQtTfRo+PMdA5+59luF9C8mTV+7JKY9AOu+ZpiunGlX33HwqaPo8m8OdgkG7F734Fuyr+93+ACma2K3bRZw8Sv+1T/p6ixMoQaZDhh8L/ZnksgBe2TE3QwzqrurQ0Kdw/dFIv12AXFmMUsdnpjWnxi9URBIcJzTPKr7B11ccw~1~
01a2c63a-0828-7586-8713-bb43dcc629b9	2	2026-12-30 09:13:41.700467+00	acme	task.claimed	{"worker":"vm:23466"}
01a2c63a-06bf-701a-b672-60dd17e1d713	1	2026-12-30 09:13:41.310159+00	acme	task.submitted	~7aIjylCl8iZU55B8/GEKKRDnsouWWy7nStrZrtOd6/SPzUaJ+xZDA27NL/BQoL+rPJQToW0~1~
01a2c63a-0717-76ce-a48d-7d4c9789592e	1	2026-12-30 09:13:41.398102+00	acme	task.submitted	~l9I0au8Npm5O6Szj5Xn7Xk97YiF78QXdtyPZSrmPHbonKhu2PWSVBAlDJ/d0+6JaIbV3Hfk~1~
01a2c63a-07c5-75c3-912a-5891851db7d0	1	2026-12-30 09:13:41.572641+00	acme	task.submitted	~KfBmd0bXhpH01R+M/wIELf14vGkmjPmoPUkE/Rw2Qhof+WX/1y7PYLQLQ18Bps6kSk4HrBI~1~
01a2c63a-0828-7586-8713-bb43dcc629b9	1	2026-12-30 09:13:41.671481+00	acme	task.submitted	~UDgeAeyeeGL0/z2fwun+rz/E+fjUQRgp8q5f5Qyf7jugM05O/4uGBKWZe2pFKGC78kHEF0g~1~
01a2c63a-08e1-738f-9415-3e5f0bafac5a	1	2026-12-30 09:13:41.855165+00	acme	task.submitted	~pRBIfUz2KzO8oXPV2NW1eHKmHB0RWg6wgnXFr2AiG0nZDxCTBkB/T00Y8t+8yzsfvnWNssk~1~
01a2c63a-0a04-7563-857c-8050b41367cd	1	2026-12-30 09:13:42.147559+00	acme	task.submitted	~FAtUVQa8pPq5b9egfCVJ+07R+Pb+cyv1llpysNUDEJTyNh69OkacU8T9Mbl/q22aToELwA8~1~
01a2c63a-0ada-75f9-9f6b-12f22976ac8e	1	2026-12-30 09:13:42.361813+00	acme	task.submitted	~pJY64NgwsjI/AZwOWA7jAaU1aKtMgGi9IOjp35Vwy17MT07jPPOotRqNKqneO9SbcUXNTtA~1~
01a2c63a-0bd3-725f-8fda-e63935fdc40e	1	2026-12-30 09:13:42.610742+00	acme	task.submitted	~9hcGZw4DA5mDlQ9mc3lEKAft5ihM6vwOBI20iFHUb3CEkNV7+afgir7KbyC7ncJ8pZ4rXn8~1~
01a2c63a-0bf5-7483-a8de-ded2d398e2df	1	2026-12-30 09:13:42.645037+00	acme	task.submitted	~obAADEy3IKdydQ5aD/wlONkSsTL0y1LtGx6vusrKkOGjThDoHv8G2mc0aeIOUMWq0Fk9AvQ~1~
01a2c63a-0bd3-725f-8fda-e63935fdc40e	5	2026-12-30 09:13:42.711099+00	acme	task.cancel_requested	~CIVxjhy4ca++KzdnS5yCfVEQuSPCA/BZhguA4HlIEq16SjybBJKIq0MESoZSYvHkoGCX++0~1~
01a2c63a-0bd3-725f-8fda-e63935fdc40e	6	2026-12-30 09:13:42.711099+00	acme	task.cancelled	~Dd+xsks2Tkh9epYYCKKiEnsvy3eeJ4uLEbdJwjN89+55MTGAel7MvLw9n2aNqBRfZVE0QXDlZVMqabbZtKd1NKcTmXyI4MDW6NlQNqhkYyirsAqSLDZWb41mzko~1~
01a2c63a-0bf5-7483-a8de-ded2d398e2df	6	2026-12-30 09:13:42.769267+00	acme	task.pause_requested	~WC4XqETmB48F/F3Aeo/CR2BuQzuJFpP0UlmC4TUs7oDQyAI/CAiiDnauELIguomBjxdybb4~1~
01a2c63a-0bf5-7483-a8de-ded2d398e2df	7	2026-12-30 09:13:42.769267+00	acme	task.parked	~lZ8D1g+dvLnYOswtqO4NLTg2T/TgmvNHTk1UxKHGMckr9RNLLcQXpoZ4zrZoEfj4ql5c9d7jh8oeGxy5sEfEDJEpuBSnOzNQAzwqM1njdkUdaTzifCuqhjf8hXtxwMnJVvteD7GE4xH2Js6McJ0HhklppiRl1OzZXNc~1~
01a2c63a-0bf5-7483-a8de-ded2d398e2df	8	2026-12-30 09:13:42.848345+00	acme	review.closed	~s91a190X8MzLiqJNZb0QUMXnCFbY3WrEgPkpNnENLguElXabB5Q0zIlgetfI8D0asF+3Q0v0B+Hb81z2uUoyc62qsolaQdvcTS2bbEmP8nJwWWLUt+rlnDUxma+iZQ0Sm+5rKfkjLEOqynrFX/smVsxeG6dnKUTIMpCGw7Z1SeKEkDPt99V35Xd3CUJHzE0hfT8hDoboYA/M+lSAKtWViaUYHyel3/QxZ7Ontnc+GA~1~
01a2c63a-0bf5-7483-a8de-ded2d398e2df	9	2026-12-30 09:13:42.848345+00	acme	call.approved	~vXeraGPFweeVrCljDiKifc0jBLpZ3vtv3cFHuzTBc6C17rc24IVskQHcYFO8XpykiLwSTJ7ZzaPQw3QNpCe8ODP8d6yTimIpDIneg6OZSFqjU91bTDJNi81G44q020udxGRo0JibVd+73wxdFoyr76DEPnxjtEzpwd7kRy1mDm+zF+rhoA~1~
01a2c63a-0cf8-733d-80eb-704a5d9b619b	1	2026-12-30 09:13:42.903473+00	acme	task.submitted	~WwiqsqyERt6AEMfGgmWU217kENhsvAXF7dw8NItBj7k+ugL+13Rg5ixi1hT2eNEqtSQHgIc~1~
01a2c63a-085d-7016-92e1-1a7330fb15e4	1	2026-12-30 09:13:41.724509+00	acme	task.submitted	{}
01a2c63a-0828-7586-8713-bb43dcc629b9	3	2026-12-30 09:13:41.724908+00	acme	step.decided	~i4zlgpmmQhK1eGg69pSY4cOntc0+/yYOCITKmrnBhp5FxGsBiKT5Onm63aiKTPEDF3BrH49QN+Dw7zA~1~
01a2c63a-0828-7586-8713-bb43dcc629b9	4	2026-12-30 09:13:41.724908+00	acme	children.spawned	~wRkXA6BjIjvYV9ZAWHVaEWLlzqIZKiiEXwm1x7u2JF6POTl8j/biOOapcIc0ke2xNEZXcKrT1kwxHr2fcgaRLQfm9qB7fTDLNvtN1wXYEQKZZtEONw~1~
01a2c63a-0828-7586-8713-bb43dcc629b9	5	2026-12-30 09:13:41.724908+00	acme	task.parked	~YotyVizump9/z4u6Gg2dMaXN2AYeWYCGn9CrBsabOHd3LvfeCi96Zq6x1+1QMFL5Ep7ziJqBbO0DdtmAlilJtGI81tJw5q+/ev+1iTbEKJXIsV/GWXJLqEi9LDxZz3RHcQJ0tsr4iSMieJ45vPGDkUETlV9u8gymzSbnRzQtGW7hFYNIfPCwUblPk3aLlF1JABNs6B8jvf7nu4jy12X6VGBy~1~
01a2c63a-085d-7016-92e1-1a7330fb15e4	2	2026-12-30 09:13:41.827215+00	acme	task.claimed	{"worker":"vm:23466"}
01a2c63a-085d-7016-92e1-1a7330fb15e4	3	2026-12-30 09:13:41.838121+00	acme	step.decided	~K2dwiCLVOVHrizDBr/0qPUkJeEZy8KpOsdNYmcokxoZlF4RlmZmNIUwmDAMJ4AycPH0+scYKOpH37sh/g9E~1~
01a2c63a-085d-7016-92e1-1a7330fb15e4	4	2026-12-30 09:13:41.838121+00	acme	review.opened	~7ll1wyzFVuMIiyVAQIO1yRAlY37UXYN0U0pFEe3v3qE3RA9l/qrhBr+mbzSgQFsTHCpAeI6aVz24ZIshSAy0XSTnIvyE015VymEKk5j56u3Z+hoQoL9/gwQrtj/Fp7f06e/ENWFzDnFTmjf8FySq+0JyEtMinAjXx/L5E5Q6NuNIE8jX3vkW44IA+93aA+iKGmMBIKbkF8BKJg~1~
01a2c63a-085d-7016-92e1-1a7330fb15e4	5	2026-12-30 09:13:41.838121+00	acme	task.parked	~2J/915jybbnKdx8vvbf/FskVBLiCE1j8Uk2UdA2ivllRZGQAbgNRnUShdLHwB+sjzOXhYeGZQDgaH8hKOuh0mCI+ZHu1crTP1I8sqzqCTvD9c2kfs6X7MSFrRHs55cfDLiktNTf+YheRsQ~1~
01a2c63a-08e1-738f-9415-3e5f0bafac5a	2	2026-12-30 09:13:41.953352+00	acme	task.claimed	{"worker":"vm:23466"}
01a2c63a-08e1-738f-9415-3e5f0bafac5a	3	2026-12-30 09:13:42.066662+00	acme	step.decided	~pVKrz11VJGLPQmW0e6Kf/N03813JsGfhbXPAFYD8Q1UaLnBH1hZxkNo5lSg1cKmo9owdL4r3zpr+KSz3MRImmQ~1~
01a2c63a-08e1-738f-9415-3e5f0bafac5a	4	2026-12-30 09:13:42.066662+00	acme	review.opened	~5QOOtFqevKfYHkdZ4wAEjsHjO9F83knlTHDJrncGzxcpJ70pF0KDcua3bnl6UyD87JO9Ge58w8MyrPS/OAhfUHnLNQveM8LKxa1vxYrcNQ2Worv4VWtLg1VtIeZlNxbpBP9K6NnOd2OrP1/phXvc7BDPwgc1ZixR8jVLAozHXis4qw7fRs/5OMChU0OupQG9ew+rGJ/Hnb82Hi+4S1FPgAIY93H2r4fEYY4tX83NQ55QVziP+yz6qjP0JL5nPn7AeZpJe9Sge8/iXA~1~
01a2c63a-08e1-738f-9415-3e5f0bafac5a	5	2026-12-30 09:13:42.066662+00	acme	task.parked	~+tTG8T5/9ZjJXWCpplgsBWrU7zQ0Spm+58kVOJAk3hEJluIXo7DsE+18jUOCUWaD+X80S0CTtDGUWEPb21dOwYhzT3UF5ItET3SarsFzjZpNrFOfryl2OnW5pGzAILcVjShBLWwTML2b2YPCNUUF5w1looved+djaZ2N5oan3dC7tvRUVY2dTTHfZOdNtrT7IiIO8ul4NzxI/Q~1~
01a2c63a-0a04-7563-857c-8050b41367cd	2	2026-12-30 09:13:42.194656+00	acme	task.claimed	{"worker":"vm:23466"}
01a2c63a-0a04-7563-857c-8050b41367cd	3	2026-12-30 09:13:42.21404+00	acme	step.decided	~kh3gjGpNZb4b4o2j8TmVZCGfUFTfu8NxjZxtw8tjpU0nE4yUY0ZgoBh+/jxAWB3yYtinJUFsv4g7Ri3t2XU7HQ~1~
01a2c63a-0a04-7563-857c-8050b41367cd	4	2026-12-30 09:13:42.21404+00	acme	call.approved	~dFWM2T/8rv3oIxjuU8PgrV8Z44IAEoi9RNnOIt7bvQJ2GTjl5guXnnr6Jyd8IE65Un6AtyoJxmNLUYYVNz732m0ymibiDIBIuCyuusYFxycHx8sHriciRv2/08PRNw7rDbckz5tBdtXuMdgJ8WqmVKDq2SY0PrMASQ~1~
01a2c63a-0a04-7563-857c-8050b41367cd	5	2026-12-30 09:13:42.21404+00	acme	call.dispatched	~FHi0s3fg3OUmd+2lz3+vUWi+d7JE+9RWaAzqHPCqdDX3t5HpjX2zlnzCQv0zixXAK7N0InvJQNcnnQgEOthCwSDf53EzZx7RnpzQ3CXWt6bUFDTbgkYtuguRWGjsaWLcChRmIeaBpkyZ0EzU7ThDQLjJ/TUmx/actp5oKXOORoeKizKd4JheFWu+Ar5Lw6RlICWgCypqY62/3g0GnoviaoNweYT+~1~
01a2c63a-0a04-7563-857c-8050b41367cd	6	2026-12-30 09:13:42.278478+00	acme	call.uncertain	~rv4qEF/LDTOA0xYD9ZpjYSg/oNEsjrbseYhrslKKuDMzEc39mGTUHfoVv29nxfUlPSoDEe7OHRQa4nJAxhDkwC0Cg5y1nBizsGZcND0I7IgYYVLrHGWqjUVgOQsXrGGxVTdVZ+v+NY8av+BcNdgHTKW6Jr5bkrxjIptpzm8oEi9azvzGs6jkVn66wmLs6Kwa9m70gnO/uZYgjpyXuAvmItL5XBrBahLI2dEoZzPeCCAQ2mO7LjzwZoHJXQKvWvVzG7bWnPV0x5EBFDdqaq9G14HpLZxocLz0bqQiKUG/m3r3xsBFs/4mjNlJ0p115AQjIZNfxA~1~
01a2c63a-0a04-7563-857c-8050b41367cd	7	2026-12-30 09:13:42.278478+00	acme	review.opened	~sUD3bxNvE9iaAmgQbWXGJYHCxdTZkEDfZt8yoCAVWxa46W1vP0Rw4sp3EoaPpNydLuN7XZdE7m2TMReIuWjEbjQh6LQ8YeiIM/8CoEAn63LA2cSYG4ULesZYUJvqZBYBT3zeMm/IWKLtcoKiA92g/NEGQTIaIXPKOAoGmgbUhsKxQPoTvSr+cZXHkE/8ehZ21o8KxF5gvP87HcXaZlu8729fBy+wnvNw0AV42Wzu4XJQRYgbJKg74oxInRHttJ08GffdS9dR45ldFfhsH30D~1~
01a2c63a-0a04-7563-857c-8050b41367cd	8	2026-12-30 09:13:42.278478+00	acme	task.parked	~A/JEO5WS4HZtB6XBG1aHMaMPxwJDQHizxzg3nbkfrEyntcQd2yyZmzLn0qvEfbUYQi85B0ugBJKNBVhQ8sofkZSYaIzqotj9/Ywrj4cpx+OYJW0mH+R3C4vMK7xYou2E6X1X9/HdAUucUVdaP+a1dxNctxlm+cBRpioG+G5hcrICgOsWhiGSLJZFYzd1r4kMGm39pTPhy+c~1~
01a2c63a-0ada-75f9-9f6b-12f22976ac8e	2	2026-12-30 09:13:42.445058+00	acme	task.claimed	{"worker":"vm:23466"}
01a2c63a-0ada-75f9-9f6b-12f22976ac8e	3	2026-12-30 09:13:42.462825+00	acme	step.decided	~k9dRHDShvRplwQ9lCdXrRwYh0vgEqwHlVWDqX6YvSMF61Qc4bh2b6OXMYIqKSAHafb+YBo64pV9alGiDkA~1~
01a2c63a-0ada-75f9-9f6b-12f22976ac8e	4	2026-12-30 09:13:42.462825+00	acme	review.opened	~uv7MvqJTNAxKpe43WBVMDY8Od0XsukK2lhuN8lPmim8NQXq0ZTGQ0WEGl2EDDRX2Vdk88bRtVUZhhhS6ib9gSNTn+P0xmPi7Uoe9k2NJFL/DlA2TfPu4twYlfMnYg6N7m8q3YxTZmECE+2lSwyRYOgf0p/GcZ9r+GEcFJ/zzUQTVOigJ19sGkNAjH0ZTE8brWvo~1~
01a2c63a-0ada-75f9-9f6b-12f22976ac8e	5	2026-12-30 09:13:42.462825+00	acme	task.parked	~eEc7gRJ+sF7SgQaRIovoykqSN3HdH3gL4NbQ+keuFjo2sWZJA1ApWCgiw6zaRYgavXdc8Jl11+NIqYaO4XGLyKtQTr4uj/BxP8PU8+QrVV8eJzZAyXeymuFPOSd21gFHLpRx~1~
01a2c63a-0bd3-725f-8fda-e63935fdc40e	2	2026-12-30 09:13:42.674159+00	acme	task.claimed	{"worker":"vm:23466"}
01a2c63a-0bd3-725f-8fda-e63935fdc40e	3	2026-12-30 09:13:42.690776+00	acme	step.decided	~mQmmLFXlG4UjcNEXVqkNDE0adOPfh7xRNztVPfQ68Lxw2Qsdol64+VXiX7U815k8G3Zi9PUPt+QjsRPw4hpmIU4~1~
01a2c63a-0bd3-725f-8fda-e63935fdc40e	4	2026-12-30 09:13:42.690776+00	acme	task.parked	~RCdnBs5nZBf0vcW0bHydmNnFr4akVwS7KikWAbcM/4xVJL17EkOCgjuSllaXG90950B0NVnfpoeL6KTaQTQD8LWP6UvaFKIbcPjbg6CGNhS0TmzB+0TeRIGyUj4PlRbE4beDq/H/rlji6sJ/WtFtUtY5qKTDqrhZFrCkyyx4ithDaPJO0gZ3LAbWpQnZ5vj1Cd1pdZ1jDoFT+95umA~1~
01a2c63a-0bf5-7483-a8de-ded2d398e2df	2	2026-12-30 09:13:42.703817+00	acme	task.claimed	{"worker":"vm:23466"}
01a2c63a-0bf5-7483-a8de-ded2d398e2df	3	2026-12-30 09:13:42.716645+00	acme	step.decided	~TCF5CFacZ2VImTqEjVy4BA6MjY0qbAbthVuPatn+FpaNXwJKUrN2oLOlIsNlB9ENR+QMn0QS3WWXMK3yNZ1yyA~1~
01a2c63a-0bf5-7483-a8de-ded2d398e2df	4	2026-12-30 09:13:42.716645+00	acme	review.opened	~tofWwCsqh3sjG78JE01BZd29977RJtNi44WisqEuRxKzULxuNkfKK7I5AxFQ0uNkX8txoBOVZcqWmMoDoBB1NARGfSA79khsWjKmq0QHE+VSxHAFiFbXU56zNeTHp4g/q4rpT7id6odEIr6dRr9lQHXeRGuM83Xo0RLJ/7iKGJU+s6COiFQp0MCxmsqkfk1eFfN2xkQ+r3V10mqWsJmIOB0C8leHsnUxCi2Av/MCmbHhuIA01NoNCawxC7Biy5MCsf8uxiGo0cl90g~1~
01a2c63a-0bf5-7483-a8de-ded2d398e2df	5	2026-12-30 09:13:42.716645+00	acme	task.parked	~idon/yr0hl0ONteqJFccP9QIdhXBeyGMj7lhjtUcmtox0B0gX+hUIbVd4AUodROAp2l3JEeZU1rYqnl58kgor8uczHDM0HEUT/5FRoVuARALAANq8B2Hqd2NekYmvE3wAFzaXcsb3D5UNWhvPw0+r3PbJIRGqC7Kcdb6og5oQACAJz4Ha9Y8ftq5NoXmkm1m6YouktqasRodUw~1~
01a2c63a-0cf8-733d-80eb-704a5d9b619b	2	2026-12-30 09:13:42.934192+00	acme	task.claimed	{"worker":"vm:23466"}
01a2c63a-0cf8-733d-80eb-704a5d9b619b	3	2026-12-30 09:13:42.964298+00	acme	step.decided	~mIIoLfQccDsfcKwIhmBo1ZbrMiMBD+BipnSMA3GmxETHWozChO9AMfMzyFIDabTVHbCCWLyBnizEyxf/vm5I1w~1~
01a2c63a-0cf8-733d-80eb-704a5d9b619b	4	2026-12-30 09:13:42.964298+00	acme	call.approved	~9AP/mEVaKhFUerkYFwQLV5aj3LTBsZLcQMLC9tL+l9BmYgrY9NNddF4cEH7QjfluWCg6EzkvbANPat/FUEPDYBFIesD0OWfAZqHMS7AQ3cX2riMeGpUXNbkvvgk0X+8cowwZ2gacUIW930BdMfnBBkxWX4R56Yk78A~1~
01a2c63a-0cf8-733d-80eb-704a5d9b619b	5	2026-12-30 09:13:42.964298+00	acme	call.dispatched	~+CeC1P+d846b7sxrfpOgaw7d1zJMQEkj7OdTOkfY+UBwqvESUonjSTlXy2wmeKA2v9ZqhHzx2S99LREIx0eU42eVZBdI86BHqB3gsodBKYscGQv/fG+Ggr9GqulaSTcxg/Lm0E4Xnxg/2GFTXRVO6OcaiB1gbwCbp3OjpvBIOvlkUacjIiqt8XxO8eW3AtEf/H+WIOmzxZtx47DbMDoiliqlDEE+~1~
01a2c63a-0d7b-713b-8abd-13277b987faf	1	2026-12-30 09:13:43.034696+00	acme	task.submitted	~k0p7gst1nasviqjnR/6asE8KUBNqI6XOYF0sbP0wLXG89nY9TCffvZciysGHrv2ai25xDRk~1~
\.
COPY public.feedback (task_id, user_name, at, score, note) FROM stdin;
\.
COPY public.file_parts (file_id, number, bytes) FROM stdin;
01a2c639-f736-73ef-88c3-d7f325a79a87	0	\\x636c65617200000000
01a2c639-fee7-7479-9d82-17aa71f69600	0	\\xa65d468f04cf2c4297fd53adab873397e1020df44404b30aae021c1e5df05d0a06f98fb0575400000001
\.
COPY public.files (id, thread_id, expires_at, size, data_key, in_object_store, tenant, owner, info) FROM stdin;
01a2c639-f736-73ef-88c3-d7f325a79a87	\N	\N	5	\N	f	acme	ada	{"id":"01a2c639-f736-73ef-88c3-d7f325a79a87","name":"clear","media_type":"text/plain","size":5,"sha256":"913a4cb91be20332f3559f8070255d7ac3e6228bb423f4441551d3f783e7d4f4"}
01a2c639-fee7-7479-9d82-17aa71f69600	\N	\N	6	1	f	acme	ada	~QA4yDh7ZHDGwsmMtcbn3f2q5nmVEpL1yPezN+CLtPA1Fh2RaalZHQbaNhP7W517YF0AUQoOVwfEfG7/ANOBuoQpOvWtzrHTA2ftZJSY+5oqm86vTZOKgoKZKW++4rYrNJBHZpWqbZuhZ9x89gesh/O1JiQMKYrYRFj6s5Nm71evlmm+I8yGnt9iOGcJGVB69s+BTxnC7E3oRJey5EPW7sUJzzedgNaG5LL1oIU1cV0RaTS9i5RXm8t/PE8fxjUHgqcM+AX9DA8gFkWhc~1~
\.
COPY public.keys (id, sha256, tenant, user_name, created_at, expires_at, revoked_at, last_used_at, kind, made_by_api, parent, made_by, gateway, name) FROM stdin;
01a2c639-f4b0-7017-bfc4-88e872ae950a	\\x2e3f5770151f430413e93e75b61d1d4ff31f6d906fab8e551088eb3718388723	acme	admin	2026-12-30 09:13:36.680545+00	\N	\N	2026-12-30 09:13:36.794853+00	api	f	\N	\N	\N	\N
01a2c639-f4d9-77fa-bc2b-799df9e39a0c	\\x9a3f2bae000cef5f20c6100950ddc232991b8b2019c7fa2f92713a9f01bce525	acme	ada	2026-12-30 09:13:36.728442+00	\N	\N	2026-12-30 09:13:37.314228+00	api	f	\N	\N	\N	\N
01a2c639-f4fb-766f-82f8-aebb61fb231a	\\x62128bdd388a361cb40c0736f23203819bf841453bbad3ba3af41a0aed55d68b	acme	rex	2026-12-30 09:13:36.758034+00	\N	\N	2026-12-30 09:13:38.483434+00	api	f	\N	\N	\N	\N
\.
COPY public.labels (tenant, label, task_id) FROM stdin;
acme	is=clear	01a2c639-fb6d-73ec-a73d-c3753af867c1
acme	is:clear	01a2c639-fb6d-73ec-a73d-c3753af867c1
acme	is	01a2c639-fb6d-73ec-a73d-c3753af867c1
acme	is=sealed	01a2c63a-009e-74cd-b3ce-c84372c6a5f9
acme	is:sealed	01a2c63a-009e-74cd-b3ce-c84372c6a5f9
acme	is	01a2c63a-009e-74cd-b3ce-c84372c6a5f9
acme	is=succeeded	01a2c63a-048c-77e4-8fbd-bc184cb61046
acme	is:succeeded	01a2c63a-048c-77e4-8fbd-bc184cb61046
acme	is	01a2c63a-048c-77e4-8fbd-bc184cb61046
acme	is:failed	01a2c63a-06bf-701a-b672-60dd17e1d713
acme	is	01a2c63a-06bf-701a-b672-60dd17e1d713
acme	is=failed	01a2c63a-06bf-701a-b672-60dd17e1d713
acme	is=refused	01a2c63a-0717-76ce-a48d-7d4c9789592e
acme	is:refused	01a2c63a-0717-76ce-a48d-7d4c9789592e
acme	is	01a2c63a-0717-76ce-a48d-7d4c9789592e
acme	is=listening	01a2c63a-07c5-75c3-912a-5891851db7d0
acme	is:listening	01a2c63a-07c5-75c3-912a-5891851db7d0
acme	is	01a2c63a-07c5-75c3-912a-5891851db7d0
acme	is=parent	01a2c63a-0828-7586-8713-bb43dcc629b9
acme	is	01a2c63a-0828-7586-8713-bb43dcc629b9
acme	is:parent	01a2c63a-0828-7586-8713-bb43dcc629b9
acme	is:parent	01a2c63a-085d-7016-92e1-1a7330fb15e4
acme	is=parent	01a2c63a-085d-7016-92e1-1a7330fb15e4
acme	is	01a2c63a-085d-7016-92e1-1a7330fb15e4
acme	is	01a2c63a-08e1-738f-9415-3e5f0bafac5a
acme	is=unapproved	01a2c63a-08e1-738f-9415-3e5f0bafac5a
acme	is:unapproved	01a2c63a-08e1-738f-9415-3e5f0bafac5a
acme	is	01a2c63a-0a04-7563-857c-8050b41367cd
acme	is=uncertain	01a2c63a-0a04-7563-857c-8050b41367cd
acme	is:uncertain	01a2c63a-0a04-7563-857c-8050b41367cd
acme	is	01a2c63a-0ada-75f9-9f6b-12f22976ac8e
acme	is=handed-off	01a2c63a-0ada-75f9-9f6b-12f22976ac8e
acme	is:handed-off	01a2c63a-0ada-75f9-9f6b-12f22976ac8e
acme	is:cancelled	01a2c63a-0bd3-725f-8fda-e63935fdc40e
acme	is=cancelled	01a2c63a-0bd3-725f-8fda-e63935fdc40e
acme	is	01a2c63a-0bd3-725f-8fda-e63935fdc40e
acme	is=paused	01a2c63a-0bf5-7483-a8de-ded2d398e2df
acme	is:paused	01a2c63a-0bf5-7483-a8de-ded2d398e2df
acme	is	01a2c63a-0bf5-7483-a8de-ded2d398e2df
acme	is:running	01a2c63a-0cf8-733d-80eb-704a5d9b619b
acme	is=running	01a2c63a-0cf8-733d-80eb-704a5d9b619b
acme	is	01a2c63a-0cf8-733d-80eb-704a5d9b619b
acme	is	01a2c63a-0d7b-713b-8abd-13277b987faf
acme	is:queued	01a2c63a-0d7b-713b-8abd-13277b987faf
acme	is=queued	01a2c63a-0d7b-713b-8abd-13277b987faf
\.
COPY public.leasehold_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	schema	2026-12-30 09:13:34.776533+00	t	\\x0a4181ce427fe92be1edac37c319967535e2d75ea60a5dd95692f7afd9ed26b09e83e10110a60300e6980f1be810fbec	444454674
2	format 2	2026-12-30 09:13:34.776533+00	t	\\x3bd7bfff332755599e56b51f730bebfa82fc97ab6734c3b987d2dd8515d6d2d98a4b8534a4859c45e47ee5be2bc6ff32	725489220
\.
COPY public.memories (tenant, owner, name, content, updated_at) FROM stdin;
acme	ada	clear	"Tea."	2026-12-30 09:13:38.384983+00
acme	ada	sealed	~QclX/ixKzYB2v9JtvNboamtFa46tj6YtiOEV6AGSuAY2hB8Jx8s~1~	2026-12-30 09:13:39.718559+00
\.
COPY public.messages (task_id, seq, scope, turn, "position", id, idempotency_key, request_digest) FROM stdin;
01a2c639-f77b-7123-af7e-5e01e6f5e28e	2	01a2c639-f773-71f0-9e3a-304890feca0b	1	1	01a2c639-f772-7306-8d84-63526d59ffa4	\N	\N
01a2c639-f77b-7123-af7e-5e01e6f5e28e	5	01a2c639-f773-71f0-9e3a-304890feca0b	1	2	01a2c639-fae3-77a0-bec9-2f71c9169862	\N	\N
01a2c639-ff50-7092-a363-3d1c4a6474b0	2	01a2c639-f773-71f0-9e3a-304890feca0b	2	3	01a2c639-ff2a-7271-bf8b-454b6f5608d7	\N	\N
01a2c639-ff50-7092-a363-3d1c4a6474b0	5	01a2c639-f773-71f0-9e3a-304890feca0b	2	4	01a2c63a-000c-713c-bc4e-941cbfbef843	\N	\N
\.
COPY public.new_counts (tenant, owner, agent, created, finished, latency, ended, succeeded, calls, failed_calls, unpriced, cost, root_cost, tasks, interventions) FROM stdin;
acme	ada	echo	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	echo	2026-12-30 09:13:00+00	2026-12-30 09:00:00+00	59	1	1	0	0	0	\N	\N	0	0
acme	ada	spender	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	spender	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	0	1
acme	ada	echo	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	echo	2026-12-30 09:13:00+00	2026-12-30 09:00:00+00	47	1	1	0	0	0	\N	\N	0	0
acme	ada	spender	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	spender	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	0	1
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 09:13:00+00	2026-12-30 09:00:00+00	54	1	1	2	0	0	\N	\N	0	0
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 09:13:00+00	2026-12-30 09:00:00+00	36	1	0	0	0	0	\N	\N	0	0
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 09:13:00+00	2026-12-30 09:00:00+00	41	1	0	0	0	0	\N	\N	0	0
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	0	1
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	0	1
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	0	1
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	0	1
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	0	1
acme	ada	script	2026-12-30 09:13:00+00	2026-12-30 09:00:00+00	40	1	0	0	0	0	\N	\N	0	0
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
acme	ada	script	2026-12-30 09:13:00+00	\N	-1	0	0	0	0	0	\N	\N	1	0
\.
COPY public.outbox (id, recipient, due_at, body) FROM stdin;
\.
COPY public.posted_notices (id, review_id, channel, posted_at, handle) FROM stdin;
\.
COPY public.reapers (id, live_until) FROM stdin;
\.
COPY public.reviews (id, task_id, opened_at, holds_task, tenant, owner, agent, kind, status, reason, body, closed_at, decided_by, destination) FROM stdin;
01a2c639-fc4a-7489-af86-a1534a6060e7	01a2c639-fb6d-73ec-a73d-c3753af867c1	2026-12-30 09:13:38.633313+00	t	acme	ada	spender	approval	open	approval	{"id":"01a2c639-fc4a-7489-af86-a1534a6060e7","kind":"approval","status":"open","version":1,"task_id":"01a2c639-fb6d-73ec-a73d-c3753af867c1","tenant":"acme","owner":"ada","agent":"spender","reason":{"code":"approval","message":"`large` needs approval","until":"2126-12-06T09:13:38.633313Z"},"decisions":["approve","reject","request_changes","revise"],"opened_at":"2026-12-30T09:13:38.633313Z","expires_at":"2126-12-06T09:13:38.633313Z","call":{"id":"01a2c639-fc4a-7489-af86-a1525e4e882d","tool":"large","arguments":{},"risk":"R3","impact":null,"revision":1,"plan_hash":"bba880df72b9115dfb996f4354fd0dd8faad2dafc00568df6ba22b6a6162f808","target":"POST http://world.invalid/large","revised_by":null},"approvers":2,"allowances":[{"allowance":"purse","key":null,"amount":"1","max":"4","window":"36500d","over":"deny","used":"1","excess":"0"}],"votes":[{"user":"rex","via":null,"plan_hash":"bba880df72b9115dfb996f4354fd0dd8faad2dafc00568df6ba22b6a6162f808","note":null,"at":"2026-12-30T09:13:38.719633Z"}],"decision":null,"decided_by":null,"decided_via":null,"note":null,"closed_at":null}	\N	{rex}	\N
01a2c63a-0175-712b-a7ad-92cb9db6b328	01a2c63a-009e-74cd-b3ce-c84372c6a5f9	2026-12-30 09:13:39.954636+00	t	acme	ada	spender	approval	open	approval	~DmIZit/i+p6V5EKGt7yNhLk2+XFChcF/krVespODRhqgMMRc30w1qqnMytfvVW7CY30RQ3x1nLRob63WyDOplltOEMG926ZULQNbwb6u6ulPKIHk1N1Z/RGzw2d5u82oyvd7CB1Qk2Q+37/ClGKNL2PwTe9NoLD2icDyV067dpos6fL5VIvKe6kVkjpvo5PZOR4K32eqfPA1LJ2uVdau7sjR9KafnqdvX5P+w8FoKV4mTIzUlyoUAzqmAzMeGRXZiv8SNT1cvaJBRB7xsuwOXgQ1YPHGsG1a6C+Oca5swxe4FeWOST+B4V48LS9UpOeVRIHk9EhOzOlfmmQGD9RYjUM4MJGC2J50Ojncq0AZWnuDOCoJZ5Bpdx/pc203+EUQbol5n854ajs+aN/ZCDTvEL52R3qGjQaO2jjdYi84a/AtMm6D2oKGgX33NjnHbcXXT7Uu4R3pTmYkPuQiGKVVC4EvBvhhAeq0/u1VWUtFvJpkDQ93NDyMZlt4XttPOn/Aqu4Aqg+1YoS9DSwmaCYgaKdwClP6wI8Ee0Hw/4P5pyC6/xIfCRV/czu+bGkd9mmP8Xr3BDx7pJsMlAoneqZWuwAu1erK0BajjdlJdpLre7rOL7YMpc84mQrpQ504xHkxzrNh0yvlIKzzeP3djUgPXFzrEAieNDQ91lvkki0TZzOgzBY0Bs3CmubbFK+Hhhcyz7h/Z2IZ5h8+ZeVN9l6ZWYh4JPHMNXd8URXW0YI0wevbh18R1/+c+0HddkuPeMfPCW4QGBQ0eu2drAXf3FFSVIOJhdH/X1GaPRvT6mKNuErsg0p1i+3x8Tu6mLh5oR/ti/tiLgZYPNczlD8xWwSWynoJOti+JVTvc1RUxcCfPHRf5k0KZPe9rykRkjInw2j3zELON+C/wUTB6h2L4fUR3KHFvTyXDg6jS2IuP8i0B8wnlDeIJplzgqbZTkUxn7Eof4K9JuwoCU3TQQ8fkNLDpwDzMxQXFwFXxtoTP3a85wMtNteBtKdaG+4fStLjzILh3MWr0ozdAOdEodCg3ojA/PE/AgAjsRqvjZ5IU/49YoEGkJb3v+Jf61suJexdORYhsr02i/tugkjMiOHe0aqD8C4GNx4tjt3iE8Aa/HZu4kYvp3xXYCjZgGgHYd8v7ZGn6bhObN8PZj8IlKvL6l6VYEeudYtApoQERascOuLW279ta9IwrMdC6WIyY+cjAvkhYgfeRRUi3m7xZ7pmxxlZi5ZuEyCHXF4YCIfocp1C8pm8hPBn0CsAvq3bCumcgwboEVsn//Lo6TJs78wCa5fWIXbGc62fjzKhhq1VW+Nhl45jJtJzupN8C1FI8NexFgKMXcEZJjusFQFkxGlSodEhgj1GyDnCkwFX1B92VHJ44VrGtuCIIxr4cwZYd1qV8DN5SM2rjvZTnOxLhospRq2jGRgGfKW1e9R2Hp0NDe4aFywVOg1uUr+EojMXnzLPbxCiI/A3/KgYRTAAWg~1~	\N	{rex}	\N
01a2c63a-08ce-72ca-b982-e413087354b9	01a2c63a-085d-7016-92e1-1a7330fb15e4	2026-12-30 09:13:41.837838+00	t	acme	ada	script	question	open	question	~zMDMvra4ddZ4LvYb3tUn/R9Uknop6v0iWpaUS3LfqEup5vAYMTUIsvvj/w/vvFqvIgg2XpUKm5/SVgKEr2w3+Rqwur6gnEVVfRk+7UM/LQJW4DQaSngX8TZ6oDIJM0hBItRnzMsjfkVxsU9zPUmkRqpI80MtRv5zI+RpidXK2NLj7qWw2/lpWCCL155DJLil8W9h4nnhZmQ7q15GCrZnB+4pQN4fP43K4H8KTVESSLRkUZfoVMHoEi7YsAR2v4epdwan6tM6J22jbekWIIycWXMhZt9tQEvCXmKkXvbhzzFzK0qjkgtJicsm+pkSVY8uMNl/6w2/mHdnmK2Uxyaog4vz1eo/Is/JEFvot9QpTN+gyy0gdnudDare3q86LKkrV7BzX4e/RowRMKM+apQykluM1qVl/xprjD9ZnnaHOHEfzYompZco3PItPNOzt8dKXbbJ8cJhz9y3oEmP0Og/zofcWH3mZ39kC3VYx0FESEMzdBKrI2HQhawp2wlWODS+E+r5CLz8ZdZ+N1D9mApfwo4bwjdRttwzThkOdp7SQyKQw4MaM1XHNTOdUKf0VoLlQSqwMH3Z3W23fRObmasUFNR+Ijn42nNqHV8gyTtRlICgF/YH4xg7hIKoOs1x0yhlnvRz~1~	\N	{}	\N
01a2c63a-09b2-74ef-82cc-f71f1147dba1	01a2c63a-08e1-738f-9415-3e5f0bafac5a	2026-12-30 09:13:42.065794+00	t	acme	ada	script	approval	open	approval	~Fb/GwsO8Y6MgDO+AhUWqS4Yix9+IVfspxC1yfM/ox1sFLimvVOzCrA/Px7Qp4W+vVwmxv2Ec8VOS/BXi7GDJA5vkD6GhJ7w/hCK9+jQIfz95t7SXQ6V+4iDtmAKCMaguN0ikq1tEnNkvI4DeqAfoWtwj10wz4BT7gQr5rkTbLxzLzhKh0DsZVrXYAR0My0dW8ChRMBdW0s51ICLHVQRenDY2VZU/mefcYFgq6t0u6tskNKV0OoymhTiR8NtKD33EtkR+JdQZ/IsKGVCARCPCyvragZAqBOo17kpO1LS0imNY1ZxUq/YuA5W9z8W2STJmM0rc+GEh/Z/z8M+lZ6tLTN6KuKzlOpL3217vwqRkg9clfCgTDvUsgxznys/Ba1RgQy3yDfV35x4a0xaS62nT2kmpjHPBQXNOwXwqKw427oRrMYMWqeOnk5/t6IKI5QMc7tRPj6yhKu53nSJQt/GL3ssXcSpcmeTIcV9TE2FX8bBaQIpP4zwVHQoF4xJKd833qKHeHPMu21/B7Zft6PoGXo04Ryo2EnrDqSUUWY6I6FrrkLuO+QvzWy40MeM1Id/ID6Nj2d9GJapwALpuweGbLPHqQBwiSiXyKcUMnwVtVV3s0FSLtk1WqyjumzPwUE8f9nb4IAPUHMzQOOs3hzXNjfhKzOSk2bMYipmoVZC2C4Mq6ZfioUQnuitLd+hSPaNXsyCgOHJTs7x4xicO9m/RDTYIaQWjeM2ac2DVqxZd+ivIl2+QmMqiEqK94UqMkVbaxQtfD+jD9ofhKOoAO4g7vWYQ+cxlToQk91Stq+2yxHDlmVJQSRgQkv1Cbc5hePRTRjeLXf7OHZE5bPfsa1jDlJRjL3pK343F3JEy9aEvTZQR4l3+tUYZTfykO8rP1K9goCCWS2ZcMpkCZgutoL0G2Muiyu5DLd3Il4GkJsAjLC4qQBSvHrTDGty60VPCqyI0Kv/uSyzRmje7NQz7FOChZNIfzbTrjg1TgslVhNcMzGMSZWT2QK6yejsXEMOOUkun8tDRdZ0EkFwJP5dkE5Gy48WD+RovRb448ZN+MgjND3ubBswC7wRCcTJoAQRm3Gk6EvvSHA~1~	\N	{}	\N
01a2c63a-0a86-7227-9b82-da8e626f739b	01a2c63a-0a04-7563-857c-8050b41367cd	2026-12-30 09:13:42.277971+00	t	acme	ada	script	unknown_outcome	open	unknown_outcome	~TaSvGrx6wW+FX9AaCXYo5sRQI5mnC6g6dgSFLfgBw0IABOLcdtdsYYVlWq2W6ld0LJVKehyXKlomneCArMkWOyc/VBhVUsGkBHGc3A5KSPp5wrbnuhRlxuKWGtJ0S3XXPEYWYTGnfbkmJ8VSpsnk52mK/lIrmrizUq2iXv4giRyMT2l/kaq/zY7jueq/UmYXsVNw9RXW/5CSUrt/p1k8NRgYPfp0Pfew5+T3Zw5NeV8TJ65BxPT3p/xZWUj0y2yvMqbSLVzMWzRd6yL1Og2e6vLqadpuc+NEwECLNHXFDXlONhVH8gmGDGxfCI396gqyFC3cUXyJlRPFjFgrDqrMS/HkMIWdXweybr4PnqzJZgJkrdzcIrgiOcXqdMfaDjPkJl0ob86VIgaWZ2vzbV4WaX7qrfU220c3dgijqG0y78ENIHcZg3Tp68WQm4KQPIVOq4sOXN8L0bQ2ga105haUALrxrYA8tAZOCOrnJTgahG3TcAF1wwmCYqtSkZZTF76wcbcApOmPsBH/CXhi5A8Jvq0LPg06Cp9TIwlyNNNLQGRJ9BAbKhqrgbe7LnAI9PZUCEGravFcZ9wqM8wonIHXEWbSEcT0LTEDxMv3Nw1Z7nN5YFqy+11eoXiEZCH9zOwrM8VUPDnMKCl/jqPDYi+MYVh4VZjDi7iw8zADanZZFewdUIbQ56mLTId82+3QgjkvwrFTSUQgoZWBhUzqhn0rDtJCWIk8fIhD2Sihb9d/9l83H4Kf9+bcAcchd3KwjQNflNqr69veK5LfBgVebvcLSUrSaaKKGtlsE8CkGdPXri7UW0OmRPX1AHe45nrgP3qtOyHPD3eU3hr1qRcQUKcVl/BWLVmAVSgvS91gQwiJiRZV31eeeziV0aTdLlc5EWipM1jQLhKdNVF/8cylfcvrjSLCY0PwIA444aHyminIWukfKdNRD+8uBwlq2fYPRZIGv9OHQU3O0+HYofxwt0K7NQK6qhypaibqNd1BjqUhspklIflZDbKmSVzrhj36zx/hcgv5z+fkvuuvHE15q7ldjuJHtrX+R7TDIpZH1eIb1vsqqRh9W26GVpzr92RXKWxpUYan6dFVuO4e/eCzqd+IpY2jFVqJXQTXk1GN+3IJgq227l0LHtTGUlRN+u2c2Gfemgaez+vgoeIO4nnasV5iX/atwYCndVwD3rUyJxVTChJl2H2oSUMjcDFdXcoCQcCZgDlmt3u1IKas4I0Q6vfZtw8xh8vrISLJwQb+WPNSZ31jsUltw9Hiv5NytC76QgQ5a74WkZ6WGOlcWypT4fdYzdHiIzRqncvCK4hfB8QLLZuwbCNLdIuyNQDdLM6zh9SQhjbu7EqCTCAUa1s6mXL5N+BRm9Ygv36KtUT82/Dh5jK3v05dfrrNjtBuDsBd7HIqflXZ2pSmdDrBNzUHQMtQcPhWKqu+L2B1VuQd9vAyI4h2YwCo8T9L0vwBlKRtEzMJX66Ek7ugtEVGkYY~1~	\N	{}	\N
01a2c63a-0b3f-757a-b646-82bd804d32bd	01a2c63a-0ada-75f9-9f6b-12f22976ac8e	2026-12-30 09:13:42.46248+00	t	acme	ada	script	handoff	open	handoff	~vCXCCJCmnxm7sh1hXP0CLP81jRaXZ57GSOyoCj8WWebjAWYhj8abCdTEtPR8Nxg2B8FrDGlt90VQfIUq/mkPm1Wq+mTvgz305kdAJgHuyZWLj4Sh/75w7LMPqSbNU5J8mZWMFnkXAvtVJNmW2shvjpUvFje7mqGQw+Qd77tDDB7bts9q39AeS8LcltmspV8SG+UbnErsKGPPkicDp6DUKKQ7acIP7BoBmscuR/phP3uuVRAmiiaWB3ppMrugqsaQFGpA0Ia2tvObalLHrsq9tnQ7ifIBk4RThxUF3KGNpGoDBZ1gjCUFWBCC7Nv+/ew/Fm/h6doO3L8guOUrNJhykzQo600spQQMYlc+Z0aq7dMO+ZBDbKhq8CpsUWNUKRjuVM/+QauEWosmHLPRQvbTFgzuZMhoL6/uQRQp1jWivqsS6hO+0jsGqS/hL+jwQPVs9khRJOHluVY1e0SuE0f/D0po18TZ9yaGIRMcf1uKYpPLKoSUTnLzJd5Cryc1STSNTZJVswgpvWnkXuiOLRnfDUKuPYaYWBmp1/zoIUfQdYGeZvsynHVgFlzo13CfCsaNw1HNUek57L+OF+ztLRGc+3A/eJORLodXheFR~1~	\N	{}	\N
01a2c63a-0c3c-72a4-9fc3-c7ea98e711de	01a2c63a-0bf5-7483-a8de-ded2d398e2df	2026-12-30 09:13:42.7156+00	t	acme	ada	script	approval	decided	approval	~/4ISFqpu1NfHAlDfmWaNZWFB544pc6GT/7xrJMp5Le1/xgZBenAnN+El3PywnAlIH4Gclhj++XrrmK2MccWD41DOLjIlxnBecMQKB7XP1cmaa57I9VQmLvgr3u7JcsljDiOkjTPglo3wq4LbpD4QX+BSmXhjAzyScT9PgR0QqBXWotx9JObGGtXaWkrNTvFJereNW9ffu2HQW2ZzoeoIZKpIzGIbBggjpdbJeQNjQFOWy21VMB5NrAiMSQTxstcr9RiEphkUumm6Kjr4Xod/2gm3ApgOvdHJEPz7S9B6t7CjnUH5rTfahgzX3DyD7KV3VXYpyLnGEe17dlVAd5I2VRPE3VNQx5XDhv4rBvcaWdTEjg0w63FLupR42tVE9e3B1FG5HYrjEjw+2xbA0KR9MKDoBdVDR8gQp8riQ4Peghgf+ovTxeQvE2oAOXHllw2cR86okvEX9a4HuNBxODTvDJMeIX6cR53WBbvz/780Xd3iVu+l9ygYesya9rc44/IYzkqXLlVTLi6TUFFiXLfA2Z0Oe5GNj4RhuAkLhmZCM0zMKndsQZIgtRB6xAf0Zk2+JSBI5PS0auT3i2pkH7q3Uw6zrtvBvZY4WJaGpgIjJ8aHZrwKkxIh6+AGVV8loR/W2q1CU+R5HSFA+s8r+qLPIFPg/NQ29M04diuAuNPq6EchOi0lefBCf4X9rxBcoxx0TK/DtmVp8e0GO7OxiTtj99bCl9chb4NFrALto0vr3ANz1KayoRpGTbBOfL4y8s1pIAJIUBYr+xFFIr6oJMKoQg6bhOoiSkY0O2ceYAQjDikbbbqeLzMo1nHy77c3xw5xgwN2XhpGVXWUZt1yl/2U4pUwuYUOpZzTbW+V7qOAfvm4JK2ov+zbMUddwuAzrUWYSftz+h23uJLLfZIARNGV+NkXu+8sJ26aOr7YFUYEOu3V4BpuzWifm36zWTF6jg3PslurFU9shD8SKn+L4nVFmfC9xBHEpdv2pTZDPJZut+BLhGYLluGb2yBCImcmblbkTHNfVOlvJfi0Q1UN4kyfRhC5QwNVvPn41XFO/f03660j+aqNn3AccHwvf+oLD+HCGI/EviNQHG1ho5blNI1R3ks8vHoiZ6ASos/40UI6W8KE0HofU8l59rISb2g/3xgD8dRsqJbsEjOVT4AHcRkCrW8gmz2clxh+FXx/HjzcN4F040xIgUYCv5+3f/QPQM+KYwGEtLRju9Y8RQpXtOu8m9S2ownZXw0RHXPHcka5u+eeKbsX32otfclH0u/eQevA~1~	2026-12-30 09:13:42.847813+00	{rex}	\N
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
01a2c639-f77b-7123-af7e-5e01e6f5e28e	1	acme	{"step":0,"pending":1}	{"step":1}
01a2c639-fb6d-73ec-a73d-c3753af867c1	1	acme	{"step":0,"pending":1}	{"step":1}
01a2c639-fb6d-73ec-a73d-c3753af867c1	2	acme	{"step":1,"pending":1}	{"step":2,"log":[{"id":"1","value":{"id":1,"got":{}}}]}
01a2c639-ff50-7092-a363-3d1c4a6474b0	1	acme	~7fgJ3Omx071IIVrxNGmxvVnvd0xGRofGx4OGGxXqfsqOTaGG13T0ixLyUMEOVKjU/XIMCbpF~1~	~UEgjjrXNDFZpOALYgheOHG9dONHvjS5E6UbVJ7Zjq83QuS/ZjraPTsjt~1~
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	1	acme	~3QFenv/OSktzrb+SUI9ETtMzq4IUTWrCxj7FU87zv8l1Oz4Rewsoz2U98fbB/6uJHHqA+xVu~1~	~hd5pN75qIp/YmFpdPt53wMRm7TDikok1JSCUCu+NVMcml+IbuJbDgPwm~1~
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	2	acme	~L5Bm4bilXx5SayGl5YDHKXipOeQN4ac+AuWTcNZ4BHmEZJs+uM7OKc8dFYG/2Lpz/H6GRBib~1~	~vh4KeXeXpKK0xQ7wBAeNL/InMyu/+LtO0VsE13Fd/tZ4As8K7uJDshAbRnmFuhdMDU6k4utc/nHE9+zgXtsM34HUAcO9gfkYuZM+jGU1XRI9oesiaIzn~1~
01a2c63a-048c-77e4-8fbd-bc184cb61046	1	acme	\N	~2rGCyToUWUai41/pqUn+PS85H1BzSXDCOuE6Qssb6rhB9KrmPUAc8zbP~1~
01a2c63a-048c-77e4-8fbd-bc184cb61046	2	acme	\N	~Iope2P2LUZLViQXD2X0ixFxsZfXLURtuPQjf/ZPKU47dFn1hOd+/RlTIzQTR9TticDjVyiQ+wDXiumYPbDFntcICCrVuxJkDPzps1yLM4IJpj53srCr3I8ukBf/oFelmx9MzDxRSZa1TIw0wvN2/vqVpAPegzaXDfG0LtBjepS81e+morLwuHtEhiAgfqv58kewochnpIrLOCB6RhOJkTweOGbB11kSibz2hR/8ZfIW0y2Zi3Zm71hQj4xiDFUyNThsZ/QHFrbGbfflgRCRbOfnZ4w1BW8ZWAIbyalJxP+ly4atMamTOF+qjdF0Fn0xbnF9DlSeSMmPacFhCq3TEpx4I2hYUpeMhZkSLiA2S9NE+L8X1ujJZSBIewEuaIsPzfsyBfeTkJA0PEzLhsCc~1~
01a2c63a-048c-77e4-8fbd-bc184cb61046	3	acme	\N	~EnZh7j0X/vhAtNREljSjOhN2kPUAG/GmnwA/DGJFkneo7KueiNHpBconXW8UelelvRVz05nI+36xnSg1rY+CRdyDA05a9OTf3DYhBsPu93rNYoMT8qzolCbMMjSjdO6msaIkq7I4nNUP0ZAn+jOgQ0txRNF88X9TCbyH1H6neo81LVfvyB2T6PruQgPN9YtZt4bql6T1R8Hl7v6/uh6g6jAd/XX6Vz/gYmYnoVqEBTED58SbAhCP9fIywBOVZqlZycn28/q6/TP5ZcGeY8gTeqBaIDlpC7ZE1mMIBC7BMuk31HbCS0GLVfMjEpZVitCwkAPQoAFBzLuZTHMq6T/OVGA1a8uUlS7PCs/yqBHIfjRqi3WLsTuGoq6BuRZeBiDVV7xWOMAokdCYOsv5iKGT~1~
01a2c63a-06bf-701a-b672-60dd17e1d713	1	acme	\N	~gp0Ate3kcBMVKfjf8tb6LQ1WC0vx5iNnnYWW4M4dBy+EpIfGFdQ/+CzF~1~
01a2c63a-0717-76ce-a48d-7d4c9789592e	1	acme	\N	~67Z362pOWAAwkAXF9MBwOyO5b7qEXaQj+IbonLmqoFMkNvaFzAYfdYg8~1~
01a2c63a-07c5-75c3-912a-5891851db7d0	1	acme	\N	~pux/DE5BjYoDDl6A69MYD0yNzhtxFPSVuZcVz/V0rtzj2PdjJpPtYae3~1~
01a2c63a-0828-7586-8713-bb43dcc629b9	1	acme	\N	~/dcE6j8vLUTgjZjphPhFApOeP4CxvMt+Vepuk7xqLLM0Oxys4DWa4Fka~1~
01a2c63a-085d-7016-92e1-1a7330fb15e4	1	acme	\N	~ujlfUioOb3tLxuhJWIKMkuWgk58XyPhBakyvWltt8zVEWiOrjuvc6HiM~1~
01a2c63a-08e1-738f-9415-3e5f0bafac5a	1	acme	\N	~dks7Kpk6i0oMg1687rZBZeQXU9DSJSOBO8IMPqAaUnU1rCmbI+3qezDE~1~
01a2c63a-0a04-7563-857c-8050b41367cd	1	acme	\N	~S2pnhPJIrNUY1vP5MtyJ4IpMVodzIopRY+u96+zCkN0Ppb12KXkp69HV~1~
01a2c63a-0ada-75f9-9f6b-12f22976ac8e	1	acme	\N	~+Gsywl8fRGUM9n3F2QcnUVJXElWtD4ExbvlzrtjFyHJ5duAZk2xSpEXS~1~
01a2c63a-0bd3-725f-8fda-e63935fdc40e	1	acme	\N	~IrDe5rrtDPxCiTBVXeaSCKqh3CLhH38scTbTTw4y2uPnOCBHQXDKRTL8~1~
01a2c63a-0bf5-7483-a8de-ded2d398e2df	1	acme	\N	~720A2+Ie+jSfofEJXRfiX51jPYdfCbx4Z7UxqiAhVSqfGRmN0VN4VkGX~1~
01a2c63a-0cf8-733d-80eb-704a5d9b619b	1	acme	\N	~+h3v730tu79p46u4ibnKAo1wJj185cpC8uXiUD0Vxf5linbH1FFfIoTz~1~
\.
COPY public.task_files (task_id, file_id, is_said) FROM stdin;
01a2c639-f77b-7123-af7e-5e01e6f5e28e	01a2c639-f736-73ef-88c3-d7f325a79a87	t
01a2c639-ff50-7092-a363-3d1c4a6474b0	01a2c639-fee7-7479-9d82-17aa71f69600	t
\.
COPY public.tasks (id, epoch, checkpoint, inbox, last_event, created_at, queued_at, wake_at, lease_expires_at, finished_at, claim, parent, step, agent_version, priority, last_try, unpriced, known_cost, status, tenant, owner, agent, queue, waits_for, progress, bytes, waits_to_start, is_shadow) FROM stdin;
01a2c639-f77b-7123-af7e-5e01e6f5e28e	2	1	0	6	2026-12-30 09:13:37.393234+00	2026-12-30 09:13:37.393234+00	\N	\N	2026-12-30 09:13:38.274215+00	\N	\N	1	1	0	f	f	\N	succeeded	acme	ada	echo	default	\N	{"usage":{"steps":1},"output":{"text":"你好","files":[{"$file":"01a2c639-f736-73ef-88c3-d7f325a79a87"}]}}	242	f	f
01a2c639-fb6d-73ec-a73d-c3753af867c1	2	4	1	10	2026-12-30 09:13:38.412877+00	2026-12-30 09:13:38.412877+00	2126-12-06 09:13:38.412877+00	\N	\N	\N	\N	2	1	0	f	f	\N	in_review	acme	ada	spender	default	\N	{"usage":{"steps":2,"tool_calls":2},"budget":{"deadline":"36500d"},"reason":{"code":"approval","message":"`large` needs approval","until":"2126-12-06T09:13:38.633313Z"}}	4304	f	f
01a2c639-ff50-7092-a363-3d1c4a6474b0	2	1	0	6	2026-12-30 09:13:39.369651+00	2026-12-30 09:13:39.369651+00	\N	\N	2026-12-30 09:13:39.595783+00	\N	\N	1	1	0	f	f	\N	succeeded	acme	ada	echo	default	\N	~dmex7CL3yWUq40Xk1x7KOqiuDmAJZ4Ir3mKsaH1dlf8exw5NC+KFVt30soyDAuQPC27gLwbHS64ofKoqRCikiMtHh93R5J0qysQKMWRwFE8DoryzSFIiYsdrKnRkJ2sus3gEy9diSAz5nGkcTnJywGPr/31bbK6dk54xuqyCfqXAJ+fmzvEyLM4D6A~1~	416	f	f
01a2c63a-009e-74cd-b3ce-c84372c6a5f9	2	4	1	10	2026-12-30 09:13:39.741342+00	2026-12-30 09:13:39.741342+00	2126-12-06 09:13:39.741342+00	\N	\N	\N	\N	2	1	0	f	f	\N	in_review	acme	ada	spender	default	\N	~SjQEWd7nSl/wehdIzdZ5dkgQXD2xVSq0BFC7wcZx4wRuLMYqU0mGzGFjABSIakeCryRWCNwFdfMRkUXqzwzT6489yvS36kzIKQW0QzlSHIZqIv6pkqQ/CDJIaCI91k+672sl3zbnKZq6Z1uDQ86jniY1UebQ0iwKO5h6XPeS3dtROmtHhoRGgZMI7/kKmnco0TbGkUoQsKloi+LRDpaygF4W/iRZKDANghnoVlzx5F4RujGqKOebcz/a1jXBMJ2X0ynt3bKAnBsn~1~	6294	f	f
01a2c63a-06bf-701a-b672-60dd17e1d713	2	1	0	4	2026-12-30 09:13:41.310159+00	2026-12-30 09:13:41.310159+00	\N	\N	2026-12-30 09:13:41.373514+00	\N	\N	1	1	0	f	f	\N	failed	acme	ada	script	default	\N	~xGozbZaagh+4p9UOMhjYLnsY7ooSqj/03bZ6aWgnM/oWvak4gMdWTE35Zq2wf5owyIJY6IiAfiDsk+j8b4Qm6xDcDZNsqqEfbgB2NEg/skuV6Xt54VJr6jK7UMRT9A1Nv8W9RqWSBS+b4HygcSNp8bdzFqE+mM1jSjREuDpH~1~	306	f	f
01a2c63a-0717-76ce-a48d-7d4c9789592e	2	1	0	4	2026-12-30 09:13:41.398102+00	2026-12-30 09:13:41.398102+00	\N	\N	2026-12-30 09:13:41.514981+00	\N	\N	1	1	0	f	f	\N	refused	acme	ada	script	default	\N	~hhCg3KhgzGxnH8wKwRXb5vsMQu1danUyVigEjEsL+EsqqK0GzgXReH65oCkIIBu17KIm+0kg3pwDgxt4xFY+oh5e7lMK7Qr83eOcVd5oLtS85Z5n+1Ce7I7dfGgUbBsN336ff37ZvGWGs2gDQFZzVDLQvtIHTyGUclg9hcN3Xg~1~	310	f	f
01a2c63a-048c-77e4-8fbd-bc184cb61046	2	6	0	10	2026-12-30 09:13:40.747215+00	2026-12-30 09:13:40.747215+00	\N	\N	2026-12-30 09:13:41.232255+00	\N	\N	3	1	0	f	f	\N	succeeded	acme	ada	script	default	\N	~eXxeFcON0p27ZLP8geVf+E1ebXlAsLP/+zm9icglITF5d1VCoq/4fMs6pCHw0DGz6P3NhKCVwFFSAVc9I3zZT2/8TdJjeqlj9eoQUGiOz03bVwNZ5UzSGV5rLNE3XAbaUqSSvShT3Xt/gUfNVRli+m04CWGQH322+A09eyippJh5OOvBVp5dlj88Kq3G93nOtRH+MmSU2274pekg60xUlz7k0qj+8bTo7+fwlUrOCZsKYqybDRGpJmvvawShkP9CyUPnuT/LDOu3SSJPsryYQi90YlweE+ouxogFvLdtS4hlLHqMSfMNtdp6+N52c8KzsPYUAS4dQq/7VcFf2tx3pK8SGGzB8T49d8odSkUrWjNKgl9A4rqYTCWi0jpkJr2mL8ZFnt/L9u80FKgdZCBNxvEa0zIhSAjeHZay0ncASXq68kAdV+frDLU+zByPmUztXdCeA2SzYXcRxGQ3ReFwNbXK4bRwQwbCb9Z72/PGZfoC2o9Vu5qkv9uS1N0ocwfR30QXpMnzj2GdCzoUi2aR2ith5voldsT4fjC5CuxXbP0l2NyC5sEJJw1cp3WXCxglN86bOPdnxNHTUdE/vHlHLqcIhbWLDhygBvvxCqJ65hn8L+myC8aZEINAhV5IXjG3TP2zqkuM7J3r8/hvagPLC++pWr2fbw4ITyk2rHXzujdupZNLgXDmW44/cZJjYtVYBVsRCRnZlx2dT5cYLhPHTtV+St5r1dnEn4d+0M/5dGZeFwLTXJcA2zjYPqpjZUuQiblJPunvFb0KhAz02uldwQrrGHRNKQiZvNKTzS8lTfcwHhlJh9lPyNgEQGAAOitzaWgLraBesTVr8jVfx0xGh2f5xKAiM25j1ii7OSywbw~1~	4904	f	f
01a2c63a-07c5-75c3-912a-5891851db7d0	2	1	0	4	2026-12-30 09:13:41.572641+00	2026-12-30 09:13:41.572641+00	2126-12-06 09:13:41.572641+00	\N	\N	\N	\N	1	1	0	f	f	\N	waiting	acme	ada	script	default	\N	~kuQJVoHTaonRHRo6SiU0qZU9+4GOmrNEVfluJfVJPCJ4qchHy3u8mp4/CDvbepQg7jHbEeZdUjHV7pOiUOBVkurmpAhrYmqmF5WE+F7L2iT/K+hUG0O0mUAeMt25gGZLiYXIlXg+CfqPpQrGXhcawWuR1UuMvV4Z/cmS8jiN9DQVfAzgDaS5TSXVbwSrLETkybOLff7qECYeMjj/F6TKSN7atbNAjvN55g5SGxFLDe4Suk6SOr1ndmGlOjdZIKSDdfmQZu5A7QHrVJcZQXzvvguTOhio/ndIT6Sl4xSpab0AM/Zy0SL3DVRf~1~	316	f	f
01a2c63a-0828-7586-8713-bb43dcc629b9	2	1	0	5	2026-12-30 09:13:41.671481+00	2026-12-30 09:13:41.671481+00	2126-12-06 09:13:41.671481+00	\N	\N	\N	\N	1	1	0	f	f	\N	waiting	acme	ada	script	default	\N	~cfKA4StakbV6NWVcqXm4NqVPH4yeY67MGvld2OTDZyusg89XCX9A/rEVyVXpm1ZOxi2PFn/ZovlQD6Ea/7gSvH4TsX7bEt9iGiW+Cm2pwRxm3Xb11Sx1S5yMy3Iqoz2p7ytVdFj9aRBNv2eZxau43owDzo5Iu28g7nMkBgpRem2V3sI4d1eT8YKRs0PEb76ZSXUlfR6Ok9e1ue5tUSInLTiu542tW5bbqAKoBqVZEgVit0OIf4capNbS+5YA8Vs5sx1tc7Gev5LRpkcLnBsxl5C99ag4gBB6z17W6UR5PxAPeUeymnUEAOo8zzqr8vPMeCJUl2nEEizu6yaBNtLla2rjyOyydeEsPUEZudmdNrk9ot9i+UO5EOuhzta2FGko~1~	418	f	f
01a2c63a-085d-7016-92e1-1a7330fb15e4	2	1	0	5	2026-12-30 09:13:41.724509+00	2026-12-30 09:13:41.724509+00	2126-12-06 09:13:41.670509+00	\N	\N	\N	01a2c63a-0828-7586-8713-bb43dcc629b9	1	1	0	f	f	\N	in_review	acme	ada	script	default	\N	~0FoLynSUmWwJgr42ZrjPMwnctdpLPKmh1hOJs2M2wcLWv+6pQXItRMpFu3JQsOltQOoPNbNLStjWsPFBm4jK4X9MPolh1CCFaZHeFAnYBSH/2XZGRPLxNg37hXcEAdU8ixcCke11m247wK1VREmFDq3F8XtOliIX7uuetAU0RYuebD0JuI3FabstMECEgM6n22p+3/uk0e/5UFtaSUlE502zcnwmFqZoj1ZJp8xIz+py8UTOfrg~1~	986	f	f
01a2c63a-08e1-738f-9415-3e5f0bafac5a	2	1	0	5	2026-12-30 09:13:41.855165+00	2026-12-30 09:13:41.855165+00	2126-12-06 09:13:41.855165+00	\N	\N	\N	\N	1	1	0	f	f	\N	in_review	acme	ada	script	default	\N	~UBmGvB8sUxfKqxVos7vkYOv6UymbwMR+j752L8IJTBAsCk9Y4tNI9gERUeqKJF/X9/Ng3POFZ6NIZNcTjaazpBn9cR+NUNAizWnH0MjfkBpGBM8MBUXTPK94ZV8mAvm18KvTWPOi2rZnRoNZgbZdDWxaIOrqc8QR2u4b5tsbohxhNJJObmoAhMJDnN04w2LOZOsdUugRaeArdxvteqxEKOmSN0dGDNaNLyYZETA77di/kD3fIAsrLS8NXyWLx2AzVv7uNhAoPKy/lKtf0uUYrrJlUiciO3wziQ~1~	2104	f	f
01a2c63a-0a04-7563-857c-8050b41367cd	2	3	0	8	2026-12-30 09:13:42.147559+00	2026-12-30 09:13:42.147559+00	2126-12-06 09:13:42.147559+00	\N	\N	\N	\N	1	1	0	f	f	\N	in_review	acme	ada	script	default	\N	~22mzqIfMwcMVoPu+Jo91iLufd00LrzB5cLMxVmARSkSWr5gfBD2tyfekLCFGqaLJYiHhkWCsAFY7gDx5AOfObsPlmYSuaD57pPzZ+bVnmwIK3fPcf/uoeLqxBnwiOA10V4Qpe0/tpuKGL1T2UhmjO5WPeIutwkp9xF/rAOqAoGShuC5IU4336YHw9G394JWqcZDi0eTjRAbBBQiL8rVScSfQ7hoxpswEpbGw9CzKgoKsG1ngHdAJjcgHcRSzfhh9BAIkuCJv7lFOD/4yi4ioK8tgvCKVPek~1~	4608	f	f
01a2c63a-0ada-75f9-9f6b-12f22976ac8e	2	1	0	5	2026-12-30 09:13:42.361813+00	2026-12-30 09:13:42.361813+00	2126-12-06 09:13:42.361813+00	\N	\N	\N	\N	1	1	0	f	f	\N	in_review	acme	ada	script	default	\N	~c5WxAc/TxgwItktU33z0ZQjOVQDglGEzhM2UgF54z3A0OyQ97HiHMv6PQi4+Q61e5Qf3n0tmNGS6eZzcCadV+x/mIiNb59BieR/adm53476siQzt21oM+Cbltsat7APNjlLRtJ0Nzo53eyXxrIiP6YsZmiaF8CaIH+V8NqH3cbMf~1~	934	f	f
01a2c63a-0bd3-725f-8fda-e63935fdc40e	2	1	1	6	2026-12-30 09:13:42.610742+00	2026-12-30 09:13:42.610742+00	\N	\N	2026-12-30 09:13:42.710395+00	\N	\N	1	1	0	f	f	\N	cancelled	acme	ada	script	default	\N	~IopNyUzV1f4gINNxADCogTFJ/9BkYian7hlxmbO+BlG7gR3zmw7iNJWCLfQwKjmoybd87qntoFshHnWvAkEDdIyFqzFyV9uNIaNOkd/WVUo/+FjoU/kwY4szaF/OibFa29awx9BE0e8ZBUmQhCqr+B2CFrTN6IORlLP68TgXv0tDxLpNUsCAqAk3/R/Z8os~1~	316	f	f
01a2c63a-0bf5-7483-a8de-ded2d398e2df	2	1	2	9	2026-12-30 09:13:42.645037+00	2026-12-30 09:13:42.645037+00	2126-12-06 09:13:42.645037+00	\N	\N	\N	\N	1	1	0	f	f	\N	paused	acme	ada	script	default	\N	"paused":true~xUL68nQGx5H1om+TgGyqVJvGMC26UBRzRxyLiQhjpqb8+qQgna7dLGsLXd2w4LmHXs8uXIc1HLAzqRJdkDhYu8LwQgxYZp/8i3BR3gwwAHJO776iWDBsqzRD161cQ2wQcQW4dKk7YhEt4cjIwe6Q8BvmAonYsZ+zlnWgGFtx43Rk8xyAZC/TaGMdaGdRGPNTKd97iYMGzVdrHmsPZv24lcKIdG6WD13dGyovmoaUD28bzeG4YViSpW26fHENauMpfd90b0b5IVrqJg~1~	4326	f	f
01a2c63a-0cf8-733d-80eb-704a5d9b619b	1	2	0	5	2026-12-30 09:13:42.903473+00	2026-12-30 09:13:42.903473+00	\N	2026-12-30 09:13:44.934076+00	\N	01a2c63a-0d14-72d6-988e-bb5c6cd2d902	\N	1	1	0	f	f	\N	running	acme	ada	script	default	\N	~Rhhd3gi+kDiVuiMQFluc5EFxuk6bItfnAFYmHxI73udgB0HBpJryHFoALnvlj7dZFWlX9OYhm3oZuADsAH3JfY7eeiipQNJI1M9CQ9xcOPBMJwghH8yNUbYEmCj1hjg9UB5PMN1Btk4JjWKWeGHwuNUCx6pA~1~	1628	f	f
01a2c63a-0d7b-713b-8abd-13277b987faf	0	0	0	1	2026-12-30 09:13:43.034696+00	2026-12-30 09:13:43.034696+00	\N	\N	\N	\N	\N	0	1	0	f	f	\N	queued	acme	ada	script	default	\N	~0ZQDuip46W1PYR90vnzWqAlHc9OBUfOo/+OOTKIHhjFzueNhSiiKrS0RqNd9KB5SKtpsY+bt80rEV02zyLu4tf+Kz98PhUHwb6NLr0MOx50t4gp5~1~	296	f	f
\.
COPY public.tenants (name, max_running, max_queued, max_cost, cost_window_seconds, announced_percent) FROM stdin;
acme	\N	\N	\N	\N	0
\.
COPY public.thread_tokens (sha256, thread_id, agent, parent, via, expires_at) FROM stdin;
\.
COPY public.thread_turns (thread_id, turn, task_id) FROM stdin;
01a2c639-f773-71f0-9e3a-304890feca0b	1	01a2c639-f77b-7123-af7e-5e01e6f5e28e
01a2c639-f773-71f0-9e3a-304890feca0b	2	01a2c639-ff50-7092-a363-3d1c4a6474b0
\.
COPY public.threads (id, tenant, owner, key, agent, last_turn, open_from, created_at, updated_at) FROM stdin;
01a2c639-f773-71f0-9e3a-304890feca0b	acme	ada	t	echo	2	2	2026-12-30 09:13:37.395391+00	2026-12-30 09:13:39.372429+00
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
01a2c639-f6c4-7218-a849-682217d445c5	vm:23315	{default}	0	256	2026-12-30 09:13:37.328925+00	2026-12-30 09:13:52.328925+00	127.0.0.1	\N
01a2c639-fe8c-730b-add2-8e05f45f4abf	vm:23400	{default}	0	256	2026-12-30 09:13:39.296373+00	2026-12-30 09:13:54.296373+00	127.0.0.1	\N
01a2c63a-046c-7282-8b96-3f17b8c01bb4	vm:23466	{default}	0	256	2026-12-30 09:13:40.825539+00	2026-12-30 09:13:55.825539+00	127.0.0.1	\N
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
