"""Recognizes the labels that exports use for payment statuses, payment methods and refund rows."""

import re

from graph.domain.order import PaymentStatus
from storage.orders.statuses import normalize_label
from storage.orders.tabular.cells import NO_LABELS, YES_LABELS

_LABELS_BY_PAYMENT_STATUS: dict[PaymentStatus, str] = {
    "unpaid": """unpaid, not paid, pending payment, payment pending, awaiting payment, waiting for payment,
        payment failed, не оплачен, не оплачено, неоплачен, ждет оплаты, ожидает оплаты, ожидает оплату,
        ожидание оплаты, ожидается оплата, в ожидании оплаты, unbezahlt, nicht bezahlt,
        zahlung ausstehend, non payé, pendiente de pago, no pagado""",
    "paid": """paid, fully paid, paid in full, payment received, payment accepted, оплачен, оплачено, оплачена,
        оплачен полностью, полностью оплачен, сплачено, bezahlt, payé, payée, pagado, pagato, pago, opłacone""",
    "partially_refunded": """partially refunded, partly refunded, partial refund, частичный возврат,
        частично возвращен, частично возвращено, возвращен частично, частично возмещен, teilweise erstattet,
        partiellement remboursé, reembolsado parcialmente, parcialmente reembolsado""",
    "refunded": "полный возврат",
}
_PAYMENT_STATUS_BY_LABEL = {
    label.strip(): status for status, labels in _LABELS_BY_PAYMENT_STATUS.items() for label in labels.split(",")
}
# These labels describe the payment only if they are in the payment status column.
_PAYMENT_STATUS_BY_COLUMN_LABEL: dict[str, PaymentStatus] = {
    **dict.fromkeys((*NO_LABELS, "pending", "authorized", "voided", "expired", "failed", "declined"), "unpaid"),
    **dict.fromkeys((*YES_LABELS, "captured", "succeeded", "completed"), "paid"),
    **dict.fromkeys(("refund", "возврат", "возвращено"), "refunded"),
}
_OFFLINE_METHOD = re.compile(
    r"\b(?:cod|c o d|bacs|cheque|check|cash(?! app)|money order|on delivery|(?:bank|wire) (?:transfer|deposit)"
    r"|(?<!без)наличн\w+|налож\w+|при получении|курьеру|по счету|банковск\w+ перевод\w*|післяплата|готівк\w+"
    r"|nachnahme|vorkasse|überweisung|à la livraison|virement|contra ?reembolso|contrassegno|za pobraniem)\b"
)
_REFUND_TYPE = re.compile(
    r"(?:partial |full |order |частичный )?(?:refund|return|credit (?:note|memo)|shop order refund|возврат|повернення"
    r"|erstattung|rückerstattung|gutschrift|remboursement|reembolso|rimborso|zwrot)\b(?!.*(?:fee|комисси)).*"
)


def is_offline_method(method: str) -> bool:
    """Return True if the payment `method` is one that no gateway can reverse, such as cash on delivery."""
    return bool(_OFFLINE_METHOD.search(normalize_label(method)))


def get_payment_status(label: str) -> PaymentStatus | None:
    """Return the payment status that `label` states in any status column, or None if it states none."""
    return _PAYMENT_STATUS_BY_LABEL.get(normalize_label(label))


def parse_payment_column(label: str) -> PaymentStatus | None:
    """Return the payment status that `label` states in the payment status column, or None if it states none."""
    return get_payment_status(label) or _PAYMENT_STATUS_BY_COLUMN_LABEL.get(normalize_label(label))


def is_refund_label(label: str) -> bool:
    """Return True if `label`, the type or the item name of a row, marks it as a refund."""
    return bool(_REFUND_TYPE.fullmatch(normalize_label(label)))
