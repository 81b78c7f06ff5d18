"""A page of the shop's site that the knowledge base includes."""

from dataclasses import dataclass

from graph.domain.passage import Passage


@dataclass(frozen=True)
class WebPage:
    url: str
    list_source: str  # the path, relative to KNOWLEDGE_DIR, of the file that lists `url`
    checked_at: float  # the time of the latest fetch, successful or not
    passages: tuple[Passage, ...] = ()  # from the latest successful fetch
    error: str | None = None  # why the latest fetch failed
