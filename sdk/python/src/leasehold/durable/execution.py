"""Turns a running durable function into the decisions of a planner."""

import secrets
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from ..errors import OperationFailed, ReplayMismatch, UsageError
from ..protocol import Fail, Finish, Handoff, Refuse, Spent, encode
from .faults import explain
from .function import DurableFunction
from .inbox import message_in
from .operations import results
from .record import Entry
from .run import Unsaved


class Execution:
    """A decision's `state` has a fresh `token`, the operations that it `awaits`, and how many texts were `emitted`."""

    def __init__(self, function: DurableFunction, request: dict[str, Any], clock: Callable[[], float]) -> None:
        state = request["state"]
        if request["step"] > 1 and not (isinstance(state, dict) and "token" in state):
            raise ReplayMismatch("the task was begun by a planner that is not a durable function")
        self.token: str | None = None
        """That of the last decision."""
        self.size = len(encode([request.get("thread"), request.get("memories")]))
        """About how many bytes the function has been given."""
        self.has_ended = False
        self._context = function.start(request, clock, (state or {}).get("emitted", 0))
        self._run = self._context._run
        self.speech = self._run.speech
        self._reads: set[str] = set()
        self._log_length = 0

    async def catch_up(self, request: dict[str, Any]) -> None:
        """Gives the function what the request has, and it has not seen."""
        log = request["log"][self._log_length - request.get("log_start", 0) :]
        self._log_length += len(log)
        self.size += len(encode(log))
        self._reads = {tool["name"] for tool in request.get("tools", ()) if tool["risk"] < "R2"}
        await self._run.replay(log, _news(request))

    async def decide(self) -> bytes:
        """Raises `StepCrashed`, after which it may be called again, or else what ended the function."""
        action: object
        if advanced := await self._run.advance(self._reads):
            action, awaited = advanced
        else:
            action, awaited, self.has_ended = self._ending(), [], True
        unsaved, self._run.unsaved = self._run.unsaved, Unsaved()
        self._log_length += len(unsaved.entries)
        self.token = secrets.token_urlsafe(12)
        emitted = max(self._context._emitted, self._context._emitted_before)
        state = {"token": self.token, "awaits": awaited, "emitted": emitted}
        fields = {
            "action": action,
            "state": {name: value for name, value in state.items() if value},
            "log_from": self._log_length,
            "summary": self.speech.end() or None,
            "usage": _total(unsaved.usage),
        }
        try:
            head = encode({name: value for name, value in fields.items() if value is not None})
        except ValueError as error:
            raise UsageError(f"the function's output cannot be written as JSON: {error}") from None
        decision = b'%s,"log_append":[%s]}' % (head[:-1], b",".join(unsaved.entries))
        self.size += len(decision)
        return decision

    def close(self) -> None:
        self._run.close()

    def _ending(self) -> object:
        try:
            output = self._run.output()
        except (OperationFailed, BaseExceptionGroup) as error:
            return Fail(explain(error, with_type=False))
        return output if isinstance(output, Fail | Refuse | Handoff) else Finish(output)


def _news(request: dict[str, Any]) -> list[Entry]:
    """Messages go first, so that the code has them when it learns that a call was withdrawn."""
    messages = [message for seen in request["observations"] if (message := message_in(seen))]
    if request["step"] == 1:
        # Memories can change at any time, so a replay needs the ones that the function began with.
        memories = request.get("memories") or []
        return [{"kind": "start", "memories": memories, "messages": messages}] if memories or messages else []
    outcomes = results(request["state"].get("awaits", []), request["observations"])
    return [{"kind": "message", "value": message} for message in messages] + outcomes


def _total(usage: list[Spent]) -> Spent | None:
    if not usage:
        return None
    costs = [spent.cost for spent in usage if spent.cost is not None]
    # Leasehold's amounts have at most 28 digits.
    cost = round(sum(costs, Decimal()), 12) if len(costs) == len(usage) else None
    return Spent(sum(spent.input_tokens for spent in usage), sum(spent.output_tokens for spent in usage), cost)
