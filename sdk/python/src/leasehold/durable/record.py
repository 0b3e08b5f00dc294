"""The entries that a durable function keeps in its task's log, and how they are matched to its code.

An entry is `{kind, name?, digest?, nth?, branch?}` with a `value` or an `error`. Entries stand in the order in which
the function was given them. Two kinds answer nothing that it asked for: `start` has the memories and the messages
with which it began, and `message` is one that came later.
"""

import dataclasses
import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

Entry = dict[str, Any]

# The kinds that the function gets without waiting.
INSTANT_KINDS = ("now", "uuid", "deadline")
UNASKED_KINDS = ("start", "message")

_sorted_json = json.JSONEncoder(sort_keys=True).encode

_NOUNS = {
    "step": "the step",
    "model": "the model request",
    "call": "a call of",
    "child": "a child of the agent",
    "signal": "a wait for the signal",
    "question": "a question",
    "sleep": "a sleep",
    "deadline": "a sleep or a timeout",
    "now": "ctx.now()",
    "uuid": "ctx.uuid()",
}


class Key(NamedTuple):
    """Names an operation whatever the order of parallel branches. `nth` counts those that are otherwise the same."""

    kind: str
    name: str
    digest: str
    nth: int

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(entry["kind"], entry.get("name", ""), entry.get("digest", ""), entry.get("nth", 0))

    def entry(self, in_branch: bool) -> Entry:
        """`in_branch` says that an asyncio task other than the function's own asked for it."""
        return {field: value for field, value in (*self._asdict().items(), ("branch", in_branch)) if value}

    def __str__(self) -> str:
        noun = _NOUNS.get(self.kind, self.kind)
        return f"{noun} `{self.name}`" if self.name else noun


def difference(position: int, recorded: Key, found: Key | str) -> str:
    if isinstance(found, Key):
        is_alike = found[:2] == recorded[:2] and found.digest != recorded.digest
        found = "has it with other arguments" if is_alike else f"has {found}"
    return f"the code no longer fits the task's record: entry {position + 1} is {recorded}, but the code {found}"


def digest(arguments: object) -> str:
    return hashlib.sha256(_sorted_json(_canonical(arguments, ())).encode()).hexdigest()[:16]


def _canonical(value: Any, parents: tuple[int, ...]) -> Any:
    """The same in every process. What JSON cannot hold, such as a client, counts only by the name of its type."""
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if id(value) in parents:
        return type(value).__name__
    parents = (*parents, id(value))
    if type(value) not in (dict, list, tuple):  # Most values are, and these checks are slow.
        value = _plain(value)
    if isinstance(value, (list, tuple)):
        return [_canonical(item, parents) for item in value]
    if isinstance(value, (dict, Mapping)):
        return {str(_canonical(key, parents)): _canonical(item, parents) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted((_canonical(item, parents) for item in value), key=repr)
    return to_jsonable_python(value, bytes_mode="hex", fallback=lambda unknown: type(unknown).__name__)


def _plain(value: Any) -> Any:
    """The fields of a model or a dataclass, the type's name for an iterator, and anything else as it is."""
    if isinstance(value, Iterator):  # Reading it would use it up.
        return type(value).__name__
    if isinstance(value, BaseModel):
        # A default may be a fresh id or the time. One that can be changed in place does count.
        given, changeable = value.model_fields_set, (list, dict, set, BaseModel)
        return {name: field for name, field in value if name in given or isinstance(field, changeable)}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return value
