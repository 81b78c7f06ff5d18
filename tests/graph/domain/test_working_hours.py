from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from graph.domain.working_hours import WorkingHours


def parse_berlin_time(text):
    return datetime.fromisoformat(f"2027-{text}").replace(tzinfo=ZoneInfo("Europe/Berlin"))


@pytest.mark.parametrize(
    ("hours", "now", "expected_opening"),  # 4 January 2027 is a Monday
    [
        ("Mon-Fri 09:00-18:00", "01-04 08:59", "01-04 09:00"),
        ("Mon-Fri 09:00-18:00", "01-04 17:59", "01-04 17:59"),
        ("Mon-Fri 09:00-18:00", "01-04 18:00", "01-05 09:00"),
        ("Mon-Fri 09:00-18:00, Sat 10:00-16:00", "01-08 19:00", "01-09 10:00"),
        ("Monday to Friday: 9.30 – 18", "01-09 12:00", "01-11 09:30"),
        ("пн–пт 9-13, 14-18; сб 10-16", "01-05 13:30", "01-05 14:00"),
        ("Понедельник, среда 9-18", "01-05 10:00", "01-06 09:00"),
        ("ежедневно 10-21", "01-10 08:00", "01-10 10:00"),
        ("10-21", "01-10 22:00", "01-11 10:00"),
        ("Fri-Mon 10-12", "01-05 11:00", "01-08 10:00"),
        ("Sun 22:00-06:00", "01-04 05:00", "01-04 05:00"),
        ("Mon 9-10", "01-04 10:00", "01-11 09:00"),
        ("0-24", "01-04 23:59", "01-04 23:59"),
        ("Sun 09:00-18:00", "03-27 20:00", "03-28 09:00"),  # daylight saving time starts that night
    ],
)
def test_next_opening_is_first_working_time_at_or_after_now(hours, now, expected_opening):
    assert WorkingHours.parse_schedule(hours).get_next_opening(parse_berlin_time(now)) == parse_berlin_time(
        expected_opening
    )


@pytest.mark.parametrize("hours", ["", "always", "Mon-Fri", "Mon 9am-6pm", "Mon 9-25", "Mon 9:75-18", "Funday 9-18"])
def test_parse_with_invalid_hours_raises_error_with_example(hours):
    with pytest.raises(ValueError, match="write it like `Mon-Fri"):
        WorkingHours.parse_schedule(hours)
