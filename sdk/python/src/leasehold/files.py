"""Uploads and downloads files, for a client and for the code that an app serves."""

import mimetypes
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, ExitStack, aclosing
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import IO, Self
from uuid import uuid4

import httpx2

from ._io import run
from ._session import Session, backoff, segment
from .attachments import File
from .errors import Unavailable
from .records import FileInfo, Task

FilePath = str | os.PathLike[str]
Source = bytes | FilePath | IO[bytes]
AnyFile = File | FileInfo | Mapping[str, str] | str
"""Also plain `{"$file": ID}`, or the id."""

_CHUNK_BYTES = 256 << 10


class AsyncFiles:
    """The files that a key may see."""

    def __init__(self, connect: Callable[[], AbstractAsyncContextManager[Session]], task_id: str | None = None) -> None:
        self._connect, self._query = connect, {"task_id": task_id}

    def within(self, task: Task | str) -> Self:
        """The same for one task, which an upload then belongs to. An app's key and a gateway's key need this."""
        return type(self)(self._connect, _id_of(task))

    async def upload(self, source: Source, *, name: str | None = None, media_type: str | None = None) -> File:
        """Streams bytes, the file at a path, or the rest of a binary file object.

        The name is by default the source's own, and the media type is guessed from the name.
        """
        async with self._connect() as session:
            with ExitStack() as cleanup:
                if isinstance(source, str | os.PathLike):
                    body = _Body(cleanup.enter_context(Path(source).open("rb")))  # noqa: ASYNC230
                else:
                    body = _Body(BytesIO(source) if isinstance(source, bytes | bytearray | memoryview) else source)
                name = name or body.name
                headers = {"content-type": media_type or _media_type(name), **body.headers}
                # What has been read from a pipe cannot be sent again.
                reply = await (session if body.can_rewind else replace(session, retries=0)).send(
                    "POST", "/v1/files", query={"name": name, **self._query}, headers=headers, content=body
                )
        return File(reply.json()["id"])

    async def download(self, file: AnyFile) -> bytes:
        async with self._connect() as session:
            return (await session.send("GET", _path(file), query=self._query)).content

    async def download_to(self, file: AnyFile, path: FilePath) -> None:
        """Streams the file to `path`, which is made or replaced only once all of it has come."""
        partial = Path(path).with_name(f".{uuid4().hex}.part")
        async with self._connect() as session:
            try:
                with partial.open("wb") as target:
                    await self._copy(session, _path(file), target)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    async def _copy(self, session: Session, path: str, target: IO[bytes]) -> None:
        for failures in range(session.retries + 1):
            response = await session.send("GET", path, query=self._query, stream=True)
            try:
                async with aclosing(session.io.chunks(response, _CHUNK_BYTES)) as chunks:
                    async for chunk in chunks:
                        await session.io.offload(target.write, chunk)
                return
            except httpx2.TransportError as error:
                if failures == session.retries:
                    raise Unavailable(f"GET {response.url} broke off: {error}") from error
            target.seek(0)
            await session.io.sleep(backoff(failures))

    async def info(self, file: AnyFile) -> FileInfo:
        async with self._connect() as session:
            reply = await session.send("GET", f"{_path(file)}/info", query=self._query)
        return FileInfo.model_validate_json(reply.content)

    async def of_task(self, task: Task | str) -> list[FileInfo]:
        """All that the task was given or has made, oldest first. It takes a user's key."""
        async with self._connect() as session:
            items = session.items(f"/v1/tasks/{segment(_id_of(task))}/files")
            return [FileInfo.model_validate(file) async for file in items]


class Files:
    """`AsyncFiles` without `await`."""

    def __init__(self, files: AsyncFiles) -> None:
        self._files = files

    def within(self, task: Task | str) -> Self:
        return type(self)(self._files.within(task))

    def upload(self, source: Source, *, name: str | None = None, media_type: str | None = None) -> File:
        return run(self._files.upload(source, name=name, media_type=media_type))

    def download(self, file: AnyFile) -> bytes:
        return run(self._files.download(file))

    def download_to(self, file: AnyFile, path: FilePath) -> None:
        run(self._files.download_to(file, path))

    def info(self, file: AnyFile) -> FileInfo:
        return run(self._files.info(file))

    def of_task(self, task: Task | str) -> list[FileInfo]:
        return run(self._files.of_task(task))


class _Body:
    """Each attempt reads the source from where it stood at first."""

    def __init__(self, source: IO[bytes]) -> None:
        if not (hasattr(source, "read") and isinstance(source.read(0), bytes)):
            raise TypeError(f"upload bytes, a path or a file opened with 'rb', not {type(source).__name__}")
        self._source, name = source, getattr(source, "name", None)
        self.name = Path(name).name if isinstance(name, str) else None
        self.can_rewind = hasattr(source, "seekable") and source.seekable()
        self.headers: dict[str, str] = {}
        if self.can_rewind:
            self._start = source.tell()
            source.seek(0, os.SEEK_END)
            self.headers["content-length"] = str(max(source.tell() - self._start, 0))

    def __iter__(self) -> Iterator[bytes]:
        if self.can_rewind:
            self._source.seek(self._start)
        while chunk := self._source.read(_CHUNK_BYTES):
            yield chunk


def _media_type(name: str | None) -> str:
    guess, compression = mimetypes.guess_type(name or "")
    return guess if guess and not compression else "application/octet-stream"


def _id_of(thing: Task | File | FileInfo | str) -> str:
    return thing if isinstance(thing, str) else thing.id


def _path(file: AnyFile) -> str:
    return f"/v1/files/{segment(file['$file'] if isinstance(file, Mapping) else _id_of(file))}"
