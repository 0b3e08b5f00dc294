from typing import Any

import yaml

from ..rig.process import ROOT, run

RULES = ROOT / "deploy/prometheus/alerts.yaml"
CASES = RULES.with_name("alerts.test.yaml")


def alerts() -> list[Any]:
    groups = yaml.safe_load(RULES.read_text())["groups"]
    return [rule for group in groups for rule in group["rules"]]


def test_promtool_takes_the_rules_and_passes_their_cases() -> None:
    run("promtool", "check", "rules", RULES)
    run("promtool", "test", "rules", CASES)


def test_every_alert_has_a_silent_and_a_firing_case() -> None:
    covered = {
        (case["alertname"], "exp_alerts" in case)
        for test in yaml.safe_load(CASES.read_text())["tests"]
        for case in test["alert_rule_test"]
    }
    names = [alert["alert"] for alert in alerts()]
    assert covered == {(name, fires) for name in names for fires in (False, True)}


def test_every_alert_names_a_heading_of_the_runbook() -> None:
    lines = (ROOT / "docs/runbook.md").read_text().splitlines()
    named = {f"## {alert['annotations']['runbook']}" for alert in alerts()}
    assert named - set(lines) == set()
