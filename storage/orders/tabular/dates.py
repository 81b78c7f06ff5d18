"""Parses the date and time formats that people and spreadsheets write."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from graph.text.months import get_month_number

UNAMBIGUOUS = ""  # The key of a candidate that does not depend on the order of day, month and year.

_UTC_OFFSET_HOURS = {
    "z": 0,
    "utc": 0,
    "gmt": 0,
    "msk": 3,
    "мск": 3,
    "cet": 1,
    "cest": 2,
    "est": -5,
    "edt": -4,
    "pst": -8,
    "pdt": -7,
}

_WEEKDAY_PATTERN = r"(?:(?:mon|tue|wed|thu|fri|sat|sun|пн|пон|вт|ср|чт|чет|пт|пят|сб|суб|вс|вос)[a-zа-я]*[.,]* )?"
_DATE_PATTERN = (
    r"(?P<first>\d{1,4})(?P<separator>[./-]) ?(?P<middle>\d\d?)(?P=separator) ?(?P<last>\d{4}|\d\d?)"
    r"|(?:(?P<day>\d\d?)(?:st|nd|rd|th)?[ ./-]*(?:of )?(?P<month>[a-zäа-я]{3,9})"
    r"|(?P<leading_month>[a-zа-я]{3,9})[ ./-]*(?P<trailing_day>\d\d?)(?:st|nd|rd|th)?)[ .,/-]+(?P<year>\d{4}|\d\d)"
)
_TIME_PATTERN = (
    r"(?:[ ,t]+(?:at |в )?(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,]\d+)?)? ?"
    rf"(?:(?P<meridiem>[ap])\.?m\.?)? ?(?P<zone>{'|'.join(_UTC_OFFSET_HOURS)})? ?"
    r"(?:(?P<offset_hours>[+-]\d\d?):?(?P<offset_minutes>\d\d)?)?)?"
)
_DATETIME = re.compile(rf"{_WEEKDAY_PATTERN}(?:{_DATE_PATTERN})(?: ?г(?:ода|\.)?)?{_TIME_PATTERN}")
_ISO_PREFIX = re.compile(r"(?:19|20)\d\d(?:-\d\d-|\d{4}(?:T|$))")
_TIME_RANGE = re.compile(r"( \d\d?:\d\d) ?[-–] ?\d\d?:\d\d$")  # In `10:00-14:00`, `-14:00` is not a UTC offset.
_SERIAL_DATE = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")
_UNIX_TIMESTAMP = re.compile(r"[12]\d{9}(?:\d{3})?")


def parse_date_candidates(text: str, zone: tzinfo, date_order: str | None = None) -> dict[str, datetime]:
    """Return the value of `text` under each date order ("DMY", "MDY", "YMD") that is valid for it.

    If `date_order` is given, only that order is tried. A format that needs no order has the key UNAMBIGUOUS.
    `zone` applies unless `text` has its own.
    """
    text = _TIME_RANGE.sub(r"\1", text)
    try:
        if _ISO_PREFIX.match(text) and (timestamp := _parse_iso_datetime(text)):
            return {UNAMBIGUOUS: timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=zone)}
        if _SERIAL_DATE.fullmatch(text):  # A date cell without its format counts days since the spreadsheet epoch.
            seconds = round(float(text.replace(",", ".")) * 86_400)
            return {UNAMBIGUOUS: datetime(1899, 12, 30, tzinfo=zone) + timedelta(seconds=seconds)}
        if _UNIX_TIMESTAMP.fullmatch(text):
            return {UNAMBIGUOUS: datetime.fromtimestamp(int(text[:10]), UTC)}
        match = _DATETIME.fullmatch(" ".join(text.lower().split()))
        return _build_candidates(match, zone, date_order) if match else {}
    except ValueError:
        return {}


def _parse_iso_datetime(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _build_candidates(match: re.Match[str], default_zone: tzinfo, date_order: str | None) -> dict[str, datetime]:
    hour, minute, second = (int(part or 0) for part in match.group("hour", "minute", "second"))
    if match["meridiem"] and hour <= 12:
        hour = hour % 12 + (12 if match["meridiem"] == "p" else 0)
    zone = _parse_zone(match) or default_zone

    candidates = {}
    for order, (year_text, month_text, day_text) in _split_date_parts(match, date_order).items():
        year = int(year_text)
        if len(year_text) == 2:
            year += 1900 if year_text >= "70" else 2000
        try:
            timestamp = datetime(year, int(month_text), int(day_text), hour, minute, second, tzinfo=zone)
        except ValueError:
            continue
        if 1900 < year < 2200:
            candidates[order] = timestamp
    return candidates


def _split_date_parts(match: re.Match[str], date_order: str | None) -> dict[str, tuple[str, str, str]]:
    """Return (year, month, day) for each date order that should be tried."""
    first, middle, last = match.group("first", "middle", "last")
    if not first:
        month = get_month_number(match["month"] or match["leading_month"])
        return {UNAMBIGUOUS: (match["year"], str(month), match["day"] or match["trailing_day"])} if month else {}
    if len(first) == 4:
        return {UNAMBIGUOUS: (first, middle, last)}
    parts_by_order = {"DMY": (last, middle, first), "MDY": (last, first, middle), "YMD": (first, middle, last)}
    if date_order:
        return {date_order: parts_by_order[date_order]}
    if match["separator"] != "-":
        del parts_by_order["YMD"]
    return parts_by_order


def _parse_zone(match: re.Match[str]) -> tzinfo | None:
    if hours := match["offset_hours"]:
        sign = hours[0]
        return timezone(timedelta(hours=int(hours), minutes=int(sign + (match["offset_minutes"] or "0"))))
    if match["zone"]:
        return timezone(timedelta(hours=_UTC_OFFSET_HOURS[match["zone"]]))
    return None
