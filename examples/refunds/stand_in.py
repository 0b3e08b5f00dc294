"""Fixed rules in the place of a language model, so that the example runs offline."""

import json
from typing import Any

from pydantic_ai.messages import ModelMessage, ModelResponse, ToolCallPart, ToolReturnPart, UserPromptPart
from pydantic_ai.models.function import AgentInfo, FunctionModel


def _reply(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
    last = messages[-1].parts[-1]
    if isinstance(last, UserPromptPart):
        return ModelResponse([ToolCallPart("get_order", {"order": json.loads(str(last.content))["order"]})])
    order: Any = last.content if isinstance(last, ToolReturnPart) else None
    cents = order["cents"] if isinstance(order, dict) else 0
    return ModelResponse([ToolCallPart(info.output_tools[0].name, {"cents": cents})])


rules = FunctionModel(_reply, model_name="fixed-rules")
