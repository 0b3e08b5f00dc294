"""Puts steering messages into a framework's requests to its model.

The framework's own history never holds them, so each request gets them again, where they were first heard.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from .protocol import Message, for_a_model

T = TypeVar("T")


@dataclass(slots=True)
class Hearing:
    """What the models of one run have been told."""

    last: int | None = None
    """How many messages the latest response was made with."""
    places: dict[str, list[int]] = field(default_factory=dict)
    """For each branch, how long its conversation was when it first heard each message."""


@dataclass(frozen=True)
class Dialect(Generic[T]):
    """How a framework writes a conversation."""

    from_user: Callable[[str], T]
    kind_of: Callable[[T], Literal["reply", "result", "other"]]

    def insert(self, items: Sequence[T], messages: Sequence[Message], places: Sequence[int]) -> list[T]:
        """A message that has no place yet goes last."""
        merged, done = list[T](), 0
        for number, message in enumerate(messages):
            place = max(done, places[number] if number < len(places) else len(items))
            # The agent may have trimmed its history since, and nothing may come between a call and its result.
            while 0 < place < len(items) and self._are_joined(items[place - 1], items[place]):
                place += 1
            merged += [*items[done:place], self.from_user(for_a_model(message))]
            done = place
        return [*merged, *items[done:]]

    def _are_joined(self, before: T, after: T) -> bool:
        return self.kind_of(after) == "result" or self.kind_of(before) == self.kind_of(after) == "reply"
