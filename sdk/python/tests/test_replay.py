"""Changed code, decisions that were not committed, and what is kept between steps."""

import asyncio
import gc
import json
import os
import subprocess
import sys

import pytest

from leasehold import App
from leasehold.dialing.connection import Connection
from rig.fleet import clean_environment


def version(*parts, ran):
    """A function that takes these steps, and makes these payments, in turn."""

    async def clerk(ctx):
        for part in parts:
            if isinstance(part, int):
                await ctx.call("pay", cents=part)
            elif part == "now":
                ctx.now()
            elif isinstance(part, list):
                await asyncio.gather(*(ctx.step(name, ran.append, name) for name in part))
            else:
                await ctx.step(part[0], ran.append, part)
        return "done"

    return clerk


def test_a_redeploy_during_an_approval_that_only_adds_steps_goes_on(fleet, shop):
    ran = []
    task = shop.start(version("a", 5, ran=ran))
    review = fleet.open_review(task)
    shop.redeploy(version("a", 5, "b", ran=ran))
    fleet.bob.decide(review, "approve")
    assert (shop.output(task), ran, shop.paid) == ("done", ["a", "b"], [5])
    assert len(list(fleet.bob.reviews(task_id=task.id))) == 1


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (("x", "b", 5), "entry 1 is the step `a`, but the code has the step `x`"),
        (("b", "a", 5), "entry 1 is the step `a`, but the code has the step `b`"),
        (("a", "b2", 5), "entry 2 is the step `b`, but the code has it with other arguments"),
        (("a", "now", "b", 5), "entry 2 is the step `b`, but the code has ctx.now()"),
        (("a", 7), "entry 2 is the step `b`, but the code has a call of `pay`"),
        (("a", "b", 7), "entry 3 is a call of `pay`, but the code has it with other arguments"),
        (("a", "b"), "entry 3 is a call of `pay`, but the code ends before it"),
        ((["a", "x"], 5), "entry 2 is the step `b`, but the code has the step `x`"),
    ],
)
def test_code_that_no_longer_fits_runs_nothing_and_a_rollback_goes_on(fleet, shop, monkeypatch, parts, words):
    monkeypatch.setattr("leasehold.durable.run.PATIENCE_SECONDS", 0.1)
    ran = []
    task = shop.start(version("a", "b", 5, ran=ran))
    approval = fleet.open_review(task)
    shop.redeploy(version(*parts, ran=ran))
    fleet.bob.decide(approval, "approve")
    review = fleet.open_review(task)
    assert (review.kind, review.reason.code) == ("dead_letter", "replay_mismatch")
    assert words in review.reason.message
    shop.redeploy(version("a", "b", 5, ran=ran))
    fleet.ops.decide(review, "retry")
    assert (shop.output(task), ran, shop.paid) == ("done", ["a", "b"], [5])


@pytest.mark.slow
def test_ten_times_the_steps_take_ten_times_the_bytes(fleet, shop, monkeypatch):
    sizes, starts, send, receive = [], [], Connection.send, Connection._receive

    async def counted(connection):
        sizes.append(len(json.dumps(message := await receive(connection))))
        return message

    monkeypatch.setattr(Connection, "_receive", counted)
    monkeypatch.setattr(Connection, "send", lambda self, line: (sizes.append(len(line)), send(self, line)))

    async def echo(number):
        return number

    async def clerk(ctx, count: int):
        starts.append(count)
        return sum([await ctx.step("echo", echo, number) for number in range(count)])

    shop.deploy(clerk, budget={"max_steps": 1000})
    totals = []
    for count in (100, 1000):
        sizes.clear()
        assert shop.output(fleet.ada.submit("clerk", count)) == sum(range(count))
        totals.append(sum(sizes))
    assert (totals[1] < 10.5 * totals[0], starts) == (True, [100, 1000])


class Task:
    """Plays Leasehold's part for one task, so that a test decides which decisions are committed."""

    def __init__(self, id="t1"):
        task = {"id": id, "agent": "clerk", "tenant": "acme", "user": "ada", "input": {}}
        self.request, self.log = {"task": task, "step": 1, "state": None, "log": [], "observations": []}, []

    async def ask(self, app, whole_log=False):
        request = {**self.request, "log": self.log, "log_start": 0} if whole_log else self.request
        reply = await app._agents.served["clerk"](json.loads(json.dumps(request)))
        return json.loads(reply.body) if reply.status == 200 else reply.status

    def commit(self, decision):
        self.log += decision["log_append"]
        self.request |= {
            "step": self.request["step"] + 1,
            "state": decision["state"],
            "log_start": decision["log_from"],
        }


def process(function):
    app = App(name="shop")
    app.durable(name="clerk")(function)
    return app


def test_a_step_that_is_asked_again_joins_or_repeats_its_decision():
    async def main():
        ran, started, release = [], asyncio.Event(), asyncio.Event()

        async def slow():
            ran.append(1)
            started.set()
            await release.wait()

        async def clerk(ctx):
            await ctx.step("slow", slow)

        app, task = process(clerk), Task()
        given_up = asyncio.create_task(task.ask(app))
        await started.wait()
        given_up.cancel()
        joined = asyncio.create_task(task.ask(app))
        release.set()
        assert await joined == await task.ask(app)
        assert (joined.result()["action"]["type"], ran) == ("finish", [1])

    asyncio.run(main())


def test_a_kept_function_is_not_trusted_once_another_process_has_decided():
    def named(name):
        async def clerk(ctx):
            return [await ctx.step("first", lambda: name), await ctx.step("second", lambda: name)]

        return process(clerk)

    async def main():
        ours, theirs, task = named("ours"), named("theirs"), Task()
        await task.ask(ours)
        task.commit(await task.ask(theirs))
        assert await task.ask(ours) == 409
        assert (await task.ask(ours, whole_log=True))["action"]["output"] == ["theirs", "ours"]

    asyncio.run(main())


def test_a_function_beyond_the_bound_is_abandoned_without_effects_or_warnings(monkeypatch, caplog):
    monkeypatch.setattr("leasehold.durable.planner.MAX_KEPT", 1)
    ran, left = [], []

    async def clerk(ctx):
        try:
            await asyncio.gather(ctx.sleep("1h"), ctx.wait_signal("go"))
        finally:
            left.append(ctx.task_id)
            ctx.emit(f"{ctx.now()}")
            await ctx.step("clean up", ran.append, 1)

    async def main():
        app, first = process(clerk), Task("t1")
        first.commit(await first.ask(app))
        await Task("t2").ask(app)
        await Task("t3").ask(app)
        assert (await first.ask(app), left[0]) == (409, "t1")
        app._durable_planner.abandon_all()

    asyncio.run(main())
    gc.collect()
    assert (ran, sorted(left), caplog.text) == ([], ["t1", "t2", "t3"], "")


def test_a_digest_is_the_same_in_every_process():
    code = "from leasehold.durable.record import digest; print(digest([{'a', 'b', 'c', 'd'}, object(), {1: 2.0}]))"
    environments = [clean_environment(PYTHONHASHSEED=seed, PYTHONPATH=os.pathsep.join(sys.path)) for seed in "12"]
    first, second = (subprocess.check_output([sys.executable, "-c", code], env=each) for each in environments)
    assert first == second
