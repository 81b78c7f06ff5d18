"""An order, independent of its source. `None` means that the source does not say; it never stands for zero."""

from datetime import MAXYEAR, MINYEAR, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field

ORDER_STATUSES = ("pending", "processing", "shipped", "delivered", "cancelled", "refunded")
FINAL_ORDER_STATUSES = frozenset({"delivered", "cancelled", "refunded"})
DISPATCHED_ORDER_STATUSES = frozenset({"shipped", "delivered"})

PaymentStatus = Literal["unpaid", "paid", "partially_refunded", "refunded"]
# "change" is any other change to an order, described in the customer's words.
ActionKind = Literal["refund", "exchange", "cancel", "address", "change"]
Quantity = int | float


def _drop_null_timestamp(timestamp: datetime | None) -> datetime | None:
    """Return None for a back end's null value, such as 0001-01-01, whose conversion to another time zone overflows."""
    return timestamp if timestamp and MINYEAR < timestamp.year < MAXYEAR else None


Timestamp = Annotated[datetime | None, AfterValidator(_drop_null_timestamp)]


class Item(BaseModel, frozen=True):
    id: str | None = None  # the shop's id of this order line
    name: str
    options: dict[str, str] = {}  # such as size and colour
    quantity: Quantity = 1
    refunded_quantity: Quantity | None = None
    price: Decimal | None = None  # of one unit, with tax and after discounts where the source reports them
    category: str | None = None

    @property
    def title(self) -> str:
        """The name with those option values that it does not already contain."""
        values = [value for value in self.options.values() if value.lower() not in self.name.lower().split(", ")]
        return f"{self.name} ({', '.join(values)})" if values else self.name

    @property
    def remaining_quantity(self) -> Quantity:
        """The number of units that are not known to be refunded."""
        return max(self.quantity - (self.refunded_quantity or 0), 0)


class Refund(BaseModel, frozen=True):
    amount: Decimal
    created_at: Timestamp = None
    idempotency_key: str | None = None  # set if this bot made the refund
    is_recorded: bool = True  # False for a refund of this bot that the shop's record does not show yet


class ActionStatus(BaseModel, frozen=True):
    """A customer's request about an order that the desk has not finished, or has declined."""

    kind: ActionKind
    progress: Literal["under_review", "awaiting_parcel", "approved", "declined"]


class Buyer(BaseModel, frozen=True):
    name: str | None = None
    phone: str | None = None  # E.164. It proves ownership, so a source omits a doubtful one.
    email: str | None = None
    telegram_id: int | None = None


class Order(BaseModel, frozen=True):
    number: str  # as the shop prints it, without a leading # or №
    status: str | None = None  # one of ORDER_STATUSES, or the shop's own word
    created_at: Timestamp = None
    payment_status: PaymentStatus | None = None
    # The order was or will be paid in a way that the source cannot reverse, such as cash on delivery.
    is_paid_offline: bool = False
    total: Decimal | None = None  # before any refund
    refunded: Decimal | None = None  # the sum of all refunds so far
    refunds: tuple[Refund, ...] = ()  # the individual refunds that are known; there may be others
    currency: str | None = None
    items: tuple[Item, ...] = ()
    customer: Buyer = Buyer()
    address: str | None = None
    carrier: str | None = None
    tracking_number: str | None = None
    tracking_url: str | None = None
    eta: date | None = None
    delivered_at: Timestamp = None
    has_failed_delivery: bool = False  # the carrier reported a failed delivery or a failed attempt
    # The shop considers the order complete and will not report its delivery, as with WooCommerce's `completed`.
    is_completed: bool = False
    # Added by the bot from its own actions; no source sets it.
    requests: tuple[ActionStatus, ...] = Field(default=(), exclude_if=lambda requests: not requests)

    @property
    def is_open(self) -> bool:
        return self.status not in FINAL_ORDER_STATUSES and not self.is_completed

    @property
    def awaits_dispatch(self) -> bool:
        """Whether the record says that the goods are still to be sent. False if `status` is not in ORDER_STATUSES."""
        return self.status in ("pending", "processing")

    @property
    def is_paid(self) -> bool:
        """Whether the record says that the shop holds some of the customer's money."""
        return self.payment_status in ("paid", "partially_refunded")

    @property
    def has_refund_activity(self) -> bool:
        """Whether money was returned or was requested back, or is owed for a cancellation."""
        return (
            bool(self.refunded or self.refunds)
            or self.status == "refunded"
            or self.payment_status in ("partially_refunded", "refunded")
            or (self.status == "cancelled" and self.payment_status == "paid")
            or any(request.kind in ("refund", "cancel") for request in self.requests)
        )

    @property
    def item_titles(self) -> list[str]:
        return [item.title for item in self.items]

    @property
    def awaits_payment(self) -> bool:
        """Whether the shop waits for the customer to pay before it processes the order."""
        return self.status == "pending" and self.payment_status == "unpaid" and not self.is_paid_offline

    def to_time_zone(self, zone: tzinfo) -> Self:
        """Return an equal order whose timestamps have the date and the time that they have in `zone`."""

        def convert_timestamp(timestamp: Timestamp) -> Timestamp:
            # A fixed offset, because a ZoneInfo time in the hour that DST repeats equals no time in another zone.
            return timestamp and timestamp.astimezone(timezone(timestamp.astimezone(zone).utcoffset() or timedelta()))

        refunds = tuple(
            refund.model_copy(update={"created_at": convert_timestamp(refund.created_at)}) for refund in self.refunds
        )
        created_at, delivered_at = convert_timestamp(self.created_at), convert_timestamp(self.delivered_at)
        return self.model_copy(update={"created_at": created_at, "delivered_at": delivered_at, "refunds": refunds})
