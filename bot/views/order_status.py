"""Renders for a customer the status of an order, and of its refunds, from the record."""

from bot.core.i18n import Translator
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.formatting import truncate_text
from bot.views.dates import format_local_day
from bot.views.passage import format_passage
from graph.domain.order import ORDER_STATUSES, Order
from graph.domain.refunds import get_known_refunded_amount
from graph.state import StatusAnswer
from graph.text.short_replies import is_about_payment, is_date_question

MAX_POLICY_LENGTH = 600
MAX_LISTED_REFUNDS = 10


def render_status_answer(unit_of_work: UnitOfWork, answer: StatusAnswer, customer_text: str) -> str:
    if answer.detail == "unsubscribe":
        return ""
    if answer.intent != "refund_status":
        question = "" if answer.detail == "subscribe" else customer_text  # "tell me when it ships" asks for no date
        return "\n\n".join(render_order_status(unit_of_work, order, question) for order in answer.orders)
    paragraphs = [_render_refund_status(unit_of_work, order) for order in answer.orders]
    if answer.policy:
        paragraphs.append(truncate_text(format_passage(answer.policy), MAX_POLICY_LENGTH))
    return "\n\n".join(paragraphs)


def render_order_status(unit_of_work: UnitOfWork, order: Order, question: str = "") -> str:
    """Return the status of `order`, with its payment or the lack of a date only if `question` asks about that."""
    translator, today = unit_of_work.customer_translator, unit_of_work.today
    lines = [_describe_status(unit_of_work, order)]
    if order.is_open and order.has_failed_delivery:
        lines.append(translator("customer.delivery_failed"))
    elif order.is_open and order.eta and not order.awaits_payment:
        eta_key = "customer.eta" if order.eta >= today else "customer.eta_past"
        lines.append(translator(eta_key, day=translator.format_day(order.eta, today)))
    elif order.is_open and not order.awaits_payment and is_date_question(question):
        lines.append(translator("customer.no_date"))
    if order.payment_status in ("paid", "unpaid") and not order.awaits_payment and is_about_payment(question):
        lines.append(translator(f"customer.{order.payment_status}"))
    if order.status not in ("cancelled", "refunded"):
        shipping_details = {"carrier": order.carrier, "tracking": order.tracking_number}
        lines += [translator(f"customer.{name}", value=value) for name, value in shipping_details.items() if value]
        if order.tracking_url:
            lines.append(order.tracking_url)
    if refunded_amount := get_known_refunded_amount(order):
        lines.append(
            translator("customer.refund.total", amount=translator.format_money(refunded_amount, order.currency))
        )
    return "\n".join([*lines, *_describe_requests(translator, order)])


def _describe_status(unit_of_work: UnitOfWork, order: Order) -> str:
    translator = unit_of_work.customer_translator
    if order.status == "delivered" and order.delivered_at:
        delivery_day = format_local_day(unit_of_work, translator, order.delivered_at.timestamp())
        return translator("customer.status.delivered_on", number=order.number, day=delivery_day)
    if order.awaits_payment:
        return translator("customer.status.awaits_payment", number=order.number)
    fallback_key = "own_word" if order.status else "unknown"
    status_key = order.status if order.status in ORDER_STATUSES else fallback_key
    return translator(f"customer.status.{status_key}", number=order.number, status=order.status)


def _render_refund_status(unit_of_work: UnitOfWork, order: Order) -> str:
    translator = unit_of_work.customer_translator
    refunded_amount = get_known_refunded_amount(order)
    if refunded_amount:
        amount = translator.format_money(refunded_amount, order.currency)
        lines = [translator("customer.refund.issued", number=order.number, amount=amount)]
        lines += [
            translator(
                "customer.refund.entry",
                amount=translator.format_money(refund.amount, order.currency),
                day=format_local_day(unit_of_work, translator, refund.created_at.timestamp()),
            )
            for refund in order.refunds[-MAX_LISTED_REFUNDS:]
            if refund.created_at
        ]
    elif order.payment_status == "partially_refunded":
        lines = [translator("customer.refund.partial", number=order.number)]
    elif "refunded" in (order.status, order.payment_status):
        lines = [translator("customer.status.refunded", number=order.number)]
    else:
        lines = [_describe_status(unit_of_work, order)]
        if not order.requests:
            is_unpaid = order.payment_status == "unpaid"
            lines.append(translator("customer.refund.unpaid" if is_unpaid else "customer.refund.none"))
    return "\n".join([*lines, *_describe_requests(translator, order)])


def _describe_requests(translator: Translator, order: Order) -> list[str]:
    return [
        translator(f"customer.progress.{request.progress}", request=translator(f"customer.request.{request.kind}"))
        for request in order.requests
    ]
