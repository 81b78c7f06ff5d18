"""Groups the rows of a table, or the offers of a feed, into products."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from graph.domain.product import Product, Variant, collect_option_values
from storage.catalog.source import check_variant_count
from storage.catalog.values import clean_description, clean_name, clean_properties
from storage.cooperative import iterate_cooperatively
from storage.orders.values import parse_web_url


@dataclass(slots=True)
class Entry:
    """One variant with the raw fields of its product. The first entry of a product that has a field supplies it."""

    product_id: str
    name: str
    variant: Variant
    description: str = ""
    url: str = ""
    currency: str | None = None
    category: str = ""
    brand: str = ""
    # Each becomes an option if it differs between the product's variants, and an attribute otherwise.
    properties: dict[str, str] = field(default_factory=dict)


def group_entries(entries: Iterable[Entry]) -> list[Product]:
    """Return the products of `entries`. Raise `SetupError` as soon as there are more than MAX_VARIANTS."""
    groups: dict[str, list[Entry]] = {}
    for variant_count, entry in enumerate(iterate_cooperatively(entries), 1):
        check_variant_count(variant_count)
        product_id = entry.product_id
        if product_id in groups and entry.currency and groups[product_id][0].currency not in (None, entry.currency):
            product_id = f"{product_id}/{entry.currency}"  # a product has one currency
        groups.setdefault(product_id, []).append(entry)
    products = (_build_product(product_id, groups.pop(product_id)) for product_id in list(groups))
    return [product for product in iterate_cooperatively(products) if product.name]


def _build_product(product_id: str, entries: list[Entry]) -> Product:
    def get_field(name: str) -> str:
        return next((value for entry in entries if (value := getattr(entry, name))), "")

    attributes = {
        name: value
        for name, value in entries[0].properties.items()
        if all(entry.properties.get(name) == value for entry in entries)
    }
    variants = [_add_options(entry, attributes) for entry in entries]
    names = list(dict.fromkeys(clean_name(entry.name) for entry in entries if entry.name))
    name = _find_common_name(names)
    if len(names) > 1 and all(len(values) == 1 for values in collect_option_values(variants).values()):
        # Only their names tell the variants apart.
        suffixes = (clean_name(entry.name).removeprefix(name).strip(" ,-–—()") or name for entry in entries)
        variants = [
            replace(variant, options=variant.options | clean_properties([("variant", suffix)]))
            for variant, suffix in zip(variants, suffixes, strict=True)
        ]
    return Product(
        id=product_id,
        name=name,
        variants=tuple(variants),
        description=clean_description(get_field("description")),
        url=parse_web_url(get_field("url")),
        currency=get_field("currency") or None,
        category=clean_name(get_field("category")) or None,
        brand=clean_name(get_field("brand")) or None,
        attributes=attributes,
    )


def _add_options(entry: Entry, attributes: dict[str, str]) -> Variant:
    options = {name: value for name, value in entry.properties.items() if name not in attributes}
    return replace(entry.variant, options=entry.variant.options | options) if options else entry.variant


def _find_common_name(names: list[str]) -> str:
    """Return the words with which all `names` start, or the first name if there are none."""
    if len(names) < 2:
        return "".join(names)
    common_words = []
    for words in zip(*map(str.split, names), strict=False):
        if len({word.casefold().rstrip(",") for word in words}) > 1:
            break
        common_words.append(words[0])
    return " ".join(common_words).rstrip(" ,-–—(") or names[0]
