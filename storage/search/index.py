"""A search index over entries that have a title and a text, such as passages and products.

The lexical score is the cosine similarity of the query to the title plus that to the text. The index has two levels,
term to words and word to entries, so that a word is split into terms once and not for every entry that contains it.
Once vectors are attached, a query that has a vector is ranked by meaning too.
"""

from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial
from heapq import nlargest
from importlib import import_module
from itertools import chain, islice
from math import log, sqrt
from typing import TYPE_CHECKING, Generic, TypeAlias, TypeVar

from graph.text.transliteration import get_alternative_spellings
from storage.cooperative import iterate_cooperatively
from storage.search.terms import STEM_PREFIX, SYNONYM_PREFIX, extract_words, get_word_terms, is_stop_word

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from storage.search.vectors import VectorMatrix

EntryT = TypeVar("EntryT")

MAX_QUERY_LENGTH = 2000  # characters; the middle of a longer query is dropped
MAX_QUERY_TERMS = 300  # those with the highest weights are used
MAX_SCORED_WORDS = 300  # of the indexed words that share a term with the query, the most similar are used

_TITLE_WEIGHT = 0.8  # the text has weight 1
_NORM_SMOOTHING = 5  # an extra component in each vector's norm, so that two words do not outscore a full answer
_IDF_EXPONENT = 1.5
_TERM_TYPE_WEIGHTS = {STEM_PREFIX: 3, SYNONYM_PREFIX: 7}  # each of a word's dozen or so n-grams has weight 1
_MAX_CACHED_WORDS = 512
_MIN_SHARED_FOUR_GRAMS = 3  # for two words to have the same root; shared 3-grams occur by chance

# A posting is a 32-bit integer: the entry index (up to a million) in the high bits, the word's weight in the low bits.
_WEIGHT_BITS = 12
_WEIGHT_MASK = 2**_WEIGHT_BITS - 1
_WEIGHT_SCALE = _WEIGHT_MASK / (1 + _TITLE_WEIGHT)
_MAX_PURE_PYTHON_ENTRIES = 300  # up to this count, scoring is fast without numpy and its 15 MB of memory

_PostingList: TypeAlias = "array[int]"  # sorted by entry index
_WeightedPostings = Sequence[tuple[_PostingList, float]]  # the postings of each word, and its similarity to the query


class SearchIndex(Generic[EntryT]):
    def __init__(self, entries: Sequence[EntryT], get_fields: Callable[[EntryT], tuple[str, str]]) -> None:
        """Index `entries`, for each of which `get_fields` returns the title and the text. This call blocks."""
        self._entries = entries
        self._get_fields = get_fields
        words_by_term: defaultdict[str, list[str]] = defaultdict(list)

        @cache
        def register_word(word: str) -> int:
            """Add `word` to `words_by_term`, and return its term count."""
            terms = get_word_terms(word).all_terms
            for term in set(terms):
                words_by_term[term].append(word)
            return len(terms)

        self._postings = _build_postings(map(get_fields, entries), register_word)
        self._words_by_term = dict(words_by_term)
        self._idf_by_term: dict[str, float] = {}  # filled as queries use the terms
        self._get_related_words = lru_cache(_MAX_CACHED_WORDS)(partial(_find_related_words, self._words_by_term))
        self._vectors: VectorMatrix | None = None
        self._uses_numpy = len(entries) > _MAX_PURE_PYTHON_ENTRIES
        if self._uses_numpy:
            import_module("storage.search.vectors")  # loads numpy now rather than during a turn

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def has_vectors(self) -> bool:
        return self._vectors is not None

    def list_texts(self) -> list[str]:
        """Return the text to embed for each entry."""
        return ["\n".join(self._get_fields(entry)) for entry in self._entries]

    def attach_vectors(self, vectors: Sequence[bytes]) -> None:
        """Enable search by meaning with `vectors`, one for each of `list_texts`. This call blocks."""
        from storage.search.vectors import VectorMatrix

        self._vectors = VectorMatrix(vectors)

    def find_entries(
        self, query: str, limit: int, query_vector: bytes | None = None, *, entry_count: int | None = None
    ) -> list[EntryT]:
        """Return at most `limit` of the first `entry_count` entries (default: all), best match for `query` first.

        Without `query_vector` or attached vectors, each result shares a stem, a root or a synonym with `query`.
        """
        entry_count = len(self._entries) if entry_count is None else entry_count
        words = self._extract_query_words(query)
        term_counts = Counter(chain.from_iterable(get_word_terms(word).all_terms for word in words))
        weighted_postings = self._weigh_postings(term_counts)
        if query_vector and entry_count and self._vectors and self._vectors.accepts_vector(query_vector):
            scores = _score_with_numpy(weighted_postings, entry_count)
            return [self._entries[index] for index in self._vectors.rank_entries(query_vector, scores, limit)]
        content_words = {word for word in words if not is_stop_word(word)} or set(words)
        related_words = set(chain.from_iterable(map(self._get_related_words, content_words)))
        posting_lists = [self._postings[word] for word in related_words]
        # More than `limit` are ranked, because some of them contain no related word.
        ranked_indexes = self._rank_entries(weighted_postings, entry_count, 2 * limit + 10)
        matches = (index for index in ranked_indexes if any(_has_entry(postings, index) for postings in posting_lists))
        return [self._entries[index] for index in islice(matches, limit)]

    def _rank_entries(self, weighted_postings: _WeightedPostings, entry_count: int, limit: int) -> list[int]:
        """Return the indexes of the `limit` entries with the highest lexical scores among the first `entry_count`."""
        if self._uses_numpy:
            from storage.search.vectors import rank_scores

            return rank_scores(_score_with_numpy(weighted_postings, entry_count), limit)
        return nlargest(limit, range(entry_count), key=_score_in_python(weighted_postings, entry_count).__getitem__)

    def _extract_query_words(self, query: str) -> list[str]:
        """Return the words of `query`, corrected for keyboard layout or transliteration if few of them are known."""
        if len(query) > MAX_QUERY_LENGTH:
            query = f"{query[: MAX_QUERY_LENGTH // 2]} {query[-MAX_QUERY_LENGTH // 2 :]}"
        typed_words = extract_words(query)
        if self._calculate_known_ratio(typed_words) >= 0.4:
            return typed_words
        corrected_words = max(map(extract_words, get_alternative_spellings(query)), key=self._calculate_known_ratio)
        return corrected_words if self._calculate_known_ratio(corrected_words) >= 0.6 else typed_words

    def _calculate_known_ratio(self, words: list[str]) -> float:
        """Return the fraction of a sample of `words` that is in the index or the thesaurus."""
        sample = list(islice((get_word_terms(word) for word in words if len(word) > 2 and word.isalpha()), 20))
        known_count = sum(terms.stem in self._words_by_term or bool(terms.synonym_groups) for terms in sample)
        return known_count / max(len(sample), 1)

    def _weigh_postings(self, term_counts: Counter[str]) -> _WeightedPostings:
        """Return the postings of the indexed words that are most similar to a query with these `term_counts`."""
        term_weights = {
            term: _TERM_TYPE_WEIGHTS.get(term[0], 1)
            * (1 + log(count))
            * (self._idf_by_term.get(term) or self._calculate_idf(term))
            for term, count in term_counts.items()
            if term in self._words_by_term
        }
        word_weights: defaultdict[str, float] = defaultdict(float)
        for term in nlargest(MAX_QUERY_TERMS, term_weights, key=term_weights.__getitem__):
            for word in self._words_by_term[term]:
                word_weights[word] += term_weights[term]
        top_words = nlargest(MAX_SCORED_WORDS, word_weights, key=word_weights.__getitem__)
        return [(self._postings[word], word_weights[word]) for word in top_words]

    def _calculate_idf(self, term: str) -> float:
        # An entry with two words that have the term is counted twice, hence the upper bound.
        frequency = min(sum(map(len, map(self._postings.__getitem__, self._words_by_term[term]))), len(self._entries))
        idf: float = (1 + log((1 + len(self._entries)) / (1 + frequency))) ** _IDF_EXPONENT
        return self._idf_by_term.setdefault(term, idf)


def _find_related_words(words_by_term: Mapping[str, list[str]], query_word: str) -> list[str]:
    """Return the indexed words that have the stem, the root or the meaning of `query_word`."""
    terms = get_word_terms(query_word)
    whole_terms = (terms.stem, terms.base_stem, *terms.synonym_groups)
    shared_counts = Counter(word for ngram in terms.ngrams if len(ngram) == 4 for word in words_by_term.get(ngram, ()))
    return [
        *(word for term in whole_terms for word in words_by_term.get(term, ())),
        *(word for word, count in shared_counts.items() if count >= _MIN_SHARED_FOUR_GRAMS),
    ]


def _build_postings(
    entry_fields: Iterable[tuple[str, str]], count_terms: Callable[[str], int]
) -> dict[str, _PostingList]:
    """Return the postings by word, for entries with these titles and texts."""
    postings: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
    for entry_index, (title, text) in enumerate(iterate_cooperatively(entry_fields)):
        weights = _weigh_words(text, _WEIGHT_SCALE, count_terms)
        for word, weight in _weigh_words(title, _WEIGHT_SCALE * _TITLE_WEIGHT, count_terms).items():
            weights[word] = weights.get(word, 0) + weight
        index_bits = entry_index << _WEIGHT_BITS
        for word, weight in weights.items():
            postings[word].append(index_bits + weight)
    return dict(postings)


def _weigh_words(text: str, scale: float, count_terms: Callable[[str], int]) -> dict[str, int]:
    """Return the log-scaled, length-normalized count of each word of `text`, as an integer from 1 to `scale`."""
    log_counts = {word: 1 + log(count) for word, count in Counter(extract_words(text)).items()}
    norm = sqrt(_NORM_SMOOTHING**2 + sum(count * count * count_terms(word) for word, count in log_counts.items()))
    return {word: int(count * scale / norm) or 1 for word, count in log_counts.items()}


def _has_entry(postings: _PostingList, entry_index: int) -> bool:
    offset = bisect_left(postings, entry_index << _WEIGHT_BITS)
    return offset < len(postings) and postings[offset] >> _WEIGHT_BITS == entry_index


def _score_in_python(weighted_postings: _WeightedPostings, entry_count: int) -> list[float]:
    """Return the lexical score of each of the first `entry_count` entries."""
    scores = [0.0] * _MAX_PURE_PYTHON_ENTRIES
    for postings, word_weight in weighted_postings:
        for posting in postings:
            scores[posting >> _WEIGHT_BITS] += (posting & _WEIGHT_MASK) * word_weight
    return scores[:entry_count]


def _score_with_numpy(weighted_postings: _WeightedPostings, entry_count: int) -> "NDArray[np.float64]":
    import numpy as np

    scores = np.zeros(entry_count)
    for postings, word_weight in weighted_postings:
        packed = np.frombuffer(postings, np.uint32, bisect_left(postings, entry_count << _WEIGHT_BITS))
        scores[(packed >> _WEIGHT_BITS).astype(np.intp)] += (packed & _WEIGHT_MASK) * word_weight
    return scores
