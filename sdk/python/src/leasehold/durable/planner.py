"""Answers a planner's requests for an app's durable functions, and keeps each running while its task comes back."""

import asyncio
import time
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from .._serving import Reply, dead_letter, listener, logger, problem
from ..errors import ReplayMismatch, RetryLater
from ..protocol import Fail, encode_decision
from .execution import Execution
from .faults import StepCrashed, explain, where
from .function import DurableFunction
from .inbox import message_in

# A function that is no longer kept is replayed when its task comes back.
MAX_KEPT = 10_000
MAX_KEPT_BYTES = 128 << 20
IDLE_SECONDS = 300.0


@dataclass(slots=True)
class _Kept:
    execution: Execution | None
    """None once the function has ended."""
    asked: tuple[int, str | None, int]
    """The last request's step, its token and how many observations it had. A message adds one to the same step."""
    reply: asyncio.Task[Reply] | None = None
    waiters: int = 0
    size: int = 0
    used_at: float = 0


class DurablePlanner:
    def __init__(self) -> None:
        self._kept: OrderedDict[str, _Kept] = OrderedDict()
        """By task, with the least recently used first."""
        self._size = 0
        self._timer: asyncio.TimerHandle | None = None

    async def decide(self, function: DurableFunction, request: dict[str, Any]) -> Reply:
        task_id, state, observations = request["task"]["id"], request["state"], request["observations"]
        complaints = (seen["error"] for seen in observations if seen["type"] == "feedback" and not message_in(seen))
        if feedback := next(complaints, None):
            # The same code would only do the same again.
            self._drop(task_id)
            reason = f"Leasehold refused what the durable function did: {feedback['message']} ({feedback['code']})"
            return Reply(200, encode_decision(Fail(reason)))
        step, token = request["step"], state.get("token") if isinstance(state, dict) else None
        asked, speak = (step, token, len(observations)), listener.get()
        kept = self._kept.get(task_id)
        if kept and kept.reply and kept.asked == asked:
            # The decision was not committed, or is still under way. Only a step that crashed is run again.
            if kept.reply.done() and kept.reply.result().status != 200:
                kept.reply = asyncio.create_task(self._turn(task_id, kept, None))
            elif kept.reply.done() and speak:
                speak(from_json(kept.reply.result().body).get("summary", ""))
        else:
            # Another process may have decided that step, so only the token shows that the function is up to date.
            if not (kept and kept.execution and token and (kept.asked[0] + 1, kept.execution.token) == (step, token)):
                if request.get("log_start"):
                    return problem(409, "the planner needs the whole log")
                self._drop(task_id)
                try:
                    kept = self._kept[task_id] = _Kept(Execution(function, request, time.time), asked)
                except ReplayMismatch as mismatch:
                    return dead_letter("replay_mismatch", str(mismatch))
            kept.asked, kept.reply = asked, asyncio.create_task(self._turn(task_id, kept, request))
        if kept.execution and not kept.reply.done():
            kept.execution.speech.listen(speak)
        return await self._wait(task_id, kept, kept.reply)

    async def _wait(self, task_id: str, kept: _Kept, reply: asyncio.Task[Reply]) -> Reply:
        kept.waiters += 1
        try:
            await asyncio.wait([reply])  # If the request is cancelled, the steps go on, and the next one joins them.
            return problem(503, "the durable function was abandoned") if reply.cancelled() else reply.result()
        finally:
            kept.waiters -= 1
            if self._kept.get(task_id) is kept:
                self._touch(task_id, kept)
                self._evict()

    async def _turn(self, task_id: str, kept: _Kept, request: dict[str, Any] | None) -> Reply:
        execution = kept.execution
        assert execution is not None
        try:
            if request:
                await execution.catch_up(request)
            decision = await execution.decide()
        except StepCrashed as crash:
            return _retry(crash, task_id)
        except ReplayMismatch as mismatch:
            logger.error("the task %s cannot go on: %s", task_id, mismatch)
            reply = dead_letter("replay_mismatch", str(mismatch))
        except asyncio.CancelledError:
            raise
        except BaseException as error:
            logger.exception("the durable function of the task %s has a bug", task_id)
            reply = dead_letter("planner_error", explain(error, with_type=True))
        else:
            size = len(decision) if execution.has_ended else execution.size
            self._size, kept.size = self._size + size - kept.size, size
            if execution.has_ended:
                execution.close()
                kept.execution = None
            return Reply(200, decision)
        kept.reply = None
        self._drop(task_id)
        return reply

    def abandon_all(self) -> None:
        for task_id in [*self._kept]:
            self._drop(task_id)
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _touch(self, task_id: str, kept: _Kept) -> None:
        kept.used_at = time.monotonic()
        self._kept.move_to_end(task_id)

    def _drop(self, task_id: str) -> None:
        if kept := self._kept.pop(task_id, None):
            self._size -= kept.size
            if kept.execution:
                kept.execution.close()
            if kept.reply:
                kept.reply.cancel()

    def _evict(self) -> None:
        for _ in range(len(self._kept)):
            task_id, kept = next(iter(self._kept.items()))
            is_idle = time.monotonic() - kept.used_at > IDLE_SECONDS
            if kept.waiters:
                self._touch(task_id, kept)
            elif is_idle or len(self._kept) > MAX_KEPT or self._size > MAX_KEPT_BYTES:
                self._drop(task_id)
            else:
                break
        if self._kept and self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(IDLE_SECONDS / 10, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        self._evict()


def _retry(crash: StepCrashed, task_id: str) -> Reply:
    error = crash.error
    if isinstance(error, RetryLater):
        return problem(429, error, error.seconds)
    # The reply is stored, and the exception's text may quote a key, so that stays in the log.
    logger.error("%s failed for the task %s", crash.key, task_id, exc_info=error)
    return problem(500, f"{crash.key} raised {type(error).__name__}{where(error)}; the app's log has the cause")
