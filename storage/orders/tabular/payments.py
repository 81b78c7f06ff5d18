"""Reads what was paid for an order and what was refunded."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from graph.domain.order import PaymentStatus, Refund
from storage.orders.statuses import normalize_label
from storage.orders.tabular.cells import NO_LABELS, YES_LABELS, Cells, parse_key_value_cell
from storage.orders.tabular.columns import ColumnLayout
from storage.orders.tabular.format_detection import FormatDetector
from storage.orders.tabular.payment_labels import get_payment_status, is_refund_label, parse_payment_column


class Payment(NamedTuple):
    status: PaymentStatus | None
    refunded: Decimal | None
    refunds: tuple[Refund, ...]


class PaymentParser:
    """Parses the payment columns and the refund rows of one table."""

    def __init__(self, layout: ColumnLayout, formats: FormatDetector) -> None:
        self._layout = layout
        self._formats = formats
        self._signed_indexes = layout.list_indexes("quantity", "net_sales", "item_count", "total", "line_total")

    def split_refund_rows(self, rows: Sequence[Cells]) -> tuple[list[Cells], list[Cells]]:
        """Separate `rows`, all of one order, into those that record the sale and those that record a refund."""
        sale_rows: list[Cells] = []
        refund_rows: list[Cells] = []
        for row in rows:
            (refund_rows if self.is_refund_row(row, rows) else sale_rows).append(row)
        return sale_rows, refund_rows

    def is_refund_row(self, row: Cells, rows: Sequence[Cells]) -> bool:
        """Return True if `row`, one of the `rows` of an order, is marked as a refund or reverses the sale."""
        layout = self._layout
        if "row_type" in layout.columns and is_refund_label(self._get_text("row_type", row)):
            return True
        if not any(self._is_negative(row[index]) for index in self._signed_indexes if index in row):
            return False
        if any(self._is_negative(self._get_text(field, row)) for field in ("quantity", "net_sales", "item_count")):
            return True
        if not layout.is_total_ambiguous and self._is_negative(self._get_text("total", row)):
            return True
        # A negative line may be a discount, which has its own name, and the date and status of the other lines.
        other_rows = [other_row for other_row in rows if other_row is not row]
        name = self._get_text("item", row)
        if is_refund_label(name) or not other_rows:
            return True
        if name and any(self._get_text("item", other_row) == name for other_row in other_rows):
            return True
        return any(
            text and all(self._get_text(field, other_row) != text for other_row in other_rows)
            for field in ("created_at", "status")
            for text in [self._get_text(field, row)]
        )

    def parse_payment(
        self,
        rows: Sequence[Cells],
        refund_rows: Sequence[Cells],
        *,
        total: Decimal | None,
        is_total_per_line: bool,
        is_refunded: bool,
    ) -> Payment:
        """Return the payment of the order with the sale `rows`. `is_refunded` means that its status is `refunded`."""
        row_refunds = list(self._iterate_row_refunds(refund_rows, is_total_per_line))
        refunds = tuple(filter(None, row_refunds)) or tuple(self._iterate_listed_refunds(rows))
        refunded = self._parse_refunded([*rows, *refund_rows], rows, is_total_per_line)
        if refunds and all(row_refunds):
            refunded = max(refunded or Decimal(0), sum((refund.amount for refund in refunds), Decimal(0)))
        refunded_at = self._formats.parse_date(self._layout.get_first_value("refunded_at", rows))
        if refunded and refunded_at and not refunds:
            refunds = (Refund(amount=refunded, created_at=refunded_at),)

        status = "refunded" if is_refunded else self._parse_stated_status(rows, total)
        has_refund = bool(refunded or refund_rows or refunded_at) or self._has_refund_flag(rows)
        if refunded and total is not None:
            status = "refunded" if refunded >= total else "partially_refunded"
        elif has_refund and status != "refunded":
            status = "partially_refunded"
        if not refunded and status in ("partially_refunded", "refunded"):
            refunded = None  # A zero beside a refund is a column that the export does not fill.
        return Payment(status, refunded, refunds)

    def sum_column(self, field: str, rows: Sequence[Cells], *, is_per_line: bool = False) -> Decimal | None:
        """Return the absolute amount of `field` for all `rows`, or None if none of them has one.

        An amount that is repeated in every row counts once, unless `is_per_line` or it is each row's own line total.
        """
        amounts = []
        line_totals = []
        for row in rows:
            amount, price, quantity = (
                self._formats.parse_amount(self._get_text(name, row)) for name in (field, "price", "quantity")
            )
            if amount is not None:
                amounts.append(abs(amount))
                line_totals.append(price and price * (quantity or 1))
        if is_per_line or len(set(amounts)) > 1 or amounts == line_totals:
            return sum(amounts, Decimal(0)) if amounts else None
        return amounts[0]

    def _get_text(self, field: str, row: Cells) -> str:
        return self._layout.get_first_value(field, [row])

    def _is_negative(self, text: str) -> bool:
        has_sign = "-" in text or "−" in text or "(" in text
        return has_sign and (self._formats.parse_amount(text) or 0) < 0

    def _has_refund_flag(self, rows: Sequence[Cells]) -> bool:
        return any(normalize_label(text) in YES_LABELS for text in self._layout.iterate_values("refunded_at", rows))

    def _parse_stated_status(self, rows: Sequence[Cells], total: Decimal | None) -> PaymentStatus | None:
        """Take the payment status from its own column, then from the order's status, then from a date or an amount."""
        label = self._layout.get_first_value("payment_status", rows)
        order_label = self._layout.get_first_value("status", rows)
        implied_status = get_payment_status(order_label)
        if implied_status == "partially_refunded":
            return implied_status
        if label:
            return parse_payment_column(label)
        paid_text = self._layout.get_first_value("paid_at", rows)
        if self._formats.has_occurred(paid_text):
            return "paid"
        paid = self._formats.parse_amount(self._layout.get_first_value("paid", rows))
        if paid is not None and total:
            return "paid" if paid >= total else None if paid else "unpaid"
        # WooCommerce exports `Pending payment` as `pending`.
        is_pending = "paid_at" in self._layout.columns and normalize_label(order_label) == "pending"
        return "unpaid" if is_pending or normalize_label(paid_text) in NO_LABELS else implied_status

    def _parse_refunded(self, all_rows: Sequence[Cells], rows: Sequence[Cells], is_per_line: bool) -> Decimal | None:
        """Return the refunded sum that the sale `rows` state, or that a revised total in `all_rows` implies."""
        if (refunded := self.sum_column("refunded", rows, is_per_line=is_per_line)) is not None:
            return refunded
        for text in self._layout.iterate_values("total", all_rows):
            if revision := self._formats.parse_revised_amount(text):
                return revision.original - revision.current
        return None

    def _iterate_row_refunds(self, rows: Sequence[Cells], is_total_per_line: bool) -> Iterator[Refund | None]:
        """Yield the refund that each of the refund `rows` records, or None if its amount is unknown."""
        order_level_refunds = set()
        for row in rows:
            refunded, total, line_total, price, quantity = (
                self._formats.parse_amount(self._get_text(field, row))
                for field in ("refunded", "total", "line_total", "price", "quantity")
            )
            has_item = bool(self._get_text("item", row))
            is_line_amount = is_total_per_line or (price and total and abs(price * (quantity or 1)) == abs(total))
            # A positive total beside an item or a net amount is the total of the sale, repeated.
            if total and total > 0 and ("net_sales" in self._layout.columns or (has_item and not is_line_amount)):
                total = None
            if not (amount := refunded or total or line_total):
                yield None
                continue
            refund = Refund(amount=abs(amount), created_at=self._formats.parse_date(self._get_text("created_at", row)))
            if refund not in order_level_refunds:
                yield refund
            if has_item and amount is total and not is_line_amount:
                order_level_refunds.add(refund)  # The rows for its other items repeat it.

    def _iterate_listed_refunds(self, rows: Sequence[Cells]) -> Iterator[Refund]:
        """Yield the refunds in a cell such as `amount:5.00|reason:Late|date:2026-12-03;amount:…`."""
        for entry in re.split(r";\s*(?=(?:id|amount|total):)", self._layout.get_first_value("refunds", rows)):
            fields = parse_key_value_cell(entry)
            if amount := self._formats.parse_amount(fields.get("amount") or fields.get("total", "")):
                yield Refund(amount=abs(amount), created_at=self._formats.parse_date(fields.get("date", "")))
