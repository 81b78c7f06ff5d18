"""Reads how a message refers to orders without a number: "the second one", "both", "the delivered one"."""

import re

from graph.text.request_details import detect_request_detail, names_any_action
from graph.text.short_replies import is_addition, is_replacement
from graph.text.withdrawals import remove_negated_clauses

_ALL_ORDERS = re.compile(
    r"(?i)\b(?:all (?:of )?(?:them|(?:my |the )?orders)|все[мх]? заказ\w*)\b"
    # Unless they count an item: "both mugs", "обе кружки".
    r"|\bboth\b(?! (?:of )?(?:the |my )?(?!order|parcel|package|shipment|one|number|status|thank|pls)[a-z]+s\b)"
    r"|\b(?:об[ае]|обоим|обоих)\b(?! (?!заказ|посылк|номер|пожалуйста)[а-яё]+[^лт][аиыя]\b)"
    r"|^\W*(?:(?:about|for|про|по|о|обо) )?(?:all|все[мх]?)(?: сразу)?(?:\W+(?:please|пожалуйста))?\W*$"
)
_ORDINAL_WORDS = {
    0: r"first|1st|перв(?:ый|ого|ому|ом|ая|ую|ой)",
    1: r"second|2nd|втор(?:ой|ого|ому|ом|ая|ую)",
    2: r"third|3rd|трет(?:ий|ьего|ьему|ьем|ья|ью|ьей)",
    3: r"fourth|4th|четв[её]рт(?:ый|ого|ому|ом|ая|ую|ой)",
    4: r"fifth|5th|пят(?:ый|ого|ому|ом|ая|ую|ой)",
    -1: r"last|latest|newest|most recent|последн(?:ий|его|ему|ем|яя|юю|ей)",
}
# An ordinal counts only before a word for an order or at the end of a clause, unlike in "the second time".
_ORDINAL_ENDING = r"(?=\s+(?:one|order|parcel|please|заказ|посылк|пожалуйста|отмен|верн)|\s*(?:[,.!?]|$))"
_ORDINALS = {
    index: re.compile(rf"(?i)(?<!\bat )\b(?:{words}){_ORDINAL_ENDING}") for index, words in _ORDINAL_WORDS.items()
}
_ORDER_BY_ITEM = re.compile(
    r"(?i)\W*(?:(?:ok|nice|great|cool|thanks|ок|ясно|понятно|спасибо)\W+)?(?:(?:no|and|нет|а|и)\W+)?"
    r"(?:the (?:\w+ ){1,2}(?:one|order)|the (?:one|order) with(?: \w+){1,3}"
    r"|(?:тот|который|заказ)(?:,? (?:что|который))? (?:со?|где)(?: \w+){1,2})\W*"
)
# "The other one" with no noun. After "for" or "на" it may be what the customer wants instead: "swap it for the other".
_COUNTERPART = r"(?:the (?:other|second|2nd)(?: one)?|(?:втор|друг)(?:ой|ую|ое|ая|ого|ому|ым|им)|вторые)"
_COUNTERPART_LEAD_IN = (
    r"(?:(?:and|also|oh|ok|no|sorry|actually|i meant?|yes|thanks|please|now|do"
    r"|и|а|ещ[её]|ой|нет|да|спасибо|теперь)\W+){0,4}"
)
_SAMENESS = r"(?:(?:the )?same(?: thing| goes)?|то ?же(?: самое)?|так ?же|аналогично)"
_COUNTERPART_PREPOSITION = r"(?:(?:for|with|за|со?|для|по) )?"
_COUNTERPART_REFERENCE = (
    rf"(?:^\W*{_COUNTERPART_LEAD_IN}|\b(?:{_SAMENESS}|refund|return|cancel|exchange|swap|replace|money back"
    r"|верн(?:и|ите|уть)|деньги|возврат|(?:отмени|обменя[йт])(?:те|ть|ь)?) (?:и )?)"
    rf"{_COUNTERPART_PREPOSITION}{_COUNTERPART}"
    rf"(?= (?:too|as well|also|please|{_SAMENESS}|пожалуйста|отмен\w+|верн\w+)\b"
    r"| (?:is|was) (?:also|\w+ (?:too|as well)\W*$)|\s*(?:[,.!?]|$))"
)
_BARE_COUNTERPART = (
    rf"\W*{_COUNTERPART_LEAD_IN}(?:{_SAMENESS} (?:и )?)?{_COUNTERPART_PREPOSITION}{_COUNTERPART}"
    rf"(?:\W+(?:too|as well|also|{_SAMENESS}|please|thanks|пожалуйста|спасибо)){{0,3}}[^\w?]*"
)
_FURTHER_UNIT = r"\b(?:more|another|other|second|third|remaining|втор\w+|трет\w+|остал\w+|остав[шс]\w+)\b"
_ORDER_DESCRIPTION = (
    r"(?i)\b(?:my|the|that) (?:(?!(?:from|in|on|of|off|for|my|the|that|this|and|but)\b)\w+ ){1,3}order\b"
    r"|(?<!from the )(?<!from my )(?<!in the )(?<!in my )\border (?:with|for|of)(?: \w+){1,3}"
    r"|(?<!из )\bзаказа?,? (?:со?|на|где)(?: \w+){1,2}"
)
_DAY_WORDS = (
    r"today|this morning|сегодня\w*",
    r"(?<!before )yesterday|last night|вчера\w*",
    r"before yesterday|позавчера\w*",
)
_ORDER_BY_DAY = (
    r"\b(?:(?:yesterday|today)['’]?s order|order (?:from|i (?:made|placed)) (?:yesterday|today)"
    r"|(?:(?:поза)?вчера|сегодня)шн\w+ заказ)"
)
# Each stage of an order: its words, the statuses that they describe, and the statuses that their negation describes.
_STAGES = (
    (
        r"came|come|arrived|delivered|received|got(?! \w)|приш[её]?л[аи]?|получ(?:ил|ен)\w*|достав(?:лен|ил)\w*"
        r"|привезли|приехал[аи]?",
        ("delivered",),
        ("pending", "processing", "shipped"),
    ),
    (
        r"shipped|sent|dispatched|on (?:its|the) way|in transit|отправ(?:лен|ил)\w*|в пути|едет",
        ("shipped",),
        ("pending", "processing"),
    ),
    (r"being (?:prepared|packed)|processing|собира[ею]т\w*|в обработке", ("pending", "processing"), ()),
)
_STAGE_NEGATION = r"(?:\b(?:not|never|ha[sv]e?nt|didnt|isnt|не)|n['’]t) (?:(?:yet|been|был|была) )*|\b(?:un|не)"


def find_described_statuses(text: str) -> tuple[str, ...]:
    """Return the order statuses that `text` describes, as "the one that came" does. Two descriptions give none."""
    descriptions = {
        negated_statuses if match[1] else statuses
        for words, statuses, negated_statuses in _STAGES
        for match in re.finditer(rf"(?:({_STAGE_NEGATION})|\b)(?:{words})\b", text.lower())
    }
    return descriptions.pop() if len(descriptions) == 1 else ()


def refers_to_order_by_item(text: str) -> bool:
    """Return True if `text` only points at an order by something in it: "the kettle one"."""
    return bool(_ORDER_BY_ITEM.fullmatch(text))


def refers_to_counterpart(text: str) -> bool:
    """Return True if `text` makes a request for "the other one", with no noun for an order or an item."""
    is_bare = is_bare_counterpart(text)
    if is_bare and len(text.split()) == 1:  # "другой" has no article, so it may ask for another of the same item
        return False
    match = re.search(_COUNTERPART_REFERENCE, text.lower() if is_bare else remove_negated_clauses(text))
    # Unless it is added to a first one, "the second one" may be a position in a list.
    if not (match and (re.search("other|друг", match[0]) or extends_request(text))):
        return False
    # "The other one is fine too" requests nothing.
    return is_bare or names_any_action(text) or detect_request_detail("refund", "none", text) != "none"


def refers_to_further_unit(text: str) -> bool:
    """Return True if `text` may be about units in addition to the requested ones, unlike "no, the other one"."""
    return not is_replacement(text) if refers_to_counterpart(text) else bool(re.search(_FURTHER_UNIT, text.lower()))


def extends_request(text: str) -> bool:
    """Return True for "the other one too" and "same for the other", and False for "no, the other one"."""
    return is_addition(text) or bool(re.search(rf"\b{_SAMENESS}\b", text.lower()))


def is_bare_counterpart(text: str) -> bool:
    """Return True if `text` has no action of its own, and repeats the last one: "same for the other"."""
    return bool(re.fullmatch(_BARE_COUNTERPART, text.lower()))


def remove_order_descriptions(text: str) -> str:
    """Return `text` without the phrases that identify an order by an item in it, such as "my lamp order"."""
    return re.sub(_ORDER_DESCRIPTION, " ", text)


def find_described_age(text: str) -> int | None:
    """Return how many days ago the one day that `text` names was: 1 for "yesterday's"."""
    ages = [age for age, words in enumerate(_DAY_WORDS) if re.search(rf"\b(?:{words})\b", text.lower())]
    return ages[0] if len(ages) == 1 else None


def refers_to_order_by_day(text: str) -> bool:
    """Return True if `text` gives the day on which an order was placed, unlike "I asked yesterday"."""
    return bool(re.search(_ORDER_BY_DAY, text.lower()))


def refers_to_all_orders(text: str) -> bool:
    return bool(_ALL_ORDERS.search(text))


def find_ordinal_index(text: str) -> int | None:
    """Return the list index that `text` names, which is -1 for "the last one". Return None unless there is one."""
    indexes = [index for index, pattern in _ORDINALS.items() if pattern.search(text)]
    return indexes[0] if len(indexes) == 1 else None
