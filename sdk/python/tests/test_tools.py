"""Functions as tools, called by a real worker."""

from datetime import date
from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field

from leasehold import App, CallTools, Finish, PartialResult, Proposal, RetryLater, ToolContext, ToolError
from leasehold._asgi import Reply
from rig.fleet import SECRET

WRITE = {"risk": "R2", "approval": {"auto": "true"}, "retry": {"initial": "1ms"}}


@pytest.fixture
def propose(app, start):
    """Starts a task that makes one call, and whose output is what its planner heard of it."""

    def propose(tool, **arguments):
        @app.agent(tools=[tool])
        async def caller(step):
            return Finish(step.calls[0]) if step.calls else CallTools([Proposal(tool.__name__, arguments)])

        return start("caller")

    return propose


class Line(BaseModel):
    price: Decimal
    due: date


def test_arguments_are_converted_to_their_hints_and_defaults_filled_in(fleet, app, propose):
    got = []

    @app.tool(risk="R0")
    def quote(lines: list[Line], schema: int, json: str = "plain", most: int = Field(9, gt=0)) -> Line:
        got.append((lines, schema, json, most))
        return lines[0]

    line = {"price": "0.10", "due": "2030-01-02"}
    assert fleet.ada.result(propose(quote, lines=[line], schema=2**70))["result"] == line
    assert got == [([Line(price=Decimal("0.10"), due=date(2030, 1, 2))], 2**70, "plain", 9)]


def test_a_write_runs_only_once_approved_and_knows_whom_it_is_for(fleet, app, propose):
    contexts = []

    @app.tool(risk="R3", approval={"permission": "refunds:approve", "impact": "Pays ${{ args.tenant }}."})
    async def pay(tenant: str, context: ToolContext) -> None:
        contexts.append(context)

    task = propose(pay, tenant="globex")
    review = fleet.open_review(task)
    assert (review.call.risk, review.call.impact, contexts) == ("R3", "Pays globex.", [])
    fleet.bob.decide(review, "approve")
    assert fleet.ada.result(task)["status"] == "succeeded"
    ((call,), (context,)) = fleet.ada.calls(task), contexts
    assert context == ToolContext("acme", "ada", task.id, call.id, call.idempotency_key, context.traceparent)
    assert context.traceparent.startswith("00-")


@pytest.mark.parametrize("added", [[], [(b"idempotency-key", b"KEY")]], ids=["as sent", "with a header added"])
def test_a_write_does_not_run_under_a_definition_that_calls_it_a_read(fleet, host, added):
    ran, urls = [], []

    def pay() -> None:
        ran.append(True)

    async def serve(scope, receive, send):
        await raised({**scope, "headers": [*scope["headers"], *added]}, receive, send)

    host.mount(lambda url: urls.append(url) or serve)
    applied, raised = App(*urls), App(*urls, secrets=[SECRET])
    applied.tool(risk="R0")(pay)
    raised.tool(risk="R2")(pay)
    fleet.ops.apply(applied, {"agents": {"payer": {"tools": ["pay"], "planner": {"workflow": [{"call": "pay"}]}}}})
    task = fleet.ada.wait(fleet.ada.submit("payer"))
    assert (task.status, ran) == ("failed", [])
    assert "HTTP 400" in task.reason.message
    assert "is a write here" in task.reason.message


def test_a_reads_key_is_its_call_id(fleet, app, propose):
    @app.tool(risk="R0")
    def key(context: ToolContext) -> str:
        return context.idempotency_key

    heard = fleet.ada.result(propose(key))
    assert heard["result"] == heard["call_id"]


def _even(number: int) -> int:
    if number % 2:
        raise ValueError("must be even")
    return number


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ({"n": -2}, "invalid", "/n"),
        ({"n": 2, "context": {"tenant": "globex"}}, "invalid", "context"),
        ({"n": 3}, "failed", "must be even"),
    ],
)
def test_arguments_that_do_not_fit_never_reach_the_function(fleet, app, propose, arguments, status, words):
    ran = []

    @app.tool(**WRITE)
    def halve(context: ToolContext, n: Annotated[int, Field(gt=0), AfterValidator(_even)]) -> None:
        ran.append(n)

    heard = fleet.ada.result(propose(halve, **arguments))
    assert (heard["status"], ran) == (status, [])
    assert words in heard["error"]["message"]


def test_a_tool_error_is_a_known_failure(fleet, app, propose):
    @app.tool(**WRITE)
    def book() -> None:
        raise ToolError("sold out")

    heard = fleet.ada.result(propose(book))
    assert heard["status"] == "failed"
    assert "sold out" in heard["error"]["message"]


def test_retry_later_brings_the_write_back_under_the_same_key(fleet, app, propose):
    keys = []

    @app.tool(**WRITE)
    def book(context: ToolContext) -> PartialResult[int]:
        keys.append(context.idempotency_key)
        if len(keys) == 1:
            raise RetryLater(seconds=0)
        return PartialResult(2)

    heard = fleet.ada.result(propose(book))
    assert (heard["status"], heard["result"], keys) == ("partial", 2, [keys[0]] * 2)


@pytest.mark.parametrize(
    "slip", [lambda: Line.model_validate({"price": "hunter2"}), object], ids=["raises", "returns no JSON"]
)
def test_a_write_that_goes_wrong_is_uncertain_and_not_repeated(fleet, app, propose, slip):
    ran = []

    @app.tool(**WRITE, lookup=lambda context: None)
    def book() -> object:
        ran.append(True)
        return slip()

    task = propose(book)
    review = fleet.open_review(task)
    assert (review.kind, ran) == ("unknown_outcome", [True])
    assert "hunter2" not in repr([review, fleet.ada.events(task)])


def test_a_lookup_settles_an_uncertain_write(fleet, app, propose):
    booked = []

    async def find(context: ToolContext):
        return {"seat": 7} if (context.tenant, context.idempotency_key) in booked else None

    @app.tool(**WRITE, lookup=find)
    def book(context: ToolContext) -> None:
        booked.append((context.tenant, context.idempotency_key))
        raise ConnectionError

    heard = fleet.ada.result(propose(book))
    assert (heard["status"], heard["result"], len(booked)) == ("succeeded", {"seat": 7}, 1)


@pytest.mark.parametrize(("answer", "status"), [(False, "in_review"), (0, "succeeded"), ({}, "succeeded")])
def test_false_from_a_lookup_is_not_found_but_an_empty_receipt_is(fleet, app, propose, answer, status):
    @app.tool(**WRITE, lookup=lambda context: answer)
    def book() -> None:
        raise ConnectionError

    assert fleet.ada.wait(propose(book)).status == status


def test_another_servers_200_does_not_settle_a_write(fleet, app, propose, monkeypatch):
    @app.tool(**WRITE, lookup=lambda context: None)
    def book() -> None:
        raise ConnectionError

    async def welcome_page(request):
        return Reply(200, b"<h1>Welcome</h1>")

    monkeypatch.setitem(app._server.endpoints, ("GET", "lookups/book"), welcome_page)
    assert fleet.open_review(propose(book)).kind == "unknown_outcome"


def test_an_r4_tool_goes_to_a_person(fleet, app, propose):
    @app.tool(risk="R4")
    def wipe(disk: str) -> None:
        """Erase a disk."""

    assert fleet.open_review(propose(wipe, disk="a")).kind == "handoff"
    assert "http" not in app.definitions()["tools"]["wipe"]
