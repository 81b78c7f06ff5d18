"""Reduces Russian diminutives and clipped nouns, which the Snowball stemmer leaves distinct from their base nouns."""

import re

from graph.text.tokenizer import stem_word

_MIN_BASE_LENGTH = 4  # a shorter base is mostly another word, as "кол" is for "колики"
# Each suffix of a stem, with what replaces it.
_SUFFIX_RULES = [
    (re.compile(r"чик$"), ""),  # фонтанчик
    (re.compile(r"ик$"), ""),  # зонтик, ключик
    (re.compile(r"(?:[ое]ч[ое]?|ч[ое]?)к$"), "к"),  # сумочка, носочек, рюкзачок
]
# No suffix rule derives a clipped noun.
_BASE_NOUNS_BY_CLIPPED_STEM = {
    "кросс": "кроссовки",
    "ноут": "ноутбук",
    "комп": "компьютер",
    "телек": "телевизор",
    "телик": "телевизор",
}


def get_base_stem(stem: str) -> str:
    """Return the stem of the noun whose diminutive or clipped form has `stem`, or else `stem` itself."""
    if base_noun := _BASE_NOUNS_BY_CLIPPED_STEM.get(stem):
        return stem_word(base_noun)
    for pattern, replacement in _SUFFIX_RULES:
        if (base_stem := pattern.sub(replacement, stem)) != stem and len(base_stem) >= _MIN_BASE_LENGTH:
            return stem_word(base_stem)
    return stem
