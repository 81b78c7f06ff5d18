"""The ledger: every turn, with the passages that it cited."""

from collections.abc import Iterator, Sequence

from sqlalchemy import bindparam, func, select, text

from graph.domain.passage import Passage
from storage.db.database import Transaction
from storage.db.prepared import PreparedStatement, build_insert
from storage.db.row_mapper import RowMapper
from storage.schema import Citation, CitedPassage, Ticket, Turn

_TURN_MAPPER = RowMapper(Turn)
# `recalled_at` is reset, so that a passage that was changed and then reverted can be recalled again.
_UPSERT_PASSAGE = PreparedStatement(
    text(
        "INSERT INTO cited_passages (version, source, title, text) VALUES (:version, :source, :title, :text) "
        "ON CONFLICT (version) DO UPDATE SET recalled_at = NULL, source = excluded.source"
    )
)
_INSERT_CITATION = PreparedStatement(build_insert(Citation, "turn_id", "version"))
_SELECT_CUSTOMER_COST = PreparedStatement(
    select(func.sum(Turn.cost_usd))
    .join(Ticket, Ticket.id == Turn.ticket_id)
    .where(Ticket.customer_id == bindparam("customer_id"), Turn.created_at >= bindparam("since"))
)


def record_turn(transaction: Transaction, turn: Turn, cited_passages: Sequence[Passage]) -> None:
    """Insert `turn`, which sets its id, with a citation for each of `cited_passages`."""
    _TURN_MAPPER.insert_record(transaction, turn)
    passages_by_version = {passage.version: passage for passage in cited_passages}
    # Sorted, so that concurrent workers lock the rows in the same order and cannot deadlock.
    for version, passage in sorted(passages_by_version.items()):
        _UPSERT_PASSAGE.execute(
            transaction, version=version, source=passage.source, title=passage.title, text=passage.text
        )
        _INSERT_CITATION.execute(transaction, turn_id=turn.id, version=version)


def find_turn(transaction: Transaction, turn_id: int) -> Turn | None:
    return transaction.session.get(Turn, turn_id)


def get_turn(transaction: Transaction, turn_id: int) -> Turn:
    return transaction.session.get_one(Turn, turn_id)


def get_customer_cost(transaction: Transaction, customer_id: int, since: float) -> float:
    """Return the cost in US dollars of the turns of `customer_id` from the timestamp `since`."""
    [(cost_usd,)] = _SELECT_CUSTOMER_COST.execute(transaction, customer_id=customer_id, since=since)
    return cost_usd or 0.0


def find_last_turn(transaction: Transaction, customer_id: int) -> Turn | None:
    query = select(Turn).join(Ticket, Ticket.id == Turn.ticket_id).where(Ticket.customer_id == customer_id)
    return transaction.session.scalar(query.order_by(Turn.id.desc()).limit(1))


def list_ticket_turns(transaction: Transaction, ticket_id: int) -> list[Turn]:
    """Return the turns of `ticket_id`, oldest first."""
    return list(transaction.session.scalars(select(Turn).where(Turn.ticket_id == ticket_id).order_by(Turn.id)))


def list_turn_ids(transaction: Transaction, customer_id: int) -> list[int]:
    """Return the ids of the turns of `customer_id`, oldest first."""
    query = select(Turn.id).join(Ticket, Ticket.id == Turn.ticket_id).where(Ticket.customer_id == customer_id)
    return list(transaction.session.scalars(query.order_by(Turn.id)))


def list_recent_turns(transaction: Transaction, limit: int, since: float = 0) -> list[Turn]:
    """Return up to `limit` turns from `since`, newest first, excluding corrections and suggested replies."""
    query = select(Turn).where(
        Turn.created_at >= since, Turn.recall_id.is_(None), Turn.reason.is_distinct_from("suggestion")
    )
    return list(transaction.session.scalars(query.order_by(Turn.created_at.desc()).limit(limit)))


def list_cited_passages(transaction: Transaction, turn: Turn) -> list[CitedPassage]:
    query = (
        select(CitedPassage)
        .join(Citation, Citation.version == CitedPassage.version)
        .where(Citation.turn_id == turn.id)
        .order_by(CitedPassage.title)
    )
    return list(transaction.session.scalars(query))


def iterate_node_paths(transaction: Transaction, since: float) -> Iterator[list[str]]:
    """Yield the names of the nodes that each run of the graph entered, for the runs from the timestamp `since`."""
    # A run that both replies and asks a question has two rows.
    query = select(Turn.ticket_id, Turn.created_at, Turn.node_timings).where(Turn.created_at >= since).distinct()
    for row in transaction.connection.execute(query):
        yield [node_name for node_name, _ in row.node_timings]
