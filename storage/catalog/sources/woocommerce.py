"""The products of a WooCommerce shop, through its REST API."""

import asyncio
import time
from typing import NamedTuple

from yarl import URL

from graph.domain.product import Product, Variant
from storage.catalog.source import MAX_VARIANTS, Listing, LiveCatalogSource, check_variant_count
from storage.catalog.sources.woocommerce_tax import TaxDisplay, fetch_tax_display
from storage.catalog.values import (
    build_variant,
    clean_description,
    clean_name,
    clean_properties,
    parse_availability,
    parse_decimal_price,
    parse_stock_count,
)
from storage.orders.sources.http import JsonObject
from storage.orders.sources.woocommerce.client import PAGE_SIZE, WooCommerceClient
from storage.orders.values import join_unique, parse_web_url

MAX_CONCURRENT_READS = 4
_MAX_PAGES = MAX_VARIANTS // PAGE_SIZE
_VARIATION_FIELDS = "id,status,sku,price,stock_status,stock_quantity,attributes,tax_class"
_PRODUCT_FIELDS = (
    f"{_VARIATION_FIELDS},name,type,catalog_visibility,post_password,permalink,short_description,description,"
    "categories,brands,variations,date_modified_gmt,tax_status"
)


class _Pricing(NamedTuple):
    currency: str
    tax_display: TaxDisplay


class WooCommerceCatalogSource(LiveCatalogSource):
    def __init__(self, url: URL, token: str | None) -> None:
        self._client = WooCommerceClient(url, token)
        self._pricing: _Pricing | None = None
        # Each variable product costs a request, so a sync reuses the products whose own record is unchanged.
        self._synced_products: dict[int, Product] = {}  # by the hash of that record

    async def fetch_listing(self) -> Listing:
        started_at = time.time()
        products: dict[int, Product] = {}
        variant_count = 0
        query = {"status": "publish", "orderby": "id", "order": "asc", "_fields": _PRODUCT_FIELDS}
        with self._client.translate_parse_errors():
            pricing = await self._refresh_pricing()
            async for page in self._client.iterate_pages("products", query, _MAX_PAGES):
                for start in range(0, len(page), MAX_CONCURRENT_READS):
                    batch = {hash(f"{pricing}{raw}"): raw for raw in page[start : start + MAX_CONCURRENT_READS]}
                    results = await asyncio.gather(*(self._sync_product(key, raw) for key, raw in batch.items()))
                    products |= {key: product for key, product in zip(batch, results, strict=True) if product}
                    variant_count += sum(len(product.variants) for product in results if product)
                    check_variant_count(variant_count)
        self._synced_products = products
        return Listing("WooCommerce", list(products.values()), started_at)

    async def fetch_product(self, product_id: str) -> Product | None:
        response = await self._client.send_read(f"products/{product_id}", {"_fields": _PRODUCT_FIELDS})
        if response.status == 404 and response.body is not None:
            return None
        with self._client.translate_parse_errors():
            return await self._read_product(self._client.require_body(response))

    async def close(self) -> None:
        await self._client.close()

    async def _refresh_pricing(self) -> _Pricing:
        currency = (await self._client.fetch_json("data/currencies/current"))["code"]
        self._pricing = _Pricing(currency, await fetch_tax_display(self._client))
        return self._pricing

    async def _sync_product(self, record_hash: int, raw_product: JsonObject) -> Product | None:
        return self._synced_products.get(record_hash) or await self._read_product(raw_product)

    async def _read_product(self, raw_product: JsonObject) -> Product | None:
        is_hidden = raw_product["catalog_visibility"] == "hidden" or raw_product.get("post_password")
        if raw_product["status"] != "publish" or is_hidden or raw_product["type"] == "grouped":
            return None
        pricing = self._pricing or await self._refresh_pricing()  # a restored product can precede the first listing
        variants = [_parse_variant(raw_product, raw_product, pricing.tax_display)]
        if raw_product["variations"]:
            route, query = f"products/{raw_product['id']}/variations", {"order": "asc", "_fields": _VARIATION_FIELDS}
            variants = [
                _parse_variant(raw, raw_product, pricing.tax_display)
                async for page in self._client.iterate_pages(route, query, _MAX_PAGES)
                for raw in page
                if raw["status"] == "publish"
            ]
        if not variants:
            return None
        categories = (category["name"] for category in raw_product["categories"] if category["slug"] != "uncategorized")
        return Product(
            id=str(raw_product["id"]),
            name=clean_name(raw_product["name"]),
            variants=tuple(variants),
            description=clean_description(f"{raw_product['short_description']} {raw_product['description']}"),
            url=parse_web_url(raw_product["permalink"]),
            currency=pricing.currency,
            category=join_unique(map(clean_name, categories)),
            brand=join_unique(clean_name(brand["name"]) for brand in raw_product.get("brands", ())),
            attributes=clean_properties(
                (attribute["name"], ", ".join(attribute["options"]))
                for attribute in raw_product["attributes"]
                if attribute["visible"] and not any(attribute["name"] in variant.options for variant in variants)
            ),
        )


def _parse_variant(raw: JsonObject, raw_product: JsonObject, tax_display: TaxDisplay) -> Variant:
    """Parse `raw`, which is a variation of `raw_product`, or `raw_product` itself if that has none."""
    attributes = () if raw is raw_product else raw["attributes"]
    options = clean_properties((attribute["name"], attribute["option"]) for attribute in attributes)
    price, stock = parse_decimal_price(raw["price"]), parse_stock_count(str(raw["stock_quantity"]))
    if price and raw_product.get("tax_status") == "taxable":
        price = tax_display.convert_price(price, (raw_product if raw["tax_class"] == "parent" else raw)["tax_class"])
    return build_variant(raw["sku"], options, price, parse_availability(raw["stock_status"]), stock)
