"""The workloads about speed. In each round, each side starts afresh, warms up, and runs alone."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from statistics import median

from . import peers
from .apps import CONNECTED, DURABLE, node_app, python_app
from .cloning import clone, settle
from .fleet import leasehold
from .processes import expect
from .results import Comparison, Sample
from .services import PSQL, Database, empty_database
from .system import PLAIN, System, Task
from .workload import Samples, Size, workload

TASKS = 1000
# Enough to open all of the client's connections, and for Node to compile the hot code.
WARM_UP_TASKS = 500


def rate(size: Size, starting: AbstractContextManager[System], task: Task = PLAIN, tasks: int = TASKS) -> Sample:
    with starting as system:
        system.warm_up(size.of(WARM_UP_TASKS), task)
        return system.rate(size.of(tasks), task)


@workload(
    Comparison("Leasehold", "Restate", at_least=2),
    Comparison("Leasehold, durable function", "Restate", at_least=1.5),
    Comparison("Leasehold over HTTP", "Restate"),
    Comparison("Leasehold, encrypted", "Leasehold", at_least=0.9),
    Comparison("Leasehold", "DBOS TypeScript", at_least=5),
)
def steps(size: Size) -> Samples:
    """1,000 tasks of 10 steps, in the user's Node process."""
    for _ in size.rounds:
        yield "Leasehold", partial(rate, size, node_app(), CONNECTED)
        yield "Leasehold, encrypted", partial(rate, size, node_app(encrypted=True), CONNECTED)
        yield "Leasehold, durable function", partial(rate, size, node_app(), DURABLE)
        yield "Leasehold over HTTP", partial(rate, size, leasehold())
        yield "Restate", partial(rate, size, peers.restate())
        yield "DBOS TypeScript", partial(rate, size, peers.dbos_typescript())


@workload(Comparison("Leasehold", "Restate", at_least=4), Comparison("Leasehold", "Postgres ceiling"))
def workflow(size: Size) -> Samples:
    """1,000 workflows of 10 `set` steps."""
    for _ in size.rounds:
        yield "Leasehold", partial(rate, size, leasehold(), Task("sets"))
        yield "Restate", partial(rate, size, peers.restate())
        yield "Postgres ceiling", partial(peers.postgres_ceiling, size.of(300))


@workload(
    Comparison("Leasehold", "Restate", at_most=0.6),
    Comparison("Leasehold, durable function", "Restate"),
    Comparison("Leasehold", "DBOS TypeScript"),
)
def latency(size: Size) -> Samples:
    """One task of 10 steps on an idle system, from submission to result."""

    def measure(starting: AbstractContextManager[System], task: Task = PLAIN) -> Sample:
        with starting as system:
            system.warm_up(size.of(200), task)
            return system.latency(size.of(40), task)

    for _ in size.rounds:
        yield "Leasehold", partial(measure, node_app(), CONNECTED)
        yield "Leasehold, durable function", partial(measure, node_app(), DURABLE)
        yield "Restate", partial(measure, peers.restate())
        yield "DBOS TypeScript", partial(measure, peers.dbos_typescript(count=1, poll_ms=1))


@workload(Comparison("Leasehold", "DBOS Python", at_least=8), Comparison("Leasehold", "LangGraph", at_least=8))
def python(size: Size) -> Samples:
    """500 tasks of 10 steps, in two Python processes of the user's."""

    def measure(starting: AbstractContextManager[System], task: Task = PLAIN) -> Sample:
        with starting as system:
            # Python compiles nothing as it runs, so a short warm-up will do.
            system.warm_up(size.of(100), task)
            return system.rate(size.of(500), task)

    for _ in size.rounds:
        yield "Leasehold", partial(measure, python_app(), DURABLE)
        yield "DBOS Python", partial(measure, peers.dbos_python())
        yield "LangGraph", partial(measure, peers.langgraph())


@workload(Comparison("10,000 tasks", "1,000 tasks", at_least=0.9))
def volume(size: Size) -> Samples:
    """Ten times the tasks."""
    for _ in size.rounds:
        yield "1,000 tasks", partial(rate, size, leasehold())
        yield "10,000 tasks", partial(rate, size, leasehold(), tasks=10 * TASKS)


@workload(Comparison("a million stored", "none stored", at_least=0.9))
def history(size: Size) -> Samples:
    """With a million finished tasks stored."""
    with empty_database() as database:
        with leasehold(database=database) as fleet:
            fleet.warm_up(1, Task(steps=1))
            clone(database, database.sql("SELECT id FROM tasks"), size.of(1_000_000))
            settle(database)
            expect("finished tasks", database.count("tasks WHERE status = 'succeeded'"), size.of(1_000_000) + 1)
            copy = database.sql("SELECT id FROM tasks ORDER BY id LIMIT 1")
            expect("a copy's output", fleet.api(f"/v1/tasks/{copy}")["output"], "done")
        for _ in size.rounds:
            yield "none stored", partial(rate, size, leasehold())
            yield "a million stored", partial(rate, size, leasehold(database=database))


@workload(*(Comparison(f"{count} workers", "1 worker", at_least=0.9 * count) for count in (2, 4, 8)))
def scaling(size: Size) -> Samples:
    """Steps that wait 1 s, on workers of 64 slots."""
    slots = size.of(64)
    for _ in size.rounds:
        for count in (1, 2, 4, 8):
            with leasehold("--concurrency", str(slots), workers=count) as fleet:
                fleet.warm_up(count * slots)
                # Two tasks for each slot, so that the time to fill a freed slot counts.
                sample = fleet.rate(2 * count * slots, Task(steps=3, wait_ms=1000))
                yield "1 worker" if count == 1 else f"{count} workers", sample


@workload(Comparison("--slice 0s", "default"))
def slice_0s(size: Size) -> Samples:
    """Every step through the queue."""
    for _ in size.rounds:
        yield "default", partial(rate, size, leasehold())
        yield "--slice 0s", partial(rate, size, leasehold("--slice", "0s"))


@workload(
    Comparison("a read", "no call", at_least=0.6),
    Comparison("a write", "no call", at_least=0.35),
    Comparison("a write with a business key and an allowance", "no call", at_least=0.25),
)
def calls(size: Size) -> Samples:
    """A read, or an auto-approved write, in each step."""
    for _ in size.rounds:
        yield "no call", partial(rate, size, leasehold())
        yield "a read", partial(rate, size, leasehold(), Task("reads"))
        yield "a write", partial(rate, size, leasehold(), Task("writes"))
        yield "a write with a business key and an allowance", partial(rate, size, leasehold(), Task("keyed_writes"))


def round_trip_ms(database: Database) -> float:
    printed = database.sql("\\timing on\n" + "SELECT;\n" * 50)
    return median(float(line.split()[1]) for line in printed.splitlines() if line.startswith("Time:"))


@workload(Comparison("2 ms away", "direct"))
def delay(size: Size) -> Samples:
    """A database link with 2 ms of added delay."""
    for _ in size.rounds:
        yield "direct", partial(rate, size, leasehold())
        with leasehold(delay_ms=2) as fleet:
            added_ms = round_trip_ms(fleet.link) - round_trip_ms(fleet.database)
            fleet.warm_up(size.of(WARM_UP_TASKS))
            sample = fleet.rate(size.of(TASKS))
            yield "2 ms away", replace(sample, notes={**sample.notes, "added ms": added_ms})


@contextmanager
def old_snapshot(system: System, database: Database) -> Iterator[None]:
    holders = "pg_stat_activity WHERE query LIKE 'SELECT pg_sleep%' AND backend_xmin IS NOT NULL"
    holder = system.processes.start("snapshot", *PSQL, database.url, talks=True)
    print("BEGIN ISOLATION LEVEL REPEATABLE READ;\nSELECT pg_sleep(0);", file=holder.stdin, flush=True)
    system.processes.until("the snapshot", lambda: database.count(holders) == 1)
    yield
    expect("snapshots held", database.count(holders), 1)
    system.processes.kill(holder)
    system.processes.until("the snapshot's end", lambda: database.count(holders) == 0)


@workload(*(Comparison(label, "before") for label in ("held, to step 10,000", "held, to step 50,000", "released")))
def snapshot(size: Size) -> Samples:
    """An old snapshot held open for 50,000 steps."""
    for _ in size.rounds:
        with leasehold() as fleet:
            fleet.warm_up(size.of(WARM_UP_TASKS))
            yield "before", fleet.rate(size.of(TASKS))
            with old_snapshot(fleet, fleet.database):
                for done in range(10_000, 50_001, 10_000):
                    yield f"held, to step {done:,}", fleet.rate(size.of(TASKS))
            yield "released", fleet.rate(size.of(TASKS))


WORKLOADS = [steps, workflow, latency, python, volume, history, scaling, slice_0s, calls, delay, snapshot]
