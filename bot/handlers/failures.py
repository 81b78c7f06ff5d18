"""Reports failed deliveries and dead-lettered inbox entries to operators, and reposts lost cards."""

from bot.core.events import CustomerMessageReceived, DeliveryFailed, Event, MessageEdited, RepostCards, RunTurn
from bot.core.messaging import notify_admins, send_desk_text, send_to_desk
from bot.core.outgoing import MessageCopy
from bot.core.unit_of_work import UnitOfWork
from bot.services.card_drafts import restore_draft
from bot.services.cards import create_card, publish_active_cards
from bot.services.handoff import acknowledge_hand_off, hand_off_ticket, mark_unanswered, relay_pending_messages
from bot.services.subscriptions import end_all_subscriptions
from bot.services.unread_messages import flag_cards_for_unread_messages, flag_cards_without_turn, relay_unread_messages
from graph.domain.action import get_next_action_state, is_transition_allowed
from storage.repositories.inbox import InboxEntry
from storage.repositories.messages import list_pending_messages


def handle_delivery_failed(unit_of_work: UnitOfWork, event: DeliveryFailed) -> None:
    """Tell operators that a message did not reach the customer. `event.reason` is None if they blocked the bot."""
    translator, conversation = unit_of_work.desk_translator, unit_of_work.conversation
    ticket = conversation.current_ticket
    if not event.reason:
        end_all_subscriptions(unit_of_work)
    notice = translator("desk.undelivered", reason=event.reason) if event.reason else translator("desk.blocked")
    # Sending a reviewed reply returns the ticket to the bot before the reply is delivered.
    is_blocked_after_review = not event.reason and ticket and ticket.handed_off_at
    if conversation.is_handed_off or event.operator_message_id or is_blocked_after_review:
        send_desk_text(unit_of_work, notice, reply_to_message_id=event.operator_message_id)
    elif event.reason and ticket:  # Telegram rejected the bot's own reply, so the customer is still waiting for one
        card = create_card(unit_of_work, "failure", ticket.intent or "other")
        card.note = notice
        mark_unanswered(unit_of_work)
        flag_cards_for_unread_messages(unit_of_work)
        hand_off_ticket(unit_of_work, card)


def handle_repost_cards(unit_of_work: UnitOfWork, event: RepostCards) -> None:
    if unit_of_work.conversation.is_handed_off or unit_of_work.conversation.has_awaited_parcel():
        publish_active_cards(unit_of_work)


def report_dead_letter(unit_of_work: UnitOfWork, entry: InboxEntry, *, is_detailed: bool) -> None:
    """Report that `entry` was dead-lettered, and hand the ticket off if the customer is waiting for the bot.

    Pass `is_detailed=False` after a detailed report has failed: it neither parses the payload nor renders a card.
    """
    event_tag = entry.payload.partition(" ")[0]
    notice = unit_of_work.desk_translator("desk.parked", kind=event_tag, entry=entry.id)
    if not unit_of_work.has_customer:
        notify_admins(unit_of_work, notice)
        return
    if not is_detailed:
        _hand_off_without_card(unit_of_work, notice)
        return

    event, conversation = Event.parse_payload(entry.payload), unit_of_work.conversation
    has_pending_turn = conversation.current_ticket is not None and conversation.current_ticket.status == "bot"
    if not conversation.is_handed_off and (has_pending_turn or isinstance(event, CustomerMessageReceived)):
        _hand_off_with_card(unit_of_work, notice)
    else:
        send_desk_text(unit_of_work, notice)
        _reset_unfinished_cards(unit_of_work)
        if conversation.is_handed_off and isinstance(event, RunTurn | CustomerMessageReceived):
            mark_unanswered(unit_of_work)
            relay_unread_messages(unit_of_work)
    if isinstance(event, CustomerMessageReceived | MessageEdited) and not event.source.is_desk:
        flag_cards_without_turn(unit_of_work, event.content.kind, event.content.body.text)
    if isinstance(event, CustomerMessageReceived):
        message_copy = MessageCopy(from_chat_id=unit_of_work.partition_id, source_message_ids=[event.source.message_id])
        send_to_desk(unit_of_work, message_copy)


def _hand_off_with_card(unit_of_work: UnitOfWork, notice: str) -> None:
    pending_messages = list_pending_messages(unit_of_work.transaction, unit_of_work.conversation.ensure_ticket())
    card = create_card(unit_of_work, "failure", "other", [message.text for message in pending_messages if message.text])
    card.note = notice
    mark_unanswered(unit_of_work)
    flag_cards_for_unread_messages(unit_of_work)  # a return that waits for its parcel is with the bot
    hand_off_ticket(unit_of_work, card, is_text_quoted=True)
    acknowledge_hand_off(unit_of_work, unit_of_work.customer_translator("customer.handed.default"))


def _hand_off_without_card(unit_of_work: UnitOfWork, notice: str) -> None:
    unit_of_work.conversation.ensure_ticket()
    unit_of_work.conversation.apply_transition("operator_needed")
    mark_unanswered(unit_of_work)
    send_desk_text(unit_of_work, notice)
    relay_pending_messages(unit_of_work)


def _reset_unfinished_cards(unit_of_work: UnitOfWork) -> None:
    """Restore the buttons of cards that wait for an ExecuteAction or a GenerateDraft, which may never complete."""
    for card in unit_of_work.conversation.list_cards():
        if (action := card.action) and is_transition_allowed(action.state, "interrupted"):
            action.is_outcome_uncertain |= action.state == "paying"
            action.state = get_next_action_state(action.state, "interrupted")
        if card.draft_state == "requested":
            restore_draft(card)
    if unit_of_work.conversation.is_handed_off:
        publish_active_cards(unit_of_work)
