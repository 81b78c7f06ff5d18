"""A ticket's status transitions and timer rules. The status names the party that must act next."""

from collections.abc import Callable
from typing import Literal, Protocol

from graph.domain.durations import DAY, HOUR, MINUTE

TicketStatus = Literal["bot", "customer", "reviewer", "operator", "closed"]
TicketEvent = Literal[
    "customer_wrote",
    "bot_replied",
    "review_needed",
    "operator_needed",
    "review_ended",
    "released",
    "closed",
]

# In these statuses operators are responsible for the ticket. The bot still answers until one of them takes it over.
HANDED_OFF_STATUSES: tuple[TicketStatus, ...] = ("reviewer", "operator")

TRANSITIONS: dict[TicketEvent, dict[TicketStatus, TicketStatus]] = {
    "customer_wrote": {"customer": "bot"},
    "bot_replied": {"bot": "customer"},
    "review_needed": {"bot": "reviewer", "customer": "reviewer", "operator": "reviewer"},
    "operator_needed": {"bot": "operator", "customer": "operator"},
    "review_ended": {"reviewer": "operator"},
    "released": {"reviewer": "customer", "operator": "customer"},  # operators have nothing more to do for now
    "closed": {"bot": "closed", "customer": "closed", "reviewer": "closed", "operator": "closed"},
}

# Each delay counts from the previous reminder, and the last one repeats.
REMINDER_DELAYS = (15 * MINUTE, HOUR, 4 * HOUR)
ANSWERED_CLOSE_DELAY = DAY
HANDED_OFF_CLOSE_DELAY = 2 * DAY
CLARIFICATION_CLOSE_DELAY = 7 * DAY
PARCEL_TIMEOUT = 30 * DAY  # after it, a return that waits for its parcel is back in the queue


class TicketTimes(Protocol):
    """The fields of a ticket that its timer depends on. Times are seconds since the epoch."""

    @property
    def status(self) -> TicketStatus: ...
    @property
    def awaits_clarification(self) -> bool: ...
    @property
    def active_at(self) -> float: ...
    @property
    def waiting_since(self) -> float | None: ...
    @property
    def reminder_count(self) -> int: ...
    @property
    def reminded_at(self) -> float: ...


def get_next_status(status: TicketStatus, event: TicketEvent) -> TicketStatus:
    """Return the status after `event`. A pair that TRANSITIONS does not list leaves `status` unchanged."""
    return TRANSITIONS[event].get(status, status)


def get_due_time(ticket: TicketTimes, get_next_opening: Callable[[float], float]) -> float | None:
    """Return when `ticket` is due for a reminder or for automatic closing, or None if it has no timer.

    `get_next_opening` maps a time to the first time at or after it that is within working hours.
    """
    if ticket.status == "customer":
        return ticket.active_at + (CLARIFICATION_CLOSE_DELAY if ticket.awaits_clarification else ANSWERED_CLOSE_DELAY)
    if ticket.status not in HANDED_OFF_STATUSES:
        return None
    if ticket.waiting_since is None:
        return ticket.active_at + HANDED_OFF_CLOSE_DELAY
    delay = REMINDER_DELAYS[min(ticket.reminder_count, len(REMINDER_DELAYS) - 1)]
    start_time = ticket.reminded_at if ticket.reminder_count else ticket.waiting_since
    return get_next_opening(get_next_opening(start_time) + delay)
