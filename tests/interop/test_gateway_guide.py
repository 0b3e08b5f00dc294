"""The guide in docs/gateways.md, followed with `leasehold dev` and the real filesystem server."""

import json
from pathlib import Path

from production.rig.installation import binary
from production.rig.process import until

from .rig.guide import Guide
from .rig.mcp_clients import PythonClient, ended, text_of


def test_a_file_is_written_only_once_its_owner_approves(processes):
    guide, folder = Guide("docs/gateways.md", processes), processes.folder
    block, shell = guide.block, guide.shell

    # This stands for the block's first line, which installs the server.
    (folder / "node_modules").symlink_to(Path(__file__).with_name("node_modules"))
    shell(block("npm install").split("\n", 1)[1])
    # The client would otherwise be held for 45 seconds.
    (folder / "gateway.yaml").write_text(block("mcp_servers:") + "    wait: 100ms\n")
    guide.dev("leasehold dev gateway.yaml")
    tried = shell(block("key create") + 'echo "$FILES_KEY"')
    assert "Buy milk." in tried

    (server,) = json.loads(block("/path/to/leasehold"))["mcpServers"].values()
    env = server["env"] | {"LEASEHOLD_API_KEY": tried.split()[-1]}
    client = PythonClient(processes, server | {"command": binary(), "env": env})
    pending = client.call("write_file", {"path": "todo.txt", "content": "Buy bread."})
    until("the review", lambda: "todo.txt" in shell("leasehold review list"))
    assert (folder / "notes/todo.txt").read_text() == "Buy milk.\n"

    assert block("caution") in shell("leasehold review", stdin="1\n\n")
    assert "Successfully wrote" in text_of(ended(client, pending))
    assert (folder / "notes/todo.txt").read_text() == "Buy bread."
