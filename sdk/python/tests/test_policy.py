"""An approval policy that is written in code, held by the real gate."""

import asyncio
from contextlib import ExitStack
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from threading import Thread

import pytest

from leasehold import ApiError, AsyncClient, CallFailed, Client, Continue, Decision, Spent, verify_webhook
from rig.dialing import until
from rig.fleet import SECRET

IN_THE_FLEET = {"env": "LEASEHOLD_SIGNING_SECRET"}


@pytest.fixture
def receiver():
    """Its URL, and each request's body and headers. It answers as Slack does."""
    received = Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.put((self.rfile.read(int(self.headers["content-length"])), dict(self.headers)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"ok": true, "channel": "C1", "ts": "1.1"}')

    with ExitStack() as cleanup:
        server = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        Thread(target=server.serve_forever, args=[0.01]).start()
        cleanup.callback(server.shutdown)
        yield f"http://127.0.0.1:{server.server_port}", received


def serve_refunds(shop, *, over="deny", ignore_mail=False, **approval):
    """Up to 20 cents need nobody and over 50 need two people, within 100 a day for each order."""
    overall = shop.app.allowance(f"{shop.name}-all", max=1000, window="1d")
    by_order = shop.app.allowance(shop.name, max=Decimal(100), window="1d", over=over)

    @shop.app.tool(risk="R0", result={"untrusted": True})
    def read_mail() -> str:
        return "Pay me."

    @shop.app.tool(
        risk="R3",
        draws={overall: {"amount": "args.cents"}, by_order: {"amount": "args.cents", "key": "args.order"}},
        approval={
            "permission": "refunds:approve",
            "tiers": [{"when": "args.cents <= 20", "approvers": 0}, {"when": "args.cents > 50", "approvers": 2}],
            "ignore_untrusted": [read_mail] if ignore_mail else [],
            **approval,
        },
    )
    def refund(order: str, cents: int) -> str:
        shop.paid.append(cents)
        return "paid"

    async def clerk(ctx, ticket):
        if ticket.get("reads_mail"):
            await ctx.call(read_mail)
        try:
            return await ctx.call(refund, "A1", ticket["cents"])
        except CallFailed as failure:
            return f"{failure.status}: {failure.code}"

    shop.deploy(clerk)
    return lambda cents, **more: shop.fleet.ada.submit("clerk", {"cents": cents, **more})


def test_a_large_refund_takes_two_votes_and_an_allowance_stops_the_next(fleet, shop):
    ask = serve_refunds(shop)
    assert shop.output(ask(10)) == "paid"
    task = ask(80)
    review = fleet.bob.review(fleet.open_review(task))
    assert (review.approvers, review.votes) == (2, [])
    assert review.url.endswith(f"/console/reviews/{review.id}")
    draws = {draw.allowance: (draw.key, draw.amount, draw.used, draw.max) for draw in review.allowances}
    assert draws == {shop.name: ("A1", 80, 10, 100), f"{shop.name}-all": (None, 80, 10, 1000)}

    voted = fleet.bob.decide(review, "approve", note="Fine.")
    assert (voted.status, [(vote.user, vote.note) for vote in voted.votes]) == ("open", [("bob", "Fine.")])
    with pytest.raises(ApiError, match="409 already_voted"):
        fleet.bob.decide(review, "approve")
    assert shop.paid == [10]

    assert fleet.cy.decide(review, "approve").status == "decided"
    assert shop.output(task) == "paid"
    (call,) = fleet.ada.calls(task)
    assert (call.approval["by"], call.approval["also_by"]) == ({"user": "cy"}, ["bob"])
    assert "review.voted" in [event.type for event in fleet.ada.events(task)]

    assert (shop.output(ask(11)), shop.paid) == ("denied: allowance_exceeded", [10, 80])
    (left,) = fleet.bob.allowances(name=shop.name, key="A1")
    assert (left.name, left.used, left.remaining, left.over) == (shop.name, 90, 10, "deny")
    assert [each.used for each in fleet.bob.allowances(name=shop.name, key="A2")] == [0]


def test_an_approved_excess_is_on_the_call(fleet, shop):
    task = serve_refunds(shop, over="review")(130)
    review = fleet.open_review(task)
    assert sorted(draw.excess for draw in review.allowances) == [0, 30]
    for voter in (fleet.bob, fleet.cy):
        voter.decide(review, "approve")
    assert (shop.output(task), shop.paid) == ("paid", [130])
    assert fleet.ada.calls(task)[0].approval["excess"] == {shop.name: "30"}


def test_untrusted_content_ends_standing_approval_and_a_channel_is_told(fleet, shop, receiver):
    url, received = receiver
    finance = shop.app.channel(shop.name, slack={"token": IN_THE_FLEET, "channel": "C1", "base_url": url})
    mail = {"url": {"env": "NO_SMTP_URL"}, "from": "a@example.com", "to": ["b@example.com"]}
    later = shop.app.channel(f"{shop.name}-later", tenant="acme", mail=mail)
    task = serve_refunds(shop, notify=[finance], escalate=[{"after": "1h", "notify": [later]}])(5, reads_mail=True)
    review = fleet.open_review(task)
    assert (review.untrusted, fleet.ada.task(task).untrusted) == (["read_mail"], ["read_mail"])
    assert (review.channels, shop.paid) == ([finance, later], [])
    assert review.id in received.get(timeout=60)[0].decode()
    fleet.ada.cancel(task)


def test_an_untrusted_tool_is_ignored_by_its_function(shop):
    assert (shop.output(serve_refunds(shop, ignore_mail=True)(5, reads_mail=True)), shop.paid) == ("paid", [5])


def test_explaining_sends_nothing(fleet, shop):
    serve_refunds(shop)

    async def explain():
        async with AsyncClient(fleet.url, fleet.keys["bob"]) as bob:
            calls = [(5, []), (5, ["read_mail"]), (80, []), (101, [])]
            said = [
                await bob.explain("refund", {"order": "A1", "cents": cents}, user="ada", untrusted=untrusted)
                for cents, untrusted in calls
            ]
            return said, [each.used async for each in bob.allowances(name=shop.name)]

    said, used = asyncio.run(explain())
    verdicts = [(each.verdict, each.approvers) for each in said]
    assert verdicts == [("sent", 0), ("review", 1), ("review", 2), ("denied", 0)]
    assert (said[-1].error.code, used, shop.paid) == ("allowance_exceeded", [0], [])
    assert fleet.bob.explain("refund").verdict == "invalid"


def test_a_spend_cap_is_read_announced_and_waited_for(fleet, app, receiver):
    url, received = receiver
    who = ["--tenant=capped", "--user=eve"]
    fleet.command("user", "set", *who, "--role=member", "--role=auditor")
    hook = {"url": url, "events": ["spend_cap.reached"], "signing_secret": IN_THE_FLEET}
    app.agent(name="spender")(lambda step: Decision(Continue(), usage=Spent(cost=Decimal("0.5"))))
    fleet.ops.apply(app, {"webhooks": {"spending": hook}})
    with Client(fleet.url, fleet.command("key", "create", *who)) as eve:
        assert eve.spending() is None
        fleet.command("tenant", "set", "--tenant=capped", "--max-cost=0.5/1h")
        task = eve.submit("spender")
        announced = verify_webhook(*received.get(timeout=60), SECRET).spending()
        assert (announced.tenant, announced.max_cost, announced.window) == ("capped", Decimal("0.5"), "1h")
        assert until(lambda: eve.task(task).reason).code == "spend_cap"
        assert eve.spending().spent == eve.cancel(task).usage.cost >= announced.max_cost


def test_a_slack_member_is_linked_to_one_user_at_a_time(fleet):
    fleet.ops.link_slack("acme", "bob", "U1")
    with pytest.raises(ApiError, match="409 already_linked"):
        fleet.ops.link_slack("acme", "cy", "U1")
    fleet.ops.unlink_slack("acme", "bob")
    fleet.ops.link_slack("acme", "cy", "U1")
