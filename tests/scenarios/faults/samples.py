"""Loads the samples in `stored/`, which `generate_sample.py` writes, into databases and fake servers."""

import json
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path
from unittest.mock import patch

from sqlalchemy import MetaData, text

from bot.sandbox.chats import File, Message, Topic
from bot.sandbox.telegram import BOT_ID
from bot.sandbox.users import create_user
from storage.db.store import open_store

SAMPLES_DIRECTORY = Path(__file__).parent / "stored"
RELEASED_REVISIONS = ("0001",)


def write_sqlite_files(revision, data_directory):
    data_directory.mkdir(exist_ok=True)
    for dump_path in (SAMPLES_DIRECTORY / revision).glob("*.sql"):
        with closing(sqlite3.connect(data_directory / f"{dump_path.stem}.sqlite")) as connection:
            connection.executescript(dump_path.read_text(encoding="utf-8"))


async def copy_to_postgres(revision, data_directory, url):
    """Copy the SQLite files in `data_directory` to `url`. Both databases stay at `revision`."""
    with patch("storage.db.migrator.HEAD_REVISION", revision):
        async with open_store(data_directory) as source, open_store(data_directory, url) as target:
            with source.database.engine.begin() as source_connection, target.database.engine.begin() as connection:
                _copy_tables(source_connection, connection)
            for stored in [stored async for stored in source.checkpointer.alist(None)]:
                versions = stored.checkpoint["channel_versions"]
                config = await target.checkpointer.aput(stored.config, stored.checkpoint, stored.metadata, versions)
                for task_id, channel, value in stored.pending_writes:
                    await target.checkpointer.aput_writes(config, [(channel, value)], task_id)


def _copy_tables(source_connection, target_connection):
    metadata = MetaData()
    metadata.reflect(source_connection, only=lambda name, _: name != "alembic_version")
    for table in metadata.sorted_tables:
        if rows := source_connection.execute(table.select()).mappings().all():
            # The reflected INTEGER would be cast to 32 bits, so the values are bound without types.
            placeholders = ", ".join(f":{column.name}" for column in table.columns)
            column_names = ", ".join(column.name for column in table.columns)
            target_connection.execute(text(f"INSERT INTO {table.name} ({column_names}) VALUES ({placeholders})"), rows)
        if "id" in table.columns:
            sequence = f"pg_get_serial_sequence('{table.name}', 'id')"
            target_connection.execute(text(f"SELECT setval({sequence}, max(id)) FROM {table.name}"))


class Sample:
    """Restores Telegram, the shop and the documents in `harness` to their state when the sample was written."""

    def __init__(self, revision, harness):
        environment = json.loads((SAMPLES_DIRECTORY / revision / "environment.json").read_text(encoding="utf-8"))
        assert harness.desk.id == environment["desk_id"]
        self.harness = harness
        self.created_at = environment["created_at"]
        self.customers = {}
        self._restore_telegram(environment)
        harness.shop.orders.update({order["number"]: order for order in environment["orders"]})
        for document in environment["documents"]:
            (harness.knowledge_dir / document["name"]).write_text(document["text"], encoding="utf-8")

    def _restore_telegram(self, environment):
        telegram = self.harness.telegram
        for profile in environment["users"]:
            if profile["id"] not in telegram.users:
                customer = create_user(telegram, profile["first_name"], **profile)
                customer.chat.members[BOT_ID] = "member"
                self.customers[profile["first_name"]] = customer
        self.harness.desk.topics = {topic["id"]: Topic(topic["id"], topic["name"]) for topic in environment["topics"]}
        telegram.files = {file["id"]: File(file["id"], "file", file["text"].encode()) for file in environment["files"]}
        for fields in environment["messages"]:
            chat, sender = telegram.chats[fields["chat_id"]], telegram.users[fields["sender_id"]]
            chat.messages[fields["id"]] = Message(
                chat, fields["id"], sender, fields["content"], thread_id=fields["thread_id"], markup=fields["markup"]
            )
        # New ids must differ from the sample's, or the inbox would drop new updates as duplicates.
        telegram.id_counter = count(100_000)
        for chat in telegram.chats.values():
            chat.message_id_counter = count(1000)

    def get_topic(self, customer_name):
        [topic] = [topic for topic in self.harness.desk.topics.values() if topic.name.endswith(f" {customer_name}")]
        return topic

    def list_desk_messages(self, customer_name):
        """Return the bot's messages in the topic of `customer_name`."""
        thread_id = self.get_topic(customer_name).id
        return [message for message in self.harness.desk.bot_messages if message.thread_id == thread_id]

    def get_desk_message(self, customer_name, substring):
        """Return the bot's only message with `substring` in the topic of `customer_name`."""
        [message] = [message for message in self.list_desk_messages(customer_name) if substring in message.text]
        return message

    def get_customer_message(self, customer_name, substring):
        """Return the bot's only message with `substring` in the chat of `customer_name`."""
        [message] = [
            message for message in self.customers[customer_name].chat.bot_messages if substring in message.text
        ]
        return message
