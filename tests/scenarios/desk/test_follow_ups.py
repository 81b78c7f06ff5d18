"""What happens to a request and its card when the customer writes more, edits a message or presses again."""

import pytest

from tests.scenarios.setup_steps import (
    TABLEWARE_ITEMS,
    close_ticket,
    confirm_offer,
    create_card,
    create_refund_request,
    find_button_label,
    get_button_labels,
    get_queue_text,
    get_received_text,
    press_button,
    send_request,
)


async def test_message_about_awaited_return_reaches_desk(harness, anna):
    await harness.send_and_wait(harness.operator, "/save return_address 5 Depot Road")
    harness.shop.add_order("41000", anna, status="delivered", items=TABLEWARE_ITEMS)
    card = await create_card(harness, anna, "Return the teapot", intent="refund", items=["teapot"])
    await press_button(harness, harness.operator, card, "Wait for the parcel")
    for text, fields in (
        ("The label for the teapot doesn't work", {"intent": "refund", "items": ["teapot"]}),
        ("Posted it, tracking 9400111899223344556677", {"intent": "refund_status"}),
    ):
        reply = await send_request(harness, anna, text, **fields)
        assert "waiting for your parcel" in reply.text
        assert text in harness.desk.bot_messages[-1].text
        assert "Waiting for us: 1" in await get_queue_text(harness)
        assert "stays open" in await close_ticket(harness, card)
    assert find_button_label(card, "success")


async def test_withdrawal_of_accepted_return_reaches_its_card(harness):
    await harness.send_and_wait(harness.operator, "/save return_address 5 Depot Road")
    anna, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Wait for the parcel")
    reply = await send_request(harness, anna, "Changed my mind, I'll keep it", intent="cancel", withdraws_request=True)
    assert "told the team" in reply.text
    assert "may have changed their mind" in card.text
    assert "I'll keep it" in harness.desk.bot_messages[-1].text
    assert "Waiting for us: 1" in await get_queue_text(harness)


async def test_new_address_withdraws_card_before_it_is_confirmed(harness, anna):
    harness.shop.add_order("41000", anna, status="processing")
    card = await create_card(harness, anna, "Send it to 5 Oak St", intent="change_order", new_address="5 Oak St")
    reply = await send_request(harness, anna, "Send it to 5 Oak St", intent="change_order", new_address="5 Oak St")
    assert "already has this request" in reply.text
    approve_data = card.buttons[0]["callback_data"]
    offer = await send_request(harness, anna, "Sorry, 9 Elm St", intent="change_order", new_address="9 Elm St")
    assert "withdrawn your earlier request to deliver to 5 Oak St" in get_received_text(anna)
    await press_button(harness, harness.operator, card, data=approve_data)
    await press_button(harness, harness.operator, await confirm_offer(harness, anna, offer), "Change the address")
    assert [write.address for write in harness.shop.writes] == ["9 Elm St"]


@pytest.mark.parametrize("route", ["bot", "operator", "operator_and_edit"])
async def test_partial_correction_flags_card(create_harness, route):
    harness = await create_harness(has_models=False)
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="processing")
    message = anna.send_text("Change the address to 5 Oak Street apt 12, Dallas")
    card = await confirm_offer(harness, anna, await harness.wait_for_message(anna, "Deliver to"))
    if route != "bot":
        await harness.send_and_wait(harness.operator, "One moment", reply_to=card)
    approve_data = card.buttons[0]["callback_data"]
    if route == "operator_and_edit":
        anna.edit_message(message, "Change the address to 5 Oak Street apt 21, Dallas")
        await harness.wait_until_idle()
    else:
        await harness.send_and_wait(anna, "ой нет, квартира другая")
    assert "⚠️ The customer has written more" in card.text
    assert "has changed" in await press_button(harness, harness.operator, card, data=approve_data)
    assert "собирается" not in get_received_text(anna)


async def test_second_press_on_confirmation_says_that_request_was_sent(harness, anna):
    harness.shop.add_order("41000", anna, status="delivered")
    offer = await send_request(harness, anna, "Refund 41000", intent="refund")
    confirm_data = offer.buttons[0]["callback_data"]
    await confirm_offer(harness, anna, offer)
    assert await press_button(harness, anna, offer, data=confirm_data) == "The team already has this request."


async def test_return_to_approved_address_withdraws_later_card(harness, anna):
    harness.shop.add_order("41000", anna, status="processing")
    first_card = await create_card(harness, anna, "Send it to 5 Oak St", intent="change_order", new_address="5 Oak St")
    harness.shop.inject_fault("address", 500, times=9)
    await press_button(harness, harness.operator, first_card, "Change the address")
    card = await create_card(harness, anna, "Send it to 9 Elm St", intent="change_order", new_address="9 Elm St")
    await send_request(harness, anna, "Send it to 5 Oak St", intent="change_order", new_address="5 Oak St")
    assert "Withdrawn" in card.text


async def test_withdrawn_address_card_loses_its_draft(harness, anna):
    harness.shop.add_order("41000", anna, status="processing")
    card = await create_card(harness, anna, "Send it to 5 Oak St", intent="change_order", new_address="5 Oak St")
    harness.models.script_responses("draft", reply="We are looking into it.")
    await press_button(harness, harness.operator, card, "Suggest a reply")
    assert "Send the reply" in get_button_labels(card)
    await send_request(harness, anna, "Sorry, 9 Elm St", intent="change_order", new_address="9 Elm St")
    assert "Send the reply" not in get_button_labels(card)


async def test_withdrawal_flags_task_and_operator_can_accept_it(harness):
    anna, card = await create_refund_request(harness, is_paid_offline=True)
    await press_button(harness, harness.operator, card, "Refund")
    assert "The customer withdrew it" not in get_button_labels(card)
    done_data = card.buttons[0]["callback_data"]
    await send_request(harness, anna, "Changed my mind, I'll keep it", intent="other", withdraws_request=True)
    assert "⚠️ The customer may have changed their mind" in card.text
    assert "has changed" in await press_button(harness, harness.operator, card, data=done_data)
    await press_button(harness, harness.operator, card, "The customer withdrew it")
    assert anna.chat.bot_messages[-1].text.startswith("As you asked, we won't carry out the refund")
    assert "Waiting for us" not in await get_queue_text(harness)
    assert "Closed." in await close_ticket(harness, card)


async def test_warning_of_withdrawal_outlives_new_amount_and_approval(harness):
    anna, card = await create_refund_request(harness, is_paid_offline=True)
    await send_request(harness, anna, "Changed my mind, I'll keep it", intent="other", withdraws_request=True)
    await harness.send_and_wait(harness.operator, "/amount 500", reply_to=card)
    await press_button(harness, harness.operator, card, "Refund")
    assert "To do in the shop's system" in card.text
    assert "may have changed their mind" in card.text


async def test_new_address_flags_task_and_postpones_rating(harness, anna):
    harness.shop.add_order("41000", anna, status="processing")
    card = await create_card(harness, anna, "Send it to 5 Oak St", intent="change_order", new_address="5 Oak St")
    harness.shop.inject_fault("address", 404)
    await press_button(harness, harness.operator, card, "Change the address")
    await send_request(harness, anna, "Send it to 9 Elm St", intent="change_order", new_address="9 Elm St")
    assert "⚠️ The customer has written more" in card.text
    await press_button(harness, harness.operator, card, "It's done")
    assert "How did we do?" not in get_received_text(anna)


async def edit_request(harness, customer, message, text, **triage_fields):
    """Edit `message` to `text`, for which the triage model returns `triage_fields`. Return the bot's last message."""
    harness.models.script_responses("triage", **triage_fields)
    customer.edit_message(message, text)
    await harness.wait_until_idle()
    return customer.chat.bot_messages[-1]


async def test_edit_of_confirmed_address_withdraws_card_and_dropped_offer_ends_hand_off(harness, anna):
    harness.shop.add_order("41000", anna, status="processing")
    harness.models.script_responses("triage", intent="change_order", new_address="5 Oak St")
    message = anna.send_text("Send it to 5 Oak St")
    card = await confirm_offer(harness, anna, await harness.wait_for_message(anna, "Deliver to"))
    offer = await edit_request(
        harness, anna, message, "Send it to 9 Oak St", intent="change_order", new_address="9 Oak St"
    )
    assert "Deliver to: 9 Oak St" in offer.text
    assert "Withdrawn" in card.text
    await press_button(harness, anna, offer, "No, thanks")
    assert await get_queue_text(harness) == "Nobody is waiting."


async def test_edit_of_confirmed_bare_address_is_offered_without_model(create_harness):
    harness = await create_harness(has_models=False)
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="processing")
    await harness.send_and_wait(anna, "change my address")
    message = anna.send_text("Arbat 5, Moscow 119002")
    card = await confirm_offer(harness, anna, await harness.wait_for_message(anna, "Deliver to"))
    for address in ("Arbat 7, Moscow 119002", "Arbat 9, Moscow 119002"):
        offer = await edit_request(harness, anna, message, address)
        assert f"Deliver to: {address}" in offer.text
    assert "Withdrawn" in card.text
    assert "New address: Arbat 9" in (await confirm_offer(harness, anna, offer)).text


@pytest.mark.parametrize("is_confirmed", [False, True])
async def test_edit_of_order_number_replaces_request(harness, anna, is_confirmed):
    for number in ("41000", "41001"):
        harness.shop.add_order(number, anna, status="delivered")
    harness.models.script_responses("triage", intent="refund")
    message = anna.send_text("Refnd 41000")
    offer = await harness.wait_for_message(anna, "Refund for order 41000")
    if is_confirmed:
        card = await confirm_offer(harness, anna, offer)
        reply = await edit_request(harness, anna, message, "Refund 41000", intent="refund")
        assert "already has this request" in reply.text
        assert find_button_label(card, "success")
    await confirm_offer(harness, anna, await edit_request(harness, anna, message, "Refund 41001", intent="refund"))
    assert "refund request for order 41001" in anna.chat.bot_messages[-1].text
    [open_card] = [message for message in harness.desk.bot_messages if find_button_label(message, "success")]
    assert "Order 41001" in open_card.text


async def test_question_about_money_before_confirmation_gets_button(harness, anna):
    harness.shop.add_order("41000", anna, status="delivered")
    offer = await send_request(harness, anna, "Cancel 41000", intent="cancel")
    assert offer.text.startswith("This order has been delivered, so it can't be cancelled.")
    reminder = await send_request(harness, anna, "When do I get the money?", intent="refund_status")
    assert reminder.text.startswith("You haven't sent this request yet")
    assert "press the button" in reminder.text
    assert find_button_label(await confirm_offer(harness, anna, reminder), "success")


async def test_question_about_declined_refund_reaches_desk_after_close(harness):
    anna, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Decline")
    await close_ticket(harness, card)
    await send_request(harness, anna, "Why was 41000 declined?", intent="refund_status")
    assert "Why was 41000 declined?" in harness.desk.bot_messages[-1].text


async def test_confirmed_ownership_settles_ticket_and_foreign_contact_is_not_acknowledged(harness):
    anna = harness.create_customer(phone="+79035550199")
    harness.shop.add_order("41000", status="processing")
    await send_request(harness, anna, "Where is 41000?", intent="order_status")
    for phone in (None, "+79160041000"):
        anna.share_contact(phone, is_own=phone is None)
        await harness.wait_until_idle()
    assert get_received_text(anna).count("I have your phone number now") == 1
    card = await harness.wait_for_message(harness.desk, "Couldn't prove")
    await send_request(harness, anna, "My husband ordered 41000", intent="order_status")
    await press_button(harness, harness.operator, card, "It is their order")
    assert "is being prepared" in anna.chat.bot_messages[-1].text
    assert "Waiting for us" not in await get_queue_text(harness)


async def test_follow_up_after_automatic_close_has_earlier_messages_and_order(harness):
    anna, card = await create_refund_request(harness)
    harness.shop.add_order("41001", anna, status="delivered")
    await harness.send_and_wait(harness.operator, "/amount 500", reply_to=card)
    await press_button(harness, harness.operator, card, "Refund")
    await send_request(harness, anna, "Why so little??", intent="complaint")
    new_card = await harness.wait_for_message(harness.desk, "Why so little??", "ticket 2")
    assert "We've issued a refund of RUB\xa0500" in new_card.text
    [refund_card] = await harness.send_and_wait(harness.operator, "/refund", reply_to=new_card)
    assert "Order 41000" in refund_card.text


async def test_order_proven_after_photo_reaches_its_card(create_harness):
    harness = await create_harness(has_models=False)
    anna = harness.create_customer(phone="+79160041000")
    harness.shop.add_order("41000", phone="+79160041000", status="delivered")
    anna.send_media("photo", caption="вот что пришло!!! кружка вдребезги")
    card = await harness.wait_for_message(harness.desk, "A photo, file or recording")
    await harness.send_and_wait(anna, "заказ 41000")
    anna.share_contact()
    await harness.wait_until_idle()
    assert "Order 41000" in card.text
    assert "Возврат по заказу 41000" in get_received_text(anna)


async def test_follow_ups_are_answered_for_what_they_ask(harness, anna):
    items = [{"name": "Mug", "quantity": 2, "price": "500"}]
    harness.shop.add_order("41000", anna, status="processing", items=items, payment_status="paid", eta=None)
    reply = await send_request(harness, anna, "Is 41000 paid? When will it ship?", intent="order_status")
    assert "I don't have a date for it yet.\nWe have received your payment." in reply.text
    card = await create_card(harness, anna, "Refund both mugs", intent="refund", items=["mugs"])
    reply = await send_request(harness, anna, "sorry, only one", intent="refund", items=["mugs"])
    assert "• Mug\nAmount requested: RUB\xa0500\n\nThis replaces your earlier request" in reply.text
    assert "⚠️ The customer has written more" in card.text
