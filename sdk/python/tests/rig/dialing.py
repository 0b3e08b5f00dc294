"""An app that dials out from a thread of the test's own process."""

import asyncio
import time
from contextlib import suppress
from threading import Event, Thread
from uuid import uuid4

from leasehold import App, ToolContext, ToolError

QUICK_RETRY = {"initial": "10ms", "max": "50ms"}


def until(condition):
    """pytest's timeout bounds the wait."""
    while not (result := condition()):
        time.sleep(0.02)
    return result


async def reached(event: Event) -> None:
    while not event.is_set():  # noqa: ASYNC110
        await asyncio.sleep(0.01)


class Running:
    def __init__(self, app: App, url: str, key: str, **options) -> None:
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(app.connect(url, key, **options))
        self.thread = Thread(target=self._run, daemon=True)
        self.thread.start()

    def _run(self) -> None:
        async def main():
            with suppress(asyncio.CancelledError):
                await self._task

        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(main())

    def crash(self) -> None:
        """Drops the connections and all that is under way, with no drain."""
        with suppress(RuntimeError):  # It has ended already.
            self._loop.call_soon_threadsafe(self._task.cancel)
        self.thread.join()


class Shop:
    """`paid` is what its payments have really done. Its agent is called `clerk`."""

    def __init__(self, fleet) -> None:
        self.fleet, self.name, self.url = fleet, f"shop-{uuid4().hex[:8]}", fleet.url
        self.paid: list[int] = []
        self.running: Running | None = None
        self.new_build()

    def new_build(self) -> None:
        self.build = uuid4().hex
        self.app = App(name=self.name, build=self.build)

        @self.app.tool(risk="R0")
        async def price(order: str) -> int:
            """What an order cost."""
            if not order.startswith("A"):
                raise ToolError(f"there is no order {order}")
            return 100 * int(order[1:])

        @self.app.tool(risk="R3", approval={"permission": "refunds:approve"})
        def pay(context: ToolContext, cents: int) -> str:
            """Pay the customer."""
            self.paid.append(cents)
            return f"paid {cents}"

        self.price, self.pay = price, pay

    def deploy(self, function, **options) -> None:
        """Serves the function with every tool of the app."""
        tools = [*self.app.definitions()["tools"]]
        self.app.durable(name="clerk", tools=tools, retry=QUICK_RETRY, **options)(function)
        self.connect()

    def redeploy(self, function, **options) -> None:
        self.running.crash()
        self.new_build()
        self.deploy(function, **options)
        self.fleet.hand_over(self.name, self.build)

    def connect(self, **options) -> None:
        before = self.connections()
        self.running = Running(self.app, self.url, self.fleet.keys["ops"], **options)
        until(lambda: self.connections() - before)

    def connections(self) -> set[str]:
        return {each.id for app in self.fleet.ops.apps() if app.name == self.name for each in app.connections}

    def restart(self) -> None:
        """The app forgets every running function."""
        self.running.crash()
        self.connect()

    def start(self, function, input=..., **options):
        self.deploy(function, **options)
        return self.fleet.ada.submit("clerk", input)

    def result(self, function, input=..., **options):
        return self.output(self.start(function, input, **options))

    def output(self, task):
        task = self.fleet.ada.wait(task)
        assert task.status == "succeeded", task.reason
        return task.output

    def approve(self, task) -> None:
        self.fleet.bob.decide(self.fleet.open_review(task), "approve")

    def close(self) -> None:
        if self.running:
            self.running.crash()
