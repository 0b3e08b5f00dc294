"""What both transports share: a request goes in, and a status and a body come out."""

import logging
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

from pydantic import ValidationError

from .errors import RetryLater, ToolError
from .protocol import encode

logger = logging.getLogger("leasehold")


class Reply(NamedTuple):
    """Leasehold takes a 4xx to mean that nothing was done, and a 5xx that a write may have happened."""

    status: int
    body: bytes
    retry_after_seconds: float | None = None


Planner = Callable[[dict[str, Any]], Awaitable[Reply]]
Listener = Callable[[str], None]

listener: ContextVar[Listener | None] = ContextVar("leasehold_listener", default=None)
"""Streams words for the planner's request that is being answered. Only a connection that dials out can."""


def problem(status: int, message: object, retry_after_seconds: float | None = None) -> Reply:
    return Reply(status, encode({"error": str(message)}), retry_after_seconds)


def dead_letter(code: str, message: str) -> Reply:
    """A planner's reply that parks its task until a person retries it."""
    return Reply(422, encode({"error": {"code": code, "message": message}}))


def describe(error: ValidationError, *within: str, skip: int = 0) -> str:
    """The first few faults, each after its path less `skip` parts, and without the values."""
    paths = [(".".join(map(str, (*within, *fault["loc"][skip:]))), fault["msg"]) for fault in error.errors()[:3]]
    return "; ".join(f"{path or 'value'}: {message}" for path, message in paths)


async def answer(work: Awaitable[Reply], what: str, task_id: str | None) -> Reply:
    """Turns an exception of the user's code into a status."""
    try:
        return await work
    except ToolError as error:
        return problem(422, error)
    except RetryLater as later:
        return problem(429, later, later.seconds)
    except Exception as error:
        # The reply is stored and may reach a model, so the exception's text stays in the log.
        logger.exception("%s failed for the task %s", what, task_id)
        return problem(500, f"{type(error).__name__} was raised; the app's log has the cause")
