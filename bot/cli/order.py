"""The `deskhand order` command."""

import json
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.garbage_collection import reduce_collections
from bot.cli.output import print_diagnostic

if TYPE_CHECKING:
    from bot.settings import Settings
    from graph.domain.order import Item, Order, Refund


@reduce_collections()
def print_order(
    number: Annotated[str, typer.Argument(help="As a customer would type it.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print it as the order API would send it.")] = False,
) -> None:
    """Show an order as the bot reads it."""
    from bot.settings import load_settings

    order = fetch_order(load_settings(), number)
    if order is None:
        print_diagnostic(f"there is no order {number}, or more than one fits it.")
        raise typer.Exit(1)
    typer.echo(_format_json(order) if as_json else _format_text(order))


def fetch_order(settings: "Settings", number: str) -> "Order | None":
    """Return the order that matches `number` in ORDERS_SOURCE, and print the source's problems to stderr."""
    import asyncio

    from bot.settings import get_order_source_arguments
    from storage.orders.factory import create_order_source

    async def query_source() -> "Order | None":
        source = await create_order_source(*get_order_source_arguments(settings))
        try:
            order = await source.get_order(number)
            for problem in await source.refresh_orders():
                print_diagnostic(problem)
            return order
        finally:
            await source.close()

    return asyncio.run(query_source())


def _format_json(order: "Order") -> str:
    """Return the output of `--json`, whose keys are part of the public interface."""
    document = {
        "number": order.number,
        "status": order.status,
        "created_at": order.created_at,
        "payment_status": order.payment_status,
        "total": order.total,
        "refunded": order.refunded,
        "currency": order.currency,
        "items": [
            {
                "id": item.id,
                "name": item.name,
                "options": item.options,
                "quantity": item.quantity,
                "refunded_quantity": item.refunded_quantity,
                "price": item.price,
                "category": item.category,
            }
            for item in order.items
        ],
        "customer": {
            "name": order.customer.name,
            "phone": order.customer.phone,
            "email": order.customer.email,
            "telegram_id": order.customer.telegram_id,
        },
        "address": order.address,
        "carrier": order.carrier,
        "tracking_number": order.tracking_number,
        "tracking_url": order.tracking_url,
        "eta": order.eta,
        "delivered_at": order.delivered_at,
    }
    return json.dumps(document, default=_serialize_value, ensure_ascii=False, indent=2)


def _serialize_value(value: date | Decimal) -> str:
    # isoformat() writes UTC as +00:00, which more parsers accept than pydantic's Z.
    return value.isoformat() if isinstance(value, date) else f"{value:f}"


def _format_text(order: "Order") -> str:
    def format_money(amount: Decimal | None) -> str | None:
        return None if amount is None else f"{amount} {order.currency or ''}".strip()

    def format_item(item: "Item") -> str:
        unit_price = "" if item.price is None else f", {format_money(item.price)} each"
        refunded_units = f", {item.refunded_quantity} refunded" if item.refunded_quantity else ""
        return f"{item.quantity} × {item.title}{unit_price}{refunded_units}"

    def format_refund(refund: "Refund") -> str:
        refund_date = f" on {refund.created_at:%d %B %Y}" if refund.created_at else ""
        return f"{format_money(refund.amount)}{refund_date}{', by Deskhand' if refund.idempotency_key else ''}"

    statuses = [order.status, order.is_completed and "completed", order.has_failed_delivery and "delivery failed"]
    payment_status = (order.payment_status or "unknown").replace("_", " ")

    fields = [
        ("Order", order.number),
        ("Status", ", ".join(status for status in statuses if status)),
        ("Placed", order.created_at and f"{order.created_at:%d %B %Y, %H:%M %Z}"),
        ("Payment", payment_status + (", offline: a refund is an operator's task" if order.is_paid_offline else "")),
        ("Total", format_money(order.total)),
        ("Refunded", format_money(order.refunded) or "unknown"),
        *(("Refund", format_refund(refund)) for refund in order.refunds),
        *(("Item", format_item(item)) for item in order.items),
        ("Customer", order.customer.name),
        ("Phone", order.customer.phone or "none that can prove the owner"),
        ("E-mail", order.customer.email),
        ("Telegram", order.customer.telegram_id),
        ("Address", order.address),
        ("Carrier", order.carrier),
        ("Tracking", order.tracking_number),
        ("Link", order.tracking_url),
        ("Expected", order.eta and f"{order.eta:%d %B %Y}"),
        ("Delivered", order.delivered_at and f"{order.delivered_at:%d %B %Y, %H:%M %Z}"),
    ]
    return "\n".join(f"{label:<10} {value}" for label, value in fields if value)
