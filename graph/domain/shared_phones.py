"""Distinguishes the phone of a person or a family from one that unrelated buyers share, which proves nothing."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from hashlib import blake2b
from typing import NamedTuple, Self

from graph.domain.order import Order

MAX_UNRELATED_BUYERS = 5
# A placeholder phone often comes with a placeholder name or e-mail address, which makes its buyers look related.
MAX_NAMES_OR_EMAILS = 10
MAX_ADDRESSES = 20


class BuyerFingerprint(NamedTuple):
    """Digests of an order's buyer, each empty if its field is. It is stored, so the order of the fields is fixed.

    A digest has 16 bits, so it does not identify a person.
    """

    name: str
    email: str
    address: str

    @classmethod
    def from_order(cls, order: Order) -> Self:
        buyer = order.customer
        name = buyer.name or buyer.email or order.address
        return cls(_compute_digest(name), _compute_digest(buyer.email), _compute_digest(order.address))


def is_shared_phone(buyers: Collection[BuyerFingerprint]) -> bool:
    """Return True if `buyers`, whose orders have the same phone, are too many for one household.

    Buyers with the same name or e-mail address are related. An address relates nobody: it may be a pickup point.
    """
    names: set[str] = set()
    emails: set[str] = set()
    unrelated_count = 0
    for name, email, _ in sorted(buyers):
        unrelated_count += bool(name) and name not in names and email not in emails
        names |= {name} - {""}
        emails |= {email} - {""}
    return (
        unrelated_count > MAX_UNRELATED_BUYERS
        or max(len(names), len(emails)) > MAX_NAMES_OR_EMAILS
        or len({buyer.address for buyer in buyers}) > MAX_ADDRESSES
    )


def find_shared_phones(orders: Iterable[Order]) -> list[str]:
    """Return the phones that unrelated buyers of `orders` share."""
    buyers_by_phone: dict[str, set[BuyerFingerprint]] = defaultdict(set)
    for order in orders:
        if order.customer.phone:
            buyers_by_phone[order.customer.phone].add(BuyerFingerprint.from_order(order))
    return [phone for phone, buyers in buyers_by_phone.items() if is_shared_phone(buyers)]


def _compute_digest(text: str | None) -> str:
    """Return a digest of `text` that ignores case, punctuation and word order, or "" if it has no word."""
    words = sorted(re.findall(r"\w+", (text or "").casefold().replace("ё", "е")))
    return blake2b(" ".join(words).encode(), digest_size=2).hexdigest() if words else ""
