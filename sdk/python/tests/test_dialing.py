"""An app's connection: its key, its definitions, and links that break."""

import asyncio
import shutil
import socket
import time
from contextlib import ExitStack
from threading import Event

import pytest

from leasehold import ApiError, App, RetryLater, ToolContext
from rig.dialing import QUICK_RETRY, Running, until
from rig.fleet import Process
from rig.proxy import Proxy

AUTO = {"risk": "R2", "approval": {"auto": "true"}}


@pytest.fixture(scope="module")
def _link(fleet):
    with Proxy(fleet.worker.ready[1]) as proxy:
        yield proxy, fleet.start_api(f"--connect-url={proxy.url.replace('http', 'ws')}/v1/connect")


@pytest.fixture
def link(_link, shop):
    """A proxy between the app and the worker."""
    proxy, shop.url = _link
    return proxy


def test_a_writes_reply_is_offered_late_once_the_link_is_back(fleet, shop, link):
    release = Event()

    @shop.app.tool(**AUTO)
    def wire() -> str:
        shop.paid.append(1)
        release.wait()
        return "wired"

    async def clerk(ctx):
        return await ctx.call(wire)

    task = shop.start(clerk)
    until(lambda: shop.paid)
    link.hold()
    link.cut()
    review = fleet.open_review(task)
    assert review.kind == "unknown_outcome"
    release.set()
    link.release()
    assert (fleet.ada.result(task), shop.paid) == ("wired", [1])
    assert fleet.bob.review(review).status != "open"
    until(lambda: shop.app._dialer._requests.unsettled_writes == 0)


def test_a_draining_app_connects_again_to_deliver_a_writes_reply(fleet, shop, link):
    release = Event()
    shop.app.tool(name="wire", **AUTO)(lambda: shop.paid.append(1) or release.wait())

    async def clerk(ctx):
        return await ctx.call("wire")

    task = shop.start(clerk)
    until(lambda: shop.paid)
    shop.app.close()
    link.cut()
    release.set()
    shop.running.thread.join()
    assert ([call.state for call in fleet.ada.calls(task)], shop.paid) == (["succeeded"], [1])
    fleet.ada.cancel(task)


def test_a_blocked_event_loop_keeps_its_connection_and_a_silent_one_is_replaced(fleet, shop, monkeypatch, caplog):
    # The worker's pings are five seconds apart, so without work the connection soon looks silent.
    monkeypatch.setattr("leasehold.dialing.connection._TICK_SECONDS", 0.05)

    async def clerk(ctx):
        async def block():
            time.sleep(1.5)  # noqa: ASYNC251

        before = caplog.text.count("has gone silent")
        await ctx.step("block", block)
        return caplog.text.count("has gone silent") - before

    assert shop.result(clerk) == 0
    first = shop.connections()
    until(lambda: "has gone silent" in caplog.text and shop.connections() - first)


def test_a_reply_that_is_too_large_fails_a_read_and_leaves_a_write_unknown(fleet, shop, monkeypatch):
    monkeypatch.setattr("leasehold.dialing.requests.MAX_BODY_BYTES", 2000)
    shop.app.tool(risk="R0", name="read")(lambda: "x" * 3000)
    shop.app.tool(name="write", **AUTO)(lambda: "x" * 3000)

    async def clerk(ctx):
        await ctx.outcome("read")
        await ctx.call("write")

    task = shop.start(clerk)
    assert fleet.open_review(task).kind == "unknown_outcome"
    read = fleet.ada.calls(task)[0]
    assert (read.state, "has 3002 bytes" in read.error.message) == ("failed", True)


def test_a_tool_gets_its_context_and_may_ask_to_be_called_later(fleet, shop):
    contexts = []

    @shop.app.tool(retry=QUICK_RETRY, **AUTO)
    async def book(context: ToolContext) -> None:
        contexts.append(context)
        if len(contexts) == 1:
            raise RetryLater(seconds=0)

    async def clerk(ctx):
        await ctx.call(book)

    task = shop.start(clerk)
    shop.output(task)
    (call,) = fleet.ada.calls(task)
    facts = [(each.tenant, each.user, each.task_id, each.call_id, each.idempotency_key) for each in contexts]
    assert facts == [("acme", "ada", task.id, call.id, call.idempotency_key)] * 2


def test_an_apps_own_key_serves_what_an_operator_has_applied(fleet, shop):
    @shop.app.durable(tools=[shop.price])
    async def quote(ctx):
        return await ctx.call(shop.price, "A4")

    model = shop.app.model("main", api="openai-chat", name="small", base_url="http://127.0.0.1:1/v1")
    shop.app.model_agent("chat", model=model, instructions="Be brief.", tools=[shop.price], spawns=[quote])
    applied = {(each.kind, each.name) for each in fleet.ops.apply(shop.app)}
    assert {("model", "main"), ("agent", "chat")} <= applied
    shop.running = Running(shop.app, fleet.url, fleet.command("key", "create", f"--app={shop.name}"))
    assert fleet.ada.result(fleet.ada.submit("quote")) == 400


def test_reconnecting_does_not_put_definitions_back(fleet, shop, link):
    shop.connect()
    changed = shop.app.definitions()
    changed["tools"]["pay"]["disabled"] = True
    fleet.ops.apply(changed)
    before = shop.connections()
    link.cut()
    until(lambda: shop.connections() - before)
    assert {each.effect for each in fleet.ops.apply(changed, dry_run=True)} == {"unchanged"}


def test_a_wrong_key_or_faulty_definitions_end_the_app_with_the_reason(fleet):
    app = App(name="faulty")
    app.tool(risk="R3", name="pay")(lambda: None)
    for key, words in [("wrong", "401"), (fleet.keys["ops"], "R3 needs")]:
        with pytest.raises(ApiError, match=words):
            asyncio.run(app.connect(fleet.url, key))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_an_app_connects_through_nginx(fleet, shop, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    folders = "".join(f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {{}}
        http {{ access_log off; {folders} server {{ listen {address}; location / {{
            proxy_pass {fleet.worker.ready[1].replace("ws", "http")}; proxy_http_version 1.1;
            proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;
        }} }} }}""")

    async def clerk(ctx):
        return await ctx.call(shop.price, "A2")

    with ExitStack() as cleanup:
        nginx = Process(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], "nginx/")
        cleanup.callback(nginx.kill)
        shop.url = fleet.start_api(f"--connect-url=ws://{address}/v1/connect")
        assert shop.result(clerk) == 200
