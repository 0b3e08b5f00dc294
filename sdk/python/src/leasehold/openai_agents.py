"""Runs an agent of the OpenAI Agents SDK in a durable function. It needs the extra `leasehold[openai-agents]`."""

import asyncio
import copy
import json
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal

from agents import Agent, FunctionTool, Model, ModelResponse, Runner, RunResult, Tool, TResponseInputItem, Usage
from agents.agent import AgentBase
from agents.exceptions import ModelBehaviorError
from agents.run_internal import run_loop
from agents.tool_context import ToolContext
from agents.usage import _response_usage_to_usage
from openai.types.responses import Response
from pydantic import TypeAdapter

from ._adapter import PARAGRAPH, Scope, Tokens, hook
from ._history import Called, Said, earlier
from ._steering import Dialect
from .durable.context import Context
from .errors import UsageError
from .options import Price
from .protocol import encode

__all__ = ["run"]

_USAGE = TypeAdapter(Usage)
_PLAIN_FIELDS = ("response_id", "request_id", "raw_usage", "checkpoint_reason", "end_turn")


async def run(
    ctx: Context,
    agent: Agent[Any],
    input: str | list[TResponseInputItem],
    *,
    pure: Collection[str] = (),
    price: Price | None = None,
    history: bool | None = None,
    stream: bool | None = None,
    **options: Any,
) -> RunResult:
    """`Runner.run(agent, input, **options)`, with each model request recorded and each tool behind the gate.

    `pure` names the tools that may run around the gate. `price` is that of a million tokens.
    `history=False` leaves out the thread's history and the memories. `stream` says whether to emit the model's words.
    """
    if options.get("session") is not None:
        raise UsageError("a replay would add to the `session` again; read its items in a step, and pass them as input")
    scope = Scope.begin(ctx, pure, price)
    scope.refuse(name for each in _reachable(agent, set()) for name in _ungated(scope, each))
    if scope.wants_history(history) and (past := [*_as_items(earlier(ctx.thread, ctx.memories))]):
        input = [*past, *([_from_user(input)] if isinstance(input, str) else input)]
    # Words that a guardrail may yet stop must not reach the user.
    speakers = [each for each in _reachable(agent, set()) if not each.output_guardrails]
    config = options.get("run_config")
    is_guarded = agent.input_guardrails or (config and (config.input_guardrails or config.output_guardrails))
    with (scope if is_guarded else scope.streaming(stream, *speakers)).entered():
        return await Runner.run(agent, input, **options)


def _from_user(text: str) -> Any:
    return {"role": "user", "content": text}


def _kind_of(item: Any) -> Literal["reply", "result", "other"]:
    kind = item.get("type", "")
    if kind.endswith("_output"):
        return "result"
    return "reply" if item.get("role") == "assistant" or kind == "reasoning" or kind.endswith("_call") else "other"


_DIALECT = Dialect(_from_user, _kind_of)


def _as_items(history: Iterable[Said | Called]) -> Iterator[TResponseInputItem]:
    for item in history:
        if isinstance(item, Called):
            arguments = encode(item.arguments).decode()
            yield {"type": "function_call", "call_id": item.id, "name": item.tool, "arguments": arguments}
            yield {"type": "function_call_output", "call_id": item.id, "output": item.result}
        else:
            yield {"role": item.role, "content": item.text}


def _reachable(agent: object, seen: set[int]) -> Iterator[Agent[Any]]:
    """The agents that can be seen before the run. Any other is checked when its turn comes."""
    if isinstance(agent, Agent) and id(agent) not in seen:
        seen.add(id(agent))
        yield agent
        targets = [ref() if (ref := getattr(each, "_agent_ref", None)) else each for each in agent.handoffs]
        for other in targets + [getattr(tool, "_agent_instance", None) for tool in agent.tools]:
            yield from _reachable(other, seen)


def _ungated(scope: Scope, agent: AgentBase[Any]) -> list[str]:
    own = [tool.name for tool in agent.tools if not (_function(scope, tool) or getattr(tool, "_is_agent_tool", False))]
    return own + [server.name for server in agent.mcp_servers]


def _function(scope: Scope, tool: Tool) -> Callable[..., Any] | None:
    """The app's tool that this one wraps."""
    function = getattr(tool, "__wrapped__", None)
    return function if scope.is_gated(function) else None


@hook(AgentBase, "get_all_tools")
async def _get_all_tools(scope: Scope, original: Any, agent: AgentBase[Any], *args: Any, **kwargs: Any) -> list[Tool]:
    scope.refuse(_ungated(scope, agent))
    tools = await original(agent, *args, **kwargs)
    return [_gated(scope, tool) if isinstance(tool, FunctionTool) else tool for tool in tools]


def _gated(scope: Scope, tool: FunctionTool) -> FunctionTool:
    function = _function(scope, tool)

    async def invoke(context: ToolContext[Any], text: str) -> Any:
        if function is None:
            with scope.in_tool(context.tool_call_id).entered():
                return await tool.on_invoke_tool(context, text)
        try:
            arguments = json.loads(text or "{}")
        except ValueError:
            arguments = None
        if not isinstance(arguments, dict):
            return "The tool was not called, because its arguments are not a JSON object."
        content, _ = await scope.call(function, arguments)
        return encode(content).decode() if isinstance(content, dict) and not tool.output_json_schema else content

    gated = copy.copy(tool)
    gated.on_invoke_tool = invoke
    gated.timeout_seconds = None if function else tool.timeout_seconds  # An approval may take days.
    return gated


@hook(run_loop, "get_model")
def _get_model(scope: Scope, original: Any, agent: Agent[Any], *args: Any, **kwargs: Any) -> Model:
    model: Model = original(agent, *args, **kwargs)

    async def get_response(**request: Any) -> ModelResponse:
        speaks = any(agent is each for each in scope.speakers) and not request["output_schema"]

        async def send(items: list[Any]) -> tuple[Any, Tokens]:
            asked = {**request, "input": items}
            async with asyncio.timeout(request["model_settings"].timeout):
                response = await (
                    _streamed(model, scope.context.emit, asked) if speaks else model.get_response(**asked)
                )
            usage, details = response.usage, response.usage.input_tokens_details
            written = getattr(details, "cache_write_tokens", 0) or 0
            return _dump(response), Tokens(usage.input_tokens, usage.output_tokens, details.cached_tokens, written)

        items = [_from_user(request["input"])] if isinstance(request["input"], str) else request["input"]
        return _load(await scope.within(agent.name).request(items, _DIALECT, send))

    # A copy and not a wrapper, because the runner looks at a model's class.
    recorded: Any = copy.copy(model)
    recorded.get_response = get_response
    recorded.stream_response = lambda *_, **__: scope.stop(UsageError("a streamed run cannot be recorded"))
    recorded._reports_dispatch = lambda **_: False  # A replay sends nothing, and must count the turn all the same.
    return recorded  # type: ignore[no-any-return]


async def _streamed(model: Model, emit: Callable[[str], None], request: dict[str, Any]) -> ModelResponse:
    """The whole response, as the SDK's own streamed run makes it. A model that cannot stream is asked as usual."""
    settings = request["model_settings"]
    if settings.include_usage is None:  # Or a server other than OpenAI's would report no tokens.
        settings = replace(settings, include_usage=True)
    done, last = list[Any](), None
    try:
        events: Any = model.stream_response(**{**request, "model_settings": settings})
        async for event in await events if asyncio.iscoroutine(events) else events:
            control = getattr(event, "_agents_control", None)
            if event.type == "response.output_text.delta":
                emit(event.delta)
            elif event.type == "response.output_item.done":
                done.append(event.item)
            elif event.type == "response.completed" or getattr(control, "checkpoint_reason", None):
                last = None if getattr(control, "rejected", False) else (event.response, control)
    except NotImplementedError:
        return await model.get_response(**request)
    if last is None:
        raise ModelBehaviorError("the model's stream ended without a response")
    whole, control = last
    response = ModelResponse([], _response_usage_to_usage(whole.usage) if whole.usage else Usage(requests=1), whole.id)
    response.output, response.request_id = whole.output or done, getattr(whole, "_request_id", None)
    if {"message", "function_call"} <= {item.type for item in response.output}:
        emit(PARAGRAPH)
    for name in ("checkpoint_reason", "end_turn"):
        setattr(response, name, getattr(control, name, None))
    return response


@hook(run_loop, "get_response_with_retry")
def _get_response_with_retry(scope: Scope, original: Any, **options: Any) -> Any:
    """The timeout applies inside the step. Out here it would also count the wait for a commit, and upset a replay."""
    return original(**{**options, "timeout": None})


def _dump(response: ModelResponse) -> dict[str, Any]:
    return {
        "output": [item.to_dict(mode="json", warnings=False) for item in response.output],
        "usage": _USAGE.dump_python(response.usage, mode="json"),
        **{name: value for name in _PLAIN_FIELDS if (value := getattr(response, name, None)) is not None},
    }


def _load(recorded: dict[str, Any]) -> ModelResponse:
    response = ModelResponse([], _USAGE.validate_python(recorded["usage"]), None)
    # As leniently as OpenAI's client reads a reply.
    response.output = Response.construct(output=recorded["output"]).output
    for name in recorded.keys() & _PLAIN_FIELDS:
        setattr(response, name, recorded[name])
    return response
