"""The port that every catalog source implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from graph.domain.durations import MINUTE
from graph.domain.product import Product
from graph.errors import SetupError

MAX_VARIANTS = 500_000


@dataclass(frozen=True)
class Listing:
    """All the published products of a source."""

    kind: str  # the format or the platform, for `deskhand doctor`
    products: list[Product]
    updated_at: float  # when the source last knew the prices and the stock


class CatalogSource(ABC):
    """Methods raise `SetupError` for content that cannot be read, and `UnavailableError` for a failed request."""

    refresh_interval: ClassVar[float] = 30 * MINUTE

    @abstractmethod
    async def fetch_listing(self) -> Listing | None:
        """Return the products, or None if they have not changed since the last call that returned them."""

    async def close(self) -> None:  # noqa: B027 (a source without connections has nothing to close)
        """Release the source's connections."""


class LiveCatalogSource(CatalogSource):
    """A source that can read a single product at the time of a question."""

    @abstractmethod
    async def fetch_product(self, product_id: str) -> Product | None:
        """Return the current state of the product, or None if it is no longer published."""


def check_variant_count(variant_count: int) -> None:
    if variant_count > MAX_VARIANTS:
        raise SetupError(f"The catalog has over {MAX_VARIANTS:,} variants, which is the limit.")
