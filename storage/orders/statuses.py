"""Maps a shop's status labels to the six standard statuses. An unknown label is kept unchanged."""

import re
import unicodedata
from functools import lru_cache

from graph.domain.order import ORDER_STATUSES

_LABELS_BY_STATUS = {
    "pending": """pending, pending payment, payment pending, awaiting payment, waiting for payment, unpaid, not paid,
        new, on hold, новый, новая, новый заказ, ждет оплаты, ожидает оплаты, ожидает оплату, ожидание оплаты,
        ожидается оплата, в ожидании оплаты, не оплачен, неоплачен, ожидает подтверждения, на удержании,
        zahlung ausstehend, pendiente de pago""",
    "processing": """processing, in progress, paid, confirmed, packing, packed, preparing, unfulfilled,
        awaiting shipment, awaiting fulfillment, ready to ship, в обработке, обработка, обрабатывается, в работе,
        оплачен, оплачено, подтвержден, принят, собирается, в сборке, на сборке, сборка, собран, комплектуется,
        укомплектован, готов к отправке, готов к отгрузке, ожидает отгрузки, ожидает отправки, ожидает сборки,
        in bearbeitung, en cours, procesando, в обробці""",
    "shipped": """shipped, sent, dispatched, despatched, in transit, fulfilled, out for delivery, on the way, отгружен,
        отгружено, отправлен, отправлено, в пути, доставляется, в доставке, передан в доставку, передан курьеру,
        передан в службу доставки, versendet, versandt, expédiée, enviado, відправлено""",
    "delivered": """delivered, доставлен, доставлено, вручен, вручено, выдан, получен покупателем, zugestellt, livrée,
        entregado""",
    "cancelled": """cancelled, canceled, voided, отменен, отменено, отменена, отмена, аннулирован, storniert, annulée,
        cancelado, скасовано""",
    "refunded": """refunded, fully refunded, возвращен, деньги возвращены, возврат средств, возмещен, erstattet,
        rückerstattet, remboursée, reembolsado""",
}
_STATUS_BY_LABEL = {
    label.strip(): status for status, labels in _LABELS_BY_STATUS.items() for label in labels.split(",")
}
_PROGRESS_STATUSES = ORDER_STATUSES[:4]  # From pending to delivered, in chronological order.
_DELIVERY_STATUSES = _PROGRESS_STATUSES[2:]


@lru_cache(maxsize=1024)
def normalize_label(label: str) -> str:
    """Case-fold `label`, and remove its punctuation and WooCommerce's `wc-` prefix."""
    folded_label = unicodedata.normalize("NFKC", label).casefold().removeprefix("wc-").replace("ё", "е")
    return " ".join(re.findall(r"[^\W_]+|\?", folded_label)) or folded_label


def map_status(label: str | None, overrides: dict[str, str]) -> str | None:
    """Return the status for `label`. `overrides` is the shop's own mapping, keyed by normalized label."""
    if not label:
        return None
    key = normalize_label(label)
    return overrides.get(key) or _STATUS_BY_LABEL.get(key, label)


def advance_status(status: str | None, fulfilment_status: str | None) -> str | None:
    """Return `fulfilment_status` if it is a later delivery stage than `status`; otherwise return `status`.

    Shops often leave the order's status at `paid` and track the shipment in another column.
    """
    if status in _PROGRESS_STATUSES and fulfilment_status in _DELIVERY_STATUSES:
        return max(status, fulfilment_status, key=_PROGRESS_STATUSES.index)
    return status


def combine_statuses(*, is_cancelled: bool, payment_status: str, fulfilment_status: str) -> str:
    """Derive one status label from the three separate fields that Shopify and similar shops keep."""
    payment_key, fulfilment_key = normalize_label(payment_status), normalize_label(fulfilment_status)
    if is_cancelled:
        return "cancelled"
    if _STATUS_BY_LABEL.get(payment_key) in ("refunded", "cancelled"):
        return payment_status
    if fulfilment_key in ("partial", "partially fulfilled"):
        return "partly shipped"
    if fulfilment_key not in ("", "unfulfilled", "not fulfilled"):
        return fulfilment_status
    if payment_key in ("authorized", "partially paid", "partially refunded"):
        return "processing"
    return payment_status or fulfilment_status
