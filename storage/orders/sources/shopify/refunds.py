"""Builds the input of Shopify's `refundCreate`, and interprets its result."""

import re
from collections.abc import Sequence, Set
from decimal import Decimal

from graph.domain.order import Order
from graph.domain.order_lines import OrderLine, covers_whole_order
from storage.orders.source import MisconfiguredError, RefusedError, UnknownOutcomeError, UnsupportedActionError
from storage.orders.sources.http import JsonObject
from storage.orders.sources.payments import ZERO, check_refund_amount, resolve_quantities
from storage.orders.sources.shopify import queries
from storage.orders.sources.shopify.client import ShopifyClient
from storage.orders.sources.shopify.parser import ACCEPTED_TRANSACTION_STATUSES, parse_money

_EARLIER_ATTEMPT = re.compile("idempoten|in progress|already", re.IGNORECASE)
# An error in one of these input fields comes from validation, which precedes the call to the gateway.
_VALIDATED_FIELDS = frozenset({"orderId", "currency", "refundLineItems", "shipping", "amount", "parentId"})


def check_refund_allowed(raw_order: JsonObject, order: Order, amount: Decimal) -> None:
    """Raise an error unless `amount` can be refunded without the risk of paying twice."""
    if any(
        transaction["kind"] == "REFUND" and transaction["status"] not in (*ACCEPTED_TRANSACTION_STATUSES, "FAILURE")
        for transaction in raw_order["transactions"]
    ):
        raise UnknownOutcomeError("The gateway has not confirmed an earlier refund of this order. Check it there.")
    check_refund_amount(order, amount)


async def build_refund_input(
    client: ShopifyClient,
    raw_order: JsonObject,
    order: Order,
    amount: Decimal,
    lines: Sequence[OrderLine],
    unsellable_lines: Sequence[OrderLine],
) -> JsonObject:
    """Return the input that pays `amount` for `lines`. For a whole order, what exceeds the items is shipping."""
    order_id, quantities = raw_order["id"], resolve_quantities(lines, order)
    raw_items = [
        (raw_item, quantity)
        for raw_item in raw_order["lineItems"]["nodes"]
        # Cancelling an order removes its units, so that only the money is left to refund.
        if (quantity := min(int(quantities.get(_get_item_id(raw_item), 0)), raw_item["currentQuantity"]))
    ]
    refund_lines = [_build_line(raw_item["id"], quantity, "NO_RESTOCK") for raw_item, quantity in raw_items]
    includes_shipping = bool(lines) and covers_whole_order(lines, order)
    result = await client.run_query(
        queries.REFUNDABLE_QUERY, id=order_id, lines=refund_lines, includesShipping=includes_shipping
    )
    payments = (result["order"]["fullRefund"] or {}).get("suggestedTransactions", [])
    refund_input = {
        "orderId": order_id,
        "currency": order.currency,
        "notify": True,
        "transactions": _allocate_refund(amount, order_id, payments),
    }
    if refund_lines:
        sellable_ids = quantities.keys() - resolve_quantities(unsellable_lines, order).keys()
        restocked_lines = (
            await _fetch_restocked_lines(client, order_id, raw_items, sellable_ids) if sellable_ids else None
        )
        refund_input["refundLineItems"] = restocked_lines or refund_lines
        suggestion = result["order"]["lineRefund"]
        shortfall = parse_money(suggestion["amountSet"]) - amount
        shipping_amount = parse_money(suggestion["shipping"]["amountSet"])
        if shipping_amount > (deduction := max(shortfall, ZERO)):
            refund_input["shipping"] = {"amount": f"{shipping_amount - deduction:f}"}
        if not 0 <= shortfall <= shipping_amount:
            refund_input["discrepancyReason"] = "OTHER"
    return refund_input


def check_refund_errors(errors: Sequence[JsonObject]) -> None:
    """Raise `RefusedError` if `errors` reject the input, and `UnknownOutcomeError` for any other error."""
    if errors:
        is_refusal = all(_VALIDATED_FIELDS.intersection(error["field"] or ()) for error in errors)
        raise build_user_error(errors, is_refusal=is_refusal)


def check_refund_paid(raw_refund: JsonObject) -> None:
    statuses = {transaction["status"] for transaction in raw_refund["transactions"]["nodes"]}
    if not statuses or not statuses.issubset(ACCEPTED_TRANSACTION_STATUSES):
        raise UnknownOutcomeError("Shopify has recorded the refund, but the gateway has not accepted it.")


def build_user_error(errors: Sequence[JsonObject], *, is_refusal: bool) -> RefusedError | UnknownOutcomeError:
    """Return the error for a mutation's `errors`. A reference to an earlier attempt overrides `is_refusal`."""
    message = " ".join(error["message"] for error in errors)[:300]
    return (
        RefusedError(message) if is_refusal and not _EARLIER_ATTEMPT.search(message) else UnknownOutcomeError(message)
    )


async def _fetch_restocked_lines(
    client: ShopifyClient, order_id: str, raw_items: Sequence[tuple[JsonObject, int]], sellable_ids: Set[str]
) -> list[JsonObject] | None:
    """Return refund lines with the locations that Shopify suggests, or None if the app may not read locations."""
    requested_lines = []
    for raw_item, quantity in raw_items:
        unsent_quantity = min(quantity, raw_item["unfulfilledQuantity"])
        quantities = {"CANCEL": unsent_quantity, "RETURN": quantity - unsent_quantity}
        is_restocked = raw_item["restockable"] and _get_item_id(raw_item) in sellable_ids
        requested_lines += [
            _build_line(raw_item["id"], unit_count, restock_type)
            for restock_type, unit_count in (quantities if is_restocked else {"NO_RESTOCK": quantity}).items()
            if unit_count
        ]
    try:
        result = await client.run_query(queries.RESTOCK_QUERY, id=order_id, lines=requested_lines)
    except MisconfiguredError:
        return None
    return [
        _build_line(line["lineItem"]["id"], line["quantity"], line["restockType"])
        | {"locationId": line["location"]["id"]}
        if line["location"] and line["restockType"] != "NO_RESTOCK" and _get_item_id(line["lineItem"]) in sellable_ids
        else _build_line(line["lineItem"]["id"], line["quantity"], "NO_RESTOCK")
        for line in result["order"]["suggestedRefund"]["refundLineItems"]
    ]


def _get_item_id(raw_item: JsonObject) -> str:
    return str(raw_item["id"]).rpartition("/")[2]


def _build_line(line_item_id: str, quantity: int, restock_type: str) -> JsonObject:
    return {"lineItemId": line_item_id, "quantity": quantity, "restockType": restock_type}


def _allocate_refund(amount: Decimal, order_id: str, payments: list[JsonObject]) -> list[JsonObject]:
    """Split `amount` into refund transactions against `payments`. Shopify pays out only through transactions."""
    transactions = []
    remaining_amount = amount
    for payment in payments:
        parent = payment["parentTransaction"]
        share = min(remaining_amount, parse_money(payment["maximumRefundableSet"]))
        # For a manual gateway, such as cash or a bank transfer, Shopify would record the refund but pay nothing.
        if share and parent and not parent["manualPaymentGateway"]:
            transactions.append(
                {
                    "orderId": order_id,
                    "parentId": parent["id"],
                    "gateway": payment["gateway"],
                    "kind": "REFUND",
                    "amount": f"{share:f}",
                }
            )
            remaining_amount -= share
    if remaining_amount:
        raise UnsupportedActionError("The order's online payments do not cover this amount. Refund it by hand.")
    return transactions
