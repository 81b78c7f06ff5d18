"""Matches a message to an approved answer. The answer is sent unverified, so an uncertain match is rejected."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from graph.domain.passage import Passage
from graph.offline.spelling import SpellingCorrector
from graph.offline.vocabulary import get_spelling_corrector, get_synonym_lexicon
from graph.text.language import detect_language
from graph.text.tokenizer import stem_word, tokenize_text

Terms = frozenset[str]

_MAX_TEXT_LENGTH = 300  # a longer message holds more than one question
_MAX_DETAIL_COUNT = 2
_MIN_CORRECTED_WORD_LENGTH = 7  # a shorter word is one edit away from other real words: "stove" and "store"
_ALTERNATIVES = re.compile(r"\b(\w+) (?:or|или) (?!not\b|нет\b)(\w+)")
_RUSSIAN_PAST = re.compile(r"\w{3}[аияе]л(?:[аио]|ся|[аио]сь)?$")
_PARTICIPLE = re.compile(r"\w{3}ен[аоы]?$|\w\w[^e]ed$")

# Terms are the groups of data/synonyms.toml. A word that has no group is the term "=<stem>".
_QUESTION_TERMS = frozenset({"how", "when", "where", "price", "free", "duration", "must", "why"})
_IMPLIED_TERMS = frozenset({"may", "goods", "lasts", "sell"})  # "Can I return an item?" equals "Returns?"
_PAYMENT_METHODS = frozenset({"card", "cash", "wallet", "sbp", "instalments", "cod"})
_DETAIL_TERMS = _PAYMENT_METHODS | {"courier", "express", "weekend"}
_SELF_SERVICE_TERMS = frozenset({"use", "track", "register", "reset", "change", "cancel", "delete"})
# These form one term with the next one, so that "from A to B" differs from "from B to A".
_BINDING_TERMS = frozenset({"from", "not", "without", "before", "after", "than"})
_TERM_REWRITES = {
    frozenset({"how", "work"}): {"how"},
    frozenset({"when", "open"}): {"hours"},
    frozenset({"when", "work"}): {"hours"},
    frozenset({"hours", "open"}): {"hours"},
    frozenset({"hours", "how"}): {"hours"},
    frozenset({"hours", "shop"}): {"hours"},
    frozenset({"where", "located"}): {"where", "shop"},
    frozenset({"minimum", "amount"}): {"minimum"},
    frozenset({"address", "shop"}): {"where", "shop"},
    **{frozenset({"accept", method}): {"pay", method} for method in _PAYMENT_METHODS},
    **{frozenset({"accept", subject}): {subject} for subject in ("pay", "return", "exchange", "coupon", "duration")},
    **{frozenset({method}): {"pay", method} for method in ("wallet", "sbp", "instalments", "cod")},
}


def match_approved_answer(text: str, candidates: Sequence[Passage]) -> Passage | None:
    """Return the approved passage of `candidates` whose question is all that `text` says, if only one answer fits."""
    if len(text) > _MAX_TEXT_LENGTH or not candidates:
        return None
    query_terms = _extract_terms(text)
    if query_terms <= _QUESTION_TERMS:  # "How much is it?" refers to an earlier message
        return None
    language = detect_language(text)
    for is_match in (_is_same_question, _is_narrower_question):
        matches = [
            passage
            for passage in candidates
            if passage.is_approved
            and any(is_match(query_terms, terms, passage.text) for terms in _expand_title(passage.title))
            and (not language or detect_language(passage.title) in (None, language))
        ]
        if matches:
            return matches[0] if len({passage.text for passage in matches}) == 1 else None
    return None


def _is_same_question(query_terms: Terms, title_terms: Terms, _answer: str) -> bool:
    return query_terms == title_terms


def _is_narrower_question(query_terms: Terms, title_terms: Terms, answer: str) -> bool:
    """Return True if `query_terms` add to `title_terms` only details that `answer` mentions.

    "Can I pay by card?" narrows "How can I pay?", provided that the answer mentions cards.
    """
    if "free" in query_terms and "price" in title_terms:
        query_terms = query_terms - {"free"} | {"price"}
    if "how" in title_terms and query_terms & _SELF_SERVICE_TERMS:
        query_terms -= {"where"}
    extra_terms = query_terms - title_terms
    covers_title = title_terms - {"how"} <= query_terms
    if title_terms <= _QUESTION_TERMS or not covers_title or len(extra_terms) > _MAX_DETAIL_COUNT:
        return False
    # Another subject or another kind of question is not a detail, even if `answer` mentions it.
    has_only_details = all(term in _DETAIL_TERMS or term.startswith("=") for term in extra_terms)
    return has_only_details and extra_terms <= _extract_terms(answer)


@lru_cache(maxsize=2048)
def _expand_title(title: str) -> frozenset[Terms]:
    """Return the terms of each question that `title` covers: "pay by card or cash", "pay by card", "pay by cash"."""
    return frozenset(_extract_terms(_ALTERNATIVES.sub(template, title)) for template in (r"\g<0>", r"\1", r"\2"))


def _extract_terms(text: str) -> Terms:
    """Return a canonical form of `text` that ignores filler, word order, inflection and the choice of synonyms."""
    terms = set(_generate_raw_terms(text))
    for source_terms, replacement_terms in _TERM_REWRITES.items():
        if source_terms <= terms:
            terms = terms - source_terms | replacement_terms
    return frozenset(terms - _IMPLIED_TERMS)


def _generate_raw_terms(text: str) -> Iterator[str]:
    words = [_correct_long_word(word) for word in tokenize_text(text)]
    previous_term = ""
    for word, group in get_synonym_lexicon().tag_words(words):
        if group == "filler" or (group in _IMPLIED_TERMS and previous_term in _BINDING_TERMS):
            continue
        # The stemmer removes the final "н" from "Казахстан" but not from its inflected forms.
        term = group or f"={stem_word(word).removesuffix('н')}"
        is_bound = previous_term in _BINDING_TERMS or (previous_term == "exchange" and not group)
        yield f"{previous_term} {term}" if is_bound else term
        # Stemming drops the tense, and a report of a past event must not match a general question.
        if (not group and _PARTICIPLE.search(word)) or (group not in ("may", "how") and _RUSSIAN_PAST.search(word)):
            yield "past"
        previous_term = term


def _correct_long_word(word: str) -> str:
    if len(word) < _MIN_CORRECTED_WORD_LENGTH - 1 or get_spelling_corrector().is_in_corpus(word):
        return word
    corrected_word = _get_synonym_corrector().correct_words([word])[0]
    is_reliable = len(corrected_word) >= _MIN_CORRECTED_WORD_LENGTH and corrected_word[0] == word[0]
    return corrected_word if is_reliable else word


@cache
def _get_synonym_corrector() -> SpellingCorrector:
    lexicon = get_synonym_lexicon()
    return SpellingCorrector(lexicon.words, lexicon)
