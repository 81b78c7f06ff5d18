"""Attributes a report of damage or loss to particular lines of a refund, so that the other lines can be restocked."""

import re
from collections.abc import Sequence

from graph.domain.intent import LOSS_DETAILS
from graph.domain.order import Order
from graph.domain.order_lines import OrderLine
from graph.loss_reports import remove_hypothetical_clauses
from graph.text.courtesy import is_courtesy
from graph.text.item_names import match_item_name
from graph.text.items import match_mentioned_items, names_remainder, names_whole_order
from graph.text.order_numbers import extract_order_numbers
from graph.text.praise import split_praise
from graph.text.request_details import detect_request_detail, names_any_action
from graph.text.short_replies import count_content_words
from graph.text.withdrawals import remove_negated_clauses

_CLAUSE_BOUNDARY = r"[,.;:!?\n]|\b(?:but|because|so(?! (?:is|are|was|were)\b)|а|но|потому что|так как|поэтому)\b"
_CONJUNCTION = r"\b(?:and|и)\b"
# The parcel as the subject of a report, unlike "the teapot from my order".
_PARCEL = r"\b(?:parcel|package|order|box|посылк[ау]|заказ|коробк[ау])\b"
_ORIGIN = r"\b(?:from|in|of) (?:my |the |this )?\w+"
_APPROVAL = r"\b(?:is|are) fine\s*$"
_MISSING_ITEM = r"\bmissing|\bnot in the|n['’]?t in the|\bне (?:хватает|доложили|положили)"
_REQUEST_WORD = (
    r"\d+|an?|my|me|for|of|to|d|want|would|like|need|money|back|send|too|also|as|well|both|two|three|order|whole"
    r"|за|мне|хочу|прошу|деньги|тоже|заказ|весь|об[ае]|одну|один|дв[ае]|три"
)


def list_unsellable_lines(texts: Sequence[str], order: Order, lines: Sequence[OrderLine]) -> list[OrderLine]:
    """Return those of `lines` that the report of damage or loss in `texts` may be about, or all if that is unclear.

    A line is sellable only if `texts` say nothing about its item, apart from requesting or praising it. A clause
    that names no item may be about any of them: "nothing survived", "the cup has a stain" for a mug.
    """
    titles = order.item_titles
    reported_indexes, described_indexes = set[int](), set[int]()
    for text in texts:
        if (numbers := extract_order_numbers(text)) and order.number not in numbers:
            continue
        statement, _ = split_praise(remove_hypothetical_clauses(text))
        for clause in re.split(_CLAUSE_BOUNDARY, statement.lower()):
            is_report = detect_request_detail("refund", "none", clause) in LOSS_DETAILS
            if not is_report:
                if _is_uninformative(clause) or _is_bare_request(clause, titles) or re.search(_APPROVAL, clause):
                    continue
                if remove_negated_clauses(clause) != clause:  # "only the mug isn't scratched"
                    return list(lines)
            if not (indexes := _find_subject_indexes(clause, order)):
                return list(lines)
            (reported_indexes if is_report else described_indexes).update(indexes)
    if reported_indexes.isdisjoint(line.find_item_index(order) for line in lines):
        return list(lines)
    return [line for line in lines if line.find_item_index(order) in (None, *reported_indexes, *described_indexes)]


def _find_subject_indexes(clause: str, order: Order) -> set[int]:
    """Return the items that `clause` describes, or an empty set if it may be about others too."""
    titles = order.item_titles
    # "My teapot never arrived" may be about its whole parcel.
    is_lost = detect_request_detail("refund", "none", clause) == "lost"
    if is_lost and not (order.status == "delivered" and re.search(_MISSING_ITEM, clause)):
        return set()
    indexes: set[int] = set()
    for part in filter(str.strip, re.split(_CONJUNCTION, clause)):
        if _is_bare_request(part, titles) and indexes:  # "the teapot is cracked and I want a refund"
            continue
        mention = match_mentioned_items(part, titles)
        is_about_parcel = re.search(_PARCEL, re.sub(_ORIGIN, " ", part))
        if not mention.indexes or mention.is_uncertain or is_about_parcel or _names_other_items(part):
            return set()
        indexes.update(mention.indexes)
    return indexes


def _is_bare_request(clause: str, titles: Sequence[str]) -> bool:
    """Return True if `clause` requests an action and describes nothing, unlike "refund the scratched mug"."""
    return names_any_action(clause) and all(
        re.fullmatch(_REQUEST_WORD, word)
        or not count_content_words(word)
        or names_any_action(word)
        or _names_other_items(word)
        or match_item_name(word, titles)
        for word in re.findall(r"\w+", re.sub(r"the rest|everything else", " ", clause))
    )


def _is_uninformative(clause: str) -> bool:
    """Return True if `clause` has only a greeting, thanks or an order number."""
    return not _names_other_items(clause) and (
        is_courtesy(clause) or not count_content_words(re.sub(r"\d", "", clause))
    )


def _names_other_items(text: str) -> bool:
    return names_remainder(text) or names_whole_order(text)
