"""The user's process as an app, which dials out to a worker with its own key. An operator applies its definitions."""

import os
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from .fleet import Fleet, leasehold
from .processes import PYTHON, ROOT, TOOLS, free_ports, output_of
from .system import Task

CONNECTED, DURABLE = Task("connected"), Task("durable")
# More than a worker runs at once by default, so that no task waits for the app.
SLOTS = 512
MAX_SLOTS = 10_000


def connect(
    fleet: Fleet, command: Sequence[str | int | Path], flags: Sequence[str], env: Mapping[str, str], count: int = 1
) -> None:
    """Starts a worker with `flags`, and `count` processes of the app."""
    [port] = free_ports(1)
    fleet.add_workers(1, "--listen", f"127.0.0.1:{port}", *flags)
    key = fleet.command("key", "create", "--app", "bench")
    for _ in range(count):
        fleet.processes.start("planner", *command, env={**env, "LEASEHOLD_URL": fleet.url, "LEASEHOLD_API_KEY": key})
    ready = "(SELECT DISTINCT name FROM app_connections WHERE takes_work) AS processes"
    fleet.processes.until("the app to connect", lambda: fleet.database.count(ready) == count)


@contextmanager
def node_app(*flags: str, slots: int = SLOTS, encrypted: bool = False) -> Iterator[Fleet]:
    """A fleet with the agents of CONNECTED and DURABLE in one Node process."""
    settings = {"LEASEHOLD_ENCRYPTION_KEY": b64encode(os.urandom(32)).decode()} if encrypted else {}
    with leasehold(workers=0, settings=settings) as fleet:
        app, [port] = TOOLS / "node/app.js", free_ports(1)
        fleet.apply(output_of("node", app, "--definitions"))
        connect(fleet, ["node", app, port, min(slots, MAX_SLOTS)], flags, {})
        fleet.gate = fleet.processes.await_port(port)
        yield fleet


@contextmanager
def python_app() -> Iterator[Fleet]:
    """A fleet with the agent of DURABLE in two Python processes."""
    env = {"PYTHONPATH": f"{ROOT}/sdk/python/src:{ROOT}/bench/python"}
    with leasehold(workers=0) as fleet:
        fleet.apply(output_of(PYTHON, "-m", "leasehold", "leasehold_app:app", env=env))
        connect(fleet, [PYTHON, "-m", "leasehold_app", SLOTS], [], env, count=2)
        yield fleet
