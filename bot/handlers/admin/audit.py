"""Handles `/why` and its buttons, which show entries of the ledger."""

import re

from bot.core.events import CallbackReceived, CommandReceived, EventSource
from bot.core.messaging import send_response
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.callbacks import AuditCallback
from bot.views.audit import render_recent_turns, render_turn
from storage.repositories import ledger, tickets
from storage.repositories.erasure import ANONYMOUS_CUSTOMER_ID
from storage.schema import Ticket

TICKET_NUMBER_PATTERN = re.compile(r"[#№]? ?([0-9]{1,15})")


def handle_why_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    """Show the numbered ticket. Without a number, show this topic's customer or, elsewhere, list recent tickets."""
    source = command.source
    if match := TICKET_NUMBER_PATTERN.fullmatch(command.arguments):
        _show_numbered_ticket(unit_of_work, source, match[1])
    elif command.arguments:
        send_response(unit_of_work, source, unit_of_work.desk_translator("why.usage"))
    elif source.is_desk and unit_of_work.has_customer:
        last_turn = ledger.find_last_turn(unit_of_work.transaction, unit_of_work.partition_id)
        _show_last_turn(unit_of_work, source, last_turn.ticket_id if last_turn else 0)
    else:
        send_response(unit_of_work, source, *render_recent_turns(unit_of_work))


def show_selected_turn(unit_of_work: UnitOfWork, event: CallbackReceived, callback: AuditCallback) -> str | None:
    """Show `callback.turn_id`. A turn that the user may not view gets the same toast as an erased one."""
    source = event.source
    turn = ledger.find_turn(unit_of_work.transaction, callback.turn_id)
    ticket = tickets.find_ticket(unit_of_work.transaction, turn.ticket_id) if turn else None
    if (
        not turn
        or not ticket
        or ticket.customer_id == ANONYMOUS_CUSTOMER_ID
        or not _can_view_ticket(unit_of_work, source, ticket)
    ):
        return unit_of_work.desk_translator("why.erased")
    body, markup = render_turn(unit_of_work, source, turn)
    send_response(unit_of_work, source, body, markup, edit_in_place=bool(callback.edit_in_place))
    return None


def _show_numbered_ticket(unit_of_work: UnitOfWork, source: EventSource, ticket_number: str) -> None:
    translator = unit_of_work.desk_translator
    ticket = tickets.find_ticket(unit_of_work.transaction, int(ticket_number))
    if not _can_view_ticket(unit_of_work, source, ticket):
        send_response(unit_of_work, source, translator("why.not_here"))
    elif ticket is None:
        send_response(unit_of_work, source, translator("why.no_ticket", number=ticket_number))
    elif ticket.customer_id == ANONYMOUS_CUSTOMER_ID:
        send_response(unit_of_work, source, translator("why.erased"))
    else:
        _show_last_turn(unit_of_work, source, ticket.id)


def _show_last_turn(unit_of_work: UnitOfWork, source: EventSource, ticket_id: int) -> None:
    """Show the last turn of `ticket_id`, skipping small talk such as a closing "you're welcome" if possible."""
    if turns := ledger.list_ticket_turns(unit_of_work.transaction, ticket_id):
        last_turn = next((turn for turn in reversed(turns) if turn.reply_kind != "smalltalk"), turns[-1])
        send_response(unit_of_work, source, *render_turn(unit_of_work, source, last_turn))
    else:
        send_response(unit_of_work, source, unit_of_work.desk_translator("why.nothing"))


def _can_view_ticket(unit_of_work: UnitOfWork, source: EventSource, ticket: Ticket | None) -> bool:
    """Return True for an admin, and for an operator if `ticket` belongs to the partition's customer."""
    if source.user.id in unit_of_work.dependencies.settings.admin_ids:
        return True
    return ticket is not None and ticket.customer_id == unit_of_work.partition_id
