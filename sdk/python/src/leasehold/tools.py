"""Serves a function as a tool."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_args
from urllib.parse import parse_qs

from pydantic import TypeAdapter, ValidationError

from ._asgi import Endpoint, Reply, Request, Server, describe, problem
from ._hints import arguments_type, hinted_parameters, schema_of
from .protocol import encode

T = TypeVar("T")

# A signature covers the body, but not the path or the headers. So the definition has Leasehold put all that a tool
# relies on into the body, and a signed request cannot be turned to another tool, tenant or user.
BODY_TEMPLATE = {"tenant": "${{ tenant }}", "user": "${{ user }}", "call": "${{ call }}", "arguments": "${{ args }}"}
# A 200 alone could be any proxy's page.
LOOKUP_RULES = {"found": "response.status == 200 && response.body.found == true", "result": "response.body.result"}
# What the body of a read has in place of a key.
_NO_KEY = "KEY"


@dataclass(frozen=True, slots=True)
class ToolContext:
    """Whom a call is for. It comes from the task, never from the planner. A tool takes it by a hinted parameter."""

    tenant: str
    user: str
    task_id: str
    call_id: str
    idempotency_key: str
    """The same in every attempt at one call. For a read, which has no key, it is the call's id."""
    traceparent: str | None = None


@dataclass(frozen=True, slots=True)
class PartialResult(Generic[T]):
    """Return this from a tool that did only part of what was asked."""

    result: T


@dataclass(slots=True)
class _CallFacts:
    id: str
    task_id: str
    tool: str
    idempotency_key: str | None


@dataclass(slots=True)
class _Body(Generic[T]):
    tenant: str
    user: str
    call: _CallFacts
    arguments: T


def _mentions_context(hint: object) -> bool:
    # Also `ToolContext | None`: as an argument, it would let the planner say whom the call is for.
    return hint is ToolContext or any(map(_mentions_context, get_args(hint)))


def tool_endpoint(
    server: Server, name: str, function: Callable[..., Any], is_write: bool
) -> tuple[Endpoint, dict[str, Any]]:
    """The endpoint, and the schema of its arguments."""
    parameters = hinted_parameters(function)
    context_names = [each.name for each in parameters if _mentions_context(each.annotation)]
    arguments = arguments_type(name, [each for each in parameters if each.name not in context_names])
    parse = TypeAdapter(_Body[arguments]).validate_json  # type: ignore[valid-type]
    run = server.awaitable(function)

    async def endpoint(request: Request) -> Reply:
        try:
            body = parse(request.body)
        except ValidationError as error:
            return problem(422, describe(error))
        call, headers = body.call, request.headers
        if call.tool != name:
            return problem(422, f"the request was signed for the tool `{call.tool}`")
        key = call.idempotency_key if is_write else call.id
        # Leasehold gives a key only to what it knows as a write, and only such a call has been approved.
        # The header is not signed, so it cannot make a write of a read's body.
        if not key or (is_write and (key == _NO_KEY or headers.get("idempotency-key") != key)):
            message = f"`{name}` is a write here, but was called as a read; apply the app's definitions again"
            return problem(400, message)
        context = ToolContext(body.tenant, body.user, call.task_id, call.id, key, headers.get("traceparent"))
        result = await run(**body.arguments, **dict.fromkeys(context_names, context))
        return Reply(207, encode(result.result)) if isinstance(result, PartialResult) else Reply(200, encode(result))

    return endpoint, schema_of(arguments)


def lookup_endpoint(server: Server, function: Callable[[ToolContext], Any]) -> Endpoint:
    run = server.awaitable(function)

    async def endpoint(request: Request) -> Reply:
        headers = request.headers
        try:
            whose = (headers[f"leasehold-{fact}"] for fact in ("tenant", "user", "task", "call"))
            tenant, user, task_id, call_id = whose
            (key,) = parse_qs(request.query.decode())["key"]
        except (KeyError, ValueError):
            return problem(422, "a lookup needs one `key` and Leasehold's headers")
        # Without a body, the message's id is all that the signature binds.
        if headers["webhook-id"] != call_id:
            return problem(422, "the request was signed for another call")
        receipt = await run(ToolContext(tenant, user, task_id, call_id, key, headers.get("traceparent")))
        # False too, for a function that only checks: taking it as found would report a write that never happened.
        is_found = receipt is not None and receipt is not False
        return Reply(200, encode({"found": True, "result": receipt} if is_found else {"found": False}))

    return endpoint
