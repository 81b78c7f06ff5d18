"""Finds a fact in a text. This shares no code with the bot's own checks, so that it cannot inherit their faults."""

import datetime
import re
from decimal import Decimal
from typing import Annotated, Any, Self

from babel import localedata
from babel.dates import get_month_names
from pydantic import BaseModel, BeforeValidator, Field, model_validator

# Digits in groups of three, or an ungrouped number. Either may have one or two decimal places.
_NUMBER_PATTERN = re.compile(r"(?<!\d)(?<!\d[.,])(\d{1,3}(?:[ ,.]\d{3})+|\d+)(?:[.,](\d{1,2}))?(?![.,]?\d)")
_DAY_SUFFIX = r"(?:st|nd|rd|th|er|-?го|-?е|\.)?"
_TYPOGRAPHY = str.maketrans("ё’‑–—", "е'---")


class Fact(BaseModel, extra="forbid", frozen=True):
    """Exactly one field is set. In a suite, a string is short for `text` and a list for `any`."""

    text: Annotated[str, Field(pattern=r"\S")] | None = None
    number: Decimal | None = None
    date: datetime.date | None = None
    regex: re.Pattern[str] | None = None
    any: Annotated[list["FactField"], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _check_single_field(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("set exactly one of text, number, date, regex and any")
        return self

    def is_stated_in(self, text: str, language: str) -> bool:
        """Return True if `text` contains this fact. A date may name its month in `language` or in English."""
        text = _normalize_text(text)
        if self.text:
            return bool(re.search(_build_text_pattern(self.text), text))
        if self.date:
            return bool(re.search(_build_date_pattern(self.date, language), text))
        if self.regex:
            return bool(re.search(self.regex.pattern, text, re.IGNORECASE | re.MULTILINE))
        if self.any:
            return any(fact.is_stated_in(text, language) for fact in self.any)
        return self.number in _extract_numbers(text)

    def __str__(self) -> str:
        if self.any:
            return " or ".join(map(str, self.any))
        if self.regex:
            return f"/{self.regex.pattern}/"
        return f"“{self.text}”" if self.text else str(self.date or self.number)


def _expand_shorthand(value: Any) -> Any:
    if isinstance(value, list):
        return {"any": value}
    return {"text": value} if isinstance(value, str) else value


FactField = Annotated[Fact, BeforeValidator(_expand_shorthand)]
Fact.model_rebuild()


def _normalize_text(text: str) -> str:
    return re.sub(r"[^\S\n]+", " ", text.lower().translate(_TYPOGRAPHY))


def _build_text_pattern(text: str) -> str:
    """Match `text` from the start of a word, so that a stem matches its inflections. A number must match whole."""
    text = _normalize_text(text).strip()
    return (r"(?<!\w)" if text[0].isalnum() else "") + re.escape(text) + (r"(?!\d)" if text[-1].isdigit() else "")


def _extract_numbers(text: str) -> set[Decimal]:
    return {
        Decimal(f"{re.sub('[ ,.]', '', integer_part)}.{fraction or 0}")
        for integer_part, fraction in _NUMBER_PATTERN.findall(text)
    }


def _build_date_pattern(date: datetime.date, language: str) -> str:
    """Match `date` in words or digits, with the day or the month first, and with its own year or none."""
    month_names = {
        _normalize_text(get_month_names(width, context, locale)[date.month]).rstrip(".")
        for locale in ("en", language)
        if localedata.exists(locale)
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
    }
    month_name = rf"(?:{'|'.join(map(re.escape, sorted(month_names)))})\b\.?"
    day, month = f"0?{date.day}", f"0?{date.month}"
    year = rf"(?:{date.year}|{date.year % 100:02})"
    patterns = (
        rf"(?:{day}{_DAY_SUFFIX} (?:of |de )?{month_name}|\b{month_name} (?:the )?{day}(?!\d))"
        rf"(?!{_DAY_SUFFIX},? (?:de )?(?!{date.year})20\d\d\b)",
        rf"(?:{day}[./]{month}|{month}/{day})(?:[./]{year})?(?![./]?\d)",
        rf"{date.isoformat()}(?!\d)",
    )
    return rf"(?<!\d)(?<!\d[./])(?:{'|'.join(patterns)})"
