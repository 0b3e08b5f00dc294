"""One execution of a durable function, which is given its results one at a time and in a recorded order.

Between two results the function runs until all its branches wait. A replay does the same with the entries of the log,
so parallel branches interleave as they did the first time.
"""

import asyncio
import contextvars
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json

from .._guard import caller
from ..errors import OperationFailed, ReplayMismatch, ToolError, UsageError
from ..protocol import Message, Spent, encode
from ..records import Memory
from .faults import StepCrashed, leaves
from .inbox import Inbox
from .operations import Operation, Work, next_action, overtaken
from .record import INSTANT_KINDS, UNASKED_KINDS, Entry, Key, difference
from .speech import Speech

# asyncio cannot say when every branch waits, so the function is given this many turns of the event loop in which it
# asks for nothing new. A call that comes later only misses its batch.
_QUIET_TURNS, _QUIET_TURNS_WITH_BRANCHES = 3, 40
# How long a replay waits for a branch that may be busy in a thread, before it says that the code has changed.
PATIENCE_SECONDS = 5.0
# How long a step's result waits for steps that run beside it, so that they can share a commit.
_LINGER_SECONDS = 1.0

_CONTINUE: tuple[dict[str, Any], list[Entry]] = ({"type": "continue"}, [])

_running_step: contextvars.ContextVar[Work | None] = contextvars.ContextVar("leasehold_step", default=None)


@dataclass(slots=True)
class Unsaved:
    """What the next decision is to commit."""

    entries: list[bytes] = field(default_factory=list)
    has_steps: bool = False
    usage: list[Spent] = field(default_factory=list)


class Run:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = clock
        self.loop = asyncio.get_running_loop()
        self.unsaved = Unsaved()
        self.speech, self.inbox = Speech(), Inbox()
        self.memories: list[Memory] = []
        self.is_closed = False
        self._main: asyncio.Task[Any]
        self._pending: dict[Key, Operation] = {}
        self._counts: Counter[tuple[str, str, str]] = Counter()
        self._recorded_values: dict[Key, Any] = {}
        self._expected: deque[tuple[int, Key]] = deque()
        """In a replay, the entries that are still to come."""
        self._finished: deque[tuple[bytes, Spent | None]] = deque()
        self._crashed: list[tuple[Work, StepCrashed]] = []
        self._fault: BaseException | None = None
        self._has_branches = False
        self._is_settled = False
        """The function has neither been given nor asked for anything since it last came to wait."""
        self._has_record, self._changed = asyncio.Event(), asyncio.Event()

    def start(self, main: Callable[[], Awaitable[Any]]) -> None:
        async def once_the_record_is_known() -> Any:
            await self._has_record.wait()
            return await main()

        self._main = asyncio.create_task(once_the_record_is_known())
        self._main.add_done_callback(self._on_end)

    def _on_end(self, main: asyncio.Task[Any]) -> None:
        if not main.cancelled():
            main.exception()  # Or asyncio would log it if the run has been abandoned.
        self._changed.set()

    def close(self) -> None:
        """Abandons the function. From now on, whatever it awaits from its context is cancelled."""
        self.is_closed = True
        self.speech.end()
        self._main.cancel()
        for operation in self._pending.values():
            operation.result.cancel()

    def abort(self, error: BaseException) -> None:
        """Ends the run with this error, whatever the code catches."""
        self._fault = self._fault or error
        self.loop.call_soon_threadsafe(self._changed.set)

    # What the function calls, through its context.

    def emit(self, text: str) -> None:
        if asyncio._get_running_loop() is self.loop:
            self.speech.add(_running_step.get(), text)
        elif not self.is_closed:
            self.loop.call_soon_threadsafe(self.speech.add, _running_step.get(), text)

    def check_caller(self) -> None:
        if caller.get() == "step":
            raise UsageError("a step cannot use `ctx`, because a replay skips the step's function")
        if asyncio._get_running_loop() is not self.loop:
            raise UsageError("`ctx` and an app's tools cannot be used from another thread")

    def _new_key(self, kind: str, name: str, digest: str) -> tuple[Key, bool]:
        self.check_caller()
        in_branch = asyncio.current_task() is not self._main
        self._has_branches |= in_branch
        self._counts[kind, name, digest] += 1
        self._note_activity()
        return Key(kind, name, digest, self._counts[kind, name, digest] - 1), in_branch

    def value(self, kind: str, digest: str, make: Callable[[int], Any]) -> Any:
        """The recorded value, or else a new one, which is committed with the next decision."""
        key, in_branch = self._new_key(kind, "", digest)
        if key in self._recorded_values:
            return self._recorded_values.pop(key)
        missing = next(((at, each) for at, each in self._expected if not self._was_asked(each)), None)
        if missing and not self._has_branches:
            self.abort(ReplayMismatch(difference(*missing, key)))
        value = make(key.nth)
        self.unsaved.entries.append(encode({**key.entry(in_branch), "value": value}))
        return value

    async def perform(
        self,
        kind: str,
        name: str,
        digest: str,
        *,
        run: Callable[[], Awaitable[tuple[Any, Spent | None]]] | None = None,
        request: Any = None,
        deadline: float | None = None,
        heard: int = 0,
    ) -> Entry:
        """Waits for the entry of a step that `run` carries out, or of a request to Leasehold."""
        if self.is_closed:
            await asyncio.sleep(0)  # Code that catches everything in a loop must not stop the event loop.
            raise asyncio.CancelledError
        key, in_branch = self._new_key(kind, name, digest)
        work = Work(run, contextvars.copy_context()) if run else None
        operation = Operation(key, in_branch, self.loop.create_future(), work, request, deadline, heard)
        self._pending[key] = operation
        try:
            return await operation.result
        finally:
            del self._pending[key]
            self._note_activity()
            if work and work.task:
                work.task.cancel()

    # What the planner calls.

    async def replay(self, log: list[Entry], news: list[Entry]) -> None:
        """Gives the function what the log holds, and then the results that are not in the log yet."""
        entries = log + news
        self._recorded_values |= {Key.of(each): each["value"] for each in log if each["kind"] in INSTANT_KINDS}
        self._expected = deque(
            (position, Key.of(each)) for position, each in enumerate(entries) if each["kind"] not in UNASKED_KINDS
        )
        self._has_record.set()
        # A message wakes nothing. It is held until the code has come as far as it had when the message arrived.
        held: list[Message] = []
        for position, entry in enumerate(entries):
            if entry["kind"] == "start":
                self.memories = [Memory.model_validate(memory) for memory in entry["memories"]]
                self.inbox.messages += [Message(**message) for message in entry["messages"]]
            elif entry["kind"] == "message":
                held.append(Message(**entry["value"]))
            else:
                await self._reach(position, entry)
                self.inbox.messages += held
                held.clear()
                self._expected.popleft()
                self._deliver(entry)
            if position >= len(log):
                self.unsaved.entries.append(encode(entry))
        if held:
            await self._settle()
            self.inbox.messages += held

    async def advance(self, reads: Collection[str]) -> tuple[dict[str, Any], list[Entry]] | None:
        """Runs steps until there is an action to take, and gives the operations that it is for. None is the end.

        `reads` names the tools that may be called in spite of a message that the code has not been shown.
        """
        await self._wake_sleepers()
        while True:
            await self._settle()
            if self._finished:
                self._take(*self._finished.popleft())
                continue
            steps = [(operation, operation.work) for operation in self._pending.values() if operation.work]
            unstarted = [(operation, work) for operation, work in steps if work.task is None]
            failure = self._fault or self._failure()
            if self._main.done() and not failure:
                return None
            # A result is committed before a later step starts, and before an error can lose it.
            if self.unsaved.has_steps and (unstarted or failure or self._crashed):
                return _CONTINUE
            if failure:
                raise failure
            self._raise_crash()
            for operation, work in unstarted:
                work.task = self.loop.create_task(self._carry_out(operation, work), context=work.variables.copy())
            if self._pending and not steps:
                return self._action(reads)
            if not await self._change(_LINGER_SECONDS if self.unsaved.has_steps else None):
                return _CONTINUE

    def _action(self, reads: Collection[str]) -> tuple[dict[str, Any], list[Entry]]:
        if writes := overtaken(self._pending.values(), len(self.inbox.messages), reads):
            # This takes a step, so that the budget bounds code which keeps proposing and never looks.
            return {"type": "continue"}, [operation.entry(withdrawn=True) for operation in writes]
        action, awaited = next_action(self._pending.values(), self.clock())
        return action, [operation.entry() for operation in awaited]

    def output(self) -> Any:
        """What the function returned. It raises the `OperationFailed` that it did not catch."""
        return self._main.result()

    def _failure(self) -> BaseException | None:
        """The bug that ended the function, if one did."""
        if not self._main.done():
            return None
        if self._main.cancelled():
            return UsageError("the durable function was cancelled by its own code")
        error = self._main.exception()
        return None if error is None or all(isinstance(each, OperationFailed) for each in leaves(error)) else error

    def _was_asked(self, key: Key) -> bool:
        return key.nth < self._counts[key[:3]]

    async def _reach(self, position: int, entry: Entry) -> None:
        key, idle_ticks = Key.of(entry), 0
        while True:
            await self._settle()
            if self._fault:
                raise self._fault
            if self._was_asked(key):
                return
            if self._main.done():
                raise self._failure() or ReplayMismatch(difference(position, key, "ends before it"))
            own = next((each.key for each in self._pending.values() if not each.in_branch), None)
            if own and not entry.get("branch") and not self._has_branches:
                raise ReplayMismatch(difference(position, key, own))
            if idle_ticks == 10:
                recorded = {each for _, each in self._expected}
                found = min(self._pending, key=lambda each: (each in recorded, each[:2] != key[:2]))
                raise ReplayMismatch(difference(position, key, found))
            # In ticks, so that a blocked event loop does not use up the patience.
            idle_ticks = 0 if await self._change(PATIENCE_SECONDS / 10 if self._pending else None) else idle_ticks + 1

    def _deliver(self, entry: Entry) -> None:
        operation = self._pending.get(Key.of(entry))
        if operation and not operation.result.done():  # The code may have cancelled it.
            operation.result.set_result(entry)
            self._is_settled = False

    async def _wake_sleepers(self) -> None:
        """Ends the sleeps whose time passed while the task did something else."""
        await self._settle()
        sleeps = [each for each in self._pending.values() if each.key.kind == "sleep"]
        for operation in sorted(sleeps, key=lambda each: each.deadline or 0):
            if len(self._pending) > 1 and (operation.deadline or 0) <= self.clock():
                self.unsaved.entries.append(encode(operation.entry()))
                self._deliver(operation.entry())
                await self._settle()

    async def _carry_out(self, operation: Operation, work: Work) -> None:
        caller.set("step")
        _running_step.set(work)
        try:
            value, spent = await work.run()
        except UsageError as error:
            self.abort(error)
        except ToolError as error:
            self._finished.append((encode(operation.entry(error=str(error))), None))
        except (Exception, asyncio.CancelledError) as error:
            if not operation.result.done():  # Otherwise nobody waits for it any more.
                self._crashed.append((work, StepCrashed(operation.key, error)))
        else:
            try:
                self._finished.append((encode(operation.entry(value=value)), spent))
            except ValueError as error:
                self.abort(UsageError(f"the result of {operation.key} cannot be recorded as JSON: {error}"))
        self._changed.set()

    def _take(self, entry: bytes, spent: Spent | None) -> None:
        self.unsaved.entries.append(entry)
        self.unsaved.has_steps = True
        self.unsaved.usage += [spent] if spent else []
        self._deliver(from_json(entry))  # As a replay will see it.

    def _raise_crash(self) -> None:
        crashed, self._crashed = self._crashed, []
        for work, _ in crashed:
            work.task = None  # It starts again when Leasehold asks again.
            self.speech.take_back(work)
        if crashed:
            raise crashed[0][1]

    def _note_activity(self) -> None:
        self._is_settled = False
        self._changed.set()

    async def _settle(self) -> None:
        """Lets the function run until it waits. One that has no branches, and waits already, needs no turns."""
        self._changed.clear()
        if self._is_settled and not self._has_branches:
            return
        quiet = 0
        while quiet < (_QUIET_TURNS_WITH_BRANCHES if self._has_branches else _QUIET_TURNS):
            self._changed.clear()
            await asyncio.sleep(0)
            quiet = 0 if self._changed.is_set() else quiet + 1
        self._is_settled = True

    async def _change(self, seconds: float | None) -> bool:
        if seconds is None:
            return await self._changed.wait()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()
        return self._changed.is_set()
