"""Forum topics and message links, which map the desk's topics and messages to customers."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, bindparam, select, update

from storage.db.database import Transaction
from storage.schema import MessageLink, Topic

INTERNAL_UPDATE_KEY = "inside"  # marks a desk message that is not meant for the customer

_SELECT_CUSTOMER_TOPIC = select(Topic).where(
    Topic.customer_id == bindparam("customer_id"), Topic.desk_id == bindparam("desk_id"), ~Topic.is_deleted
)


def find_topic(transaction: Transaction, desk_id: int, thread_id: int) -> Topic | None:
    return transaction.session.get(Topic, (desk_id, thread_id))


def find_customer_topic(transaction: Transaction, desk_id: int, customer_id: int) -> Topic | None:
    """Return the topic of `customer_id` in `desk_id`, ignoring deleted topics."""
    return transaction.session.scalar(_SELECT_CUSTOMER_TOPIC, {"customer_id": customer_id, "desk_id": desk_id})


def upsert_topic(transaction: Transaction, topic: Topic) -> None:
    transaction.session.merge(topic)


def find_customer_id(
    transaction: Transaction, desk_id: int, thread_id: int | None, reply_to_message_id: int | None
) -> int | None:
    """Return the customer of the topic `thread_id` or, outside topics, of the message `reply_to_message_id`."""
    if thread_id is not None:
        topic = find_topic(transaction, desk_id, thread_id)
        return topic.customer_id if topic else None
    link = find_link_by_desk_message(transaction, desk_id, reply_to_message_id) if reply_to_message_id else None
    return link.customer_id if link else None


def add_links(transaction: Transaction, links: Iterable[MessageLink]) -> None:
    for link in links:  # `add_all` would open a session for the usual delivery, which has no link
        transaction.session.add(link)


def find_link_by_desk_message(transaction: Transaction, desk_id: int, message_id: int) -> MessageLink | None:
    return _find_newest_link(transaction, desk_id, MessageLink.desk_message_id == message_id)


def find_link_by_customer_message(
    transaction: Transaction, desk_id: int, customer_id: int, message_id: int
) -> MessageLink | None:
    return _find_newest_link(
        transaction, desk_id, MessageLink.customer_id == customer_id, MessageLink.customer_message_id == message_id
    )


def find_link_by_update_key(
    transaction: Transaction, desk_id: int, customer_id: int, update_key: str | None = None
) -> MessageLink | None:
    """Return the newest link with `update_key` or, without one, the link of the customer's latest card."""
    matches_key = MessageLink.update_key == update_key if update_key else MessageLink.update_key != INTERNAL_UPDATE_KEY
    return _find_newest_link(transaction, desk_id, MessageLink.customer_id == customer_id, matches_key)


def unlink_cards(transaction: Transaction, customer_id: int) -> None:
    """Clear the update keys of the cards of `customer_id`, whose messages no longer exist and cannot be edited."""
    transaction.session.execute(
        update(MessageLink)
        .where(MessageLink.customer_id == customer_id, MessageLink.update_key != INTERNAL_UPDATE_KEY)
        .values(update_key=None)
    )


def mark_message_internal(transaction: Transaction, desk_id: int, message_id: int, customer_id: int) -> None:
    transaction.session.add(
        MessageLink(
            desk_id=desk_id, desk_message_id=message_id, customer_id=customer_id, update_key=INTERNAL_UPDATE_KEY
        )
    )


def is_message_internal(transaction: Transaction, desk_id: int, message_id: int) -> bool:
    link = find_link_by_desk_message(transaction, desk_id, message_id)
    return link is not None and link.update_key == INTERNAL_UPDATE_KEY


def _find_newest_link(transaction: Transaction, desk_id: int, *conditions: ColumnElement[bool]) -> MessageLink | None:
    query = select(MessageLink).where(MessageLink.desk_id == desk_id, *conditions)
    return transaction.session.scalar(query.order_by(MessageLink.id.desc()).limit(1))
