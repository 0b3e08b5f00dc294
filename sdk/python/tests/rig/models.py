"""One scripted model, in the form that each framework takes."""

import json
from threading import Event
from uuid import uuid4

import httpx2
from agents import OpenAIResponsesModel
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from openai import AsyncOpenAI
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import RequestUsage

from rig.dialing import reached


class Script:
    """Gives its replies in turn. Each is text, a list of `(tool, arguments)`, or an event to wait for instead."""

    def __init__(self, *replies) -> None:
        self._replies = replies
        self.heard: list[list[str]] = []
        """For each request, the tool results in it."""
        self.offered: dict[str, list[str]] = {}
        """The parameters of each tool."""

    def next(self, results, schemas):
        self.heard.append([str(result) for result in results])
        self.offered = {name: [*schema.get("properties", ())] for name, schema in schemas}
        return self._replies[len(self.heard) - 1]

    async def anext(self, results, schemas):
        if isinstance(reply := self.next(results, schemas), Event):
            await reached(reply)
        return reply

    def for_openai(self) -> OpenAIResponsesModel:
        """OpenAI's own client, on a transport that sends nothing."""

        async def respond(request):
            body = json.loads(request.content)
            results = [item["output"] for item in body["input"] if item.get("type") == "function_call_output"]
            reply = await self.anext(results, [(tool["name"], tool["parameters"]) for tool in body.get("tools", ())])
            if isinstance(reply, int):
                return httpx2.Response(reply, json={"error": {"message": "the key sk-123 is wrong"}})
            if isinstance(reply, str):
                content = [{"type": "output_text", "text": reply, "annotations": []}]
                output = [{"type": "message", "role": "assistant", "content": content}]
            else:
                output = [
                    {"type": "function_call", "call_id": uuid4().hex, "name": name, "arguments": json.dumps(arguments)}
                    for name, arguments in reply
                ]
            output = [{**item, "id": uuid4().hex, "status": "completed"} for item in output]
            usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
            return httpx2.Response(
                200, json={"id": uuid4().hex, "status": "completed", "output": output, "usage": usage}
            )

        http = httpx2.AsyncClient(transport=httpx2.MockTransport(respond))
        client = AsyncOpenAI(api_key="none", base_url="http://127.0.0.1:1/v1", http_client=http, max_retries=0)
        return OpenAIResponsesModel("scripted", client)

    def for_pydantic_ai(self) -> FunctionModel:
        async def respond(messages, info):
            results = [part.content for each in messages for part in each.parts if isinstance(part, ToolReturnPart)]
            reply = await self.anext(
                results, [(tool.name, tool.parameters_json_schema) for tool in info.function_tools]
            )
            parts = [TextPart(reply)] if isinstance(reply, str) else [ToolCallPart(*call) for call in reply]
            return ModelResponse(parts, usage=RequestUsage(input_tokens=100, output_tokens=10))

        return FunctionModel(respond)

    def for_langchain(self) -> BaseChatModel:
        return _ChatModel(script=self)


class _ChatModel(BaseChatModel):
    script: Script
    _llm_type = "scripted"

    def bind_tools(self, tools, **_):
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(self, messages, stop=None, run_manager=None, tools=()):
        return _chat_result(self.script.next(*_chat_request(messages, tools)))

    async def _agenerate(self, messages, stop=None, run_manager=None, tools=()):
        return _chat_result(await self.script.anext(*_chat_request(messages, tools)))


def _chat_request(messages, tools):
    results = [message.content for message in messages if isinstance(message, ToolMessage)]
    return results, [(tool["function"]["name"], tool["function"]["parameters"]) for tool in tools]


def _chat_result(reply) -> ChatResult:
    text, calls = (reply, []) if isinstance(reply, str) else ("", reply)
    message = AIMessage(
        text,
        tool_calls=[{"name": name, "args": arguments, "id": uuid4().hex} for name, arguments in calls],
        usage_metadata={"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
    )
    return ChatResult(generations=[ChatGeneration(message=message)])
