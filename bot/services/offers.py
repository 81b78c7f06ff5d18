"""Offers an action to the customer, and passes it to the desk once they have confirmed it."""

from collections.abc import Sequence

from bot.core.messaging import send_customer_text, send_to_customer
from bot.core.outgoing import TextMessage
from bot.core.unit_of_work import UnitOfWork
from bot.services.actions import (
    apply_other_actions,
    attach_action,
    create_action,
    find_action_rejection_reason,
    find_duplicate_card,
    has_same_subject,
    set_lines_and_reprice,
    withdraw_obsolete_action,
)
from bot.services.cards import create_card
from bot.services.corrected_requests import (
    build_action_request,
    corrects_irreplaceable_action,
    find_repeated_card,
    list_contradicted_cards,
    list_replaced_cards,
)
from bot.services.follow_ups import flag_cards, list_cards_with_message
from bot.services.handoff import acknowledge_hand_off, hand_off_ticket
from bot.services.relay import promote_queued_messages
from bot.services.turn_queue import enqueue_action_update
from bot.telegram.formatting import join_paragraphs
from bot.views.customer_action import (
    render_offer,
    render_offer_keyboard,
    render_offer_preface,
    render_progress,
    render_rejection,
    render_team_keyboard,
    summarize_offer,
)
from bot.views.passage import format_policy
from graph.contradictions import ActionRequest
from graph.domain.action import get_next_action_state
from graph.domain.approval import RejectionReason
from graph.domain.intent import LOSS_DETAILS, Intent
from graph.domain.order import ActionKind, Order
from graph.domain.order_lines import OrderLine, get_item_indexes
from graph.state import ActionOffer, Prompt
from storage.repositories import actions
from storage.schema import Action, Card

INTENTS_BY_ACTION_KIND: dict[ActionKind, Intent] = {
    "refund": "refund",
    "cancel": "cancel",
    "exchange": "change_order",
    "address": "change_order",
    "change": "change_order",
}


def send_offer(unit_of_work: UnitOfWork, prompt: Prompt, offer: ActionOffer, *, is_edited: bool) -> str:
    """Ask the customer to confirm `offer`, or tell them why there is nothing to confirm. Return its summary.

    `is_edited` says that the request comes from the edit of a message.
    """
    messages = prompt.request["messages"]
    card = _find_card_with_address(unit_of_work, offer.order, prompt.request["new_address"])
    if card := card or find_repeated_card(unit_of_work, offer, "\n".join(messages)):
        return _report_no_offer(unit_of_work, render_progress(unit_of_work, card))
    action = _find_same_offer(unit_of_work, prompt, offer)
    request = ActionRequest(offer.kind, offer.order, action.lines if action else offer.lines, messages)
    replaced_cards = list_replaced_cards(unit_of_work, request)
    if corrects_irreplaceable_action(unit_of_work, request, replaced_cards):
        return _pass_on_correction(unit_of_work, offer.order)
    if reason := find_action_rejection_reason(unit_of_work, offer.kind, offer.order, request.lines, replaced_cards):
        return _reject_offer(unit_of_work, offer.kind, offer.order, request.lines, reason)
    is_repeated = action is not None and prompt.is_repeated and prompt.request["is_prompt_current"]
    is_repeated |= prompt.is_reminder
    if action is None:
        unit_of_work.conversation.drop_offers()
        action = create_action(unit_of_work, offer.kind, offer.order, "offered", offer.lines)
    action.detail, action.new_address = prompt.request["detail"], prompt.request["new_address"] or None
    action.policy = format_policy(offer.policy) if offer.policy else None
    action.request_messages = messages
    action.exchange_options = offer.exchange_options
    if action.kind == "address":  # a retracted address must not be applied while the new one awaits confirmation
        for earlier_action in _withdraw_earlier_addresses(unit_of_work, action):
            notice = unit_of_work.customer_translator("customer.address_withdrawn", address=earlier_action.new_address)
            send_customer_text(unit_of_work, notice)
    if is_edited:
        _withdraw_edited_request(unit_of_work, action)
    is_picking = offer.are_lines_unclear or (bool(offer.lines) and not action.lines)
    _flag_contradicted_cards(unit_of_work, request)
    replaced_cards = [card for card in replaced_cards if card.action_state == "proposed"]  # an edit may withdraw one
    body = join_paragraphs(
        render_offer_preface(unit_of_work, prompt, action),
        render_offer(unit_of_work, action, replaced_cards, is_picking=is_picking, is_repeated=is_repeated),
    )
    markup = render_offer_keyboard(unit_of_work, action, is_picking=is_picking)
    send_to_customer(unit_of_work, TextMessage(body=body, markup=markup))
    summary = summarize_offer(unit_of_work, action, is_picking=is_picking)
    unit_of_work.conversation.record_message("bot", summary)
    return summary


def submit_offer(unit_of_work: UnitOfWork, action: Action, current_order: Order) -> None:
    """Put the confirmed `action` on a card, priced from `current_order`, and tell the customer."""
    action.order_snapshot = apply_other_actions(unit_of_work, current_order, action)
    set_lines_and_reprice(action, action.lines)
    request = build_action_request(action)
    replaced_cards = list_replaced_cards(unit_of_work, request)
    if corrects_irreplaceable_action(unit_of_work, request, replaced_cards):  # an operator acted after the offer
        _pass_on_correction(unit_of_work, current_order)
        return
    rejection_reason = find_action_rejection_reason(
        unit_of_work, action.kind, current_order, action.lines, replaced_cards
    )
    if rejection_reason or (action.kind == "refund" and action.amount == 0):
        _reject_offer(unit_of_work, action.kind, current_order, action.lines, rejection_reason or "refunded")
        return

    action.state = get_next_action_state(action.state, "customer_confirmed")
    if action.kind == "address":  # an earlier one may have been marked as not done since the offer
        _withdraw_earlier_addresses(unit_of_work, action)
    for replaced_card in replaced_cards:
        _replace_corrected_action(unit_of_work, replaced_card, action)
    _flag_contradicted_cards(unit_of_work, request)  # the customer may have picked other items since the offer
    if card := _find_evidence_card(unit_of_work, action):
        unit_of_work.conversation.ticket.unanswered_at = None  # deciding on the action answers that card
    else:
        card = create_card(unit_of_work, "approval", INTENTS_BY_ACTION_KIND[action.kind], action.request_messages)
    attach_action(card, action)
    promote_queued_messages(unit_of_work)  # operators must see a photo of the damage before they can approve
    hand_off_ticket(unit_of_work, card)
    is_replacement = action.kind == "exchange" and action.detail in LOSS_DETAILS
    text_key = "replacement" if is_replacement else action.kind
    notice = unit_of_work.customer_translator(f"customer.requested.{text_key}", number=action.order_number)
    acknowledge_hand_off(unit_of_work, notice)
    enqueue_action_update(unit_of_work, "confirmed")


def _reject_offer(
    unit_of_work: UnitOfWork, kind: ActionKind, order: Order, lines: Sequence[OrderLine], reason: RejectionReason
) -> str:
    """Tell the customer why there is no new action of `kind` on `lines` of `order`, and return that text."""
    card = find_duplicate_card(unit_of_work, kind, order, lines)
    text = render_progress(unit_of_work, card) if card else render_rejection(unit_of_work, order, reason)
    return _report_no_offer(unit_of_work, text)


def _pass_on_correction(unit_of_work: UnitOfWork, order: Order) -> str:
    """Leave to operators a correction that cannot replace its action, because a new action would add to that one."""
    text = unit_of_work.customer_translator("customer.correction_passed_on", number=order.number)
    return _report_no_offer(unit_of_work, text)


def _report_no_offer(unit_of_work: UnitOfWork, text: str) -> str:
    """Send and return `text` in place of an offer, and drop the request."""
    unit_of_work.conversation.drop_offers()
    send_customer_text(unit_of_work, text, render_team_keyboard(unit_of_work))
    enqueue_action_update(unit_of_work, "dropped")
    return text


def _find_card_with_address(unit_of_work: UnitOfWork, order: Order, address: str) -> Card | None:
    """Return the card of the latest active address change of `order`, if that change is to `address`."""
    for card in reversed(unit_of_work.conversation.list_action_cards()):
        if card.actions[-1].kind == "address" and card.actions[-1].order_key.matches_order(order):
            return card if card.actions[-1].new_address == address else None
    return None


def _withdraw_earlier_addresses(unit_of_work: UnitOfWork, action: Action) -> list[Action]:
    """Withdraw and return the undecided address changes that `action` corrects, and flag the approved ones."""
    earlier_actions = []
    for card in unit_of_work.conversation.list_action_cards():
        if (card.actions[-1].kind, card.actions[-1].order_key) != ("address", action.order_key):
            continue
        if card.action_state == "proposed":
            withdraw_obsolete_action(unit_of_work, card, "card.note.superseded")
            earlier_actions.append(card.actions[-1])
        else:
            flag_cards(unit_of_work, [card])
    return earlier_actions


def _flag_contradicted_cards(unit_of_work: UnitOfWork, request: ActionRequest) -> None:
    cards = list_contradicted_cards(unit_of_work, request)
    flag_cards(unit_of_work, [card for card in cards if not card.actions[-1].request_change])


def _replace_corrected_action(unit_of_work: UnitOfWork, card: Card, action: Action) -> None:
    """Withdraw the action of `card`. Its correction `action` keeps its report of damage or loss, unless it has one."""
    earlier_action = card.actions[-1]
    has_same_item = get_item_indexes(earlier_action.lines) & get_item_indexes(action.lines)
    if has_same_item and earlier_action.detail in LOSS_DETAILS and action.detail not in LOSS_DETAILS:
        action.detail = earlier_action.detail
    withdraw_obsolete_action(unit_of_work, card, "card.note.corrected")


def _withdraw_edited_request(unit_of_work: UnitOfWork, action: Action) -> None:
    """Withdraw the undecided action whose message was edited into a request for the different `action`.

    If that message made several requests, it is not known which of them was edited, and their cards stay flagged.
    """
    cards = list_cards_with_message(unit_of_work, action.request_messages)
    if len(cards) != 1 or cards[0].action_state != "proposed":
        return
    earlier_action, translator = cards[0].actions[-1], unit_of_work.customer_translator
    if earlier_action.request_change and not (earlier_action.decided_at or has_same_subject(action, earlier_action)):
        withdraw_obsolete_action(unit_of_work, cards[0], "card.note.edited")
        request = translator(f"customer.request.{earlier_action.kind}")
        notice = translator("customer.edit_withdrawn", request=request, number=earlier_action.order_number)
        send_customer_text(unit_of_work, notice)


def _find_same_offer(unit_of_work: UnitOfWork, prompt: Prompt, offer: ActionOffer) -> Action | None:
    """Return the open offer if `offer` repeats it, so that the buttons of both messages work."""
    for action in actions.list_offers(unit_of_work.transaction, unit_of_work.conversation.ticket):
        is_same_request = (action.kind, action.new_address or "") == (offer.kind, prompt.request["new_address"])
        has_same_lines = offer.lines == action.lines or prompt.request["messages"] == action.request_messages
        if is_same_request and has_same_lines and action.order_key.matches_order(offer.order):
            return action
    return None


def _find_evidence_card(unit_of_work: UnitOfWork, action: Action) -> Card | None:
    """Return the ticket's only card if it reports a problem with the order of `action` or shows a photo of it."""
    ticket_cards = unit_of_work.conversation.list_cards()
    if len(ticket_cards) != 1 or not unit_of_work.conversation.is_handed_off:
        return None
    card = ticket_cards[0]
    is_about_order = [order.number for order in card.orders] == [action.order_number]
    return card if is_about_order and card.reason in ("problem", "attachment") and not card.actions else None
