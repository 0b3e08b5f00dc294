"""Starts and stops the processes of one system, and reads what they use from /proc."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / "target/tools/bench"
PYTHON = TOOLS / "python/bin/python"
PATIENCE_SECONDS = 300
# Every system runs with the settings that the harness states, whatever the caller's shell holds.
SETTINGS = ("LEASEHOLD_", "OTEL_", "RESTATE_", "DBOS_", "LANGSMITH_", "LANGCHAIN_")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}

Process = subprocess.Popen[str]


class Failed(Exception):
    """A workload has no result, because something broke or work was not stored."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Failed(f"{what}: expected {wanted}, found {found}")


def output_of(*command: str | Path, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(command, input=stdin, env={**ENVIRONMENT, **(env or {})}, capture_output=True, text=True)
    if done.returncode:
        raise Failed(f"{command[0]} failed: {done.stderr}")
    return done.stdout.strip()


def free_ports(count: int) -> list[int]:
    held = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in held]
    for each in held:
        each.close()
    return ports


def children(pid: int) -> list[int]:
    found: list[int] = []
    with suppress(FileNotFoundError, ProcessLookupError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                found += map(int, (thread / "children").read_text().split())
    return found


def cpu_seconds(pid: int) -> float:
    """User and system time of a process and all its descendants, living or not."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, children(pid)))


def megabytes(pid: int, field: str) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


def peak_megabytes(pid: int) -> float:
    return megabytes(pid, "VmHWM")


def resident_megabytes(pid: int) -> float:
    return megabytes(pid, "VmRSS")


class Processes:
    """Processes in named groups. `services` are groups that run already: they are measured, but not stopped."""

    def __init__(self, folder: Path, services: Mapping[str, list[int]]) -> None:
        self.folder = folder
        self.running: list[Process] = []
        self.groups = defaultdict(list, {name: list(pids) for name, pids in services.items()})

    def start(
        self, group: str, *command: str | int | Path, env: Mapping[str, str] | None = None, talks: bool = False
    ) -> Process:
        with (self.folder / f"{group}.log").open("a") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.PIPE if talks else subprocess.DEVNULL,
                stdout=subprocess.PIPE if talks else log,
                stderr=log,
                env={**ENVIRONMENT, **(env or {})},
                cwd=self.folder,
                text=True,
                start_new_session=True,
            )
        self.running.append(process)
        self.groups[group].append(process.pid)
        return process

    def kill(self, process: Process) -> None:
        self.running.remove(process)
        with process, suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    def check(self) -> None:
        for process in self.running:
            if process.poll() is not None:
                raise Failed(f"{process.args!r} ended with {process.returncode}")

    def until(self, what: str, happened: Callable[[], object], pause_seconds: float = 0.05) -> None:
        """Waits for `happened` to be true. A server that does not answer yet counts as false."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            self.check()
            with suppress(ConnectionError):
                if happened():
                    return
            time.sleep(pause_seconds)
        raise Failed(f"gave up waiting for {what}")

    def await_port(self, port: int) -> str:
        """Gives the port's URL, once something listens there."""

        def listens() -> bool:
            with socket.create_connection(("127.0.0.1", port)):
                return True

        self.until(f"port {port}", listens)
        return f"http://127.0.0.1:{port}"

    @contextmanager
    def metered(self) -> Iterator[dict[str, float]]:
        """Gives a dictionary that holds, once the block has ended, the CPU seconds that each group used in it."""

        def read() -> dict[str, float]:
            return {name: sum(map(cpu_seconds, pids)) for name, pids in self.groups.items()}

        used: dict[str, float] = {}
        before = read()
        yield used
        used.update({name: round(after - before.get(name, 0), 2) for name, after in read().items()})
        self.check()


@contextmanager
def supervised(services: Mapping[str, list[int]]) -> Iterator[Processes]:
    """Kills what was started when the block ends, and shows the ends of the logs if it failed."""
    with tempfile.TemporaryDirectory(prefix="leasehold-bench.") as folder:
        processes = Processes(Path(folder), services)
        try:
            yield processes
        except Exception:
            for log in sorted(processes.folder.glob("*.log")):
                if lines := log.read_text(errors="replace").splitlines():
                    print(f"--- {log.name}", *lines[-20:], sep="\n", file=sys.stderr)
            raise
        finally:
            for process in processes.running[::-1]:
                processes.kill(process)
