"""A phone proves an order only for its latest holder, and only if unrelated buyers do not share it."""

import pytest

from graph.domain.shared_phones import MAX_UNRELATED_BUYERS
from storage.repositories import tickets
from tests.scenarios.setup_steps import get_received_text, press_button

PHONE = "+79160041000"


@pytest.fixture
async def harness(create_harness):
    return await create_harness(has_models=False)


def add_buyers(harness, indexes):
    for index in indexes:
        buyer = {"name": f"Buyer {index}", "email": f"buyer{index}@example.com", "phone": PHONE}
        harness.shop.add_order(str(41000 + index), customer=buyer)


async def prove_phone(harness, name="Anna"):
    """Return a new customer who has asked about order 41000 and shared PHONE."""
    user = harness.create_customer(name, phone=PHONE)
    await harness.send_and_wait(user, "Where is order 41000?")
    user.share_contact()
    await harness.wait_until_idle()
    return user


async def test_phone_of_unrelated_buyers_proves_no_order(harness):
    add_buyers(harness, range(40))
    courier = await prove_phone(harness)
    await harness.send_and_wait(courier, "Where is my order?")
    assert "TRK" not in get_received_text(courier)
    assert "41039" not in courier.chat.bot_messages[-1].text


async def test_phone_of_family_proves_every_order_with_one_search(harness):
    add_buyers(harness, range(4))
    anna = await prove_phone(harness)
    await harness.send_and_wait(anna, "Where is order 41003?")
    assert "TRK41000RU" in get_received_text(anna)
    assert "TRK41003RU" in get_received_text(anna)
    assert sum("phone" in params for params in harness.shop.get_call_params("find")) == 1


async def test_phone_that_becomes_shared_stops_proving_orders(harness):
    add_buyers(harness, range(1))
    courier = await prove_phone(harness)
    add_buyers(harness, range(1, 40))
    await harness.send_and_wait(courier, "Where is order 41007?")
    assert "TRK41007RU" not in get_received_text(courier)


async def test_shared_phone_in_source_without_search_discloses_limited_buyers(harness):
    add_buyers(harness, range(MAX_UNRELATED_BUYERS + 1))
    harness.dependencies.order_source.find_by_phone = lambda _: harness.dependencies.order_source.find_by_telegram_id(1)
    courier = await prove_phone(harness)
    for index in range(1, MAX_UNRELATED_BUYERS + 1):
        await harness.send_and_wait(courier, f"Where is order {41000 + index}?")
    assert get_received_text(courier).count("TRK") == MAX_UNRELATED_BUYERS


async def test_phone_that_cannot_be_checked_hands_off_without_showing_order(harness):
    add_buyers(harness, range(1))
    harness.shop.inject_fault("find")
    anna = await prove_phone(harness)
    assert "TRK" not in get_received_text(anna)
    assert harness.desk.bot_messages


async def test_phone_proven_by_new_account_is_revoked_from_old_account(database_url, create_harness):
    harness = await create_harness(has_models=False, database_url=database_url)
    add_buyers(harness, range(2))
    anna, boris = await prove_phone(harness), await prove_phone(harness, "Boris")
    for user in (anna, boris):
        await harness.send_and_wait(user, "Where is order 41001?")
    assert "TRK41001RU" not in get_received_text(anna)
    assert "TRK41001RU" in get_received_text(boris)


async def test_erasure_deletes_buyers_of_phone(harness):
    add_buyers(harness, range(2))
    anna = await prove_phone(harness)
    [confirmation] = await harness.send_and_wait(anna, "/forget")
    await press_button(harness, anna, confirmation, "Erase")
    database = harness.dependencies.database
    assert not await database.run_read(lambda transaction: tickets.get_customer(transaction, anna.id).phone_buyers)
