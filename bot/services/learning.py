"""Proposes lessons from operators' answers. This runs as a periodic task, so that it delays no customer."""

import time
from contextlib import suppress

from bot.core.dependencies import Dependencies
from bot.core.messaging import notify_admins
from bot.core.unit_of_work import UnitOfWork, run_unit_of_work
from bot.services.budget import check_daily_budget, record_model_spend
from bot.services.lessons import has_same_subject, has_valid_length
from bot.services.qa_pairs import QuestionAnswerPair, extract_qa_pairs
from bot.views.lessons import render_lesson
from graph.errors import UnavailableError
from graph.llm.lesson import LessonProposal, build_lesson_prompt, extract_rule_topic, is_faithful_answer
from graph.text.contacts import is_mentioned
from graph.text.redaction import redact_personal_data
from graph.trace import ModelCall
from storage.db.database import Transaction
from storage.repositories import lessons, messages, tickets
from storage.repositories.erasure import ANONYMOUS_CUSTOMER_ID
from storage.schema import Lesson, Ticket

LEARNING_DELAY = 45  # after an operator's last message, because an answer often spans several messages
RETRY_DELAY = 3600
BATCH_SIZE = 5  # tickets in each run


def schedule_learning(unit_of_work: UnitOfWork) -> None:
    """Schedule the open ticket for learning, after an operator's message. Without admins nothing is learned."""
    if unit_of_work.dependencies.settings.admin_ids:
        unit_of_work.conversation.ensure_ticket().learning_due_at = unit_of_work.now + LEARNING_DELAY


def schedule_learning_on_close(unit_of_work: UnitOfWork) -> None:
    """Schedule the closing ticket without LEARNING_DELAY, because no further message can extend an answer."""
    if unit_of_work.dependencies.settings.admin_ids and (ticket := unit_of_work.conversation.ticket).answered_at:
        ticket.learning_due_at = unit_of_work.now


async def propose_lessons(dependencies: Dependencies) -> None:
    """Periodic task: propose lessons to the admins from the tickets whose `learning_due_at` has passed."""
    due_tickets = await dependencies.database.run_short_read(
        lambda transaction: tickets.list_tickets_due_for_learning(transaction, time.time(), BATCH_SIZE)
    )
    for ticket in due_tickets:
        await _learn_from_ticket(dependencies, ticket)


async def _learn_from_ticket(dependencies: Dependencies, ticket_snapshot: Ticket) -> None:
    # The ticket is rescheduled before it is processed, so that a failure or a crash on it blocks no other ticket.
    retry_at = time.time() + RETRY_DELAY

    def reschedule_ticket(transaction: Transaction) -> bool:
        if ticket := _lock_unchanged_ticket(transaction, ticket_snapshot.id, ticket_snapshot.learning_due_at):
            ticket.learning_due_at = retry_at
        return ticket is not None

    shop_texts = [passage.text for passage in dependencies.knowledge_base.all_passages]

    def read_pairs(transaction: Transaction) -> list[QuestionAnswerPair]:
        recent_messages = messages.list_recent_messages(transaction, ticket_snapshot)
        return extract_qa_pairs(transaction, ticket_snapshot, recent_messages, shop_texts)

    if not await dependencies.database.run_write(reschedule_ticket):
        return
    pairs = await dependencies.database.run_read(read_pairs)
    last_learned_id = ticket_snapshot.last_learned_message_id
    new_pairs = [pair for pair in pairs if pair.last_answer_message_id > last_learned_id]
    new_lessons = []
    for pair in new_pairs:
        proposal = await _request_proposal(dependencies, pair)
        if lesson := _build_lesson(dependencies, ticket_snapshot.id, pair, proposal):
            new_lessons.append(lesson)

    def store_lessons(unit_of_work: UnitOfWork) -> None:
        if ticket := _lock_unchanged_ticket(unit_of_work.transaction, ticket_snapshot.id, retry_at):
            ticket.learning_due_at = None
            ticket.last_learned_message_id = new_pairs[-1].last_answer_message_id if new_pairs else last_learned_id
            for lesson in new_lessons:
                _propose_lesson(unit_of_work, lesson)

    await run_unit_of_work(dependencies, store_lessons)


def _lock_unchanged_ticket(transaction: Transaction, ticket_id: int, expected_due_at: float | None) -> Ticket | None:
    """Lock and return the ticket if its `learning_due_at` is still `expected_due_at`.

    It differs if an operator has written in the meantime, or if the customer has been erased.
    """
    ticket = tickets.find_ticket(transaction, ticket_id, for_update=True)
    if ticket and ticket.customer_id == ANONYMOUS_CUSTOMER_ID:
        ticket.learning_due_at = None
    return ticket if ticket and ticket.learning_due_at == expected_due_at else None


async def _request_proposal(dependencies: Dependencies, pair: QuestionAnswerPair) -> LessonProposal | None:
    """Ask the draft model to generalize `pair`. Return None if it is absent, unavailable or over budget."""
    model = dependencies.models.draft_model
    if model is None or not await run_unit_of_work(dependencies, check_daily_budget):
        return None
    prompt = build_lesson_prompt(pair.question_parts, pair.answer, pair.intent)
    calls, proposal = list[ModelCall](), None
    with suppress(UnavailableError):
        proposal = await model.request_response(LessonProposal, prompt, calls)
    await run_unit_of_work(dependencies, lambda unit_of_work: record_model_spend(unit_of_work, calls))
    return proposal


def _build_lesson(
    dependencies: Dependencies, ticket_id: int, pair: QuestionAnswerPair, proposal: LessonProposal | None
) -> Lesson | None:
    """Build a lesson from `proposal` if it passes the checks, or else from the verbatim texts of a general `pair`."""
    lesson = Lesson(
        created_at=time.time(), ticket_id=ticket_id, kind="answer", question=pair.question, text=pair.answer
    )
    lesson.message_id = pair.question_message_id
    lesson.original_text = pair.original_text
    if proposal and proposal.kind == "answer" and is_faithful_answer(proposal, pair.question, pair.answer):
        lesson.question = " ".join(redact_personal_data(proposal.question).split())
        lesson.text = redact_personal_data(proposal.answer, (), lambda match: is_mentioned(match[0], [pair.answer]))
    elif (
        proposal
        and proposal.kind == "rule"
        and proposal.intent != pair.intent
        and (topic := extract_rule_topic(proposal, pair.answer))
    ):
        lesson.kind, lesson.question = "rule", ""
        lesson.text = dependencies.desk_translator("lessons.rule_text", topic=topic, intent=proposal.intent)
    elif (proposal and proposal.kind == "nothing") or not pair.is_general:
        return None
    return lesson if has_valid_length(lesson) else None


def _propose_lesson(unit_of_work: UnitOfWork, lesson: Lesson) -> None:
    """Store `lesson` and send it to the admins, unless an equal lesson exists."""
    transaction = unit_of_work.transaction
    stored_lessons = lessons.list_lessons(transaction)
    if any(
        has_same_subject(stored_lesson, lesson) and stored_lesson.text == lesson.text
        for stored_lesson in stored_lessons
    ):
        return
    for stored_lesson in stored_lessons:
        is_same_question = (stored_lesson.ticket_id, stored_lesson.message_id) == (lesson.ticket_id, lesson.message_id)
        if stored_lesson.state == "proposed" and is_same_question:  # the operator has extended the answer since
            lessons.delete_lesson(transaction, stored_lesson)
    lessons.add_lesson(transaction, lesson)
    notify_admins(unit_of_work, *render_lesson(unit_of_work, lesson))
