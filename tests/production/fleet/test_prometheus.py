"""A Prometheus that scrapes all three roles, after work that touches every metric."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import pytest

from ..rig import chart
from ..rig.installation import Installation
from ..rig.postgres import Postgres
from ..rig.process import ROOT, Processes, free_port, run, until
from ..rig.rabbitmq import RabbitMq
from ..rig.shop import Shop
from ..rig.web import fetch, fetch_text, serve

ROLES = ("api", "worker", "reaper")
REFUNDS = 5


@dataclass
class Prometheus:
    url: str
    targets: dict[str, str]

    def values(self, expression: str) -> list[float]:
        answer = fetch(f"{self.url}/api/v1/query?{urlencode({'query': expression})}")
        return [float(sample["value"][1]) for sample in answer["data"]["result"]]

    def expect(self, expression: str, value: float) -> None:
        until(f"{expression} to be {value}", lambda: self.values(expression) == [value])

    def rules(self) -> list[Any]:
        groups = fetch(f"{self.url}/api/v1/rules")["data"]["groups"]
        return [rule for group in groups for rule in group["rules"]]


def start_prometheus(processes: Processes, targets: dict[str, str]) -> Prometheus:
    folder, address = processes.subfolder("prometheus"), f"127.0.0.1:{free_port()}"
    static = [
        {"targets": [target], "labels": {"role": role, "namespace": "jobs"}}
        for role, target in targets.items()
    ]
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(ROOT / "deploy/prometheus/alerts.yaml")],
        "scrape_configs": [{"job_name": "leasehold", "static_configs": static}],
    }
    (folder / "config.json").write_text(json.dumps(config))
    processes.start(
        "prometheus",
        "prometheus",
        f"--config.file={folder}/config.json",
        f"--storage.tsdb.path={folder}/data",
        f"--web.listen-address={address}",
    )
    return Prometheus(f"http://{address}", targets)


def work(processes: Processes, leasehold: Installation) -> None:
    """Leaves finished tasks, an unknown outcome, an open circuit, and a task that no worker will take."""
    definitions = Shop(processes).definitions()
    broken = serve(processes, lambda _: (500, None))
    tools, agents = definitions["tools"], definitions["agents"]
    tools["pay"] = tools["refund"] | {"http": {"url": broken}}
    agents["payer"] = {"planner": {"workflow": [{"call": "pay"}]}, "tools": ["pay"]}
    agents["quitter"] = {"planner": {"workflow": [{"finish": "${{ input.missing }}"}]}}
    agents["stranded"] = {"planner": {"workflow": [{"finish": 1}]}, "queue": "nobody"}
    absent = {"url": f"http://127.0.0.1:{free_port()}/plan"}
    agents["cut_off"] = {"planner": {"http": absent}}
    hook = {"events": ["task.succeeded"], "signing_secret": {"env": "HOOK_SECRET"}}
    definitions["webhooks"] = {
        "sound": hook | {"url": serve(processes, lambda _: (200, None))},
        "broken": hook | {"url": broken},
    }
    leasehold.apply(definitions)
    for _ in range(REFUNDS):
        assert leasehold.outcome(leasehold.submit("refunder")) == "succeeded"
    assert leasehold.outcome(leasehold.submit("payer")) == "in_review"
    assert leasehold.outcome(leasehold.submit("quitter")) == "failed"
    leasehold.submit("stranded")
    for _ in range(10):
        leasehold.submit("cut_off")


@pytest.fixture(scope="module")
def prometheus() -> Iterator[Prometheus]:
    with Processes() as processes:
        leasehold = Installation(
            processes,
            DATABASE_URL=Postgres(processes).url,
            AMQP_URL=RabbitMq(processes).url,
            HOOK_SECRET="whsec_" + "A" * 32,
        )
        targets = {role: f"127.0.0.1:{free_port()}" for role in ROLES}
        for role, target in targets.items():
            leasehold.start(role, f"--metrics-listen={target}")
        prometheus = start_prometheus(processes, targets)
        prometheus.expect("sum(up)", len(ROLES))
        work(processes, leasehold)
        yield prometheus


@pytest.mark.parametrize("role", ROLES)
def test_promtool_finds_no_fault_in_a_scrape(prometheus: Prometheus, role: str) -> None:
    prometheus.expect(f'leasehold_broker_connected{{role="{role}"}}', 1)
    scrape = fetch_text(f"http://{prometheus.targets[role]}/metrics")
    run("promtool", "check", "metrics", stdin=scrape)


def test_the_figures_are_those_of_the_work(prometheus: Prometheus) -> None:
    for expression, value in {
        'sum(leasehold_tasks_submitted_total{agent="refunder"})': REFUNDS,
        'sum(leasehold_tasks_finished_total{status="succeeded"})': REFUNDS,
        'sum(leasehold_steps_total{agent="refunder"})': 3 * REFUNDS,
        'sum(leasehold_tokens_total{direction="input"})': 300 * REFUNDS,
        "sum(leasehold_cost_total)": 0.75 * REFUNDS,
        'sum(leasehold_call_duration_seconds_count{outcome="uncertain"})': 1,
        'sum(leasehold_webhook_deliveries_total{outcome="delivered"})': REFUNDS,
        'leasehold_reviews_open{kind="unknown_outcome"}': 1,
        "leasehold_unsettled_writes": 1,
        'leasehold_workers{queue="default"}': 1,
        "leasehold_worker_slots": 256,
    }.items():
        prometheus.expect(expression, value)


def test_every_query_of_the_dashboard_has_data(prometheus: Prometheus) -> None:
    panels = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())["panels"]
    queries = [
        target["expr"] for panel in panels for target in panel.get("targets", [])
    ]
    assert queries
    for query in queries:
        prometheus.expect(
            f"count({query.replace('$__rate_interval', '5m')}) > bool 0", 1
        )


def test_every_alert_evaluates_on_series_that_exist(prometheus: Prometheus) -> None:
    assert prometheus.rules()
    until("sound rules", lambda: all(r["health"] == "ok" for r in prometheus.rules()))
    queries = " ".join(rule["query"] for rule in prometheus.rules())
    selectors = set(re.findall(r"leasehold_\w+(?:\{.*?\})?", queries))
    # The work above causes no server error, so this one is held to a status that it has.
    for selector in selectors:
        prometheus.expect(f"count({selector.replace('5..', '2..')}) > bool 0", 1)


def test_a_queue_without_a_worker_raises_its_alert(prometheus: Prometheus) -> None:
    prometheus.expect('ALERTS{alertname="LeaseholdQueueHasNoWorker",queue="nobody"}', 1)
    assert prometheus.values('ALERTS{queue="default"}') == []
    prometheus.expect('absent(ALERTS{alertname="LeaseholdNoSweeps"})', 1)


def test_a_planner_that_is_down_raises_its_alert(prometheus: Prometheus) -> None:
    prometheus.expect('ALERTS{alertname="LeaseholdDestinationDown",kind="planner"}', 1)


def test_the_charts_scaling_query_gives_each_pools_load(prometheus: Prometheus) -> None:
    pools: dict[str, object] = {"nobody": {}, "unused": {}}
    documents = chart.render(worker={"autoscaling": chart.AUTOSCALING}, pools=pools)
    scalers = chart.of_kind(documents, "ScaledObject")
    for pool, load in {"nobody": 1, "default": 0, "unused": 0}.items():
        prometheus.expect(chart.scaling_query(scalers[f"worker-{pool}"]), load)
