"""Three Postgres nodes under Patroni, in strict synchronous mode and with its default timings."""

import contextlib
import json
import os
import signal
from collections.abc import Callable

from .postgres import give_to_server, program, query, server_user
from .process import Processes, attempt, free_port, until
from .web import fetch, fetch_text

CLUSTER_SETTINGS = {
    "synchronous_mode": True,
    "synchronous_mode_strict": True,
    "postgresql": {"use_pg_rewind": True},
}


def _start_etcd(processes: Processes) -> str:
    address, peer = f"127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}"
    processes.start(
        "etcd",
        *("etcd", "--data-dir", processes.subfolder("etcd")),
        *("--listen-client-urls", f"http://{address}"),
        *("--advertise-client-urls", f"http://{address}"),
        *("--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer),
        *("--initial-cluster", f"default={peer}"),
    )
    until("etcd", lambda: fetch_text(f"http://{address}/health"))
    return address


class Node:
    def __init__(self, processes: Processes, name: str, etcd: str) -> None:
        self.processes, self.name = processes, name
        self.address, rest = f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
        self.url = f"postgres://postgres@{self.address}/postgres"
        self.rest_url = f"http://{rest}"
        folder = give_to_server(processes.subfolder(name))
        self.data, self.config = folder / "data", folder / "patroni.yaml"
        initdb = ["data-checksums", "no-locale", "no-sync", {"encoding": "UTF8"}]
        config = {
            "scope": "leasehold",
            "name": name,
            "etcd3": {"host": etcd},
            "restapi": {"listen": rest, "connect_address": rest},
            "bootstrap": {"dcs": CLUSTER_SETTINGS, "initdb": initdb},
            "postgresql": {
                "listen": self.address,
                "connect_address": self.address,
                "data_dir": str(self.data),
                "bin_dir": str(program("postgres").parent),
                "pgpass": str(folder / "pgpass"),
                "authentication": {
                    "superuser": {"username": "postgres"},
                    "replication": {"username": "replicator"},
                },
                "pg_hba": [
                    "host all all 127.0.0.1/32 trust",
                    "host replication all 127.0.0.1/32 trust",
                ],
                "basebackup": [{"checkpoint": "fast"}, "no-sync"],
                "parameters": {
                    "unix_socket_directories": "",
                    # In the data folder, so that a killed server leaves none behind.
                    "dynamic_shared_memory_type": "mmap",
                },
            },
        }
        self.config.write_text(json.dumps(config))
        # Postgres leaves Patroni's process group, so it is stopped separately, and after Patroni.
        processes.callback(self._stop_postgres)
        self.start()

    def start(self) -> None:
        self.patroni = self.processes.start(
            self.name, "patroni", self.config, user=server_user()
        )

    def is_(self, role: str) -> bool:
        """Whether Patroni's health check of that name passes."""
        try:
            fetch_text(f"{self.rest_url}/{role}")
        except OSError:
            return False
        return True

    def freeze(self) -> None:
        """As if its machine had left the network: connections stay open, and nothing answers."""
        self._signal([self.patroni.child.pid, *self._postmaster()], signal.SIGSTOP)
        self._signal(self._backends(), signal.SIGSTOP)

    def thaw(self) -> None:
        pids = [*self._backends(), *self._postmaster(), self.patroni.child.pid]
        self._signal(pids, signal.SIGCONT)

    def kill(self) -> None:
        """SIGKILL for Patroni and for every process of Postgres."""
        self.freeze()
        self._signal([*self._backends(), *self._postmaster()], signal.SIGKILL)
        self.patroni.kill()

    def _stop_postgres(self) -> None:
        self._signal([*self._backends(), *self._postmaster()], signal.SIGCONT)
        self._signal(self._postmaster(), signal.SIGQUIT)
        until(f"the Postgres of {self.name} to end", lambda: not self._postmaster())

    def _postmaster(self) -> list[int]:
        """Its id if it runs. The file outlives a killed server, whose id may be another's by now."""
        try:
            pid = int((self.data / "postmaster.pid").read_text().split()[0])
        except (FileNotFoundError, IndexError):
            return []
        command = attempt("ps", "-ww", "-o", "args=", "-p", abs(pid)).stdout
        return [abs(pid)] if str(self.data) in command else []

    def _backends(self) -> list[int]:
        listings = [attempt("pgrep", "-P", pid).stdout for pid in self._postmaster()]
        return [int(pid) for listing in listings for pid in listing.split()]

    @staticmethod
    def _signal(pids: list[int], number: signal.Signals) -> None:
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)


class Patroni:
    def __init__(self, processes: Processes) -> None:
        etcd = _start_etcd(processes)
        self.nodes = [Node(processes, "db1", etcd)]
        self.primary()
        self.nodes += [Node(processes, name, etcd) for name in ("db2", "db3")]
        self.synchronous_standby()
        until("both standbys", lambda: all(n.is_("replica") for n in self.nodes[1:]))
        # A standby comes first, so that it has to be passed over from the start.
        hosts = ",".join(self.nodes[index].address for index in (1, 0, 2))
        self.url = f"postgres://postgres@{hosts}/postgres"

    def primary(self, other_than: Node | None = None) -> Node:
        return self._await("primary", lambda node: node is not other_than)

    def synchronous_standby(self) -> Node:
        return self._await("synchronous", lambda _: True)

    def switch_over(self) -> None:
        old, new = self.primary(), self.synchronous_standby()
        request = {"leader": old.name, "candidate": new.name}
        fetch_text(f"{old.rest_url}/switchover", request)

    def timeline(self) -> int:
        status = fetch(f"{self.primary().rest_url}/primary")
        return int(status["timeline"])

    def query(self, statement: str) -> str:
        return query(self.primary().url, statement)

    def _await(self, role: str, is_eligible: Callable[[Node], bool]) -> Node:
        eligible = list(filter(is_eligible, self.nodes))
        return until(
            f"a {role} node",
            lambda: next((node for node in eligible if node.is_(role)), None),
            seconds=120,
        )
