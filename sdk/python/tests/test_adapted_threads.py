"""What the adapters do in a conversation, with the real frameworks and a real worker."""

from uuid import uuid4

import agents
import pydantic_ai
import pytest
from langchain.agents import create_agent
from pydantic_core import from_json

import leasehold.langgraph
import leasehold.openai_agents
import leasehold.pydantic_ai
from leasehold import App, testing
from leasehold.dialing.connection import Connection
from rig.models import THOUGHT, Script

OPENING = [("system", "Be brief."), ("user", '{"source":"memory","data":{"language":"French"}}')]


def with_openai_agents(script, tools, **options):
    tools = [*map(agents.function_tool, tools)]
    agent = agents.Agent("clerk", instructions="Be brief.", model=script.for_openai(), tools=tools)

    async def clerk(ctx, text: str):
        return (await leasehold.openai_agents.run(ctx, agent, text, **options)).final_output

    return clerk


def with_langgraph(script, tools, **options):
    graph = create_agent(script.for_langchain(), tools, system_prompt="Be brief.")

    async def clerk(ctx, text: str):
        return (await leasehold.langgraph.run(ctx, graph, {"messages": [("user", text)]}, **options))["messages"][
            -1
        ].text

    return clerk


def with_pydantic_ai(script, tools, **options):
    agent = pydantic_ai.Agent(script.for_pydantic_ai(), system_prompt="Be brief.", tools=tools)

    async def clerk(ctx, text: str):
        return (await leasehold.pydantic_ai.run(ctx, agent, text, **options)).output

    return clerk


ADAPTERS = [with_openai_agents, with_langgraph, with_pydantic_ai]


@pytest.mark.parametrize("adapt", [*ADAPTERS, None])
def test_a_model_gets_the_history_and_hears_a_message_in_its_place(fleet, shop, adapt, monkeypatch):
    lines, send = [], Connection.send
    monkeypatch.setattr(Connection, "send", lambda self, line: (lines.append(line), send(self, line)))
    pay = [[("pay", {"cents": cents})] for cents in (100, 50)]
    script = Script([("price", {"order": "A1"})], "It costs 100.", *pay, "Paid 50.")
    if adapt:
        shop.deploy(adapt(script, [shop.price, shop.pay]), memory=True)
    else:
        planner = leasehold.pydantic_ai.planner(pydantic_ai.Agent(script.for_pydantic_ai(), system_prompt="Be brief."))
        shop.app.agent(name="clerk", tools=[shop.price, shop.pay], memory=True)(planner)
        shop.connect()
    key = uuid4().hex
    fleet.ada.set_memory("language", "French")
    assert shop.output(fleet.ada.send_message(key, "How much?", agent="clerk").task_id) == "It costs 100."
    fleet.open_review(task := fleet.ada.send_message(key, "Pay it").task_id)
    fleet.ada.send_message(key, "Only half", if_busy="steer")
    review = fleet.open_review(task)
    shop.restart()
    fleet.bob.decide(review, "approve")
    assert (shop.output(task), shop.paid) == ("Paid 50.", [50])

    withdrawn = script.heard[-1][1]
    first = [("user", "How much?"), ("tool", "100"), ("assistant", "It costs 100.")]
    second = [("user", "Pay it"), ("tool", withdrawn), ("user", "Only half"), ("tool", "paid 50")]
    assert script.said[-2:] == [OPENING + first + second[:-1], OPENING + first + second]
    assert "the user sent a message" in withdrawn
    assert fleet.ada.task(task).usage.input_tokens > 0
    spoken = [from_json(line)["text"] for line in lines if line.startswith(b'{"type":"text"')]
    assert spoken == (["It ", "costs ", "100.", "Paid ", "50."] if adapt else [])
    assert THOUGHT not in str(fleet.ada.events(task))


@pytest.mark.parametrize("adapt", ADAPTERS)
def test_history_and_streaming_can_be_turned_off(adapt):
    app, script = App(name="shop"), Script("Hello.")
    clerk = app.durable(memory=True)(adapt(script, [], history=False, stream=False))
    trial = testing.run(app, clerk, "Hi", history=[("user", "Before")], memories={"language": "French"})
    assert (trial.output, trial.emitted, script.said) == ("Hello.", "", [[OPENING[0], ("user", "Hi")]])


def test_words_that_a_guardrail_may_stop_are_not_streamed():
    @agents.output_guardrail
    def check(context, agent, output):
        return agents.GuardrailFunctionOutput(None, tripwire_triggered=False)

    app, agent = App(name="shop"), agents.Agent("clerk", model=Script("Hello.").for_openai(), output_guardrails=[check])

    @app.durable()
    async def clerk(ctx, text: str):
        return (await leasehold.openai_agents.run(ctx, agent, text)).final_output

    trial = testing.run(app, clerk, "Hi", history=[])
    assert (trial.output, trial.emitted) == ("Hello.", "")
