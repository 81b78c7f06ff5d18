"""`/refund`, `/cancel`, and the button that confirms that a customer owns an order."""

import asyncio
from decimal import Decimal
from functools import partial
from typing import Literal, NamedTuple

from bot.core.events import CallbackReceived, CommandReceived, MessageContent
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_response
from bot.core.unit_of_work import UnitOfWork
from bot.handlers.operator.order_search import MAX_ORDER_QUERY_LENGTH
from bot.services.actions import (
    apply_other_actions,
    attach_action,
    attach_reported_loss,
    create_action,
    find_action_rejection_reason,
    replace_taken_over_actions,
    set_refund_amount,
)
from bot.services.card_drafts import request_draft
from bot.services.cards import create_card, publish_card
from bot.services.handoff import hand_off_ticket
from bot.services.operator_responses import record_operator_response
from bot.services.order_ownership import grant_order_access
from bot.services.turn_queue import enqueue_turn_input
from bot.telegram.callbacks import CardCallback
from bot.telegram.formatting import FormattedText
from graph.domain.access import LOOKUP_TIMEOUT, OrderAccess
from graph.domain.order import Order
from graph.domain.refunds import is_valid_refund_amount
from graph.errors import UnavailableError, UnreadableOrderError
from graph.order_reference import ALL_ORDERS_QUERY, OrderReference
from graph.resolution import Resolution, resolve_request
from graph.text.amounts import parse_typed_amount
from storage.schema import Card

MAX_SCANNED_MESSAGES = 3  # of the customer's latest, which a command without a number searches for items
MAX_LISTED_CANDIDATES = 10

CommandKind = Literal["refund", "cancel"]


class _CommandContext(NamedTuple):
    reference: OrderReference
    order_access: OrderAccess


async def handle_action_command(context: HandlerContext, command: CommandReceived) -> None:
    """Handle `/refund [NUMBER [AMOUNT]]` or `/cancel [NUMBER]`. Without a number, use the order under discussion."""
    kind: CommandKind = "refund" if command.name == "refund" else "cancel"
    number, amount = _parse_arguments(command.arguments, kind)
    reference, order_access = await context.run_transaction(partial(_load_context, command=command, number=number))
    if resolution := await _resolve_or_respond(context, command, reference, order_access):
        await context.complete_entry(
            partial(_create_approval_card, command=command, kind=kind, resolution=resolution, amount=amount)
        )


def confirm_ownership(unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback) -> str:
    """Grant the customer the unverified order that `card` shows, and let the bot continue their request with it."""
    translator, conversation = unit_of_work.desk_translator, unit_of_work.conversation
    if not card.unverified_orders:
        return translator("desk.toast.decided")
    order, *remaining_orders = card.unverified_orders
    grant_order_access(conversation.customer, order)
    conversation.ticket.recent_order_numbers = [order.number]
    card.orders = [*card.orders, order]
    card.unverified_orders = remaining_orders
    card.note = translator("card.note.ownership_confirmed", who=event.source.user.name, number=order.number)
    card.revision += 1
    is_bot_continuing = not conversation.ticket.is_taken_over
    if is_bot_continuing:
        is_only_question = card.reason == "unproven" and conversation.list_cards() == [card] and not remaining_orders
        if is_only_question and (conversation.ticket.unanswered_at or 0) <= card.created_at:
            conversation.ticket.unanswered_at = None
        record_operator_response(unit_of_work, card)
        enqueue_turn_input(
            unit_of_work, "note", "", MessageContent(kind="choice", body=FormattedText(text=order.number))
        )
    elif unit_of_work.dependencies.models.draft_model and card.draft_state != "requested":
        request_draft(unit_of_work, card)
    publish_card(unit_of_work, card)
    return translator("desk.toast.bot_continues" if is_bot_continuing else "desk.toast.ownership_confirmed")


def _parse_arguments(arguments: str, kind: CommandKind) -> tuple[str, Decimal | None]:
    """Split `arguments` into an order number and the amount after it. A number such as "WC 2041" has no amount."""
    number, _, remainder = arguments.partition(" ")
    amount = parse_typed_amount(remainder) if kind == "refund" and any(map(str.isdigit, number)) else None
    return (arguments if amount is None else number)[:MAX_ORDER_QUERY_LENGTH], amount


def _load_context(unit_of_work: UnitOfWork, *, command: CommandReceived, number: str) -> _CommandContext:
    conversation = unit_of_work.conversation
    order_access = OrderAccess(unit_of_work.dependencies.order_source, conversation.identity)
    if number:
        return _CommandContext(OrderReference(typed_numbers=[number]), order_access)
    ticket, latest_cards = conversation.current_ticket, conversation.list_cards()[-1:]
    unverified_numbers = [order.number for card in latest_cards for order in card.unverified_orders]
    texts = [message.text for message in conversation.list_recent_messages() if message.author == "customer"]
    reference = OrderReference(
        replied_numbers=command.content.replied_order_numbers,
        discussed_numbers=unverified_numbers or (ticket.recent_order_numbers if ticket else []),
        text="\n".join([text for text in texts if text][-MAX_SCANNED_MESSAGES:]),
        should_scan_text=True,
    )
    return _CommandContext(reference, order_access)


async def _resolve_or_respond(
    context: HandlerContext,
    command: CommandReceived,
    reference: OrderReference,
    order_access: OrderAccess,
) -> Resolution | None:
    """Resolve `reference` to one order. Otherwise complete the inbox entry with an explanation, and return None."""
    translator, queries = context.dependencies.desk_translator, reference.list_queries()

    async def fetch_orders(query: str) -> list[Order]:
        if query != ALL_ORDERS_QUERY:  # an operator may read any order, whoever owns it
            order = await context.dependencies.order_source.get_order(query)
            return [order] if order else []
        lookup = await order_access.look_up_orders(query)
        if lookup.result == "unavailable":
            raise UnavailableError("The customer's orders cannot be listed.")
        return list(lookup.orders)

    try:
        async with asyncio.timeout(LOOKUP_TIMEOUT):
            orders_by_query = dict(zip(queries, await asyncio.gather(*map(fetch_orders, queries)), strict=True))
    except UnreadableOrderError as error:
        explanation = translator("desk.search.unreadable", query=error.number)
    except (UnavailableError, TimeoutError):
        explanation = translator("desk.orders_down")
    else:
        resolution = resolve_request("cancel" if command.name == "cancel" else "refund", reference, orders_by_query)
        if len(resolution.orders) == 1:
            return resolution
        explanation = _explain_resolution(context, command, reference, resolution)
    await context.complete_entry(lambda unit_of_work: send_response(unit_of_work, command.source, explanation))
    return None


def _explain_resolution(
    context: HandlerContext, command: CommandReceived, reference: OrderReference, resolution: Resolution
) -> str:
    translator = context.dependencies.desk_translator
    if reference.typed_numbers:
        return translator("desk.no_order", number=reference.typed_numbers[0])
    question = translator("desk.which_order", command=command.name)
    numbers = [order.number for order in resolution.orders]
    if len(numbers) > MAX_LISTED_CANDIDATES:
        numbers[MAX_LISTED_CANDIDATES:] = [translator("card.more_items", count=len(numbers) - MAX_LISTED_CANDIDATES)]
    return f"{question} {translator('desk.candidates', numbers=', '.join(numbers))}" if numbers else question


def _create_approval_card(
    unit_of_work: UnitOfWork,
    *,
    command: CommandReceived,
    kind: CommandKind,
    resolution: Resolution,
    amount: Decimal | None,
) -> None:
    translator, order = unit_of_work.desk_translator, resolution.orders[0]
    if rejection_reason := find_action_rejection_reason(unit_of_work, kind, order):
        send_response(
            unit_of_work, command.source, translator(f"desk.rejection.{rejection_reason}", number=order.number)
        )
        return
    if amount is not None and not is_valid_refund_amount(amount, apply_other_actions(unit_of_work, order)):
        send_response(unit_of_work, command.source, translator("desk.amount.too_much", number=order.number))
        return
    ticket = unit_of_work.conversation.ensure_ticket()
    ticket.assignee = ticket.assignee or command.source.user.name
    action = create_action(unit_of_work, kind, order, "proposed", resolution.lines if kind == "refund" else None)
    note = None
    if amount is not None:
        set_refund_amount(action, amount)
    elif kind == "refund" and (resolution.are_lines_unclear or action.amount == 0):
        note = translator("card.note.items_unclear")
        if resolution.lines and action.amount:
            price = translator.format_money(action.amount, order.currency)
            note = f"{note} {translator('card.note.listed_price', amount=price)}"
        action.amount = None  # the customer's words do not determine it, so the card asks for it
    if kind == "refund":
        attach_reported_loss(unit_of_work, action)
    replace_taken_over_actions(unit_of_work, action)
    card = create_card(unit_of_work, "approval", kind, include_history=False)
    attach_action(card, action)
    card.note = note
    hand_off_ticket(unit_of_work, card)
