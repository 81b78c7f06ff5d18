"""Parses plain text, and infers its headings from the form of each paragraph's first line."""

import re

from storage.knowledge.chunking import INFERRED_HEADING_LEVEL, Block

_HASH_HEADING_PATTERN = re.compile(r"(#{1,6}) *([^\W\d].*)")
_UNDERLINE_PATTERN = re.compile(r"={3,}|-{3,}")


def parse_plain_text(text: str) -> list[Block]:
    blocks = []
    lines = (line.replace("\xa0", " ").strip() for line in text.splitlines())
    for paragraph in re.split(r"\n{2,}", "\n".join(lines).strip()):
        first_line, *body_lines = paragraph.split("\n")
        if match := _HASH_HEADING_PATTERN.fullmatch(first_line):
            blocks.append(Block(match[2], len(match[1])))
        elif body_lines and _UNDERLINE_PATTERN.fullmatch(body_lines[0]):
            underline = body_lines.pop(0)
            blocks.append(Block(first_line, 1 if underline.startswith("=") else 2))
        elif level := _infer_heading_level(first_line, body_lines):
            blocks.append(Block(first_line, level))
        else:
            body_lines.insert(0, first_line)
        blocks.append(Block("\n".join(body_lines)))
    return blocks


def _infer_heading_level(line: str, following_lines: list[str]) -> int:
    """Return the `Block.level` of `line`. An upper-case heading is the outermost, and a question the innermost."""
    if line.endswith("?"):
        return INFERRED_HEADING_LEVEL + 1
    title = re.sub(r"^[\d.)]+ ", "", line).removesuffix(":")
    # A digit, a colon or a dash makes a short line a statement: "Courier: 300", "Pickup - free".
    if len(title) > 60 or not title[:1].isupper() or re.search(r"[\d:|]| [-–—] |[.!;,]$", title):
        return 0
    if title.isupper():
        return INFERRED_HEADING_LEVEL - 1
    is_continued = line.endswith(":") or (following_lines and following_lines[0][:1].islower())
    return 0 if is_continued else INFERRED_HEADING_LEVEL
