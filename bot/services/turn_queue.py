"""Stores input for the graph as pending messages, and enqueues the turn that reads them."""

from bot.core.events import DeleteCheckpoints, MessageContent, RunTurn
from bot.core.unit_of_work import UnitOfWork
from graph.state import ActionUpdate
from storage.schema import Author


def enqueue_turn_input(
    unit_of_work: UnitOfWork, author: Author, text: str, content: MessageContent, telegram_id: int | None = None
) -> None:
    """Record `content` as a pending message of the open ticket, and make sure that a turn will read it."""
    conversation = unit_of_work.conversation
    pending_content = content.model_dump_json(exclude_defaults=True)
    conversation.record_message(author, text, content.kind, telegram_id, pending_content, content)
    if conversation.ticket.status != "bot":  # in that status a RunTurn is already queued
        unit_of_work.enqueue_event(RunTurn(thread_id=conversation.customer.thread_id))
    conversation.apply_transition("customer_wrote")


def enqueue_action_update(unit_of_work: UnitOfWork, update: ActionUpdate) -> None:
    """Resume the graph with `update`, unless an operator has taken the conversation over."""
    if not unit_of_work.conversation.ticket.is_taken_over:
        enqueue_turn_input(unit_of_work, "note", "", MessageContent(kind=update))


def end_thread(unit_of_work: UnitOfWork) -> None:
    """Drop the graph's pending requests together with its checkpoints."""
    ticket = unit_of_work.conversation.ticket
    ticket.awaits_clarification = False
    if ticket.resume_point:
        ticket.resume_point = None
        unit_of_work.enqueue_event(DeleteCheckpoints())
