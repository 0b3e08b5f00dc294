"""Conversations through the client: turns, words, questions, steering, memories and tokens."""

import asyncio
from threading import Event
from uuid import uuid4

import pytest

from leasehold import (
    ApiError,
    AsyncClient,
    CallFailed,
    CallTools,
    Client,
    Context,
    Fail,
    Finish,
    Proposal,
    TaskFailed,
)
from rig.dialing import reached
from rig.proxy import Proxy


@pytest.fixture
def key():
    return f"order/{uuid4().hex} é"


def words(events) -> str:
    text = ""
    for event in events:
        if event.type.startswith("text."):
            text = text + event.text if event.type == "text.delta" else ""
    return text


def next_of(events, kind):
    return next(event for event in events if event.type == kind)


def test_a_turn_is_given_the_earlier_ones_and_a_question_gives_the_word_back(fleet, shop, key):
    async def clerk(ctx: Context, text: str):
        if text == "fail":
            return Fail("as asked")
        if not ctx.thread.calls:
            return f"It costs {await ctx.call('price', order=await ctx.ask_user('Which order?'))}."
        return f"{[message.role for message in ctx.thread.messages]} {ctx.thread.calls[0].result} {ctx.thread.key}"

    shop.deploy(clerk)
    ada = fleet.ada
    assert words(ada.chat(key, [{"type": "text", "text": "How much?"}], agent="clerk")) == "Which order?"
    assert ada.thread(key).turn.waiting_for == "question"
    assert words(ada.chat(key, "A2")) == "It costs 200."

    async def later():
        async with AsyncClient(fleet.url, fleet.keys["ada"]) as client:
            return words([event async for event in client.chat(key, "And?")])

    assert asyncio.run(later()) == f"{['user', 'assistant'] * 2 + ['user']} 200 {key}"
    with pytest.raises(TaskFailed, match="as asked"):
        words(ada.chat(key, "fail"))
    assert [each.content for each in fleet.ops.messages(key, owner="ada")[:3]] == ["How much?", "Which order?", "A2"]
    assert (key, 3) in [(thread.key, thread.turns) for thread in ada.threads()]
    ada.erase_thread(key)
    with pytest.raises(ApiError, match="404"):
        ada.thread(key)


def test_words_come_while_a_step_runs_and_survive_its_retry_and_a_lost_connection(fleet, shop, key):
    may_fail, may_end, tries = Event(), Event(), []

    def write(ctx):
        tries.append(1)
        if len(tries) == 1:
            ctx.emit("wrong")
            may_fail.wait()
            raise ConnectionError
        ctx.emit("world")
        may_end.wait()

    async def clerk(ctx: Context, text: str):
        ctx.emit("Hello, ")
        await ctx.step("write", write, ctx)
        return "Hello, world!"

    def read_to(text):
        while words(seen) != text:
            seen.append(next(events))

    shop.deploy(clerk)
    with Proxy(fleet.url) as proxy, Client(proxy.url, fleet.keys["ada"]) as client:
        proxy.lose_reply(b"POST /v1/threads")
        events, seen = client.chat(key, "Hi", agent="clerk"), []
        read_to("Hello, wrong")
        may_fail.set()
        read_to("Hello, world")
        proxy.cut()
        may_end.set()
        seen += events
        assert (proxy.count(b"POST /v1/threads"), proxy.count(b"/events")) == (2, 2)
    assert words(seen) == "Hello, world!"
    assert [message.content for message in fleet.ada.messages(key)] == ["Hi", "Hello, world!"]
    numbered = [event for event in seen if not event.type.startswith("text.")]
    assert [event.seq for event in numbered] == [*range(numbered[0].seq, numbered[-1].seq + 1)]
    assert next_of(numbered, "step.decided").data["summary"] == "Hello, world"
    assert words(fleet.ada.stream(seen[0].task_id, deltas=True)) == "Hello, world!"


def test_a_message_withdraws_a_write_and_a_replay_is_told_the_same(fleet, shop, key):
    async def clerk(ctx: Context, text: str):
        before = ctx.messages()
        try:
            return await ctx.call("pay", cents=500)
        except CallFailed as failure:
            (message,) = failure.messages
            paid = await ctx.call("pay", cents=int(message.content))
            return [failure.status, failure.code, paid, before, ctx.messages() == [message], ctx.messages()]

    shop.deploy(clerk)
    task = fleet.ada.send_message(key, "Pay", agent="clerk").task_id
    fleet.open_review(task)
    assert [each.arguments for each in fleet.ada.thread(key).turn.approvals] == [{"cents": 500}]
    with pytest.raises(ApiError, match="thread_busy"):
        fleet.ada.send_message(key, "Hello?", if_busy="reject")
    assert fleet.ada.send_message(key, "50", if_busy="steer").task_id == task
    review = fleet.open_review(task)
    shop.restart()
    fleet.bob.decide(review, "approve")
    assert (shop.output(task), shop.paid) == (["cancelled", "withdrawn", "paid 50", [], True, []], [50])


@pytest.mark.parametrize("is_first_step", [True, False])
def test_a_write_decided_in_ignorance_of_a_message_is_never_proposed(fleet, shop, is_first_step):
    started, steered = Event(), Event()

    async def think():
        started.set()
        await reached(steered)

    async def clerk(ctx: Context):
        if not is_first_step:
            await ctx.call("price", order="A1")
        await ctx.step("think", think)
        await ctx.call("price", order="A2")
        await ctx.call("pay", cents=500)

    task = shop.start(clerk)
    started.wait()
    fleet.ada.steer(task, "STOP, wrong order")
    steered.set()
    with pytest.raises(TaskFailed, match="`pay` ended as cancelled: the user sent a message"):
        fleet.ada.result(task)
    assert [call.tool for call in fleet.ada.calls(task)] == ["price"] * (1 if is_first_step else 2)
    assert "step.dropped" in [event.type for event in fleet.ada.events(task)]


@pytest.mark.parametrize("messages", [True, False])
@pytest.mark.parametrize("kind", ["durable", "agent"])
def test_an_inbound_planner_is_steered_whether_or_not_it_asks_for_messages(fleet, app, start, kind, messages):
    @app.tool(risk="R3", approval={"permission": "refunds:approve"})
    def pay() -> None: ...

    async def durable(ctx):
        await ctx.outcome(pay)
        return ctx.messages()

    def agent(step):
        return Finish(step.messages) if step.calls else CallTools([Proposal("pay")])

    getattr(app, kind)(name="inbound", tools=[pay], messages=messages)(durable if kind == "durable" else agent)
    assert ("messages" in app.definitions()["agents"]["inbound"]["planner"]) == messages
    fleet.open_review(task := start("inbound"))
    accepted = fleet.ada.steer(task, "Stop")
    assert fleet.ada.result(task) == [{"type": "message", "id": accepted.id if messages else None, "content": "Stop"}]


def test_a_customer_consents_to_a_memory_and_a_replay_keeps_the_ones_that_it_began_with(fleet, shop, key):
    async def clerk(ctx: Context, text: str):
        known = ", ".join(memory.content for memory in ctx.memories)
        await ctx.call("remember", name="known", content=known)
        return known

    shop.deploy(clerk, memory=True)
    customer = fleet.ops.acting_for("acme", f"customer-{uuid4().hex}")
    customer.set_memory("language", "French")
    token = customer.create_thread_token(key, agent="clerk", expires_in="1m")
    with Client(fleet.url, token.token) as browser:
        events = browser.chat(key, "Hi")
        review = customer.review(next_of(events, "review.opened").data["review_id"])
        customer.delete_memory("language")
        shop.restart()
        browser.decide(review, "approve")
        assert words(events) == "French"
    assert [(memory.name, memory.content) for memory in customer.memories()] == [("known", "French")]
