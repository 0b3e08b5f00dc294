"""Follows a stream of server-sent events, and resumes it when its connection is lost."""

import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any

import httpx2
from pydantic_core import from_json

from ._session import HOLD_SECONDS, Session, backoff
from .errors import Unavailable
from .records import Delta, Event


async def follow(session: Session, path: str, query: Mapping[str, Any], after: str) -> AsyncGenerator[Event | Delta]:
    """All that comes after the event with the id `after`, until the API says that there is no more."""
    fruitless = 0
    while True:
        headers, opened_at = {"accept": "text/event-stream", "last-event-id": after}, time.monotonic()
        response = await session.send("GET", path, query=query, headers=headers, held_seconds=HOLD_SECONDS, stream=True)
        if response.status_code == 204:
            return
        before, cause = after, None
        try:
            async with aclosing(session.io.events(response)) as frames:
                async for frame in frames:
                    fields = from_json(frame.data)
                    if "seq" in fields:
                        after = frame.id
                        yield Event.model_validate({**fields, "cursor": after if "task_id" in fields else None})
                    elif fields["type"] in ("text.delta", "text.reset"):
                        yield Delta.model_validate(fields)
        except httpx2.TransportError as error:
            cause = error
        # A proxy may cut a stream that is merely quiet, for as long as the task waits.
        fruitless = 0 if after != before or time.monotonic() - opened_at > 1 else fruitless + 1
        if fruitless > session.retries:
            raise Unavailable(f"the stream keeps breaking after event {after}") from cause
        if fruitless:
            await session.io.sleep(backoff(fruitless - 1))
