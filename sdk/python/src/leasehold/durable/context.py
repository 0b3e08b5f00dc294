"""What a durable function uses for everything that must not happen, or come out differently, on a replay."""

import hashlib
import inspect
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from datetime import UTC, datetime
from typing import Any, Concatenate, ParamSpec, TypeVar, overload
from uuid import UUID

from pydantic import TypeAdapter
from pydantic_core import from_json

from .._guard import caller
from .._registry import Registry
from .._task_files import TaskFiles
from .._threads import Threads
from ..errors import CallDiffered, CallFailed, ChildFailed, SignalTimeout, StepFailed
from ..options import Ref
from ..protocol import CallOutcome, ChildOutcome, Message, Spent, ThreadFacts, encode
from ..records import Memory
from ..tools import Tool, ToolContext
from .inbox import WITHDRAWN
from .record import digest
from .run import Run
from .values import Duration, as_returned_by, seconds

P = ParamSpec("P")
T = TypeVar("T")
InputT = TypeVar("InputT")

_parse_call = TypeAdapter(CallOutcome).validate_python
_parse_child = TypeAdapter(ChildOutcome).validate_python
_parse_thread = TypeAdapter(ThreadFacts).validate_python


class Context(TaskFiles):
    """A task's view of Leasehold. Each result is recorded, and a replay gets it from the record."""

    def __init__(
        self, run: Run, request: Mapping[str, Any], tools: Registry[Tool], agents: Registry[Any], threads: Threads
    ) -> None:
        task = request["task"]
        self.task_id: str = task["id"]
        self.tenant: str = task["tenant"]
        self.user: str = task["user"]
        self.shadow: bool = task.get("shadow", False)
        """The task is a trial run. Its steps and reads are real, but a write raises `CallFailed` as `shadowed`."""
        self.thread: ThreadFacts | None = _parse_thread(request["thread"]) if request.get("thread") else None
        """The conversation up to the message that began this turn. None outside a thread."""
        self._run, self._tools, self._agents, self._threads = run, tools, agents, threads
        self._happened: set[str] = set()
        """Digests of the task's calls that took effect."""
        self._emitted = 0
        self._emitted_before = 0
        self._agent_runs: Counter[str] = Counter()
        """How many runs the adapters have begun, by branch."""

    @property
    def memories(self) -> list[Memory]:
        """The owner's memories as they were when the task began, if the agent has `memory=True`."""
        return [*self._run.memories]

    def messages(self) -> list[Message]:
        """Takes the steering messages that have not been taken yet. It does not wait for one."""
        self._run.check_caller()
        return self._run.inbox.take(len(self._run.inbox.messages))

    @overload
    async def step(self, name: str, function: Callable[P, Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs) -> T: ...
    @overload
    async def step(self, name: str, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T: ...
    async def step(self, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Runs the function and records its result. It runs again only if that result was not committed.

        If it raises `ToolError`, this raises `StepFailed`. After any other exception, Leasehold retries the step.
        """
        if not isinstance(name, str) or not callable(function):
            raise TypeError('a step takes a name and a function, as in ctx.step("assess", assess, ticket)')

        async def run() -> tuple[Any, Spent | None]:
            return await self._threads.run(function, *args, **kwargs), None

        entry = await self._run.perform("step", name, digest([args, kwargs]) if args or kwargs else "", run=run)
        if "error" in entry:
            raise StepFailed(name, entry["error"])
        return as_returned_by(function, entry["value"])

    @overload
    async def call(
        self, tool: Callable[Concatenate[ToolContext, P], Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> T: ...
    @overload
    async def call(self, tool: Callable[Concatenate[ToolContext, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T: ...
    @overload
    async def call(self, tool: Callable[P, Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs) -> T: ...
    @overload
    async def call(self, tool: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T: ...
    @overload
    async def call(self, tool: str, /, **kwargs: Any) -> Any: ...
    async def call(self, tool: Ref, /, *args: Any, **kwargs: Any) -> Any:
        """Calls a tool through the gate, which may take days. Calls that are awaited together are one step.

        Raises `CallFailed` if the call did not happen, and `CallDiffered` if it happened otherwise than asked.
        """
        heard = self._run.inbox.shown
        outcome, is_repeat = await self._propose(tool, args, kwargs, heard)
        if outcome.status not in ("succeeded", "partial"):
            is_withdrawn = outcome.status == "cancelled" and outcome.error and outcome.error.code == WITHDRAWN
            raise CallFailed(outcome, self._run.inbox.show(heard) if is_withdrawn else ())
        if outcome.status == "partial" or outcome.revised or is_repeat:
            raise CallDiffered(outcome)
        return as_returned_by(tool, outcome.result)

    @overload
    async def outcome(
        self, tool: Callable[Concatenate[ToolContext, P], Any], /, *args: P.args, **kwargs: P.kwargs
    ) -> CallOutcome: ...
    @overload
    async def outcome(self, tool: Callable[P, Any], /, *args: P.args, **kwargs: P.kwargs) -> CallOutcome: ...
    @overload
    async def outcome(self, tool: str, /, **kwargs: Any) -> CallOutcome: ...
    async def outcome(self, tool: Ref, /, *args: Any, **kwargs: Any) -> CallOutcome:
        """Like `call`, but gives the whole observation, however the call ended. It shows no steering message."""
        return (await self._propose(tool, args, kwargs, self._run.inbox.shown))[0]

    async def _propose(
        self, tool: Ref, args: tuple[Any, ...], kwargs: dict[str, Any], heard: int
    ) -> tuple[CallOutcome, bool]:
        """The outcome, and whether it repeats a write of this task, and not of another with its business key."""
        name = self._tools.resolve(tool)
        if args:
            if isinstance(tool, str):
                raise TypeError(f"the arguments of `{name}` need names")
            known = self._tools.served.get(name)
            kwargs = (known.signature if known else inspect.signature(tool)).bind_partial(*args, **kwargs).arguments
        request = {"tool": name, "arguments": _as_json(kwargs)}
        entry = await self._run.perform("call", name, digest(kwargs), request=request, heard=heard)
        outcome = _parse_call({**request, **entry["value"]})
        identity = digest([name, outcome.arguments])
        is_repeat = outcome.deduplicated and identity in self._happened
        if outcome.status in ("succeeded", "partial"):
            self._happened.add(identity)
        return outcome, is_repeat

    async def sleep(self, duration: Duration | datetime) -> None:
        """Waits for a duration, or until a time that has a time zone. No process needs to run meanwhile."""
        if isinstance(duration, datetime) and duration.tzinfo is None:
            raise ValueError("the time to sleep until needs a time zone")
        await self._run.perform("sleep", "", "", deadline=self._deadline(duration))

    async def wait_signal(self, name: str, timeout: Duration | None = None) -> Any:  # noqa: ASYNC109
        """The payload of the next signal of this name. Raises `SignalTimeout` if none comes in time."""
        entry = await self._run.perform(
            "signal", name, "", deadline=None if timeout is None else self._deadline(timeout)
        )
        if entry.get("timed_out"):
            raise SignalTimeout(name)
        return entry["value"]

    def _deadline(self, limit: Duration | datetime) -> float:
        if isinstance(limit, datetime):
            return float(self._run.value("deadline", digest(limit), lambda _: limit.timestamp()))
        span = seconds(limit)
        return float(self._run.value("deadline", digest(span), lambda _: self._run.clock() + span))

    async def ask_user(self, question: str, schema: Mapping[str, Any] | None = None) -> Any:
        """Asks in the thread, or else in a `question` review. The answer fits the JSON Schema `schema`."""
        request = _as_json({"question": question, "schema": schema})
        return (await self._run.perform("question", "", digest(request), request=request))["value"]

    @overload
    async def spawn(self, agent: Callable[["Context", InputT], Awaitable[T]], input: InputT) -> T: ...
    @overload
    async def spawn(self, agent: Callable[["Context"], Awaitable[T]]) -> T: ...
    @overload
    async def spawn(self, agent: str, input: Any = ...) -> Any: ...
    async def spawn(self, agent: Ref, input: Any = ...) -> Any:
        """Starts a child task, and gives its output or raises `ChildFailed`. Those awaited together run together."""
        name, input = self._agents.resolve(agent), {} if input is ... else input
        request, heard = {"agent": name, "input": _as_json(input)}, self._run.inbox.shown
        entry = await self._run.perform("child", name, digest(input), request=request, heard=heard)
        outcome = _parse_child(entry["value"])
        if outcome.status != "succeeded":
            raise ChildFailed(outcome, self._run.inbox.show(heard) if entry.get("withdrawn") else ())
        return as_returned_by(agent, outcome.output)

    def emit(self, text: str) -> None:
        """Streams text to the task's readers, and adds it to the next step's `summary`. A replay does neither."""
        if caller.get() != "step":  # A replay skips steps, so their text cannot be counted.
            self._emitted += 1
            if self._emitted <= self._emitted_before:
                return
        self._run.emit(str(text))

    def now(self) -> datetime:
        """The time, in UTC, at which the function first came here."""
        return datetime.fromtimestamp(self._run.value("now", "", lambda _: self._run.clock()), UTC)

    def uuid(self) -> UUID:
        """A UUID that is the same on every replay. It follows from the task's id, so it is no secret."""

        def make(nth: int) -> str:
            # Not random, so that a step which runs again before anything was committed gets the same one.
            return str(UUID(bytes=hashlib.sha256(f"{self.task_id} {nth}".encode()).digest()[:16], version=4))

        return UUID(self._run.value("uuid", "", make))


def _as_json(value: object) -> Any:
    """A copy, so that it does not matter what the code does to the value later."""
    return from_json(encode(value))
