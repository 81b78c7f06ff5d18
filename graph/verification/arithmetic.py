"""Parses and evaluates the operations that a draft may declare, on dates and on numbers with units."""

import calendar
import math
import re
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import reduce
from typing import NamedTuple

from graph.text.amounts import parse_prose_number
from graph.text.currencies import CURRENCY_PATTERNS
from graph.verification.calculation import Operation
from graph.verification.quantities import get_base_unit
from graph.verification.vocabulary import find_units, get_vocabulary

MAX_PERIOD_DAYS = 36_500
_CENT = Decimal("0.01")
_ISO_DATE = re.compile(r"(?:[A-Za-z]+,? )?(\d{4}-\d\d-\d\d)(?:[T ][\d:+Z-]+)?")  # a weekday and a time are ignored
_QUANTITY = re.compile(
    r"(?P<sign>-?)(?P<prefix>[^\d-]{0,5})(?P<digits>\d(?:[\d.,]|\s(?=\d)){0,17})(?P<suffix>\D{0,30})"
)
_DAYS_BY_UNIT = {"hour": Decimal(1) / 24, "day": Decimal(1), "week": Decimal(7)}
_MONTHS_BY_UNIT = {"month": 1, "year": 12}


class Quantity(NamedTuple):
    number: Decimal
    unit: str = ""  # a unit of the vocabulary; empty for a count and for a unit that the vocabulary lacks


Value = date | Quantity


def parse_value(text: str) -> Value:
    """Parse an ISO date or a number with an optional unit. Raise `ValueError` if `text` is neither."""
    text = text.strip()
    if match := _ISO_DATE.fullmatch(text):
        return date.fromisoformat(match[1])
    if not (match := _QUANTITY.fullmatch(text)):
        raise ValueError(f"“{text}” is neither a YYYY-MM-DD date nor a number with a unit")
    labels = (label.strip(" .-").replace("_", " ") for label in match.group("prefix", "suffix"))
    units = [unit for label in labels for unit in find_units(label, get_vocabulary("en")) if unit != "piece"]
    number = parse_prose_number(match["digits"])
    return Quantity(-number if match["sign"] else number, units[0] if units else "")


def format_value(value: Value) -> str:
    """Return `value` in the form that `parse_value` accepts."""
    if isinstance(value, date):
        return value.isoformat()
    number = f"{value.number:f}".removesuffix(".00")
    label = {"workday": "business day", "percent": "%"}.get(value.unit, value.unit)
    is_plural = value.number != 1 and value.unit in (*_DAYS_BY_UNIT, *_MONTHS_BY_UNIT, "workday", "minute")
    return f"{number} {label}{'s' if is_plural else ''}".strip()


def evaluate_operation(operation: Operation, operands: Sequence[Value]) -> Value | str:
    """Return the result of `operation`; a number is rounded to two decimal places, and a comparison is a sign.

    Raise `ValueError` if `operation` is not defined for `operands`.
    """
    quantities = [operand for operand in operands if isinstance(operand, Quantity)]
    match operation, operands:
        case "add", [Quantity() as period, date() as day]:
            return _shift_date(day, period)
        case "add" | "subtract", [date() as day, _, *_] if len(quantities) == len(operands) - 1:
            return reduce(_shift_date, _apply_sign(quantities, operation), day)
        case "add" | "subtract", [Quantity() as first, _, *_] if len(quantities) == len(operands):
            return _round_quantity(reduce(_add_quantity, _apply_sign(quantities[1:], operation), first))
        case "multiply", [_, _, *_] if len(quantities) == len(operands):
            return _round_quantity(_multiply_quantities(quantities))
        case "divide", [Quantity() as dividend, Quantity() as divisor] if divisor.number:
            unit = "" if dividend.unit == divisor.unit else dividend.unit
            return _round_quantity(Quantity(dividend.number / divisor.number, unit))
        case "days_between" | "subtract", [date() as start, date() as end]:
            return Quantity(Decimal(abs((end - start).days)), "day")
        case "business_days_between", [date() as start, date() as end]:
            return Quantity(Decimal(_count_business_days(min(start, end), max(start, end))), "workday")
        case "compare", [left, right]:
            return compare_values(left, right)
    raise ValueError(f"{operation} is not defined for these operands")


def compare_values(left: Value, right: Value) -> str:
    """Return "<", "=" or ">". Raise `ValueError` if `left` and `right` have incompatible types or units."""
    if isinstance(left, date) and isinstance(right, date):
        difference = Decimal((left - right).days)
    elif isinstance(left, Quantity) and isinstance(right, Quantity):
        difference = left.number - _convert_number(right, left.unit)
    else:
        raise ValueError("a date cannot be compared with a number")
    return "<" if difference < 0 else ">" if difference > 0 else "="


def _apply_sign(quantities: Sequence[Quantity], operation: Operation) -> list[Quantity]:
    return [Quantity(-number if operation == "subtract" else number, unit) for number, unit in quantities]


def _round_quantity(quantity: Quantity) -> Quantity:
    return Quantity(quantity.number.quantize(_CENT, ROUND_HALF_UP), quantity.unit)


def _convert_number(quantity: Quantity, unit: str) -> Decimal:
    """Return the number of `quantity` in `unit`. A number without a unit is compatible with every unit."""
    if not (unit and quantity.unit):
        return quantity.number
    (source_base, source_factor), (target_base, target_factor) = get_base_unit(quantity.unit), get_base_unit(unit)
    if source_base != target_base:
        raise ValueError(f"“{format_value(quantity)}” has a different unit than the other operands")
    return quantity.number * source_factor / target_factor


def _add_quantity(total: Quantity, term: Quantity) -> Quantity:
    if term.unit == "percent" and total.unit != "percent":  # a discount or a surcharge
        return Quantity(total.number * (1 + term.number / 100), total.unit)
    return Quantity(total.number + _convert_number(term, total.unit), total.unit or term.unit)


def _multiply_quantities(factors: Sequence[Quantity]) -> Quantity:
    """Return the product. It takes the currency if a factor has one, since "2 kg" times "5 USD" is a price per unit."""
    units = [unit for _, unit in factors if unit not in ("", "percent")]
    product = math.prod((number / 100 if unit == "percent" else number for number, unit in factors), start=Decimal(1))
    return Quantity(product, max(units, key=lambda unit: unit in CURRENCY_PATTERNS, default=""))


def _shift_date(day: date, period: Quantity) -> date:
    """Return `day` moved by `period`. A day that the target month lacks becomes that month's last day."""
    count = round(period.number * (_DAYS_BY_UNIT | _MONTHS_BY_UNIT).get(period.unit, Decimal(1)), 6)
    if count % 1 == 0 and abs(count) <= MAX_PERIOD_DAYS:
        if period.unit in _DAYS_BY_UNIT:
            return day + timedelta(int(count))
        if period.unit == "workday":
            return _add_business_days(day, int(count))
        if period.unit in _MONTHS_BY_UNIT:
            year, month_index = divmod(day.year * 12 + day.month - 1 + int(count), 12)
            return date(year, month_index + 1, min(day.day, calendar.monthrange(year, month_index + 1)[1]))
    raise ValueError(f"“{format_value(period)}” is not a period of whole days, business days, months or years")


def _add_business_days(day: date, count: int) -> date:
    step = timedelta(1 if count > 0 else -1)
    for _ in range(abs(count)):
        day += step
        while day.weekday() >= calendar.SATURDAY:
            day += step
    return day


def _count_business_days(start: date, end: date) -> int:
    """Count the days from Monday to Friday after `start`, up to and including `end`."""
    week_count, day_count = divmod((end - start).days, 7)
    weekdays = ((start.weekday() + offset) % 7 for offset in range(1, day_count + 1))
    return 5 * week_count + sum(weekday < calendar.SATURDAY for weekday in weekdays)
