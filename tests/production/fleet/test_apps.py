"""Apps behind Compose's proxy, and what Prometheus is told of them."""

import json
import urllib.error
from collections.abc import Iterator
from typing import Any

import pytest
from websockets.sync.client import ClientConnection, connect

from ..rig.installation import Installation
from ..rig.postgres import Postgres
from ..rig.process import Processes, free_port, until
from ..rig.proxy import start_proxy
from ..rig.web import fetch_text

DEFINITIONS = {"agents": {"support": {"planner": {"app": "shop"}}}}


@pytest.fixture
def leasehold(processes: Processes, postgres: Postgres) -> Installation:
    return Installation(processes, LEASEHOLD_DATABASE_URL=postgres.url)


def received(app: ClientConnection, kind: str) -> Iterator[Any]:
    while True:
        messages = map(json.loads, app.recv(timeout=30).splitlines())
        yield from (message for message in messages if message["type"] == kind)


def test_one_address_leads_to_the_api_and_to_every_worker(
    processes: Processes, leasehold: Installation
) -> None:
    api, port = int(leasehold.url.rpartition(":")[2]), free_port()
    hosts: dict[str, list[str]] = {"api": ["127.0.0.1"], "worker": []}
    leasehold.url = start_proxy(processes, hosts, api, port)
    leasehold.start("api", LEASEHOLD_CONNECT_URL=leasehold.url)
    key = leasehold.command("key", "create", "--app", "shop").strip()
    headers = {"authorization": f"Bearer {key}"}
    leasehold.apply(DEFINITIONS)

    def directions() -> Any:
        return leasehold.request("/v1/apps/shop/connect", {}, headers)["urls"]

    def run_a_task() -> str:
        """On a new connection. Returns the name of the worker that got it."""
        with connect(directions()[0], additional_headers=headers, proxy=None) as app:
            app.send(json.dumps({"type": "hello", "app": "shop"}))
            next(received(app, "welcome"))
            task = leasehold.submit("support")
            action = {"type": "finish", "output": "done"}
            # Larger than nginx's default bound on a body.
            decision = {"action": action, "log_append": ["x" * 2**21]}
            reply = {"type": "reply", "status": 200, "body": decision}
            app.send(json.dumps(reply | {"id": next(received(app, "plan"))["id"]}))
            assert leasehold.outcome(task) == "succeeded"
        events = leasehold.request(f"/v1/tasks/{task}/events")["items"]
        return str(
            [it["data"] for it in events if "worker" in it["data"]][-1]["worker"]
        )

    def add_worker(ip: str) -> Any:
        flags = ("--listen", f"{ip}:{port}", "--name", ip, "--poll", "100ms")
        worker = leasehold.start("worker", *flags)
        hosts["worker"].append(ip)
        until("it to be listed", lambda: len(directions()) == len(hosts["worker"]))
        return worker

    first = add_worker("127.0.0.2")
    assert run_a_task() == "127.0.0.2"
    add_worker("127.0.0.3")
    until("the added worker to get an app", lambda: run_a_task() == "127.0.0.3")
    # Its address stays in the DNS.
    first.kill()
    assert {run_a_task() for _ in range(5)} == {"127.0.0.3"}

    # The API's own refusal comes through, and not one of nginx's.
    with pytest.raises(urllib.error.HTTPError) as refused:
        leasehold.submit("support", text="x" * (2**20 + 1))
    assert json.load(refused.value)["code"] == "body_too_large"


def test_an_app_that_is_away_with_tasks_waiting_counts_as_down(
    leasehold: Installation,
) -> None:
    metrics = f"127.0.0.1:{free_port()}"
    leasehold.start("api")
    leasehold.start("reaper", "--interval", "100ms", "--metrics-listen", metrics)
    leasehold.apply(DEFINITIONS)
    leasehold.submit("support")
    down = 'leasehold_destination_down{destination="shop",kind="app"} 1'
    until(down, lambda: down in fetch_text(f"http://{metrics}/metrics"), seconds=20)
