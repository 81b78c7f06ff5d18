"""The month table: English and Russian month names in every inflection."""

import re
from functools import lru_cache

MONTH_PATTERNS = (
    r"jan(?:uary)?|янв(?:ар[ьяюе])?",
    r"feb(?:ruary)?|фев(?:р|рал[ьяюе])?",
    r"mar(?:ch)?|мар(?:т[ауе]?)?",
    r"apr(?:il)?|апр(?:ел[ьяюе])?",
    r"may|ма[йяюе]",
    r"june?|июн[ьяюе]?",
    r"july?|июл[ьяюе]?",
    r"aug(?:ust)?|авг(?:уст[ауе]?)?",
    r"sep(?:t|tember)?|сен(?:т|тябр[ьяюе])?",
    r"oct(?:ober)?|окт(?:ябр[ьяюе])?",
    r"nov(?:ember)?|ноя(?:б|бр[ьяюе])?",
    r"dec(?:ember)?|дек(?:абр[ьяюе])?",
)
# Spreadsheets saved under a German locale use these; the other German abbreviations equal the English ones.
_GERMAN_ABBREVIATIONS = {"mär": 3, "mrz": 3, "mai": 5, "okt": 10, "dez": 12}


@lru_cache(maxsize=256)
def get_month_number(name: str) -> int | None:
    """Return the month (1 to 12) that the first three letters of `name` abbreviate, or None if there is none."""
    abbreviation = name[:3].lower()
    for month_number, pattern in enumerate(MONTH_PATTERNS, start=1):
        if re.fullmatch(pattern, abbreviation):
            return month_number
    return _GERMAN_ABBREVIATIONS.get(abbreviation)
