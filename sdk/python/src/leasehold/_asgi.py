"""The ASGI side of an inbound app: checks a request's signature, and runs its endpoint."""

import math
from collections.abc import Awaitable, Callable, MutableMapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ._serving import Reply, answer, logger, problem
from .errors import InvalidSignature
from .webhooks import Verifier

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

# A body is held before its signature can be checked. This leaves room for a full log and a step's results.
MAX_BODY_BYTES = 64 << 20


@dataclass(slots=True)
class Request:
    headers: dict[str, str]
    query: bytes
    body: bytes


Endpoint = Callable[[Request], Awaitable[Reply]]


class Server:
    def __init__(self, load_verifier: Callable[[], Verifier]) -> None:
        self.endpoints: dict[tuple[str, str], Endpoint] = {}
        """By method, and by the last two segments of the path, so that the app can be mounted anywhere."""
        self._load_verifier = load_verifier

    @cached_property
    def _verifier(self) -> Verifier:
        return self._load_verifier()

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
        request = Request(headers, scope["query_string"], body)
        return await answer(endpoint(request), route, headers.get("leasehold-task"))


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
