"""The workload about a long thread: how soon a turn starts, and how soon its words arrive."""

import json
import time
from collections.abc import Iterator
from http.client import HTTPResponse
from http.server import BaseHTTPRequestHandler
from statistics import median, quantiles
from typing import Any
from urllib.request import Request, urlopen

from .fleet import leasehold
from .processes import expect
from .results import Comparison, Sample
from .servers import serving
from .workload import Samples, Size, workload

WORDS = 3


class Model(BaseHTTPRequestHandler):
    """Each of its words is the time at which it was sent. The first is that of the request."""

    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for _ in range(WORDS):
            self.send({"delta": {"content": f" {time.monotonic()}"}})
            time.sleep(0.02)
        self.send({"delta": {}, "finish_reason": "stop"})

    def send(self, choice: object) -> None:
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


def words_of_a_turn(stream: HTTPResponse) -> Iterator[tuple[float, float]]:
    """When each was sent, and when it arrived."""
    for line in stream:
        event: dict[str, Any] = json.loads(line[5:]) if line.startswith(b"data:") else {}
        if event.get("type") == "task.succeeded":
            return
        yield from ((float(word), time.monotonic()) for word in event.get("text", "").split())


@workload(Comparison("a word, 99th percentile", at_most=50))
def thread(size: Size) -> Samples:
    """A thread of 500 turns with a model that streams."""
    with serving(Model) as url, leasehold() as fleet:
        models = {"m": {"api": "openai-chat", "base_url": url, "name": "m"}}
        fleet.apply(json.dumps({"models": models, "agents": {"bot": {"planner": {"model": "m"}}}}))
        for number in size.rounds:
            path, starts, delays = f"/v1/threads/{number}", [], []
            token = fleet.api(f"{path}/tokens", {"agent": "bot"})["token"]
            with urlopen(Request(f"{fleet.url}{path}/events", headers={"Authorization": f"Bearer {token}"})) as stream:
                for _ in range(max(15, size.of(505))):
                    posted = time.monotonic()
                    fleet.api(f"{path}/messages", {"content": "Where is my order? " * 10})
                    words = list(words_of_a_turn(stream))
                    expect("words", len(words), WORDS)
                    starts.append(1000 * (words[0][0] - posted))
                    delays += [1000 * (arrived - sent) for sent, arrived in words]
            yield "start of the 5th turn", Sample(median(starts[:9]), "ms")
            yield "start of the 500th turn", Sample(median(starts[-11:]), "ms")
            yield "a word, median", Sample(median(delays), "ms")
            yield "a word, 99th percentile", Sample(quantiles(delays, n=100)[-1], "ms")


WORKLOADS = [thread]
