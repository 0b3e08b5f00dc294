"""The ASGI side of an app: checks a request's signature, runs its endpoint, and turns what happened into a status."""

import asyncio
import contextvars
import inspect
import logging
import math
from collections.abc import Awaitable, Callable, MutableMapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from pydantic import ValidationError

from .errors import InvalidSignature, RetryLater, ToolError
from .protocol import encode
from .webhooks import Verifier

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

# A body is held before its signature can be checked. This leaves room for a full log and a step's results.
MAX_BODY_BYTES = 64 << 20

logger = logging.getLogger("leasehold")


@dataclass(slots=True)
class Request:
    headers: dict[str, str]
    query: bytes
    body: bytes


class Reply(NamedTuple):
    status: int
    body: bytes
    retry_after_seconds: float | None = None


Endpoint = Callable[[Request], Awaitable[Reply]]


def problem(status: int, message: object, retry_after_seconds: float | None = None) -> Reply:
    return Reply(status, encode({"error": str(message)}), retry_after_seconds)


def describe(error: ValidationError, skip: int = 0) -> str:
    """The first few faults, each after its path less `skip` parts, and without the values."""
    faults = error.errors()[:3]
    return "; ".join(f"{'.'.join(map(str, fault['loc'][skip:])) or 'value'}: {fault['msg']}" for fault in faults)


class Server:
    def __init__(self, load_verifier: Callable[[], Verifier], threads: int) -> None:
        self.endpoints: dict[tuple[str, str], Endpoint] = {}
        """By method, and by the last two segments of the path, so that the app can be mounted anywhere."""
        self._load_verifier = load_verifier
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="leasehold")

    @cached_property
    def _verifier(self) -> Verifier:
        return self._load_verifier()

    def awaitable(self, function: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
        """A coroutine function as it is. Any other may block, so it gets a thread."""
        if inspect.iscoroutinefunction(function):
            return function

        async def in_thread(*args: Any, **kwargs: Any) -> Any:
            call = partial(contextvars.copy_context().run, function, *args, **kwargs)
            result = await asyncio.get_running_loop().run_in_executor(self._threads, call)
            # A plain decorator hides that the function inside it is a coroutine function.
            return await result if inspect.isawaitable(result) else result

        return in_thread

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._lifespan(receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        status, body, retry_after = await self._answer(scope, receive)
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        if retry_after is not None:
            headers.append((b"retry-after", b"%d" % math.ceil(retry_after)))
        await send({"type": "http.response.start", "status": status, "headers": headers})
        return await send({"type": "http.response.body", "body": body})

    async def _lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        try:
            _ = self._verifier
        except ValueError as error:
            return await send({"type": "lifespan.startup.failed", "message": str(error)})
        await send({"type": "lifespan.startup.complete"})
        await receive()
        return await send({"type": "lifespan.shutdown.complete"})

    async def _answer(self, scope: Message, receive: Receive) -> Reply:
        # Leasehold takes a 4xx to mean that nothing was done, and a 5xx that a write may have happened.
        route = "/".join(scope["path"].rsplit("/", 2)[-2:])
        endpoint = self.endpoints.get((scope["method"], route))
        if endpoint is None:
            return problem(404, f"this app does not serve {scope['method']} {route}")
        body = await _read(receive)
        if body is None:
            return problem(413, f"the body broke off, or is over {MAX_BODY_BYTES} bytes")
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        try:
            self._verifier.verify(body, headers)
        except (InvalidSignature, ValueError) as error:
            logger.warning("refused a request for %s: %s", route, error)
            return problem(401, error)
        try:
            return await endpoint(Request(headers, scope["query_string"], body))
        except ToolError as error:
            return problem(422, error)
        except RetryLater as later:
            return problem(429, later, later.seconds)
        except Exception as error:
            # The reply is stored and may reach a model, so the exception's text stays in the log.
            logger.exception("%s failed for the task %s", route, headers.get("leasehold-task"))
            return problem(500, f"{type(error).__name__} was raised; the app's log has the cause")


async def _read(receive: Receive) -> bytes | None:
    chunks, size = [], 0
    while (message := await receive())["type"] == "http.request":
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if size > MAX_BODY_BYTES:
            break
        if not message.get("more_body"):
            return b"".join(chunks)
    return None
