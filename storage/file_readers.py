"""Reads text files, CSV files and spreadsheets."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from math import inf
from pathlib import Path
from typing import NamedTuple

from graph.errors import SetupError

SPREADSHEET_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods"})
TABLE_SUFFIXES = SPREADSHEET_SUFFIXES | {".csv", ".tsv"}
MAX_FILE_BYTES = 300_000_000

_ENCODINGS = ["utf_8", "utf_16", "cp1251", "cp1252"]
_DELIMITERS = "\t;,|"  # On a tie the earlier one wins, because it is less likely to be part of a value.
_DELIMITER_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE_LENGTH = 65_536
_SAMPLE_ROW_COUNT = 200
_FULLWIDTH_CHARACTERS = re.compile("[０-９Ａ-Ｚａ-ｚ（）．]+")

Row = list[str]


class NumericCell(str):
    """The text of a cell that was stored as a number. Its `.` is a decimal point in every locale."""

    __slots__ = ()


class _DelimiterScore(NamedTuple):
    """How well a delimiter fits a sample. A greater tuple is a better fit."""

    regularity: int
    column_count: int


def read_text(path: Path) -> str:
    """Decode the file at `path` from UTF-8, UTF-16, Windows-1251 or Windows-1252, and normalize its Unicode."""
    from charset_normalizer import from_bytes

    check_file_size(path)
    try:
        matches = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}.") from None
    # The library alone ranks Windows-1252 first for a UTF-8 table of prices in euros.
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None or "\0" in (text := str(match)):
        raise SetupError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return _normalize_unicode(text.lstrip("\ufeff"))


def read_columns(path: Path, *names: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the row number and the cells in the columns `names`, for each row in which any of them is filled.

    The header is the first row that contains all of `names`, compared case-insensitively.
    """
    for _, sheet in read_sheets(path):
        rows = enumerate(sheet, 1)
        lowercase_rows = ([cell.lower() for cell in row] for _, row in rows)
        if header := next((row for row in lowercase_rows if set(names) <= set(row)), None):
            break
    else:
        raise SetupError(f"{path} needs the columns {' and '.join(names)}.")
    for row_number, row in rows:
        if any(row[len(header) :]):
            raise SetupError(
                f"{path}, row {row_number}: more cells than the header has. Put text with commas in quotes."
            )
        cells_by_header = dict(zip(header, row, strict=False))
        cells = {name: cells_by_header.get(name, "") for name in names}
        if any(cells.values()):
            yield row_number, cells


def read_sheets(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    """Yield the name and rows of each visible sheet. A text file is one sheet named "". Rows may differ in length."""
    if path.suffix.lower() in SPREADSHEET_SUFFIXES:
        yield from _read_workbook(path)
    else:
        yield "", _read_csv(path)


def format_cell(value: object) -> str:
    """Convert a typed `value` to text: 4412.0 becomes `4412`, and a date becomes ISO 8601."""
    if isinstance(value, str):
        return _normalize_unicode(value.strip())
    if isinstance(value, float):
        # A spreadsheet displays 15 significant digits. Further digits are floating-point error.
        return NumericCell(f"{value:.15g}")
    if hasattr(value, "as_integer_ratio"):
        return NumericCell(value)
    return "" if value is None else str(value)


def _normalize_unicode(text: str) -> str:
    """Compose characters (macOS can store й as two) and convert fullwidth digits and letters to ASCII."""
    if text.isascii() or unicodedata.is_normalized("NFKC", text):
        return text
    composed_text = unicodedata.normalize("NFC", text)
    return _FULLWIDTH_CHARACTERS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), composed_text)


def check_file_size(path: Path) -> None:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}.") from None
    if size > MAX_FILE_BYTES:
        raise SetupError(f"{path} is {size // 10**6} MB, and the limit is {MAX_FILE_BYTES // 10**6} MB.")


def _read_csv(path: Path) -> Iterator[Row]:
    """Yield the rows of a delimited text file. Raise `SetupError` for an unclosed or stray quote."""
    text = read_text(path).removesuffix("\x1a")
    candidates = _DELIMITERS
    if hint := _DELIMITER_HINT.match(text):
        candidates, text = hint[1], text[hint.end() :]
    scores = {candidate: _score_delimiter(text[:_SAMPLE_LENGTH], candidate) for candidate in candidates}
    delimiter = max(scores, key=scores.__getitem__)
    # StringIO would use four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    del text
    is_exhausted = False
    row_line_count = 0

    def iterate_lines() -> Iterator[str]:
        nonlocal is_exhausted, row_line_count
        for line in lines:
            row_line_count += 1
            yield line
        is_exhausted = True

    row_number = 0
    try:
        for row_number, row in enumerate(_parse_lines(iterate_lines(), delimiter), 1):
            # csv.reader reads past the last line before it yields a row only when it is inside quotes.
            if is_exhausted:
                raise SetupError(f"{path}, row {row_number}: a quote is never closed. Is the file complete?")
            if row_line_count > 1 and _has_stray_quote(row, delimiter, scores[delimiter].column_count):
                raise SetupError(
                    f"{path}, row {row_number}: a stray quote joins it to the next row. Remove or close it."
                )
            row_line_count = 0
            yield list(map(str.strip, row))
    except csv.Error as error:
        raise SetupError(f"{path}, row {row_number + 1}: {error}. Look for a quote that is never closed.") from None


def _has_stray_quote(row: Row, delimiter: str, column_count: int) -> bool:
    """Return True if a multi-line cell of `row` contains the remaining columns of its line and further cells.

    A delimiter that is followed by a space is punctuation in prose, and does not count as a further cell.
    """
    if column_count < 3 and delimiter != "\t":
        return False  # With so few columns, this is indistinguishable from a multi-line answer.
    return any(
        index + cell.splitlines()[0].count(delimiter) == column_count - 1
        and len(re.findall(rf"(?<=.){re.escape(delimiter)}[^ \r\n]", cell)) >= (column_count + 1) // 2
        for index, cell in enumerate(row)
        if "\n" in cell or "\r" in cell
    )


def _parse_lines(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _score_delimiter(sample: str, delimiter: str) -> _DelimiterScore:
    """Score `delimiter` by how many rows of `sample` it splits to one width. `csv.Sniffer` fails on title rows."""
    width_counts: Counter[int] = Counter()
    with suppress(csv.Error):
        rows = _parse_lines(io.StringIO(sample, newline=""), delimiter)
        width_counts.update(len(row) for row in islice(rows, _SAMPLE_ROW_COUNT))
    del width_counts[0], width_counts[1]
    # Rows of other widths count too, because some programs omit trailing empty cells.
    split_row_count = width_counts.total()
    scores = (_DelimiterScore(split_row_count + row_count, width) for width, row_count in width_counts.items())
    return max(scores, default=_DelimiterScore(0, 0))


def _read_workbook(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    from storage.spreadsheets import read_workbook

    check_file_size(path)
    format_cached_cell = lru_cache(maxsize=1024, typed=True)(format_cell)  # Most values repeat within a few rows.
    for name, rows in read_workbook(path):
        yield name, (list(map(format_cached_cell, row)) for row in rows)
