"""Assigns a ticket to an operator, and silences the bot on it."""

from bot.core.events import UserInfo
from bot.core.unit_of_work import UnitOfWork
from bot.services.card_drafts import mark_draft_sent
from bot.services.cards import publish_active_cards, publish_card
from bot.services.operator_responses import record_operator_response
from bot.services.turn_queue import end_thread
from bot.services.unread_messages import relay_unread_messages
from graph.text.sentences import extract_answer
from storage.schema import Card


def assign_ticket(unit_of_work: UnitOfWork, operator: UserInfo) -> None:
    """Make `operator` the assignee, in place of any other. Open a ticket if the customer has none."""
    ticket = unit_of_work.conversation.ensure_ticket()
    ticket.assignee = operator.name
    ticket.active_at = unit_of_work.now
    if ticket.status == "bot":
        ticket.waiting_since = unit_of_work.now
    disable_bot_replies(unit_of_work)
    publish_active_cards(unit_of_work)


def take_over_ticket(unit_of_work: UnitOfWork, operator: UserInfo, reply_text: str) -> None:
    """Record that `operator` replies with `reply_text`, which supersedes the bot's pending turn and its drafts.

    Open a ticket if the customer has none. The caller sends the reply.
    """
    conversation = unit_of_work.conversation
    ticket = conversation.ensure_ticket()
    was_unassigned = ticket.assignee is None
    ticket.assignee = ticket.assignee or operator.name
    disable_bot_replies(unit_of_work)
    if not conversation.has_open_action():
        conversation.apply_transition("review_ended")
    record_operator_response(unit_of_work)
    for card in conversation.list_cards():
        _supersede_draft(unit_of_work, card, reply_text)
    if was_unassigned:
        publish_active_cards(unit_of_work)


def disable_bot_replies(unit_of_work: UnitOfWork) -> None:
    """Leave the open ticket to operators alone: relay what the bot has not answered, and end its thread."""
    ticket = unit_of_work.conversation.ticket
    ticket.is_taken_over = True
    unit_of_work.conversation.apply_transition("operator_needed")
    relay_unread_messages(unit_of_work)
    end_thread(unit_of_work)


def _supersede_draft(unit_of_work: UnitOfWork, card: Card, reply_text: str) -> None:
    if card.draft_state == "requested":
        card.draft_state = "dropped"
    elif card.draft_state == "ready" and reply_text.strip() == card.draft:
        mark_draft_sent(unit_of_work, card)
    elif card.draft_state == "ready" and extract_answer(reply_text):  # "let me check" does not replace a draft
        card.draft_state = "replaced"
    else:
        return
    publish_card(unit_of_work, card)
