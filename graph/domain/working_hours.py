"""Parses the operators' working hours and finds the next opening time."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import NamedTuple, Self

# Name prefixes, indexed like `datetime.weekday()`.
_WEEKDAY_PATTERNS = ("mon|пн|пон", "tue|вт", "wed|ср", "thu|чт|чет", "fri|пт|пят", "sat|сб|суб", "sun|вс|вос")
_EVERY_DAY_PATTERN = re.compile(r"daily|every ?day|ежедневно|каждый день")
_TIME_PATTERN = r"(\d{1,2})(?:[:.](\d\d))?"
_SHIFT_PATTERN = re.compile(rf"([^\d]*){_TIME_PATTERN}\s*-\s*{_TIME_PATTERN}[\s,;]*")
_FORMAT_HINT = "write it like `Mon-Fri 09:00-18:00, Sat 10:00-16:00`"


class Shift(NamedTuple):
    """`start` and `end` are offsets from midnight of `weekday`. An overnight shift ends after 24 hours."""

    weekday: int
    start: timedelta
    end: timedelta


@dataclass(frozen=True)
class WorkingHours:
    shifts: tuple[Shift, ...]

    @classmethod
    def parse_schedule(cls, text: str) -> Self:
        """Parse `text` such as `Mon-Fri 09:00-18:00, Sat 10:00-16:00`. Raise ValueError if it is malformed."""
        text = _EVERY_DAY_PATTERN.sub("mon-sun", re.sub("[–—]| to ", "-", text.lower()))
        matches = _SHIFT_PATTERN.findall(text)
        if not matches or _SHIFT_PATTERN.sub("", text).strip():
            raise ValueError(_FORMAT_HINT)
        shifts = []
        weekdays = list(range(7))
        for day_names, start_hour, start_minute, end_hour, end_minute in matches:
            weekdays = _parse_weekdays(day_names) or weekdays  # `Mon 9-13, 14-18` is one day with a break
            start, end = _parse_time(start_hour, start_minute), _parse_time(end_hour, end_minute)
            if end <= start:
                end += timedelta(days=1)
            shifts += [Shift(weekday, start, end) for weekday in weekdays]
        return cls(tuple(shifts))

    def get_next_opening(self, now: datetime) -> datetime:
        """Return the start of the next shift, or `now` during a shift. `now` must be in the shop's time zone."""
        midnights = [datetime.combine(now.date() + timedelta(days), time(), now.tzinfo) for days in range(-1, 8)]
        return min(
            max(midnight + shift.start, now)
            for midnight in midnights
            for shift in self.shifts
            if shift.weekday == midnight.weekday() and now < midnight + shift.end
        )


def _parse_time(hour: str, minute: str) -> timedelta:
    since_midnight = timedelta(hours=int(hour), minutes=int(minute or 0))
    if since_midnight > timedelta(days=1) or int(minute or 0) > 59:
        raise ValueError(f"{hour}:{minute or '00'} is not a time; {_FORMAT_HINT}")
    return since_midnight


def _parse_weekdays(day_names: str) -> list[int]:
    """Expand the names and ranges in `day_names`. A range may wrap around the week, as `sat-mon` does."""
    weekdays: list[int] = []
    for first_name, last_name in re.findall(r"(\w+)(?:\s*-\s*(\w+))?", day_names):
        start, end = _parse_weekday(first_name), _parse_weekday(last_name or first_name)
        weekdays += [(start + offset) % 7 for offset in range((end - start) % 7 + 1)]
    return weekdays


def _parse_weekday(name: str) -> int:
    for weekday, pattern in enumerate(_WEEKDAY_PATTERNS):
        if re.match(pattern, name):
            return weekday
    raise ValueError(f"`{name}` is not a day; {_FORMAT_HINT}")
