"""Renders the day of a timestamp."""

from bot.core.i18n import Translator
from bot.core.unit_of_work import UnitOfWork


def format_local_day(unit_of_work: UnitOfWork, translator: Translator, timestamp: float) -> str:
    """Return the day of `timestamp` in the shop's time zone, in the language of `translator`."""
    return translator.format_day(unit_of_work.dependencies.to_local_time(timestamp).date(), unit_of_work.today)
