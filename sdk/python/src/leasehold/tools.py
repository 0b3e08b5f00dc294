"""Serves a function as a tool."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError

from ._guard import guarded
from ._hints import arguments_type, hinted_parameters, schema_of
from ._serving import Reply, describe, problem
from ._task_files import TaskFiles
from ._threads import Threads
from .protocol import encode

T = TypeVar("T")

# A 200 alone could be any proxy's page.
LOOKUP_RULES = {"found": "response.status == 200 && response.body.found == true", "result": "response.body.result"}


@dataclass(frozen=True, slots=True)
class ToolContext(TaskFiles):
    """Whom a call is for. It comes from the task, never from the planner. A tool takes it by a hinted parameter."""

    tenant: str
    user: str
    task_id: str
    call_id: str
    idempotency_key: str
    """The same in every attempt at one call. For a read, which has no key, it is the call's id."""
    traceparent: str | None = None
    shadow: bool = False
    """The call is a read of a trial run."""
    callback_url: str | None = field(default=None, repr=False)
    """Set if the tool has a `callback`. Whoever has it can say what became of the call."""


@dataclass(frozen=True, slots=True)
class PartialResult(Generic[T]):
    """Return this from a tool that did only part of what was asked."""

    result: T


@dataclass(frozen=True, slots=True)
class WillCallBack:
    """Return this from a tool that has begun its work, and will give the result to `call_back`."""


def _mentions_context(hint: object) -> bool:
    # Also `ToolContext | None`: as an argument, it would let the planner say whom the call is for.
    return hint is ToolContext or any(map(_mentions_context, get_args(hint)))


class Tool:
    """A tool of an app, whichever transport brings its calls."""

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        *,
        is_write: bool,
        lookup: Callable[[ToolContext], Any] | None,
        threads: Threads,
    ) -> None:
        self.name, self.function, self.is_write = name, function, is_write
        self._lookup, self._threads = lookup, threads
        parameters = hinted_parameters(function)
        self._context_names = [each.name for each in parameters if _mentions_context(each.annotation)]
        parameters = [each for each in parameters if each.name not in self._context_names]
        arguments = arguments_type(name, parameters)
        self.schema = schema_of(arguments)
        self.parse: Callable[[bytes], dict[str, Any]] = TypeAdapter(arguments).validate_json
        self.signature = inspect.signature(function).replace(parameters=parameters)
        """Without the context."""
        self.guarded = guarded(name, function, self.signature)

    async def call(self, arguments: Any, context: ToolContext, *, has_key: bool) -> Reply:
        try:
            parsed = self.parse(encode(arguments))
        except ValidationError as error:
            return problem(422, describe(error, "arguments"))
        # Leasehold gives a key only to what it knows as a write, and only such a call has been approved.
        if self.is_write and not has_key:
            message = f"`{self.name}` is a write here, but was called as a read; apply the app's definitions again"
            return problem(400, message)
        result = await self._threads.run(self.function, **parsed, **dict.fromkeys(self._context_names, context))
        if isinstance(result, WillCallBack):
            # Without a `callback`, Leasehold would take a 202 as success.
            return Reply(202, b"{}") if context.callback_url else problem(500, f"`{self.name}` has no `callback`")
        return Reply(207, encode(result.result)) if isinstance(result, PartialResult) else Reply(200, encode(result))

    async def look_up(self, context: ToolContext) -> Reply:
        if self._lookup is None:
            return problem(429, f"`{self.name}` has no lookup in this build of the app")
        receipt = await self._threads.run(self._lookup, context)
        # False too, for a function that only checks: taking it as found would report a write that never happened.
        is_found = receipt is not None and receipt is not False
        return Reply(200, encode({"found": True, "result": receipt} if is_found else {"found": False}))
