"""The periods that `/stats`, `/export` and the digest cover. Each consists of whole days in the shop's time zone."""

from datetime import date, datetime, time, timedelta, tzinfo

from storage.repositories.statistics import Period

DAYS_BY_PERIOD_NAME = {"day": 1, "week": 7, "month": 30}
PERIOD_NAME_ALIASES = {"today": "day", "день": "day", "сегодня": "day", "неделя": "week", "месяц": "month"}
MAX_DAY_COUNT = 3660


def parse_day_count(arguments: str, default_period_name: str) -> int | None:
    """Return the days in `arguments`, which is a period's name or a number, or None if it is invalid."""
    argument = arguments.lower() or default_period_name
    if argument.isascii() and argument.isdigit() and len(argument) < 5:
        return int(argument) if 0 < int(argument) <= MAX_DAY_COUNT else None
    return DAYS_BY_PERIOD_NAME.get(PERIOD_NAME_ALIASES.get(argument, argument))


def build_period(last_day: date, day_count: int, time_zone: tzinfo) -> Period:
    """Return the `day_count` days up to and including `last_day`."""
    end = datetime.combine(last_day + timedelta(days=1), time(), time_zone)
    return Period(end - timedelta(days=day_count), end)
