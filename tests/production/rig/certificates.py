"""A private certificate authority, with one certificate for `localhost`."""

from dataclasses import dataclass
from pathlib import Path

from .process import Processes, run


@dataclass
class Authority:
    root: Path
    certificate: Path
    key: Path


def new_authority(processes: Processes) -> Authority:
    folder = processes.subfolder("authority")
    made = Authority(folder / "ca.pem", folder / "server.pem", folder / "server.key")
    issue = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1"]
    root_key = folder / "ca.key"
    run(*issue, "-subj", f"/CN={folder.name}", "-keyout", root_key, "-out", made.root)
    run(
        *issue,
        *("-subj", "/CN=localhost", "-keyout", made.key, "-out", made.certificate),
        *("-CA", made.root, "-CAkey", root_key),
        *("-addext", "subjectAltName=DNS:localhost"),
        *("-addext", "basicConstraints=critical,CA:FALSE"),
    )
    return made
