"""The test kit, and the types that flow through `ctx`. Neither needs a server."""

import asyncio
import os
import random
import re
import subprocess
import sys
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest

from leasehold import App, CallDiffered, Context, ReplayMismatch, SignalTimeout, ToolError, testing

app = App(name="shop")


@app.tool(risk="R3", approval={"permission": "refunds:approve"})
def refund(order: str, cents: int) -> str:
    raise AssertionError("the kit ran a tool")


@app.durable(tools=[refund], spawns=["survey"])
async def support(ctx: Context, order: str) -> str:
    began = ctx.now()
    cents = await ctx.ask_user("How much?")
    await asyncio.gather(ctx.sleep("1d"), ctx.sleep("2d"))
    try:
        await ctx.wait_signal("returned", timeout="7d")
    except SignalTimeout:
        return f"not returned in {(ctx.now() - began).days} days"
    ctx.emit("Paying.")
    try:
        return await ctx.call(refund, order, cents) + await ctx.spawn("survey", order)
    except CallDiffered as differed:
        return f"paid {differed.outcome.arguments['cents']} instead"


def trial(outcome, cents=5):
    script = {"answers": [cents], "signals": {"returned": [None]}, "children": {"survey": lambda order: f", {order}"}}
    return testing.run(app, support, "A1", tools={refund: outcome}, **script)


def test_a_script_plays_people_tools_children_and_time():
    done = trial(lambda order, cents: f"paid {cents}")
    assert (done.status, done.output, done.emitted, done.slept) == ("succeeded", "paid 5, A1", "Paying.", timedelta(2))
    assert (done.questions, [call.arguments for call in done.calls]) == (["How much?"], [{"order": "A1", "cents": 5}])
    assert testing.run(app, support, "A1", answers=[5]).output == "not returned in 9 days"
    assert trial(testing.Revised({"order": "A1", "cents": 2})).output == "paid 2 instead"


@pytest.mark.parametrize(
    ("outcome", "cents", "words"),
    [(testing.Rejected("No."), 5, "rejected: No."), (ToolError("closed"), 5, "closed"), ("paid", "lots", "invalid")],
)
def test_a_call_that_does_not_happen_fails_the_trial(outcome, cents, words):
    done = trial(outcome, cents)
    assert (done.status, words in done.reason) == ("failed", True)


def test_a_script_can_have_the_gate_deny_a_call():
    (call,) = trial(testing.Denied("allowance_exceeded")).calls
    assert (call.status, call.error.code) == ("denied", "allowance_exceeded")


def test_what_the_script_lacks_is_named():
    with pytest.raises(AssertionError, match="nothing for `refund`"):
        testing.run(app, support, "A1", answers=[5], signals={"returned": [1]})


@pytest.mark.parametrize("where", ["arguments", "output"])
def test_code_that_is_not_deterministic_is_caught(where):
    other, numbers = App(name="other"), count()

    @other.durable(tools=["pay"])
    async def unsteady(ctx):
        await ctx.call("pay", cents=next(numbers) if where == "arguments" else await ctx.step("draw", random.random))
        return next(numbers)

    with pytest.raises(ReplayMismatch):
        testing.run(other, unsteady, tools={"pay": None})


def test_a_steps_exception_is_raised_as_it_is():
    other = App(name="other")

    @other.durable()
    async def divide(ctx):
        await ctx.step("divide", lambda: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        testing.run(other, divide)


TYPED = """
from typing import assert_type
from leasehold import App, Context, ToolContext

app = App(name="shop")

@app.tool(risk="R0")
async def price(order: str) -> int: return 1

@app.tool(risk="R2")
def pay(context: ToolContext, cents: int) -> str: return ""

@app.durable()
async def child(ctx: Context, number: int) -> bool: return True

@app.durable()
async def clerk(ctx: Context) -> None:
    assert_type(await ctx.call(price, order="A1"), int)
    assert_type(await ctx.call(pay, cents=1), str)
    assert_type(await ctx.step("upper", str.upper, "a"), str)
    assert_type(await ctx.spawn(child, 1), bool)
    await ctx.call("elsewhere", anything=1)
    await ctx.call(price, order=1)  # refused
    await ctx.call(pay, cnets=1)  # refused
    await ctx.outcome(pay)  # refused
    await ctx.step("price", price, 1)  # refused
    await ctx.spawn(child, "1")  # refused
"""


def test_a_type_checker_refuses_wrong_arguments_and_knows_results(tmp_path):
    (tmp_path / "typed.py").write_text(TYPED)
    environment = {**os.environ, "MYPYPATH": str(Path(__file__).parents[1] / "src")}
    command = [sys.executable, "-m", "mypy", "--strict", f"--cache-dir={sys.prefix}/mypy-test-cache", "typed.py"]
    said = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
    refused = {number for number, line in enumerate(TYPED.split("\n"), start=1) if line.endswith("# refused")}
    assert set(map(int, re.findall(r"typed\.py:(\d+): error", said))) == refused, said


def test_a_function_can_be_given_history_memories_and_messages():
    app = App(name="shop")

    @app.tool(risk="R0")
    def look() -> None: ...

    @app.tool(risk="R3")
    def send(number: int) -> None: ...

    @app.durable(tools=[look, send], spawns=["helper"], memory=True)
    async def clerk(ctx, text: str):
        heard = [each.content for each in (*ctx.thread.messages, *ctx.memories, *ctx.messages())]
        await ctx.call(look)
        early = await asyncio.gather(ctx.call(send, 1), ctx.spawn("helper"), return_exceptions=True)
        both = await asyncio.gather(ctx.call(send, 2), ctx.call(send, 3), return_exceptions=True)
        await ctx.call("remember", name="tone", content="brief")
        return heard + [message.content for failure in early + both for message in failure.messages]

    tools = {look: testing.Steered("Wait", result=None), send: testing.Steered("Stop"), "remember": None}
    given = {"history": [("user", "Hi"), ("assistant", "Hello")], "memories": {"tone": "kind"}, "messages": ["Quick"]}
    trial = testing.run(app, clerk, "Send it", tools=tools, **given)
    assert trial.output == ["Hi", "Hello", "Send it", "kind", "Quick", "Wait", "Wait", "Stop", "Stop"]
    assert [call.status for call in trial.calls] == ["succeeded", "cancelled", "cancelled", "succeeded"]
