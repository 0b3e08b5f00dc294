"""The names and definitions of one kind that an app has, such as its tools."""

import inspect
import re
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from ._guard import unguarded
from .options import Ref

T = TypeVar("T")


def checked_name(name: str | None, kind: str) -> str:
    if not name or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}", name):
        raise ValueError(f"{name!r} cannot name the {kind}: pass a `name` of letters, digits and `_.-`")
    return name


class Registry(Generic[T]):
    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.definitions: dict[str, dict[str, Any]] = {}
        self.served: dict[str, T] = {}
        """Those that the app runs itself."""
        self._functions: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {}

    def new_name(self, name: str | None, function: object = None) -> str:
        name = checked_name(name or getattr(function, "__name__", ""), self.kind)
        if name in self.definitions:
            raise ValueError(f"the app already has the {self.kind} `{name}`")
        return name

    def add(self, name: str, function: Callable[..., Any], returned: Callable[..., Any], **definition: Any) -> None:
        """`returned` is what the decorator gave back for `function`."""
        self._functions[name] = (function, returned)
        self.definitions[name] = {"description": inspect.getdoc(function) or "", **definition}

    def declare(self, name: str, definition: dict[str, Any]) -> str:
        """Adds one that has no function, and returns its name."""
        self.definitions[self.new_name(name)] = definition
        return name

    def names_of(self, function: object) -> list[str]:
        exact = [name for name, (_, returned) in self._functions.items() if returned == function]
        return exact or [name for name, (plain, _) in self._functions.items() if plain == unguarded(function)]

    def resolve(self, ref: Ref) -> str:
        names = [ref] if isinstance(ref, str) else self.names_of(ref)
        if len(names) != 1:
            raise ValueError(f"{getattr(ref, '__name__', ref)} is not exactly one {self.kind} of this app")
        return names[0]
