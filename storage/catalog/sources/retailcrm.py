"""The products of a RetailCRM account. Its key needs access to `store/products`."""

import asyncio
import time
from itertools import count

from yarl import URL

from graph.domain.product import Product
from storage.catalog.readers.grouping import Entry, group_entries
from storage.catalog.source import Listing, LiveCatalogSource, check_variant_count
from storage.catalog.values import (
    build_variant,
    clean_properties,
    parse_availability,
    parse_currency,
    parse_decimal_price,
    parse_stock_count,
)
from storage.orders.sources.http import JsonObject
from storage.orders.sources.retailcrm.client import RetailCrmClient

PAGE_DELAY = 0.5  # a sync shares the key's rate limit with customers' order lookups
_BASE_PRICE_TYPE = "base"  # the other price types include wholesale prices


class RetailCrmCatalogSource(LiveCatalogSource):
    def __init__(self, url: URL, token: str | None) -> None:
        self._client = RetailCrmClient(url, token)
        self._has_stock_counts = False  # an account that keeps no stock reports zero for everything

    async def fetch_listing(self) -> Listing:
        started_at = time.time()
        entries: list[Entry] = []
        with self._client.translate_parse_errors():
            for page_number in count(1):
                query = [("filter[active]", "1"), ("limit", "100"), ("page", str(page_number))]
                body = await self._client.fetch_json("store/products", query)
                entries += _parse_entries(body)
                check_variant_count(len(entries))
                if page_number >= body["pagination"]["totalPageCount"]:
                    break
                await asyncio.sleep(PAGE_DELAY)
        self._has_stock_counts = any(entry.variant.is_available for entry in entries)
        return Listing("RetailCRM", await asyncio.to_thread(self._group_entries, entries), started_at)

    async def fetch_product(self, product_id: str) -> Product | None:
        with self._client.translate_parse_errors():
            entries = _parse_entries(await self._client.fetch_json("store/products", [("filter[ids][]", product_id)]))
        return next((product for product in self._group_entries(entries) if product.id == product_id), None)

    async def close(self) -> None:
        await self._client.close()

    def _group_entries(self, entries: list[Entry]) -> list[Product]:
        for entry in entries:
            if not self._has_stock_counts and not entry.variant.is_available:
                entry.variant = build_variant(entry.variant.sku, entry.variant.options, entry.variant.price, None)
        return group_entries(entries)


def _parse_entries(body: JsonObject) -> list[Entry]:
    return [
        _parse_entry(raw_product, offer)
        for raw_product in body["products"]
        if raw_product.get("active", True)
        for offer in raw_product.get("offers", ())
        if offer.get("active", True)
    ]


def _parse_entry(raw_product: JsonObject, offer: JsonObject) -> Entry:
    base_price: JsonObject = next(
        (price for price in offer.get("prices", ()) if price["priceType"] == _BASE_PRICE_TYPE), {}
    )
    price = parse_decimal_price(base_price.get("price", offer.get("price")))
    quantity = str(offer.get("quantity", ""))
    properties = clean_properties((name, str(value)) for name, value in (offer.get("properties") or {}).items())
    sku = offer.get("article") or raw_product.get("article")
    # An offer's name tells it from the others if no property does.
    has_own_name = not properties and len(raw_product["offers"]) > 1
    options = clean_properties([("variant", offer.get("name", ""))]) if has_own_name else {}
    return Entry(
        product_id=str(raw_product["id"]),
        name=raw_product["name"],
        variant=build_variant(sku, options, price, parse_availability(quantity), parse_stock_count(quantity)),
        description=raw_product.get("description") or "",
        url=raw_product.get("url") or "",
        currency=parse_currency(base_price.get("currency") or ""),
        brand=raw_product.get("manufacturer") or "",
        properties=properties,
    )
