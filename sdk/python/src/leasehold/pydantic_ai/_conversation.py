"""A thread's history and steering messages as Pydantic AI's messages, and a model's words as they are made."""

from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack
from typing import Any, Literal

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model

from .._adapter import PARAGRAPH
from .._history import Called, Said
from .._steering import Dialect


def _from_user(text: str) -> ModelMessage:
    return ModelRequest([UserPromptPart(text)])


def _kind_of(message: ModelMessage) -> Literal["reply", "result", "other"]:
    if isinstance(message, ModelResponse):
        return "reply"
    return "result" if any(getattr(part, "tool_call_id", None) for part in message.parts) else "other"


DIALECT = Dialect(_from_user, _kind_of)


def as_messages(items: Iterable[Said | Called]) -> list[ModelMessage]:
    messages: list[ModelMessage] = []
    for item in items:
        if isinstance(item, Called):
            messages.append(ModelResponse([ToolCallPart(item.tool, item.arguments, item.id)]))
            messages.append(ModelRequest([ToolReturnPart(item.tool, item.result, item.id)]))
        else:
            messages.append(_from_user(item.text) if item.role == "user" else ModelResponse([TextPart(item.text)]))
    return messages


async def streamed(model: Model, emit: Callable[[str], None], *request: Any) -> ModelResponse:
    """The whole response. A model that cannot stream is asked in the usual way."""
    async with AsyncExitStack() as stack:
        try:
            stream = await stack.enter_async_context(model.request_stream(*request))
        except (NotImplementedError, AssertionError):  # The second is from a `FunctionModel`.
            return await model.request(*request)
        async for event in stream:
            match event:
                case PartStartEvent(part=TextPart(content=text)):
                    emit(text)
                case PartDeltaEvent(delta=TextPartDelta(content_delta=text)):
                    emit(text)
    response = stream.get()
    if response.text and response.tool_calls:
        emit(PARAGRAPH)
    return response
