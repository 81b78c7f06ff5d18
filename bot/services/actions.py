"""Creates actions, and applies their state transitions to the card, the ticket and the customer's chat."""

from collections.abc import Sequence
from decimal import Decimal

from bot.core.messaging import send_customer_text
from bot.core.unit_of_work import UnitOfWork
from bot.services.card_drafts import discard_unsent_draft
from bot.services.cards import publish_card
from bot.services.closing import can_finish_hand_off
from bot.services.operator_responses import record_operator_response
from bot.services.turn_queue import enqueue_action_update
from bot.views.customer import render_rating_keyboard
from bot.views.customer_action import render_completion
from graph.domain.action import (
    OPEN_ACTION_STATES,
    UNDECIDED_ACTION_STATES,
    ActionEvent,
    ActionState,
    get_next_action_state,
)
from graph.domain.approval import RejectionReason, find_rejection_reason, limit_lines
from graph.domain.intent import LOSS_DETAILS
from graph.domain.order import ActionKind, Order
from graph.domain.order_history import apply_possibly_executed_actions
from graph.domain.order_key import OrderKey
from graph.domain.order_lines import OrderLine, covers_whole_order, get_item_indexes, list_remaining_lines
from graph.domain.refunds import calculate_refund_amount, get_refundable_amount
from graph.loss_reports import find_loss_report
from storage.repositories import actions
from storage.schema import Action, Card


def apply_other_actions(unit_of_work: UnitOfWork, order: Order, action: Action | None = None) -> Order:
    """Return `order` with the effect of every action on it, apart from `action`, that may have been executed."""
    records = actions.list_order_records(unit_of_work.transaction, order, action)
    return apply_possibly_executed_actions(order, records).model_copy(update={"requests": ()})


def find_action_rejection_reason(
    unit_of_work: UnitOfWork,
    kind: ActionKind,
    order: Order,
    lines: Sequence[OrderLine] = (),
    replaced_cards: Sequence[Card] = (),
) -> RejectionReason | None:
    """Return why no new action of `kind` should be made on `lines` of `order`, or None if one can be.

    The new action is no duplicate of `replaced_cards`.
    """
    if find_duplicate_card(unit_of_work, kind, order, lines) not in (None, *replaced_cards):
        return "requested"
    return find_rejection_reason(kind, apply_other_actions(unit_of_work, order))


def find_duplicate_card(
    unit_of_work: UnitOfWork, kind: ActionKind, order: Order, lines: Sequence[OrderLine] = ()
) -> Card | None:
    """Return the card whose active action of `kind` already covers `lines` of `order`, by default all of it.

    Another customer's request does not count, because its outcome is not reported to this one.
    """
    for card in unit_of_work.conversation.list_action_cards():
        action = card.actions[-1]
        if action.kind == kind and action.order_key.matches_order(order) and _covers_lines(action, lines):
            return card
    return None


def create_action(
    unit_of_work: UnitOfWork,
    kind: ActionKind,
    order: Order,
    state: ActionState,
    lines: Sequence[OrderLine] | None = None,
) -> Action:
    """Add an action on `order` to the open ticket. For a refund, `lines` default to all that is not refunded."""
    order = apply_other_actions(unit_of_work, order)
    if lines is None:
        lines = list_remaining_lines(order) if kind == "refund" else []
    action = Action(
        ticket_id=unit_of_work.conversation.ticket.id,
        created_at=unit_of_work.now,
        kind=kind,
        state=state,
        order_number=order.number,
        order_key=OrderKey.from_order(order),
        order_snapshot=order,
    )
    set_lines_and_reprice(action, lines)
    actions.add_action(unit_of_work.transaction, action)
    return action


def set_lines_and_reprice(action: Action, lines: Sequence[OrderLine]) -> None:
    """Make `action` cover those of `lines` that its order still has, and price it from the record."""
    order = action.order_snapshot
    action.lines = limit_lines(lines, order)
    if action.kind == "refund" and lines and not action.lines:
        action.amount = Decimal(0)  # all the chosen items are refunded, which must not read as "the whole order"
    else:
        action.amount = calculate_refund_amount(order, action.lines) if action.kind in ("refund", "cancel") else None


def fit_action_to_order(action: Action, order: Order) -> bool:
    """Reprice `action` for `order`, which replaces its `order_snapshot`. Return False if nothing is left to do."""
    previous_amount, previous_lines = action.amount, action.lines
    is_entered_amount = previous_amount != calculate_refund_amount(action.order_snapshot, previous_lines)
    action.order_snapshot = order
    set_lines_and_reprice(action, previous_lines)
    if action.kind == "refund" and previous_amount is not None and action.amount is not None:
        # An operator's amount for the same items holds even above their price, as far as the order covers it.
        limit = get_refundable_amount(order) if is_entered_amount and action.lines == previous_lines else action.amount
        action.amount = previous_amount if limit is None else min(previous_amount, limit)
    is_empty_refund = action.kind == "refund" and action.amount == 0
    return not (is_empty_refund or find_rejection_reason(action.kind, action.order_snapshot))


def set_refund_amount(action: Action, amount: Decimal) -> None:
    """Replace the amount of the refund `action` with an operator's."""
    order = action.order_snapshot
    # Less than the whole for the whole order is compensation, and no item comes back, unless a parcel is awaited.
    is_compensation = amount != get_refundable_amount(order) and covers_whole_order(action.lines, order)
    if is_compensation and action.state != "awaiting_parcel":
        action.lines = []
    action.amount = amount


def attach_action(card: Card, action: Action) -> None:
    """Make `card` render `action`, which an operator is to decide on."""
    card.actions.append(action)
    card.orders, card.unverified_orders = [action.order_snapshot], []
    card.policy = action.policy or card.policy
    card.revision += 1


def apply_action_event(unit_of_work: UnitOfWork, card: Card, event: ActionEvent, note: str | None = None) -> None:
    """Move the action of `card` to its state after `event`, and publish the card with `note`."""
    conversation, action = unit_of_work.conversation, card.actions[-1]
    action.state = get_next_action_state(action.state, event)
    card.note, card.awaits_amount = note, False
    card.revision += 1
    if action.state == "done" and action.kind == "cancel":
        _add_refund_for_cancellation(unit_of_work, card, is_refunded_by_shop=event == "shop_confirmed")
    if action.state == "done":
        _update_other_cards(unit_of_work, card, action.order_snapshot)

    if card.action_state in OPEN_ACTION_STATES:
        conversation.apply_transition("review_needed")  # a return whose parcel has arrived is with operators again
        conversation.ticket.waiting_since = conversation.ticket.waiting_since or unit_of_work.now
    else:
        discard_unsent_draft(card)  # it was written for an undecided request
        if action.state == "declined":
            conversation.apply_transition("operator_needed")
        if not conversation.has_open_action():
            conversation.apply_transition("review_ended")
        if action.state not in ("withdrawn", "taken_over"):
            record_operator_response(unit_of_work, card)
    if action.state == "done":
        # The ticket is about to close by itself, so this is the moment to ask for a rating.
        text, markup = render_completion(unit_of_work, card, action), None
        if can_finish_hand_off(unit_of_work) and not conversation.ticket.awaits_clarification:
            text = f"{text}\n\n{unit_of_work.customer_translator('customer.rate')}"
            markup = render_rating_keyboard(unit_of_work)
        send_customer_text(unit_of_work, text, markup)

    if card.action_state not in (*OPEN_ACTION_STATES, "declined") and can_finish_hand_off(unit_of_work):
        enqueue_action_update(unit_of_work, "decided")
        if card is conversation.list_cards()[-1]:
            return  # that turn publishes the latest card, and the desk's rate limit is spared an edit
    if card.action_state not in ("approved", "paying"):  # a toast reports these, and the next state follows at once
        publish_card(unit_of_work, card)


def withdraw_obsolete_action(unit_of_work: UnitOfWork, card: Card, note_key: str) -> None:
    """Withdraw the action of `card`, which another has made obsolete, and show the text `note_key` on the card."""
    action = card.actions[-1]
    action.state = get_next_action_state(action.state, "became_impossible")
    card.note, card.awaits_amount = unit_of_work.desk_translator(note_key), False
    card.revision += 1
    discard_unsent_draft(card)
    publish_card(unit_of_work, card)


def attach_reported_loss(unit_of_work: UnitOfWork, action: Action) -> None:
    """Give an operator's refund `action` the damage or loss that the customer has reported of its goods."""
    messages = unit_of_work.conversation.list_recent_messages()
    texts = [message.text for message in messages if message.author == "customer"]
    item_indexes = get_item_indexes(action.lines)
    if report := find_loss_report(texts, action.order_snapshot, item_indexes, discussed_text_count=len(texts)):
        action.detail = report.detail


def replace_taken_over_actions(unit_of_work: UnitOfWork, action: Action) -> None:
    """Make the new `action` stand for each taken-over one of its kind on the same order and items."""
    for card in unit_of_work.conversation.list_action_cards(["taken_over"]):
        previous_action = card.actions[-1]
        if not has_same_subject(action, previous_action):
            continue
        # It takes on the customer's request, and any promise that was made about it.
        action.request_messages = [*action.request_messages, *card.actions[0].request_messages]
        action.decided_at = action.decided_at or card.actions[0].decided_at
        action.request_change = action.request_change or previous_action.request_change
        if previous_action.detail in LOSS_DETAILS:  # such goods are not restocked
            action.detail = previous_action.detail
        if previous_action.is_outcome_uncertain:  # with the same key, the shop does not pay it again
            action.idempotency_key = previous_action.idempotency_key
            action.is_outcome_uncertain, action.is_restored = True, previous_action.is_restored
        withdraw_obsolete_action(unit_of_work, card, "card.note.replaced")


def has_same_subject(action: Action, other_action: Action) -> bool:
    """Return True if both actions have one kind and order, and are not about different items."""
    item_indexes = {line.item_index for line in action.lines}
    other_indexes = {line.item_index for line in other_action.lines}
    is_about_other_items = item_indexes and other_indexes and item_indexes.isdisjoint(other_indexes)
    return not is_about_other_items and (action.kind, action.order_key) == (other_action.kind, other_action.order_key)


def _update_other_cards(unit_of_work: UnitOfWork, completed_card: Card, order: Order) -> None:
    """Show the action of `completed_card` on the other undecided cards of `order`, so that their approvals hold."""
    for card in unit_of_work.conversation.list_action_cards((*UNDECIDED_ACTION_STATES, "taken_over")):
        action = card.actions[-1]
        # The snapshot of an uncertain action is the only way to tell later whether its call took effect.
        if card is completed_card or action.is_outcome_uncertain or not action.order_key.matches_order(order):
            continue
        # `order` may include this action itself, if it was a task when `completed_card` was approved.
        card.orders = [apply_other_actions(unit_of_work, action.order_snapshot, action)]
        if fit_action_to_order(action, card.orders[0]):
            card.revision += 1
            publish_card(unit_of_work, card)
        else:
            note_name = "order_cancelled" if action.order_snapshot.status == "cancelled" else "order_refunded"
            withdraw_obsolete_action(unit_of_work, card, f"card.note.{note_name}")


def _add_refund_for_cancellation(unit_of_work: UnitOfWork, card: Card, *, is_refunded_by_shop: bool) -> None:
    """Leave a refund on `card`, unless its cancellation returned the money or there is none to return."""
    order = card.actions[-1].order_snapshot
    if is_refunded_by_shop and unit_of_work.dependencies.order_source.refunds_on_cancel and not order.is_paid_offline:
        return
    if not find_action_rejection_reason(unit_of_work, "refund", order):
        attach_action(card, create_action(unit_of_work, "refund", order, "proposed"))


def _covers_lines(action: Action, lines: Sequence[OrderLine]) -> bool:
    """Return True if `action` rules out another of its kind on `lines`: it has every unit of their items."""
    if action.kind in ("address", "change"):
        return False  # a second request corrects or adds to the first
    order = action.order_snapshot
    covered_lines = {(line.find_item_index(order), line.quantity) for line in action.lines}
    item_indexes = {line.find_item_index(order) for line in lines}
    requested_lines = [line for line in list_remaining_lines(order) if not lines or line.item_index in item_indexes]
    return not action.lines or covered_lines >= {(line.item_index, line.quantity) for line in requested_lines}
