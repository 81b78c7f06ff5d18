"""Creates the order source for an address. Adapters are imported on demand, to keep start-up fast."""

import asyncio
from contextlib import suppress
from pathlib import Path

from graph.errors import SetupError, UnavailableError
from storage.file_readers import TABLE_SUFFIXES
from storage.orders.mapping import OrderMapping
from storage.orders.source import MisconfiguredError, OrderSource

CHECK_TIMEOUT = 3


async def open_order_source(
    address: str, token: str | None, mapping: OrderMapping, data_directory: Path | None = None
) -> OrderSource:
    """Create the order source, and raise `SetupError` for a wrong setting.

    A source that is only unavailable passes, because it may recover.
    """
    source = await create_order_source(address, token, mapping, data_directory)
    with suppress(UnavailableError, TimeoutError):
        try:
            async with asyncio.timeout(CHECK_TIMEOUT):
                await source.check_connection()
        except (MisconfiguredError, SetupError) as error:
            await source.close()
            raise SetupError(str(error)) from None
    return source


async def create_order_source(
    address: str, token: str | None, mapping: OrderMapping, data_directory: Path | None = None
) -> OrderSource:
    """Create the adapter for `address` (ORDERS_SOURCE) and `token` (ORDERS_TOKEN), without a connection check.

    A file source compares its export with the manifest in `data_directory`, if given. `refresh_orders` updates it.
    """
    address = address.strip()
    token = (token or "").strip() or None
    scheme, separator, _ = address.lower().partition("://")
    if not separator:
        from storage.orders.sources.files import FileOrderSource

        if Path(address).suffix.lower() in (".sqlite", ".sqlite3", ".db"):
            raise SetupError(f"ORDERS_SOURCE: write a database as a URL: sqlite:///{address}")
        return await asyncio.to_thread(FileOrderSource, Path(address).expanduser(), mapping, data_directory)
    platform, _, protocol = scheme.rpartition("+")
    if protocol in ("http", "https"):
        http_address = address[len(scheme) - len(protocol) :]
        return _create_http_source(platform, http_address, token, mapping)
    if scheme in ("woocommerce", "shopify", "retailcrm"):
        raise SetupError(f"ORDERS_SOURCE: begin the address with {scheme}+https://")
    from storage.orders.sources.sql import SqlOrderSource

    return SqlOrderSource(address, token, mapping)


def _create_http_source(platform: str, address: str, token: str | None, mapping: OrderMapping) -> OrderSource:
    """Create the adapter for `platform`, the scheme's prefix before `+`. An empty prefix selects the order API."""
    from yarl import URL

    try:
        url = URL(address)
    except ValueError:
        url = URL()
    if not url.host or url.user or url.query:
        raise SetupError("ORDERS_SOURCE must be a plain address, with a host and no `?`. A key goes in ORDERS_TOKEN.")
    if token and not (token.isascii() and token.isprintable()):
        raise SetupError("ORDERS_TOKEN has a character that no key has. Copy it again.")
    match platform:
        case "" if url.suffix.lower() in TABLE_SUFFIXES:
            raise SetupError("ORDERS_SOURCE: an export is read from disk. Download it there and give its path.")
        case "":
            from storage.orders.sources.api import ApiOrderSource

            return ApiOrderSource(url, token, mapping)
        case "woocommerce":
            from storage.orders.sources.woocommerce.source import WooCommerceOrderSource

            return WooCommerceOrderSource(url, token, mapping)
        case "shopify":
            from storage.orders.sources.shopify.source import ShopifyOrderSource

            return ShopifyOrderSource(url, token, mapping)
        case "retailcrm":
            from storage.orders.sources.retailcrm.source import RetailCrmOrderSource

            return RetailCrmOrderSource(url, token, mapping)
    raise SetupError(f"ORDERS_SOURCE: “{platform}” is not one of woocommerce, shopify and retailcrm.")
