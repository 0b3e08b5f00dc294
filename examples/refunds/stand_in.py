"""Fixed rules in the place of a language model, so that the example runs offline."""

import json
from typing import Any

from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart
from pydantic_ai.models.function import AgentInfo, FunctionModel


def _reply(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    parts = [part for message in messages for part in message.parts]
    order = next(json.loads(str(part.content))["order"] for part in parts if isinstance(part, UserPromptPart))
    returns = {part.tool_name: part for part in parts if isinstance(part, ToolReturnPart)}
    results: dict[str, Any] = {name: part.content for name, part in returns.items()}

    reply: TextPart | ToolCallPart
    if any(part.outcome != "success" for part in returns.values()):
        reply = TextPart(f"Sorry, I could not refund order {order}.")
    elif "get_order" not in results:
        reply = ToolCallPart("get_order", {"order": order})
    elif "hold_shipment" not in results:
        reply = ToolCallPart("hold_shipment", {"order": order})
    elif "refund" not in results:
        reply = ToolCallPart("refund", {"order": order, "cents": results["get_order"]["cents"]})
    else:
        # After a reviewer's note or revision, the receipt comes wrapped in an account of it.
        receipt = results["refund"].get("result", results["refund"])
        reply = TextPart(f"We have paid back {receipt['cents']} cents for order {order}.")
    return ModelResponse([reply])


rules = FunctionModel(_reply, model_name="fixed-rules")
