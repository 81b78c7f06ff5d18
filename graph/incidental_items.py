"""Removes from a reference the items that it mentions and does not request: they name the order, or are praised."""

from collections.abc import Sequence
from dataclasses import replace

from graph.order_reference import OrderReference
from graph.text.item_names import match_item_name
from graph.text.items import (
    has_item_limit,
    has_item_object,
    names_part_of_order,
)
from graph.text.praise import split_praise
from graph.text.references import refers_to_order_by_item, remove_order_descriptions
from graph.text.short_replies import is_addition, is_correction

MAX_ORDER_NAME_WORD_COUNT = 4


def remove_order_names(reference: OrderReference) -> OrderReference:
    """Return `reference` without the items that only identify the order: "cancel my lamp order" cancels all of it."""
    text_lines = reference.full_text.split("\n")
    if any(has_item_limit(line) or names_part_of_order(line) for line in text_lines):
        return reference
    first_line, *other_lines = text_lines
    may_answer_choice = bool(reference.listed_numbers and reference.previous_texts)
    item_lines = [line for line in other_lines if not _is_order_name(line, may_answer_choice=may_answer_choice)]
    text = remove_order_descriptions("\n".join([first_line, *item_lines]))
    item_names = _select_remaining_names(reference.item_names, text, "\n".join(text_lines))
    return replace(reference, text=text, previous_texts=(), praise_text="", item_names=item_names)


def remove_praised_items(reference: OrderReference) -> OrderReference:
    """Return `reference` without the items that it only praises: "the mug is lovely, but I want my money back"."""
    texts, praises = zip(*map(split_praise, [*reference.previous_texts, reference.text]), strict=True)
    praise_text = "\n".join(praises)
    item_names = _select_remaining_names(reference.item_names, "\n".join(texts), praise_text)
    return replace(reference, text=texts[-1], previous_texts=texts[:-1], praise_text=praise_text, item_names=item_names)


def _select_remaining_names(item_names: Sequence[str], remaining_text: str, source_text: str) -> list[str]:
    """Return `item_names` without those that occur in `source_text` and not in `remaining_text`."""
    return [
        name
        for name in item_names
        if match_item_name(name, [remaining_text]) or not match_item_name(name, [source_text])
    ]


def _is_order_name(text: str, *, may_answer_choice: bool) -> bool:
    """Return True if `text`, which follows the request, only says which order is meant."""
    if has_item_object(text) or is_addition(text):
        return False
    return refers_to_order_by_item(text) or (
        may_answer_choice and not is_correction(text) and len(text.split()) <= MAX_ORDER_NAME_WORD_COUNT
    )
