"""The few operations that wait, once for asyncio and once blocking, so that the client's logic is written once.

The blocking ones are coroutines that never suspend. `run` and `iterate` drive code that awaits only those, with no
event loop and no thread.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Coroutine, Generator, Iterable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import httpx2

T = TypeVar("T")


class AsyncIo:
    def __init__(self, http: httpx2.AsyncClient | None) -> None:
        self._is_own = http is None
        self._http = http or httpx2.AsyncClient(limits=_LIMITS)

    async def send(self, request: httpx2.Request, *, stream: bool) -> httpx2.Response:
        response = await self._http.send(request, stream=stream)
        if response.status_code != 200:
            await response.aread()
        return response

    async def events(self, response: httpx2.Response) -> AsyncGenerator[httpx2.ServerSentEvent]:
        try:
            source = aiter(httpx2.EventSource(response, max_event_size=None))
            async with aclosing(cast(AsyncGenerator[httpx2.ServerSentEvent], source)) as frames:
                async for frame in frames:
                    yield frame
        finally:
            await response.aclose()

    async def chunks(self, response: httpx2.Response, size: int) -> AsyncGenerator[bytes]:
        try:
            async with aclosing(response.aiter_bytes(size)) as chunks:
                async for chunk in chunks:
                    yield chunk
        finally:
            await response.aclose()

    def content(self, chunks: Iterable[bytes]) -> "_OffLoop":
        return _OffLoop(chunks)

    async def offload(self, function: Callable[..., T], *args: object) -> T:
        return await asyncio.to_thread(function, *args)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        if self._is_own:
            await self._http.aclose()


class BlockingIo:
    def __init__(self, http: httpx2.Client | None) -> None:
        self._is_own = http is None
        self._http = http or httpx2.Client(limits=_LIMITS)

    async def send(self, request: httpx2.Request, *, stream: bool) -> httpx2.Response:
        response = self._http.send(request, stream=stream)
        if response.status_code != 200:
            response.read()
        return response

    async def events(self, response: httpx2.Response) -> AsyncGenerator[httpx2.ServerSentEvent]:
        try:
            for frame in httpx2.EventSource(response, max_event_size=None):
                yield frame
        finally:
            response.close()

    async def chunks(self, response: httpx2.Response, size: int) -> AsyncGenerator[bytes]:
        try:
            for chunk in response.iter_bytes(size):
                yield chunk
        finally:
            response.close()

    def content(self, chunks: Iterable[bytes]) -> Iterable[bytes]:
        return chunks

    async def offload(self, function: Callable[..., T], *args: object) -> T:
        return function(*args)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251

    async def close(self) -> None:
        if self._is_own:
            self._http.close()


@dataclass(slots=True)
class _OffLoop:
    """Reads each chunk on a thread. Unlike a generator, it can be gone through again for a retry."""

    chunks: Iterable[bytes]

    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = iter(self.chunks)
        while chunk := await asyncio.to_thread(next, chunks, b""):
            yield chunk


# Each wait and each stream holds a connection. Under a cap, enough of them would hold up every other request.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=20)


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as done:
        return cast(T, done.value)
    raise RuntimeError("a blocking operation was suspended")


def iterate(items: AsyncGenerator[T]) -> Generator[T]:
    try:
        while True:
            yield run(anext(items))
    except StopAsyncIteration:
        return
    finally:
        run(items.aclose())
