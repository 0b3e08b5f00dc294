"""Trying a candidate, and seeing what a model saw."""

import json
from dataclasses import asdict
from datetime import datetime

import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse

from leasehold import ApiError, CallFailed, CallTools, Finish, Proposal, ToolContext


def test_a_durable_function_runs_as_a_shadow_only_if_it_opts_in_and_pays_nothing(fleet, shop):
    def serve(**options):
        @shop.app.tool(risk="R0")
        def peek(context: ToolContext) -> bool:
            return context.shadow

        async def clerk(ctx):
            seen = [ctx.shadow, await ctx.call(peek)]
            try:
                return [*seen, await ctx.call(shop.pay, 5)]
            except CallFailed as failure:
                return [*seen, failure.code]

        shop.deploy(clerk, **options)

    serve()
    with pytest.raises(ApiError, match="shadow_not_allowed"):
        fleet.ada.submit("clerk", shadow=True)
    shop.running.crash()
    shop.new_build()
    serve(shadow=True)

    shadow = fleet.ada.submit("clerk", shadow=True)
    assert (shadow.shadow, shop.output(shadow), shop.paid) == (True, [True, True, "shadowed"], [])
    live = fleet.ada.submit("clerk")
    shop.approve(live)
    assert (live.shadow, shop.output(live), shop.paid) == (False, [False, False, "paid 5"], [5])


def test_an_inbound_planner_knows_of_a_shadow_and_of_times_and_a_read_confirms_its_output(fleet, app, start):
    reads, seen = [], []

    @app.tool(risk="R0")
    def get_ticket(context: ToolContext, id: int) -> str:
        reads.append((id, context.shadow))
        return "open" if id == 3 else "deleted"

    check = {"call": get_ticket, "with": {"id": "${{ output }}"}, "rule": "result == 'open'"}

    @app.agent(tools=[get_ticket], shadow=True, accept=["output > 0", check])
    def filer(step):
        seen.extend((step.task.shadow, each) for each in step.observations)
        return CallTools([Proposal("get_ticket", {"id": 1})]) if step.step == 1 else Finish(step.step)

    task = start("filer", shadow=True)
    assert (fleet.ada.result(task), reads) == (3, [(1, True), (2, True), (3, True)])
    assert [(shadow, each.type) for shadow, each in seen] == [(True, "call"), (True, "feedback")]
    assert datetime.fromisoformat(json.loads(json.dumps(asdict(seen[0][1])))["at"]) >= task.created_at


def test_a_candidate_is_shadowed_compared_rolled_back_and_promoted(fleet):
    def saying(word):
        return {"agents": {"trialled": {"planner": {"workflow": [{"finish": word}]}}}}

    ops, ada = fleet.ops, fleet.ada
    ops.apply(saying("old"))
    ops.apply(saying("new"), canary=0)
    task = ada.submit("trialled")
    assert ada.result(task) == "old"
    ada.give_feedback(task, 0.25, note="Stale.")
    assert [(each.user, each.score, each.note) for each in ada.feedback(task)] == [("ada", 0.25, "Stale.")]
    assert ops.definition("agent", "trialled", version=2).definition["planner"]["workflow"][0]["finish"] == "new"

    (shadow,) = ops.try_agent("trialled", last=5).tasks
    ops.wait(shadow)
    compared = ops.compare("trialled")
    (difference,) = compared.shadows.differences
    assert (compared.from_version, compared.to_version) == (1, 2)
    assert (difference.live.output, difference.shadow.output) == ("old", "new")
    figures = ops.stats(by="version", agent="trialled")
    groups = [(each.version, each.shadow, each.success.count, each.feedback.mean) for each in figures]
    assert groups == [(1, False, 1, 0.25), (2, True, 1, None)]

    fork = ada.fork(task, version=2, shadow=True)
    assert (fork.shadow, ada.result(fork), ada.result(ada.submit("trialled", version=2))) == (True, "new", "new")
    assert ops.rollback("trialled").live == 1
    ops.apply(saying("newer"), canary=12.5)
    assert [each.rollout.percent for each in ops.definitions() if each.name == "trialled"] == [12.5]
    assert (ops.promote("trialled").live, ada.result(ada.submit("trialled"))) == (3, "newer")


def test_a_transcript_has_what_the_model_received(fleet, host, app, start):
    received = []

    async def model(scope, receive, send):
        received.append(await Request(scope, receive).json())
        choice = {"message": {"role": "assistant", "content": "Hello."}, "finish_reason": "stop"}
        await JSONResponse({"choices": [choice]})(scope, receive, send)

    host.mount(lambda url: app.model("greeting", api="openai-chat", name="small", base_url=url) and model)
    task = start(app.model_agent("greeter", model="greeting", instructions="Be brief."), "Hi")
    assert fleet.ada.result(task) == "Hello."
    transcript = fleet.ada.transcript(task, step=1, raw=True)
    assert (transcript.messages, transcript.reply["content"]) == (received[0]["messages"], "Hello.")
    assert (transcript.request, fleet.ada.transcript(task).request) == (received[0], None)
