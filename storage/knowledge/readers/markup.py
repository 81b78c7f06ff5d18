"""Parses HTML into the text that a browser would display. Markdown is rendered to HTML first."""

import re
from html.parser import HTMLParser

from storage.knowledge.chunking import INFERRED_HEADING_LEVEL, Block, get_bold_text_level

_SKIPPED_TAGS = {"script", "style", "title", "nav", "template", "svg", "noscript", "select", "del", "s", "strike"}
_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
_HEADING_LEVELS |= dict.fromkeys(("summary", "dt"), INFERRED_HEADING_LEVEL - 1)
_PARAGRAPH_TAGS = {
    *("p", "div", "section", "article", "main", "header", "footer", "aside", "blockquote", "pre", "hr"),
    *("details", "dl", "dd", "figure", "address", "button", "caption"),
}
_INTRAWORD_TAGS = {"sub", "sup", "wbr"}
_CONTAINER_TAGS = {"ul", "ol", "table"}  # each becomes a single block
_FRONT_MATTER_PATTERN = re.compile(r"\A\s*---[ \t]*\n(?=[\w-]+:)(?>(?:[\w-]+:.*|[ \t-].*|)\n)*?---[ \t]*\n")


def parse_markdown(text: str) -> list[Block]:
    """Parse `text`. Of any YAML front matter only the title is kept, as the top heading."""
    from markdown_it import MarkdownIt

    text = text.replace("\xa0", " ")  # CommonMark does not take `#` before a no-break space for a heading
    if front_matter := _FRONT_MATTER_PATTERN.match(text):
        title = re.search(r"""^title: *["']?(.+?)["']?[ \t]*$""", front_matter[0], re.MULTILINE)
        text = (f"# {title[1]}\n" if title else "") + text[front_matter.end() :]
    return parse_html(MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"]).render(text))


def parse_html_page(text: str) -> list[Block]:
    """Parse the page `text` without its navigation, forms and reviews."""
    from storage.knowledge.readers.html_page import parse_page, serialize_page  # loads lxml

    return parse_html(serialize_page(parse_page(text)))


def parse_html(text: str) -> list[Block]:
    parser = _BlockParser()
    parser.feed(text)
    parser.close()
    parser.flush_block()
    return parser.blocks


def _parse_span(attribute_value: str) -> int:
    """Parse a `rowspan` or `colspan` value. Anything outside 1 to 99 counts as 1."""
    return int(attribute_value) if re.fullmatch(r"[1-9]\d?", attribute_value) else 1


def _is_word_boundary(left_text: str, right_text: str, *, is_between_elements: bool) -> bool:
    """Return True if a space belongs between two texts that only inline tags separate.

    A style sheet often puts such elements on separate lines. Markup within a word or a number, as in `<b>D</b>elivery`
    or `<b>1</b>4`, continues in the same letter case or with a digit.
    """
    left, right = left_text[-1], right_text[0]
    if not (left.isalnum() and right.isalnum()):
        return left in ".,:;!?)%₽€" and (right.isupper() or (is_between_elements and right.isalpha()))
    if len(left_text) == 1 and left.isupper():  # a drop cap
        return False
    if is_between_elements or left.isdigit() != right.isdigit():
        return True
    return right.isupper() and not left.isupper()


class _BlockParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self._fragments: list[str] = []  # the text of the current block
        self._heading_level = 0
        # One entry per open list or table: the next item number of an ordered list, otherwise None.
        self._container_stack: list[int | None] = []
        self._skipped_tag_stack: list[str] = []
        self._link_target = ""
        self._has_opened_tag = self._has_closed_tag = False  # since the latest text
        self._column_index = 0  # of the next cell
        self._cell_colspan = 0  # of the latest cell in the row; 0 before the first
        self._open_rowspan = 0, 0, 0  # the open cell's column index, first fragment index and extra row count
        self._rowspan_texts: dict[int, list[str]] = {}  # by column index, a cell's text for each row still to span
        self._is_preformatted = self._is_bold = self._has_regular_text = self._is_superscript_start = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if tag in _SKIPPED_TAGS or (tag == "span" and "line-through" in attributes.get("style", "")):
            self._skipped_tag_stack.append(tag)
        if self._skipped_tag_stack:
            return
        self._has_opened_tag |= tag not in _INTRAWORD_TAGS
        if tag in _HEADING_LEVELS:
            self.flush_block()
            self._heading_level = _HEADING_LEVELS[tag]
        elif tag in _CONTAINER_TAGS:
            start = attributes.get("start", "")
            first_number = int(start) if re.fullmatch(r"\d{1,9}", start) else 1
            self._break_paragraph()
            self._container_stack.append(first_number if tag == "ol" else None)
        elif tag == "li":
            self._start_list_item()
        elif tag in ("td", "th"):
            self._start_cell(attributes)
        elif tag == "tr":
            self._end_cell()
            self._fragments.append("\n")
            self._cell_colspan = self._column_index = 0
        elif tag == "sup":
            self._is_superscript_start = True
        elif tag == "br":
            self._fragments.append(" " if self._cell_colspan else "\n")
        elif tag == "a" and re.match(r"https?:|mailto:|tel:", attributes.get("href", "")):
            self._link_target = re.sub(r"^(mailto|tel):", "", attributes["href"])
        elif tag in _PARAGRAPH_TAGS:
            self._break_paragraph()
        self._is_preformatted |= tag == "pre"
        self._is_bold |= tag in ("b", "strong")

    def handle_endtag(self, tag: str) -> None:
        if self._skipped_tag_stack:
            if tag in self._skipped_tag_stack:
                del self._skipped_tag_stack[self._skipped_tag_stack.index(tag) :]
            return
        self._has_closed_tag |= tag not in _INTRAWORD_TAGS
        if tag in _HEADING_LEVELS:
            self.flush_block()
        elif tag in _CONTAINER_TAGS and self._container_stack:
            if tag == "table":
                self._end_cell()
                self._rowspan_texts.clear()
            self._container_stack.pop()
            self._cell_colspan = 0
            self._break_paragraph()
        elif tag == "a":
            if self._link_target and not self._heading_level and self._link_target not in "".join(self._fragments[-3:]):
                self._fragments.append(f" ({self._link_target})")
            self._link_target = ""
        elif tag in _PARAGRAPH_TAGS:
            self._break_paragraph()
        self._is_superscript_start &= tag != "sup"
        self._is_preformatted &= tag != "pre"
        self._is_bold &= tag not in ("b", "strong")

    def handle_data(self, data: str) -> None:
        if data and not self._skipped_tag_stack:
            if self._is_superscript_start and data[0].isdigit():
                self._fragments.append("^")  # otherwise 14 followed by footnote 1 would read as 141
            self._is_superscript_start = False
            previous_text = self._fragments[-1] if self._fragments else ""
            if previous_text and (self._has_opened_tag or self._has_closed_tag):
                is_between_elements = self._has_opened_tag and self._has_closed_tag
                if _is_word_boundary(previous_text, data, is_between_elements=is_between_elements):
                    data = f" {data}"
            self._has_opened_tag = self._has_closed_tag = False
            self._fragments.append(data if self._is_preformatted else data.replace("\n", " "))
            # Bold text in a list or a table is never a heading.
            self._has_regular_text |= bool(data.strip()) and (not self._is_bold or bool(self._container_stack))

    def flush_block(self) -> None:
        """Append the buffered text to `blocks`, and start a new block."""
        lines = (" ".join(line.split()) for line in "".join(self._fragments).split("\n"))
        if text := "\n".join(line for line in lines if line.strip("-| ")):
            level = self._heading_level or (0 if self._has_regular_text else get_bold_text_level(text))
            self.blocks.append(Block(text, level))
        self._fragments, self._heading_level, self._has_regular_text = [], 0, False

    def _start_list_item(self) -> None:
        item_number = self._container_stack[-1] if self._container_stack else None
        if item_number is None:
            self._fragments.append("\n- ")
        else:
            self._fragments.append(f"\n{item_number}. ")
            self._container_stack[-1] = item_number + 1

    def _start_cell(self, attributes: dict[str, str]) -> None:
        self._end_cell()
        self._fragments.append(" | " * self._cell_colspan)
        self._open_rowspan = self._column_index, len(self._fragments), _parse_span(attributes.get("rowspan", "")) - 1
        self._cell_colspan = _parse_span(attributes.get("colspan", ""))
        self._column_index += self._cell_colspan

    def _end_cell(self) -> None:
        """Close the open cell, and repeat the text of each cell above that spans into the next column."""
        column_index, fragment_index, extra_row_count = self._open_rowspan
        if extra_row_count:
            self._rowspan_texts[column_index] = ["".join(self._fragments[fragment_index:])] * extra_row_count
        self._open_rowspan = 0, 0, 0
        while self._rowspan_texts.get(self._column_index):
            self._fragments += [" | " * self._cell_colspan, self._rowspan_texts[self._column_index].pop()]
            self._cell_colspan = 1
            self._column_index += 1

    def _break_paragraph(self) -> None:
        """End the block, except inside a list, a table or a heading, where a space separates the paragraphs."""
        if self._container_stack or self._heading_level:
            self._fragments.append(" ")
        else:
            self.flush_block()
