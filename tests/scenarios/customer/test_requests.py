"""Which order, items and amount a request names, and the confirmation that precedes every approval."""

from datetime import date

import pytest

from tests.scenarios.setup_steps import (
    KNOWLEDGE_FILES,
    TABLEWARE_ITEMS,
    confirm_offer,
    create_card,
    create_handed_off_ticket,
    find_button_label,
    get_button_labels,
    press_button,
    send_request,
)

CLOTHES = [
    {"id": "1", "name": "Rain jacket", "price": "129"},
    {"id": "2", "name": "Merino sweater", "price": "68"},
    {"id": "3", "name": "Wool socks", "quantity": 2, "price": "14"},
]


def add_orders(harness, customer):
    shop, fields = harness.shop, {"status": "delivered", "currency": "USD", "payment_status": "paid"}
    shop.add_order("41000", customer, total="40", items=[{"name": "Steel kettle", "price": "40"}], **fields)
    shop.add_order("41001", customer, total="25", items=[{"name": "Glass teapot", "price": "25"}], **fields)
    shop.add_order("41002", customer, total="225", items=CLOTHES, **fields)
    return customer


@pytest.fixture
def anna(harness):
    return add_orders(harness, harness.create_customer())


@pytest.mark.parametrize("has_models", [True, False])
async def test_named_item_outranks_discussed_order_and_needs_confirmation(create_harness, has_models):
    harness = await create_harness(has_models=has_models, knowledge_files=KNOWLEDGE_FILES)
    anna = add_orders(harness, harness.create_customer())
    await harness.send_and_wait(anna, "41000")
    offer = await send_request(harness, anna, "I want a refund for the teapot", intent="refund", items=["teapot"])
    assert "Refund for order 41001" in offer.text
    assert "within 14 days" in offer.text
    assert harness.desk.bot_messages == []
    assert find_button_label(await confirm_offer(harness, anna, offer), "success") == "Refund $25"


async def test_russian_request_without_model_is_priced_by_its_item(create_harness):
    harness = await create_harness(has_models=False, desk_language="ru")
    anna = harness.create_customer("Анна", language="ru")
    items = [{"name": "Куртка", "price": "3000"}, {"name": "Свитер", "price": "1990"}]
    harness.shop.add_order("41000", anna, status="delivered", items=items)
    [offer] = await harness.send_and_wait(anna, "Хочу вернуть деньги за свитер, куртку оставлю")
    assert "1\xa0990" in find_button_label(await confirm_offer(harness, anna, offer), "success")


@pytest.mark.parametrize(
    ("texts", "expected_amount"),
    [
        (["I want to return one of the socks"], "$14"),
        (["refund the jacket from 41002 pls", "actually both socks"], "$28"),
        (["refund the jacket from 41002 pls", "no just 1 sock"], "$14"),
        (["refund the jacket from 41002 pls", "no, to my card"], "$129"),
    ],
)
async def test_offer_without_model_follows_quantity_and_correction(create_harness, texts, expected_amount):
    harness = await create_harness(has_models=False)
    anna = add_orders(harness, harness.create_customer())
    for text in texts:
        [offer] = await harness.send_and_wait(anna, text)
    assert f"Amount requested: {expected_amount}\n" in offer.text


@pytest.mark.parametrize(
    ("request_text", "correction", "expected_text"),
    [
        ("change the address to 5 Oak St apt 2, Riverton", "sorry its apt 3", "5 Oak St apt 3, Riverton"),
        ("поменяйте адрес на Казань, Ленина 5 кв 2", "ой нет, дом 3", "целиком"),
    ],
)
async def test_partly_corrected_address_is_amended_or_requested(
    create_harness, request_text, correction, expected_text
):
    harness = await create_harness(has_models=False)
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="processing")
    await harness.send_and_wait(anna, request_text)
    [prompt] = await harness.send_and_wait(anna, correction)
    assert expected_text in prompt.text


async def test_caption_after_hand_off_sets_order_of_next_request(create_harness):
    harness = await create_harness(has_models=False)
    anna = add_orders(harness, harness.create_customer())
    await harness.send_and_wait(anna, "41000")
    await create_handed_off_ticket(harness, anna)
    anna.send_media("photo", b"photo", caption="the teapot from order 41001 arrived broken")
    await harness.wait_for_message(harness.desk, "arrived broken")
    await harness.wait_until_idle()
    replies = await harness.send_and_wait(anna, "I want my money back")
    assert "Refund for order 41001" in replies[-1].text


async def test_cancellation_withdraws_undecided_address_change(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="processing")
    offer = await send_request(harness, anna, "Send it to Oak St 5", intent="change_order", new_address="Oak St 5")
    address_card = await confirm_offer(harness, anna, offer)
    card = await create_card(harness, anna, "Cancel it", intent="cancel")
    await press_button(harness, harness.operator, card, find_button_label(card, "success"))
    assert "The order has been cancelled" in address_card.text
    assert "Change the address" not in get_button_labels(address_card)


@pytest.mark.parametrize(
    ("text", "expected_title"),
    [
        ("exchange the teapot please", "Exchange for order 41001"),
        ("please send a replacement for the teapot", "Exchange for order 41001"),
        ("обменяйте заказ 41001", "Обмен по заказу 41001"),
        ("no exchange, I want my money back for the teapot", "Refund for order 41001"),
    ],
)
async def test_exchange_without_model_is_told_from_refund(create_harness, text, expected_title):
    harness = await create_harness(has_models=False)
    [offer] = await harness.send_and_wait(add_orders(harness, harness.create_customer()), text)
    assert offer.text.startswith(expected_title)


async def test_refund_of_one_item_pays_its_price_for_its_line(harness, anna):
    offer = await send_request(harness, anna, "Return only the sweater", intent="refund", items=["sweater"])
    await press_button(harness, harness.operator, await confirm_offer(harness, anna, offer), "Refund $68")
    [write] = harness.shop.writes
    assert (write.number, write.amount, write.items) == ("41002", 68, [{"id": "2", "quantity": 1}])


async def test_unmatched_item_opens_picker_whose_selection_sets_amount(harness, anna):
    offer = await send_request(
        harness, anna, "Return the grey thing from 41002", intent="refund", order_ids=["41002"], items=["grey thing"]
    )
    assert find_button_label(offer, "primary") is None
    await press_button(harness, anna, offer, "sweater")
    stale_data = next(button["callback_data"] for button in offer.buttons if button.get("style"))
    await press_button(harness, anna, offer, "socks")
    assert "have changed" in await press_button(harness, anna, offer, data=stale_data)
    assert find_button_label(await confirm_offer(harness, anna, offer), "success") == "Refund $82"


async def test_telegram_reply_outranks_discussed_order(harness, anna):
    [kettle_status] = await harness.send_and_wait(anna, "41000")
    await harness.send_and_wait(anna, "41001")
    offer = await send_request(harness, anna, "Refund this one", reply_to=kettle_status, intent="refund")
    assert "Refund for order 41000" in offer.text


async def test_long_list_of_orders_states_how_many_are_omitted(harness, anna):
    for number in range(42000, 42005):
        harness.shop.add_order(str(number), anna)
    assert "2 older orders" in (await send_request(harness, anna, "I want a refund", intent="refund")).text


async def test_two_requests_in_one_message_are_both_handled(harness, anna):
    other_request = {"intent": "refund", "order_ids": ["41001"], "items": [], "detail": "none", "new_address": ""}
    offer = await send_request(
        harness,
        anna,
        "Where is 41000? And refund 41001",
        intent="order_status",
        order_ids=["41000"],
        other_requests=[other_request],
    )
    assert "Order 41000 has been delivered" in anna.chat.bot_messages[-2].text
    assert "Refund for order 41001" in offer.text


async def test_side_question_keeps_offer(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    anna = add_orders(harness, harness.create_customer())
    offer = await send_request(harness, anna, "Refund 41000", intent="refund")
    [answer] = await harness.send_and_wait(anna, "How much is delivery?")
    assert "350 roubles" in answer.text
    assert find_button_label(await confirm_offer(harness, anna, offer), "success") == "Refund $40"


@pytest.mark.parametrize("text", ["no wait, keep it", "нет, оставлю себе"])
async def test_withdrawal_disables_offer(harness, anna, text):
    offer = await send_request(harness, anna, "Refund 41000", intent="refund")
    await harness.send_and_wait(anna, text)
    assert await confirm_offer(harness, anna, offer) is None


async def test_typed_consent_repeats_offer_and_opens_no_card(harness, anna):
    await send_request(harness, anna, "Refund 41000", intent="refund")
    [offer] = await harness.send_and_wait(anna, "yes")
    assert "press the button" in offer.text
    assert harness.desk.bot_messages == []


async def test_other_customer_cannot_confirm_offer(harness, anna):
    offer = await send_request(harness, anna, "Refund 41000", intent="refund")
    boris = harness.create_customer("Boris")
    [greeting] = await harness.send_and_wait(boris, "Hello")
    await press_button(harness, boris, greeting, data=offer.buttons[0]["callback_data"])
    assert harness.desk.bot_messages == []


async def test_unpaid_order_offers_no_refund(harness, anna):
    harness.shop.orders["41000"]["payment_status"] = "unpaid"
    answer = await send_request(harness, anna, "Refund 41000", intent="refund")
    assert get_button_labels(answer) == ["Ask the team"]


@pytest.mark.parametrize("has_models", [True, False])
async def test_refund_status_is_answered_from_refunded_order(create_harness, has_models):
    harness = await create_harness(has_models=has_models)
    anna = add_orders(harness, harness.create_customer())
    harness.shop.orders["41002"] |= {"refunded": "68", "payment_status": "partially_refunded"}
    await harness.send_and_wait(anna, "41000")
    answer = await send_request(harness, anna, "Where is my refund?", intent="refund_status")
    assert "$68" in answer.text
    assert harness.desk.bot_messages == []


async def test_added_item_joins_offer(harness, anna):
    await send_request(harness, anna, "Return the sweater", intent="refund", items=["sweater"])
    assert "$197" in (await send_request(harness, anna, "and the jacket too", intent="refund", items=["jacket"])).text


async def test_added_request_keeps_earlier_one(harness, anna):
    await send_request(harness, anna, "Return the sweater", intent="refund", items=["sweater"])
    offer = await send_request(harness, anna, "also exchange the jacket", intent="change_order", items=["jacket"])
    await confirm_offer(harness, anna, offer)
    assert "Refund for order 41002" in anna.chat.bot_messages[-1].text


async def test_withdrawal_with_further_request_pending_flags_confirmed_card(harness, anna):
    offer = await send_request(harness, anna, "Refund 41000 and 41001", intent="refund", order_ids=["41000", "41001"])
    card = await confirm_offer(harness, anna, offer)
    await harness.send_and_wait(anna, "never mind")
    assert "changed their mind" in card.text


async def test_bare_refund_command_for_unclear_items_asks_for_amount(harness, anna):
    await harness.send_and_wait(anna, "/human one of the socks has a hole")
    [card] = await harness.send_and_wait(harness.operator, "/refund", reply_to=harness.desk.bot_messages[0])
    assert "Wool socks" in card.text
    assert find_button_label(card, "success") is None


async def test_correction_of_items_without_model_keeps_refund(create_harness):
    harness = await create_harness(has_models=False)
    anna = add_orders(harness, harness.create_customer())
    await harness.send_and_wait(anna, "refund the jacket from 41002 pls")
    [offer] = await harness.send_and_wait(anna, "actually the sweater instead")
    assert "Refund for order 41002\n• Merino sweater" in offer.text


@pytest.mark.parametrize("later_text", ["Refund the teapot", "Also refund the teapot"])
async def test_old_order_button_continues_its_own_request(harness, later_text):
    anna = harness.create_customer()
    for number in ("41000", "41001"):
        harness.shop.add_order(number, anna, status="processing")
    harness.shop.add_order("41002", anna, status="delivered", items=[{"name": "Teapot", "price": "4990.00"}])
    question = await send_request(harness, anna, "Cancel my order", intent="cancel")
    await send_request(harness, anna, later_text, intent="refund", items=["teapot"])
    await press_button(harness, anna, question, "41001")
    offer = anna.chat.bot_messages[-1]
    assert "Cancel order 41001" in offer.text
    await confirm_offer(harness, anna, offer)
    assert "Refund for order 41002" in anna.chat.bot_messages[-1].text


@pytest.mark.parametrize(
    ("text", "is_erasure"),
    [("удалите мои данные", True), ("Please delete all my personal data", True), ("Don't delete my account", False)],
)
async def test_erasure_request_names_forget_command_and_reaches_desk(harness, text, is_erasure):
    replies = await harness.send_and_wait(harness.create_customer(), text)
    assert ("/forget" in replies[0].text) == is_erasure
    assert any("Asks for a person" in card.text for card in harness.desk.bot_messages) == is_erasure


async def test_phone_button_is_removed_once_corrected_number_needs_no_proof(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    await harness.send_and_wait(anna, "41999")
    assert anna.chat.reply_keyboard
    await harness.send_and_wait(anna, "41000")
    assert not anna.chat.reply_keyboard


async def test_greeting_is_not_repeated(harness):
    anna = harness.create_customer()
    await send_request(harness, anna, "Hello", intent="smalltalk")
    assert "What's your question?" in (await send_request(harness, anna, "I have a question", intent="smalltalk")).text


async def test_offer_answered_twice_without_its_button_is_handed_off_and_stays_valid(create_harness):
    harness = await create_harness(has_models=False)
    anna = add_orders(harness, harness.create_customer())
    [offer] = await harness.send_and_wait(anna, "I want a refund for the teapot")
    [reminder] = await harness.send_and_wait(anna, "when do I get my money?")
    assert "Refund for order 41001" in reminder.text
    assert harness.desk.bot_messages == []
    await harness.send_and_wait(anna, "yes")
    assert any("has not pressed" in message.text and "41001" in message.text for message in harness.desk.bot_messages)
    assert find_button_label(await confirm_offer(harness, anna, offer), "success") == "Refund $25"


async def test_order_buttons_show_status_and_items(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="delivered", items=TABLEWARE_ITEMS)
    harness.shop.add_order("41001", anna, status="shipped", items=TABLEWARE_ITEMS[:1])
    question = await send_request(harness, anna, "I want a refund", intent="refund")
    fields = [label.split(" · ") for label in sorted(get_button_labels(question))]
    assert [(row[1], row[-1]) for row in fields] == [("delivered", "Teapot, Mug, Plate"), ("shipped", "Teapot")]


async def test_order_is_selected_and_dated_in_shop_time_zone(create_harness):
    harness = await create_harness(has_models=False, time_zone="Europe/Moscow")
    harness.dependencies.fixed_date = date(2027, 1, 5)
    anna, boris = harness.create_customer(), harness.create_customer()
    for number, owner, day in (("41000", anna, 3), ("41001", anna, 4), ("41002", boris, 3), ("41003", boris, 4)):
        harness.shop.add_order(number, owner, status="processing", created_at=f"2027-01-0{day}T21:30:00Z")
    [offer] = await harness.send_and_wait(anna, "cancel yesterday's order")
    assert "41000" in offer.text
    assert "4 January" in (await confirm_offer(harness, anna, offer)).text
    [choice] = await harness.send_and_wait(boris, "cancel my order")
    assert [button["text"].split(" · ")[2] for button in choice.buttons[:2]] == ["5 January", "4 January"]


async def test_hand_off_after_unanswered_choice_does_not_report_missing_order(harness, anna):
    for number in ("41000", "41001"):
        harness.shop.add_order(number, anna, status="delivered")
    for text in ("I need a refund", "not sure", "no idea"):
        reply = await send_request(harness, anna, text, intent="refund")
    assert reply.text.startswith("I can't tell which order you mean")
