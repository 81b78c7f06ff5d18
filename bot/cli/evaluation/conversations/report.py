"""Formats the results of a run."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from typing import get_args

from bot.cli.evaluation.conversations.runner import CaseResult
from bot.cli.evaluation.conversations.scoring import Outcome

AUTHOR_COLUMN_WIDTH = 12


def count_outcomes(results: Sequence[CaseResult]) -> dict[str, int]:
    return {outcome: sum(result.score.outcome == outcome for result in results) for outcome in get_args(Outcome)}


def format_json(results: Sequence[CaseResult], reasoner_name: str) -> str:
    """Return the output of `--json`, whose keys are part of the public interface."""
    counts = count_outcomes(results)
    scored_count = len(results) - counts["unanswered"]
    document = {
        "scored": scored_count,
        **counts,
        "resolution_rate": counts["resolved"] / scored_count if scored_count else None,
        "reasoner": reasoner_name,
        "model_calls": sum(result.model_call_count for result in results),
        "cost_usd": sum(result.cost_usd for result in results),
        "conversations": [
            {
                "id": result.case.id,
                "category": result.case.category,
                "expected_class": result.case.expected_class,
                **asdict(result.score),
                "cost_usd": result.cost_usd,
                "transcript": [asdict(entry) for entry in result.playback.transcript],
            }
            for result in results
        ],
    }
    return json.dumps(document)


def format_summary(results: Sequence[CaseResult], reasoner_name: str) -> str:
    """Return a line for each conversation that was not resolved, followed by the totals."""
    lines = [_format_outcome(result) for result in results if result.score.outcome != "resolved"]
    counts = count_outcomes(results)
    unanswered_count = counts.pop("unanswered")
    scored_count = len(results) - unanswered_count
    lines.append("")
    for outcome, count in counts.items():
        lines.append(f"{outcome.replace('_', ' ').capitalize():<22}{count:>5}{count / (scored_count or 1):>6.0%}")
    call_count, cost_usd = sum(result.model_call_count for result in results), sum(item.cost_usd for item in results)
    lines.append(
        f"\nScored {scored_count} of {len(results)} conversations "
        f"({reasoner_name}; {call_count} model calls, ${cost_usd:.4f})."
    )
    return "\n".join(lines).lstrip()


def format_transcript(result: CaseResult) -> str:
    """Return the outcome of `result` with the customer's chat and the desk's cards."""
    rows: list[tuple[str, str]] = [("expected", f"{result.case.expected_class}. {result.case.expected_answer}")]
    for entry in result.playback.transcript:
        rows.append((entry.author, f"{entry.text}\n{' '.join(f'[{label}]' for label in entry.buttons)}"))
    lines = [
        f"  {author}".ljust(AUTHOR_COLUMN_WIDTH) + textwrap.indent(text, " " * AUTHOR_COLUMN_WIDTH).strip()
        for author, text in rows
    ]
    return "\n".join([_format_outcome(result), *lines, ""])


def _format_outcome(result: CaseResult) -> str:
    problems = "; ".join(result.score.problems)
    return f"{result.case.id}: {result.score.outcome.replace('_', ' ')}" + (f" ({problems})" if problems else "")
