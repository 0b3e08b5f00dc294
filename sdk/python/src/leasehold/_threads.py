"""Runs plain functions, which may block, off the event loop."""

import asyncio
import contextvars
import inspect
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from threading import Semaphore, Thread
from typing import Any


class Threads:
    """A pool of daemon threads. Python waits for a `ThreadPoolExecutor` at exit, so a drain would be unbounded."""

    def __init__(self, limit: int) -> None:
        self._unstarted = limit
        self._idle = Semaphore(0)
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = SimpleQueue()

    async def run(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Awaits a coroutine function, and gives any other a thread."""
        if inspect.iscoroutinefunction(function):
            return await function(*args, **kwargs)
        future: Future[Any] = Future()
        self._jobs.put((future, partial(contextvars.copy_context().run, function, *args, **kwargs)))
        if not self._idle.acquire(blocking=False) and self._unstarted > 0:
            self._unstarted -= 1
            Thread(target=self._work, name="leasehold", daemon=True).start()
        result = await asyncio.wrap_future(future)
        # A lambda or a plain decorator hides that the function inside it is a coroutine function.
        return await result if inspect.isawaitable(result) else result

    def _work(self) -> None:
        while True:
            _complete(*self._jobs.get())
            self._idle.release()


def _complete(future: Future[Any], job: Callable[[], Any]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(job())
        except StopIteration as error:  # An asyncio future refuses this one, and would never end.
            future.set_exception(RuntimeError(f"the function raised {error!r}"))
        except BaseException as error:
            future.set_exception(error)
