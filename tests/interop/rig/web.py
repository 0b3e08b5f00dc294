"""A client and a server that show statuses and headers, as the tests of a protocol need."""

import json
import threading
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from production.rig.web import Request


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict | HTTPMessage = field(default_factory=dict)

    @classmethod
    def of(cls, value, status=200, headers=None):
        headers = {"content-type": "application/json", **(headers or {})}
        return cls(status, json.dumps(value).encode(), headers)

    def json(self):
        return json.loads(self.body) if self.body else None


def request(method, url, body=None, headers=None):
    """A body is JSON unless it is bytes. No redirect is followed."""
    parts = urlsplit(url)
    data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
    with closing(HTTPConnection(parts.netloc, timeout=60)) as connection:
        target = parts._replace(scheme="", netloc="").geturl()
        connection.request(
            method,
            target,
            data,
            {"content-type": "application/json", **(headers or {})},
        )
        response = connection.getresponse()
        return Reply(response.status, response.read(), response.headers)


def serve(processes, answer):
    """`answer` gives the `Reply` to a `Request`, or None to hang up. Returns the server's URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            headers = {name.lower(): value for name, value in self.headers.items()}
            body = self.rfile.read(int(headers.get("content-length", 0)))
            reply = answer(Request(self.path, headers, body))
            if reply is None:
                return
            with suppress(ConnectionError):
                self.send_response(reply.status)
                for name, value in reply.headers.items():
                    self.send_header(name, value)
                self.send_header("content-length", str(len(reply.body)))
                self.end_headers()
                self.wfile.write(reply.body)

        do_GET = do_POST

        def log_message(self, format, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    processes.callback(server.server_close)
    processes.callback(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}"
