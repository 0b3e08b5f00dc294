"""The client of the HTTP API, for code that blocks."""

from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import httpx2

from ._io import BlockingIo, iterate, run
from ._session import Session, locate
from .client import AsyncClient

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    method: Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Client", P], T]:
    @wraps(method)
    def call(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run(method(self._client, *args, **kwargs))

    return call


def _iterating(
    method: Callable[Concatenate[AsyncClient, P], AsyncGenerator[T]],
) -> Callable[Concatenate["Client", P], Generator[T]]:
    @wraps(method)
    def call(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> Generator[T]:
        return iterate(method(self._client, *args, **kwargs))

    return call


class Client:
    """`AsyncClient` without `await`. It needs no event loop, and threads may share one."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 30,
        retries: int = 8,
        http: httpx2.Client | None = None,
    ) -> None:
        url, headers = locate(url, api_key)
        self._client = AsyncClient._over(Session(BlockingIo(http), url, headers, timeout, retries))

    def acting_for(self, tenant: str, user: str) -> Self:
        """A client on the same connections that acts as this user. The key needs the role `service`."""
        client = type(self).__new__(type(self))
        client._client = self._client.acting_for(tenant, user)
        return client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    close = _blocking(AsyncClient.close)
    submit = _blocking(AsyncClient.submit)
    submit_batch = _blocking(AsyncClient.submit_batch)
    task = _blocking(AsyncClient.task)
    tasks = _iterating(AsyncClient.tasks)
    wait = _blocking(AsyncClient.wait)
    result = _blocking(AsyncClient.result)
    stream = _iterating(AsyncClient.stream)
    events = _blocking(AsyncClient.events)
    calls = _blocking(AsyncClient.calls)
    signal = _blocking(AsyncClient.signal)
    cancel = _blocking(AsyncClient.cancel)
    pause = _blocking(AsyncClient.pause)
    resume = _blocking(AsyncClient.resume)
    act_on_tasks = _blocking(AsyncClient.act_on_tasks)
    fork = _blocking(AsyncClient.fork)
    compensate = _blocking(AsyncClient.compensate)
    review = _blocking(AsyncClient.review)
    reviews = _iterating(AsyncClient.reviews)
    decide = _blocking(AsyncClient.decide)
    destinations = _blocking(AsyncClient.destinations)
    apps = _blocking(AsyncClient.apps)
    stats = _blocking(AsyncClient.stats)
    me = _blocking(AsyncClient.me)
    set_user = _blocking(AsyncClient.set_user)
    apply = _blocking(AsyncClient.apply)
