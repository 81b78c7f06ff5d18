"""Text with Telegram entities. No markup is parsed, so user text cannot change the formatting around it."""

from collections.abc import Iterable
from typing import Any, Self

from aiogram.types import MessageEntity
from pydantic import BaseModel

# In UTF-16 code units. Telegram allows 4096; the rest is for the customer's name in a group without topics.
MAX_TEXT_LENGTH = 3900
MAX_ALERT_LENGTH = 200


def get_utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def truncate_text(text: str, max_length: int) -> str:
    """Return `text`, cut with an ellipsis if it is longer than `max_length` UTF-16 code units."""
    return text if get_utf16_length(text) <= max_length else _get_prefix(text, max_length - 1).rstrip() + "…"


class FormattedText(BaseModel, frozen=True):
    text: str = ""
    entities: tuple[MessageEntity, ...] = ()

    @classmethod
    def join_parts(cls, *parts: "FormattedText | str | None", separator: str = "") -> Self:
        """Join the non-empty `parts` with `separator`."""
        text, entities = "", list[MessageEntity]()
        for part in parts:
            formatted = FormattedText(text=part) if isinstance(part, str) else part
            if formatted and formatted.text:
                text += separator if text else ""
                offset = get_utf16_length(text)
                text += formatted.text
                entities += _shift_entities(formatted.entities, offset, get_utf16_length(text))
        return cls(text=text, entities=tuple(entities))

    def extract_part(self, part: str) -> "FormattedText":
        """Return the last occurrence of the substring `part`, with its entities."""
        offset = get_utf16_length(self.text[: self.text.rindex(part)])
        return FormattedText(text=part, entities=_shift_entities(self.entities, -offset, get_utf16_length(part)))

    def truncate_text(self, max_length: int) -> "FormattedText":
        """Like the function of this name, and keeps the entities of the remaining text."""
        text = truncate_text(self.text, max_length)
        return FormattedText(text=text, entities=_shift_entities(self.entities, 0, get_utf16_length(text)))

    def split_text(self) -> list["FormattedText"]:
        """Split into non-blank chunks of at most MAX_TEXT_LENGTH, at a line break or a space where possible."""
        chunks, remainder = [], self
        while get_utf16_length(remainder.text) > MAX_TEXT_LENGTH:
            head = _get_prefix(remainder.text, MAX_TEXT_LENGTH)
            break_indexes = (head.rfind(separator, len(head) // 2) for separator in ("\n", " "))
            head = head[: next((index + 1 for index in break_indexes if index >= 0), None)]
            tail = remainder.text[len(head) :]
            head_length = get_utf16_length(head)
            chunks.append(FormattedText(text=head, entities=_shift_entities(remainder.entities, 0, head_length)))
            tail_entities = _shift_entities(remainder.entities, -head_length, get_utf16_length(tail))
            remainder = FormattedText(text=tail, entities=tail_entities)
        return [chunk for chunk in (*chunks, remainder) if chunk.text.strip()]


def join_lines(*parts: FormattedText | str | None) -> FormattedText:
    return FormattedText.join_parts(*parts, separator="\n")


def join_paragraphs(*parts: FormattedText | str | None) -> FormattedText:
    return FormattedText.join_parts(*parts, separator="\n\n")


def format_bold(text: str) -> FormattedText:
    return _apply_entity("bold", text)


def format_italic(text: str) -> FormattedText:
    return _apply_entity("italic", text)


def format_code(text: str) -> FormattedText:
    return _apply_entity("code", text)


def format_quote(body: FormattedText | str, *, is_expandable: bool = False) -> FormattedText:
    """Return `body` as a quotation. Its entities are kept, except quotations, which Telegram cannot nest."""
    body = FormattedText.join_parts(body)
    quote = _apply_entity("expandable_blockquote" if is_expandable else "blockquote", body.text)
    inner_entities = [entity for entity in body.entities if not entity.type.endswith("blockquote")]
    return FormattedText(text=body.text, entities=(*quote.entities, *inner_entities))


def format_link(text: str, url: str) -> FormattedText:
    return _apply_entity("text_link", text, url=url)


def _apply_entity(entity_type: str, text: str, **fields: Any) -> FormattedText:
    if not text:
        return FormattedText()
    entity = MessageEntity(type=entity_type, offset=0, length=get_utf16_length(text), **fields)
    return FormattedText(text=text, entities=(entity,))


def _get_prefix(text: str, max_length: int) -> str:
    """Return the longest prefix of `text` within `max_length` UTF-16 code units that splits no surrogate pair."""
    return text[:max_length].encode("utf-16-le")[: max_length * 2].decode("utf-16-le", errors="ignore")


def _shift_entities(entities: Iterable[MessageEntity], shift: int, text_length: int) -> tuple[MessageEntity, ...]:
    """Move `entities` by `shift` code units, and clip them to a text of `text_length`."""
    shifted_entities = []
    for entity in entities:
        start, end = max(entity.offset + shift, 0), min(entity.offset + entity.length + shift, text_length)
        if start < end:
            shifted_entities.append(entity.model_copy(update={"offset": start, "length": end - start}))
    return tuple(shifted_entities)
