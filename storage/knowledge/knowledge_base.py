"""The passages that the bot answers from, and their retrieval within a token budget."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path, PurePosixPath

from graph.domain.passage import Passage
from graph.domain.web_page import WebPage
from storage.knowledge.directory import KnowledgeDirectory, KnowledgeProblem
from storage.knowledge.page_fetcher import fetch_pages
from storage.search.index import SearchIndex
from storage.search.terms import has_most_words

# A collection of up to MAX_UNFILTERED_*_TOKENS goes into the prompt in full, whatever its language.
# From a larger one, the best matches are selected up to MAX_SELECTED_*_TOKENS.
MAX_UNFILTERED_PASSAGE_TOKENS = 6000
MAX_SELECTED_PASSAGE_TOKENS = 4000
MAX_UNFILTERED_ANSWER_TOKENS = 2000
MAX_SELECTED_ANSWER_TOKENS = 1500
MAX_COVERAGE_MATCHES = 3
MAX_PASSAGE_MATCHES = 30
MAX_ANSWER_MATCHES = 10


@dataclass(frozen=True)
class _State:
    """One state of the knowledge base. It is replaced atomically, so a reader never sees a partial reload."""

    passages: tuple[Passage, ...]
    answers: list[Passage]  # the approved answers among `passages`
    policies: list[Passage]  # the other passages
    token_count: int
    answer_token_count: int
    index: SearchIndex[Passage]  # `answers`, then `policies`
    problems: list[KnowledgeProblem]


class KnowledgeBase:
    """Implements `KnowledgeSearch` over the documents and pages in `directory` and the answers learned from operators.

    It is empty until `reload_passages` is called. Without `is_searchable`, it builds no index and no query matches.
    """

    def __init__(self, directory: Path | None, *, is_searchable: bool = True) -> None:
        self._is_searchable = is_searchable
        self._directory = KnowledgeDirectory(directory) if directory else None
        self.stored_pages: Mapping[str, WebPage] = {}  # by URL, as given to the last reload
        self._added_passages: tuple[Passage, ...] = ()  # of the pages and the learned answers
        self._state = _build_state((), [], is_searchable)

    @property
    def all_passages(self) -> Sequence[Passage]:
        """The same object for as long as the passages are unchanged."""
        return self._state.passages

    @property
    def problems(self) -> list[KnowledgeProblem]:
        """What the last reload could not read."""
        return self._state.problems

    @property
    def page_urls(self) -> Mapping[str, str]:
        """The listed URLs, each with the source of a file that lists it."""
        return self._directory.page_urls if self._directory else {}

    @property
    def index(self) -> SearchIndex[Passage]:
        return self._state.index

    @property
    def fits_in_prompt(self) -> bool:
        """Whether a draft is given every passage, so that the ranking does not matter."""
        return self._state.token_count <= MAX_UNFILTERED_PASSAGE_TOKENS

    def has_version(self, version: str) -> bool:
        """Return True if a current passage has this `Passage.version`."""
        return any(passage.version == version for passage in self._state.passages)

    def has_read_problem(self, source: str) -> bool:
        """Return True if a problem concerns the file `source`, one of its parent directories or KNOWLEDGE_DIR."""
        is_unfetched_page = source in self.page_urls and source not in self.stored_pages
        return is_unfetched_page or _has_problem(self.problems, source)

    def is_page_listed(self, page: WebPage) -> bool:
        """Return True if a file lists `page`, or if the file that listed it cannot be read."""
        problems = self._directory.problems if self._directory else []
        return page.url in self.page_urls or _has_problem(problems, page.list_source)

    def reload_passages(
        self, learned_passages: Sequence[Passage] = (), stored_pages: Mapping[str, WebPage] | None = None
    ) -> bool:
        """Read the modified files, add `learned_passages` and the listed `stored_pages`, and return True on a change.

        This call blocks. Only one thread may call it at a time; searches may run concurrently.
        """
        directory = self._directory
        has_modified_files = directory.refresh_files() if directory else False
        self.stored_pages = stored_pages or {}
        pages = sorted(filter(self.is_page_listed, self.stored_pages.values()), key=attrgetter("url"))
        page_problems = [_describe_failure(page) for page in pages if page.error]
        problems = [*(directory.problems if directory else ()), *page_problems]
        added_passages = (*(passage for page in pages for passage in page.passages), *learned_passages)
        if has_modified_files or added_passages != self._added_passages:
            self._added_passages = added_passages
            passages = _remove_duplicates([*(directory.passages if directory else ()), *added_passages])
            if passages != self._state.passages:
                self._state = _build_state(passages, problems, self._is_searchable)
                return True
        self._state = replace(self._state, problems=problems)
        return False

    async def load_with_live_pages(self) -> None:
        """Read the files and fetch the pages that they list, for a command that does not use the bot's database."""
        await asyncio.to_thread(self.reload_passages)
        if pages := await fetch_pages(self.page_urls, {}):
            await asyncio.to_thread(self.reload_passages, (), {page.url: page for page in pages})

    def find_approved_answers(self, query: str) -> list[Passage]:
        state = self._state
        if not state.answers:
            return []
        matches = state.index.find_entries(query, MAX_ANSWER_MATCHES, entry_count=len(state.answers))
        if state.answer_token_count <= MAX_UNFILTERED_ANSWER_TOKENS:
            return list(dict.fromkeys([*matches, *state.answers]))
        return _select_within_budget(matches, MAX_SELECTED_ANSWER_TOKENS)

    def select_passages(self, query: str, query_vector: bytes | None = None) -> list[Passage]:
        state = self._state
        matches = state.index.find_entries(query, MAX_PASSAGE_MATCHES, query_vector)
        if state.token_count <= MAX_UNFILTERED_PASSAGE_TOKENS:
            return list(dict.fromkeys([*matches, *state.passages]))
        policy_token_count = state.token_count - state.answer_token_count
        if policy_token_count <= MAX_SELECTED_PASSAGE_TOKENS:
            # All policies are included, so that a large table of approved answers cannot displace them.
            answer_budget = MAX_UNFILTERED_PASSAGE_TOKENS - policy_token_count
            answers = _select_within_budget((passage for passage in matches if passage.is_approved), answer_budget)
            selected = [passage for passage in matches if not passage.is_approved or passage in answers]
            return list(dict.fromkeys([*selected, *state.policies]))
        return _select_within_budget(matches, MAX_SELECTED_PASSAGE_TOKENS)

    def search_passages(self, query: str, limit: int) -> list[Passage]:
        return self._state.index.find_entries(query, limit)

    def has_covering_passage(self, query: str) -> bool:
        passages = self.search_passages(query, MAX_COVERAGE_MATCHES)
        return any(has_most_words(query, f"{passage.title} {passage.text}") for passage in passages)


def _has_problem(problems: Iterable[KnowledgeProblem], source: str) -> bool:
    affected_sources = {None, source, *map(str, PurePosixPath(source).parents)}
    return any(problem.source in affected_sources for problem in problems)


def _describe_failure(page: WebPage) -> KnowledgeProblem:
    consequence = "Its last good version stays in use." if page.passages else f"Check it in {page.list_source}."
    return KnowledgeProblem(page.url, f"{page.url} {page.error}. {consequence}")


def _build_state(passages: tuple[Passage, ...], problems: list[KnowledgeProblem], is_searchable: bool) -> _State:
    answers = [passage for passage in passages if passage.is_approved]
    policies = [passage for passage in passages if not passage.is_approved]
    return _State(
        passages=passages,
        answers=answers,
        policies=policies,
        token_count=sum(map(_estimate_tokens, passages)),
        answer_token_count=sum(map(_estimate_tokens, answers)),
        index=SearchIndex([*answers, *policies] if is_searchable else [], attrgetter("title", "text")),
        problems=problems,
    )


def _remove_duplicates(passages: Iterable[Passage]) -> tuple[Passage, ...]:
    """Keep the first of the `passages` that differ only in their source."""
    distinct_passages: dict[tuple[str, bool], Passage] = {}
    for passage in passages:
        distinct_passages.setdefault((passage.version, passage.is_approved), passage)
    return tuple(distinct_passages.values())


def _estimate_tokens(passage: Passage) -> int:
    """Assume four bytes per token, which is accurate for English and an overestimate for Russian."""
    return len(f"{passage.title}{passage.text}".encode()) // 4 + 8


def _select_within_budget(passages: Iterable[Passage], token_budget: int) -> list[Passage]:
    """Select `passages` in order, skipping those that would exceed `token_budget`. The first is always selected."""
    selected: list[Passage] = []
    for passage in passages:
        token_count = _estimate_tokens(passage)
        if token_count <= token_budget or not selected:
            selected.append(passage)
            token_budget -= token_count
    return selected
