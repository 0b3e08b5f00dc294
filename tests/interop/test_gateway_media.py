"""An image on its way from an official MCP server, through a gateway, to the official clients."""

import base64
import os
import sys
from pathlib import Path

import pytest

from .rig.mcp_clients import NEW, OLD, PythonClient, TypeScriptClient, ended, task_of


@pytest.mark.parametrize("library", ["python", "typescript"])
def test_an_image_is_kept_as_a_file_and_reaches_the_client_as_an_image(
    fleet, team, gateway, processes, library
):
    # It has more than one part, and is too large for a result.
    image, path, name = (
        os.urandom(1_000_000),
        processes.folder / "picture.png",
        gateway.name,
    )
    path.write_bytes(image)
    camera = Path(__file__).parent / "rig/camera.py"
    fleet.apply(
        {
            "mcp_servers": {
                name: {"command": [sys.executable, str(camera), str(path)]}
            },
            "tools": {name: {"risk": "R0", "mcp": {"server": name, "tool": "snap"}}},
            "gateways": {name: {"description": "A camera.", "tools": [name]}},
        }
    )
    server = gateway.server("http")
    client = (
        PythonClient(processes, server, NEW)
        if library == "python"
        else TypeScriptClient("sdk", processes, server, OLD)
    )
    result = ended(client, client.call(name, {}))

    (shown,) = [it for it in result["content"] if it["type"] == "image"]
    assert (shown["mimeType"], base64.b64decode(shown["data"]) == image) == (
        "image/png",
        True,
    )
    (call,) = team.call("ada", "GET", f"/v1/tasks/{task_of(result)}/calls")["items"]
    (block,) = call["result"]
    assert block.keys() == {"type", "mimeType", "file"}
    stored = team.download(block["file"])
    assert (stored.headers["content-type"], stored.body == image) == ("image/png", True)
