"""What is special to each framework. The test kit replays after each step, so a request that is repeated shows."""

import asyncio
import operator
import time
from typing import Annotated, TypedDict

import agents
import pydantic_ai
import pytest
from agents.mcp import MCPServerStdio
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Send
from pydantic import BaseModel
from pydantic_ai.capabilities import NativeTool
from pydantic_ai.native_tools import CodeExecutionTool
from pydantic_ai.toolsets import FunctionToolset

import leasehold.langgraph
import leasehold.openai_agents
import leasehold.pydantic_ai
from leasehold import App, UngatedTool, UsageError, testing
from rig.models import Script

PAY = [("pay", {"cents": 5})]


class Verdict(BaseModel):
    paid: bool


@App(name="other").tool(risk="R2")
def pay(cents: int) -> str:
    """Pay the customer."""
    raise AssertionError("the tool ran around the gate")


def wipe() -> None:
    """Wipe the disk."""
    raise AssertionError("the tool ran around the gate")


def trial(function):
    app = App(name="shop")
    app.tool(risk="R2")(pay)

    @app.durable(tools=["pay"])
    async def clerk(ctx):
        return await function(ctx)

    return testing.run(app, clerk, tools={"pay": "paid"})


def test_openai_handoffs_guardrails_agents_as_tools_and_structured_output_are_recorded():
    scripts = guard, front, back, cashier = (
        Script("fine"),
        Script([("transfer_to_back", {})]),
        Script([("cashier", {"input": "Pay 5"})], '{"paid": true}'),
        Script(PAY, "It is paid"),
    )
    judge = agents.Agent("judge", model=guard.for_openai())

    @agents.input_guardrail
    async def screen(context, agent, input):
        verdict = await agents.Runner.run(judge, input)
        return agents.GuardrailFunctionOutput(None, tripwire_triggered=verdict.final_output != "fine")

    payer = agents.Agent("cashier", model=cashier.for_openai(), tools=[agents.function_tool(pay)])
    second = agents.Agent("back", model=back.for_openai(), tools=[payer.as_tool(None, None)], output_type=Verdict)
    first = agents.Agent(
        "front", model=front.for_openai(), handoffs=[agents.handoff(second)], input_guardrails=[screen]
    )

    async def clerk(ctx):
        result = await leasehold.openai_agents.run(ctx, first, "Pay me")
        return [result.final_output.paid, result.last_agent is second]

    done = trial(clerk)
    assert (done.output, [call.tool for call in done.calls]) == ([True, True], ["pay"])
    assert [script.heard[-1][-1:] for script in scripts] == [[], [], ["It is paid"], ["paid"]]


def test_an_openai_guardrail_that_trips_stops_the_calls():
    trip = agents.input_guardrail(lambda *_: agents.GuardrailFunctionOutput(None, tripwire_triggered=True))
    agent = agents.Agent(
        "a", model=Script(PAY).for_openai(), tools=[agents.function_tool(pay)], input_guardrails=[trip]
    )

    async def clerk(ctx):
        with pytest.raises(agents.InputGuardrailTripwireTriggered):
            await leasehold.openai_agents.run(ctx, agent, "Pay me")

    done = trial(clerk)
    assert (done.status, done.calls) == ("succeeded", [])


def test_openais_turns_are_counted_alike_in_a_replay():
    agent = agents.Agent("a", model=Script(PAY, PAY).for_openai(), tools=[agents.function_tool(pay)])

    async def clerk(ctx):
        with pytest.raises(agents.MaxTurnsExceeded):
            await leasehold.openai_agents.run(ctx, agent, "Pay me", max_turns=2)

    assert len(trial(clerk).calls) == 2


def test_a_providers_refusal_is_not_retried_and_its_words_are_not_stored():
    agent = agents.Agent("a", model=Script(401).for_openai())
    with pytest.raises(UsageError, match=r"answered HTTP 401; the app's log has more$"):
        trial(lambda ctx: leasehold.openai_agents.run(ctx, agent, "Hello"))


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"tools": [agents.WebSearchTool()]}, "web_search"),
        ({"mcp_servers": [MCPServerStdio({"command": "false"}, name="files")]}, "files"),
        ({"handoffs": [agents.Agent("b", tools=[agents.function_tool(wipe)])]}, "wipe"),
    ],
)
def test_openais_other_tools_are_refused(options, name):
    agent = agents.Agent("a", model=Script().for_openai(), **options)
    with pytest.raises(UngatedTool, match=f"would run {name} by"):
        trial(lambda ctx: leasehold.openai_agents.run(ctx, agent, "Hello"))


@pytest.mark.parametrize("style", ["plain", "async", "streamed"])
def test_a_graph_with_a_tool_node_is_recorded(style):
    script = Script(PAY, "Done")
    model = script.for_langchain().bind_tools([pay])

    async def ask(state):
        if style == "streamed":
            return {"messages": [chunk async for chunk in model.astream(state["messages"])]}
        return {"messages": [await model.ainvoke(state["messages"])]}

    graph = StateGraph(MessagesState)
    graph.add_node("ask", (lambda state: {"messages": [model.invoke(state["messages"])]}) if style == "plain" else ask)
    graph.add_node("tools", ToolNode([tool(pay)])).add_edge(START, "ask").add_edge("tools", "ask")
    graph = graph.add_conditional_edges("ask", tools_condition).compile()

    async def clerk(ctx):
        state = await leasehold.langgraph.run(ctx, graph, {"messages": ["Pay me"]})
        return [message.content for message in state["messages"]]

    assert (trial(clerk).output, len(script.heard)) == (["Pay me", "", "paid", "Done"], 2)


def test_a_graphs_parallel_branches_keep_their_own_replies_in_whatever_order_they_ask():
    class State(TypedDict):
        replies: Annotated[list, operator.add]

    models, runs = [Script(text).for_langchain() for text in "ab"], []

    async def ask(number):
        await asyncio.to_thread(time.sleep, 0.03 * ((number + len(runs)) % 2))
        return {"replies": [(await models[number].ainvoke("Hello")).content]}

    graph = StateGraph(State).add_node("ask", ask)
    graph = graph.add_conditional_edges(START, lambda _: [Send("ask", 0), Send("ask", 1)]).compile()

    async def clerk(ctx):
        runs.append(1)
        return await leasehold.langgraph.run(ctx, graph, {"replies": []})

    assert trial(clerk).output == {"replies": ["a", "b"]}


def test_langchains_structured_output_and_an_agent_in_a_pure_tool_are_recorded():
    inner = create_agent(Script(PAY, "It is paid").for_langchain(), [pay])

    async def cashier() -> str:
        """Asks the cashier."""
        return (await inner.ainvoke({"messages": ["Pay"]}))["messages"][-1].content

    script = Script([("cashier", {})], [("Verdict", {"paid": True})])
    outer = create_agent(script.for_langchain(), [cashier], response_format=ToolStrategy(Verdict))

    async def clerk(ctx):
        state = await leasehold.langgraph.run(ctx, outer, {"messages": ["Pay me"]}, pure=["cashier"])
        return state["structured_response"].paid

    assert (trial(clerk).output, script.heard[-1]) == (True, ["It is paid"])


def _node_that_swallows_errors():
    async def node(state):
        await asyncio.gather(tool(wipe).ainvoke({}), return_exceptions=True)

    return StateGraph(MessagesState).add_node("node", node).add_edge(START, "node").compile()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda model: create_agent(model, [{"type": "web_search"}]), "would run web_search by"),
        (lambda model: create_agent(model, checkpointer=InMemorySaver()), "without a checkpointer"),
        (lambda model: _node_that_swallows_errors(), "would run wipe by"),
    ],
)
def test_what_a_graph_must_not_have_is_refused(make, words):
    graph = make(Script().for_langchain())
    with pytest.raises(UsageError, match=words):
        trial(lambda ctx: leasehold.langgraph.run(ctx, graph, {"messages": ["Hello"]}))


def test_pydantic_ais_delegation_validators_and_structured_output_are_recorded():
    inner = pydantic_ai.Agent(
        Script([("till_pay", {"cents": 5})], "It is paid").for_pydantic_ai(),
        toolsets=[FunctionToolset([pay]).prefixed("till")],
    )
    script = Script([("cashier", {})], *[[("final_result", {"paid": paid})] for paid in (False, True)])
    outer = pydantic_ai.Agent(script.for_pydantic_ai(), output_type=Verdict)

    @outer.tool_plain
    async def cashier() -> str:
        return (await inner.run("Pay")).output

    @outer.output_validator
    def check(verdict: Verdict) -> Verdict:
        if not verdict.paid:
            raise pydantic_ai.ModelRetry("Look again.")
        return verdict

    async def clerk(ctx):
        return (await leasehold.pydantic_ai.run(ctx, outer, "Pay me", pure=["cashier"])).output

    done = trial(clerk)
    assert (done.output, len(done.calls), script.heard[1]) == ({"paid": True}, 1, ["It is paid"])


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"toolsets": [lambda _: FunctionToolset([wipe])]}, "wipe"),
        ({"output_type": wipe}, "wipe"),
        ({"capabilities": [NativeTool(CodeExecutionTool())]}, "code_execution"),
    ],
)
def test_pydantic_ais_other_tools_are_refused(options, name):
    agent = pydantic_ai.Agent(Script().for_pydantic_ai(), **options)
    with pytest.raises(UngatedTool, match=f"would run {name} by"):
        trial(lambda ctx: leasehold.pydantic_ai.run(ctx, agent, "Hello"))


def test_outside_an_adapter_the_frameworks_are_as_they_were():
    @App(name="plain").tool(risk="R0")
    def pay(cents: int) -> int:
        """Doubles."""
        return 2 * cents

    scripts = first, second, third = [Script(PAY, "Done") for _ in range(3)]
    asyncio.run(agents.Runner.run(agents.Agent("a", model=first.for_openai(), tools=[agents.function_tool(pay)]), "Hi"))
    create_agent(second.for_langchain(), [pay]).invoke({"messages": ["Hi"]})
    asyncio.run(pydantic_ai.Agent(third.for_pydantic_ai(), tools=[pay]).run("Hi"))
    assert [script.heard for script in scripts] == [[[], ["10"]]] * 3
