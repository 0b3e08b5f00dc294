"""Turns a function's type hints into a JSON Schema."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, NotRequired, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter, with_config
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import TypedDict


class _WithoutFieldTitles(GenerateJsonSchema):
    """A title only repeats its field's name, and a model pays for it in every request."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema_of(hint: Any) -> dict[str, Any]:
    schema = TypeAdapter(hint).json_schema(schema_generator=_WithoutFieldTitles)
    schema.pop("title", None)
    return schema


def hinted_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """The function's parameters, with hints that were written as strings resolved."""
    parameters = inspect.signature(function).parameters.values()
    hints = get_type_hints(function, include_extras=True) if inspect.isroutine(function) else {}
    return [each.replace(annotation=hints.get(each.name, each.annotation)) for each in parameters]


def arguments_type(tool: str, parameters: list[inspect.Parameter]) -> Any:
    """A `TypedDict` of the parameters. Unlike a model it reserves no names, and it validates to keyword arguments."""
    fields: dict[str, Any] = {}
    for each in parameters:
        if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            raise TypeError(f"the tool `{tool}` is called with named arguments, so it cannot take `{each}`")
        if each.annotation is each.empty:
            raise TypeError(f"the parameter `{each.name}` of the tool `{tool}` needs a type hint")
        if getattr(each.annotation, "__name__", "") == "RunContext":
            raise TypeError(f"the tool `{tool}` runs outside the agent: take a ToolContext in place of its RunContext")
        if each.default is each.empty:
            fields[each.name] = each.annotation
        else:
            field = each.default if isinstance(each.default, FieldInfo) else Field(default=each.default)
            hint: Any = Annotated[each.annotation, field]
            fields[each.name] = hint if field.is_required() else NotRequired[hint]
    return with_config(ConfigDict(extra="forbid"))(TypedDict(tool, fields))  # type: ignore[operator]
