import re
import tomllib
from pathlib import Path

import pytest

from ..rig import compose
from ..rig.process import ROOT, attempt, run

OBSERVED = ("--profile", "observability")


def test_observability_is_only_in_its_profile() -> None:
    base = set(compose.services())
    roles = {"api", "worker", "reaper"}
    assert base == {"postgres", "rabbitmq", "migrate", "proxy", *roles}
    added = set(compose.services(*OBSERVED)) - base
    assert added == {"prometheus", "grafana", "jaeger"}


def test_there_is_no_default_password() -> None:
    refused = attempt(*compose.COMPOSE, "config")
    assert refused.returncode != 0
    assert "_PASSWORD" in refused.stderr


def test_ports_are_published_on_loopback_only() -> None:
    services = compose.services(*OBSERVED).values()
    hosts = {port.get("host_ip") for each in services for port in each.get("ports", [])}
    assert hosts == {"127.0.0.1"}


def test_workers_can_be_scaled_and_have_time_for_their_writes() -> None:
    worker = compose.services()["worker"]
    assert not {"ports", "container_name"} & set(worker)
    assert "LEASEHOLD_DRAIN" not in worker["environment"]
    assert worker["stop_grace_period"] == "45s"


@pytest.mark.parametrize(
    ("stated", "url"),
    [
        ({"CONNECT_URL": ""}, "http://127.0.0.1:8080"),
        ({"PUBLIC_URL": "https://a.example"}, "https://a.example"),
        ({"PUBLIC_URL": "https://a.example", "CONNECT_URL": "ws://b"}, "ws://b"),
    ],
)
def test_apps_are_sent_to_the_public_address_unless_another_is_stated(
    stated: dict[str, str], url: str
) -> None:
    assert (
        compose.services(**stated)["api"]["environment"]["LEASEHOLD_CONNECT_URL"] == url
    )


def test_the_key_and_the_bucket_reach_every_role_and_nothing_else(
    tmp_path: Path,
) -> None:
    (tmp_path / "files.env").write_text("AWS_ACCESS_KEY_ID=id\n")
    services = compose.services(
        f"--project-directory={tmp_path}",
        ENCRYPTION_KEY="new,old",
        FILES_URL="s3://files",
    )
    names = ("LEASEHOLD_ENCRYPTION_KEY", "LEASEHOLD_FILES_URL", "AWS_ACCESS_KEY_ID")
    given = {
        service: values
        for service, each in services.items()
        if any(values := [each.get("environment", {}).get(name) for name in names])
    }
    assert given == {
        role: ["new,old", "s3://files", "id"] for role in ("api", "worker", "reaper")
    }


def test_every_mounted_file_exists() -> None:
    services = compose.services(*OBSERVED).values()
    mounts = [mount for each in services for mount in each.get("volumes", [])]
    files = [Path(mount["source"]) for mount in mounts if mount["type"] == "bind"]
    assert files
    assert [file for file in files if not file.is_file()] == []


def test_prometheus_takes_its_files_as_they_are_mounted(tmp_path: Path) -> None:
    for mount in compose.services(*OBSERVED)["prometheus"]["volumes"]:
        if mount["type"] == "bind":
            (tmp_path / Path(mount["target"]).name).symlink_to(mount["source"])
    checked = run("promtool", "check", "config", tmp_path / "prometheus.yml")
    assert "1 rule files found" in checked


def test_the_image_is_built_with_the_workspaces_rust() -> None:
    build = compose.services()["migrate"]["build"]
    assert Path(build["context"]) == ROOT
    dockerfile = (ROOT / build["dockerfile"]).read_text()
    package = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]
    assert re.findall(r"FROM rust:([\d.]+)", dockerfile) == [package["rust-version"]]
