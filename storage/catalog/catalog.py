"""The products that the bot answers from: the last good listing of a source, in memory."""

import asyncio
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from typing import Any

from graph.domain.durations import DAY, MINUTE
from graph.domain.product import Product
from graph.errors import SetupError, UnavailableError
from storage.catalog.index import ProductIndex
from storage.catalog.snapshot import Snapshot
from storage.catalog.source import CatalogSource, Listing, LiveCatalogSource
from storage.search.index import SearchIndex

MAX_STOCK_AGE = DAY  # the stock of an older file or feed is given with its date
FIRST_LOAD_TIMEOUT = 30.0  # from the start; after it, no question waits for the products
REREAD_TIMEOUT = 4.0
RETRY_DELAY = MINUTE  # after the first failure; it doubles up to the source's interval
MAX_TRANSIENT_FAILURES = 2  # consecutive failed requests that are not yet a problem


def is_stock_stale(updated_at: float) -> bool:
    return time.time() - updated_at > MAX_STOCK_AGE


class Catalog:
    """Implements `ProductSearch`. It is empty until `sync_products` loads a listing, and always if `source` is None.

    `default_currency` applies to the products whose source names none, and `time_zone` to sales.
    `snapshot` stores each good listing for the next start.
    """

    def __init__(
        self,
        source: CatalogSource | None,
        default_currency: str | None = None,
        time_zone: tzinfo = UTC,
        snapshot: Snapshot | None = None,
    ) -> None:
        self._source = source
        self._default_currency = default_currency
        self._time_zone = time_zone
        self._snapshot = snapshot
        self._index: ProductIndex | None = None
        self._sync_lock = asyncio.Lock()
        self._first_load_event = asyncio.Event()  # set once there are products, or the first sync has failed
        self._first_load_deadline = time.monotonic() + FIRST_LOAD_TIMEOUT
        self._failure_count = 0
        self.kind = ""  # the format or platform of the last good listing
        self.updated_at = 0.0
        self.problem: str | None = None  # why the listing is not being refreshed

    @property
    def is_configured(self) -> bool:
        return self._source is not None

    @property
    def has_products(self) -> bool:
        return bool(self.all_products)

    @property
    def all_products(self) -> Collection[Product]:
        return self._index.products.values() if self._index else ()

    @property
    def search_index(self) -> SearchIndex[Any] | None:
        return self._index.word_index if self._index else None

    @property
    def is_stale(self) -> bool:
        return is_stock_stale(self.updated_at)

    @property
    def sync_delay(self) -> float:
        """The seconds to wait before the next call of `sync_products`."""
        interval = self._source.refresh_interval if self._source else DAY
        return min(interval, RETRY_DELAY * 2.0 ** min(self._failure_count - 1, 10)) if self._failure_count else interval

    async def sync_products(self) -> None:
        """Load the source if it has changed. On `SetupError` or `UnavailableError`, the last good listing stays."""
        if self._source is None:
            return
        async with self._sync_lock:
            try:
                await self._sync_source(self._source)
            finally:
                self._first_load_event.set()

    async def fetch_listing(self) -> Listing | None:
        """Return the source's listing without indexing it, in place of any call of `sync_products`."""
        return await self._source.fetch_listing() if self._source else None

    async def wait_until_loaded(self) -> None:
        if self._source and not self._first_load_event.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(self._first_load_deadline - time.monotonic()):
                    await self._first_load_event.wait()

    def search_products(self, query: str, limit: int, query_vector: bytes | None = None) -> list[Product]:
        return self._index.search_products(query, limit, query_vector) if self._index else []

    def get_products(self, product_ids: Sequence[str]) -> list[Product]:
        products = self._index.products if self._index else {}
        return [products[product_id] for product_id in product_ids if product_id in products]

    async def reread_products(self, products: Sequence[Product]) -> list[Product]:
        current_products = await asyncio.gather(*map(self._reread_product, products))
        local_time = datetime.fromtimestamp(time.time(), self._time_zone)
        return [
            replace(
                product,
                currency=product.currency or self._default_currency,
                variants=tuple(variant.apply_sale(local_time) for variant in product.variants),
            )
            for product in current_products
            if product
        ]

    async def close(self) -> None:
        if self._source:
            await self._source.close()

    async def _sync_source(self, source: CatalogSource) -> None:
        if isinstance(source, LiveCatalogSource):
            # Its listing can take minutes, and no stored price is quoted while the source answers.
            await self._restore_snapshot()
        try:
            listing = await source.fetch_listing()
        except (SetupError, UnavailableError) as error:
            self._failure_count += 1
            if isinstance(error, SetupError) or self._failure_count > MAX_TRANSIENT_FAILURES:
                self.problem = str(error)
            await self._restore_snapshot()
            raise
        self._failure_count, self.problem = 0, None
        if listing:
            await self._apply_listing(listing)
            if self._snapshot:
                await asyncio.to_thread(self._snapshot.save_listing, listing)

    async def _restore_snapshot(self) -> None:
        """Load the stored listing, unless the first load has ended."""
        snapshot = None if self._first_load_event.is_set() else self._snapshot
        if snapshot and (listing := await asyncio.to_thread(snapshot.load_listing)):
            await self._apply_listing(listing)

    async def _apply_listing(self, listing: Listing) -> None:
        self._index = await asyncio.to_thread(ProductIndex, listing.products, self._index)
        self.kind, self.updated_at = listing.kind, listing.updated_at
        self._first_load_event.set()

    async def _reread_product(self, product: Product) -> Product | None:
        is_stale = self.is_stale
        if isinstance(self._source, LiveCatalogSource):
            try:
                async with asyncio.timeout(REREAD_TIMEOUT):
                    return await self._source.fetch_product(product.id)
            except (UnavailableError, TimeoutError):
                is_stale = True
        stale_since = datetime.fromtimestamp(self.updated_at, UTC) if is_stale else None
        return next((replace(listed, stale_since=stale_since) for listed in self.get_products([product.id])), None)
