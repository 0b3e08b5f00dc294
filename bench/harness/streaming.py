"""The workloads with many tasks of a model that streams. The model is a stand-in, node/model.js."""

import json
import time
from statistics import median, quantiles
from typing import Any

from .fleet import Fleet, bearer, leasehold
from .processes import ROOT, TOOLS, expect, free_ports, peak_megabytes, resident_megabytes
from .results import Comparison, Sample
from .system import fetch
from .workload import Samples, Size, workload

ROLES = ("api", "worker", "reaper")
PERIODS = 6
FIGURES = (
    "median latency",
    "99th percentile of latency",
    "median latency less the model's pauses",
    *(f"{role}'s memory" for role in ROLES),
    "database's size",
)
# Reapers look for old tasks every 30 s. This allows for three of those checks.
REMOVAL_SECONDS = 90
TURNS = 2


def start_model(fleet: Fleet) -> str:
    [port] = free_ports(1)
    fleet.processes.start("model", "node", TOOLS / "node/model.js", port)
    return fleet.processes.await_port(port)


def percentile_99(values: list[float]) -> float:
    return quantiles(values, n=100, method="inclusive")[-1]


def footprint(fleet: Fleet) -> list[Sample]:
    """The memory of each of ROLES, and then the database's size."""
    memory = [Sample(resident_megabytes(fleet.processes.groups[role][0]), "MB") for role in ROLES]
    return [*memory, Sample(int(fleet.database.sql("SELECT pg_database_size(current_database())")) / 1e6, "MB")]


def latencies(tasks: list[dict[str, Any]], cpu: dict[str, float], seconds: float) -> list[Sample]:
    """The first three of FIGURES, for the tasks that arrived in one period and needed no reviewer."""
    unreviewed = [task for task in tasks if not task["reviewed"]]
    ms = [task["ms"] for task in unreviewed]
    return [
        Sample(median(ms), "ms", cpu, {"tasks": len(tasks), "seconds": seconds}),
        Sample(percentile_99(ms), "ms"),
        Sample(median(task["ms"] - task["model_ms"] for task in unreviewed), "ms"),
    ]


@workload(*(Comparison(f"{each}, period {PERIODS}", f"{each}, period 2") for each in FIGURES), only_if_named=True)
def mix(size: Size) -> Samples:
    """A steady mix of streamed replies, reads, writes and approvals for 30 minutes, with retention on."""
    # At least four tasks, so that two of them need no reviewer.
    each = max(4, round(size.of(1800) * size.arrivals / PERIODS))
    seconds, kept = each / size.arrivals, size.of(120)
    with leasehold(settings={"LEASEHOLD_AUDIT_RETENTION": f"{kept}s"}) as fleet:
        expect("autovacuum", fleet.database.sql("SHOW autovacuum"), "on")
        definitions = (ROOT / "bench/mix.yaml").read_text().replace("KEPT", f"{kept}s")
        fleet.apply(definitions.replace("MODEL", start_model(fleet)).replace("PLANNER", fleet.planner))
        reviewer = bearer(fleet.user("reviewer", "reviewer", "--permission", "refund"))

        fleet.ask("startArrivals", count=PERIODS * each, per_second=size.arrivals, reviewer=reviewer)
        start, periods = time.monotonic(), []
        for period in range(1, PERIODS + 1):
            with fleet.processes.metered() as cpu:
                time.sleep(max(0, start + period * seconds - time.monotonic()))
            periods.append((cpu, footprint(fleet)))
        # The client has read each task's output back, and the model has checked each call's result.
        tasks = fleet.ask("awaitArrivals")

        count, writes = fleet.database.count, sum(task["writes"] for task in tasks)
        expect("writes", fetch(f"{fleet.planner}/writes"), {"received": writes, "keys": writes})
        expect("tasks that did not succeed", count("tasks WHERE status <> 'succeeded'"), 0)
        overdue = f"tasks WHERE finished_at < now() - interval '{kept + REMOVAL_SECONDS} seconds'"
        expect("tasks that outlasted their retention", count(overdue), 0)

    rows = [
        [*latencies(tasks[index * each : (index + 1) * each], cpu, seconds), *sizes]
        for index, (cpu, sizes) in enumerate(periods)
    ]
    for figure, samples in zip(FIGURES, zip(*rows, strict=True), strict=True):
        for period, sample in enumerate(samples, 1):
            yield f"{figure}, period {period}", sample


@workload()
def conversations(size: Size) -> Samples:
    """1,000 threads that stream at once, each 10 words a second for two turns of 10 s."""
    count = size.of(1000)
    for _ in size.rounds:
        # A turn holds a slot while it streams.
        with leasehold("--concurrency", str(count)) as fleet:
            models = {"chat": {"api": "openai-chat", "base_url": start_model(fleet), "name": "chat"}}
            fleet.apply(json.dumps({"models": models, "agents": {"chat": {"planner": {"model": "chat"}}}}))
            start = time.monotonic()
            with fleet.processes.metered() as cpu:
                found = fleet.ask("converse", count=count, turns=TURNS)
            seconds = time.monotonic() - start
            expect("turns that succeeded", fleet.database.count("tasks WHERE status = 'succeeded'"), TURNS * count)
            expect("stored messages", fleet.database.count("messages"), 2 * TURNS * count)

            notes = {"words": len(found["word_ms"]), "most at once": found["most_at_once"], "seconds": seconds}
            yield "a word, median", Sample(median(found["word_ms"]), "ms", cpu, notes)
            yield "a word, 99th percentile", Sample(percentile_99(found["word_ms"]), "ms")
            yield "to the first word, median", Sample(median(found["first_word_ms"]), "ms")
            yield "to the first word, 99th percentile", Sample(percentile_99(found["first_word_ms"]), "ms")
            for role in ("api", "worker"):
                yield f"{role}'s peak memory", Sample(peak_megabytes(fleet.processes.groups[role][0]), "MB")
                yield f"{role}'s CPU", Sample(100 * cpu[role] / seconds, "% of a core")


WORKLOADS = [conversations, mix]
