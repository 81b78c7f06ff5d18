"""Reads which of an order's items a message asks about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from graph.text.item_names import (
    RUSSIAN_ADJECTIVE,
    extract_item_words,
    has_same_noun,
    is_name_word,
    is_other_item,
    list_shared_words,
    match_item_name,
)
from graph.text.request_details import is_item_list_change, names_action, names_any_action
from graph.text.tokenizer import stem_word
from graph.text.withdrawals import find_withdrawal, remove_negated_clauses

_CLAUSE_BOUNDARY = re.compile(
    r"(?i)[,.;!?\n]|\b(?:but|а|но|and(?= (?:i\W*\w* )?(?:keep|not|return|refund|exchange))|и(?= верн))\b"
)
_RETENTION = re.compile(
    # Only the customer keeps an item. "It keeps leaking" and "оставляет пятна" describe a defect.
    r"(?i)\b(?:keep(?:ing)?(?! (?:on )?\w{3,}ing\b)|остав(?:лю|ляю|ляем|ить(?! заявк)|им|ь|ьте|ил\w* себе)"
    r"|is fine|are fine|подош(?:[её]л|л[аио]))\b|^\s*(?:not (?:the|my|for)|не за)\b"
)
_NEGATED_RETENTION = re.compile(r"(?i)\bне подош|(?:not|n['’]t|\b(?:does|do|ca|wo)nt)\s+(?:\w+\s+){0,2}keep")
_NEGATED_WORD = re.compile(r"(?i)\s*(?:not|не)\s+(\w+)")
_REMAINDER = re.compile(r"(?i)\b(?:the rest|everything else|the others?|остальн\w+)\b")
_EXCEPTION = re.compile(
    r"(?i)\b(?:except|apart from|other than|(?:all|everything) but|кроме(?! того)|за исключением)\b"
    r"|(?m:^(?:without|без)(?=(?: \w+){1,3}[.!]?$))"  # elsewhere it describes the goods: "it came without a box"
)

# The positions in which a noun names an item, whatever the noun is. `re` compiles them on first use.
_ENGLISH_OBJECT = r"(?:the|my|this|that|these|those|one|two|both) (?:of (?:the|my) )?([a-z]{3,})"
_RUSSIAN_OBJECT = (
    r"(?:(?:мне|пожал\w+|мо[йюие]|эт(?:от|у|и|о)|од(?:ин|ну|но)|дв[ае]),? )*+"
    r"(?!\w+(?:ть|те|ся|сь|[кмнрт]о)\b)([а-яё]{3,})"
)
_LIMIT_POSITIONS = (
    rf"\b(?:only|just|keep(?:ing)?) (?:for )?{_ENGLISH_OBJECT}",
    rf"\b{_ENGLISH_OBJECT} (?:only|too|as well)(?! \w)",
    rf"\b(?:только|лишь|оставлю|оставляю) (?:за |себе )?+(?!\w+(?:[аи]л|[аи]л[аи]|[аеиуя]ю|чу)\b){_RUSSIAN_OBJECT}",
    rf"\b{_RUSSIAN_OBJECT} (?:тоже верн|оставлю|оставляю)",
)
_OBJECT_POSITIONS = (
    rf"\b(?:return|refund|cancel|exchange|swap|replace|back)(?: for)? {_ENGLISH_OBJECT}",
    rf"\b(?:(?:деньги|денег|средств\w?|возврат|верните) за|верн(?:уть|у)|сдать|(?:отмени|обменя[йт])(?:те|ть|ь)),? "
    rf"{_RUSSIAN_OBJECT}",
)
_ENGLISH_VERDICT = (
    r"(?:(?:(?:is|are|was|were) (?:\w+ ){0,2}?)?too (?:small|big|large|tight|loose|short|narrow|wide|heavy)"
    r"|(?:do|does|did)(?:n['’]?t| not) (?:fit|suit|match|work)|(?:is|are)(?:n['’]?t| not) (?:what|as|right|for me))\b"
)
_RUSSIAN_VERDICT = (
    r"(?:не (?:подош|подход|понрав|нрав|нуж|налез|сел)\w*|(?:мал|велик)(?:оват)?[аоы]?|жм[еу]т|натира[ею]т|оказал\w+)\b"
)
# A return often names its item only in the reason: "the trainers don't fit, I'd like to send them back".
_REASON_POSITIONS = (
    rf"\b{_ENGLISH_OBJECT}(?: \w+)? {_ENGLISH_VERDICT}",
    rf"(?m)(?:^|, )([a-z]{{3,}}) {_ENGLISH_VERDICT}",
    rf"\b{_ENGLISH_OBJECT}\b.{{0,80}}\b(?:return (?:it|them)|send (?:it|them) back)\b",
    r"\b(?:bought|ordered|got|received) (?:an?|some) ([a-z]{3,})",
    rf"(?:\bbought|\bordered|n['’]?t like) {_ENGLISH_OBJECT}",
    rf"\b{_RUSSIAN_OBJECT} (?:мне )?{_RUSSIAN_VERDICT}",
    rf"\b(?:{_RUSSIAN_VERDICT}|(?:купил|покупал|заказал|заказывал|брал|получил)[аи]?(?: у вас)?) {_RUSSIAN_OBJECT}",
)
_STATUS_POSITIONS = (
    rf"\b(?:where(?:['’]?s| is| are)|when (?:will|does|do|is|are)) {_ENGLISH_OBJECT}",
    rf"\b(?:где|когда (?:придет|приедет|придут|приедут|будет)) {_RUSSIAN_OBJECT}",
)
_TWO_WORD_NAME = rf"[a-z]+ [a-z]{{3,}}|(?:{RUSSIAN_ADJECTIVE}|[а-я]+ (?:для|от)) [а-я]{{3,}}"
_WHOLE_ORDER = (
    r"\b(?:whole|entire|everything|all of (?:it|them)|(?:refund|return|for) (?:the|my) order"
    r"|весь|целиком|(?:за|вернуть) заказ|вс[её](?![ -](?:таки|равно|же)\b))\b"
)
# The end of a clause in which all the items are the object of a request. "The rest" alone excludes the named ones.
_EVERYTHING = (
    r"\b(?:refund|return|cancel|money back|верн(?:ите|и|уть)|возврат|отмени(?:те|ть)?)"
    r"(?: (?:me|for|of|on|the|my|мне|деньги|за|пожалуйста))* "
    r"(?:everything|(?:whole|entire) order|весь заказ|заказ целиком|за вс[её]|(?:it|them) and the rest"
    r"|(?:everything else|rest|(?:вс[её] )?остальн\w+) (?:too|as well|тоже))(?: (?:too|please|pls|пожалуйста))* *$"
)
_HYPOTHETICAL = r"\b(?:if|or|otherwise|(?:do|should|must) i|have to|если|или|иначе|а то|ли)\b"
_UNWANTED_REMAINDER = r"(?:n['’]?t|not) (?:want|need) the rest either|остальн\w+ тоже не нужн\w+ *$"
_UNWANTED_ITEM = r"(?:n['’]?t|not|no longer) (?:want|need)\b(?! to\b)|\bне (?:нуж|надо)\w*\b(?!(?: \w+){1,2}ть\b)"
_PART_OF_ORDER = (
    r"(?i)\b(?:part|the rest|everything else|(?:an|one|some|the other) (?:of the )?(?:item|product|thing)s?"
    r"|част[ьи]|частично|остальн\w+|од(?:ин|ну) (?:из )?(?:товар|позици|вещ)\w*)\b"
)
# Words in those positions that mean the whole order or its price, or are no nouns.
_NON_ITEM_WORDS = """
order purchase parcel package delivery shipment item goods product stuff thing lot whole entire full total money amount
payment cost price refund return please pls asap now today last latest first second third other previous recent new
booking reservation one because and for from box mind wrong courier
заказ покупка посылка доставка отправка товар весь все всю всего его нее него них деньги денег средства сумма оплата
предоплата стоимость возврат отмена назад последний первый второй третий другой предыдущий вчерашний новый что как
это этот тот там уже еще тогда сейчас сегодня вчера завтра быстрее скорее лучше если или раз потому так для без через
бронь оба обе пожалуйста плиз пжл мой мне себе нам есть ничего больше хочу
"""
_NON_ITEM_STEMS = frozenset(map(stem_word, _NON_ITEM_WORDS.split()))


@dataclass(frozen=True)
class ItemMention:
    """The items that a text asks about."""

    indexes: list[int] = field(default_factory=list)  # into the titles
    is_uncertain: bool = False  # the customer must check `indexes`, which rest on an ambiguous name or an inference


def match_item_names(item_names: Sequence[str], titles: Sequence[str]) -> ItemMention:
    """Return the `titles` that `item_names` name. A name that fits none of them, or several, selects none."""
    matches = [(name, indexes[0]) for name in item_names if len(indexes := match_item_name(name, titles)) == 1]
    is_certain = len(matches) == len(item_names) and all(
        has_same_noun(extract_item_words(name), titles[index]) and not is_other_item(name, titles[index])
        for name, index in matches
    )
    return ItemMention([index for _, index in matches], is_uncertain=not is_certain)


def match_mentioned_items(text: str, titles: Sequence[str]) -> ItemMention:
    """Return the `titles` that the free `text` asks about, without those that the customer keeps."""
    subject, *exceptions = _EXCEPTION.split(text, maxsplit=1)
    requested = _match_requested_items(subject, titles)
    if exceptions and not _is_exception_to_request(subject):
        return ItemMention(requested.indexes, is_uncertain=True)
    excluded = _match_words(exceptions[0], titles) if exceptions else ItemMention()
    if not excluded.indexes and not requested.indexes:  # only the kept items are named
        kept = _match_words(subject, titles)
        excluded = ItemMention(kept.indexes, kept.is_uncertain or not names_remainder(subject))
    if not excluded.indexes:
        return ItemMention(requested.indexes, requested.is_uncertain or bool(exceptions))
    indexes = [index for index in requested.indexes or range(len(titles)) if index not in excluded.indexes]
    return ItemMention(indexes, requested.is_uncertain or excluded.is_uncertain)


def list_requesting_clauses(text: str, titles: Sequence[str]) -> list[str]:
    """Return the clauses of `text` without those in which the customer keeps an item."""
    return [clause for clause in _CLAUSE_BOUNDARY.split(text) if not _is_retention(clause, titles)]


def has_item_limit(text: str) -> bool:
    """Return True if `text` limits a request to some of the items: "only the pan", "everything except the pan"."""
    return bool(_EXCEPTION.search(text)) or _has_item_at(_LIMIT_POSITIONS, text)


def is_item_restriction(text: str) -> bool:
    """Return True if `text` starts with "only", so that its items replace those that were named before."""
    return bool(re.match(r"\W*(?:\w+,? )?(?:only|just|только|лишь)\b", text.lower())) and has_item_limit(text)


def has_item_object(text: str) -> bool:
    """Return True if `text` requests an action on an item ("return the pan"), and not on the order."""
    if _has_item_at(_OBJECT_POSITIONS, text):
        return True
    return names_action(text, "refund") and not names_whole_order(text) and _has_item_at(_REASON_POSITIONS, text)


def asks_for_item_status(text: str) -> bool:
    """Return True if `text` asks where a particular item is, and not where the order or the money is."""
    return _has_item_at(_STATUS_POSITIONS, text)


def names_whole_order(text: str) -> bool:
    """Return True if `text` asks for all of an order: "the whole order", "за всё"."""
    return bool(re.search(_WHOLE_ORDER, text.lower()))


def requests_everything(text: str) -> bool:
    """Return True if `text` asks for all the items, whichever it also names: "a mug is cracked, refund everything"."""
    return not (has_item_limit(text) or re.search(_HYPOTHETICAL, text.lower())) and any(
        re.search(_UNWANTED_REMAINDER, clause)
        or (re.search(_EVERYTHING, clause) and remove_negated_clauses(clause) == clause)
        for clause in list_requesting_clauses(text.lower(), ())
    )


def adds_or_removes_item(text: str, item_names: Sequence[str]) -> bool:
    """Return True if `text` adds one of `item_names` to an order or rejects it, unlike "I still want the lamp"."""
    return any(
        (is_item_list_change(remove_negated_clauses(clause)) or re.search(_UNWANTED_ITEM, clause))
        and not find_withdrawal(clause)
        and any(match_item_name(name, [clause]) for name in item_names)
        for clause in list_requesting_clauses(text.lower(), ())
    )


def names_part_of_order(text: str) -> bool:
    """Return True if `text` implies that some items are left out: "one item", "I still want the rest"."""
    return bool(re.search(_PART_OF_ORDER, text))


def names_remainder(text: str) -> bool:
    """Return True if `text` refers to the items that it does not name: "the rest", "остальное"."""
    return bool(_REMAINDER.search(text))


def _match_requested_items(text: str, titles: Sequence[str]) -> ItemMention:
    """Return the `titles` that `text` requests. "Don't refund the pan" counts only if no other clause names one."""
    clauses = list_requesting_clauses(text, titles)
    mention = _match_words(" ".join(clauses), titles)
    if len(mention.indexes) < 2:
        return mention
    affirmed_mention = _match_words(" ".join(clause for clause in clauses if not find_withdrawal(clause)), titles)
    return affirmed_mention if affirmed_mention.indexes else mention


def _has_item_at(positions: Sequence[str], text: str) -> bool:
    words = (word for position in positions for word in re.findall(position, text.lower().replace("ё", "е")))
    return any(stem_word(word) not in _NON_ITEM_STEMS for word in words)


def _is_retention(clause: str, titles: Sequence[str]) -> bool:
    """Return True if `clause` keeps an item. "Не лампу" does, and "не работает лампа" negates only the verb."""
    if (negation := _NEGATED_WORD.match(clause)) and match_item_name(negation[1], titles):
        return True
    return bool(_RETENTION.search(clause)) and not _NEGATED_RETENTION.search(clause)


def _is_exception_to_request(preceding_text: str) -> bool:
    """Return True if the "except" after `preceding_text` limits a request, unlike "all is fine except the mug"."""
    clause = _CLAUSE_BOUNDARY.split(preceding_text.rstrip(" ,"))[-1]
    is_request = names_any_action(remove_negated_clauses(clause))
    return is_request or not any(map(is_name_word, extract_item_words(clause) - {"everything"}))


def _match_words(text: str, titles: Sequence[str]) -> ItemMention:
    """Return the `titles` that share a word with `text`, unless another shares that word and more."""
    shared_words = list_shared_words(set(filter(is_name_word, extract_item_words(text))), titles)
    matches = {
        index: words
        for index, words in enumerate(shared_words)
        if words and not any(words < other_words for other_words in shared_words)
    }
    is_ambiguous = len(set(matches.values())) < len(matches)
    is_exact = all(has_same_noun(words, titles[index]) for index, words in matches.items())
    is_exact &= not any(is_other_item(name, titles[index]) for name in _list_object_names(text) for index in matches)
    return ItemMention(list(matches), is_uncertain=is_ambiguous or not is_exact)


def _list_object_names(text: str) -> list[str]:
    """Return the phrases of two nouns, or of an adjective and a noun, that `text` requests an action on."""
    text, names = text.lower().replace("ё", "е"), []
    for match in (match for position in _OBJECT_POSITIONS for match in re.finditer(position, text)):
        phrase = re.match(_TWO_WORD_NAME, text[match.start(1) :])
        if phrase and stem_word(phrase[0].split()[-1]) not in _NON_ITEM_STEMS:
            names.append(phrase[0])
    return names
