"""Fixed rules in the place of a language model, served in OpenAI's chat format, so that the example runs offline.

Usage: stand_in_model.py SECONDS_PER_WORD. It prints its base URL.
"""

import json
import re
import sys
import time
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Message = dict[str, Any]
Call = tuple[str, dict[str, str]]


def reply_to(messages: list[Message]) -> tuple[str, Call | None]:
    """What to say, and a tool to call."""
    said = next(message["content"] for message in reversed(messages) if message["role"] == "user")
    orders = re.findall(r"\bA\d+\b", " ".join(m["content"] for m in messages if m["role"] == "user").upper())
    if messages[-1]["role"] == "tool":
        return reply_to_result(json.loads(messages[-1]["content"]), said, orders[-1] if orders else "")
    if name := re.search(r"call me (\w+)", said, re.IGNORECASE):
        return "", ("remember", {"name": "name", "content": f"Likes to be called {name[1]}"})
    if re.search(r"\b(stop|wrong)\b", said, re.IGNORECASE):
        return "All right, I have stopped. What would you like me to do?", None
    if orders and re.search(r"\bA\d+\b|refund|order", said, re.IGNORECASE):
        return "", ("get_order", {"order": orders[-1]})
    return "I can look up your orders, A1 and A2, or refund one. What can I do for you?", None


def reply_to_result(result: Message, said: str, order: str) -> tuple[str, Call | None]:
    data = result.get("data")
    match result["source"], result["status"]:
        case "tool:get_order", "succeeded" if data and "refund" in said.lower():
            text = f"I am sorry about your {data['item']}. A colleague will check the refund."
            return text, ("refund", {"order": order})
        case "tool:get_order", "succeeded" if data:
            return f"Order {order} is a {data['item']} for {data['cents']} cents, and it is {data['delivery']}.", None
        case "tool:get_order", _:
            return f"I cannot find an order {order}.", None
        case "tool:refund", "succeeded" if data:
            paid = f"We have paid back {data['refunded_cents']} cents for order {order}."
            return f"{paid} The money should reach you within three working days.", None
        case "tool:remember", "succeeded":
            return "I will remember that.", None
        case _:
            return "That was not approved, so I have not done it.", None


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        text, call = reply_to(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"])
        with suppress(ConnectionError):  # The worker may be killed in the middle.
            self.send_response_only(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for word in re.findall(r"\S+\s*", text):
                self.send_delta({"content": word})
                time.sleep(float(sys.argv[1]))
            if call:
                function = {"name": call[0], "arguments": json.dumps(call[1])}
                self.send_delta({"tool_calls": [{"index": 0, "id": uuid.uuid4().hex, "function": function}]})
            self.send_delta({}, "tool_calls" if call else "stop")
            self.wfile.write(b"data: [DONE]\n\n")

    def send_delta(self, delta: Message, finish_reason: str | None = None) -> None:
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
    server.serve_forever()
