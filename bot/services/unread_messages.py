"""A customer's messages that no turn has read, and that may therefore change an unsettled action."""

from bot.core.unit_of_work import UnitOfWork
from bot.services.follow_ups import flag_cards_after_attachments, flag_cards_after_relay
from bot.services.handoff import BUTTON_MESSAGE_KINDS, relay_pending_messages
from graph.domain.action import UNSETTLED_ACTION_STATES
from storage.repositories.messages import TicketMessage, list_pending_messages


def list_unread_messages(unit_of_work: UnitOfWork) -> list[TicketMessage]:
    """Return the customer's pending messages, or an empty list if the ticket has no unsettled action."""
    conversation = unit_of_work.conversation
    if not conversation.list_action_cards(UNSETTLED_ACTION_STATES):
        return []
    pending_messages = list_pending_messages(unit_of_work.transaction, conversation.ticket)
    return [message for message in pending_messages if message.author == "customer"]


def relay_unread_messages(unit_of_work: UnitOfWork) -> None:
    """Relay the pending messages in place of a turn, and flag the cards that they may change."""
    flag_cards_for_unread_messages(unit_of_work)
    relay_pending_messages(unit_of_work)


def flag_cards_for_unread_messages(unit_of_work: UnitOfWork) -> None:
    """Flag the cards that the pending messages may change. Call it before anything but a turn relays them."""
    for message in list_unread_messages(unit_of_work):
        flag_cards_without_turn(unit_of_work, message.kind, message.text)


def flag_cards_without_turn(unit_of_work: UnitOfWork, message_kind: str, text: str) -> None:
    """Flag the cards that a message of `message_kind` with `text` may change, when no turn will read it."""
    if message_kind not in BUTTON_MESSAGE_KINDS:
        flag_cards_after_relay(unit_of_work, text)
        flag_cards_after_attachments(unit_of_work, [message_kind])
