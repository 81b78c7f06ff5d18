"""A refund restocks the lines that the customer has not reported as damaged, where the order source can."""

import pytest
from aiohttp.test_utils import RawTestServer

from tests.scenarios.setup_steps import TABLEWARE_ITEMS, create_card, press_button
from tests.storage.orders.fakes import FAKE_SHOPS


@pytest.fixture
async def shopify():
    shop = FAKE_SHOPS["shopify"]()
    async with RawTestServer(shop.handle_request) as server:
        shop.settings = {"orders_source": f"{shop.scheme}://127.0.0.1:{server.port}", "orders_token": shop.token}
        yield shop


@pytest.mark.parametrize(
    ("item_names", "text", "expected_text"),
    [
        (["Mug", "Teapot"], "The teapot is cracked, refund order 1001", "Only these are restocked:\n• Mug"),
        (["Кружка", "Чайник"], "Чайник разбит, верните деньги за заказ 1001", "restocked:\n• Кружка"),
    ],
)
async def test_shopify_refund_restocks_by_line(shopify, create_harness, item_names, text, expected_text):
    order = shopify.find_by_number("1001")
    order.items, order.total = tuple((name, 1, "40.00") for name in item_names), "80.00"
    harness = await create_harness(**shopify.settings)
    anna = harness.create_customer(phone=order.e164_phone)
    anna.share_contact()
    await harness.wait_until_idle()
    card = await create_card(harness, anna, text, intent="refund", detail="damaged", items=item_names)
    assert expected_text in card.text
    await press_button(harness, harness.operator, card, "Refund")
    refund_lines = shopify.mutations[0]["input"]["refundLineItems"]
    restocked_by_item_id = {line["lineItemId"][-1]: line["restockType"] != "NO_RESTOCK" for line in refund_lines}
    assert restocked_by_item_id == {"1": True, "2": False}


async def test_card_lists_lines_to_restock_manually_until_it_is_flagged(harness, anna):
    harness.shop.add_order("41000", anna, status="delivered", items=TABLEWARE_ITEMS)
    text = "The teapot is cracked, refund the teapot and the mug"
    card = await create_card(harness, anna, text, intent="refund", detail="damaged", items=["teapot", "mug"])
    assert "so restock them by hand:\n• Mug" in card.text
    anna.send_media("video_note")
    await harness.wait_until_idle()
    assert "Nothing is restocked" in card.text
    assert "by hand" not in card.text
