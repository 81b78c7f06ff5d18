from datetime import UTC, datetime, timedelta

from tests.scenarios.setup_steps import (
    close_unanswered_ticket,
    create_handed_off_ticket,
    get_received_text,
    press_button,
)


async def test_ticket_from_hand_off_to_rating_updates_topic_title_and_card(harness):
    anna, card = await create_handed_off_ticket(harness)
    topic = harness.desk.topics[card.thread_id]
    assert topic.name == "🔴 Anna"
    await harness.send_and_wait(harness.operator, "/take", reply_to=card)
    assert topic.name == "🟢 Anna"
    assert "Taken by Olga" in card.text
    await close_unanswered_ticket(harness, card)
    assert topic.name == "✅ Anna"
    assert not card.buttons
    await press_button(harness, anna, anna.chat.bot_messages[-1], "1")
    await harness.wait_for_message(harness.desk, "1 of 5")
    [answer] = await harness.send_and_wait(anna, "Hello")
    assert "How can I help" in answer.text


async def test_queue_lists_longest_waiting_first_with_assignees_and_links(harness):
    cards = [
        (await create_handed_off_ticket(harness, harness.create_customer(name)))[1]
        for name in ("Anna", "Boris", "Clara")
    ]
    await harness.send_and_wait(harness.operator, "On it", reply_to=cards[0])
    [listing] = await harness.send_and_wait(harness.operator, "/queue")
    assert sorted(("Anna", "Boris", "Clara", "Olga"), key=listing.text.index) == ["Boris", "Clara", "Anna", "Olga"]
    links = [entity["url"].rpartition("/")[2] for entity in listing.entities if "url" in entity]
    assert links == [str(card.thread_id) for card in (*cards[1:], cards[0])]


async def test_banned_customer_is_ignored_until_unbanned(harness):
    anna, card = await create_handed_off_ticket(harness)
    await harness.send_and_wait(harness.operator, "/ban", reply_to=card)
    assert await harness.send_and_wait(anna, "Hello") == await harness.send_and_wait(anna, "/human") == []
    assert harness.desk.topics[card.thread_id].name == "⛔ Anna"
    await harness.send_and_wait(harness.operator, "/unban", reply_to=card)
    assert await harness.send_and_wait(anna, "Hello")


async def test_order_command_shows_full_record_only_to_operators(harness):
    harness.shop.add_order("41000", phone="+79160041000")
    [order_response] = await harness.send_and_wait(harness.operator, "/order #41000")
    [missing_response] = await harness.send_and_wait(harness.operator, "/order 5")
    boris = harness.create_customer("Boris")
    await harness.send_and_wait(boris, "/order 41000")
    assert "+79160041000" in order_response.text
    assert "Linden Lane 1" in order_response.text
    assert "no order 5" in missing_response.text
    assert "Linden" not in get_received_text(boris)


async def test_saved_reply_is_sent_verbatim_until_deleted(harness):
    anna, card = await create_handed_off_ticket(harness)
    await harness.send_and_wait(harness.operator, "/save Hi Hello!\nHow can we {help}?")
    await harness.send_and_wait(harness.operator, "/r hi", reply_to=card)
    assert anna.chat.bot_messages[-1].text == "Hello!\nHow can we {help}?"
    await harness.send_and_wait(harness.operator, "/unsave hi")
    [listing] = await harness.send_and_wait(harness.operator, "/r hi", reply_to=card)
    assert "No saved replies" in listing.text


async def test_hand_off_after_hours_states_opening_time_and_postpones_reminder(create_harness, time_machine):
    friday_night = datetime(2027, 1, 8, 20, 0, tzinfo=UTC)
    time_machine.move_to(friday_night)
    harness = await create_harness(working_hours="Mon-Fri 9-18", time_zone="Europe/Moscow", desk_language="ru")
    anna, card = await create_handed_off_ticket(harness)
    assert "11 January at 09:00 (MSK)" in get_received_text(anna)
    assert "Просит оператора" in card.text
    await harness.send_and_wait(anna, "Hello?")
    assert get_received_text(anna).count("11 January") == 1
    await harness.stop_bot()
    time_machine.move_to(friday_night + timedelta(days=2, hours=10, minutes=10))
    await harness.start_bot()
    await harness.wait_until_idle()
    assert not any("⏰" in message.text for message in harness.desk.bot_messages)
    time_machine.shift(timedelta(minutes=6))
    await harness.wait_for_message(harness.desk, "⏰")
