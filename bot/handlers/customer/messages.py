"""A customer's new messages."""

from bot.core.events import CustomerMessageReceived, EventSource, MessageContent
from bot.core.messaging import send_customer_text, send_desk_text
from bot.core.unit_of_work import UnitOfWork
from bot.services import relay
from bot.services.contact_keyboard import remove_contact_keyboard
from bot.services.follow_ups import SPEECH_MESSAGE_KINDS
from bot.services.handoff import BUTTON_MESSAGE_KINDS, mark_unanswered, relay_pending_messages, send_wait_notice
from bot.services.notifications import adopt_notified_orders
from bot.services.order_ownership import assign_phone
from bot.services.turn_queue import enqueue_turn_input
from bot.services.unread_messages import flag_cards_without_turn, list_unread_messages
from bot.telegram.formatting import format_italic
from graph.text.courtesy import is_courtesy
from graph.text.erasure_requests import is_erasure_request
from graph.text.language import detect_language


def handle_customer_message(unit_of_work: UnitOfWork, event: CustomerMessageReceived) -> None:
    receive_customer_message(unit_of_work, event.source, event.content)


def receive_customer_message(unit_of_work: UnitOfWork, source: EventSource, content: MessageContent) -> None:
    """Store `content`, opening a ticket if needed. Start a turn, unless only an operator can use it."""
    conversation = unit_of_work.conversation
    customer = conversation.customer
    if customer.is_banned:
        return
    conversation.update_profile(source)
    customer.language = detect_language(content.body.text) or customer.language
    if content.phone:
        assign_phone(unit_of_work, content.phone)

    ticket = conversation.ensure_ticket()
    adopt_notified_orders(unit_of_work)
    text = "" if content.kind in BUTTON_MESSAGE_KINDS else content.body.text
    # A caption counts as text: it may name the order that the customer's next message is about.
    is_for_bot = text or content.kind in ("voice", "choice") or content.phone
    # An attachment joins the unread messages, because relaying them with it would skip their turn.
    if conversation.is_handed_off and (ticket.is_taken_over or not (is_for_bot or list_unread_messages(unit_of_work))):
        relay_pending_messages(unit_of_work)  # operators read the messages in the order in which they were written
        conversation.record_message("customer", text, content.kind, source.message_id, content=content)
        _notify_operators(unit_of_work, source, content)
        if content.phone:
            remove_contact_keyboard(unit_of_work)
    else:
        enqueue_turn_input(unit_of_work, "customer", text, content, source.message_id)
        if is_erasure_request(text):
            send_customer_text(unit_of_work, unit_of_work.customer_translator("customer.erasure_hint"))


def _notify_operators(unit_of_work: UnitOfWork, source: EventSource, content: MessageContent) -> None:
    """Relay `content` on a handed-off ticket, and tell the customer that the team has it."""
    conversation, text = unit_of_work.conversation, content.body.text
    # A photo for an open approval is answered by the decision, and thanks need no answer.
    is_attachment = content.kind not in (*BUTTON_MESSAGE_KINDS, *SPEECH_MESSAGE_KINDS) and not text
    is_evidence = is_attachment and conversation.has_open_action()
    if not is_evidence and not is_courtesy(text):
        mark_unanswered(unit_of_work)
    if content.kind in BUTTON_MESSAGE_KINDS:
        description = unit_of_work.desk_translator(f"desk.pressed.{content.kind}", number=text)
        send_desk_text(unit_of_work, format_italic(description))
    else:
        relay.relay_to_desk(unit_of_work, source.message_id, content)
        flag_cards_without_turn(unit_of_work, content.kind, text)
    send_wait_notice(unit_of_work, is_requested=content.kind == "person")
