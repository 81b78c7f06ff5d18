import pytest

from tests.storage.knowledge.readers.samples import get_sections


def test_saved_html_page_yields_only_visible_content(load_knowledge):
    page = (
        "<title>Shop</title><nav><a href=/>Home</a></nav><script>if (1<2) price = 9</script>"
        "<details><summary>Returns?</summary>Within&nbsp;14&nbsp;days &amp; free.</details>"
    )
    knowledge_base = load_knowledge({"faq.html": page, "faq_files/app.js": "x"})
    assert get_sections(knowledge_base) == [("Returns?", "Within 14 days & free.")]
    assert knowledge_base.problems == []


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("Days: 14<sup>1</sup>", "Days: 14^1"),
        ("From May 1<sup>st</sup>, at Acme<sup>®</sup>.", "From May 1st, at Acme®."),
        ('Costs <span style="text-decoration: line-through">500</span> 300', "Costs 300"),
        (
            "<table><tr><td rowspan=2>Omsk<td>Van<td rowspan=3>5<tr><td>Post<tr><td>Tomsk<td>Van</table>",
            "Omsk | Van | 5\nOmsk | Post | 5\nTomsk | Van | 5",
        ),
    ],
)
def test_html_superscript_strikethrough_and_rowspan_preserve_numbers(load_knowledge, page, text):
    assert get_sections(load_knowledge({"a.html": page})) == [("a", text)]
