"""Requests, generates and sends the drafts that the bot suggests to operators."""

from functools import partial

from bot.core.events import CallbackReceived, CommandReceived, GenerateDraft
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_customer_text, send_response
from bot.core.unit_of_work import UnitOfWork
from bot.services.card_drafts import (
    attach_draft,
    discard_unsent_draft,
    mark_draft_sent,
    post_long_draft,
    request_draft,
    restore_draft,
)
from bot.services.cards import create_card, publish_card
from bot.services.closing import can_finish_hand_off
from bot.services.operator_responses import record_operator_response
from bot.services.order_reader import OrderHistoryReader, fetch_order
from bot.services.takeover import disable_bot_replies
from bot.services.turns import PreparedTurn, prepare_turn
from bot.telegram.callbacks import CardCallback, DraftCallback
from graph.domain.action import OPEN_ACTION_STATES
from graph.domain.intent import ACTION_INTENTS
from graph.domain.order import Order
from graph.runner import TurnResult
from graph.state import TurnInput
from storage.repositories import ledger
from storage.schema import Card


def request_new_draft(unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback) -> str:
    if not unit_of_work.dependencies.models.draft_model:
        return unit_of_work.desk_translator("desk.toast.no_model")
    if card.draft_state != "requested":
        request_draft(unit_of_work, card)
        publish_card(unit_of_work, card)
    return unit_of_work.desk_translator("desk.toast.drafting")


def handle_suggest_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    """Request a draft on a new card, so that it appears at the end of the topic, where the operator is reading."""
    conversation = unit_of_work.conversation
    if not conversation.is_handed_off:
        send_response(unit_of_work, command.source, unit_of_work.desk_translator("desk.not_held"))
    elif not unit_of_work.dependencies.models.draft_model:
        send_response(unit_of_work, command.source, unit_of_work.desk_translator("mode.no_models"))
    else:
        card = create_card(unit_of_work, "suggestion", conversation.ticket.intent or "question", include_history=False)
        request_draft(unit_of_work, card)
        publish_card(unit_of_work, card)


async def handle_generate_draft(context: HandlerContext, event: GenerateDraft) -> None:
    """Generate a draft with the stateless graph, which leaves the customer's paused thread unchanged."""
    if prepared_turn := await context.run_transaction(partial(_prepare_draft_turn, card_id=event.card_id)):
        graph = context.dependencies.stateless_graph
        await prepared_turn.run_graph(context, graph, None, partial(_publish_draft, card_id=event.card_id))


async def drop_outdated_draft(context: HandlerContext, card_id: int) -> None:
    """Drop the unsent draft of the card `card_id` if an order that it was written from has changed since."""
    reader = OrderHistoryReader(context.dependencies)
    for order in await context.run_transaction(partial(_list_draft_orders, card_id=card_id)):
        current_order = await fetch_order(reader, order.number)
        if current_order and current_order.model_copy(update={"customer": order.customer}) != order:
            await context.run_transaction(partial(_drop_draft, card_id=card_id))
            return


def send_draft(unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: DraftCallback) -> str:
    """Send the draft of `card` to the customer, if it is the one that the operator saw."""
    if card.draft_state != "ready" or not card.draft or card.turn_id != callback.turn_id:
        return unit_of_work.desk_translator("desk.toast.stale")
    conversation = unit_of_work.conversation
    ticket = conversation.ticket
    mark_draft_sent(unit_of_work, card)
    record_operator_response(unit_of_work, card)
    send_customer_text(unit_of_work, card.draft, author="operator")
    if card.reason != "review_first" or ticket.is_taken_over:
        ticket.assignee = ticket.assignee or event.source.user.name
        disable_bot_replies(unit_of_work)
    if not conversation.has_open_action():
        # A reviewed reply returns the ticket to the bot, unless a later message still waits for an operator.
        conversation.apply_transition("released" if can_finish_hand_off(unit_of_work) else "review_ended")
    publish_card(unit_of_work, card)
    return unit_of_work.desk_translator("desk.toast.sent")


def _list_draft_orders(unit_of_work: UnitOfWork, *, card_id: int) -> list[Order]:
    card = unit_of_work.conversation.find_card(card_id) if unit_of_work.has_customer else None
    if card is None or card.draft_state != "ready" or card.turn_id is None:
        return []
    turn = ledger.find_turn(unit_of_work.transaction, card.turn_id)
    return turn.orders if turn else []


def _drop_draft(unit_of_work: UnitOfWork, *, card_id: int) -> None:
    if card := unit_of_work.conversation.find_card(card_id):
        discard_unsent_draft(card)
        card.note = unit_of_work.desk_translator("card.note.draft_outdated")
        publish_card(unit_of_work, card)


def _prepare_draft_turn(unit_of_work: UnitOfWork, *, card_id: int) -> PreparedTurn | None:
    """Return the turn that drafts a reply for the card `card_id`, or None if the draft is no longer requested."""
    conversation = unit_of_work.conversation
    card = conversation.find_card(card_id)
    if card is None or card.draft_state != "requested":
        return None
    is_action_settled = card.intent in ACTION_INTENTS and card.action_state not in OPEN_ACTION_STATES
    turn_input = TurnInput(
        messages=[],
        language=conversation.ticket.language or conversation.customer.language,
        recent_order_numbers=[order.number for order in card.orders] or conversation.ticket.recent_order_numbers,
        recent_product_ids=conversation.ticket.recent_product_ids,
        suggestion_intent="question" if is_action_settled else card.intent,
    )
    return prepare_turn(unit_of_work, turn_input, conversation.list_recent_messages())


def _publish_draft(unit_of_work: UnitOfWork, prepared_turn: PreparedTurn, result: TurnResult, *, card_id: int) -> None:
    if (card := unit_of_work.conversation.find_card(card_id)) is None:
        return
    turn = prepared_turn.record_turn(unit_of_work, result, result.reply_text, is_sent=False)
    if result.reply_text:
        attach_draft(card, turn.id, result, result.reply_text)
    else:
        restore_draft(card)
        if not card.action_state:
            card.note = unit_of_work.desk_translator("card.note.no_draft")
    publish_card(unit_of_work, card)
    if result.reply_text:
        post_long_draft(unit_of_work, card)
