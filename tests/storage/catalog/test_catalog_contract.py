"""One suite for every catalog source. Each serves the same shop: an apron in two sizes, a mug and a draft."""

import asyncio
import json
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from decimal import Decimal

import pytest
from aiohttp import web

from bot.sandbox.loopback import serve_on_loopback
from graph.domain.durations import DAY
from graph.errors import SetupError, UnavailableError
from storage.catalog import source as source_module
from storage.catalog.catalog import Catalog
from storage.catalog.factory import create_catalog_source
from storage.catalog.snapshot import Snapshot
from storage.catalog.sources import files

PURCHASE_PRICE = "7.77"
PLATFORMS = ("woocommerce", "shopify", "retailcrm")


@dataclass
class Row:
    product_id: int
    name: str
    sku: str
    size: str
    price: str
    stock: int
    is_published: bool = True


def create_rows():
    return [
        Row(1, "Linen Apron", "APR-S", "S", "25.00", 3),
        Row(1, "Linen Apron", "APR-M", "M", "27.50", 0),
        Row(2, "Stoneware Mug", "MUG-1", "", "12.00", 9),
        Row(3, "Secret Apron", "SEC-1", "", "99.00", 1, is_published=False),
    ]


def render_price_list(rows):
    lines = [f"{r.name},{r.sku},{r.size},{PURCHASE_PRICE},{r.price},{r.stock},{r.is_published}" for r in rows]
    return "\n".join(["Name,SKU,Size,Cost,Price,Stock,Published", *lines, ""])


def render_shopify_csv(rows):
    header = (
        "Handle,Title,Status,Option1 Name,Option1 Value,Variant SKU,Variant Price,Cost per item,"
        "Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy"
    )
    lines = [
        f"p{r.product_id},{r.name},{'active' if r.is_published else 'draft'},Size,{r.size or 'Default Title'},"
        f"{r.sku},{r.price},{PURCHASE_PRICE},shopify,{r.stock},deny"
        for r in rows
    ]
    return "\n".join([header, *lines, ""])


def render_woocommerce_csv(rows):
    header = "ID,Type,SKU,Name,Published,In stock?,Stock,Regular price,Parent,Attribute 1 name,Attribute 1 value(s)"
    lines = [
        f"{10 + index},{'variation' if r.size else 'simple'},{r.sku},{r.name},{1 if r.is_published else -1},"
        f"{int(r.stock > 0)},{r.stock},{r.price},{'id:1' if r.size else ''},Size,{r.size}"
        for index, r in enumerate(rows)
    ]
    return "\n".join([header, *lines, '1,variable,,Linen Apron,1,1,,,,Size,"S, M"', ""])


def render_yml(rows):
    offers = "".join(
        f'<offer id="{r.sku}" group_id="{r.product_id}"><name>{r.name} {r.size}</name><price>{r.price}</price>'
        f"<purchase_price>{PURCHASE_PRICE}</purchase_price><count>{r.stock}</count>"
        f'<param name="Cost">{PURCHASE_PRICE}</param><param name="Size">{r.size}</param>'
        f"<disabled>{not r.is_published}</disabled></offer>"
        for r in rows
    )
    return f'<!DOCTYPE yml_catalog SYSTEM "shops.dtd"><yml_catalog><shop><offers>{offers}</offers></shop></yml_catalog>'


def render_google_feed(rows):
    items = "".join(
        f"<item><g:id>{r.sku}</g:id><title>{r.name}</title><g:item_group_id>{r.product_id}</g:item_group_id>"
        f"<g:shipping><g:price>1 USD</g:price></g:shipping><g:price>{r.price} USD</g:price><g:size>{r.size}</g:size>"
        f"<g:cost_of_goods_sold>{PURCHASE_PRICE} USD</g:cost_of_goods_sold>"
        f"<g:availability>{'in stock' if r.stock else 'out_of_stock'}</g:availability></item>"
        for r in rows
        if r.is_published
    )
    return f'<rss xmlns:g="http://base.google.com/ns/1.0"><channel>{items}</channel></rss>'


RENDERERS = {
    "price_list": render_price_list,
    "shopify_csv": render_shopify_csv,
    "woocommerce_csv": render_woocommerce_csv,
    "yml": render_yml,
    "google": render_google_feed,
}


@dataclass
class FakeShop:
    """Serves `rows` as a feed, and through each platform's API with one record on a page."""

    rows: list[Row] = field(default_factory=create_rows)
    is_broken: bool = False
    settings: dict[str, str] = field(default_factory=dict)  # of WooCommerce, without the prefix `woocommerce_`
    tax_rates: list[dict] = field(default_factory=list)
    feed_statuses: list[int] = field(default_factory=list)

    async def handle_request(self, request):
        if self.is_broken:
            return web.Response(status=500)
        if request.path == "/feed":
            body = render_yml(self.rows)
            etag = f'"{hash(body)}"'
            self.feed_statuses.append(304 if request.headers.get("If-None-Match") == etag else 200)
            return web.Response(text=body, status=self.feed_statuses[-1], headers={"ETag": etag})
        if request.path.endswith("graphql.json"):
            return web.json_response({"data": self._query_shopify((await request.json())["variables"])})
        if request.path == "/api/v5/store/products":
            return web.json_response(self._list_retailcrm_products(request.query))
        return web.json_response(self._read_woocommerce(request.path.removeprefix("/wp-json/wc/v3/").split("/")))

    def _group_rows(self):
        return {r.product_id: [other for other in self.rows if other.product_id == r.product_id] for r in self.rows}

    def _read_woocommerce(self, route):
        def build_variation(r):
            stock_status = "instock" if r.stock else "outofstock"
            return {"sku": r.sku, "price": r.price, "stock_status": stock_status, "stock_quantity": r.stock} | {
                "status": "publish" if r.is_published else "draft",
                "attributes": [{"name": "Size", "option": r.size}],
                "tax_class": "parent",
                "cost_of_goods_sold": {"total_value": PURCHASE_PRICE},
            }

        def build_product(rows):
            return (
                build_variation(rows[0])
                | dict.fromkeys(("permalink", "description", "short_description"), "")
                | {"id": rows[0].product_id, "name": rows[0].name, "catalog_visibility": "visible", "categories": []}
                | {"type": "variable" if rows[1:] else "simple", "variations": [7, 8] if rows[1:] else []}
                | {"attributes": [], "tax_status": "taxable", "tax_class": "" if rows[1:] else "zero-rate"}
            )

        match route:
            case ["settings", _]:
                return [{"id": f"woocommerce_{name}", "value": value} for name, value in self.settings.items()]
            case ["taxes"]:
                return self.tax_rates
            case ["products"]:
                return list(map(build_product, self._group_rows().values()))
            case ["products", product_id]:
                return build_product(self._group_rows()[int(product_id)])
            case ["products", product_id, "variations"]:
                return list(map(build_variation, self._group_rows()[int(product_id)]))
        return {"code": "GBP"}

    def _query_shopify(self, variables):
        search_filters = ("product_status:active", "product_id:{}")
        rows = [r for r in self.rows if variables["search"] in (text.format(r.product_id) for text in search_filters)]
        start = int(variables["after"] or 0)
        nodes = [
            {"sku": r.sku, "price": r.price, "availableForSale": r.stock > 0, "inventoryQuantity": r.stock}
            | {"inventoryPolicy": "DENY", "selectedOptions": [{"name": "Size", "value": r.size or "Default Title"}]}
            | {
                "product": dict.fromkeys(("description", "vendor", "productType"), "")
                | {"id": f"gid://shopify/Product/{r.product_id}", "title": r.name, "tracksInventory": True}
                | {"status": "ACTIVE", "onlineStoreUrl": "https://shop.example/p" if r.is_published else None}
            }
            for r in rows[start : start + 1]
        ]
        page_info = {"hasNextPage": start + 1 < len(rows), "endCursor": str(start + 1)}
        return {"shop": {"currencyCode": "GBP"}, "productVariants": {"nodes": nodes, "pageInfo": page_info}}

    def _list_retailcrm_products(self, query):
        def build_offer(r):
            prices = [{"priceType": "opt", "price": PURCHASE_PRICE}, {"priceType": "base", "price": float(r.price)}]
            properties = {"Size": r.size} if r.size else []
            offer = {"article": r.sku, "prices": prices, "quantity": r.stock, "properties": properties}
            return offer | {"purchasePrice": PURCHASE_PRICE}

        products = [
            {
                "id": product_id,
                "name": rows[0].name,
                "active": rows[0].is_published,
                "offers": [*map(build_offer, rows)],
            }
            for product_id, rows in self._group_rows().items()
            if query.get("filter[ids][]", str(product_id)) == str(product_id)
        ]
        page_number = int(query.get("page", 1))
        return {"products": products[page_number - 1 : page_number], "pagination": {"totalPageCount": len(products)}}


@pytest.fixture
def shop():
    return FakeShop()


@pytest.fixture(params=[*RENDERERS, "feed", *PLATFORMS])
def kind(request):
    return request.param


@pytest.fixture
def publish_changes(shop, kind, tmp_path):
    def write_file():
        if kind in RENDERERS:
            (tmp_path / "catalog").write_text(json.dumps({}) if shop.is_broken else RENDERERS[kind](shop.rows))

    return write_file


@pytest.fixture
async def create_catalog(shop, kind, tmp_path, publish_changes, monkeypatch):
    monkeypatch.setattr(files, "DEBOUNCE_DELAY", 0)
    for platform in ("shopify", "retailcrm"):
        monkeypatch.setattr(f"storage.catalog.sources.{platform}.PAGE_DELAY", 0)
    publish_changes()
    application = web.Application()
    application.router.add_route("*", "/{path:.*}", shop.handle_request)
    async with AsyncExitStack() as stack:
        url = await stack.enter_async_context(serve_on_loopback(application))
        address = None if kind in PLATFORMS else f"{url}/feed" if kind == "feed" else str(tmp_path / "catalog")
        token = "ck_1:cs_1" if kind == "woocommerce" else "token"

        def create_unsynced_catalog(snapshot_address="shop"):
            source = create_catalog_source(address, f"{kind}+{url}", token)
            catalog = Catalog(source, snapshot=Snapshot(tmp_path / "data", snapshot_address))
            stack.push_async_callback(catalog.close)
            return catalog

        yield create_unsynced_catalog


@pytest.fixture
async def catalog(create_catalog):
    catalog = create_catalog()
    await catalog.sync_products()
    return catalog


async def quote_product(catalog, query):
    return (await catalog.reread_products(catalog.search_products(query, 1)))[0]


async def test_search_returns_published_products_with_variants_and_no_purchase_price(catalog):
    apron = await quote_product(catalog, "aprons")
    assert apron.name == "Linen Apron"
    assert [(variant.sku, variant.label, variant.price, variant.is_available) for variant in apron.variants] == [
        ("APR-S", "S", Decimal(25), True),
        ("APR-M", "M", Decimal("27.5"), False),
    ]
    assert apron.stale_since is None
    assert (await quote_product(catalog, "is mug-1 there?")).variants[0].options == {}
    assert sorted(product.name for product in catalog.all_products) == ["Linen Apron", "Stoneware Mug"]
    assert PURCHASE_PRICE not in repr(list(catalog.all_products))


async def test_changed_price_is_quoted_after_sync_and_from_platform_at_once(catalog, shop, kind, publish_changes):
    shop.rows[1].price = "31.00"
    publish_changes()
    if kind not in PLATFORMS:
        await catalog.sync_products()
    assert (await quote_product(catalog, "apron")).variants[1].price == 31


async def test_unpublished_product_is_no_longer_quoted(catalog, shop, kind, publish_changes):
    products = catalog.search_products("mug", 1)
    shop.rows[2].is_published = False
    publish_changes()
    if kind not in PLATFORMS:
        await catalog.sync_products()
    assert await catalog.reread_products(products) == []


async def test_broken_source_leaves_last_listing_and_reports_problem(catalog, shop, kind, publish_changes):
    shop.is_broken = True
    publish_changes()
    for _ in range(3):
        with pytest.raises((SetupError, UnavailableError)):
            await catalog.sync_products()
    assert catalog.problem
    mug = await quote_product(catalog, "mug")
    assert mug.variants[0].price == 12
    assert bool(mug.stale_since) == (kind in PLATFORMS)


async def test_restart_with_broken_source_loads_last_listing_with_its_date(
    catalog, create_catalog, shop, publish_changes, monkeypatch
):
    restarted, reconfigured = create_catalog(), create_catalog("another shop")
    shop.is_broken = True
    publish_changes()
    restart_time = time.time() + 2 * DAY
    monkeypatch.setattr(time, "time", lambda: restart_time)
    for new_catalog in (restarted, reconfigured):
        with pytest.raises((SetupError, UnavailableError)):
            await new_catalog.sync_products()
    assert list(restarted.all_products) == list(catalog.all_products)
    mug = await quote_product(restarted, "mug")
    assert mug.stale_since.timestamp() == pytest.approx(catalog.updated_at, abs=0.001)
    assert not reconfigured.has_products


@pytest.mark.parametrize("kind", ["shopify"])
async def test_restart_quotes_current_price_before_platform_listing_ends(catalog, create_catalog, shop, monkeypatch):
    monkeypatch.setattr("storage.catalog.sources.shopify.PAGE_DELAY", DAY)
    shop.rows[2].price = "13.00"
    restarted = create_catalog()
    sync_task = asyncio.create_task(restarted.sync_products())
    await restarted.wait_until_loaded()
    assert (await quote_product(restarted, "mug")).variants[0].price == 13
    assert sync_task.cancel()


@pytest.mark.parametrize("kind", ["price_list"])
async def test_wait_for_first_load_ends_at_timeout(create_catalog, monkeypatch):
    monkeypatch.setattr("storage.catalog.catalog.FIRST_LOAD_TIMEOUT", 0)
    catalog = create_catalog()
    await catalog.wait_until_loaded()
    assert not catalog.has_products


@pytest.mark.parametrize("kind", ["woocommerce"])
async def test_corrupt_snapshot_does_not_fail_sync(catalog, create_catalog, tmp_path):
    [snapshot_path] = (tmp_path / "data").iterdir()
    snapshot_path.write_bytes(snapshot_path.read_bytes()[:-20])
    restarted = create_catalog()
    await restarted.sync_products()
    assert list(restarted.all_products) == list(catalog.all_products)


@pytest.mark.parametrize("kind", ["price_list"])
async def test_unwritable_snapshot_directory_does_not_fail_sync(create_catalog, tmp_path):
    (tmp_path / "data").touch()
    catalog = create_catalog()
    await catalog.sync_products()
    assert catalog.has_products


@pytest.mark.parametrize("kind", ["woocommerce"])
@pytest.mark.parametrize(
    ("settings", "expected_price"),
    [
        ({"prices_include_tax": "no", "tax_display_shop": "incl"}, "33.00"),
        ({"prices_include_tax": "yes", "tax_display_shop": "excl"}, "18.94"),
        ({"prices_include_tax": "yes", "tax_display_shop": "incl"}, "25.00"),
        ({"prices_include_tax": "no", "tax_display_shop": "incl", "calc_taxes": "no"}, "25.00"),
    ],
)
async def test_woocommerce_price_has_tax_as_storefront_displays_it(create_catalog, shop, settings, expected_price):
    shop.settings = {"calc_taxes": "yes", "default_country": "CA:QC"} | settings
    rates = [
        {"country": "", "rate": "50.0000"},
        {"country": "DE", "rate": "19.0000"},
        {"rate": "20.0000"},
        {"rate": "10.0000", "state": "QC", "priority": 2, "compound": True},
    ]
    defaults = {"country": "CA", "state": "", "postcode": "", "city": "", "priority": 1, "compound": False}
    shop.tax_rates = [defaults | {"id": index, "class": "standard"} | rate for index, rate in enumerate(rates)]
    catalog = create_catalog()
    await catalog.sync_products()
    assert str((await quote_product(catalog, "apron")).variants[0].price) == expected_price
    assert (await quote_product(catalog, "mug")).variants[0].price == 12


async def test_listing_over_variant_limit_is_refused(catalog, shop, publish_changes, monkeypatch):
    monkeypatch.setattr(source_module, "MAX_VARIANTS", 3)
    shop.rows[3].is_published = True
    publish_changes()
    with pytest.raises(SetupError, match="over 3 variants"):
        await catalog.sync_products()


@pytest.mark.parametrize("kind", ["feed"])
async def test_unchanged_feed_is_not_downloaded_again(catalog, shop):
    await catalog.sync_products()
    assert shop.feed_statuses == [200, 304]
    assert catalog.has_products
