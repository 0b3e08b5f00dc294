"""Reads the signed HTTP requests of an inbound app, and hands them to its planners and tools."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from ._asgi import Request
from ._serving import Planner, Reply, describe, problem
from .tools import Tool, ToolContext

# A signature covers the body, but not the path or the headers. So the definition has Leasehold put all that a tool
# relies on into the body, and a signed request cannot be turned to another tool, tenant or user.
BODY_TEMPLATE = {"tenant": "${{ tenant }}", "user": "${{ user }}", "call": "${{ call }}", "arguments": "${{ args }}"}
# What the body of a read has in place of a key.
_NO_KEY = "KEY"


@dataclass(slots=True)
class _CallFacts:
    id: str
    task_id: str
    tool: str
    idempotency_key: str | None


@dataclass(slots=True)
class _Body:
    tenant: str
    user: str
    call: _CallFacts
    arguments: Any


_parse_body = TypeAdapter(_Body).validate_json


async def plan(name: str, planner: Planner, request: Request) -> Reply:
    try:
        body = from_json(request.body)
        agent = body["task"]["agent"]
    except (ValueError, KeyError, TypeError):
        return problem(422, "this is not a planner's request")
    if agent != name:
        return problem(422, f"the request was signed for the agent `{agent}`")
    return await planner(body)


async def call(tool: Tool, request: Request) -> Reply:
    try:
        body = _parse_body(request.body)
    except ValidationError as error:
        return problem(422, describe(error))
    facts, headers = body.call, request.headers
    if facts.tool != tool.name:
        return problem(422, f"the request was signed for the tool `{facts.tool}`")
    key = (facts.idempotency_key or "") if tool.is_write else facts.id
    # The header is not signed, so it cannot make a write of a read's body.
    has_key = key not in ("", _NO_KEY) and headers.get("idempotency-key") == key
    context = ToolContext(
        body.tenant,
        body.user,
        facts.task_id,
        facts.id,
        key,
        headers.get("traceparent"),
        shadow=headers.get("leasehold-shadow") == "true",
        callback_url=headers.get("leasehold-callback"),
    )
    return await tool.call(body.arguments, context, has_key=has_key)


async def look_up(tool: Tool, request: Request) -> Reply:
    headers = request.headers
    try:
        tenant, user, task_id, call_id = (headers[f"leasehold-{fact}"] for fact in ("tenant", "user", "task", "call"))
        (key,) = parse_qs(request.query.decode())["key"]
    except (KeyError, ValueError):
        return problem(422, "a lookup needs one `key` and Leasehold's headers")
    # Without a body, the message's id is all that the signature binds.
    if headers["webhook-id"] != call_id:
        return problem(422, "the request was signed for another call")
    return await tool.look_up(ToolContext(tenant, user, task_id, call_id, key, headers.get("traceparent")))
