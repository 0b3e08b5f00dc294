"""Functions as planners, asked by a real worker."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from threading import Barrier

import pytest
from pydantic import BaseModel, field_validator

from leasehold import (
    Answer,
    ApiError,
    AskUser,
    Child,
    Continue,
    Decision,
    Feedback,
    Finish,
    Handoff,
    Plan,
    PlanOutcome,
    Refuse,
    Signal,
    Sleep,
    Spawn,
    Spent,
    Step,
    TaskFailed,
    ToolError,
    WaitSignal,
    WholeLogNeeded,
)


def test_state_log_and_usage_are_kept(fleet, app, start):
    seen = []

    @app.agent(budget={"max_cost": Decimal("1")})
    def remember(step: Step):
        seen.append((step.state, step.log, step.remaining.cost))
        spent = Spent(10, 2, Decimal("0.25"))
        return [
            Decision(Continue(), state={"n": 1}, log_append=["a"], usage=spent),
            Decision(Continue(), log_append=["b"]),
            Decision(Continue(), state=None),
            Finish(),
        ][step.step - 1]

    usage = fleet.ada.wait(start("remember")).usage
    left = Decimal("0.75")
    assert seen == [(None, [], 1), ({"n": 1}, ["a"], left), ({"n": 1}, ["a", "b"], left), (None, ["a", "b"], left)]
    assert (usage.input_tokens, usage.output_tokens, usage.cost) == (10, 2, Decimal("0.25"))


def test_a_planner_is_sent_the_log_from_where_it_asked_unless_it_needs_it_all(fleet, app, start):
    seen = []

    # With one attempt, a 409 that counted as a failure would make a dead letter.
    @app.agent(retry={"max_attempts": 1})
    def forgetful(step: Step):
        seen.append((step.step, step.log_start, step.log))
        if step.step == 3 and step.log_start:
            raise WholeLogNeeded
        if step.step == 3:
            return Finish()
        return Decision(Continue(), log_append=[f"{step.step}a", f"{step.step}b"], log_from=2 * step.step - 1)

    assert fleet.ada.wait(start("forgetful")).status == "succeeded"
    assert seen == [(1, 0, []), (2, 1, ["1b"]), (3, 3, ["2b"]), (3, 0, ["1a", "1b", "2a", "2b"])]


def test_each_action_is_understood_and_each_observation_read(fleet, app, start):
    seen = []

    @app.agent()
    async def child(step: Step[int]):
        return Finish(step.task.input * 2) if step.task.input else Refuse("not zero")

    @app.agent(spawns=[child], review_plans=True, accept=["output == 'right'"])
    async def tour(step: Step):
        seen.extend(step.observations)
        return [
            Plan(["look around"]),
            AskUser("How many?", {"type": "integer"}),
            Sleep(timedelta(milliseconds=1)),
            Sleep(until=datetime.now(UTC)),
            WaitSignal("never", timedelta(milliseconds=1)),
            Spawn([Child("child", 2), Child("child", 0)], max_parallel=1),
            Finish("wrong"),
            Handoff("your turn"),
        ][step.step - 1]

    task = start("tour")
    fleet.bob.decide(fleet.open_review(task), "approve", note="fine")
    fleet.bob.decide(fleet.open_review(task), "answer", answer=3)
    fleet.bob.decide(fleet.open_review(task), "resolve", result="right")
    assert fleet.ada.result(task) == "right"
    plan, answer, signal, doubled, refused, feedback = seen
    assert plan == PlanOutcome(status="approved", note="fine")
    assert (answer, signal) == (Answer(answer=3), Signal(name="never", timed_out=True))
    assert (doubled.output, refused.status, refused.reason.message) == (4, "refused", "not zero")
    assert isinstance(feedback, Feedback)


class Ticket(BaseModel):
    order: str

    @field_validator("order")
    @classmethod
    def _is_ours(cls, order: str) -> str:
        if not order.startswith("A"):
            raise ValueError("not one of ours")
        return order


def test_the_hint_of_the_step_types_and_checks_the_input(fleet, app, start):
    @app.agent()
    def typed(step: "Step[Ticket]"):
        return Finish(step.task.input.order)

    assert fleet.ada.result(start("typed", Ticket(order="A1"))) == "A1"
    with pytest.raises(ApiError, match="invalid_input"):
        fleet.ada.submit("typed", {"order": 1})
    with pytest.raises(TaskFailed, match=r"input\.order.*not one of ours"):
        fleet.ada.result(fleet.ada.submit("typed", {"order": "B1"}))


@pytest.mark.parametrize(("refuses", "attempts", "words"), [(True, 1, "no key"), (False, 2, "TypeError")])
def test_a_planner_that_gives_no_action_becomes_a_dead_letter(fleet, app, start, refuses, attempts, words):
    asked = []

    @app.agent(retry={"max_attempts": 2, "initial": "1ms"})
    def broken(step):
        asked.append(step.step)
        if refuses:
            raise ToolError("no key")

    review = fleet.open_review(start("broken"))
    assert (review.kind, asked) == ("dead_letter", [1] * attempts)
    assert words in review.reason.message


def test_functions_that_block_run_side_by_side(fleet, app):
    all_in = Barrier(12, timeout=60)

    @app.agent()
    def meet(step):
        return Finish(all_in.wait())

    fleet.ops.apply(app)
    tasks = fleet.ada.submit_batch([{"agent": "meet"}] * 12)
    assert sorted(map(fleet.ada.result, tasks)) == list(range(12))
