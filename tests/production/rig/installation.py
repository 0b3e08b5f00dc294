"""Leasehold on a database, driven as its users drive it."""

import json
import os
from typing import Any

from .process import Process, Processes, Settings, free_port, run, until
from .web import fetch


def binary() -> str:
    return os.environ["LEASEHOLD_BIN"]


class Installation:
    def __init__(self, processes: Processes, **settings: str) -> None:
        """Migrates, and makes a user. `settings` are the environment of every command."""
        self.processes = processes
        address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{address}"
        self.env = settings | {"LEASEHOLD_LISTEN": address, "LEASEHOLD_URL": self.url}
        user = ("--tenant", "acme", "--user", "ops")
        self.command("migrate")
        self.command("user", "set", *user, "--role", "admin", "--role", "operator")
        self.env["LEASEHOLD_API_KEY"] = self.command("key", "create", *user).strip()

    def command(self, *arguments: object) -> str:
        return run(binary(), *arguments, env=self.env)

    def start(self, role: str, *flags: str, **settings: str) -> Process:
        env = self.env | settings
        process = self.processes.start(role, binary(), role, *flags, env=env)
        if role == "api":
            until("the API", lambda: self.request("/readyz"))
        return process

    def apply(self, definitions: object) -> None:
        file = self.processes.subfolder("definitions") / "definitions.json"
        file.write_text(json.dumps(definitions))
        self.command("apply", file)

    def request(
        self, path: str, body: object = None, headers: Settings | None = None
    ) -> Any:
        key = {"authorization": f"Bearer {self.env['LEASEHOLD_API_KEY']}"}
        return fetch(self.url + path, body, {**key, **(headers or {})})

    def submit(self, agent: str, headers: Settings | None = None, **input: str) -> str:
        body = {"agent": agent, "input": input}
        return str(self.request("/v1/tasks", body, headers)["id"])

    def outcome(self, task: str) -> str:
        """Its status once it is final or in review, or else after 50 seconds."""
        return str(self.request(f"/v1/tasks/{task}?wait=50s")["status"])

    def event_types(self, task: str) -> list[str]:
        events = self.request(f"/v1/tasks/{task}/events")["items"]
        return [event["type"] for event in events]
