"""Corrects the misspelled names of purchased items, so that all other code can match them exactly."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from graph.domain.order import Order
from graph.offline.spelling import is_distinctive_typo
from graph.offline.vocabulary import get_spelling_corrector
from graph.order_reference import OrderReference
from graph.text.item_names import match_item_name
from graph.text.items import match_mentioned_items
from graph.text.tokenizer import tokenize_text
from graph.text.word_forms import is_same_noun

_WORD = r"[^\W\d_]+"


def correct_reference(reference: OrderReference, titles: Sequence[str]) -> OrderReference | None:
    """Return `reference` with `correct_item_typos` applied to each of its texts, or None if none has a typo."""
    all_text = "\n".join([reference.full_text, reference.praise_text, *reference.item_names])
    if not titles or correct_item_typos(all_text, titles) == all_text:
        return None
    return replace(
        reference,
        text=correct_item_typos(reference.text, titles),
        previous_texts=[correct_item_typos(text, titles) for text in reference.previous_texts],
        praise_text=correct_item_typos(reference.praise_text, titles),
        item_names=[correct_item_typos(name, titles) for name in reference.item_names],
    )


def find_item_indexes(text: str, order: Order) -> list[int]:
    """Return the indexes of the items of `order` that `text` asks about, in any spelling."""
    return match_mentioned_items(correct_item_typos(text, order.item_titles), order.item_titles).indexes


def correct_item_typos(text: str, titles: Sequence[str]) -> str:
    """Return `text` with each misspelling of a word of `titles` replaced by that word."""
    title_words = set(tokenize_text(" ".join(titles)))
    corrections = {
        typed_word: correction
        for typed_word in set(re.findall(_WORD, text))
        if (correction := _find_correction(typed_word.lower().replace("ё", "е"), title_words, titles))
    }
    return re.sub(_WORD, lambda match: corrections.get(match[0], match[0]), text) if corrections else text


def _find_correction(word: str, title_words: Iterable[str], titles: Sequence[str]) -> str | None:
    """Return the one noun among `title_words` of which `word` is a typo, unless `word` is a known word itself."""
    candidates = sorted(other for other in title_words if is_distinctive_typo(word, other))
    if not candidates or not all(is_same_noun(candidates[0], other) for other in candidates):
        return None
    # The dictionary is consulted last, because its first use loads it.
    return None if match_item_name(word, titles) or get_spelling_corrector().is_known_word(word) else candidates[0]
