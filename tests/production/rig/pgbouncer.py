"""A PgBouncer before a private Postgres, set up from deploy/pgbouncer."""

import configparser

from .postgres import Postgres, server_user
from .process import ROOT, Processes, free_port


class PgBouncer:
    def __init__(
        self,
        processes: Processes,
        postgres: Postgres,
        program: str = "pgbouncer",
        **changes: str | None,
    ) -> None:
        """A change to None removes that setting."""
        self.processes, self.program, port = processes, program, free_port()
        self.url = f"postgres://postgres@127.0.0.1:{port}/leasehold"
        config = configparser.ConfigParser()
        config.read(ROOT / "deploy/pgbouncer/pgbouncer.ini")
        config["databases"]["leasehold"] = config["databases"]["leasehold"].replace(
            "host=postgres port=5432 dbname=leasehold",
            f"host=127.0.0.1 port={postgres.port} dbname=postgres user=postgres",
        )
        user = server_user()
        changes |= {
            "listen_addr": "127.0.0.1",
            "listen_port": str(port),
            "unix_socket_dir": "",
            "auth_type": "any",
            "user": user.pw_name if user else None,
        }
        for name, value in changes.items():
            if value is None:
                config.remove_option("pgbouncer", name)
            else:
                config.set("pgbouncer", name, value)
        self.file = processes.subfolder("pgbouncer") / "pgbouncer.ini"
        with self.file.open("w") as file:
            config.write(file)
        self.start()

    def start(self) -> None:
        self.process = self.processes.start("pgbouncer", self.program, self.file)
        self.process.await_log("process up")
