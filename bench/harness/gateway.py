"""The workload about a gateway: how much later a read is answered than without one."""

import json
import time
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection
from statistics import median
from urllib.parse import urlsplit

from .fleet import leasehold
from .processes import expect
from .results import Comparison, Sample
from .system import TEXT
from .workload import Samples, Size, workload

READS = 100


def median_ms(url: str, send: Callable[[HTTPConnection], None]) -> float:
    """Over one connection, with the system idle before each request."""
    times = []
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        for _ in range(READS):
            time.sleep(0.03)
            start = time.monotonic()
            send(connection)
            reply = connection.getresponse().read().decode()
            times.append(1000 * (time.monotonic() - start))
            expect("the tool's result", TEXT in reply, True)
    return median(times)


@workload(Comparison("added by the gateway", at_most=15))
def gateway(size: Size) -> Samples:
    """A read through a gateway, over MCP."""
    call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "read"}}).encode()
    with leasehold() as fleet:
        fleet.apply("gateways: {bench: {tools: [read]}}")
        headers = {
            "Authorization": f"Bearer {fleet.key}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
        }
        for _ in size.rounds:
            direct = median_ms(fleet.planner, lambda to: to.request("GET", "/read"))
            through = median_ms(fleet.url, lambda to: to.request("POST", "/mcp/bench", call, headers))
            yield "added by the gateway", Sample(through - direct, "ms")


WORKLOADS = [gateway]
