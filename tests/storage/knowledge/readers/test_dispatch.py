import os

import pytest

from tests.storage.knowledge.readers.samples import SCANNED_PAGE, build_pdf, get_sections

DOCUMENTS = {
    "a.md": "# Доставка\n\nКурьер стоит 300 руб.\n\n# Возврат\n\nВ течение 14 дней.\n",
    "a.txt": "Доставка\nКурьер стоит 300 руб.\n\nВозврат\n\nВ течение 14 дней.\n",
    "a.html": "<h2>Доставка</h2>\n<p>Курьер стоит 300 руб.\n<h2>Возврат</h2>В течение 14 дней.",
    "a.csv": "Вопрос;Ответ\nДоставка;Курьер стоит 300 руб.\n;\nВозврат;В течение 14 дней.\n",
}

EXPECTED_SECTIONS = [("Доставка", "Курьер стоит 300 руб."), ("Возврат", "В течение 14 дней.")]


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1251", "\r\n"), ("utf-16", "\r")]
)
def test_document_in_any_format_encoding_and_newline_yields_same_passages(load_knowledge, name, encoding, newline):
    knowledge_base = load_knowledge({f"shop/{name.upper()}": DOCUMENTS[name].replace("\n", newline).encode(encoding)})
    assert get_sections(knowledge_base) == EXPECTED_SECTIONS
    assert knowledge_base.problems == []
    assert {(passage.source, passage.is_approved) for passage in knowledge_base.all_passages} == {
        (f"shop/{name.upper()}", "csv" in name)
    }


UNREADABLE_FILES = {
    "scan.pdf": (build_pdf(SCANNED_PAGE), "OCR"),
    "locked.pdf": (build_pdf([(11, "Text")], password="x"), "password"),
    "cut.pdf": (build_pdf([(11, "Text")])[:200], "damaged"),
    "cut.docx": (b"PK\x03\x04", "damaged"),
    "cut.xlsx": (b"PK\x03\x04", "Save it again"),
    "old.doc": (b"x", "Save it as DOCX"),
    "empty.md": (b"", "no text"),
    "binary.txt": (bytes(range(256)), "encoding"),
    "orders.csv": (b"number,phone\n1,+79160000000\n", "no `question` and `answer` columns"),
}


@pytest.mark.parametrize("name", UNREADABLE_FILES)
def test_unreadable_file_is_reported_in_one_line_and_other_files_are_read(load_knowledge, tmp_path, name):
    content, cause = UNREADABLE_FILES[name]
    knowledge_base = load_knowledge({name: content, "good.md": DOCUMENTS["a.md"]})
    [problem] = knowledge_base.problems
    assert problem.source == name
    assert problem.message.startswith(name)
    assert cause in problem.message
    assert "\n" not in problem.message
    assert str(tmp_path) not in problem.message
    assert get_sections(knowledge_base) == EXPECTED_SECTIONS


def test_oversized_file_fifo_and_broken_link_are_rejected_without_reading(load_knowledge, tmp_path):
    with (tmp_path / "huge.md").open("wb") as file:
        file.truncate(10_000_001)
    os.mkfifo(tmp_path / "pipe.txt")
    (tmp_path / "lost.md").symlink_to("nowhere")
    (tmp_path / "loop").symlink_to(".")
    oversized_problem, link_problem, fifo_problem = load_knowledge({".DS_Store": "x", "~$a.docx": "x"}).problems
    assert "limit of 10 MB" in oversized_problem.message
    assert "cannot be opened" in link_problem.message
    assert fifo_problem.message.startswith("pipe.txt")
