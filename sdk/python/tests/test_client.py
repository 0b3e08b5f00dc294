"""The client, against the real API, with replies lost and connections cut on the way."""

import asyncio
import inspect
import json
import socket
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from leasehold import ApiError, AsyncClient, AsyncFiles, Client, Files, LeaseholdError, TaskFailed, Unavailable
from rig.proxy import Proxy

WORKFLOWS = {
    "echo": [{"finish": "${{ input }}"}],
    "listen": [{"id": "heard", "wait_signal": "go"}],
    "ask": [{"ask_user": "Which colour?"}],
}


@pytest.fixture(scope="module", autouse=True)
def _agents(fleet):
    fleet.ops.apply({"agents": {name: {"planner": {"workflow": steps}} for name, steps in WORKFLOWS.items()}})


@pytest.fixture
def proxy(fleet):
    with Proxy(fleet.url) as proxy:
        yield proxy


@pytest.fixture
def proxied(fleet, proxy):
    with Client(proxy.url, fleet.keys["ada"], retries=2) as client:
        yield client


def test_input_and_options_arrive_as_given(fleet):
    given = {"text": "Grüße 🙂 \0", "large": 2**70}
    task = fleet.ada.submit("echo", given, priority=3, labels={"a": "b"}, budget={"max_steps": 7})
    assert (task.priority, task.labels, task.budget["max_steps"]) == (3, {"a": "b"}, 7)
    assert fleet.ada.result(task) == given
    assert fleet.ada.task(task.id).is_final


def test_a_submission_whose_reply_is_lost_makes_one_task(fleet, proxy, proxied):
    proxy.lose_reply(b"POST /v1/tasks ")
    task = proxied.submit("echo", labels={"run": (run := uuid4().hex)})
    assert proxy.count(b"POST /v1/tasks ") == 2
    assert [each.id for each in fleet.ada.tasks(label=f"run={run}")] == [task.id]


def test_a_submission_that_is_never_answered_gives_the_key_to_try_again_with(fleet, proxy, proxied):
    proxy.lose_reply(b"POST /v1/tasks ", times=3)
    labels = {"run": uuid4().hex}
    with pytest.raises(Unavailable) as raised:
        proxied.submit("echo", labels=labels)
    (stored,) = fleet.ada.tasks(label=f"run={labels['run']}")
    assert proxied.submit("echo", labels=labels, idempotency_key=raised.value.idempotency_key).id == stored.id


def test_a_batch_is_stored_once_and_listed_across_pages(fleet, proxy, proxied, monkeypatch):
    monkeypatch.setattr("leasehold._session._PAGE_SIZE", 2)
    proxy.lose_reply(b"POST /v1/tasks/batch")
    run, since = uuid4().hex, datetime.now(UTC) - timedelta(hours=1)
    tasks = proxied.submit_batch([{"agent": "echo", "input": n, "labels": {"run": run}} for n in range(5)])
    assert proxy.lost.is_set()
    assert sorted(each.id for each in fleet.ada.tasks(label=f"run={run}", since=since)) == sorted(t.id for t in tasks)


def test_a_signal_whose_reply_is_lost_is_delivered_once(fleet, proxy, proxied):
    task = fleet.ada.submit("listen")
    proxy.lose_reply(b"/signals/go")
    proxied.signal(task, "go", {"n": 1})
    assert proxy.count(b"/signals/go") == 2
    assert fleet.ada.result(task) == {"n": 1}
    assert [event.type for event in fleet.ada.events(task)].count("signal.received") == 1


def test_a_task_names_the_signals_that_no_step_has_taken(fleet):
    task = fleet.ada.submit("listen")
    assert (task.pending_signals, task.unconfirmed_writes) == ([], 0)
    for name in ("og", "goo"):
        fleet.ada.signal(task, name)
    assert fleet.ada.task(task).pending_signals == ["og", "goo"]


def test_a_fork_whose_reply_is_lost_is_not_sent_again(fleet, proxy, proxied):
    task = fleet.ada.wait(fleet.ada.submit("echo", 5))
    proxy.lose_reply(b"/fork")
    with pytest.raises(Unavailable):
        proxied.fork(task)
    assert proxy.count(b"/fork") == 1
    assert fleet.ada.result(proxied.fork(task)) == 5


def test_a_stream_that_is_cut_resumes_without_gaps_or_repeats(fleet, proxy, proxied):
    task, seen = fleet.ada.submit("listen"), []
    for event in proxied.stream(task):
        seen.append(event)
        if event.type == "task.parked":
            proxy.cut()
            fleet.ada.signal(task, "go")
            parked = event.seq
    assert proxy.count(b"last-event-id: %d\r\n" % parked) >= 1
    assert seen == fleet.ada.events(task)
    assert seen[-1].type == "task.succeeded"
    assert list(proxied.stream(task, after=2)) == seen[2:]


def test_wait_stops_at_a_review_and_result_goes_through_it(fleet):
    task = fleet.ada.submit("ask")
    review = fleet.open_review(task)
    assert (review.kind, review.question) == ("question", "Which colour?")
    with pytest.raises(TimeoutError, match="in_review"):
        fleet.ada.result(task, timeout=0.05)
    assert fleet.ada.decide(review, "answer", answer="blue").decided_by == "ada"
    assert fleet.ada.result(task) == "blue"
    assert fleet.ada.review(review.id).status == "decided"
    with pytest.raises(ApiError) as raised:
        fleet.ada.decide(review, "answer", answer="red")
    assert (raised.value.status, raised.value.code) == (409, "review_closed")


def test_a_task_is_paused_resumed_and_cancelled(fleet):
    task = fleet.ada.submit("echo", run_at=datetime.now(UTC) + timedelta(days=1))
    with pytest.raises(TimeoutError, match="waiting"):
        fleet.ada.wait(task, timeout=0)
    assert fleet.ada.pause(task).status == "paused"
    assert fleet.ada.resume(task).status != "paused"
    fleet.ada.cancel(task)
    with pytest.raises(TaskFailed, match="cancelled by ada"):
        fleet.ada.result(task)


def test_a_service_acts_for_a_user_and_nobody_else_can(fleet):
    fleet.ops.set_user("globex", "dee@example.com", roles=["member"])
    task = fleet.ops.acting_for("globex", "dee@example.com").submit("echo")
    assert (task.tenant, task.owner) == ("globex", "dee@example.com")
    assert fleet.ops.me().user == "ops"
    with pytest.raises(ApiError, match="403 forbidden"):
        fleet.ada.acting_for("globex", "dee@example.com").me()
    with pytest.raises(ApiError, match="404 not_found"):
        fleet.ada.task(task)


def test_a_refusal_has_its_code_and_is_not_retried(proxy, proxied):
    with pytest.raises(ApiError, match="did you mean `echo`") as raised:
        proxied.submit("ecko")
    assert (raised.value.code, proxy.count(b"POST")) == ("unknown_agent", 1)


def test_a_full_queue_is_retried_and_then_reported(fleet, proxy):
    fleet.ops.set_user("small", "eve", roles=["member"])
    fleet.command("tenant", "set", "--tenant=small", "--max-queued=1")
    with Client(proxy.url, fleet.keys["ops"], retries=1) as service:
        eve = service.acting_for("small", "eve")
        eve.submit("echo", run_at=datetime.now(UTC) + timedelta(days=1))
        with pytest.raises(ApiError, match="429 quota_exceeded"):
            eve.submit("echo")
    assert proxy.count(b"POST") == 3


def test_an_api_that_is_down_is_reported_with_its_address():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        with Client(url, "key", retries=1) as client, pytest.raises(Unavailable, match=url):
            client.me()


def test_the_async_client_waits_for_many_tasks_and_resumes_a_stream(fleet, proxy):
    async def scenario():
        async with AsyncClient(proxy.url, fleet.keys["ada"]) as client:
            tasks = await asyncio.gather(*(client.submit("echo", n) for n in range(10)))
            assert await asyncio.gather(*map(client.result, tasks)) == list(range(10))
            task, seen = await client.submit("listen"), []
            async for event in client.stream(task):
                seen.append(event)
                if event.type == "task.parked":
                    proxy.cut()
                    await client.signal(task, "go")
            assert seen == await client.events(task)
            # As in a notebook, where a loop is always running.
            assert list(fleet.ada.stream(task)) == seen

    asyncio.run(scenario())


def test_both_clients_have_the_same_methods():
    def methods(client):
        members = [(name, getattr(it, "fget", it)) for name, it in inspect.getmembers(client)]
        return {name: list(inspect.signature(it).parameters) for name, it in members if name[0] != "_"}

    assert methods(Client) == methods(AsyncClient)
    assert methods(Files) == methods(AsyncFiles)


def test_a_running_dev_is_found_but_its_key_goes_nowhere_else(fleet, tmp_path, monkeypatch):
    for name in ("LEASEHOLD_URL", "LEASEHOLD_API_KEY", "LEASEHOLD_DATA_DIR"):
        monkeypatch.delenv(name, raising=False)
    for folder in (".leasehold", "below"):
        (tmp_path / folder).mkdir()
    (tmp_path / ".leasehold/running.json").write_text(json.dumps({"url": fleet.url, "key": fleet.keys["ada"]}))
    monkeypatch.chdir(tmp_path / "below")
    with Client() as owner, Client(api_key=fleet.keys["bob"]) as reviewer:
        assert (owner.me().user, reviewer.me().user) == ("ada", "bob")
    with pytest.raises(LeaseholdError, match="LEASEHOLD_API_KEY"):
        Client(fleet.url)
