"""A shop's tools on the official Python SDK, old or new. Each tells the test's ledger what it has done.

Usage: shop.py LEDGER_URL
"""

import json
import os
import sys
import urllib.request

import anyio

try:
    from mcp.server.mcpserver import Image
    from mcp.server.mcpserver import MCPServer as Server
except ImportError:
    from mcp.server.fastmcp import FastMCP as Server
    from mcp.server.fastmcp import Image

server = Server("shop", log_level="ERROR")


def note(route, **facts):
    urllib.request.urlopen(f"{sys.argv[1]}/{route}", json.dumps(facts).encode()).close()


@server.tool()
def pay(order: int, cents: int) -> str:
    note("paid", order=order, cents=cents)
    raise TimeoutError("the bank timed out")


@server.tool()
def customer() -> str:
    return json.dumps({"name": "Ann", "phone": "555-0142"})


@server.tool()
def picture():
    return [Image(data=bytes(range(256)) * 40, format="png"), "sold out"]


@server.tool()
async def wait() -> str:
    try:
        await anyio.sleep_forever()
    finally:
        note("cancelled")


@server.tool()
def crash() -> str:
    print(
        f"the disk is full; the key was {os.environ['KEY']}",
        file=sys.stderr,
        flush=True,
    )
    os._exit(1)


server.run()
