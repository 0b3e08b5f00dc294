"""A press decides as the linked user, through the same checks as any other decision."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from production.rig.process import until

from .rig.shop import REFUND


@pytest.fixture(autouse=True)
def links(team):
    for user in ("ada", "bob", "cy", "dee"):
        team.call(
            "root", "PUT", f"{team.path_of(user)}/slack", {"id": f"U{user.upper()}"}
        )


def assert_nothing_was_decided(team, shop, review):
    current = team.current(review)
    assert (current["status"], current["votes"]) == ("open", [])
    team.decide("cy", review, "reject")
    assert shop.paid(review) == []


def test_approve_sends_the_call_once_however_often_it_is_pressed(team, shop, slack):
    shop.open(slack.channel())
    review = shop.propose()
    press = slack.signed_press(slack.message(), "Approve", "UBOB")
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: slack.send(*press), range(4))) == [200] * 4
    slack.message(saying="Approved by bob.")
    assert slack.send(*press) == 200

    assert shop.paid(review) == [REFUND]
    decided = team.current(review)
    assert (decided["decided_by"], decided["decided_via"]) == ("bob", "slack:UBOB")
    (record,) = team.call("root", "GET", "/v1/audit?action=call.approved&actor=bob")[
        "items"
    ]
    assert record["via"] == "slack:UBOB"


def test_reject_sends_nothing(shop, slack):
    shop.open(slack.channel())
    review = shop.propose()
    slack.press(slack.message(), "Reject", "UBOB")
    assert slack.message(saying='bob decided "reject"').buttons == {}
    assert shop.paid(review) == []


def test_whoever_may_not_decide_is_told_why(fleet, team, shop, slack):
    shop.open(slack.channel())
    review = shop.propose()
    other = fleet.new_team()
    other.call("root", "PUT", f"{other.path_of('bob')}/slack", {"id": "UOTHER"})
    team.call("root", "DELETE", f"{team.path_of('bob')}/slack")

    for user, why in {
        "UNOBODY": "no active user is linked",
        "UOTHER": "no active user is linked",
        "UBOB": "no active user is linked",
        "UADA": "other than the task's owner",
        "UDEE": "needs the permission `refunds:approve`",
    }.items():
        slack.press(slack.message(), "Approve", user)
        assert why in slack.told(user)
    refused = team.call("root", "GET", "/v1/audit?outcome=refused")["items"]
    assert sorted(record["via"] for record in refused) == ["slack:UADA", "slack:UDEE"]
    assert_nothing_was_decided(team, shop, review)


def test_an_inactive_user_decides_nothing(fleet, team, shop, slack):
    shop.open(slack.channel())
    review = shop.propose()
    grants = {
        "roles": ["reviewer"],
        "permissions": ["refunds:approve"],
        "active": False,
    }
    fleet.call("PUT", team.path_of("bob"), grants)
    slack.press(slack.message(), "Approve", "UBOB")
    assert "no active user is linked" in slack.told("UBOB")
    assert_nothing_was_decided(team, shop, review)


def test_a_press_needs_a_recent_signature_over_its_body(team, shop, slack):
    shop.open(slack.channel())
    review, message = shop.propose(), slack.message()
    body, headers = slack.signed_press(message, "Approve", "UDEE")
    assert b"UDEE" in body

    for press in [
        slack.signed_press(message, "Approve", "UBOB", secret="another secret"),
        slack.signed_press(message, "Approve", "UBOB", age=3600),
        slack.signed_press(message, "Approve", "UBOB", age=-3600),
        (body.replace(b"UDEE", b"UBOB"), headers),
        (body.replace(b"UDEE", b"UBOB"), {"content-type": headers["content-type"]}),
    ]:
        assert slack.send(*press) == 401
    assert_nothing_was_decided(team, shop, review)
    assert slack.ephemerals == []


def test_the_button_of_a_call_that_was_revised_approves_nothing(team, shop, slack):
    shop.open(slack.channel())
    review, stale = shop.propose(), slack.message()
    revised = REFUND | {"cents": 600}
    team.decide("cy", review, "revise", arguments=revised)

    slack.press(stale, "Approve", "UBOB")
    assert "was not taken" in slack.told("UBOB")
    assert slack.message(saying='cy decided "revise"').buttons == {}
    fresh = slack.message(1, saying="Revised by: cy")
    assert fresh.arguments == revised
    slack.press(fresh, "Approve", "UCY")
    assert "author of any of its revisions" in slack.told("UCY")
    assert team.open_review(review["task_id"])["votes"] == []

    slack.press(fresh, "Approve", "UBOB")
    assert shop.paid(review) == [revised]


def test_two_votes_take_two_people(team, shop, slack):
    shop.open(slack.channel(), tiers=[{"approvers": 2}])
    review = shop.propose()
    first = slack.message(saying="0 of 2 votes")
    slack.press(first, "Approve", "UBOB")
    assert slack.message(saying="1 of 2 votes (bob)").buttons
    slack.press(first, "Approve", "UBOB")
    assert "already" in slack.told("UBOB")
    assert (team.current(review)["status"], shop.refunds) == ("open", [])

    # Her Slack still shows the message as it was before his vote.
    slack.press(first, "Approve", "UCY")
    assert slack.message(saying="Approved by bob and cy.").buttons == {}
    assert shop.paid(review) == [REFUND]


def test_a_press_is_answered_and_acted_on_while_slack_hangs(fleet, shop, slack):
    shop.open(slack.channel())
    review, message = shop.propose(), slack.message()
    fleet.await_deliveries(shop.name)
    slack.is_answering.clear()

    slack.press(message, "Approve", "UDEE")
    slack.press(message, "Approve", "UBOB")
    assert shop.paid(review) == [REFUND]
    until(
        "both requests to hang",
        lambda: {"chat.postEphemeral", "chat.update"} <= set(slack.calls),
    )
    assert (slack.messages, slack.ephemerals) == ([message], [])

    slack.is_answering.set()
    slack.message(saying="Approved by bob.")
    assert "needs the permission" in slack.told("UDEE")


def test_a_press_is_answered_while_its_decision_is_held_up(fleet, shop, slack):
    shop.open(slack.channel())
    review, message = shop.propose(), slack.message()
    with fleet.connect() as database:
        database.execute(
            "SELECT FROM tasks WHERE id = %s FOR UPDATE", [review["task_id"]]
        )
        slack.press(message, "Approve", "UBOB")
        assert shop.refunds == []
    assert shop.paid(review) == [REFUND]
