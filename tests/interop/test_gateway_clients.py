"""A gateway, called by the official MCP clients in each revision that they speak."""

from functools import partial

import pytest

from .rig.gateway import DESCRIPTION, ORDER
from .rig.mcp_clients import (
    NEW,
    OLD,
    PythonClient,
    TypeScriptClient,
    ended,
    task_of,
    text_of,
)

CLIENTS = {
    "python": PythonClient,
    "typescript1": partial(TypeScriptClient, "sdk"),
    "typescript2": partial(TypeScriptClient, "client"),
}


@pytest.mark.parametrize("transport", ["http", "stdio"])
@pytest.mark.parametrize(
    ("library", "revision"),
    [("python", OLD), ("python", NEW), ("typescript1", OLD), ("typescript2", NEW)],
)
def test_a_write_waits_for_approval_and_is_sent_once_however_often_it_is_retried(
    team, gateway, processes, library, revision, transport
):
    gateway.open()
    client = CLIENTS[library](processes, gateway.server(transport), revision)
    assert (client.revision, client.instructions) == (revision, DESCRIPTION)
    assert {it["name"]: it["annotations"]["readOnlyHint"] for it in client.tools()} == {
        gateway.read: True,
        gateway.write: False,
        "leasehold_result": True,
    }
    read = ended(client, client.call(gateway.read, {"order": ORDER["order"]}))
    assert read["structuredContent"] == ORDER
    invalid = ended(client, client.call(gateway.write, {"order": 7}))
    assert invalid["isError"] and "order" in text_of(invalid)

    task = task_of(client.call(gateway.write, ORDER))
    review = team.open_review(task)
    retried = client.call(gateway.write, dict(reversed(ORDER.items())))
    assert not retried.get("isError")
    assert retried["structuredContent"] == {
        "status": "pending",
        "sent": False,
        "task_id": task,
        "review_url": review["url"],
    }
    assert gateway.writes == []

    team.decide("bob", review, "approve")
    receipt = ORDER | {"refund": 1}
    assert ended(client, retried)["structuredContent"] == receipt
    late = client.call(gateway.write, ORDER)
    assert (task_of(late), late["structuredContent"]) == (task, receipt)
    assert "not made again" in text_of(late)
    assert len(gateway.writes) == 1
