"""Selects the lines of an action that must not return to stock. Its card and its call to the shop use one result."""

from bot.core.unit_of_work import UnitOfWork
from graph.domain.intent import LOSS_DETAILS
from graph.domain.order_lines import OrderLine
from graph.restocking import list_unsellable_lines
from storage.repositories.messages import MAX_RECENT_MESSAGES
from storage.schema import Action

MAX_ANALYZED_TEXT_LENGTH = 2000  # the analysis runs in a transaction, which pauses the instance


def select_unsellable_lines(unit_of_work: UnitOfWork, action: Action) -> list[OrderLine]:
    """Return the lines of `action` that are reported as damaged or lost, or all of them if it is unclear which are."""
    if action.detail not in LOSS_DETAILS:
        return []
    if action.kind != "refund" or len(action.lines) < 2 or action.request_change:
        return action.lines
    messages = unit_of_work.conversation.list_recent_messages()
    texts = {*action.request_messages, *(message.text for message in messages if message.author == "customer")}
    if len(messages) == MAX_RECENT_MESSAGES or sum(map(len, texts)) > MAX_ANALYZED_TEXT_LENGTH:
        return action.lines
    return list_unsellable_lines(list(texts), action.order_snapshot, action.lines)
