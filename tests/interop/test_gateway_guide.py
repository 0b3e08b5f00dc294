"""The guide in docs/gateways.md, followed with `leasehold dev` and the real filesystem server."""

import json
import signal
from pathlib import Path

from production.rig.installation import binary
from production.rig.process import free_port, until

from .rig.fleet import new_database
from .rig.guide import Guide
from .rig.mcp_clients import PythonClient, ended, text_of


def test_a_file_is_written_only_once_its_owner_approves(processes):
    folder, address = processes.folder, f"127.0.0.1:{free_port()}"
    guide = Guide("gateways.md", processes)
    block, shell = guide.block, guide.shell

    # This stands for the block's first line, which installs the server.
    (folder / "node_modules").symlink_to(Path(__file__).with_name("node_modules"))
    shell(block("npm install").split("\n", 1)[1])
    # The client would otherwise be held for 45 seconds.
    (folder / "gateway.yaml").write_text(block("mcp_servers:") + "    wait: 100ms\n")
    env = {"DATABASE_URL": new_database(processes), "LEASEHOLD_LISTEN": address}
    dev = ("dev", binary(), "dev", "gateway.yaml")
    processes.start(*dev, env=env, stop_signal=signal.SIGTERM).await_log("is running")
    tried = shell(block("key create") + 'echo "$FILES_KEY"')
    assert "Buy milk." in tried

    (server,) = json.loads(block("/path/to/leasehold"))["mcpServers"].values()
    filled = {"KEY": tried.split()[-1], "http://127.0.0.1:8080": f"http://{address}"}
    env = {name: filled[value] for name, value in server["env"].items()}
    client = PythonClient(processes, server | {"command": binary(), "env": env})
    pending = client.call("write_file", {"path": "todo.txt", "content": "Buy bread."})
    until("the review", lambda: "todo.txt" in shell("leasehold review list"))
    assert (folder / "notes/todo.txt").read_text() == "Buy milk.\n"

    assert block("caution") in shell("leasehold review", stdin="1\n\n")
    assert "Successfully wrote" in text_of(ended(client, pending))
    assert (folder / "notes/todo.txt").read_text() == "Buy bread."
