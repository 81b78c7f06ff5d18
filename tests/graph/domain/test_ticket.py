from dataclasses import dataclass
from functools import reduce
from typing import get_args

import pytest

from graph.domain.durations import DAY, HOUR, MINUTE
from graph.domain.ticket import HANDED_OFF_STATUSES, TicketEvent, TicketStatus, get_due_time, get_next_status

STATUSES = get_args(TicketStatus)
OPEN_STATUSES = [status for status in STATUSES if status != "closed"]


@dataclass
class TicketStub:
    status: str
    awaits_clarification: bool = False
    active_at: float = 500
    waiting_since: float | None = None
    reminder_count: int = 0
    reminded_at: float = 0


def apply_events(status, *events):
    return reduce(get_next_status, events, status)


def get_opening_without_working_hours(timestamp):
    return timestamp


def get_opening_from_nine_to_eighteen(timestamp):
    day_index, time_of_day = divmod(timestamp, DAY)
    if time_of_day >= 18 * HOUR:
        return (day_index + 1) * DAY + 9 * HOUR
    return max(timestamp, day_index * DAY + 9 * HOUR)


def test_status_without_hand_off_alternates_between_bot_and_customer():
    assert apply_events("bot", "bot_replied") == "customer"
    assert apply_events("bot", "bot_replied", "customer_wrote") == "bot"


@pytest.mark.parametrize("event", get_args(TicketEvent))
@pytest.mark.parametrize("status", STATUSES)
def test_status_after_repeated_event_equals_status_after_one(status, event):
    assert apply_events(status, event, event) == apply_events(status, event)


@pytest.mark.parametrize("event", ["customer_wrote", "bot_replied", "operator_needed"])
@pytest.mark.parametrize("status", HANDED_OFF_STATUSES)
def test_handed_off_ticket_after_any_message_keeps_its_status(status, event):
    assert apply_events(status, event) == status


@pytest.mark.parametrize("status", ["bot", "customer"])
def test_bot_ticket_when_operator_is_needed_goes_to_operator(status):
    assert apply_events(status, "operator_needed") == "operator"


@pytest.mark.parametrize("status", OPEN_STATUSES)
def test_open_ticket_during_review_is_with_reviewer_and_then_with_operator(status):
    assert apply_events(status, "review_needed") == "reviewer"
    assert apply_events(status, "review_needed", "review_ended") == "operator"


def test_reviewed_ticket_after_release_is_answered_by_bot_again():
    assert apply_events("bot", "review_needed", "released") == "customer"
    assert apply_events("bot", "review_needed", "released", "customer_wrote") == "bot"


@pytest.mark.parametrize("status", ["bot", "customer", "operator"])
def test_ticket_not_in_review_ignores_end_of_review(status):
    assert apply_events(status, "review_ended") == status


@pytest.mark.parametrize("event", get_args(TicketEvent))
@pytest.mark.parametrize("status", OPEN_STATUSES)
def test_ticket_after_closing_never_reopens(status, event):
    assert apply_events(status, "closed", event) == "closed"


@pytest.mark.parametrize("status", ["bot", "closed"])
def test_due_time_during_turn_or_after_closing_is_none(status):
    assert get_due_time(TicketStub(status, waiting_since=100), get_opening_without_working_hours) is None


@pytest.mark.parametrize(
    ("ticket", "expected_delay"),
    [
        (TicketStub("customer"), DAY),
        (TicketStub("customer", awaits_clarification=True), 7 * DAY),
        (TicketStub("operator"), 2 * DAY),
        (TicketStub("reviewer"), 2 * DAY),
        (TicketStub("operator", awaits_clarification=True), 2 * DAY),
    ],
)
def test_due_time_of_idle_ticket_counts_from_last_activity_and_ignores_working_hours(ticket, expected_delay):
    assert get_due_time(ticket, get_opening_from_nine_to_eighteen) == ticket.active_at + expected_delay


@pytest.mark.parametrize("status", HANDED_OFF_STATUSES)
def test_first_reminder_is_due_15_minutes_after_waiting_began(status):
    ticket = TicketStub(status, waiting_since=100, reminded_at=50)
    assert get_due_time(ticket, get_opening_without_working_hours) == 100 + 15 * MINUTE


@pytest.mark.parametrize(("reminder_count", "expected_delay"), [(1, HOUR), (2, 4 * HOUR), (3, 4 * HOUR), (9, 4 * HOUR)])
def test_later_reminder_counts_from_previous_reminder(reminder_count, expected_delay):
    ticket = TicketStub("operator", waiting_since=100, reminder_count=reminder_count, reminded_at=9000)
    assert get_due_time(ticket, get_opening_without_working_hours) == 9000 + expected_delay


@pytest.mark.parametrize(
    ("waiting_since", "expected_time"),
    [
        (12 * HOUR, 12 * HOUR + 15 * MINUTE),
        (22 * HOUR, DAY + 9 * HOUR + 15 * MINUTE),  # the delay starts at the next opening
        (17 * HOUR + 50 * MINUTE, DAY + 9 * HOUR),  # the delay ends after closing time
    ],
)
def test_reminder_is_due_only_within_working_hours(waiting_since, expected_time):
    ticket = TicketStub("operator", waiting_since=waiting_since)
    assert get_due_time(ticket, get_opening_from_nine_to_eighteen) == expected_time
