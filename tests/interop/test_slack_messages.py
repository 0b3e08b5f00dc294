"""What a Slack channel is shown, and how that is kept true."""

from production.rig.process import until

from .rig.shop import REFUND
from .rig.slack import rate_limited, refusal


def test_a_message_shows_the_call_and_is_updated_when_its_review_closes(
    fleet, team, shop, slack
):
    shop.open(slack.channel())
    exact = {"reason": "包裹破损", "id": 2**63 - 1, "lines": [{"note": "long " * 700}]}
    review = shop.propose(**exact)
    message = slack.message()
    assert "Impact: Pays back 1200 cents: 包裹破损" in message.shown
    assert message.arguments == REFUND | exact
    assert review["url"] == f"{fleet.url}/console/reviews/{review['id']}"
    assert message.texts("mrkdwn") == [f"<{review['url']}|Open it in Leasehold>"]
    assert list(message.buttons) == ["Approve", "Reject"]

    team.decide("bob", review, "approve")
    closed = slack.message(saying="Approved by bob.")
    assert (closed.buttons, closed.arguments) == ({}, REFUND | exact)
    fleet.await_deliveries(shop.name)
    assert len(slack.messages) == 1


def test_a_message_shows_what_is_used_of_an_allowance(team, shop, slack):
    allowance = {shop.name: {"max": 2000, "window": "1d", "over": "review"}}
    draws = {shop.name: {"amount": "args.cents", "key": "args.order"}}
    shop.open(slack.channel(), tool={"draws": draws}, more={"allowances": allowance})
    first = shop.propose()
    slack.message(saying="this takes 1200, and 0 of 2000")
    team.decide("bob", first, "approve")
    assert shop.paid(first) == [REFUND]

    shop.propose()
    assert (
        "1200 of 2000 in 1d is used. Approving it allows 400 beyond"
        in slack.message(1).shown
    )


def test_the_message_of_a_cancelled_task_loses_its_buttons(team, shop, slack):
    shop.open(slack.channel())
    review = shop.propose()
    assert slack.message().buttons
    team.call("ada", "POST", f"/v1/tasks/{review['task_id']}/cancel", {})
    assert slack.message(saying="it was withdrawn").buttons == {}


def test_mentions_and_links_stay_text(shop, slack):
    shop.open(slack.channel())
    reason = "<!channel> @channel <@UBOB> <https://evil.test|Open it in Leasehold> *now* :x:\nWhy: \u202eforged"
    review = shop.propose(reason=reason)
    message = slack.message()

    assert "<!channel> @channel <@UBOB>" in message.shown
    # Slack reads markup in these two, and makes a link of a URL even in plain text.
    assert message.texts("mrkdwn") == [f"<{review['url']}|Open it in Leasehold>"]
    assert message.fields["text"] == f"Approval needed: {shop.name} by {shop.name}"
    assert "evil.test" in message.shown and "https://evil.test" not in message.shown
    assert r"\nWhy: \u{202e}forged" in message.shown
    assert message.shown.count("\nWhy: ") == 1


def test_what_is_not_shown_in_full_has_no_buttons(shop, slack):
    shop.open(slack.channel())
    # The impact repeats the reason, so the last is too long only in all.
    for index, arguments in enumerate(
        [{"note": "n" * 20_000}, {"reason": "r" * 40_000}, {"reason": "r" * 11_000}]
    ):
        review = shop.propose(**arguments)
        until("a post", lambda index=index: slack.messages[index:] or slack.invalid)
        assert [error for error, _ in slack.invalid] == []
        message = slack.message(index)
        assert "too long to show here" in message.shown
        assert message.buttons == {}
        assert review["url"] in message.texts("mrkdwn")[0]


def test_a_channel_without_a_signing_secret_has_no_buttons(shop, slack):
    shop.open(slack.channel(has_buttons=False))
    shop.propose()
    assert (slack.message().arguments, slack.message().buttons) == (REFUND, {})


def test_a_channel_hears_nothing_of_another_tenant(fleet, shop, slack):
    shop.open(slack.channel(events=["approval"]))
    other = fleet.new_team()
    other.open_review(other.submit(shop.name, REFUND | {"order": "theirs"}))
    shop.propose()
    fleet.await_deliveries(shop.name)
    assert [message.arguments for message in slack.messages] == [REFUND]


def await_wait(fleet, shop, tries, seconds):
    """Until the one delivery has failed so many times, and its next try is further off than that."""

    def is_waiting():
        return [
            made for made, wait in fleet.deliveries(shop.name) if wait > seconds
        ] == [tries]

    until(f"try {tries} to be put off", is_waiting)


def test_a_rate_limit_puts_the_next_try_off_for_as_long_as_slack_asks(
    fleet, shop, slack
):
    shop.open(slack.channel())
    slack.failures.append(rate_limited(600))
    shop.propose()
    await_wait(fleet, shop, tries=1, seconds=500)
    assert slack.messages == []

    fleet.skip_waits(shop.name)
    fleet.await_deliveries(shop.name)
    assert [message.arguments for message in slack.messages] == [REFUND]


def test_a_refusal_with_the_status_200_is_retried_and_ends_as_a_dead_letter(
    fleet, team, shop, slack
):
    shop.open(slack.channel())
    slack.failures += [refusal("not_in_channel")] * 12
    approval = shop.propose()

    def dead_letters():
        fleet.skip_waits(shop.name)
        return team.call("root", "GET", "/v1/reviews?kind=dead_letter")["items"]

    (dead,) = until("a dead letter", dead_letters)
    assert "not_in_channel" in dead["reason"]["message"]
    assert (len(slack.calls), slack.messages) == (12, [])
    assert team.current(approval)["status"] == "open"

    team.decide("bob", dead, "retry")
    assert slack.message().arguments == REFUND


def test_a_message_that_someone_deleted_is_not_retried(fleet, team, shop, slack):
    shop.open(slack.channel())
    review = shop.propose()
    fleet.await_deliveries(shop.name)
    slack.messages.clear()
    team.decide("bob", review, "reject")
    fleet.await_deliveries(shop.name)
    assert slack.calls == ["chat.postMessage", "chat.update"]
