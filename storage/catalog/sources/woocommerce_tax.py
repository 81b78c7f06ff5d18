"""Converts a WooCommerce price as entered, which the API returns, to the price that the storefront displays."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal

from storage.orders.sources.http import JsonObject
from storage.orders.sources.woocommerce.client import WooCommerceClient

_MAX_RATE_PAGES = 50


@dataclass(frozen=True)
class TaxDisplay:
    """The default instance displays every price as entered."""

    gross_factors: dict[str, Decimal] = field(default_factory=dict)  # the price with tax for 1 without, by tax class
    is_tax_added: bool = False  # otherwise prices are entered with tax and displayed without
    decimal_count: int = 2

    def convert_price(self, price: Decimal, tax_class: str) -> Decimal:
        if (factor := self.gross_factors.get(tax_class or "standard")) is None:
            return price
        displayed_price = price * factor if self.is_tax_added else price / factor
        return displayed_price.quantize(Decimal(10) ** -self.decimal_count, ROUND_HALF_UP)


async def fetch_tax_display(client: WooCommerceClient) -> TaxDisplay:
    """Return how the shop displays prices to a visitor in its own country and state."""
    settings = await _fetch_settings(client, "general")
    if settings.get("woocommerce_calc_taxes") != "yes":
        return TaxDisplay()
    settings |= await _fetch_settings(client, "tax")
    is_tax_displayed = settings.get("woocommerce_tax_display_shop") == "incl"
    if is_tax_displayed == (settings.get("woocommerce_prices_include_tax") == "yes"):
        return TaxDisplay()
    country, _, state = settings["woocommerce_default_country"].partition(":")
    rates = [
        rate
        async for page in client.iterate_pages("taxes", max_pages=_MAX_RATE_PAGES)
        for rate in page
        if rate["country"] in ("", country) and rate["state"] in ("", state) and not (rate["postcode"] or rate["city"])
    ]
    factors = {
        tax_class: _calculate_gross_factor(rate for rate in rates if rate["class"] == tax_class)
        for tax_class in sorted({rate["class"] for rate in rates})
    }
    return TaxDisplay(factors, is_tax_displayed, int(settings.get("woocommerce_price_num_decimals", 2)))


async def _fetch_settings(client: WooCommerceClient, group: str) -> JsonObject:
    """Return the values in the settings `group` by id, or none if the shop refuses to show them to this key."""
    response = await client.send_read(f"settings/{group}", {"_fields": "id,value"})
    return {} if response.is_refusal else {entry["id"]: entry["value"] for entry in client.require_body(response)}


def _calculate_gross_factor(rates: Iterable[JsonObject]) -> Decimal:
    """Apply the most specific of `rates` at each priority. A compound rate applies on top of the others."""
    rates_by_priority: dict[int, JsonObject] = {}
    for rate in sorted(rates, key=lambda rate: (not rate["country"], not rate["state"], rate["id"])):
        rates_by_priority.setdefault(rate["priority"], rate)
    factor = Decimal(1)
    for rate in sorted(rates_by_priority.values(), key=lambda rate: bool(rate["compound"])):
        factor += Decimal(rate["rate"]) / 100 * (factor if rate["compound"] else 1)
    return factor
