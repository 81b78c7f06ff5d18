"""Gets the vectors that an evaluation needs to search by meaning, as the bot does."""

from collections.abc import Sequence
from functools import partial

from bot.cli.output import print_diagnostic
from graph.errors import UnavailableError
from graph.llm.embeddings import EmbeddingClient
from graph.trace import ModelCall
from storage.db.database import Database
from storage.repositories.embeddings import hash_content, load_vectors


async def fetch_vectors(
    client: EmbeddingClient, texts: Sequence[str], calls: list[ModelCall], database: Database | None = None
) -> list[bytes]:
    """Return the vector of each of `texts`, or print a warning and return [] if `client` fails.

    The vectors that `database` holds are not requested again. New ones are not stored, and their usage goes to `calls`.
    """
    vectors: list[bytes] = []
    for start in range(0, len(texts), client.max_batch_size):
        batch = texts[start : start + client.max_batch_size]
        hashes = [hash_content(client.model_id, text) for text in batch]
        known_vectors = await database.run_read(partial(load_vectors, content_hashes=hashes)) if database else {}
        if missing_texts := {key: text for key, text in zip(hashes, batch, strict=True) if key not in known_vectors}:
            try:
                new_vectors = await client.embed_texts(list(missing_texts.values()), calls)
            except UnavailableError:
                cause = client.failure_detail
                print_diagnostic(f"EMBEDDING_MODEL {client.model_name} failed ({cause}), so it is not used.")
                return []
            known_vectors |= zip(missing_texts, new_vectors, strict=True)
        vectors += (known_vectors[key] for key in hashes)
    return vectors
