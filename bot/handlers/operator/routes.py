"""The operators' commands, callbacks and events."""

from bot.core.events import CallbackReceived, Event, ExecuteAction, GenerateDraft, OperatorMessageReceived
from bot.core.handler_context import HandlerContext, wrap_in_transaction
from bot.handlers.base import CallbackRoute, CommandRoute, EventHandler
from bot.handlers.operator import (
    approvals,
    drafts,
    messages,
    notes,
    order_search,
    orders,
    queue,
    refund_amount,
    saved_replies,
    tickets,
)
from bot.handlers.operator.card_routes import create_card_route, create_decision_route, reject_stale
from bot.telegram.callbacks import CONFIRM_OWNERSHIP, DraftCallback


async def _send_current_draft(context: HandlerContext, event: CallbackReceived, callback: DraftCallback) -> str | None:
    await drafts.drop_outdated_draft(context, callback.card_id)
    return await create_card_route(drafts.send_draft).handler(context, event, callback)


COMMANDS = (
    CommandRoute("queue", "operator", wrap_in_transaction(queue.handle_queue_command)),
    CommandRoute("take", "ticket", wrap_in_transaction(tickets.handle_take_command), opens_ticket=True),
    CommandRoute("close", "ticket", wrap_in_transaction(tickets.handle_close_command)),
    CommandRoute("note", "ticket", wrap_in_transaction(notes.handle_note_command)),
    CommandRoute("suggest", "ticket", wrap_in_transaction(drafts.handle_suggest_command)),
    CommandRoute("r", "operator", wrap_in_transaction(saved_replies.handle_send_command), opens_ticket=True),
    CommandRoute("order", "operator", order_search.handle_order_command),
    CommandRoute("refund", "ticket", orders.handle_action_command, opens_ticket=True),
    CommandRoute("cancel", "ticket", orders.handle_action_command, opens_ticket=True),
    CommandRoute("amount", "ticket", wrap_in_transaction(refund_amount.handle_amount_command)),
    CommandRoute("save", "operator", wrap_in_transaction(saved_replies.handle_save_command)),
    CommandRoute("unsave", "operator", wrap_in_transaction(saved_replies.handle_unsave_command)),
    CommandRoute("ban", "ticket", wrap_in_transaction(tickets.handle_ban_command)),
    CommandRoute("unban", "ticket", wrap_in_transaction(tickets.handle_unban_command)),
)

CALLBACKS = {
    "approve": create_decision_route(approvals.approve_action, "operator_approved", moves_money=True),
    "retry": create_decision_route(approvals.retry_payment, "operator_retried", moves_money=True),
    "amount": create_card_route(refund_amount.prompt_for_amount),
    "same_amount": create_card_route(refund_amount.cancel_amount_prompt),
    "decline": create_decision_route(approvals.decline_action, "operator_declined"),
    "withdraw": create_decision_route(approvals.accept_withdrawal, "operator_accepted_withdrawal"),
    "await_parcel": create_decision_route(approvals.request_parcel, "parcel_requested"),
    "no_refund": create_decision_route(approvals.skip_refund, "operator_withdrew"),
    "take_over": create_decision_route(approvals.take_over_action, "operator_took_over"),
    "done": create_decision_route(approvals.mark_action_done, "operator_marked_done"),
    "undo": create_decision_route(approvals.mark_action_not_done, "operator_marked_not_done"),
    CONFIRM_OWNERSHIP: create_card_route(reject_stale(orders.confirm_ownership)),
    "send": CallbackRoute("operator", _send_current_draft),
    "redraft": create_card_route(drafts.request_new_draft),
    "take": create_card_route(tickets.handle_take_button),
    "close": create_card_route(tickets.handle_close_button),
}

EVENTS: dict[type[Event], EventHandler] = {
    OperatorMessageReceived: messages.handle_operator_message,
    GenerateDraft: drafts.handle_generate_draft,
    ExecuteAction: approvals.handle_execute_action,
}
