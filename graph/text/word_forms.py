"""Compares nouns across the inflections and compounds that the Snowball stemmer leaves distinct."""

import re
from functools import lru_cache

from graph.text.diminutives import get_base_stem
from graph.text.tokenizer import stem_word

_MIN_ALTERNATION_LENGTH = 4
_MIN_HEAD_LENGTH = 4  # a shorter head ends many unrelated words, as "pet" does "carpet"
# The first part of a compound. In Russian it ends in a linking vowel, unlike most verb prefixes.
_COMPOUND_MODIFIER = re.compile(r"[a-z]{3,}|[а-я]{3,}[аеио]")
_ADJECTIVE_SUFFIXES = ("able", "ible", "less")  # a word that ends in one is derived, and is no compound
# Each ending of a word, with what replaces it in the stem of its other inflections.
_STEM_ALTERNATIONS = [
    (re.compile(r"(?<=[^аеиоуыэюя])[ео]([клнц])ь?$"), r"\1"),  # кружек, носок, ремень
    (re.compile(r"ле([кц])$"), r"ль\1"),  # кошелек
    (re.compile(r"(?<=[аеиоуя])е([кц])$"), r"й\1"),  # маек
    (re.compile(r"(?<=[lr])ves$"), "f"),  # scarves
    (re.compile(r"ives$"), "ife"),  # knives
]


def is_same_noun(word: str, other_word: str) -> bool:
    """Return True if the lowercase `word` and `other_word` are inflections or diminutives of one noun."""
    return not _list_stems(word).isdisjoint(_list_stems(other_word))


def is_compound_of(compound: str, head: str) -> bool:
    """Return True if `compound` may name a kind of `head`, as "электрочайник" does of "чайник".

    Only the spelling is compared, so "chocolate" passes for a compound of "late".
    """
    return not compound.endswith(_ADJECTIVE_SUFFIXES) and any(
        compound_stem.endswith(head_stem) and _COMPOUND_MODIFIER.fullmatch(compound_stem.removesuffix(head_stem))
        for head_stem in _list_stems(head)
        if len(head_stem) >= _MIN_HEAD_LENGTH
        for compound_stem in _list_stems(compound)
    )


@lru_cache(maxsize=4096)
def _list_stems(word: str) -> frozenset[str]:
    """Return each possible stem of `word`, including `word`: the stemmer cuts "диван" further than "дивана"."""
    stem = stem_word(word)
    alternations = (pattern.sub(replacement, word) for pattern, replacement in _STEM_ALTERNATIONS)
    return frozenset(
        {word, stem, get_base_stem(stem), *(form for form in alternations if len(form) >= _MIN_ALTERNATION_LENGTH)}
    )
