"""The workloads about what a fleet can hold, and how it recovers."""

import json
import time
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from .apps import CONNECTED, node_app
from .cloning import clone, settle
from .fleet import Fleet, leasehold
from .processes import expect, peak_megabytes
from .results import Comparison, Sample
from .system import Task, fetch, latency_of
from .workload import Samples, Size, workload

# The default of `worker --lease`.
LEASE_SECONDS = 15
HELD = Task(steps=3, hold_at=2)


def arrivals(fleet: Fleet, at_least: int) -> int:
    """How often the planner has been asked for a step that it holds, once that is `at_least`."""
    return int(fetch(f"{fleet.gate}/gate/arrivals", {"at_least": at_least}))


def hold(fleet: Fleet, count: int, task: Task = HELD) -> list[str]:
    ids: list[str] = fleet.ask("submit", count=count, task=task.submission())
    arrivals(fleet, count)
    return ids


def release(fleet: Fleet, ids: list[str]) -> None:
    fetch(f"{fleet.gate}/gate/open")
    fleet.ask("wait", ids=ids)


def peak_memory(starting: AbstractContextManager[Fleet], count: int, task: Task) -> Sample:
    with starting as fleet:
        with fleet.processes.metered() as cpu:
            ids = hold(fleet, count, task)
            time.sleep(LEASE_SECONDS + 5)
            expect("running tasks", fleet.database.count("tasks WHERE status = 'running'"), count)
            release(fleet, ids)
        fleet.verify_stored(ids, task)
        expect("requests for the held step", arrivals(fleet, 0), count)
        return Sample(peak_megabytes(fleet.processes.groups["worker"][0]), "MB", cpu, {"tasks": count})


@workload(*(Comparison(f"worker's peak memory, {how}", at_most=300) for how in ("over HTTP", "connected")))
def in_flight(size: Size) -> Samples:
    """10,000 tasks in flight on one worker, for longer than a lease and with none lost."""
    count = size.of(10_000)
    flags, held_at_app = ("--concurrency", str(count)), replace(HELD, agent=CONNECTED.agent)
    yield "worker's peak memory, over HTTP", partial(peak_memory, leasehold(*flags), count, HELD)
    yield "worker's peak memory, connected", partial(peak_memory, node_app(*flags, slots=count), count, held_at_app)


@workload(Comparison("until all run again", at_most=LEASE_SECONDS + 2))
def kill(size: Size) -> Samples:
    """A full worker killed just after it renewed its leases."""
    count = size.of(256)
    with leasehold(workers=0) as fleet:
        [victim] = fleet.add_workers(1, "--concurrency", str(count))
        ids = hold(fleet, count)
        fleet.add_workers(1)
        expiry = "SELECT min(lease_expires_at) FROM tasks"
        first = fleet.database.sql(expiry)
        fleet.processes.until("a heartbeat", lambda: fleet.database.sql(expiry) != first, pause_seconds=0)
        fleet.processes.kill(victim)
        start = time.monotonic()
        with fleet.processes.metered() as cpu:
            arrivals(fleet, 2 * count)
            seconds = time.monotonic() - start
        release(fleet, ids)
        fleet.verify_stored(ids, HELD, lost_leases=count)
        yield "until all run again", Sample(seconds, "s", cpu, {"tasks": count})


def park(fleet: Fleet, status: str, counts: dict[str, int]) -> None:
    """Leaves that many tasks of each agent in `status`: one real, and the rest its copies."""
    for agent, count in counts.items():
        task = fleet.api("/v1/tasks", {"agent": agent, "input": {}})["id"]
        parked = f"tasks WHERE id = '{task}' AND status = '{status}'"
        fleet.processes.until(f"`{agent}` to park", partial(fleet.database.count, parked))
        clone(fleet.database, task, count - 1)
    settle(fleet.database)
    expect("parked tasks", fleet.database.count(f"tasks WHERE status = '{status}'"), sum(counts.values()))


@workload(Comparison("Leasehold", at_most=2), Comparison("with Postgres and RabbitMQ"))
def parked(size: Size) -> Samples:
    """An idle fleet with 100,000 parked tasks."""
    seconds, each = size.of(10), size.of(50_000)
    with leasehold() as fleet:
        park(fleet, "waiting", {"sleeps": each, "listens": each})
        for _ in size.rounds:
            with fleet.processes.metered() as cpu:
                time.sleep(seconds)
            roles = cpu["api"] + cpu["worker"] + cpu["reaper"]
            everything = roles + cpu["postgres"] + cpu["rabbitmq"]
            yield "Leasehold", Sample(100 * roles / seconds, "% of a core", cpu, {"seconds": seconds})
            yield "with Postgres and RabbitMQ", Sample(100 * everything / seconds, "% of a core")
        expect("parked tasks", fleet.database.count("tasks WHERE status = 'waiting'"), 2 * each)
        # The copies are tasks that can go on.
        copy = fleet.database.sql("SELECT id FROM tasks WHERE agent = 'listens' ORDER BY id LIMIT 1")
        fleet.api(f"/v1/tasks/{copy}/signals/go", {})
        fleet.ask("wait", ids=[copy])


def session_cookie(fleet: Fleet, key: str) -> str:
    with closing(HTTPConnection(urlsplit(fleet.url).netloc)) as connection:
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request("POST", "/console/sign-in", urlencode({"key": key}), form)
        return connection.getresponse().headers["Set-Cookie"].partition(";")[0]


@workload()
def reviews(size: Size) -> Samples:
    """Listing 100,000 open reviews."""
    # A list starts at the oldest, and the copies of `rare` are the newest: the worst case for its filter.
    counts = {"pays": size.of(80_000), "asks": size.of(19_900), "rare": size.of(100)}
    total = sum(counts.values())
    pages = {
        "first page": ("/v1/reviews?status=open", total),
        "by kind": ("/v1/reviews?status=open&kind=question", counts["asks"] + counts["rare"]),
        "by a rare agent": ("/v1/reviews?status=open&agent=rare", counts["rare"]),
        "console inbox": ("/console", total),
    }
    with leasehold() as fleet:
        park(fleet, "in_review", counts)
        expect("open reviews", fleet.database.count("reviews WHERE status = 'open'"), total)
        key = fleet.user("reviewer", "reviewer")
        bearer, cookie = {"authorization": f"Bearer {key}"}, {"cookie": session_cookie(fleet, key)}
        for _ in size.rounds:
            for label, (path, matches) in pages.items():
                headers = cookie if path == "/console" else bearer
                fleet.ask("get", count=3, path=path, headers=headers)
                with fleet.processes.metered() as cpu:
                    reply = fleet.ask("get", count=20, path=path, headers=headers)
                if path == "/console":
                    expect("the inbox shows its count", f">{matches:,}<" in reply["text"], True)
                else:
                    expect("reviews listed", len(json.loads(reply["text"])["items"]), min(matches, 100))
                yield label, latency_of(reply["ms"], cpu)


WORKLOADS = [in_flight, parked, kill, reviews]
