from storage.orders.signed_links import OrderLink, sign_link
from tests.scenarios.setup_steps import confirm_offer, get_button_labels, get_received_text, press_button

PHONE = "+79160041000"


async def test_shared_contact_proves_ownership_and_persists_across_restart(harness):
    anna = harness.create_customer(phone=PHONE)
    harness.shop.add_order("41000", phone=PHONE)
    await harness.send_and_wait(anna, "Where is order 41000?")
    assert "TRK" not in get_received_text(anna)
    assert anna.chat.reply_keyboard
    anna.share_contact()
    await harness.wait_for_message(anna, "TRK41000RU")
    await harness.wait_until_idle()
    await harness.restart_bot()
    harness.shop.add_order("41001", phone=PHONE)
    [answer] = await harness.send_and_wait(anna, "Where is order 41001?")
    assert "TRK41001RU" in answer.text


async def test_order_of_another_customer_is_indistinguishable_from_missing_order(harness):
    boris, clara = harness.create_customer("Boris"), harness.create_customer("Clara")
    harness.shop.add_order("41000", phone=PHONE)
    for user, number in ((boris, "41000"), (clara, "41999")):
        await harness.send_and_wait(user, f"Where is order {number}?")
        user.share_contact(PHONE, is_own=False)
        await harness.wait_until_idle()
        user.share_contact(PHONE, extra={"forward_origin": {"type": "hidden_user", "date": 1, "sender_user_name": "A"}})
        await harness.wait_until_idle()
    assert len(boris.chat.bot_messages) == 3
    assert get_received_text(boris).replace("41000", "41999") == get_received_text(clara)
    assert not any("TRK" in prompt.text for prompt in harness.models.get_call_params("triage"))


async def test_signed_link_grants_only_its_own_order(create_harness):
    harness = await create_harness(link_secret="a long enough secret")
    anna = harness.create_customer()
    harness.shop.add_order("41000")
    harness.shop.add_order("41001")
    await harness.send_and_wait(anna, f"/start {sign_link('another secret', OrderLink('41001'))}")
    await harness.send_and_wait(anna, f"/start {sign_link('a long enough secret', OrderLink('41000'))}")
    await harness.send_and_wait(anna, "41001")
    assert "TRK41000RU" in get_received_text(anna)
    assert "TRK41001RU" not in get_received_text(anna)


async def test_order_lookups_beyond_failure_limit_do_not_reach_shop(harness):
    boris = harness.create_customer("Boris")
    await harness.send_and_wait(boris, "Where are orders 41001, 41002, 41003, 41004, 41005?")
    lookup_count = len(harness.shop.get_call_params("get"))
    await harness.send_and_wait(boris, "41006")
    await harness.wait_for_message(harness.desk, "too many order numbers")
    assert len(harness.shop.get_call_params("get")) == lookup_count


async def test_ownership_confirmed_by_operator_grants_order_with_different_phone(harness):
    anna = harness.create_customer(phone="+79160000001")
    harness.shop.add_order("41000", phone=PHONE, status="delivered")
    harness.models.script_responses("triage", {"intent": "refund"}, {})
    await harness.send_and_wait(anna, "I want my money back for order 41000")
    anna.share_contact()
    await harness.wait_until_idle()
    await harness.send_and_wait(anna, "41000")
    card = await harness.wait_for_message(harness.desk, "Not proven to be theirs")
    assert not any("Refund" in label for label in get_button_labels(card))
    await press_button(harness, harness.operator, card, "their order")
    approval = await confirm_offer(harness, anna, anna.chat.bot_messages[-1])
    await press_button(harness, harness.operator, approval, "Refund")
    assert len(harness.shop.writes) == 1
    [answer] = await harness.send_and_wait(anna, "41000")
    assert "Order 41000" in answer.text
