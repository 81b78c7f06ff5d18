"""Hands a ticket off to operators, and tells the customer when to expect a reply."""

from bot.core.events import MessageContent
from bot.core.messaging import send_customer_text
from bot.core.unit_of_work import UnitOfWork
from bot.services import relay
from bot.services.card_drafts import post_long_draft
from bot.services.cards import post_long_customer_text, publish_card
from storage.repositories import messages, runtime_state
from storage.schema import Card

# The kinds of message that record a button press. They have no Telegram message to copy.
BUTTON_MESSAGE_KINDS = ("person", "choice")


def hand_off_ticket(unit_of_work: UnitOfWork, card: Card, *, is_text_quoted: bool = False) -> None:
    """Hand the open ticket off: publish `card`, followed by whatever does not fit on it.

    `is_text_quoted` says that the card quotes the customer's pending text messages, which are then not relayed.
    """
    conversation = unit_of_work.conversation
    needs_review = card.action_state or card.reason == "review_first"
    conversation.apply_transition("review_needed" if needs_review else "operator_needed")
    ticket = conversation.ticket
    ticket.waiting_since = ticket.waiting_since or unit_of_work.now
    ticket.reminder_count, ticket.is_wait_notice_sent = 0, False
    publish_card(unit_of_work, card)
    post_long_customer_text(unit_of_work, card)
    post_long_draft(unit_of_work, card)
    if not card.action_state:  # beside an approval, the bot goes on to answer what is pending
        relay_pending_messages(unit_of_work, is_text_quoted=is_text_quoted)


def mark_unanswered(unit_of_work: UnitOfWork) -> None:
    """Record that operators owe the customer a reply, and start the reminders."""
    ticket = unit_of_work.conversation.ticket
    ticket.unanswered_at = unit_of_work.now
    if ticket.waiting_since is None:
        ticket.waiting_since, ticket.reminder_count = unit_of_work.now, 0


def relay_pending_messages(unit_of_work: UnitOfWork, *, is_text_quoted: bool = False) -> None:
    """Relay the messages that the bot has not answered, except those that a card shows if `is_text_quoted`."""
    ticket = unit_of_work.conversation.ticket
    for message in messages.list_pending_messages(unit_of_work.transaction, ticket):
        content = MessageContent.model_validate_json(message.pending_content or "{}")
        is_on_card = is_text_quoted and (content.kind == "text" or content.phone)
        if message.telegram_id and content.kind not in BUTTON_MESSAGE_KINDS and not is_on_card:
            relay.relay_to_desk(unit_of_work, message.telegram_id, content)
    messages.clear_pending(unit_of_work.transaction, ticket)


def acknowledge_hand_off(unit_of_work: UnitOfWork, notice: str, *, preceding_text: str = "") -> None:
    """Send the customer `notice` and when to expect a reply. If the desk is unusable, say that instead."""
    translator, transaction = unit_of_work.customer_translator, unit_of_work.transaction
    if runtime_state.is_desk_unreachable(transaction) or runtime_state.is_desk_public(transaction):
        text = translator("customer.desk_unreachable")
    else:
        text = f"{notice} {claim_after_hours_notice(unit_of_work) or translator('customer.reply_here')}"
    send_customer_text(unit_of_work, f"{preceding_text}\n\n{text}".strip())


def send_wait_notice(unit_of_work: UnitOfWork, *, is_requested: bool = False) -> None:
    """Tell a waiting customer that the team has their new message: once for each card, and whenever `is_requested`."""
    ticket, translator = unit_of_work.conversation.ticket, unit_of_work.customer_translator
    if unit_of_work.now >= ticket.suppress_notice_until and (notice := claim_after_hours_notice(unit_of_work)):
        send_customer_text(unit_of_work, notice)
    elif is_requested:
        send_customer_text(unit_of_work, translator("customer.already_with_people"))
    elif not ticket.is_taken_over and not ticket.is_wait_notice_sent:
        send_customer_text(unit_of_work, translator("customer.message_passed_on"))
    ticket.is_wait_notice_sent = True


def claim_after_hours_notice(unit_of_work: UnitOfWork) -> str | None:
    """Return the text that says when operators return, and suppress repeats until then. None within working hours."""
    dependencies, translator = unit_of_work.dependencies, unit_of_work.customer_translator
    next_opening = dependencies.get_next_opening(unit_of_work.now)
    if next_opening <= unit_of_work.now:
        return None
    unit_of_work.conversation.ticket.suppress_notice_until = next_opening
    local_opening = dependencies.to_local_time(next_opening)
    zone_name = local_opening.tzname() or ""
    if zone_name[:1] in "+-":  # a zone without an abbreviation is named by its offset
        zone_name = f"UTC{zone_name}"
    opening_text = translator.format_moment(local_opening, unit_of_work.today)
    return translator("customer.after_hours", moment=opening_text, zone=zone_name)
