"""Escalation, and the alerts that a channel asks for with `events`."""

from .rig.mail import Mailbox, text_of
from .rig.shop import REFUND


def escalate_to_mail(shop, slack, mailbox):
    """Gives the name of the channel that is told after an hour."""
    oncall = f"{shop.name}_oncall"
    steps = [{"after": "1h", "notify": [oncall]}]
    shop.open(
        slack.channel(), escalate=steps, more={"channels": {oncall: mailbox.channel()}}
    )
    return oncall


def test_a_review_that_stays_open_escalates(fleet, team, shop, slack, processes):
    mailbox = Mailbox(fleet, processes)
    oncall = escalate_to_mail(shop, slack, mailbox)
    review = shop.propose()
    slack.message()
    ((tries, wait),) = fleet.deliveries(oncall)
    assert tries == 0 and 3000 < wait <= 3600

    fleet.skip_waits(oncall)
    assert mailbox.mail()["subject"].startswith("Still open. Approval needed")
    assert review["url"] in text_of(mailbox.mail())
    team.decide("bob", review, "approve")
    assert "Approved by bob." in text_of(mailbox.mail(1))


def test_a_review_that_was_decided_in_time_does_not_escalate(
    fleet, team, shop, slack, processes
):
    mailbox = Mailbox(fleet, processes)
    oncall = escalate_to_mail(shop, slack, mailbox)
    team.decide("bob", shop.propose(), "reject")
    fleet.skip_waits(oncall)
    fleet.await_deliveries(oncall)
    assert mailbox.mails == []


def test_a_reminder_in_slack_is_updated_together_with_the_first_message(
    fleet, team, shop, slack
):
    shop.open(slack.channel(), escalate=[{"after": "1h", "notify": [shop.name]}])
    team.call("root", "PUT", f"{team.path_of('bob')}/slack", {"id": "UBOB"})
    review = shop.propose()
    slack.message()
    fleet.skip_waits(shop.name)

    slack.press(slack.message(1, saying="Still open."), "Approve", "UBOB")
    assert [
        slack.message(index, saying="Approved by bob.").buttons for index in (0, 1)
    ] == [{}, {}]
    assert shop.paid(review) == [REFUND]


def test_a_dead_letter_is_announced_and_an_approval_is_not(fleet, team, shop, slack):
    shop.open(slack.channel(events=["dead_letter"]), notify=[])
    shop.is_planner_down = True
    dead = shop.propose()
    message = slack.message(saying=f"Dead letter: a task of {shop.name}")
    assert dead["url"] in message.texts("mrkdwn")[0]
    assert message.buttons == {}

    shop.is_planner_down = False
    team.decide("bob", dead, "retry")
    slack.message(saying='bob decided "retry"')
    assert team.open_review(dead["task_id"])["kind"] == "approval"
    fleet.await_deliveries(shop.name)
    assert len(slack.messages) == 1


def test_a_failed_schedule_is_announced(fleet, team, shop, slack):
    agent = f"{shop.name}_nightly"
    failing = {"planner": {"workflow": [{"finish": "${{ input.missing }}"}]}}
    schedule = {
        "cron": "0 0 1 1 *",
        "tenant": team.tenant,
        "user": "ada",
        "agent": agent,
    }
    more = {"agents": {agent: failing}, "schedules": {agent: schedule}}
    shop.open(slack.channel(events=["schedule.failed"]), more=more)
    task = team.call("root", "POST", f"/v1/schedules/{agent}/run", {})["id"]

    message = slack.message(saying=f"The schedule {agent} failed")
    assert "missing" in message.shown
    assert message.texts("mrkdwn") == [
        f"<{fleet.url}/console/tasks/{task}|Open it in Leasehold>"
    ]
