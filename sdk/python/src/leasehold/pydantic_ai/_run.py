"""Runs a Pydantic AI agent in a durable function."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NoReturn, TypeVar

from pydantic_ai import Agent, AgentRunResult, RunContext
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, ReinjectSystemPrompt
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter, ModelResponse, UserContent
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings
from pydantic_ai.toolsets import AbstractToolset, FunctionToolset, ToolsetTool, WrapperToolset

from .._adapter import Scope, Tokens, hook
from .._history import earlier
from ..durable.context import Context
from ..errors import UsageError
from ..options import Price
from ..protocol import encode
from ._conversation import DIALECT, as_messages, streamed
from ._tools import native_names, output_functions

OutputT = TypeVar("OutputT")


async def run(
    ctx: Context,
    agent: Agent[Any, OutputT],
    input: str | Sequence[UserContent] | None = None,
    *,
    pure: Collection[str] = (),
    price: Price | None = None,
    history: bool | None = None,
    stream: bool | None = None,
    **options: Any,
) -> AgentRunResult[OutputT]:
    """`agent.run(input, **options)`, with each model request recorded and each tool behind the gate.

    `pure` names the tools that may run around the gate. `price` is that of a million tokens, in place of Pydantic AI's.
    `history=False` leaves out the thread's history and the memories. `stream` says whether to emit the model's words.
    """
    scope = Scope.begin(ctx, pure, price)
    wanted = scope.wants_history(history) and options.get("message_history") is None
    if wanted and (past := as_messages(earlier(ctx.thread, ctx.memories))):
        # Pydantic AI takes a history to have the system prompt in it already.
        options |= {
            "message_history": past,
            "capabilities": [ReinjectSystemPrompt(), *(options.get("capabilities") or ())],
        }
    with scope.streaming(stream, agent).entered():
        result: AgentRunResult[OutputT] = await agent.run(input, **options)
        return result


@hook(Agent, "iter")
def _iter(scope: Scope, original: Any, agent: Agent[Any, Any], *args: Any, **options: Any) -> Any:
    names = [*output_functions(options.get("output_type") or agent.output_type)]

    def visit(toolset: AbstractToolset[Any]) -> None:
        if isinstance(toolset, FunctionToolset):
            names.extend(name for name, tool in toolset.tools.items() if not scope.is_gated(tool.function))

    for toolset in agent.toolsets:
        toolset.apply(visit)
    scope.refuse(names)
    # Words that a validator may yet refuse must not reach the user.
    if agent._output_validators or not any(agent is each for each in scope.speakers):
        scope = replace(scope, speakers=())
    capabilities = [_Checking(scope), *(options.get("capabilities") or ()), _Recording(scope)]
    return original(agent, *args, **{**options, "capabilities": capabilities})


@hook(FunctionToolset, "call_tool")
async def _call_tool(
    scope: Scope,
    original: Any,
    toolset: FunctionToolset[Any],
    name: str,
    tool_args: dict[str, Any],
    ctx: RunContext[Any],
    tool: ToolsetTool[Any],
) -> Any:
    """Here and not in a capability, so that the agent's own hooks and wrappers stay around the call."""
    if function := _function(scope, tool):
        content, happened = await scope.call(function, tool_args)
        if not happened:
            raise ToolFailed(encode(content).decode())
        return content
    with scope.in_tool(ctx.tool_call_id or name).entered():
        return await original(toolset, name, tool_args, ctx, tool)


def _function(scope: Scope, tool: ToolsetTool[Any]) -> Any:
    """The app's tool that this one wraps."""
    while source := getattr(tool, "source_tool", None):
        tool = source
    schema = getattr(getattr(tool, "call_func", None), "__self__", None)
    function = getattr(schema, "function", None)
    return function if scope.is_gated(function) else None


@dataclass
class _Recording(AbstractCapability[Any]):
    scope: Scope

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    def get_wrapper_model(self, model: Model) -> Model:
        return _Recorded(model, self.scope)


@dataclass
class _Checking(AbstractCapability[Any]):
    scope: Scope

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="outermost")

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _Checked(toolset, self.scope)


@dataclass
class _Checked(WrapperToolset[Any]):
    """Sees what the model is really offered: also what toolsets and capabilities add only during a run."""

    scope: Scope

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = await super().get_tools(ctx)
        self.scope.refuse(name for name, tool in tools.items() if not _function(self.scope, tool))
        return tools


class _Recorded(WrapperModel):
    def __init__(self, wrapped: Model, scope: Scope) -> None:
        super().__init__(wrapped)
        self._scope = scope

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        self._scope.refuse(native_names(model_request_parameters.native_tools))

        async def send(items: list[ModelMessage]) -> tuple[Any, Tokens]:
            request = (items, model_settings, model_request_parameters)
            if self._scope.speakers and model_request_parameters.output_mode == "text":
                response = await streamed(self.wrapped, self._scope.context.emit, *request)
            else:
                response = await self.wrapped.request(*request)
            usage = response.usage
            cost = usage.cost
            if cost is None:
                with suppress(LookupError, AssertionError):  # Pydantic AI has no price for this model.
                    cost = response.cost().total_price
            tokens = Tokens(
                usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens, cost
            )
            return ModelMessagesTypeAdapter.dump_python([response], mode="json"), tokens

        recorded = await self._scope.request(messages, DIALECT, send)
        (response,) = ModelMessagesTypeAdapter.validate_json(encode(recorded))
        assert isinstance(response, ModelResponse)
        return response

    def request_stream(self, *_: Any, **__: Any) -> NoReturn:
        self._scope.stop(UsageError("a streamed run cannot be recorded, so leave out the `event_stream_handler`"))
