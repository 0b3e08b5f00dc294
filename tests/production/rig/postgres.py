"""A private Postgres."""

import os
import pwd
import shutil
import signal
from pathlib import Path

from .certificates import Authority
from .process import Processes, free_port, run


def program(name: str) -> Path:
    """Debian keeps the server's programs off PATH."""
    initdb = shutil.which("initdb") or run("pg_config", "--bindir").strip() + "/initdb"
    return Path(initdb).resolve().with_name(name)


def server_user() -> pwd.struct_passwd | None:
    """Postgres and PgBouncer refuse to run as root."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def give_to_server(path: Path) -> Path:
    if user := server_user():
        os.chown(path, user.pw_uid, user.pw_gid)
    return path


def query(url: str, statement: str) -> str:
    return run(program("psql"), url, "-XAtc", statement).strip()


class Postgres:
    def __init__(self, processes: Processes, tls: Authority | None = None) -> None:
        """With `tls`, it takes no connection without it."""
        self.processes, self.port = processes, free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self.data = give_to_server(processes.subfolder("postgres"))
        initdb = processes.start(
            "initdb",
            *(program("initdb"), "--pgdata", self.data, "--username", "postgres"),
            *("--auth", "trust", "--encoding", "UTF8", "--no-locale", "--no-sync"),
            user=server_user(),
        )
        assert initdb.child.wait(120) == 0
        settings = ["listen_addresses = '127.0.0.1'", "unix_socket_directories = ''"]
        if tls:
            give_to_server(Path(shutil.copy(tls.certificate, self.data / "server.crt")))
            give_to_server(Path(shutil.copy(tls.key, self.data / "server.key")))
            settings.append("ssl = on")
            only_tls = "hostssl all all 127.0.0.1/32 trust\n"
            (self.data / "pg_hba.conf").write_text(only_tls)
        (self.data / "postgresql.conf").write_text("\n".join(settings))
        self.start()

    def start(self) -> None:
        self.process = self.processes.start(
            "postgres",
            *(program("postgres"), "-D", self.data, "-p", self.port),
            user=server_user(),
            # Unlike SIGKILL, it frees the shared memory.
            stop_signal=signal.SIGQUIT,
        )
        self.process.await_log("ready to accept connections")

    def query(self, statement: str) -> str:
        return query(self.url, statement)
