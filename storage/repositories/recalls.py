"""Recalls, and the answers and drafts that cite a recalled passage."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Select, delete, func, select, update

from storage.db.database import Transaction
from storage.schema import Card, Citation, CitedPassage, Customer, Recall, Ticket, Turn

_SELECT_UNRECALLED_VERSIONS = select(CitedPassage.version).where(CitedPassage.recalled_at.is_(None))


class RecalledAnswer(NamedTuple):
    turn_id: int
    ticket_id: int
    created_at: float
    customer_id: int
    customer_name: str


def find_recall(transaction: Transaction, recall_id: int, *, for_update: bool = False) -> Recall | None:
    return transaction.session.get(Recall, recall_id, with_for_update=for_update or None)


def get_recall(transaction: Transaction, recall_id: int) -> Recall:
    return transaction.session.get_one(Recall, recall_id)


def find_cited_passage(transaction: Transaction, version: str, *, for_update: bool = False) -> CitedPassage | None:
    return transaction.session.get(CitedPassage, version, with_for_update=for_update or None)


def get_cited_passage(transaction: Transaction, version: str) -> CitedPassage:
    return transaction.session.get_one(CitedPassage, version)


def list_missing_versions(transaction: Transaction, current_versions: Collection[str]) -> list[str]:
    """Return the cited passage versions that are not in `current_versions` and have not been recalled."""
    cited_versions = transaction.connection.scalars(_SELECT_UNRECALLED_VERSIONS)
    return [version for version in cited_versions if version not in current_versions]


def open_recall(transaction: Transaction, passage: CitedPassage, now: float, since: float) -> Recall:
    """Create a recall of `passage`, and assign to it the answers sent from `since` that no earlier recall covers."""
    passage.recalled_at = now
    recall = Recall(created_at=now, version=passage.version)
    transaction.session.add(recall)
    transaction.session.flush()
    is_recently_sent = (
        select(Turn.id).where(Turn.id == Citation.turn_id, Turn.is_sent, Turn.created_at >= since).exists()
    )
    transaction.connection.execute(
        update(Citation)
        .where(Citation.version == passage.version, Citation.recall_id.is_(None), is_recently_sent)
        .values(recall_id=recall.id)
    )
    return recall


def list_recalled_answers(transaction: Transaction, recall: Recall, limit: int | None = None) -> list[RecalledAnswer]:
    """Return up to `limit` of the answers that `recall` covers, newest first."""
    query = _select_recalled_answers(recall).order_by(Citation.turn_id.desc()).limit(limit)
    return [RecalledAnswer(*row) for row in transaction.session.execute(query)]


def count_recalled_answers(transaction: Transaction, recall: Recall) -> tuple[int, int]:
    """Return the number of answers that `recall` covers, and the number of their customers."""
    query = _select_recalled_answers(recall).with_only_columns(func.count(), func.count(Customer.id.distinct()))
    answer_count, customer_count = transaction.session.execute(query).one()
    return answer_count, customer_count


def _select_recalled_answers(recall: Recall) -> Select[int, int, float, int, str]:
    return (
        select(Turn.id, Turn.ticket_id, Turn.created_at, Customer.id, Customer.name)
        .select_from(Turn)
        .join(Citation, Citation.turn_id == Turn.id)
        .join(Ticket, Ticket.id == Turn.ticket_id)
        .join(Customer, Customer.id == Ticket.customer_id)
        .where(Citation.version == recall.version, Citation.recall_id == recall.id)
    )


def list_pending_drafts(transaction: Transaction, version: str) -> list[tuple[int, int]]:
    """Return the customer id and the turn id of each unsent draft, in an open ticket, that cites `version`."""
    query = (
        select(Ticket.customer_id, Citation.turn_id)
        .join(Card, Card.ticket_id == Ticket.id)
        .join(Citation, Citation.turn_id == Card.turn_id)
        .where(Ticket.closed_at.is_(None), Card.draft_state == "ready", Citation.version == version)
    )
    return [(customer_id, turn_id) for customer_id, turn_id in transaction.session.execute(query)]


def delete_expired_recalls(transaction: Transaction, created_before: float) -> None:
    """Delete the recalls created before `created_before`, then the passages that no citation or recall references."""
    session = transaction.session
    session.execute(delete(Recall).where(Recall.created_at < created_before))
    is_unreferenced = [
        ~select(record_class.version).where(record_class.version == CitedPassage.version).exists()
        for record_class in (Citation, Recall)
    ]
    # The rows are locked and then checked again, because another instance may be citing one concurrently.
    query = select(CitedPassage.version).where(*is_unreferenced).with_for_update(skip_locked=True)
    for version in session.scalars(query).all():
        session.execute(delete(CitedPassage).where(CitedPassage.version == version, *is_unreferenced))
