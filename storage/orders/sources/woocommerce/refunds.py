"""Pays a WooCommerce refund at most once, although the API has no idempotency keys.

The key is written to the refund's reason. If the gateway call fails, WooCommerce deletes that record, even if the
gateway has paid. So each attempt is first stored in the order's metadata, and cleared only if nothing was paid.
"""

import html
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

from graph.domain.order import Order
from graph.domain.order_lines import OrderLine, covers_whole_order
from graph.errors import UnavailableError
from storage.orders.source import RefusedError, UnknownOutcomeError, UnsupportedActionError
from storage.orders.sources.http import JsonObject, ShopResponse, build_write_error
from storage.orders.sources.payments import (
    ZERO,
    check_refund_amount,
    format_refund_note,
    parse_idempotency_key,
    resolve_quantities,
    split_amount,
)
from storage.orders.sources.woocommerce.client import WooCommerceClient
from storage.orders.sources.woocommerce.parser import get_gross_total, iterate_refunded_lines
from storage.orders.values import convert_quantity

_ATTEMPT_PREFIX = "deskhand_refund_"
_UNCONFIRMED_MESSAGE = "The refund was sent and not confirmed. Only the gateway can tell whether it paid."
_OFFLINE_MESSAGE = "The payment gateway for this order does not support automatic refunds."
# Every failure has the same status and code. WooCommerce emits these messages before it calls the gateway.
_ERRORS_BY_CORE_MESSAGE: dict[str, type[Exception]] = {
    "Invalid refund amount.": RefusedError,
    "The payment gateway for this order does not exist.": UnsupportedActionError,
    _OFFLINE_MESSAGE: UnsupportedActionError,
}


class RefundAttempt:
    """One call to refund `raw_order`. `order` and `raw_refunds` describe the same state of that order."""

    def __init__(
        self,
        client: WooCommerceClient,
        raw_order: JsonObject,
        raw_refunds: Sequence[JsonObject],
        order: Order,
        idempotency_key: str,
    ) -> None:
        self._client = client
        self._raw_order = raw_order
        self._raw_refunds = raw_refunds
        self._order = order
        self._idempotency_key = idempotency_key
        self._order_route = f"orders/{raw_order['id']}"

    async def pay_refund(self, amount: Decimal, reason: str, lines: Sequence[OrderLine], should_restock: bool) -> None:
        if self._is_paid(self._raw_refunds):
            return
        self._check_earlier_attempts()
        check_refund_amount(self._order, amount)  # WooCommerce would send an unpaid order's refund to the gateway.
        if self._order.is_paid_offline:
            raise UnsupportedActionError(_OFFLINE_MESSAGE)
        body = {
            "amount": f"{amount:f}",
            "reason": format_refund_note(reason, self._idempotency_key),
            "line_items": self._build_lines(amount, lines),
            "api_refund": True,
            "api_restock": should_restock and bool(lines),
        }
        is_sent = False
        try:
            response = await self._store_attempt("sent")
            if not response.is_success or response.get_field("id") is None:
                raise build_write_error(response)
            is_sent = True
            await self._post_refund(body)
        except (RefusedError, UnknownOutcomeError, UnavailableError) as error:
            if not is_sent or isinstance(error, RefusedError):
                with suppress(UnavailableError):
                    await self._store_attempt("")
            raise

    def _is_paid(self, raw_refunds: Sequence[JsonObject]) -> bool:
        """Return True if one of `raw_refunds` has our key. Raise `UnknownOutcomeError` if it is not paid out."""
        refunds = [refund for refund in raw_refunds if parse_idempotency_key(refund["reason"]) == self._idempotency_key]
        if refunds and not _is_paid_out(refunds[0]):
            raise UnknownOutcomeError("WooCommerce has recorded the refund, but not that the gateway paid it.")
        return bool(refunds)

    def _check_earlier_attempts(self) -> None:
        """Raise an error if any attempt on this order is unconfirmed, since a new request may be for the same money."""
        attempted_keys = {
            entry["key"].removeprefix(_ATTEMPT_PREFIX)
            for entry in self._raw_order["meta_data"]
            if entry["key"].startswith(_ATTEMPT_PREFIX) and entry["value"]
        }
        paid_keys = {parse_idempotency_key(refund["reason"]) for refund in self._raw_refunds if _is_paid_out(refund)}
        unconfirmed_keys = attempted_keys - paid_keys
        if self._idempotency_key in unconfirmed_keys:
            raise UnknownOutcomeError(_UNCONFIRMED_MESSAGE)
        if unconfirmed_keys:
            raise UnsupportedActionError(
                "An earlier refund of this order was never confirmed. Check in the gateway whether it paid."
            )

    def _build_lines(self, amount: Decimal, lines: Sequence[OrderLine]) -> list[JsonObject]:
        """Distribute `amount` over the items of `lines`, and for a whole order the rest over shipping and fees."""
        quantities = resolve_quantities(lines, self._order)
        remaining_quantities = {item.id: Decimal(str(item.remaining_quantity)) for item in self._order.items}
        items = [
            (raw_item, quantity, self._get_remaining_total(raw_item) * quantity / remaining_quantities[item_id])
            for raw_item in self._raw_order["line_items"]
            if (quantity := quantities.get(item_id := str(raw_item["id"])))
        ]
        charges = []
        if lines and covers_whole_order(lines, self._order):
            raw_charges = (*self._raw_order["shipping_lines"], *self._raw_order["fee_lines"])
            charges = [(charge, ZERO, total) for charge in raw_charges if (total := self._get_remaining_total(charge))]
        precision = Decimal(self._raw_order["total"])
        refund_lines = []
        for group in (items, charges):
            totals = [total for _, _, total in group]
            group_amount = min(amount, sum(totals, ZERO).quantize(precision))
            amount -= group_amount
            shares = split_amount(group_amount, totals, precision)
            refund_lines += [
                _build_line(raw_line, quantity, share, precision)
                for (raw_line, quantity, _), share in zip(group, shares, strict=True)
                if quantity or share
            ]
        return refund_lines

    def _get_remaining_total(self, raw_line: JsonObject) -> Decimal:
        refunded_lines = iterate_refunded_lines(raw_line["id"], self._raw_refunds)
        return max(get_gross_total(raw_line) + sum(map(get_gross_total, refunded_lines), ZERO), ZERO)

    async def _store_attempt(self, state: str) -> ShopResponse:
        entry = {"key": _ATTEMPT_PREFIX + self._idempotency_key, "value": state}
        return await self._client.send_write("PUT", self._order_route, {"meta_data": [entry]})

    async def _post_refund(self, body: JsonObject) -> None:
        route = f"{self._order_route}/refunds"
        response = None
        with suppress(UnavailableError):
            response = await self._client.send_write("POST", route, body)
        is_confirmed = response is not None and response.is_success and response.get_field("id")
        if is_confirmed or self._is_paid(await self._client.fetch_all(route)):
            return
        if response is None:
            raise UnknownOutcomeError("WooCommerce did not answer, and shows no such refund yet.")
        if response.get_field("code") != "woocommerce_rest_cannot_create_order_refund":
            raise build_write_error(response)
        message = html.unescape(str(response.get_field("message")))[:300]
        if error_class := _ERRORS_BY_CORE_MESSAGE.get(message):
            raise error_class(message)
        raise UnknownOutcomeError(f"{_UNCONFIRMED_MESSAGE} WooCommerce says: {message}")


def _is_paid_out(raw_refund: JsonObject) -> bool:
    """Return True if the gateway has paid `raw_refund`, which WooCommerce saves before it calls the gateway."""
    return bool(raw_refund.get("refunded_payment", True))


def _build_line(raw_line: JsonObject, quantity: Decimal, amount: Decimal, precision: Decimal) -> JsonObject:
    """Return the request's entry that refunds `amount` of `raw_line`, split into its net part and each tax."""
    taxes = [tax for tax in raw_line["taxes"] if tax["total"]]
    weights = [Decimal(raw_line["total"]), Decimal(raw_line["total_tax"])]
    net_amount, tax_amount = split_amount(amount, weights, precision)
    tax_shares = split_amount(tax_amount, [Decimal(tax["total"]) for tax in taxes], precision)
    return {
        "id": raw_line["id"],
        "quantity": convert_quantity(quantity),
        "refund_total": float(net_amount),
        "refund_tax": [
            {"id": tax["id"], "refund_total": float(share)} for tax, share in zip(taxes, tax_shares, strict=True)
        ],
    }
