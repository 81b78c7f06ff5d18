"""aiogram filters for the intake routers.

They are coroutines because aiogram runs a synchronous filter, `F` included, in a thread.
"""

import re
from typing import Any, NamedTuple

from aiogram.types import CallbackQuery, ChatMemberUpdated, Message

from bot.core.events import EventSource, MessageContent
from bot.intake.parsing import parse_content, parse_sender
from bot.intake.validation import USER_CONTENT_KINDS
from bot.telegram.callbacks import unpack_callback

FilterResult = bool | dict[str, Any]  # a dict passes, and its items become the handler's keyword arguments

COMMAND_PATTERN = re.compile(r"\s*/(?P<name>\w+)(?:@(?P<mention>\w+))?(?:\s+(?P<arguments>.*))?", re.DOTALL)
# A slash, the keys beside it, and the full stop that its key types in the Russian layout.
MISTYPED_COMMAND_PATTERN = re.compile(r"\W*?[/\\]|\s*[.!|?][^\W\d]")
NOTE_PATTERN = re.compile(r"(?<![\w/.])/note\b", re.IGNORECASE)


class ParsedCommand(NamedTuple):
    name: str
    arguments: str = ""
    mention: str | None = None  # the bot that the command is addressed to


async def match_user_message(message: Message) -> FilterResult:
    """Pass a message that a user sent, as opposed to a service message, and inject its `source` and `content`."""
    if message.from_user is None or message.is_automatic_forward:
        return False
    source, content = parse_sender(message, message.from_user), parse_content(message)
    # In the desk an unknown kind may be a service message, but those have no caption and reply to nothing.
    may_be_service_message = source.is_desk and not content.body.text and not content.reply_to_message_id
    is_user_content = content.kind in USER_CONTENT_KINDS or (content.kind == "unknown" and not may_be_service_message)
    return is_user_content and {"source": source, "content": content}


async def match_command(message: Message, source: EventSource, content: MessageContent) -> FilterResult:
    """Pass a command, and inject it as `command`.

    aiogram's `Command` filter is too strict for the desk, where whatever is not a command reaches the customer.
    There, `/note` counts anywhere in the text, and a mistyped command passes with an empty name.
    """
    text = content.body.text
    if (source.is_desk or content.kind == "text") and (match := COMMAND_PATTERN.fullmatch(text)):
        arguments = (match["arguments"] or "").strip()
        return {"command": ParsedCommand(match["name"].lower(), arguments, match["mention"])}
    if source.is_desk and NOTE_PATTERN.search(text):
        return {"command": ParsedCommand("note", text.strip())}
    if source.is_desk and MISTYPED_COMMAND_PATTERN.match(text):
        return {"command": ParsedCommand("")}
    return False


async def is_from_desk(message: Message, source: EventSource) -> bool:
    return source.is_desk


async def is_group_change(change: ChatMemberUpdated) -> bool:
    return change.chat.type != "private"


async def has_valid_callback_data(query: CallbackQuery) -> bool:
    return unpack_callback(query.data or "") is not None
