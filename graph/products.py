"""Decides which products a message is about, and which of their variants."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from graph.domain.order import Order
from graph.domain.product import ExchangeOptions, Product, ProductAnswer, ProductMention, Variant
from graph.ports import ProductSearch
from graph.text.product_words import (
    MAX_TEXT_LENGTH,
    extract_subject_words,
    find_named_options,
    find_shared_words,
    is_misspelled_question_word,
    is_price_or_stock_question,
    list_identifying_words,
    select_variants,
    split_words,
)

MAX_SEARCH_RESULTS = 20
MAX_CANDIDATES = 4  # each costs tokens in the triage prompt
MAX_RECENT_PRODUCTS = 3
MAX_DRAFT_PRODUCTS = 5
MAX_EXCHANGE_ITEMS = 5
MAX_SUBJECT_WORDS = 5
MAX_SUBJECT_LENGTH = 80
_MIN_NAME_WORD_LENGTH = 3


@dataclass(frozen=True)
class ProductQuery:
    """What triage found out about the products of a turn."""

    named_products: Sequence[Product] = ()  # by the latest messages
    recent_products: Sequence[Product] = ()  # that this ticket was last about
    quoted_products: Sequence[Product] = ()  # whose price and availability answer the question without a draft
    options: Sequence[str] = ()  # the option values that a model says were asked for
    unlisted_subject: str = ""  # what the customer asks the price or stock of, if no product has those words

    @property
    def candidates(self) -> list[Product]:
        return list({product.id: product for product in (*self.named_products, *self.recent_products)}.values())


def build_product_query(catalog: ProductSearch, text: str, recent_product_ids: Sequence[str]) -> ProductQuery:
    """Return the candidates for `text`: the products that it names, and those under discussion."""
    words = extract_subject_words(text)
    named_products = _find_named_products(catalog, text, words)
    query = ProductQuery(named_products, catalog.get_products(recent_product_ids[:MAX_RECENT_PRODUCTS]))
    is_short_question = len(words) <= MAX_SUBJECT_WORDS and is_price_or_stock_question(text)
    if is_short_question and not any(_has_all_words(product, words) for product in query.candidates):
        return replace(query, unlisted_subject=" ".join(words)[:MAX_SUBJECT_LENGTH])
    return query


def find_clear_match(query: ProductQuery, text: str) -> Product | None:
    """Return the only product that accounts for every word of `text`, apart from those that ask for price or stock."""
    words = extract_subject_words(text)
    if len(text) > MAX_TEXT_LENGTH or not (words or is_price_or_stock_question(text)):
        return None
    matches = [product for product in query.candidates if _has_all_words(product, words)]
    if not matches and query.named_products:
        words = [word for word in words if not is_misspelled_question_word(word)]
        matches = [product for product in query.named_products if words and _has_all_words(product, words)]
    if len(matches) > 1:  # "Beanie" is not "Beanie with Logo"
        fully_named = [product for product in matches if _is_fully_named(product, words)]
        matches = fully_named or [product for product in matches if set(words) <= set(split_words(product.name))]
    return matches[0] if len(matches) == 1 else None


def can_quote(product: Product, options: Sequence[str]) -> bool:
    """Return False if `options` were asked for and `product` lists none, so that only its description could tell."""
    return not options or bool(product.option_values)


def build_product_answer(product: Product, options: Sequence[str], text: str) -> ProductAnswer:
    """Return the variants of `product` that have `options`, or else the options that `text` names."""
    sku_variants = _find_sku_variants(product, text)
    named_options = find_named_options(product, " ".join(options) or text)
    variants = sku_variants or select_variants(product.variants, named_options)
    unlisted_options = [
        option
        for option in options
        if not (find_named_options(product, option) or _has_all_words(product, split_words(option)))
    ]
    if variants and not unlisted_options:
        return ProductAnswer(product, variants)
    requested_options = options or [value for values in named_options.values() for value in values]
    return ProductAnswer(product, product.variants, ", ".join(requested_options)[:MAX_SUBJECT_LENGTH])


def select_draft_products(
    catalog: ProductSearch, query: ProductQuery, text: str, query_vector: bytes | None, *, is_question: bool
) -> list[Product]:
    """Return the candidates and, for a question that names no product, those whose description matches it."""
    needs_search = is_question and not query.named_products
    matches = catalog.search_products(text, MAX_DRAFT_PRODUCTS, query_vector) if needs_search else []
    return list({product.id: product for product in (*query.candidates, *matches)}.values())[:MAX_DRAFT_PRODUCTS]


def sort_requested_variants_first(product: Product, text: str) -> Product:
    """Return `product` with the variants that `text` names first, because a prompt has room for only some."""
    requested_ids = set(map(id, build_product_answer(product, (), text).variants))
    return replace(product, variants=tuple(sorted(product.variants, key=lambda item: id(item) not in requested_ids)))


def build_mention(answer: ProductAnswer) -> ProductMention:
    """Summarize `answer` for the ledger."""
    product, variants = answer.product, answer.variants
    if answer.missing_options:
        return ProductMention(f"{product.name} ({answer.missing_options})", "not_listed", product.id)
    prices = [variant.price for variant in variants if variant.price is not None]
    is_sold_out = all(variant.is_available is False for variant in variants)
    is_one_of_several = is_sold_out and len(variants) == 1 < len(product.variants)
    return ProductMention(
        name=f"{product.name} ({variants[0].label})" if is_one_of_several else product.name,
        outcome="out_of_stock" if is_sold_out else "offered",
        product_id=product.id,
        min_price=min(prices, default=None),
        max_price=max(prices, default=None),
        currency=product.currency,
    )


async def find_exchange_options(
    catalog: ProductSearch, order: Order, item_indexes: Sequence[int], messages: Sequence[str]
) -> list[ExchangeOptions]:
    """Return the variants in stock for each of the items of `order`. An item whose stock is not known is left out."""
    await catalog.wait_until_loaded()
    listed_products = {
        index: product
        for index in item_indexes[:MAX_EXCHANGE_ITEMS]
        if (product := _find_ordered_product(catalog, order.items[index].name))
    }
    products = {product.id: product for product in await catalog.reread_products(list(listed_products.values()))}
    exchange_options = []
    for index, listed_product in listed_products.items():
        product = products.get(listed_product.id)
        if not product or product.stale_since or not product.option_values:
            continue
        ordered_options = find_named_options(product, order.items[index].title)
        requested_options = {
            name: new_values
            for text in messages  # a later message corrects an earlier one
            for name, values in find_named_options(product, text.replace(order.number, " ")).items()
            if (new_values := [value for value in values if value not in ordered_options.get(name, ())])
        }
        requested = select_variants(product.variants, ordered_options | requested_options) if requested_options else []
        in_stock = [variant.label for variant in (*requested, *product.variants) if variant.availability == "in_stock"]
        is_sold_out = all(variant.is_available is False for variant in requested)
        sold_out = [variant.label for variant in requested] if is_sold_out else []
        is_requested_unknown = any(variant.availability is None for variant in requested)
        if (in_stock or sold_out) and not is_requested_unknown:
            exchange_options.append(ExchangeOptions(index, list(dict.fromkeys(in_stock)), sold_out))
    return exchange_options


def _find_named_products(catalog: ProductSearch, text: str, words: list[str]) -> list[Product]:
    """Return the search results whose SKU, or a word of whose name, brand or category, is in `text`."""
    matches: list[tuple[Product, set[str]]] = []
    for product in catalog.search_products(text, MAX_SEARCH_RESULTS):
        shared_words = find_shared_words(words, list_identifying_words(product))
        if sku_variants := _find_sku_variants(product, text):
            matches.append((product, shared_words | set(split_words(sku_variants[0].sku or ""))))
        elif any(word.isalpha() and len(word) >= _MIN_NAME_WORD_LENGTH for word in shared_words):
            matches.append((product, shared_words))
    # "Harbor umbrella" does not name the other umbrellas, and those must not displace a second product that it names.
    first_products, other_products = [], []
    covered_words: set[str] = set()
    for product, shared_words in matches:
        is_outmatched = any(shared_words < other_words for _, other_words in matches)
        if not is_outmatched and not shared_words <= covered_words:
            first_products.append(product)
            covered_words |= shared_words
        elif not is_outmatched or _is_fully_named(product, words):
            other_products.append(product)
    return [*first_products, *other_products][:MAX_CANDIDATES]


def _find_ordered_product(catalog: ProductSearch, item_name: str) -> Product | None:
    """Return the product whose name `item_name` consists of, apart from option values."""
    words = extract_subject_words(item_name)
    products = catalog.search_products(item_name, MAX_SEARCH_RESULTS)
    matches = [product for product in products if _is_fully_named(product, words) and _has_all_words(product, words)]
    return matches[0] if len(matches) == 1 else None


def _find_sku_variants(product: Product, text: str) -> list[Variant]:
    padded_text = f" {' '.join(split_words(text))} "
    return [
        variant
        for variant in product.variants
        if len(variant.sku or "") > _MIN_NAME_WORD_LENGTH
        and f" {' '.join(split_words(variant.sku or ''))} " in padded_text
    ]


def _has_all_words(product: Product, words: Sequence[str]) -> bool:
    """Return True if each of `words` is in the name, brand, category, options or SKUs of `product`."""
    texts = [*product.option_values, *(value for values in product.option_values.values() for value in values)]
    texts += [variant.sku or "" for variant in _find_sku_variants(product, " ".join(words))]
    product_words = {*list_identifying_words(product), *(word for text in texts for word in split_words(text))}
    return find_shared_words(words, product_words) >= set(words)


def _is_fully_named(product: Product, words: Sequence[str]) -> bool:
    name_words = extract_subject_words(product.name)
    return find_shared_words(name_words, words) >= set(name_words)
