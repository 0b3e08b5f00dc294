"""A shop, and fixed rules in the place of a language model, for the guide in docs/versions.md.

Usage: shop_and_model.py PORT. It prints each refund that it pays.
"""

import json
import re
import sys
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

PAGES = {
    "/policy": {"text": "Returns are free within 30 days."},
    **{f"/orders/A{days}": {"days_ago": days} for days in range(100)},
}
MADE_UP_POLICY = "Returns are free within 14 days."


def call(tool: str, **arguments: str) -> Json:
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"index": 0, "id": uuid.uuid4().hex, "function": function}]}


def reply_to(request: Json) -> Json:
    """Like a real model, it makes up the policy if it has no way to read it."""
    said = next(it["content"] for it in request["messages"] if it["role"] == "user")
    results = [json.loads(it["content"]) for it in request["messages"] if it["role"] == "tool"]
    seen = {result["source"].removeprefix("tool:"): result.get("data") or {} for result in results}
    offered = {tool["function"]["name"] for tool in request["tools"]}
    order = next(iter(re.findall(r"A\d+", said)), "none")
    if "get_order" not in seen:
        return call("get_order", order=order)
    if "days_ago" not in seen["get_order"]:
        return {"content": "I cannot find that order."}
    if "get_policy" in offered and "get_policy" not in seen:
        return call("get_policy")
    policy = seen.get("get_policy", {}).get("text", MADE_UP_POLICY)
    if seen["get_order"]["days_ago"] > int(re.findall(r"\d+", policy)[0]):
        return {"content": f'It is too late. Our policy says: "{policy}"'}
    if "refund" not in seen:
        return call("refund", order=order)
    return {"content": f"I have refunded {order}."}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.reply(200 if self.path in PAGES else 404, "application/json", json.dumps(PAGES.get(self.path)))

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/refunds":
            print("Refunded", request["order"], flush=True)
            return self.reply(200, "application/json", "{}")
        delta = reply_to(request)
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if "tool_calls" in delta else "stop"}
        return self.reply(200, "text/event-stream", f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n")

    def reply(self, status: int, content_type: str, body: str) -> None:
        self.send_response_only(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    print("The shop and the model are running.", flush=True)
    server.serve_forever()
