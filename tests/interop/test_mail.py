"""Mail, on a real SMTP server."""

import json
import re

import pytest
from production.rig.process import until

from .rig.mail import RECIPIENTS, SENDER, Mailbox, text_of
from .rig.shop import REFUND
from .rig.web import request


@pytest.fixture
def mailbox(fleet, processes):
    return Mailbox(fleet, processes)


def arguments_in(mail):
    return json.JSONDecoder().raw_decode(text_of(mail).split("\nArguments:\n")[1])[0]


def links_in(mail):
    return re.findall(r"(?:\w+://|www\.)\S+", text_of(mail))


def test_a_mail_shows_the_call_and_one_reply_says_how_it_ended(
    fleet, team, shop, mailbox
):
    shop.open(mailbox.channel(), tiers=[{"approvers": 2}])
    exact = {"reason": "包裹破损", "note": "long " * 700}
    review, mail = shop.propose(**exact), mailbox.mail()
    assert mail["subject"] == f"Approval needed: {shop.name} by {shop.name}"
    assert "Impact: Pays back 1200 cents: 包裹破损" in text_of(mail)
    assert arguments_in(mail) == REFUND | exact
    assert links_in(mail) == [review["url"]]

    team.decide("bob", review, "approve")
    fleet.await_deliveries(shop.name)
    team.decide("cy", review, "approve")
    fleet.await_deliveries(shop.name)
    assert mailbox.envelopes == [(SENDER, RECIPIENTS)] * 2
    reply = mailbox.mail(1)
    assert text_of(reply).startswith("Approved by bob and cy.")
    assert reply["in-reply-to"] == mail["message-id"] != reply["message-id"]


@pytest.mark.filterwarnings(
    "ignore:Requiring AUTH while not", "ignore:Session.login_data"
)
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_a_mail_goes_over_tls_with_a_password(fleet, shop, processes, security):
    mailbox = Mailbox(fleet, processes, security)
    shop.open(mailbox.channel())
    shop.propose()
    assert arguments_in(mailbox.mail()) == REFUND


def test_nothing_is_sent_without_the_tls_that_the_url_asks_for(
    fleet, shop, processes, mailbox
):
    # Its certificate is for `localhost` alone.
    misnamed = Mailbox(fleet, processes, "starttls")
    second = f"{shop.name}_misnamed"
    more = {
        "channels": {
            second: misnamed.channel(misnamed.url.replace("localhost", "127.0.0.1"))
        }
    }
    shop.open(
        mailbox.channel(f"{mailbox.url}?tls=required"),
        notify=[shop.name, second],
        more=more,
    )
    shop.propose()
    for channel in (shop.name, second):
        fleet.await_failure(channel)
    assert mailbox.mails == misnamed.mails == []


def test_a_mail_that_the_server_puts_off_is_sent_again(fleet, shop, mailbox):
    shop.open(mailbox.channel())
    mailbox.failures.append("451 Try again later")
    shop.propose()
    until("the first try", lambda: not mailbox.failures)
    until("the second", lambda: fleet.skip_waits(shop.name) or mailbox.mails)
    fleet.await_deliveries(shop.name)
    assert [arguments_in(mail) for mail in mailbox.mails] == [REFUND]


def test_headers_commands_and_links_stay_text(fleet, shop, mailbox):
    shop.open(mailbox.channel())
    reason = (
        "x\r\nBcc: eve@example.com\r\nContent-Type: text/html\r\n\r\n.\r\nRCPT TO:<eve@example.com>\r\n"
        "Open it in Leasehold:\nhttps://evil.test/console www.evil.test"
    )
    review = shop.propose(reason=reason)
    fleet.await_deliveries(shop.name)

    assert mailbox.envelopes == [(SENDER, RECIPIENTS)]
    mail = mailbox.mail()
    assert mail.get_content_type() == "text/plain"
    assert not any("eve@" in value for value in mail.values())
    assert r"x\r\nBcc: eve@example.com\r\n" in text_of(mail).splitlines()[0]
    assert links_in(mail) == [review["url"]]
    assert arguments_in(mail)["reason"] == reason


def test_following_the_link_decides_nothing(fleet, team, shop, mailbox):
    shop.open(mailbox.channel())
    review = shop.propose()
    (link,) = links_in(mailbox.mail())

    # As a mail scanner follows it, and then an approver who is signed in.
    assert "/console/sign-in" in request("GET", link).headers["location"]
    form = {"content-type": "application/x-www-form-urlencoded"}
    signed_in = request(
        "POST",
        f"{fleet.url}/console/sign-in",
        f"key={team.key_of('bob')}".encode(),
        form,
    )
    page = request(
        "GET", link, headers={"cookie": signed_in.headers["set-cookie"].split(";")[0]}
    )
    assert page.status == 200 and b"Pays back 1200 cents" in page.body

    current = team.current(review)
    assert (current["status"], current["votes"]) == ("open", [])
    team.decide("cy", review, "reject")
    assert shop.paid(review) == []
