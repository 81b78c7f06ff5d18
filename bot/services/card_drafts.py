"""Tracks the draft on a card, from its request until it is sent or dropped."""

from bot.core.events import GenerateDraft
from bot.core.messaging import send_desk_text
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.formatting import format_italic, get_utf16_length, join_lines
from bot.views.card import (
    MAX_DRAFT_LENGTH,
)
from graph.runner import TurnResult
from storage.repositories import cards, ledger
from storage.schema import Card


def request_draft(unit_of_work: UnitOfWork, card: Card) -> None:
    """Enqueue a draft for `card`. An unsent one is kept, for `restore_draft`."""
    if card.draft_state != "ready":
        card.draft = None
    card.draft_state = "requested"
    cards.flush_cards(unit_of_work.transaction)  # assigns the id of a new card
    unit_of_work.enqueue_event(GenerateDraft(card_id=card.id))


def restore_draft(card: Card) -> None:
    """End a request for a draft that produced none, and offer the unsent draft of `card` again if it had one."""
    card.draft_state = "ready" if card.draft else None


def attach_draft(card: Card, turn_id: int, result: TurnResult, draft: str) -> None:
    """Put `draft` on `card` with the problems of the last attempt in `result`. An empty `draft` clears the card's."""
    card.turn_id = turn_id
    card.draft = draft or None
    card.draft_state = "ready" if draft else None
    card.draft_problems = list(result.draft_attempts[-1].problems) if draft and result.draft_attempts else []


def discard_unsent_draft(card: Card) -> None:
    if card.draft_state in ("requested", "ready"):
        card.draft_state = "dropped"


def mark_draft_sent(unit_of_work: UnitOfWork, card: Card) -> None:
    """Record on `card` and in the ledger that the customer was sent the draft."""
    card.draft_state = "sent"
    if card.turn_id is not None and (turn := ledger.find_turn(unit_of_work.transaction, card.turn_id)):
        turn.is_sent = True


def post_long_draft(unit_of_work: UnitOfWork, card: Card) -> None:
    """Post the whole draft if `card` truncates it, so that operators can read all that they would send."""
    if card.draft and get_utf16_length(card.draft) > MAX_DRAFT_LENGTH:
        heading = format_italic(unit_of_work.desk_translator("desk.draft_in_full"))
        send_desk_text(unit_of_work, join_lines(heading, card.draft))
