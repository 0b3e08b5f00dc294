"""What a tool's reply means, and what planners, reviewers and clients are told of it."""

import pytest

from leasehold import App, CallTools, Fail, Finish, Proposal, TaskFailed, ToolError
from rig.fleet import SECRET
from rig.mcp import ERROR, EXPLAINED

WRITE = {"risk": "R2", "approval": {"auto": "true"}, "retry": {"initial": "1ms"}}


@pytest.fixture
def heard():
    return []


@pytest.fixture
def propose(app, start, heard):
    """Starts a task that makes these calls, one in each step, and whose output is the last outcome."""

    def propose(*calls, end=Finish):
        @app.agent(tools=sorted({call.tool for call in calls}))
        def caller(step):
            heard.extend(step.calls)
            return CallTools([calls[step.step - 1]]) if step.step <= len(calls) else end(step.calls[0])

        return start("caller")

    return propose


def test_an_mcp_write_that_answers_an_error_is_unconfirmed_wherever_it_is_shown(fleet, post, propose, heard):
    calls = [Proposal(post, {"reply": ERROR}), Proposal(post, {"reply": EXPLAINED})]
    task = propose(*calls, end=lambda _: Fail("gave up"))
    first = fleet.open_review(task)
    assert (first.unconfirmed, first.call.revisers) == ([], [])
    fleet.ada.decide(first, "approve")

    second = fleet.open_review(task)
    call, (write,) = fleet.ada.calls(task)[0], second.unconfirmed
    assert (heard[0].status, heard[0].unconfirmed, call.unconfirmed) == ("failed", True, True)
    assert (write.task_id, write.call_id, write.tool, write.arguments) == (task.id, call.id, post, {"reply": ERROR})
    assert write.sent["idempotency_key"] == call.idempotency_key

    fleet.ada.decide(second, "approve")
    with pytest.raises(TaskFailed, match="1 of its failed writes may have happened"):
        fleet.ada.result(task)
    assert heard[1].text == fleet.ada.calls(task)[1].text == "Held for moderation."


def test_a_review_names_everyone_who_revised_its_call(fleet, post, propose):
    task = propose(Proposal(post))
    for name in ("bob", "cy"):
        getattr(fleet, name).decide(fleet.open_review(task), "revise", arguments={"by": name})
    assert sorted(fleet.open_review(task).call.revisers) == ["bob", "cy"]


def test_kept_headers_reach_the_planner_and_the_client(fleet, app, propose, heard):
    app.tool(risk="R0", name="page", result={"headers": ["Content-Type"]})(lambda: 1)
    task = propose(Proposal("page"))
    kept = {"content-type": "application/json"}
    assert fleet.ada.result(task)["headers"] == heard[0].headers == fleet.ada.calls(task)[0].headers == kept


def test_an_outcome_that_a_planner_passes_on_has_no_key_that_is_unset(fleet, app, propose, heard):
    app.tool(risk="R0", name="page")(lambda: 1)
    output = fleet.ada.result(propose(Proposal("page")))
    assert (heard[0].unconfirmed, heard[0].headers, heard[0].text) == (False, {}, None)
    assert (output["result"], output.keys() & {"unconfirmed", "headers", "text"}) == (1, set())


def test_rules_say_what_a_functions_return_value_means(fleet, app, propose, heard):
    words = iter(["retry", "failed", None, "uncertain"])
    rules = {word: f"response.status == 200 && response.body == '{word}'" for word in ("failed", "retry", "uncertain")}

    @app.tool(**WRITE, result=rules)
    def book(seat: int) -> str:
        if word := next(words):
            return word
        raise ToolError("sold out")

    task = propose(*(Proposal("book", {"seat": seat}) for seat in range(3)))
    assert fleet.open_review(task).kind == "unknown_outcome"
    assert [(each.status, each.unconfirmed) for each in heard] == [("failed", False)] * 2
    assert [call.attempts for call in fleet.ada.calls(task)] == [2, 1, 1]


def test_tools_with_one_scope_share_business_keys(fleet, app, propose):
    paid = []

    def pay(order: str) -> None:
        paid.append(order)

    for name in ("by_card", "by_bank"):
        app.tool(**WRITE, name=name, business_key="args.order", business_key_scope="refunds")(pay)
    task = fleet.ada.wait(propose(Proposal("by_card", {"order": "A1"}), Proposal("by_bank", {"order": "A1"})))
    assert (task.status, paid) == ("succeeded", ["A1"])


def test_an_approved_write_that_meets_another_secret_can_be_retried(fleet, host):
    ran, urls = [], []

    async def serve(scope, receive, send):
        await serving(scope, receive, send)

    host.mount(lambda url: urls.append(url) or serve)
    wrong, right = App(*urls, secrets=["whsec_b3RoZXI="]), App(*urls, secrets=[SECRET])
    for each in (wrong, right):
        each.tool(risk="R2", name="guarded_pay")(lambda: ran.append(True))
    serving = wrong
    agent = {"tools": ["guarded_pay"], "planner": {"workflow": [{"call": "guarded_pay"}]}}
    fleet.ops.apply(right, {"agents": {"locked_out": agent}})
    task = fleet.ada.submit("locked_out")
    fleet.ada.decide(fleet.open_review(task), "approve")
    review = fleet.open_review(task)
    assert (review.kind, ran) == ("dead_letter", [])
    serving = right
    fleet.ops.decide(review, "retry")
    assert (fleet.ada.wait(task).status, ran) == ("succeeded", [True])
