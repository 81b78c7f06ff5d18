"""Extracts claims about amounts, periods, percentages and counts, each with its unit.

Besides units and currency codes, a fact has one of these categories:

- "number": a number that is not tied to a unit
- "count": a number of items
- "any": the value of any quantity, which supports the same number in a draft that gives no unit
- "money": an amount in an unknown currency
- "unitless": a number that may take its unit from a table heading
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache, partial

from graph.text.currencies import CURRENCY_PATTERNS
from graph.text.patterns import blank_match, get_text_after, get_text_before
from graph.verification.claim import Claim, ClaimScanner, Fact
from graph.verification.dates import build_time_fact
from graph.verification.numerals import NUMBER, parse_numeral
from graph.verification.vocabulary import Vocabulary, find_units

_BASE_UNIT_CONVERSIONS = {
    "hour": ("minute", 60),
    "day": ("minute", 24 * 60),
    "week": ("minute", 7 * 24 * 60),
    "year": ("month", 12),
    "kg": ("g", 1000),
    "l": ("ml", 1000),
    "cm": ("mm", 10),
    "m": ("mm", 1000),
    "km": ("mm", 1_000_000),
}
_CURRENCY_PREFIX = r"(?:us|ca?|au?)?\$|[€£₽₸₴¥₹₺]|\b(?:rs\.?|(?-i:" + "|".join(CURRENCY_PATTERNS) + "))"
_CASE_ENDING = r"(?:-?(?:ти|ми|и|х|ух|ёх|ех)(?![а-я]{1,3}\b))?"  # 14-ти дней, 3-х месяцев
_RANGE_SEPARATOR = r" ?[-–—~] ?| (?:to|and|or|till|until|до|по|и|или|a|à|bis|y|et|und) |[xх×]| [xх×] "
_LIST_NUMBER = re.compile(
    r"(?im)(?:^[ *#>]{0,6}|(?<=[:;.!,] ))(?:(?:step|шаг) (\d)\b|\(?(\d\d?)(?:[.)](?=[ *])|\u20e3))"
)

_DURATION_PREPOSITION = (
    r"(?:в течение|через|спустя|около|порядка|в пределах|не (?:более|позднее|позже|дольше)|больше|меньше|до)"
)
_NON_DURATION_MODIFIER = re.compile(
    r"(?i)\b(?:\w*(?:ый|ий|ую|ые|ой|ее)|этот|эту|эти|тот|ту|же|весь|всю|в|раз|\d+|once|twice|times|hours|days)[ -]$"
)
# Periods that are written without a numeral, as (pattern, count, unit).
_PERIOD_IDIOMS = (
    (r"24 ?[/x] ?7|круглосуточн\w+|a?round[ -]the[ -]clock", 1, "always"),
    (r"half[ -]an?[ -]hour|полчаса|получаса", 30, "minute"),
    (r"(?:a|one) year and a half", 18, "month"),
    (r"half[ -](?:a[ -])?year|пол-?года|полугод\w+", 6, "month"),
    (r"fortnight|couple (?:of )?weeks|пар[ауые] недель", 2, "week"),
    (r"couple (?:of )?days|пар[ауые] дней", 2, "day"),
    (r"couple (?:of )?(?:business|working) days|пар[ауые] рабочих дней", 2, "workday"),
    (r"couple (?:of )?hours|пар[ауые] часов", 2, "hour"),
    (r"couple (?:of )?months|пар[ауые] месяцев", 2, "month"),
    (r"next[ -](?:business|working)[ -]day|a (?:business|working) day|следующ\w+ рабоч\w+ д\w+", 1, "workday"),
)
# Each of these means one unit, unless a modifier such as "this" or "every" precedes it.
_SINGULAR_PERIODS = {
    "hour": rf"an hour|the hour|{_DURATION_PREPOSITION} часа|(?:через|за) час",
    "day": rf"(?:within|in|takes?|about|for) a day|{_DURATION_PREPOSITION} суток|сутки|через день",
    "week": rf"a (?:full |whole )?week|{_DURATION_PREPOSITION} недели|(?:целую )?неделю|неделя",
    "month": rf"a (?:full |whole )?month|{_DURATION_PREPOSITION} месяца|(?:целый )?месяц",
    "year": rf"a (?:full |whole )?year|{_DURATION_PREPOSITION} года|(?:целый )?год|годов(?:ая|ую|ой)(?= гаранти)",
}
_ORDER_LABEL = re.compile(r"(?i)(?:[#№]|\b(?:order|number|no\.|code|заказ[ауе]?|номер\w*|код))[ :]{0,2}$")
_TIME_PREPOSITION = re.compile(r"(?i)\b(?:с|со|до|к|в|после|from|to|until|till|at|by|before|after|between|and)[ ]$")
_COUNTED_NOUN = re.compile(r"(?i)[ -](?!from|with|that|each|when|every|daily|after|если|после|ежедн|кажд)[^\W\d]{4}")
_BLANKED_RANGE_END = re.compile(r" ?[-–—] ?\0| (?:to|до|and) \0")  # "9 to 6 pm" after "6 pm" was consumed


def get_base_unit(unit: str) -> tuple[str, int]:
    """Return the unit in which quantities of `unit` are compared, and the factor that converts to it."""
    return _BASE_UNIT_CONVERSIONS.get(unit, (unit, 1))


def build_quantity_fact(value: Decimal, unit: str) -> Fact:
    """Return the fact for `value` in the base unit of `unit`, so that two weeks and 14 days compare equal."""
    base_unit, factor = get_base_unit(unit)
    return (base_unit, value * factor)


def blank_list_numbers(scanner: ClaimScanner) -> None:
    """Blank the numbers of list items, which are not claims as long as they count up from 1."""
    previous_number = 0

    def blank_list_number(match: re.Match[str]) -> str:
        nonlocal previous_number
        number = int(match[1] or match[2])
        if number not in (1, previous_number + 1):
            return match[0]
        previous_number = number
        return blank_match(match)

    scanner.remaining_text = _LIST_NUMBER.sub(blank_list_number, scanner.remaining_text)


def scan_quantities(scanner: ClaimScanner, vocabulary: Vocabulary) -> None:
    """Consume the period idioms, then the numerals with their units, then the singular periods that remain."""
    for pattern, count, unit in _PERIOD_IDIOMS:
        scanner.consume_matches(_compile_phrase_pattern(pattern), partial(_parse_period, count=count, unit=unit))
    scanner.consume_matches(_compile_quantity_pattern(vocabulary), partial(_parse_quantity, vocabulary=vocabulary))
    for unit, pattern in _SINGULAR_PERIODS.items():
        scanner.consume_matches(_compile_phrase_pattern(pattern), partial(_parse_singular_period, unit=unit))


@lru_cache
def _compile_phrase_pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)\b(?:{pattern})\b")


@lru_cache(maxsize=16)
def _compile_quantity_pattern(vocabulary: Vocabulary) -> re.Pattern[str]:
    return re.compile(
        rf"(?:(?P<currency>{_CURRENCY_PREFIX}) ?)?(?P<first>{NUMBER}){_CASE_ENDING}"
        rf"(?:(?P<separator>{_RANGE_SEPARATOR})(?P<last>{NUMBER}){_CASE_ENDING})?"
        rf"(?: \([а-яa-z -]{{3,40}}\))?\+?(?:[ -]?(?P<unit>{vocabulary.unit_pattern})"
        rf"(?:\.? (?:and )?(?P<cents>\d\d?) ?(?:cents?|коп\w*))?)?",
        re.IGNORECASE,
    )


def _parse_period(match: re.Match[str], count: int, unit: str) -> Iterator[Claim]:
    fact = build_quantity_fact(Decimal(count), unit)
    yield Claim("quantity", match[0], {fact}, {fact})


def _parse_singular_period(match: re.Match[str], unit: str) -> Iterator[Claim]:
    is_single_word = " " not in match[0].removeprefix("a ")
    if not (is_single_word and _NON_DURATION_MODIFIER.search(get_text_before(match))):
        yield from _parse_period(match, 1, unit)


def _parse_quantity(match: re.Match[str], vocabulary: Vocabulary) -> Iterator[Claim]:
    """Yield a claim for each number in `match`. Both ends of a range ("5–7 days") take the unit that it names once."""
    prefix_units = find_units(match["currency"].rstrip("."), vocabulary) if match["currency"] else ()
    suffix_units = find_units(match["unit"], vocabulary) if match["unit"] else ()
    first_values = parse_numeral(match["first"])
    last_values = parse_numeral(match["last"]) if match["last"] else []
    if match["cents"]:
        (last_values or first_values)[-1] += Decimal(match["cents"]) / 100

    has_conflicting_units = prefix_units and suffix_units and prefix_units != suffix_units
    if last_values and (has_conflicting_units or not _is_range(match, first_values[0], last_values[0])):
        values_with_units = [(first_values, prefix_units), (last_values, suffix_units)]
    else:
        shared_units = suffix_units if _has_currency(suffix_units) or not prefix_units else prefix_units
        values_with_units = [(first_values + last_values, shared_units)]

    for values, units in values_with_units:
        for value in values:
            if units:
                yield _build_claim_with_unit(match, value, units, vocabulary)
            elif match["first"][0].isdigit() or value > 10:  # "one of" and "two ways" are not claims
                yield _build_claim_without_unit(match, value, vocabulary)


def _is_range(match: re.Match[str], first_value: Decimal, last_value: Decimal) -> bool:
    """Return True for an ascending range or for dimensions ("60 x 40"), but not for "Order 41000 — 4 990 ₽"."""
    if _ORDER_LABEL.search(get_text_before(match)):
        return False
    return first_value < last_value or match["separator"].strip() in "xх×"


def _has_currency(units: tuple[str, ...]) -> bool:
    return any(unit in CURRENCY_PATTERNS for unit in units)


def _build_claim_with_unit(
    match: re.Match[str], value: Decimal, units: tuple[str, ...], vocabulary: Vocabulary
) -> Claim:
    facts = {build_quantity_fact(value, "number" if unit == "piece" else unit) for unit in units}
    interpretations = set(facts)
    if _has_currency(units):
        interpretations.add(("money", value))
        if re.search(r"(?i)\$|dollar|доллар", match[0]):
            interpretations |= {("CAD", value), ("AUD", value)}
        if "RUB" in units:
            interpretations.add(("BYN", value))
    if "hour" in units and value <= 24:
        can_be_time = not vocabulary.is_complete or _TIME_PREPOSITION.search(get_text_before(match))
        if can_be_time:
            interpretations.add(build_time_fact(value))
            facts.add(build_time_fact(value))
    if "day" in units and not vocabulary.is_complete:  # the word for "working" is unknown: "12 días hábiles"
        interpretations.add(("workday", value))
    if units == ("piece",):
        interpretations = {("count", value)}
        facts |= interpretations
    return Claim("quantity", match[0], interpretations, facts | {("any", value)})


def _build_claim_without_unit(match: re.Match[str], value: Decimal, vocabulary: Vocabulary) -> Claim:
    """Build a bare number's claim. Any quantity of `value` supports it, unless it is a count or an order number."""
    preceding_text, following_text = get_text_before(match), get_text_after(match)
    has_counted_noun = value < 100 and bool(_COUNTED_NOUN.match(following_text))
    # With an incomplete vocabulary, the noun may be an unknown unit.
    is_count = has_counted_noun and vocabulary.is_complete
    facts: set[Fact] = {("number", value), ("count", value), ("any", value)}
    interpretations: set[Fact] = {("number", value)}
    if not is_count and not _ORDER_LABEL.search(preceding_text):
        interpretations.add(("any", value))
    if value <= 24:
        is_likely_time = not is_count and (match["last"] or _TIME_PREPOSITION.search(preceding_text))
        if is_likely_time:
            facts.add(build_time_fact(value))
        if is_likely_time or not vocabulary.is_complete or _BLANKED_RANGE_END.match(following_text):
            interpretations |= {build_time_fact(value), build_time_fact(value + 12 if value < 12 else value)}
    if not has_counted_noun:
        facts.add(("unitless", value))
    return Claim("quantity", match[0], interpretations, facts)
