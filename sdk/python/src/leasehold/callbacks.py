"""Brings Leasehold the result of a call that its tool answered with 202."""

from typing import Any, Literal

from ._io import AsyncIo, BlockingIo, run
from ._session import Session
from .errors import Unavailable

CallbackStatus = Literal["succeeded", "partial", "failed"]


def call_back(url: str, result: Any = None, *, status: CallbackStatus = "succeeded", retries: int = 8) -> bool:
    """Ends the call whose callback URL this is, and needs no key. Say `failed` only if the write did not happen.

    It gives False if that changed nothing, as when the call had ended. It retries and raises as the client does.
    """
    return run(_post(BlockingIo(None), url, result, status, retries))


async def acall_back(url: str, result: Any = None, *, status: CallbackStatus = "succeeded", retries: int = 8) -> bool:
    """`call_back`, for asyncio."""
    return await _post(AsyncIo(None), url, result, status, retries)


async def _post(io: AsyncIo | BlockingIo, url: str, result: Any, status: CallbackStatus, retries: int) -> bool:
    try:
        reply = await Session(io, url, {}, 30, retries).send("POST", "", {"status": status, "result": result})
    except Unavailable as error:
        # Its message has the URL, with which anyone could settle the call.
        raise Unavailable("the callback got no answer") from error.__cause__
    finally:
        await io.close()
    return bool(reply.json()["taken"])
