"""Finds the tools of a Pydantic AI agent that are in no toolset."""

import inspect
from collections.abc import Iterator, Sequence
from functools import partial

from pydantic_ai.native_tools import AbstractNativeTool
from pydantic_ai.output import NativeOutput, PromptedOutput, TextOutput, ToolOutput


def native_names(tools: Sequence[object]) -> list[str]:
    """Of the tools that the provider runs. Every agent has `tool_search`, which only reads tool definitions."""
    return [tool.kind for tool in tools if isinstance(tool, AbstractNativeTool) and tool.kind != "tool_search"]


def output_functions(spec: object) -> Iterator[str]:
    """An output function is a tool by another name: the model picks its arguments, and the agent runs it."""
    match spec:
        case [*choices]:
            for choice in choices:
                yield from output_functions(choice)
        case ToolOutput(output=inner) | NativeOutput(outputs=inner) | PromptedOutput(outputs=inner):
            yield from output_functions(inner)
        case TextOutput(output_function=function):
            yield getattr(function, "__name__", "an output function")
        case _ if inspect.isroutine(spec) or isinstance(spec, partial):
            yield getattr(spec, "__name__", "an output function")
