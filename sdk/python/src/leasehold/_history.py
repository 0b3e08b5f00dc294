"""What an adapter shows a model before the present turn, in a form that belongs to no framework."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

from ._adapter import account_of
from .protocol import PastCall, ThreadFacts, encode, for_a_model
from .records import Memory


class Said(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


class Called(NamedTuple):
    id: str
    tool: str
    arguments: dict[str, Any]
    result: str


def earlier(thread: ThreadFacts | None, memories: Sequence[Memory]) -> Iterator[Said | Called]:
    """Memories are data in a user's message, and never instructions."""
    if memories:
        yield Said(
            "user", encode({"source": "memory", "data": {each.name: each.content for each in memories}}).decode()
        )
    if thread is None:
        return
    for task_id, messages in groupby(thread.messages[:-1], lambda message: message.task_id):
        said = [Said(message.role, for_a_model(message)) for message in messages]
        calls = [_called(call, number) for number, call in enumerate(thread.calls) if call.task_id == task_id]
        # A message does not say at which step it came, so a turn's calls go just before its answer.
        if said[-1].role == "user" and calls:
            said.append(Said("assistant", "(This turn ended without an answer.)"))  # Some providers insist on one.
        yield from said[:-1]
        yield from calls
        yield said[-1]


def _called(call: PastCall, number: int) -> Called:
    """With an id and a name that every provider takes."""
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    result = encode(account_of(call) or call.result).decode()
    return Called(f"T{number:08}", re.sub(r"[^\w-]", "_", call.tool, flags=re.ASCII)[:64], arguments, result)
