"""Extracts claims about days given by weekday or relative to today: "on Friday", "завтра"."""

import re
from collections.abc import Iterable, Iterator
from datetime import date

from graph.text.patterns import get_text_after, get_text_before
from graph.verification.claim import Claim, Fact

_MAX_CONTEXT_LENGTH = 120

_WEEKDAYS = (
    r"monday|понедельник\w{0,2}",
    r"tuesday|вторник\w{0,2}",
    r"wednesday|сред[аыеу]",
    r"thursday|четверг\w{0,2}",
    r"friday|пятниц\w",
    r"saturday|суббот\w",
    r"sunday|воскресень\w",
)
_PATTERNS_BY_DAY_OFFSET = {
    -2: r"day before yesterday|позавчера",
    -1: r"yesterday|вчера",
    0: r"today|tonight|this (?:morning|afternoon|evening)|сегодня",
    1: r"tomorrow|завтра",
    2: r"day after tomorrow|послезавтра",
}
_DAY_PATTERNS = (*_WEEKDAYS, *_PATTERNS_BY_DAY_OFFSET.values())
_RELATIVE_DATE = re.compile(r"(?i)\b(?:" + "|".join(f"({pattern})" for pattern in _DAY_PATTERNS) + r")\b")
_FACTS_BY_GROUP: list[Fact] = [
    *(("weekday", weekday) for weekday in range(7)),
    *(("day_offset", offset) for offset in _PATTERNS_BY_DAY_OFFSET),
]
_EVENT_WORD = re.compile(
    r"(?i)\b(?:arriv|deliver(?:ed|y)|expect|due\b|ship(?:s|ped)?\b|dispatch|sent\b|reach|receive|ready\b|come|be there"
    r"|be with you|(?:get|have) (?:it|them|your)|refunded|call you|прид[её]т|придут|приед|приб[ыу]|привез"
    r"|достав(?:ят|им|ит|лен|к)"
    r"|ожида|получите|отправ(?:им|ят|лен|или)|поступ|будет|ждите|верн[её]м|вернутся|позвон|свяж)"
)
_NON_PROMISE = re.compile(
    r"(?i)\b(?:not|no|cannot|if|whether|unable|help|не|нет|если|ли|помочь)\b|n['’]t|\?"
    r"|day (?:to|through) \w+day|day ?[-–] ?\w+day|\bс \w+ по (?:пятниц|суббот|воскрес|четверг)"
)


def build_relative_date_facts(days: Iterable[date], today: date | None) -> set[Fact]:
    """Return the weekday of each of `days` and, if `today` is given, its offset from `today`."""
    facts: set[Fact] = set()
    for day in days:
        facts |= {("weekday", day.weekday()), ("weekday", day.weekday(), day.month, day.day)}
        if today:
            facts.add(("day_offset", (day - today).days))
    return facts


def extract_relative_date_facts(text: str) -> set[Fact]:
    return {_get_matched_fact(match) for match in _RELATIVE_DATE.finditer(text)}


def extract_relative_date_claims(text: str) -> Iterator[Claim]:
    """Yield a claim for each day on which `text` promises an event, such as a delivery.

    Other mentions are not claims: "we are closed on Sunday" may follow from "weekdays only".
    """
    for match in _RELATIVE_DATE.finditer(text):
        sentence_start = re.split(r"[.!?;\n]", get_text_before(match, _MAX_CONTEXT_LENGTH))[-1]
        sentence_end = re.split(r"(?<=[.!?;\n])", get_text_after(match, _MAX_CONTEXT_LENGTH))[0]
        sentence = sentence_start + match[0] + sentence_end
        if _EVENT_WORD.search(sentence) and not _NON_PROMISE.search(sentence):
            yield Claim("date", match[0], {_get_matched_fact(match)}, set())


def _get_matched_fact(match: re.Match[str]) -> Fact:
    return _FACTS_BY_GROUP[(match.lastindex or 1) - 1]
