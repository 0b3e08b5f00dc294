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
CREATE FUNCTION public.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION 'the table % is append-only', TG_TABLE_NAME;
END
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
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
    body text NOT NULL
);
CREATE TABLE public.business_keys (
    tenant text NOT NULL COLLATE pg_catalog."C",
    tool text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    task_id uuid NOT NULL,
    call_id uuid NOT NULL,
    arguments_digest text NOT NULL,
    outcome text,
    expires_at timestamp with time zone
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
    CONSTRAINT catalog_only_row_check CHECK (only_row)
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
CREATE TABLE public.events (
    task_id uuid NOT NULL,
    seq bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    data text NOT NULL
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
    CONSTRAINT keys_kind_check CHECK ((kind = ANY (ARRAY['api'::text, 'session'::text, 'link'::text])))
);
CREATE TABLE public.slots (
    throttle text NOT NULL COLLATE pg_catalog."C",
    holder uuid NOT NULL,
    task_id uuid NOT NULL,
    epoch bigint NOT NULL
);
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
    CONSTRAINT final_iff_finished CHECK (((status = ANY (ARRAY['succeeded'::text, 'failed'::text, 'refused'::text, 'cancelled'::text])) = (finished_at IS NOT NULL))),
    CONSTRAINT running_iff_leased CHECK (((status = 'running'::text) = (lease_expires_at IS NOT NULL))),
    CONSTRAINT running_iff_odd_epoch CHECK (((status = 'running'::text) = ((epoch % (2)::bigint) = 1)))
)
WITH (fillfactor='45', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='50000');
CREATE VIEW public.live_slots AS
 SELECT slots.throttle,
    slots.holder
   FROM public.slots
  WHERE (slots.epoch = ( SELECT tasks.epoch
           FROM public.tasks
          WHERE (tasks.id = slots.task_id)));
CREATE TABLE public.outbox (
    id uuid NOT NULL,
    recipient uuid,
    due_at timestamp with time zone DEFAULT (now() + '00:00:01'::interval) NOT NULL,
    body text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000');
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
    CONSTRAINT reviews_check CHECK (((task_id IS NOT NULL) OR (NOT holds_task)))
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
CREATE TABLE public.steps (
    task_id uuid NOT NULL,
    step integer NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    state text,
    body text NOT NULL
);
CREATE TABLE public.tenants (
    name text NOT NULL COLLATE pg_catalog."C",
    max_running integer,
    max_queued integer,
    CONSTRAINT tenants_max_queued_check CHECK ((max_queued >= 0)),
    CONSTRAINT tenants_max_running_check CHECK ((max_running > 0))
);
CREATE TABLE public.throttles (
    name text NOT NULL COLLATE pg_catalog."C",
    max_slots integer,
    next_at timestamp with time zone DEFAULT now() NOT NULL,
    line_ends_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.users (
    tenant text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    roles text[] NOT NULL,
    permissions text[] NOT NULL,
    active boolean NOT NULL,
    version bigint DEFAULT 1 NOT NULL
);
CREATE TABLE public.workers (
    id uuid NOT NULL,
    name text NOT NULL,
    queues text[] NOT NULL,
    running integer NOT NULL,
    concurrency integer NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    live_until timestamp with time zone NOT NULL
);
COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	schema	2026-12-25 20:39:49.241962+00	t	\\x0a4181ce427fe92be1edac37c319967535e2d75ea60a5dd95692f7afd9ed26b09e83e10110a60300e6980f1be810fbec	358001164
\.
COPY public.audit (id, at, task_id, tenant, subject, actor, via, action, outcome, detail) FROM stdin;
01a2aeee-694c-71f1-b22c-333331ce2019	2026-12-25 20:39:49.838497+00	\N	acme	admin	\N	\N	user.set	done	{"before":null,"after":{"roles":["admin","operator"],"permissions":[],"active":true}}
01a2aeee-6986-73f5-9f47-e45164cf3340	2026-12-25 20:39:49.896113+00	\N	acme	admin	\N	\N	key.created	done	{"key_id":"01a2aeee-6968-722d-9deb-8ac4d5db246b","expires_at":null}
01a2aeee-69d3-7444-9bb9-ccd7ee197437	2026-12-25 20:39:49.97207+00	\N	acme	ada	\N	\N	user.set	done	{"before":null,"after":{"roles":["member"],"permissions":["use"],"active":true}}
01a2aeee-69ec-77f5-b060-594be03ac85b	2026-12-25 20:39:49.997079+00	\N	acme	ada	\N	\N	key.created	done	{"key_id":"01a2aeee-69e9-772b-a76e-bf20823555cf","expires_at":null}
01a2aeee-69fe-742e-a68c-339536b0d404	2026-12-25 20:39:50.014507+00	\N	acme	rex	\N	\N	user.set	done	{"before":null,"after":{"roles":["reviewer"],"permissions":["approve"],"active":true}}
01a2aeee-6a03-70a7-9ba2-dff4d4f14915	2026-12-25 20:39:50.019816+00	\N	acme	rex	\N	\N	key.created	done	{"key_id":"01a2aeee-6a02-764d-9295-af50ace57549","expires_at":null}
01a2aeee-6b7d-707a-ac4c-94befc13c69e	2026-12-25 20:39:50.401951+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"tool","name":"auto","version":1}
01a2aeee-6b91-71e5-9fb0-b53c2edbcbba	2026-12-25 20:39:50.417914+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"tool","name":"pay","version":1}
01a2aeee-6ba2-7657-9b11-687035d57920	2026-12-25 20:39:50.434763+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"tool","name":"read","version":1}
01a2aeee-6bc1-7622-b866-6eb3c572e2da	2026-12-25 20:39:50.466444+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"agent","name":"script","version":1}
01a2aeee-6bd0-7587-8b0b-46978c18cafa	2026-12-25 20:39:50.481702+00	\N	acme	\N	admin	\N	definition.created	done	{"kind":"schedule","name":"ended","version":1}
01a2aeee-6d3b-7096-9a73-237bd4482b10	2026-12-25 20:39:50.782414+00	01a2aeee-6d18-7549-8f65-ecbc9060b5a8	acme	ada	ada	\N	task.submitted	done	{}
01a2aeee-6e13-76f3-9169-b35d5efef04b	2026-12-25 20:39:51.059036+00	01a2aeee-6d18-7549-8f65-ecbc9060b5a8	acme	ada	\N	\N	call.approved	done	{"call_id":"01a2aeee-6e0b-71c0-b9a1-47f3e3f247e3","tool":"auto","right":"auto"}
01a2aeee-6e2c-7535-9565-c50b8d06c8ef	2026-12-25 20:39:51.082963+00	01a2aeee-6d18-7549-8f65-ecbc9060b5a8	acme	ada	\N	\N	call.dispatched	done	{"call_id":"01a2aeee-6e0b-71c0-b9a1-47f3e3f247e3","tool":"auto","idempotency_key":"01a2aeee-6e2b-701c-a084-5aae1ece4bc7"}
01a2aeee-6e5a-72ce-8cb9-fd98a977aba5	2026-12-25 20:39:51.130185+00	01a2aeee-6d18-7549-8f65-ecbc9060b5a8	acme	ada	\N	\N	call.settled	done	{"call_id":"01a2aeee-6e0b-71c0-b9a1-47f3e3f247e3","tool":"auto","status":"succeeded"}
01a2aeee-6eb0-7554-8783-5b110ed4a8da	2026-12-25 20:39:51.215046+00	01a2aeee-6eb0-7554-8783-5b1049a8168e	acme	ada	ada	\N	task.submitted	done	{}
01a2aeee-6f2a-7707-b3c7-f56bb55ac2d9	2026-12-25 20:39:51.334773+00	01a2aeee-6f2a-7707-b3c7-f56a915e328d	acme	ada	ada	\N	task.submitted	done	{}
01a2aeee-6f9d-7057-af88-acb78f40cb85	2026-12-25 20:39:51.447329+00	01a2aeee-6f9d-7057-af88-acb644ad83ae	acme	ada	ada	\N	task.submitted	done	{}
01a2aeee-6ff1-73be-aecf-3f0983aa4a7a	2026-12-25 20:39:51.53196+00	01a2aeee-6ff0-7136-943a-6cc3d39a5020	acme	ada	ada	\N	task.submitted	done	{}
01a2aeee-702b-7596-8d7d-d50ff315a8fb	2026-12-25 20:39:51.59452+00	01a2aeee-702b-7596-8d7d-d50efdc79b05	acme	ada	\N	\N	task.submitted	done	{}
01a2aeee-70ab-76f0-b92d-1cd123c4585e	2026-12-25 20:39:51.702328+00	01a2aeee-70ab-76f0-b92d-1cd0860977f5	acme	ada	ada	\N	task.submitted	done	{}
01a2aeee-7161-747d-a9e6-6768cc39287b	2026-12-25 20:39:51.903609+00	01a2aeee-7161-747d-a9e6-6767ffd0b389	acme	ada	ada	\N	task.submitted	done	{}
01a2aeee-71c9-7408-a5ed-18240d316fdf	2026-12-25 20:39:52.004344+00	01a2aeee-7161-747d-a9e6-6767ffd0b389	acme	ada	\N	\N	call.approved	done	{"call_id":"01a2aeee-71c8-7152-b851-06bb312a7afa","tool":"auto","right":"auto"}
01a2aeee-720a-771b-822d-d97a97f3b839	2026-12-25 20:39:52.070831+00	01a2aeee-7161-747d-a9e6-6767ffd0b389	acme	ada	\N	\N	call.dispatched	done	{"call_id":"01a2aeee-71c8-7152-b851-06bb312a7afa","tool":"auto","idempotency_key":"01a2aeee-720a-771b-822d-d97918efdc04"}
01a2aeee-7271-716f-a6a2-2da41bb2d2bb	2026-12-25 20:39:52.173764+00	01a2aeee-7271-716f-a6a2-2da3f07bc2b5	acme	ada	ada	\N	task.submitted	done	{}
01a2aeee-7310-72e5-9776-cbe2538baf5e	2026-12-25 20:39:52.329487+00	01a2aeee-7310-72e5-9776-cbe178224a5b	acme	ada	ada	\N	task.submitted	done	{}
01a2aeee-7351-719e-bd63-e6733396d425	2026-12-25 20:39:52.378934+00	01a2aeee-7351-719e-bd63-e672ec33688c	acme	ada	ada	\N	task.submitted	done	{}
01a2aeee-7387-7392-ab57-397fb306a72f	2026-12-25 20:39:52.455472+00	01a2aeee-7310-72e5-9776-cbe178224a5b	acme	ada	ada	\N	task.cancel_requested	done	{}
01a2aeee-73c3-7335-a0fd-c87c91cdea5b	2026-12-25 20:39:52.514696+00	01a2aeee-7351-719e-bd63-e672ec33688c	acme	ada	ada	\N	task.pause_requested	done	{}
01a2aeee-7456-7480-bde1-0a3559510fef	2026-12-25 20:39:52.65973+00	01a2aeee-7351-719e-bd63-e672ec33688c	acme	ada	rex	\N	review.closed	done	{"review_id":"01a2aeee-7377-73e5-a16c-d02c21034852","kind":"approval","decision":"approve"}
01a2aeee-7456-7480-bde1-0a36af0c8985	2026-12-25 20:39:52.65973+00	01a2aeee-7351-719e-bd63-e672ec33688c	acme	ada	rex	\N	call.approved	done	{"call_id":"01a2aeee-7376-70c3-a693-fad2447dcd89","tool":"pay","right":"approve"}
01a2aeee-7481-7596-9c3a-4464aa2a4e0d	2026-12-25 20:39:52.699598+00	01a2aeee-7481-7596-9c3a-4463e0b5b370	acme	ada	ada	\N	task.submitted	done	{}
01a2aeee-74ee-74f4-8948-d32adf0081fd	2026-12-25 20:39:52.81439+00	01a2aeee-7481-7596-9c3a-4463e0b5b370	acme	ada	\N	\N	call.approved	done	{"call_id":"01a2aeee-74e8-7771-be5d-c9dcc50a3af8","tool":"auto","right":"auto"}
01a2aeee-7508-7061-88f6-424d3dc366aa	2026-12-25 20:39:52.839643+00	01a2aeee-7481-7596-9c3a-4463e0b5b370	acme	ada	\N	\N	call.dispatched	done	{"call_id":"01a2aeee-74e8-7771-be5d-c9dcc50a3af8","tool":"auto","idempotency_key":"01a2aeee-7508-7061-88f6-424cc97403e1"}
01a2aeee-7562-7335-8738-1cd16d60ddcd	2026-12-25 20:39:52.916603+00	01a2aeee-7561-7702-83ec-913cd6ff09c9	acme	ada	ada	\N	task.submitted	done	{}
01a2aeee-75ee-72f1-8aba-f389e412878b	2026-12-25 20:39:53.079207+00	01a2aeee-7561-7702-83ec-913cd6ff09c9	acme	ada	admin	\N	task.exported	done	{}
01a2aeee-7629-73d2-9b04-0782cf6909f8	2026-12-25 20:39:53.129795+00	01a2aeee-7481-7596-9c3a-4463e0b5b370	acme	ada	admin	\N	task.exported	done	{}
01a2aeee-7647-77e2-9bbc-657a8a3c13dc	2026-12-25 20:39:53.160112+00	01a2aeee-7351-719e-bd63-e672ec33688c	acme	ada	admin	\N	task.exported	done	{}
01a2aeee-7658-760c-8089-e2aefa76a854	2026-12-25 20:39:53.177055+00	01a2aeee-7310-72e5-9776-cbe178224a5b	acme	ada	admin	\N	task.exported	done	{}
01a2aeee-7679-70a6-b124-701fa5c49d5c	2026-12-25 20:39:53.209928+00	01a2aeee-7271-716f-a6a2-2da3f07bc2b5	acme	ada	admin	\N	task.exported	done	{}
01a2aeee-7690-70a0-a83f-83c7ea93e05e	2026-12-25 20:39:53.233191+00	01a2aeee-7161-747d-a9e6-6767ffd0b389	acme	ada	admin	\N	task.exported	done	{}
01a2aeee-76b7-73c3-ab4f-b4b53c892c58	2026-12-25 20:39:53.272175+00	01a2aeee-70ab-76f0-b92d-1cd0860977f5	acme	ada	admin	\N	task.exported	done	{}
01a2aeee-76d9-7456-87a4-8cb741c1e5e1	2026-12-25 20:39:53.305659+00	01a2aeee-702b-7596-8d7d-d50efdc79b05	acme	ada	admin	\N	task.exported	done	{}
01a2aeee-76f3-7309-8d8f-ac41bfe12692	2026-12-25 20:39:53.332212+00	01a2aeee-6ff0-7136-943a-6cc3d39a5020	acme	ada	admin	\N	task.exported	done	{}
01a2aeee-771d-7447-95a8-b3535637badd	2026-12-25 20:39:53.373618+00	01a2aeee-6f9d-7057-af88-acb644ad83ae	acme	ada	admin	\N	task.exported	done	{}
01a2aeee-772e-769e-8707-f50b58e07fa9	2026-12-25 20:39:53.390664+00	01a2aeee-6f2a-7707-b3c7-f56a915e328d	acme	ada	admin	\N	task.exported	done	{}
01a2aeee-773d-753f-b804-a04fe55e9db7	2026-12-25 20:39:53.405811+00	01a2aeee-6eb0-7554-8783-5b1049a8168e	acme	ada	admin	\N	task.exported	done	{}
01a2aeee-774a-7282-974a-cb8cc3c3d08d	2026-12-25 20:39:53.418714+00	01a2aeee-6d18-7549-8f65-ecbc9060b5a8	acme	ada	admin	\N	task.exported	done	{}
\.
COPY public.briefs (task_id, parent, key_index, tenant, owner, idempotency_key, request_digest, labels, body) FROM stdin;
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	\N	0	acme	ada	\N	\N	{is,is=succeeded,is:succeeded}	{"input":{"script":[{"type":"call_tools","calls":[{"tool":"read","arguments":{}}]},{"type":"call_tools","calls":[{"tool":"auto","arguments":{"n":1}}]}]},"labels":{"is":"succeeded"},"traceparent":"00-01a2aeee6cfd73d6ae14d57c17891bd3-ae14d57c17891bd3-00"}
01a2aeee-6eb0-7554-8783-5b1049a8168e	\N	0	acme	ada	\N	\N	{is,is=failed,is:failed}	{"input":{"script":[{"type":"fail","reason":"no"}]},"labels":{"is":"failed"},"traceparent":"00-01a2aeee6eae7015b466c971e3651894-b466c971e3651894-00"}
01a2aeee-6f2a-7707-b3c7-f56a915e328d	\N	0	acme	ada	\N	\N	{is,is=refused,is:refused}	{"input":{"script":[{"type":"refuse","reason":"no"}]},"labels":{"is":"refused"},"traceparent":"00-01a2aeee6f2674e687980f3ff5e2aa89-87980f3ff5e2aa89-00"}
01a2aeee-6f9d-7057-af88-acb644ad83ae	\N	0	acme	ada	\N	\N	{is,is=listening,is:listening}	{"input":{"script":[{"type":"wait_signal","name":"go"}]},"labels":{"is":"listening"},"traceparent":"00-01a2aeee6f967019b4f524d49dbb351f-b4f524d49dbb351f-00"}
01a2aeee-6ff0-7136-943a-6cc3d39a5020	\N	0	acme	ada	\N	\N	{is,is=parent,is:parent}	{"input":{"script":[{"type":"spawn","children":[{"agent":"script","input":{"script":[{"type":"ask_user","question":"哪一个?"}]}}]}]},"labels":{"is":"parent"},"traceparent":"00-01a2aeee6feb72cbb9412b728bd419ba-b9412b728bd419ba-00"}
01a2aeee-702b-7596-8d7d-d50efdc79b05	01a2aeee-6ff0-7136-943a-6cc3d39a5020	0	acme	ada	\N	\N	{is,is=parent,is:parent}	{"input":{"script":[{"type":"ask_user","question":"哪一个?"}]},"labels":{"is":"parent"},"depth":1,"traceparent":"00-01a2aeee6feb72cbb9412b728bd419ba-b9412b728bd419ba-00"}
01a2aeee-70ab-76f0-b92d-1cd0860977f5	\N	0	acme	ada	\N	\N	{is,is=unapproved,is:unapproved}	{"input":{"script":[{"type":"call_tools","calls":[{"tool":"pay","arguments":{"n":1}}]}]},"labels":{"is":"unapproved"},"traceparent":"00-01a2aeee70957594b23e1efaf0144a57-b23e1efaf0144a57-00"}
01a2aeee-7161-747d-a9e6-6767ffd0b389	\N	0	acme	ada	\N	\N	{is,is=uncertain,is:uncertain}	{"input":{"script":[{"type":"call_tools","calls":[{"tool":"auto","arguments":{"n":2}}]}]},"labels":{"is":"uncertain"},"traceparent":"00-01a2aeee715572dfaa85403c10d8beb9-aa85403c10d8beb9-00"}
01a2aeee-7271-716f-a6a2-2da3f07bc2b5	\N	0	acme	ada	\N	\N	{is,is=handed-off,is:handed-off}	{"input":{"script":[{"type":"handoff","reason":"help"}]},"labels":{"is":"handed-off"},"traceparent":"00-01a2aeee726c7117b0b6689d1a480349-b0b6689d1a480349-00"}
01a2aeee-7310-72e5-9776-cbe178224a5b	\N	0	acme	ada	\N	\N	{is,is=cancelled,is:cancelled}	{"input":{"script":[{"type":"wait_signal","name":"go"}]},"labels":{"is":"cancelled"},"traceparent":"00-01a2aeee7308757d9d6c4ff42cd4bf40-9d6c4ff42cd4bf40-00"}
01a2aeee-7351-719e-bd63-e672ec33688c	\N	0	acme	ada	\N	\N	{is,is=paused,is:paused}	{"input":{"script":[{"type":"call_tools","calls":[{"tool":"pay","arguments":{"n":2}}]}]},"labels":{"is":"paused"},"traceparent":"00-01a2aeee733a74b49c8ab9ddf2b7c55b-9c8ab9ddf2b7c55b-00"}
01a2aeee-7481-7596-9c3a-4463e0b5b370	\N	0	acme	ada	\N	\N	{is,is=running,is:running}	{"input":{"script":[{"type":"call_tools","calls":[{"tool":"auto","arguments":{"n":3}}]}]},"labels":{"is":"running"},"traceparent":"00-01a2aeee747a7309b0764a66e77e0ae5-b0764a66e77e0ae5-00"}
01a2aeee-7561-7702-83ec-913cd6ff09c9	\N	0	acme	ada	\N	\N	{is,is=queued,is:queued}	{"input":{"script":[{"type":"call_tools","calls":[{"tool":"auto","arguments":{"n":1}}]}]},"labels":{"is":"queued"},"traceparent":"00-01a2aeee75537020a6711e12898e3d5b-a6711e12898e3d5b-00"}
\.
COPY public.business_keys (tenant, tool, digest, task_id, call_id, arguments_digest, outcome, expires_at) FROM stdin;
acme	auto	391552c099c101b131feaf24c5795a6a15bc8ec82015424e0d2b4274a369a0bf	01a2aeee-6d18-7549-8f65-ecbc9060b5a8	01a2aeee-6e0b-71c0-b9a1-47f3e3f247e3	2bfd14f43d17fc7cea24e0917a8879b4b2f880b8baeec1b9d90fbaad655e71bd	{"status":"succeeded","result":{"id":"收据"}}	\N
acme	auto	cc11310c456c3690d5a74c23aa31cc25b4e74cdae146c71e54ad9dbc1d109fde	01a2aeee-7161-747d-a9e6-6767ffd0b389	01a2aeee-71c8-7152-b851-06bb312a7afa	363379742f80b51bdb9206579af7754911543079b9399cb3fc315fb199f476e8	\N	\N
acme	auto	a4aab3f1f08004e907d2357fafe74cab56359bcb32e23f52e7eb1d3a9c0a2ad3	01a2aeee-7481-7596-9c3a-4463e0b5b370	01a2aeee-74e8-7771-be5d-c9dcc50a3af8	215ddd5567ca2590efd4ea109b4e56cbe591e2676fbf54a9262692c539166da6	\N	\N
\.
COPY public.calls (task_id, step, "position", tenant, state, tool, idempotency_key, body) FROM stdin;
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	1	0	acme	succeeded	read	\N	{"id":"01a2aeee-6ddf-72db-8aca-919c8bcfd7aa","step":1,"position":0,"tool":"read","arguments":{},"life":{"state":"succeeded","version":5,"revision":1},"admitted":{"tool_version":1,"risk":"R0"},"attempts":1,"outcome":{"status":"succeeded","result":{"id":1,"got":null}},"proposed_at":"2026-12-25T20:39:51.007352Z","settled_at":"2026-12-25T20:39:51.035799Z"}
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	2	0	acme	succeeded	auto	01a2aeee-6e2b-701c-a084-5aae1ece4bc7	{"id":"01a2aeee-6e0b-71c0-b9a1-47f3e3f247e3","step":2,"position":0,"tool":"auto","arguments":{"n":1},"life":{"state":"succeeded","version":5,"revision":1},"admitted":{"tool_version":1,"risk":"R2"},"plan":{"hash":"043db58c430edd8176eb1a74a7255ea38cf11d4f707fc1de892c467746dde105","target":"POST http://world.invalid/auto","impact":null,"business_key":"391552c099c101b131feaf24c5795a6a15bc8ec82015424e0d2b4274a369a0bf"},"approval":{"by":null,"right":"auto","revision":1,"plan_hash":"043db58c430edd8176eb1a74a7255ea38cf11d4f707fc1de892c467746dde105","at":"2026-12-25T20:39:51.050962Z","expires_at":"2026-12-26T20:39:51.050962Z","note":null},"sent":{"idempotency_key":"01a2aeee-6e2b-701c-a084-5aae1ece4bc7","first_at":"2026-12-25T20:39:51.074631Z","last_at":"2026-12-25T20:39:51.074631Z","last_error":null,"lookup":null},"attempts":1,"outcome":{"status":"succeeded","result":{"id":"收据"}},"proposed_at":"2026-12-25T20:39:51.050962Z","settled_at":"2026-12-25T20:39:51.129869Z"}
01a2aeee-70ab-76f0-b92d-1cd0860977f5	1	0	acme	awaiting_review	pay	\N	{"id":"01a2aeee-7117-71f2-9be7-8db285d09615","step":1,"position":0,"tool":"pay","arguments":{"n":1},"life":{"state":"awaiting_review","version":2,"revision":1},"admitted":{"tool_version":1,"risk":"R3"},"plan":{"hash":"92450acd3ae0bb5e16081b8583db16704b8bc17909993aaad6bc4880ff7a1fcd","target":"POST http://world.invalid/pay","impact":null,"business_key":null},"proposed_at":"2026-12-25T20:39:51.829909Z"}
01a2aeee-7161-747d-a9e6-6767ffd0b389	1	0	acme	reconciling	auto	01a2aeee-720a-771b-822d-d97918efdc04	{"id":"01a2aeee-71c8-7152-b851-06bb312a7afa","step":1,"position":0,"tool":"auto","arguments":{"n":2},"life":{"state":"reconciling","version":5,"revision":1},"admitted":{"tool_version":1,"risk":"R2"},"plan":{"hash":"92e1217f88c8f63a78b33fd7d8630c29ccc1118408acc6b9ef42aa32aa6bf7f6","target":"POST http://world.invalid/auto","impact":null,"business_key":"cc11310c456c3690d5a74c23aa31cc25b4e74cdae146c71e54ad9dbc1d109fde"},"approval":{"by":null,"right":"auto","revision":1,"plan_hash":"92e1217f88c8f63a78b33fd7d8630c29ccc1118408acc6b9ef42aa32aa6bf7f6","at":"2026-12-25T20:39:52.003486Z","expires_at":"2026-12-26T20:39:52.003486Z","note":null},"sent":{"idempotency_key":"01a2aeee-720a-771b-822d-d97918efdc04","first_at":"2026-12-25T20:39:52.046367Z","last_at":"2026-12-25T20:39:52.046367Z","last_error":{"code":"connection_broken","message":"the connection to world.invalid broke: connection closed before message completed","retryable":true},"lookup":null},"recovery":"ask_person","attempts":1,"proposed_at":"2026-12-25T20:39:52.003486Z"}
01a2aeee-7351-719e-bd63-e672ec33688c	1	0	acme	ready	pay	\N	{"id":"01a2aeee-7376-70c3-a693-fad2447dcd89","step":1,"position":0,"tool":"pay","arguments":{"n":2},"life":{"state":"ready","version":3,"revision":1},"admitted":{"tool_version":1,"risk":"R3"},"plan":{"hash":"9f1a1137ade165f43894c0e502044268e0906af596eed1c3e8702e5b579208d2","target":"POST http://world.invalid/pay","impact":null,"business_key":null},"approval":{"by":{"user":"rex"},"right":"approve","revision":1,"plan_hash":"9f1a1137ade165f43894c0e502044268e0906af596eed1c3e8702e5b579208d2","at":"2026-12-25T20:39:52.659379Z","expires_at":"2126-12-01T20:39:52.438401Z","note":null},"proposed_at":"2026-12-25T20:39:52.438401Z"}
01a2aeee-7481-7596-9c3a-4463e0b5b370	1	0	acme	running	auto	01a2aeee-7508-7061-88f6-424cc97403e1	{"id":"01a2aeee-74e8-7771-be5d-c9dcc50a3af8","step":1,"position":0,"tool":"auto","arguments":{"n":3},"life":{"state":"running","version":4,"revision":1},"admitted":{"tool_version":1,"risk":"R2"},"plan":{"hash":"0fab52171540c51851f8921164626c3f9293c2ae3922df8ed5b863ec2ce74eac","target":"POST http://world.invalid/auto","impact":null,"business_key":"a4aab3f1f08004e907d2357fafe74cab56359bcb32e23f52e7eb1d3a9c0a2ad3"},"approval":{"by":null,"right":"auto","revision":1,"plan_hash":"0fab52171540c51851f8921164626c3f9293c2ae3922df8ed5b863ec2ce74eac","at":"2026-12-25T20:39:52.807798Z","expires_at":"2026-12-26T20:39:52.807798Z","note":null},"sent":{"idempotency_key":"01a2aeee-7508-7061-88f6-424cc97403e1","first_at":"2026-12-25T20:39:52.825572Z","last_at":"2026-12-25T20:39:52.825572Z","last_error":null,"lookup":null},"attempts":1,"proposed_at":"2026-12-25T20:39:52.807798Z"}
\.
COPY public.catalog (only_row, generation) FROM stdin;
t	1
\.
COPY public.definitions (kind, name, version, generation, body, applied_by, applied_at) FROM stdin;
tool	auto	1	1	{"description":"","risk":"R2","owner":null,"permission":null,"parameters":null,"allow":null,"approval":{"permission":null,"expires":"1d","impact":null,"auto":"true"},"http":{"method":null,"url":"http://world.invalid/auto","headers":{},"encoding":null,"body":null},"mcp":null,"signing_secret":null,"timeout":"30s","retry":{"max_attempts":5,"initial":"1s","max":"5m"},"result":{"keep":null,"mask":[],"schema":null,"max_bytes":65536},"idempotent":false,"key_lifetime":"1h","lookup":null,"business_key":"args.n","business_key_ttl":null,"repeatable":false,"compensate":null,"cost":null,"rate_limit":null,"max_concurrency":null,"disabled":false}	acme/admin	2026-12-25 20:39:50.287698+00
tool	pay	1	1	{"description":"","risk":"R3","owner":null,"permission":null,"parameters":null,"allow":null,"approval":{"permission":"approve","expires":"36500d","impact":null,"auto":null},"http":{"method":null,"url":"http://world.invalid/pay","headers":{},"encoding":null,"body":null},"mcp":null,"signing_secret":null,"timeout":"30s","retry":{"max_attempts":5,"initial":"1s","max":"5m"},"result":{"keep":null,"mask":[],"schema":null,"max_bytes":65536},"idempotent":false,"key_lifetime":"1h","lookup":null,"business_key":null,"business_key_ttl":null,"repeatable":false,"compensate":null,"cost":null,"rate_limit":null,"max_concurrency":null,"disabled":false}	acme/admin	2026-12-25 20:39:50.287698+00
tool	read	1	1	{"description":"","risk":"R0","owner":null,"permission":null,"parameters":null,"allow":null,"approval":{"permission":null,"expires":"1d","impact":null,"auto":null},"http":{"method":null,"url":"http://world.invalid/read","headers":{},"encoding":null,"body":null},"mcp":null,"signing_secret":null,"timeout":"30s","retry":{"max_attempts":5,"initial":"1s","max":"5m"},"result":{"keep":null,"mask":[],"schema":null,"max_bytes":65536},"idempotent":false,"key_lifetime":"1h","lookup":null,"business_key":null,"business_key_ttl":null,"repeatable":false,"compensate":null,"cost":null,"rate_limit":null,"max_concurrency":null,"disabled":false}	acme/admin	2026-12-25 20:39:50.287698+00
agent	script	1	1	{"description":"","planner":{"model":null,"instructions":null,"actions":null,"http":{"url":"http://world.invalid/script","headers":{}},"signing_secret":null,"workflow":null,"timeout":null},"tools":["read","auto","pay"],"spawns":["script"],"permission":null,"input_schema":null,"output_schema":null,"accept":[],"budget":{"deadline":"36500d"},"retry":{"max_attempts":5,"initial":"1s","max":"5m"},"max_lost_leases":5,"queue":"default","review_plans":false,"concurrency_limit":1,"retention":null}	acme/admin	2026-12-25 20:39:50.287698+00
schedule	ended	1	1	{"cron":"0 0 1 1 *","timezone":"Asia/Shanghai","tenant":"acme","user":"ada","agent":"script","input":{},"overlap":"skip","missed":"run_once","until":"2020-01-01T00:00:00Z"}	acme/admin	2026-12-25 20:39:50.287698+00
\.
COPY public.deliveries (id, task_id, due_at, attempts, webhook, body) FROM stdin;
\.
COPY public.events (task_id, seq, at, tenant, type, data) FROM stdin;
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	1	2026-12-25 20:39:50.782414+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	2	2026-12-25 20:39:50.904109+00	acme	task.claimed	{"worker":"vm:6739"}
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	3	2026-12-25 20:39:51.007885+00	acme	step.decided	{"step":1,"action":"call_tools"}
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	4	2026-12-25 20:39:51.036233+00	acme	call.settled	{"call_id":"01a2aeee-6ddf-72db-8aca-919c8bcfd7aa","tool":"read","status":"succeeded"}
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	5	2026-12-25 20:39:51.059036+00	acme	step.decided	{"step":2,"action":"call_tools"}
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	6	2026-12-25 20:39:51.059036+00	acme	call.approved	{"call_id":"01a2aeee-6e0b-71c0-b9a1-47f3e3f247e3","tool":"auto","by":null,"right":"auto"}
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	7	2026-12-25 20:39:51.082963+00	acme	call.dispatched	{"call_id":"01a2aeee-6e0b-71c0-b9a1-47f3e3f247e3","tool":"auto","idempotency_key":"01a2aeee-6e2b-701c-a084-5aae1ece4bc7","attempt":1}
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	8	2026-12-25 20:39:51.130185+00	acme	call.settled	{"call_id":"01a2aeee-6e0b-71c0-b9a1-47f3e3f247e3","tool":"auto","status":"succeeded"}
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	9	2026-12-25 20:39:51.174164+00	acme	step.decided	{"step":3,"action":"finish"}
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	10	2026-12-25 20:39:51.174164+00	acme	task.succeeded	{}
01a2aeee-6eb0-7554-8783-5b1049a8168e	1	2026-12-25 20:39:51.215046+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2aeee-6eb0-7554-8783-5b1049a8168e	2	2026-12-25 20:39:51.290223+00	acme	task.claimed	{"worker":"vm:6739"}
01a2aeee-6eb0-7554-8783-5b1049a8168e	3	2026-12-25 20:39:51.307077+00	acme	step.decided	{"step":1,"action":"fail"}
01a2aeee-6eb0-7554-8783-5b1049a8168e	4	2026-12-25 20:39:51.307077+00	acme	task.failed	{"reason":{"code":"failed","message":"no"}}
01a2aeee-6f2a-7707-b3c7-f56a915e328d	1	2026-12-25 20:39:51.334773+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2aeee-6f2a-7707-b3c7-f56a915e328d	2	2026-12-25 20:39:51.393048+00	acme	task.claimed	{"worker":"vm:6739"}
01a2aeee-6f2a-7707-b3c7-f56a915e328d	3	2026-12-25 20:39:51.4119+00	acme	step.decided	{"step":1,"action":"refuse"}
01a2aeee-6f2a-7707-b3c7-f56a915e328d	4	2026-12-25 20:39:51.4119+00	acme	task.refused	{"reason":{"code":"refused","message":"no"}}
01a2aeee-6f9d-7057-af88-acb644ad83ae	1	2026-12-25 20:39:51.447329+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2aeee-6f9d-7057-af88-acb644ad83ae	2	2026-12-25 20:39:51.494632+00	acme	task.claimed	{"worker":"vm:6739"}
01a2aeee-6f9d-7057-af88-acb644ad83ae	3	2026-12-25 20:39:51.503747+00	acme	step.decided	{"step":1,"action":"wait_signal"}
01a2aeee-6f9d-7057-af88-acb644ad83ae	4	2026-12-25 20:39:51.503747+00	acme	task.parked	{"status":"waiting","reason":{"code":"signal","message":"waiting for the signal `go`","until":"2126-12-01T20:39:51.447329Z"}}
01a2aeee-6ff0-7136-943a-6cc3d39a5020	1	2026-12-25 20:39:51.53196+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2aeee-6ff0-7136-943a-6cc3d39a5020	2	2026-12-25 20:39:51.551373+00	acme	task.claimed	{"worker":"vm:6739"}
01a2aeee-702b-7596-8d7d-d50efdc79b05	1	2026-12-25 20:39:51.59452+00	acme	task.submitted	{}
01a2aeee-6ff0-7136-943a-6cc3d39a5020	3	2026-12-25 20:39:51.594815+00	acme	step.decided	{"step":1,"action":"spawn"}
01a2aeee-6ff0-7136-943a-6cc3d39a5020	4	2026-12-25 20:39:51.594815+00	acme	children.spawned	{"task_ids":["01a2aeee-702b-7596-8d7d-d50efdc79b05"]}
01a2aeee-6ff0-7136-943a-6cc3d39a5020	5	2026-12-25 20:39:51.594815+00	acme	task.parked	{"status":"waiting","reason":{"code":"children","message":"waiting for 1 of 1 child tasks","until":"2126-12-01T20:39:51.531960Z"}}
01a2aeee-702b-7596-8d7d-d50efdc79b05	2	2026-12-25 20:39:51.647744+00	acme	task.claimed	{"worker":"vm:6739"}
01a2aeee-702b-7596-8d7d-d50efdc79b05	3	2026-12-25 20:39:51.668558+00	acme	step.decided	{"step":1,"action":"ask_user"}
01a2aeee-702b-7596-8d7d-d50efdc79b05	4	2026-12-25 20:39:51.668558+00	acme	review.opened	{"review_id":"01a2aeee-7074-7249-a023-27d384c40eb9","kind":"question","reason":{"code":"question","message":"哪一个?"}}
01a2aeee-702b-7596-8d7d-d50efdc79b05	5	2026-12-25 20:39:51.668558+00	acme	task.parked	{"status":"in_review","reason":{"code":"question","message":"哪一个?"}}
01a2aeee-70ab-76f0-b92d-1cd0860977f5	1	2026-12-25 20:39:51.702328+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2aeee-70ab-76f0-b92d-1cd0860977f5	2	2026-12-25 20:39:51.793054+00	acme	task.claimed	{"worker":"vm:6739"}
01a2aeee-70ab-76f0-b92d-1cd0860977f5	3	2026-12-25 20:39:51.836379+00	acme	step.decided	{"step":1,"action":"call_tools"}
01a2aeee-70ab-76f0-b92d-1cd0860977f5	4	2026-12-25 20:39:51.836379+00	acme	review.opened	{"review_id":"01a2aeee-7118-7167-9e32-fe4d73d58190","kind":"approval","reason":{"code":"approval","message":"`pay` needs approval","until":"2126-12-01T20:39:51.829909Z"}}
01a2aeee-70ab-76f0-b92d-1cd0860977f5	5	2026-12-25 20:39:51.836379+00	acme	task.parked	{"status":"in_review","reason":{"code":"approval","message":"`pay` needs approval","until":"2126-12-01T20:39:51.829909Z"}}
01a2aeee-7161-747d-a9e6-6767ffd0b389	1	2026-12-25 20:39:51.903609+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2aeee-7161-747d-a9e6-6767ffd0b389	2	2026-12-25 20:39:51.978695+00	acme	task.claimed	{"worker":"vm:6739"}
01a2aeee-7161-747d-a9e6-6767ffd0b389	3	2026-12-25 20:39:52.004344+00	acme	step.decided	{"step":1,"action":"call_tools"}
01a2aeee-7161-747d-a9e6-6767ffd0b389	4	2026-12-25 20:39:52.004344+00	acme	call.approved	{"call_id":"01a2aeee-71c8-7152-b851-06bb312a7afa","tool":"auto","by":null,"right":"auto"}
01a2aeee-7161-747d-a9e6-6767ffd0b389	5	2026-12-25 20:39:52.070831+00	acme	call.dispatched	{"call_id":"01a2aeee-71c8-7152-b851-06bb312a7afa","tool":"auto","idempotency_key":"01a2aeee-720a-771b-822d-d97918efdc04","attempt":1}
01a2aeee-7161-747d-a9e6-6767ffd0b389	6	2026-12-25 20:39:52.122462+00	acme	call.uncertain	{"call_id":"01a2aeee-71c8-7152-b851-06bb312a7afa","tool":"auto","error":{"code":"connection_broken","message":"the connection to world.invalid broke: connection closed before message completed","retryable":true}}
01a2aeee-7161-747d-a9e6-6767ffd0b389	7	2026-12-25 20:39:52.122462+00	acme	review.opened	{"review_id":"01a2aeee-723d-72ef-a997-0a6fca7ddccb","kind":"unknown_outcome","reason":{"code":"unknown_outcome","message":"`auto` was sent, and may or may not have happened"}}
01a2aeee-7161-747d-a9e6-6767ffd0b389	8	2026-12-25 20:39:52.122462+00	acme	task.parked	{"status":"in_review","reason":{"code":"unknown_outcome","message":"`auto` was sent, and may or may not have happened"}}
01a2aeee-7271-716f-a6a2-2da3f07bc2b5	1	2026-12-25 20:39:52.173764+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2aeee-7271-716f-a6a2-2da3f07bc2b5	2	2026-12-25 20:39:52.222676+00	acme	task.claimed	{"worker":"vm:6739"}
01a2aeee-7271-716f-a6a2-2da3f07bc2b5	3	2026-12-25 20:39:52.254507+00	acme	step.decided	{"step":1,"action":"handoff"}
01a2aeee-7271-716f-a6a2-2da3f07bc2b5	4	2026-12-25 20:39:52.254507+00	acme	review.opened	{"review_id":"01a2aeee-72c7-7425-aca5-befda2b2fd9b","kind":"handoff","reason":{"code":"handoff","message":"help"}}
01a2aeee-7271-716f-a6a2-2da3f07bc2b5	5	2026-12-25 20:39:52.254507+00	acme	task.parked	{"status":"in_review","reason":{"code":"handoff","message":"help"}}
01a2aeee-7310-72e5-9776-cbe178224a5b	1	2026-12-25 20:39:52.329487+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2aeee-7310-72e5-9776-cbe178224a5b	2	2026-12-25 20:39:52.410768+00	acme	task.claimed	{"worker":"vm:6739"}
01a2aeee-7351-719e-bd63-e672ec33688c	1	2026-12-25 20:39:52.378934+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2aeee-7351-719e-bd63-e672ec33688c	2	2026-12-25 20:39:52.421975+00	acme	task.claimed	{"worker":"vm:6739"}
01a2aeee-7310-72e5-9776-cbe178224a5b	3	2026-12-25 20:39:52.424707+00	acme	step.decided	{"step":1,"action":"wait_signal"}
01a2aeee-7310-72e5-9776-cbe178224a5b	4	2026-12-25 20:39:52.424707+00	acme	task.parked	{"status":"waiting","reason":{"code":"signal","message":"waiting for the signal `go`","until":"2126-12-01T20:39:52.329487Z"}}
01a2aeee-7351-719e-bd63-e672ec33688c	3	2026-12-25 20:39:52.439203+00	acme	step.decided	{"step":1,"action":"call_tools"}
01a2aeee-7351-719e-bd63-e672ec33688c	4	2026-12-25 20:39:52.439203+00	acme	review.opened	{"review_id":"01a2aeee-7377-73e5-a16c-d02c21034852","kind":"approval","reason":{"code":"approval","message":"`pay` needs approval","until":"2126-12-01T20:39:52.438401Z"}}
01a2aeee-7351-719e-bd63-e672ec33688c	5	2026-12-25 20:39:52.439203+00	acme	task.parked	{"status":"in_review","reason":{"code":"approval","message":"`pay` needs approval","until":"2126-12-01T20:39:52.438401Z"}}
01a2aeee-7481-7596-9c3a-4463e0b5b370	2	2026-12-25 20:39:52.747855+00	acme	task.claimed	{"worker":"vm:6739"}
01a2aeee-7481-7596-9c3a-4463e0b5b370	3	2026-12-25 20:39:52.81439+00	acme	step.decided	{"step":1,"action":"call_tools"}
01a2aeee-7481-7596-9c3a-4463e0b5b370	4	2026-12-25 20:39:52.81439+00	acme	call.approved	{"call_id":"01a2aeee-74e8-7771-be5d-c9dcc50a3af8","tool":"auto","by":null,"right":"auto"}
01a2aeee-7481-7596-9c3a-4463e0b5b370	5	2026-12-25 20:39:52.839643+00	acme	call.dispatched	{"call_id":"01a2aeee-74e8-7771-be5d-c9dcc50a3af8","tool":"auto","idempotency_key":"01a2aeee-7508-7061-88f6-424cc97403e1","attempt":1}
01a2aeee-7310-72e5-9776-cbe178224a5b	5	2026-12-25 20:39:52.455472+00	acme	task.cancel_requested	{"by":{"user":"ada"}}
01a2aeee-7310-72e5-9776-cbe178224a5b	6	2026-12-25 20:39:52.455472+00	acme	task.cancelled	{"reason":{"code":"cancelled","message":"cancelled by ada"}}
01a2aeee-7351-719e-bd63-e672ec33688c	6	2026-12-25 20:39:52.514696+00	acme	task.pause_requested	{"by":{"user":"ada"}}
01a2aeee-7351-719e-bd63-e672ec33688c	7	2026-12-25 20:39:52.514696+00	acme	task.parked	{"status":"paused","reason":{"code":"paused","message":"paused until someone resumes it"}}
01a2aeee-7351-719e-bd63-e672ec33688c	8	2026-12-25 20:39:52.65973+00	acme	review.closed	{"review_id":"01a2aeee-7377-73e5-a16c-d02c21034852","kind":"approval","status":"decided","decision":"approve","by":{"user":"rex"}}
01a2aeee-7351-719e-bd63-e672ec33688c	9	2026-12-25 20:39:52.65973+00	acme	call.approved	{"call_id":"01a2aeee-7376-70c3-a693-fad2447dcd89","tool":"pay","by":{"user":"rex"},"right":"approve"}
01a2aeee-7481-7596-9c3a-4463e0b5b370	1	2026-12-25 20:39:52.699598+00	acme	task.submitted	{"by":{"user":"ada"}}
01a2aeee-7561-7702-83ec-913cd6ff09c9	1	2026-12-25 20:39:52.916603+00	acme	task.submitted	{"by":{"user":"ada"}}
\.
COPY public.keys (id, sha256, tenant, user_name, created_at, expires_at, revoked_at, last_used_at, kind, made_by_api, parent) FROM stdin;
01a2aeee-6968-722d-9deb-8ac4d5db246b	\\x3ef214a19c410f67d0e047f56b779cb6feb0a1cd502af70df6e6b37620add433	acme	admin	2026-12-25 20:39:49.861274+00	\N	\N	2026-12-25 20:39:50.126798+00	api	f	\N
01a2aeee-69e9-772b-a76e-bf20823555cf	\\xad07c8ce7bc4522ff6b69256a6b347df81e575bb6b078e0f7eb4d85b7d14307d	acme	ada	2026-12-25 20:39:49.979392+00	\N	\N	2026-12-25 20:39:50.785526+00	api	f	\N
01a2aeee-6a02-764d-9295-af50ace57549	\\x90b38205eeaa9955c3bcd409946b76642503a046b60458c8311e74d485042faa	acme	rex	2026-12-25 20:39:50.0185+00	\N	\N	2026-12-25 20:39:52.586511+00	api	f	\N
\.
COPY public.outbox (id, recipient, due_at, body) FROM stdin;
\.
COPY public.reviews (id, task_id, opened_at, holds_task, tenant, owner, agent, kind, status, reason, body) FROM stdin;
01a2aeee-7074-7249-a023-27d384c40eb9	01a2aeee-702b-7596-8d7d-d50efdc79b05	2026-12-25 20:39:51.66825+00	t	acme	ada	script	question	open	question	{"id":"01a2aeee-7074-7249-a023-27d384c40eb9","kind":"question","status":"open","version":1,"task_id":"01a2aeee-702b-7596-8d7d-d50efdc79b05","tenant":"acme","owner":"ada","agent":"script","reason":{"code":"question","message":"哪一个?"},"decisions":["answer"],"opened_at":"2026-12-25T20:39:51.668250Z","expires_at":null,"call":null,"question":"哪一个?","decision":null,"decided_by":null,"decided_via":null,"note":null,"closed_at":null}
01a2aeee-7118-7167-9e32-fe4d73d58190	01a2aeee-70ab-76f0-b92d-1cd0860977f5	2026-12-25 20:39:51.829909+00	t	acme	ada	script	approval	open	approval	{"id":"01a2aeee-7118-7167-9e32-fe4d73d58190","kind":"approval","status":"open","version":1,"task_id":"01a2aeee-70ab-76f0-b92d-1cd0860977f5","tenant":"acme","owner":"ada","agent":"script","reason":{"code":"approval","message":"`pay` needs approval","until":"2126-12-01T20:39:51.829909Z"},"decisions":["approve","reject","request_changes","revise"],"opened_at":"2026-12-25T20:39:51.829909Z","expires_at":"2126-12-01T20:39:51.829909Z","call":{"id":"01a2aeee-7117-71f2-9be7-8db285d09615","tool":"pay","arguments":{"n":1},"risk":"R3","impact":null,"revision":1,"plan_hash":"92450acd3ae0bb5e16081b8583db16704b8bc17909993aaad6bc4880ff7a1fcd","target":"POST http://world.invalid/pay","revised_by":null},"decision":null,"decided_by":null,"decided_via":null,"note":null,"closed_at":null}
01a2aeee-723d-72ef-a997-0a6fca7ddccb	01a2aeee-7161-747d-a9e6-6767ffd0b389	2026-12-25 20:39:52.121997+00	t	acme	ada	script	unknown_outcome	open	unknown_outcome	{"id":"01a2aeee-723d-72ef-a997-0a6fca7ddccb","kind":"unknown_outcome","status":"open","version":1,"task_id":"01a2aeee-7161-747d-a9e6-6767ffd0b389","tenant":"acme","owner":"ada","agent":"script","reason":{"code":"unknown_outcome","message":"`auto` was sent, and may or may not have happened"},"decisions":["confirm_succeeded","confirm_failed","retry"],"opened_at":"2026-12-25T20:39:52.121997Z","expires_at":null,"call":{"id":"01a2aeee-71c8-7152-b851-06bb312a7afa","tool":"auto","arguments":{"n":2},"risk":"R2","impact":null,"revision":1,"plan_hash":"92e1217f88c8f63a78b33fd7d8630c29ccc1118408acc6b9ef42aa32aa6bf7f6","target":"POST http://world.invalid/auto","revised_by":null},"sent":{"idempotency_key":"01a2aeee-720a-771b-822d-d97918efdc04","first_at":"2026-12-25T20:39:52.046367Z","last_at":"2026-12-25T20:39:52.046367Z","last_error":{"code":"connection_broken","message":"the connection to world.invalid broke: connection closed before message completed","retryable":true},"lookup":null},"decision":null,"decided_by":null,"decided_via":null,"note":null,"closed_at":null}
01a2aeee-72c7-7425-aca5-befda2b2fd9b	01a2aeee-7271-716f-a6a2-2da3f07bc2b5	2026-12-25 20:39:52.254226+00	t	acme	ada	script	handoff	open	handoff	{"id":"01a2aeee-72c7-7425-aca5-befda2b2fd9b","kind":"handoff","status":"open","version":1,"task_id":"01a2aeee-7271-716f-a6a2-2da3f07bc2b5","tenant":"acme","owner":"ada","agent":"script","reason":{"code":"handoff","message":"help"},"decisions":["resolve","fail"],"opened_at":"2026-12-25T20:39:52.254226Z","expires_at":null,"call":null,"decision":null,"decided_by":null,"decided_via":null,"note":null,"closed_at":null}
01a2aeee-7377-73e5-a16c-d02c21034852	01a2aeee-7351-719e-bd63-e672ec33688c	2026-12-25 20:39:52.438401+00	t	acme	ada	script	approval	decided	approval	{"id":"01a2aeee-7377-73e5-a16c-d02c21034852","kind":"approval","status":"decided","version":2,"task_id":"01a2aeee-7351-719e-bd63-e672ec33688c","tenant":"acme","owner":"ada","agent":"script","reason":{"code":"approval","message":"`pay` needs approval","until":"2126-12-01T20:39:52.438401Z"},"decisions":[],"opened_at":"2026-12-25T20:39:52.438401Z","expires_at":"2126-12-01T20:39:52.438401Z","call":{"id":"01a2aeee-7376-70c3-a693-fad2447dcd89","tool":"pay","arguments":{"n":2},"risk":"R3","impact":null,"revision":1,"plan_hash":"9f1a1137ade165f43894c0e502044268e0906af596eed1c3e8702e5b579208d2","target":"POST http://world.invalid/pay","revised_by":null},"decision":"approve","decided_by":"rex","decided_via":null,"note":null,"closed_at":"2026-12-25T20:39:52.659379Z"}
\.
COPY public.schedules (name, next_at, paused, last_task, open_tasks, last_problem) FROM stdin;
ended	\N	f	\N	{}	\N
\.
COPY public.signals (task_id, seq, tenant, idempotency_key, body) FROM stdin;
\.
COPY public.slots (throttle, holder, task_id, epoch) FROM stdin;
\.
COPY public.steps (task_id, step, tenant, state, body) FROM stdin;
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	1	acme	\N	{"step":1}
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	2	acme	\N	{"step":2,"log":[{"type":"call","call_id":"01a2aeee-6ddf-72db-8aca-919c8bcfd7aa","ref":null,"tool":"read","arguments":{},"status":"succeeded","result":{"id":1,"got":null},"error":null,"note":null,"revised":false,"deduplicated":false}]}
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	3	acme	\N	{"step":3,"log":[{"type":"call","call_id":"01a2aeee-6e0b-71c0-b9a1-47f3e3f247e3","ref":null,"tool":"auto","arguments":{"n":1},"status":"succeeded","result":{"id":"收据"},"error":null,"note":null,"revised":false,"deduplicated":false}]}
01a2aeee-6eb0-7554-8783-5b1049a8168e	1	acme	\N	{"step":1}
01a2aeee-6f2a-7707-b3c7-f56a915e328d	1	acme	\N	{"step":1}
01a2aeee-6f9d-7057-af88-acb644ad83ae	1	acme	\N	{"step":1}
01a2aeee-6ff0-7136-943a-6cc3d39a5020	1	acme	\N	{"step":1}
01a2aeee-702b-7596-8d7d-d50efdc79b05	1	acme	\N	{"step":1}
01a2aeee-70ab-76f0-b92d-1cd0860977f5	1	acme	\N	{"step":1}
01a2aeee-7161-747d-a9e6-6767ffd0b389	1	acme	\N	{"step":1}
01a2aeee-7271-716f-a6a2-2da3f07bc2b5	1	acme	\N	{"step":1}
01a2aeee-7310-72e5-9776-cbe178224a5b	1	acme	\N	{"step":1}
01a2aeee-7351-719e-bd63-e672ec33688c	1	acme	\N	{"step":1}
01a2aeee-7481-7596-9c3a-4463e0b5b370	1	acme	\N	{"step":1}
\.
COPY public.tasks (id, epoch, checkpoint, inbox, last_event, created_at, queued_at, wake_at, lease_expires_at, finished_at, claim, parent, step, agent_version, priority, last_try, unpriced, known_cost, status, tenant, owner, agent, queue, waits_for, progress) FROM stdin;
01a2aeee-6d18-7549-8f65-ecbc9060b5a8	2	6	0	10	2026-12-25 20:39:50.782414+00	2026-12-25 20:39:50.782414+00	\N	\N	2026-12-25 20:39:51.173503+00	\N	\N	3	1	0	f	f	\N	succeeded	acme	ada	script	default	\N	{"usage":{"steps":3,"tool_calls":2},"budget":{"deadline":"36500d"},"output":[{"type":"call","call_id":"01a2aeee-6ddf-72db-8aca-919c8bcfd7aa","ref":null,"tool":"read","arguments":{},"status":"succeeded","result":{"id":1,"got":null},"error":null,"note":null,"revised":false,"deduplicated":false},{"type":"call","call_id":"01a2aeee-6e0b-71c0-b9a1-47f3e3f247e3","ref":null,"tool":"auto","arguments":{"n":1},"status":"succeeded","result":{"id":"收据"},"error":null,"note":null,"revised":false,"deduplicated":false}],"stall":{"recent":[14138094420461076219,6759372102676639938],"runs":[0,0,0,0],"last_error":0,"same_errors":0}}
01a2aeee-6eb0-7554-8783-5b1049a8168e	2	1	0	4	2026-12-25 20:39:51.215046+00	2026-12-25 20:39:51.215046+00	\N	\N	2026-12-25 20:39:51.306678+00	\N	\N	1	1	0	f	f	\N	failed	acme	ada	script	default	\N	{"usage":{"steps":1},"budget":{"deadline":"36500d"},"reason":{"code":"failed","message":"no"}}
01a2aeee-6f2a-7707-b3c7-f56a915e328d	2	1	0	4	2026-12-25 20:39:51.334773+00	2026-12-25 20:39:51.334773+00	\N	\N	2026-12-25 20:39:51.411459+00	\N	\N	1	1	0	f	f	\N	refused	acme	ada	script	default	\N	{"usage":{"steps":1},"budget":{"deadline":"36500d"},"reason":{"code":"refused","message":"no"}}
01a2aeee-7271-716f-a6a2-2da3f07bc2b5	2	1	0	5	2026-12-25 20:39:52.173764+00	2026-12-25 20:39:52.173764+00	2126-12-01 20:39:52.173764+00	\N	\N	\N	\N	1	1	0	f	f	\N	in_review	acme	ada	script	default	\N	{"usage":{"steps":1},"budget":{"deadline":"36500d"},"reason":{"code":"handoff","message":"help"}}
01a2aeee-7310-72e5-9776-cbe178224a5b	2	1	1	6	2026-12-25 20:39:52.329487+00	2026-12-25 20:39:52.329487+00	\N	\N	2026-12-25 20:39:52.455101+00	\N	\N	1	1	0	f	f	\N	cancelled	acme	ada	script	default	\N	{"usage":{"steps":1},"budget":{"deadline":"36500d"},"reason":{"code":"cancelled","message":"cancelled by ada"}}
01a2aeee-7481-7596-9c3a-4463e0b5b370	1	2	0	5	2026-12-25 20:39:52.699598+00	2026-12-25 20:39:52.699598+00	\N	2026-12-25 20:39:54.747762+00	\N	01a2aeee-74ab-7133-8488-431ee659ef6f	\N	1	1	0	f	f	\N	running	acme	ada	script	default	\N	{"usage":{"steps":1,"tool_calls":1},"budget":{"deadline":"36500d"},"unassessed":true}
01a2aeee-7561-7702-83ec-913cd6ff09c9	0	0	0	1	2026-12-25 20:39:52.916603+00	2026-12-25 20:39:52.916603+00	\N	\N	\N	\N	\N	0	1	0	f	f	\N	queued	acme	ada	script	default	\N	{"usage":{"steps":0},"budget":{"deadline":"36500d"}}
01a2aeee-6f9d-7057-af88-acb644ad83ae	2	1	0	4	2026-12-25 20:39:51.447329+00	2026-12-25 20:39:51.447329+00	2126-12-01 20:39:51.447329+00	\N	\N	\N	\N	1	1	0	f	f	\N	waiting	acme	ada	script	default	\N	{"usage":{"steps":1},"budget":{"deadline":"36500d"},"reason":{"code":"signal","message":"waiting for the signal `go`","until":"2126-12-01T20:39:51.447329Z"},"wait":{"signal":{"name":"go","until":null}}}
01a2aeee-6ff0-7136-943a-6cc3d39a5020	2	1	0	5	2026-12-25 20:39:51.53196+00	2026-12-25 20:39:51.53196+00	2126-12-01 20:39:51.53196+00	\N	\N	\N	\N	1	1	0	f	f	\N	waiting	acme	ada	script	default	\N	{"usage":{"steps":1},"budget":{"deadline":"36500d"},"reason":{"code":"children","message":"waiting for 1 of 1 child tasks","until":"2126-12-01T20:39:51.531960Z"},"wait":{"children":{"ids":["01a2aeee-702b-7596-8d7d-d50efdc79b05"],"unstarted":[],"ended":0}}}
01a2aeee-702b-7596-8d7d-d50efdc79b05	2	1	0	5	2026-12-25 20:39:51.59452+00	2026-12-25 20:39:51.59452+00	2126-12-01 20:39:51.53152+00	\N	\N	\N	01a2aeee-6ff0-7136-943a-6cc3d39a5020	1	1	0	f	f	\N	in_review	acme	ada	script	default	\N	{"usage":{"steps":1},"budget":{"max_steps":98,"max_tool_calls":1000,"deadline":"3153599999937ms"},"reason":{"code":"question","message":"哪一个?"}}
01a2aeee-70ab-76f0-b92d-1cd0860977f5	2	1	0	5	2026-12-25 20:39:51.702328+00	2026-12-25 20:39:51.702328+00	2126-12-01 20:39:51.702328+00	\N	\N	\N	\N	1	1	0	f	f	\N	in_review	acme	ada	script	default	\N	{"usage":{"steps":1,"tool_calls":1},"budget":{"deadline":"36500d"},"reason":{"code":"approval","message":"`pay` needs approval","until":"2126-12-01T20:39:51.829909Z"},"unassessed":true}
01a2aeee-7351-719e-bd63-e672ec33688c	2	1	2	9	2026-12-25 20:39:52.378934+00	2026-12-25 20:39:52.378934+00	2126-12-01 20:39:52.378934+00	\N	\N	\N	\N	1	1	0	f	f	\N	paused	acme	ada	script	default	\N	{"usage":{"steps":1,"tool_calls":1},"budget":{"deadline":"36500d"},"reason":{"code":"paused","message":"paused until someone resumes it"},"paused":true,"unassessed":true}
01a2aeee-7161-747d-a9e6-6767ffd0b389	2	3	0	8	2026-12-25 20:39:51.903609+00	2026-12-25 20:39:51.903609+00	2126-12-01 20:39:51.903609+00	\N	\N	\N	\N	1	1	0	f	f	\N	in_review	acme	ada	script	default	\N	{"usage":{"steps":1,"tool_calls":1},"budget":{"deadline":"36500d"},"reason":{"code":"unknown_outcome","message":"`auto` was sent, and may or may not have happened"},"unassessed":true}
\.
COPY public.tenants (name, max_running, max_queued) FROM stdin;
acme	\N	\N
\.
COPY public.throttles (name, max_slots, next_at, line_ends_at) FROM stdin;
\.
COPY public.users (tenant, name, roles, permissions, active, version) FROM stdin;
acme	admin	{admin,operator}	{}	t	1
acme	ada	{member}	{use}	t	1
acme	rex	{reviewer}	{approve}	t	1
\.
COPY public.workers (id, name, queues, running, concurrency, started_at, live_until) FROM stdin;
01a2aeee-6d2b-71ef-9260-9dd03b9f6c9a	vm:6739	{default}	0	256	2026-12-25 20:39:50.876464+00	2026-12-25 20:40:05.876464+00
\.
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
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
ALTER TABLE ONLY public.definitions
    ADD CONSTRAINT definitions_pkey PRIMARY KEY (kind, name, version);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (task_id, seq);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_sha256_key UNIQUE (sha256);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_pkey PRIMARY KEY (id);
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
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.throttles
    ADD CONSTRAINT throttles_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX audit_by_task ON public.audit USING btree (task_id) WHERE (task_id IS NOT NULL);
CREATE UNIQUE INDEX briefs_by_key ON public.briefs USING btree (tenant, owner, idempotency_key, key_index) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX briefs_by_label ON public.briefs USING gin (labels) WHERE (labels IS NOT NULL);
CREATE INDEX briefs_by_parent ON public.briefs USING btree (parent, task_id) WHERE (parent IS NOT NULL);
CREATE INDEX briefs_by_tenant ON public.briefs USING btree (tenant, task_id);
CREATE INDEX business_keys_by_task ON public.business_keys USING btree (task_id);
CREATE INDEX business_keys_expiring ON public.business_keys USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE UNIQUE INDEX calls_by_key ON public.calls USING btree (idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX calls_waiting ON public.calls USING btree (tool) WHERE (state = ANY (ARRAY['awaiting_review'::text, 'ready'::text, 'reconciling'::text]));
CREATE INDEX definitions_by_generation ON public.definitions USING btree (generation);
CREATE INDEX deliveries_by_task ON public.deliveries USING btree (task_id);
CREATE INDEX deliveries_due ON public.deliveries USING btree (webhook, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX keys_by_parent ON public.keys USING btree (parent) WHERE (parent IS NOT NULL);
CREATE INDEX keys_by_user ON public.keys USING btree (tenant, user_name, id);
CREATE INDEX outbox_by_recipient ON public.outbox USING btree (recipient) WHERE (recipient IS NOT NULL);
CREATE INDEX reviews_by_task ON public.reviews USING btree (task_id, id);
CREATE INDEX reviews_by_tenant ON public.reviews USING btree (tenant, id);
CREATE INDEX reviews_open ON public.reviews USING btree (tenant, id) WHERE (status = 'open'::text);
CREATE INDEX reviews_open_anywhere ON public.reviews USING btree (id) WHERE (status = 'open'::text);
CREATE INDEX reviews_open_by_kind ON public.reviews USING btree (tenant, kind, id) INCLUDE (agent, reason, opened_at, owner) WHERE (status = 'open'::text);
CREATE INDEX tasks_by_status ON public.tasks USING btree (tenant, status, id) WHERE (status <> ALL (ARRAY['succeeded'::text, 'running'::text]));
CREATE INDEX tasks_due ON public.tasks USING btree (wake_at) WHERE (wake_at IS NOT NULL);
CREATE INDEX tasks_finished ON public.tasks USING btree (agent, finished_at) WHERE (finished_at IS NOT NULL);
CREATE INDEX tasks_on_last_try ON public.tasks USING btree (queue, queued_at) WHERE ((status = 'queued'::text) AND last_try);
CREATE INDEX tasks_queued ON public.tasks USING btree (queue, tenant, priority DESC, queued_at, id) WHERE ((status = 'queued'::text) AND (NOT last_try));
CREATE INDEX tasks_running ON public.tasks USING btree (claim) WHERE (status = 'running'::text);
CREATE INDEX tasks_throttled ON public.tasks USING btree (waits_for, priority DESC, id) WHERE (waits_for IS NOT NULL);
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.audit FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_parent_fkey FOREIGN KEY (parent) REFERENCES public.keys(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_tenant_user_name_fkey FOREIGN KEY (tenant, user_name) REFERENCES public.users(tenant, name);
ALTER TABLE ONLY public.slots
    ADD CONSTRAINT slots_throttle_fkey FOREIGN KEY (throttle) REFERENCES public.throttles(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(name);
