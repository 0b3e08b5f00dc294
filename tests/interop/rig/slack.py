"""A stand-in for Slack. Slack's own SDK judges the blocks that it is sent, and signs the presses that it sends."""

import json
import threading
import time
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from production.rig.process import until
from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block
from slack_sdk.signature import SignatureVerifier

from .web import Reply, request, serve

TOKEN, SIGNING_SECRET, CHANNEL = (
    "xoxb-of-the-stand-in",
    "signing secret of the stand-in",
    "C0123ABCD",
)
MAX_BLOCKS = 50
# Slack does not document this one. Its users meet it at about 13,200.
MAX_CHARACTERS = 13_000


def _texts(value):
    """Every text object within it."""
    if isinstance(value, dict) and value.get("type") in ("plain_text", "mrkdwn"):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)


def _error_in(blocks):
    """The SDK drops what it does not know, so a block must also come out of it unchanged."""
    try:
        checked = [block and block.to_dict() for block in map(Block.parse, blocks)]
    except (SlackObjectFormationError, TypeError):
        return "invalid_blocks"
    if checked != blocks or len(blocks) > MAX_BLOCKS:
        return "invalid_blocks"
    if sum(len(text["text"]) for text in _texts(blocks)) > MAX_CHARACTERS:
        return "msg_blocks_too_long"
    return None


@dataclass(frozen=True)
class Message:
    ts: str
    fields: dict

    def texts(self, kind):
        return [
            text["text"]
            for text in _texts(self.fields["blocks"])
            if text["type"] == kind
        ]

    @property
    def shown(self):
        return "\n".join(self.texts("plain_text"))

    @property
    def arguments(self):
        sections = [
            block["text"]["text"]
            for block in self.fields["blocks"]
            if block["type"] == "section"
        ]
        first = next(
            index for index, text in enumerate(sections) if text.startswith("{")
        )
        return json.JSONDecoder().raw_decode("".join(sections[first:]))[0]

    @property
    def buttons(self):
        rows = [
            block["elements"]
            for block in self.fields["blocks"]
            if block["type"] == "actions"
        ]
        return {button["text"]["text"]: button for row in rows for button in row}


class Slack:
    def __init__(self, fleet, processes):
        self._fleet = fleet
        self.messages = []
        # Each as (user, text).
        self.ephemerals = []
        # The method of every request, noted as it arrives.
        self.calls = []
        # What was refused for its blocks. Leasehold must never add to it.
        self.invalid = []
        # The replies to the next requests, in place of the usual ones.
        self.failures = []
        self.is_answering = threading.Event()
        self.is_answering.set()
        self.url = serve(processes, self._answer) + "/api/"
        processes.callback(self.is_answering.set)

    def channel(self, *, has_buttons=True, **more):
        """Its definition."""
        slack = {
            "token": self._fleet.secret(TOKEN),
            "channel": CHANNEL,
            "base_url": self.url,
        }
        if has_buttons:
            slack["signing_secret"] = self._fleet.secret(SIGNING_SECRET)
        return {"slack": slack, **more}

    def message(self, index=0, saying=""):
        """That message, once it says so."""

        def found():
            return next(
                (it for it in self.messages[index : index + 1] if saying in it.shown),
                None,
            )

        return until(f"message {index} to say {saying!r}", found)

    def told(self, user):
        """The first thing that only this user was shown."""
        return until(
            f"a word to {user}",
            lambda: [text for to, text in self.ephemerals if to == user],
        )[0]

    def signed_press(self, message, label, user, *, secret=SIGNING_SECRET, age=0):
        """The body and headers of Slack's request."""
        button = message.buttons[label]
        payload = {
            "type": "block_actions",
            "team": {"id": "T0123ABCD", "domain": "acme"},
            "user": {"id": user, "username": "someone", "team_id": "T0123ABCD"},
            "channel": {"id": CHANNEL, "name": "finance"},
            "container": {
                "type": "message",
                "message_ts": message.ts,
                "channel_id": CHANNEL,
            },
            "message": {
                "type": "message",
                "ts": message.ts,
                "blocks": message.fields["blocks"],
            },
            "actions": [
                button | {"block_id": "a1B", "action_ts": f"{time.time():.6f}"}
            ],
        }
        body, timestamp = (
            urlencode({"payload": json.dumps(payload)}).encode(),
            str(int(time.time()) - age),
        )
        return body, {
            "content-type": "application/x-www-form-urlencoded",
            "x-slack-request-timestamp": timestamp,
            "x-slack-signature": SignatureVerifier(secret).generate_signature(
                timestamp=timestamp, body=body
            ),
        }

    def send(self, body, headers):
        """The status of Leasehold's answer."""
        return request(
            "POST", f"{self._fleet.url}/v1/slack/actions", body, headers
        ).status

    def press(self, message, label, user):
        assert self.send(*self.signed_press(message, label, user)) == 200

    def _answer(self, request):
        method, fields = request.path.removeprefix("/api/"), json.loads(request.body)
        self.calls.append(method)
        self.is_answering.wait()
        if self.failures:
            return self.failures.pop(0)
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return refusal("invalid_auth")
        if fields.get("channel") != CHANNEL:
            return refusal("channel_not_found")
        if error := _error_in(fields.get("blocks", [])):
            self.invalid.append((error, fields))
            return refusal(error)
        return self._perform(method, fields)

    def _perform(self, method, fields):
        match method:
            case "chat.postMessage":
                ts = f"1700000000.{len(self.messages):06}"
                self.messages.append(Message(ts, fields))
                return Reply.of({"ok": True, "channel": CHANNEL, "ts": ts})
            case "chat.update":
                for index, message in enumerate(self.messages):
                    if message.ts == fields.get("ts"):
                        self.messages[index] = replace(message, fields=fields)
                        return Reply.of(
                            {"ok": True, "channel": CHANNEL, "ts": message.ts}
                        )
                return refusal("message_not_found")
            case "chat.postEphemeral":
                self.ephemerals.append((fields["user"], fields["text"]))
                return Reply.of({"ok": True, "message_ts": "1700000001.000000"})
        return refusal("unknown_method")


def refusal(error):
    return Reply.of({"ok": False, "error": error})


def rate_limited(seconds):
    return Reply.of(
        {"ok": False, "error": "ratelimited"}, 429, {"Retry-After": str(seconds)}
    )
