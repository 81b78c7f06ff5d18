"""Creates cards, and queues their messages in the desk."""

from collections.abc import Sequence

from bot.core.messaging import send_desk_text, send_to_desk
from bot.core.outgoing import CARD_BATCH_PREFIX, TextMessage
from bot.core.stored_content import deserialize_content
from bot.core.unit_of_work import UnitOfWork
from bot.services.dialogue import build_dialogue
from bot.telegram.formatting import FormattedText, format_italic, get_utf16_length, join_lines
from bot.views.card import (
    MAX_CUSTOMER_TEXT_LENGTH,
    render_card_body,
    render_card_keyboard,
    render_customer_text,
)
from bot.views.message import render_message, render_plain_message
from graph.domain.durations import DAY
from graph.domain.intent import Intent
from graph.domain.order import Order
from graph.domain.passage import Passage
from graph.llm.schemas import DialogueMessage
from graph.state import Reason
from graph.text.short_replies import remove_question_words
from storage.repositories import cards, messages, tickets
from storage.repositories.messages import TicketMessage
from storage.schema import Card
from storage.search.terms import count_shared_words

MAX_PREVIOUS_MESSAGES = 6
FOLLOW_UP_WINDOW = 2 * DAY


def create_card(
    unit_of_work: UnitOfWork,
    reason: Reason,
    intent: Intent,
    request_messages: Sequence[str] = (),
    *,
    include_history: bool = True,
) -> Card:
    """Add a card to the open ticket, without publishing it. It quotes `request_messages` as the customer's request."""
    recent_messages = unit_of_work.conversation.list_recent_messages()
    request = _render_request(unit_of_work, request_messages, recent_messages)
    card = Card(
        ticket_id=unit_of_work.conversation.ticket.id,
        created_at=unit_of_work.now,
        reason=reason,
        intent=intent,
        customer_text="\n".join(request_messages),
        formatted_customer_text=request.model_dump_json(exclude_none=True) if request.entities else None,
    )
    if include_history:
        card.previous_messages = _list_previous_messages(unit_of_work, request_messages, recent_messages)
        if not card.previous_messages:
            card.previous_messages = _list_previous_messages(unit_of_work, (), _list_last_ticket_messages(unit_of_work))
    unit_of_work.conversation.add_card(card)
    return card


def add_orders_to_card(unit_of_work: UnitOfWork, request_messages: Sequence[str], orders: list[Order]) -> None:
    """Show `orders` on the card that quotes one of `request_messages`, if it was posted before they were known."""
    for card in unit_of_work.conversation.list_cards():
        if card.customer_text in request_messages and not (card.orders or card.unverified_orders):
            card.orders = orders
            publish_card(unit_of_work, card)


def is_passage_related(passage: Passage, request: str) -> bool:
    """Return True if `request` shares a word with the title of `passage`, or several with its text.

    The best search result can rest on one incidental word, and no policy is better on a card than an unrelated one.
    """
    subject = remove_question_words(request)
    return count_shared_words(subject, passage.title) > 0 or count_shared_words(subject, passage.text) > 1


def publish_card(unit_of_work: UnitOfWork, card: Card, *, is_low_priority: bool = False) -> None:
    """Queue the current rendering of `card`. It goes before texts, unless `is_low_priority`."""
    cards.flush_cards(unit_of_work.transaction)  # assigns the id of a new card
    message = TextMessage(body=render_card_body(unit_of_work, card), markup=render_card_keyboard(unit_of_work, card))
    send_to_desk(unit_of_work, message, f"{CARD_BATCH_PREFIX}{card.id}", is_low_priority=is_low_priority)


def publish_active_cards(unit_of_work: UnitOfWork) -> None:
    """Publish every card of the open ticket that has buttons."""
    for card in unit_of_work.conversation.list_cards_with_buttons():
        publish_card(unit_of_work, card)


def post_long_customer_text(unit_of_work: UnitOfWork, card: Card) -> None:
    """Post the customer's whole text if `card` truncates it."""
    if get_utf16_length((customer_text := render_customer_text(card)).text) > MAX_CUSTOMER_TEXT_LENGTH:
        heading = format_italic(unit_of_work.desk_translator("desk.words_in_full"))
        send_desk_text(unit_of_work, join_lines(heading, customer_text))


def _render_request(
    unit_of_work: UnitOfWork, request_messages: Sequence[str], recent_messages: Sequence[TicketMessage]
) -> FormattedText:
    """Return `request_messages` with the formatting and the context that they have in `recent_messages`."""
    candidates = [message for message in recent_messages if message.author == "customer"]
    bodies = []
    for text in reversed(request_messages):
        message = next((message for message in reversed(candidates) if message.text == text), None)
        if message:
            candidates.remove(message)  # two messages can have one text and different links
        content = deserialize_content(message.content if message and message.kind != "transcript" else None, text)
        bodies.append(render_message(unit_of_work.desk_translator, content))
    return join_lines(*reversed(bodies))


def _list_last_ticket_messages(unit_of_work: UnitOfWork) -> list[TicketMessage]:
    """Return the messages of the previous ticket if operators had it, and it closed within FOLLOW_UP_WINDOW."""
    for ticket in tickets.list_recent_tickets(unit_of_work.transaction, unit_of_work.partition_id)[1:2]:
        if ticket.handed_off_at and unit_of_work.now - (ticket.closed_at or 0) < FOLLOW_UP_WINDOW:
            return messages.list_recent_messages(unit_of_work.transaction, ticket)
    return []


def _list_previous_messages(
    unit_of_work: UnitOfWork, request_messages: Sequence[str], recent_messages: Sequence[TicketMessage]
) -> list[DialogueMessage]:
    """Return the end of the dialogue before `request_messages`, which omits the bot's questions about the request."""
    dialogue = build_dialogue(recent_messages)
    if request_messages and (first_message := DialogueMessage("customer", request_messages[0])) in dialogue:
        dialogue = dialogue[: dialogue.index(first_message)]
    full_texts = {
        message.text: render_plain_message(unit_of_work.desk_translator, deserialize_content(message.content, ""))
        for message in recent_messages
        if message.content and message.author == "customer" and message.kind != "transcript"
    }
    return [
        DialogueMessage(author, full_texts.get(text, text)[:MAX_CUSTOMER_TEXT_LENGTH])
        for author, text in dialogue[-MAX_PREVIOUS_MESSAGES:]
    ]
