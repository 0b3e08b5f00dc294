"""Calls through a gateway, and tools that call back."""

import asyncio
from queue import Queue

import pytest

from leasehold import (
    ApiError,
    AsyncClient,
    Client,
    TaskFailed,
    ToolContext,
    WillCallBack,
    acall_back,
    call_back,
)
from rig.dialing import until


def test_a_gateway_key_makes_one_write_for_each_idempotency_key_and_cannot_approve_it(fleet, shop):
    gateway = shop.app.gateway(shop.name, tools=[shop.price, shop.pay], dedupe="1h")
    shop.connect()
    made = fleet.ada.create_key("acme", "ada", gateway=gateway)
    assert made.key not in repr(made)

    async def pay_again():
        async with AsyncClient(fleet.url, made.key) as client:
            return await client.call(gateway, "pay", {"cents": 5}, idempotency_key="first")

    with Client(fleet.url, made.key) as client:
        assert client.call(gateway, "price", {"order": "A2"}) == 200
        with pytest.raises(TimeoutError):
            client.call(gateway, "pay", {"cents": 5}, idempotency_key="first", timeout=0)
        task = client.start_call(gateway, "pay", {"cents": 5}, idempotency_key="first")
        with pytest.raises(ApiError, match="403"):
            client.decide(fleet.open_review(task), "approve")
        assert (task.gateway, shop.paid) == (gateway, [])
        shop.approve(task)
        assert (asyncio.run(pay_again()), shop.paid) == ("paid 5", [5])

        fleet.bob.decide(
            fleet.open_review(client.start_call(gateway, "pay", {"cents": 5}, idempotency_key="2")), "reject"
        )
        with pytest.raises(TaskFailed, match="`pay` ended as rejected"):
            client.call(gateway, "pay", {"cents": 5}, idempotency_key="2")
        assert shop.paid == [5]

        fleet.ada.revoke_key(made.id)
        with pytest.raises(ApiError, match="401"):
            client.task(task)


def test_a_tool_calls_back_and_is_not_taken_as_done_if_it_has_no_callback(fleet, app):
    urls = Queue()

    def render(context: ToolContext) -> WillCallBack:
        urls.put(context.callback_url)
        return WillCallBack()

    app.tool(risk="R2", approval={"auto": "true"}, callback={"timeout": "1h", "base_url": fleet.url})(render)
    app.tool(risk="R2", approval={"auto": "true"}, name="undeclared")(render)
    studio = app.gateway("studio", tools=["render", "undeclared"])
    fleet.ops.apply(app)

    task, url = fleet.ada.start_call(studio, "render"), urls.get()
    until(lambda: (waiting := fleet.ada.calls(task)[0].waiting) and waiting.code == "callback")
    assert asyncio.run(acall_back(url, {"file": "7.mp4"})) is True
    assert call_back(url, status="failed") is False
    assert (fleet.ada.result(task), urls.empty()) == ({"file": "7.mp4"}, True)

    assert fleet.open_review(fleet.ada.start_call(studio, "undeclared")).kind == "unknown_outcome"
