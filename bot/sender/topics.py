"""Creates a customer's desk topic on first use, and discards a topic that can no longer be used."""

from aiogram.exceptions import TelegramBadRequest
from aiogram.methods import CreateForumTopic

from bot.core.dependencies import Dependencies
from bot.core.events import RepostCards
from bot.core.messaging import notify_admins_daily
from bot.core.outgoing import TopicRename
from bot.core.unit_of_work import UnitOfWork, run_unit_of_work
from bot.sender.batch import Batch
from bot.telegram.client import is_error_matching
from bot.telegram.rate_limiter import RateLimiter
from storage.repositories import topics
from storage.schema import Topic


async def ensure_topic(dependencies: Dependencies, rate_limiter: RateLimiter, batch: Batch) -> None:
    """Create the topic of `batch.customer` if the desk is a forum and the batch needs one.

    If Telegram refuses, `batch.topic` stays None and the message goes to the group itself.
    """
    customer = batch.customer
    if not customer or batch.topic or not dependencies.desk.is_forum:
        return
    if batch.linked_message or isinstance(batch.message, TopicRename):
        return
    name = customer.topic_title or customer.name or str(customer.id)
    try:
        forum_topic = await rate_limiter.call_method(batch.desk_id, CreateForumTopic(chat_id=batch.desk_id, name=name))
    except TelegramBadRequest as error:
        if is_error_matching(error, "not a forum"):
            dependencies.desk.is_forum = False
        elif not is_error_matching(error, "chat not found"):
            alert = dependencies.desk_translator("alerts.no_topics", reason=error.message)
            await run_unit_of_work(
                dependencies, lambda unit_of_work: notify_admins_daily(unit_of_work, "topics", alert)
            )
        return
    topic = Topic(desk_id=batch.desk_id, thread_id=forum_topic.message_thread_id, customer_id=customer.id, name=name)
    batch.topic = topic
    batch.latest_card_message_id = None
    await dependencies.database.run_write(lambda transaction: topics.upsert_topic(transaction, topic))


async def discard_topic(dependencies: Dependencies, topic: Topic) -> None:
    """Mark `topic` as deleted and have its cards reposted, which creates a new topic."""

    def mark_deleted(unit_of_work: UnitOfWork) -> None:
        if stored_topic := topics.find_topic(unit_of_work.transaction, topic.desk_id, topic.thread_id):
            stored_topic.is_deleted = True
            topics.unlink_cards(unit_of_work.transaction, topic.customer_id)
            unit_of_work.enqueue_event(RepostCards(), topic.customer_id)

    await run_unit_of_work(dependencies, mark_deleted)
