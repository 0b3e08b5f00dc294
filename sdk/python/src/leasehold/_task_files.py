"""Gives a tool or a step the files of its task, with the key that its app connects with."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import partial

from ._guard import caller
from ._io import AsyncIo, BlockingIo
from ._session import Session, locate
from .errors import UsageError
from .files import AsyncFiles, Files

Address = tuple[str, dict[str, str]]

api: ContextVar[Address | str | None] = ContextVar("leasehold_api", default=None)
"""Where the app has dialled, or why there is no API. An inbound app has neither, and finds it as a client does."""


class TaskFiles:
    __slots__ = ()

    task_id: str

    @property
    def files(self) -> AsyncFiles:
        """Reads the task's files, and makes new ones. A durable function may do so only inside a step."""
        return AsyncFiles(partial(_connect, AsyncIo, api.get()), self.task_id)

    @property
    def blocking_files(self) -> Files:
        """`files`, for a plain function."""
        return Files(AsyncFiles(partial(_connect, BlockingIo, api.get()), self.task_id))


@asynccontextmanager
async def _connect(kind: type[AsyncIo | BlockingIo], address: Address | str | None) -> AsyncIterator[Session]:
    if callable(caller.get()):
        raise UsageError("use files inside `ctx.step`, or each replay would read and make them again")
    if isinstance(address, str):
        raise UsageError(address)
    url, headers = address or locate(None, None)
    io = kind(None)
    try:
        yield Session(io, url, headers, timeout=30, retries=3)
    finally:
        await io.close()
