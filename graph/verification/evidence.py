"""The interface of everything that a draft may stand on, and its implementation for a passage."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Set
from dataclasses import dataclass
from datetime import date
from typing import ClassVar

from graph.domain.passage import LEARNED_SOURCE, Passage
from graph.verification.claim import Fact
from graph.verification.facts import collect_text_facts
from graph.verification.vocabulary import Vocabulary


class EvidenceItem(ABC):
    """A passage, an order or a product, as the prompts, the checks and the ledger see it."""

    section_title: ClassVar[str]  # the prompt heading under which the items of this kind are listed

    @property
    @abstractmethod
    def cited_passage(self) -> Passage | None:
        """What the ledger records when a draft uses this item. An item without one supports a draft uncited."""

    @property
    def proper_names(self) -> Sequence[str]:
        """The names that a reply in any language repeats untranslated."""
        return ()

    @property
    def verbatim_patterns(self) -> Sequence[str]:
        """Patterns for the spans that a reply may repeat and whose digits are not claims, such as a product name."""
        return ()

    def build_prompt_json(self, source_id: int) -> dict[str, object]:
        """Return the JSON object for a prompt. Its first key is `id`, by which a draft cites the item."""
        return {"id": source_id, **self.build_prompt_fields()}

    @abstractmethod
    def build_prompt_fields(self) -> dict[str, object]:
        """Return the JSON-serializable fields that a model may read."""

    @abstractmethod
    def collect_facts(self, vocabulary: Vocabulary, today: date | None) -> Set[Fact]:
        """Return the facts that this item supports."""


@dataclass(frozen=True)
class PassageEvidence(EvidenceItem):
    section_title = "Evidence: the shop's passages"

    passage: Passage

    @property
    def cited_passage(self) -> Passage:
        return self.passage

    def build_prompt_fields(self) -> dict[str, object]:
        return {"title": self.passage.title, "text": self.passage.text}

    def collect_facts(self, vocabulary: Vocabulary, today: date | None) -> Set[Fact]:
        # The title of a learned passage is a customer's question, which is not evidence.
        title = "" if self.passage.source == LEARNED_SOURCE else self.passage.title
        return collect_text_facts(f"{title}\n{self.passage.text}", vocabulary)
