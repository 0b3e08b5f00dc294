"""What the SDK raises, and what a tool or a planner raises to say why it did nothing."""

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

    A submission or a signal can be sent again under `idempotency_key` without happening twice.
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
    """


class RetryLater(Exception):
    """Raise this to say that nothing was done, and that Leasehold should ask again, after `seconds` at the earliest."""

    def __init__(self, message: str = "try again later", *, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


class WholeLogNeeded(Exception):
    """Raise this from a planner that no longer has the entries before `log_start`. It is asked again with them all."""
