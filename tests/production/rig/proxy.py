"""Compose's nginx, on loopback, with a stand-in for Docker's DNS."""

import shutil
import socketserver
import struct
import threading
from collections.abc import Mapping
from ipaddress import IPv4Address

from . import compose
from .process import Processes, free_port

Hosts = Mapping[str, list[str]]


def serve_dns(processes: Processes, hosts: Hosts) -> int:
    """Answers for names of one label, from what `hosts` holds at that time. Returns its port."""

    class Handler(socketserver.DatagramRequestHandler):
        def handle(self) -> None:
            query = self.rfile.read()
            addresses = hosts[query[13 : 13 + query[12]].decode()]
            counts = struct.pack("!5H", 0x8180, 1, len(addresses), 0, 0)
            record = struct.pack("!3HIH", 0xC00C, 1, 1, 600, 4)
            records = b"".join(record + IPv4Address(it).packed for it in addresses)
            self.wfile.write(query[:2] + counts + query[12:] + records)

    server = socketserver.UDPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    processes.callback(server.server_close)
    processes.callback(server.shutdown)
    return server.server_address[1]


def start_proxy(processes: Processes, hosts: Hosts, api: int, workers: int) -> str:
    """`api` and `workers` are the ports that those listen on. Returns the proxy's URL."""
    folder, address = processes.subfolder("nginx"), f"127.0.0.1:{free_port()}"
    services = compose.services()
    listens = services["worker"]["environment"]["LEASEHOLD_WORKER_LISTEN"]
    [published] = services["proxy"]["ports"]
    config = (compose.FOLDER / "nginx.conf").read_text()
    for shipped, local in {
        "/tmp/": f"{folder}/",
        "resolver 127.0.0.11": f"resolver 127.0.0.1:{serve_dns(processes, hosts)}",
        f"listen {published['target']}": f"listen {address}",
        "api:8080": f"api:{api}",
        listens.replace("0.0.0.0", "worker"): f"worker:{workers}",
    }.items():
        assert shipped in config
        config = config.replace(shipped, local)
    (folder / "nginx.conf").write_text(config)
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    processes.start("nginx", nginx, "-e", "stderr", "-c", folder / "nginx.conf")
    return f"http://{address}"
