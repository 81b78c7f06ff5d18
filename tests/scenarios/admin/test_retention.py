"""Deletion of expired data."""

from sqlalchemy import select, update

from bot.core.events import DeleteCheckpoints
from bot.services.retention import delete_expired_data
from storage.db.checkpoints import list_checkpointed_chats
from storage.repositories import erasure, inbox
from storage.schema import CitedPassage, Customer, Recall, Ticket, Topic
from tests.scenarios.setup_steps import KNOWLEDGE_FILES, close_unanswered_ticket, create_handed_off_ticket, press_button


async def test_delete_expired_data_keeps_rows_in_use_and_topic_references(database_url, create_harness):
    harness = await create_harness(has_models=False, knowledge_files=KNOWLEDGE_FILES, database_url=database_url)
    database, checkpointer = harness.dependencies.database, harness.dependencies.checkpointer
    anna, boris = harness.create_customer(phone="+79160041000"), harness.create_customer("Boris")
    harness.shop.add_order("41000", phone=anna.phone)
    await harness.send_and_wait(boris, "How much is delivery?")
    for customer in (anna, boris):
        await harness.send_and_wait(customer, "Where is my order 41000?")
    zelda, card = await create_handed_off_ticket(harness, harness.create_customer("Zelda"))
    await close_unanswered_ticket(harness, card)

    def create_expired_rows(transaction):
        session = transaction.session
        close_tickets = update(Ticket).values(status="closed", resume_point=None, due_at=None)
        # Closing Boris's ticket directly leaves his checkpoint orphaned.
        session.execute(close_tickets.where(Ticket.customer_id == boris.id).values(closed_at=Ticket.active_at))
        session.execute(close_tickets.where(Ticket.customer_id == zelda.id).values(opened_at=1, closed_at=1))
        session.add_all(CitedPassage(version=name, source="", title=name, text="", recalled_at=1) for name in "abc")
        session.add_all([Recall(created_at=1, version="a"), Recall(created_at=card.date, version="b")])

    async def read_column(column):
        return await database.run_read(lambda transaction: set(transaction.session.scalars(select(column))))

    await database.run_write(create_expired_rows)
    assert sorted(await list_checkpointed_chats(checkpointer, database)) == [anna.id, boris.id]
    await delete_expired_data(harness.dependencies)
    await harness.wait_until_idle()
    assert await list_checkpointed_chats(checkpointer, database) == [anna.id]
    assert await read_column(CitedPassage.title) == {"b", "How much is delivery?"}
    assert await read_column(Topic.name) == {""}
    anna.share_contact()
    await harness.wait_for_message(anna, "TRK41000RU")

    [confirmation] = await harness.send_and_wait(zelda, "/forget")
    await press_button(harness, zelda, confirmation, "Erase")
    assert card.thread_id not in harness.desk.topics

    def expire_customers_with_pending_entry(transaction):
        transaction.session.add_all([Customer(id=1), Customer(id=2)])
        transaction.session.flush()
        inbox.add_entry(transaction, 1, DeleteCheckpoints().serialize_payload())
        erasure.expire_customers(transaction, card.date)
        return set(transaction.session.scalars(select(Customer.id).where(Customer.id != zelda.id)))

    assert await database.run_write(expire_customers_with_pending_entry) == {1, anna.id, boris.id}
