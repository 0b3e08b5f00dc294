"""The client of the HTTP API, for code that blocks."""

from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from datetime import datetime
from functools import wraps
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar, overload

import httpx2

from ._io import BlockingIo, iterate, run
from ._session import Session, locate
from .client import AsyncClient
from .files import Files
from .records import AgentStats, Delta, Event, Task
from .versions import Figures, Grouping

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

    @property
    def files(self) -> Files:
        return Files(self._client.files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @overload
    def stream(self, task: Task | str, *, after: int = 0, deltas: Literal[False] = False) -> Generator[Event]: ...
    @overload
    def stream(self, task: Task | str, *, after: int = 0, deltas: bool) -> Generator[Event | Delta]: ...
    def stream(self, task: Task | str, *, after: int = 0, deltas: bool = False) -> Generator[Event | Delta]:
        """The events after the one numbered `after`, live, until the task ends. A lost connection is resumed.

        With `deltas`, it also yields the planner's words as they are made.
        """
        return iterate(self._client.stream(task, after=after, deltas=deltas))

    @overload
    def stats(self, *, since: datetime | None = None, tenant: str | None = None) -> list[AgentStats]: ...
    @overload
    def stats(
        self, *, by: Grouping, agent: str | None = None, since: datetime | None = None, tenant: str | None = None
    ) -> list[Figures]: ...
    def stats(self, **query: Any) -> list[Any]:
        """Figures by agent, over the tasks created since then, or else in the last 24 hours.

        With `by`, they are in those groups, and have rates and percentiles.
        """
        return list(run(self._client.stats(**query)))

    close = _blocking(AsyncClient.close)
    submit = _blocking(AsyncClient.submit)
    submit_batch = _blocking(AsyncClient.submit_batch)
    start_call = _blocking(AsyncClient.start_call)
    call = _blocking(AsyncClient.call)
    task = _blocking(AsyncClient.task)
    tasks = _iterating(AsyncClient.tasks)
    wait = _blocking(AsyncClient.wait)
    result = _blocking(AsyncClient.result)
    events = _blocking(AsyncClient.events)
    calls = _blocking(AsyncClient.calls)
    transcript = _blocking(AsyncClient.transcript)
    give_feedback = _blocking(AsyncClient.give_feedback)
    feedback = _blocking(AsyncClient.feedback)
    signal = _blocking(AsyncClient.signal)
    steer = _blocking(AsyncClient.steer)
    cancel = _blocking(AsyncClient.cancel)
    pause = _blocking(AsyncClient.pause)
    resume = _blocking(AsyncClient.resume)
    act_on_tasks = _blocking(AsyncClient.act_on_tasks)
    fork = _blocking(AsyncClient.fork)
    compensate = _blocking(AsyncClient.compensate)
    actions = _blocking(AsyncClient.actions)
    review = _blocking(AsyncClient.review)
    reviews = _iterating(AsyncClient.reviews)
    decide = _blocking(AsyncClient.decide)
    allowances = _iterating(AsyncClient.allowances)
    spending = _blocking(AsyncClient.spending)
    explain = _blocking(AsyncClient.explain)
    destinations = _blocking(AsyncClient.destinations)
    apps = _blocking(AsyncClient.apps)
    me = _blocking(AsyncClient.me)
    set_user = _blocking(AsyncClient.set_user)
    erase_user = _blocking(AsyncClient.erase_user)
    create_key = _blocking(AsyncClient.create_key)
    revoke_key = _blocking(AsyncClient.revoke_key)
    link_slack = _blocking(AsyncClient.link_slack)
    unlink_slack = _blocking(AsyncClient.unlink_slack)
    apply = _blocking(AsyncClient.apply)
    definitions = _blocking(AsyncClient.definitions)
    definition = _blocking(AsyncClient.definition)
    try_agent = _blocking(AsyncClient.try_agent)
    compare = _blocking(AsyncClient.compare)
    promote = _blocking(AsyncClient.promote)
    rollback = _blocking(AsyncClient.rollback)
    send_message = _blocking(AsyncClient.send_message)
    chat = _iterating(AsyncClient.chat)
    stream_thread = _iterating(AsyncClient.stream_thread)
    threads = _iterating(AsyncClient.threads)
    thread = _blocking(AsyncClient.thread)
    messages = _blocking(AsyncClient.messages)
    erase_thread = _blocking(AsyncClient.erase_thread)
    create_thread_token = _blocking(AsyncClient.create_thread_token)
    memories = _blocking(AsyncClient.memories)
    set_memory = _blocking(AsyncClient.set_memory)
    delete_memory = _blocking(AsyncClient.delete_memory)
