"""Creates the catalog source for the settings. Adapters are imported on demand, to keep start-up fast."""

from pathlib import Path

from yarl import URL

from graph.errors import SetupError
from storage.catalog.source import CatalogSource

DISABLED = "none"  # the CATALOG_SOURCE that turns a platform's products off


def create_catalog_source(address: str | None, orders_address: str | None, token: str | None) -> CatalogSource | None:
    """Return the source for `address` (CATALOG_SOURCE), or else for the platform in `orders_address`, if it is one."""
    if address is None:
        return _create_platform_source(orders_address or "", (token or "").strip() or None)
    if address.lower() == DISABLED:
        return None
    from storage.catalog.sources.files import FeedCatalogSource, FileCatalogSource

    if "://" not in address:
        return FileCatalogSource(Path(address).expanduser())
    url = _parse_url(address, "CATALOG_SOURCE must be a file's path or a feed's http(s):// URL.")
    return FeedCatalogSource(url)


def _create_platform_source(orders_address: str, token: str | None) -> CatalogSource | None:
    platform, _, address = orders_address.partition("+")
    error_message = f"ORDERS_SOURCE: begin the address with {platform}+https://"
    match platform.lower():
        case "woocommerce":
            from storage.catalog.sources.woocommerce import WooCommerceCatalogSource

            return WooCommerceCatalogSource(_parse_url(address, error_message), token)
        case "shopify":
            from storage.catalog.sources.shopify import ShopifyCatalogSource

            return ShopifyCatalogSource(_parse_url(address, error_message), token)
        case "retailcrm":
            from storage.catalog.sources.retailcrm import RetailCrmCatalogSource

            return RetailCrmCatalogSource(_parse_url(address, error_message), token)
    return None


def _parse_url(address: str, error_message: str) -> URL:
    try:
        url = URL(address)
    except ValueError:
        raise SetupError(error_message) from None
    if url.scheme not in ("http", "https") or not url.host:
        raise SetupError(error_message)
    return url
