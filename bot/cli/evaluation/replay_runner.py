"""Loads the turns, documents, catalog and models of a replay, and replays the turns several at a time."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.progress import Progress

from bot.cli.evaluation.replayer import (
    ChangeKind,
    Replayer,
    StoredTurn,
    TurnSummary,
    classify_change,
    load_stored_turns,
)
from bot.cli.evaluation.vectors import fetch_vectors
from bot.cli.output import print_diagnostic
from bot.core.catalog import open_catalog
from bot.llm.models import ModelSet, open_models
from bot.services.embeddings import list_search_indexes
from bot.settings import Settings, reveal_secret
from graph.errors import SetupError, UnavailableError
from graph.trace import ModelCall
from storage.catalog.catalog import Catalog
from storage.db.database import Database
from storage.db.store import open_store
from storage.knowledge.knowledge_base import KnowledgeBase
from storage.repositories import lessons, web_pages

MAX_CONCURRENT_TURNS = 4


@dataclass(frozen=True)
class ReplayedTurn:
    ticket_id: int
    messages: list[str]
    change_kind: ChangeKind | None
    before: TurnSummary
    after: TurnSummary


async def replay_turns(settings: Settings, turn_limit: int, ticket_id: int | None) -> tuple[list[ReplayedTurn], float]:
    """Replay the turns of `ticket_id`, or else the latest `turn_limit` turns. Return them and their cost in USD."""
    async with (
        open_store(settings.data_dir, reveal_secret(settings.database_url), read_only=True) as store,
        open_models(settings) as models,
        open_catalog(settings) as catalog,
    ):
        stored_turns = await store.database.run_read(
            lambda transaction: load_stored_turns(transaction, settings.time_zone, turn_limit, ticket_id)
        )
        if not stored_turns:
            scope = f"Ticket {ticket_id}" if ticket_id else "The ledger"
            raise SetupError(f"{scope} has no turn that can be replayed.")
        replayer = await _create_replayer(settings, store.database, models, catalog)
        turns = await _compare_turns(replayer, stored_turns)
        _check_model_failures(models, turns)
        return turns, sum(map(models.get_call_cost, replayer.calls))


async def _create_replayer(settings: Settings, database: Database, models: ModelSet, catalog: Catalog) -> Replayer:
    learned_passages, triage_rules, style_rules = await database.run_read(lessons.load_accepted_lessons)
    pages = await database.run_read(lambda transaction: web_pages.load_pages(transaction, {}))
    knowledge_base = KnowledgeBase(settings.knowledge_dir)
    knowledge_base.reload_passages(learned_passages, pages)
    for problem in knowledge_base.problems:
        print_diagnostic(problem.message)
    await catalog.sync_products()

    calls: list[ModelCall] = []
    client, indexes = models.embedding_model, list_search_indexes(knowledge_base, catalog)
    for index in indexes:
        if client and (vectors := await fetch_vectors(client, index.list_texts(), calls, database)):
            index.attach_vectors(vectors)
    return Replayer(
        models=models,
        knowledge=knowledge_base,
        catalog=catalog if catalog.has_products else None,
        has_vectors=any(index.has_vectors for index in indexes),
        triage_rules=triage_rules,
        style_rules=style_rules,
        shop_name=settings.shop_name,
        calls=calls,
    )


async def _compare_turns(replayer: Replayer, stored_turns: Sequence[StoredTurn]) -> list[ReplayedTurn]:
    semaphore = asyncio.Semaphore(MAX_CONCURRENT_TURNS)
    with Progress(console=Console(stderr=True), transient=True) as progress:
        task_id = progress.add_task("Replay", total=len(stored_turns))

        async def compare_turn(stored_turn: StoredTurn) -> ReplayedTurn:
            async with semaphore:
                after = await replayer.replay_turn(stored_turn)
            progress.advance(task_id)
            turn, before = stored_turn.turn, stored_turn.summary
            return ReplayedTurn(turn.ticket_id, turn.messages, classify_change(before, after), before, after)

        return await asyncio.gather(*map(compare_turn, stored_turns))


def _check_model_failures(models: ModelSet, turns: Sequence[ReplayedTurn]) -> None:
    """Warn if some of `turns` ran without a configured model, and raise UnavailableError if a model is still down.

    The graph falls back to offline triage, whose differences would otherwise be attributed to the documents.
    """
    fallback_count = sum(turn.after.ran_without_model for turn in turns)
    if not models.triage_model or not fallback_count:
        return
    for model in (models.triage_model, models.draft_model):
        if model and model.error_kind:
            raise UnavailableError(f"the model cannot be used ({model.error_kind}). Run `deskhand doctor`.")
    print_diagnostic(f"{fallback_count} of {len(turns)} ran without the model, whose call failed.")
