"""The options and the output of `deskhand eval replay`."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from bot.cli.evaluation.replay_runner import ReplayedTurn
    from bot.cli.evaluation.replayer import ChangeKind, TurnSummary

MAX_LINE_LENGTH = 300
ROUTE_LABELS = {
    "answered": "answered",
    "asked": "asked for an order",
    "approval": "sent for approval",
    "person": "passed to operators",
}
CHANGE_LABELS = {
    "route": "another outcome",
    "intent": "another intent",
    "sources": "other passages",
    "wording": "other words",
}


def evaluate_replay(
    turn_limit: Annotated[
        int, typer.Option("--last", min=1, max=10_000, help="How many of the latest turns to look at.")
    ] = 100,
    ticket_id: Annotated[
        int | None, typer.Option("--ticket", min=1, max=2**62, help="Replay this ticket instead.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every turn, before and after.")] = False,
) -> None:
    """Run saved conversations on today's documents, prompts and models, and show what would change. Sends nothing."""
    import asyncio

    from bot.cli.evaluation.replay_runner import replay_turns
    from bot.settings import load_settings

    turns, cost_usd = asyncio.run(replay_turns(load_settings(), turn_limit, ticket_id))
    typer.echo(_format_json(turns, cost_usd) if as_json else _format_text(turns, cost_usd))


def _count_changes(turns: Sequence["ReplayedTurn"]) -> "Counter[ChangeKind]":
    return Counter(turn.change_kind for turn in turns if turn.change_kind)


def _format_json(turns: Sequence["ReplayedTurn"], cost_usd: float) -> str:
    """Return the output of `--json`, whose keys are part of the public interface."""

    def serialize_summary(summary: "TurnSummary") -> dict[str, object]:
        return {
            "route": summary.route,
            "intent": summary.intent,
            "reply": summary.reply_text,
            "sources": summary.cited_titles,
            "without_model": summary.ran_without_model,
        }

    def serialize_turn(turn: "ReplayedTurn") -> dict[str, object]:
        return {
            "ticket": turn.ticket_id,
            "said": turn.messages,
            "change": turn.change_kind,
            "before": serialize_summary(turn.before),
            "after": serialize_summary(turn.after),
        }

    document = {"changes": _count_changes(turns), "cost_usd": cost_usd, "turns": list(map(serialize_turn, turns))}
    return json.dumps(document)


def _format_text(turns: Sequence["ReplayedTurn"], cost_usd: float) -> str:
    paragraphs = [_format_changed_turn(turn, turn.change_kind) for turn in turns if turn.change_kind]
    change_counts = _count_changes(turns)
    total = f"{change_counts.total()} of {len(turns)} would change"
    if change_counts:
        total += ": " + ", ".join(f"{count} with {CHANGE_LABELS[kind]}" for kind, count in change_counts.most_common())
    return "\n\n".join([*paragraphs, f"{total}. The replay cost ${cost_usd:.4f}."])


def _format_changed_turn(turn: "ReplayedTurn", change_kind: "ChangeKind") -> str:
    lines = [f"Ticket {turn.ticket_id}, {CHANGE_LABELS[change_kind]}: {_sanitize_line(' '.join(turn.messages))}"]
    for label, summary in (("was", turn.before), ("now", turn.after)):
        sources = f", from {_sanitize_line('; '.join(summary.cited_titles))}" if summary.cited_titles else ""
        lines.append(f"  {label}: {summary.intent}, {ROUTE_LABELS[summary.route]}{sources}")
        if summary.reply_text:
            lines.append(f"       {_sanitize_line(summary.reply_text)}")
    return "\n".join(lines)


def _sanitize_line(text: str) -> str:
    """Return `text` as one truncated line without control characters, so that a customer cannot inject escape codes."""
    printable_text = "".join(character if character.isprintable() else " " for character in text)
    line = " ".join(printable_text.split())
    return line if len(line) <= MAX_LINE_LENGTH else f"{line[:MAX_LINE_LENGTH]}…"
