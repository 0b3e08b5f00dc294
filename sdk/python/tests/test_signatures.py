"""Only what Leasehold has signed gets through, to an app or as a webhook."""

import asyncio
import json
import time
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from itertools import count
from queue import Queue
from typing import get_args

import httpx2
import psycopg
import pytest

from leasehold import App, AskUser, DecisionKind, Finish, InvalidSignature, ReviewDecision, ToolContext, verify_webhook
from rig.fleet import SECRET
from rig.host import signed

OTHER_SECRET = "whsec_" + b64encode(b"another key altogether").decode()
CALL = {"id": "c1", "task_id": "t1", "tool": "pay", "idempotency_key": "k1"}
BODY = json.dumps({"tenant": "acme", "user": "ada", "call": CALL, "arguments": {}}).encode()

BAD_HEADERS = {
    "unsigned": lambda body: {},
    "another secret": lambda body: signed(body, OTHER_SECRET),
    "another body": lambda body: signed(body + b" "),
    "too old": lambda body: signed(body, at=datetime.now(UTC) - timedelta(minutes=6)),
    "no time": lambda body: signed(body) | {"Webhook-Timestamp": "nan"},
    "no signature": lambda body: signed(body) | {"Webhook-Signature": "v1"},
}


@pytest.fixture(scope="module")
def http():
    with httpx2.Client() as http:
        yield http


@pytest.fixture
def served(app):
    """The app's URL, and the contexts that its functions were called with."""
    ran = []

    def pay(context: ToolContext) -> None:
        ran.append(context)

    app.tool(risk="R2", lookup=ran.append)(pay)
    app.tool(risk="R2", name="pay_double")(pay)
    app.tool(risk="R4", name="by_hand")(pay)
    app.agent(name="plan")(ran.append)
    return app.definitions()["tools"]["pay"]["http"]["url"].removesuffix("/tools/pay"), ran


@pytest.mark.parametrize("headers", BAD_HEADERS.values(), ids=BAD_HEADERS)
def test_no_function_runs_without_a_good_signature(http, served, headers):
    url, ran = served
    replies = [
        http.post(f"{url}/tools/pay", content=BODY, headers=headers(BODY)),
        http.post(f"{url}/planners/plan", content=BODY, headers=headers(BODY)),
        http.get(f"{url}/lookups/pay?key=k1", headers=headers(b"")),
    ]
    assert ([reply.status_code for reply in replies], ran) == ([401] * 3, [])


def test_a_tool_believes_only_the_signed_body(http, served):
    url, ran = served
    headers = signed(BODY) | {"Leasehold-Tenant": "globex", "Leasehold-User": "eve", "Idempotency-Key": "k1"}
    statuses = [
        http.post(f"{url}/tools/{tool}", content=BODY, headers=headers).status_code
        for tool in ("pay", "pay_double", "by_hand")
    ]
    assert (statuses, ran) == ([200, 422, 404], [ToolContext("acme", "ada", "t1", "c1", "k1")])


def test_a_step_is_planned_only_by_the_agent_that_it_was_signed_for(http, app, served):
    url, ran = served
    app.agent(name="ends")(lambda step: Finish(step.task.agent))
    task = {"id": "t1", "agent": "ends", "tenant": "acme", "user": "ada", "input": None}
    step = {"task": task, "step": 1, "state": None, "log": [], "observations": [], "tools": []}
    body = json.dumps(step | {"remaining": {"steps": 9, "tool_calls": 9}}).encode()
    own, other = (http.post(f"{url}/planners/{name}", content=body, headers=signed(body)) for name in ("ends", "plan"))
    assert (own.json()["action"]["output"], other.status_code, ran) == ("ends", 422, [])


def test_a_lookup_is_answered_only_for_the_call_that_it_was_signed_for(http, served):
    url, ran = served
    headers = signed(b"") | {"Leasehold-Tenant": "acme", "Leasehold-User": "ada", "Leasehold-Task": "t1"}
    call_ids = ["another", headers["Webhook-Id"]]
    replies = [http.get(f"{url}/lookups/pay?key=k1", headers=headers | {"Leasehold-Call": id_}) for id_ in call_ids]
    assert ([reply.status_code for reply in replies], [each.call_id for each in ran]) == ([422, 200], call_ids[1:])


@pytest.mark.parametrize("key", [{}, {"Idempotency-Key": "k2"}], ids=["none", "another"])
def test_a_write_needs_the_signed_key_in_its_header(http, served, key):
    url, ran = served
    assert (http.post(f"{url}/tools/pay", content=BODY, headers=signed(BODY) | key).status_code, ran) == (400, [])


def test_a_body_over_the_limit_is_refused(http, served, monkeypatch):
    monkeypatch.setattr("leasehold._asgi.MAX_BODY_BYTES", len(BODY) - 1)
    url, ran = served
    assert (http.post(f"{url}/tools/pay", content=BODY, headers=signed(BODY)).status_code, ran) == (413, [])


@pytest.mark.parametrize(("secrets", "status"), [([OTHER_SECRET], "in_review"), ([OTHER_SECRET, SECRET], "succeeded")])
def test_a_real_worker_needs_one_of_the_apps_secrets(fleet, host, secrets, status):
    app = host.mount(lambda url: App(url, secrets=secrets))
    app.agent(name="guarded")(lambda step: Finish())
    fleet.ops.apply(app)
    assert fleet.ada.wait(fleet.ada.submit("guarded")).status == status


@pytest.mark.parametrize(("secret", "words"), [("", "SOME_SECRET is not set"), ("whsec_", "followed by its key")])
def test_an_app_without_a_usable_secret_does_not_start(monkeypatch, secret, words):
    monkeypatch.setenv("SOME_SECRET", secret)
    inbox, outbox = asyncio.Queue(), asyncio.Queue()
    inbox.put_nowait({"type": "lifespan.startup"})
    asyncio.run(App("http://127.0.0.1", secret_env="SOME_SECRET")({"type": "lifespan"}, inbox.get, outbox.put))
    sent = outbox.get_nowait()
    assert sent["type"] == "lifespan.startup.failed"
    assert words in sent["message"]


@pytest.mark.parametrize("headers", BAD_HEADERS.values(), ids=BAD_HEADERS)
def test_a_webhook_without_a_good_signature_is_refused(headers):
    with pytest.raises(InvalidSignature):
        verify_webhook(b"{}", headers(b"{}"), SECRET)


def test_the_webhooks_of_a_real_task_are_verified_and_read(fleet, host, app, start):
    received = Queue()

    async def receiver(scope, receive, send):
        body, more = b"", True
        while more:
            message = await receive()
            body, more = body + message["body"], message["more_body"]
        received.put((body, {name.decode(): value.decode() for name, value in scope["headers"]}))
        await send({"type": "http.response.start", "status": 204})
        await send({"type": "http.response.body"})

    hook = {"events": ["review.opened", "task.cancelled"], "signing_secret": {"env": "LEASEHOLD_SIGNING_SECRET"}}
    host.mount(lambda url: hook.update(url=f"{url}/hook") or receiver)
    fleet.ops.apply({"webhooks": {"chat": hook}})
    app.agent(name="asking")(lambda step: AskUser("Grüße?"))
    task = start("asking")

    def next_event():
        events = (verify_webhook(*received.get(timeout=60), [OTHER_SECRET, SECRET]) for _ in count())
        return next(event for event in events if event.subject == f"tasks/{task.id}")

    assert next_event().review() == fleet.open_review(task)
    fleet.ada.cancel(task)
    ended = next_event()
    assert (ended.type, ended.tenant, ended.task().status) == ("task.cancelled", "acme", "cancelled")


def test_the_dead_letter_of_an_event_about_no_task_is_read_and_decided(fleet, app):
    app.agent(name="idle")(lambda step: Finish())
    unserved = app.definitions()["agents"]["idle"]["planner"]["http"]["url"] + "/hook"
    hook = {"url": unserved, "events": ["schedule.failed"], "retry": {"max_attempts": 1}}
    schedule = {"cron": "0 0 1 1 *", "tenant": "acme", "user": "gone", "agent": "idle"}
    fleet.ops.apply(app, {"schedules": {"orphan": schedule}, "webhooks": {"down": hook}})
    with psycopg.connect(fleet.database) as connection:
        connection.execute("UPDATE schedules SET next_at = now()")

    while not (reviews := list(fleet.bob.reviews(agent="idle"))):
        time.sleep(0.05)
    (review,) = reviews
    assert (review.kind, review.task_id) == ("dead_letter", None)
    assert set(review.decisions) <= set(get_args(DecisionKind))
    decided = fleet.bob.decide(review, "fail", **ReviewDecision(note="nobody listens"))
    assert (decided.decision, decided.note) == ("fail", "nobody listens")
