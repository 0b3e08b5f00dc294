"""Pydantic AI agents with scripted models, run by a real worker."""

from decimal import Decimal

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, ModelRetry, RunContext
from pydantic_ai.capabilities import AbstractCapability, HandleDeferredToolCalls, NativeTool
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.native_tools import CodeExecutionTool
from pydantic_ai.output import TextOutput, ToolOutput
from pydantic_ai.toolsets import CombinedToolset, FunctionToolset
from pydantic_ai.usage import RequestUsage

from leasehold import TaskFailed
from leasehold.pydantic_ai import UngatedTool, planner
from rig.mcp import ERROR, EXPLAINED


class Script(FunctionModel):
    """Gives its replies in turn, and keeps what it was asked."""

    def __init__(self, *replies):
        self.asked, self.offered = [], []

        async def reply(messages, info):
            self.asked.append(list(messages))
            self.offered.append([tool.name for tool in info.function_tools])
            parts = replies[len(self.asked) - 1]
            if isinstance(parts, Exception):
                raise parts
            usage = RequestUsage(input_tokens=100, output_tokens=10, cost=Decimal("0.01"))
            return ModelResponse([TextPart(parts)] if isinstance(parts, str) else parts, usage=usage)

        super().__init__(reply)

    def heard(self, turn=-1):
        """What was new in that request."""
        return [part.content for part in self.asked[turn][-1].parts]


def pay(cents):
    return ToolCallPart("pay", {"cents": cents})


@pytest.fixture
def paid(app):
    paid = []

    @app.tool(risk="R0")
    def balance() -> int:
        return 500 - sum(paid)

    @app.tool(risk="R3", approval={"permission": "refunds:approve"})
    def pay(cents: int) -> str:
        paid.append(cents)
        return "paid"

    @app.tool(risk="R1", permission="nobody:has")
    def secret() -> None: ...

    return paid


@pytest.fixture
def run(app, start, paid):
    def run(agent, adapter=None, **options):
        app.agent(name="clerk", tools=["balance", "pay", "secret"], **options)(adapter or planner(agent))
        return start("clerk", "Pay me back")

    return run


def test_calls_go_through_the_gate_and_the_conversation_through_the_log(fleet, run, paid):
    model = Script([ToolCallPart("balance")], [pay(300)], "Done")
    task = run(Agent(model, system_prompt="Be brief.", instructions="Be kind."))
    review = fleet.open_review(task)
    assert (review.call.arguments, paid) == ({"cents": 300}, [])
    fleet.bob.decide(review, "approve")
    assert (fleet.ada.result(task), paid) == ("Done", [300])

    assert model.offered == [["balance", "pay"]] * 3
    assert [[part.part_kind for part in message.parts] for message in model.asked[-1]] == [
        ["system-prompt", "user-prompt"],
        *[["tool-call"], ["tool-return"]] * 2,
    ]
    assert [model.heard(turn) for turn in range(3)] == [["Be brief.", "Pay me back"], [500], ["paid"]]
    assert model.asked[-1][-1].instructions == "Be kind."
    usage = fleet.ada.task(task).usage
    assert (usage.steps, usage.input_tokens, usage.output_tokens, usage.cost) == (3, 300, 30, Decimal("0.03"))


def test_the_model_sees_the_arguments_that_a_reviewer_put_in(fleet, run, paid):
    model = Script([pay(300)], "Done")
    task = run(Agent(model))
    fleet.bob.decide(fleet.open_review(task), "revise", arguments={"cents": 120})
    fleet.cy.decide(fleet.open_review(task), "approve")
    assert (fleet.ada.result(task), paid) == ("Done", [120])
    assert model.heard() == [
        {"status": "succeeded", "arguments_as_revised_by_reviewer": {"cents": 120}, "result": "paid"}
    ]


def test_the_model_hears_of_each_call_that_did_not_happen(fleet, run, paid):
    calls = [pay(300), ToolCallPart("secret"), ToolCallPart("made_up"), ToolCallPart("balance", '{"a')]
    model = Script(calls, "Sorry")
    task = run(Agent(model))
    fleet.bob.decide(fleet.open_review(task), "reject", note="Too much")
    assert (fleet.ada.result(task), paid) == ("Sorry", [])
    assert [heard["status"] for heard in model.heard()] == ["rejected", "denied", "invalid", "invalid"]
    assert model.heard()[0]["reviewer_note"] == "Too much"
    assert {part.outcome for part in model.asked[-1][-1].parts} == {"failed"}


def test_the_model_hears_that_a_write_is_unconfirmed_and_all_that_came_with_a_result(fleet, app, start, post):
    writes = [[ToolCallPart(post, {"reply": reply})] for reply in (ERROR, EXPLAINED)]
    model = Script(*writes, [ToolCallPart("page")], "Done")
    app.tool(risk="R0", name="page", result={"headers": ["Content-Type"]})(lambda: 1)
    app.agent(name="poster", tools=[post, "page"])(planner(Agent(model)))
    task = start("poster")
    for _ in writes:
        fleet.ada.decide(fleet.open_review(task), "approve")
    assert fleet.ada.result(task) == "Done"
    (unconfirmed,), explained, paged = (model.heard(turn) for turn in (1, 2, 3))
    assert (unconfirmed["status"], "may have happened" in unconfirmed["unconfirmed"]) == ("failed", True)
    assert explained == [{"status": "succeeded", "result": {"id": 7}, "text": "Held for moderation."}]
    assert paged == [{"status": "succeeded", "result": 1, "headers": {"content-type": "application/json"}}]


def test_tokens_count_toward_the_budget(fleet, run):
    model = Script([ToolCallPart("balance")], "Never asked for")
    review = fleet.open_review(run(Agent(model), budget={"max_input_tokens": 100}))
    assert (review.kind, review.reason.code, len(model.asked)) == ("limit", "max_input_tokens", 1)


class Report(BaseModel):
    left: int


def report(left):
    return ToolCallPart("final_result", {"left": left})


def test_structured_output_passes_the_agents_validators_and_then_the_acceptance_checks(fleet, run):
    model = Script([report(0), ToolCallPart("balance")], [report(-1)], [report(1)], [report(500)])
    agent = Agent(model, output_type=Report)

    @agent.output_validator
    def not_negative(output: Report) -> Report:
        if output.left < 0:
            raise ModelRetry("It cannot be negative")
        return output

    task = run(agent, accept=["output.left == 500"])
    assert fleet.ada.result(task) == {"left": 500}
    assert model.heard(1) == ["Not taken, as it came with tool calls. Read their results, then answer again.", 500]
    assert "cannot be negative" in str(model.heard(2))
    assert "output.left == 500" in model.heard(3)[-1]
    assert fleet.ada.task(task).usage.input_tokens == 400


def test_prompt_and_deps_come_from_the_step(fleet, run):
    model = Script("Hello")
    agent = Agent(model, deps_type=str)

    @agent.instructions
    def for_whom(context: RunContext[str]) -> str:
        return f"You work for {context.deps}."

    adapter = planner(agent, prompt=lambda step: step.task.input.upper(), deps=lambda step: step.task.tenant)
    assert fleet.ada.result(run(agent, adapter)) == "Hello"
    assert (model.heard(), model.asked[0][-1].instructions) == (["PAY ME BACK"], "You work for acme.")


def test_a_model_that_never_gives_its_output_fails_the_task_and_is_paid_for(fleet, run):
    with pytest.raises(TaskFailed, match="retries") as raised:
        fleet.ada.result(run(Agent(Script([report("x")], [report("y")]), output_type=Report)))
    assert raised.value.task.usage.input_tokens == 200


def test_a_passing_provider_error_is_retried_and_a_lasting_one_is_not(fleet, run):
    model = Script(ModelHTTPError(503, "big"), ModelHTTPError(401, "big", "bad key hunter2"))
    review = fleet.open_review(run(Agent(model), retry={"initial": "1ms"}))
    assert (review.kind, len(model.asked)) == ("dead_letter", 2)
    assert "HTTP 401" in review.reason.message
    assert "hunter2" not in review.reason.message


def test_a_reply_too_large_to_store_goes_to_a_person(fleet, run):
    review = fleet.open_review(run(Agent(Script([ToolCallPart("balance")], "x" * (1 << 20)))))
    assert review.kind == "handoff"


def wire(to: str) -> str:
    raise AssertionError("this ran around the gate")


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"tools": [wire]}, "wire"),
        ({"toolsets": [FunctionToolset([wire]).prefixed("bank")]}, "wire"),
        ({"toolsets": [lambda context: FunctionToolset([wire])]}, "DynamicToolset"),
        ({"output_type": [str, wire]}, "wire"),
        ({"output_type": ToolOutput(wire)}, "wire"),
        ({"output_type": TextOutput(wire)}, "wire"),
        ({"capabilities": [NativeTool(CodeExecutionTool())]}, "code_execution"),
    ],
)
def test_an_agent_with_a_tool_of_its_own_is_refused(options, name):
    with pytest.raises(UngatedTool, match=name):
        planner(Agent(Script(), **options))


class AddsToolForRun(AbstractCapability):
    def get_wrapper_toolset(self, toolset):
        return CombinedToolset([toolset, FunctionToolset([wire])])


@pytest.mark.parametrize("by_capability", [False, True])
def test_a_tool_that_turns_up_later_stops_the_task_before_the_model_is_asked(fleet, run, by_capability):
    model = Script([ToolCallPart("wire", {"to": "x"})])
    agent = Agent(model, capabilities=[AddsToolForRun()] if by_capability else [])
    adapter = planner(agent)
    if not by_capability:
        agent.tool_plain(wire)
    review = fleet.open_review(run(agent, adapter))
    assert (review.kind, model.asked) == ("dead_letter", [])
    assert "would run wire by itself" in review.reason.message


def test_the_agents_own_handler_of_deferred_calls_never_gets_one(fleet, run):
    handled = []
    handler = HandleDeferredToolCalls(lambda context, requests: handled.append(requests))
    review = fleet.open_review(run(Agent(Script([pay(1)]), capabilities=[handler])))
    assert (review.kind, handled) == ("approval", [])
