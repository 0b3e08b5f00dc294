"""What a durable function can do, run by a real worker."""

import asyncio
import inspect
import json
from datetime import UTC, date, datetime, timedelta
from threading import Event

import pytest
from pydantic import BaseModel

from leasehold import (
    CallDiffered,
    CallFailed,
    Context,
    Fail,
    Finish,
    PartialResult,
    SignalTimeout,
    StepFailed,
    ToolError,
)
from rig.dialing import QUICK_RETRY, reached, until


class Ticket(BaseModel):
    order: str
    due: date


def next_line() -> str:
    frame = inspect.stack()[1]
    return f"test_durable.py:{frame.lineno + 1} in {frame.function}"


def test_a_call_waits_for_approval_with_no_app_running_and_no_step_runs_again(fleet, shop):
    assessed = []

    def assess(ticket: Ticket) -> Ticket:
        assessed.append(ticket.order)
        return ticket

    async def clerk(ctx: Context, ticket: Ticket):
        seen = await ctx.step("assess", assess, ticket)
        pair = await ctx.step("pair", lambda: (1, {"z": 1.5, "a": None}))
        receipt = await ctx.call(shop.pay, await ctx.call(shop.price, order=seen.order))
        return [receipt, seen.due.year, repr(pair), ctx.task_id, ctx.tenant, ctx.user]

    task = shop.start(clerk, {"order": "A3", "due": "2031-01-01"})
    review = fleet.open_review(task)
    shop.running.crash()
    fleet.bob.decide(review, "approve")
    until(lambda: fleet.ada.task(task).status == "waiting")
    assert shop.paid == []
    shop.connect()
    assert shop.output(task) == ["paid 300", 2031, "[1, {'z': 1.5, 'a': None}]", task.id, "acme", "ada"]
    assert (assessed, shop.paid) == (["A3"], [300])


def test_an_inbound_app_serves_a_durable_function(fleet, app, start):
    @app.tool(risk="R0")
    def double(number: int) -> int:
        return 2 * number

    @app.durable(tools=[double])
    async def inbound(ctx: Context, number: int) -> int:
        return await ctx.call(double, await ctx.step("add", lambda: number + 1))

    assert fleet.ada.result(start("inbound", 4)) == 10


def test_calls_awaited_together_are_one_step_of_at_most_128(fleet, shop):
    async def clerk(ctx):
        return await asyncio.gather(*(ctx.call("price", order=f"A{number}") for number in range(130)))

    task = shop.start(clerk)
    assert shop.output(task) == [100 * number for number in range(130)]
    assert [call.step for call in fleet.ada.calls(task)] == [1] * 128 + [2] * 2


def test_a_call_that_went_otherwise_raises(fleet, shop):
    shop.app.tool(risk="R2", name="ship", approval={"auto": "true"})(lambda: PartialResult("half"))

    async def clerk(ctx):
        heard = []
        for tool, arguments in [("pay", {"cents": cents}) for cents in (1, 2, 3, 3)] + [("ship", {})]:
            try:
                heard.append(await ctx.call(tool, **arguments))
            except (CallFailed, CallDiffered) as error:
                heard.append([type(error).__name__, error.status, error.note, error.outcome.arguments])
        return [*heard, (await ctx.outcome(shop.price, "B")).status]

    task = shop.start(clerk)
    fleet.bob.decide(fleet.open_review(task), "reject", note="Too little")
    fleet.bob.decide(fleet.open_review(task), "revise", arguments={"cents": 20})
    fleet.cy.decide(fleet.open_review(task), "approve")
    shop.approve(task)
    assert shop.output(task) == [
        ["CallFailed", "rejected", "Too little", {"cents": 1}],
        ["CallDiffered", "succeeded", None, {"cents": 20}],
        "paid 3",
        ["CallDiffered", "succeeded", None, {"cents": 3}],
        ["CallDiffered", "partial", None, {}],
        "failed",
    ]
    assert shop.paid == [20, 3]


def test_another_tasks_write_with_the_same_business_key_gives_its_result(fleet, shop):
    @shop.app.tool(risk="R2", approval={"auto": "true"}, business_key="args.order")
    def close_order(order: str) -> int:
        shop.paid.append(1)
        return len(shop.paid)

    async def clerk(ctx):
        return await ctx.call(close_order, shop.name)

    assert [shop.result(clerk), shop.output(fleet.ada.submit("clerk"))] == [1, 1]


def test_waits_children_and_fresh_values_survive_a_replay(fleet, shop):
    fresh = []

    @shop.app.durable()
    async def square(ctx: Context, number: int) -> int:
        return number * number

    async def clerk(ctx):
        fresh.append((ctx.now(), ctx.uuid(), ctx.uuid()))
        ctx.emit("Hello, ")
        ctx.emit("world.")
        squares = await asyncio.gather(ctx.spawn(square, 2), ctx.spawn("square", 3), ctx.sleep("20ms"))
        with pytest.raises(SignalTimeout):
            await ctx.wait_signal("never", timeout=0.01)
        answer = await ctx.ask_user("Which colour?", {"type": "string"})
        ctx.emit("Thanks.")
        return [squares, answer, await ctx.wait_signal("go")]

    task = shop.start(clerk, spawns=[square])
    review = fleet.open_review(task)
    shop.restart()
    fleet.ada.signal(task, "go", {"speed": 3})
    fleet.ada.decide(review, "answer", answer="red")
    assert shop.output(task) == [[4, 9, None], "red", {"speed": 3}]
    first, replayed = fresh
    assert first == replayed
    assert first[1] != first[2]
    summaries = [event.data.get("summary") for event in fleet.ada.events(task)]
    assert [text for text in summaries if text] == ["Hello, world.", "Thanks."]


def test_a_sleep_can_race_a_signal_and_sleeps_overlap(shop):
    async def clerk(ctx):
        signal, timer = asyncio.create_task(ctx.wait_signal("go")), asyncio.create_task(ctx.sleep("20ms"))
        done, _ = await asyncio.wait([signal, timer], return_when=asyncio.FIRST_COMPLETED)
        signal.cancel()
        await asyncio.gather(ctx.sleep(timedelta(milliseconds=10)), ctx.sleep(datetime(2020, 1, 1, tzinfo=UTC)))
        return done == {timer}

    assert shop.result(clerk) is True


def test_branches_replay_in_the_order_in_which_they_first_ran(fleet, shop):
    ran, orders, overtaken = [], [], Event()

    async def work(branch):
        if branch == "slow":
            await reached(overtaken)
        ran.append(branch)
        return branch

    async def clerk(ctx):
        order = []

        async def branch(name):
            # The same name and arguments in both branches, so only their order tells them apart.
            order.append(await ctx.step("work", lambda: work(name)))
            order.append(await ctx.step("again", lambda: (overtaken.set(), f"{name} again")[1]))
            return await ctx.call(shop.price, f"A{len(name)}"), order.index(f"{name} again")

        async with asyncio.TaskGroup() as group:
            branches = [group.create_task(branch(name)) for name in ("slow", "quick")]
        orders.append((order, [each.result() for each in branches]))
        return await ctx.call(shop.pay, 1)

    task = shop.start(clerk)
    fleet.open_review(task)
    shop.restart()
    shop.approve(task)
    assert (shop.output(task), ran) == ("paid 1", ["quick", "slow"])
    first, replayed = orders
    assert first == replayed
    assert first[0][0] == "quick"


def test_a_step_that_raises_is_retried_alone_and_only_a_tool_error_reaches_the_code(fleet, shop, caplog):
    tries = []

    def flaky():
        tries.append("flaky")
        if tries.count("flaky") < 3:
            raise ConnectionError("the password is hunter2")
        raise ToolError("no such customer")

    async def clerk(ctx):
        try:
            await asyncio.gather(ctx.step("steady", lambda: tries.append("steady")), ctx.step("flaky", flaky))
        except StepFailed as failure:
            return [failure.message, await ctx.call(shop.pay, 1)]

    task = shop.start(clerk)
    fleet.open_review(task)
    shop.restart()
    shop.approve(task)
    assert (shop.output(task), sorted(tries)) == (["no such customer", "paid 1"], ["flaky"] * 3 + ["steady"])
    events = json.dumps([event.data for event in fleet.ada.events(task)])
    assert ("ConnectionError" in events, "hunter2" in events, "hunter2" in caplog.text) == (True, False, True)


def test_an_uncaught_failure_fails_the_task_at_the_users_line(fleet, shop):
    lines = []

    async def clerk(ctx):
        lines.append(next_line())
        await asyncio.gather(ctx.call(shop.price, "B1"), ctx.call(shop.price, "A1"))

    task = fleet.ada.wait(shop.start(clerk))
    assert task.status == "failed"
    assert "there is no order B1" in task.reason.message
    assert task.reason.message.endswith(f"(at {lines[0]})")


def test_a_bug_is_a_dead_letter_that_a_fix_gets_past_without_repeating_a_step(fleet, shop, caplog):
    ran, lines = [], []

    def version(key):
        async def clerk(ctx):
            found = await ctx.step("find", lambda: ran.append(1) or {"cents": 5})
            lines.append(next_line())
            return found[key]

        return clerk

    task = shop.start(version("cnets"))
    review = fleet.open_review(task)
    assert (review.kind, review.reason.code) == ("dead_letter", "planner_error")
    assert f"KeyError: 'cnets' (at {lines[0]})" in review.reason.message
    assert "Traceback" in caplog.text
    shop.redeploy(version("cents"))
    fleet.ops.decide(review, "retry")
    assert (shop.output(task), ran) == (5, [1])


@pytest.mark.parametrize(
    ("output", "options", "words"),
    [
        (lambda: 1, {"accept": ["output == 2"]}, "not_accepted"),
        (lambda: "x" * (2 << 20), {}, "too_large"),
        (lambda: Fail("out of stock"), {}, "out of stock"),
    ],
)
def test_an_output_that_cannot_stand_fails_the_task(fleet, shop, output, options, words):
    async def clerk(ctx):
        return output()

    task = fleet.ada.wait(shop.start(clerk, **options))
    assert (task.status, words in task.reason.message) == ("failed", True)
    assert task.usage.steps <= 2


def test_an_async_tool_that_is_called_directly_goes_through_the_gate(fleet, shop):
    async def clerk(ctx):
        return await shop.price("A2")

    task = shop.start(clerk)
    assert (shop.output(task), [call.tool for call in fleet.ada.calls(task)]) == (200, ["price"])


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda ctx, shop: shop.pay(None, 5), "would bypass the gate"),
        (lambda ctx, shop: asyncio.to_thread(shop.pay, None, 5), "would bypass the gate"),
        (lambda ctx, shop: ctx.step("pay", shop.pay, None, 5), "outside any step"),
        (lambda ctx, shop: ctx.step("price", shop.price, "A1"), "outside any step"),
        (lambda ctx, shop: ctx.step("nested", lambda: ctx.call(shop.pay, 5)), "a step cannot use `ctx`"),
        (lambda ctx, shop: ctx.step("opaque", object), "cannot be recorded as JSON"),
    ],
)
def test_a_misuse_is_a_dead_letter_that_says_so(fleet, shop, misuse, words):
    async def clerk(ctx):
        await misuse(ctx, shop)

    review = fleet.open_review(shop.start(clerk))
    assert (review.reason.code, words in review.reason.message, shop.paid) == ("planner_error", True, [])


def test_a_planner_that_calls_a_tool_directly_is_warned(fleet, shop):
    shop.app.agent(name="stepwise", retry=QUICK_RETRY)(lambda step: Finish(shop.pay(None, 5)))
    shop.connect()
    with pytest.warns(RuntimeWarning, match="bypasses the gate") as warnings:
        assert shop.output(fleet.ada.submit("stepwise")) == "paid 5"
    assert warnings[0].filename == __file__
