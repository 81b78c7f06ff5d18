"""Signs and verifies the /start payload that proves its holder received the shop's e-mail about an order.

A payload is unpadded base64url. Telegram allows 64 characters, which encode 48 bytes. There are two forms:

- dated: an 80-bit signature, the order's creation date in 2 bytes, and the number;
- undated: a 96-bit signature and the number.
"""

import base64
import hmac
import re
from datetime import date, timedelta
from typing import NamedTuple

from graph.errors import SetupError
from storage.orders.numbers import strip_number_prefix

_HEADER_BYTES = 12  # what precedes the number, in both forms
_DATE_BYTES = 2  # days since _EPOCH, big-endian
_MAX_NUMBER_BYTES = 36  # the length of a UUID
_EPOCH = date(1970, 1, 1)
_MAX_DATE = _EPOCH + timedelta(days=256**_DATE_BYTES - 1)
# No order number begins with this byte, so a signature of one form is never valid in the other.
_DATED_MESSAGE_PREFIX = b"\0"
_PAYLOAD = re.compile(r"[A-Za-z0-9_-]{18,64}")


class OrderLink(NamedTuple):
    number: str
    creation_date: date | None = None


def sign_link(secret: str, link: OrderLink) -> str:
    """Return the payload of `link`, in the dated form if it has a `creation_date`."""
    number_bytes = strip_number_prefix(link.number).encode()
    if not 0 < len(number_bytes) <= _MAX_NUMBER_BYTES:
        raise SetupError(
            f"A link holds an order number of 1 to {_MAX_NUMBER_BYTES} bytes, and this one has {len(number_bytes)}."
        )
    date_bytes = b""
    if link.creation_date:
        if not _EPOCH <= link.creation_date <= _MAX_DATE:
            raise SetupError(f"A link holds a date from {_EPOCH} to {_MAX_DATE}, and this one is {link.creation_date}.")
        date_bytes = (link.creation_date - _EPOCH).days.to_bytes(_DATE_BYTES)
    return base64.urlsafe_b64encode(_build_header(secret, date_bytes, number_bytes) + number_bytes).decode().rstrip("=")


def verify_payload(secret: str, payload: str) -> OrderLink | None:
    """Return the link in `payload`, or None if `payload` was not signed with `secret`."""
    if not secret or not _PAYLOAD.fullmatch(payload) or len(payload) % 4 == 1:
        return None
    payload_bytes = base64.urlsafe_b64decode(payload + "==")
    header, number_bytes = payload_bytes[:_HEADER_BYTES], payload_bytes[_HEADER_BYTES:]
    for date_bytes in (header[-_DATE_BYTES:], b""):
        if hmac.compare_digest(header, _build_header(secret, date_bytes, number_bytes)):
            creation_date = _EPOCH + timedelta(days=int.from_bytes(date_bytes)) if date_bytes else None
            return OrderLink(strip_number_prefix(number_bytes.decode(errors="replace")), creation_date)
    return None


def _build_header(secret: str, date_bytes: bytes, number_bytes: bytes) -> bytes:
    """Return the signature followed by `date_bytes`, which is empty in the undated form."""
    message = _DATED_MESSAGE_PREFIX + date_bytes + number_bytes if date_bytes else number_bytes
    return hmac.digest(secret.encode(), message, "sha256")[: _HEADER_BYTES - len(date_bytes)] + date_bytes
