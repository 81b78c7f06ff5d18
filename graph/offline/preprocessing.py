"""Converts a customer's message into the corrected words that the classifier and the heuristics take."""

from graph.offline.vocabulary import get_concept_lexicon, get_spelling_corrector
from graph.text.tokenizer import tokenize_text
from graph.text.transliteration import get_alternative_spellings

MAX_WORD_COUNT = 60  # a longer message is abridged

_MAX_TEXT_LENGTH = 600
_HEAD_WORD_COUNT = 16
_TAIL_WORD_COUNT = 14
_MAX_EXCERPT_COUNT = 3
_EXCERPT_RADIUS = 4  # words on each side
_SAMPLE_WORD_COUNT = 10  # the leading words from which the alphabet and the keyboard layout are detected
# Concepts that abridging must keep from the middle of a long message, in descending priority.
_PRIORITY_CONCEPTS = (
    *("THREAT", "REFUND", "CANCEL", "RETURN", "ANGER", "FAULT"),
    *("CHANGE", "LATE", "PERSON", "MONEY", "WRONG"),
)


def preprocess_text(text: str) -> list[str]:
    """Return the words of `text` after abridging it and correcting its keyboard layout, alphabet and typos."""
    text = _correct_alphabet(_abridge_text(text))
    words = tokenize_text(text)[: MAX_WORD_COUNT + _SAMPLE_WORD_COUNT]
    return get_spelling_corrector().correct_words(words)


def _correct_alphabet(text: str) -> str:
    """Return the alternative spelling of `text` if `text` is mostly unknown words and that spelling is not."""
    sample = " ".join(text.split()[:_SAMPLE_WORD_COUNT])
    if _get_known_letter_share(tokenize_text(sample)) >= 0.5:
        return text
    original_score, *alternative_scores = (
        _get_known_letter_share(get_spelling_corrector().correct_words(tokenize_text(spelling)))
        for spelling in (sample, *get_alternative_spellings(sample))
    )
    best_score = max(alternative_scores)
    if best_score > max(0.6, original_score):
        return get_alternative_spellings(text)[alternative_scores.index(best_score)]
    return text


def _abridge_text(text: str) -> str:
    """Return `text` in lowercase, cut to about MAX_WORD_COUNT words and _MAX_TEXT_LENGTH characters."""
    words = text.lower().split()
    text = " ".join(_select_key_words(words) if len(words) > MAX_WORD_COUNT else words)
    half_length = _MAX_TEXT_LENGTH // 2
    return text if len(text) <= _MAX_TEXT_LENGTH else f"{text[:half_length]} {text[-half_length:]}"


def _select_key_words(words: list[str]) -> list[str]:
    """Return the head and the tail of `words`, and an excerpt around each top-priority concept between them."""
    lexicon = get_concept_lexicon()
    middle_words = words[_HEAD_WORD_COUNT:-_TAIL_WORD_COUNT]
    words_by_concept = {lexicon.find_group(word.strip('.,!?:;()"«»…')): word for word in dict.fromkeys(middle_words)}
    key_words = [words_by_concept[concept] for concept in _PRIORITY_CONCEPTS if concept in words_by_concept]
    indexes = {*range(_HEAD_WORD_COUNT), *range(len(words) - _TAIL_WORD_COUNT, len(words))}
    for key_word in key_words[:_MAX_EXCERPT_COUNT]:
        center = _HEAD_WORD_COUNT + middle_words.index(key_word)
        indexes.update(range(center - _EXCERPT_RADIUS, center + _EXCERPT_RADIUS + 1))
    return [words[index] for index in sorted(indexes)]


def _get_known_letter_share(words: list[str]) -> float:
    """Return the share of the letters of `words` that belong to known words."""
    # One or two letters form a known word in any alphabet, so such words are not counted.
    counted_words = [word for word in words if word.isalpha() and len(word) > 2]
    known_letter_count = sum(len(word) for word in counted_words if get_spelling_corrector().is_known_word(word))
    return known_letter_count / max(sum(map(len, counted_words)), 1)
