"""The user's process under Leasehold's Python SDK, served at BENCH_URL."""

import os
from typing import Any

from leasehold import App, Continue, Decision, Finish, Step
from task_server import value_of

app = App(os.environ["BENCH_URL"])


@app.agent(name="python")
async def plan(step: Step[dict[str, Any]]) -> Decision:
    action = Continue() if step.step < step.task.input["steps"] else Finish("done")
    return Decision(action, state=value_of(step.step))
