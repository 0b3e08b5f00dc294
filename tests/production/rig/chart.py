"""The Helm chart, rendered."""

import json
from typing import Any

import yaml

from .process import ROOT, run

CHART = ROOT / "deploy/helm/leasehold"
LEAST: dict[str, Any] = {"image": {"repository": "leasehold"}}
AUTOSCALING = {"enabled": True, "prometheusUrl": "http://prometheus:9090"}
STORAGE: dict[str, Any] = {
    "encryption": {"enabled": True},
    "files": {"url": "s3://files/leasehold", "secretName": "bucket"},
}


def render(**values: object) -> list[Any]:
    helm = ("helm", "template", "leasehold", CHART, "--namespace", "jobs")
    text = run(*helm, "--values", "-", stdin=json.dumps(LEAST | values))
    return [document for document in yaml.safe_load_all(text) if document]


def of_kind(documents: list[Any], kind: str) -> dict[str, Any]:
    """The spec of each, by its component."""
    return {
        document["metadata"]["labels"]["app.kubernetes.io/component"]: document["spec"]
        for document in documents
        if document["kind"] == kind
    }


def container(workload: Any) -> Any:
    [only] = workload["template"]["spec"]["containers"]
    return only


def settings(workload: Any) -> dict[str, str]:
    """Its environment. A reference to a Secret is given as NAME/KEY."""
    return {
        entry["name"]: entry.get("value")
        or "{name}/{key}".format(**entry["valueFrom"]["secretKeyRef"])
        for entry in container(workload)["env"]
    }


def scaling_query(scaled_object: Any) -> str:
    return str(scaled_object["triggers"][0]["metadata"]["query"])
