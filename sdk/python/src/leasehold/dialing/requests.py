"""Runs what workers ask for, and keeps the reply to a write until a worker has acknowledged it."""

import asyncio
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from .._serving import Planner, Reply, answer, dead_letter, listener, logger, problem
from ..protocol import encode
from ..tools import Tool, ToolContext
from .connection import Connection

# A line may have 18 MiB. This leaves room for the fields around the body.
MAX_BODY_BYTES = (18 << 20) - (16 << 10)
# Leasehold streams no more than this of a step.
_MAX_TEXT = 64 << 10


class Requests:
    def __init__(self, planners: Mapping[str, Planner], tools: Mapping[str, Tool]) -> None:
        self.on_change: Callable[[], None] = lambda: None
        """Called when a write's reply needs another connection, and when the last write is settled."""
        self._planners, self._tools = planners, tools
        self._cancellable: dict[tuple[Connection, int], asyncio.Task[None]] = {}
        self._writes: set[asyncio.Task[None]] = set()
        self._unacknowledged: dict[str, tuple[Reply, Connection]] = {}
        """By ticket, with the connection on which each was last sent."""

    @property
    def unsettled_writes(self) -> int:
        return len(self._writes) + len(self._unacknowledged)

    def start(self, connection: Connection, message: dict[str, Any]) -> None:
        task = asyncio.create_task(self._reply(connection, message))
        if message.get("ticket"):
            self._writes.add(task)
            task.add_done_callback(self._writes.discard)
        else:
            key = (connection, message["id"])
            self._cancellable[key] = task
            task.add_done_callback(lambda _: self._cancellable.pop(key, None))

    def cancel(self, connection: Connection, id: int) -> None:
        if task := self._cancellable.get((connection, id)):
            task.cancel()

    def cancel_all(self, connection: Connection) -> None:
        """All but the writes, which run to their end whatever becomes of the connection."""
        for (asker, _), task in self._cancellable.items():
            if asker is connection:
                task.cancel()

    def acknowledge(self, ticket: str) -> None:
        self._unacknowledged.pop(ticket, None)
        if not self.unsettled_writes:
            self.on_change()

    def offer_late_replies(self, connection: Connection) -> bool:
        """Sends the replies whose own connection has ended, and says whether there were any."""
        late = {ticket: reply for ticket, (reply, sent_on) in self._unacknowledged.items() if not sent_on.is_open}
        for ticket, reply in late.items():
            connection.send(_line(reply, ticket=ticket))
            self._unacknowledged[ticket] = (reply, connection)
        return bool(late)

    async def _reply(self, connection: Connection, message: dict[str, Any]) -> None:
        task = message.get("request", {}).get("task", {})
        name = message.get("tool") or task.get("agent")
        if message["type"] == "plan":
            listener.set(partial(_send_text, connection, message["id"]))
        reply = await answer(self._run(name, message), name, message.get("task_id") or task.get("id"))
        ticket = message.get("ticket")
        if len(reply.body) > MAX_BODY_BYTES:
            why = f"the reply of `{name}` has {len(reply.body)} bytes, and the limit is {MAX_BODY_BYTES}"
            logger.error("%s", why)
            # A 4xx would say that the write did not happen.
            reply = dead_letter("planner_error", why) if task else problem(500 if ticket else 413, why)
        if not ticket:
            return connection.send(_line(reply, id=message["id"]))
        self._unacknowledged[ticket] = (reply, connection)
        return (
            connection.send(_line(reply, id=message["id"], ticket=ticket)) if connection.is_open else self.on_change()
        )

    async def _run(self, name: str, message: dict[str, Any]) -> Reply:
        # 429, because another build may have it.
        if message["type"] == "plan":
            planner = self._planners.get(name)
            return await planner(message["request"]) if planner else problem(429, f"this build has no agent `{name}`")
        if (tool := self._tools.get(name)) is None:
            return problem(429, f"this build has no tool `{name}`")
        key, call_id = message.get("idempotency_key"), message["call_id"]
        whose = (message["tenant"], message["user"], message["task_id"])
        context = ToolContext(*whose, call_id, key or call_id, message.get("traceparent"), message.get("shadow", False))
        if message["type"] == "lookup":
            return await tool.look_up(context)
        return await tool.call(message["arguments"], context, has_key=bool(key))


def _send_text(connection: Connection, id: int, text: str) -> None:
    if text:
        connection.send(encode({"type": "text", "id": id, "text": text[:_MAX_TEXT]}))


def _line(reply: Reply, **fields: object) -> bytes:
    if reply.retry_after_seconds is not None:
        fields["retry_after"] = max(math.ceil(reply.retry_after_seconds), 0)
    return b'%s,"body":%s}' % (encode({"type": "reply", "status": reply.status, **fields})[:-1], reply.body)
