"""Renders an order for operators."""

from collections.abc import Sequence

from bot.core.i18n import Translator
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.formatting import FormattedText, format_bold, join_lines, join_paragraphs, truncate_text
from bot.views.dates import format_local_day
from graph.domain.order import ORDER_STATUSES, Item, Order
from graph.domain.order_lines import OrderLine

MAX_SUMMARY_ITEMS = 5
MAX_LISTED_LINES = 12
MAX_SUMMARY_LINE_LENGTH = 160
MAX_TITLE_LENGTH = 60
MAX_FIELD_LENGTH = 80


def render_order(unit_of_work: UnitOfWork, order: Order, *, is_detailed: bool = False) -> FormattedText:
    """Return a summary of `order` for a card or, with `is_detailed`, the whole record with the buyer's contacts."""
    translator = unit_of_work.desk_translator
    item_lines = [_format_item(translator, order, item) for item in order.items]
    if not is_detailed and len(item_lines) > MAX_SUMMARY_ITEMS:
        item_lines[MAX_SUMMARY_ITEMS:] = [translator("card.more_items", count=len(item_lines) - MAX_SUMMARY_ITEMS)]

    heading = _render_heading(translator, order)
    tracking = order.tracking_number and translator("card.tracking", number=order.tracking_number)
    detail_lines = [*item_lines, _format_dates(unit_of_work, order), _join_fields(order.carrier, tracking)]
    if not is_detailed:
        return join_lines(heading, *(truncate_text(line, MAX_SUMMARY_LINE_LENGTH) for line in detail_lines))

    refunded_line = None
    if order.refunded:
        refunded_line = translator("card.refunded", amount=translator.format_money(order.refunded, order.currency))
    return join_lines(heading, *detail_lines, order.tracking_url, format_buyer(order), refunded_line)


def render_order_list(unit_of_work: UnitOfWork, orders: Sequence[Order], match_count: int) -> FormattedText:
    """Return the status, dates and buyer of each of `orders`, which are the first of `match_count` search results."""
    translator = unit_of_work.desk_translator
    entries = [
        join_lines(
            _render_heading(translator, order),
            _format_dates(unit_of_work, order),
            _join_fields(order.customer.name, order.customer.phone, order.customer.email),
        )
        for order in orders
    ]
    remainder = translator("desk.queue.more", count=match_count - len(orders)) if match_count > len(orders) else None
    return join_paragraphs(*entries, remainder, translator("desk.search.details"))


def format_buyer(order: Order) -> str:
    buyer = order.customer
    address = truncate_text(order.address or "", MAX_SUMMARY_LINE_LENGTH)
    return "\n".join(filter(None, [_join_fields(buyer.name, buyer.phone, buyer.email), address]))


def format_order_lines(translator: Translator, lines: Sequence[OrderLine]) -> list[str]:
    """Return a bullet for each of `lines`, for a card or for the customer."""
    bullets = [
        f"• {truncate_text(line.title, MAX_FIELD_LENGTH)}{'' if line.quantity == 1 else f' × {line.quantity:g}'}"
        for line in lines[:MAX_LISTED_LINES]
    ]
    if len(lines) > MAX_LISTED_LINES:
        bullets.append(translator("card.more_items", count=len(lines) - MAX_LISTED_LINES))
    return bullets


def _render_heading(translator: Translator, order: Order) -> FormattedText:
    title = truncate_text(translator("card.order", number=order.number), MAX_TITLE_LENGTH)
    status = translator(f"common.status.{order.status}") if order.status in ORDER_STATUSES else order.status
    total = translator.format_money(order.total, order.currency) if order.total is not None else None
    return FormattedText.join_parts(format_bold(title), _join_fields(status, total), separator=" · ")


def _format_item(translator: Translator, order: Order, item: Item) -> str:
    """Return the line for `item`. Its price is shown if the order has several units, for a refund of just one."""
    name = truncate_text(item.title, MAX_FIELD_LENGTH)
    quantity_suffix = "" if item.quantity == 1 else f" × {item.quantity:g}"
    if item.price is None or (len(order.items) == 1 and not quantity_suffix):
        return name + quantity_suffix
    return f"{name} · {translator.format_money(item.price, order.currency)}{quantity_suffix}"


def _format_dates(unit_of_work: UnitOfWork, order: Order) -> str:
    translator, today = unit_of_work.desk_translator, unit_of_work.today
    dates = []
    if order.created_at:
        creation_day = format_local_day(unit_of_work, translator, order.created_at.timestamp())
        dates.append(translator("card.placed", day=creation_day))
    if order.delivered_at:
        delivery_date = unit_of_work.dependencies.to_local_time(order.delivered_at.timestamp()).date()
        day_count = (today - delivery_date).days
        dates.append(
            translator("card.delivered", count=day_count) if day_count > 0 else translator("card.delivered_today")
        )
    elif order.eta and order.is_open:
        dates.append(translator("card.expected", day=translator.format_day(order.eta, today)))
    return _join_fields(*dates)


def _join_fields(*fields: str | None) -> str:
    return " · ".join(truncate_text(field, MAX_FIELD_LENGTH) for field in fields if field)
