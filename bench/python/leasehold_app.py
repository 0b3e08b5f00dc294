"""The user's process under Leasehold's Python SDK, which dials out: leasehold_app.py SLOTS"""

import sys
from typing import Any

from leasehold import App, Context
from task_server import value_of

app = App(name="bench")


async def take_step(step: int) -> dict[str, object]:
    return value_of(step)


@app.durable(name="durable")
async def run(ctx: Context, task: dict[str, Any]) -> str:
    for step in range(1, task["steps"] + 1):
        await ctx.step("step", take_step, step)
    return "done"


if __name__ == "__main__":
    app.run(slots=int(sys.argv[1]))
