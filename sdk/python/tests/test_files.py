"""Files through the client, in tools, steps and messages; masks; and erasing a user."""

import asyncio
import hashlib
import json
import os
from io import BytesIO, StringIO
from uuid import uuid4

import httpx2
import pytest
from pydantic import BaseModel

from leasehold import (
    ApiError,
    App,
    AsyncClient,
    CallFailed,
    Client,
    Context,
    File,
    Message,
    ToolContext,
    Unavailable,
    UsageError,
    UserMessage,
    testing,
)
from leasehold.protocol import encode, for_a_model
from rig.dialing import Running
from rig.proxy import Proxy

# Several of the client's chunks, and more than a JSON body may have.
BYTES = os.urandom(1_200_000)


class Order(BaseModel):
    id: str


class Claim(BaseModel):
    scan: File
    note: File | Order | None = None


def test_a_file_has_one_form_in_payloads_and_schemas(app):
    @app.tool(risk="R0")
    def read(scan: File) -> None: ...

    schema = app.definitions()["tools"]["read"]["parameters"]["properties"]["scan"]
    assert schema == {"type": "object", "properties": {"$file": {"type": "string"}}, "required": ["$file"]}
    file, written = File("f"), {"$file": "f"}
    payload = [file, Claim(scan=file, note={"id": "A1"}), Claim(scan=written, note=file).model_dump()]
    assert json.loads(encode(payload)) == [
        written,
        {"scan": written, "note": {"id": "A1"}},
        {"scan": written, "note": written},
    ]
    assert json.loads(for_a_model(Message(content="Hi", files=[file]))) == {"text": "Hi", "files": [written]}


def test_each_kind_of_source_comes_back_as_it_was(fleet, tmp_path):
    files, path = fleet.ada.files, tmp_path / "Grüße 1.pdf"
    path.write_bytes(BYTES)
    info = files.info(files.upload(path))
    assert (info.name, info.media_type, info.size) == (path.name, "application/pdf", len(BYTES))
    assert info.sha256 == hashlib.sha256(BYTES).hexdigest()
    assert files.download(files.upload(b"")) == b""
    reading, writing = os.pipe()
    os.write(writing, b"piped")
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        assert files.download({"$file": files.upload(pipe).id}) == b"piped"
    with pytest.raises(TypeError, match="'rb'"):
        files.upload(StringIO("text"))
    with pytest.raises(ApiError, match="404"):
        files.download_to(str(uuid4()), path)
    assert ([*tmp_path.iterdir()], path.read_bytes()) == ([path], BYTES)


def test_an_upload_whose_reply_is_lost_is_sent_again_from_where_it_began(fleet, tmp_path):
    async def scenario(url):
        async with AsyncClient(url, fleet.keys["ada"]) as client:
            await client.files.download_to(await client.files.upload(source), tmp_path / "copy")

    source = BytesIO(BYTES)
    source.seek(5)
    with Proxy(fleet.url) as proxy:
        proxy.lose_reply(b"POST /v1/files")
        asyncio.run(scenario(proxy.url))
        assert proxy.count(b"POST /v1/files") == 2
    assert (tmp_path / "copy").read_bytes() == BYTES[5:]


def test_a_download_that_breaks_off_starts_again_and_leaves_no_part(fleet, tmp_path):
    class Broken(httpx2.SyncByteStream):
        def __init__(self, stream):
            self.close = stream.close

        def __iter__(self):
            yield bytes(600_000)
            raise httpx2.ReadError("cut")

    def cut(response):
        if next(faults):
            response.stream = Broken(response.stream)

    file, faults = fleet.ada.files.upload(BYTES), iter([True, True, True, False])
    with httpx2.Client(event_hooks={"response": [cut]}) as http:
        files = Client(fleet.url, fleet.keys["ada"], retries=1, http=http).files
        with pytest.raises(Unavailable, match="broke off"):
            files.download_to(file, tmp_path / "copy")
        assert [*tmp_path.iterdir()] == []
        files.download_to(file, tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == BYTES


def test_an_apps_own_key_reads_and_makes_files_and_a_replay_makes_none(fleet, shop):
    @shop.app.tool(risk="R0")
    def shout(context: ToolContext, scan: File) -> File:
        files = context.blocking_files
        return files.upload(files.download(scan).upper(), name="loud.txt")

    @shop.app.durable(tools=[shout])
    async def clerk(ctx: Context, claim: Claim) -> File:
        async def sign(file: File) -> File:
            return await ctx.files.upload(await ctx.files.download(file) + b"!", name="signed.txt")

        signed = await ctx.step("sign", sign, await ctx.call(shout, claim.scan))
        await ctx.ask_user("Send it?")
        return signed

    fleet.ops.apply(shop.app)
    key = fleet.command("key", "create", f"--app={shop.name}").strip()
    shop.running = Running(shop.app, fleet.url, key)
    task = fleet.ada.submit("clerk", Claim(scan=fleet.ada.files.upload(b"paid", name="scan.txt")))
    review = fleet.open_review(task)
    shop.running.crash()
    shop.running = Running(shop.app, fleet.url, key)
    fleet.ada.decide(review, "answer", answer="Yes")
    assert fleet.ada.files.download(shop.output(task)) == b"PAID!"
    assert [each.name for each in fleet.ada.files.of_task(task)] == ["scan.txt", "loud.txt", "signed.txt"]


def test_a_tool_reads_a_file_of_a_task_that_another_planner_runs(fleet, shop):
    @shop.app.tool(risk="R0")
    async def measure(context: ToolContext, scan: File) -> int:
        return len(await context.files.download(scan))

    steps = [{"id": "size", "call": "measure", "with": "${{ input }}"}]
    fleet.ops.apply(shop.app, {"agents": {"measurer": {"tools": ["measure"], "planner": {"workflow": steps}}}})
    shop.running = Running(shop.app, fleet.url, fleet.command("key", "create", f"--app={shop.name}").strip())
    task = fleet.ada.submit("measurer", {"scan": fleet.ada.files.upload(b"12345")})
    shop.output(task)
    assert [(call.result, call.attempts) for call in fleet.ada.calls(task)] == [(5, 1)]


def test_an_inbound_app_uses_the_key_in_its_environment(fleet, app, start, monkeypatch):
    monkeypatch.setenv("LEASEHOLD_URL", fleet.url)
    monkeypatch.setenv("LEASEHOLD_API_KEY", fleet.keys["ops"])

    @app.durable()
    async def writer(ctx: Context) -> File:
        return await ctx.step("write", ctx.files.upload, b"report")

    assert fleet.ada.files.download(fleet.ada.result(start("writer"))) == b"report"


def test_a_durable_function_cannot_make_a_file_outside_a_step():
    app = App(name="careless")

    @app.durable()
    async def careless(ctx: Context) -> File:
        return await ctx.files.upload(b"report")

    with pytest.raises(UsageError, match=r"inside `ctx\.step`"):
        testing.run(app, careless)


def test_files_come_with_a_turn_an_answer_and_a_steering_message(fleet, shop):
    async def clerk(ctx: Context, message: UserMessage):
        if not message.files:
            return [each.files for each in ctx.thread.messages if each.role == "user"]
        answer = UserMessage.of(await ctx.ask_user("And the receipt?"))
        try:
            await ctx.call(shop.pay, 1)
        except CallFailed as failure:
            return [message.text, *message.files, *answer.files, *failure.messages[0].files]

    shop.deploy(clerk)
    ada, key = fleet.ada, uuid4().hex
    files = [ada.files.upload(b"page") for _ in range(3)]
    task = [*ada.chat(key, ["Pay this", files[0]], agent="clerk")][-1].task_id
    ada.send_message(key, [files[1]])
    fleet.open_review(task)
    ada.steer(task, ["Not that one", files[2]])
    written = [{"$file": file.id} for file in files]
    assert (shop.output(task), shop.paid) == (["Pay this", *written], [])
    assert [each.files for each in ada.messages(key) if each.role == "user"] == [[file] for file in files]
    assert shop.output(ada.send_message(key, "Thanks").task_id) == [*([each] for each in written), []]


def test_masks_hide_from_people_alone_and_a_large_result_is_kept_whole(fleet, shop):
    @shop.app.tool(risk="R0", mask=["card"], result={"file": "large", "max_bytes": 1024})
    def statement(card: str) -> list[str]:
        return [card] * 1000

    async def clerk(ctx: Context, input: dict[str, str]):
        return await ctx.call("statement", card=input["card"])

    task = shop.start(clerk, {"card": "4111"}, mask=["card"])
    assert json.loads(fleet.ada.files.download(shop.output(task)["file"])) == ["4111"] * 1000
    assert fleet.ada.task(task).input == fleet.ada.calls(task)[0].arguments == {"card": "***"}


def test_erasing_a_user_reports_an_open_task_until_it_may_cancel_it(fleet):
    fleet.ops.apply({"agents": {"asker": {"planner": {"workflow": [{"ask_user": "Which colour?"}]}}}})
    fleet.ops.set_user("acme", user := uuid4().hex, roles=["member"])
    client = fleet.ops.acting_for("acme", user)
    file = client.files.upload(b"private")
    task = client.wait(client.submit("asker", {"scan": file}))
    erasure = fleet.ops.erase_user("acme", user)
    assert (erasure.complete, {each.id for each in erasure.remaining}) == (False, {task.id, file.id})
    erasure = fleet.ops.erase_user("acme", user, cancel=True)
    assert (erasure.complete, erasure.tasks, client.task(task).erased) == (True, 1, True)
    with pytest.raises(ApiError, match="404"):
        client.files.download(file)


def test_an_early_refusal_of_a_large_upload_reaches_the_async_client(fleet, tmp_path):
    async def upload():
        async with AsyncClient(fleet.url, fleet.keys["ada"], retries=0) as client:
            await client.files.within(str(uuid4())).upload(tmp_path / "sparse")

    # More than the sockets hold, and little enough to be sent while the API still reads on.
    with (tmp_path / "sparse").open("wb") as sparse:
        sparse.truncate(12 << 20)
    with pytest.raises(ApiError, match="404"):
        asyncio.run(upload())
