"""Keeps an app connected to two workers, and drains it when it is to stop."""

import asyncio
import os
import signal
import socket
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from .._io import AsyncIo
from .._serving import logger
from .._session import Session, backoff, locate
from .._task_files import api
from ..errors import ApiError
from .connection import Connection
from .requests import Requests

_WANTED_CONNECTIONS = 2
_LOOK_AGAIN_SECONDS = 30.0
_DRAIN = b'{"type":"drain"}'


class Dialer:
    def __init__(
        self, app: str, build: str | None, slots: int, definitions: dict[str, Any], requests: Requests
    ) -> None:
        self._app, self._build, self._requests = app, build, requests
        self._hello = {"app": app, "build": build, "slots": slots, "name": f"{socket.gethostname()}:{os.getpid()}"}
        self._definitions: dict[str, Any] | None = definitions
        """None once they have been delivered, so that reconnecting puts nothing back."""
        self._loop = asyncio.get_running_loop()
        self._connections: dict[Connection, asyncio.Task[None]] = {}
        self._lost: list[str] = []
        self._has_connected = False
        self._last_complaint = ""
        self._needs_dialing, self._closing, self._finished = asyncio.Event(), asyncio.Event(), asyncio.Event()
        requests.on_change = self._reconsider

    async def serve(self, url: str | None, api_key: str | None, *, drain: float, signals: bool) -> None:
        session = Session(AsyncIo(None), *locate(url, api_key), timeout=30, retries=0)
        dialing = asyncio.create_task(self._keep_connected(session))
        dialing.add_done_callback(lambda _: self._closing.set())
        try:
            with self._handling_signals(signals):
                await self._closing.wait()
                if dialing.done():
                    dialing.result()
                await self._drain(drain)
        finally:
            tasks = [dialing, *self._connections.values()]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await session.io.close()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)

    @contextmanager
    def _handling_signals(self, wanted: bool) -> Iterator[None]:
        def stop(*_: object) -> None:  # The second signal ends the drain.
            self._loop.call_soon_threadsafe(lambda: (self._finished if self._closing.is_set() else self._closing).set())

        with ExitStack() as restore:
            with suppress(ValueError):  # Only the main thread can handle signals.
                for number in (signal.SIGTERM, signal.SIGINT) if wanted else ():
                    restore.callback(signal.signal, number, signal.signal(number, stop) or signal.SIG_DFL)
            yield

    async def _drain(self, seconds: float) -> None:
        logger.info("the app %s is draining", self._app)
        for connection in self._connections:
            connection.send(_DRAIN)
        self._reconsider()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._finished.wait(), seconds)
        if count := self._requests.unsettled_writes:
            logger.warning("the app %s stops with %d writes whose outcome Leasehold may not know", self._app, count)

    def _reconsider(self) -> None:
        if connection := next((each for each in self._connections if each.is_open), None):
            self._requests.offer_late_replies(connection)
        elif self._closing.is_set() and not self._requests.unsettled_writes:
            self._finished.set()
        elif self._closing.is_set():
            self._needs_dialing.set()

    async def _keep_connected(self, session: Session) -> None:
        api.set((session.url, {**session.headers}))  # Every request's task descends from this one.
        failures = 0
        while True:
            self._needs_dialing.clear()
            began = self._loop.time()
            try:
                await self._dial(session)
            except Exception as error:
                if not self._has_connected and _is_refusal(error):
                    raise
                self._complain(f"cannot connect, and keeps trying: {str(error) or type(error).__name__}")
                if len(self._usable()) > 0 and failures > 5:  # One is enough to go on with.
                    await self._until_needed()
            else:
                await self._until_needed()
                # A connection that ends at once counts as a failure, or the app would dial without a pause.
                if self._loop.time() - began > 1:
                    failures = 0
                    continue
            await asyncio.sleep(backoff(failures))
            failures += 1

    async def _until_needed(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_LOOK_AGAIN_SECONDS):
                await self._needs_dialing.wait()

    def _usable(self) -> list[Connection]:
        return [connection for connection in self._connections if not connection.is_leaving]

    def _missing(self) -> int:
        if self._closing.is_set():  # Then a connection is good only for delivering the replies of writes.
            return int(not self._connections and self._requests.unsettled_writes > 0)
        return _WANTED_CONNECTIONS - len(self._usable())

    async def _dial(self, session: Session) -> None:
        if self._missing() <= 0:
            return
        body = {"build": self._build, **({"definitions": self._definitions} if self._definitions else {})}
        found = (await session.send("POST", f"/v1/apps/{self._app}/connect", body)).json()
        self._definitions = None
        for difference in found.get("applied") or ():
            for warning in difference.get("warnings", ()):
                logger.warning("%s", warning)
        if not found["urls"]:
            raise ConnectionError(found.get("note") or "no worker listens for apps")
        if found.get("note"):
            logger.info("%s", found["note"])
        failure = None
        for url in (Counter(found["urls"]) - Counter(each.url for each in self._usable())).elements():
            try:
                if self._missing() > 0:
                    await self._open(url, session)
            except Exception as error:
                failure = error
        if failure and self._missing() > 0:
            raise failure

    async def _open(self, url: str, session: Session) -> None:
        hello = {**self._hello, "replaces": self._lost[-1] if self._lost else None}
        connection = await Connection.open(url, session.headers, {k: v for k, v in hello.items() if v is not None})
        if hello["replaces"]:
            self._lost.remove(str(hello["replaces"]))
        self._has_connected, self._last_complaint = True, ""
        self._connections[connection] = asyncio.create_task(self._serve(connection))
        logger.info("the app %s is connected to %s", self._app, url)
        # After `drain`, the worker may close the connection before it has acknowledged a late reply.
        if not self._requests.offer_late_replies(connection) and self._closing.is_set():
            connection.send(_DRAIN)

    async def _serve(self, connection: Connection) -> None:
        try:
            await connection.serve(self._handle)
            if not (self._closing.is_set() or connection.is_leaving):
                logger.warning("the app %s lost its connection to %s", self._app, connection.url)
                self._lost.append(connection.id)
        finally:
            del self._connections[connection]
            self._requests.cancel_all(connection)
            self._needs_dialing.set()
            self._reconsider()

    def _handle(self, connection: Connection, message: dict[str, Any]) -> None:
        match message:
            case {"type": "plan" | "call" | "lookup", "id": _}:
                self._requests.start(connection, message)
            case {"type": "ack", "ticket": ticket}:
                self._requests.acknowledge(ticket)
                if self._closing.is_set():
                    connection.send(_DRAIN)
            case {"type": "cancel", "id": id}:
                self._requests.cancel(connection, id)
            case {"type": "ping"}:
                connection.send(b'{"type":"pong"}')
            case {"type": "leaving"}:
                connection.is_leaving = True
                self._needs_dialing.set()
            case {"type": "error"}:
                logger.error("a worker refused a message: %s (%s)", message.get("message"), message.get("code"))

    def _complain(self, complaint: str) -> None:
        if complaint != self._last_complaint:
            logger.warning("the app %s %s", self._app, complaint)
        self._last_complaint = complaint


def _is_refusal(error: Exception) -> bool:
    return isinstance(error, ApiError) and 400 <= error.status < 500 and error.status not in (408, 429)
