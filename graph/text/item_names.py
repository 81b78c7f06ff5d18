"""Compares the name that a customer gives an item with the titles of an order's items."""

import re
from collections.abc import Collection, Sequence

from graph.text.numerals import COUNTS
from graph.text.tokenizer import stem_word, tokenize_text
from graph.text.word_forms import is_compound_of, is_same_noun

_STOP_WORDS = (
    "the and for with from that this one only order item items my your all was not new set pair "
    "return refund cancel change exchange money back size "
    "для под без или это этот только заказ товар мой все возврат вернуть отменить обмен деньги размер набор"
)
_STOP_STEMS = frozenset(map(stem_word, _STOP_WORDS.split()))
_PREPOSITION = r" (?:for|with|in|of|from|для|под|от|из|со?|на) "
_DETERMINERS = (  # they precede the head noun: "two of the mugs", "одна кружка", "эти кеды"
    rf"^(?:(?:{'|'.join(filter(str.isalpha, COUNTS))}|\d+|the|some|pair|of"
    r"|эт(?:от|[аоуи]|их)|мо(?:[йяиюеё]|их)|пар[ауы]|из) )+"
)
RUSSIAN_ADJECTIVE = r"[а-я]{2,}(?:[ыио]й|ая|яя|ую|юю|[оеыи]е|[ыи]х|[ое]го)"


def match_item_name(item_name: str, titles: Sequence[str]) -> list[int]:
    """Return the indexes of the `titles` that share the most words with `item_name`, if they share any."""
    shared_words = list_shared_words(extract_item_words(item_name), titles)
    # A size or a number tells variants apart, but does not name an item by itself.
    scores = [len(words) if any(map(is_name_word, words)) else 0 for words in shared_words]
    best_score = max(scores, default=0)
    return [index for index, score in enumerate(scores) if score and score == best_score]


def is_other_item(item_name: str, title: str) -> bool:
    """Return True if `item_name` shares only modifiers with `title`, as "phone charger" does with "Phone case"."""
    phrase = re.split(_PREPOSITION, re.sub(_DETERMINERS, "", item_name.lower()), maxsplit=1)[0]
    words = [word for word in tokenize_text(phrase) if extract_item_words(word) and is_name_word(word)]
    # The head noun ends an English phrase, and follows the adjectives of a Russian one.
    russian_nouns = [word for word in words if not word.isascii() and not re.fullmatch(RUSSIAN_ADJECTIVE, word)]
    head_nouns = russian_nouns[:1] or words[-1:]
    title_words = filter(is_name_word, extract_item_words(title))
    is_title_named = all(list_shared_words([word], [item_name])[0] for word in title_words)
    has_shared_head = not head_nouns or bool(match_item_name(head_nouns[0], [title]))
    return bool(match_item_name(item_name, [title])) and not (has_shared_head or is_title_named)


def has_same_noun(words: Collection[str], title: str) -> bool:
    """Return True if one of `words` names `title` by more than the ending of a compound."""
    return any(is_same_noun(word, other) for word in filter(is_name_word, words) for other in extract_item_words(title))


def list_shared_words(words: Collection[str], titles: Sequence[str]) -> list[frozenset[str]]:
    """Return, for each of `titles`, the `words` that name one of its words."""
    words_by_title = [extract_item_words(title) for title in titles]
    title_words = set[str]().union(*words_by_title)
    matches_by_word = {word: matches for word in words if (matches := _select_named_words(word, title_words))}
    return [
        frozenset(word for word, matches in matches_by_word.items() if not matches.isdisjoint(own_words))
        for own_words in words_by_title
    ]


def _select_named_words(word: str, title_words: Collection[str]) -> set[str]:
    """Return the `title_words` that are `word` or a compound of it, or else the one of which `word` is a compound."""
    matches = {other for other in title_words if is_same_noun(word, other) or is_compound_of(other, word)}
    return matches or {other for other in title_words if is_compound_of(word, other)}


def extract_item_words(text: str) -> set[str]:
    return {word for word in tokenize_text(text) if word.isalnum() and stem_word(word) not in _STOP_STEMS}


def is_name_word(word: str) -> bool:
    return len(stem_word(word)) >= 3 and word.isalpha()
