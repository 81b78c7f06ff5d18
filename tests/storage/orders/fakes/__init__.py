"""Fake shop servers that respond in the formats that the vendors document."""

from tests.storage.orders.fakes.api import FakeOrderApi
from tests.storage.orders.fakes.retailcrm import FakeRetailCrm
from tests.storage.orders.fakes.shopify import FakeShopify
from tests.storage.orders.fakes.woocommerce import FakeWooCommerce

FAKE_SHOPS = {"api": FakeOrderApi, "woocommerce": FakeWooCommerce, "shopify": FakeShopify, "retailcrm": FakeRetailCrm}
