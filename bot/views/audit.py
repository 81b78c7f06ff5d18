"""Renders the ledger for `/why`: one turn with its evidence, drafts and cost, or a list of recent turns."""

from collections import defaultdict

from aiogram.types import InlineKeyboardButton

from bot.core.events import EventSource
from bot.core.i18n import Translator
from bot.core.outgoing import Markup
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.callbacks import AuditCallback
from bot.telegram.formatting import (
    FormattedText,
    format_bold,
    format_code,
    format_italic,
    format_quote,
    join_lines,
    join_paragraphs,
    truncate_text,
)
from bot.telegram.keyboards import build_button, build_keyboard
from bot.views.draft_problems import format_draft_problem
from bot.views.order import render_order
from bot.views.product import format_mention
from graph.trace import ModelCall
from storage.repositories import ledger, tickets
from storage.schema import CitedPassage, Turn

MAX_QUESTION_LENGTH = 600
MAX_REPLY_LENGTH = 4096
MAX_PASSAGE_LENGTH = 700
MAX_DRAFT_LENGTH = 700
MAX_UNCOLLAPSED_QUOTE_LENGTH = 600
MAX_PROBLEMS_PER_DRAFT = 5
MAX_LISTED_TICKETS = 8
MAX_SCANNED_TURNS = 50


def build_audit_callback(
    unit_of_work: UnitOfWork, turn_id: int, *, edit_in_place: bool = False, is_for_operators: bool = False
) -> AuditCallback:
    """Return the callback data of a button that shows `turn_id`. By default only admins may press it."""
    return AuditCallback(
        action="why" if is_for_operators else "audit",
        partition_id=unit_of_work.partition_id,
        turn_id=turn_id,
        edit_in_place=int(edit_in_place),
    )


def render_recent_turns(unit_of_work: UnitOfWork) -> tuple[FormattedText, Markup]:
    """Return the usage text, with a button for each recent ticket's latest turn that is not small talk."""
    translator = unit_of_work.desk_translator
    latest_turn_by_ticket: dict[int, Turn] = {}
    for turn in ledger.list_recent_turns(unit_of_work.transaction, MAX_SCANNED_TURNS):
        if turn.messages and turn.reply_kind != "smalltalk":
            latest_turn_by_ticket.setdefault(turn.ticket_id, turn)
    rows = []
    for turn in list(latest_turn_by_ticket.values())[:MAX_LISTED_TICKETS]:
        label = truncate_text(f"{turn.ticket_id} · {' '.join(turn.messages[0].split())}", 40)
        rows.append([build_button(label, build_audit_callback(unit_of_work, turn.id))])
    return join_lines(translator("why.usage"), translator("why.recent") if rows else None), build_keyboard(*rows)


def render_turn(unit_of_work: UnitOfWork, source: EventSource, turn: Turn) -> tuple[FormattedText, Markup]:
    """Return the ledger entry `turn` as a response to `source`, with buttons for the customer's adjacent turns."""
    transaction, translator = unit_of_work.transaction, unit_of_work.desk_translator
    customer = tickets.get_customer(transaction, tickets.get_ticket(transaction, turn.ticket_id).customer_id)
    passages = ledger.list_cited_passages(transaction, turn)
    body = join_paragraphs(
        join_lines(
            format_bold(translator("why.heading", number=turn.ticket_id, name=truncate_text(customer.name, 40))),
            translator.format_moment(unit_of_work.dependencies.to_local_time(turn.created_at), unit_of_work.today),
        ),
        _render_quote_section(
            translator("why.asked", intent=translator(f"common.intent.{turn.intent}")),
            "\n".join(turn.messages),
            MAX_QUESTION_LENGTH,
        ),
        _render_quote_section(translator("why.sent" if turn.is_sent else "why.not_sent"), turn.reply, MAX_REPLY_LENGTH),
        join_lines(
            format_bold(translator("why.decision")),
            _describe_decision(translator, turn),
            translator("why.offline") if turn.is_offline else None,
        ),
        _render_section(translator("why.orders"), [render_order(unit_of_work, order) for order in turn.orders]),
        _render_section(
            translator("why.products"), [join_lines(format_mention(translator, mention)) for mention in turn.products]
        ),
        _render_section(translator("why.passages"), [_render_passage(unit_of_work, passage) for passage in passages]),
        _render_section(translator("why.drafts"), _render_draft_attempts(translator, turn)),
        _render_section(
            translator("why.path", time=translator.format_latency(turn.latency_seconds)),
            [_render_node_timings(translator, turn)] if turn.node_timings else [],
        ),
        _render_section(
            translator("why.cost", cost=translator.format_dollars(turn.cost_usd)),
            _render_model_usage(translator, turn.model_calls),
        ),
    )
    return body, build_keyboard(_build_navigation_buttons(unit_of_work, source, turn, customer.id))


def _build_navigation_buttons(
    unit_of_work: UnitOfWork, source: EventSource, turn: Turn, customer_id: int
) -> list[InlineKeyboardButton]:
    turn_ids = ledger.list_turn_ids(unit_of_work.transaction, customer_id)
    current_index = turn_ids.index(turn.id)
    is_in_customer_topic = source.is_desk and unit_of_work.partition_id == customer_id
    return [
        build_button(
            unit_of_work.desk_translator(f"why.button.{direction}"),
            build_audit_callback(
                unit_of_work, turn_ids[index], edit_in_place=True, is_for_operators=is_in_customer_topic
            ),
        )
        for direction, index in (("earlier", current_index - 1), ("later", current_index + 1))
        if 0 <= index < len(turn_ids)
    ]


def _render_quote_section(title: str, text: str, max_length: int) -> FormattedText | None:
    if not text:
        return None
    is_expandable = len(text) > MAX_UNCOLLAPSED_QUOTE_LENGTH
    return join_lines(format_bold(title), format_quote(truncate_text(text, max_length), is_expandable=is_expandable))


def _render_section(title: str, parts: list[FormattedText]) -> FormattedText | None:
    return join_lines(format_bold(title), *parts) if parts else None


def _describe_decision(translator: Translator, turn: Turn) -> str:
    """Return why `turn` ended in a reply, a question or a hand-off."""
    if turn.recall_id:
        return translator("why.gate.recall")
    if turn.stage in ("reply", "ask_client"):
        if turn.reply_kind is None:
            return translator("why.gate.asked")
        return translator(f"why.gate.{turn.reply_kind}")
    reason_key = "why.gate.approval" if turn.reason == "approval" else f"card.reason.{turn.reason or 'failure'}"
    return translator("why.gate.people", reason=translator(reason_key))


def _render_passage(unit_of_work: UnitOfWork, passage: CitedPassage) -> FormattedText:
    is_current = unit_of_work.dependencies.knowledge_base.has_version(passage.version)
    return join_lines(
        truncate_text(passage.title, 200),
        FormattedText.join_parts(
            format_italic(truncate_text(passage.source, 100)), format_code(passage.version), separator=" · "
        ),
        None if is_current else unit_of_work.desk_translator("why.changed"),
        format_quote(truncate_text(passage.text, MAX_PASSAGE_LENGTH), is_expandable=True),
    )


def _render_draft_attempts(translator: Translator, turn: Turn) -> list[FormattedText]:
    """Return each draft's verdict and problems. Its text is omitted if the turn's reply already contains it."""
    rendered_attempts = []
    for attempt_number, (draft, problems) in enumerate(turn.draft_attempts, start=1):
        verdict = translator("why.rejected" if problems else "why.passed", number=attempt_number)
        quote = format_quote(truncate_text(draft, MAX_DRAFT_LENGTH), is_expandable=True)
        problem_lines = (
            f"• {truncate_text(format_draft_problem(translator, problem), 200)}"
            for problem in problems[:MAX_PROBLEMS_PER_DRAFT]
        )
        rendered_attempts.append(join_lines(verdict, None if draft in turn.reply else quote, *problem_lines))
    return rendered_attempts


def _render_node_timings(translator: Translator, turn: Turn) -> FormattedText:
    steps = (
        f"{node}\xa0{translator.format_latency(milliseconds / 1000)}" if milliseconds >= 1 else node
        for node, milliseconds in turn.node_timings
    )
    return FormattedText.join_parts(*steps, separator=" → ")


def _render_model_usage(translator: Translator, calls: list[ModelCall]) -> list[FormattedText]:
    """Return the call count and token totals of each model in `calls`."""
    calls_by_model = defaultdict(list)
    for call in calls:
        calls_by_model[call.model].append(call)
    return [
        join_lines(
            translator("why.calls", model=model_name, count=len(model_calls)),
            translator(
                "why.tokens",
                read=sum(call.input_tokens for call in model_calls),
                cached=sum(call.cached_tokens for call in model_calls),
                written=sum(call.output_tokens for call in model_calls),
            ),
        )
        for model_name, model_calls in calls_by_model.items()
    ]
