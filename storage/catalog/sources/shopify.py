"""The products of a Shopify shop, through its Admin GraphQL API. It needs the `read_products` scope."""

import asyncio
import time
from collections.abc import AsyncIterator

from yarl import URL

from graph.domain.product import Availability, Product, Variant
from storage.catalog.readers.grouping import Entry, group_entries
from storage.catalog.readers.platform_exports import SHOPIFY_DEFAULT_OPTION
from storage.catalog.source import Listing, LiveCatalogSource, check_variant_count
from storage.catalog.values import build_variant, clean_properties, parse_decimal_price
from storage.orders.sources.http import JsonObject
from storage.orders.sources.shopify.client import ShopifyClient

PAGE_DELAY = 0.5  # a sync shares the app's query cost limit with customers' order lookups
_VARIANTS_QUERY = """query ProductVariants($search: String!, $after: String) {
  shop { currencyCode }
  productVariants(first: 100, query: $search, after: $after) {
    nodes {
      sku price availableForSale inventoryQuantity inventoryPolicy selectedOptions { name value }
      product { id title description onlineStoreUrl status vendor productType tracksInventory }
    }
    pageInfo { hasNextPage endCursor }
  }
}"""


class ShopifyCatalogSource(LiveCatalogSource):
    def __init__(self, url: URL, token: str | None) -> None:
        self._client = ShopifyClient(url, token)

    async def fetch_listing(self) -> Listing:
        started_at = time.time()
        entries: list[Entry] = []
        async for page in self._iterate_pages("product_status:active", PAGE_DELAY):
            entries += page
            check_variant_count(len(entries))
        return Listing("Shopify", await asyncio.to_thread(group_entries, entries), started_at)

    async def fetch_product(self, product_id: str) -> Product | None:
        entries = [entry async for page in self._iterate_pages(f"product_id:{product_id}", 0) for entry in page]
        return next((product for product in group_entries(entries) if product.id == product_id), None)

    async def close(self) -> None:
        await self._client.close()

    async def _iterate_pages(self, search_query: str, page_delay: float) -> AsyncIterator[list[Entry]]:
        cursor = None
        while True:
            with self._client.translate_parse_errors():
                data = await self._client.run_query(_VARIANTS_QUERY, search=search_query, after=cursor)
                nodes, page_info = data["productVariants"]["nodes"], data["productVariants"]["pageInfo"]
                currency = data["shop"]["currencyCode"]
                entries = [_parse_entry(node, currency) for node in nodes if _is_published(node["product"])]
                cursor = page_info["endCursor"] if page_info["hasNextPage"] else None
            yield entries
            if cursor is None:
                return
            await asyncio.sleep(page_delay)


def _is_published(raw_product: JsonObject) -> bool:
    return raw_product["status"] == "ACTIVE" and bool(raw_product["onlineStoreUrl"])


def _parse_entry(node: JsonObject, currency: str) -> Entry:
    raw_product = node["product"]
    return Entry(
        product_id=raw_product["id"].rpartition("/")[2],
        name=raw_product["title"],
        variant=_parse_variant(node),
        description=raw_product["description"],
        url=raw_product["onlineStoreUrl"],
        currency=currency,
        category=raw_product["productType"],
        brand=raw_product["vendor"],
    )


def _parse_variant(node: JsonObject) -> Variant:
    stock = node["inventoryQuantity"] if node["product"]["tracksInventory"] else None
    availability: Availability = "in_stock" if node["availableForSale"] else "out_of_stock"
    if node["availableForSale"] and node["inventoryPolicy"] == "CONTINUE" and stock is not None and stock <= 0:
        availability = "backorder"
    pairs = ((option["name"], option["value"]) for option in node["selectedOptions"])
    options = clean_properties(pair for pair in pairs if pair[1] != SHOPIFY_DEFAULT_OPTION)
    return build_variant(node["sku"], options, parse_decimal_price(node["price"]), availability, stock)
