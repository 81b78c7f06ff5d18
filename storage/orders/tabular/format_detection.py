"""Infers a table's decimal mark and date order, so that `1,234` and `03/04/2026` are read like its other cells."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

from graph.text.amounts import extract_currency, parse_amount, parse_amount_candidates
from storage.file_readers import NumericCell
from storage.orders.mapping import OrderMapping
from storage.orders.tabular.cells import NO_LABELS, YES_LABELS, AmbiguousCellError, Cell
from storage.orders.tabular.dates import UNAMBIGUOUS, parse_date_candidates

_NONZERO_DIGITS_TO_ONE = bytes.maketrans(b"23456789", b"11111111")
_TIME_OF_DAY = re.compile(r"[ T](?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?")
_MAPPING_FILE_DESCRIPTION = "the ORDERS_MAPPING file, a text file of your own such as mapping.toml"
_DECIMAL_MARK_HINT = 'decimal_mark = "." or ","'
_MAX_REVISED_AMOUNT_LENGTH = 60
_FLAG_LABELS = YES_LABELS | NO_LABELS
_DATE_ORDER_HINT = 'date_order = "DMY" or "MDY"'


class RevisedAmount(NamedTuple):
    original: Decimal
    current: Decimal


@dataclass
class _FormatConstraints:
    """The constraints that the observed cells put on one format: the decimal mark or a date order."""

    valid_format_sets: set[frozenset[str]] = field(default_factory=set)  # For each cell, the formats that fit it.
    first_ambiguous_cell: Cell | None = None

    def add_cell(self, cell: Cell, candidates: dict[str, Decimal] | dict[str, datetime]) -> None:
        """Record `candidates`, the value of `cell` under each format that fits it."""
        if self.first_ambiguous_cell is None and len(set(candidates.values())) > 1:
            self.first_ambiguous_cell = cell
        self.valid_format_sets.add(frozenset(candidates))

    def resolve_format(self, setting_hint: str) -> str | None:
        """Return the only format that fits every cell, or None if no cell's value depends on the format.

        Otherwise raise `AmbiguousCellError`, whose explanation suggests `setting_hint`.
        """
        formats = frozenset.intersection(*self.valid_format_sets) if self.valid_format_sets else frozenset()
        if len(formats) == 1:
            return next(iter(formats))
        if self.first_ambiguous_cell:
            explanation = f"can be read in two ways. Set {setting_hint} in {_MAPPING_FILE_DESCRIPTION}"
            raise AmbiguousCellError(self.first_ambiguous_cell, explanation)
        return None


class FormatDetector:
    """Pass every cell to `observe_amount` or `observe_date`, call `resolve_formats`, and then parse cells."""

    def __init__(self, mapping: OrderMapping) -> None:
        self.decimal_mark: str | None = mapping.decimal_mark
        self._mapping = mapping
        self._decimal_constraints = _FormatConstraints()
        # These are separate because the order of 03.04.2026 implies nothing about the order of 03/04/2026.
        self._dotted_date_constraints = _FormatConstraints()
        self._slashed_date_constraints = _FormatConstraints()
        self._dotted_date_order: str | None = None
        self._slashed_date_order: str | None = None
        # An amount that differs from a valid one only in its digits, or a date only in its time, adds no constraint.
        self._observed_shapes: set[object] = set()

    def observe_amount(self, row_number: int, column_index: int, text: str) -> bool:
        """Record which decimal marks fit `text`. Return False if it is not an amount."""
        shape = type(text), text.encode().translate(_NONZERO_DIGITS_TO_ONE)
        if shape not in self._observed_shapes:
            candidates = parse_amount_candidates(text, is_numeric_cell=isinstance(text, NumericCell))
            if not candidates:
                return False
            self._decimal_constraints.add_cell(Cell(row_number, column_index, text), candidates)
            self._observed_shapes.add(shape)
        return True

    def observe_total(self, row_number: int, column_index: int, text: str) -> bool:
        """Like `observe_amount`, but `text` may also be a revised amount."""
        return self.observe_amount(row_number, column_index, text) or all(
            self.observe_amount(row_number, column_index, part) for part in split_revised_amount(text)
        )

    def observe_event(self, row_number: int, column_index: int, text: str) -> bool:
        """Like `observe_date`, but `text` may also be yes or no."""
        return text.lower() in _FLAG_LABELS or self.observe_date(row_number, column_index, text)

    def observe_date(self, row_number: int, column_index: int, text: str) -> bool:
        """Record which date orders fit `text`. Return False if it is not a date."""
        shape = _TIME_OF_DAY.sub("@", text)
        if shape not in self._observed_shapes:
            candidates = parse_date_candidates(text, self._mapping.zone, self._mapping.date_order)
            if not candidates:
                return False
            if UNAMBIGUOUS not in candidates:
                constraints = self._dotted_date_constraints if _is_dotted(text) else self._slashed_date_constraints
                constraints.add_cell(Cell(row_number, column_index, text), candidates)
            self._observed_shapes.add(shape)
        return True

    def resolve_formats(self) -> None:
        """Choose the decimal mark and the date orders. Raise `AmbiguousCellError` if a cell stays ambiguous."""
        self.decimal_mark = self.decimal_mark or self._decimal_constraints.resolve_format(_DECIMAL_MARK_HINT)
        # Locales that write dates with dots put the day first, so assume that unless a cell contradicts it.
        if frozenset({"MDY"}) in self._dotted_date_constraints.valid_format_sets:
            self._dotted_date_order = self._dotted_date_constraints.resolve_format(_DATE_ORDER_HINT)
        else:
            self._dotted_date_order = "DMY"
        self._slashed_date_order = self._slashed_date_constraints.resolve_format(_DATE_ORDER_HINT)

    def parse_amount(self, text: str) -> Decimal | None:
        return parse_amount(text, self.decimal_mark, is_numeric_cell=isinstance(text, NumericCell)) if text else None

    def parse_total(self, text: str) -> Decimal | None:
        """Return the amount in `text`, or the original one if it is a revised amount."""
        amount = self.parse_amount(text)
        return self.parse_amount(split_revised_amount(text)[0]) if amount is None else amount

    def parse_revised_amount(self, text: str) -> RevisedAmount | None:
        amounts = [amount for amount in map(self.parse_amount, split_revised_amount(text)) if amount is not None]
        return RevisedAmount(*amounts) if len(amounts) == 2 and amounts[0] >= amounts[1] else None

    def has_occurred(self, text: str) -> bool:
        """Return True if `text`, the cell of an event such as shipping, is yes or a date that is not in the future."""
        timestamp = self.parse_date(text)
        return timestamp <= datetime.now(UTC) if timestamp else text.lower() in YES_LABELS

    def parse_date(self, text: str) -> datetime | None:
        candidates = parse_date_candidates(text, self._mapping.zone, self._mapping.date_order) if text else {}
        if len(set(candidates.values())) == 1:
            timestamp = next(iter(candidates.values()))
            return timestamp if timestamp.year > 1970 else None  # Programs export a missing date as their epoch.
        date_order = self._dotted_date_order if _is_dotted(text) else self._slashed_date_order
        return candidates.get(date_order or "")


def split_revised_amount(text: str) -> tuple[str, ...]:
    """Split `£57.39 £33.39`, WooCommerce's total before and after refunds. Return any other `text` whole."""
    for space in re.finditer(r"\s", text[:_MAX_REVISED_AMOUNT_LENGTH]):
        original, current = text[: space.start()], text[space.end() :]
        if (currency := extract_currency(original)) and currency == extract_currency(current):
            return original, current
    return (text,)


def _is_dotted(date_text: str) -> bool:
    return "/" not in date_text and "-" not in date_text.partition(":")[0]
