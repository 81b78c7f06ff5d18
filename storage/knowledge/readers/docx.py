"""Reads a DOCX file as Word displays it with all tracked changes accepted.

Each element is visited once, without XPath, so the time is proportional to the number of elements.
"""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from graph.errors import SetupError
from storage.knowledge.chunking import Block, get_bold_text_level

MAX_UNPACKED_BYTES = 100_000_000
MAX_ELEMENT_COUNT = 1_000_000
MAX_TEXT_LENGTH = 10_000_000  # merged cells and links repeat their text, so the file's size does not bound this
_MAX_STYLE_DEPTH = 10  # style inheritance may be cyclic in a corrupt file
_MAX_COLUMN_SPAN = 64

_PARAGRAPH, _RUN, _TABLE, _ROW, _CELL, _TEXT = map(qn, ("w:p", "w:r", "w:tbl", "w:tr", "w:tc", "w:t"))
_VALUE, _ID, _RELATIONSHIP_ID = qn("w:val"), qn("w:id"), qn("r:id")
_WORD_PREFIX = _PARAGRAPH.removesuffix("p")
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_INVISIBLE_TAGS = {qn("w:del"), qn("w:moveFrom"), _FALLBACK}
_INVISIBLE_PROPERTIES = {"vanish", "strike", "dstrike"}
_CHARACTERS_BY_TAG = {qn("w:tab"): "\t", qn("w:ptab"): "\t", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_BREAK, _BREAK_TYPE = qn("w:br"), qn("w:type")


class _Run(NamedTuple):
    text: str
    is_bold: bool
    parent: Any
    paragraph: Any  # differs from the top-level paragraph inside a text box


def read_docx(path: Path) -> list[Block]:
    """Return the blocks of the file at `path`, with consecutive list items merged into one block."""
    _check_limits(path)
    blocks = []
    for is_list, group in groupby(_DocxReader(path).read_blocks(), key=lambda block: block.text.startswith("- ")):
        if is_list:
            blocks.append(Block("\n".join(block.text for block in group)))
        else:
            blocks.extend(group)
    return blocks


def _check_limits(path: Path) -> None:
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise SetupError(f"{path} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB. Split it into smaller files.")
        parts = (archive.read(name) for name in archive.namelist() if name.lower().endswith((".xml", ".rels")))
        if sum(part.count(b"<") - part.count(b"</") for part in parts) > MAX_ELEMENT_COUNT:
            raise SetupError(f"{path} has over {MAX_ELEMENT_COUNT:,} XML elements. Split it into smaller files.")


class _DocxReader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._document = docx.Document(str(path))
        self._relationships = self._document.part.rels
        self._styles = {style.get(qn("w:styleId")): style for style in self._document.styles.element}
        self._get_style_properties = cache(self._resolve_style_properties)
        self._text_length = 0
        self._notes: dict[tuple[str, str], str] = {}  # those whose reference has not been read yet

    def read_blocks(self) -> Iterator[Block]:
        self._notes = self._read_notes()
        get_style_level = cache(self._get_style_level)
        for element in _find_outermost(self._document.element.body, _PARAGRAPH, _TABLE):
            if element.tag == _TABLE:
                yield Block("\n".join(self._read_table_rows(element)))
                continue
            runs = list(self._iterate_runs(element))
            text = self._join_runs(runs, self._relationships)
            if not text:
                yield Block("")
                continue
            properties = _get_properties(element, "pPr")
            style_id = properties.get("pStyle", "")
            level = _get_outline_level(properties) or get_style_level(style_id)
            if not level and all(run.is_bold for run in runs if run.text.strip()):
                level = get_bold_text_level(text)
            is_list_item = "numPr" in properties or style_id.startswith(("ListB", "ListN"))
            yield Block(f"- {text}" if is_list_item and not level else text, level)

    def _iterate_style_chain(self, style_id: str) -> Iterator[Any]:
        """Yield the style `style_id`, and then each style that it inherits from."""
        for _ in range(_MAX_STYLE_DEPTH):
            if (style := self._styles.get(style_id)) is None:
                break
            yield style
            style_id = _get_child_values(style).get("basedOn", "")

    def _get_style_level(self, style_id: str) -> int:
        """Return the heading level that the style `style_id` defines or inherits, or 0."""
        for style in self._iterate_style_chain(style_id):
            is_title = _get_child_values(style).get("name") == "Title"
            if level := 1 if is_title else _get_outline_level(_get_properties(style, "pPr")):
                return level
        return 0

    def _resolve_style_properties(self, style_id: str) -> dict[str, str]:
        """Return the run properties that the style `style_id` defines or inherits."""
        return dict(ChainMap(*(_get_properties(style, "rPr") for style in self._iterate_style_chain(style_id))))

    def _read_notes(self) -> dict[tuple[str, str], str]:
        """Return the text of each footnote and endnote, by the tag and the id of its reference."""
        return {
            (f"{note.tag}Reference", note.get(_ID)): self._read_line(note, relationship.target_part.rels)
            for relationship in self._relationships.values()
            if relationship.reltype.endswith(("/footnotes", "/endnotes"))
            for note in parse_xml(relationship.target_part.blob)
        }

    def _iterate_runs(self, root: Any) -> Iterator[_Run]:
        """Yield the visible runs in `root`. A note's text follows its reference, because it often limits a promise."""
        stack: list[tuple[Any, Any, Any, dict[str, str]]] = [(root, root, root, {})]
        was_superscript_number = False
        while stack:
            element, parent, paragraph, paragraph_properties = stack.pop()
            tag = element.tag
            if tag == _PARAGRAPH:
                paragraph = element
                paragraph_properties = self._get_style_properties(_get_properties(element, "pPr").get("pStyle", ""))
            elif tag == _RUN:
                own_properties = _get_properties(element, "rPr")
                style_properties = self._get_style_properties(own_properties.get("rStyle", ""))
                properties = paragraph_properties | style_properties | own_properties
                enabled = {name for name, value in properties.items() if value not in ("0", "false", "off")}
                if enabled.isdisjoint(_INVISIBLE_PROPERTIES):
                    text = "".join(map(_get_character_text, element))
                    is_superscript_number = properties.get("vertAlign") == "superscript" and text[:1].isdigit()
                    if is_superscript_number and not was_superscript_number:
                        text = f"^{text}"  # otherwise 14 followed by a raised 1 would read as 141
                    was_superscript_number = is_superscript_number
                    notes = (self._notes.pop((child.tag, child.get(_ID)), "") for child in element)
                    text += "".join(f" ({note})" for note in notes if note)
                    yield _Run(text, "b" in enabled, parent, paragraph)
            if tag not in _INVISIBLE_TAGS and len(element):
                stack += [(child, element, paragraph, paragraph_properties) for child in reversed(element)]

    def _read_table_rows(self, table: Any) -> Iterator[str]:
        """Yield each row as text. A merged cell is repeated in every row and column that it spans."""
        previous_cells: list[str] = []
        for row in _find_outermost(table, _ROW):
            cells = [""] * min(int(_get_properties(row, "trPr").get("gridBefore", 0)), _MAX_COLUMN_SPAN)
            for cell in _find_outermost(row, _CELL):
                properties = _get_properties(cell, "tcPr")
                if properties.get("vMerge") in ("", "continue") and len(cells) < len(previous_cells):
                    text = previous_cells[len(cells)]
                    self._count_text(len(text))
                else:
                    text = self._read_line(cell, self._relationships)
                span = min(int(properties.get("gridSpan", 1)), _MAX_COLUMN_SPAN)
                self._count_text((len(text) + len(" | ")) * (span - 1))
                cells += [text] * span
            previous_cells = cells
            yield " | ".join(cells)

    def _read_line(self, element: Any, relationships: Mapping[str, Any]) -> str:
        return " ".join(self._join_runs(list(self._iterate_runs(element)), relationships).split())

    def _join_runs(self, runs: list[_Run], relationships: Mapping[str, Any]) -> str:
        """Return the text of `runs`, with a line for each paragraph and each link followed by its address."""
        parts = []
        for _, paragraph_runs in groupby(runs, key=lambda run: run.paragraph):
            for parent, sibling_runs in groupby(paragraph_runs, key=lambda run: run.parent):
                text = "".join(run.text for run in sibling_runs)
                link = relationships.get(parent.get(_RELATIONSHIP_ID))
                parts.append(f"{text} ({link.target_ref})" if link and link.target_ref not in text else text)
                self._count_text(len(parts[-1]))
            parts.append("\n")
        return "".join(parts).strip()

    def _count_text(self, length: int) -> None:
        self._text_length += length
        if self._text_length > MAX_TEXT_LENGTH:
            raise SetupError(f"{self._path} has over {MAX_TEXT_LENGTH:,} characters. Split it into smaller files.")


def _find_outermost(element: Any, *tags: str) -> Iterator[Any]:
    """Yield the visible descendants of `element` that have one of `tags` and are not inside another of them."""
    stack = list(reversed(element))
    while stack:
        descendant = stack.pop()
        if descendant.tag in tags:
            yield descendant
        elif descendant.tag not in _INVISIBLE_TAGS:
            stack.extend(reversed(descendant))


def _get_character_text(element: Any) -> str:
    if element.tag == _TEXT:
        return str(element.text or "")
    if element.tag == _BREAK:
        return "\n" if element.get(_BREAK_TYPE, "textWrapping") == "textWrapping" else ""
    return _CHARACTERS_BY_TAG.get(element.tag, "")


def _get_properties(element: Any, name: str) -> dict[str, str]:
    """Return the properties in the child `name` of `element`, such as `rPr` for a run."""
    tag = _WORD_PREFIX + name
    for child in element:
        if child.tag == tag:
            return _get_child_values(child)
    return {}


def _get_child_values(element: Any) -> dict[str, str]:
    """Return the `w:val` of each child of `element`, or "" if it has none, by the child's local name."""
    return {str(child.tag).removeprefix(_WORD_PREFIX): child.get(_VALUE) or "" for child in element}


def _get_outline_level(properties: dict[str, str]) -> int:
    """Convert Word's outline level, which starts at 0 and is 9 for body text. `Block.level` 1 is the title's."""
    level = int(properties.get("outlineLvl", 9))
    return level + 2 if level < 9 else 0
