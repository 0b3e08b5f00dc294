"""A JSON client, and a server for a function."""

import json
import threading
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .process import Processes, Settings

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch_text(url: str, body: object = None, headers: Settings | None = None) -> str:
    """A POST if there is a body. Any status but 2xx raises an OSError."""
    request = urllib.request.Request(
        url,
        None if body is None else json.dumps(body).encode(),
        {"content-type": "application/json", **(headers or {})},
    )
    with _direct.open(request, timeout=60) as response:
        return str(response.read().decode())


def fetch(url: str, body: object = None, headers: Settings | None = None) -> Any:
    return json.loads(fetch_text(url, body, headers))


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: bytes


Reply = tuple[int, object]


class _Server(ThreadingHTTPServer):
    # A worker opens a connection for each of its tasks at once.
    request_queue_size = 512


def serve(processes: Processes, answer: Callable[[Request], Reply]) -> str:
    """Returns the server's URL. A reply of None has no body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            headers = {name.lower(): value for name, value in self.headers.items()}
            body = self.rfile.read(int(headers.get("content-length", 0)))
            status, reply = answer(Request(self.path, headers, body))
            data = b"" if reply is None else json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = _Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    processes.callback(server.server_close)
    processes.callback(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}"
