"""Puts Leasehold's two routes in front of a library, so that the same client can drive it."""

import json
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def value_of(step: int) -> dict[str, object]:
    """What a step stores, in every system: about 200 bytes of JSON."""
    return {"step": step, "text": "x" * 180}


def serve(port: int, submit: Callable[[int], str], wait: Callable[[str], str]) -> None:
    """`submit` takes a number of steps and gives an id, for which `wait` gives the final status."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            task = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.reply(id=submit(task["input"]["steps"]))

        def do_GET(self) -> None:
            self.reply(status=wait(self.path.removeprefix("/v1/tasks/").partition("?")[0]))

        def reply(self, **fields: str) -> None:
            body = json.dumps(fields).encode()
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))

    class Server(ThreadingHTTPServer):
        request_queue_size = 1024

    Server(("127.0.0.1", port), Handler).serve_forever()
