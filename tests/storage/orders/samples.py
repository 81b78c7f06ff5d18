"""The orders that every source holds in these tests, independent of any source's format."""

from dataclasses import dataclass, field
from decimal import Decimal


@dataclass
class SampleOrder:
    number: str
    phone: str = "(617) 555-0142"  # In the national format of the United States.
    status: str = "processing"
    items: tuple = (("Mug, large", 2, "15.00"), ("Teapot", 1, "40.00"))  # (name, quantity, price)
    total: str = "75.00"
    address: str = "1 Elm St"
    refunds: list = field(default_factory=list)  # (amount, note)

    @property
    def refunded_amount(self):
        return sum((Decimal(amount) for amount, _ in self.refunds), Decimal(0))

    @property
    def e164_phone(self):
        return "+1" + "".join(filter(str.isdigit, self.phone))


def create_sample_orders():
    return [
        SampleOrder("1001"),
        SampleOrder("1002", status="cancelled"),
        # Its number contains 1001, and its phone has the same last digits as that order's.
        SampleOrder("10011", phone="(202) 555-0142"),
        SampleOrder("WC-2041", phone="(202) 555-0117"),
    ]
