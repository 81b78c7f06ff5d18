"""Finds the phrases that a text asserts, as opposed to those that it negates, offers or makes conditional."""

import re
from collections.abc import Iterator

_SENTENCE_BOUNDARY = re.compile(r"(?<=[.!?;])\s+|\n")
_CONJUNCTION = re.compile(r"(?i)\b(?:so|but|and|но|поэтому|и)\b")
_CLAUSE_BOUNDARY = re.compile(rf"{_CONJUNCTION.pattern}|[,:—]| [-–] ")
_ON_REQUEST = (
    r"(?:up)?on request|just (?:ask|say|write|type|tell)|по (?:ваше\w+ |перво\w+ )?(?:просьбе|запросу|желанию)"
    r"|при необходимости|скажите|попросит[еь]|напишите"
)
# A leading condition extends to the end of its sentence, and a negation or a modal verb to the end of its clause.
_LEADING_CONDITION = re.compile(
    r"(?i)\b(?:if|once|after|before|when|whether|until|unless|as long as|the (?:day|date) (?:it|they|your|the)"
    rf"|let me know|если|после|когда|как только|пока(?! (?:что|нет|не могу))|{_ON_REQUEST})\b"
)
_TRAILING_CONDITION = re.compile(
    r"(?i)\b(?:(?:if|when(?:ever)?) you|if needed|any time"
    rf"|если (?:вы|вам|хотите|захотите|нужно|потребуется)|{_ON_REQUEST})\b|\?"
)
_NEGATION_OR_MODAL = re.compile(r"(?i)\b(?:not|no|never|cannot|не|быть|буд[еу]т)\b|n['’]t")


def split_sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_BOUNDARY.split(text) if sentence.strip()]


def find_assertions(pattern: re.Pattern[str], sentence: str, *, is_negative: bool = False) -> Iterator[re.Match[str]]:
    """Yield the matches of `pattern` that `sentence` states as true. With `is_negative`, a match has its own "not"."""
    for match in pattern.finditer(sentence):
        preceding_clause = _CLAUSE_BOUNDARY.split(sentence[: match.start()])[-1]
        following_text = _CONJUNCTION.split(sentence[match.end() :], maxsplit=1)[0]
        is_negated = not is_negative and _NEGATION_OR_MODAL.search(preceding_clause + match[0])
        has_leading_condition = _LEADING_CONDITION.search(sentence, 0, match.end())
        if not (is_negated or has_leading_condition or _TRAILING_CONDITION.search(following_text)):
            yield match
