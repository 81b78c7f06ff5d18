"""Finds products by SKU, and by words through the index that documents use."""

import re
from collections.abc import Sequence
from itertools import chain, islice
from operator import itemgetter

from graph.domain.product import Product
from storage.cooperative import iterate_cooperatively
from storage.search.index import SearchIndex

MAX_INDEXED_TEXT_LENGTH = 300  # bounds the time and memory that a product takes
MAX_SKU_TOKENS = 200
MIN_NUMERIC_SKU_LENGTH = 5  # inside a sentence, a shorter number is more likely a size or a quantity
_SKU_TOKEN = re.compile(r"\w+(?:[-./]\w+)*")

_Entry = tuple[str, str, str]  # a product's id, its name and its other searchable text


class ProductIndex:
    """Building it blocks. It reuses the word index of `previous` if only prices or stock have changed."""

    def __init__(self, products: Sequence[Product], previous: "ProductIndex | None" = None) -> None:
        self.products = {product.id: product for product in iterate_cooperatively(products)}
        self._ids_by_key: dict[str, str] = {}  # by SKU and by name
        for product in iterate_cooperatively(self.products.values()):
            for key in filter(None, (product.name, *(variant.sku for variant in product.variants))):
                self._ids_by_key.setdefault(key.casefold(), product.id)
        entries = [_build_entry(product) for product in iterate_cooperatively(self.products.values())]
        self._entry_hashes: list[int] = [hash(entry) for entry in iterate_cooperatively(entries)]
        if previous and previous._entry_hashes == self._entry_hashes:
            self.word_index: SearchIndex[_Entry] = previous.word_index
        else:
            self.word_index = SearchIndex(entries, itemgetter(1, 2))

    def search_products(self, query: str, limit: int, query_vector: bytes | None = None) -> list[Product]:
        """Return at most `limit` products, best first. One whose name is `query` or whose SKU is in it is first."""
        tokens = (match[0] for match in islice(_SKU_TOKEN.finditer(query.casefold()), MAX_SKU_TOKENS))
        codes = (token for token in tokens if _looks_like_code(token))
        exact_ids = [self._ids_by_key[key] for key in (query.casefold().strip(), *codes) if key in self._ids_by_key]
        ranked_ids = (entry[0] for entry in self.word_index.find_entries(query, limit, query_vector))
        return [self.products[product_id] for product_id in dict.fromkeys(chain(exact_ids, ranked_ids))][:limit]


def _looks_like_code(token: str) -> bool:
    return len(token) >= MIN_NUMERIC_SKU_LENGTH if token.isdigit() else not token.isalpha()


def _build_entry(product: Product) -> _Entry:
    option_values = dict.fromkeys(value for variant in product.variants for value in variant.options.values())
    joined_words = [word.replace("-", "") for word in product.name.split() if "-" in word]  # "tshirt" for "T-Shirt"
    parts = (
        *joined_words,
        product.brand,
        product.category,
        *option_values,
        product.description,
        *product.attributes.values(),
    )
    return (product.id, product.name, " ".join(filter(None, parts))[:MAX_INDEXED_TEXT_LENGTH])
