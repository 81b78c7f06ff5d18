"""Splits a document's headings and paragraphs into passages."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple
from zlib import crc32

from graph.domain.passage import Passage

# In characters. A longer section is split into chunks, of which only the last may be shorter than the minimum.
MAX_CHUNK_LENGTH = 1800
MIN_CHUNK_LENGTH = 400
MAX_HEADING_LENGTH = 200
INFERRED_HEADING_LEVEL = 10  # for a line that only looks like a heading; deeper than every explicit level
# Paragraph, line, sentence and word boundaries, in order of preference.
# A line that ends with a colon is not separated from the text that it introduces.
_BOUNDARY_PATTERNS = [re.compile(pattern) for pattern in (r"(?<!:)\n\n", r"(?<![:\n])\n", r"(?<=[.!?…;])\s+", r"\s+")]


class Block(NamedTuple):
    """A heading or a unit of body text, as a reader returns it."""

    text: str
    level: int = 0  # the heading level, from 1; 0 for a paragraph, a list or a table


def get_bold_text_level(text: str) -> int:
    """Return the `Block.level` of entirely bold `text`. A bold line is a heading, but a bold sentence is emphasis."""
    return 0 if text.endswith((".", "!", ";", ",")) or "\n" in text else INFERRED_HEADING_LEVEL


def split_into_passages(blocks: Iterable[Block], source: str) -> list[Passage]:
    """Return a passage for each section of `blocks`, or for each chunk of a long one. `source` is a path or a URL."""
    passages = []
    for headings, body in _split_sections(blocks):
        *parent_headings, title = headings or [PurePosixPath(source).stem]
        # The parent headings limit the scope of a section, as in "Delivery to Kazakhstan > Price".
        breadcrumb = f"{' > '.join(headings)}\n" if parent_headings else ""
        passages += [Passage(source, title, breadcrumb + chunk) for chunk in _split_chunks(body)]
    return passages


def _split_sections(blocks: Iterable[Block]) -> Iterator[tuple[list[str], str]]:
    """Yield each section's headings, outermost first, and its body."""
    heading_stack: list[Block] = []
    paragraphs: list[str] = []
    sentinel = Block("", 1)  # ends the last section
    for block in (*(block for block in blocks if block.text.strip()), sentinel):
        if not block.level or len(block.text) > MAX_HEADING_LENGTH:
            paragraphs.append(block.text.strip())
            continue
        if paragraphs:
            yield [heading.text for heading in heading_stack], "\n\n".join(paragraphs)
        elif heading_stack and block.level <= heading_stack[-1].level:
            # A heading without a body may itself be a fact, as in "Free delivery from $50".
            yield [heading.text for heading in heading_stack], heading_stack[-1].text
        heading_stack = [heading for heading in heading_stack if heading.level < block.level]
        heading_stack.append(Block(" ".join(block.text.split()), block.level))
        paragraphs = []


def _split_chunks(text: str) -> Iterator[str]:
    start = 0
    repeated_header = ""
    while start < len(text):
        end = _find_chunk_end(text, start)
        chunk = repeated_header + text[start:end].strip()
        yield chunk
        # A table that continues in the next chunk needs its header row, and a list needs its introduction.
        first_line = chunk.rpartition("\n\n")[2].partition("\n")[0]
        is_inside_block = text[end - 1] == "\n" and text[end - 2] != "\n"
        is_header = (" | " in first_line or first_line.endswith(":")) and len(first_line) < MIN_CHUNK_LENGTH
        repeated_header = f"{first_line}\n" if is_inside_block and is_header else ""
        start = end


def _find_chunk_end(text: str, start: int) -> int:
    """Return the end offset of the chunk that begins at `start`.

    The boundary is chosen by a hash of the text that follows it (content-defined chunking), so an edit rarely
    changes the neighbouring chunks.
    """
    if len(text) - start <= MAX_CHUNK_LENGTH:
        return len(text)
    for pattern in _BOUNDARY_PATTERNS:
        matches = pattern.finditer(text, start + MIN_CHUNK_LENGTH, start + MAX_CHUNK_LENGTH)
        if offsets := [match.end() for match in matches]:
            return min(
                offsets, key=lambda offset: (crc32(text[offset : offset + 40].encode(errors="replace")), -offset)
            )
    return start + MAX_CHUNK_LENGTH
