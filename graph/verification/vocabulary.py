"""The month and unit names that a draft or a passage may use in a given language."""

import re
from dataclasses import dataclass
from functools import lru_cache

from graph.text.currencies import CURRENCY_PATTERNS
from graph.text.months import MONTH_PATTERNS
from graph.text.units import MEASURE_PATTERNS, PERIOD_PATTERNS, PIECE_PATTERN

_WORD_END = r"(?![a-zà-ÿа-яёіїєґ])"  # not \b, because Chinese and Japanese put no space after a word

_WORKING = r"business|working|work|рабоч\w+|раб\.?|будн\w+|банковск\w+"
_ADJECTIVE = r"(?:calendar|full|more|extra|additional|whole|календарн\w+|кал\.|полн\w+|цел\w+)[ -]?"
_BASE_UNIT_PATTERNS = {
    "workday": rf"(?:{_WORKING})[ -]?(?:{PERIOD_PATTERNS['day']})|weekdays?|р\. ?д",
    **{
        period: rf"(?:{_ADJECTIVE}|(?:{_WORKING}) (?=h|ч))?(?:{pattern})" for period, pattern in PERIOD_PATTERNS.items()
    },
    **CURRENCY_PATTERNS,
    **MEASURE_PATTERNS,
    "cent": r"cents?|коп|копе\w+|цент(?:а|ов)?",
    "piece": PIECE_PATTERN,
}


@dataclass(frozen=True)
class Vocabulary:
    """Month and unit patterns. The fields are tuples so that an instance can be a cache key."""

    months: tuple[str, ...]  # one pattern for each month, from January
    units: tuple[tuple[str, str], ...]  # (unit, pattern) pairs
    is_complete: bool  # True if a word that matches none of `units` is certainly not a unit

    @property
    def month_pattern(self) -> str:
        return f"(?:{'|'.join(self.months)}){_WORD_END}"

    @property
    def unit_pattern(self) -> str:
        return f"(?:{'|'.join(pattern for _, pattern in self.units)})(?:(?<=[\\W])|{_WORD_END})"

    def get_month_number(self, word: str) -> int:
        """Return the month (1 to 12) for `word`, which must match `month_pattern`."""
        months = enumerate(self.months, 1)
        return next(number for number, pattern in months if re.fullmatch(pattern, word, re.IGNORECASE))


_BASE_VOCABULARY = Vocabulary(MONTH_PATTERNS, tuple(_BASE_UNIT_PATTERNS.items()), is_complete=True)


@lru_cache(maxsize=1024)
def find_units(word: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    """Return the units that `word` names. An ambiguous word such as "pounds" names several."""
    return tuple(unit for unit, pattern in vocabulary.units if re.fullmatch(pattern, word, re.IGNORECASE))


@lru_cache(maxsize=16)
def get_vocabulary(language: str) -> Vocabulary:
    """Return the English and Russian names, since the evidence may use either, plus the CLDR names for `language`."""
    if language in ("ru", "en"):
        return _BASE_VOCABULARY
    from babel import Locale, localedata
    from babel.units import format_unit

    if not localedata.exists(language):
        return Vocabulary(_BASE_VOCABULARY.months, _BASE_VOCABULARY.units, is_complete=False)
    locale = Locale.parse(language)
    month_tables = [
        locale.months[context][width] for context in ("format", "stand-alone") for width in ("wide", "abbreviated")
    ]
    months = tuple(
        _extend_pattern(pattern, {table[number] for table in month_tables})
        for number, pattern in enumerate(MONTH_PATTERNS, 1)
    )
    units = dict(_BASE_UNIT_PATTERNS)
    for period in PERIOD_PATTERNS:
        # These counts select the different plural forms.
        phrases = (format_unit(count, f"duration-{period}", "long", locale=locale) for count in (1, 2, 5, 11))
        plural_forms = {re.sub(r"\d", "", phrase) for phrase in phrases}
        units[period] = _extend_pattern(units[period], plural_forms, suffix="(?:e?n)?")
    # In other languages these single letters are words or different units.
    for measure in ("g", "m", "l", "w"):
        del units[measure]
    return Vocabulary(months, tuple(units.items()), is_complete=False)


def _extend_pattern(pattern: str, words: set[str], suffix: str = "") -> str:
    """Return an alternation of `pattern` and the `words` that have no digits, each followed by the pattern `suffix`."""
    normalized_words = {word.strip(" .\u00a0\u202f").lower() for word in words if not any(map(str.isdigit, word))}
    alternatives = [re.escape(word) + suffix for word in sorted(normalized_words, key=len, reverse=True) if word]
    return "|".join((*alternatives, pattern))
