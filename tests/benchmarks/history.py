"""Generates a synthetic ticket history."""

import random
import time
from collections import defaultdict
from datetime import UTC, datetime
from decimal import Decimal

from sqlalchemy import text

from graph.domain.durations import DAY, HOUR
from graph.domain.order import Item, Order
from graph.domain.passage import Passage
from graph.llm.schemas import DraftAttempt
from graph.trace import ModelCall
from storage.schema import Card, Citation, CitedPassage, Customer, Message, Spend, Ticket, Turn

FIRST_CUSTOMER_ID = 10**9
BATCH_SIZE = 5000  # tickets in one transaction
INTENT_WEIGHTS = {
    "order_status": 40,
    "question": 30,
    "refund": 10,
    "order_problem": 8,
    "human": 5,
    "cancel": 4,
    "complaint": 3,
}
PRODUCTS = [
    "headphones",
    "kettles",
    "lamps",
    "backpacks",
    "chargers",
    "blankets",
    "watches",
    "speakers",
    "mugs",
    "tents",
]
QUESTION_TEMPLATES = [
    "Do you sell {} in size {}?",
    "When will {} number {} be back in stock?",
    "Is there a discount on {} from {}?",
]
PASSAGE = Passage("returns.md", "Returns", "Goods can be returned within 14 days of delivery, unused and packed.")
NODE_TIMINGS = [
    ("triage", 480.0),
    ("history", 2.0),
    ("policies", 0.4),
    ("assess", 0.1),
    ("draft", 1900.0),
    ("verify", 510.0),
]
MODEL_CALLS = [
    ModelCall("cheap", "triage", 900, 0, 40),
    ModelCall("strong", "draft", 2100, 1024, 80),
    ModelCall("cheap", "verdict", 1900),
]
USD_PER_CALL = {"cheap": 0.0004, "strong": 0.004}


async def populate_history(database, ticket_count, *, days=30, now=None):
    """Insert closed tickets, two for each customer, evenly over the last `days`. `database` must have no tickets."""
    generator = random.Random(0)
    now = now or time.time()
    for first_id in range(1, ticket_count + 1, BATCH_SIZE):
        rows = defaultdict(list)
        for ticket_id in range(first_id, min(first_id + BATCH_SIZE, ticket_count + 1)):
            opened_at = now - HOUR - (days * DAY - HOUR) * (1 - ticket_id / ticket_count)
            _append_ticket_rows(rows, generator, ticket_id, opened_at)
        await database.run_write(lambda transaction, rows=rows: _insert_rows(transaction, rows))

    call_count = ticket_count // days + 1
    dates = [datetime.fromtimestamp(now - day * DAY, UTC).date().isoformat() for day in range(days)]
    shared_rows = {
        Spend: [
            {"day": day, "model": model_name, "call_count": call_count, "cost_usd": call_count * price}
            for day in dates
            for model_name, price in USD_PER_CALL.items()
        ],
        CitedPassage: [
            {"version": PASSAGE.version, "source": PASSAGE.source, "title": PASSAGE.title, "text": PASSAGE.text}
        ],
    }
    await database.run_write(lambda transaction: _insert_rows(transaction, shared_rows))
    await database.run_write(_update_postgres_metadata)


def _append_ticket_rows(rows, generator, ticket_id, opened_at):
    """Append the rows of one ticket to `rows`, which maps a record class to its rows."""
    customer_id = FIRST_CUSTOMER_ID + (ticket_id + 1) // 2
    intent = generator.choices(list(INTENT_WEIGHTS), list(INTENT_WEIGHTS.values()))[0]
    is_unanswered = intent == "question" and generator.random() < 0.3
    is_handed_off = is_unanswered or intent not in ("order_status", "question")
    order = Order(number=str(40000 + ticket_id), status="shipped", total=Decimal(4990), currency="RUB")
    orders = []
    if intent != "question":
        orders.append(order.model_copy(update={"items": (Item(name=generator.choice(PRODUCTS)),)}))
    question = generator.choice(QUESTION_TEMPLATES).format(generator.choice(PRODUCTS), generator.randrange(300))
    answered_at = opened_at + generator.expovariate(1 / 600) if is_handed_off else None
    reason = "approval" if intent in ("refund", "cancel") else "human"
    if is_unanswered:
        reason = "no_evidence"

    if ticket_id % 2:
        rows[Customer].append(
            {"id": customer_id, "name": f"Sample {ticket_id}", "order_grants": [], "failed_lookups": {}}
        )
    rows[Ticket].append(
        {
            "id": ticket_id,
            "customer_id": customer_id,
            "opened_at": opened_at,
            "active_at": opened_at,
            "closed_at": opened_at + HOUR,
            "status": "closed",
            "intent": intent,
            "recent_order_numbers": [order.number] if orders else [],
            "handed_off_at": opened_at if is_handed_off else None,
            "answered_at": answered_at,
            "assignee": "Olga" if is_handed_off else None,
            "is_confirmed": generator.random() < 0.3,
            "rating": generator.choice([None, None, 3, 5, 5]) if is_handed_off else None,
        }
    )
    reply_author = "operator" if is_handed_off else "bot"
    rows[Message] += [
        {"ticket_id": ticket_id, "created_at": opened_at, "author": "customer", "text": question},
        {"ticket_id": ticket_id, "created_at": opened_at + 1, "author": reply_author, "text": PASSAGE.text},
    ]
    rows[Turn].append(
        {
            "id": ticket_id,
            "ticket_id": ticket_id,
            "created_at": opened_at + 1,
            "intent": intent,
            "stage": "escalate" if is_handed_off else "reply",
            "reason": reason if is_handed_off else "verified",
            "reply_kind": None if is_handed_off else "draft",
            "messages": [question],
            "reply": "" if is_handed_off else PASSAGE.text,
            "is_sent": not is_handed_off,
            "is_offline": False,
            "latency_seconds": generator.uniform(0.5, 4),
            "node_timings": NODE_TIMINGS,
            "orders": orders,
            "draft_attempts": [] if is_handed_off else [DraftAttempt(PASSAGE.text, [])],
            "model_calls": MODEL_CALLS,
            "cost_usd": 0.004,
        }
    )
    if is_handed_off:
        rows[Card].append(
            {
                "ticket_id": ticket_id,
                "created_at": opened_at + 1,
                "reason": reason,
                "intent": intent,
                "customer_text": question,
                "orders": orders,
                "previous_messages": [],
                "unverified_orders": [],
                "draft_problems": [],
                "draft_state": generator.choice([None, "sent", "sent", "replaced"]),
                "action_state": "done" if reason == "approval" else None,
                "amount": order.total,
                "decided_at": answered_at,
            }
        )
    else:
        rows[Citation].append({"turn_id": ticket_id, "version": PASSAGE.version})


def _insert_rows(transaction, rows):
    for record_class, values in rows.items():
        transaction.connection.execute(record_class.__table__.insert(), values)


def _update_postgres_metadata(transaction):
    """On PostgreSQL, advance the sequences past the explicit ids, and refresh the planner's statistics."""
    connection = transaction.connection
    if connection.dialect.name == "postgresql":
        for table in ("tickets", "turns"):
            connection.execute(text(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}"))
        connection.execute(text("ANALYZE"))
