import pytest

from tests.storage.knowledge.readers.samples import get_sections


def test_faq_row_with_unquoted_comma_is_skipped(load_knowledge):
    table = 'Our FAQ\n\nNo,Question,Answer\n1,Free?,Yes, above $50\n2,Open?,"Yes,\ndaily"\n3,Blank?,\n'
    knowledge_base = load_knowledge({"faq.csv": table})
    assert get_sections(knowledge_base) == [("Open?", "Yes,\ndaily")]
    assert "row 4 has more cells" in knowledge_base.problems[0].message
    assert "1 more" in knowledge_base.problems[0].message


@pytest.mark.parametrize("error_value", ["#N/A", "#REF!", "#ИМЯ?"])
def test_faq_row_with_formula_error_is_skipped(load_knowledge, error_value):
    knowledge_base = load_knowledge({"faq.csv": f"Question,Answer\nFree?,{error_value}\nWhich door?,#2\n"})
    assert get_sections(knowledge_base) == [("Which door?", "#2")]
    assert f"row 2 has the formula error {error_value}" in knowledge_base.problems[0].message
