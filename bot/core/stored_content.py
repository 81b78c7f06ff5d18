"""Converts a message's content to and from the `content` column, which is NULL for plain text."""

from bot.core.events import MessageContent
from bot.telegram.formatting import FormattedText


def serialize_content(content: MessageContent) -> str | None:
    """Return `content` as JSON, or None if its kind and its text describe it fully."""
    is_plain = not (content.body.entities or content.file or content.replied_text) and content.forward_origin is None
    return None if is_plain else content.model_dump_json(exclude_defaults=True)


def deserialize_content(content_json: str | None, text: str, kind: str = "text") -> MessageContent:
    if content_json is None:
        return MessageContent(kind=kind, body=FormattedText(text=text))
    return MessageContent.model_validate_json(content_json)
