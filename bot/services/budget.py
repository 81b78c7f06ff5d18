"""Enforces the daily model budget and each customer's limits. Beyond either, the bot continues without models."""

from collections.abc import Sequence

from bot.core.messaging import notify_admins_daily
from bot.core.unit_of_work import UnitOfWork
from graph.domain.durations import DAY, HOUR
from graph.trace import EMBEDDING_PURPOSE, ModelCall
from storage.repositories import ledger, spend

MAX_CALLS_PER_CUSTOMER = 60  # in one CALL_COUNT_WINDOW
CALL_COUNT_WINDOW = HOUR
MAX_CUSTOMER_BUDGET_SHARE = 0.2  # of the daily budget, for one customer in 24 hours


def check_daily_budget(unit_of_work: UnitOfWork) -> bool:
    """Return True if today's spend is below DAILY_BUDGET_USD. Otherwise notify the admins, once a day."""
    budget = unit_of_work.dependencies.settings.daily_budget_usd
    if spend.get_daily_spend(unit_of_work.transaction, unit_of_work.today) < budget:
        return True
    notify_admins_daily(unit_of_work, "budget", unit_of_work.desk_translator("alerts.budget", budget=f"{budget:g}"))
    return False


def can_use_models(unit_of_work: UnitOfWork) -> bool:
    """Return True if models are configured, and neither the budget nor the customer's limits are exhausted."""
    if unit_of_work.dependencies.models.triage_model is None:
        return False
    call_count = unit_of_work.conversation.customer.model_call_count
    if call_count >= MAX_CALLS_PER_CUSTOMER and not _is_call_window_expired(unit_of_work):
        return False
    return check_daily_budget(unit_of_work) and not _is_customer_share_spent(unit_of_work)


def record_model_spend(unit_of_work: UnitOfWork, calls: Sequence[ModelCall]) -> None:
    """Add the cost of `calls` to today's spend."""
    models = unit_of_work.dependencies.models
    if calls:
        costs = [(call.model, models.get_call_cost(call)) for call in calls]
        spend.record_spend(unit_of_work.transaction, unit_of_work.today, costs)


def charge_customer(unit_of_work: UnitOfWork, calls: Sequence[ModelCall]) -> None:
    """Count `calls` against both the daily budget and the customer's call limit."""
    record_model_spend(unit_of_work, calls)
    if not calls:
        return
    customer = unit_of_work.conversation.customer
    if _is_call_window_expired(unit_of_work):
        customer.model_call_count = 0
        customer.model_calls_since = unit_of_work.now
    customer.model_call_count += sum(call.purpose != EMBEDDING_PURPOSE for call in calls)


def _is_call_window_expired(unit_of_work: UnitOfWork) -> bool:
    return unit_of_work.now - unit_of_work.conversation.customer.model_calls_since > CALL_COUNT_WINDOW


def _is_customer_share_spent(unit_of_work: UnitOfWork) -> bool:
    """Return True if the customer's last 24 hours cost MAX_CUSTOMER_BUDGET_SHARE of the budget or more.

    The call limit alone would let long messages, sent every hour, spend the whole budget.
    """
    start_time = unit_of_work.now - DAY
    if unit_of_work.conversation.customer.model_calls_since <= start_time - CALL_COUNT_WINDOW:
        return False  # no calls since start_time, so the query is unnecessary
    max_cost = unit_of_work.dependencies.settings.daily_budget_usd * MAX_CUSTOMER_BUDGET_SHARE
    return ledger.get_customer_cost(unit_of_work.transaction, unit_of_work.partition_id, start_time) >= max_cost
