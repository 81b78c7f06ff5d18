"""Describes an order source's data for `deskhand doctor`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from graph.domain.order import ORDER_STATUSES, Order
from graph.domain.shared_phones import find_shared_phones


@dataclass(frozen=True)
class SourceReport:
    """The diagnostics that `deskhand doctor` prints. A count is None if the source cannot provide it."""

    kind: str
    order_count: int | None = None
    columns: tuple[str, ...] = ()  # Each has the form "<field>: <the shop's header>".
    sample_size: int | None = None
    phone_count: int | None = None  # Orders in the sample that have a usable phone.
    notes: tuple[str, ...] = ()  # Warnings for the shop's owner, one sentence each.
    unread_columns: tuple[str, ...] = ()  # The headers that are assigned to no field.
    empty_fields: tuple[str, ...] = ()  # The fields that no order in the sample has.


def build_sample_report(kind: str, order_count: int | None, sample: Sequence[Order], *notes: str) -> SourceReport:
    """Build a report whose phone count and status warnings are computed from `sample`."""
    return SourceReport(
        kind,
        order_count,
        sample_size=len(sample),
        empty_fields=list_empty_fields(sample),
        phone_count=sum(order.customer.phone is not None for order in sample),
        notes=(*notes, *describe_unmapped_statuses(sample), *describe_shared_phones(sample)),
    )


def describe_shared_phones(sample: Iterable[Order]) -> list[str]:
    """Return a note that lists the phones that unrelated buyers in `sample` share, or [] if there are none."""
    if not (phones := find_shared_phones(sample)):
        return []
    return [
        f"Many unrelated buyers share these phones, so they prove no order: {', '.join(phones[:10])}. "
        "Send those buyers signed links."
    ]


def list_empty_fields(sample: Sequence[Order]) -> tuple[str, ...]:
    """List the fields that the bot's replies and cards rely on and that no order in `sample` has."""
    fields = ("status", "created_at", "payment_status", "total", "refunded", "currency", "items", "address")
    fields_and_records = [
        *((field, sample) for field in (*fields, "carrier", "tracking_number", "eta", "delivered_at")),
        *((field, [order.customer for order in sample]) for field in ("name", "phone", "email")),
        ("price", [item for order in sample for item in order.items]),
    ]
    return tuple(
        field
        for field, records in fields_and_records
        if records and all(getattr(record, field) in (None, ()) for record in records)
    )


def describe_unmapped_statuses(sample: Iterable[Order]) -> list[str]:
    """Return a note that lists the statuses in `sample` that are not in ORDER_STATUSES, or [] if there are none."""
    statuses = sorted({order.status for order in sample if order.status} - set(ORDER_STATUSES))
    if not statuses:
        return []
    listing = ", ".join(f"“{status[:40]}”" for status in statuses[:10])
    return [
        f"Customers see these statuses as written: {listing}. Map them under [statuses] in the ORDERS_MAPPING file."
    ]
