"""The peers, each with the settings under which it did best on two cores."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from .processes import PYTHON, ROOT, TOOLS, Failed, expect, free_ports, output_of, supervised
from .results import Sample
from .services import empty_database, one_of, postgres
from .system import TEXT, System, Task, fetch

RESTATE_SETTINGS = """
node-name = "bench"
disable-telemetry = true
log-filter = "warn"
default-num-partitions = 4
listen-mode = "tcp"
bind-ip = "127.0.0.1"
bind-port = {node}
advertised-host = "127.0.0.1"
ingress = {{ bind-address = "127.0.0.1:{ingress}", advertised-address = "http://127.0.0.1:{ingress}/" }}
admin = {{ bind-address = "127.0.0.1:{admin}", advertised-address = "http://127.0.0.1:{admin}/" }}
log-server = {{ rocksdb-disable-wal-fsync = false }}
"""

# Each gives a row for every stored step of the tasks.
DBOS_STEPS = f"""dbos.operation_outputs step JOIN dbos.workflow_status task USING (workflow_uuid)
    WHERE workflow_uuid {{ids}} AND task.status = 'SUCCESS' AND length(step.output) > {len(TEXT)}"""
LANGGRAPH_STEPS = f"""checkpoints JOIN checkpoint_blobs USING (thread_id)
    WHERE thread_id {{ids}} AND channel = 'value' AND version = checkpoint -> 'channel_versions' ->> 'value'
    AND length(blob) > {len(TEXT)}"""


@contextmanager
def restate() -> Iterator[System]:
    with supervised({}) as processes:
        node, ingress, admin, app = free_ports(4)
        settings = processes.folder / "restate.toml"
        settings.write_text(RESTATE_SETTINGS.format(node=node, ingress=ingress, admin=admin))
        binary = next(TOOLS.glob("node/node_modules/@restatedev/restate-server-*/bin/restate-server"))
        processes.start("restate", binary, "--no-logo", "--config-file", settings, env={"DO_NOT_TRACK": "1"})
        processes.start("planner", "node", TOOLS / "node/restate.js", app, env={"RESTATE_LOGGING": "ERROR"})
        admin_url = processes.await_port(admin)

        def stored_steps() -> dict[str, int]:
            query = "SELECT id, count(*) AS n FROM sys_journal WHERE entry_type = 'Notification: Run' GROUP BY id"
            return {row["id"]: row["n"] for row in fetch(f"{admin_url}/query", {"query": query})["rows"]}

        def has_partitions() -> bool:
            with suppress(Failed):
                return stored_steps() == {}
            return False

        def verify(ids: list[str], task: Task) -> None:
            stored = stored_steps()
            expect("tasks with all steps stored", sum(stored.get(each) == task.steps for each in ids), len(ids))

        processes.until("Restate's partitions", has_partitions)
        fetch(f"{admin_url}/deployments", {"uri": processes.await_port(app)})
        yield System(processes, [processes.await_port(ingress)], verify, protocol="restate")


@contextmanager
def library(runtime: str | Path, app: Path, *arguments: int, count: int, steps: str) -> Iterator[System]:
    """`count` processes of an app that keeps its tasks in Postgres by itself."""
    with empty_database() as database, supervised(postgres()) as processes:
        urls = []
        # One after the other, as the first makes the tables.
        for _ in range(count):
            [port] = free_ports(1)
            processes.start("planner", runtime, app, port, database.url, *arguments)
            urls.append(processes.await_port(port))

        def verify(ids: list[str], task: Task) -> None:
            expect("stored steps", database.count(steps.format(ids=one_of(ids))), len(ids) * task.steps)

        yield System(processes, urls, verify)


def dbos_typescript(count: int = 2, poll_ms: int = 50) -> AbstractContextManager[System]:
    return library("node", TOOLS / "node/dbos.js", poll_ms, count=count, steps=DBOS_STEPS)


def dbos_python() -> AbstractContextManager[System]:
    return library(PYTHON, ROOT / "bench/python/dbos_app.py", count=2, steps=DBOS_STEPS)


def langgraph() -> AbstractContextManager[System]:
    return library(PYTHON, ROOT / "bench/python/langgraph_app.py", count=2, steps=LANGGRAPH_STEPS)


def postgres_ceiling(statements: int) -> Sample:
    """The rate of Postgres alone, when each of its clients stores that many batches of steps."""
    clients, batch, tasks_per_client = 16, 32, 4000
    values = "{" + ",".join([f'"{TEXT:<200}"'] * batch) + "}"
    script = f"""
        \\set first :client_id * {tasks_per_client} + random(0, {tasks_per_client - batch})
        WITH advanced AS (
            UPDATE tasks SET step = step + 1, lease_expires_at = now() + interval '15 seconds'
            FROM unnest(:values::text[]) WITH ORDINALITY AS batch (value, position)
            WHERE id = :first + position AND epoch = 1
            RETURNING id, step, value
        )
        INSERT INTO steps TABLE advanced;
    """
    with empty_database() as database, supervised(postgres()) as processes:
        database.sql(f"""
            CREATE TABLE tasks (id bigint PRIMARY KEY, epoch bigint, step integer, lease_expires_at timestamptz)
                WITH (fillfactor = 70);
            CREATE TABLE steps (task_id bigint, step integer, value text, PRIMARY KEY (task_id, step));
            INSERT INTO tasks SELECT generate_series(1, {clients * tasks_per_client}), 1, 0, now();
            VACUUM ANALYZE tasks;
        """)
        options = f"--no-vacuum --protocol prepared --client {clients} --transactions {statements} --file -".split()
        pgbench = ["pgbench", *options, "--define", f"values={values}", database.url]
        output_of(*pgbench, stdin=script)  # The warm-up.
        with processes.metered() as cpu:
            printed = output_of(*pgbench, stdin=script)
        expect("stored steps", database.count("steps"), 2 * clients * statements * batch)
    return Sample(float(re.findall(r"tps = ([\d.]+)", printed)[0]) * batch, "steps/s", cpu)
