"""A passage: the unit of the knowledge base that is searched, cited and recalled."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

LEARNED_SOURCE = "learned"  # `Passage.source` of an approved answer that was learned from an operator


@dataclass(frozen=True)
class Passage:
    source: str  # file path relative to KNOWLEDGE_DIR, a page's URL, or LEARNED_SOURCE
    title: str  # the section heading, or the question of an approved answer
    text: str
    is_approved: bool = False  # an approved answer, which may be sent to a customer verbatim

    @cached_property
    def version(self) -> str:
        """A hash of `title` and `text`. It excludes `source`, so that moving a file recalls no answers."""
        return blake2b(f"{self.title}\n{self.text}".encode(), digest_size=6).hexdigest()
