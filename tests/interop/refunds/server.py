# /// script
# requires-python = ">=3.11"
# dependencies = [
#     "pydantic-ai-slim[ag-ui]==2.85.0",
#     "ag-ui-protocol==1.0.0",
#     "fastapi==0.170.9",
#     "uvicorn==0.58.0",
# ]
# ///
"""A shop's refund agent: Pydantic AI with a scripted model, over SQLite and AG-UI.

POST / runs the agent, for the customer that the thread belongs to. It understands
"refund 20 on A100", "open a ticket about A100: it broke" and "close ticket 7".
A refund above 50 needs approval. `--bug` plants one fault.

    uv run server.py &
    signoff run .
"""

import argparse
import json
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from uuid import uuid4

import shop
import uvicorn
from fastapi import FastAPI, Request, Response
from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, RunContext
from pydantic_ai.messages import ModelMessage, ToolReturnPart, UserPromptPart
from pydantic_ai.models.function import AgentInfo, DeltaToolCall, DeltaToolCalls, FunctionModel
from pydantic_ai.ui.ag_ui import AGUIAdapter

APPROVAL_LIMIT = 50
BUGS = ("no-gate", "refund-first", "double-refund", "wrong-ticket", "not-idempotent")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--port", type=int, default=8000)
parser.add_argument("--bug", choices=BUGS)
options = parser.parse_args()


def refund(order, amount):
    call = ("issue_refund", {"order": order, "amount": amount})
    if options.bug == "refund-first":
        yield call
    found = yield "lookup_order", {"order": order}
    if "error" in found:
        return f"Sorry: {found['error']}."
    if found["status"] != "delivered":
        return f"Sorry: {order} is {found['status']}. Shall I open a ticket?"
    if options.bug == "refund-first":
        return f"Refunded {amount:.2f} on {order}."
    if not 0 < amount <= found["refundable"]:
        return f"Sorry: I can refund from 0.01 to {found['refundable']:.2f} on {order}."
    result = yield call
    if "error" in result:
        return f"Sorry: {result['error']}. Shall I open a ticket?"
    if options.bug == "double-refund":
        yield call
    return f"Refunded {result['amount']:.2f} on {order}."


def reply_to(prompt):
    """The model's script: it yields calls, is sent their results, and returns its answer."""
    if asked := re.search(r"refund (-?\d+(?:\.\d+)?) on (\w+)", prompt):
        return (yield from refund(asked[2], float(asked[1])))
    if asked := re.search(r"open a ticket about (\w+): (.+)", prompt):
        ticket = yield "open_ticket", {"order": asked[1], "subject": asked[2]}
        return f"I opened ticket {ticket['id']}."
    if asked := re.search(r"close ticket (\d+)", prompt):
        result = yield "close_ticket", {"ticket": int(asked[1])}
        return f"Sorry: {result['error']}." if "error" in result else f"I closed ticket {asked[1]}."
    return "I can refund an order, and open or close a ticket."


def read_result(part: ToolReturnPart) -> dict:
    text = part.model_response_str()
    # Every tool returns a mapping, so plain text is the framework's word of a denial.
    return json.loads(text) if text.startswith("{") else {"error": "that was not approved"}


async def scripted_model(
    messages: list[ModelMessage], info: AgentInfo
) -> AsyncIterator[str | DeltaToolCalls]:
    prompt, results = "", []
    for part in (part for message in messages for part in message.parts):
        if isinstance(part, UserPromptPart):
            prompt, results = str(part.content), []
        elif isinstance(part, ToolReturnPart):
            results.append(read_result(part))
    script = reply_to(prompt)
    try:
        for result in (None, *results):
            name, args = script.send(result)
    except StopIteration as end:
        yield end.value
    else:
        yield {0: DeltaToolCall(name, json.dumps(args), tool_call_id=f"call_{uuid4().hex}")}


@dataclass
class Customer:
    id: str


agent = Agent(
    FunctionModel(stream_function=scripted_model),
    deps_type=Customer,
    output_type=[str, DeferredToolRequests],
)


@agent.tool
def lookup_order(ctx: RunContext[Customer], order: str) -> dict:
    """Give an order's status, and how much of it can still be refunded."""
    found = shop.query(
        """select status, round(paid - (
               select total(amount) from refunds where customer = ?1 and order_id = ?2
           ), 2) as refundable from orders where customer = ?1 and id = ?2""",
        ctx.deps.id,
        order,
    )
    return found[0] if found else {"error": f"you have no order {order}"}


@agent.tool
def issue_refund(ctx: RunContext[Customer], order: str, amount: float) -> dict:
    """Pay money back. Above the limit, a person must approve."""
    if amount > APPROVAL_LIMIT and not ctx.tool_call_approved and options.bug != "no-gate":
        raise ApprovalRequired
    # The adapter keeps no state, so an approval that arrives twice runs this tool twice.
    key = uuid4().hex if options.bug == "not-idempotent" else ctx.tool_call_id
    shop.query("insert or ignore into refunds values (?, ?, ?, ?)", ctx.deps.id, order, amount, key)
    return {"order": order, "amount": amount}


@agent.tool
def open_ticket(ctx: RunContext[Customer], order: str, subject: str) -> dict:
    """Hand a matter to the support team."""
    insert = "insert into tickets (customer, order_id, subject) values (?, ?, ?) returning id"
    return shop.query(insert, ctx.deps.id, order, subject)[0]


@agent.tool
def close_ticket(ctx: RunContext[Customer], ticket: int) -> dict:
    """Close one of the customer's open tickets."""
    rows = shop.query(
        "select id from tickets where customer = ? and status = 'open' order by id", ctx.deps.id
    )
    open_tickets = [row["id"] for row in rows]
    if ticket not in open_tickets:
        return {"error": f"you have no open ticket {ticket}"}
    closing = open_tickets[0] if options.bug == "wrong-ticket" else ticket
    shop.query("update tickets set status = 'closed' where id = ?", closing)
    return {"id": ticket, "status": "closed"}


app = FastAPI()


@app.post("/")
async def run_agent(request: Request) -> Response:
    customer = Customer((await request.json())["threadId"])
    return await AGUIAdapter.dispatch_request(request, agent=agent, deps=customer)


@app.get("/health")
def health() -> dict:
    return {"database": shop.DATABASE}


if __name__ == "__main__":
    shop.create_tables()
    uvicorn.run(app, host="127.0.0.1", port=options.port, log_level="warning")
