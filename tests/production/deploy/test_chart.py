import json
import tomllib
from pathlib import Path
from typing import Any

import pytest
import yaml

from ..rig.chart import (
    AUTOSCALING,
    CHART,
    LEAST,
    of_kind,
    render,
    scaling_query,
    settings,
)
from ..rig.process import ROOT, attempt, run


def test_helm_lints_it() -> None:
    run("helm", "lint", "--strict", CHART, "--values", "-", stdin=json.dumps(LEAST))


def test_its_default_tag_is_the_workspaces_version() -> None:
    package = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["appVersion"] == package["version"]


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"image": {"repository": ""}}, "repository"),
        ({"pools": {"slow": {"drainSecs": 60}}}, "drainSecs"),
        ({"worker": {"autoscaling": {"enabled": True}}}, "prometheusUrl"),
    ],
)
def test_a_mistake_in_the_values_is_named(values: Any, named: str) -> None:
    refused = attempt(
        "helm", "template", CHART, "-f-", stdin=json.dumps(LEAST | values)
    )
    assert refused.returncode != 0
    assert named in refused.stderr


def test_the_migration_runs_before_any_pod_is_replaced() -> None:
    [job] = [document for document in render() if document["kind"] == "Job"]
    assert job["metadata"]["annotations"]["helm.sh/hook"] == "pre-install,pre-upgrade"


@pytest.mark.parametrize(
    ("pool", "drain", "grace"),
    [
        ({}, None, 45),
        ({"writeTimeoutSeconds": 300}, None, 315),
        # Reads and planners still get their 25 seconds.
        ({"writeTimeoutSeconds": 5}, None, 40),
        ({"drainSeconds": 600}, "600s", 615),
        ({"drainSeconds": 0}, "0s", 15),
    ],
)
def test_a_pools_grace_period_covers_its_writes_or_its_stated_drain(
    pool: dict[str, int], drain: str | None, grace: int
) -> None:
    workload = of_kind(render(pools={"own": pool}), "Deployment")["worker-own"]
    assert settings(workload).get("LEASEHOLD_DRAIN") == drain
    assert workload["template"]["spec"]["terminationGracePeriodSeconds"] == grace


def test_the_apis_limits_and_the_audit_retention_reach_their_roles() -> None:
    api = {"rateLimit": 2_000_000, "maxConnections": 50, "clientTimeout": "5s"}
    roles = of_kind(render(api=api, reaper={"auditRetention": "365d"}), "Deployment")
    assert settings(roles["api"]).items() >= {
        ("LEASEHOLD_RATE_LIMIT", "2000000"),
        ("LEASEHOLD_MAX_CONNECTIONS", "50"),
        ("LEASEHOLD_CLIENT_TIMEOUT", "5s"),
    }
    assert settings(roles["reaper"])["LEASEHOLD_AUDIT_RETENTION"] == "365d"


def test_budgets_and_the_service_select_only_their_own_pods() -> None:
    documents = render(pools={"slow": {}})
    workloads = of_kind(documents, "Deployment") | of_kind(documents, "Job")

    def selected(selector: Any) -> list[str]:
        return [
            name
            for name, workload in workloads.items()
            if selector.items() <= workload["template"]["metadata"]["labels"].items()
        ]

    budgets = of_kind(documents, "PodDisruptionBudget")
    for name in ["api", "reaper", "worker-default", "worker-slow"]:
        assert selected(budgets[name]["selector"]["matchLabels"]) == [name]
    assert selected(of_kind(documents, "Service")["api"]["selector"]) == ["api"]


def test_a_roles_secrets_reach_no_other_role() -> None:
    key = {"secretKeyRef": {"name": "models", "key": "key"}}
    documents = render(worker={"env": [{"name": "MODEL_KEY", "valueFrom": key}]})
    workloads = of_kind(documents, "Deployment") | of_kind(documents, "Job")
    holders = [name for name in workloads if "MODEL_KEY" in settings(workloads[name])]
    assert holders == ["worker-default"]


def test_a_pool_has_either_a_count_or_a_scaler() -> None:
    fixed = {"replicas": 0, "autoscaling": {"enabled": False}}
    documents = render(worker={"autoscaling": AUTOSCALING}, pools={"fixed": fixed})
    [scaler] = of_kind(documents, "ScaledObject").values()
    counts = {
        document["metadata"]["name"]: document["spec"].get("replicas")
        for document in documents
        if document["kind"] == "Deployment"
    }
    assert counts[scaler["scaleTargetRef"]["name"]] is None
    assert counts["leasehold-worker-fixed"] == 0


def test_scaling_counts_a_pools_runnable_and_running_tasks_once(tmp_path: Path) -> None:
    pool = {"queues": ["a.b", "c"], "autoscaling": AUTOSCALING}
    scaler = of_kind(render(pools={"default": pool}), "ScaledObject")["worker-default"]

    def case(series: dict[str, int], expected: list[int]) -> object:
        samples = [{"labels": "{}", "value": value} for value in expected]
        given = [{"series": name, "values": str(n)} for name, n in series.items()]
        query = {"expr": scaling_query(scaler), "exp_samples": samples}
        return {"interval": "1m", "input_series": given, "promql_expr_test": [query]}

    reaper_is_up = {'leasehold_outbox_rows{namespace="jobs"}': 7}
    busy = {
        f'{metric}{{namespace="{namespace}",queue="{queue}",pod="{pod}"}}': count
        for metric, count in [
            ("leasehold_tasks_runnable", 100),
            ("leasehold_tasks_running", 1),
        ]
        for namespace, queue in [
            ("jobs", "a.b"),
            ("jobs", "c"),
            ("jobs", "a-b"),
            ("elsewhere", "a.b"),
        ]
        for pod in ["reaper-1", "reaper-2"]
    }
    busy['leasehold_tasks_running{namespace="elsewhere",queue="c"}'] = 5000
    cases = [case(reaper_is_up | busy, [202]), case(reaper_is_up, [0]), case({}, [])]
    (tmp_path / "cases.json").write_text(json.dumps({"tests": cases}))
    run("promtool", "test", "rules", tmp_path / "cases.json")
