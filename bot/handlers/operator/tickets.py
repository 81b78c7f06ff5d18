"""`/take`, `/close`, `/ban` and `/unban`, and the buttons that take and close a ticket."""

from bot.core.events import CallbackReceived, CommandReceived, UserInfo
from bot.core.messaging import send_customer_text, send_response
from bot.core.outgoing import ALBUM_BATCH_PREFIX, MEDIA_BATCH_PREFIX, TEXT_BATCH_KEY
from bot.core.unit_of_work import UnitOfWork
from bot.services.closing import close_or_release_ticket, close_ticket
from bot.services.relay import drop_queued_messages
from bot.services.subscriptions import end_all_subscriptions
from bot.services.takeover import assign_ticket
from bot.telegram.callbacks import CardCallback
from bot.telegram.formatting import MAX_ALERT_LENGTH
from bot.views.card_action import describe_task
from bot.views.customer import render_rating_keyboard
from bot.views.customer_action import render_unfulfilled_notice
from graph.domain.action import OPEN_ACTION_STATES
from storage.repositories import messages, outbox
from storage.schema import Card

CLOSE_WARNING_KIND = "close_warning"  # of the note that records a warning in the ticket's history


def handle_take_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    operator = command.source.user
    assign_ticket(unit_of_work, operator)
    send_response(unit_of_work, command.source, unit_of_work.desk_translator("desk.taken", who=operator.name))


def handle_take_button(unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback) -> str:
    """Assign the ticket to the operator. Unlike `/take`, the button does not replace an existing assignee."""
    if assignee := unit_of_work.conversation.ticket.assignee:
        return unit_of_work.desk_translator("desk.taken", who=assignee)
    assign_ticket(unit_of_work, event.source.user)
    return unit_of_work.desk_translator("desk.toast.taken")


def handle_close_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    send_response(unit_of_work, command.source, _try_close_ticket(unit_of_work, command.source.user))


def handle_close_button(
    unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback
) -> str | None:
    """Close the ticket like `/close`. A response that is too long for a toast is sent as a message."""
    response = _try_close_ticket(unit_of_work, event.source.user)
    if len(response) <= MAX_ALERT_LENGTH:
        return response
    send_response(unit_of_work, event.source, response)
    return None


def handle_ban_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    if unit_of_work.conversation.has_promised_action():
        send_response(unit_of_work, command.source, unit_of_work.desk_translator("desk.finish_first"))
        return
    unit_of_work.conversation.customer.is_banned = True
    end_all_subscriptions(unit_of_work)
    drop_queued_messages(unit_of_work)
    if unit_of_work.conversation.current_ticket:
        close_ticket(unit_of_work, command.source.user.name)
    send_response(unit_of_work, command.source, unit_of_work.desk_translator("desk.banned"))


def handle_unban_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    unit_of_work.conversation.customer.is_banned = False
    send_response(unit_of_work, command.source, unit_of_work.desk_translator("desk.unbanned"))


def _try_close_ticket(unit_of_work: UnitOfWork, operator: UserInfo) -> str:
    """Close the ticket and ask for a rating. Return the confirmation for `operator`, or the reason for refusing."""
    translator = unit_of_work.desk_translator
    if not unit_of_work.conversation.is_handed_off:
        return translator("desk.not_held")
    if unit_of_work.conversation.has_promised_action((*OPEN_ACTION_STATES, "taken_over")):
        return translator("desk.finish_first")
    if _has_undelivered_customer_messages(unit_of_work):
        return translator("desk.unseen")
    ticket = unit_of_work.conversation.ticket
    unfulfilled_cards = unit_of_work.conversation.list_action_cards(["proposed", "taken_over"])
    warnings = _list_close_warnings(unit_of_work, unfulfilled_cards)
    if warnings and not _is_close_repeated(unit_of_work):
        unit_of_work.conversation.record_message("note", "", CLOSE_WARNING_KIND)
        return "\n".join(warnings)
    ticket.assignee = ticket.assignee or operator.name
    for card in unfulfilled_cards:
        # The customer may not know of an action that an operator started, and its order may not be theirs.
        if card.customer_text or card.actions[-1].request_messages:
            send_customer_text(unit_of_work, render_unfulfilled_notice(unit_of_work, card.actions[-1]))
    if unit_of_work.conversation.has_awaited_parcel():
        close_or_release_ticket(unit_of_work, operator.name)
        return translator("desk.released")
    closing_text = unit_of_work.customer_translator("customer.closed")
    send_customer_text(unit_of_work, closing_text, render_rating_keyboard(unit_of_work))
    close_ticket(unit_of_work, operator.name)
    return translator("desk.closed")


def _list_close_warnings(unit_of_work: UnitOfWork, unfulfilled_cards: list[Card]) -> list[str]:
    """Return a warning for each thing that closing would drop: the actions of `unfulfilled_cards`, and a due reply."""
    conversation, translator = unit_of_work.conversation, unit_of_work.desk_translator
    ticket, warnings = conversation.ticket, []
    if unfulfilled_cards:
        tasks = "; ".join(describe_task(translator, card.actions[-1]) for card in unfulfilled_cards)
        warnings.append(translator("desk.unfulfilled", what=tasks))
    if ticket.unanswered_at and (not ticket.answered_at or ticket.unanswered_at > _get_last_card_time(unit_of_work)):
        # "Wait for the parcel" makes a reply due at the time of the decision, if no address is saved.
        return_cards = conversation.list_action_cards(["awaiting_parcel"])
        is_address_due = any(card.actions[-1].decided_at == ticket.unanswered_at for card in return_cards)
        warnings.append(translator("desk.address_not_sent" if is_address_due else "desk.unanswered"))
    return warnings


def _is_close_repeated(unit_of_work: UnitOfWork) -> bool:
    """Return True if the ticket has had no message and no card since the last warning."""
    return any(
        message.kind == CLOSE_WARNING_KIND and message.created_at >= _get_last_card_time(unit_of_work)
        for message in unit_of_work.conversation.list_recent_messages()[-1:]
    )


def _get_last_card_time(unit_of_work: UnitOfWork) -> float:
    return max((card.created_at for card in unit_of_work.conversation.list_cards()), default=0)


def _has_undelivered_customer_messages(unit_of_work: UnitOfWork) -> bool:
    """Return True if the bot or the outbox still holds messages from the customer that operators have not seen."""
    if messages.list_pending_messages(unit_of_work.transaction, unit_of_work.conversation.ticket):
        return True
    batch_keys = outbox.list_batch_keys(unit_of_work.transaction, outbox.DESK_CHAT_ALIAS, unit_of_work.partition_id)
    return any(key.startswith((TEXT_BATCH_KEY, ALBUM_BATCH_PREFIX, MEDIA_BATCH_PREFIX)) for key in batch_keys)
