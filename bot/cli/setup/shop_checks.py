"""Checks the shop's own data: the orders, the documents, the catalog and the texts."""

from contextlib import closing, suppress
from datetime import datetime

from bot.cli.setup.findings import Finding, FindingStream
from bot.core.catalog import open_catalog
from bot.core.shop_texts import load_overrides
from bot.settings import Settings, get_order_source_arguments, reveal_secret
from graph.errors import SetupError
from storage.catalog.catalog import is_stock_stale
from storage.db.database import Database, StorageError
from storage.db.migrator import require_head_revision
from storage.db.store import has_sqlite_database
from storage.knowledge.knowledge_base import KnowledgeBase
from storage.orders.factory import open_order_source
from storage.orders.source import MisconfiguredError
from storage.repositories.ownership import list_shared_phones

MIN_USABLE_PHONE_PERCENT = 90


async def check_orders(settings: Settings) -> FindingStream:
    source = await open_order_source(*get_order_source_arguments(settings), settings.data_dir)
    try:
        report = await source.build_report()
    except MisconfiguredError as error:
        raise SetupError(str(error)) from None
    finally:
        await source.close()
    if report.order_count == 0:
        yield Finding("warn", "Orders", f"{report.kind}: no orders", "Check that ORDERS_SOURCE is the right one.")
    else:
        yield Finding(
            "ok", "Orders", report.kind + (f", {report.order_count:,} order(s)" if report.order_count else "")
        )
    if report.columns:
        yield Finding("ok", "Columns", "; ".join(report.columns))
    if report.unread_columns:
        yield Finding("ok", "Not read", "; ".join(report.unread_columns))
    if report.empty_fields:
        yield Finding("ok", "Always empty", ", ".join(report.empty_fields))
    if report.sample_size and report.phone_count is not None:
        yield _check_phone_coverage(report.phone_count, report.sample_size)
    for note in report.notes:
        yield Finding("warn", "Orders", note)
    if phones := await _load_shared_phones(settings):
        text = f"Customers offered phones that many unrelated buyers share, which prove no order: {', '.join(phones)}."
        yield Finding("warn", "Phones", text, "Send those buyers `deskhand link` links.")


async def _load_shared_phones(settings: Settings) -> list[str]:
    """Return the shared phones that the bot has detected, or [] if it has no readable data in the current format."""
    database_url = reveal_secret(settings.database_url)
    if database_url or has_sqlite_database(settings.data_dir):
        with suppress(SetupError, StorageError), closing(Database(settings.data_dir, database_url)) as database:
            await database.run_read(require_head_revision)
            return await database.run_read(list_shared_phones)
    return []


def _check_phone_coverage(phone_count: int, sample_size: int) -> Finding:
    text = f"{phone_count:,} of {sample_size:,} order(s) checked have a usable phone"
    if phone_count * 100 >= sample_size * MIN_USABLE_PHONE_PERCENT:
        return Finding("ok", "Phones", text)
    fix = "Set SHOP_COUNTRY if phones lack a country code. For orders with no phone, send `deskhand link` links."
    return Finding("warn", "Phones", f"{text}, by which a customer proves that an order is theirs.", fix)


async def check_documents(settings: Settings) -> FindingStream:
    knowledge_base = KnowledgeBase(settings.knowledge_dir, is_searchable=False)
    await knowledge_base.load_with_live_pages()
    if passages := knowledge_base.all_passages:
        file_count = len({passage.source for passage in passages})
        approved_count = sum(passage.is_approved for passage in passages)
        other_count = len(passages) - approved_count
        text = f"{file_count:,} file(s): {other_count:,} passage(s) and {approved_count:,} approved answer(s)"
        yield Finding("ok", "Documents", text)
    elif all(problem.is_harmless for problem in knowledge_base.problems):
        fix = f"Put the shop's policies in {settings.knowledge_dir or 'a directory, and name it in KNOWLEDGE_DIR'}."
        yield Finding("warn", "Documents", "There are none, so questions about policies go to operators.", fix)
    for problem in knowledge_base.problems:
        yield Finding("warn" if problem.is_harmless else "FAIL", "Documents", problem.message)


async def check_catalog(settings: Settings) -> FindingStream:
    async with open_catalog(settings) as catalog:
        try:
            listing = await catalog.fetch_listing()
        except MisconfiguredError as error:
            fix = "Let the key read products, or set CATALOG_SOURCE to a feed or to `none`."
            yield Finding("warn", "Catalog", str(error), fix)
            return
    if listing is None:
        yield Finding("ok", "Catalog", "none; set CATALOG_SOURCE to answer questions about prices and stock")
        return
    products = listing.products
    variants = [variant for product in products for variant in product.variants]
    yield Finding("ok", "Catalog", f"{listing.kind}, {len(products):,} product(s) with {len(variants):,} variant(s)")
    if unpriced_count := sum(variant.price is None for variant in variants):
        yield Finding("warn", "Catalog", f"{unpriced_count:,} variant(s) have no price that can be read.")
    if unknown_count := sum(variant.availability is None for variant in variants):
        yield Finding("ok", "Stock", f"unknown for {unknown_count:,} variant(s)")
    if is_stock_stale(listing.updated_at):
        text = f"The stock is as of {datetime.fromtimestamp(listing.updated_at, settings.time_zone):%d %B %Y}."
        yield Finding("warn", "Catalog", text, "Export it daily, or customers are told that date.")


async def check_texts(settings: Settings) -> FindingStream:
    if settings.texts_file:
        text_count = sum(map(len, load_overrides(settings.texts_file, settings.shop_name).values()))
        yield Finding("ok", "Texts", f"{settings.texts_file} overrides {text_count} text(s)")
