from sqlalchemy import select

from bot.services.retention import delete_expired_data
from storage.schema import Customer, InboxRow, Message, Ticket
from tests.scenarios.setup_steps import (
    close_unanswered_ticket,
    create_handed_off_ticket,
    create_refund_request,
    get_received_text,
    press_button,
    send_request,
)

PHONE = "+79160041000"


def read_data_files(harness):
    return b"".join(path.read_bytes() for path in harness.data_dir.iterdir())


async def read_scalars(harness, query):
    return await harness.dependencies.database.run_read(lambda transaction: list(transaction.session.scalars(query)))


async def test_erasure_removes_customer_data_from_database_files(harness):
    zelda, boris = harness.create_customer("Zelda", phone=PHONE, username="zelda_z"), harness.create_customer("Boris")
    created_at = harness.shop.add_order("41000", phone=PHONE, status="delivered")["created_at"]
    zelda.share_contact()
    await harness.wait_until_idle()
    _, card = await create_refund_request(harness, zelda)
    await harness.send_and_wait(harness.operator, "Your xylophone is on its way", reply_to=card)
    await press_button(harness, harness.operator, card, "Refund")
    await press_button(harness, harness.operator, card, "Close")
    await harness.send_and_wait(zelda, "Where is my order 52000 with the marmalade?")  # leaves a paused thread
    await harness.send_and_wait(boris, "/human about my trombone")
    personal_details = [
        b"Zelda",
        b"zelda_z",
        PHONE[1:].encode(),
        b"marmalade",
        b"xylophone",
        b"money back",
        b"Linden Lane",
    ]
    assert all(detail in read_data_files(harness) for detail in personal_details)

    [question] = await harness.send_and_wait(zelda, "/forget")
    await press_button(harness, zelda, question, "Erase")
    await harness.wait_for_message(zelda, "are erased", "so that nothing is paid twice")
    assert [detail for detail in personal_details if detail in read_data_files(harness)] == []
    assert b"trombone" in read_data_files(harness)
    assert card.thread_id not in harness.desk.topics

    [answer] = await harness.send_and_wait(zelda, "Where is order 41000?")
    assert "share your phone" in answer.text
    zelda.share_contact()
    await harness.wait_until_idle()
    harness.shop.add_order("41000", phone=PHONE, status="delivered", created_at=created_at)  # a stale record
    assert "already been refunded" in (await send_request(harness, zelda, "Refund 41000", intent="refund")).text


async def test_erasure_when_cancelled_keeps_data(harness):
    anna, _ = await create_handed_off_ticket(harness)
    [question] = await harness.send_and_wait(anna, "/forget")
    await press_button(harness, anna, question, "Keep")
    assert question.text == "Nothing was erased."
    assert b"I have a question" in read_data_files(harness)


async def test_erasure_of_another_customer_requires_admin(migrated_postgres_url, create_harness):
    harness = await create_harness(database_url=migrated_postgres_url)
    anna, card = await create_handed_off_ticket(harness)
    [refusal] = await harness.send_and_wait(harness.operator, "/forget", reply_to=card)
    assert "Only admins" in refusal.text
    [question] = await harness.send_and_wait(harness.admin, "/forget", reply_to=card)
    assert "Only admins" in await press_button(harness, harness.operator, question, "Erase")
    harness.admin.send_button_press(question, "Erase")
    await harness.wait_for_message(harness.desk, "are erased", "traces in the database")
    assert await read_scalars(harness, select(Message.id)) == []
    assert "erased" not in get_received_text(anna)


async def test_erasure_during_approved_refund_is_refused(create_harness):
    harness = await create_harness(is_read_only=True)
    anna, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Refund")
    [question] = await harness.send_and_wait(anna, "/forget")
    assert "isn't finished" in await press_button(harness, anna, question, "Erase")
    assert card.thread_id in harness.desk.topics


async def test_erasure_and_ban_wait_for_return_until_it_is_refunded(harness):
    anna, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Wait for the parcel")
    [question] = await harness.send_and_wait(anna, "/forget")
    assert "isn't finished" in await press_button(harness, anna, question, "Erase")
    [refusal] = await harness.send_and_wait(harness.operator, "/ban", reply_to=card)
    assert "isn't settled" in refusal.text
    await press_button(harness, harness.operator, card, "Refund")
    await press_button(harness, anna, question, "Erase")
    assert len(harness.shop.writes) == 1
    assert "are erased" in get_received_text(anna)


async def test_erasure_before_refund_of_cancelled_order_is_refused(harness):
    anna, card = await create_handed_off_ticket(harness)
    harness.shop.add_order("41000", anna, status="processing", payment_status="paid")
    [approval] = await harness.send_and_wait(harness.operator, "/cancel 41000", reply_to=card)
    await press_button(harness, harness.operator, approval, "Cancel the order")
    [question] = await harness.send_and_wait(anna, "/forget")
    assert "isn't finished" in await press_button(harness, anna, question, "Erase")


async def test_retention_deletes_old_closed_conversations_and_keeps_open_ones(create_harness, time_machine):
    harness = await create_harness(retention_days=30)
    _, old_card = await create_handed_off_ticket(harness, harness.create_customer("Zelda"))
    await close_unanswered_ticket(harness, old_card)
    waiting_customer, _ = await create_handed_off_ticket(harness, harness.create_customer("Boris"))
    time_machine.move_to(old_card.to_json()["date"] + 31 * 86400)
    await delete_expired_data(harness.dependencies)
    assert await read_scalars(harness, select(Customer.id)) == [waiting_customer.id]
    assert await read_scalars(harness, select(Message.ticket_id).distinct()) == [2]
    assert await read_scalars(harness, select(InboxRow.id).where(InboxRow.state == "done")) == []
    assert await read_scalars(harness, select(Ticket.intent).where(Ticket.id == 1)) == ["human"]


async def test_message_sent_right_after_confirming_erasure_is_answered(harness):
    anna, _ = await create_handed_off_ticket(harness)
    [question] = await harness.send_and_wait(anna, "/forget")
    anna.send_button_press(question, "Erase")
    replies = await harness.send_and_wait(anna, "Where is order 41000?")
    assert "are erased" in replies[0].text
    assert "share your phone" in replies[-1].text


async def test_erasure_without_topics_deletes_recent_messages_when_older_ones_refuse(create_harness):
    harness = await create_harness(desk_type="supergroup")
    anna, card = await create_handed_off_ticket(harness)
    card.date -= 3 * 86400
    await harness.send_and_wait(harness.operator, "What is your address?", reply_to=card)
    await harness.send_and_wait(anna, "Oak Street 12")
    [question] = await harness.send_and_wait(anna, "/forget")
    await press_button(harness, anna, question, "Erase")
    assert list(harness.desk.messages.values()) == [card]
