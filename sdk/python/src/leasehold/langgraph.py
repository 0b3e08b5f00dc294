"""Runs a LangGraph graph in a durable function. It needs the extra `leasehold[langgraph]`."""

import asyncio
import copy
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, Literal

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    ToolMessage,
    message_to_dict,
    messages_from_dict,
)
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config, merge_configs
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.constants import TAG_NOSTREAM
from langgraph.prebuilt import ToolNode
from langgraph.pregel import Pregel

from ._adapter import PARAGRAPH, Scope, Tokens, hook
from ._history import Called, Said, earlier
from ._steering import Dialect
from .durable.context import Context
from .errors import UsageError
from .options import Price
from .protocol import encode

__all__ = ["run"]


async def run(
    ctx: Context,
    graph: Pregel[Any, Any, Any, Any],
    input: Any,
    config: RunnableConfig | None = None,
    *,
    pure: Collection[str] = (),
    price: Price | None = None,
    history: bool | None = None,
    stream: bool | None = None,
    **options: Any,
) -> Any:
    """`graph.ainvoke(input, config, **options)`, with each model request recorded and each tool behind the gate.

    A replay runs the nodes again, so all else that they do must be pure or go through `ctx.step`. `pure` names the
    tools that may run around the gate. `price` is that of a million tokens.
    `history=False` leaves out the thread's history and the memories. `stream` says whether to emit the model's words.
    """
    if graph.checkpointer:
        raise UsageError("a replay would add to the graph's checkpoints again; compile it without a checkpointer")
    scope = Scope.begin(ctx, pure, price)
    scope.refuse(tool.name for tool in _tools(graph) if not _function(scope, tool))
    past = [*_as_messages(earlier(ctx.thread, ctx.memories))] if scope.wants_history(history) else []
    if past and isinstance(input, Mapping) and "messages" in input:
        given = input["messages"] if isinstance(input["messages"], list) else [input["messages"]]
        input = {**input, "messages": past + given}
    with scope.streaming(stream, graph).entered():
        return await graph.ainvoke(input, merge_configs(ensure_config(config), {"callbacks": [_Paths()]}), **options)


def _as_messages(history: Iterable[Said | Called]) -> Iterator[BaseMessage]:
    for item in history:
        if isinstance(item, Called):
            yield AIMessage("", tool_calls=[{"id": item.id, "name": item.tool, "args": item.arguments}])
            yield ToolMessage(item.result, tool_call_id=item.id, name=item.tool)
        else:
            yield HumanMessage(item.text) if item.role == "user" else AIMessage(item.text)


def _kind_of(message: BaseMessage) -> Literal["reply", "result", "other"]:
    return "reply" if isinstance(message, AIMessage) else "result" if isinstance(message, ToolMessage) else "other"


_DIALECT = Dialect[BaseMessage](HumanMessage, _kind_of)


def _tools(graph: Pregel[Any, Any, Any, Any]) -> Iterator[BaseTool]:
    """Those that can be seen before the run. Any other is checked when it is called."""
    for each in (graph, *(subgraph for _, subgraph in graph.get_subgraphs(recurse=True))):
        for node in getattr(each, "nodes", {}).values():
            if isinstance(node.bound, ToolNode):
                yield from node.bound.tools_by_name.values()


def _function(scope: Scope, tool: BaseTool) -> Any:
    """The app's tool that this one wraps."""
    functions = (getattr(tool, "coroutine", None), getattr(tool, "func", None))
    return next((function for function in functions if function and scope.is_gated(function)), None)


class _Paths(BaseCallbackHandler):
    """Learns where each running node stands in the graph. Its namespace holds ids that a replay does not repeat."""

    run_inline = True

    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    def on_chain_start(self, *_: Any, metadata: dict[str, Any] | None = None, **__: Any) -> None:
        if metadata and (namespace := metadata.get("langgraph_checkpoint_ns")):
            sent = [f"[{part}]" for part in metadata.get("langgraph_path", ()) if type(part) is int]
            self._names[namespace.rpartition("|")[2]] = metadata["langgraph_node"] + "".join(sent)

    def branch(self, metadata: Mapping[str, Any]) -> str:
        parts = metadata.get("langgraph_checkpoint_ns", "").split("|")
        return "/".join(self._names[part] for part in parts if part in self._names)


class _Words(BaseCallbackHandler):
    """Emits a model's text. A model that can stream does so for a handler that has the two `tap_` methods."""

    run_inline = True

    def __init__(self, emit: Callable[[str], None]) -> None:
        self._emit, self.has_spoken = emit, False

    def on_llm_new_token(self, *_: Any, chunk: Any = None, **__: Any) -> None:
        if chunk is not None and chunk.message.text:
            self._emit(chunk.message.text)
            self.has_spoken = True

    def tap_output_iter(self, _: Any, output: Any) -> Any:
        return output

    tap_output_aiter = tap_output_iter


class _Gated(StructuredTool):
    """An app's tool, with the gate in the place of its function."""


@hook(StructuredTool, "ainvoke")
async def _ainvoke(scope: Scope, original: Any, tool: StructuredTool, input: Any, *args: Any, **kwargs: Any) -> Any:
    if not (function := _function(scope, tool)):
        is_call = isinstance(input, dict) and input.get("type") == "tool_call"
        with (scope.in_tool(input["id"]) if is_call else scope).entered():
            return await original(tool, input, *args, **kwargs)

    async def call(**arguments: Any) -> Any:
        content, happened = await scope.call(function, arguments)
        if not happened:
            raise ToolException(encode(content).decode())
        return content

    fields: dict[str, Any] = {**dict(tool), "func": None, "coroutine": call, "handle_tool_error": True}
    return await original(_Gated.model_construct(**fields), input, *args, **kwargs)


@hook(BaseTool, "arun")
@hook(BaseTool, "run")
def _run_tool(scope: Scope, original: Any, tool: BaseTool, *args: Any, **kwargs: Any) -> Any:
    if _function(scope, tool):
        scope.stop(UsageError(f"`{tool.name}` may wait for days, so call it with `ainvoke`, or from a ToolNode"))
    scope.refuse([] if isinstance(tool, _Gated) else [tool.name])
    return original(tool, *args, **kwargs)


@hook(BaseChatModel, "_should_stream")
def _should_stream(*_: Any, **__: Any) -> bool:
    """Makes `stream` and `astream` ask for a whole response, which can be recorded."""
    return False


@hook(BaseChatModel, "_agenerate_with_cache")
async def _agenerate(
    scope: Scope, original: Any, model: BaseChatModel, messages: list[BaseMessage], *args: Any, **kwargs: Any
) -> ChatResult:
    scope.refuse(_hosted(kwargs.get("tools") or ()))
    words = _Words(scope.context.emit)
    if manager := kwargs.get("run_manager"):
        paths = next((handler for handler in manager.handlers if isinstance(handler, _Paths)), None)
        scope = scope.within(paths.branch(manager.metadata)) if paths else scope
        if scope.speakers and TAG_NOSTREAM not in manager.tags and not kwargs.get("response_format"):
            kwargs["run_manager"] = copy.copy(manager)
            kwargs["run_manager"].handlers = [*manager.handlers, words]
            if getattr(model, "stream_usage", True) is None:  # Or a server other than OpenAI's would report no tokens.
                model = model.model_copy(update={"stream_usage": True})

    async def send(items: list[BaseMessage]) -> tuple[Any, Tokens | None]:
        result: ChatResult = await scope.context._threads.run(original, model, items, *args, **kwargs)
        if words.has_spoken and getattr(result.generations[0].message, "tool_calls", None):
            scope.context.emit(PARAGRAPH)
        generations = [[message_to_dict(each.message), each.generation_info] for each in result.generations]
        return {"generations": generations, "llm_output": result.llm_output}, _tokens(result)

    recorded = await scope.request(messages, _DIALECT, send)
    generations = [
        ChatGeneration(message=messages_from_dict([message])[0], generation_info=info)
        for message, info in recorded["generations"]
    ]
    return ChatResult(generations=generations, llm_output=recorded["llm_output"])


@hook(BaseChatModel, "_generate_with_cache")
def _generate(scope: Scope, original: Any, *args: Any, **kwargs: Any) -> ChatResult:
    """For a plain node, which LangGraph runs on a thread."""
    loop = scope.context._run.loop
    if asyncio._get_running_loop() is loop:
        scope.stop(UsageError("in an async node, ask the model with `ainvoke`: `invoke` would block the event loop"))
    return asyncio.run_coroutine_threadsafe(_agenerate(scope, original, *args, **kwargs), loop).result()


def _hosted(tools: Any) -> Iterator[str]:
    """Of the tools in a request, those that the provider runs."""
    for tool in tools:
        if isinstance(tool, Mapping):
            if tool.get("type") not in (None, "function", "custom", "object"):
                yield tool.get("name") or tool["type"]
            elif not tool.keys() & {"type", "name", "function", "function_declarations", "toolSpec", "cachePoint"}:
                yield from tool


def _tokens(result: ChatResult) -> Tokens | None:
    if not (usage := getattr(result.generations[0].message, "usage_metadata", None)):
        return None
    details = usage.get("input_token_details", {})
    cached, written = details.get("cache_read") or 0, details.get("cache_creation") or 0
    return Tokens(usage["input_tokens"], usage["output_tokens"], cached, written)
