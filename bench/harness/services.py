"""The Postgres and RabbitMQ of scripts/with-services, which must be this process's parent."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from uuid import uuid4

from .processes import children, output_of

PSQL = ("psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set", "ON_ERROR_STOP=1")


@dataclass(frozen=True)
class Database:
    url: str

    def sql(self, statements: str) -> str:
        return output_of(*PSQL, self.url, stdin=statements)

    def count(self, rows: str) -> int:
        return int(self.sql(f"SELECT count(*) FROM {rows}"))


def one_of(ids: Iterable[str]) -> str:
    """SQL to put after a column."""
    return f"= ANY ('{{{','.join(ids)}}}')"


def server() -> Database:
    return Database(os.environ["LEASEHOLD_TEST_DATABASE_URL"])


@contextmanager
def empty_database() -> Iterator[Database]:
    name = f"bench_{uuid4().hex}"
    server().sql(f"CREATE DATABASE {name}")
    try:
        yield Database(f"{server().url.rpartition('/')[0]}/{name}")
    finally:
        server().sql(f"DROP DATABASE {name} WITH (FORCE)")


def postgres() -> dict[str, list[int]]:
    return {"postgres": [int(server().sql("SELECT pg_read_file('postmaster.pid')").split()[0])]}


def postgres_and_rabbitmq() -> dict[str, list[int]]:
    groups = postgres()
    return {**groups, "rabbitmq": list(set(children(os.getppid())) - {os.getpid(), *groups["postgres"]})}
