"""Writes minimal XLSX and ODS files. `sheets` maps a sheet name to rows of strings, numbers and dates."""

import zipfile
from datetime import date
from xml.sax.saxutils import escape

_SPREADSHEET_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_RELATIONSHIP_NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE_NAMESPACE = "http://schemas.openxmlformats.org/package/2006/relationships"
_OASIS_NAMESPACE = "urn:oasis:names:tc:opendocument:xmlns"


def write_xlsx(path, sheets, hidden=(), row_attributes=None, trailing_xml=""):
    def render_cell(value):
        if isinstance(value, date):
            return f'<c s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>' if value else "<c/>"
        return f"<c><v>{value}</v></c>"

    def render_relationships(*targets):
        elements = "".join(
            f'<Relationship Id="r{number}" Type="{_RELATIONSHIP_NAMESPACE}/{kind}" Target="{target}"/>'
            for number, kind, target in targets
        )
        return f'<Relationships xmlns="{_PACKAGE_NAMESPACE}">{elements}</Relationships>'

    states = {name: "hidden" if name in hidden else "visible" for name in sheets}
    numbered_sheets = list(enumerate(sheets, 1))
    sheet_elements = "".join(
        f'<sheet name="{name}" sheetId="{number}" r:id="r{number}" state="{states[name]}"/>'
        for number, name in numbered_sheets
    )
    cell_formats = '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", render_relationships((1, "officeDocument", "xl/workbook.xml")))
        archive.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns="{_SPREADSHEET_NAMESPACE}" xmlns:r="{_RELATIONSHIP_NAMESPACE}">'
            f"<sheets>{sheet_elements}</sheets></workbook>",
        )
        archive.writestr("xl/styles.xml", f'<styleSheet xmlns="{_SPREADSHEET_NAMESPACE}">{cell_formats}</styleSheet>')
        archive.writestr(
            "xl/_rels/workbook.xml.rels",
            render_relationships(*((number, "worksheet", f"worksheets/{number}.xml") for number, _ in numbered_sheets)),
        )
        for number, name in numbered_sheets:
            with archive.open(f"xl/worksheets/{number}.xml", "w") as sheet:
                sheet.write(f'<worksheet xmlns="{_SPREADSHEET_NAMESPACE}"><sheetData>'.encode())
                for row_number, row in enumerate(sheets[name], 1):
                    attributes = (row_attributes or {}).get(row_number, "")
                    sheet.write(f"<row {attributes}>{''.join(map(render_cell, row))}</row>".encode())
                sheet.write(f"</sheetData>{trailing_xml}</worksheet>".encode())
    return path


def write_ods(path, sheets):
    def render_cell(value):
        if isinstance(value, date):
            return f'<table:table-cell office:value-type="date" office:date-value="{value}"/>'
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{escape(value)}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    def render_table(name, rows):
        row_elements = "".join(f"<table:table-row>{''.join(map(render_cell, row))}</table:table-row>" for row in rows)
        return f'<table:table table:name="{name}">{row_elements}</table:table>'

    namespaces = " ".join(f'xmlns:{name}="{_OASIS_NAMESPACE}:{name}:1.0"' for name in ("office", "table", "text"))
    tables = "".join(map(render_table, sheets, sheets.values()))
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "META-INF/manifest.xml", f'<manifest:manifest xmlns:manifest="{_OASIS_NAMESPACE}:manifest:1.0"/>'
        )
        archive.writestr("content.xml", f"<office:document-content {namespaces}>{body}</office:document-content>")
    return path
