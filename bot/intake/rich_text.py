"""Flattens a rich message's tree into text with link entities, in time linear in its size."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bot.telegram.formatting import get_utf16_length

MEDIA_NODE_TYPES = ("photo", "video", "animation", "audio", "voice_note", "document", "map")
MEDIA_PLACEHOLDER = "📎"
# The keys that hold a node's content, in reading order, each with the separator between its elements.
# Nodes are read by key and not by type, so the text inside a node of an unknown type is kept.
CONTENT_SEPARATORS = {
    "label": "",
    "summary": "",
    "text": "",
    "alternative_text": "",
    "expression": "",
    "button": "",
    "blocks": "\n",
    "items": "\n",
    "buttons": "\n",
    "cells": "\n",
    "caption": "",
    "credit": "",
}
# The keys that hold the address behind a node's label.
ADDRESS_KEYS = ("email_address", "phone_number", "username")
# Whitespace, so that a card number that is spread over several cells is still masked.
CELL_SEPARATOR = "\t"


class _LinkEnd(NamedTuple):
    """Marks, on the traversal stack, the end of the link that began at UTF-16 `offset`."""

    offset: int
    url: str


class _LabelEnd(NamedTuple):
    """Marks, on the traversal stack, the end of the label of `address`."""

    address: str


@dataclass
class FlatMessage:
    text: str = ""
    entities: list[dict[str, Any]] = field(default_factory=list)
    has_media: bool = False


def flatten_rich_message(rich_message: object) -> FlatMessage:
    """Return the text and links of `rich_message`. A malformed node is skipped.

    An e-mail address, phone number or username follows its label in parentheses, unless the label shows it.
    """
    flat_message, fragments, offset = FlatMessage(), list[str](), 0
    stack = [rich_message]
    while stack:
        match node := stack.pop():
            case str():
                fragments.append(fragment := sanitize_text(node))
                offset += get_utf16_length(fragment)
            case _LinkEnd():
                link = {"type": "text_link", "offset": node.offset, "length": offset - node.offset, "url": node.url}
                flat_message.entities.append(link)
            case _LabelEnd():
                if not fragments or _strip_punctuation(fragments[-1]) != _strip_punctuation(node.address):
                    stack.append(f" ({node.address})")
            case list():
                stack.extend(reversed(node))
            case dict():
                if isinstance(url := node.get("url"), str):
                    stack.append(_LinkEnd(offset, url))
                stack.extend(_LabelEnd(node[key]) for key in ADDRESS_KEYS if isinstance(node.get(key), str))
                is_media = node.get("type") in MEDIA_NODE_TYPES
                flat_message.has_media |= is_media
                stack.append(_list_children(node, is_media=is_media))
    flat_message.text = "".join(fragments)
    return flat_message


def sanitize_text(text: str) -> str:
    """Replace NUL characters and lone surrogates, which the databases cannot store. The UTF-16 length is kept."""
    return text.replace("\0", " ").encode(errors="replace").decode()


def _strip_punctuation(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


def _list_children(node: dict[str, Any], *, is_media: bool) -> list[Any]:
    """Return the content of `node` in reading order, with separators between its parts."""
    parts: list[Any] = [MEDIA_PLACEHOLDER] if is_media else []
    for key, separator in CONTENT_SEPARATORS.items():
        if content := node.get(key):
            if key == "cells" and isinstance(content, list):
                content = [_insert_separators(row, CELL_SEPARATOR) for row in content]
            parts.append(_insert_separators(content, separator))
    return [_insert_separators(parts, " " if is_media or "label" in node else "\n")]


def _insert_separators(elements: object, separator: str) -> object:
    if not isinstance(elements, list) or not separator:
        return elements
    return [part for element in elements for part in (separator, element)][1:]
