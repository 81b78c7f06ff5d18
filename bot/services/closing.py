"""Ends a hand-off: closes the ticket, or returns it to the bot."""

from bot.core.unit_of_work import UnitOfWork
from bot.services.card_drafts import discard_unsent_draft
from bot.services.cards import publish_card
from bot.services.learning import schedule_learning_on_close
from bot.services.notifications import record_notified_orders
from bot.services.turn_queue import end_thread
from graph.domain.action import get_next_action_state, is_transition_allowed
from storage.schema import Card


def can_finish_hand_off(unit_of_work: UnitOfWork) -> bool:
    """Return True if no operator has written or taken the ticket, and nothing on it needs one any more."""
    conversation = unit_of_work.conversation
    ticket = conversation.ticket
    return conversation.is_handed_off and not (
        ticket.is_taken_over or ticket.unanswered_at or conversation.has_open_action()
    )


def close_or_release_ticket(
    unit_of_work: UnitOfWork, operator_name: str | None = None, *, is_expired: bool = False
) -> None:
    """Return the chat to the bot. The ticket closes, unless a parcel is awaited or the bot has asked something."""
    conversation = unit_of_work.conversation
    ticket = conversation.ticket
    if not conversation.has_awaited_parcel() and (operator_name or not ticket.awaits_clarification):
        close_ticket(unit_of_work, operator_name, is_expired=is_expired)
        return
    cards_with_buttons = conversation.list_cards_with_buttons()
    conversation.apply_transition("released")
    ticket.is_taken_over, ticket.active_at = False, unit_of_work.now
    ticket.waiting_since = ticket.unanswered_at = None
    for card in cards_with_buttons:
        if card.action_state != "awaiting_parcel":
            _withdraw_card(card, operator_name)
        publish_card(unit_of_work, card)


def close_ticket(unit_of_work: UnitOfWork, operator_name: str | None = None, *, is_expired: bool = False) -> None:
    """Close the open ticket and withdraw its undecided actions. `operator_name` is None if it closes by itself.

    `is_expired` means that a timer closes it, so that nobody waits for the edits of its cards.
    """
    conversation = unit_of_work.conversation
    ticket = conversation.ticket
    has_buttons = conversation.is_handed_off or conversation.has_awaited_parcel()
    cards_with_buttons = conversation.list_cards_with_buttons() if has_buttons else []
    schedule_learning_on_close(unit_of_work)
    conversation.apply_transition("closed")
    ticket.closed_at = unit_of_work.now
    ticket.waiting_since = ticket.unanswered_at = None
    if ticket.handed_off_at and not is_expired:  # the next message is likely to be about the outcome
        record_notified_orders(unit_of_work, ticket.recent_order_numbers)
    end_thread(unit_of_work)
    conversation.drop_offers()
    for card in conversation.list_cards():
        _withdraw_card(card, operator_name)
        if card in cards_with_buttons:
            publish_card(unit_of_work, card, is_low_priority=is_expired)


def _withdraw_card(card: Card, operator_name: str | None) -> None:
    """Withdraw the undecided action and the unsent draft of `card`."""
    if card.action and is_transition_allowed(card.action.state, "operator_withdrew"):
        card.action.state = get_next_action_state(card.action.state, "operator_withdrew")
        card.action.decided_by = operator_name
    discard_unsent_draft(card)
