import pytest

from graph.text.language import detect_language


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        ("ru", ["где заказ", "есть Apple Watch Series 9?", "Когда привезут The Last of Us", "да"]),
        ("en", ["where is it", "refund", "Is the Чебурашка toy in stock?", "hi"]),
        (None, ["", "41000", "ok", "ок", "👍", "/help", "iPhone 15 Pro", "https://shop.example/my/order", "a@to.ru"]),
    ],
)
def test_detect_language_short_text_returns_language_or_none(expected, texts):
    assert {text: detect_language(text) for text in texts} == dict.fromkeys(texts, expected)
