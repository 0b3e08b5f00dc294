"""With no engine to run containers, their commands and settings are given to the binary."""

import base64
import re
from typing import Any

from ..rig import chart, compose
from ..rig.installation import binary
from ..rig.postgres import Postgres
from ..rig.process import Processes, free_port, run, until
from ..rig.web import fetch_text

VALUES = {
    "api": {"publicUrl": "https://leasehold.example.com"},
    "reaper": {"retention": "30d", "auditRetention": "365d"},
    "encryption": {"enabled": True},
    "files": {"url": "file:///mnt/files"},
}


def unread(command: list[str], settings: dict[str, str]) -> set[str]:
    """The binary ignores a variable that it does not know, so a slip would go unseen."""
    known = re.findall(r"LEASEHOLD_\w+", run(binary(), *command, "--help"))
    return {name for name in settings if name.startswith("LEASEHOLD_")} - set(known)


def test_the_binary_reads_every_setting_of_the_compose_file() -> None:
    services = compose.services()
    for name in ("migrate", "api", "worker", "reaper"):
        assert unread(services[name]["command"], services[name]["environment"]) == set()


def start_pod(processes: Processes, workload: Any, database_url: str) -> None:
    """Runs it on loopback, until it has ended well or passed its probes."""
    container, settings = chart.container(workload), chart.settings(workload)
    assert unread(container["args"], settings) == set()
    local = {
        port["name"]: f"127.0.0.1:{free_port()}" for port in container.get("ports", [])
    }
    stand_ins = {
        f"0.0.0.0:{port['containerPort']}": local[port["name"]]
        for port in container.get("ports", [])
    }
    stand_ins["leasehold/database-url"] = database_url
    stand_ins["leasehold/encryption-key"] = base64.b64encode(bytes(range(32))).decode()
    stand_ins["file:///mnt/files"] = (processes.folder / "files").as_uri()
    # Nothing listens here: the probes must pass while the broker is down.
    stand_ins["leasehold/amqp-url"] = f"amqp://127.0.0.1:{free_port()}"
    env = {name: stand_ins.get(value, value) for name, value in settings.items()}
    assert not any("0.0.0.0" in value for value in env.values()), (
        "a port is not declared"
    )
    if not local:
        run(binary(), *container["args"], env=env)
        return
    processes.start(container["name"], binary(), *container["args"], env=env)
    probes = [
        container[kind]["httpGet"] for kind in ("livenessProbe", "readinessProbe")
    ]
    urls = [f"http://{local[probe['port']]}{probe['path']}" for probe in probes]
    until(f"answers at {urls}", lambda: all(fetch_text(url) for url in urls))


def test_the_charts_pods_start_and_pass_their_probes(
    processes: Processes, postgres: Postgres
) -> None:
    documents = chart.render(**VALUES)
    pods = chart.of_kind(documents, "Job") | chart.of_kind(documents, "Deployment")
    assert set(pods) == {"migrate", "api", "reaper", "worker-default"}
    for workload in pods.values():
        start_pod(processes, workload, postgres.url)
