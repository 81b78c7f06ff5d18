"""Detects by keywords what kind of change or problem a request is about.

Most messages need none of these patterns, so `re` compiles each on first use.
"""

import re

from graph.domain.intent import ACTION_INTENTS, DETAILS_BY_INTENT, Intent, RequestDetail
from graph.text.subscription_requests import detect_subscription_request
from graph.text.withdrawals import remove_negated_clauses

_COUNT = r"(?:\d|one|two|three|four|од(?:ин|н[аоу])|дв(?:[ае]|ух)|тр(?:и|[её]х)|четыр\w+)"
# A parcel arrived without some of its contents, in the words of a customer or of a policy.
MISSING_ITEM_PATTERN = (
    r"\b(?:item|product|part|piece|goods|something|anything)s?\b[^.?!]{0,30}\bmissing"
    r"|\bmissing from (?:my |the )?(?:order|box|parcel|package|#?\d)"
    r"|\bmissing\b(?! (?:parcel|package|order|shipment))[^.?!]{0,20}\b(?:item|product|part|piece|goods)"
    r"|\bincomplete (?:order|parcel|deliver)|\b(?:order|parcel|package)s? \w+ incomplete"
    r"|(?:\bnot|n['’]?t) in the (?:box|parcel|package)|\bonly (?:got|received) (?:\d|one|two|three)\b"
    r"|\b(?:не ?(?:доложили|положили|хватает(?! ден| средств))|недовлож|недостач|недостающ|некомплект)"
    r"|\b(?:got|received|came|arrived|получил\w?|пришл[аои]|приш[её]л|привезли|положили)\b[^.?!]{0,30}"
    rf"\b{_COUNT} (?:\w+ )?(?:instead of|вместо) {_COUNT}\b"
    r"|\b(?:got|received|получил\w?|пришл[аои]|приш[её]л|привезли|положили) (?:only |только )?"
    rf"{_COUNT}\b[^.?!]{{0,30}}\b(?:paid for|ordered|(?:о|за)?платил\w?(?: за)?|заказ(?:ыв)?ал\w?) {_COUNT}\b"
)
_OTHER_VARIANT = (
    r"\b(?:get|take|send|want|need|for) (?:me )?(?:(?:an?|the|one) )?"
    r"(?:(?:larger|bigger|smaller|different|another|other|next) (?:size|colou?r|one|pair)"
    r"|size (?:up|down|larger|bigger|smaller))"
    r"|\b(?:(?:get|take|send me) (?:it|them)|(?:get|take|send) (?:me )?one) in (?!time|store|person|the |a box)"
    r"|\b(?:get|take|send) (?:me )?(?:an? )?size \w"
    r"|\b(?:get|take|send|want|need|like) (?:me )?(?:an? \d\d|\d\ds)(?: instead| then| please)?\W*$"
    r"|\b(?:нуж(?:ен|ны)|пришлите) (?:мне )?[3-5]\d(?:-?[йе])?\W*$"
    r"|\b(?:взять|получить|прислать|пришлите|нуж\w+|хочу) (?:мне |их |такие же )?"
    r"(?:(?:на )?размер\w* (?:по)?(?:больше|меньше)|по(?:больше|меньше)|друг\w+ (?:размер|цвет)|\d\d(?:-?й)? размер)"
    r"|\b(?:пришлите|прислать) (?:мне )?друг(?:ой|ую|ое|ие)\W*$|\bвзамен\b(?! (?:ничего|не)\b)"
)
_ITEM_LIST_CHANGE = r"\b(?:(?:remove|drop|add) (?:the|an?|my|one|another) |убери|убрать|добав(?:ь|ить))"
# In order of precedence.
_DETAIL_PATTERNS: dict[RequestDetail, str] = {
    "address": (
        r"\b(?:add?ress|wrong (?:apartment|street)|(?:apartment|flat|house) number|post ?code|zip code"
        r"|адрес|другой (?:пвз|пункт)|номер (?:дома|квартиры)|не ту (?:квартиру|улицу)|индекс)"
    ),
    "exchange": (
        r"\b(?:exchang|swap|replac|trade\b|(?:size|colou?r)\b|too (?:big|small|large|tight)"
        r"|(?:new|bigger|smaller|larger) (?:one|pair))"
        r"|\b(?:обмен|замен|взамен|размер|цвет\b|(?:велик|мал)[аоиы]?\b|на (?:исправн|цел)|поменя\w+ товар)"
        rf"|{_OTHER_VARIANT}"
    ),
    "damaged": (
        r"\b(?:damag|broke|crack(?:s|ed)?\b|chipped|smash|torn\b|dent(?:s|ed)?\b|faulty|defect|leak"
        r"|wrong (?:item|size|colou?r|product))"
        r"|\b(?:разби(?!ра)|вдребезги|слома|повре|тресн|трещин|скол(?!ь)|порва|брак|помят|не работает"
        r"|не (?:тот|та|то)\b)"
    ),
    "lost": rf"\b(?:lost|missing|never (?:arrived|came))|\b(?:потеря|утеря|пропал)|{MISSING_ITEM_PATTERN}",
    "late": (
        r"\b(?:late|delay|overdue|stuck|still|waiting|where|tracking)|(?:\bnot|n['’]?t|never) (?:\w+ )?"
        r"(?:arriv|come|came|here|receiv|got|get|deliver|mov|ship)|\bnothing (?:\w+ )?(?:arriv|came|here)"
        r"|\b(?:задерж|опазд|опозд|застря|завис|до сих пор|жду|где|трек|не (?:приш|приход|получ|достав|привез|двиг))"
    ),
}
_ACTION_PATTERNS: dict[Intent, str] = {
    "refund": (
        r"\b(?:refund|return|money back|want (?:the|my) money|send (?:\w+ ){0,3}back"
        r"|верн[иу]|возврат|сда(?:ть|м)\b|(?:нужны|хочу) деньги)"
    ),
    "cancel": r"\b(?:cancel|отмен|аннулир)",
    "change_order": rf"\b(?:chang|измен|помен|смен)|{_ITEM_LIST_CHANGE}|{_DETAIL_PATTERNS['exchange']}",
}
_MONEY = r"\b(?:refund|money|ден[еь]г|средств)"
_PHYSICAL_RETURN = r"\b(?:return|send (?:\w+ ){0,3}back|верн(?:уть|у)\b|сда(?:ть|м)\b)"
_NON_GOODS = (
    r"(?:receipt|invoice|(?:order|tracking|phone|contact) number|recipient|button|money|interest"
    r"|patience|чек|номер|трек|получател|кнопк|ден[еь]г|средств|интерес|терпени|желани)\w{0,2}\b"
)
# A keyword in one of these phrases is negated, or is about something other than the goods.
_UNRELATED_PHRASE = (
    r"(?:\b(?:not|no|nothing(?: is| was)?|не|без)|n['’]?t) "
    r"(?:damag|broke|crack|smash|faulty|defect|lost|missing|слома|разби|тресн|повре|брак)"
    r"|\b(?:same|(?:тот|этот) же) (?:address|адрес)"
    rf"|\b(?:lost|replace|потерял\w?|пропал\w?|не хватает|замени\w+) (?:the |my )?{_NON_GOODS}"
    rf"|\b{_NON_GOODS} (?:(?:is|was) (?:lost|missing)|потерял|не хватает)"
)


def detect_request_detail(intent: Intent, reported_detail: RequestDetail, text: str) -> RequestDetail:
    """Return `reported_detail` if it fits `intent`, and otherwise the fitting detail that `text` has a keyword of."""
    details = DETAILS_BY_INTENT.get(intent, ())
    if reported_detail in details:
        return reported_detail
    if intent == "order_status":
        return detect_subscription_request(text) or "none"
    return next(
        (name for name, pattern in _DETAIL_PATTERNS.items() if name in details and _has_keyword(text, pattern)), "none"
    )


def names_action(text: str, intent: Intent) -> bool:
    """Return True if `text` has a keyword of the action that `intent` requests. A classifier needs none."""
    return intent in _ACTION_PATTERNS and bool(re.search(_ACTION_PATTERNS[intent], text.lower()))


def names_any_action(text: str) -> bool:
    return any(names_action(text, intent) for intent in ACTION_INTENTS)


def names_exchange(text: str) -> bool:
    """Return True if `text` has a keyword of an exchange or a replacement, and none of a refund."""
    return bool(re.search(_DETAIL_PATTERNS["exchange"], text.lower())) and not names_action(text, "refund")


def names_refund(text: str) -> bool:
    """Return True if `text` has a keyword of a refund or of money."""
    return names_action(text, "refund") or bool(re.search(_MONEY, text.lower()))


def asks_for_other_variant(text: str) -> bool:
    """Return True if `text` asks for another size or colour and not for the money."""
    return bool(re.search(_OTHER_VARIANT, remove_negated_clauses(text))) and not re.search(_MONEY, text.lower())


def is_item_list_change(text: str) -> bool:
    """Return True if `text` adds an item to an order or removes one."""
    return bool(re.search(_ITEM_LIST_CHANGE, text.lower()))


def is_return_of_goods(text: str) -> bool:
    """Return True if `text` offers to send goods back. A request for the money also fits an undispatched order."""
    return bool(re.search(_PHYSICAL_RETURN, text.lower())) and not re.search(_MONEY, text.lower())


def is_about_non_goods(text: str) -> bool:
    """Return True if `text` mentions something of an order other than its goods, such as the invoice."""
    return bool(re.search(rf"\b{_NON_GOODS}", text.lower()))


def is_about_missing_item(text: str) -> bool:
    """Return True if `text` reports an incomplete parcel. The detail "lost" covers that and a lost parcel alike."""
    return _has_keyword(text, MISSING_ITEM_PATTERN)


def _has_keyword(text: str, pattern: str) -> bool:
    return bool(re.search(pattern, re.sub(_UNRELATED_PHRASE, " ", text.lower())))
