"""The `deskhand eval search` command."""

import json
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from bot.cli.output import print_diagnostic
from graph.errors import SetupError

if TYPE_CHECKING:
    from bot.settings import Settings
    from storage.knowledge.knowledge_base import KnowledgeBase

MAX_RESULT_COUNT = 10
MAX_REPORTED_MISSES = 10


class Sample(NamedTuple):
    row_number: int
    question: str
    expected: str  # passage titles, separated by `|`

    @property
    def accepted_titles(self) -> set[str]:
        """The normalized alternatives in `expected`, and the whole cell, because a title may contain `|`."""
        return set(map(_normalize_title, [self.expected, *self.expected.split("|")]))


def evaluate_search(
    file: Annotated[Path, typer.Argument(help="A table with the columns question and expected; a|b accepts either.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores and each row's ten best titles.")] = False,
) -> None:
    """Score search in KNOWLEDGE_DIR on questions, each with the title of the passage that answers it."""
    import asyncio

    from bot.settings import load_settings

    samples, settings = _read_samples(file), load_settings()
    knowledge_base = _load_knowledge_base(settings)
    _warn_about_unknown_titles(samples, [passage.title for passage in knowledge_base.all_passages])

    questions = [sample.question for sample in samples]
    query_vectors = asyncio.run(_embed_texts(settings, knowledge_base, questions))
    results = [
        [passage.title for passage in knowledge_base.index.find_entries(question, MAX_RESULT_COUNT, query_vector)]
        for question, query_vector in zip_longest(questions, query_vectors)
    ]
    ranks = [_find_rank(sample, titles) for sample, titles in zip(samples, results, strict=True)]
    scores = _compute_scores(ranks)
    passage_count = len(knowledge_base.all_passages)
    if as_json:
        # These keys are part of the public interface.
        typer.echo(json.dumps({**scores, "questions": len(samples), "passages": passage_count, "results": results}))
        return

    typer.echo(
        f"{len(samples)} questions over {passage_count} passages, by words{' and meaning' if query_vectors else ''}"
    )
    for name, score in scores.items():
        typer.echo(f"{name:<11}{score:.3f}")
    if misses := [sample for sample, rank in zip(samples, ranks, strict=True) if rank > 5]:
        typer.echo(f"\nNot in the best five: {len(misses)}")
        for sample in misses[:MAX_REPORTED_MISSES]:
            line = f"row {sample.row_number}: {sample.question[:70]} → {sample.expected[:70]}"
            typer.echo(" ".join(line.split()))


def _read_samples(path: Path) -> list[Sample]:
    from storage.file_readers import read_columns

    rows = read_columns(path, "question", "expected")
    samples = [Sample(row_number, cells["question"], cells["expected"]) for row_number, cells in rows]
    if not samples:
        raise SetupError(f"{path} has no questions under its header.")
    return samples


def _load_knowledge_base(settings: "Settings") -> "KnowledgeBase":
    import asyncio

    from bot.settings import require_setting
    from storage.knowledge.knowledge_base import KnowledgeBase

    knowledge_base = KnowledgeBase(require_setting(settings.knowledge_dir, "KNOWLEDGE_DIR"))
    asyncio.run(knowledge_base.load_with_live_pages())
    for problem in knowledge_base.problems:
        print_diagnostic(problem.message)
    if not knowledge_base.all_passages:
        raise SetupError("KNOWLEDGE_DIR has no readable documents to search.")
    return knowledge_base


async def _embed_texts(settings: "Settings", knowledge_base: "KnowledgeBase", questions: Sequence[str]) -> list[bytes]:
    """Attach vectors to `knowledge_base` and return those of `questions`, or [] if embeddings are unavailable."""
    from bot.cli.evaluation.vectors import fetch_vectors
    from bot.llm.models import open_models

    async with open_models(settings) as models:
        client, texts = models.embedding_model, [*questions, *knowledge_base.index.list_texts()]
        vectors = await fetch_vectors(client, texts, []) if client else []
    if vectors:
        knowledge_base.index.attach_vectors(vectors[len(questions) :])
    return vectors[: len(questions)]


def _warn_about_unknown_titles(samples: Sequence[Sample], titles: Sequence[str]) -> None:
    """Print a warning if any of `samples` accepts none of `titles`, and so can never be found."""
    known_titles = set(map(_normalize_title, titles))
    unmatched_samples = [sample for sample in samples if not sample.accepted_titles & known_titles]
    if unmatched_samples:
        first_sample = unmatched_samples[0]
        print_diagnostic(
            f"{len(unmatched_samples)} row(s) expect a title that no passage has; "
            f"the first is row {first_sample.row_number}: {first_sample.expected[:60]!r}."
        )


def _find_rank(sample: Sample, titles: Sequence[str]) -> float:
    """Return the 1-based rank of the first of `titles` that `sample` accepts, or infinity if there is none."""
    accepted_titles = sample.accepted_titles
    for rank, title in enumerate(titles, 1):
        if _normalize_title(title) in accepted_titles:
            return rank
    return float("inf")


def _compute_scores(ranks: Sequence[float]) -> dict[str, float]:
    """Return the recalls and the mean reciprocal rank of `ranks`, under their public `--json` keys."""

    def compute_recall(depth: int) -> float:
        return sum(rank <= depth for rank in ranks) / len(ranks)

    return {
        "recall@1": compute_recall(1),
        "recall@3": compute_recall(3),
        "recall@5": compute_recall(5),
        "recall@10": compute_recall(10),
        "mrr": sum(1 / rank for rank in ranks) / len(ranks),
    }


def _normalize_title(title: str) -> str:
    return " ".join(title.casefold().split())
