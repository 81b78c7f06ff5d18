"""Finds the actions that a new offer corrects or contradicts. Confirming the offer withdraws the undecided ones."""

import re
from collections.abc import Sequence

from bot.core.unit_of_work import UnitOfWork
from graph.contradictions import ActionRequest, are_contradictory, is_retracted_by
from graph.domain.action import UNSETTLED_ACTION_STATES
from graph.domain.order import Order
from graph.domain.order_lines import get_item_indexes
from graph.state import ActionOffer
from graph.text.items import has_item_limit, match_mentioned_items
from graph.text.references import refers_to_further_unit
from graph.text.short_replies import is_addition, is_correction, is_replacement
from storage.schema import Action, Card

_KINDS_WITH_LINES = ("refund", "exchange")


def build_action_request(action: Action) -> ActionRequest:
    return ActionRequest(action.kind, action.order_snapshot, action.lines, action.request_messages)


def list_replaced_cards(unit_of_work: UnitOfWork, request: ActionRequest) -> list[Card]:
    """Return the cards that are withdrawn if the customer confirms `request`, because it corrects or retracts them."""
    cards = [
        card
        for card in unit_of_work.conversation.list_action_cards(["proposed"])
        if _is_replaceable(card.actions[-1], request.order)
    ]
    corrected_card = _find_corrected_card(cards, request)
    return [card for card in cards if card is corrected_card or _is_retracted(card.actions[-1], request)]


def list_contradicted_cards(unit_of_work: UnitOfWork, request: ActionRequest) -> list[Card]:
    """Return the unsettled cards that cannot be executed together with `request`, whether or not it replaces them."""
    return [
        card
        for card in unit_of_work.conversation.list_action_cards(UNSETTLED_ACTION_STATES)
        if card.actions[-1].order_key.matches_order(request.order)
        and are_contradictory(build_action_request(card.actions[-1]), request)
    ]


def corrects_irreplaceable_action(
    unit_of_work: UnitOfWork, request: ActionRequest, replaced_cards: Sequence[Card]
) -> bool:
    """Return True if `request` changes the items of an active action, and `replaced_cards` has none with items."""
    if any(card.actions[-1].kind in _KINDS_WITH_LINES for card in replaced_cards):
        return False
    actions = [card.actions[-1] for card in unit_of_work.conversation.list_action_cards()]
    return any(
        action.kind == request.kind
        and action.order_key.matches_order(request.order)
        and not get_item_indexes(action.lines).isdisjoint(get_item_indexes(request.lines))
        and _is_corrected(action, request)
        for action in actions
    )


def find_repeated_card(unit_of_work: UnitOfWork, offer: ActionOffer, text: str) -> Card | None:
    """Return the active card with the lines of `offer`, unless `text` may request further units of them."""
    if match_mentioned_items(text, [line.title for line in offer.lines]).indexes or refers_to_further_unit(text):
        return None
    for card in unit_of_work.conversation.list_action_cards():
        action = card.actions[-1]
        has_same_lines = bool(offer.lines) and (action.kind, action.lines) == (offer.kind, offer.lines)
        if has_same_lines and action.order_key.matches_order(offer.order):
            return card
    return None


def _find_corrected_card(cards: Sequence[Card], request: ActionRequest) -> Card | None:
    """Return the refund or exchange among `cards` whose items `request` corrects.

    Return None if it may correct several. They stay flagged, and an operator decides.
    """
    if request.kind not in _KINDS_WITH_LINES:
        return None
    cards = [
        card
        for card in cards
        if (action := card.actions[-1]).kind in _KINDS_WITH_LINES
        and (_is_extended(action, request) or _is_corrected(action, request))
    ]
    item_indexes = get_item_indexes(request.lines)
    cards = [card for card in cards if get_item_indexes(card.actions[-1].lines) & item_indexes] or cards
    return cards[0] if len(cards) == 1 else None


def _is_replaceable(action: Action, order: Order) -> bool:
    """Return True for the customer's own request about `order`, if no operator has ever decided on it."""
    was_decided = bool(action.decided_at) or action.is_outcome_uncertain
    return bool(action.request_messages) and not was_decided and action.order_key.matches_order(order)


def _is_retracted(action: Action, request: ActionRequest) -> bool:
    return is_retracted_by(build_action_request(action), request, is_taken_back=action.request_change == "taken_back")


def _is_extended(action: Action, request: ActionRequest) -> bool:
    """Return True if `request` has the lines of the refund `action` and more. Two cards would share the former."""
    kind, _, lines, _ = request
    has_all_lines = bool(action.lines) and all(line in lines for line in action.lines)
    return kind == action.kind == "refund" and has_all_lines and len(lines) > len(action.lines)


def _is_corrected(action: Action, request: ActionRequest) -> bool:
    """Return True if `request` replaces the flagged `action`, and not if it repeats or adds to it."""
    kind, _, lines, messages = request
    if not action.request_change or (kind, list(lines)) == (action.kind, action.lines):
        return False
    previous_indexes, indexes = get_item_indexes(action.lines), get_item_indexes(lines)
    if set(messages) <= set(action.request_messages):  # the message was edited, or made several requests
        return kind == action.kind and not previous_indexes.isdisjoint(indexes)
    new_texts = [text for text in messages if text not in action.request_messages]
    clauses = [clause for text in new_texts for clause in re.split(r"[,.!\n]", text)]
    if any(map(is_addition, clauses)) or any(map(refers_to_further_unit, new_texts)):
        return False
    has_same_items = bool(previous_indexes) and previous_indexes <= indexes
    # "Sorry, I forgot the plate" must not withdraw the refund of another item.
    has_other_items = bool(previous_indexes and indexes) and previous_indexes.isdisjoint(indexes)
    is_retraction = is_replacement if has_other_items else is_correction
    return has_same_items or any(is_retraction(text) or has_item_limit(text) for text in messages)
