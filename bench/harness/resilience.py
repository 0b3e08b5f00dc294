"""The workloads about outages, great numbers of tasks and the largest payloads."""

import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing
from functools import partial
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from .capacity import session_cookie
from .cloning import clone, settle
from .fleet import Fleet, leasehold
from .processes import expect, peak_megabytes
from .results import Comparison, Sample
from .servers import serving
from .system import Task, latency_of
from .workload import Samples, Size, workload


def served(answer: Callable[[], tuple[int, str]]) -> AbstractContextManager[str]:
    """Gives the URL of a server that answers each POST with that status and JSON."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            status, body = answer()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_: object) -> None:
            pass

    return serving(Handler)


def until_all_succeeded(fleet: Fleet, count: int) -> None:
    open_tasks = "tasks WHERE status IN ('queued', 'running', 'waiting')"
    fleet.processes.until("the tasks to end", lambda: not fleet.database.count(open_tasks), pause_seconds=0.5)
    expect("tasks that succeeded", fleet.database.count("tasks WHERE status = 'succeeded'"), count)


@workload(Comparison("after the first wave", at_most=200), Comparison("until the backlog moves", at_most=30))
def outage(size: Size) -> Samples:
    """A model that is down for ten minutes under 2,000 tasks, with no dead letter."""
    count, seconds = size.of(2000), size.of(600)
    done = json.dumps({"choices": [{"message": {"role": "assistant", "content": "Done."}, "finish_reason": "stop"}]})
    asked: list[float] = []

    def model() -> tuple[int, str]:
        asked.append(time.monotonic())
        return (503, '{"error": "away"}') if asked[-1] < asked[0] + seconds else (200, done)

    with served(model) as url, leasehold(workers=2) as fleet:
        definition = {"api": "openai-chat", "base_url": url, "name": "m", "params": {"stream": False}}
        fleet.apply(json.dumps({"models": {"m": definition}, "agents": {"bot": {"planner": {"model": "m"}}}}))
        fleet.ask("submit", count=count, task=Task("bot").submission())
        time.sleep(seconds)
        until_all_succeeded(fleet, count)
        expect("reviews", fleet.database.count("reviews"), 0)
    # The first wave is what the workers sent before they knew. It ends at the pause before the first probe.
    wave, back = next(n for n in range(1, len(asked)) if asked[n] - asked[n - 1] > 0.9), asked[0] + seconds
    served_after = [at - back for at in asked if at >= back]
    yield "the first wave", Sample(wave, "requests")
    yield "after the first wave", Sample(len(asked) - wave - len(served_after), "requests")
    yield "until the backlog moves", Sample(served_after[min(10, count - 1)], "s")
    yield "until all have been asked", Sample(served_after[-1], "s")


@workload(Comparison("stats", at_most=1000), Comparison("console overview", at_most=1000))
def stats(size: Size) -> Samples:
    """Ten million tasks in the last day."""
    count = size.of(10_000_000)
    created = f"original.created_at - copy.age * interval '23 hours' / {count}"
    times = {"created_at": created, "finished_at": f"least({created} + 10 ^ (5 * random()) * interval '10 ms', now())"}
    with leasehold() as fleet:
        [task] = fleet.ask("together", count=1, task=Task().submission())["ids"]
        clone(fleet.database, task, count - 1, only={"tasks": times})
        fleet.processes.until("the counts to be folded", lambda: not fleet.database.count("new_counts"))
        settle(fleet.database)
        expect("tasks counted", fleet.api("/v1/stats")["items"][0]["tasks"], count)
        headers = {"authorization": f"Bearer {fleet.key}", "cookie": session_cookie(fleet, fleet.key)}
        for _ in size.rounds:
            for label, path in {"stats": "/v1/stats", "console overview": "/console/overview"}.items():
                with fleet.processes.metered() as cpu:
                    reply = fleet.ask("get", count=10, path=path, headers=headers)
                yield label, latency_of(reply["ms"], cpu)


def unread(fleet: Fleet, path: str, body: str | None) -> None:
    """A request whose reply is not parsed, which would take this process longer than the API."""
    with closing(HTTPConnection(urlsplit(fleet.url).netloc)) as connection:
        connection.request("POST" if body else "GET", path, body, {"Authorization": f"Bearer {fleet.key}"})
        response = connection.getresponse()
        expect(f"a large reply from {path}", (response.status < 300, len(response.read()) > 500_000), (True, True))


def rows(kibibytes: int) -> list[object]:
    """Small values, which take the most memory once parsed."""
    return [{"a": [1]}] * (kibibytes * 1024 // len('{"a": [1]}, '))


@workload(Comparison("api", at_most=256), Comparison("worker", at_most=512), Comparison("reaper", at_most=128))
def payloads(size: Size) -> Samples:
    """Peak memory with 500 inputs and outputs of 1 MiB, and a workflow that joins 600 such children."""
    count, children = size.of(500), size.of(600)
    decision = json.dumps({"action": {"type": "finish", "output": rows(1000)}, "state": rows(250)})
    join = [{"id": "all", "for_each": "input", "agent": "large"}, {"finish": "${{ size(steps.all) }}"}]
    with served(lambda: (200, decision)) as url, leasehold(workers=0) as fleet, ThreadPoolExecutor(32) as clients:
        parent = {"planner": {"workflow": join}, "spawns": ["large"], "budget": {"max_steps": 10_000}}
        fleet.apply(json.dumps({"agents": {"large": {"planner": {"http": {"url": url}}}, "parent": parent}}))
        submission = json.dumps({"agent": "large", "input": rows(1000)})
        list(clients.map(partial(unread, fleet, "/v1/tasks"), [submission] * count))
        joining = fleet.api("/v1/tasks", {"agent": "parent", "input": list(range(children))})["id"]
        fleet.add_workers(1)
        until_all_succeeded(fleet, count + children + 1)
        expect("children heard", fleet.api(f"/v1/tasks/{joining}")["output"], children)
        list(clients.map(partial(unread, fleet, "/v1/tasks?limit=1000"), [None] * 64))
        for role in ("api", "worker", "reaper"):
            yield role, Sample(peak_megabytes(fleet.processes.groups[role][0]), "MB")


WORKLOADS = [outage, stats, payloads]
