"""Renders the buttons that start and stop notifications about an order."""

from hashlib import blake2b

from aiogram.types import InlineKeyboardButton

from bot.core.unit_of_work import UnitOfWork
from bot.telegram.callbacks import SubscribeCallback, UnsubscribeCallback
from bot.telegram.keyboards import build_button


def hash_order_number(number: str) -> int:
    """Return an integer that stands for `number` in callback data, where the number itself may not fit."""
    return int.from_bytes(blake2b(number.encode(), digest_size=6).digest())


def render_subscribe_button(unit_of_work: UnitOfWork, number: str, turn_id: int, index: int) -> InlineKeyboardButton:
    """Return the button that subscribes to order `number`, which is at `index` among the orders of `turn_id`."""
    callback = SubscribeCallback(partition_id=unit_of_work.partition_id, turn_id=turn_id, order_index=index)
    return build_button(unit_of_work.customer_translator("customer.button.subscribe", number=number), callback)


def render_unsubscribe_button(unit_of_work: UnitOfWork, number: str) -> InlineKeyboardButton:
    callback = UnsubscribeCallback(partition_id=unit_of_work.partition_id, number_hash=hash_order_number(number))
    return build_button(unit_of_work.customer_translator("customer.button.unsubscribe", number=number), callback)
