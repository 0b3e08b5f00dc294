"""Tasks, calls, reviews, events and threads as the API shows them. Fields that a newer server adds are kept."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field, with_config
from typing_extensions import TypedDict

from .attachments import File

Risk = Literal["R0", "R1", "R2", "R3", "R4"]
Role = Literal["member", "reviewer", "auditor", "admin", "operator", "service"]
TaskStatus = Literal[
    "queued", "running", "waiting", "in_review", "paused", "succeeded", "failed", "refused", "cancelled"
]
TaskAction = Literal["cancel", "pause", "resume"]
Control = Literal["pause", "resume", "cancel", "steer", "fork", "compensate", "compensate_again", "erase"]
UndoStatus = Literal["stands", "not_undoable", "failed", "unconfirmed", "undone", "resolved"]
CallStatus = Literal[
    "succeeded", "partial", "failed", "invalid", "denied", "rejected", "changes_requested", "expired", "cancelled"
]
ReviewKind = Literal[
    "approval", "plan", "question", "unknown_outcome", "limit", "dead_letter", "handoff", "compensation"
]
ReviewStatus = Literal["open", "decided", "expired", "cancelled"]
Over = Literal["deny", "review"]
DecisionKind = Literal[
    "approve",
    "reject",
    "request_changes",
    "revise",
    "answer",
    "confirm_succeeded",
    "confirm_failed",
    "retry",
    "resume",
    "fail",
    "resolve",
]


class Record(BaseModel):
    """A snapshot: ask the client again for a newer one."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)


class Reason(Record):
    """Why a task waits or ended badly, or why a review is open."""

    code: str
    message: str
    until: datetime | None = None


class Failure(Record):
    code: str
    message: str
    retryable: bool


class Usage(Record):
    """What a task and its ended children have used. `cost` is None when part of it is unknown."""

    steps: int
    tool_calls: int
    input_tokens: int
    output_tokens: int
    cost: Decimal | None


class Task(Record):
    """One run of an agent."""

    id: str
    tenant: str
    owner: str
    agent: str
    agent_version: int
    status: TaskStatus
    reason: Reason | None
    version: int
    step: int
    input: Any
    output: Any
    usage: Usage
    budget: dict[str, Any]
    queue: str
    priority: int
    labels: dict[str, str]
    concurrency_key: str | None
    parent_id: str | None
    origin: dict[str, Any] | None
    compensation_id: str | None
    erased: bool
    created_at: datetime
    finished_at: datetime | None
    thread: str | None = None
    """The key of the thread whose turn it is."""
    pending_signals: list[str] = []
    """The names of the signals that no step has taken, oldest first."""
    unconfirmed_writes: int = 0
    """How many of its writes ended as `failed`, but may have happened."""
    untrusted: list[str] = []
    """The untrusted tools whose results have reached it."""
    gateway: str | None = None
    """The gateway that it was started through."""
    shadow: bool = False
    """It is a trial run, which sends no write."""
    shadow_of: str | None = None
    """The task whose input a shadow runs on."""

    @property
    def is_final(self) -> bool:
        return self.status in ("succeeded", "failed", "refused", "cancelled")


class Undoing(Record):
    """A write of an ended task, and how far it has been undone."""

    call_id: str
    tool: str
    by_tool: str | None
    """The tool that undoes it. None if that is left to a person, or to nobody."""
    status: UndoStatus


class ReviewActions(Record):
    """The decisions that the caller can take on an open review."""

    id: str
    decisions: list[DecisionKind]
    refused: str | None
    """Why the caller cannot take the first of the others."""
    can_upgrade: bool


class TaskActions(Record):
    """What the caller can do to a task now."""

    actions: list[Control]
    refused: dict[Control, str]
    """Why not, for those that the caller might expect."""
    fork_step: int
    """The step of a failed task's last failed call, or else its last step."""
    writes: list[Undoing]
    """Last first."""
    reviews: list[ReviewActions]


class ActionOutcome(Record):
    """What an action did to the tasks that match a filter. A dry run counts only `matched`."""

    matched: int
    changed: int
    skipped: int
    """How many matched, but needed no change or had ended meanwhile."""
    first_refusal: str | None
    before: datetime
    """Pass this as the filter `before` to leave out the tasks that have been submitted since."""


@with_config(extra="allow")
class CallApproval(TypedDict):
    """Who let a call through. It is a plain `dict` of JSON values."""

    by: dict[str, str] | None
    """The `user` who voted last, and any `via`. None under a standing approval."""
    also_by: NotRequired[list[str]]
    """Those who voted before."""
    excess: NotRequired[dict[str, str]]
    """How far they agreed that the call may go beyond each allowance."""
    right: str
    revision: int
    plan_hash: str
    at: str
    expires_at: str
    note: str | None


class Call(Record):
    """One use of a tool. `state` is where it stands; `status` is how it ended, once it has."""

    id: str
    step: int
    tool: str
    risk: Risk | None
    arguments: Any
    state: str
    status: CallStatus | None
    revision: int
    revised_by: str | None
    approval: CallApproval | None
    idempotency_key: str | None
    attempts: int
    result: Any
    receipt: Any
    error: Failure | None
    note: str | None
    deduplicated: bool
    unconfirmed: bool = False
    """The status is `failed`, but the write may have happened."""
    headers: dict[str, str] = {}
    """Those of the reply that the tool's `result.headers` keeps, by their names in lower case."""
    text: str | None = None
    """What an MCP server said beside its structured result."""
    waiting: Reason | None = None
    """What holds it up, such as a `callback` that has not come."""


class Transcript(Record):
    """What a model was given at one step and what it said, in the form of OpenAI's chat API."""

    step: int
    agent_version: int
    model: str
    exact: bool
    """False if the request cannot be rebuilt exactly, as when part of it has been erased."""
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]]
    reply: dict[str, Any]
    observed_at: dict[str, datetime]
    """When each result came, by its `tool_call_id`."""
    request: dict[str, Any] | None = None
    """The request's body in the form of the model's own API, if `raw` was passed."""


class TaskFeedback(Record):
    """What one person thought of a task, from 0 for the worst to 1 for the best."""

    user: str
    score: float
    note: str | None
    at: datetime


class ReviewedCall(Record):
    id: str
    tool: str
    arguments: Any
    risk: Risk
    impact: str | None
    revision: int
    plan_hash: str | None
    revisers: list[str] = []
    """Everyone who has revised the arguments."""


class UnconfirmedWrite(Record):
    """An earlier write that ended as `failed`, but may have happened."""

    task_id: str
    call_id: str
    tool: str
    arguments: Any
    """Cut short if they are long, and None for a write that is known only by its business key."""
    sent: dict[str, Any] | None = None
    """When it was sent, under which key, and what was heard. None once its task has been removed."""


class Vote(Record):
    """One person's agreement to send a call."""

    user: str
    via: str | None
    """The service or the Slack user that acted for `user`."""
    plan_hash: str | None
    note: str | None
    at: datetime


class _Sum(Record):
    key: str | None
    used: Decimal
    max: Decimal
    window: str
    over: Over


class Allowance(_Sum):
    """What a tenant has used of an allowance under one key, within the window."""

    name: str
    remaining: Decimal


class AllowanceDraw(_Sum):
    """What a call would take from an allowance, beside what other writes have `used`."""

    allowance: str
    amount: Decimal
    excess: Decimal
    """The part of `amount` that lies beyond `max`. An approval covers no more."""


class Spending(Record):
    """A tenant's spend cap, and what it has spent within the window."""

    tenant: str
    max_cost: Decimal
    window: str
    spent: Decimal


class Explanation(Record):
    """What the gate would do with a call, and why."""

    verdict: Literal["sent", "review", "handoff", "denied", "invalid"]
    reasons: list[str]
    error: Failure | None
    """What the planner would be told of a call that is `denied` or `invalid`."""
    approvers: int
    permission: str | None
    target: str | None
    impact: str | None
    allowances: list[AllowanceDraw]


class Review(Record):
    """One thing that waits for a person."""

    id: str
    kind: ReviewKind
    status: ReviewStatus
    version: int
    task_id: str | None
    """None only for an undelivered event that is about no task."""
    tenant: str
    owner: str
    agent: str
    reason: Reason
    decisions: list[DecisionKind]
    opened_at: datetime
    expires_at: datetime | None
    call: ReviewedCall | None
    question: str | None = None
    plan: list[Any] | None = None
    destination: str | None = None
    """What a `dead_letter` could not reach, such as `origin https://shop.example` or `model fast`."""
    unconfirmed: list[UnconfirmedWrite] = []
    """Show these to whoever decides an `approval` or an `unknown_outcome`."""
    approvers: int | None = None
    """How many people other than its owner and revisers must agree, if a tier or an excess asks for that."""
    permission: str | None = None
    """What the call's tier asks of them, in place of the tool's `approval.permission`."""
    votes: list[Vote] = []
    allowances: list[AllowanceDraw] = []
    untrusted: list[str] = []
    """The untrusted tools whose results the task has read, and which may have prompted the call."""
    channels: list[str] = []
    """Those that are told of it, at once or when it escalates."""
    url: str | None = None
    """Its page in the console."""
    decision: DecisionKind | None
    decided_by: str | None
    decided_via: str | None
    note: str | None
    closed_at: datetime | None


class Event(Record):
    """An entry of a task's timeline. `seq` counts from 1 without gaps."""

    seq: int
    type: str
    at: datetime
    data: Any
    task_id: str | None = None
    """Set only in a thread's stream."""
    cursor: str | None = None
    """Set only in a thread's stream, which it resumes after this event."""


class Delta(Record):
    """Words as they are made. Those since the last `text.reset` add up to the assistant's next message."""

    type: Literal["text.delta", "text.reset"]
    task_id: str
    text: str = ""


class Accepted(Record):
    """A message that has been stored, and the task that it began, answers or steers."""

    id: str
    task_id: str
    cursor: str | None = None
    """Where to follow the thread from, to see all that comes of the message."""


class ThreadMessage(Record):
    id: str
    role: Literal["user", "assistant"]
    content: str
    task_id: str
    at: datetime
    files: list[File] = []
    """Those that the user attached, or that the turn's output names."""


class PendingApproval(Record):
    """A call of a turn that waits for a person."""

    review_id: str
    call_id: str
    can_decide: bool
    version: int
    tool: str | None
    arguments: Any
    impact: str | None
    caution: str | None = None
    """Why to look twice, if the task has read untrusted content."""
    plan_hash: str | None


class Turn(Record):
    task_id: str
    status: TaskStatus
    waiting_for: str | None
    """The code of its reason, such as `question` or `approval`."""
    approvals: list[PendingApproval]


class ThreadOutline(Record):
    key: str
    owner: str
    agent: str
    turns: int
    created_at: datetime
    updated_at: datetime


class Thread(ThreadOutline):
    """A conversation, with the turn that is running or parked."""

    turn: Turn | None
    queued_turns: int
    cursor: str
    """Where to follow it from, to see that turn whole and all later ones."""


class ThreadToken(Record):
    token: str = Field(repr=False)
    expires_at: datetime


class Memory(Record):
    """A lasting preference of a user's."""

    name: str
    content: str
    updated_at: datetime


class FileInfo(Record):
    """What is known of a file. A payload names it by `file`."""

    id: str
    name: str
    media_type: str
    size: int
    sha256: str

    @property
    def file(self) -> File:
        return File(self.id)


class Destination(Record):
    """How a model, a planner, a tool's origin or an MCP server is doing."""

    kind: str
    name: str
    tenant: str | None
    """Set if only this tenant's requests are turned away."""
    status: Literal["up", "down", "recovering"]
    since: datetime | None
    cause: str | None
    """The last failure, such as `HTTP 503`."""
    next_probe_at: datetime | None
    waiting: int
    """How many tasks wait for it."""


class AppConnection(Record):
    id: str
    build: str | None = None
    name: str | None = None
    """Which process it is."""
    worker: str
    slots: int
    running: int
    connected_at: datetime


class AppStatus(Record):
    """Who serves an app that dials out."""

    name: str
    connections: list[AppConnection]
    waiting: int
    """How many tasks wait for it."""


class AgentStats(Record):
    """Figures of one agent's tasks that were created in a period."""

    agent: str
    tasks: int
    ended: int
    succeeded: int
    completion_rate: float | None
    calls: int
    failed_calls: int
    interventions: int
    unsettled_writes: int
    p50_seconds: float | None
    p95_seconds: float | None
    cost: Decimal | None
    root_cost: Decimal | None = None
    """The part of `cost` that is of tasks without a parent. These add up to what was spent."""
    approximate: bool = False
    """There were so many tasks that the figures come from running totals."""


class User(Record):
    tenant: str
    user: str
    roles: list[Role]
    permissions: list[str]
    active: bool


class NotErased(Record):
    kind: Literal["task", "thread", "file"]
    id: str
    """For a thread, its key."""
    reason: str


class Erasure(Record):
    """How much of a user's data was erased, and up to 1,000 things that cannot be yet."""

    complete: bool
    tasks: int
    threads: int
    memories: int
    remaining: list[NotErased]


class NewKey(Record):
    id: str
    key: str = Field(repr=False)
    """Leasehold shows it only this once."""


class Difference(Record):
    """What applying did, or would do, to one definition."""

    kind: str
    name: str
    effect: str
    version: int
    changed: list[str]
    warnings: list[str] = []
