import io

import pytest
from pypdf import PdfWriter
from pypdf.generic import NameObject, NullObject

from tests.storage.knowledge.readers.samples import SCANNED_PAGE, build_pdf, get_sections


def test_pdf_is_split_at_large_fonts_and_footer_is_removed(load_knowledge):
    first_page = [
        (18, "Delivery"),
        (11, "A courier brings your parcel within"),
        (11, "two days."),
        (8, "1/5/27 shop 1/2"),
    ]
    second_page = [(18, "Returns"), (11, "We do not take back:"), (11, "socks"), (11, "soap"), (8, "1/5/27 shop 2/2")]
    assert get_sections(load_knowledge({"a.pdf": build_pdf(first_page, second_page)})) == [
        ("Delivery", "A courier brings your parcel within two days."),
        ("Returns", "We do not take back:\nsocks\nsoap"),
    ]


@pytest.mark.parametrize(
    "page",
    [SCANNED_PAGE, "0 0 m 10 10 l 20 0 l f " * 500, [(11, r"\001\002\003 " * 20)]],
    ids=["scan", "curves", "no letters"],
)
def test_pdf_scanned_page_is_reported_and_other_pages_are_read(load_knowledge, page):
    knowledge_base = load_knowledge({"a.pdf": build_pdf([(11, r"Delivery takes \256ve days.")], page)})
    assert get_sections(knowledge_base) == [("a", "Delivery takes five days.")]
    assert "a.pdf: 1 scanned page(s) left out, the first being page 2" in knowledge_base.problems[0].message


def draw_texts(*items):
    """Return a PDF content stream that draws each of `items`, an (x, y, text) tuple."""
    return "".join(f"BT /F 10 Tf {x} {y} Td ({text}) Tj ET\n" for x, y, text in items)


def test_pdf_table_keeps_its_columns(load_knowledge):
    rows = [("City", "Courier", "Post"), ("Omsk", "1", "500"), ("Tomsk", "", "1 250")]
    cells = [(50 + 100 * x, 700 - 20 * y, text) for y, row in enumerate(rows) for x, text in enumerate(row) if text]
    assert get_sections(load_knowledge({"a.pdf": build_pdf(draw_texts(*cells))})) == [
        ("a", "City | Courier | Post\nOmsk | 1 | 500\nTomsk | | 1 250")
    ]


def test_pdf_prose_with_wide_gaps_is_not_table(load_knowledge):
    page = draw_texts((50, 700, "Delivery"), (120, 700, "costs 1 300"), (300, 700, "roubles."))
    page += draw_texts((50, 680, "It takes about ten"), (190, 680, "days."))
    [(_, text)] = get_sections(load_knowledge({"a.pdf": build_pdf(page)}))
    assert "|" not in text


@pytest.mark.parametrize("markers", [("1.", "2."), ("-", "-")])
def test_pdf_list_is_not_table(load_knowledge, markers):
    page = draw_texts((50, 700, markers[0]), (90, 700, "Courier costs 1 300"), (50, 680, markers[1]), (90, 680, "Post"))
    [(_, text)] = get_sections(load_knowledge({"a.pdf": build_pdf(page)}))
    assert text == f"{markers[0]} Courier costs 1 300\n{markers[1]} Post"


def test_pdf_superscript_is_not_part_of_number(load_knowledge):
    page = "BT /F 10 Tf 50 700 Td (Return it in 14) Tj /F 7 Tf 4 Ts (1) Tj /F 10 Tf 0 Ts ( days.) Tj ET"
    assert get_sections(load_knowledge({"a.pdf": build_pdf(page)})) == [("a", "Return it in 14^1 days.")]


def test_pdf_header_and_footer_drawn_before_body_do_not_interrupt_it(load_knowledge):
    pages = [
        draw_texts((50, 820, "Acme, since 1990."), (50, 20, f"Page {number} of 2"), (50, 700, text))
        for number, text in enumerate(("A courier in the city costs 300 roubles and", "arrives in a day."), 1)
    ]
    assert get_sections(load_knowledge({"a.pdf": build_pdf(*pages)})) == [
        ("a", "Acme, since 1990.\n\nA courier in the city costs 300 roubles and arrives in a day.")
    ]


def test_pdf_with_only_owner_password_is_read(load_knowledge):
    knowledge_base = load_knowledge({"terms.pdf": build_pdf([(11, "Returns take 14 days.")], password="")})
    assert [passage.text for passage in knowledge_base.all_passages] == ["Returns take 14 days."]


@pytest.mark.parametrize(
    ("drawing", "expected_text"),
    [
        ("80 703 m 96.7 703 l S", "Costs 300 roubles."),
        ("q 2 0 0 2 0 0 cm 40 351.3 8.3 0.4 re f Q", "Costs 300 roubles."),
        ("80 699 m 96.7 699 l S", "Costs 500 300 roubles."),
        ("80 698 16.7 10 re f", "Costs 500 300 roubles."),
        ("80 702 16.7 1 re W n", "Costs 500 300 roubles."),
        ("20 703 m 500 703 l S", "Costs 500 300 roubles."),
    ],
    ids=["line", "scaled rectangle", "underline", "highlight", "clipping path", "rule behind text"],
)
def test_pdf_text_is_left_out_only_if_struck(load_knowledge, drawing, expected_text):
    page = draw_texts((50, 700, "Costs "), (80, 700, "500"), (96.7, 700, " 300 roubles.")) + drawing
    assert get_sections(load_knowledge({"a.pdf": build_pdf(page)})) == [("a", expected_text)]


@pytest.mark.parametrize(
    ("operations", "line_start", "line_end", "expected_text"),
    [
        ("(Costs ) Tj (500) Tj ( 300) Tj", 78.34, 95.02, "Costs 300"),
        ("(500) Tj ( 300) Tj", 50, 66.68, "300"),
        ("4 Tw 1 Tc (Costs ) Tj (500) Tj ( 300) Tj", 88.34, 108.02, "Costs 300"),
        ("50 Tz (Costs ) Tj /F 12 Tf (500) Tj ( 300) Tj", 64.17, 74.18, "Costs 300"),
        ("[(Costs) -400 ( )] TJ [(500)] TJ [( 300)] TJ", 82.34, 99.02, "Costs 300"),
        ("(Costs ) Tj (500 300) Tj", 78.34, 95.02, "Costs 500 300"),
        ("(Costs ) Tj (500) Tj ( 300) Tj", 20, 500, "Costs 500 300"),
    ],
    ids=["middle", "start", "spacing", "scaling", "offsets", "part of a run", "rule behind text"],
)
def test_pdf_run_without_own_position_is_left_out_only_if_struck(
    load_knowledge, operations, line_start, line_end, expected_text
):
    page = f"BT /F 10 Tf 50 700 Td {operations} ( roubles.) Tj ET {line_start} 703 m {line_end} 703 l S"
    assert get_sections(load_knowledge({"a.pdf": build_pdf(page)})) == [("a", f"{expected_text} roubles.")]


def test_pdf_pages_without_content_are_skipped(load_knowledge, tmp_path):
    writer = PdfWriter(clone_from=io.BytesIO(build_pdf([(11, "Returns take 14 days.")])))
    writer.add_blank_page()
    writer.add_blank_page()[NameObject("/Contents")] = NullObject()
    writer.write(tmp_path / "a.pdf")
    assert get_sections(load_knowledge()) == [("a", "Returns take 14 days.")]
