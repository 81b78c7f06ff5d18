"""Extracts claims about dates and times of day."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from graph.text.patterns import get_text_after, get_text_before
from graph.verification.claim import Claim, ClaimScanner, Fact
from graph.verification.numerals import NUMBER, ORDINAL, parse_numeral, parse_ordinal
from graph.verification.vocabulary import Vocabulary

_DAY = (
    rf"(?:(?<![\d.,:])(?:3[01]|[12]\d|0?[1-9])(?![\d:]|[.,]\d)(?:st|nd|rd|th|er|º|-?(?:го|ого|е|ое|му)\b)?|{ORDINAL})"
)
_RANGE_SEPARATOR = r"(?: ?[-–—/] ?|,? (?:to|and|or|through|по|до|и|или|al|au|bis) (?:the )?|, )"
_YEAR = r"(?:,? (?:de |of )?(?P<year>(?:19|20)\d\d)(?!\d)(?: ?(?:года|г\b\.?))?)?"
_NUMERIC_DATE = re.compile(
    r"(?<![\w.,/-])(?:(?P<iso_year>(?:19|20)\d\d)[-./](?P<iso_month>\d\d?)[-./](?P<iso_day>\d\d?)(?:T(?=\d))?"
    r"|(?:(?P<start_day>\d\d?)[-–—](?=\d\d\.))?"
    r"(?P<day>\d\d?)(?P<separator>[-./])(?P<month>\d\d?)(?P=separator)(?P<year>(?:19|20)?\d\d)"
    r"(?!\d)(?: ?(?:года|г\b\.?))?)(?![./]\d|(?<!T)\d|-\d+-)"
)
_EAST_ASIAN_DATE = re.compile(r"(?:(\d{4}) ?[年년] ?)?(\d\d?) ?[月월] ?(\d\d?) ?[日일号]")
_SHORT_DATE = re.compile(r"(?<![\w.,/$€£])(?:(\d\d?)[-–—](?=\d\d\.))?(\d\d?)([./])(\d\d?)(?![\d/]|[.,]\d)")
_BARE_DAY = re.compile(
    rf"(?i)(?:(?<=\bthe )(?:\d\d?(?:st|nd|rd|th)|(?!first|second|third){ORDINAL})|\b\d\d?-?го)"
    r"(?= ?(?:[^\w\s]|$)| (?:of|at|and|or)\b)"
    rf"|{_DAY}(?= числ[ау])"
)
_BARE_YEAR = re.compile(r"(?i)\b20[1-4]\d(?= ?(?:год|г\b))|(?<=\bin )20[1-4]\d\b")

_DAY_PERIOD = (
    r"[ap]\.? ?m\b\.?|(?:час(?:а|ов)? )?(?:утра|вечера|ночи)|час(?:а|ов)? дня"
    r"|in the (?:morning|afternoon|evening)|noon"
)
_TIME = re.compile(
    r"(?i)(?<![\w:.,])(?:(?P<hour>[01]?\d|2[0-4])(?:[:h]|\.(?=[0-5]\d ?(?:[ap]\.?m|uhr)))"
    r"(?P<minute>[0-5]\d)(?::[0-5]\d)?"
    rf"(?!\d)|(?P<bare_hour>{NUMBER})(?= ?(?:{_DAY_PERIOD}|o['’]clock|uhr)))(?: ?(?P<day_period>{_DAY_PERIOD}))?"
)
_NAMED_TIME = re.compile(r"(?i)\b(?:(noon|midday|полдень|полудн[яю])|midnight|полноч[ьи]|полуночи)\b")
_TEMPORAL_PREPOSITION = re.compile(
    r"(?i)\b(?:in|by|until|till|of|early|mid|late|в|до|к|с|конц\w+|начал\w+|середин\w+)[ -]$"
)
_VERB_AFTER_MAY = re.compile(r" (?:be|not|have|take|also|still|arrive|apply|need)\b")


class _VocabularyPatterns(NamedTuple):
    day_first_date: re.Pattern[str]
    month_first_date: re.Pattern[str]
    bare_month: re.Pattern[str]
    trailing_unit: re.Pattern[str]


def build_date_facts(year: int | None, month: int, day: int) -> set[Fact]:
    """Return the fact for the date and for each less precise form of it. None stands for an omitted part."""
    return {
        ("date", year, month, day),
        ("date", year, month, None),
        ("date", year, None, None),
        ("date", None, month, day),
        ("date", None, month, None),
        ("date", None, None, day),
    }


def build_time_fact(hour: int | Decimal, minute: int = 0) -> Fact:
    return ("time", hour % 24, minute)


def scan_numeric_dates(scanner: ClaimScanner) -> None:
    """Consume the complete dates written in digits, which could otherwise match as phone numbers."""
    scanner.consume_matches(_NUMERIC_DATE, _parse_numeric_date)
    scanner.consume_matches(_EAST_ASIAN_DATE, _parse_east_asian_date)


def scan_dates(scanner: ClaimScanner, vocabulary: Vocabulary) -> None:
    """Consume the times of day, the dates with a month name from `vocabulary`, and the partial dates."""
    patterns = _compile_patterns(vocabulary)
    scanner.consume_matches(_TIME, _parse_time)
    scanner.consume_matches(_NAMED_TIME, _parse_named_time)
    scanner.consume_matches(patterns.day_first_date, lambda match: _parse_named_date(match, vocabulary))
    scanner.consume_matches(patterns.month_first_date, lambda match: _parse_named_date(match, vocabulary))
    scanner.consume_matches(patterns.bare_month, lambda match: _parse_bare_month(match, vocabulary))
    scanner.consume_matches(_SHORT_DATE, lambda match: _parse_short_date(match, patterns.trailing_unit))
    scanner.consume_matches(_BARE_DAY, lambda match: [_build_partial_date_claim(match[0], day=parse_ordinal(match[0]))])
    scanner.consume_matches(_BARE_YEAR, lambda match: [_build_partial_date_claim(match[0], year=int(match[0]))])


@lru_cache(maxsize=16)
def _compile_patterns(vocabulary: Vocabulary) -> _VocabularyPatterns:
    month = rf"(?P<month>{vocabulary.month_pattern})"
    unit = vocabulary.unit_pattern
    return _VocabularyPatterns(
        day_first_date=re.compile(
            rf"(?<![#№])(?:(?P<other_day>{_DAY})\.?{_RANGE_SEPARATOR})?(?P<day>{_DAY})\.?[ -]?(?:of |de )?{month}"
            rf"(?:\.(?= \d{{4}}))?{_YEAR}",
            re.IGNORECASE,
        ),
        month_first_date=re.compile(
            rf"\b{month}\.? (?:the )?(?P<day>{_DAY})(?:{_RANGE_SEPARATOR}(?P<other_day>{_DAY})(?![ -]?{unit}))?{_YEAR}",
            re.IGNORECASE,
        ),
        bare_month=re.compile(rf"\b{month}{_YEAR}", re.IGNORECASE),
        trailing_unit=re.compile(rf"(?: ?[-–—] ?[\d.,]+)? ?{unit}", re.IGNORECASE),
    )


def _build_date_claim(quote: str, year: int | None, month: int, day: int) -> Claim:
    return Claim("date", quote, {("date", year, month, day)}, build_date_facts(year, month, day))


def _build_partial_date_claim(
    quote: str, *, year: int | None = None, month: int | None = None, day: int | None = None
) -> Claim:
    return Claim("date", quote, {("date", year, month, day)}, {("date", year, month, day), ("date", None, month, day)})


def _build_time_claim(quote: str, facts: set[Fact]) -> Claim:
    return Claim("date", quote, facts, facts)


def _merge_claims(first: Claim, second: Claim) -> Claim:
    """Return one claim with the facts of both, for a span that is ambiguous."""
    return first._replace(
        interpretations=first.interpretations | second.interpretations,
        supported_facts=first.supported_facts | second.supported_facts,
    )


def _parse_numeric_date(match: re.Match[str]) -> Iterator[Claim]:
    quote = match[0]
    if match["iso_year"]:
        year, month, day = map(int, match.group("iso_year", "iso_month", "iso_day"))
        yield _build_date_claim(quote.rstrip("T"), year, month, day)
        return
    year = int(match["year"]) + (2000 if len(match["year"]) == 2 else 0)
    day, month = int(match["day"]), int(match["month"])
    claim = _build_date_claim(quote, year, month, day)
    if match["separator"] != ".":  # only a dotted date is certain to put the day first
        claim = _merge_claims(claim, _build_date_claim(quote, year, month=day, day=month))
    yield claim
    if match["start_day"]:
        yield _build_date_claim(quote, year, month, int(match["start_day"]))


def _parse_east_asian_date(match: re.Match[str]) -> Iterator[Claim]:
    year, month, day = match.groups()
    yield _build_date_claim(match[0], int(year) if year else None, int(month), int(day))


def _parse_short_date(match: re.Match[str], trailing_unit: re.Pattern[str]) -> Iterator[Claim]:
    """Parse two numbers joined by a dot or a slash: "06.01" is a date, "10.00" a time, "12.10" either or a price."""
    if trailing_unit.match(get_text_after(match)):
        return
    quote = match[0]
    range_start, first_digits, separator, second_digits = match.groups()
    first, second = int(first_digits), int(second_digits)
    day_first_claim = _build_date_claim(quote, None, month=second, day=first)
    if separator == "/":
        if (first, second) != (24, 7):
            yield _merge_claims(day_first_claim, _build_date_claim(quote, None, month=first, day=second))
        return
    has_currency = re.search(r"(?:[$€£₽]|[A-Z]{3}) $", get_text_before(match))
    if len(second_digits) != 2 or first > 31 or has_currency:
        return
    value = Decimal(f"{first}.{second_digits}")
    other_facts: set[Fact] = {build_time_fact(first, second), ("number", value), ("any", value)}
    yield _merge_claims(day_first_claim, Claim("date", quote, other_facts, other_facts))
    if range_start:
        yield _merge_claims(
            _build_date_claim(quote, None, month=second, day=int(range_start)),
            _build_time_claim(quote, {build_time_fact(int(range_start))}),
        )


def _parse_named_date(match: re.Match[str], vocabulary: Vocabulary) -> Iterator[Claim]:
    if match["month"] == "may" and _VERB_AFTER_MAY.match(get_text_after(match)):
        return
    year = int(match["year"]) if match["year"] else None
    for day in filter(None, match.group("other_day", "day")):
        yield _build_date_claim(match[0], year, vocabulary.get_month_number(match["month"]), parse_ordinal(day))


def _parse_bare_month(match: re.Match[str], vocabulary: Vocabulary) -> Iterator[Claim]:
    """Parse a month with no day. "May" and "Марта" are also names, so a year or a temporal preposition is required."""
    is_full_name = len(match["month"]) > 3 or match["month"] in ("May", "мае", "мая")
    if match["year"] or (is_full_name and _TEMPORAL_PREPOSITION.search(get_text_before(match))):
        year = int(match["year"]) if match["year"] else None
        yield _build_partial_date_claim(match[0], year=year, month=vocabulary.get_month_number(match["month"]))


def _parse_named_time(match: re.Match[str]) -> Iterator[Claim]:
    is_noon = bool(match[1])
    yield _build_time_claim(match[0], {build_time_fact(12 if is_noon else 0)})


def _parse_time(match: re.Match[str]) -> Iterator[Claim]:
    hour = int(match["hour"] or parse_numeral(match["bare_hour"])[-1])
    minute = int(match["minute"] or 0)
    day_period = (match["day_period"] or "").lower()
    if hour > 24:
        return
    if re.search(r"^p|вечера|дня|noon|evening", day_period):
        possible_hours = [hour % 12 + 12]
    elif day_period:
        possible_hours = [hour % 12 + (12 if "ночи" in day_period and 9 < hour < 12 else 0)]
    else:  # "9 o'clock" and the start of "2:00–6:00 pm" may be before or after noon
        starts_pm_range = re.match(r"(?i) ?(?:[-–—]|to|and) ?[\d:]+ ?p\.?m", get_text_after(match))
        is_ambiguous = hour < 12 and (match["bare_hour"] or starts_pm_range)
        possible_hours = [hour, hour + 12] if is_ambiguous else [hour]
    yield _build_time_claim(match[0], {build_time_fact(possible_hour, minute) for possible_hour in possible_hours})
