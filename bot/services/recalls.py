"""Detects that a cited passage has changed, and recalls the answers and drafts that cited it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import partial
from weakref import WeakKeyDictionary

from bot.core.dependencies import Dependencies
from bot.core.events import RegenerateDraft
from bot.core.messaging import notify_admins
from bot.core.outgoing import Markup
from bot.core.unit_of_work import UnitOfWork, run_unit_of_work
from bot.telegram.formatting import FormattedText
from bot.views.recall import render_recall_notice
from graph.domain.durations import DAY, MINUTE
from graph.domain.passage import Passage
from storage.db.database import Transaction
from storage.knowledge.directory import KnowledgeProblem
from storage.knowledge.knowledge_base import KnowledgeBase
from storage.repositories import recalls
from storage.schema import CitedPassage, Recall

RECALL_DELAY = 20  # a passage must be missing this long, because its file may be partly written or being moved
# The ledger is checked for this long after each change, because a turn that started earlier may cite the old text.
CHECK_WINDOW = 10 * MINUTE
RECALL_WINDOW_DAYS = 30
MIN_REPLACEMENT_SIMILARITY = 0.6  # by words, for a passage in another file or under another title
MAX_REPLACEMENT_CANDIDATES = 3


@dataclass
class _ChangeTracker:
    """The state of one knowledge base at the last run of `recall_outdated_answers`."""

    passages: Sequence[Passage] | None = None
    problems: Sequence[KnowledgeProblem] = ()
    changed_at: float = 0
    missing_since: dict[str, float] = field(default_factory=dict)  # by passage version


_TRACKERS = WeakKeyDictionary[KnowledgeBase, _ChangeTracker]()


async def recall_outdated_answers(dependencies: Dependencies) -> None:
    """Periodic task: open a recall for each cited passage version that has been missing for RECALL_DELAY."""
    knowledge_base, now = dependencies.knowledge_base, time.time()
    tracker = _TRACKERS.setdefault(knowledge_base, _ChangeTracker())
    passages, problems = knowledge_base.all_passages, knowledge_base.problems
    if passages is not tracker.passages or problems != tracker.problems:
        tracker.passages, tracker.problems, tracker.changed_at = passages, problems, now
    if now - tracker.changed_at > CHECK_WINDOW:
        return

    def list_missing_versions(transaction: Transaction) -> list[str]:
        return recalls.list_missing_versions(transaction, {passage.version for passage in knowledge_base.all_passages})

    missing_versions = await dependencies.database.run_read(list_missing_versions)
    tracker.missing_since = {version: tracker.missing_since.get(version, now) for version in missing_versions}
    for version, missing_since in tracker.missing_since.items():
        if now - missing_since >= RECALL_DELAY:
            await run_unit_of_work(dependencies, partial(_recall_version, version=version))


def _recall_version(unit_of_work: UnitOfWork, version: str) -> None:
    """Open a recall for `version`, have the pending drafts that cite it regenerated, and notify the admins."""
    transaction, knowledge_base = unit_of_work.transaction, unit_of_work.dependencies.knowledge_base
    old_passage = recalls.find_cited_passage(transaction, version, for_update=True)
    if old_passage is None or old_passage.recalled_at:
        return
    # A passage whose file cannot be read may be unchanged. This is checked before `has_version`, because a reload in
    # another thread may repair the file between the two checks.
    if knowledge_base.has_read_problem(old_passage.source) and find_replacement(knowledge_base, old_passage) is None:
        return
    if knowledge_base.has_version(version):
        return
    window_start = unit_of_work.now - RECALL_WINDOW_DAYS * DAY
    recall = recalls.open_recall(transaction, old_passage, unit_of_work.now, window_start)
    for customer_id, turn_id in recalls.list_pending_drafts(transaction, version):
        unit_of_work.enqueue_event(RegenerateDraft(turn_id=turn_id, recall_id=recall.id), customer_id)
    if recalls.list_recalled_answers(transaction, recall, limit=1):
        notify_admins(unit_of_work, *build_recall_notice(unit_of_work, recall))


def build_recall_notice(unit_of_work: UnitOfWork, recall: Recall) -> tuple[FormattedText, Markup]:
    """Return the admins' notice for `recall`, with the passage that currently replaces the recalled one."""
    old_passage = recalls.get_cited_passage(unit_of_work.transaction, recall.version)
    new_passage = find_replacement(unit_of_work.dependencies.knowledge_base, old_passage)
    return render_recall_notice(unit_of_work, recall, old_passage, new_passage, RECALL_WINDOW_DAYS)


def find_replacement(knowledge_base: KnowledgeBase, old_passage: CitedPassage) -> Passage | None:
    """Return the current passage that replaces `old_passage`, or None if it was removed."""
    old_words = old_passage.text.split()

    def calculate_similarity(passage: Passage) -> float:
        return SequenceMatcher(None, old_words, passage.text.split(), autojunk=False).ratio()

    same_section_passages = [
        passage
        for passage in knowledge_base.all_passages
        if passage.source == old_passage.source and passage.title == old_passage.title
    ]
    if same_section_passages:
        return max(same_section_passages, key=calculate_similarity)
    query = f"{old_passage.title} {old_passage.text}"
    for candidate in knowledge_base.search_passages(query, MAX_REPLACEMENT_CANDIDATES):
        # Approved answers to different questions can have similar texts.
        is_answer_to_other_question = candidate.is_approved and candidate.title != old_passage.title
        if not is_answer_to_other_question and calculate_similarity(candidate) >= MIN_REPLACEMENT_SIMILARITY:
            return candidate
    return None
