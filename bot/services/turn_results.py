"""Applies the result of a customer's turn: its reply, its hand-off and its prompt."""

from dataclasses import replace

from aiogram.types import ReplyKeyboardMarkup

from bot.core.messaging import send_customer_text
from bot.core.unit_of_work import UnitOfWork
from bot.services import relay
from bot.services.card_drafts import attach_draft
from bot.services.cards import add_orders_to_card, create_card, is_passage_related, publish_active_cards
from bot.services.closing import can_finish_hand_off, close_or_release_ticket
from bot.services.contact_keyboard import (
    record_contact_keyboard,
    remove_contact_keyboard,
    remove_unused_contact_keyboard,
)
from bot.services.follow_ups import escalate_follow_up, flag_cards_after_attachments, flag_cards_after_turn
from bot.services.handoff import (
    acknowledge_hand_off,
    hand_off_ticket,
    mark_unanswered,
    relay_pending_messages,
    send_wait_notice,
)
from bot.services.offers import send_offer
from bot.services.subscriptions import add_subscription_buttons, apply_status_answers
from bot.services.turns import PreparedTurn
from bot.views.customer import (
    DRAFT_FAILURE_REASONS,
    render_feedback_keyboard,
    render_hand_off_notice,
    render_prompt,
    render_prompt_keyboard,
    render_reply,
    render_withheld_reply,
)
from bot.views.passage import format_policy
from graph.runner import TurnResult
from graph.state import ANSWER_KINDS, Prompt
from graph.text.courtesy import is_courtesy
from graph.text.short_replies import has_question_marker
from storage.repositories import messages
from storage.schema import Turn


def apply_turn_result(unit_of_work: UnitOfWork, prepared_turn: PreparedTurn, result: TurnResult) -> None:
    conversation, turn_input = unit_of_work.conversation, prepared_turn.turn_input
    was_handed_off, had_pending_requests = conversation.is_handed_off, conversation.ticket.awaits_clarification
    is_mirrored = was_handed_off or bool(turn_input.get("confirmed_offers"))
    customer_text = "\n".join(turn_input["messages"])
    if turn_input.get("has_attachment"):
        unread_messages = messages.list_pending_messages(unit_of_work.transaction, conversation.ticket)
        flag_cards_after_attachments(unit_of_work, [message.kind for message in unread_messages])
    _update_ticket(unit_of_work, result)
    if result.has_dropped_request:
        conversation.drop_offers()
    graph_result, result = result, escalate_follow_up(unit_of_work, result, turn_input)
    # A status stands in for a failed draft, but a remark for operators such as "one mug as well" asks for none.
    is_remark = was_handed_off and result.is_reply_withheld and not has_question_marker(customer_text)
    if is_remark and result.stage == "escalate" and result.reason in DRAFT_FAILURE_REASONS:
        result = replace(result, status_answers=[])
    reply = apply_status_answers(unit_of_work, result, render_reply(unit_of_work, result))

    is_phone_shared = turn_input.get("has_own_contact", False)
    if is_phone_shared and result.prompt:  # its notice must not separate the reply from the prompt
        remove_contact_keyboard(unit_of_work)

    # "Hello?" from a customer who waits for the team is not for the bot to answer.
    is_follow_up = was_handed_off and result.reply_kind == "smalltalk" and not is_courtesy(" ".join(result.messages))
    # Neither is a request for which the turn has no reply and no prompt, such as a photo's caption once it is proven.
    is_follow_up |= was_handed_off and bool(result.messages) and not (reply or result.prompt)
    if was_handed_off and result.orders:
        add_orders_to_card(unit_of_work, result.messages, result.orders)
    if result.needs_operators:
        _hand_off_request(unit_of_work, prepared_turn, result, reply)
    elif is_follow_up and not result.has_dropped_request:
        relay_pending_messages(unit_of_work)
        send_wait_notice(unit_of_work)
    else:
        pending_messages = (
            messages.list_pending_messages(unit_of_work.transaction, conversation.ticket) if is_mirrored else []
        )
        messages.clear_pending(unit_of_work.transaction, conversation.ticket)
        conversation.apply_transition("bot_replied")
        if reply:
            turn = prepared_turn.record_turn(unit_of_work, result, reply, is_sent=True)
            is_answer = result.reply_kind in ANSWER_KINDS and not result.prompt
            keyboard = render_feedback_keyboard(unit_of_work) if is_answer else None
            send_customer_text(unit_of_work, reply, add_subscription_buttons(unit_of_work, keyboard, result, turn))
    if is_phone_shared and not result.prompt:
        remove_contact_keyboard(unit_of_work)
    elif had_pending_requests and not _may_need_phone(result):
        remove_unused_contact_keyboard(unit_of_work)
    flag_cards_after_turn(unit_of_work, graph_result, customer_text)
    question = _send_prompt(unit_of_work, prepared_turn, result, result.prompt) if result.prompt else ""
    if is_mirrored and not result.needs_operators and not is_follow_up:
        relay.mirror_exchange(unit_of_work, pending_messages, "\n\n".join(filter(None, [reply, question])))

    is_decided = "decided" in turn_input.get("action_updates", ())
    # A review also ends without a decision, if an offer has withdrawn its card and is then dropped.
    may_end_review = conversation.ticket.status == "reviewer" and not result.has_pending_requests
    if (is_decided or may_end_review) and can_finish_hand_off(unit_of_work):
        close_or_release_ticket(unit_of_work)
    elif is_decided:
        publish_active_cards(unit_of_work)


def _may_need_phone(result: TurnResult) -> bool:
    """Return True if the turn asks which order is the customer's, or leaves a request pending and asks nothing."""
    return result.prompt.kind in ("number", "proof") if result.prompt else result.has_pending_requests


def _update_ticket(unit_of_work: UnitOfWork, result: TurnResult) -> None:
    conversation = unit_of_work.conversation
    ticket, prompt = conversation.ticket, result.prompt
    ticket.resume_point = result.resume_point
    ticket.awaits_clarification = result.has_pending_requests
    if not result.messages and not result.orders and not prompt and not result.needs_operators:
        return  # the turn only followed a button or a decision
    ticket.language = result.language
    if result.intent != "smalltalk":
        ticket.is_confirmed = False
    # A vague intent does not replace a specific one, and a side question does not replace what operators have.
    is_specific = result.intent not in ("smalltalk", "other", "human") and not conversation.is_handed_off
    is_replaceable = ticket.intent in (None, "smalltalk") or (ticket.intent == "other" and result.intent != "smalltalk")
    if is_replaceable or is_specific:
        ticket.intent = result.intent
    if orders := prompt.orders if prompt and prompt.kind != "choice" and prompt.orders else result.orders:
        ticket.recent_order_numbers = [order.number for order in orders]
    if product_ids := [mention.product_id for mention in result.product_mentions if mention.product_id]:
        ticket.recent_product_ids = product_ids
    if result.missing_order_numbers:
        new_failed_lookups = dict.fromkeys(result.missing_order_numbers, unit_of_work.now)
        conversation.customer.failed_lookups = new_failed_lookups | conversation.get_recent_failed_lookups()


def _send_prompt(unit_of_work: UnitOfWork, prepared_turn: PreparedTurn, result: TurnResult, prompt: Prompt) -> str:
    """Send `prompt`, add it to the ledger and return its text."""
    if prompt.offer:
        is_edited = "replaced_messages" in prepared_turn.turn_input
        text = send_offer(unit_of_work, prompt, prompt.offer, is_edited=is_edited)
        prepared_turn.record_prompt(unit_of_work, result, prompt, text)
        return text
    if prompt.kind == "address":  # the address on offer, if any, was wrong
        unit_of_work.conversation.drop_offers("address")
    text = render_prompt(unit_of_work, prompt, " ".join(prepared_turn.turn_input["messages"]))
    turn = prepared_turn.record_prompt(unit_of_work, result, prompt, text)
    keyboard = render_prompt_keyboard(unit_of_work, prompt, turn.id)
    if isinstance(keyboard, ReplyKeyboardMarkup):
        record_contact_keyboard(unit_of_work)
    send_customer_text(unit_of_work, text, keyboard)
    return text


def _hand_off_request(unit_of_work: UnitOfWork, prepared_turn: PreparedTurn, result: TurnResult, reply: str) -> None:
    """Pass the turn's messages to operators, and send `reply`, which is the part that the bot could answer."""
    draft = render_withheld_reply(unit_of_work, result)
    turn = prepared_turn.record_turn(unit_of_work, result, draft or reply, is_sent=bool(reply) and not draft)
    needs_card = _needs_card(unit_of_work, prepared_turn, result, draft)
    # A further attempt to prove the order adds nothing to the card, whose button answers it.
    if needs_card or result.reason != "unproven" or not unit_of_work.conversation.ticket.unanswered_at:
        mark_unanswered(unit_of_work)
    if result.has_dropped_request and result.reason == "needs_operator":
        unit_of_work.conversation.apply_transition("operator_needed")  # an awaited return was with the bot
        relay_pending_messages(unit_of_work)
        acknowledge_hand_off(unit_of_work, unit_of_work.customer_translator("customer.handed.taken_back"))
    elif needs_card:
        _create_reply_card(unit_of_work, prepared_turn, result, turn, draft=draft, reply=reply)
        notice = render_hand_off_notice(unit_of_work, result, has_reply=bool(reply))
        acknowledge_hand_off(unit_of_work, notice, preceding_text=reply)
    else:
        relay_pending_messages(unit_of_work)
        if reply:
            send_customer_text(unit_of_work, reply)
            relay.mirror_exchange(unit_of_work, [], reply)
        send_wait_notice(unit_of_work, is_requested=result.reason == "human")


def _needs_card(unit_of_work: UnitOfWork, prepared_turn: PreparedTurn, result: TurnResult, draft: str) -> bool:
    """Return False if operators have the ticket already, and a new card would offer them no new button."""
    conversation = unit_of_work.conversation
    if not conversation.is_handed_off or draft or result.reason == "problem":
        return True
    shown_numbers = {order.number for card in conversation.list_cards() for order in card.unverified_orders}
    return not shown_numbers.issuperset(prepared_turn.turn_context.order_access.unverified_orders)


def _create_reply_card(
    unit_of_work: UnitOfWork, prepared_turn: PreparedTurn, result: TurnResult, turn: Turn, *, draft: str, reply: str
) -> None:
    """Hand the ticket off with a card that asks operators for a reply, and shows the bot's `draft` or `reply`."""
    card = create_card(unit_of_work, result.reason or "failure", result.intent, result.messages)
    card.orders = result.orders
    card.unverified_orders = list(prepared_turn.turn_context.order_access.unverified_orders.values())
    passage = result.cited_passages[0] if result.reason == "no_model" and result.cited_passages else None
    if passage and is_passage_related(passage, " ".join(result.messages)):
        card.policy = format_policy(passage)
    attach_draft(card, turn.id, result, draft or reply)
    if reply and not draft:
        card.draft_state = "answered"
    hand_off_ticket(unit_of_work, card, is_text_quoted=True)
