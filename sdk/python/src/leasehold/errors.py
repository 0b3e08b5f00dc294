"""What the SDK raises, and what a tool or a planner raises to say why it did nothing."""

from collections.abc import Iterable, Sequence

from .protocol import CallOutcome, ChildOutcome, Message
from .records import Task


class LeaseholdError(Exception):
    """The base of what the SDK raises."""


class ApiError(LeaseholdError):
    """The API refused a request. Branch on `code`; `detail` is for people."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(status, code, detail)
        self.status = status
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.detail} ({self.status} {self.code})"


class Unavailable(LeaseholdError):
    """No answer came, so the request may or may not have taken effect.

    A submission, a call, a signal or a message can be sent again under `idempotency_key` without happening twice.
    """

    def __init__(self, message: str, idempotency_key: str | None = None) -> None:
        super().__init__(message)
        self.idempotency_key = idempotency_key


class TaskFailed(LeaseholdError):
    """A task ended as `failed`, `refused` or `cancelled`."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.task = task

    def __str__(self) -> str:
        reason = f": {self.task.reason.message}" if self.task.reason else ""
        count = self.task.unconfirmed_writes
        unconfirmed = f" ({count} of its failed writes may have happened)" if count else ""
        return f"task {self.task.id} ended as {self.task.status}{reason}{unconfirmed}"


class InvalidSignature(LeaseholdError):
    """A request is unsigned, altered, signed with another secret, or over five minutes old."""


class ToolError(Exception):
    """Raise this to say that nothing was done, and that trying again will not help.

    From a tool, the call is `failed` and the planner hears the message. From a planner, a `dead_letter` review opens.
    From a step of a durable function, it is recorded, and the function gets `StepFailed`.
    """


class RetryLater(Exception):
    """Raise this to say that nothing was done, and that Leasehold should ask again, after `seconds` at the earliest."""

    def __init__(self, message: str = "try again later", *, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


class WholeLogNeeded(Exception):
    """Raise this from a planner that no longer has the entries before `log_start`. It is asked again with them all."""


class UsageError(LeaseholdError):
    """The code does what a durable function must not, such as calling a tool around the gate."""


class UngatedTool(ToolError, UsageError):
    """An agent has a tool that would run without Leasehold's checks, approval or record."""

    def __init__(self, names: Iterable[str], remedy: str = "Declare each with @app.tool") -> None:
        super().__init__(f"the agent would run {', '.join(sorted(names))} by itself, around the gate. {remedy}")


class ReplayMismatch(LeaseholdError):
    """A durable function did not do what its task's record says that it did before."""


class OperationFailed(LeaseholdError):
    """What a durable function awaited did not go as asked. If the function does not catch this, its task fails."""


class CallFailed(OperationFailed):
    """A call did not happen, unless `outcome.unconfirmed` says that it may have. `note` is the reviewer's.

    If `code` is `withdrawn`, the user has steered the task with `messages`. If it is `allowance_exceeded`, an allowance
    had no room for the call. If it is `shadowed`, the task is a shadow, which sends no write.
    """

    def __init__(self, outcome: CallOutcome, messages: Sequence[Message] = ()) -> None:
        super().__init__(outcome)
        self.code, self.messages = outcome.error.code if outcome.error else None, [*messages]
        self.outcome, self.status, self.note = outcome, outcome.status, outcome.note

    def __str__(self) -> str:
        why = self.note or (self.outcome.error and self.outcome.error.message)
        doubt = ", but may have happened" if self.outcome.unconfirmed else ""
        return f"the call of `{self.outcome.tool}` ended as {self.status}{doubt}" + (f": {why}" if why else "")


class CallDiffered(OperationFailed):
    """A call happened, but not as asked: it was revised, was partial, or repeats an earlier write of the task."""

    def __init__(self, outcome: CallOutcome) -> None:
        super().__init__(outcome)
        self.outcome, self.status, self.note = outcome, outcome.status, outcome.note

    def __str__(self) -> str:
        if self.outcome.revised:
            how = "ran with arguments that a reviewer revised"
        else:
            how = "was done only in part" if self.status == "partial" else "repeats an earlier write, and was not sent"
        return f"the call of `{self.outcome.tool}` {how}"


class StepFailed(OperationFailed):
    """A step's function raised `ToolError`."""

    def __init__(self, step: str, message: str) -> None:
        super().__init__(step, message)
        self.step, self.message = step, message

    def __str__(self) -> str:
        return f"the step `{self.step}` failed: {self.message}"


class ChildFailed(OperationFailed):
    """A child task ended as `failed`, `refused` or `cancelled`, or was not started because of `messages`."""

    def __init__(self, outcome: ChildOutcome, messages: Sequence[Message] = ()) -> None:
        super().__init__(outcome)
        self.code, self.messages = outcome.reason.code if outcome.reason else None, [*messages]
        self.outcome, self.status = outcome, outcome.status

    def __str__(self) -> str:
        reason = f": {self.outcome.reason.message}" if self.outcome.reason else ""
        if not self.outcome.task_id:
            return f"a child task was not started{reason}"
        return f"the child task {self.outcome.task_id} ended as {self.status}{reason}"


class SignalTimeout(OperationFailed):
    """A signal did not come in time."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name

    def __str__(self) -> str:
        return f"the signal `{self.name}` did not come in time"
