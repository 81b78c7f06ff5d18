"""Reads how many units of an item a message asks for."""

import re
from itertools import pairwise

from graph.text.item_names import (
    extract_item_words,
    is_name_word,
    list_shared_words,
)
from graph.text.items import list_requesting_clauses
from graph.text.numerals import COUNTS
from graph.text.tokenizer import tokenize_text

_UNIT_WORDS = r"(?: of them| из них| штук[уи]?| please| пожалуйста)?"
_UNNAMED_QUANTITY = (
    rf"(?m)\b(?:only|just|только|лишь) (?:за |for )?(\w+){_UNIT_WORDS} ?(?:[,.!]|$)"
    rf"|(?:^|\b(?:sorry|no|so|actually|make (?:it|that)|meant?|ой|нет|вернее|точнее|то есть|так что|тогда|лучше),? )"
    rf"(?:за )?(one|two|three|1|од(?:ин|н[ауо])|дв[ае]|три){_UNIT_WORDS}[.!]?$"
)
_RECEIVED_QUANTITY = (
    r"\b(?<!не )(?<!not )(?<!n't )(?<!nt )(?<!never )"
    r"(?:got|received|получил[аи]?|пришл[аои]|приш[её]л|привезли|положили) (?:only |just |только |всего )?"
    r"(\w+)\b(?!(?: \w+){0,2} (?:missing|less|short|меньше))"
)
_PLURAL_ENDINGS = ("s", "ы", "и")
_SEVERAL_UNITS = r"\b(?:ones|each|every|too|also|as well|кажд\w+|тоже)\b"
_PARTITIVE_WORDS = frozenset(("of", "the", "my", "these", "those", "из", "моих", "этих"))


def names_all_units(text: str) -> bool:
    """Return True if `text` asks for every unit of an item without a number: "all the mugs", "both"."""
    return bool(re.search(r"\b(?:all|both|все[хм]?|об[ае])\b", text.lower()))


def find_item_quantity(text: str, title: str) -> int | None:
    """Return the last quantity that `text` gives for the item `title`: 1 for "one of the two mugs"."""
    [title_words] = list_shared_words(extract_item_words(text), [title])
    quantity = None
    for clause in list_requesting_clauses(text, [title]):
        count, words = None, tokenize_text(clause)
        for word, next_word in pairwise([*words, ""]):
            if word in title_words:
                # In Russian a numeral may also follow its noun: "кружку одну". "The mug one" is no quantity.
                word_count = count or (None if next_word.isascii() else COUNTS.get(next_word))
                quantity = word_count if word_count and is_name_word(word) else quantity
            elif word in COUNTS:
                count = count or COUNTS[word]
            elif word not in _PARTITIVE_WORDS:
                count = None
    return quantity


def names_single_unit(text: str, title: str) -> bool:
    """Return True if `text` names the item `title` only in the singular: "the mug is cracked", "разбили кружку"."""
    [words], title_words = list_shared_words(extract_item_words(text), [title]), extract_item_words(title)
    # A title is in the nominative singular, unless it has a plural ending. The Russian "-у" is always singular.
    are_singular = [
        word.endswith(("у", "ю")) or (word in title_words and not word.endswith(_PLURAL_ENDINGS))
        for word in filter(is_name_word, words)
    ]
    return bool(are_singular) and all(are_singular) and not re.search(_SEVERAL_UNITS, text.lower())


def counts_received_units(text: str) -> bool:
    """Return True if the quantity in `text` is of the units that arrived, and not of those that are missing."""
    count_word = re.search(_RECEIVED_QUANTITY, text.lower())
    return bool(count_word and count_word[1] in COUNTS and count_word[1] not in ("a", "an"))


def find_unnamed_quantity(text: str) -> int | None:
    """Return the last quantity that `text` gives without naming its item: 1 for "sorry, only one of them"."""
    words = re.findall(_UNNAMED_QUANTITY, text.lower())
    return COUNTS.get("".join(words[-1])) if words else None
