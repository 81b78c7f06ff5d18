"""Embedding vectors, stored by a hash of the model and the text, so that no text is paid for twice."""

from collections.abc import Collection, Mapping
from hashlib import blake2b

from sqlalchemy import delete, select

from storage.db.database import Transaction
from storage.schema import Embedding


def hash_content(model_id: str, text: str) -> str:
    return blake2b(f"{model_id}\n{text}".encode(errors="replace"), digest_size=16).hexdigest()


def load_vectors(transaction: Transaction, content_hashes: Collection[str]) -> dict[str, bytes]:
    """Return the stored vectors among `content_hashes`, by hash."""
    query = select(Embedding.content_hash, Embedding.vector).where(Embedding.content_hash.in_(content_hashes))
    return {row.content_hash: row.vector for row in transaction.connection.execute(query)}


def save_vectors(transaction: Transaction, vectors: Mapping[str, bytes]) -> None:
    """Store `vectors`, which are keyed by content hash."""
    statement = transaction.build_upsert(Embedding)
    # Sorted, so that concurrent workers lock the rows in the same order and cannot deadlock.
    transaction.connection.execute(
        statement.on_conflict_do_update(index_elements=["content_hash"], set_={"vector": statement.excluded.vector}),
        [{"content_hash": content_hash, "vector": vector} for content_hash, vector in sorted(vectors.items())],
    )


def list_other_hashes(transaction: Transaction, kept_hashes: set[str]) -> list[str]:
    """Return the content hashes of the stored vectors that are not in `kept_hashes`."""
    stored_hashes = transaction.connection.scalars(select(Embedding.content_hash))
    return [content_hash for content_hash in stored_hashes if content_hash not in kept_hashes]


def delete_vectors(transaction: Transaction, content_hashes: Collection[str]) -> None:
    transaction.connection.execute(delete(Embedding).where(Embedding.content_hash.in_(content_hashes)))
