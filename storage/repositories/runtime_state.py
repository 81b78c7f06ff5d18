"""Typed accessors for small values that all instances share and that survive a restart.

A setter that returns a bool returns True if it changed the value. Of several concurrent calls with the same value,
only one does. The names and the JSON keys are stored, so changing one needs a migration.
"""

import json
from datetime import date
from typing import Any

from sqlalchemy import bindparam, select

from graph.context import AutomationPolicy
from storage.db.database import Transaction
from storage.db.prepared import PreparedStatement
from storage.schema import RuntimeValue

_AUTOMATION_POLICY = "autonomy"
_DESK_PUBLIC = "desk_public"
_DESK_UNREACHABLE = "desk_unreachable"
_CURRENT_DESK_ID = "desk"
_MIGRATED_DESK_ID_PREFIX = "moved:"
_DAILY_RUN_PREFIX = "alerted:"
_LAST_DIGEST_DATE = "digest"
_REMINDER_REQUESTED = "reminder_requested"
_REMINDER_SENT_AT = "reminder_sent_at"
_DOCUMENT_PROBLEMS = "document_problems"
_ORDER_OUTAGE_STARTED_AT = "order_outage_started_at"
_ORDER_OUTAGE_REPORTED = "order_outage_reported"
_HEALTH_CHECKED_AT = "health_checked_at"
_BACKUP_RESTORED = "backup_restored"
_VACUUM_REQUESTED_AT = "unscrubbed"
_VACUUM_NOT_BEFORE = "scrub_after"

_SELECT_VALUE = PreparedStatement(select(RuntimeValue.value).where(RuntimeValue.name == bindparam("name")))


def get_automation_policy(transaction: Transaction) -> AutomationPolicy:
    fields = _get_value(transaction, _AUTOMATION_POLICY)
    if not fields:
        return AutomationPolicy()
    return AutomationPolicy(is_paused=fields["paused"], review_first_intents=frozenset(fields["review_first"]))


def set_automation_policy(transaction: Transaction, policy: AutomationPolicy) -> bool:
    fields = {"paused": policy.is_paused, "review_first": sorted(policy.review_first_intents)}
    return _set_value(transaction, _AUTOMATION_POLICY, fields)


def is_desk_public(transaction: Transaction) -> bool:
    return bool(_get_value(transaction, _DESK_PUBLIC))


def set_desk_public(transaction: Transaction, is_public: bool) -> bool:
    # False is stored as absent, so that setting it on a new installation is not a change.
    return _set_value(transaction, _DESK_PUBLIC, is_public or None)


def is_desk_unreachable(transaction: Transaction) -> bool:
    return bool(_get_value(transaction, _DESK_UNREACHABLE))


def set_desk_unreachable(transaction: Transaction, is_unreachable: bool) -> bool:
    return _set_value(transaction, _DESK_UNREACHABLE, is_unreachable or None)


def get_migrated_desk_id(transaction: Transaction, configured_id: int) -> int | None:
    """Return the id of the supergroup to which Telegram migrated the group `configured_id`, if it did."""
    chat_id: int | None = _get_value(transaction, f"{_MIGRATED_DESK_ID_PREFIX}{configured_id}")
    return chat_id


def set_migrated_desk_id(transaction: Transaction, configured_id: int, chat_id: int) -> bool:
    return _set_value(transaction, f"{_MIGRATED_DESK_ID_PREFIX}{configured_id}", chat_id)


def set_current_desk_id(transaction: Transaction, chat_id: int) -> bool:
    return _set_value(transaction, _CURRENT_DESK_ID, chat_id)


def claim_daily_run(transaction: Transaction, subject: str, day: date) -> bool:
    """Return True for the first call with `subject` on `day`."""
    return _set_value(transaction, f"{_DAILY_RUN_PREFIX}{subject}", day.isoformat())


def get_last_digest_date(transaction: Transaction) -> date | None:
    """Return the Monday of the latest weekly digest."""
    iso_date = _get_value(transaction, _LAST_DIGEST_DATE)
    return date.fromisoformat(iso_date) if iso_date else None


def set_last_digest_date(transaction: Transaction, monday: date) -> bool:
    return _set_value(transaction, _LAST_DIGEST_DATE, monday.isoformat())


def is_reminder_requested(transaction: Transaction) -> bool:
    """Return True if a ticket became due for a reminder after the latest reminder digest."""
    return bool(_get_value(transaction, _REMINDER_REQUESTED))


def set_reminder_requested(transaction: Transaction, is_requested: bool) -> bool:
    return _set_value(transaction, _REMINDER_REQUESTED, is_requested or None)


def get_reminder_sent_at(transaction: Transaction) -> float:
    return float(_get_value(transaction, _REMINDER_SENT_AT) or 0)


def set_reminder_sent_at(transaction: Transaction, timestamp: float) -> bool:
    return _set_value(transaction, _REMINDER_SENT_AT, timestamp)


def set_document_problems(transaction: Transaction, messages: list[str]) -> bool:
    return _set_value(transaction, _DOCUMENT_PROBLEMS, messages)


def get_order_outage_started_at(transaction: Transaction) -> float | None:
    """Return the time of the order source's first failed check since its last successful one."""
    timestamp: float | None = _get_value(transaction, _ORDER_OUTAGE_STARTED_AT)
    return timestamp


def set_order_outage_started_at(transaction: Transaction, timestamp: float | None) -> bool:
    return _set_value(transaction, _ORDER_OUTAGE_STARTED_AT, timestamp)


def set_order_outage_reported(transaction: Transaction, is_reported: bool) -> bool:
    return _set_value(transaction, _ORDER_OUTAGE_REPORTED, is_reported or None)


def record_health_check(transaction: Transaction, timestamp: float) -> None:
    """Write `timestamp`, which nothing reads, to prove that the database accepts writes."""
    _set_value(transaction, _HEALTH_CHECKED_AT, timestamp)


def get_vacuum_requested_at(transaction: Transaction) -> float | None:
    """Return the time of the latest erasure that no vacuum has followed yet."""
    timestamp: float | None = _get_value(transaction, _VACUUM_REQUESTED_AT)
    return timestamp


def set_vacuum_requested_at(transaction: Transaction, timestamp: float | None) -> bool:
    return _set_value(transaction, _VACUUM_REQUESTED_AT, timestamp)


def get_vacuum_not_before(transaction: Transaction) -> float | None:
    """Return the earliest time at which the next vacuum may start."""
    timestamp: float | None = _get_value(transaction, _VACUUM_NOT_BEFORE)
    return timestamp


def set_vacuum_not_before(transaction: Transaction, timestamp: float | None) -> bool:
    return _set_value(transaction, _VACUUM_NOT_BEFORE, timestamp)


def set_backup_restored(transaction: Transaction, is_restored: bool) -> bool:
    """Record whether the data was restored from a backup and the bot has not started on it yet."""
    return _set_value(transaction, _BACKUP_RESTORED, is_restored or None)


def _get_value(transaction: Transaction, name: str) -> Any:
    rows = _SELECT_VALUE.execute(transaction, name=name)
    return next((json.loads(value_json) for (value_json,) in rows if value_json), None)


def _set_value(transaction: Transaction, name: str, value: Any) -> bool:
    """Store `value` under `name`, or clear it if `value` is None. Return True if that changed it."""
    if _get_value(transaction, name) == value:
        return False
    row = {"name": name, "value": value}
    upsert = transaction.build_upsert(RuntimeValue).values(row)
    # The condition lets only one of two workers that both read the old value report a change.
    upsert = upsert.on_conflict_do_update(
        ["name"], set_=row, where=RuntimeValue.value.is_distinct_from(upsert.excluded.value)
    )
    return transaction.connection.execute(upsert.returning(RuntimeValue.name)).first() is not None
