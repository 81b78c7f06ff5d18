"""The `deskhand eval triage` command."""

import json
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from bot.cli.output import print_diagnostic
from graph.domain.intent import INTENTS, Intent
from graph.errors import ModelUnavailableError, SetupError, UnavailableError

if TYPE_CHECKING:
    from bot.settings import Settings

MAX_CONCURRENT_CALLS = 8
# An unreachable server is retried until this long after its last successful response.
RETRY_TIMEOUT = 45.0
RETRY_DELAY = 1.0


class Sample(NamedTuple):
    text: str
    accepted_intents: list[str]  # the sample counts towards the recall of the first


@dataclass(frozen=True)
class TriageRun:
    reasoner_name: str
    predictions: list[Intent | None]  # None where the call failed
    failure_counts: dict[str, int]  # by error message
    cost_usd: float


@dataclass(frozen=True)
class TriageScores:
    macro_recall: float
    accuracy: float
    recall_by_intent: dict[str, float]
    row_counts: dict[str, int]
    confusions: dict[str, dict[str, int]]  # by expected intent, then by predicted intent


def evaluate_triage(
    file: Annotated[Path, typer.Argument(help="A table with the columns text and intent; a|b accepts either.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores and each row's prediction.")] = False,
) -> None:
    """Score the configured triage on labelled messages. Exits 1 if a model call failed."""
    import asyncio

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from bot.settings import load_settings

    settings = load_settings()
    samples = _read_samples(file)
    texts = [sample.text for sample in samples]
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as progress:
        task_id = progress.add_task("Triage", total=len(samples))
        triage_run = asyncio.run(_predict_intents(settings, texts, lambda: progress.advance(task_id)))
    scores = _compute_scores(samples, triage_run.predictions)
    typer.echo(_format_json(scores, triage_run) if as_json else _format_text(scores, triage_run))
    for cause, failure_count in triage_run.failure_counts.items():
        print_diagnostic(f"{failure_count} of {len(samples)} calls failed and count as misses ({cause}).")
    if triage_run.failure_counts:
        raise typer.Exit(1)


def _read_samples(path: Path) -> list[Sample]:
    from storage.file_readers import read_columns

    samples = []
    for row_number, cells in read_columns(path, "text", "intent"):
        text, label = cells["text"], cells["intent"]
        if not text:
            raise SetupError(f"{path}, row {row_number}: the text is empty.")
        accepted_intents = [re.sub(r"[\s-]+", "_", name.strip().lower()) for name in label.split("|")]
        if not set(accepted_intents) <= set(INTENTS):
            raise SetupError(f"{path}, row {row_number}: {label[:60]!r} is not an intent. Use {', '.join(INTENTS)}.")
        samples.append(Sample(text, accepted_intents))
    if not samples:
        raise SetupError(f"{path} has no messages under its header.")
    return samples


async def _predict_intents(settings: "Settings", texts: Sequence[str], on_progress: Callable[[], None]) -> TriageRun:
    """Triage each of `texts` with the configured reasoner, calling `on_progress` after each."""
    import asyncio

    from bot.llm.models import open_models
    from graph.llm.schemas import TriageInput
    from graph.trace import ModelCall

    calls: list[ModelCall] = []
    failure_counts: Counter[str] = Counter()
    semaphore = asyncio.Semaphore(MAX_CONCURRENT_CALLS)
    retry_deadline = 0.0

    async with open_models(settings) as models:
        reasoner = models.create_reasoner(calls)

        async def triage_with_retries(text: str) -> Intent:
            nonlocal retry_deadline
            while True:
                try:
                    result = await reasoner.triage_request(TriageInput.from_text(text))
                except ModelUnavailableError as error:
                    # One rate limit opens the circuit breaker, which would fail every remaining row immediately.
                    if error.error_kind != "unreachable" or time.monotonic() > retry_deadline:
                        raise
                    await asyncio.sleep(RETRY_DELAY)
                else:
                    retry_deadline = time.monotonic() + RETRY_TIMEOUT
                    return result.intent

        async def predict_intent(text: str) -> Intent | None:
            async with semaphore:
                try:
                    return await triage_with_retries(text)
                except UnavailableError as error:
                    failure_counts[str(error)] += 1
                    return None
                finally:
                    on_progress()

        # The first row runs alone, so that a wrong key or URL costs only one call.
        predictions = [await predict_intent(texts[0])]
        if models.triage_model and models.triage_model.error_kind:
            raise UnavailableError(f"the model cannot be used ({next(iter(failure_counts))}). Run `deskhand doctor`.")
        predictions += await asyncio.gather(*map(predict_intent, texts[1:]))
        return TriageRun(
            reasoner_name=settings.triage_model if models.triage_model else "no model",
            predictions=predictions,
            failure_counts=dict(failure_counts),
            cost_usd=sum(map(models.get_call_cost, calls)),
        )


def _compute_scores(samples: Sequence[Sample], predictions: Sequence[Intent | None]) -> TriageScores:
    row_counts = Counter(sample.accepted_intents[0] for sample in samples)
    confusions: dict[str, Counter[str]] = {intent: Counter() for intent in INTENTS if intent in row_counts}
    for sample, prediction in zip(samples, predictions, strict=True):
        if prediction not in sample.accepted_intents:
            confusions[sample.accepted_intents[0]][prediction or "failed"] += 1
    recall_by_intent = {intent: 1 - misses.total() / row_counts[intent] for intent, misses in confusions.items()}
    return TriageScores(
        macro_recall=sum(recall_by_intent.values()) / len(recall_by_intent),
        accuracy=1 - sum(misses.total() for misses in confusions.values()) / len(samples),
        recall_by_intent=recall_by_intent,
        row_counts={intent: row_counts[intent] for intent in recall_by_intent},
        confusions={intent: dict(misses.most_common()) for intent, misses in confusions.items() if misses},
    )


def _format_json(scores: TriageScores, triage_run: TriageRun) -> str:
    """Return the output of `--json`, whose keys are part of the public interface."""
    document = {
        "macro_recall": scores.macro_recall,
        "accuracy": scores.accuracy,
        "recall": scores.recall_by_intent,
        "rows": scores.row_counts,
        "confusions": scores.confusions,
        "reasoner": triage_run.reasoner_name,
        "predictions": triage_run.predictions,
        "failures": triage_run.failure_counts,
        "cost_usd": triage_run.cost_usd,
    }
    return json.dumps(document)


def _format_text(scores: TriageScores, triage_run: TriageRun) -> str:
    lines = [f"{'Intent':<14}{'Rows':>6}{'Recall':>8}  Taken for"]
    for intent, recall in scores.recall_by_intent.items():
        misses = scores.confusions.get(intent, {})
        confusions = ", ".join(f"{prediction} {miss_count}" for prediction, miss_count in misses.items())
        lines.append(f"{intent:<14}{scores.row_counts[intent]:>6}{recall:>8.3f}  {confusions}".rstrip())
    cost = f", ${triage_run.cost_usd:.4f}" if triage_run.cost_usd else ""
    summary = (
        f"Macro recall {scores.macro_recall:.3f}, accuracy {scores.accuracy:.3f} "
        f"on {len(triage_run.predictions)} rows ({triage_run.reasoner_name}{cost})."
    )
    return "\n".join([*lines, "", summary])
