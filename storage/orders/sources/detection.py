"""Recognizes the platform behind a shop's plain URL, for `deskhand init`."""

from yarl import URL

from graph.errors import UnavailableError
from storage.orders.sources.http import ShopClient
from storage.orders.sources.woocommerce.client import build_route_url, get_site_url

_PLATFORMS_BY_DOMAIN = {"myshopify.com": "shopify", "retailcrm.ru": "retailcrm", "simla.com": "retailcrm"}


async def detect_platform_address(address: str) -> str | None:
    """Return the ORDERS_SOURCE for the platform at the HTTP URL `address`, or None. No credential is sent."""
    try:
        url = URL(address)
    except ValueError:
        return None
    if not url.host or url.user:
        return None
    if platform := _PLATFORMS_BY_DOMAIN.get(url.host.partition(".")[2]):
        return f"{platform}+{url.origin()}"
    site_url = get_site_url(url)
    # WordPress answers `rest_route` under any path, also under that of an order API which the same site serves.
    is_site_root = site_url.path == "/" or site_url.path != url.path.rstrip("/")
    client = ShopClient("The shop")
    try:
        for is_plain in (False, True) if is_site_root else (False,):
            route_url, query = build_route_url(site_url, "orders", is_plain=is_plain)
            response = await client.send_request("GET", route_url.with_query(query))
            if str(response.get_field("code")).startswith("woocommerce_rest_"):
                return f"woocommerce+{site_url}".rstrip("/")
    except UnavailableError:  # The connection check that follows reports the cause.
        return None
    finally:
        await client.close()
    return None
