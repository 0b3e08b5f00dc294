"""Leasehold as it is deployed: an API, workers and a reaper, with the user's planner in a process of its own."""

import os
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import urlsplit

from .processes import ROOT, TOOLS, Process, Processes, expect, free_ports, output_of, supervised
from .services import Database, empty_database, one_of, postgres_and_rabbitmq
from .system import TEXT, System, Task, fetch


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}


class Fleet(System):
    def __init__(
        self, processes: Processes, database: Database, link_delay_ms: int, settings: Mapping[str, str]
    ) -> None:
        self.processes, self.database, self.link = processes, database, database
        self.binary = os.environ["LEASEHOLD_BIN"]
        api_port, planner_port, link_port = free_ports(3)
        if link_delay_ms:
            direct_port = urlsplit(database.url).port or 5432
            processes.start("link", "node", TOOLS / "node/link.js", link_port, direct_port, link_delay_ms)
            processes.await_port(link_port)
            self.link = Database(database.url.replace(f":{direct_port}/", f":{link_port}/"))
        self.env = {
            "DATABASE_URL": self.link.url,
            "AMQP_URL": os.environ["LEASEHOLD_TEST_AMQP_URL"],
            "LEASEHOLD_SIGNING_SECRET": f"whsec_{b64encode(os.urandom(32)).decode()}",
            **settings,
        }
        self.command("migrate")
        # An earlier fleet on this database was killed, and so could not sign off.
        database.sql("DELETE FROM workers")
        self.key = self.user("owner", "member")
        self.operator_key = self.user("operator", "operator")

        processes.start("planner", "node", TOOLS / "node/planner.js", planner_port)
        processes.start("api", self.binary, "api", "--listen", f"127.0.0.1:{api_port}", env=self.env)
        processes.start("reaper", self.binary, "reaper", env=self.env)
        self.url, self.planner = processes.await_port(api_port), processes.await_port(planner_port)
        # The process that holds steps in flight.
        self.gate = self.planner
        processes.until("the broker", lambda: fetch(f"{self.url}/readyz")["broker"] == "up")
        self.apply((ROOT / "bench/agents.yaml").read_text().replace("PLANNER", self.planner).replace("TEXT", TEXT))
        super().__init__(processes, [self.url], self.verify_stored, key=self.key)

    def command(self, *arguments: str) -> str:
        return output_of(self.binary, *arguments, env=self.env)

    def user(self, name: str, role: str, *flags: str) -> str:
        """Makes a user, and gives their key."""
        self.command("user", "set", "--tenant", "bench", "--user", name, "--role", role, *flags)
        return self.command("key", "create", "--tenant", "bench", "--user", name)

    def apply(self, definitions: str) -> None:
        file = self.processes.folder / "definitions.yaml"
        file.write_text(definitions)
        self.command("apply", "--url", self.url, "--api-key", self.operator_key, str(file))

    def api(self, path: str, body: object = None) -> Any:
        return fetch(self.url + path, body, bearer(self.key))

    def add_workers(self, count: int, *flags: str) -> list[Process]:
        wanted = self.database.count("workers") + count
        workers = [self.processes.start("worker", self.binary, "worker", *flags, env=self.env) for _ in range(count)]
        self.processes.until("the workers", lambda: self.database.count("workers") == wanted)
        return workers

    def verify_stored(self, ids: list[str], task: Task, lost_leases: int = 0) -> None:
        count, theirs, steps = self.database.count, one_of(ids), len(ids) * task.steps
        expect("tasks that succeeded", count(f"tasks WHERE id {theirs} AND status = 'succeeded'"), len(ids))
        legible = count(f"steps WHERE task_id {theirs} AND steps::text LIKE '%{TEXT}%'")
        if "LEASEHOLD_ENCRYPTION_KEY" in self.env:
            expect("steps stored in the clear", legible, 0)
            expect("stored steps", count(f"steps WHERE task_id {theirs} AND length(state) > {len(TEXT)}"), steps)
            expect("an output, read back", self.api(f"/v1/tasks/{ids[-1]}")["output"], "done")
        else:
            expect("stored steps", legible, steps)
        expect("lost leases", count(f"events WHERE task_id {theirs} AND type = 'lease.lost'"), lost_leases)
        expect("planner failures", count(f"events WHERE task_id {theirs} AND type = 'planner.failed'"), 0)
        if task.agent in ("reads", "writes", "keyed_writes"):
            results = f"calls WHERE task_id {theirs} AND state = 'succeeded' AND calls::text LIKE '%{TEXT}%'"
            expect("stored results", count(results), steps)
        if task.agent in ("writes", "keyed_writes"):
            sent = count("calls WHERE tool IN ('write', 'keyed_write')")
            expect("writes", fetch(f"{self.planner}/writes"), {"received": sent, "keys": sent})
        if task.agent == "keyed_writes":
            expect("business keys", count(f"business_keys WHERE task_id {theirs} AND outcome IS NOT NULL"), steps)
            sums = fetch(f"{self.url}/v1/allowances", headers=bearer(self.user("auditor", "auditor")))["items"]
            drawn = count("calls WHERE tool = 'keyed_write'")
            expect("the allowance's sums", [float(each["used"]) for each in sums], [drawn])
        # What these tasks left for the broker must not be charged to the next ones.
        self.processes.until("an empty outbox", lambda: count("outbox") == 0)


@contextmanager
def leasehold(
    *flags: str,
    workers: int = 1,
    database: Database | None = None,
    delay_ms: int = 0,
    settings: Mapping[str, str] | None = None,
) -> Iterator[Fleet]:
    """A fleet on an empty database, unless one is given. Its workers have `flags`, and all of it `settings`."""
    with ExitStack() as stack:
        database = database or stack.enter_context(empty_database())
        fleet = Fleet(stack.enter_context(supervised(postgres_and_rabbitmq())), database, delay_ms, settings or {})
        fleet.add_workers(workers, *flags)
        yield fleet
