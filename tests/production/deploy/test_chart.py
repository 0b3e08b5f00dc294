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
    STORAGE,
    container,
    of_kind,
    render,
    scaling_query,
    settings,
)
from ..rig.process import ROOT, attempt, run

PUBLIC = {"publicUrl": "https://a.example:8443"}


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
        ({"ingress": {"enabled": True}}, "publicUrl"),
        ({"api": {"connectUrl": "leasehold.example.com"}}, "connectUrl"),
        ({"files": {"url": "https://bucket.example"}}, "url"),
        ({"encryption": {"key": "c2VjcmV0"}}, "key"),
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


def test_budgets_and_services_select_only_their_own_pods() -> None:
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
    services = of_kind(documents, "Service")
    assert selected(services["api"]["selector"]) == ["api"]
    assert selected(services["connect"]["selector"]) == ["worker-default"]


def test_only_a_pool_that_takes_apps_listens_and_is_never_scaled_to_zero() -> None:
    scaling = {"autoscaling": AUTOSCALING | {"minReplicas": 0}}
    documents = render(worker=scaling, pools={"slow": {}})
    workloads = of_kind(documents, "Deployment")
    assert {
        name: (
            "LEASEHOLD_WORKER_LISTEN" in settings(workloads[name]),
            scaler["minReplicaCount"],
        )
        for name, scaler in of_kind(documents, "ScaledObject").items()
    } == {"worker-default": (True, 1), "worker-slow": (False, 0)}


@pytest.mark.parametrize(
    ("api", "has_ingress", "url"),
    [
        ({}, False, "ws://leasehold-connect.jobs.svc"),
        (PUBLIC, False, "ws://leasehold-connect.jobs.svc"),
        (PUBLIC, True, PUBLIC["publicUrl"]),
        (PUBLIC | {"connectUrl": "wss://b.example"}, True, "wss://b.example"),
    ],
)
def test_apps_are_sent_only_to_an_address_that_leads_to_the_workers(
    api: dict[str, str], has_ingress: bool, url: str
) -> None:
    roles = of_kind(render(api=api, ingress={"enabled": has_ingress}), "Deployment")
    assert settings(roles["api"])["LEASEHOLD_CONNECT_URL"] == url


def test_the_ingress_sends_one_path_to_the_workers_and_the_rest_to_the_api() -> None:
    documents = render(api=PUBLIC, ingress={"enabled": True})
    targets = {
        (document["metadata"]["name"], port["name"]): port["targetPort"]
        for document in documents
        if document["kind"] == "Service"
        for port in document["spec"]["ports"]
    }
    [rule] = of_kind(documents, "Ingress")["public"]["rules"]
    backends = {it["path"]: it["backend"]["service"] for it in rule["http"]["paths"]}
    assert rule["host"] == "a.example"
    assert {
        path: targets[service["name"], service["port"]["name"]]
        for path, service in backends.items()
    } == {"/v1/connect": "connect", "/": "http"}


def test_a_roles_secrets_reach_no_other_role() -> None:
    key = {"secretKeyRef": {"name": "models", "key": "key"}}
    documents = render(worker={"env": [{"name": "MODEL_KEY", "valueFrom": key}]})
    workloads = of_kind(documents, "Deployment") | of_kind(documents, "Job")
    holders = [name for name in workloads if "MODEL_KEY" in settings(workloads[name])]
    assert holders == ["worker-default"]


def test_the_key_and_the_bucket_reach_every_role_but_not_the_migration() -> None:
    def storage(documents: list[Any]) -> dict[str, object]:
        workloads = of_kind(documents, "Deployment") | of_kind(documents, "Job")
        return {
            name: (
                settings(workload).get("LEASEHOLD_ENCRYPTION_KEY"),
                settings(workload).get("LEASEHOLD_FILES_URL"),
                [
                    it["secretRef"]["name"]
                    for it in container(workload).get("envFrom", [])
                ],
            )
            for name, workload in workloads.items()
        }

    given = ("leasehold/encryption-key", STORAGE["files"]["url"])
    own = {"envFrom": [{"secretRef": {"name": "tools"}}]}
    assert storage(render(worker=own, **STORAGE)) == {
        "api": (*given, ["bucket"]),
        "reaper": (*given, ["bucket"]),
        "worker-default": (*given, ["bucket", "tools"]),
        "migrate": (None, None, []),
    }
    assert list(storage(render()).values()) == [(None, None, [])] * 4


def test_the_ingress_lets_the_largest_file_through_beside_other_annotations() -> None:
    ingress = {"enabled": True, "annotations": {"own": "kept"}}
    documents = render(api=PUBLIC, ingress=ingress)
    [metadata] = [it["metadata"] for it in documents if it["kind"] == "Ingress"]
    assert metadata["annotations"].items() >= {
        ("own", "kept"),
        ("nginx.ingress.kubernetes.io/proxy-body-size", "256m"),
    }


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


@pytest.mark.parametrize("takes_apps", [False, True])
def test_scaling_counts_a_pools_tasks_once_and_an_apps_only_while_they_run(
    tmp_path: Path, takes_apps: bool
) -> None:
    pool = {"queues": ["a.b", "c"], "apps": takes_apps, "autoscaling": AUTOSCALING}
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
            ("jobs", "app:shop"),
            ("elsewhere", "a.b"),
        ]
        for pod in ["reaper-1", "reaper-2"]
    }
    busy['leasehold_tasks_running{namespace="elsewhere",queue="c"}'] = 5000
    of_app = {name: count for name, count in busy.items() if "app:" in name}
    cases = [
        case(reaper_is_up | busy, [202 + takes_apps]),
        case(reaper_is_up | of_app, [int(takes_apps)]),
        case(reaper_is_up, [0]),
        case({}, []),
    ]
    (tmp_path / "cases.json").write_text(json.dumps({"tests": cases}))
    run("promtool", "test", "rules", tmp_path / "cases.json")
