"""Customer support: a router, an agent that tracks orders, and one that refunds them with the help of a model."""

import os
import re
from typing import Annotated, Any

from pydantic import BaseModel, Field
from pydantic_ai import Agent

import shop
import stand_in
from leasehold import App, CallDiffered, CallFailed, ChildFailed, Context, Fail, Handoff, ToolContext, ToolError
from leasehold.pydantic_ai import run

app = App(name="support")

# Whatever a message talks the model into, its calls stay with the order that the ticket is about.
OWN_ORDER = "args.order == input.order"


class Ticket(BaseModel):
    order: str
    message: str


@app.tool(risk="R1", permission="orders:read", allow=OWN_ORDER, result={"mask": ["phone"]})
def get_order(context: ToolContext, order: str) -> dict[str, Any]:
    """An order's price in cents, and where its shipment stands."""
    if found := shop.find_order(context.tenant, order):
        return found
    raise ToolError(f"there is no order {order}")


@app.tool(risk="R2", allow=OWN_ORDER, approval={"auto": "true"}, idempotent=True)
def release_shipment(context: ToolContext, order: str) -> None:
    """Let an order that was held ship after all, unless another ticket has had it refunded."""
    if any(paid["order_id"] == order for paid in shop.refunds(context.tenant)):
        return
    if not shop.set_shipment(context.tenant, order, "packing"):
        raise ToolError(f"there is no order {order}")


@app.tool(
    risk="R2",
    allow=OWN_ORDER,
    approval={"auto": "true"},
    idempotent=True,
    compensate={"tool": release_shipment, "with": {"order": "${{ args.order }}"}},
)
def hold_shipment(context: ToolContext, order: str) -> None:
    """Stop an order from shipping."""
    if not shop.set_shipment(context.tenant, order, "held"):
        raise ToolError(f"there is no order {order}")


def find_refund(context: ToolContext) -> dict[str, Any] | None:
    return next((paid for paid in shop.refunds(context.tenant) if paid["reference"] == context.idempotency_key), None)


@app.tool(
    risk="R3",
    permission="refunds:request",
    allow=OWN_ORDER,
    approval={"permission": "refunds:approve", "impact": "Pays back ${{ args.cents }} cents for ${{ args.order }}."},
    business_key="args.order",  # One refund for an order, however many tickets ask for it.
    lookup=find_refund,
)
def refund(context: ToolContext, order: str, cents: Annotated[int, Field(gt=0)]) -> dict[str, Any]:
    """Pay back part or all of an order."""
    if cents > get_order(context, order)["cents"]:
        raise ToolError("that is more than the order cost")
    return shop.pay_back(context.tenant, order, cents, reference=context.idempotency_key)


class Offer(BaseModel):
    cents: int


clerk = Agent(
    os.environ.get("SUPPORT_MODEL") or stand_in.rules,
    instructions="Look up the order, and say how much of it the customer should get back.",
    tools=[get_order],
    output_type=Offer,
)


@app.durable(tools=[get_order, hold_shipment, refund], budget={"max_steps": 10})
async def refunds(ctx: Context, ticket: Ticket) -> str | Fail:
    """Cancels an order and pays it back."""
    offer = (await run(ctx, clerk, ticket.model_dump_json())).output
    await ctx.call(hold_shipment, ticket.order)
    try:
        receipt = await ctx.call(refund, ticket.order, offer.cents)  # This waits for a person.
    except CallDiffered as revised:
        receipt = revised.outcome.result
    except CallFailed as failure:
        # A customer who gets no money must get the goods.
        return Fail(f"the refund ended as {failure.status}", compensate=True)
    return f"We have paid back {receipt['cents']} cents for order {ticket.order}."


@app.durable(tools=[get_order])
async def tracking(ctx: Context, ticket: Ticket) -> str:
    """Says where an order is."""
    order = await ctx.call(get_order, ticket.order)
    return f"Order {order['id']} is {order['shipment']}."


@app.durable(spawns=[refunds, tracking])
async def router(ctx: Context, ticket: Ticket) -> str | Fail | Handoff:
    """Hands a ticket to the agent that can answer it, or else to a person."""
    for agent, words in [(refunds, "refund|cancel|money back"), (tracking, "where|when|track")]:
        if re.search(words, ticket.message, re.IGNORECASE):
            try:
                return await ctx.spawn(agent, ticket)
            except ChildFailed as failure:
                return Fail(failure.outcome.reason.message if failure.outcome.reason else failure.status)
    return Handoff("no agent handles this kind of ticket")


if __name__ == "__main__":
    app.run()
