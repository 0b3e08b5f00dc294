"""An app for a process of its own. It notes each effect in a file, and waits at the one that a test names."""

import os
import time
from pathlib import Path

from leasehold import App, Context, ToolContext

app = App(name=os.environ["APP_NAME"])
effects = Path("effects")


def note(effect: str) -> str:
    with effects.open("a") as file:
        print(effect, file=file)
    while Path(f"hold-{effect}").exists():
        time.sleep(0.01)
    return effect


def find_payment(context: ToolContext) -> str | None:
    return "pay" if "pay" in effects.read_text().split() else None


@app.tool(risk="R2", approval={"auto": "true"}, lookup=find_payment, retry={"initial": "10ms"})
def pay() -> str:
    return note("pay")


@app.durable(tools=[pay], retry={"initial": "10ms"})
async def clerk(ctx: Context) -> list[str]:
    before = [await ctx.step(name, note, name) for name in ("first", "second")]
    return [*before, await ctx.call(pay), await ctx.step("last", note, "last")]


app.run(drain=float(os.environ["APP_DRAIN"]))
