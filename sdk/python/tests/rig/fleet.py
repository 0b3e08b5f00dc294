"""The real binary's roles, on a database of their own."""

import os
import re
import subprocess
import sys
from base64 import b64encode
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Thread
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg

from leasehold import Client

SECRET = "whsec_" + b64encode(b"the signing key of the tests").decode()
PERMISSIONS = ["orders:read", "refunds:request", "refunds:approve"]


def clean_environment(**more: str) -> dict[str, str]:
    """Without the settings of whoever runs the tests, which could point a process at a real installation."""
    theirs = ("LEASEHOLD_", "DATABASE_URL", "AMQP_URL", "PYTHONPATH", "SUPPORT_", "OTEL_")
    return {name: value for name, value in os.environ.items() if not name.startswith(theirs)} | more


@contextmanager
def new_database() -> Iterator[str]:
    server, name = os.environ["LEASEHOLD_TEST_DATABASE_URL"], f"python_{uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Process:
    """Has logged a line that matches `ready` by the time that it is made. Its log goes to the test's."""

    def __init__(self, command: list[str], ready: str, **options) -> None:
        self._child = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)
        self._reader = Thread(target=lambda: [sys.stderr.write(line) for line in self._child.stderr])
        try:
            self.ready = next(found for line in self._child.stderr if (found := _echo_and_search(ready, line)))
        except BaseException:
            with self._child:  # Leaving the block waits for it to end.
                self._child.kill()
            raise
        self._reader.start()

    def signal(self, number: int) -> None:
        self._child.send_signal(number)

    def kill(self) -> int:
        self._child.kill()
        return self.wait()

    def wait(self) -> int:
        self._reader.join()
        self._child.stderr.close()
        return self._child.wait()


def _echo_and_search(pattern: str, line: str) -> re.Match[str] | None:
    sys.stderr.write(line)
    return re.search(pattern, line)


class Fleet:
    """In the tenant `acme`, `ada` owns tasks, `bob` and `cy` review them, and `ops` is an operator and a service."""

    def __init__(self, cleanup: ExitStack, *api_flags: str) -> None:
        self._cleanup = cleanup
        self.database = cleanup.enter_context(new_database())
        self._environment = clean_environment(
            DATABASE_URL=self.database,
            AMQP_URL=os.environ["LEASEHOLD_TEST_AMQP_URL"],
            LEASEHOLD_NAMESPACE=f"python-{uuid4().hex}",
            LEASEHOLD_SIGNING_SECRET=SECRET,
        )
        self.command("migrate")
        self.url = self._start_api(*api_flags)
        # A shorter interval saves little waiting, and at 50 ms an idle reaper takes an eighth of a core.
        self._start("reaper", "--interval=200ms", ready="is sweeping")
        self.worker = self.start_worker()
        self.keys: dict[str, str] = {}
        self.ops = self._user("ops", "admin", "operator", "service")
        self.ada = self._user("ada", "member")
        self.bob = self._user("bob", "reviewer")
        self.cy = self._user("cy", "reviewer")

    def command(self, *arguments: str) -> str:
        return subprocess.check_output([os.environ["LEASEHOLD_BIN"], *arguments], env=self._environment, text=True)

    def start_api(self, *flags: str) -> str:
        """One more, whose links lead to the first, as they do in a real fleet."""
        return self._start_api(f"--public-url={self.url}", *flags)

    def _start_api(self, *flags: str) -> str:
        return self._start("api", "--listen=127.0.0.1:0", *flags, ready=r"is listening on (http://[\d.:]+)").ready[1]

    def start_worker(self) -> Process:
        # No stall of a busy machine outlasts this lease. A test that needs it to end calls `expire_leases`.
        flags = ["--lease=5m", "--poll=100ms", "--listen=127.0.0.1:0"]
        return self._start("worker", *flags, ready=r"apps can connect at (ws://[\d.:]+)")

    def expire_leases(self) -> int:
        with psycopg.connect(self.database) as connection:
            return connection.execute("UPDATE tasks SET lease_expires_at = now() WHERE status = 'running'").rowcount

    def hand_over(self, app: str, build: str) -> None:
        """Saves the seconds for which an app's other builds, which have gone, would keep their tasks from this one."""
        with psycopg.connect(self.database, autocommit=True) as connection:
            for change in (
                "live_since = now() - interval '1 minute' WHERE app = %s AND build = %s",
                "live_until = now() WHERE app = %s AND build <> %s",
            ):
                connection.execute(f"UPDATE app_connections SET {change}", [app, build])

    def _start(self, *arguments: str, ready: str) -> Process:
        process = Process([os.environ["LEASEHOLD_BIN"], *arguments], ready, env=self._environment)
        self._cleanup.callback(process.kill)
        return process

    def _user(self, name: str, *roles: str) -> Client:
        who = ["--tenant=acme", f"--user={name}"]
        grants = [f"--role={role}" for role in roles] + [f"--permission={right}" for right in PERMISSIONS]
        self.command("user", "set", *who, *grants)
        self.keys[name] = self.command("key", "create", *who).strip()
        return self._cleanup.enter_context(Client(self.url, self.keys[name]))

    def open_review(self, task):
        """The one review that the task comes to wait for."""
        task = self.ada.wait(task)
        assert task.status == "in_review", task
        (review,) = self.bob.reviews(task_id=task.id, status="open")
        return review
