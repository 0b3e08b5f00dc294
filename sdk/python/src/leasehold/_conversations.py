"""The client's methods for threads and memories."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Unpack

from ._session import Session, keyed, segment
from ._streams import follow
from .errors import TaskFailed
from .options import Content, MessageOptions, as_sent
from .records import Accepted, Delta, Event, Memory, Task, Thread, ThreadMessage, ThreadOutline, ThreadToken


class Conversations:
    """`owner` names another user, whose tasks the caller may see."""

    _session: Session

    async def send_message(self, key: str, content: Content, **options: Unpack[MessageOptions]) -> Accepted:
        """Adds one message to the thread, however often the request is retried. A new thread needs `agent`."""
        headers = keyed(options.pop("idempotency_key", None))
        reply = await self._session.send(
            "POST", f"{_path(key)}/messages", {"content": as_sent(content), **options}, headers=headers
        )
        return Accepted.model_validate_json(reply.content)

    async def chat(
        self, key: str, content: Content, **options: Unpack[MessageOptions]
    ) -> AsyncGenerator[Event | Delta]:
        """Once iterated, sends the message and yields its turn's words and events, until the turn ends or asks.

        It waits through approvals, and raises `TaskFailed` if the turn fails or is cancelled.
        """
        accepted = await self.send_message(key, content, **options)
        async with aclosing(self.stream_thread(key, cursor=accepted.cursor)) as events:
            async for event in events:
                if event.task_id != accepted.task_id:
                    continue
                yield event
                if event.type in ("task.failed", "task.cancelled"):
                    reply = await self._session.send("GET", f"/v1/tasks/{accepted.task_id}")
                    raise TaskFailed(Task.model_validate_json(reply.content))
                if event.type in ("task.succeeded", "task.refused") or _is_question(event):
                    return

    def stream_thread(
        self, key: str, *, cursor: str | None = None, owner: str | None = None
    ) -> AsyncGenerator[Event | Delta]:
        """The words and events of every turn after `cursor`, live and without end. A lost connection is resumed."""
        return follow(self._session, f"{_path(key)}/events", {"owner": owner}, cursor or "0-0")

    def threads(self, *, owner: str | None = None) -> AsyncGenerator[ThreadOutline]:
        """Newest first."""
        items = self._session.items("/v1/threads", {"owner": owner})
        return (ThreadOutline.model_validate(thread) async for thread in items)

    async def thread(self, key: str, *, owner: str | None = None) -> Thread:
        reply = await self._session.send("GET", _path(key), query={"owner": owner})
        return Thread.model_validate_json(reply.content)

    async def messages(self, key: str, *, owner: str | None = None) -> list[ThreadMessage]:
        """Oldest first."""
        items = self._session.items(f"{_path(key)}/messages", {"owner": owner})
        return [ThreadMessage.model_validate(message) async for message in items]

    async def erase_thread(self, key: str, *, owner: str | None = None) -> None:
        """Cancels its open turns, and erases it with their payloads."""
        # A repeat could erase a new thread of the same key.
        await self._session.send("DELETE", _path(key), query={"owner": owner}, repeatable=False)

    async def create_thread_token(
        self, key: str, *, agent: str | None = None, expires_in: str | None = None
    ) -> ThreadToken:
        """A short-lived token with which a browser takes part in this thread alone. A new thread needs `agent`."""
        reply = await self._session.send("POST", f"{_path(key)}/tokens", {"agent": agent, "expires_in": expires_in})
        return ThreadToken.model_validate_json(reply.content)

    async def memories(self) -> list[Memory]:
        reply = await self._session.send("GET", "/v1/memories")
        return [Memory.model_validate(memory) for memory in reply.json()["items"]]

    async def set_memory(self, name: str, content: str) -> Memory:
        reply = await self._session.send("PUT", f"/v1/memories/{segment(name)}", {"content": content})
        return Memory.model_validate_json(reply.content)

    async def delete_memory(self, name: str) -> None:
        await self._session.send("DELETE", f"/v1/memories/{segment(name)}", repeatable=False)


def _path(key: str) -> str:
    return f"/v1/threads/{segment(key)}"


def _is_question(event: Event | Delta) -> bool:
    reason = event.data.get("reason") if isinstance(event, Event) and event.type == "task.parked" else None
    return reason is not None and reason["code"] == "question"
