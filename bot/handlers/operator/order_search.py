"""`/order`: finds orders by number, or by the buyer's phone, e-mail or name."""

import asyncio
from typing import Literal, NamedTuple

from bot.core.events import CommandReceived
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_response
from bot.core.unit_of_work import UnitOfWork
from bot.services.actions import apply_other_actions
from bot.telegram.formatting import FormattedText
from bot.views.order import render_order, render_order_list
from graph.domain.access import LOOKUP_TIMEOUT
from graph.domain.order import Order
from graph.errors import UnavailableError, UnreadableOrderError
from storage.orders.buyer_query import BuyerQuery
from storage.orders.phones import normalize_phone
from storage.orders.source import OrderSource, UnsupportedSearchError

MAX_ORDER_QUERY_LENGTH = 100
MAX_LISTED_ORDERS = 10
MIN_PHONE_DIGITS = 7

SearchField = Literal["number", "phone", "email", "name"]


class _Search(NamedTuple):
    field: SearchField
    text: str


async def handle_order_command(context: HandlerContext, command: CommandReceived) -> None:
    dependencies, translator = context.dependencies, context.dependencies.desk_translator
    query = " ".join(command.arguments.split())[:MAX_ORDER_QUERY_LENGTH]
    orders: list[Order] = []
    explanation = translator("desk.search.usage")
    if query:
        source, search = dependencies.order_source, _Search("number", query)
        try:
            async with asyncio.timeout(LOOKUP_TIMEOUT):
                # An order number can look like a phone or a name, so it is tried first.
                if "@" not in query and not query.startswith("+") and (order := await source.get_order(query)):
                    orders = [order]
                else:
                    search = await _parse_search(source, query)
                    orders = await _find_by_contact(source, search)
            explanation = translator(f"desk.search.none.{search.field}", query=search.text)
        except UnsupportedSearchError:
            explanation = translator(f"desk.search.unsupported.{search.field}")
        except UnreadableOrderError:
            explanation = translator("desk.search.unreadable", query=query)
        except (UnavailableError, TimeoutError):
            explanation = translator("desk.orders_down")
    await context.complete_entry(
        lambda unit_of_work: send_response(
            unit_of_work, command.source, _render_orders(unit_of_work, orders) if orders else explanation
        )
    )


async def _parse_search(source: OrderSource, query: str) -> _Search:
    if "@" in query:
        return _Search("email", query)
    digit_count = sum(map(str.isdigit, query))
    if not digit_count:
        return _Search("name", query)
    if digit_count < MIN_PHONE_DIGITS or any(map(str.isalpha, query)):
        return _Search("number", query)
    phone = normalize_phone(query, None, None if query.startswith("+") else await source.fetch_phone_country())
    return _Search("phone", phone) if phone else _Search("number", query)


async def _find_by_contact(source: OrderSource, search: _Search) -> list[Order]:
    if search.field == "number":
        return []
    if search.field == "phone":
        if not source.can_find_by_phone:
            raise UnsupportedSearchError("This order source cannot search by field=phone.")
        return await source.find_by_phone(search.text)
    orders = await source.find_by_buyer(BuyerQuery(search.field, search.text))
    # A search result may lack the refunds and the tracking number, which the whole record shows.
    return [await source.get_order(orders[0].number) or orders[0]] if len(orders) == 1 else orders


def _render_orders(unit_of_work: UnitOfWork, orders: list[Order]) -> FormattedText:
    """Return the whole record of a single order, or else a list of the newest ones."""
    orders = sorted(orders, key=lambda order: order.created_at.timestamp() if order.created_at else 0, reverse=True)
    shown_orders = [apply_other_actions(unit_of_work, order) for order in orders[:MAX_LISTED_ORDERS]]
    if len(orders) == 1:
        return render_order(unit_of_work, shown_orders[0], is_detailed=True)
    return render_order_list(unit_of_work, shown_orders, len(orders))
