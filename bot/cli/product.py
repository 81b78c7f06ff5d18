"""The `deskhand product` command."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.garbage_collection import reduce_collections
from bot.cli.output import print_diagnostic
from graph.errors import SetupError

if TYPE_CHECKING:
    from bot.settings import Settings
    from graph.domain.product import Product

MAX_RESULTS = 5


@reduce_collections()
def print_products(
    query: Annotated[str, typer.Argument(help="A customer's words, or a SKU.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print them as a JSON list.")] = False,
) -> None:
    """Show the products that a customer's words find, best first."""
    import asyncio

    from bot.settings import load_settings

    products = asyncio.run(_search_catalog(load_settings(), query))
    if not products:
        print_diagnostic(f"no product matches “{query}”.")
        raise typer.Exit(1)
    if stale_since := products[0].stale_since:
        print_diagnostic(f"the stock is as of {stale_since:%d %B %Y}, and customers are told that date.")
    if as_json:
        typer.echo(json.dumps(list(map(_build_document, products)), ensure_ascii=False, indent=2))
    else:
        typer.echo("\n\n".join(map(_format_text, products)))


async def _search_catalog(settings: "Settings", query: str) -> list["Product"]:
    from bot.core.catalog import open_catalog

    async with open_catalog(settings) as catalog:
        if not catalog.is_configured:
            raise SetupError("CATALOG_SOURCE is not set. Put it in .env or the environment, or run `deskhand init`.")
        await catalog.sync_products()
        return await catalog.reread_products(catalog.search_products(query, MAX_RESULTS))


def _build_document(product: "Product") -> dict[str, object]:
    """Return an element of the output of `--json`, whose keys are part of the public interface."""
    return {
        "name": product.name,
        "description": product.description or None,
        "url": product.url,
        "currency": product.currency,
        "variants": [
            {
                "sku": variant.sku,
                "options": variant.options,
                "price": None if variant.price is None else f"{variant.price:f}",
                "available": variant.is_available,
                "stock": variant.stock,
            }
            for variant in product.variants
        ],
    }


def _format_text(product: "Product") -> str:
    lines = [product.name, product.url, product.description]
    lines += [f"{name}: {value}" for name, value in product.attributes.items()]
    for variant in product.variants:
        price = "price unknown" if variant.price is None else f"{variant.price:f} {product.currency or ''}".strip()
        availability = (variant.availability or "stock unknown").replace("_", " ")
        count = f" ({variant.stock})" if variant.stock else ""
        lines.append("  " + " · ".join(filter(None, (variant.sku, variant.label, price, availability + count))))
    return "\n".join(filter(None, lines))
