"""Runs a durable function in a unit test, with no server: the test says how each call and each wait ends."""

import asyncio
import inspect
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, TypedDict, Unpack
from uuid import uuid4

from pydantic import ValidationError
from pydantic_core import from_json

from ._serving import describe
from ._task_files import api
from .app import App
from .attachments import UserMessage
from .durable.execution import Execution
from .durable.faults import StepCrashed
from .durable.inbox import withdrawal
from .durable.record import digest
from .durable.values import seconds
from .errors import ReplayMismatch, ToolError
from .options import Ref
from .protocol import CallOutcome, encode
from .tools import PartialResult

__all__ = ["Denied", "Rejected", "Revised", "Script", "Steered", "Trial", "arun", "run"]

_ENDINGS = {"finish": "succeeded", "fail": "failed", "refuse": "refused", "handoff": "in_review"}
_WITHDRAWN = {name: value for name, value in withdrawal("call").items() if name != "call_id"}


@dataclass(frozen=True, slots=True)
class Denied:
    """The gate denies the call with this code, such as `allowance_exceeded`."""

    code: str


@dataclass(frozen=True, slots=True)
class Rejected:
    """A reviewer rejects the call."""

    note: str | None = None


@dataclass(frozen=True, slots=True)
class Revised:
    """A reviewer changes the call's arguments, and it then gives `result`."""

    arguments: Mapping[str, Any]
    result: Any = None


@dataclass(frozen=True, slots=True)
class Steered:
    """The user sends a message, which withdraws the call. With a `result`, the call had been sent, and gives that."""

    content: str
    result: Any = ...


class Script(TypedDict, total=False):
    tools: Mapping[Ref, Any]
    """For each tool a result, which means that the call was approved, or `Denied`, `Rejected`, `Revised`,
    `Steered`, `PartialResult` or `ToolError`. A function of the arguments may give one of these, or an iterator each
    in turn."""
    children: Mapping[Ref, Any]
    """For each agent an output or a `ToolError`, a function of the input, or an iterator."""
    answers: Iterable[Any]
    signals: Mapping[str, Iterable[Any]]
    """The payloads for each name. When they run out, a wait times out."""
    history: Iterable[tuple[Literal["user", "assistant"], str]]
    """Makes the task a turn of a thread, after these messages."""
    memories: Mapping[str, str]
    messages: Iterable[str]
    """Steering messages that came before the first step. `Steered` sends a later one."""
    tenant: str
    user: str


@dataclass(slots=True)
class Trial:
    """How the task went. `output` is JSON, as a client would get it."""

    status: str = "running"
    output: Any = None
    reason: str | None = None
    calls: list[CallOutcome] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    emitted: str = ""
    slept: timedelta = timedelta()
    steps: int = 0


def run(app: App, agent: Ref, input: Any = ..., **script: Unpack[Script]) -> Trial:
    """Runs one task to its end, and replays it after each step. Steps run, tools do not, and sleeps are instant.

    An exception that Leasehold would retry, or make a dead letter of, is raised. `ReplayMismatch` means that the
    function is not deterministic.
    """
    return asyncio.run(arun(app, agent, input, **script))


async def arun(app: App, agent: Ref, input: Any = ..., **script: Unpack[Script]) -> Trial:
    """`run`, for a test that has an event loop."""
    name = app._agents.resolve(agent)
    if (function := app._durables.get(name)) is None:
        raise ValueError(f"`{name}` is not a durable function of this app")
    engine = _Engine(app, name, script)
    task = {"id": str(uuid4()), "tenant": script.get("tenant", "test"), "user": script.get("user", "test")}
    task["input"] = from_json(encode({} if input is ... else input))
    request: dict[str, Any] = {"task": task, "step": 1, "state": None, "log": [], **engine.opening(task, script)}
    max_steps = app._agents.definitions[name].get("budget", {}).get("max_steps", 100)
    with ExitStack() as cleanup:
        cleanup.callback(api.reset, api.set("the test kit stores no files, so patch the step that uses them"))
        execution = cleanup.enter_context(closing(Execution(function, request, engine.clock)))
        while engine.trial.status == "running":
            if request["step"] > max_steps:
                raise AssertionError(f"the task would stop for a review, as its budget has {max_steps} steps")
            decision = await _decide(execution, request)
            request |= {
                "step": request["step"] + 1,
                "state": decision["state"],
                "observations": await engine.take(decision),
            }
            request["log"] += decision["log_append"]
            with closing(Execution(function, request, engine.clock)) as replay:
                if engine.trial.status == "running":
                    await replay.catch_up(request)
                elif (again := (await _decide(replay, request))["action"]) != decision["action"]:
                    raise ReplayMismatch(f"the function ended with {decision['action']}, but its replay with {again}")
    return engine.trial


async def _decide(execution: Execution, request: dict[str, Any]) -> Any:
    try:
        await execution.catch_up(request)
        return from_json(await execution.decide())
    except StepCrashed as crash:
        error = crash.error
    raise error


class _Engine:
    """Stands in for Leasehold. It checks that a tool is listed and that its arguments fit, but applies no rules."""

    def __init__(self, app: App, agent: str, script: Script) -> None:
        self.trial = Trial()
        self._app, self._definition = app, app._agents.definitions[agent]
        self._tools = {app._tools.resolve(tool): given for tool, given in script.get("tools", {}).items()}
        self._children = {app._agents.resolve(child): given for child, given in script.get("children", {}).items()}
        self._answers = iter(script.get("answers", ()))
        self._signals = {name: iter(payloads) for name, payloads in script.get("signals", {}).items()}
        self._writes: dict[str, dict[str, Any]] = {}
        self._unheard: list[str] = []
        self._began = int(time.time())

    def opening(self, task: dict[str, Any], script: Script) -> dict[str, Any]:
        """What the first request has besides the task."""
        now, memories = datetime.fromtimestamp(self._began, UTC).isoformat(), script.get("memories", {})
        if memories and not self._definition.get("memory"):
            raise AssertionError("the agent would be given no memories, as it does not have `memory=True`")
        self._unheard += script.get("messages", ())
        request: dict[str, Any] = {
            "observations": self._messages(),
            "tools": [{"name": name, "risk": tool["risk"]} for name, tool in self._app._tools.definitions.items()],
            "memories": [{"name": name, "content": content, "updated_at": now} for name, content in memories.items()],
        }
        if "history" in script:
            try:
                opener = UserMessage.of(task["input"])
            except ValidationError:
                raise TypeError("the input of a thread's turn is the text of a message, or a UserMessage") from None
            earlier = str(uuid4())
            said = [(*message, earlier) for message in script["history"]] + [("user", opener.text, task["id"])]
            messages = [
                {"id": str(uuid4()), "role": role, "content": content, "task_id": turn, "at": now}
                for role, content, turn in said
            ]
            messages[-1]["files"] = from_json(encode(opener.files))
            request["thread"] = {"key": "test", "messages": messages, "calls": []}
        return request

    def _messages(self) -> list[dict[str, Any]]:
        unheard, self._unheard = self._unheard, []
        return [{"type": "message", "id": str(uuid4()), "content": content} for content in unheard]

    def clock(self) -> float:
        return self._began + self.trial.slept.total_seconds()

    async def take(self, decision: dict[str, Any]) -> Any:
        """The observations for the next step."""
        action, trial, seen = decision["action"], self.trial, list[Any]()
        trial.steps += 1
        trial.emitted += decision.get("summary", "")
        match action["type"]:
            case "call_tools":
                seen = [await self._call(**call) for call in action["calls"]]
            case "spawn":
                seen = [await self._child(**child) for child in action["children"]]
            case "ask_user":
                trial.questions.append(action["question"])
                seen = [{"type": "answer", "answer": _next(self._answers, f"the question {action['question']!r}")}]
            case "wait_signal":
                seen = [self._signal(action["name"], action["timeout"])]
            case "sleep":
                trial.slept += timedelta(seconds=seconds(action["duration"]))
            case ending if ending in _ENDINGS:
                trial.status, trial.output, trial.reason = _ENDINGS[ending], action.get("output"), action.get("reason")
        return from_json(encode(seen + self._messages()))

    def _signal(self, name: str, timeout: str | None) -> dict[str, Any]:
        for payload in self._signals.get(name, ()):
            return {"type": "signal", "payload": payload, "timed_out": False}
        if timeout is None:
            raise AssertionError(f"the task would wait for ever, as the script has no signal `{name}` left")
        self.trial.slept += timedelta(seconds=seconds(timeout))
        return {"type": "signal", "timed_out": True}

    async def _child(self, agent: str, input: Any) -> dict[str, Any]:
        if agent not in self._definition["spawns"]:
            raise AssertionError(f"`{agent}` is not among the agent's `spawns`")
        given = await _scripted(self._children, agent, input)
        if isinstance(given, ToolError):
            ending = {"status": "failed", "reason": {"code": "failed", "message": str(given)}}
            return {"type": "child", "task_id": str(uuid4()), **ending}
        return {"type": "child", "task_id": str(uuid4()), "status": "succeeded", "output": given}

    async def _call(self, tool: str, arguments: dict[str, Any]) -> CallOutcome:
        ending = from_json(encode(await self._ending(tool, arguments)))
        self.trial.calls.append(
            CallOutcome(**{"call_id": str(uuid4()), "tool": tool, "arguments": arguments, **ending})
        )
        return self.trial.calls[-1]

    async def _ending(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        is_built_in = name == "leasehold.read_file" or (name == "remember" and self._definition.get("memory"))
        if name not in self._definition["tools"] and not is_built_in:
            raise AssertionError(f"`{name}` is not among the agent's `tools`")
        tool, identity = self._app._tools.served.get(name), digest([name, arguments])
        if self._unheard and (tool is None or tool.is_write):
            return _WITHDRAWN
        if identity in self._writes:
            return {**self._writes[identity], "deduplicated": True}
        try:
            parsed = tool.parse(encode(arguments)) if tool else arguments
        except ValidationError as error:
            return _failure("invalid", "invalid_arguments", describe(error))
        match await _scripted(self._tools, name, **parsed):
            case Denied(code):
                return _failure("denied", code, "the gate denied the call")
            case Rejected(note):
                return {**_failure("rejected", "rejected", "a reviewer rejected the call"), "note": note}
            case ToolError() as refusal:
                return _failure("failed", "http_422", str(refusal))
            case Revised(revised, result):
                return {"status": "succeeded", "result": result, "arguments": revised, "revised": True}
            case PartialResult(result):
                return {"status": "partial", "result": result}
            case Steered(content, result):
                self._unheard.append(content)
                if result is ...:
                    return _WITHDRAWN
                ending = {"status": "succeeded", "result": result}
            case result:
                ending = {"status": "succeeded", "result": result}
        if tool and tool.is_write and not self._app._tools.definitions[name].get("repeatable"):
            self._writes[identity] = ending
        return ending


def _failure(status: str, code: str, message: str) -> dict[str, Any]:
    return {"status": status, "error": {"code": code, "message": message, "retryable": False}}


def _next(values: Iterator[Any], what: str) -> Any:
    for value in values:
        return value
    raise AssertionError(f"the script has nothing left for {what}")


async def _scripted(script: Mapping[str, Any], name: str, /, *args: Any, **kwargs: Any) -> Any:
    if name not in script:
        raise AssertionError(f"the script has nothing for `{name}`")
    given = _next(script[name], f"`{name}`") if isinstance(script[name], Iterator) else script[name]
    try:
        given = given(*args, **kwargs) if callable(given) else given
        return await given if inspect.isawaitable(given) else given
    except ToolError as error:
        return error
