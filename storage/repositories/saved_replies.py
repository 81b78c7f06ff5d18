"""Saved replies: texts that operators send by name."""

from sqlalchemy import select

from storage.db.database import Transaction
from storage.schema import SavedReply


def list_saved_replies(transaction: Transaction) -> list[SavedReply]:
    return list(transaction.session.scalars(select(SavedReply).order_by(SavedReply.name)))


def find_saved_reply(transaction: Transaction, name: str) -> SavedReply | None:
    return transaction.session.get(SavedReply, name)


def upsert_saved_reply(transaction: Transaction, name: str, text: str, content: str | None) -> None:
    transaction.session.merge(SavedReply(name=name, text=text, content=content))


def delete_saved_reply(transaction: Transaction, saved_reply: SavedReply) -> None:
    transaction.session.delete(saved_reply)
