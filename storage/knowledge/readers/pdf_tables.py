"""Recovers the rows of a PDF page's tables from the horizontal positions of its text."""

import re
from itertools import groupby, zip_longest

from pypdf import PageObject

_CELL_PATTERN = re.compile(r"\S+(?: \S+)*")  # in layout mode, a wider gap may separate two columns
_LIST_MARKER_PATTERN = re.compile(r"\W?|[^\W\d][.)]|[\d.]+[.)]")  # or none, as in a wrapped line


def find_table_rows(page: PageObject) -> dict[str, str]:
    """Return each table row of `page` with ` | ` between its columns, by its words joined with single spaces."""
    try:
        layout = page.extract_text(extraction_mode="layout", layout_mode_space_vertically=False)
    except Exception:  # layout mode raises arbitrary exceptions on some pages whose plain text is readable
        return {}
    rows: dict[str, str] = {}
    for has_gaps, group in groupby(filter(str.strip, layout.splitlines()), key=lambda line: "  " in line.strip()):
        if has_gaps:
            rows |= _format_rows(list(group))
    return rows


def _format_rows(lines: list[str]) -> dict[str, str]:
    """Return the `lines` that have several cells, or none if most columns have under two, as in justified prose."""
    columns = _find_columns(lines)
    rows = [line for line in lines if sum(bool(line[column].strip()) for column in columns) > 1]
    shared_column_count = sum(sum(bool(row[column].strip()) for row in rows) > 1 for column in columns)
    if 2 * shared_column_count <= len(columns):
        return {}
    return {" ".join(row.split()): " ".join(" | ".join(row[column] for column in columns).split()) for row in rows}


def _find_columns(lines: list[str]) -> list[slice]:
    """Return the ranges between the gaps that all `lines` share. The gaps of justified text are not aligned."""
    mask = "".join(max(characters) for characters in zip_longest(*lines, fillvalue=" "))
    columns = [slice(*match.span()) for match in _CELL_PATTERN.finditer(mask)]
    if len(columns) > 1 and all(_LIST_MARKER_PATTERN.fullmatch(line[columns[0]].strip()) for line in lines):
        columns[:2] = [slice(columns[1].stop)]  # a bullet or a list number belongs to the text after it
    return columns
