"""Builds an `Order` from the table rows that share its number."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal

from graph.domain.order import Buyer, Item, Order
from graph.text.amounts import extract_currency
from graph.text.currencies import DOLLAR_SIGN, get_currency_code
from storage.orders.mapping import OrderMapping
from storage.orders.numbers import split_number_and_date
from storage.orders.phones import normalize_phone
from storage.orders.tabular.cells import Cells, restore_identifier
from storage.orders.tabular.columns import ITEM_DETAIL_FIELDS, ColumnLayout, ItemColumns
from storage.orders.tabular.format_detection import FormatDetector, split_revised_amount
from storage.orders.tabular.items import parse_items, parse_options
from storage.orders.tabular.payment_labels import is_offline_method
from storage.orders.tabular.payments import PaymentParser
from storage.orders.tabular.status_parser import StatusParser
from storage.orders.values import compute_unit_price, convert_quantity, join_unique, parse_web_url

_NO_COLUMN = -1  # An index that no row has a cell for.
# WooCommerce's tracking plugins export their metadata as a serialized PHP array or as JSON.
_SERIALIZED_TRACKING_NUMBER = re.compile(r'tracking_number"(?:;s:\d+)?: ?"([^"]+)"')
_NONZERO_DIGIT = re.compile("[1-9]")  # Excludes placeholders for a tracking number, such as `0` and `не присвоен`.
_DOLLAR_BY_COUNTRY = {"CA": "CAD", "AU": "AUD", "NZ": "NZD", "SG": "SGD", "HK": "HKD", "MX": "MXN"}


class RowParser:
    """Parses the rows of one table. In every method, `rows` are all the rows of one order."""

    def __init__(self, layout: ColumnLayout, formats: FormatDetector, mapping: OrderMapping) -> None:
        self.is_total_per_line = False  # True if the `total` column holds each item's line total.
        self.payments = PaymentParser(layout, formats)
        self._statuses = StatusParser(layout, formats, mapping)
        self._layout = layout
        self._formats = formats
        self._mapping = mapping
        self.shop_country = mapping.country or ("RU" if layout.is_russian else None)
        self._total_index = layout.columns.get("total", layout.columns.get("line_total", [_NO_COLUMN]))[0]

    def parse_order(self, number: str, all_rows: Sequence[Cells]) -> Order:
        sale_rows, refund_rows = self.payments.split_refund_rows(all_rows)
        rows = sale_rows or refund_rows  # The sale may be older than the export.

        def get_value(field: str) -> str:
            return self._layout.get_first_value(field, rows)

        status, total = self._statuses.parse_status(rows), self._parse_total(sale_rows, refund_rows)
        payment = self.payments.parse_payment(
            sale_rows,
            refund_rows,
            total=total,
            is_total_per_line=self.is_total_per_line,
            is_refunded=(status == "refunded" and bool(sale_rows or total)) or self._statuses.is_refunded(rows),
        )
        payment_labels = (*self._layout.iterate_values("payment_method", rows), get_value("payment_status"))
        eta = self._formats.parse_date(get_value("eta"))
        delivered_at = self._formats.parse_date(get_value("delivered_at"))
        if status == "delivered" and self._layout.is_eta_ambiguous and self._formats.has_occurred(get_value("eta")):
            delivered_at = delivered_at or eta
        tracking_numbers = filter(_NONZERO_DIGIT.search, self._iterate_tracking_numbers(rows))
        return Order(
            number=number,
            status=status,
            created_at=self._parse_sale_date(sale_rows),
            payment_status=payment.status,
            is_paid_offline=any(map(is_offline_method, payment_labels)),
            total=total,
            refunded=payment.refunded,
            refunds=payment.refunds,
            currency=self._parse_currency(rows),
            items=self._parse_items(sale_rows, refund_rows),
            customer=self._parse_buyer(rows),
            address=self._parse_address(rows),
            carrier=join_unique(self._layout.iterate_values("carrier", rows)),
            tracking_number=join_unique(tracking_numbers),
            tracking_url=parse_web_url(get_value("tracking_url")),
            eta=eta.date() if eta else None,
            delivered_at=delivered_at,
            is_completed=status == "shipped" and self._statuses.is_completed(rows),
        )

    def parse_created_at(self, rows: Sequence[Cells]) -> datetime | None:
        return self._parse_sale_date(self.payments.split_refund_rows(rows)[0])

    def parse_phone(self, rows: Sequence[Cells]) -> str | None:
        """Return the first phone in `rows` that can be normalized to E.164."""

        def is_billing_column(index: int) -> bool:
            return "billing" in self._layout.header[index].lower()

        columns = self._layout.columns
        countries = [(index, row[index]) for index in columns.get("country", ()) for row in rows if index in row]
        for phone_index in columns.get("phone", ()):
            # A gift can be shipped abroad, so a billing phone takes the billing country, and other phones do not.
            matching_countries = [
                country for index, country in countries if is_billing_column(index) == is_billing_column(phone_index)
            ]
            country = next(iter(matching_countries), countries[0][1] if countries else None)
            for text in dict.fromkeys(row[phone_index] for row in rows if phone_index in row):
                if phone := normalize_phone(restore_identifier(text), country, self.shop_country):
                    return phone
        return None

    def find_total_row(self, rows: Sequence[Cells]) -> Cells | None:
        """Return the only row with a total and no item, if it precedes the item rows or equals their sum."""
        item_groups = self._layout.item_groups
        if len(rows) == 1 or not item_groups:
            return None
        itemless_rows = [
            row for row in rows if self._total_index in row and not any(group["item"] in row for group in item_groups)
        ]
        if len(itemless_rows) != 1:
            return None
        total_row = itemless_rows[0]
        item_rows = [row for row in rows if row is not total_row]
        if total_row is rows[0] or self._sum_totals(item_rows) == self._sum_totals([total_row]):
            return total_row
        return None

    def has_line_totals(self, rows: Sequence[Cells]) -> bool:
        """Return True if the `total` cells of `rows` differ, or if each equals its row's price times quantity."""
        group = self._layout.item_groups[0]
        totals = [self._formats.parse_amount(row.get(self._total_index, "")) for row in rows]
        if len(set(totals) - {None}) > 1:
            return True
        prices = [self._parse_item_amount(row, group, "price") for row in rows]
        return all(
            price is not None and price * self._parse_quantity(row, group) == total
            for row, price, total in zip(rows, prices, totals, strict=True)
        )

    def _parse_sale_date(self, rows: Sequence[Cells]) -> datetime | None:
        text = self._layout.get_first_value("created_at", rows)
        return self._formats.parse_date(text or split_number_and_date(self._layout.get_first_value("number", rows))[1])

    def _parse_buyer(self, rows: Sequence[Cells]) -> Buyer:
        full_name, last_name = (
            self._layout.get_first_value("name", rows),
            self._layout.get_first_value("last_name", rows),
        )
        name_parts = [self._layout.get_first_value("first_name", rows), last_name]
        telegram_id = restore_identifier(self._layout.get_first_value("telegram_id", rows))
        return Buyer(
            name=join_unique([full_name] if full_name and not last_name else name_parts, " "),
            phone=self.parse_phone(rows),
            email=next((text for text in self._layout.iterate_values("email", rows) if "@" in text), None),
            telegram_id=int(telegram_id) if re.fullmatch("[0-9]{1,18}", telegram_id) else None,
        )

    def _parse_total(self, rows: Sequence[Cells], refund_rows: Sequence[Cells]) -> Decimal | None:
        if not rows:
            revision = self._formats.parse_revised_amount(self._layout.get_first_value("total", refund_rows))
            return revision.original if revision else None
        if "shipment_total" in self._layout.columns and "total" not in self._layout.columns:
            return self._sum_shipments(rows)
        if total_row := self.find_total_row(rows):
            return self._sum_totals([total_row])
        if "total" in self._layout.columns and not self.is_total_per_line:
            return self._formats.parse_total(self._layout.get_first_value("total", rows))
        return self._sum_totals(rows)

    def _sum_shipments(self, rows: Sequence[Cells]) -> Decimal | None:
        """Sum the totals of the shipments, which their tracking numbers tell apart. Return None if one is missing."""
        rows_by_shipment = defaultdict(list)
        for row in rows:
            rows_by_shipment[self._layout.get_first_value("tracking_number", [row])].append(row)
        totals = [self.payments.sum_column("shipment_total", group) for group in rows_by_shipment.values()]
        return None if None in totals else sum(filter(None, totals), Decimal(0))

    def _sum_totals(self, rows: Sequence[Cells]) -> Decimal | None:
        """Sum the total column over `rows`. Return None if any row has no amount there."""
        amounts = [self._formats.parse_amount(row.get(self._total_index, "")) for row in rows]
        return None if None in amounts else sum(filter(None, amounts), Decimal(0))

    def _parse_currency(self, rows: Sequence[Cells]) -> str | None:
        """Take the currency from its column, then from an amount, then from a header, then from the mapping."""
        label = self._layout.get_first_value("currency", rows)
        amount_cells = (
            split_revised_amount(text)[0]
            for field in ("total", "line_total", "price")
            for text in self._layout.iterate_values(field, rows)
        )
        currency = (
            get_currency_code(label)
            or (label.upper() if re.fullmatch("[A-Za-z]{3}", label) else None)
            or next(filter(None, map(extract_currency, amount_cells)), self._layout.currency)
        )
        if currency == DOLLAR_SIGN:
            return self._mapping.currency or _DOLLAR_BY_COUNTRY.get(self.shop_country or "", "USD")
        return currency or (None if label else self._mapping.currency)

    def _parse_items(self, rows: Sequence[Cells], refund_rows: Sequence[Cells]) -> tuple[Item, ...]:
        """Return the items in the sale `rows`, with the units that `refund_rows` reverse counted as refunded."""
        items = list(self._iterate_items(rows))
        # A list of items in a refund row repeats the whole order, so only a row with a quantity counts.
        for refunded_item in self._iterate_items([row for row in refund_rows if self._has_quantity(row)]):
            quantity = abs(refunded_item.quantity)
            for index, item in enumerate(items):
                if item.title == refunded_item.title and (count := min(quantity, item.remaining_quantity)):
                    items[index] = item.model_copy(update={"refunded_quantity": (item.refunded_quantity or 0) + count})
                    quantity -= count
        return tuple(items)

    def _has_quantity(self, row: Cells) -> bool:
        return bool(self._layout.get_first_value("quantity", [row]))

    def _parse_options(self, row: Cells) -> dict[str, str]:
        indexes = self._layout.columns.get("options", ())
        options = (parse_options(row[index], self._layout.header[index]) for index in indexes if index in row)
        return {name: value for cell_options in options for name, value in cell_options.items()}

    def _iterate_items(self, rows: Sequence[Cells]) -> Iterator[Item]:
        """Yield the items from each row's item columns or, if those are empty, from its `items` list."""
        columns = self._layout.columns
        detail_columns = {field: columns[field][0] for field in ITEM_DETAIL_FIELDS if field in columns}
        parsed_rows: list[Cells] = []
        for row in rows:
            groups = [group for group in self._layout.item_groups if group["item"] in row]
            yield from (self._parse_item(row[group["item"]], row, group) for group in groups)
            if groups or "items" not in columns or row in parsed_rows:
                continue
            parsed_rows.append(row)
            decimal_mark = self._formats.decimal_mark
            items = [
                item for text in self._layout.iterate_values("items", [row]) for item in parse_items(text, decimal_mark)
            ]
            # If the list is a single name, the row's other columns describe that item.
            if len(items) == 1 and items[0] == Item(name=items[0].name):
                yield self._parse_item(items[0].name, row, detail_columns)
            else:
                yield from items

    def _parse_item(self, name: str, row: Cells, group: ItemColumns) -> Item:
        if self.is_total_per_line:
            group = group | {"line_total": self._total_index}
        quantity = self._parse_quantity(row, group)
        price = self._parse_item_amount(row, group, "price")
        if price is None:
            price = compute_unit_price(self._parse_item_amount(row, group, "line_total"), quantity)
        refunded_quantity = self._parse_item_amount(row, group, "refunded_quantity")
        return Item(
            id=restore_identifier(row.get(group.get("item_id", _NO_COLUMN), "")) or None,
            name=" ".join(name.split()),
            options=self._parse_options(row) if len(self._layout.item_groups) < 2 else {},
            quantity=convert_quantity(quantity),
            refunded_quantity=None if refunded_quantity is None else convert_quantity(abs(refunded_quantity)),
            price=price,
            category=row.get(group.get("category", _NO_COLUMN)),
        )

    def _parse_quantity(self, row: Cells, group: ItemColumns) -> Decimal:
        quantity = self._parse_item_amount(row, group, "quantity")
        return Decimal(1) if quantity is None else quantity

    def _parse_item_amount(self, row: Cells, group: ItemColumns, field: str) -> Decimal | None:
        return self._formats.parse_amount(row.get(group.get(field, _NO_COLUMN), ""))

    def _parse_address(self, rows: Sequence[Cells]) -> str | None:
        """Return the first non-empty address, followed by the city, region and postcode unless it contains them."""
        parts = next(filter(None, (list(self._layout.iterate_values("address", [row])) for row in rows)), [])
        for field in ("address_2", "city", "region", "postcode"):
            new_part = restore_identifier(self._layout.get_first_value(field, rows))
            if not any(new_part in part.split(", ") for part in parts):
                parts.append(new_part)
        return join_unique(parts)

    def _iterate_tracking_numbers(self, rows: Sequence[Cells]) -> Iterator[str]:
        for text in self._layout.iterate_values("tracking_number", rows):
            if text.startswith(("a:", "[")):
                yield from _SERIALIZED_TRACKING_NUMBER.findall(text)
            else:
                yield restore_identifier(text)
