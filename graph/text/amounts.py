"""Parses amounts and quantities written in digits: in spreadsheet cells, in operators' input and in prose."""

import re
from decimal import Decimal

from graph.text.currencies import CURRENCY_CODE_BY_LABEL, get_currency_code
from graph.text.patterns import normalize_text

_DECIMAL_MARKS = (".", ",")
_OTHER_MARK = {".": ",", ",": "."}
_CENT = Decimal("0.01")
_MAX_TYPED_AMOUNT = 10**12

_SIMPLE_NUMBER = re.compile(r"[0-9]{1,15}(?:\.[0-9]{1,2})?")
# Only units that cannot change the value are accepted: `5k` and `от 500` are not amounts.
_UNIT_LABELS = (*CURRENCY_CODE_BY_LABEL, "¥", "kr", "шт", "pcs", "pc", "x", "×")
_UNIT = "|".join(map(re.escape, sorted(_UNIT_LABELS, key=len, reverse=True)))
_AMOUNT = re.compile(
    rf"(?P<outer_sign>[-−(+]?)\s*(?P<unit_before>{_UNIT})?(?:(?<=[а-я])\.|\.\s)?\s*(?P<inner_sign>[-−]?)"
    r"(?P<digits>[.,]?[0-9][0-9\s.,'’]{0,30}?)(?:(?<=[.,])[-–]{1,2})?"
    rf"(?P<exponent>e[+-]?[0-9]{{1,2}})?\s*(?:(?P<unit_after>{_UNIT})\.?)?\)?",
    re.IGNORECASE,
)
_ACCOUNTING_ZERO = re.compile(rf"(?:{_UNIT})\.?\s*-|-\s*(?:{_UNIT})\.?", re.IGNORECASE)  # `$ -`
_INTEGER_PART = re.compile(r"[0-9]*|[1-9][0-9]{0,2}(?:(?:[ .,][0-9]{3})+|(?:,[0-9]{2})+,[0-9]{3})")
_AMBIGUOUS_DIGITS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")  # `1,234`


def parse_amount_candidates(text: str, *, is_numeric_cell: bool = False) -> dict[str, Decimal]:
    """Return the value of `text` under each decimal mark that is valid for it: two for `1,234`, none for `soon`.

    `is_numeric_cell` means that `text` was stored as a number, so its point is a decimal point in any locale.
    """
    if not is_numeric_cell and _SIMPLE_NUMBER.fullmatch(text):
        return dict.fromkeys((".",) if "." in text else _DECIMAL_MARKS, Decimal(text))
    match = _AMOUNT.fullmatch(text)
    if not match:
        return dict.fromkeys(_DECIMAL_MARKS, Decimal(0)) if _ACCOUNTING_ZERO.fullmatch(text) else {}
    if is_numeric_cell:
        return dict.fromkeys(_DECIMAL_MARKS, Decimal(text))

    digits = re.sub(r"[\s'’]", " ", match["digits"])
    sign = "-" if match["inner_sign"] or match["outer_sign"] not in ("", "+") else ""
    candidates = {}
    for decimal_mark in _DECIMAL_MARKS:
        integer_part, _, fraction = digits.partition(decimal_mark)
        if _INTEGER_PART.fullmatch(integer_part) and (fraction.isdigit() or not fraction):
            candidates[decimal_mark] = _build_decimal(integer_part, fraction, sign, match["exponent"] or "")
    if _AMBIGUOUS_DIGITS.fullmatch(digits):
        separator = digits[-4]
        if match["exponent"]:  # scientific notation has no thousands separator
            del candidates[_OTHER_MARK[separator]]
        elif extract_currency(text):  # no currency in the table has three decimal places
            del candidates[separator]
    return candidates


def parse_amount(text: str, decimal_mark: str | None, *, is_numeric_cell: bool = False) -> Decimal | None:
    """Return the value of `text`, or None if it has none. `decimal_mark` applies only if `text` is ambiguous."""
    candidates = parse_amount_candidates(text, is_numeric_cell=is_numeric_cell)
    if len(set(candidates.values())) == 1:
        return next(iter(candidates.values()))
    return candidates.get(decimal_mark or "")


def parse_typed_amount(text: str) -> Decimal | None:
    """Return the amount of money in `text` with two decimal places, or None unless `text` is nothing but an amount.

    The result may be paid, so a sign, an exponent, a unit that is not a currency or a fraction of a cent is rejected.
    """
    text = normalize_text(text).strip().removesuffix(".")
    match = _AMOUNT.fullmatch(text)
    if not match or match["exponent"] or re.search(r"[-–+()]|^\.", text):
        return None
    if match["digits"].startswith(_DECIMAL_MARKS) or match["digits"].endswith(_DECIMAL_MARKS):
        return None
    if not all(get_currency_code(unit) for unit in match.group("unit_before", "unit_after") if unit):
        return None
    # Of the two candidates for `1.500`, this keeps 1500.
    for amount in parse_amount_candidates(text).values():
        decimal_places = -int(amount.as_tuple().exponent)
        if decimal_places <= 2 and amount < _MAX_TYPED_AMOUNT:
            return amount.quantize(_CENT)
    return None


def parse_prose_number(digits: str) -> Decimal:
    """Return the value of `digits`, a number matched in a sentence, where no column or setting gives the decimal mark.

    The last point or comma is the decimal mark, unless three digits follow it and the integer part is not zero.
    """
    match = re.fullmatch(r"(.*)[.,](\d*)", re.sub(r"[ '’]", "", digits))
    if match and (len(match[2]) != 3 or match[1] == "0"):
        return _build_decimal(match[1], match[2])
    return _build_decimal(digits, "")


def extract_currency(text: str) -> str | None:
    """Return the `get_currency_code` result for the label beside the amount in `text`, or None if there is none."""
    match = _AMOUNT.fullmatch(text)
    return get_currency_code(match["unit_after"] or match["unit_before"] or "") if match else None


def _build_decimal(integer_part: str, fraction: str, sign: str = "", exponent: str = "") -> Decimal:
    """Combine the parts into a fixed-point Decimal, dropping the group separators in `integer_part`."""
    integer_digits = re.sub(r"\D", "", integer_part)
    return Decimal(format(Decimal(f"{sign}{integer_digits}.{fraction}{exponent}"), "f"))
