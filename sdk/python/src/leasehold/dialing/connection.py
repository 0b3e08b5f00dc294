"""One WebSocket to a worker: its frames, its greeting and its silence."""

import asyncio
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Self

from pydantic_core import from_json
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from .._serving import logger
from ..errors import ApiError
from ..protocol import encode

# With one more line of the largest size, a frame stays well below the worker's limit.
_FRAME_BYTES = 1 << 20
# Silence is counted in ticks, and not by the clock, so that the time for which the event loop was blocked is one tick.
_TICK_SECONDS = 1.0
_SILENT_TICKS = 20


class Connection:
    def __init__(self, url: str, socket: ClientConnection) -> None:
        self.url = url
        self.id = ""
        self.is_open = True
        self.is_leaving = False
        """The worker is stopping."""
        self._socket = socket
        self._incoming: deque[bytes] = deque()
        self._outgoing: deque[bytes] = deque()
        self._has_outgoing = asyncio.Event()
        self._silent_ticks = 0

    @classmethod
    async def open(cls, url: str, headers: Mapping[str, str], hello: Mapping[str, Any]) -> Self:
        """Returns once the worker has welcomed the app. A refusal raises `ApiError`."""
        try:
            # The library's own pings would take a blocked event loop for a dead peer.
            socket = await connect(url, additional_headers=headers, ping_interval=None, compression=None, max_size=None)
        except InvalidStatus as refusal:
            status = refusal.response.status_code
            raise ApiError(status, f"http_{status}", f"{url} did not accept a WebSocket") from None
        connection = cls(url, socket)
        try:
            await socket.send(encode({"type": "hello", **hello}), text=True)
            async with asyncio.timeout(_SILENT_TICKS * _TICK_SECONDS):
                while (greeting := await connection._receive()).get("type") != "welcome":
                    if greeting.get("type") == "error":
                        status = 403 if greeting["code"] == "forbidden" else 400
                        raise ApiError(status, greeting["code"], greeting["message"])
        except BaseException:
            socket.transport.abort()
            raise
        connection.id = greeting["connection"]
        return connection

    def send(self, line: bytes) -> None:
        if self.is_open:
            self._outgoing.append(line)
            self._has_outgoing.set()

    async def serve(self, handle: Callable[[Self, dict[str, Any]], None]) -> None:
        """Hands over each message, until the connection ends."""
        helpers = [asyncio.create_task(self._write()), asyncio.create_task(self._watch())]
        try:
            with suppress(ConnectionClosed):
                while True:
                    handle(self, await self._receive())
        finally:
            self.is_open = False
            self._socket.transport.abort()
            for helper in helpers:
                helper.cancel()

    async def _receive(self) -> dict[str, Any]:
        while True:
            while not self._incoming:
                self._incoming.extend(filter(None, (await self._socket.recv(decode=False)).split(b"\n")))
                self._silent_ticks = 0
            with suppress(ValueError):
                if isinstance(message := from_json(self._incoming.popleft()), dict):
                    return message
            logger.warning("%s sent a line that is no message", self.url)

    async def _write(self) -> None:
        with suppress(ConnectionClosed):
            while await self._has_outgoing.wait():
                lines, size = [], 0
                while self._outgoing and size < _FRAME_BYTES:
                    lines.append(self._outgoing.popleft())
                    size += len(lines[-1])
                if not self._outgoing:
                    self._has_outgoing.clear()
                await self._socket.send(b"\n".join(lines), text=True)

    async def _watch(self) -> None:
        while self._silent_ticks < _SILENT_TICKS:
            await asyncio.sleep(_TICK_SECONDS)
            self._silent_ticks += 1
        logger.warning("%s has gone silent", self.url)
        self._socket.transport.abort()
