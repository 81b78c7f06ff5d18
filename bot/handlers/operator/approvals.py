"""The buttons with which an operator decides on an action.

Its route calls a handler only if the action allows that transition. Each handler returns its toast, if any.
"""

from bot.core.events import CallbackReceived, ExecuteAction, UserInfo
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_customer_text, send_desk_text
from bot.core.stored_content import deserialize_content
from bot.core.unit_of_work import UnitOfWork
from bot.services import relay
from bot.services.actions import apply_action_event
from bot.services.handoff import mark_unanswered
from bot.services.operator_responses import record_operator_response
from bot.services.payments import execute_action
from bot.services.takeover import disable_bot_replies
from bot.telegram.callbacks import CardCallback
from graph.domain.approval import can_approve, is_admin_approval_required
from graph.domain.refunds import get_known_refunded_amount
from storage.repositories import saved_replies
from storage.schema import Action, Card

RETURN_ADDRESS_NAME = "return_address"


def approve_action(unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback) -> str:
    """Approve the action and enqueue its execution. Above ADMIN_APPROVAL_ABOVE, only an admin may approve."""
    translator, action = unit_of_work.desk_translator, card.actions[-1]
    if not can_approve(action.kind, action.amount, action.order_snapshot):
        return translator("desk.toast.stale")
    if refusal := _check_admin_limit(unit_of_work, action, event.source.user):
        return refusal
    _record_decision(unit_of_work, card, event.source.user)
    apply_action_event(unit_of_work, card, "operator_approved")
    unit_of_work.enqueue_event(ExecuteAction(card_id=card.id))
    return translator("desk.toast.approved")


def request_parcel(unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback) -> str:
    """Ask the customer to send the goods back, and postpone the decision until they arrive.

    The address is the saved reply RETURN_ADDRESS_NAME. Without it, operators owe the customer a reply that gives one.
    The policy is not repeated: the offer quoted it, and it may say that such goods need not be sent back.
    """
    action, translator = card.actions[-1], unit_of_work.customer_translator
    _record_decision(unit_of_work, card, event.source.user)
    address = saved_replies.find_saved_reply(unit_of_work.transaction, RETURN_ADDRESS_NAME)
    notice = translator(f"customer.send_back.{action.kind}", number=action.order_number)
    address_notice = translator("customer.send_back.address" if address else "customer.send_back.address_follows")
    send_customer_text(unit_of_work, f"{notice}\n\n{address_notice}")
    if address:
        relay.send_saved_content(unit_of_work, event.source, deserialize_content(address.content, address.text))
        unit_of_work.conversation.record_message("bot", address.text)
    else:
        mark_unanswered(unit_of_work)
        send_desk_text(unit_of_work, unit_of_work.desk_translator("desk.no_return_address", name=RETURN_ADDRESS_NAME))
    apply_action_event(unit_of_work, card, "parcel_requested")
    return unit_of_work.desk_translator("desk.toast.awaiting_parcel")


def decline_action(unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback) -> str:
    """Decline the action. The ticket stays with operators, since the customer is likely to ask why.

    The standard notice could repeat or contradict a suggestion that was sent from `card`, so it is then omitted.
    """
    action = card.actions[-1]
    _record_decision(unit_of_work, card, event.source.user)
    if card.draft_state == "sent":
        apply_action_event(unit_of_work, card, "operator_declined")
        return unit_of_work.desk_translator("desk.toast.declined_silently")
    is_further_refund = action.kind == "refund" and get_known_refunded_amount(action.order_snapshot)
    text_key = "further_refund" if is_further_refund else action.kind
    send_customer_text(
        unit_of_work, unit_of_work.customer_translator(f"customer.declined.{text_key}", number=action.order_number)
    )
    apply_action_event(unit_of_work, card, "operator_declined")
    return unit_of_work.desk_translator("desk.toast.declined")


def accept_withdrawal(unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback) -> None:
    """Withdraw the action at the customer's request. The notice of that is the operator's reply to them."""
    action, translator = card.actions[-1], unit_of_work.customer_translator
    _record_decision(unit_of_work, card, event.source.user)
    request = translator(f"customer.request.{action.kind}")
    send_customer_text(unit_of_work, translator("customer.withdrawn", request=request, number=action.order_number))
    note = unit_of_work.desk_translator("card.note.withdrawal_accepted", who=event.source.user.name)
    apply_action_event(unit_of_work, card, "operator_accepted_withdrawal", note)
    # Recorded last, so that a ticket with an unanswered message, which may be about something else, stays open.
    record_operator_response(unit_of_work)


def take_over_action(unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback) -> str:
    """Remove the approval button without notifying the customer, and leave the request to the operator."""
    unit_of_work.conversation.ticket.assignee = card.actions[-1].decided_by = event.source.user.name
    disable_bot_replies(unit_of_work)
    apply_action_event(unit_of_work, card, "operator_took_over")
    return unit_of_work.desk_translator("desk.toast.taken_over")


def skip_refund(unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback) -> None:
    """Withdraw the refund that a cancellation left, because there is no money to return."""
    _record_decision(unit_of_work, card, event.source.user)
    if (order := card.actions[-1].order_snapshot).is_paid:  # the customer was told that a refund follows
        send_customer_text(
            unit_of_work, unit_of_work.customer_translator("customer.no_refund_due", number=order.number)
        )
    apply_action_event(unit_of_work, card, "operator_withdrew")


def mark_action_done(
    unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback
) -> str | None:
    """Complete the action. One that was taken over has had no approval, so ADMIN_APPROVAL_ABOVE applies here."""
    action = card.actions[-1]
    if action.state == "taken_over" and (refusal := _check_admin_limit(unit_of_work, action, event.source.user)):
        return refusal
    _record_decision(unit_of_work, card, event.source.user)
    apply_action_event(unit_of_work, card, "operator_marked_done")
    return None


def mark_action_not_done(unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback) -> None:
    """Propose the action again. The idempotency key of each amount is kept, in case the shop did execute it."""
    action, translator = card.actions[-1], unit_of_work.customer_translator
    if action.state == "task":  # the customer was told that it is approved
        request = translator(f"customer.request.{action.kind}")
        send_customer_text(unit_of_work, translator("customer.not_done", request=request, number=action.order_number))
    note = unit_of_work.desk_translator("card.note.undone", who=event.source.user.name)
    apply_action_event(unit_of_work, card, "operator_marked_not_done", note)


def retry_payment(unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback) -> str:
    """Repeat a call to the shop whose outcome is unknown, with the same idempotency key."""
    apply_action_event(unit_of_work, card, "operator_retried")
    unit_of_work.enqueue_event(ExecuteAction(card_id=card.id))
    return unit_of_work.desk_translator("desk.toast.retrying")


async def handle_execute_action(context: HandlerContext, event: ExecuteAction) -> None:
    await execute_action(context, event.card_id)


def _check_admin_limit(unit_of_work: UnitOfWork, action: Action, operator: UserInfo) -> str | None:
    """Return the toast that refuses `operator` if only an admin may approve `action`."""
    translator, settings = unit_of_work.desk_translator, unit_of_work.dependencies.settings
    limit, order = settings.admin_approval_above, action.order_snapshot
    is_admin = operator.id in settings.admin_ids
    if limit is not None and not is_admin and is_admin_approval_required(action.kind, action.amount, order, limit):
        return translator("desk.toast.admin_only", limit=translator.format_money(limit, order.currency))
    return None


def _record_decision(unit_of_work: UnitOfWork, card: Card, operator: UserInfo) -> None:
    action = card.actions[-1]
    action.decided_by, action.decided_at = operator.name, unit_of_work.now
    ticket = unit_of_work.conversation.ticket
    ticket.assignee = ticket.assignee or operator.name
