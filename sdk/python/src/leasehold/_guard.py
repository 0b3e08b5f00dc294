"""Keeps a direct call of a tool's function from bypassing the gate in silence."""

import inspect
import warnings
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, Literal

from .errors import UsageError

Gate = Callable[..., Awaitable[Any]]

caller: ContextVar[Gate | Literal["planner", "step"] | None] = ContextVar("leasehold_caller", default=None)
"""Whose code is running. In a durable function it is that function's `ctx.call`."""


def guarded(name: str, function: Callable[..., Any], signature: inspect.Signature) -> Callable[..., Any]:
    """The function as `app.tool` returns it. It shows only `signature`, so no framework offers a model the context."""

    def check() -> None:
        if (who := caller.get()) == "planner":
            message = f"a planner called the tool `{name}` directly, which bypasses the gate; propose the call instead"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        elif who is not None:
            where = ", outside any step" if who == "step" else ""
            raise UsageError(f"calling `{name}` directly would bypass the gate; use `await ctx.call({name}, …)`{where}")

    def blocking(*args: Any, **kwargs: Any) -> Any:
        check()
        return function(*args, **kwargs)

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        if callable(gate := caller.get()):
            given = inspect.signature(function).bind_partial(*args, **kwargs).arguments
            return await gate(wrapper, **{key: value for key, value in given.items() if key in signature.parameters})
        check()
        return await function(*args, **kwargs)

    wrapper: Any = wraps(function)(awaited if inspect.iscoroutinefunction(function) else blocking)
    hidden = inspect.signature(function).parameters.keys() - signature.parameters.keys()
    wrapper.__signature__ = signature
    wrapper.__annotations__ = {key: hint for key, hint in wrapper.__annotations__.items() if key not in hidden}
    wrapper._leasehold_guard = wrapper
    return wrapper  # type: ignore[no-any-return]


def unguarded(function: Any) -> Any:
    """The function inside a guard. `wraps` copies the mark to other decorators, so it names its owner."""
    return function.__wrapped__ if getattr(function, "_leasehold_guard", None) is function is not None else function
