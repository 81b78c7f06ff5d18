"""Resolves a request to the lines of one order, with their quantities."""

from collections.abc import Sequence
from dataclasses import replace

from graph.domain.order import Order, Quantity
from graph.domain.order_lines import OrderLine, list_remaining_lines
from graph.order_reference import OrderReference
from graph.text.clauses import select_order_text
from graph.text.item_names import match_item_name
from graph.text.item_quantities import (
    counts_received_units,
    find_item_quantity,
    find_unnamed_quantity,
    names_all_units,
    names_single_unit,
)
from graph.text.items import (
    has_item_limit,
    has_item_object,
    is_item_restriction,
    match_item_names,
    match_mentioned_items,
    names_remainder,
    names_whole_order,
    requests_everything,
)
from graph.text.numerals import list_counts
from graph.text.references import refers_to_counterpart
from graph.text.short_replies import is_addition, is_correction


def resolve_lines(reference: OrderReference, order: Order) -> tuple[list[OrderLine], bool]:
    """Return the lines of `order` that `reference` names, and whether the customer must check or choose them."""
    remaining_lines = list_remaining_lines(order)
    titles = order.item_titles
    if not remaining_lines or (len(order.items) == 1 and remaining_lines[0].quantity <= 1):
        return remaining_lines, False  # there is nothing to choose from
    text = _drop_corrected_text(reference, titles)
    is_limited = has_item_limit(select_order_text(text, [order.number]))
    praised_indexes = match_mentioned_items(reference.praise_text, titles).indexes
    if reference.item_names:
        mention = match_item_names(reference.item_names, titles)
    # A model names no item for "everything except the teapot".
    elif reference.should_scan_text or is_limited or praised_indexes:
        mention = match_mentioned_items(text, titles)
        if not mention.indexes and praised_indexes and names_remainder(text):
            return [line for line in remaining_lines if line.item_index not in praised_indexes], True
        is_new_quantity = len(reference.offered_quantities) == 1 and find_unnamed_quantity(text)
        if not mention.indexes and (is_new_quantity or not (is_limited or has_item_object(text))):
            if names_whole_order(text):
                return remaining_lines, False
            return ([], True) if praised_indexes else _inherit_lines(reference, remaining_lines, text)
    else:
        return remaining_lines, False

    if mention.indexes and not (praised_indexes or is_limited) and _ends_with_request_for_everything(text, order):
        return remaining_lines, True

    # No words name the items of "the other one", so "and the mug too" would otherwise drop them.
    first_line, _, later_text = text.partition("\n")
    kept_titles = reference.offered_quantities if refers_to_counterpart(first_line) and is_addition(later_text) else {}
    lines = [line for line in remaining_lines if line.item_index in mention.indexes or line.title in kept_titles]
    are_lines_unclear = mention.is_uncertain or not lines or any(line.quantity > 1 for line in lines)
    # An item's name in answer to an offer may be meant in addition to its items, or instead of them.
    if reference.offered_quantities and not (reference.item_names or is_addition(text.rpartition("\n")[2])):
        are_lines_unclear |= set(reference.offered_quantities) < {line.title for line in lines}
    offers_whole_order = reference.offered_quantities == {line.title: line.quantity for line in remaining_lines}
    if offers_whole_order and len(lines) < len(remaining_lines):  # "just the mug" then preselects one unit
        reference = replace(reference, offered_quantities={})
    quantities = [_find_quantity(reference, line, text, is_only_line=len(lines) == 1) for line in lines]
    return list(map(_limit_quantity, lines, quantities)), are_lines_unclear


def _ends_with_request_for_everything(text: str, order: Order) -> bool:
    """Return True if a line of `text` asks for all of `order`, and no later one corrects that or selects items."""
    for line in reversed(select_order_text(text, [order.number]).splitlines()):
        if requests_everything(line):
            return True
        if is_correction(line) or find_unnamed_quantity(line) or match_item_name(line, order.item_titles):
            return False
    return False


def _inherit_lines(
    reference: OrderReference, remaining_lines: list[OrderLine], text: str
) -> tuple[list[OrderLine], bool]:
    """Like `resolve_lines`, for a text that names no item: the previous offer's lines, or else all of them."""
    if reference.has_empty_selection and refers_to_counterpart(text):
        return [], True
    lines = [
        _limit_quantity(
            line, _find_quantity(reference, line, text, is_only_line=len(reference.offered_quantities) == 1)
        )
        for line in remaining_lines
        if line.title in reference.offered_quantities
    ]
    return (lines, lines != remaining_lines) if lines else (remaining_lines, False)


def _drop_corrected_text(reference: OrderReference, titles: Sequence[str]) -> str:
    """Return the text from its last line that corrects the items, as "no, the mugs" and "only the mugs" do.

    So does "the other one", once there is an offer to take its items from.
    """
    text_lines = reference.full_text.splitlines()
    has_offer = bool(reference.offered_quantities) or reference.has_empty_selection
    indexes = [
        index
        for index, line in enumerate(text_lines)
        if (has_offer and refers_to_counterpart(line))
        or (
            (is_correction(line) or (is_item_restriction(line) and not is_addition(line)))
            and match_item_name(line, titles)
        )
    ]
    return "\n".join(text_lines[max(indexes, default=0) :])


def _find_quantity(reference: OrderReference, line: OrderLine, text: str, *, is_only_line: bool) -> Quantity | None:
    """Return how many units of `line` the latest line of `text` with a quantity asks for, or else the last offer."""
    for text_line in reversed(text.splitlines()):
        unnamed_quantity = find_unnamed_quantity(text_line) if is_only_line else None
        if quantity := find_item_quantity(text_line, line.title) or unnamed_quantity:
            is_received = reference.detail == "lost" and counts_received_units(text_line) and quantity < line.quantity
            return line.quantity - quantity if is_received else quantity  # "got one mug instead of three"
    # A model may join a numeral to an item that an earlier message named: "1 mug" for "I only put 1 in the box".
    for name in reference.item_names:
        if (quantity := find_item_quantity(name, line.title)) in list_counts(text):
            return quantity
    if names_all_units(text):
        return None
    # In "refund it", only the name that a model took from an earlier message tells how many.
    extended_text = "\n".join([text, *reference.item_names])
    has_own_scope = match_item_name(text, [line.title]) or has_item_object(text) or names_whole_order(text)
    naming_text = text if has_own_scope or max(list_counts(extended_text), default=1) > 1 else extended_text
    is_single_unit = names_single_unit(naming_text, line.title)
    return reference.offered_quantities.get(line.title, 1 if is_single_unit else None)


def _limit_quantity(line: OrderLine, quantity: Quantity | None) -> OrderLine:
    return line.model_copy(update={"quantity": quantity}) if quantity and quantity < line.quantity else line
