"""A private RabbitMQ, of one node or several."""

import json
import os
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .certificates import Authority
from .process import Process, Processes, attempt, free_port, run, until

# Idle schedulers spin by default, which starves the tests on a small machine.
ERLANG_FLAGS = (
    "+sbwt none +sbwtdcpu none +sbwtdio none -start_epmd false"
    " -kernel inet_dist_use_interface {127,0,0,1}"
)


def _program(name: str) -> Path:
    """What is on PATH is a wrapper for the system's node. The script lies by its target."""
    wrapper = shutil.which("rabbitmq-server", path=f"{os.environ['PATH']}:/usr/sbin")
    assert wrapper, "RabbitMQ is not installed; run scripts/install-test-tools"
    return Path(wrapper).resolve().with_name(name)


@dataclass
class Node:
    name: str
    port: int
    process: Process

    @property
    def url(self) -> str:
        return f"amqp://guest:guest@127.0.0.1:{self.port}/%2f"


class RabbitMq:
    def __init__(
        self, processes: Processes, size: int = 1, tls: Authority | None = None
    ) -> None:
        """With `tls`, it takes no connection without it."""
        self.processes, self.tls = processes, tls
        home = processes.subfolder("erlang")
        (home / ".erlang.cookie").write_text(secrets.token_hex())
        (home / ".erlang.cookie").chmod(0o400)
        (home / "rabbitmq-env.conf").touch()
        self.env = {
            "HOME": str(home),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(free_port()),
            "ERL_CRASH_DUMP_SECONDS": "0",
            "RABBITMQ_CONF_ENV_FILE": str(home / "rabbitmq-env.conf"),
            "RABBITMQ_CTL_ERL_ARGS": ERLANG_FLAGS,
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": ERLANG_FLAGS,
        }
        # Left to itself, Erlang starts a port mapper that outlives the nodes.
        processes.start("epmd", "epmd", env=self.env)
        until("epmd", lambda: attempt("epmd", "-names", env=self.env).returncode == 0)
        self.nodes = [self._start(f"node{index}@localhost") for index in range(size)]
        for node in self.nodes:
            node.process.await_log("Server startup complete", seconds=240)
        for node in self.nodes[1:]:
            self.control(node, "stop_app")
            self.control(node, "join_cluster", self.nodes[0].name)
            self.control(node, "start_app")

    @property
    def url(self) -> str:
        return ",".join(node.url for node in self.nodes)

    def control(self, node: Node, *arguments: str) -> str:
        return run(_program("rabbitmqctl"), "-qn", node.name, *arguments, env=self.env)

    def queue(self, node: Node, name: str) -> Any:
        """A quorum queue's `leader` and `members`, as that node sees them."""
        columns = ("name", "leader", "members")
        listed = self.control(node, "list_queues", *columns, "--formatter", "json")
        return next((row for row in json.loads(listed) if row["name"] == name), None)

    def _start(self, name: str) -> Node:
        folder, port = self.processes.subfolder("rabbitmq"), free_port()
        settings = ["distribution.listener.interface = 127.0.0.1"]
        if self.tls:
            settings += [
                "listeners.tcp = none",
                f"listeners.ssl.default = 127.0.0.1:{port}",
                f"ssl_options.cacertfile = {self.tls.root}",
                f"ssl_options.certfile = {self.tls.certificate}",
                f"ssl_options.keyfile = {self.tls.key}",
                "ssl_options.verify = verify_none",
            ]
        else:
            settings.append(f"listeners.tcp.default = 127.0.0.1:{port}")
        (folder / "rabbitmq.conf").write_text("\n".join(settings) + "\n")
        (folder / "enabled_plugins").write_text("[].")
        env = self.env | {
            "RABBITMQ_NODENAME": name,
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(folder / "advanced.config"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "enabled_plugins"),
            "RABBITMQ_MNESIA_BASE": str(folder / "data"),
            "RABBITMQ_LOG_BASE": str(folder / "log"),
            "RABBITMQ_LOGS": "-",
        }
        server = _program("rabbitmq-server")
        return Node(name, port, self.processes.start(name, server, env=env))
