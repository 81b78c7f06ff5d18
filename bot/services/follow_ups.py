"""Brings to the desk what a customer writes about an action that it has, or about money that the shop owes."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from bot.core.unit_of_work import UnitOfWork
from bot.services.actions import find_duplicate_card
from bot.services.cards import publish_card
from graph.domain.action import UNSETTLED_ACTION_STATES, RequestChange
from graph.domain.order import Order
from graph.domain.refunds import get_known_refunded_amount
from graph.order_corrections import is_separate_request
from graph.request import is_action_request
from graph.runner import TurnResult
from graph.state import TurnInput
from graph.text.courtesy import is_courtesy
from graph.text.items import has_item_limit, match_mentioned_items
from graph.text.numerals import list_counts
from graph.text.order_numbers import extract_order_numbers, is_bare_order_number
from graph.text.references import extends_request
from graph.text.request_details import names_any_action
from graph.text.short_replies import (
    extract_address,
    has_question_marker,
    is_addition,
    is_address_like,
    is_consent,
    is_correction,
    is_filler,
    is_wrong_number,
)
from graph.text.withdrawals import find_withdrawal
from storage.repositories.actions import list_cancelled_order_numbers
from storage.schema import Action, Card

SPEECH_MESSAGE_KINDS = ("voice", "video_note", "audio")  # a transcribed voice note has the kind "transcript"
_LOCATION_MESSAGE_KINDS = ("location", "venue")


def escalate_follow_up(unit_of_work: UnitOfWork, result: TurnResult, turn_input: TurnInput) -> TurnResult:
    """Return `result` as a hand-off if `turn_input` is about something for which operators get no reminder.

    That is a return that waits for its parcel, a declined refund, the refund of a cancelled order that no action
    covers, or a completed cancellation of the wrong order.
    """
    if result.needs_operators or result.has_dropped_request or not turn_input["messages"]:
        return result
    if _may_correct_cancellation(unit_of_work, turn_input):
        return replace(result, stage="escalate", reason="needs_operator")
    return_cards = unit_of_work.conversation.list_action_cards(["awaiting_parcel"])
    orders = _list_discussed_orders(result)
    is_about_return = any(_is_about_orders(card, orders) for card in return_cards)
    is_about_unpaid_refund = any(
        answer.intent == "refund_status"
        and any(_is_refund_owed(order) or _is_refund_declined(order) for order in answer.orders)
        for answer in result.status_answers
    )
    if not is_about_return and not is_about_unpaid_refund:
        return result
    # How long a refund takes is no answer while none has been made.
    status_answers = [replace(answer, policy=None) for answer in result.status_answers]
    return replace(result, stage="escalate", reason="follow_up", orders=orders, status_answers=status_answers)


def flag_cards_after_turn(unit_of_work: UnitOfWork, result: TurnResult, text: str) -> None:
    """Warn on each unsettled card whose request `text`, which the graph read as `result`, may change."""
    cards = unit_of_work.conversation.list_action_cards(UNSETTLED_ACTION_STATES)
    if result.has_dropped_request:  # the customer may mean a request that they have already confirmed
        flag_cards(unit_of_work, cards, "taken_back")
    elif cards and not _is_acknowledgement(text):
        flag_cards(unit_of_work, [card for card in cards if _may_change_request(unit_of_work, card, result, text)])


def flag_cards_after_relay(unit_of_work: UnitOfWork, text: str) -> None:
    """Warn on every unsettled card, unless `text` is an acknowledgement. No triage tells what else it is about."""
    if not _is_acknowledgement(text):
        change: RequestChange = "taken_back" if find_withdrawal(text) else "amended"
        _flag_cards_unless_redundant(
            unit_of_work, unit_of_work.conversation.list_action_cards(UNSETTLED_ACTION_STATES), change
        )


def flag_cards_after_attachments(unit_of_work: UnitOfWork, message_kinds: Collection[str]) -> None:
    """Warn on each unsettled card that an unread message of one of `message_kinds` may correct.

    Speech may correct any request, and a location an address. A photo, a video or a file is evidence.
    """
    has_speech = any(kind in SPEECH_MESSAGE_KINDS for kind in message_kinds)
    if has_speech or any(kind in _LOCATION_MESSAGE_KINDS for kind in message_kinds):
        cards = unit_of_work.conversation.list_action_cards(UNSETTLED_ACTION_STATES)
        cards = [card for card in cards if has_speech or card.actions[-1].kind == "address"]
        _flag_cards_unless_redundant(unit_of_work, cards, "unreadable")


def flag_cards_after_edit(unit_of_work: UnitOfWork, original_text: str, new_text: str) -> list[Card]:
    """Flag and return the unsettled cards whose request has the message `original_text`, which is now `new_text`."""
    cards = list_cards_with_message(unit_of_work, [original_text])
    for card in cards:
        action = card.actions[-1]
        action.request_messages = [new_text if text == original_text else text for text in action.request_messages]
    flag_cards(unit_of_work, cards)
    return cards


def list_cards_with_message(unit_of_work: UnitOfWork, texts: Collection[str]) -> list[Card]:
    """Return the unsettled cards whose request has one of the messages `texts`."""
    cards = unit_of_work.conversation.list_action_cards(UNSETTLED_ACTION_STATES)
    return [card for card in cards if any(text in texts for text in card.actions[-1].request_messages)]


def find_order_with_new_address(unit_of_work: UnitOfWork, text: str) -> str | None:
    """Return the number of the order whose unsettled address change is to the address in `text`, if there is one."""
    address = extract_address(text)
    actions = [card.actions[-1] for card in unit_of_work.conversation.list_action_cards(UNSETTLED_ACTION_STATES)]
    return next((action.order_number for action in actions if action.new_address == address), None)


def flag_cards(unit_of_work: UnitOfWork, cards: Iterable[Card], change: RequestChange = "amended") -> None:
    """Warn of `change` on `cards` until their actions are settled. An operator decides what the customer meant."""
    for card in cards:
        if card.actions[-1].request_change != "taken_back":
            card.actions[-1].request_change = change
        card.revision += 1  # a press on the card as it was before is stale
        publish_card(unit_of_work, card)


def _flag_cards_unless_redundant(unit_of_work: UnitOfWork, cards: Iterable[Card], change: RequestChange) -> None:
    """Flag `cards`. After a takeover, skip those with the warning, or each message would take two calls to the desk."""
    for card in cards:
        has_warning = card.actions[-1].request_change in (change, "taken_back")
        if not (has_warning and unit_of_work.conversation.ticket.is_taken_over):
            flag_cards(unit_of_work, [card], change)


def _may_correct_cancellation(unit_of_work: UnitOfWork, turn_input: TurnInput) -> bool:
    """Return True if `turn_input` takes back the number of the order just discussed, which operators have cancelled."""
    text, recent_numbers = "\n".join(turn_input["messages"]), set(turn_input["recent_order_numbers"])
    if not (recent_numbers and is_wrong_number(text)) or unit_of_work.conversation.is_handed_off:
        return False
    cancelled_numbers = list_cancelled_order_numbers(unit_of_work.transaction, unit_of_work.partition_id)
    return bool(recent_numbers.intersection(cancelled_numbers) and set(extract_order_numbers(text)) - recent_numbers)


def _is_acknowledgement(text: str) -> bool:
    """Return True if `text` is empty, or only thanks, agrees or asks for attention."""
    return (is_courtesy(text) or is_consent(text) or is_filler(text)) and not is_correction(text)


def _may_change_request(unit_of_work: UnitOfWork, card: Card, result: TurnResult, text: str) -> bool:
    """Return True if `text`, which the graph read as `result`, may change the request of `card`."""
    action, orders = card.actions[-1], _list_discussed_orders(result)
    is_about_order = _is_about_orders(card, orders)
    if not is_about_order and _may_replace_order(action, result, text):
        return True
    if _may_amend_request(unit_of_work, result, text):
        return is_about_order or not orders
    if is_bare_order_number(text) and not orders:  # it may be a postcode
        return action.kind == "address"
    return not (result.prompt or has_question_marker(text)) and _may_amend_terms(action, text)


def _may_replace_order(action: Action, result: TurnResult, text: str) -> bool:
    """Return True if the customer may have meant the order of `result` in place of that of `action`."""
    request = result.prompt.request if result.prompt else None
    messages = request["messages"] if request else result.messages  # they include what `text` is an answer to
    full_text = "\n".join(messages)
    if is_wrong_number(text):
        return True
    if not (request and is_action_request(request)):
        # Only a model can tell a statement about another order from a corrected number.
        is_unclassified = result.trace.is_offline or is_bare_order_number(full_text) or result.intent == "other"
        is_statement = result.detail == "none" and not (has_question_marker(full_text) or extends_request(full_text))
        return is_unclassified and is_statement and bool(_list_discussed_orders(result) and extract_order_numbers(text))
    if messages[0] in action.request_messages:  # one message made both requests
        return False
    return not is_separate_request(request, action.kind, action.order_snapshot)


def _may_amend_request(unit_of_work: UnitOfWork, result: TurnResult, text: str) -> bool:
    """Return False if `text` only asks what the bot has answered, repeats a request, or adds another."""
    if is_correction(text):
        return True
    if result.prompt and (offer := result.prompt.offer):
        card = find_duplicate_card(unit_of_work, offer.kind, offer.order, offer.lines)
        is_repeated = card and (not (offer.lines and card.actions[-1].lines) or offer.lines == card.actions[-1].lines)
        if is_repeated:  # the offer is also the same if the change in `text` was not understood
            return bool(list_counts(text)) or not names_any_action(text)
        return not is_addition(text) and offer.kind != "address"  # that offer handles the card
    if result.prompt and result.prompt.kind == "address":
        return True
    is_unanswered = result.stage == "escalate" and result.reason not in ("human", "attachment")
    return is_unanswered or result.reply_kind == "smalltalk" or (not result.prompt and bool(list_counts(text)))


def _may_amend_terms(action: Action, text: str) -> bool:
    """Return True if `text` has an address for an address change or, for another `action`, an item or a quantity."""
    if action.kind == "address":
        return is_address_like(text)
    titles = action.order_snapshot.item_titles
    return has_item_limit(text) or bool(list_counts(text) or match_mentioned_items(text, titles).indexes)


def _list_discussed_orders(result: TurnResult) -> list[Order]:
    prompt_orders = result.prompt.orders if result.prompt and result.prompt.kind != "choice" else []
    return list({order.number: order for order in [*result.orders, *prompt_orders]}.values())


def _is_about_orders(card: Card, orders: list[Order]) -> bool:
    return any(map(card.actions[-1].order_key.matches_order, orders))


def _is_refund_owed(order: Order) -> bool:
    """Return True if `order` is cancelled and paid, and has neither a refund nor an open request for one."""
    has_open_request = any(request.progress != "declined" for request in order.requests)
    is_unrefunded = order.payment_status == "paid" and not get_known_refunded_amount(order)
    return order.status == "cancelled" and is_unrefunded and not has_open_request


def _is_refund_declined(order: Order) -> bool:
    """Return True if the last request to refund `order` was declined. Only operators know the reason."""
    return any((request.kind, request.progress) == ("refund", "declined") for request in order.requests)
