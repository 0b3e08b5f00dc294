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


def test_a_pools_grace_period_follows_its_own_drain() -> None:
    pools = of_kind(render(pools={"slow": {"drainSeconds": 600}}), "Deployment")
    for name, drain in [("worker-default", 25), ("worker-slow", 600)]:
        assert settings(pools[name])["LEASEHOLD_DRAIN"] == f"{drain}s"
        grace = pools[name]["template"]["spec"]["terminationGracePeriodSeconds"]
        assert grace >= drain + 10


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
