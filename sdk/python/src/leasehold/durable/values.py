"""Gives recorded JSON the types that the code's hints name, and reads durations."""

import inspect
import re
from collections.abc import Callable
from datetime import timedelta
from functools import lru_cache, partial
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from .._serving import describe, logger
from ..protocol import encode

Duration = str | float | timedelta
"""Text such as `"1h30m"`, or seconds."""

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_PART = r"(\d+(?:\.\d+)?)\s*(ms|[smhdw])\s*"


def seconds(duration: Duration) -> float:
    if isinstance(duration, timedelta):
        return duration.total_seconds()
    if not isinstance(duration, str):
        return float(duration)
    if not re.fullmatch(f"(?:{_PART})+", duration):
        raise ValueError(f'{duration!r} is not a duration such as "30s", "1h30m" or "7d"')
    return sum(float(count) * _UNITS[unit] for count, unit in re.findall(_PART, duration))


def as_returned_by(function: Callable[..., Any] | str, value: Any) -> Any:
    """The value as the type that `function` says it returns, or else as it is."""
    while isinstance(function, partial):
        function = function.func
    function = inspect.unwrap(getattr(function, "__func__", function))  # type: ignore[arg-type]
    hint = getattr(function, "__annotations__", {}).get("return")
    if hint is None or (adapter := _result_adapter(function, hint)) is None:
        return value
    try:
        return adapter.validate_json(encode(value))
    except ValidationError as error:
        name = getattr(function, "__name__", function)
        logger.warning("the result of %s does not fit its hint, so it stays plain JSON: %s", name, describe(error))
        return value


def _result_adapter(function: Any, hint: Any) -> TypeAdapter[Any] | None:
    try:
        return _adapter(_resolved(function) if isinstance(hint, str) else hint)
    except (NameError, TypeError):  # The hint names something local, or something that is not JSON.
        return None


@lru_cache(maxsize=1024)
def _resolved(function: Any) -> Any:
    return get_type_hints(function, include_extras=True)["return"]


@lru_cache(maxsize=1024)
def _adapter(hint: Any) -> TypeAdapter[Any] | None:
    try:
        adapter = TypeAdapter(hint)
    except Exception:  # Pydantic has no schema for it.
        return None
    return adapter if adapter.pydantic_complete else None
