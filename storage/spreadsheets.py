"""Reads the typed cell values of XLSX, ODS and XLS files, in memory that does not depend on where the cells are.

calamine allocates the whole rectangle between a sheet's outermost cells, and aborts the process if that fails.
It therefore reads only XLSX, whose sparse sheets are compacted first.
"""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, time
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

from graph.errors import SetupError

if TYPE_CHECKING:
    import xlrd

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_SHEET_CELLS = 50_000_000  # Non-empty rows times non-empty columns.
_MAX_ROW_COUNT = 2**24  # The limits of the largest sheet that LibreOffice supports.
_MAX_COLUMN_COUNT = 2**14
_MAX_CELLS_PER_VALUE = 8  # A sheet whose bounding rectangle has more cells for each value is sparse.
_MAX_SMALL_SHEET_CELLS = 10_000
_CHUNK_BYTES = 2**20

_ROW_REFERENCE = re.compile(rb"""r=["'][A-Za-z]*(\d+)""")
_COLUMN_REFERENCE = re.compile(rb"""r=["']([A-Za-z]+)\d""")
_ROW_OR_CELL_TAG = re.compile(rb"<((?:\w+:)?(?:row|c))(?=[\s/>])([^>]*)>")
_REFERENCE_ATTRIBUTE = re.compile(rb"""\sr=["']([A-Za-z]*)(\d+)["']""")

_OFFICE, _STYLE, ODS_TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "style", "table", "text")
)
_CALC_VALUE_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"

Sheet = tuple[str, Iterator[Sequence[object]]]  # The name and the rows. An empty row may have no cells.
_SparseRows = dict[int, dict[int, object]]  # Values by row index and column index.


class _SheetLayout(NamedTuple):
    """The original index of each row and column of a compacted sheet."""

    row_indexes: list[int]
    column_indexes: list[int]


def read_workbook(path: Path) -> Iterator[Sheet]:
    """Yield the visible sheets of the file at `path`, whose content determines the format."""
    with translate_parser_errors(path):
        if not is_zipfile(path):
            yield from _read_xls(path)
            return
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise SetupError(f"{path} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB. Save it as CSV.")
            yield from (_read_ods if "content.xml" in archive.namelist() else _read_xlsx)(path, archive)


@contextmanager
def translate_parser_errors(path: Path) -> Iterator[None]:
    """Raise `SetupError` for any exception from parsing the workbook at `path`."""
    try:
        yield
    except SetupError:
        raise
    except Exception as error:  # The parsers raise arbitrary exceptions for a corrupt file.
        raise SetupError(f"{path} cannot be read as a spreadsheet ({error}). Save it again as XLSX or CSV.") from None


def _check_cell_count(path: Path, cell_count: int) -> None:
    if cell_count > MAX_SHEET_CELLS:
        raise SetupError(f"{path} has a sheet of over {MAX_SHEET_CELLS:,} cells. Save it as CSV.")


def _expand_rows(rows: Iterable[tuple[int, Sequence[object]]]) -> Iterator[Sequence[object]]:
    """Yield each of `rows` at its index, and an empty row at every other index."""
    next_index = 0
    for index, row in rows:
        yield from repeat((), min(index, _MAX_ROW_COUNT) - next_index)
        yield row
        next_index = index + 1


def _align_rows(path: Path, rows: _SparseRows) -> Iterator[Sequence[object]]:
    """Return `rows` with one cell for each non-empty column."""
    column_indexes = sorted(set[int]().union(*rows.values()))
    _check_cell_count(path, len(rows) * len(column_indexes))
    return _expand_rows((index, list(map(row.get, column_indexes))) for index, row in rows.items())


def _read_xlsx(path: Path, archive: ZipFile) -> Iterator[Sheet]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    members = dict(list_xlsx_sheets(archive))
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        for metadata in workbook.sheets_metadata:
            if metadata.visible != SheetVisibleEnum.Visible:
                continue
            name, source, layout = metadata.name, workbook, None
            if _is_sparse(archive, members[name]):
                content, layout = _compact_sheet(path, archive, members[name])
                source = CalamineWorkbook.from_filelike(content)
            sheet = source.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.end:
                yield name, _restore_rows(sheet.iter_rows(), sheet.end[1] + 1, layout) if layout else sheet.iter_rows()


def list_xlsx_sheets(archive: ZipFile) -> Iterator[tuple[str, str]]:
    """Yield the name of each sheet and of its member in `archive`. 1C writes member names in another letter case."""
    members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    relationships = ElementTree.fromstring(archive.read(members["xl/_rels/workbook.xml.rels"]))
    targets = {element.get("Id"): element.get("Target", "").lower() for element in relationships}
    for sheet in ElementTree.fromstring(archive.read(members["xl/workbook.xml"])).iterfind(".//{*}sheet"):
        target = next(targets.get(value, "") for key, value in sheet.items() if key.endswith("}id"))
        if member := members.get(f"xl/{target.lstrip('/').removeprefix('xl/')}"):
            yield sheet.attrib["name"], member


def iterate_chunks(archive: ZipFile, member: str) -> Iterator[bytes]:
    """Yield the content of `member` in chunks that do not split an XML tag."""
    with archive.open(member) as file:
        remainder = b""
        while chunk := file.read(_CHUNK_BYTES):
            head, separator, tail = chunk.rpartition(b">")
            if separator:
                yield remainder + head + separator
                remainder = b""
            remainder += tail
        yield remainder


def _is_sparse(archive: ZipFile, member: str) -> bool:
    """Return True if the bounding rectangle of the sheet in `member` is mostly empty, or over MAX_SHEET_CELLS."""
    height = width = row_count = value_count = 0
    for chunk in iterate_chunks(archive, member):
        rows = chunk.split(b"<row")
        row_count += len(rows) - 1
        value_count += chunk.count(b"</c>")
        # The `r` attribute is optional, so the tags are counted too.
        height = max(height, row_count, *map(int, set(_ROW_REFERENCE.findall(chunk))))
        column_numbers = map(_parse_column_name, set(_COLUMN_REFERENCE.findall(chunk)))
        width = max(width, *column_numbers, *map(bytes.count, rows, repeat(b"<c")))
    if not row_count:  # The sheet is empty, or its tags have a namespace prefix and were not counted.
        return archive.getinfo(member).file_size > _CHUNK_BYTES or height * width > _MAX_SMALL_SHEET_CELLS
    return height * width > min(_MAX_SMALL_SHEET_CELLS + value_count * _MAX_CELLS_PER_VALUE, MAX_SHEET_CELLS)


def _compact_sheet(path: Path, archive: ZipFile, member: str) -> tuple[io.BytesIO, _SheetLayout]:
    """Return a copy of `archive` in which the sheet in `member` has no empty rows or columns, and its layout."""
    row_ranks: dict[int, int] = {}
    column_names: dict[int, bytes] = {}
    row_number = column_number = 0

    def relocate_cell(tag: re.Match[bytes]) -> bytes:
        nonlocal row_number, column_number
        name, attributes = tag.groups()
        if reference := _REFERENCE_ATTRIBUTE.search(attributes):
            attributes = attributes.replace(reference[0], b"")
        if name.endswith(b"row"):
            row_number, column_number = int(reference[2]) if reference else row_number + 1, 0
            return b"<%b%b>" % (name, attributes)
        column_number = _parse_column_name(reference[1]) if reference else column_number + 1
        if attributes.endswith(b"/"):
            return b""
        if column_number not in column_names:
            column_names[column_number] = _format_column_name(len(column_names) + 1)
        row_rank = row_ranks.setdefault(int(reference[2]) if reference else row_number, len(row_ranks) + 1)
        return b'<%b r="%b%d"%b>' % (name, column_names[column_number], row_rank, attributes)

    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED, compresslevel=1) as copy:
        for name in archive.namelist():
            if name != member and re.match(r"xl.(worksheets|media)\b", name, re.IGNORECASE):
                continue
            with copy.open(name, "w") as file:
                for chunk in iterate_chunks(archive, name):
                    file.write(_ROW_OR_CELL_TAG.sub(relocate_cell, chunk) if name == member else chunk)
                    _check_cell_count(path, len(row_ranks) * len(column_names))
    content.seek(0)
    return content, _SheetLayout([number - 1 for number in row_ranks], [number - 1 for number in column_names])


def _restore_rows(rows: Iterable[Sequence[object]], width: int, layout: _SheetLayout) -> Iterator[Sequence[object]]:
    """Return the `rows` of a compacted sheet at their original indexes, with its `width` columns in original order."""
    ranks = sorted(range(width), key=layout.column_indexes.__getitem__)
    padded_rows = ([*repeat("", width - len(row)), *row] for row in rows)  # calamine omits leading empty columns.
    return _expand_rows(zip(layout.row_indexes, ([row[rank] for rank in ranks] for row in padded_rows), strict=False))


def _parse_column_name(name: bytes) -> int:
    """Convert `A` to 1 and `AA` to 27."""
    number = 0
    for letter in name.upper():
        number = number * 26 + letter - ord("A") + 1
    return number


def _format_column_name(number: int) -> bytes:
    quotient, remainder = divmod(number - 1, 26)
    return (_format_column_name(quotient) if quotient else b"") + bytes([ord("A") + remainder])


def open_xls_workbook(path: Path, **options: bool) -> "xlrd.Book":
    """Open the XLS file at `path`. `options` are passed to xlrd."""
    import xlrd

    if not (content := path.read_bytes()):
        raise SetupError(f"{path} is empty.")
    return xlrd.open_workbook(
        file_contents=content, ragged_rows=True, ignore_workbook_corruption=True, logfile=io.StringIO(), **options
    )


def _read_xls(path: Path) -> Iterator[Sheet]:
    import xlrd

    def convert_cell(cell: xlrd.sheet.Cell) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            with suppress(OverflowError):
                return _drop_midnight(xlrd.xldate_as_datetime(cell.value, workbook.datemode))
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    workbook = open_xls_workbook(path)
    for sheet in workbook.sheets():
        rows: _SparseRows = {
            row_index: {
                index: convert_cell(cell)
                for index, cell in enumerate(row)
                if cell.ctype not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_ERROR)
            }
            for row_index, row in enumerate(sheet.get_rows())
            if row
        }
        if rows and not sheet.visibility:
            yield sheet.name, _align_rows(path, rows)


def _drop_midnight(timestamp: datetime) -> object:
    return timestamp.date() if timestamp.time() == time.min else timestamp


def _read_ods(path: Path, archive: ZipFile) -> Iterator[Sheet]:
    hidden_styles = set()
    rows: _SparseRows = {}
    row_index = cell_count = 0
    row_tag, table_tag, style_tag = f"{ODS_TABLE}table-row", f"{ODS_TABLE}table", f"{_STYLE}style"
    with archive.open("content.xml") as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag == row_tag:
                repeat_count = int(element.get(f"{ODS_TABLE}number-rows-repeated", 1))
                if row := _read_ods_row(element):
                    cell_count += repeat_count * max(len(row), _MAX_CELLS_PER_VALUE)
                    _check_cell_count(path, cell_count)
                    rows.update(zip(range(row_index, row_index + repeat_count), repeat(row)))
                row_index += repeat_count
                element.clear()
            elif element.tag == table_tag:
                if rows and element.get(f"{ODS_TABLE}style-name") not in hidden_styles:
                    yield element.get(f"{ODS_TABLE}name", "Sheet"), _align_rows(path, rows)
                rows, row_index = {}, 0
                element.clear()
            elif element.tag == style_tag and element.find(f"*[@{ODS_TABLE}display='false']") is not None:
                hidden_styles.add(element.get(f"{_STYLE}name"))


def _read_ods_row(row: ElementTree.Element) -> dict[int, object]:
    values: dict[int, object] = {}
    index = 0
    for cell in row:
        next_index = min(index + int(cell.get(f"{ODS_TABLE}number-columns-repeated", 1)), _MAX_COLUMN_COUNT)
        if (value := _read_ods_cell(cell)) != "":
            values.update(zip(range(index, next_index), repeat(value)))
        index = next_index
    return values


def _read_ods_cell(cell: ElementTree.Element) -> object:
    if cell.get(_CALC_VALUE_TYPE) == "error":  # It is empty, as in XLSX and XLS, and not the text `#N/A`.
        return ""
    if number := cell.get(f"{_OFFICE}value"):
        return float(number)
    if timestamp := cell.get(f"{_OFFICE}date-value"):
        return _drop_midnight(datetime.fromisoformat(timestamp))
    if boolean := cell.get(f"{_OFFICE}boolean-value"):
        return boolean.lower() == "true"
    paragraphs = [_read_ods_text(child) for child in cell if child.tag == f"{_TEXT}p"]
    return cell.get(f"{_OFFICE}string-value") or "\n".join(paragraphs)


def _read_ods_text(element: ElementTree.Element) -> str:
    if element.tag in (f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
        return "\n" if element.tag == f"{_TEXT}line-break" else " "
    return (element.text or "") + "".join(_read_ods_text(child) + (child.tail or "") for child in element)
