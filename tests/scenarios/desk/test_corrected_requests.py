"""A request that the customer corrects after confirming it is replaced, or carries a warning."""

import pytest

from tests.scenarios.setup_steps import confirm_offer, create_card, find_button_label, press_button, send_request

ITEMS = [
    {"id": "1", "name": "Teapot", "quantity": 1, "price": "3000"},
    {"id": "2", "name": "Mug", "quantity": 3, "price": "500"},
    {"id": "3", "name": "Plate", "quantity": 1, "price": "490"},
]


def add_delivered_order(harness, customer, number="41000"):
    harness.shop.add_order(number, customer, status="delivered", items=ITEMS)


async def test_confirmed_correction_replaces_card_and_keeps_damage_report(harness, anna):
    add_delivered_order(harness, anna)
    card = await create_card(harness, anna, "Refund 2 mugs", intent="refund", items=["mugs"], detail="damaged")
    offer = await send_request(harness, anna, "sorry, only one", intent="refund", items=["mugs"])
    assert "This replaces your earlier request for the refund:\n• Mug × 2" in offer.text
    new_card = await confirm_offer(harness, anna, offer)
    assert "Withdrawn" in card.text
    assert "Nothing is restocked" in new_card.text
    assert all(button.get("style") != "success" for button in card.buttons)
    await press_button(harness, harness.operator, new_card, "Refund")
    assert [write.amount for write in harness.shop.writes] == [500]


async def test_only_correction_replaces_card(harness):
    cases = [
        ("Refund 2 mugs", ["mugs"], "no, the plate", ["plate"], True),
        ("Refund my order", [], "only the teapot", ["teapot"], True),
        ("Refund 2 mugs", ["mugs"], "sorry, the plate too", ["plate"], False),
        ("Refund the teapot", ["teapot"], "and the plate too", ["teapot", "plate"], True),
        ("Refund the teapot", ["teapot"], "Sorry, I forgot the plate", ["plate"], False),
        ("Refund the teapot", ["teapot"], "Actually the plate is broken too", ["plate"], False),
        ("Refund the teapot", ["teapot"], "No rush, refund the plate, not happy with it", ["plate"], False),
        ("Refund the teapot", ["teapot"], "Sorry, wrong item, refund the plate", ["plate"], True),
        ("Refund the teapot", ["teapot"], "Sorry, I meant the plate", ["plate"], True),
        ("Refund 2 mugs", ["mugs"], "refund one more mug", ["mug"], False),
    ]
    for index, (text, item_names, next_text, next_item_names, is_replaced) in enumerate(cases):
        customer = harness.create_customer()
        add_delivered_order(harness, customer, f"4100{index}")
        card = await create_card(harness, customer, text, intent="refund", items=item_names)
        new_card = await create_card(harness, customer, next_text, intent="refund", items=next_item_names)
        assert new_card is not card
        assert ("Withdrawn" in card.text) == is_replaced, next_text


@pytest.mark.parametrize(
    ("quantities", "text", "next_text", "is_replaced"),
    [
        ({"Кружка": 2}, "верните деньги за одну кружку", "и другую тоже", False),
        ({"Teapot": 1, "Plate": 1}, "refund the teapot", "no, the other one", True),
    ],
)
async def test_counterpart_of_confirmed_refund_gets_card(create_harness, quantities, text, next_text, is_replaced):
    harness = await create_harness(has_models=False)
    anna = harness.create_customer()
    items = [{"name": name, "quantity": quantity, "price": "500"} for name, quantity in quantities.items()]
    harness.shop.add_order("41000", anna, status="delivered", items=items, total="1000")
    card = await create_card(harness, anna, text)
    new_card = await create_card(harness, anna, next_text)
    assert new_card is not card
    assert find_button_label(new_card, "success") == "Refund RUB\xa0500"
    assert ("Withdrawn" in card.text) == is_replaced


async def test_dropped_correction_leaves_card(harness, anna):
    add_delivered_order(harness, anna)
    harness.models.script_responses("triage", intent="refund", items=["teapot", "plate"])
    message = anna.send_text("Refund the teapot and the plate")
    card = await confirm_offer(harness, anna, await harness.wait_for_message(anna, "Refund for order"))
    harness.models.script_responses("triage", intent="refund", items=["teapot"])
    anna.edit_message(message, "Refund the teapot")
    offer = await harness.wait_for_message(anna, "This replaces")
    await press_button(harness, anna, offer, "No, thanks")
    assert find_button_label(card, "success") == "⚠️ Refund RUB\xa03,490"


@pytest.mark.parametrize("is_taken_over", [False, True])
async def test_flagged_card_warns_on_its_approval_button(create_harness, is_taken_over):
    harness = await create_harness(has_models=False)
    anna = harness.create_customer()
    add_delivered_order(harness, anna)
    card = await create_card(harness, anna, "refund 2 mugs")
    if is_taken_over:
        await harness.send_and_wait(harness.operator, "One moment", reply_to=card)
    assert find_button_label(card, "success") == "Refund RUB\xa01,000"
    await harness.send_and_wait(anna, "just one mug")
    assert find_button_label(card, "success") == "⚠️ Refund RUB\xa01,000"

    await harness.send_and_wait(harness.operator, "/amount 500", reply_to=card)
    await press_button(harness, harness.operator, card, "Refund")
    assert [write.amount for write in harness.shop.writes] == [500]


async def test_relayed_text_flags_card_unless_it_is_acknowledgement(harness, anna):
    add_delivered_order(harness, anna)
    card = await create_card(harness, anna, "Refund the mugs", intent="refund", items=["mugs"])
    await harness.send_and_wait(harness.operator, "One moment", reply_to=card)
    for text in ("ok, thanks a lot", "yes please", "hello?"):
        await harness.send_and_wait(anna, text)
    assert "has written more" not in card.text
    await harness.send_and_wait(anna, "the blue is fine after all")
    assert find_button_label(card, "success").startswith("⚠️")


async def test_triaged_text_flags_card_unless_it_repeats_request_or_is_answered(harness):
    refund_fields = {"intent": "refund", "items": ["mugs"]}
    cases = [
        ("please refund the mugs", refund_fields, False),
        ("any news?", {"intent": "refund_status"}, False),
        ("my husband took the blue to work", refund_fields, True),
        ("I posted 2, when is the money coming?", {"intent": "refund_status"}, True),
        ("the blue has grown on me", {"intent": "smalltalk"}, True),
    ]
    for index, (text, triage_fields, is_flagged) in enumerate(cases):
        customer = harness.create_customer()
        add_delivered_order(harness, customer, f"4100{index}")
        card = await create_card(harness, customer, "Refund the mugs", **refund_fields)
        await send_request(harness, customer, text, **triage_fields)
        assert ("has written more" in card.text) == is_flagged, text


@pytest.mark.parametrize("has_models", [False, True])
async def test_correction_without_item_name_keeps_confirmed_item(create_harness, has_models):
    harness = await create_harness(has_models=has_models)
    anna = harness.create_customer()
    add_delivered_order(harness, anna)
    await create_card(harness, anna, "refund the mugs", intent="refund", items=["mugs"])
    offer = await send_request(harness, anna, "вернее одну", intent="refund")
    assert find_button_label(await confirm_offer(harness, anna, offer), "success") == "Refund RUB\xa0500"


async def test_later_request_keeps_confirmed_items_and_quantities(harness, anna):
    add_delivered_order(harness, anna)
    await create_card(harness, anna, "Refund 2 mugs", intent="refund", items=["mugs"])
    reply = await send_request(harness, anna, "please refund me quickly", intent="refund")
    assert "already has this request" in reply.text
    await create_card(harness, anna, "refund just for one", intent="refund")
    card = await create_card(harness, anna, "and the plate too", intent="refund", items=["mug", "plate"])
    assert find_button_label(card, "success") == "Refund RUB\xa0990"
    offer = await send_request(harness, anna, "refund the whole order", intent="refund")
    assert "Teapot" in offer.text


async def test_confirmed_offer_settles_earlier_damage_report_that_it_covers(harness, anna):
    add_delivered_order(harness, anna)
    await send_request(harness, anna, "A mug is broken", intent="order_problem", detail="damaged", items=["mug"])
    offer = await send_request(harness, anna, "Another too, refund 2 mugs", intent="refund", items=["mugs"])
    await press_button(harness, anna, offer, "Request the refund")
    assert anna.chat.bot_messages[-1].text.startswith("I've passed your refund request")
    assert not any("Lost or damaged" in message.text for message in harness.desk.bot_messages)


async def test_correction_keeps_its_own_damage_report(harness, anna):
    add_delivered_order(harness, anna)
    await create_card(harness, anna, "2 mugs are missing, refund them", intent="refund", items=["mugs"], detail="lost")
    text = "sorry, only one mug, it is cracked"
    card = await create_card(harness, anna, text, intent="refund", items=["mug"], detail="damaged")
    assert "Reported as damaged" in card.text


async def test_correction_of_return_that_awaits_parcel_is_passed_on(harness, anna):
    add_delivered_order(harness, anna)
    card = await create_card(harness, anna, "Refund 2 mugs", intent="refund", items=["mugs"])
    await harness.send_and_wait(harness.operator, "/save return_address 1 Main St")
    await press_button(harness, harness.operator, card, "Wait for the parcel")
    reply = await send_request(harness, anna, "sorry, only one", intent="refund", items=["mugs"])
    assert reply.text.startswith("I've added this to your request")


async def test_correction_confirmed_after_operator_accepted_return_adds_no_card(harness, anna):
    add_delivered_order(harness, anna)
    card = await create_card(harness, anna, "Refund 2 mugs", intent="refund", items=["mugs"])
    offer = await send_request(harness, anna, "sorry, only one", intent="refund", items=["mugs"])
    await harness.send_and_wait(harness.operator, "/save return_address 1 Main St")
    await press_button(harness, harness.operator, card, "Wait for the parcel")
    await press_button(harness, anna, offer, find_button_label(offer, "primary"))
    assert anna.chat.bot_messages[-1].text.startswith("I've added this to your request")


async def test_flagged_card_is_edited_again_only_for_withdrawal(harness, anna):
    add_delivered_order(harness, anna)
    card = await create_card(harness, anna, "Refund 2 mugs", intent="refund", items=["mugs"])
    await harness.send_and_wait(harness.operator, "Which colour are they?", reply_to=card)
    await harness.send_and_wait(anna, "blue")
    edit_count = card.edit_count
    await harness.send_and_wait(anna, "dark blue")
    assert card.edit_count == edit_count
    await harness.send_and_wait(anna, "I changed my mind, I'll keep them")
    assert card.edit_count == edit_count + 1


@pytest.mark.parametrize(
    ("has_models", "text", "next_text", "expected_notice"),
    [
        (True, "Cancel my order", "sorry, cancel only the teapot", "earlier request for the cancellation."),
        (False, "Отмените заказ", "Поменяйте адрес на Москва, ул. Ленина 5", "прежний запрос на отмену."),
    ],
)
async def test_contradicting_request_replaces_cancellation(
    create_harness, has_models, text, next_text, expected_notice
):
    harness = await create_harness(has_models=has_models)
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="processing", items=ITEMS)
    card = await create_card(harness, anna, text, intent="cancel")
    offer = await send_request(harness, anna, next_text, intent="cancel", items=["teapot"])
    assert expected_notice in offer.text
    assert find_button_label(card, "success").startswith("⚠️")
    approve_data = card.buttons[0]["callback_data"]
    assert find_button_label(await confirm_offer(harness, anna, offer), "success")
    assert "Withdrawn" in card.text
    await press_button(harness, harness.operator, card, data=approve_data)
    assert harness.shop.writes == []


async def test_fallback_keeps_cancellation_after_withdrawal_of_other_request(harness, anna):
    harness.shop.add_order("41000", anna, status="processing", items=ITEMS)
    harness.shop.add_order("41001", anna, status="delivered", items=ITEMS)
    card = await create_card(harness, anna, "Cancel 41000", intent="cancel", order_ids=["41000"])
    await send_request(harness, anna, "Refund 41001", intent="refund", order_ids=["41001"])
    await send_request(harness, anna, "never mind", intent="other", withdraws_request=True)
    fields = {"intent": "change_order", "order_ids": ["41000"], "new_address": "9 Birch Lane, Tulsa"}
    offer = await send_request(harness, anna, "If it's too late to cancel 41000, ship to 9 Birch Lane, Tulsa", **fields)
    await confirm_offer(harness, anna, offer)
    assert "Withdrawn" not in card.text


async def test_change_beside_reported_withdrawal_replaces_cancellation(harness, anna):
    harness.shop.add_order("41000", anna, status="processing", items=ITEMS)
    card = await create_card(harness, anna, "Cancel my order", intent="cancel")
    fields = {"intent": "change_order", "items": ["mugs"], "withdraws_request": True}
    offer = await send_request(harness, anna, "hang on, drop the mugs from it", **fields)
    assert "earlier request for the cancellation." in offer.text
    assert find_button_label(await confirm_offer(harness, anna, offer), "success") == "Approve the change"
    assert "Withdrawn" in card.text


@pytest.mark.parametrize(
    ("has_models", "address", "corrections", "expected_address"),
    [
        (True, "5 Oak St, Dallas 75001", ["sorry, the postcode is 75002", "apt 3"], "5 Oak St, Dallas 75002, apt 3"),
        (False, "Москва, ул. Ленина 5, кв 51", ["квартира 15, а не 51"], "Москва, ул. Ленина 5, кв 15"),
    ],
)
async def test_partial_correction_amends_address(create_harness, has_models, address, corrections, expected_address):
    harness = await create_harness(has_models=has_models)
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="processing")
    text = f"Change the address to {address}" if address.isascii() else f"Поменяйте адрес на {address}"
    card = await create_card(harness, anna, text, intent="change_order", new_address=address)
    for correction in corrections:
        offer = (await harness.send_and_wait(anna, correction))[-1]
        assert "Withdrawn" in card.text
    await press_button(harness, harness.operator, await confirm_offer(harness, anna, offer), "Change the address")
    assert [write.address for write in harness.shop.writes] == [expected_address]


async def test_address_fragment_flags_card_and_is_not_offered(harness):
    address = "5 Oak St, Dallas"
    cases = [("75002", "", "75002"), ("ой, дом 7", "дом 7", "целиком"), ("make that 2, not 5", "", "")]
    for index, (text, fragment, expected_text) in enumerate(cases):
        customer = harness.create_customer()
        harness.shop.add_order(f"4100{index}", customer, status="processing")
        card = await create_card(harness, customer, f"Send it to {address}", intent="change_order", new_address=address)
        reply = await send_request(harness, customer, text, intent="change_order", new_address=fragment)
        assert expected_text in reply.text
        assert find_button_label(card, "success") == "⚠️ Change the address"


async def test_address_prompt_answered_with_fragments_is_handed_off(create_harness):
    harness = await create_harness(has_models=False)
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="processing")
    for text in ("поменяйте адрес", "квартира 15"):
        assert "целиком" in (await harness.send_and_wait(anna, text))[-1].text
    await harness.send_and_wait(anna, "индекс 190000")
    await harness.wait_for_message(harness.desk, "Needs an operator", "индекс 190000")


@pytest.mark.parametrize(
    ("language", "kind", "expected_warning"), [("en", "voice", "sent a recording"), ("ru", "location", "геопозицию")]
)
async def test_unreadable_message_flags_card_unless_it_is_evidence(create_harness, language, kind, expected_warning):
    harness = await create_harness(has_models=False, desk_language=language)
    customer = harness.create_customer()
    harness.shop.add_order("41000", customer, status="processing")
    card = await create_card(harness, customer, "Change the address to 5 Oak Street, Dallas")
    customer.send_media("photo")
    await harness.wait_until_idle()
    assert "⚠️" not in card.text
    approve_data = card.buttons[0]["callback_data"]
    if kind == "location":
        customer.post_message({"location": {"latitude": 55.75, "longitude": 37.62}})
    else:
        customer.send_media(kind)
    await harness.wait_until_idle()
    assert expected_warning in card.text
    await press_button(harness, harness.operator, card, data=approve_data)
    assert find_button_label(card, "success").startswith("⚠️")
    assert harness.shop.writes == []


async def test_transcribed_thanks_does_not_flag_card(harness, anna):
    add_delivered_order(harness, anna)
    card = await create_card(harness, anna, "Refund 2 mugs", intent="refund", items=["mugs"])
    harness.models.script_responses("triage", intent="smalltalk")
    anna.send_media("voice", b"thanks")
    await harness.wait_until_idle()
    assert find_button_label(card, "success") == "Refund RUB\xa01,000"


async def test_request_for_other_order_flags_card_unless_it_is_separate(harness, anna):
    for number in ("41000", "41001"):
        harness.shop.add_order(number, anna, status="processing")
    card = await create_card(harness, anna, "cancel 41000", intent="cancel", order_ids=["41000"])
    for text, intent, is_flagged in (
        ("also cancel 41001", "cancel", False),
        ("sorry, where is 41001?", "order_status", False),
        ("change the colour in 41001", "change_order", False),
        ("I ordered 41001 by mistake, refund it", "refund", False),
        ("mixed them up, the one to cancel is 41001", "cancel", True),
    ):
        reply = await send_request(harness, anna, text, intent=intent, order_ids=["41001"])
        assert find_button_label(card, "success").startswith("⚠️") == is_flagged, text
    assert reply.text.startswith("Cancel order 41001")


async def test_wrong_number_after_completed_cancellation_reaches_operators(harness, anna):
    for number in ("41000", "41001"):
        harness.shop.add_order(number, anna, status="processing", payment_status="unpaid")
    card = await create_card(harness, anna, "cancel 41000", intent="cancel", order_ids=["41000"])
    await press_button(harness, harness.operator, card, "Cancel")
    reply = await send_request(harness, anna, "sorry wrong number, i meant 41001", intent="cancel", order_ids=["41001"])
    assert reply.text.startswith("Cancel order 41001")
    assert any("i meant 41001" in message.text for message in harness.desk.bot_messages)
