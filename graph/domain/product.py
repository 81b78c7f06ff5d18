"""A product, independent of its source. `None` means that the source does not say; it never stands for zero."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from typing import Literal

PRODUCT_SOURCE = "<catalog>"  # `Passage.source` of a product that a draft cites

Availability = Literal["in_stock", "backorder", "out_of_stock"]  # "backorder" can be ordered, and ships later


@dataclass(frozen=True, slots=True)
class Sale:
    """A price that applies only in a period. A bound without a time zone is in the shop's local time."""

    price: Decimal
    starts_at: datetime | None
    ends_at: datetime | None

    def is_running(self, local_time: datetime) -> bool:
        starts_at, ends_at = (
            bound.replace(tzinfo=bound.tzinfo or local_time.tzinfo) if bound else local_time
            for bound in (self.starts_at, self.ends_at)
        )
        return starts_at <= local_time <= ends_at


@dataclass(frozen=True, slots=True)
class Variant:
    sku: str | None = None
    options: dict[str, str] = field(default_factory=dict)  # such as size and colour
    price: Decimal | None = None  # what a customer pays, unless `sale` is running
    availability: Availability | None = None
    stock: int | None = None
    restock_date: date | None = None
    sale: Sale | None = None

    def apply_sale(self, local_time: datetime) -> "Variant":
        """Return this variant with the price that a customer pays at `local_time`."""
        return replace(self, price=self.sale.price) if self.sale and self.sale.is_running(local_time) else self

    @property
    def label(self) -> str:
        return ", ".join(self.options.values())

    @property
    def is_available(self) -> bool | None:
        """Whether the variant can be ordered."""
        return None if self.availability is None else self.availability != "out_of_stock"


@dataclass(frozen=True, slots=True)
class Product:
    """A published product. It has no field for anything that a customer may not see."""

    id: str  # unique in the catalog, and stable across reloads
    name: str
    variants: tuple[Variant, ...]  # at least one
    description: str = ""
    url: str | None = None
    currency: str | None = None
    category: str | None = None
    brand: str | None = None
    attributes: dict[str, str] = field(default_factory=dict)  # the properties that all variants share
    stale_since: datetime | None = None  # when the stock was last known, if that is too long ago to call it current

    @property
    def option_values(self) -> dict[str, list[str]]:
        """The distinct values of each option."""
        return collect_option_values(self.variants)


@dataclass(frozen=True)
class ProductAnswer:
    """The answer to a question about the price or availability of `product`."""

    product: Product
    variants: Sequence[Variant]  # those that the customer asked about
    missing_options: str = ""  # the options asked for, if no variant has them; `variants` then holds all


@dataclass(frozen=True)
class ProductMention:
    """A product that a turn was about, or a request for one that is not sold. It is stored in the ledger."""

    name: str
    outcome: Literal["offered", "out_of_stock", "not_listed"]
    product_id: str | None = None
    min_price: Decimal | None = None
    max_price: Decimal | None = None
    currency: str | None = None


@dataclass(frozen=True)
class ExchangeOptions:
    """What an ordered item can be exchanged for, by `Variant.label`. It is stored with the action."""

    item_index: int
    in_stock: list[str]
    requested_out_of_stock: list[str]


def collect_option_values(variants: Iterable[Variant]) -> dict[str, list[str]]:
    values_by_name: dict[str, dict[str, None]] = {}
    for variant in variants:
        for name, value in variant.options.items():
            values_by_name.setdefault(name, {})[value] = None
    return {name: list(values) for name, values in values_by_name.items()}
