"""Renders a card: its text and its buttons."""

from aiogram.types import InlineKeyboardButton, InlineKeyboardMarkup

from bot.core.i18n import Translator
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.callbacks import CONFIRM_OWNERSHIP, CardAction, CardCallback, DraftCallback
from bot.telegram.formatting import (
    MAX_TEXT_LENGTH,
    FormattedText,
    format_bold,
    format_italic,
    format_quote,
    get_utf16_length,
    join_lines,
    join_paragraphs,
    truncate_text,
)
from bot.telegram.keyboards import build_button, build_keyboard
from bot.views.card_action import list_action_buttons, render_action_details, render_action_state
from bot.views.draft_problems import format_draft_problem
from bot.views.order import format_buyer, render_order
from graph.domain.action import OPEN_ACTION_STATES
from graph.domain.order import Order
from storage.schema import Card

# A longer customer text or draft is truncated on the card, and is posted in full after it.
MAX_CUSTOMER_TEXT_LENGTH = 1000
MAX_DRAFT_LENGTH = 1000
MAX_POLICY_LENGTH = 500
MAX_HISTORY_LENGTH = 600
MAX_NOTE_LENGTH = 400
MAX_PROBLEMS_LENGTH = 300
MAX_ORDER_COUNT = 3


def render_card_body(unit_of_work: UnitOfWork, card: Card) -> FormattedText:
    """Return the text of `card`. To fit one message, it may omit the background, and then the orders and the quote."""
    translator = unit_of_work.desk_translator
    heading = _render_heading(unit_of_work, card)
    customer_text = format_quote(render_customer_text(card).truncate_text(MAX_CUSTOMER_TEXT_LENGTH))
    orders = [render_order(unit_of_work, order) for order in card.orders[:MAX_ORDER_COUNT]]
    if card.unverified_orders:
        orders.append(_render_unverified_order(unit_of_work, card.unverified_orders[0]))
    details = render_action_details(unit_of_work, card.action) if card.action else None
    request = join_paragraphs(heading, customer_text, *orders, details)
    footer = join_paragraphs(_render_draft(translator, card), _render_status(unit_of_work, card))

    for body in (
        join_paragraphs(request, _render_background(translator, card), footer),
        join_paragraphs(request, footer),
    ):
        if get_utf16_length(body.text) <= MAX_TEXT_LENGTH:
            return body
    return join_paragraphs(heading, details, footer)


def render_customer_text(card: Card) -> FormattedText:
    if card.formatted_customer_text:
        return FormattedText.model_validate_json(card.formatted_customer_text)
    return FormattedText(text=card.customer_text)


def render_card_keyboard(unit_of_work: UnitOfWork, card: Card) -> InlineKeyboardMarkup | None:
    """Return the buttons of `card`, or None if operators have nothing more to do with it."""
    is_handed_off = unit_of_work.conversation.is_handed_off
    if not is_handed_off and card.action_state != "awaiting_parcel":
        return None
    translator, partition_id = unit_of_work.desk_translator, unit_of_work.partition_id
    has_open_action = card.action_state in OPEN_ACTION_STATES

    def build_card_button(
        action: CardAction, label: str | None = None, style: str | None = None
    ) -> InlineKeyboardButton:
        callback = CardCallback(action=action, partition_id=partition_id, card_id=card.id, revision=card.revision)
        return build_button(label or translator(f"card.button.{action}"), callback, style)

    action_rows = list_action_buttons(translator, card) if card.action else []
    rows = [[build_card_button(*spec) for spec in row] for row in action_rows]
    if not is_handed_off:
        return build_keyboard(*rows)

    if card.unverified_orders:
        rows.append([build_card_button(CONFIRM_OWNERSHIP, translator("card.button.confirm_ownership"))])

    has_draft_model = unit_of_work.dependencies.models.draft_model is not None
    if card.draft_state == "ready":
        send_callback = DraftCallback(partition_id=partition_id, card_id=card.id, turn_id=card.turn_id or 0)
        redraft_buttons = [build_card_button("redraft")] if has_draft_model else []
        rows.append([build_button(translator("card.button.send"), send_callback), *redraft_buttons])

    can_suggest = card.draft_state not in ("requested", "ready") and has_draft_model
    suggest_buttons = [build_card_button("redraft", translator("card.button.suggest"))] if can_suggest else []
    if card.action_state == "proposed":
        rows.append([*suggest_buttons, build_card_button("take_over")])
    elif not has_open_action:
        rows.append(suggest_buttons)
        take_buttons = [] if unit_of_work.conversation.ticket.assignee else [build_card_button("take")]
        rows.append([*take_buttons, build_card_button("close")])
    return build_keyboard(*rows)


def _render_unverified_order(unit_of_work: UnitOfWork, order: Order) -> FormattedText:
    """Return `order` with its buyer's details, which an operator checks before confirming ownership."""
    translator, identity = unit_of_work.desk_translator, unit_of_work.conversation.identity
    has_shared_phone = identity.phone and not identity.proving_phone
    return join_lines(
        translator("card.unproven"),
        render_order(unit_of_work, order),
        format_buyer(order),
        translator("card.shared_phone") if has_shared_phone else None,
    )


def _render_heading(unit_of_work: UnitOfWork, card: Card) -> FormattedText:
    customer, translator = unit_of_work.conversation.customer, unit_of_work.desk_translator
    title = translator(f"card.action.{card.action.kind}" if card.action else f"card.reason.{card.reason}")
    contacts = [customer.name, customer.username and f"@{customer.username}", customer.phone]
    ticket_line = translator("card.ticket", number=card.ticket_id)
    if not card.action_state and card.intent not in (card.reason, "other"):
        ticket_line = f"{translator(f'common.intent.{card.intent}')} · {ticket_line}"
    return join_lines(format_bold(title), " · ".join(filter(None, contacts)), ticket_line)


def _render_background(translator: Translator, card: Card) -> FormattedText:
    """Return the messages that preceded the request, and the policy that applies to it."""
    sections = []
    history = "\n".join(f"{translator(f'card.{author}')}: {text}" for author, text in card.previous_messages)
    if len(history) > MAX_HISTORY_LENGTH:
        history = "…" + history[-MAX_HISTORY_LENGTH:]
    if history:
        sections.append(
            join_lines(format_italic(translator("card.earlier")), format_quote(history, is_expandable=True))
        )
    if card.policy:
        policy = format_quote(truncate_text(card.policy, MAX_POLICY_LENGTH), is_expandable=True)
        sections.append(join_lines(format_italic(translator("card.policy")), policy))
    return join_paragraphs(*sections)


def _render_draft(translator: Translator, card: Card) -> FormattedText | None:
    if card.draft_state == "requested":
        return format_italic(translator("card.drafting"))
    if card.draft_state not in ("ready", "sent", "answered") or not card.draft:
        return None
    problems = "; ".join(format_draft_problem(translator, problem) for problem in card.draft_problems)
    return join_lines(
        format_italic(translator(f"card.draft_{card.draft_state}")),
        format_quote(truncate_text(card.draft, MAX_DRAFT_LENGTH)),
        translator("card.doubts", problems=truncate_text(problems, MAX_PROBLEMS_LENGTH)) if problems else None,
    )


def _render_status(unit_of_work: UnitOfWork, card: Card) -> FormattedText:
    """Return the action's state, the card's note and the ticket's assignee."""
    translator, conversation = unit_of_work.desk_translator, unit_of_work.conversation
    ticket = conversation.ticket
    state_lines = [render_action_state(translator, action) for action in card.actions]
    if conversation.is_handed_off:
        ticket_line = translator("card.owner", who=ticket.assignee) if ticket.assignee else None
    else:
        ticket_line = translator("card.closed" if ticket.closed_at else "card.released")
    is_unverified = card.action_state in OPEN_ACTION_STATES and not conversation.identity.is_owner_of(card.orders[0])
    return join_lines(
        *state_lines,
        translator("card.not_theirs") if is_unverified else None,
        card.note and truncate_text(card.note, MAX_NOTE_LENGTH),
        ticket_line,
    )
