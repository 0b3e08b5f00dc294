"""What Leasehold and each peer have in common: a client that drives them, and proof that the work was stored."""

import json
import select
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from http.client import HTTPConnection
from statistics import median
from typing import Any
from urllib.parse import urlsplit

from .processes import PATIENCE_SECONDS, TOOLS, Failed, Processes, expect
from .results import Sample

# The text in each step's value, as node/step.js and python/task_server.py make it.
TEXT = "x" * 180


@dataclass(frozen=True)
class Task:
    agent: str = "plain"
    steps: int = 10
    wait_ms: int = 0
    hold_at: int = 0

    def submission(self) -> dict[str, object]:
        return {"agent": self.agent, "input": {"steps": self.steps, "wait_ms": self.wait_ms, "hold_at": self.hold_at}}


PLAIN = Task()


def fetch(url: str, body: object = None, headers: Mapping[str, str] | None = None) -> Any:
    """One request outside the timed part. Gives the reply's JSON."""
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc, timeout=PATIENCE_SECONDS)) as connection:
        connection.request(
            "GET" if body is None else "POST",
            parts._replace(scheme="", netloc="").geturl(),
            None if body is None else json.dumps(body),
            {"Accept": "application/json", "Content-Type": "application/json", **(headers or {})},
        )
        response = connection.getresponse()
        if response.status >= 300:
            raise Failed(f"{url} gave {response.status}: {response.read()!r}")
        return json.load(response)


class System:
    """A running system. `verify` fails unless the tasks with those ids have ended, with every step stored."""

    def __init__(
        self,
        processes: Processes,
        urls: Sequence[str],
        verify: Callable[[list[str], Task], None],
        protocol: str = "tasks",
        key: str = "",
    ) -> None:
        self.processes, self.verify = processes, verify
        self.client = processes.start(
            "client", "node", TOOLS / "node/client.js", protocol, *urls, env={"BENCH_KEY": key}, talks=True
        )

    def ask(self, command: str, **arguments: object) -> Any:
        """Has node/client.js carry out one of its commands."""
        requests, replies = self.client.stdin, self.client.stdout
        assert requests
        assert replies
        print(json.dumps({"command": command, **arguments}), file=requests, flush=True)
        self.processes.until("the client", lambda: select.select([replies], [], [], 1)[0], pause_seconds=0)
        if line := replies.readline():
            return json.loads(line)
        raise Failed("the client failed")

    def run(self, command: str, count: int, task: Task) -> tuple[Any, dict[str, float]]:
        with self.processes.metered() as cpu:
            reply = self.ask(command, count=count, task=task.submission())
        expect("tasks", len(set(reply["ids"])), count)
        self.verify(reply["ids"], task)
        return reply["ms"], cpu

    def warm_up(self, count: int, task: Task = PLAIN) -> None:
        self.run("together", count, replace(task, wait_ms=0))

    def rate(self, count: int, task: Task = PLAIN) -> Sample:
        """Steps a second, from the first submission to the last result."""
        ms, cpu = self.run("together", count, task)
        return Sample(count * task.steps * 1000 / ms, "steps/s", cpu, {"tasks": count, "seconds": ms / 1000})

    def latency(self, count: int, task: Task = PLAIN) -> Sample:
        """The median time from submission to result, of one task at a time."""
        return latency_of(*self.run("singly", count, task))


def latency_of(ms: list[float], cpu: dict[str, float]) -> Sample:
    return Sample(median(ms), "ms", cpu, {"times": len(ms), "slowest ms": max(ms)})
