"""The cost of model calls, by day and model."""

from datetime import date

from sqlalchemy import bindparam, func, select, text

from storage.db.database import Transaction
from storage.db.prepared import PreparedStatement
from storage.schema import Spend

_SELECT_DAILY_COST = PreparedStatement(select(func.sum(Spend.cost_usd)).where(Spend.day == bindparam("day")))
_ADD_CALL = PreparedStatement(
    text(
        "INSERT INTO spend (day, model, call_count, cost_usd) VALUES (:day, :model, 1, :cost_usd) "
        "ON CONFLICT (day, model) DO UPDATE "
        "SET call_count = spend.call_count + 1, cost_usd = spend.cost_usd + excluded.cost_usd"
    )
)


def record_spend(transaction: Transaction, day: date, call_costs: list[tuple[str, float]]) -> None:
    """Add `call_costs`, a model name and a cost in US dollars for each call, to the totals of `day`."""
    # Sorted, so that concurrent workers lock the rows in the same order and cannot deadlock.
    for model, cost_usd in sorted(call_costs):
        _ADD_CALL.execute(transaction, day=day.isoformat(), model=model, cost_usd=cost_usd)


def get_daily_spend(transaction: Transaction, day: date) -> float:
    """Return the cost in US dollars of all model calls on `day`."""
    [(cost_usd,)] = _SELECT_DAILY_COST.execute(transaction, day=day.isoformat())
    return cost_usd or 0.0
