"""One database transaction, with the outbox messages and inbox events that commit with it."""

import time
from collections.abc import Callable
from datetime import date
from typing import TypeVar

from bot.core.conversation import Conversation
from bot.core.dependencies import Dependencies
from bot.core.events import Event
from bot.core.i18n import Translator
from bot.core.outgoing import (
    TITLE_BATCH_KEY,
    OutgoingMessage,
    TopicRename,
    get_priority,
    is_relayed_message,
    serialize_message,
    split_message,
)
from bot.core.scheduling import assign_round
from bot.core.topic_title import get_topic_title
from graph.domain.ticket import get_due_time
from storage.db.database import Transaction
from storage.repositories import inbox, outbox, runtime_state, topics
from storage.repositories.inbox import DESK_PARTITION_ID
from storage.repositories.outbox import DESK_CHAT_ALIAS, OutboxEntry, Priority

T = TypeVar("T")


class UnitOfWork:
    """`partition_id` is the id of the customer whose event is being handled, or DESK_PARTITION_ID if there is none."""

    def __init__(
        self, dependencies: Dependencies, transaction: Transaction, partition_id: int = DESK_PARTITION_ID
    ) -> None:
        self.dependencies = dependencies
        self.transaction = transaction
        self.partition_id = partition_id
        self.now = time.time()
        self._conversation: Conversation | None = None

    @property
    def today(self) -> date:
        return self.dependencies.fixed_date or self.dependencies.to_local_time(self.now).date()

    @property
    def has_customer(self) -> bool:
        return self.partition_id != DESK_PARTITION_ID

    @property
    def conversation(self) -> Conversation:
        """The partition's customer and open ticket, loaded on first use."""
        if not self.has_customer:
            raise LookupError(f"partition_id={self.partition_id} is the desk's partition, which has no customer.")
        if self._conversation is None:
            self._conversation = Conversation(self.transaction, self.partition_id, self.now)
        return self._conversation

    @property
    def desk_translator(self) -> Translator:
        return self.dependencies.desk_translator

    @property
    def customer_translator(self) -> Translator:
        return self.dependencies.customer_translators[self.conversation.customer.language]

    def enqueue_message(
        self,
        chat_id: int,
        message: OutgoingMessage,
        *,
        customer_id: int | None = None,
        batch_key: str | None = None,
        is_low_priority: bool = False,
    ) -> None:
        """Add `message` to the outbox of `chat_id`. In the desk, it goes to the topic of `customer_id`."""
        priority = Priority.HOUSEKEEPING if is_low_priority else get_priority(message, batch_key)
        for part in split_message(message):
            entry = OutboxEntry(chat_id, customer_id, self.now, serialize_message(part), batch_key)
            self.enqueue_entry(entry, priority, is_relayed=is_relayed_message(part, batch_key))

    def enqueue_entry(self, entry: OutboxEntry, priority: Priority, *, is_relayed: bool = False) -> None:
        """Add `entry` to the outbox. Only the desk's queue is scheduled by `priority`; the others keep their order."""
        if entry.chat_id == DESK_CHAT_ALIAS:
            queue = outbox.DeskQueue(self.transaction)
            priority, round_number = assign_round(queue, entry.customer_id, priority, is_relayed=is_relayed)
            entry = entry._replace(priority=priority, round_number=round_number)
        outbox.add_entry(self.transaction, entry)

    def enqueue_event(self, event: Event, partition_id: int | None = None) -> None:
        """Add `event` to the inbox of `partition_id`, by default this partition, whose task needs no wakeup."""
        target_id = self.partition_id if partition_id is None else partition_id
        inbox.add_entry(self.transaction, target_id, event.serialize_payload(), is_preemptible=event.is_preemptible)
        if partition_id is not None:
            self.transaction.notify_partition(partition_id)

    def claim_daily_run(self, subject: str) -> bool:
        """Return True for the first call with `subject` on each day, across all instances."""
        return runtime_state.claim_daily_run(self.transaction, subject, self.today)

    def get_ticket_due_time(self) -> float | None:
        return get_due_time(self.conversation.ticket, self.dependencies.get_next_opening)

    def discard_conversation(self) -> None:
        """Drop the loaded conversation unsaved. Call it before a repository changes the customer's rows directly."""
        self._conversation = None

    def flush_changes(self) -> None:
        """Save the conversation. Its timer and topic title are derived here, so that no handler can forget them."""
        if (conversation := self._conversation) is None:
            return
        customer, ticket = conversation.customer, conversation.current_ticket
        if ticket:
            ticket.due_at = self.get_ticket_due_time()
        if (title := get_topic_title(customer, ticket)) != customer.topic_title:
            desk_id = self.dependencies.desk.chat_id
            if customer.topic_title or topics.find_customer_topic(self.transaction, desk_id, customer.id):
                self.enqueue_message(
                    DESK_CHAT_ALIAS,
                    TopicRename(),
                    customer_id=customer.id,
                    batch_key=TITLE_BATCH_KEY,
                    is_low_priority=True,
                )
            customer.topic_title = title
        conversation.save_changes()


async def run_unit_of_work(dependencies: Dependencies, operation: Callable[[UnitOfWork], T]) -> T:
    """Run `operation` in a write transaction that belongs to no customer's partition."""
    return await dependencies.database.run_write(lambda transaction: operation(UnitOfWork(dependencies, transaction)))
