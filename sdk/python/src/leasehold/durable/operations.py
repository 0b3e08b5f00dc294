"""What a durable function waits for, and the one action that Leasehold is asked to take for it next."""

import asyncio
import contextvars
import math
from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from ..protocol import Spent, encode
from .inbox import withdrawal
from .record import Entry, Key

_BATCHES = {"call": ("call_tools", "calls", 128), "child": ("spawn", "children", 1000)}
# An action may have 1 MiB.
_BATCH_BYTES = 1000 << 10


@dataclass(slots=True)
class Work:
    """A step's function. It gives the value to record, and what it used."""

    run: Callable[[], Awaitable[tuple[Any, Spent | None]]]
    variables: contextvars.Context
    task: asyncio.Task[None] | None = None


@dataclass(slots=True)
class Operation:
    key: Key
    in_branch: bool
    result: asyncio.Future[Entry]
    work: Work | None = None
    request: Any = None
    """Its part of an action, as JSON values."""
    deadline: float | None = None
    heard: int = 0
    """How many messages the code that asked for it had been shown."""

    def entry(self, **outcome: Any) -> Entry:
        return {**self.key.entry(self.in_branch), **outcome}


def overtaken(pending: Iterable[Operation], messages: int, reads: Collection[str]) -> list[Operation]:
    """The writes that were asked for in ignorance of a message. A child counts as one, since it may write."""
    return [
        each
        for each in pending
        if each.heard < messages
        and (each.key.kind == "child" or (each.key.kind == "call" and each.key.name not in reads))
    ]


def next_action(pending: Iterable[Operation], now: float) -> tuple[dict[str, Any], list[Operation]]:
    """The action, and the operations that it is for. What ends soonest goes first: calls, children, and then waits."""
    by_kind: dict[str, list[Operation]] = {}
    for operation in pending:
        by_kind.setdefault(operation.key.kind, []).append(operation)
    for kind, (action, field, limit) in _BATCHES.items():
        if batch := _fitting(by_kind.get(kind, [])[:limit]):
            return {"type": action, field: [operation.request for operation in batch]}, batch
    if questions := by_kind.get("question"):
        return {"type": "ask_user", **questions[0].request}, questions[:1]
    signals = by_kind.get("signal", [])[:1]
    timers = [(each.deadline, each) for each in signals + by_kind.get("sleep", []) if each.deadline is not None]
    deadline, timer = min(timers, key=lambda pair: pair[0], default=(None, None))
    # A duration, so that it does not matter whether the app's clock agrees with Leasehold's.
    span = None if deadline is None else f"{max(math.ceil((deadline - now) * 1000), 1)}ms"
    timed = [timer] if timer else []
    if signals:
        return {"type": "wait_signal", "name": signals[0].key.name, "timeout": span}, signals + timed
    return {"type": "sleep", "duration": span}, timed


def _fitting(operations: list[Operation]) -> list[Operation]:
    size = 0
    for count, operation in enumerate(operations):
        size += len(encode(operation.request))
        if count and size > _BATCH_BYTES:
            return operations[:count]
    return operations


def results(awaited: list[Entry], observations: list[dict[str, Any]]) -> list[Entry]:
    """The entries for what came of the action that `next_action` gave for these operations."""
    if not awaited:
        return []
    if awaited[0].get("withdrawn"):
        return [{**entry, "value": withdrawal(entry["kind"])} for entry in awaited]
    kind = awaited[0]["kind"]
    if kind == "sleep":
        return awaited
    seen = [each for each in observations if each["type"] == ("answer" if kind == "question" else kind)]
    if kind == "signal":
        (signal,) = seen
        # The time that ran out may have been a sleep's, and then the wait for the signal goes on.
        return [
            {**awaited[-1], "timed_out": True} if signal["timed_out"] else {**awaited[0], "value": signal["payload"]}
        ]
    values = [each["answer"] if kind == "question" else _essentials(each) for each in seen]
    return [{**entry, "value": value} for entry, value in zip(awaited, values, strict=True)]


def _essentials(observation: dict[str, Any]) -> dict[str, Any]:
    """Without what the code knows already, and what is unset."""
    known = ("type", "tool") if observation.get("revised") else ("type", "tool", "arguments")
    return {
        field: value
        for field, value in observation.items()
        if field not in known and (field in ("result", "output") or (value is not None and value is not False))
    }
