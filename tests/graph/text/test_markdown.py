import pytest

from graph.text.markdown import strip_markdown


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("### Storage\nIt is kept **7 days**, _free_ of `charge`.", "Storage\n\nIt is kept 7 days, free of charge."),
        ("* one\n* two\n\n3. three\n4. four", "• one\n• two\n\n3. three\n4. four"),
        ("See [the form](https://магазин.рф/возврат).", "See the form (https://магазин.рф/возврат)."),
        ("[shop.example](https://shop.example) or <help@shop.example>", "https://shop.example or help@shop.example"),
        ("| Size | Chest |\n|---|---|\n| L | 41-43 |", "Size — Chest\nL — 41-43"),
        ("> Quoted\n\n---\n```\nCODE10\n```", "Quoted\n\nCODE10"),
        ("The box is 60*40*20 cm.", "The box is 60×40×20 cm."),
        pytest.param("*" * 3000 + "a" + "*" * 3000, "", id="nested too deeply"),
    ],
)
def test_strip_markdown_markup_is_reduced_to_plain_text(text, expected):
    assert strip_markdown(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "#41000 is at https://shop.example/my_order_page?a=1&copy=2\nCard **** 1234, <b> and 2 * 3.",
        "19. März ist der Termin.",
        "Account > Orders",
    ],
)
def test_strip_markdown_plain_text_is_unchanged(text):
    assert strip_markdown(text) == text
