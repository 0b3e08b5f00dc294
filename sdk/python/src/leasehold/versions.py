"""What the API says about definitions and their versions, and the figures by which to compare those."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from .records import AgentStats, CallStatus, Reason, Record, TaskStatus

Grouping = Literal["version", "model", "user", "tool"]


class Rollout(Record):
    """Which versions of an agent its new tasks run."""

    live: int
    candidate: int | None
    percent: float
    """The share of new tasks that the candidate runs."""


class DefinitionEntry(Record):
    kind: str
    name: str
    version: int
    rollout: Rollout | None
    """None unless it is an agent."""


class AppliedVersion(Record):
    version: int
    applied_by: str
    applied_at: datetime
    retired: bool


class Definition(DefinitionEntry):
    definition: dict[str, Any] | None
    """With its defaults filled in. None for a version that retired the name."""
    versions: list[AppliedVersion]


class Rate(Record):
    """The true rate lies between `low` and `high`, with 95% confidence. Without cases, all three are None."""

    count: int
    of: int
    rate: float | None
    low: float | None
    high: float | None


class MeanScore(Record):
    count: int
    mean: float | None
    low: float | None
    high: float | None


class Percentiles(Record):
    count: int
    p50: float
    p95: float
    p99: float


class Figures(AgentStats):
    """Figures of one group of tasks. Of `version`, `model`, `user` and `tool`, only the one grouped by is set."""

    version: int | None
    model: str | None
    user: str | None
    tool: str | None
    shadow: bool
    """Shadows are always a group of their own."""
    success: Rate
    feedback: MeanScore
    approved: Rate
    revised: Rate
    rejected: Rate
    compensated: Rate
    forked: Rate
    unknown_outcomes: Rate
    tool_failures: Rate
    recovered: Rate
    steps: Percentiles | None
    queue_seconds: Percentiles | None
    first_token_seconds: Percentiles | None
    duration_seconds: Percentiles | None
    cost_per_task: Percentiles | None
    """None if any task's cost is unknown."""


class SkippedTask(Record):
    task_id: str
    reason: str


class StartedShadows(Record):
    version: int
    tasks: list[str]
    """The ids of the shadows."""
    already_shadowed: int
    skipped: list[SkippedTask]


class ProposedWrite(Record):
    tool: str
    arguments: Any
    status: CallStatus | None
    revised: bool


class Course(Record):
    """What one task proposed, and how it ended. Long values are cut short."""

    task_id: str
    status: TaskStatus
    reason: Reason | None
    output: Any
    writes: list[ProposedWrite]


class ShadowDifference(Record):
    same_writes: bool
    same_output: bool
    live: Course
    shadow: Course


class ShadowReport(Record):
    running: int
    """How many shadows have not ended, and so are in none of the other figures."""
    same_writes: Rate
    same_output: Rate
    differences: list[ShadowDifference]


class Comparison(Record):
    """Two versions of an agent side by side."""

    agent: str
    rollout: Rollout
    from_version: int = Field(alias="from")
    to_version: int = Field(alias="to")
    figures: list[Figures]
    """One for each of the two that had tasks, and one more for each that had shadows."""
    shadows: ShadowReport
    """Those that ran `to_version`."""
