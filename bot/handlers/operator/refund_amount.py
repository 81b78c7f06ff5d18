"""Sets the amount of a partial refund, from `/amount` or from the reply to a prompt."""

from typing import Literal

from bot.core.events import CallbackReceived, CommandReceived, EventSource, MessageEdited, OperatorMessageReceived
from bot.core.messaging import send_response
from bot.core.unit_of_work import UnitOfWork
from bot.handlers.operator.notes import mark_message_internal
from bot.services.actions import set_refund_amount
from bot.services.cards import publish_card
from bot.telegram.callbacks import CardCallback
from bot.telegram.keyboards import build_button, build_keyboard
from graph.domain.action import UNDECIDED_ACTION_STATES
from graph.domain.refunds import get_refundable_amount, is_valid_refund_amount
from graph.text.amounts import parse_typed_amount
from storage.schema import Card


def prompt_for_amount(
    unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback
) -> str | None:
    """Ask for an amount. Operators' messages are then read as the amount for `card`, and are not relayed."""
    if not _is_undecided_refund(card):
        return unit_of_work.desk_translator("desk.toast.decided")
    for ticket_card in unit_of_work.conversation.list_cards():
        ticket_card.awaits_amount = ticket_card is card
    send_amount_prompt(unit_of_work, card, "ask", event.source)
    return None


def cancel_amount_prompt(unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback) -> None:
    card.awaits_amount = False
    send_response(unit_of_work, event.source, unit_of_work.desk_translator("desk.amount.kept"), edit_in_place=True)


def handle_amount_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    """Set the amount of the refund that has prompted for one, or of the only proposed refund."""
    ticket_cards = unit_of_work.conversation.list_cards()
    refund_cards = [card for card in ticket_cards if _is_undecided_refund(card)]
    candidates = [card for card in refund_cards if card.awaits_amount] or refund_cards
    if len(candidates) == 1:
        _set_amount(unit_of_work, candidates[0], command.arguments, command.source)
    else:
        error_key = "desk.amount.which" if candidates else "desk.amount.no_refund"
        send_response(unit_of_work, command.source, unit_of_work.desk_translator(error_key))


def consume_amount_reply(unit_of_work: UnitOfWork, event: OperatorMessageReceived) -> bool:
    """Handle `event` as the reply to a prompt for an amount, if it is one. Return True if it must not be relayed."""
    if (card := find_card_awaiting_amount(unit_of_work)) is None:
        return False
    mark_message_internal(unit_of_work, event)
    _set_amount(unit_of_work, card, event.content.body.text, event.source)
    return True


def consume_amount_edit(unit_of_work: UnitOfWork, event: MessageEdited) -> bool:
    """Handle `event` as a corrected amount, if it edits the message that last gave one. Return True if so."""
    ticket_cards, text = unit_of_work.conversation.list_cards(), event.content.body.text
    card = next((card for card in ticket_cards if card.amount_message_id == event.source.message_id), None)
    if card is None:
        return False
    is_changed = parse_typed_amount(text) != card.actions[-1].amount
    if _is_undecided_refund(card) and (is_changed or card.awaits_amount):
        _set_amount(unit_of_work, card, text, event.source)
    elif is_changed:
        send_response(unit_of_work, event.source, unit_of_work.desk_translator("desk.amount.too_late"))
    return True


def find_card_awaiting_amount(unit_of_work: UnitOfWork) -> Card | None:
    ticket_cards = unit_of_work.conversation.list_cards()
    return next((card for card in ticket_cards if card.awaits_amount and _is_undecided_refund(card)), None)


def _set_amount(unit_of_work: UnitOfWork, card: Card, amount_text: str, source: EventSource) -> None:
    """Set the amount of `card` from `amount_text`. Prompt again if it is invalid, zero or more than is refundable."""
    translator = unit_of_work.desk_translator
    amount = parse_typed_amount(amount_text)
    action = card.actions[-1]
    card.amount_message_id = source.message_id
    if amount is None or not is_valid_refund_amount(amount, action.order_snapshot):
        send_amount_prompt(unit_of_work, card, "wrong", source)
        return
    set_refund_amount(action, amount)
    card.note, card.awaits_amount = None, False
    card.revision += 1
    publish_card(unit_of_work, card)
    confirmation = translator("desk.amount.set", amount=translator.format_money(amount, card.orders[0].currency))
    send_response(unit_of_work, source, confirmation, is_internal=True)


def send_amount_prompt(
    unit_of_work: UnitOfWork, card: Card, prompt_key: Literal["ask", "wrong"], source: EventSource
) -> None:
    translator = unit_of_work.desk_translator
    order = card.actions[-1].order_snapshot
    max_amount = get_refundable_amount(order)
    text = translator(f"desk.amount.{prompt_key}")
    if max_amount is not None:
        text = f"{text} {translator('desk.amount.limit', most=translator.format_money(max_amount, order.currency))}"
    markup = None
    if card.awaits_amount:
        if not unit_of_work.dependencies.desk.is_forum:
            text = f"{text} {translator('desk.amount.reply_only')}"
        callback = CardCallback(action="same_amount", partition_id=unit_of_work.partition_id, card_id=card.id)
        markup = build_keyboard([build_button(translator("desk.amount.keep"), callback)])
    send_response(unit_of_work, source, text, markup, is_internal=True)


def _is_undecided_refund(card: Card) -> bool:
    return card.action is not None and card.action.kind == "refund" and card.action.state in UNDECIDED_ACTION_STATES
