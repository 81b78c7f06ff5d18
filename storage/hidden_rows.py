"""Finds the rows of a sheet that were hidden with the Hide command.

A filter and a collapsed outline group change only the view of the data, so their rows do not count as hidden.
"""

import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from storage.spreadsheets import ODS_TABLE, iterate_chunks, list_xlsx_sheets, open_xls_workbook, translate_parser_errors

_HIDDEN_XLSX_ROW = re.compile(rb"""row\s[^<>]*hidden=["'][1t]""")
_MAX_OUTLINE_LEVEL = 7


class _RowFormat(NamedTuple):
    number: int
    is_hidden: bool
    outline_level: int


def find_hidden_rows(path: Path, sheet_name: str) -> set[int]:
    """Return the 1-based numbers of the hidden rows of `sheet_name`, which `read_workbook` yielded for `path`."""
    with translate_parser_errors(path):
        if not is_zipfile(path):
            return _find_xls_rows(path, sheet_name)
        with ZipFile(path) as archive:
            return (_find_ods_rows if "content.xml" in archive.namelist() else _find_xlsx_rows)(archive, sheet_name)


def _select_hidden_rows(rows: list[_RowFormat], filter_ranges: Iterable[range]) -> set[int]:
    """Excel has one flag for all invisible rows. Exclude `filter_ranges`, and outline groups with no visible row."""
    numbers = {row.number for row in rows if row.is_hidden}
    for level in range(1, _MAX_OUTLINE_LEVEL + 1):
        for is_group, run in groupby(rows, lambda row: row.outline_level >= level):  # noqa: B023
            group = list(run)
            if is_group and all(row.is_hidden for row in group):
                numbers.difference_update(row.number for row in group)
    for filter_range in filter_ranges:
        numbers = {number for number in numbers if number not in filter_range}
    return numbers


def _find_xlsx_rows(archive: ZipFile, sheet_name: str) -> set[int]:
    member = dict(list_xlsx_sheets(archive))[sheet_name]
    if not any(map(_HIDDEN_XLSX_ROW.search, iterate_chunks(archive, member))):
        return set()
    rows: list[_RowFormat] = []
    with archive.open(member) as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag.rpartition("}")[2] == "row":
                number = int(element.get("r", rows[-1].number + 1 if rows else 1))
                is_hidden = element.get("hidden") in ("1", "true")
                rows.append(_RowFormat(number, is_hidden, int(element.get("outlineLevel", 0))))
                element.clear()
    filter_ranges = []
    for root in (element, *_read_xlsx_tables(archive, member)):  # the last parsed element is the sheet's root
        for auto_filter in root.iterfind("{*}autoFilter"):
            if auto_filter.find("{*}filterColumn/*") is not None:
                bounds = list(map(int, re.findall(r"\d+", auto_filter.get("ref", ""))))
                filter_ranges.append(range(bounds[0], bounds[-1] + 1) if bounds else range(rows[-1].number + 1))
    return _select_hidden_rows(rows, filter_ranges)


def _read_xlsx_tables(archive: ZipFile, member: str) -> list[ElementTree.Element]:
    """Return the definitions of the tables on the sheet in `member`. Each table has its own filter."""
    directory, _, name = member.rpartition("/")
    if (relationships_member := f"{directory}/_rels/{name}.rels") not in archive.namelist():
        return []
    return [
        ElementTree.fromstring(archive.read(f"xl/tables/{relationship.attrib['Target'].rpartition('/')[2]}"))
        for relationship in ElementTree.fromstring(archive.read(relationships_member))
        if relationship.get("Type", "").endswith("/table")
    ]


def _find_xls_rows(path: Path, sheet_name: str) -> set[int]:
    with open_xls_workbook(path, formatting_info=True, on_demand=True) as book:
        sheet = book.sheet_by_name(sheet_name)
        # xlrd does not report whether a filter has criteria, so any filter on the sheet counts as applied.
        if any(name.scope == sheet.number for name in book.name_map.get("_filterdatabase", ())):
            return set()
        formats = sorted(sheet.rowinfo_map.items())
    return _select_hidden_rows(
        [_RowFormat(index + 1, bool(row.hidden), row.outline_level) for index, row in formats], ()
    )


def _find_ods_rows(archive: ZipFile, sheet_name: str) -> set[int]:
    if not any(b"collapse" in chunk for chunk in iterate_chunks(archive, "content.xml")):
        return set()
    numbers: set[int] = set()
    next_number, collapsed_depth, is_in_sheet = 1, 0, False
    with archive.open("content.xml") as file:
        for event, element in ElementTree.iterparse(file, ("start", "end")):
            tag = element.tag.removeprefix(ODS_TABLE)
            if tag == "table":
                if is_in_sheet:
                    break
                next_number, is_in_sheet = 1, element.get(f"{ODS_TABLE}name", "Sheet") == sheet_name
            elif tag == "table-row-group" and element.get(f"{ODS_TABLE}display") == "false":
                collapsed_depth += 1 if event == "start" else -1
            elif tag == "table-row" and event == "end":
                row_numbers = range(next_number, next_number + int(element.get(f"{ODS_TABLE}number-rows-repeated", 1)))
                is_hidden = element.get(f"{ODS_TABLE}visibility") == "collapse"  # a filtered row has "filter"
                if is_in_sheet and is_hidden and not collapsed_depth and any(map(str.strip, element.itertext())):
                    numbers.update(row_numbers)
                next_number = row_numbers.stop
                element.clear()
    return numbers
