"""Translates the keys of `bot/locales/`, and formats numbers, money and dates for a language."""

import tomllib
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import Any

from babel import Locale
from babel.dates import format_date, format_timedelta
from babel.numbers import format_currency, format_decimal

LANGUAGES = ("en", "ru")

Text = str | dict[str, str]  # a template, or one for each plural form


@cache
def load_catalog(language: str) -> Mapping[str, Any]:
    """Return the built-in texts of `language`, by file name."""
    directory = files("bot") / "locales" / language
    return {file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8")) for file in directory.iterdir()}


class Translator:
    """`overrides` replace the catalog's texts of the same keys, and `shop_name` fills the placeholder `{shop}`."""

    def __init__(
        self, language: str, overrides: Mapping[str, Text] | None = None, shop_name: str | None = None
    ) -> None:
        self.language = language
        self.locale = Locale(language)
        self.catalog = load_catalog(language)
        self._overrides = overrides or {}
        self._shop_name = shop_name

    def __call__(self, key: str, /, **values: object) -> str:
        """Return the text at `key` (`file.table.name`), formatted with `values`.

        If `key` names a table of plural forms, `values["count"]` selects the form.
        """
        entry: Any = self.catalog
        for name in key.split("."):
            entry = entry[name]
        entry = self._overrides.get(key, entry)
        if isinstance(entry, dict):
            entry = entry.get(self.locale.plural_form(Decimal(str(values["count"])))) or entry["other"]
        return str(entry).format_map({"shop": self._shop_name} | values)

    def format_number(self, value: float, pattern: str = "#,##0.#") -> str:
        return format_decimal(value, pattern, self.locale)

    def format_money(self, amount: Decimal, currency: str | None) -> str:
        """Format `amount` with a fraction only if it has one, and without a symbol if `currency` is unknown."""
        number_pattern = "#,##0" if amount == amount.to_integral_value() else "#,##0.00#"
        if not currency:
            return format_decimal(amount, number_pattern, self.locale)
        pattern = self.locale.currency_formats["standard"].pattern.replace("#,##0.00", number_pattern)
        text = format_currency(amount, currency, pattern, self.locale, currency_digits=False)
        return text.replace(currency, f"{currency}\xa0", 1) if text.startswith(currency) else text

    def format_dollars(self, amount: float) -> str:
        """Format a model cost. One reply costs a fraction of a cent, which must not be rounded to zero."""
        return self("stats.dollars", amount=self.format_number(amount, "#,##0.00" if amount >= 0.01 else "0.00###"))

    def format_day(self, day: date, today: date) -> str:
        """Format `day`, with its year only if that differs from the year of `today`."""
        return format_date(day, self("common.day" if day.year == today.year else "common.day_and_year"), self.locale)

    def format_moment(self, moment: datetime, today: date) -> str:
        relative_day_key = {0: "common.today", 1: "common.tomorrow"}.get((moment.date() - today).days)
        day = self(relative_day_key) if relative_day_key else self.format_day(moment.date(), today)
        return self("common.moment", day=day, time=f"{moment:%H:%M}")

    def format_duration(self, seconds: float) -> str:
        """Format `seconds` in its largest whole unit, such as "3 hr"."""
        return format_timedelta(timedelta(seconds=seconds), format="short", threshold=1.5, locale=self.locale)

    def format_latency(self, seconds: float) -> str:
        """Like `format_duration`, but with milliseconds and tenths of a second for short durations."""
        if seconds < 1:
            return self("stats.milliseconds", count=round(max(seconds, 0) * 1000))
        if seconds < 90:
            return self("stats.seconds", count=self.format_number(seconds))
        return self.format_duration(seconds)


@cache
def get_translator(language: str) -> Translator:
    return Translator(language)
