"""Slack's own client takes the stand-in for Slack, and the stand-in refuses what Slack's models refuse."""

import pytest
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler
from slack_sdk.models.blocks import SectionBlock

from .rig.slack import CHANNEL, TOKEN, rate_limited


def client_of(slack, token=TOKEN):
    client = WebClient(
        token, base_url=slack.url, retry_handlers=[RateLimitErrorRetryHandler()]
    )
    client.proxy = None  # It would take one from the environment.
    return client


def section(text):
    return {"type": "section", "text": {"type": "plain_text", "text": text}}


def test_slacks_client_posts_updates_and_waits_out_a_rate_limit(slack):
    client = client_of(slack)
    slack.failures.append(rate_limited(0))
    posted = client.chat_postMessage(
        channel=CHANNEL, text="a", blocks=[SectionBlock(text="first")]
    )
    client.chat_update(
        channel=posted["channel"], ts=posted["ts"], text="b", blocks=[section("second")]
    )
    client.chat_postEphemeral(channel=CHANNEL, user="UBOB", text="only for you")

    assert slack.calls == ["chat.postMessage"] * 2 + [
        "chat.update",
        "chat.postEphemeral",
    ]
    assert [message.shown for message in slack.messages] == ["second"]
    assert slack.told("UBOB") == "only for you"


def test_slacks_client_reads_its_refusals(slack):
    for token, blocks, error in [
        ("xoxb-other", [section("a")], "invalid_auth"),
        (TOKEN, [section("a" * 3001)], "invalid_blocks"),
        (TOKEN, [section("a") | {"colour": "red"}], "invalid_blocks"),
        (TOKEN, [{"type": "banner"}], "invalid_blocks"),
        (TOKEN, [section("a" * 3000)] * 5, "msg_blocks_too_long"),
    ]:
        with pytest.raises(SlackApiError) as refused:
            client_of(slack, token).chat_postMessage(
                channel=CHANNEL, text="a", blocks=blocks
            )
        assert refused.value.response["error"] == error
    assert slack.messages == []
    slack.invalid.clear()
