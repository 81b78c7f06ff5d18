"""Finds an order's shipments. WooCommerce has no tracking, so shops use a plugin or a note to the customer."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass

from storage.orders.sources.http import JsonObject
from storage.orders.values import parse_web_url

_URL = re.compile(r"https?://[^\s<>\"']*[^\s<>\"'.,;)]", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_CODE = "|".join(
    (
        r"[A-Z]{2}(?: \d{4}){2} \d ?[A-Z]{2}",  # RM 1234 5678 5GB
        r"\d{4}(?: \d{4}){2,}(?: \d{1,3})?",  # 9400 1000 0000 0000 0000 00
        r"(?=(?:[A-Z-]{0,20}\d){6})[A-Z\d][A-Z\d-]{6,38}[A-Z\d]",  # 8 to 40 characters with at least 6 digits
    )
)
_LABEL = r"\btrack|\bconsignment|\bwaybill|\bawb\b|sendungsnummer|\bтре[кч]|отслежив|отправлени|накладн"
# The text between a label and its code stays within one sentence, and introduces no order number or phone.
_FILLER = r"(?!\b(?:order|call|phone|tel|заказ|тел|звон))[^\d.!?]|(?<=\bno)\.|(?:order|заказ\w*)[ #№]+\d+(?=:| is\b)"
_LABELLED_CODE = re.compile(rf"(?:{_LABEL})(?:{_FILLER}){{0,60}}?\b({_CODE})\b", re.IGNORECASE)
_UNAMBIGUOUS_CODE = re.compile(r"\b([A-Z]{2}\d{9}[A-Z]{2}|1Z[A-Z\d]{16})\b")  # UPU S10 and UPS.
_CARRIER = re.compile(
    r"\b(?:Royal Mail|Parcelforce|Evri|Yodel|InPost|DHL|DPD|GLS|UPS|USPS|FedEx|Canada Post|Australia Post|PostNL"
    r"|Colissimo|CDEK|СДЭК|Boxberry|Почта России)\b"
)


@dataclass(frozen=True)
class Shipment:
    tracking_number: str | None
    carrier: str | None
    tracking_url: str | None


def list_plugin_shipments(raw_order: JsonObject) -> list[Shipment]:
    """Return the shipments that the Shipment Tracking plugins keep in the metadata of `raw_order`."""
    values = (entry["value"] for entry in raw_order["meta_data"] if entry["key"] == "_wc_shipment_tracking_items")
    return [
        Shipment(
            entry.get("tracking_number"),
            entry.get("tracking_provider") or entry.get("custom_tracking_provider"),
            parse_web_url(entry.get("custom_tracking_link")),
        )
        for entry in next((value for value in values if isinstance(value, list)), [])
    ]


def list_note_shipments(raw_notes: Iterable[JsonObject]) -> list[Shipment]:
    """Return the shipments that `raw_notes` name. Private notes are skipped, since the result is shown to customers."""
    return [shipment for note in raw_notes if note["customer_note"] for shipment in _parse_note(note["note"])]


def _parse_note(markup: str) -> list[Shipment]:
    urls = _URL.findall(html.unescape(markup))
    text = _URL.sub(" ", html.unescape(_TAG.sub(" ", markup)))
    codes = _LABELLED_CODE.findall(text) + _UNAMBIGUOUS_CODE.findall(" ".join([text, *urls]))
    carrier = match[0] if (match := _CARRIER.search(text)) else None
    numbers = dict.fromkeys(code.replace(" ", "") for code in codes)
    shipments = [Shipment(number, carrier, next((url for url in urls if number in url), None)) for number in numbers]
    return shipments or [Shipment(None, carrier, url) for url in urls if "track" in url.lower()]
