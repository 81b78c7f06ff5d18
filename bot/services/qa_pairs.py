"""Extracts from a ticket each question that the bot left to operators, with the answer that an operator gave."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from graph.domain.intent import Intent
from graph.text.contacts import ContactClassifier
from graph.text.order_numbers import extract_order_numbers
from graph.text.redaction import redact_personal_data
from graph.text.sentences import (
    extract_answer,
    extract_request,
    is_customer_specific,
    is_follow_up_question,
    is_question,
)
from storage.db.database import Transaction
from storage.repositories import cards, ledger, tickets
from storage.repositories.messages import TicketMessage
from storage.schema import Card, Ticket


@dataclass
class QuestionAnswerPair:
    """A question and its answer, each of which may span several messages. Only the originals hold personal data."""

    question_message_id: int
    intent: Intent  # as the bot classified the question
    is_general: bool  # by the heuristics, any customer could ask this question and get this answer
    question_parts: list[str]
    original_parts: list[str] = field(default_factory=list)  # the operator's messages, and each redacted question
    answer_parts: list[str] = field(default_factory=list)
    last_answer_message_id: int = 0

    @property
    def question(self) -> str:
        return " ".join(self.question_parts)

    @property
    def original_text(self) -> str:
        return "\n".join(self.original_parts)

    @property
    def answer(self) -> str:
        return "\n".join(self.answer_parts)


def extract_qa_pairs(
    transaction: Transaction, ticket: Ticket, messages: Sequence[TicketMessage], shop_texts: Sequence[str]
) -> list[QuestionAnswerPair]:
    """Return the questions in `messages` of `ticket` that an operator answered, in order.

    `shop_texts` are the shop's documents, whose contacts are not personal data.
    """
    ticket_cards = cards.list_ticket_cards(transaction, ticket)
    personal_details = _list_personal_details(transaction, ticket, ticket_cards)
    customer_texts = [message.text for message in messages if message.author == "customer"]
    turns = ledger.list_ticket_turns(transaction, ticket.id)
    bot_reply_times = {turn.created_at for turn in turns if turn.stage == "reply"}
    bot_drafts = {card.draft for card in ticket_cards}

    pairs: list[QuestionAnswerPair] = []
    current_pair: QuestionAnswerPair | None = None
    is_answered_by_bot = has_follow_up_question = False  # both describe `current_pair`
    for message in messages:
        if message.author == "bot":
            is_answered_by_bot |= message.created_at in bot_reply_times
        elif message.author == "customer":
            if current_pair and current_pair.answer_parts:
                current_pair = None
            redacted_text = redact_personal_data(message.text, personal_details)
            request = extract_request(redacted_text)
            new_pair = _start_pair(message, request, ticket_cards) if request else None
            if current_pair and request and not is_answered_by_bot and (new_pair or has_follow_up_question):
                # The customer adds to the open question, or answers the operator's follow-up question.
                current_pair.question_parts.append(request)
                current_pair.is_general &= bool(new_pair and new_pair.is_general and not has_follow_up_question)
            elif new_pair:
                current_pair = new_pair
                pairs.append(new_pair)
                is_answered_by_bot = has_follow_up_question = False
            if current_pair and request in current_pair.question_parts and request not in message.text:
                current_pair.original_parts.append(message.text)
        elif message.author == "operator" and current_pair:
            has_follow_up_question |= is_follow_up_question(message.text)
            is_about_order = not current_pair.is_general or is_customer_specific(message.text)
            contacts = ContactClassifier(personal_details, customer_texts, shop_texts, is_about_order)
            redacted_text = redact_personal_data(message.text, personal_details, contacts.is_shop_contact)
            if message.text.strip() in bot_drafts:  # the bot already knew this answer
                current_pair = current_pair if current_pair.answer_parts else None
            elif answer := extract_answer(redacted_text):
                current_pair.original_parts.append(message.text)
                current_pair.answer_parts.append(answer)
                current_pair.last_answer_message_id = message.id
                # A number that survived the redaction is part of the shop's address or link.
                has_order_number = any(number not in redacted_text for number in extract_order_numbers(message.text))
                current_pair.is_general &= not is_customer_specific(answer) and not has_order_number
    return [pair for pair in pairs if pair.answer_parts]


def _start_pair(message: TicketMessage, request: str, ticket_cards: Sequence[Card]) -> QuestionAnswerPair | None:
    """Return a pair without an answer, or None if `message` asks nothing that could be learned.

    `request` is the redacted request in `message`.
    """
    later_cards = (card for card in ticket_cards if card.created_at >= message.created_at)
    card = next((card for card in later_cards if message.text in card.customer_text), None)
    if card and card.reason not in ("paused", "failure", "human"):
        intent, has_order = card.intent, bool(card.orders or card.unverified_orders)
    elif is_question(request):  # triage did not run, or recognized only the request for an operator
        from graph.offline.classifier import classify_text  # imported late, because it loads numpy

        intent, has_order = classify_text(request), False
    else:
        return None
    if intent in ("human", "smalltalk"):
        return None
    is_general_intent = intent == "question" or (intent == "other" and is_question(request))
    is_general = is_general_intent and not has_order and not extract_order_numbers(message.text)
    return QuestionAnswerPair(message.id, intent, is_general, [request])


def _list_personal_details(transaction: Transaction, ticket: Ticket, ticket_cards: Sequence[Card]) -> list[str]:
    """Return the known names, contacts and order details of `ticket`, for redaction."""
    customer = tickets.get_customer(transaction, ticket.customer_id)
    details = [customer.name, customer.username, customer.phone, ticket.assignee]
    for card in ticket_cards:
        for order in (*card.orders, *card.unverified_orders):
            buyer = order.customer
            details += [order.number, order.address, order.tracking_number, buyer.name, buyer.phone, buyer.email]
    return [detail for detail in details if detail]
