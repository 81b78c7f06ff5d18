"""A grant is for one order, and does not pass to a later order with its number."""

from datetime import UTC, datetime, timedelta

import pytest

from storage.orders.signed_links import OrderLink, sign_link
from tests.scenarios.setup_steps import get_received_text, press_button

SECRET = "a long enough secret"
NEW_TRACKING_NUMBER = "TRK222RU"


@pytest.fixture
async def harness(create_harness):
    return await create_harness(has_models=False, link_secret=SECRET)


def reuse_number(harness, **fields):
    defaults = {"created_at": datetime.now(UTC).isoformat(), "customer": {"email": "boris@example.com"}}
    harness.shop.add_order("41000", tracking_number=NEW_TRACKING_NUMBER, **defaults | fields)


async def open_link(harness, user, creation_date=None):
    [reply] = await harness.send_and_wait(user, f"/start {sign_link(SECRET, OrderLink('41000', creation_date))}")
    return reply.text


async def test_operator_confirmation_does_not_pass_to_later_order(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000")
    await harness.send_and_wait(anna, "Where is order 41000?")
    await harness.send_and_wait(anna, "/human")
    card = await harness.wait_for_message(harness.desk, "Not proven to be theirs")
    await press_button(harness, harness.operator, card, "their order")
    await press_button(harness, harness.operator, card, "Close")
    await harness.send_and_wait(anna, "Where is order 41000?")
    assert "TRK41000RU" in get_received_text(anna)
    reuse_number(harness)
    await harness.send_and_wait(anna, "Where is order 41000?")
    assert NEW_TRACKING_NUMBER not in get_received_text(anna)


async def test_undated_link_is_bound_for_everyone_and_outlives_erasure(database_url, create_harness):
    harness = await create_harness(has_models=False, link_secret=SECRET, database_url=database_url)
    anna, boris, clara = map(harness.create_customer, ("Anna", "Boris", "Clara"))
    harness.shop.add_order("41000")
    assert "TRK41000RU" in await open_link(harness, anna)
    assert "TRK41000RU" in await open_link(harness, boris)
    [confirmation] = await harness.send_and_wait(anna, "/forget")
    await press_button(harness, anna, confirmation, "Erase")
    reuse_number(harness)
    for user in (anna, boris, clara):
        assert NEW_TRACKING_NUMBER not in await open_link(harness, user)


async def test_undated_link_in_source_without_dates_is_bound_to_buyer(harness):
    harness.shop.add_order("41000", created_at=None)
    assert "TRK41000RU" in await open_link(harness, harness.create_customer())
    reuse_number(harness, created_at=None)
    assert NEW_TRACKING_NUMBER not in await open_link(harness, harness.create_customer("Clara"))


@pytest.mark.parametrize(("creation_offset_days", "is_shown"), [(0, True), (365, False)])
async def test_link_opened_before_order_is_readable_opens_only_existing_order(harness, creation_offset_days, is_shown):
    anna = harness.create_customer()
    await open_link(harness, anna)
    reuse_number(harness, created_at=(datetime.now(UTC) + timedelta(days=creation_offset_days)).isoformat())
    await harness.send_and_wait(anna, "Where is order 41000?")
    assert (NEW_TRACKING_NUMBER in get_received_text(anna)) == is_shown


async def test_dated_link_opens_only_order_of_its_date(harness):
    today = datetime.now(UTC).date()
    reuse_number(harness)
    assert NEW_TRACKING_NUMBER not in await open_link(harness, harness.create_customer(), today - timedelta(days=365))
    assert NEW_TRACKING_NUMBER in await open_link(harness, harness.create_customer("Boris"), today)
