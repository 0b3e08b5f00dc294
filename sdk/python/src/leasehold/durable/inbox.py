"""The messages that steer a durable function, and how many of them its code knows."""

from dataclasses import dataclass, field
from typing import Any

from ..protocol import Message

WITHDRAWN = "withdrawn"


@dataclass(slots=True)
class Inbox:
    """It changes only as the record is delivered, so it is the same at each point of a replay."""

    messages: list[Message] = field(default_factory=list)
    taken: int = 0
    shown: int = 0
    """These have been taken, or were on an exception."""

    def take(self, up_to: int) -> list[Message]:
        fresh = self.messages[self.taken : up_to]
        self.taken, self.shown = max(self.taken, up_to), max(self.shown, up_to)
        return fresh

    def show(self, since: int) -> list[Message]:
        self.shown = len(self.messages)
        return self.messages[since:]


def message_in(observation: dict[str, Any]) -> dict[str, Any] | None:
    """An inbound planner that has not asked for messages gets each as feedback."""
    if observation["type"] == "message":
        return {name: observation[name] for name in ("id", "content", "files", "at") if name in observation}
    if observation["type"] == "feedback" and observation["error"]["code"] == "message":
        return {"content": observation["error"]["message"], "at": observation.get("at")}
    return None


def withdrawal(kind: str) -> dict[str, Any]:
    """The outcome of a call or a child that was never proposed, and so has no id."""
    why = {"code": WITHDRAWN, "message": "the user sent a message before this was done"}
    if kind == "child":
        return {"task_id": "", "status": "cancelled", "reason": why}
    return {"call_id": "", "status": "cancelled", "error": {**why, "retryable": False}}
