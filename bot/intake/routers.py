"""aiogram routers that turn an update into an inbox event.

A handler here has no side effects: it returns the event, and `bot.handlers` acts on it after it is committed.
"""

from aiogram import Router
from aiogram.types import CallbackQuery, ChatMemberUpdated, Message, Update

from bot.core.events import (
    CallbackReceived,
    CommandReceived,
    CustomerMessageReceived,
    DeskChanged,
    Event,
    EventSource,
    MessageContent,
    MessageEdited,
    OperatorMessageReceived,
)
from bot.intake.filters import (
    ParsedCommand,
    has_valid_callback_data,
    is_from_desk,
    is_group_change,
    match_command,
    match_user_message,
)
from bot.intake.parsing import parse_source
from bot.intake.validation import UPDATE_TYPES

router = Router(name="intake")
router.message.filter(match_user_message)
router.edited_message.filter(match_user_message)


async def route_update(update: Update, bot_username: str) -> Event | None:
    """Return the event for `update`, or None if the bot ignores it."""
    for update_type in UPDATE_TYPES:
        if telegram_object := getattr(update, update_type):
            result = await router.propagate_event(update_type, telegram_object, bot_username=bot_username)
            return result if isinstance(result, Event) else None
    return None


@router.message(match_command)
async def build_command_event(
    message: Message, source: EventSource, content: MessageContent, command: ParsedCommand, bot_username: str
) -> Event | None:
    if command.mention and command.mention.lower() != bot_username.lower() and command.name != "note":
        return None
    # A signed link may contain digits that look like a card number, so its payload comes from the unmasked text.
    arguments = (message.text or "").partition(" ")[2].strip() if command.name == "start" else command.arguments
    return CommandReceived(source=source, content=content, name=command.name, arguments=arguments)


@router.message(is_from_desk)
async def build_operator_message_event(message: Message, source: EventSource, content: MessageContent) -> Event:
    return OperatorMessageReceived(source=source, content=content)


@router.message()
async def build_customer_message_event(message: Message, source: EventSource, content: MessageContent) -> Event:
    return CustomerMessageReceived(source=source, content=content)


@router.edited_message(match_command)
async def build_edited_command_event(
    message: Message, source: EventSource, content: MessageContent, command: ParsedCommand
) -> Event | None:
    """Ignore an edited command, which neither runs again nor is relayed. Only `/amount` can be corrected."""
    if not source.is_desk or command.name != "amount":
        return None
    return MessageEdited(source=source, content=MessageContent(body=content.body.extract_part(command.arguments)))


@router.edited_message()
async def build_edit_event(message: Message, source: EventSource, content: MessageContent) -> Event:
    return MessageEdited(source=source, content=content)


@router.callback_query(has_valid_callback_data)
async def build_callback_event(query: CallbackQuery) -> Event | None:
    if not isinstance(query.message, Message) or query.data is None:
        return None
    return CallbackReceived(source=parse_source(query.message, query.from_user), query_id=query.id, data=query.data)


@router.my_chat_member(is_group_change)
async def build_desk_change_event(change: ChatMemberUpdated) -> Event:
    return DeskChanged()
