"""Starts programs, waits for what they should bring about, and stops them."""

import contextlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

T = TypeVar("T")
Settings = Mapping[str, str]

ROOT = Path(__file__).resolve().parents[3]
_ports_given: set[int] = set()


def free_port() -> int:
    while True:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port: int = probe.getsockname()[1]
        if port not in _ports_given:
            _ports_given.add(port)
            return port


def until(what: str, probe: Callable[[], T | None], seconds: float = 60) -> T:
    """The first true value that `probe` gives. A failed request counts as not yet."""
    deadline, error = time.monotonic() + seconds, None
    while time.monotonic() < deadline:
        try:
            if found := probe():
                return found
        except OSError as caught:
            error = caught
        time.sleep(0.1)
    raise AssertionError(f"waited {seconds}s for {what}") from error


def _environment(settings: Settings | None) -> dict[str, str]:
    """Nothing is inherited that could point a program at a real installation."""
    return {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", **(settings or {})}


def attempt(
    *command: object, env: Settings | None = None, stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [str(part) for part in command],
        env=_environment(env),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def run(*command: object, env: Settings | None = None, stdin: str = "") -> str:
    """The output of a command that must succeed."""
    done = attempt(*command, env=env, stdin=stdin)
    assert done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
    return done.stdout


def _group_is_running(group: int) -> bool:
    """A zombie does not count, but its other threads do, since they keep its sockets open."""
    threads = run("ps", "-A", "-L", "-o", "pgid=", "-o", "stat=").splitlines()
    return any(
        int(pgid) == group and not state.startswith("Z")
        for pgid, state in map(str.split, threads)
    )


@dataclass
class Process:
    child: subprocess.Popen[bytes]
    log_file: Path
    stop_signal: signal.Signals

    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def await_log(self, text: str, seconds: float = 60) -> None:
        def has_said_it() -> bool:
            has_ended = self.child.poll() is not None
            is_there = text in self.log()
            assert is_there or not has_ended, f"{self.log_file.stem} ended early"
            return is_there

        until(f"{self.log_file.stem} to log {text!r}", has_said_it, seconds)

    def kill(self) -> None:
        """Ends it with its descendants, and returns once all of them have ended."""
        if self.child.poll() is None:
            os.killpg(self.child.pid, self.stop_signal)
            self.child.wait(30)
            # The child may be only a script, as RabbitMQ's is, and end before its server.
            until(
                f"the descendants of {self.log_file.stem} to end",
                lambda: not _group_is_running(self.child.pid),
            )


class Processes(contextlib.ExitStack):
    """A folder and the programs that run in it. Their logs are shown if a test fails."""

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="leasehold-production."))
        # Postgres runs as another user when the tests run as root.
        self.folder.chmod(0o711)
        self.callback(shutil.rmtree, self.folder)
        return self

    def subfolder(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{name}.", dir=self.folder))

    def start(
        self,
        name: str,
        *command: object,
        env: Settings | None = None,
        user: pwd.struct_passwd | None = None,
        stop_signal: signal.Signals = signal.SIGKILL,
    ) -> Process:
        log_file = self.subfolder("log") / f"{name}.log"
        with log_file.open("wb") as log:
            child = subprocess.Popen(
                [str(part) for part in command],
                env=_environment(env),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                user=user.pw_uid if user else None,
                group=user.pw_gid if user else None,
                start_new_session=True,
            )
        process = Process(child, log_file, stop_signal)
        self.callback(process.kill)
        self.callback(lambda: print(f"--- {name}\n{process.log()[-2000:]}"))
        return process
