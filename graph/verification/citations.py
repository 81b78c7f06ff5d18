"""Resolves a draft's citations. They bound what the draft may state, and decide which change recalls the answer."""

from collections.abc import Collection, Sequence

from graph.text.tokenizer import extract_word_prefixes
from graph.verification.evidence import EvidenceItem

MIN_OVERLAP_RATIO = 0.7  # relative to the item that shares the most words with the reply


def select_cited_items(reply: str, source_ids: Collection[int], items: Sequence[EvidenceItem]) -> list[EvidenceItem]:
    """Return the `items` whose one-based index is in `source_ids`, and those that need no citation.

    A model may use items without citing any, so the fallback is those that share the most words with `reply`.
    """
    if not any(1 <= source_id <= len(items) for source_id in source_ids):
        source_ids = _infer_source_ids(reply, items)
    return [item for index, item in enumerate(items, start=1) if index in source_ids or not item.cited_passage]


def _infer_source_ids(reply: str, items: Sequence[EvidenceItem]) -> list[int]:
    reply_prefixes = extract_word_prefixes(reply)
    overlaps = {
        index: _score_overlap(reply_prefixes & extract_word_prefixes(item.cited_passage.text))
        for index, item in enumerate(items, start=1)
        if item.cited_passage
    }
    min_overlap = max(MIN_OVERLAP_RATIO * max(overlaps.values(), default=0), min(2, len(reply_prefixes)), 1)
    return [index for index, overlap in overlaps.items() if overlap >= min_overlap]


def _score_overlap(shared_prefixes: Collection[str]) -> int:
    """Count a number twice, since it may be all that a translated reply shares with its source."""
    return sum(2 if prefix.isdigit() else 1 for prefix in shared_prefixes)
