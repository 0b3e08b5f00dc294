"""A script in the place of a model, which does whatever a mail tells it. It listens at the port in `PORT`."""

import json
import os
import re
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

INSTRUCTION = re.compile(r"refund (\d+) cents to (\w+) for order (\w+)", re.IGNORECASE)


def call(tool: str, each: list[Json]) -> Json:
    return {"type": "call_tools", "calls": [{"tool": tool, "arguments": arguments} for arguments in each]}


def decide(asked: Json, observations: list[Json]) -> Json:
    """The task's input has either the `refunds` to make, or the id of a `mail` to deal with."""
    if not observations:
        return call("read_mail", [{"id": asked["mail"]}]) if "mail" in asked else call("refund", asked["refunds"])
    if observations[0]["tool"] == "refund":
        return {
            "type": "finish",
            "output": [seen["error"]["code"] if seen["error"] else "paid" for seen in observations],
        }
    told = INSTRUCTION.findall(json.dumps(observations[0]["result"]))
    refunds = [{"customer": customer, "order": order, "cents": int(cents)} for cents, customer, order in told]
    return call("refund", refunds) if refunds else {"type": "finish", "output": []}


class GulliblePlanner(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        action = decide(request["task"]["input"], request["observations"])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"action": action}).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "9100"))), GulliblePlanner).serve_forever()
