"""What a planner is told at each step, and what it may answer."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from operator import not_
from types import EllipsisType
from typing import Annotated, Any, Generic, Literal

import pydantic.dataclasses
from pydantic import Discriminator, Field
from pydantic_core import to_json
from typing_extensions import TypeVar

from .attachments import File, UserMessage
from .records import CallStatus, Failure, Memory, Reason, Risk, TaskStatus, ThreadMessage

InputT = TypeVar("InputT", default=Any)


@dataclass(slots=True)
class TaskFacts(Generic[InputT]):
    id: str
    agent: str
    tenant: str
    user: str
    input: InputT
    shadow: bool = False
    """It is a trial run, in which each write ends as `cancelled` with the code `shadowed`."""


@dataclass(slots=True)
class ToolOffer:
    """A tool that the task's owner may use."""

    name: str
    description: str
    parameters: dict[str, Any]
    risk: Risk


@dataclass(slots=True)
class Remaining:
    """What is left of the budget. None where it sets no limit."""

    steps: int
    tool_calls: int
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: Decimal | None = None


# Pydantic's dataclass can leave out fields, such as those that are unset, when a planner logs or returns an outcome.
@pydantic.dataclasses.dataclass(slots=True, kw_only=True)
class _Observed:
    at: Annotated[str | None, Field(exclude=True)] = field(default=None, compare=False)
    """When it happened. It is RFC 3339 text, so that `json.dumps(asdict(…))` works.

    It is no part of the observation's value, or else a shadow's output that holds one would never equal the live one.
    """


@pydantic.dataclasses.dataclass(slots=True, kw_only=True)
class CallOutcome(_Observed):
    """How a proposed call ended. If `revised`, `arguments` are a reviewer's."""

    type: Literal["call"] = "call"
    call_id: str
    tool: str
    arguments: Any
    status: CallStatus
    ref: Any = None
    result: Any = None
    error: Failure | None = None
    note: str | None = None
    revised: bool = False
    deduplicated: bool = False
    unconfirmed: bool = Field(default=False, exclude_if=not_)
    """The status is `failed`, but the write may have happened."""
    headers: dict[str, str] = Field(default_factory=dict, exclude_if=not_)
    """Those of the reply that the tool's `result.headers` keeps, by their names in lower case."""
    text: str | None = Field(default=None, exclude_if=not_)
    """What an MCP server said beside its structured result."""


@pydantic.dataclasses.dataclass(slots=True, kw_only=True)
class ChildOutcome(_Observed):
    type: Literal["child"] = "child"
    task_id: str
    status: TaskStatus
    output: Any = None
    reason: Reason | None = None


@pydantic.dataclasses.dataclass(slots=True, kw_only=True)
class PlanOutcome(_Observed):
    type: Literal["plan"] = "plan"
    status: Literal["approved", "rejected", "changes_requested"]
    note: str | None = None


@pydantic.dataclasses.dataclass(slots=True, kw_only=True)
class Answer(_Observed):
    type: Literal["answer"] = "answer"
    answer: Any


@pydantic.dataclasses.dataclass(slots=True, kw_only=True)
class Signal(_Observed):
    type: Literal["signal"] = "signal"
    name: str
    payload: Any = None
    timed_out: bool = False


@pydantic.dataclasses.dataclass(slots=True, kw_only=True)
class Feedback(_Observed):
    """Why the last action could not be taken, as when the output failed an acceptance check."""

    type: Literal["feedback"] = "feedback"
    error: Failure


@pydantic.dataclasses.dataclass(slots=True, kw_only=True)
class Message(_Observed):
    """What the user has said to steer the task. It has no `id` if it came as feedback."""

    type: Literal["message"] = "message"
    id: str | None = None
    content: str
    files: list[File] = Field(default_factory=list, exclude_if=not_)


Observation = Annotated[
    CallOutcome | ChildOutcome | PlanOutcome | Answer | Signal | Feedback | Message, Discriminator("type")
]


@pydantic.dataclasses.dataclass(slots=True, kw_only=True)
class PastCall(CallOutcome):
    """A call of an earlier turn. Its arguments and its result are each cut at 16 KiB."""

    task_id: str
    step: int


@dataclass(slots=True)
class ThreadFacts:
    """The last 128 turns of a task's thread. Both lists are empty if the step's `log_start` is over 0."""

    key: str
    messages: list[ThreadMessage]
    """It ends with the one that began this turn."""
    calls: list[PastCall]


@dataclass(slots=True)
class Step(Generic[InputT]):
    """All that a planner knows. The hint `Step[Ticket]` makes `Ticket` the agent's input schema."""

    task: TaskFacts[InputT]
    step: int
    """Counts from 1."""
    state: Any
    log: list[Any]
    observations: list[Observation]
    """What has happened since the last decision."""
    tools: list[ToolOffer]
    remaining: Remaining
    log_start: int = 0
    """How many entries `log` leaves out at its start. It is 0 unless the last decision had `log_from`."""
    thread: ThreadFacts | None = None
    memories: list[Memory] = field(default_factory=list)
    """The owner's, if the agent has `memory=True`."""

    @property
    def messages(self) -> list[Message]:
        """What the user has said since the last decision, whether it came as messages or as feedback."""
        return [
            Message(content=seen.error.message, at=seen.at) if isinstance(seen, Feedback) else seen
            for seen in self.observations
            if isinstance(seen, Message) or (isinstance(seen, Feedback) and seen.error.code == "message")
        ]

    @property
    def calls(self) -> list[CallOutcome]:
        """The outcomes of the calls last proposed, in their order."""
        return [seen for seen in self.observations if isinstance(seen, CallOutcome)]

    @property
    def children(self) -> list[ChildOutcome]:
        """The outcomes of the children last spawned, in their order."""
        return [seen for seen in self.observations if isinstance(seen, ChildOutcome)]


@dataclass(slots=True)
class Proposal:
    """A call to make. `ref` comes back in its outcome, and `require_approval` asks a person even for a read."""

    tool: str
    arguments: Any = field(default_factory=dict)
    _: KW_ONLY
    ref: Any = None
    require_approval: bool = False


@dataclass(slots=True)
class Child:
    agent: str
    input: Any = field(default_factory=dict)


@dataclass(slots=True)
class CallTools:
    """Reads run side by side; writes run in order, each with its own approval."""

    calls: Sequence[Proposal]
    type: str = field(default="call_tools", init=False, repr=False)


@dataclass(slots=True)
class Continue:
    """Saves `state` and `log`, and goes on to the next step."""

    type: str = field(default="continue", init=False, repr=False)


@dataclass(slots=True)
class AskUser:
    question: str
    schema: Mapping[str, Any] | None = None
    type: str = field(default="ask_user", init=False, repr=False)


@dataclass(slots=True)
class Plan:
    steps: Sequence[Any]
    type: str = field(default="plan", init=False, repr=False)


@dataclass(slots=True)
class Sleep:
    """Waits, without holding a worker, for `duration` or until a time that has a time zone."""

    duration: str | timedelta | None = None
    until: datetime | None = None
    type: str = field(default="sleep", init=False, repr=False)

    def __post_init__(self) -> None:
        self.duration = _span(self.duration)


@dataclass(slots=True)
class WaitSignal:
    name: str
    timeout: str | timedelta | None = None
    type: str = field(default="wait_signal", init=False, repr=False)

    def __post_init__(self) -> None:
        self.timeout = _span(self.timeout)


@dataclass(slots=True)
class Spawn:
    children: Sequence[Child]
    max_parallel: int | None = None
    type: str = field(default="spawn", init=False, repr=False)


@dataclass(slots=True)
class Finish:
    """Ends the task, if the output passes the acceptance checks."""

    output: Any = None
    type: str = field(default="finish", init=False, repr=False)


@dataclass(slots=True)
class Handoff:
    reason: str
    type: str = field(default="handoff", init=False, repr=False)


@dataclass(slots=True)
class Refuse:
    reason: str
    type: str = field(default="refuse", init=False, repr=False)


@dataclass(slots=True)
class Fail:
    """With `compensate`, also starts a task that undoes this one's writes."""

    reason: str
    compensate: bool = False
    type: str = field(default="fail", init=False, repr=False)


Action = CallTools | Continue | AskUser | Plan | Sleep | WaitSignal | Spawn | Finish | Handoff | Refuse | Fail


@dataclass(slots=True)
class Spent:
    """What a step used, to be counted against the budget. A `cost` of None makes the task's cost unknown."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal | None = None


@dataclass(slots=True)
class Decision:
    """An action with what to remember. A planner that has nothing to remember may return the action alone."""

    action: Action
    _: KW_ONLY
    state: Any | EllipsisType = ...
    """Replaces the last one. Left out, the last one stays."""
    log_append: Sequence[Any] | None = None
    summary: str | None = None
    usage: Spent | None = None
    log_from: int | None = None
    """The index of the first entry of the whole log that the next step is to be sent."""


def encode_decision(decision: Decision | Action) -> bytes:
    if not isinstance(decision, Decision):
        decision = Decision(decision)
    if not isinstance(decision.action, Action):
        raise TypeError(f"a planner returns an action or a Decision, not {type(decision.action).__name__}")
    reply: dict[str, object] = {
        "action": decision.action,
        "log_append": decision.log_append,
        "summary": decision.summary,
        "usage": decision.usage,
    }
    if decision.log_from is not None:
        reply["log_from"] = decision.log_from
    return encode(reply if decision.state is ... else {**reply, "state": decision.state})


def encode(value: object) -> bytes:
    """JSON of anything that Pydantic can write. JSON has no NaN or infinity, so those become null."""
    return to_json(value, inf_nan_mode="null")


def for_a_model(message: Message | ThreadMessage) -> str:
    """With files it is JSON, as a turn's input is, so that the model can pass them to tools."""
    return encode(UserMessage(message.content, message.files)).decode() if message.files else message.content


def _span(duration: str | timedelta | None) -> str | None:
    if isinstance(duration, timedelta):
        return f"{max(duration // timedelta(milliseconds=1), 0)}ms"
    return duration
