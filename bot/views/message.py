"""Renders a customer's message for operators, with the context that a copy of it would lose."""

from bot.core.events import MessageContent
from bot.core.i18n import Translator
from bot.telegram.formatting import FormattedText, format_italic, join_lines


def render_message_context(
    translator: Translator, content: MessageContent, *, is_reply_shown: bool = False
) -> FormattedText:
    """Return who wrote a forwarded `content`, and what it replies to unless `is_reply_shown` by Telegram itself."""
    lines = []
    if content.forward_origin is not None:
        origin = content.forward_origin
        lines.append(translator("desk.forwarded_from", origin=origin) if origin else translator("desk.forwarded"))
    if content.replied_text and (content.is_quote or not is_reply_shown):
        lines.append(translator("desk.in_reply_to", text=" ".join(content.replied_text.split())))
    return format_italic("\n".join(lines))


def render_message(translator: Translator, content: MessageContent) -> FormattedText:
    return join_lines(render_message_context(translator, content), content.body)


def render_plain_message(translator: Translator, content: MessageContent) -> str:
    """Like `render_message`, for a place without entities: the URLs of links follow the text."""
    urls = dict.fromkeys(entity.url for entity in content.body.entities if entity.url)
    return " ".join([render_message(translator, content).text, *(f"({url})" for url in urls)])
