"""Both servers take only TLS, with a certificate for `localhost` from a private CA."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from ..rig.certificates import new_authority
from ..rig.installation import Installation, binary
from ..rig.postgres import Postgres
from ..rig.process import Processes, until
from ..rig.rabbitmq import RabbitMq
from ..rig.shop import Shop


@dataclass
class Servers:
    ca: Path
    postgres_port: int
    rabbitmq_port: int

    def database_url(self, ca: Path, host: str = "localhost") -> str:
        checks = f"sslmode=verify-full&sslrootcert={ca}"
        return f"postgres://postgres@{host}:{self.postgres_port}/postgres?{checks}"

    def install(
        self, processes: Processes, ca: Path, host: str = "localhost"
    ) -> Installation:
        """`ca` and `host` are for the broker."""
        return Installation(
            processes,
            DATABASE_URL=self.database_url(self.ca),
            AMQP_URL=f"amqps://guest:guest@{host}:{self.rabbitmq_port}/%2f",
            SSL_CERT_FILE=str(ca),
        )


@pytest.fixture(scope="module")
def servers() -> Iterator[Servers]:
    with Processes() as processes:
        tls = new_authority(processes)
        [node] = RabbitMq(processes, tls=tls).nodes
        yield Servers(tls.root, Postgres(processes, tls).port, node.port)


@pytest.fixture(params=["wrong CA", "wrong name"])
def mismatch(
    request: pytest.FixtureRequest, processes: Processes, servers: Servers
) -> tuple[Path, str]:
    if request.param == "wrong CA":
        return new_authority(processes).root, "localhost"
    return servers.ca, "127.0.0.1"


def test_a_task_runs_over_tls(
    processes: Processes, servers: Servers, shop: Shop
) -> None:
    leasehold = servers.install(processes, servers.ca)
    leasehold.start("api")
    leasehold.start("reaper")
    leasehold.start("worker", "--poll=1h")
    leasehold.apply(shop.definitions())
    until("the broker", lambda: leasehold.request("/readyz")["broker"] == "up")
    # The first may be found by the claim that a worker starts with. The second needs a wake-up.
    for _ in range(2):
        assert leasehold.outcome(leasehold.submit("refunder")) == "succeeded"


def test_postgres_is_refused(
    processes: Processes, servers: Servers, mismatch: tuple[Path, str]
) -> None:
    env = {"DATABASE_URL": servers.database_url(*mismatch)}
    migrate = processes.start("migrate", binary(), "migrate", env=env)
    migrate.await_log("invalid peer certificate")
    assert migrate.child.poll() != 0


def test_rabbitmq_is_refused(
    processes: Processes, servers: Servers, mismatch: tuple[Path, str]
) -> None:
    leasehold = servers.install(processes, *mismatch)
    leasehold.start("api").await_log("invalid peer certificate")
    readiness = leasehold.request("/readyz")
    assert (readiness["database"], readiness["broker"]) == ("up", "down")
