"""Runs a Pydantic AI agent as a planner that decides one step at a time.

Each step resumes the agent from the messages in the task's `log`, and stops it as soon as the model calls a tool.
The agent never gets to handle such a call: it is deferred to Leasehold, and its outcome is the next step's request.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic_ai import Agent, CallToolsNode, RunContext
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, ReinjectSystemPrompt
from pydantic_ai.exceptions import (
    ContentFilterError,
    ModelAPIError,
    ModelHTTPError,
    ModelQuotaExceededError,
    UnexpectedModelBehavior,
    UsageLimitExceeded,
)
from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
    UserContent,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import AbstractToolset, ExternalToolset, FunctionToolset
from pydantic_ai.usage import RunUsage

from .._adapter import account_of
from .._history import earlier
from ..errors import RetryLater, ToolError, UngatedTool
from ..protocol import (
    Action,
    CallOutcome,
    CallTools,
    Decision,
    Fail,
    Feedback,
    Finish,
    Handoff,
    Proposal,
    Refuse,
    Spent,
    Step,
    encode,
    for_a_model,
)
from ._conversation import as_messages
from ._tools import native_names, output_functions

DepsT = TypeVar("DepsT")

_REMEDY = "Take each off the agent, declare it with @app.tool, and list it in the `tools` of app.agent"


def planner(
    agent: Agent[DepsT, Any],
    *,
    prompt: Callable[[Step], str | Sequence[UserContent]] | None = None,
    deps: Callable[[Step], DepsT] | None = None,
) -> Callable[[Step], Awaitable[Decision]]:
    """A planner that asks `agent`, which is offered the tools that the task's owner may use.

    `prompt` makes the first message; by default that is the task's input, as JSON unless it is text. `deps` makes the
    agent's dependencies for each step. Raises `UngatedTool` if the agent has tools of its own.
    """
    _refuse_own_tools(agent)

    async def decide(step: Step) -> Decision:
        _refuse_own_tools(agent)  # A decorator can add one at any time.
        complaints = (seen for seen in step.observations if isinstance(seen, Feedback) and seen.error.code != "message")
        feedback, said = next(complaints, None), [*map(for_a_model, step.messages)]
        if feedback and feedback.error.code == "too_large":
            # The last step's messages were not stored, and with them the outcomes of calls that did happen.
            return Decision(Handoff(f"the conversation cannot go on: {feedback.error.message}"))
        history = ModelMessagesTypeAdapter.validate_python(step.log)
        request = [_next_request(history[-1], step.calls, feedback, said)] if history else []
        opening = None if history else (prompt or _input_as_text)(step)
        if opening is not None and said:
            opening = [*([opening] if isinstance(opening, str) else opening), *said]
        offers = [
            ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=tool.parameters)
            for tool in step.tools
        ]
        usage = RunUsage()
        action, messages = await _advance(
            agent,
            _Guard(offered={tool.name for tool in offers}),
            user_prompt=opening,
            message_history=as_messages(earlier(step.thread, step.memories)) + history + request,
            toolsets=[ExternalToolset(offers, id="leasehold")],
            deps=deps(step) if deps else None,
            conversation_id=step.task.id,
            usage=usage,
        )
        # Leasehold's amounts have at most 28 digits.
        cost = None if usage.cost is None else round(usage.cost, 12)
        return Decision(
            action,
            log_append=ModelMessagesTypeAdapter.dump_python(request + messages, mode="json"),
            usage=Spent(usage.input_tokens, usage.output_tokens, cost),
        )

    decide.__name__ = agent.name or ""
    decide.__doc__ = agent.description
    return decide


@dataclass
class _Guard(AbstractCapability[Any]):
    """Sees what the model is really offered: also what toolsets and capabilities add only during a run."""

    offered: set[str]
    output_tools: set[str] = field(default_factory=set)

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        parameters = request_context.model_request_parameters
        own = [tool.name for tool in parameters.function_tools if tool.name not in self.offered]
        if ungated := own + native_names(parameters.native_tools):
            raise UngatedTool(ungated, _REMEDY)
        self.output_tools = {tool.name for tool in parameters.output_tools}
        return request_context


async def _advance(agent: Agent[Any, Any], guard: _Guard, **arguments: Any) -> tuple[Action, list[ModelMessage]]:
    """Runs the agent until it calls a tool or has its output."""
    try:
        # Pydantic AI takes a history to have the system prompt in it already, and a thread's does not.
        async with agent.iter(capabilities=[ReinjectSystemPrompt(), guard], **arguments) as run:
            async for node in run:
                parts = node.model_response.tool_calls if isinstance(node, CallToolsNode) else []
                # Unknown tools and broken arguments go to Leasehold too, which records them and bounds their repeats.
                if calls := [_proposal(part) for part in parts if part.tool_name not in guard.output_tools]:
                    return CallTools(calls), run.new_messages()
    except ModelAPIError as error:
        raise _provider_fault(error) from error
    except ContentFilterError as error:
        return Refuse(error.message), []
    except (UnexpectedModelBehavior, UsageLimitExceeded) as error:
        return Fail(error.message), []
    assert run.result is not None
    return Finish(run.result.output), run.result.new_messages()


def _provider_fault(error: ModelAPIError) -> Exception:
    # The provider's own words may quote a key or a prompt, and this is stored.
    if not isinstance(error, ModelHTTPError):
        return RetryLater(f"the model {error.model_name} failed with {type(error).__name__}")
    message = f"the model {error.model_name} answered HTTP {error.status_code}"
    is_passing = error.status_code in (408, 409, 429) or error.status_code >= 500
    return RetryLater(message) if is_passing and not isinstance(error, ModelQuotaExceededError) else ToolError(message)


def _proposal(part: ToolCallPart) -> Proposal:
    try:
        return Proposal(part.tool_name, part.args_as_dict(raise_if_invalid=True), ref=part.tool_call_id)
    except (ValueError, AssertionError):
        return Proposal(part.tool_name, part.args, ref=part.tool_call_id)


def _next_request(
    last: ModelMessage, outcomes: list[CallOutcome], feedback: Feedback | None, said: list[str]
) -> ModelRequest:
    """Answers each call of the model's last reply, or says why its output was not accepted. Then the user speaks."""
    complaint = f"That was not accepted: {feedback.error.message}" if feedback else None
    parts: list[ModelRequestPart] = []
    unanswered = list(outcomes)
    for call in last.tool_calls if isinstance(last, ModelResponse) else []:
        # By position first, since some servers give every call the same id.
        if unanswered and (unanswered[0].ref, unanswered[0].tool) == (call.tool_call_id, call.tool_name):
            parts.append(_tool_return(call, unanswered.pop(0)))
        else:
            why = complaint or "Not taken, as it came with tool calls. Read their results, then answer again."
            parts.append(ToolReturnPart(call.tool_name, why, call.tool_call_id, outcome="failed"))
    if complaint and not parts:
        parts.append(UserPromptPart(complaint))
    return ModelRequest([*parts, *map(UserPromptPart, said)] or [UserPromptPart("Go on.")])


def _tool_return(call: ToolCallPart, seen: CallOutcome) -> ToolReturnPart:
    """The bare result, unless there is more to know than that the call succeeded as proposed."""
    if (content := account_of(seen)) is None:
        return ToolReturnPart(call.tool_name, seen.result, call.tool_call_id)
    happened = seen.status in ("succeeded", "partial")
    return ToolReturnPart(call.tool_name, content, call.tool_call_id, outcome="success" if happened else "failed")


def _input_as_text(step: Step) -> str:
    given = step.task.input
    return given if isinstance(given, str) else encode(given).decode()


def _refuse_own_tools(agent: Agent[Any, Any]) -> None:
    names = list(output_functions(agent.output_type))

    def visit(toolset: AbstractToolset[Any]) -> None:
        names.extend(toolset.tools if isinstance(toolset, FunctionToolset) else [toolset.label])

    for toolset in agent.toolsets:
        toolset.apply(visit)
    names.extend(native_names(agent.root_capability.get_native_tools()))
    if names:
        raise UngatedTool(names, _REMEDY)
