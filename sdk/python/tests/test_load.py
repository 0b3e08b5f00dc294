"""Many tasks at once, an API at its limits, and a destination that is down."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import httpx2
import pytest

from leasehold import Client, Finish


@pytest.fixture(scope="module", autouse=True)
def _agents(fleet):
    fleet.ops.apply({"agents": {"plain": {"planner": {"workflow": [{"finish": 1}]}}}})


@pytest.fixture
def run():
    return uuid4().hex


def submit_for_later(fleet, count, labels, **more):
    later = datetime.now(UTC) + timedelta(days=1)
    return fleet.ada.submit_batch([{"agent": "plain", "run_at": later, "labels": labels, **more}] * count)


def test_an_action_reaches_every_task_that_was_counted_and_no_other(fleet, run):
    labels = [run, "colour=red"]
    counted = submit_for_later(fleet, 501, {run: "1", "colour": "red"})
    (blue,) = submit_for_later(fleet, 1, {run: "1", "colour": "blue"})
    dry = fleet.ada.act_on_tasks("cancel", label=labels, dry_run=True)
    assert (dry.matched, dry.changed) == (501, 0)

    (late,) = submit_for_later(fleet, 1, {run: "1", "colour": "red"})
    done = fleet.ada.act_on_tasks("cancel", label=labels, before=dry.before)
    assert (done.matched, done.changed, done.skipped) == (501, 501, 0)
    assert {task.id for task in fleet.ada.tasks(label=run, status="cancelled")} == {task.id for task in counted}
    assert [task.id for task in fleet.ada.tasks(label=labels, since=dry.before)] == [late.id]
    assert next(fleet.ada.tasks(label=run, before=dry.before)).id == blue.id


@pytest.mark.parametrize(
    ("filter", "words"),
    [
        ({"agent": None}, "pass a filter"),
        ({"label": []}, "`label` is empty"),
        ({"label": ["a", ""]}, "`label` is empty"),
        ({"agent": "plain", "limit": 1}, "no filter `limit`"),
    ],
)
def test_an_action_that_would_reach_more_than_was_meant_raises(fleet, filter, words):
    with pytest.raises((TypeError, ValueError), match=words):
        fleet.ada.act_on_tasks("cancel", **filter)


def test_a_list_goes_on_after_a_page_that_its_bytes_cut_short(fleet, run):
    for _ in range(30):
        submit_for_later(fleet, 1, {run: "1"}, input="x" * 200_000)
    pages = []
    with httpx2.Client(event_hooks={"request": [pages.append]}) as http:
        listed = {task.id for task in Client(fleet.url, fleet.keys["ada"], http=http).tasks(label=run)}
    assert (len(listed), len(pages)) == (30, 2)


def test_stats_say_whether_they_are_approximate(fleet, run):
    fleet.ops.set_user(run, "eve", roles=["member"])
    eve = fleet.ops.acting_for(run, "eve")
    eve.result(eve.submit("plain"))
    (stats,) = fleet.ops.stats(tenant=run)
    assert (stats.agent, stats.succeeded, stats.approximate) == ("plain", 1, False)


def test_a_fork_that_the_api_turned_away_is_sent_again(fleet, run):
    ended = fleet.ada.wait(fleet.ada.submit("plain"))
    (waiting,) = submit_for_later(fleet, 1, {run: "1"})
    url, key, statuses = fleet.start_api("--max-connections=2"), fleet.keys["ada"], []
    with Client(url, key) as other:
        # This takes the one connection that the key may have.
        stream = other.stream(waiting)
        next(stream)

        def make_room(response):
            statuses.append(response.status_code)
            stream.close()

        with httpx2.Client(event_hooks={"response": [make_room]}) as http:
            fork = Client(url, key, http=http).fork(ended)
    assert (statuses[0], fork.origin["task_id"]) == (429, ended.id)


def test_a_fork_whose_body_came_too_slowly_is_sent_again(fleet):
    task = fleet.ada.submit("plain")
    replies = [
        httpx2.Response(408, json={"code": "request_timeout", "detail": "the body did not arrive"}),
        httpx2.Response(201, content=task.model_dump_json()),
    ]
    with httpx2.Client(transport=httpx2.MockTransport(lambda _: replies.pop(0))) as http:
        assert Client(fleet.url, "key", http=http).fork(task) == task


def test_tasks_wait_for_a_planner_that_is_down_and_go_on_when_it_is_back(fleet, app):
    is_down = True

    @app.agent(retry={"max_elapsed": "10m", "initial": "10ms"})
    def shaky(step):
        if is_down:
            raise ConnectionError
        return Finish("done")

    fleet.ops.apply(app)
    tasks = fleet.ada.submit_batch([{"agent": "shaky"}] * 6)
    next(event for event in fleet.ada.stream(tasks[0]) if event.data.get("reason", {}).get("code") == "unavailable")
    (planner,) = [each for each in fleet.ops.destinations() if each.name.endswith("/planners/shaky")]
    assert (planner.kind, planner.status, planner.cause) == ("planner", "down", "HTTP 500")
    is_down = False
    assert [fleet.ada.result(task) for task in tasks] == ["done"] * 6
