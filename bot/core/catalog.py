"""Opens the catalog that the settings describe."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from bot.settings import Settings, reveal_secret
from storage.catalog.catalog import Catalog
from storage.catalog.factory import create_catalog_source
from storage.catalog.snapshot import Snapshot
from storage.orders.mapping import load_mapping


@asynccontextmanager
async def open_catalog(settings: Settings, snapshot_directory: Path | None = None) -> AsyncIterator[Catalog]:
    """Yield the catalog, which is empty until its first sync. Nothing is read or requested here.

    With `snapshot_directory`, the last good listing is stored there for the next start.
    """
    currency = load_mapping(settings.orders_mapping, settings.shop_country, settings.time_zone).currency
    token = reveal_secret(settings.orders_token)
    source = create_catalog_source(settings.catalog_source, settings.orders_source, token)
    address = settings.catalog_source or settings.orders_source or ""
    snapshot = Snapshot(snapshot_directory, address) if snapshot_directory else None
    catalog = Catalog(source, currency, settings.time_zone, snapshot)
    try:
        yield catalog
    finally:
        await catalog.close()
