"""Renders products: a price and stock answer, the variants for an exchange, and a line of the ledger."""

from collections.abc import Sequence
from datetime import date

from bot.core.i18n import Translator
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.formatting import truncate_text
from bot.views.dates import format_local_day
from graph.domain.product import Product, ProductAnswer, ProductMention, Variant
from storage.schema import Action

MAX_LISTED_VARIANTS = 12
MAX_LABEL_LENGTH = 70
_AVAILABILITY_RANKS = {"in_stock": 0, "backorder": 1, None: 2, "out_of_stock": 3}


def render_product_answer(unit_of_work: UnitOfWork, answer: ProductAnswer) -> str:
    """Return the price and availability of the variants of `answer`, those in stock first, and the product's link."""
    translator, product, today = unit_of_work.customer_translator, answer.product, unit_of_work.today
    variants = list(answer.variants)
    if not answer.missing_options and all(variant.is_available is False for variant in variants):
        variants += [variant for variant in product.variants if variant.availability == "in_stock"]
    else:
        variants.sort(key=lambda variant: _AVAILABILITY_RANKS[variant.availability])

    def describe_variant(variant: Variant, label: str) -> str:
        return f"{label} — {_describe_terms(translator, product, variant, today)}"

    lines = [translator("customer.product.no_such_variant")] if answer.missing_options else []
    if len(variants) == 1:
        label = truncate_text(variants[0].label, MAX_LABEL_LENGTH)
        lines.append(describe_variant(variants[0], f"{product.name} ({label})" if label else product.name))
    else:
        lines.append(product.name)
        for variant in variants[:MAX_LISTED_VARIANTS]:
            label = truncate_text(variant.label or variant.sku or product.name, MAX_LABEL_LENGTH)
            lines.append(describe_variant(variant, f"• {label}"))
    if (omitted_count := len(variants) - MAX_LISTED_VARIANTS) > 0:
        lines.append(translator("customer.product.more_variants", count=omitted_count))
    if any(variant.availability is None for variant in variants):
        lines.append(translator("customer.product.stock_unknown"))
    if product.stale_since and any(variant.availability for variant in variants):
        day = format_local_day(unit_of_work, translator, product.stale_since.timestamp())
        lines.append(translator("customer.product.stock_stale", day=day))
    return "\n".join(filter(None, [*lines, product.url]))


def format_exchange_options(translator: Translator, action: Action) -> list[str]:
    """Return the lines that say which variants the items of the exchange `action` can be exchanged for."""
    item_indexes = {line.item_index for line in action.lines}
    lines = []
    for options in action.exchange_options:
        if options.item_index in item_indexes:
            if sold_out := options.requested_out_of_stock:
                lines.append(translator("customer.product.exchange_sold_out", variants=_join_labels(sold_out)))
            if options.in_stock:
                lines.append(translator("customer.product.exchange_in_stock", variants=_join_labels(options.in_stock)))
    return lines


def format_mention(translator: Translator, mention: ProductMention) -> str:
    prices = (price for price in (mention.min_price, mention.max_price) if price is not None)
    price_range = " – ".join(dict.fromkeys(translator.format_money(price, mention.currency) for price in prices))
    outcome = "" if mention.outcome == "offered" else translator(f"stats.product.{mention.outcome}")
    return " · ".join(filter(None, (mention.name, price_range, outcome)))


def _describe_terms(translator: Translator, product: Product, variant: Variant, today: date) -> str:
    terms = [translator("customer.product.price_unknown")]
    if variant.price is not None:
        terms = [translator.format_money(variant.price, product.currency)]
    if variant.availability:
        terms.append(translator(f"customer.product.{'was_' if product.stale_since else ''}{variant.availability}"))
    if variant.availability != "in_stock" and variant.restock_date and variant.restock_date >= today:
        terms.append(translator("customer.product.expected", day=translator.format_day(variant.restock_date, today)))
    return ", ".join(terms)


def _join_labels(labels: Sequence[str]) -> str:
    listed_labels = [truncate_text(label, MAX_LABEL_LENGTH) for label in labels[:MAX_LISTED_VARIANTS]]
    return "; ".join([*listed_labels, "…"] if len(labels) > MAX_LISTED_VARIANTS else listed_labels)
