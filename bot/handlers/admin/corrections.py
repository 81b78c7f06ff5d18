"""Acts on a recall: regenerates pending drafts, and sends corrections to customers once an admin approves them."""

from functools import partial

from bot.core.events import CallbackReceived, EnqueueCorrections, RegenerateDraft, SendCorrection
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_customer_text, send_desk_text, send_response
from bot.core.unit_of_work import UnitOfWork
from bot.services.card_drafts import post_long_draft, request_draft
from bot.services.cards import publish_card
from bot.services.recalls import build_recall_notice, find_replacement
from bot.telegram.callbacks import CorrectionCallback, FeedbackCallback
from bot.telegram.formatting import format_italic, format_quote, join_lines, truncate_text
from bot.telegram.keyboards import build_button, build_keyboard
from bot.views.dates import format_local_day
from bot.views.passage import format_passage
from bot.views.recall import encode_passage_version
from graph.domain.passage import Passage
from graph.text.language import detect_language
from storage.db.database import Transaction
from storage.repositories import inbox, ledger, recalls, tickets
from storage.schema import Recall, Turn

CORRECTION_BATCH_SIZE = 500  # per transaction, because a write blocks the event loop


def regenerate_draft(unit_of_work: UnitOfWork, event: RegenerateDraft) -> None:
    """Replace the unsent draft of `event.turn_id`, which cites a recalled passage."""
    transaction = unit_of_work.transaction
    cards = unit_of_work.conversation.list_cards()
    card = next((card for card in cards if card.turn_id == event.turn_id and card.draft_state == "ready"), None)
    if card is None:
        return
    turn = ledger.get_turn(transaction, event.turn_id)
    new_passage = _find_new_passage(unit_of_work, recalls.get_recall(transaction, event.recall_id))
    card.note = unit_of_work.desk_translator("recall.redone")
    if turn.reply_kind == "approved" and new_passage and new_passage.is_approved:
        # An approved answer is quoted verbatim, so no model is needed.
        new_turn = _record_recall_turn(
            unit_of_work, turn, event.recall_id, format_passage(new_passage), new_passage, is_sent=False
        )
        card.turn_id, card.draft = new_turn.id, new_turn.reply
        post_long_draft(unit_of_work, card)
    else:
        card.draft = None  # it must not come back if no new draft can be written
        request_draft(unit_of_work, card)
    publish_card(unit_of_work, card)


def approve_corrections(unit_of_work: UnitOfWork, event: CallbackReceived, callback: CorrectionCallback) -> str:
    """Queue a correction for each customer of the recall, unless the passage is no longer what the admin saw."""
    transaction, translator = unit_of_work.transaction, unit_of_work.desk_translator
    recall = recalls.find_recall(transaction, callback.recall_id, for_update=True)
    if recall is None or recalls.find_cited_passage(transaction, recall.version) is None:
        return translator("why.erased")
    seen_version = callback.passage_version
    new_passage = _find_new_passage(unit_of_work, recall) if seen_version else None
    if recall.corrected_by:
        toast = translator("desk.toast.decided")
    elif unit_of_work.dependencies.knowledge_base.has_version(recall.version):
        return translator("recall.toast.restored")
    elif seen_version and (new_passage is None or encode_passage_version(new_passage) != seen_version):
        toast = translator("recall.toast.changed_again")
    else:
        recall.corrected_by = event.source.user.name
        unit_of_work.enqueue_event(EnqueueCorrections(recall_id=recall.id, passage=new_passage))
        toast = translator("desk.toast.sent")
    send_response(unit_of_work, event.source, *build_recall_notice(unit_of_work, recall), edit_in_place=True)
    return toast


async def enqueue_corrections(context: HandlerContext, event: EnqueueCorrections) -> None:
    """Enqueue one correction for each customer. Each batch commits its progress, so a retry resumes after it."""

    def enqueue_batch(unit_of_work: UnitOfWork, batch: list[tuple[int, int]]) -> None:
        for customer_id, turn_id in batch:
            correction = SendCorrection(turn_id=turn_id, recall_id=event.recall_id, passage=event.passage)
            unit_of_work.enqueue_event(correction, customer_id)
        remaining_event = event.model_copy(update={"last_customer_id": batch[-1][0]})
        inbox.replace_payload(unit_of_work.transaction, context.entry, remaining_event.serialize_payload())

    turn_ids = await context.dependencies.database.run_read(partial(_list_latest_turn_ids, event=event))
    for start in range(0, len(turn_ids), CORRECTION_BATCH_SIZE):
        await context.run_transaction(partial(enqueue_batch, batch=turn_ids[start : start + CORRECTION_BATCH_SIZE]))


def send_correction(unit_of_work: UnitOfWork, event: SendCorrection) -> None:
    """Tell the customer that the answer of `event.turn_id` is outdated. A new text in another language is omitted."""
    transaction = unit_of_work.transaction
    turn = ledger.find_turn(transaction, event.turn_id)
    # The customer may have been erased since the admin approved the correction.
    if turn is None or tickets.get_ticket(transaction, turn.ticket_id).customer_id != unit_of_work.partition_id:
        return
    conversation = unit_of_work.conversation  # only now, because loading it stores the customer
    if conversation.customer.is_banned:
        return
    new_passage = event.passage
    if new_passage and detect_language(new_passage.text) not in (None, conversation.customer.language):
        new_passage = None
    text = _format_correction(unit_of_work, turn, new_passage)
    operator_button = build_button(
        unit_of_work.customer_translator("customer.button.person"),
        FeedbackCallback(action="person", partition_id=unit_of_work.partition_id),
    )
    send_customer_text(unit_of_work, text, build_keyboard([operator_button]))
    _record_recall_turn(unit_of_work, turn, event.recall_id, text, new_passage, is_sent=True)
    if conversation.is_handed_off:
        heading = format_italic(unit_of_work.desk_translator("recall.told"))
        send_desk_text(unit_of_work, join_lines(heading, format_quote(text, is_expandable=True)), is_low_priority=True)


def _list_latest_turn_ids(transaction: Transaction, event: EnqueueCorrections) -> list[tuple[int, int]]:
    """Return each customer id after `event.last_customer_id`, ascending, with the turn id of its latest answer."""
    recall = recalls.find_recall(transaction, event.recall_id)
    answers_oldest_first = reversed(recalls.list_recalled_answers(transaction, recall) if recall else [])
    turn_ids = {answer.customer_id: answer.turn_id for answer in answers_oldest_first}
    return sorted(pair for pair in turn_ids.items() if pair[0] > event.last_customer_id)


def _format_correction(unit_of_work: UnitOfWork, turn: Turn, new_passage: Passage | None) -> str:
    translator = unit_of_work.customer_translator
    day = format_local_day(unit_of_work, translator, turn.created_at)
    question = truncate_text(" ".join(turn.messages), 100)
    question_clause = translator("recall.customer.about", question=question) if turn.messages else ""
    opening = translator("recall.customer.changed", day=day, about=question_clause)
    if new_passage:
        return f"{opening} {translator('recall.customer.now', text=format_passage(new_passage))}"
    return f"{opening} {translator('recall.customer.ask_again')}"


def _find_new_passage(unit_of_work: UnitOfWork, recall: Recall) -> Passage | None:
    old_passage = recalls.get_cited_passage(unit_of_work.transaction, recall.version)
    return find_replacement(unit_of_work.dependencies.knowledge_base, old_passage)


def _record_recall_turn(
    unit_of_work: UnitOfWork,
    original_turn: Turn,
    recall_id: int,
    reply: str,
    cited_passage: Passage | None,
    *,
    is_sent: bool,
) -> Turn:
    """Record `reply` in the ledger, so that it is recalled too if `cited_passage` changes."""
    turn = Turn(
        ticket_id=original_turn.ticket_id,
        created_at=unit_of_work.now,
        intent=original_turn.intent,
        stage="reply" if is_sent else "review",
        reason=None,
        reply_kind="approved",
        messages=original_turn.messages,
        reply=reply,
        is_sent=is_sent,
        is_offline=False,
        latency_seconds=0,
        node_timings=[],
        orders=[],
        draft_attempts=[],
        model_calls=[],
        cost_usd=0,
        recall_id=recall_id,
    )
    ledger.record_turn(unit_of_work.transaction, turn, [cited_passage] if cited_passage else [])
    return turn
