"""One scripted model, in the form that each framework takes."""

import json
import re
from threading import Event
from uuid import uuid4

import httpx2
from agents import OpenAIResponsesModel
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from openai import AsyncOpenAI
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import DeltaThinkingPart, DeltaToolCall, FunctionModel
from pydantic_ai.usage import RequestUsage

from rig.dialing import reached

THOUGHT = "Let me think."


def _words(reply) -> list[str]:
    return re.findall(r"\S+\s*", reply) if isinstance(reply, str) else []


class Script:
    """Gives its replies in turn. Each is text, a list of `(tool, arguments)`, or an event to wait for instead."""

    def __init__(self, *replies) -> None:
        self._replies = replies
        self.heard: list[list[str]] = []
        """For each request, the tool results in it."""
        self.said: list[list[tuple[str, str]]] = []
        """For each request, its texts with their roles."""
        self.offered: dict[str, list[str]] = {}
        """The parameters of each tool."""

    def next(self, said, schemas):
        self.said.append([(role, str(text)) for role, text in said if text])
        self.heard.append([str(text) for role, text in said if role == "tool"])
        self.offered = {name: [*schema.get("properties", ())] for name, schema in schemas}
        return self._replies[len(self.heard) - 1]

    async def anext(self, said, schemas):
        if isinstance(reply := self.next(said, schemas), Event):
            await reached(reply)
        return reply

    def for_openai(self) -> OpenAIResponsesModel:
        """OpenAI's own client, on a transport that sends nothing."""

        async def respond(request):
            body = json.loads(request.content)
            said = [("system", body.get("instructions"))] + [
                ("tool", item["output"]) if "output" in item else (item.get("role"), item.get("content"))
                for item in body["input"]
            ]
            reply = await self.anext(said, [(tool["name"], tool["parameters"]) for tool in body.get("tools", ())])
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
            whole = {"id": uuid4().hex, "status": "completed", "output": output, "usage": usage}
            if not body.get("stream"):
                return httpx2.Response(200, json=whole)
            events = [
                {"type": "response.reasoning_text.delta", "delta": THOUGHT},
                *({"type": "response.output_text.delta", "delta": word} for word in _words(reply)),
                {"type": "response.completed", "response": whole},
            ]
            frames = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
            return httpx2.Response(200, text=frames, headers={"content-type": "text/event-stream"})

        http = httpx2.AsyncClient(transport=httpx2.MockTransport(respond))
        client = AsyncOpenAI(api_key="none", base_url="http://127.0.0.1:1/v1", http_client=http, max_retries=0)
        return OpenAIResponsesModel("scripted", client)

    def for_pydantic_ai(self) -> FunctionModel:
        async def ask(messages, info):
            roles = {"system-prompt": "system", "user-prompt": "user", "text": "assistant", "tool-return": "tool"}
            parts = [part for each in messages for part in each.parts if part.part_kind in roles]
            schemas = [(tool.name, tool.parameters_json_schema) for tool in info.function_tools]
            return await self.anext([(roles[part.part_kind], part.content) for part in parts], schemas)

        async def stream(messages, info):
            reply = await ask(messages, info)
            yield {99: DeltaThinkingPart(content=THOUGHT)}
            for word in _words(reply):
                yield word
            if not isinstance(reply, str):
                yield {at: DeltaToolCall(name, json.dumps(arguments)) for at, (name, arguments) in enumerate(reply)}

        async def respond(messages, info):
            reply = await ask(messages, info)
            parts = [TextPart(reply)] if isinstance(reply, str) else [ToolCallPart(*call) for call in reply]
            return ModelResponse(parts, usage=RequestUsage(input_tokens=100, output_tokens=10))

        return FunctionModel(respond, stream_function=stream)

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

    async def _astream(self, messages, stop=None, run_manager=None, tools=()):
        reply = await self.script.anext(*_chat_request(messages, tools))
        whole = _chat_result(reply).generations[0].message
        blocks = [{"type": "reasoning", "reasoning": THOUGHT}] + [{"type": "text", "text": it} for it in _words(reply)]
        for block in blocks:
            yield ChatGenerationChunk(message=AIMessageChunk([block]))
        last = AIMessageChunk([], tool_calls=whole.tool_calls, usage_metadata=whole.usage_metadata)
        yield ChatGenerationChunk(message=last)


def _chat_request(messages, tools):
    said = [({"human": "user", "ai": "assistant"}.get(each.type, each.type), each.text) for each in messages]
    return said, [(tool["function"]["name"], tool["function"]["parameters"]) for tool in tools]


def _chat_result(reply) -> ChatResult:
    text, calls = (reply, []) if isinstance(reply, str) else ("", reply)
    message = AIMessage(
        text,
        tool_calls=[{"name": name, "args": arguments, "id": uuid4().hex} for name, arguments in calls],
        usage_metadata={"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
    )
    return ChatResult(generations=[ChatGeneration(message=message)])
