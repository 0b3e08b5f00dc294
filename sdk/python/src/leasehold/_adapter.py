"""What the adapters share: a model request is a recorded step, and a tool call goes through the gate.

An agent starts other agents from its guardrails, tools and nodes, where no argument of ours reaches. So each adapter
hooks into its framework when it is imported, and the hooks act only while `active()` gives a scope.
"""

import inspect
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import wraps
from typing import Any, NamedTuple, NoReturn, Self, TypeVar

from ._guard import caller
from ._steering import Dialect, Hearing
from .durable.context import Context
from .durable.values import as_returned_by
from .errors import StepFailed, UngatedTool, UsageError
from .options import Price
from .protocol import CallOutcome, Spent

T = TypeVar("T")
HookT = TypeVar("HookT", bound=Callable[..., Any])

PARAGRAPH = "\n\n"
"""Emitted after words that came with a call, since those of the next reply are joined to them."""

_UNCONFIRMED = (
    "The tool reported an error, but the write may have happened. Check before you repeat it or report on it."
)
_REMEDY = "Declare each with @app.tool. If one has no side effects and always gives the same result, name it in `pure`"


class Tokens(NamedTuple):
    input: int
    """With those that were read from the cache or written to it."""
    output: int
    cached: int = 0
    cache_write: int = 0
    cost: Decimal | None = None


class Told(NamedTuple):
    """What a model is told of a call."""

    content: Any
    happened: bool


def account_of(seen: CallOutcome) -> dict[str, Any] | None:
    """None if there is no more to know than that the call succeeded as proposed."""
    if seen.status == "succeeded" and not (seen.revised or seen.note or seen.deduplicated or seen.text or seen.headers):
        return None
    facts = {
        "status": seen.status,
        "unconfirmed": _UNCONFIRMED if seen.unconfirmed else None,
        "arguments_as_revised_by_reviewer": seen.arguments if seen.revised else None,
        "reviewer_note": seen.note,
        "already_done_earlier": seen.deduplicated or None,
        "result": seen.result,
        "text": seen.text,
        "headers": seen.headers or None,
        "error": seen.error and seen.error.message,
    }
    return {name: value for name, value in facts.items() if value is not None}


@dataclass(frozen=True, slots=True)
class Scope:
    """One run of a framework's agent, or a branch of it."""

    context: Context
    pure: Collection[str]
    price: Price | None
    branch: str
    hearing: Hearing
    is_nested: bool
    """Another agent has started it."""
    speakers: Sequence[object] = ()
    """Whose words are streamed."""

    @classmethod
    def begin(cls, context: Context, pure: Collection[str], price: Price | None) -> Self:
        if caller.get() == "step":
            raise UsageError("an adapter records its own steps, so await it outside `ctx.step`")
        outer = active()
        branch = outer.branch if outer else ""
        context._agent_runs[branch] += 1
        names = [pure] if isinstance(pure, str) else pure
        return cls(context, names, price, f"{branch}/{context._agent_runs[branch]}".lstrip("/"), Hearing(), bool(outer))

    def streaming(self, wanted: bool | None, *speakers: object) -> Self:
        """Unless the caller says, only the outermost run of a thread's turn streams."""
        is_wanted = self.context.thread is not None and not self.is_nested if wanted is None else wanted
        return replace(self, speakers=speakers if is_wanted else ())

    def wants_history(self, wanted: bool | None) -> bool:
        return not self.is_nested if wanted is None else wanted

    def in_tool(self, call_id: str) -> Self:
        """What a model says to a tool is not meant for the user."""
        return replace(self.within(call_id), speakers=())

    def within(self, branch: str) -> Self:
        return replace(self, branch=f"{self.branch}/{branch}")

    @contextmanager
    def entered(self) -> Iterator[None]:
        token = _scope.set(self)
        try:
            yield
        finally:
            _scope.reset(token)

    def is_gated(self, function: object) -> bool:
        return bool(self.context._tools.names_of(function))

    def refuse(self, names: Iterable[str]) -> None:
        """Stops the task, unless all of these tools are declared pure."""
        if ungated := {name for name in names if name not in self.pure}:
            self.stop(UngatedTool(ungated, _REMEDY))

    def stop(self, error: UsageError) -> NoReturn:
        # A framework may catch the exception and show it to the model, so the run is ended as well.
        self.context._run.abort(error)
        raise error

    async def call(self, function: Callable[..., Any], arguments: Mapping[str, Any]) -> Told:
        # What counts is what the model had heard when it asked for the call.
        heard = self.context._run.inbox.shown if self.hearing.last is None else self.hearing.last
        outcome, _ = await self.context._propose(function, (), {**arguments}, heard)
        content = account_of(outcome) or as_returned_by(function, outcome.result)
        return Told(content, outcome.status in ("succeeded", "partial"))

    async def request(
        self, items: Sequence[T], dialect: Dialect[T], send: Callable[[list[T]], Awaitable[tuple[Any, Tokens | None]]]
    ) -> Any:
        """The recorded response, as JSON values. A request holds fresh ids and times, so it has no digest.

        `send` gets the conversation `items` with the task's steering messages among them.
        """
        inbox, places, length = self.context._run.inbox, self.hearing.places.setdefault(self.branch, []), len(items)

        async def run() -> tuple[Any, Spent | None]:
            heard = len(inbox.messages)
            try:
                response, tokens = await send(dialect.insert(items, inbox.messages, places))
            except Exception as error:
                status = getattr(error, "status_code", None)
                if isinstance(status, int) and 400 <= status < 500 and status not in (408, 409, 429):
                    # The provider's own words may quote a key or a prompt, and this is stored.
                    raise UsageError(f"the model's provider answered HTTP {status}; the app's log has more") from error
                raise
            value = {"heard": heard, "response": response} if heard else response
            return value, Spent(tokens.input, tokens.output, self._cost(tokens)) if tokens else Spent()

        entry = await self.context._run.perform("model", self.branch, "", run=run)
        if "error" in entry:
            raise StepFailed(self.branch, entry["error"])
        value = entry["value"]
        heard = self.hearing.last = value.get("heard", 0) if isinstance(value, dict) else 0
        places += [length] * (heard - len(places))
        inbox.take(heard)
        return value["response"] if heard else value

    def _cost(self, tokens: Tokens) -> Decimal | None:
        if not (price := self.price):
            return tokens.cost
        parts = [
            (max(tokens.input - tokens.cached - tokens.cache_write, 0), price["input"]),
            (tokens.cached, price.get("cached_input", price["input"])),
            (tokens.cache_write, price.get("cache_write", price["input"])),
            (tokens.output, price["output"]),
        ]
        return sum((count * Decimal(str(rate)) for count, rate in parts), Decimal()) / 1_000_000


_scope: ContextVar[Scope | None] = ContextVar("leasehold_scope", default=None)


def active() -> Scope | None:
    """None outside an adapter, and inside a step, whose result is recorded as a whole."""
    return None if caller.get() == "step" else _scope.get()


def hook(owner: object, name: str) -> Callable[[HookT], HookT]:
    """Replaces a framework's function. Within a scope, ours gets the scope, the original and then the arguments."""
    original = getattr(owner, name)

    def install(ours: HookT) -> HookT:
        @wraps(original)
        def dispatch(*args: Any, **kwargs: Any) -> Any:
            scope = active()
            return ours(scope, original, *args, **kwargs) if scope else original(*args, **kwargs)

        @wraps(original)
        async def dispatch_async(*args: Any, **kwargs: Any) -> Any:
            return await dispatch(*args, **kwargs)

        setattr(owner, name, dispatch_async if inspect.iscoroutinefunction(original) else dispatch)
        return ours

    return install
