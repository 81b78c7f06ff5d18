"""Groups different phrasings of the same question."""

from collections import Counter
from collections.abc import Sequence

from graph.offline.vocabulary import get_synonym_lexicon
from graph.text.redaction import redact_personal_data
from graph.text.sentences import extract_request
from graph.text.tokenizer import stem_word, tokenize_text

_MIN_JACCARD_SIMILARITY = 0.6


def cluster_questions(text_counts: Sequence[tuple[str, int]]) -> list[tuple[str, int]]:
    """Return the first phrasing and the total count of each cluster of `text_counts`, most frequent first.

    The phrasings are redacted, because `/forget` cannot erase a report that was already sent.
    """
    cluster_counts: Counter[str] = Counter()
    questions_by_terms: dict[frozenset[str], str] = {}
    for text, count in text_counts:
        question = extract_request(redact_personal_data(text))
        if terms := _extract_terms(question):
            similar_keys = (key for key in questions_by_terms if _is_similar(terms, key))
            first_phrasing = questions_by_terms.setdefault(next(similar_keys, terms), question)
            cluster_counts[first_phrasing] += count
    return cluster_counts.most_common()


def _extract_terms(question: str) -> frozenset[str]:
    tagged_words = get_synonym_lexicon().tag_words(tokenize_text(question))
    return frozenset(group or stem_word(word) for word, group in tagged_words if group not in ("filler", "may"))


def _is_similar(first_terms: frozenset[str], second_terms: frozenset[str]) -> bool:
    return len(first_terms & second_terms) >= _MIN_JACCARD_SIMILARITY * len(first_terms | second_terms)
