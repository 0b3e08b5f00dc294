"""What all three adapters promise, with the real frameworks and a real worker."""

from decimal import Decimal
from threading import Event

import agents
import pydantic_ai
import pytest
from langchain.agents import create_agent

import leasehold.langgraph
import leasehold.openai_agents
import leasehold.pydantic_ai
from rig.dialing import until
from rig.models import Script


def with_openai_agents(script, tools, **options):
    agent = agents.Agent("clerk", model=script.for_openai(), tools=[*map(agents.function_tool, tools)])

    async def clerk(ctx):
        return (await leasehold.openai_agents.run(ctx, agent, "Pay me back", **options)).final_output

    return clerk


def with_langgraph(script, tools, **options):
    graph = create_agent(script.for_langchain(), tools)

    async def clerk(ctx):
        state = await leasehold.langgraph.run(ctx, graph, {"messages": [("user", "Pay me back")]}, **options)
        return state["messages"][-1].content

    return clerk


def with_pydantic_ai(script, tools, **options):
    agent = pydantic_ai.Agent(script.for_pydantic_ai(), tools=tools)

    async def clerk(ctx):
        return (await leasehold.pydantic_ai.run(ctx, agent, "Pay me back", **options)).output

    return clerk


pytestmark = pytest.mark.parametrize("adapt", [with_openai_agents, with_langgraph, with_pydantic_ai])


def test_a_run_survives_crashes_and_an_approval_and_repeats_no_recorded_request(fleet, shop, adapt):
    reads = [("price", {"order": "A1"}), ("price", {"order": "A2"})]
    script = Script(reads, Event(), [("pay", {"cents": 300})], "Done")
    task = shop.start(adapt(script, [shop.price, shop.pay], price={"input": "2", "output": "10"}))
    until(lambda: len(script.heard) == 2)
    shop.restart()
    review = fleet.open_review(task)
    assert (review.call.arguments, shop.paid) == ({"cents": 300}, [])
    shop.restart()
    fleet.bob.decide(review, "approve")
    assert (shop.output(task), shop.paid) == ("Done", [300])

    # The request that the crash cut short is the only one that was sent twice.
    assert script.heard == [[], ["100", "200"], ["100", "200"], ["100", "200", "paid 300"]]
    assert script.offered == {"price": ["order"], "pay": ["cents"]}
    assert [(call.step, call.tool) for call in fleet.ada.calls(task)] == [(1, "price"), (1, "price"), (2, "pay")]
    usage = fleet.ada.task(task).usage
    assert (usage.steps, usage.input_tokens, usage.output_tokens, usage.cost) == (3, 300, 30, Decimal("0.0009"))


def test_the_model_hears_of_a_rejection_with_its_note(fleet, shop, adapt):
    script = Script([("pay", {"cents": 300}), ("price", {"order": "B1"})], "Sorry")
    task = shop.start(adapt(script, [shop.price, shop.pay]))
    fleet.bob.decide(fleet.open_review(task), "reject", note="Too much")
    assert (shop.output(task), shop.paid, fleet.ada.task(task).usage.cost) == ("Sorry", [], None)
    rejected, failed = script.heard[-1]
    assert '"status":"rejected","reviewer_note":"Too much"' in rejected
    assert "there is no order B1" in failed


def test_a_tool_around_the_gate_is_refused_by_name_unless_it_is_pure(fleet, shop, adapt):
    def add(a: int, b: int) -> int:
        """Adds."""
        return a + b

    script = Script([("add", {"a": 1, "b": 2})], "Done")
    task = shop.start(adapt(script, [add]))
    review = fleet.open_review(task)
    assert (review.reason.code, script.heard) == ("planner_error", [])
    assert "would run add by itself" in review.reason.message
    shop.redeploy(adapt(script, [add], pure=["add"]))
    fleet.ops.decide(review, "retry")
    assert (shop.output(task), script.heard) == ("Done", [[], ["3"]])
