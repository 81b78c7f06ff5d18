"""Reading of text files, CSV files and spreadsheets."""

import subprocess
import sys
import zipfile
from datetime import date
from pathlib import Path

import pytest

from graph.errors import SetupError
from storage import file_readers
from storage.file_readers import NumericCell, read_columns, read_sheets, read_text
from tests.storage.orders.spreadsheets import write_ods, write_xlsx

ENGLISH_ROW = "4400,John Smith,$792.50,2026-12-03 10:11\r\n"
RUSSIAN_ROW = "4401,Мария,792.50,2026-12-03 10:11\r\n"


def read_all_rows(path):
    return [row for _, sheet in read_sheets(path) for row in sheet]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("Заказ;Клиент\n1;Пётр Образцов\n", encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1251")),
        ("Заказ;Имя\n1;Ян\n", "cp1251"),
        ("Order,Customer,Total\n1,Иван,5\n", "cp1251"),
        ("Order,Customer,Total\n1,José Müller,£5\n", "cp1252"),
        ("Order,Total\n1,£5\n2,€7\n", "cp1252"),
        ("№ заказа;Дата;Статус;Сумма\r\n4400;03.12.2026;Отменён;1\xa0490,00\r\n", "cp1251"),
        ("Order,Customer,Total,Date\r\n" + (RUSSIAN_ROW + ENGLISH_ROW * 20) * 5, "cp1251"),
        *(
            ("Order,Customer,Total,Date\r\n" + ENGLISH_ROW.replace("$", symbol) * 200, encoding)
            for symbol in "£€"
            for encoding in ("utf-8", "cp1252")
        ),
        ("да", "utf-8"),
        ("£5", "utf-8"),
        ("", "utf-8"),
    ],
    ids=lambda value: value[:60],
)
def test_read_text_decodes_common_encodings(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.csv") == text


@pytest.mark.parametrize(
    ("text", "expected_last_row"),
    [
        ('a,b\n"x, ""y""\nz",2\n', ['x, "y"\nz', "2"]),
        ("Report, May\n\na;b\n1,5;2,5\n", ["1,5", "2,5"]),
        ("a\tb\nx; y\t1,5\n", ["x; y", "1,5"]),
        ('a,b\n15" screen,2\n', ['15" screen', "2"]),
        ("a,b\n1,2\n\x1a", ["1", "2"]),
    ],
)
def test_csv_delimiter_and_quoting_are_detected(tmp_path, text, expected_last_row):
    (tmp_path / "a.csv").write_text(text)
    assert read_all_rows(tmp_path / "a.csv")[-1] == expected_last_row


def test_spreadsheet_keeps_row_numbers_and_rounds_floats(tmp_path):
    sheets = {"Visible": [[""], [" x ", 4412.0, 0.1 + 0.2, date(2026, 12, 3)]], "Hidden": [["y"]]}
    rows = read_all_rows(write_xlsx(tmp_path / "a.xlsx", sheets, hidden=["Hidden"]))
    assert rows == [["", "", "", ""], ["x", "4412", "0.3", "2026-12-03"]]
    assert isinstance(rows[1][2], NumericCell)


def test_read_columns_returns_named_cells_or_raises_setup_error(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("Title\nNote,B,a\nx,1,2\n\n,3\n")
    assert list(read_columns(path, "a", "b")) == [(3, {"a": "2", "b": "1"}), (5, {"a": "", "b": "3"})]
    with pytest.raises(SetupError, match="needs the columns a and c"):
        list(read_columns(path, "a", "c"))
    path.write_text("a,b\n1,2\n1,2,3\n")
    with pytest.raises(SetupError, match="row 3: more cells"):
        list(read_columns(path, "a", "b"))


def test_unreadable_file_raises_error_with_its_name(tmp_path):
    workbook_bytes = write_xlsx(tmp_path / "whole.xlsx", {"A": [["x"]]}).read_bytes()
    for name, content in {
        "half.xlsx": workbook_bytes[:400],
        "renamed.csv": workbook_bytes,
        "page.xls": b"<html>",
        "none.ods": b"",
    }.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(SetupError, match=name):
            read_all_rows(tmp_path / name)
    with pytest.raises(SetupError, match="directory"):
        read_all_rows(tmp_path)


def test_file_over_size_limit_raises_setup_error(tmp_path, monkeypatch):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(file_readers.MAX_FILE_BYTES + 1)
    with pytest.raises(SetupError, match="limit is 300 MB"):
        read_all_rows(tmp_path / "a.csv")

    monkeypatch.setattr("storage.spreadsheets.MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(SetupError, match="unpacks"):
        read_all_rows(write_xlsx(tmp_path / "a.xlsx", {"A": [["x" * 20_000]]}))


def replace_in_archive(path, old_text, new_text):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text.replace(old_text, new_text))
    return path


TABLE = {"Orders": [["Order", "", "Date"], [7, "gift", date(2026, 12, 3)]]}
ODS_CELL = '<table:table-cell office:value-type="string"{}><text:p>x</text:p></table:table-cell>'


def write_stray_cell(directory, file_format):
    """Return a workbook with TABLE and an `x` in the last row and column that `file_format` allows."""
    if file_format == "xls":
        return Path(__file__).with_name("stray_cell.xls")
    if file_format == "xlsx":
        row = '<row r="1048576"><c r="XFD1048576" t="inlineStr"><is><t>x</t></is></c></row>'
        return replace_in_archive(write_xlsx(directory / "a.xlsx", TABLE), "</sheetData>", f"{row}</sheetData>")
    rows = (
        '<table:table-row table:number-rows-repeated="1048573"><table:table-cell/></table:table-row>'
        f'<table:table-row><table:table-cell table:number-columns-repeated="16383"/>{ODS_CELL.format("")}'
        "</table:table-row>"
    )
    return replace_in_archive(write_ods(directory / "a.ods", TABLE), "</table:table>", f"{rows}</table:table>")


@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_AS is enforced only on Linux")
@pytest.mark.parametrize(("file_format", "last_row_number"), [("xlsx", 2**20), ("ods", 2**20), ("xls", 2**16)])
def test_sheet_with_stray_cell_is_read_within_memory_limit(tmp_path, file_format, last_row_number):
    script = (
        "import pathlib, resource, sys; from storage.file_readers import read_sheets;"
        "resource.setrlimit(resource.RLIMIT_AS, (200 * 2**20,) * 2);"
        "[(_, rows)] = read_sheets(pathlib.Path(sys.argv[1]));"
        "print({number: row for number, row in enumerate(rows, 1) if row})"
    )
    command = [sys.executable, "-c", script, write_stray_cell(tmp_path, file_format)]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    expected = {1: ["Order", "", "Date", ""], 2: ["7", "gift", "2026-12-03", ""], last_row_number: ["", "", "", "x"]}
    assert output.strip() == str(expected)


def test_sheet_over_cell_limit_raises_setup_error(tmp_path):
    cell = ODS_CELL.format(' table:number-columns-repeated="16384"')
    row = f'<table:table-row table:number-rows-repeated="1000000">{cell}</table:table-row>'
    ods_path = replace_in_archive(write_ods(tmp_path / "a.ods", TABLE), "</table:table>", f"{row}</table:table>")
    xlsx_path = write_xlsx(tmp_path / "a.xlsx", {"A": [[1] * 16_000, *[[1]] * 4_000]})
    for path in (ods_path, xlsx_path):
        with pytest.raises(SetupError, match="over 50,000,000 cells"):
            read_all_rows(path)


def test_ods_formula_error_is_empty_cell(tmp_path):
    namespace = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"
    attributes = f'xmlns:calcext="{namespace}" office:string-value="" calcext:value-type="error"'
    cell = f"<table:table-cell {attributes}><text:p>#DIV/0!</text:p></table:table-cell>"
    path = write_ods(tmp_path / "a.ods", {"Sheet": [["Mug"]]})
    path = replace_in_archive(path, "</table:table-row>", f"{cell}</table:table-row>")
    assert [list(rows) for _, rows in read_sheets(path)] == [[["Mug"]]]
