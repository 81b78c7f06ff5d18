"""Reduces the Markdown that a model writes to the plain text that a customer is sent."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

_MARKUP = re.compile(r"(?m)[*_`~|\[<\\]|^ *(?:[#>=+-]|\d+[.)]\s)")
_MULTIPLICATION_SIGN = re.compile(r"(?<=\d)\*(?=\d)")  # in "60*40*20", which would parse as emphasis


def strip_markdown(text: str) -> str:
    """Return `text` without markup. A list keeps its bullets or numbers, and a link keeps its URL."""
    if not _MARKUP.search(text):
        return text.strip()
    from markdown_it.tree import SyntaxTreeNode

    tokens = _create_parser().parse(_MULTIPLICATION_SIGN.sub("×", text))
    try:
        return _render_node(SyntaxTreeNode(tokens)).strip()
    except RecursionError:  # hundreds of nested emphasis markers, from a model that repeats one token
        return ""


@cache
def _create_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default").disable("code")


def _render_node(node: "SyntaxTreeNode") -> str:
    parts = [_render_node(child) for child in node.children]
    match node.type:
        case "root" | "blockquote":
            return "\n\n".join(filter(None, parts))
        case "bullet_list" | "ordered_list" | "table" | "thead" | "tbody":
            return "\n".join(parts)
        case "list_item":
            return (f"{node.info}{node.markup} " if node.info else "• ") + "\n".join(parts)
        case "tr":
            return " — ".join(filter(None, parts))
        case "softbreak" | "hardbreak":
            return "\n"
        case "link" | "image":
            label = "".join(parts)
            url = _create_parser().normalizeLinkText(str(node.attrs.get("href") or node.attrs.get("src") or ""))
            url = url.removeprefix("mailto:").removeprefix("tel:")
            return url if label in url else f"{label} ({url})"
        case "text" | "code_inline" | "fence":
            return node.content.rstrip("\n")
        case _:
            return "".join(parts)
