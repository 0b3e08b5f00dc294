"""Customer support: a router, an agent that tracks orders, and a Pydantic AI agent that refunds them."""

import os
import re
from typing import Annotated, Any

from pydantic import BaseModel, Field
from pydantic_ai import Agent

import shop
import stand_in
from leasehold import (
    Action,
    App,
    CallTools,
    Child,
    Decision,
    Fail,
    Finish,
    Handoff,
    Proposal,
    Spawn,
    Step,
    ToolContext,
    ToolError,
)
from leasehold.pydantic_ai import planner

app = App(os.environ.get("SUPPORT_URL", "http://127.0.0.1:9100"))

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


clerk = Agent(
    os.environ.get("SUPPORT_MODEL") or stand_in.rules,
    instructions="Look up the order, hold its shipment, then refund it. Tell the customer what was really paid back.",
)
ask_clerk = planner(clerk)


@app.agent(
    tools=[get_order, hold_shipment, refund],
    budget={"max_steps": 10},
    accept=[
        "calls.exists(c, c.tool == 'hold_shipment' && c.status == 'succeeded')"
        " == calls.exists(c, c.tool == 'refund' && c.status == 'succeeded')"
    ],
)
async def refunds(step: Step[Ticket]) -> Decision | Action:
    """Cancels an order and pays it back."""
    # This is too important to leave to a model: a customer who gets no money must get the goods.
    for call in step.calls:
        if call.tool == "refund" and call.status in ("rejected", "expired", "denied", "failed"):
            return Fail(f"the refund ended as {call.status}", compensate=True)
    return await ask_clerk(step)


@app.agent(tools=[get_order])
async def tracking(step: Step[Ticket]) -> Action:
    """Says where an order is."""
    if not step.calls:
        return CallTools([Proposal("get_order", {"order": step.task.input.order})])
    (call,) = step.calls
    if call.error:
        return Fail(call.error.message)
    return Finish(f"Order {call.result['id']} is {call.result['shipment']}.")


@app.agent(spawns=[refunds, tracking])
async def router(step: Step[Ticket]) -> Action:
    """Hands a ticket to the agent that can answer it, or else to a person."""
    ticket = step.task.input
    for child in step.children:
        return Fail(child.reason.message) if child.reason else Finish(child.output)
    for agent, words in [("refunds", "refund|cancel|money back"), ("tracking", "where|when|track")]:
        if re.search(words, ticket.message, re.IGNORECASE):
            return Spawn([Child(agent, ticket)])
    return Handoff("no agent handles this kind of ticket")
