"""`/save`, `/unsave` and `/r`: messages that operators store under a name and send to customers."""

import re

from bot.core.events import CommandReceived, MessageContent
from bot.core.messaging import send_response
from bot.core.stored_content import deserialize_content, serialize_content
from bot.core.unit_of_work import UnitOfWork
from bot.handlers.operator.messages import record_operator_reply
from bot.handlers.operator.refund_amount import find_card_awaiting_amount, send_amount_prompt
from bot.services import relay
from bot.telegram.formatting import (
    FormattedText,
    format_bold,
    format_code,
    format_quote,
    join_lines,
    join_paragraphs,
    truncate_text,
)
from storage.repositories import saved_replies
from storage.schema import SavedReply

MAX_NAME_LENGTH = 32
MAX_PREVIEW_LENGTH = 60
MAX_QUOTE_LENGTH = 300
SAVE_ARGUMENTS_PATTERN = re.compile(rf"(?P<name>[\w-]{{1,{MAX_NAME_LENGTH}}})(?:\s+(?P<text>\S.*))?", re.DOTALL)


def handle_save_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    """Store a reply from the arguments `NAME TEXT`, with the file that they caption. Otherwise list the replies."""
    translator, content = unit_of_work.desk_translator, command.content
    match = SAVE_ARGUMENTS_PATTERN.fullmatch(command.arguments)
    if match is None or not (match["text"] or content.file):
        send_response(unit_of_work, command.source, _render_saved_replies(unit_of_work))
        return
    if content.media_group_id or (content.kind != "text" and not content.file):
        send_response(unit_of_work, command.source, translator("desk.saved.one_file"))
        return
    name, body = match["name"].lower(), content.body.extract_part(match["text"] or "")
    content_json = serialize_content(MessageContent(kind=content.kind, body=body, file=content.file))
    saved_replies.upsert_saved_reply(unit_of_work.transaction, name, body.text, content_json)
    send_response(unit_of_work, command.source, translator("desk.saved.kept", name=name))


def handle_unsave_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    reply = saved_replies.find_saved_reply(unit_of_work.transaction, command.arguments.lower())
    if reply is None:
        send_response(unit_of_work, command.source, _render_saved_replies(unit_of_work))
        return
    saved_replies.delete_saved_reply(unit_of_work.transaction, reply)
    send_response(unit_of_work, command.source, unit_of_work.desk_translator("desk.saved.removed", name=reply.name))


def handle_send_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    """Handle `/r NAME`: send that saved reply to the customer as the operator's message."""
    translator, name = unit_of_work.desk_translator, command.arguments
    reply = saved_replies.find_saved_reply(unit_of_work.transaction, name.lower())
    if reply is None:
        error_text = translator("desk.saved.unknown", name=truncate_text(name, MAX_NAME_LENGTH)) if name else None
        send_response(unit_of_work, command.source, join_paragraphs(error_text, _render_saved_replies(unit_of_work)))
        return
    if not unit_of_work.has_customer:
        send_response(unit_of_work, command.source, translator("commands.refused.needs_ticket"))
    elif card := find_card_awaiting_amount(unit_of_work):
        send_amount_prompt(unit_of_work, card, "wrong", command.source)
    else:
        _send_saved_reply(unit_of_work, command, reply)


def _send_saved_reply(unit_of_work: UnitOfWork, command: CommandReceived, reply: SavedReply) -> None:
    source, content = command.source, deserialize_content(reply.content, reply.text)
    notice = record_operator_reply(unit_of_work, source, content)
    relay.send_saved_content(unit_of_work, source, content, command.content.reply_to_message_id)
    quote = format_quote(_render_preview(reply, MAX_QUOTE_LENGTH))
    send_response(unit_of_work, source, join_lines(unit_of_work.desk_translator("desk.saved.sent"), quote, notice))


def _render_preview(reply: SavedReply, max_length: int) -> FormattedText:
    content = deserialize_content(reply.content, reply.text)
    return FormattedText.join_parts(
        "📎" if content.file else None, content.body.truncate_text(max_length), separator=" "
    )


def _render_saved_replies(unit_of_work: UnitOfWork) -> FormattedText:
    translator = unit_of_work.desk_translator
    lines = [
        FormattedText.join_parts(format_code(reply.name), _render_preview(reply, MAX_PREVIEW_LENGTH), separator=" — ")
        for reply in saved_replies.list_saved_replies(unit_of_work.transaction)
    ]
    heading = format_bold(translator("desk.saved.heading" if lines else "desk.saved.none"))
    return join_paragraphs(join_lines(heading, *lines), translator("desk.saved.usage"))
