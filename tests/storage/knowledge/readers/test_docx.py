import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tests.storage.knowledge.readers.samples import get_sections


def test_docx_is_read_with_tracked_changes_accepted(load_knowledge, tmp_path):
    document = docx.Document()
    document.add_heading("Возврат", 1)
    paragraph = document.add_paragraph("Срок: ")
    paragraph._p.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>7</w:delText></w:r></w:del>"))
    paragraph._p.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>14</w:t></w:r></w:ins>"))
    paragraph.add_run(" секрет").font.hidden = True
    for item in ("чек", "бирки"):
        document.add_paragraph(item, "List Bullet")
    document.add_paragraph().add_run("Цены").bold = True
    table = document.add_table(2, 2)
    table.cell(0, 0).text, table.cell(1, 0).text = "Омск", "Томск"
    table.cell(0, 1).merge(table.cell(1, 1)).text = "600"
    document.save(tmp_path / "a.docx")
    assert get_sections(load_knowledge()) == [
        ("Возврат", "Срок: 14\n\n- чек\n- бирки"),
        ("Цены", "Возврат > Цены\nОмск | 600\nТомск | 600"),
    ]


@pytest.mark.parametrize(
    ("limit", "expected_message"), [("MAX_ELEMENT_COUNT", "XML elements"), ("MAX_TEXT_LENGTH", "characters")]
)
def test_docx_over_limit_is_refused(load_knowledge, tmp_path, monkeypatch, limit, expected_message):
    monkeypatch.setattr(f"storage.knowledge.readers.docx.{limit}", 100)
    document = docx.Document()
    cells = document.add_table(1, 8).rows[0].cells
    cells[0].merge(cells[7]).text = "Repeated in eight columns"
    document.save(tmp_path / "a.docx")
    [problem] = load_knowledge().problems
    assert f"has over 100 {expected_message}" in problem.message


def test_docx_applies_formatting_of_styles(load_knowledge, tmp_path):
    document = docx.Document()
    document.styles.add_style("Note", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    document.styles.add_style("Internal", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
    document.styles.add_style("Derived", WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles["Internal"]
    document.add_paragraph().add_run("Returns", "Strong")
    document.add_paragraph("Within 14 days.").add_run(" Allow 30 on request.", "Note")
    document.add_paragraph("Our margin is 40%.", "Derived").add_run("Keep the tags.").font.hidden = False
    document.save(tmp_path / "a.docx")
    assert get_sections(load_knowledge()) == [("Returns", "Within 14 days.\n\nKeep the tags.")]


def test_docx_superscript_is_marked_only_where_it_would_extend_number(load_knowledge, tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph()
    for text, superscripts in (("From May 1", ["st"]), (", Acme", ["®"]), (" ships in 14", ["1", "2"])):
        paragraph.add_run(text)
        for superscript in superscripts:
            paragraph.add_run(superscript).font.superscript = True
    document.save(tmp_path / "a.docx")
    assert get_sections(load_knowledge()) == [("a", "From May 1st, Acme® ships in 14^12")]


def test_docx_footnote_follows_its_reference(load_knowledge, tmp_path):
    document = docx.Document()
    note = '<w:footnote w:id="2"><w:p><w:r><w:footnoteRef/><w:t>Except underwear.</w:t></w:r></w:p></w:footnote>'
    content = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, content)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    reference = parse_xml(f'<w:r {nsdecls("w")}><w:footnoteReference w:id="2"/></w:r>')
    document.add_paragraph("Return any item")._p.append(reference)
    document.save(tmp_path / "a.docx")
    assert get_sections(load_knowledge()) == [("a", "Return any item (Except underwear.)")]


def test_docx_keeps_content_controls_and_separates_adjacent_numbers(load_knowledge, tmp_path):
    def build_paragraph(text, inner_xml=""):
        return f"<w:p><w:r><w:t>{text}</w:t></w:r>{inner_xml}</w:p>"

    def build_content_control(inner_xml):
        return f"<w:sdt><w:sdtContent>{inner_xml}</w:sdtContent></w:sdt>"

    box_paragraphs = build_paragraph("10 days") + build_paragraph("20 items")
    text_box = f"<w:r><w:pict><w:txbxContent>{box_paragraphs}</w:txbxContent></w:pict></w:r>"
    superscript = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>1</w:t></w:r>'
    controlled_cell = build_content_control(f"<w:tc>{build_paragraph(7)}</w:tc>")
    row = f"<w:tr><w:tc>{build_paragraph('Omsk')}</w:tc>{controlled_cell}</w:tr>"
    table = f"<w:tbl>{build_content_control(row)}</w:tbl>"
    body = build_paragraph("Costs 5", text_box) + build_paragraph("Days: 14", superscript) + table
    document = docx.Document()
    document.element.body[:0] = list(parse_xml(f"<w:body {nsdecls('w')}>{body}</w:body>"))
    document.save(tmp_path / "a.docx")
    assert get_sections(load_knowledge()) == [("a", "Costs 5\n10 days\n20 items\n\nDays: 14^1\n\nOmsk | 7")]
