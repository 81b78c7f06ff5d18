"""Reads a PDF file, and infers its headings from font size and weight."""

import logging
import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from math import hypot
from pathlib import Path
from typing import Any

from pypdf import PageObject, PdfReader, mult

from graph.errors import SetupError
from storage.knowledge.chunking import INFERRED_HEADING_LEVEL, Block, get_bold_text_level
from storage.knowledge.readers.pdf_strikethrough import StrikethroughRemover
from storage.knowledge.readers.pdf_tables import find_table_rows
from storage.knowledge.readers.text import parse_plain_text

MAX_PAGES = 500
_MIN_TEXT_PAGE_LENGTH = 40  # characters; a scanned page may have fewer, from a scanner's stamp or a page number
_MAX_LIST_ITEM_LENGTH = 30  # characters; a line up to this length ends with a deliberate break, not a wrap
_MAX_BLANK_PAGE_BYTES = 10_000  # of the content stream; enough for a frame and a page number
_MAX_SUPERSCRIPT_SIZE_RATIO = 0.9
_ADJACENT_NUMBERS_PATTERN = re.compile(r"\d\W? \W?\d")
_REPLACEMENT_CHARACTER = "\ufffd"
# Ligatures are expanded. Control characters are glyphs that the font does not map to Unicode.
_CHARACTER_MAP = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\x7f": "•"})
_CHARACTER_MAP |= dict.fromkeys(range(32), _REPLACEMENT_CHARACTER)
_OCR_HINT = "Run text recognition (OCR) on it, or supply the original document."

logging.getLogger("pypdf").setLevel(logging.ERROR)  # it logs a warning for every defect that it recovers from


@dataclass(eq=False)
class _Line:
    text: str = ""
    font_size: float = float("inf")  # the smallest in the line
    is_bold: bool = True  # the entire line
    y_position: float = 0.0  # on the page, from its bottom


def read_pdf(path: Path) -> tuple[list[Block], str | None]:
    """Return the blocks of the file at `path`, and a warning if scanned pages were skipped."""
    reader = PdfReader(path)
    if reader.is_encrypted and not reader.decrypt(""):
        raise SetupError(f"{path} is locked with a password. Save a copy without one.")
    if len(reader.pages) > MAX_PAGES:
        raise SetupError(f"{path} has {len(reader.pages)} pages, and the limit is {MAX_PAGES}. Split it.")
    lines_by_page = [_extract_lines(page) for page in reader.pages]
    _remove_headers_and_footers(lines_by_page)
    lines: list[_Line] = []
    scanned_pages = []
    for page_number, (page, page_lines) in enumerate(zip(reader.pages, lines_by_page, strict=True), 1):
        if _is_scanned_page(page, "".join(line.text for line in page_lines)):
            scanned_pages.append(page_number)
        else:
            lines += page_lines
    if not lines:
        raise SetupError(f"{path} has no text, and looks like a scan. {_OCR_HINT}")
    warning = None
    if scanned_pages:
        warning = (
            f"{path}: {len(scanned_pages)} scanned page(s) left out, the first being page {scanned_pages[0]}. "
            f"{_OCR_HINT}"
        )
    return _build_blocks(lines), warning


def _is_scanned_page(page: PageObject, text: str) -> bool:
    """Return True if `page` needs OCR: it is an image, has outlined glyphs, or uses a font with no Unicode map."""
    if 10 * text.count(_REPLACEMENT_CHARACTER) > len(text):
        return True
    if len(text) >= _MIN_TEXT_PAGE_LENGTH:
        return False
    contents = page.get_contents()
    return bool(len(page.images)) or (contents is not None and len(contents.get_data()) > _MAX_BLANK_PAGE_BYTES)


def _extract_lines(page: PageObject) -> list[_Line]:
    lines = [_Line()]

    def visit_text(text: str, page_matrix: list[float], text_matrix: list[float], font: Any, font_size: float) -> None:
        for index, fragment in enumerate(text.split("\n")):
            if index:
                lines.append(_Line())
            line = lines[-1]
            if fragment.strip():
                rendered_size = round(font_size * hypot(*text_matrix[2:4]) * hypot(*page_matrix[2:4]), 1)
                is_smaller = rendered_size < _MAX_SUPERSCRIPT_SIZE_RATIO * line.font_size
                if is_smaller and line.text[-1:].isdigit() and fragment[0].isdigit():
                    line.text += "^"  # otherwise 14 followed by footnote 1 would read as 141
                line.font_size = min(line.font_size, rendered_size)
                line.is_bold &= "bold" in str((font or {}).get("/BaseFont")).lower()
                line.y_position = mult(text_matrix, page_matrix)[5]
            line.text += fragment

    remover = StrikethroughRemover(page)
    page.extract_text(visitor_text=visit_text, visitor_operand_before=remover.visit_operation)
    if remover.remove_struck_text():
        lines[:] = [_Line()]
        page.extract_text(visitor_text=visit_text)
    texts = [" ".join(line.text.split()) for line in lines]
    # The second pass over the page is as slow as the first, and matters only where two cells could read as one number.
    table_rows = find_table_rows(page) if any(map(_ADJACENT_NUMBERS_PATTERN.search, texts)) else {}
    for line, text in zip(lines, texts, strict=True):
        line.text = table_rows.get(text, text).translate(_CHARACTER_MAP)
        line.is_bold &= text not in table_rows  # a table's header row is not a heading
    return [line for line in lines if line.text]


def _remove_headers_and_footers(lines_by_page: list[list[_Line]]) -> None:
    """Delete a page's top or bottom line if it holds the page number, alone or in a template common to most pages.

    The whole line is deleted, because "Page 2 of 7" would add two figures to the middle of a policy. A line that is
    the same on most pages is kept once.
    """
    edge_lines = [
        (page_number, line) for page_number, lines in enumerate(lines_by_page, 1) for line in _find_edge_lines(lines)
    ]
    text_counts = Counter(line.text for _, line in edge_lines)
    template_counts = Counter(
        template for page_number, line in edge_lines for template in _get_page_number_templates(line, page_number)
    )
    threshold = max(1, len(lines_by_page) // 2)
    kept_texts = set()
    for page_number, line in edge_lines:
        templates = _get_page_number_templates(line, page_number)
        has_page_number = any(template == ("", "") or template_counts[template] > threshold for template in templates)
        if has_page_number or (text_counts[line.text] > threshold and line.text in kept_texts):
            lines_by_page[page_number - 1].remove(line)
        kept_texts.add(line.text)


def _find_edge_lines(lines: list[_Line]) -> list[_Line]:
    """Return the top and bottom of `lines` by position, because a footer is often drawn before the body."""
    sorted_lines = sorted(lines, key=lambda line: -line.y_position)
    return sorted_lines[:1] + sorted_lines[1:][-1:]


def _get_page_number_templates(line: _Line, page_number: int) -> set[tuple[str, str]]:
    """Return the text before and after each occurrence of `page_number` in `line`."""
    matches = re.finditer(rf"(?<!\d){page_number}(?!\d)", line.text)
    return {(line.text[: match.start()], line.text[match.end() :]) for match in matches}


def _build_blocks(lines: list[_Line]) -> list[Block]:
    character_counts: Counter[tuple[float, bool]] = Counter()
    for line in lines:
        character_counts[line.font_size, line.is_bold] += len(line.text)
    body_font_size, is_body_bold = character_counts.most_common(1)[0][0]
    heading_sizes = sorted({size for size, _ in character_counts if size > body_font_size * 1.12}, reverse=True)

    def get_level(line: _Line) -> int:
        if line.font_size in heading_sizes:
            return min(heading_sizes.index(line.font_size) + 1, INFERRED_HEADING_LEVEL - 1)
        return get_bold_text_level(line.text) if line.is_bold and not is_body_bold else 0

    if not any(map(get_level, lines)):
        return parse_plain_text(_join_lines(lines))
    return [Block(_join_lines(list(group)), level) for level, group in groupby(lines, key=get_level)]


def _join_lines(lines: list[_Line]) -> str:
    """Rebuild paragraphs, which PDF does not store. A line that ends a sentence is taken to end a paragraph."""
    fragments: list[str] = []
    for line in lines:
        if fragments:
            previous_text = fragments[-1]
            if line.text[0].islower() and " | " not in line.text and len(previous_text) > _MAX_LIST_ITEM_LENGTH:
                fragments.append(" ")
            else:
                fragments.append("\n\n" if previous_text.endswith((".", "!")) else "\n")
        fragments.append(line.text)
    return "".join(fragments).replace("\xad ", "").replace("\xad\n", "")  # rejoin words split at a soft hyphen
