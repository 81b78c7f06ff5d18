"""Builds inline keyboards."""

from collections.abc import Sequence

from aiogram.filters.callback_data import CallbackData
from aiogram.types import InlineKeyboardButton, InlineKeyboardMarkup


def build_button(label: str, callback: CallbackData, style: str | None = None) -> InlineKeyboardButton:
    return InlineKeyboardButton(text=label, callback_data=callback.pack(), style=style)


def build_keyboard(*rows: Sequence[InlineKeyboardButton]) -> InlineKeyboardMarkup | None:
    """Return a keyboard of the non-empty `rows`, or None if all are empty."""
    filled_rows = [list(row) for row in rows if row]
    return InlineKeyboardMarkup(inline_keyboard=filled_rows) if filled_rows else None
