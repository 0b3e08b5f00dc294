"""A fleet with default settings under a steady load of writes, and the count of them at their receiver."""

import itertools
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from urllib.error import HTTPError

from .installation import Installation
from .process import until
from .web import Reply, Request, serve

TASKS_PER_SECOND = 10
WRITE_SECONDS = 1.0
# Each task makes these writes, in this order. None is idempotent, and none has a lookup.
TOOLS = ("reserve", "charge", "ship")

Query = Callable[[str], str]


@dataclass
class Write:
    task: str
    tool: str
    arrived: float


class Load:
    def __init__(self, leasehold: Installation) -> None:
        self.leasehold = leasehold
        # Every write that arrived. Each is answered after WRITE_SECONDS, and nothing drops a repeat.
        self.writes: list[Write] = []
        self.accepted: list[str] = []
        self.refusals: Counter[str] = Counter()
        roles = ("api", "worker", "worker", "reaper")
        self.fleet = [leasehold.start(role) for role in roles]
        self._define(serve(leasehold.processes, self._receive))
        self._is_ending, self._is_abandoned = threading.Event(), threading.Event()
        self._client = threading.Thread(target=self._submit_steadily, daemon=True)
        self._client.start()
        leasehold.processes.callback(self._is_abandoned.set)

    def await_writes(self, count: int) -> None:
        """Waits for that many more."""
        goal = len(self.writes) + count
        until(f"{count} more writes", lambda: len(self.writes) >= goal, seconds=120)

    def in_flight_at(self, moment: float) -> int:
        return sum(0 <= moment - w.arrived < WRITE_SECONDS for w in self.writes)

    def standstill(self) -> tuple[float, float]:
        """The start and the end of the longest time in which no write arrived."""
        times = sorted(write.arrived for write in self.writes)
        return max(itertools.pairwise(times), key=lambda pair: pair[1] - pair[0])

    def finish(self, query: Query) -> None:
        """Ends the load, and holds the database against the receiver's count."""
        self._is_ending.set()
        self._client.join(60)
        assert not self._client.is_alive(), f"the API still refuses: {self.refusals}"
        busy = "SELECT count(*) FROM tasks WHERE status IN ('queued', 'running', 'waiting')"
        until("the last tasks", lambda: query(busy) == "0", seconds=120)

        def rows(statement: str) -> list[tuple[str, ...]]:
            return [tuple(row.split("|")) for row in query(statement).splitlines()]

        received = Counter((write.task, write.tool) for write in self.writes)
        assert [write for write in received if received[write] > 1] == []
        statuses = {
            task: status for task, status in rows("SELECT id, status FROM tasks")
        }
        assert sorted(statuses) == sorted(self.accepted)
        assert query("SELECT count(*) FROM reviews WHERE kind = 'dead_letter'") == "0"
        calls = "SELECT task_id, tool FROM calls WHERE state = "
        assert set(rows(calls + "'succeeded'")) == set(received)
        assert rows(calls + "'reconciling'") == []
        assert set(statuses.values()) == {"succeeded"}
        for task in statuses:
            assert all((task, tool) in received for tool in TOOLS)
        assert [process.child.poll() for process in self.fleet] == [None] * 4

    def _define(self, url: str) -> None:
        write = {"risk": "R2", "approval": {"auto": "true"}}
        tools = {tool: write | {"http": {"url": f"{url}/{tool}"}} for tool in TOOLS}
        workflow = [{"call": tool} for tool in TOOLS]
        agent = {"planner": {"workflow": workflow}, "tools": TOOLS}
        self.leasehold.apply({"tools": tools, "agents": {"seller": agent}})

    def _receive(self, request: Request) -> Reply:
        task, tool = request.headers["leasehold-task"], request.path.strip("/")
        self.writes.append(Write(task, tool, time.monotonic()))
        time.sleep(WRITE_SECONDS)
        return 200, {}

    def _submit_steadily(self) -> None:
        """Like a careful client, it repeats a submission under the same key until it is accepted."""
        while not self._is_abandoned.wait(1 / TASKS_PER_SECOND):
            key = {"idempotency-key": f"order-{len(self.accepted)}"}
            try:
                self.accepted.append(self.leasehold.submit("seller", key))
            except OSError as error:
                status = error.code if isinstance(error, HTTPError) else error
                self.refusals[str(status)] += 1
                continue
            if self._is_ending.is_set():
                return
