"""The official MCP clients behind one blocking interface, which gives results as they are on the wire.

A `server` is `{url, key}`, or `{command, args, env}` for stdio.
"""

import json
import subprocess
from functools import partial
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.oauth import BearerAuth
from production.rig.process import until

OLD, NEW = "2025-11-25", "2026-07-28"


class PythonClient:
    """`auth` takes the place of the server's `key`."""

    def __init__(self, processes, server, revision=NEW, auth=None):
        if "url" in server:
            client = partial(
                Client, server["url"], auth=auth or BearerAuth(server["key"])
            )
        else:
            client = partial(Client, StdioServerParameters(**server))
        mode = "auto" if revision == NEW else "legacy"
        self._portal = processes.enter_context(start_blocking_portal())
        self._client = processes.enter_context(
            self._portal.wrap_async_context_manager(
                client(mode=mode, read_timeout_seconds=60)
            )
        )
        self.revision = self._client.protocol_version
        self.instructions = self._client.instructions

    def _ask(self, method, *arguments):
        result = self._portal.call(method, *arguments)
        return result.model_dump(mode="json", by_alias=True, exclude_unset=True)

    def tools(self):
        return self._ask(self._client.list_tools)["tools"]

    def call(self, name, arguments):
        return self._ask(self._client.call_tool, name, arguments)


class TypeScriptClient:
    """`library` is the name of an npm package of @modelcontextprotocol."""

    def __init__(self, library, processes, server, revision):
        self._node = processes.enter_context(
            subprocess.Popen(
                ["node", Path(__file__).with_name("client.js")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )
        met = self._ask(library=library, revision=revision, server=server)
        self.revision, self.instructions = met["revision"], met["instructions"]

    def _ask(self, **message):
        print(json.dumps(message), file=self._node.stdin, flush=True)
        line = self._node.stdout.readline()
        assert line, "the client failed; see its stderr"
        return json.loads(line)

    def tools(self):
        return self._ask(method="listTools")["tools"]

    def call(self, name, arguments):
        params = {"name": name, "arguments": arguments}
        return self._ask(method="callTool", params=params)


def text_of(result):
    return "\n".join(block["text"] for block in result["content"])


def task_of(result):
    return result["_meta"]["leasehold/task_id"]


def ended(client, result):
    """The last result of a call, asked for as a pending answer says."""

    def ask():
        again = client.call("leasehold_result", {"task_id": task_of(result)})
        return not _is_pending(again) and again

    return until("the call to end", ask) if _is_pending(result) else result


def _is_pending(result):
    return result.get("structuredContent", {}).get("status") == "pending"
