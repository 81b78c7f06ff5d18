"""Reads YML and Google Merchant feeds. No DTD is fetched, and a feed that declares an entity is refused."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse
from xml.parsers import expat

from graph.errors import SetupError
from storage.catalog.readers.columns import HEADERS_BY_FIELD, OPTION_KEYS
from storage.catalog.readers.grouping import Entry, group_entries
from storage.catalog.readers.records import build_entry
from storage.catalog.source import Listing
from storage.catalog.values import (
    build_variant,
    clean_properties,
    parse_availability,
    parse_currency,
    parse_decimal_price,
    parse_stock_count,
    parse_timestamp,
)

_CHUNK_BYTES = 4096
_GOOGLE_TAGS_BY_FIELD = {
    "name": "title",
    "sku": "id",
    "group": "item_group_id",
    "sale_period": "sale_price_effective_date",
    "restock_date": "availability_date",
    "url": "link",
    "category": "product_type",
    "stock": "quantity",
    **{field: field for field in ("price", "sale_price", "availability", "summary", "description", "brand")},
}
_GOOGLE_PROPERTY_TAGS = ("material", "pattern", "gender", "age_group", "condition", "product_weight")


def read_xml_feed(path: Path, updated_at: float) -> Listing:
    """Read the feed at `path`. Its own date replaces `updated_at` if it is earlier."""
    try:
        root_tag, root_attributes = _read_root(path)
        if root_tag == "yml_catalog":
            generated_at = parse_timestamp(root_attributes.get("date", "")) or updated_at
            return Listing("YML feed", group_entries(_read_yml_offers(path)), min(generated_at, updated_at))
        if root_tag in ("rss", "feed"):
            return Listing("Google Merchant feed", group_entries(_read_google_items(path)), updated_at)
    except (ParseError, expat.ExpatError, LookupError, ValueError) as error:  # the last two are for its encoding
        raise SetupError(f"{path} is not well-formed XML: {error}.") from None
    raise SetupError(f"{path} is not a YML or Google Merchant feed: its root element is <{root_tag[:40]}>.")


def _read_root(path: Path) -> tuple[str, dict[str, str]]:
    """Return the root element's tag and attributes. Entities can be declared only before it, and are refused."""

    def refuse_entity(name: str, *_: object) -> None:
        raise SetupError(f"{path} declares the XML entity “{name[:40]}”, and entities are not expanded. Remove it.")

    elements: list[tuple[str, dict[str, str]]] = []
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse_entity
    parser.StartElementHandler = lambda tag, attributes: elements.append((tag, attributes))
    with path.open("rb") as file:
        while not elements:
            chunk = file.read(_CHUNK_BYTES)
            try:
                parser.Parse(chunk, not chunk)
            except expat.ExpatError:
                if not elements:  # a later error is reported by the full parse, if the root is that of a feed
                    raise
    return elements[0]


def _iterate_elements(path: Path, *tags: str) -> Iterator[tuple[str, Element]]:
    """Yield each complete element with one of the local names `tags`, and then free its content."""
    with path.open("rb") as file:
        for _, element in iterparse(file):
            if (tag := element.tag.rpartition("}")[2]) in tags:
                yield tag, element
                element.clear()


def _read_children(element: Element) -> dict[str, str]:
    """Return the text of the direct children by local name. The first that has any wins."""
    texts = ((child.tag, " ".join(child.itertext()).strip() or child.get("href", "")) for child in reversed(element))
    return {tag.rpartition("}")[2]: text for tag, text in texts if text}


def _read_yml_offers(path: Path) -> Iterator[Entry]:
    categories: dict[str, str] = {}
    for tag, element in _iterate_elements(path, "category", "offer"):
        if tag == "category":
            categories[element.get("id", "")] = element.text or ""
            continue
        fields = _read_children(element)
        if "true" in (fields.get("disabled", "").lower(), fields.get("archived", "").lower()):
            continue
        name_parts = (fields.get(part) for part in ("typePrefix", "vendor", "model", "artist", "title"))
        count = fields.get("count", "")
        availability = parse_availability(count) or parse_availability(element.get("available", ""))
        if element.get("available", "").lower() == "false":
            availability = "out_of_stock"
        sku = fields.get("vendorCode") or element.get("id")
        price = parse_decimal_price(fields.get("price"))
        parameters = [
            (parameter.get("name", ""), f"{parameter.text.strip()} {parameter.get('unit', '')}")
            for parameter in element.iterfind("param")
            if parameter.text and parameter.text.strip()
        ]
        options = clean_properties(pair for pair in parameters if pair[0].casefold() in OPTION_KEYS)
        name = fields.get("name") or " ".join(filter(None, name_parts))
        group_id = element.get("group_id") or fields.get("group_id")
        yield Entry(
            product_id=f"group/{group_id}" if group_id else f"{element.get('id', '')}/{name}",
            name=name,
            variant=build_variant(sku, options, price, availability, parse_stock_count(count)),
            description=" ".join(filter(None, (fields.get("description"), fields.get("sales_notes")))),
            url=fields.get("url", ""),
            currency=parse_currency(fields.get("currencyId", "")),
            category=categories.get(fields.get("categoryId", ""), ""),
            brand=fields.get("vendor", ""),
            properties=clean_properties(pair for pair in parameters if pair[0].casefold() not in OPTION_KEYS),
        )


def _read_google_items(path: Path) -> Iterator[Entry]:
    empty_record = dict.fromkeys(HEADERS_BY_FIELD, "")
    for _, element in _iterate_elements(path, "item", "entry"):
        fields = _read_children(element)
        if "price" not in fields:  # an item of a news feed
            continue
        record = empty_record | {field: fields.get(tag, "") for field, tag in _GOOGLE_TAGS_BY_FIELD.items()}
        entry = build_entry(record, clean_properties((tag, fields.get(tag, "")) for tag in ("color", "size")))
        entry.properties = clean_properties((tag, fields.get(tag, "")) for tag in _GOOGLE_PROPERTY_TAGS)
        yield entry
