"""Turns the stored due times of tickets into inbox events."""

from bot.core.events import TimerExpired
from bot.core.unit_of_work import UnitOfWork
from storage.repositories import tickets

TIMER_BATCH_SIZE = 200


def enqueue_due_timers(unit_of_work: UnitOfWork) -> None:
    """Enqueue TimerExpired for up to TIMER_BATCH_SIZE customers whose ticket is due."""
    for customer_id in tickets.claim_due_customers(unit_of_work.transaction, unit_of_work.now, TIMER_BATCH_SIZE):
        unit_of_work.enqueue_event(TimerExpired(), customer_id)
