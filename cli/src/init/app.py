"""A Leasehold app. Run it with `leasehold dev -- python app.py`."""

from leasehold import App, CallFailed, Context, ToolError
from pydantic import BaseModel

app = App(name="shop")

PRICES = {"A1": 4200, "A2": 1800}


@app.tool(risk="R0")
async def get_price(order: str) -> int:
    """What an order cost, in cents."""
    if order not in PRICES:
        raise ToolError(f"there is no order {order}")
    return PRICES[order]


# R3 means that a second person must approve each call.
@app.tool(risk="R3", approval={"permission": "refunds:approve"})
async def refund(order: str, cents: int) -> str:
    """Pay back an order."""
    print(f"Paying {cents} cents for {order}", flush=True)
    return f"Paid back {cents} cents for {order}."


class Ticket(BaseModel):
    order: str


# After a restart this runs again from the top, and each `ctx` call gives its recorded result.
@app.durable(tools=[get_price, refund])
async def support(ctx: Context, ticket: Ticket) -> str:
    """Refunds an order, once a person has approved that."""
    cents = await ctx.call(get_price, order=ticket.order)
    try:
        return await ctx.call(refund, order=ticket.order, cents=cents)
    except CallFailed as failure:
        return f"No refund: {failure.note or failure.status}"


if __name__ == "__main__":
    app.run()
