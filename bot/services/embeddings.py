"""Gives the search indexes their vectors in the background, and each turn a way to embed its query."""

import asyncio
import random
from collections.abc import Sequence
from functools import partial
from typing import Any

from bot.core.dependencies import Dependencies
from bot.core.logs import logger
from bot.core.unit_of_work import UnitOfWork, run_unit_of_work
from bot.services.budget import check_daily_budget, record_model_spend
from graph.errors import UnavailableError
from graph.llm.embeddings import EmbeddingClient
from graph.query_embedder import QueryEmbedder
from graph.trace import ModelCall
from storage.catalog.catalog import Catalog
from storage.knowledge.knowledge_base import KnowledgeBase
from storage.repositories import embeddings
from storage.search.index import SearchIndex

MAX_EMBEDDED_ENTRIES = 100_000  # a larger index stays lexical, because its vectors are held in memory

DELETE_BATCH_SIZE = 500


def list_search_indexes(knowledge_base: KnowledgeBase, catalog: Catalog) -> list[SearchIndex[Any]]:
    """Return the current indexes that are searched by meaning."""
    indexes = (None if knowledge_base.fits_in_prompt else knowledge_base.index, catalog.search_index)
    return [index for index in indexes if index and len(index) <= MAX_EMBEDDED_ENTRIES]


def create_query_embedder(dependencies: Dependencies, calls: list[ModelCall]) -> QueryEmbedder:
    """Return an embedder that appends its request to `calls`, or sends none if a vector would be of no use."""
    client = dependencies.models.embedding_model
    indexes = list_search_indexes(dependencies.knowledge_base, dependencies.catalog)
    if client and not client.failure_detail and any(index.has_vectors for index in indexes):
        return QueryEmbedder(partial(client.start_query, calls=calls))
    return QueryEmbedder()


async def refresh_vectors(dependencies: Dependencies) -> None:
    """Periodic task: attach vectors to each index that has none, and probe an endpoint that failed."""
    client = dependencies.models.embedding_model
    indexes = list_search_indexes(dependencies.knowledge_base, dependencies.catalog)
    if not client or client.is_backing_off or not indexes:
        return
    pending_indexes = [index for index in indexes if not index.has_vectors]
    try:
        for index in pending_indexes:
            vectors = await _collect_vectors(dependencies, client, await asyncio.to_thread(index.list_texts))
            await asyncio.to_thread(index.attach_vectors, vectors)
        if client.failure_detail:
            await _probe_endpoint(dependencies, client)
    except _BudgetSpentError:
        return
    except UnavailableError as error:
        logger.warning("embeddings are unavailable, so search is lexical; see `deskhand doctor`", error=str(error))


async def delete_unused_vectors(dependencies: Dependencies) -> None:
    """Periodic task: delete the vectors of the texts that were edited or removed, and those of other models."""
    if dependencies.catalog.is_configured and not dependencies.catalog.has_products:
        return  # the products have not loaded yet, and embedding them again would be billed
    client = dependencies.models.embedding_model
    model_id = client.model_id if client else ""
    indexes = list_search_indexes(dependencies.knowledge_base, dependencies.catalog) if client else []
    kept_hashes = await asyncio.to_thread(
        lambda: {embeddings.hash_content(model_id, text) for index in indexes for text in index.list_texts()}
    )
    unused_hashes = await dependencies.database.run_read(partial(embeddings.list_other_hashes, kept_hashes=kept_hashes))
    await _delete_vectors(dependencies, unused_hashes)


async def _delete_vectors(dependencies: Dependencies, content_hashes: Sequence[str]) -> None:
    for start in range(0, len(content_hashes), DELETE_BATCH_SIZE):
        batch = content_hashes[start : start + DELETE_BATCH_SIZE]
        await dependencies.database.run_write(partial(embeddings.delete_vectors, content_hashes=batch))


class _BudgetSpentError(Exception):
    pass


async def _require_budget(dependencies: Dependencies) -> None:
    if not await run_unit_of_work(dependencies, check_daily_budget):
        raise _BudgetSpentError


async def _probe_endpoint(dependencies: Dependencies, client: EmbeddingClient) -> None:
    await _require_budget(dependencies)
    calls: list[ModelCall] = []
    await client.probe_endpoint(calls)
    await run_unit_of_work(dependencies, partial(record_model_spend, calls=calls))


async def _collect_vectors(dependencies: Dependencies, client: EmbeddingClient, texts: Sequence[str]) -> list[bytes]:
    """Return the vector of each of `texts`: the stored one, or else a new one, which is then stored."""
    await _require_budget(dependencies)  # without one no query is embedded, so stored vectors are of no use either
    hashes = await asyncio.to_thread(lambda: [embeddings.hash_content(client.model_id, text) for text in texts])
    texts_by_hash = dict(zip(hashes, texts, strict=True))
    distinct_hashes = list(texts_by_hash)
    batches = [
        distinct_hashes[start : start + client.max_batch_size]
        for start in range(0, len(texts_by_hash), client.max_batch_size)
    ]
    random.shuffle(batches)  # workers that start together then share the batches, and rarely both pay for one
    vectors: dict[str, bytes] = {}
    for batch in batches:
        vectors |= await dependencies.database.run_read(partial(embeddings.load_vectors, content_hashes=batch))
        if missing_texts := {key: texts_by_hash[key] for key in batch if key not in vectors}:
            vectors |= await _embed_and_store(dependencies, client, missing_texts)
    if len(set(map(len, vectors.values()))) > 1:  # the server now runs another model under the same name
        await _delete_vectors(dependencies, distinct_hashes)
        raise UnavailableError(f"{client.model_name} changed its vectors' length, so they are computed again.")
    return [vectors[content_hash] for content_hash in hashes]


async def _embed_and_store(
    dependencies: Dependencies, client: EmbeddingClient, texts_by_hash: dict[str, str]
) -> dict[str, bytes]:
    await _require_budget(dependencies)
    calls: list[ModelCall] = []
    try:
        vectors = dict(zip(texts_by_hash, await client.embed_texts(list(texts_by_hash.values()), calls), strict=True))
    except UnavailableError:
        await run_unit_of_work(dependencies, partial(record_model_spend, calls=calls))
        raise

    def store_vectors(unit_of_work: UnitOfWork) -> None:
        record_model_spend(unit_of_work, calls)
        embeddings.save_vectors(unit_of_work.transaction, vectors)

    await run_unit_of_work(dependencies, store_vectors)
    return vectors
