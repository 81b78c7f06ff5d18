"""The evidence that a product provides, and the check that a price is given for its own product."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import date

from graph.domain.passage import Passage
from graph.domain.product import PRODUCT_SOURCE, Product, Variant
from graph.text.patterns import normalize_text
from graph.text.product_words import extract_subject_words, find_shared_words, split_words
from graph.verification.assertions import split_sentences
from graph.verification.claim import Fact, Violation
from graph.verification.evidence import EvidenceItem
from graph.verification.facts import (
    build_count_facts,
    build_day_facts,
    build_money_facts,
    collect_text_facts,
    extract_claims,
)
from graph.verification.vocabulary import Vocabulary

MAX_VARIANTS = 24
MAX_ATTRIBUTES = 20
MAX_DESCRIPTION_LENGTH = 1200
_CLAUSE_BOUNDARY = re.compile(r"(?i)[;\n]|,\s|\s(?:and|but|while|whereas|и|а|но)\s")


@dataclass(frozen=True)
class ProductEvidence(EvidenceItem):
    section_title = "Evidence: products that match, which may not be all that the shop sells"

    product: Product

    @property
    def cited_passage(self) -> Passage:
        product = self.product
        prices = dict.fromkeys(f"{variant.price:f}" for variant in self._variants if variant.price is not None)
        return Passage(PRODUCT_SOURCE, product.name, " ".join((product.name, *prices, self._description)))

    @property
    def proper_names(self) -> Sequence[str]:
        names = (self.product.name, self.product.brand, *(variant.label for variant in self._variants))
        return [name for name in names if name]

    @property
    def verbatim_patterns(self) -> Sequence[str]:
        name = self.product.name
        is_alphanumeric = any(map(str.isdigit, name)) and any(map(str.isalpha, name))
        return [rf"(?i)(?<!\w){re.escape(normalize_text(name))}(?!\w|[.,]\d)"] if is_alphanumeric else []

    def build_prompt_fields(self) -> dict[str, object]:
        product = self.product
        fields = {
            "name": product.name,
            "brand": product.brand,
            "description": self._description,
            "attributes": self._attributes,
            "url": product.url,
            "currency": product.currency,
            "variants": list(map(self._build_variant_fields, self._variants)),
            "omitted_variant_count": len(product.variants) - len(self._variants),
        }
        return {name: value for name, value in fields.items() if value}

    def collect_facts(self, vocabulary: Vocabulary, today: date | None) -> Set[Fact]:
        product, variants = self.product, self._variants
        properties = [*self._attributes.items(), *(pair for variant in variants for pair in variant.options.items())]
        texts = [product.name, product.brand, product.url, self._description, *(variant.sku for variant in variants)]
        texts += dict.fromkeys(f"{name}: {value}" for name, value in properties)
        facts = self.collect_price_facts(vocabulary) | collect_text_facts(";\n".join(filter(None, texts)), vocabulary)
        for variant in () if product.stale_since else variants:
            facts |= build_count_facts(variant.stock) if variant.stock else set()
            facts |= build_day_facts(variant.restock_date, today) if variant.restock_date else set()
        return facts

    def collect_price_facts(self, vocabulary: Vocabulary) -> set[Fact]:
        prices = (variant.price for variant in self._variants if variant.price is not None)
        return build_money_facts(prices, self.product.currency, vocabulary)

    @property
    def _variants(self) -> Sequence[Variant]:
        return self.product.variants[:MAX_VARIANTS]

    @property
    def _description(self) -> str:
        return self.product.description[:MAX_DESCRIPTION_LENGTH]

    @property
    def _attributes(self) -> dict[str, str]:
        return dict(list(self.product.attributes.items())[:MAX_ATTRIBUTES])

    def _build_variant_fields(self, variant: Variant) -> dict[str, object]:
        fields = {"sku": variant.sku, "options": variant.options, "price": variant.price and f"{variant.price:f}"}
        stock_fields: dict[str, object] = {"availability": "unknown"}
        if variant.availability and not self.product.stale_since:
            restock_date = variant.restock_date and variant.restock_date.isoformat()
            stock_fields = {"availability": variant.availability, "stock": variant.stock, "expected": restock_date}
        return {name: value for name, value in (fields | stock_fields).items() if value}


def find_misattributed_prices(
    reply: str, items: Sequence[EvidenceItem], other_facts: Set[Fact], vocabulary: Vocabulary
) -> Iterator[Violation]:
    """Yield each clause of `reply` that names some of the products in `items`, and gives the price of another.

    A figure that `other_facts` support, such as a delivery fee or a calculated difference, is never reported.
    """
    products = [item for item in items if isinstance(item, ProductEvidence)]
    names = [set(extract_subject_words(item.product.name)) for item in products]
    common_words = set.intersection(*names) if names else set()
    price_facts = [item.collect_price_facts(vocabulary) for item in products]
    patterns = [pattern for item in products for pattern in item.verbatim_patterns]
    for sentence in split_sentences(reply):
        named_indexes: set[int] = set()
        has_price = False
        for clause in _CLAUSE_BOUNDARY.split(sentence):
            words = split_words(clause)
            if indexes := {index for index, name in enumerate(names) if find_shared_words(name - common_words, words)}:
                # In "A and B cost 5 and 7", the names accumulate until a price follows them.
                named_indexes, has_price = indexes if has_price else named_indexes | indexes, False
            for claim in extract_claims(clause, vocabulary, patterns):
                owners = {index for index, facts in enumerate(price_facts) if claim.interpretations & facts}
                has_price |= bool(owners)
                is_own_price = not owners or not named_indexes or owners & named_indexes
                # A name that consists of common words, like "Hoodie" beside "Hoodie with Logo", cannot be detected.
                is_detectable = all(names[index] - common_words for index in owners) or bool(indexes)
                if not is_own_price and is_detectable and claim.interpretations.isdisjoint(other_facts):
                    yield Violation("contradiction", clause.strip())
