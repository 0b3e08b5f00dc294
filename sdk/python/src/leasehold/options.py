"""The keyword arguments that are passed on to Leasehold as they are, so its documentation applies to them.

Durations are strings such as `"30s"`, and rules are CEL.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, NotRequired, Required, TypedDict

from .attachments import File
from .records import Over, ReviewKind, ReviewStatus, TaskStatus
from .versions import Grouping

Ref = str | Callable[..., Any]
"""A function that the app serves, or the name of a definition from elsewhere."""

Secret = Mapping[str, Any]
"""Where Leasehold gets a secret, such as `{"env": "MODEL_KEY"}` or `{"oauth": {"token_url": …}}`."""


def stated(options: Mapping[str, Any]) -> dict[str, Any]:
    """A server refuses a key that is newer than itself, even if the value is null."""
    return {name: value for name, value in options.items() if value is not None}


class Budget(TypedDict, total=False):
    max_steps: int
    max_tool_calls: int
    max_input_tokens: int
    max_output_tokens: int
    max_cost: str | Decimal
    deadline: str
    max_same_error: int
    max_repeats: int
    max_replans: int


class Retry(TypedDict, total=False):
    max_attempts: int
    max_elapsed: str
    """How long after the first failure to give up. It is an hour, unless this or `max_attempts` is stated."""
    initial: str
    max: str


class Tier(TypedDict, total=False):
    when: str
    """Without it, every call matches."""
    approvers: Required[int]
    """How many different people. 0 is a standing approval."""
    permission: str
    """In place of the approval's own."""


class Escalation(TypedDict):
    after: str
    notify: Sequence[str]


class Approval(TypedDict, total=False):
    permission: str
    impact: str
    expires: str
    auto: str
    in_chat: bool
    tiers: Sequence[Tier]
    """The first that matches a call says who must approve it."""
    ignore_untrusted: Sequence[Ref]
    """Untrusted tools whose results leave standing approval in force."""
    notify: Sequence[str]
    """The channels that are told when a call waits for a person."""
    escalate: Sequence[Escalation]


class Draw(TypedDict):
    """The rules that say what a call takes from an allowance. Without `key`, a tenant's calls share one sum."""

    amount: str
    key: NotRequired[str]


class Shaping(TypedDict, total=False):
    keep: Sequence[str]
    mask: Sequence[str]
    schema: Mapping[str, Any]
    max_bytes: int
    failed: str
    retry: str
    uncertain: str
    headers: Sequence[str]
    untrusted: bool
    """Outsiders can write what the tool gives, so a task that has read it loses its standing approvals."""
    file: Literal["large", "always"]
    """When a reply is kept as a file: if it is over `max_bytes`, or whatever it is."""


Compensate = TypedDict("Compensate", {"tool": Ref, "with": NotRequired[Any]})


class Callback(TypedDict):
    timeout: str
    base_url: NotRequired[str]
    """Where the tool reaches the API, if not at its public URL."""


class ToolOptions(TypedDict, total=False):
    description: str
    permission: str
    mask: Sequence[str]
    """The arguments that people are not shown, as dotted paths."""
    allow: str
    approval: Approval
    draws: Mapping[str, Draw]
    """By the name of the allowance."""
    timeout: str
    retry: Retry
    result: Shaping
    callback: Callback
    """Only in an inbound app."""
    idempotent: bool
    key_lifetime: str
    repeatable: bool
    business_key: str
    business_key_scope: str
    business_key_ttl: str
    compensate: Compensate
    cost: str | Decimal
    rate_limit: str
    max_concurrency: int
    disabled: bool
    owner: str


ReadCheck = TypedDict("ReadCheck", {"call": Ref, "with": NotRequired[Any], "rule": NotRequired[str]})
"""A read that must succeed, and whose `result` must meet `rule`, before an output is accepted."""


class AgentOptions(TypedDict, total=False):
    description: str
    permission: str
    input_schema: Mapping[str, Any]
    mask: Sequence[str]
    """The fields of the input that people are not shown, as dotted paths."""
    output_schema: Mapping[str, Any]
    accept: Sequence[str | ReadCheck]
    budget: Budget
    retry: Retry
    review_plans: bool
    memory: bool
    max_lost_leases: int
    queue: str
    concurrency_limit: int
    retention: str


class GatewayOptions(TypedDict, total=False):
    description: str
    wait: str
    dedupe: str
    untrusted_for: str
    queue: str
    retention: str


class Price(TypedDict, total=False):
    """Of a million tokens."""

    input: Required[str | Decimal]
    output: Required[str | Decimal]
    cached_input: str | Decimal
    cache_write: str | Decimal


class ModelOptions(TypedDict, total=False):
    api: Required[Literal["openai-chat", "openai-responses", "anthropic"]]
    name: Required[str]
    base_url: str
    api_key: Secret
    headers: Mapping[str, Any]
    params: Mapping[str, Any]
    context_tokens: int
    price: Price
    idle_timeout: str
    rate_limit: str
    max_concurrency: int


class AllowanceOptions(TypedDict):
    max: int | str | Decimal
    """For each tenant and key."""
    window: str
    over: NotRequired[Over]


class Slack(TypedDict, total=False):
    token: Required[Secret]
    signing_secret: Secret
    """Without it, messages have no buttons."""
    channel: Required[str]
    base_url: str


Mail = TypedDict("Mail", {"url": Secret, "from": str, "to": Sequence[str]})
"""`url` says where Leasehold finds the SMTP server's URL, such as `{"env": "SMTP_URL"}`."""


class ChannelOptions(TypedDict, total=False):
    """A channel has either `slack` or `mail`."""

    slack: Slack
    mail: Mail
    tenant: str
    events: Sequence[ReviewKind | Literal["schedule.failed"]]
    """What it is told of, whichever tool or agent that is about."""


class TaskOptions(TypedDict, total=False):
    priority: int
    run_at: datetime
    budget: Budget
    concurrency_key: str
    labels: Mapping[str, str]
    version: int
    """Of the agent, in place of the one that its rollout would choose."""
    shadow: bool


class Submission(TaskOptions, total=False):
    agent: Required[str]
    input: Any


class TextPart(TypedDict):
    type: Literal["text"]
    text: str


Content = str | Sequence[str | File | TextPart]


def as_sent(content: Content) -> object:
    """Among parts, the API takes text only as a `TextPart`."""
    if isinstance(content, str) or not isinstance(content, Sequence):
        return content
    return [{"type": "text", "text": part} if isinstance(part, str) else part for part in content]


class MessageOptions(TypedDict, total=False):
    agent: str
    if_busy: Literal["queue", "steer", "interrupt", "reject"]
    idempotency_key: str | None


class Paging(TypedDict, total=False):
    limit: int
    """The size of a page. A list still goes through all pages."""
    cursor: str
    """The `next_cursor` of the API at which to start."""


class TaskSelection(TypedDict, total=False):
    status: TaskStatus
    agent: str
    label: str | Sequence[str]
    """Each is `name=value`, or only the name. A task must have them all."""
    since: datetime
    before: datetime
    parent_id: str
    tenant: str


class TaskFilter(TaskSelection, Paging, total=False):
    pass


class ReviewFilter(Paging, total=False):
    status: ReviewStatus
    kind: ReviewKind
    task_id: str
    agent: str
    reason: str
    destination: str
    decided_by: str
    """Those that this user decided, or voted on."""
    for_: Literal["me"]
    """Those that wait for the caller. It is the API's `for`, which is a keyword in Python."""
    since: datetime
    before: datetime
    tenant: str


class AllowanceFilter(Paging, total=False):
    name: str
    key: str


class StatsFilter(TypedDict, total=False):
    by: Grouping
    agent: str
    since: datetime
    tenant: str


class Circumstances(TypedDict, total=False):
    """Of the task that would make a call."""

    user: str
    """Its owner, who is the caller unless stated."""
    input: Any
    untrusted: Sequence[str]
    """The untrusted tools whose results it has read."""


class ReviewDecision(TypedDict, total=False):
    """What a person's decision on a review says besides its kind."""

    note: str
    arguments: Any
    answer: Any
    result: Any
    budget: Budget
    upgrade: bool
