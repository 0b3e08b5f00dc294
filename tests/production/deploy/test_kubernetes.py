"""A server-side dry run. The API server has no nodes and no custom resources."""

import json
import secrets
from collections.abc import Callable, Iterator
from subprocess import CompletedProcess
from typing import Any

import pytest

from ..rig.certificates import new_authority
from ..rig.chart import STORAGE, container, of_kind, render
from ..rig.process import Processes, attempt, free_port, run, until

DryRun = Callable[[list[Any]], CompletedProcess[str]]

PLACED = {
    "envFrom": [{"secretRef": {"name": "own"}}],
    "volumes": [{"name": "own", "secret": {"secretName": "own"}}],
    "volumeMounts": [{"name": "own", "mountPath": "/secrets"}],
    "podAnnotations": {"example.com/note": "1"},
    "nodeSelector": {"pool": "jobs"},
    "tolerations": [{"key": "jobs", "operator": "Exists"}],
}
EVERYTHING = STORAGE | {
    "imagePullSecrets": [{"name": "registry"}],
    "serviceAccountName": "jobs",
    "env": [{"name": "SSL_CERT_FILE", "value": "/ca/ca.pem"}],
    "volumes": [{"name": "ca", "configMap": {"name": "ca"}}],
    "volumeMounts": [{"name": "ca", "mountPath": "/ca"}],
    "migration": PLACED,
    "api": PLACED | {"publicUrl": "https://leasehold.example.com"},
    "ingress": {
        "enabled": True,
        "className": "nginx",
        "annotations": {"example.com/note": "1"},
        "tlsSecretName": "certificate",
    },
    "reaper": PLACED | {"retention": "30d"},
    "worker": PLACED,
    "pools": {"slow": {"queues": ["a", "b"], "drainSeconds": 600}},
}


def start_api_server(processes: Processes) -> tuple[object, ...]:
    """Returns the kubectl command that reaches it."""
    folder, tls = processes.subfolder("kubernetes"), new_authority(processes)
    etcd, port, token = (
        f"http://127.0.0.1:{free_port()}",
        free_port(),
        secrets.token_hex(),
    )
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    (folder / "kubeconfig").touch()
    processes.start(
        "etcd",
        "etcd",
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={etcd}",
        f"--advertise-client-urls={etcd}",
        f"--listen-peer-urls=http://127.0.0.1:{free_port()}",
    )
    processes.start(
        "kube-apiserver",
        "kube-apiserver",
        f"--etcd-servers={etcd}",
        f"--secure-port={port}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        # The reconciler refuses a loopback address.
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.96.0.0/24",
        f"--token-auth-file={folder}/tokens.csv",
        f"--tls-cert-file={tls.certificate}",
        f"--tls-private-key-file={tls.key}",
        "--service-account-issuer=https://localhost",
        f"--service-account-key-file={tls.key}",
        f"--service-account-signing-key-file={tls.key}",
    )
    kubectl = (
        "kubectl",
        f"--kubeconfig={folder}/kubeconfig",
        f"--cache-dir={folder}/cache",
        f"--server=https://localhost:{port}",
        f"--certificate-authority={tls.root}",
        f"--token={token}",
    )
    is_ready = (*kubectl, "get", "--raw=/readyz")
    until("kube-apiserver", lambda: attempt(*is_ready).returncode == 0, seconds=180)
    return kubectl


@pytest.fixture(scope="module")
def dry_run() -> Iterator[DryRun]:
    with Processes() as processes:
        kubectl = start_api_server(processes)
        run(*kubectl, "create", "namespace", "jobs")
        # Only `warn` looks at the pods of a Deployment or a Job.
        restricted = "pod-security.kubernetes.io/warn=restricted"
        run(*kubectl, "label", "namespace", "jobs", restricted)
        apply = (*kubectl, "apply", "--dry-run=server", "--warnings-as-errors", "-f-")
        yield lambda items: attempt(
            *apply,
            stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}),
        )


@pytest.mark.parametrize(
    "values",
    [{}, {"broker": {"enabled": False}}, EVERYTHING],
    ids=["defaults", "no broker", "everything"],
)
def test_kubernetes_admits_it_as_restricted(dry_run: DryRun, values: Any) -> None:
    documents = render(**values)
    done = dry_run(documents)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("created (server dry run)") == len(documents)


@pytest.mark.parametrize(
    ("fault", "named"),
    [({"livenesProbe": {}}, "unknown field"), ({"securityContext": {}}, "PodSecurity")],
)
def test_the_dry_run_refuses_a_fault(dry_run: DryRun, fault: Any, named: str) -> None:
    documents = render()
    container(of_kind(documents, "Deployment")["api"]).update(fault)
    done = dry_run(documents)
    assert done.returncode != 0
    assert named in done.stderr
