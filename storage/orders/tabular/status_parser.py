"""Derives an order's status from a table's status columns and from the dates of its events."""

from collections.abc import Iterable, Sequence

from storage.orders.mapping import OrderMapping
from storage.orders.statuses import advance_status, combine_statuses, map_status, normalize_label
from storage.orders.tabular.cells import Cells
from storage.orders.tabular.columns import ColumnLayout
from storage.orders.tabular.format_detection import FormatDetector
from storage.orders.tabular.payment_labels import get_payment_status
from storage.orders.values import join_unique

# WooCommerce's `completed` and its translations. The shop has sent the order and will not report its delivery.
_COMPLETED_LABELS = frozenset(
    {"completed", "complete", "выполнен", "виконано", "abgeschlossen", "fertiggestellt", "terminée", "completado"}
    | {"completato", "concluído", "zrealizowane", "afgerond"}
)


class StatusParser:
    """Parses the statuses of one table. In every method, `rows` are the rows of one order."""

    def __init__(self, layout: ColumnLayout, formats: FormatDetector, mapping: OrderMapping) -> None:
        self._layout = layout
        self._formats = formats
        self._overrides = dict.fromkeys(_COMPLETED_LABELS, "shipped") | mapping.statuses

    def parse_status(self, rows: Sequence[Cells]) -> str | None:
        if self._has_event("cancelled_at", rows):
            return "cancelled"
        status = self._parse_labels(rows)
        labels = [*self._layout.iterate_values("status", rows), *self._layout.iterate_values("fulfilment_status", rows)]
        # A shipping date may be only a plan, so it does not override a label that describes the order's progress.
        if status in ("cancelled", "refunded") or not all(map(get_payment_status, labels)):
            return status
        if self._has_event("delivered_at", rows):
            return "delivered"
        if self._has_event("shipped_at", rows):
            return "shipped"
        is_unshipped = "shipped_at" in self._layout.columns and self._has_event("paid_at", rows)
        return status or ("processing" if is_unshipped else None)

    def is_completed(self, rows: Sequence[Cells]) -> bool:
        return normalize_label(self._layout.get_first_value("status", rows)) in _COMPLETED_LABELS

    def is_refunded(self, rows: Sequence[Cells]) -> bool:
        """Return True if the payment status column says that the whole payment was refunded."""
        return self._map_labels([self._layout.get_first_value("payment_status", rows)]) == "refunded"

    def _has_event(self, field: str, rows: Sequence[Cells]) -> bool:
        return any(map(self._formats.has_occurred, self._layout.iterate_values(field, rows)))

    def _map_labels(self, labels: Iterable[str]) -> str | None:
        return join_unique((map_status(label, self._overrides) for label in labels), " / ")

    def _parse_labels(self, rows: Sequence[Cells]) -> str | None:
        payment_label = self._layout.get_first_value("payment_status", rows)
        if normalize_label(payment_label) in _COMPLETED_LABELS:
            payment_label = "paid"
        payment_status = self._map_labels([payment_label])
        fulfilment_labels = list(self._layout.iterate_values("fulfilment_status", rows))
        if status := self._map_labels(self._layout.iterate_values("status", rows)):
            if status != "cancelled" and payment_status == "refunded":
                return "refunded"
            return advance_status(status, self._map_labels(fulfilment_labels))
        # Without a fulfilment column, `paid` does not show whether the order has been shipped.
        if "fulfilment_status" not in self._layout.columns and payment_status not in ("refunded", "cancelled"):
            payment_label = ""
        status = self._map_labels(
            combine_statuses(is_cancelled=False, payment_status=payment_label, fulfilment_status=label)
            for label in fulfilment_labels or [""]
        )
        # `Возвращён` in the fulfilment column means that the parcel was returned, not the money.
        if status == "refunded" and payment_status != "refunded":
            return join_unique(fulfilment_labels, " / ")
        return status
