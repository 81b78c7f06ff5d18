"""Executes an approved action: reads the order again, commits the state "paying", and only then calls the shop."""

import asyncio
from functools import partial

from bot.core.dependencies import Dependencies
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_customer_text, send_desk_text
from bot.core.restocking import select_unsellable_lines
from bot.core.unit_of_work import UnitOfWork
from bot.services.actions import apply_action_event, apply_other_actions, fit_action_to_order
from bot.services.order_reader import fetch_order
from graph.domain.action import ActionEvent, derive_refund_key
from graph.domain.approval import (
    DecisionField,
    find_changed_fields,
    is_refund_recorded,
    is_safe_to_repeat,
)
from graph.domain.order import Order
from graph.domain.order_lines import OrderLine
from graph.errors import UnavailableError
from storage.orders.source import RefusedError, UnknownOutcomeError, UnsupportedActionError
from storage.repositories import actions
from storage.schema import Action, Card, generate_idempotency_key

SHOP_WRITE_TIMEOUT = 90  # covers the write and the reads around it


async def execute_action(context: HandlerContext, card_id: int) -> None:
    """Execute the action of the card `card_id`, if it is in the state "approved" or "paying".

    An action is already "paying" after a crash or an operator's retry, and its call is then repeated with the same
    idempotency key. The order is read first in either case.
    """
    card = await context.run_transaction(lambda unit_of_work: unit_of_work.conversation.find_card(card_id))
    if card is None or card.action_state not in ("approved", "paying"):
        return
    shop_order = await fetch_order(context.dependencies.order_source, card.actions[-1].order_number)
    check_order = _start_execution if card.action_state == "approved" else _resume_execution

    def prepare_call(unit_of_work: UnitOfWork) -> tuple[Action, list[OrderLine]] | None:
        card = check_order(unit_of_work, card_id=card_id, shop_order=shop_order)
        if card is None or card.action_state != "paying":
            return None
        return card.actions[-1], select_unsellable_lines(unit_of_work, card.actions[-1])

    if call_arguments := await context.run_transaction(prepare_call):
        shop_error = await _call_shop(context.dependencies, *call_arguments)
        await context.complete_entry(partial(_record_outcome, card_id=card_id, shop_error=shop_error))


def _start_execution(unit_of_work: UnitOfWork, *, card_id: int, shop_order: Order | None) -> Card | None:
    """Check the approval against `shop_order`. If it still holds, move the action to "paying" or "task"."""
    card, translator = unit_of_work.conversation.find_card(card_id), unit_of_work.desk_translator
    if card is None or card.action_state != "approved":
        return card
    action = card.actions[-1]
    if shop_order is None:
        _report_failure(unit_of_work, card, "precondition_failed", translator("card.note.unread"))
    elif not action.order_key.matches_order(shop_order):
        _report_failure(unit_of_work, card, "became_impossible", translator("card.note.other_order"))
    elif actions.has_unsettled_payment(unit_of_work.transaction, action.order_number):
        _report_failure(unit_of_work, card, "precondition_failed", translator("card.note.busy"))
    else:
        order = apply_other_actions(unit_of_work, shop_order, action)
        changed_fields = find_changed_fields(action.kind, action.lines, action.amount, action.order_snapshot, order)
        if changed_fields and _has_earlier_call_succeeded(unit_of_work, action, order):
            apply_action_event(unit_of_work, card, "payment_started")
            return _resume_execution(unit_of_work, card_id=card_id, shop_order=shop_order)
        card.orders = [order]
        if changed_fields:
            _report_order_change(unit_of_work, card, order, changed_fields)
            return card
        action.order_snapshot = order
        if _can_shop_execute(unit_of_work.dependencies, action):
            apply_action_event(unit_of_work, card, "payment_started")
        else:
            _assign_task(unit_of_work, card)
    return card


def _resume_execution(unit_of_work: UnitOfWork, *, card_id: int, shop_order: Order | None) -> Card | None:
    """Leave the action "paying" only if `shop_order` shows that repeating its call cannot act a second time."""
    card, translator = unit_of_work.conversation.find_card(card_id), unit_of_work.desk_translator
    if card is None or card.action_state != "paying":
        return card
    action = card.actions[-1]
    action.is_outcome_uncertain = True
    if shop_order is None or not action.order_key.matches_order(shop_order):
        _report_failure(unit_of_work, card, "outcome_unclear", translator("card.note.retry_unread"))
        return card
    record, order = actions.build_action_record(action), apply_other_actions(unit_of_work, shop_order, action)
    refunds_on_cancel = unit_of_work.dependencies.order_source.refunds_on_cancel
    if is_safe_to_repeat(record, action.order_snapshot, order, refunds_on_cancel=refunds_on_cancel):
        return card
    if is_refund_recorded(record, action.order_snapshot, order):
        apply_action_event(unit_of_work, card, "shop_confirmed", translator("card.note.refund_recorded"))
    else:
        card.orders = [order]
        _report_failure(unit_of_work, card, "outcome_unclear", translator("card.note.retry_changed"))
    return card


def _has_earlier_call_succeeded(unit_of_work: UnitOfWork, action: Action, changed_order: Order) -> bool:
    """Return True if `changed_order` shows the effect of a call for `action` that an operator marked as not done."""
    if not action.is_outcome_uncertain or action.is_restored:
        return False
    record = actions.build_action_record(action)
    # Another card may have refunded an equal amount since the approval.
    approved_order = apply_other_actions(unit_of_work, action.order_snapshot, action)
    refunds_on_cancel = unit_of_work.dependencies.order_source.refunds_on_cancel
    return is_refund_recorded(record, approved_order, changed_order) or is_safe_to_repeat(
        record, action.order_snapshot, changed_order, refunds_on_cancel=refunds_on_cancel
    )


def _can_shop_execute(dependencies: Dependencies, action: Action) -> bool:
    if action.kind == "refund":
        return bool(action.amount) and not action.order_snapshot.is_paid_offline and dependencies.can_execute("refund")
    return (action.kind == "cancel" or action.kind == "address") and dependencies.can_execute(action.kind)


def _assign_task(unit_of_work: UnitOfWork, card: Card, note: str | None = None) -> None:
    action = card.actions[-1]
    notice = unit_of_work.customer_translator(f"customer.approved.{action.kind}", number=action.order_number)
    send_customer_text(unit_of_work, notice)
    apply_action_event(unit_of_work, card, "task_assigned", note)


async def _call_shop(dependencies: Dependencies, action: Action, unsellable_lines: list[OrderLine]) -> Exception | None:
    """Send `action` to the shop. Return the error, or None if the shop confirmed it."""
    order, order_source, key = action.order_snapshot, dependencies.order_source, action.idempotency_key
    reason = dependencies.desk_translator("desk.shop_reason", ticket=action.ticket_id)
    try:
        async with asyncio.timeout(SHOP_WRITE_TIMEOUT):
            if action.kind == "refund" and action.amount:
                key = derive_refund_key(key, action.amount)
                await order_source.refund_order(
                    order, action.amount, reason, key, lines=action.lines, unsellable_lines=unsellable_lines
                )
            elif action.kind == "address" and action.new_address:
                await order_source.change_address(order, action.new_address, reason, key)
            elif action.kind == "cancel":
                await order_source.cancel_order(order, reason, key)
            else:
                raise ValueError(f"action_id={action.id} of kind={action.kind!r} cannot be sent to the shop.")
    except (RefusedError, UnknownOutcomeError, UnavailableError, TimeoutError) as error:
        return error
    return None


def _record_outcome(unit_of_work: UnitOfWork, *, card_id: int, shop_error: Exception | None) -> None:
    card, translator = unit_of_work.conversation.find_card(card_id), unit_of_work.desk_translator
    if card is None or card.action_state != "paying":
        return
    action = card.actions[-1]
    reason = str(shop_error or "") or translator("card.note.no_answer")
    if shop_error is None:
        apply_action_event(unit_of_work, card, "shop_confirmed")
    # A refusal proves that nothing was paid only if no earlier call with this key may have succeeded.
    elif not isinstance(shop_error, RefusedError) or action.is_outcome_uncertain:
        action.is_outcome_uncertain = True
        apply_action_event(unit_of_work, card, "outcome_unclear", translator("card.note.unknown"))
        send_desk_text(unit_of_work, translator("desk.no_clear_answer", reason=reason))
    elif isinstance(shop_error, UnsupportedActionError):
        _assign_task(unit_of_work, card, translator("card.note.unsupported", reason=reason))
    else:
        action.idempotency_key = generate_idempotency_key()  # the shop would replay the refusal for the old key
        _report_failure(unit_of_work, card, "shop_refused", translator("card.note.refused", reason=reason))


def _report_order_change(
    unit_of_work: UnitOfWork, card: Card, order: Order, changed_fields: list[DecisionField]
) -> None:
    """Fit the action of `card` to the changed `order`. It needs a new approval, or is withdrawn if nothing is left."""
    translator, action = unit_of_work.desk_translator, card.actions[-1]
    field_names = ", ".join(translator(f"card.field.{name}") for name in changed_fields)
    event: ActionEvent = "precondition_failed" if fit_action_to_order(action, order) else "became_impossible"
    may_be_paid = action.is_outcome_uncertain and "refunded" in changed_fields
    note = translator("card.note.changed_after_call" if may_be_paid else "card.note.changed", fields=field_names)
    _report_failure(unit_of_work, card, event, note)


def _report_failure(unit_of_work: UnitOfWork, card: Card, event: ActionEvent, note: str) -> None:
    if event == "became_impossible":  # the customer has not been told, so the ticket must not close by itself
        ticket = unit_of_work.conversation.ticket
        ticket.unanswered_at = ticket.unanswered_at or card.created_at
    apply_action_event(unit_of_work, card, event, note)
    send_desk_text(unit_of_work, note)  # Telegram does not notify operators of the edit to the card
