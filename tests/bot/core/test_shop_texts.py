import re

import pytest

from bot.cli.texts import print_texts
from bot.core.i18n import LANGUAGES, get_translator
from bot.core.shop_texts import create_customer_translators, get_default_texts, load_overrides
from graph.errors import SetupError


@pytest.fixture
def texts_path(tmp_path):
    return tmp_path / "texts.toml"


@pytest.mark.parametrize(
    ("content", "expected_problem"),
    [
        ('en.welcom = "Hi"', "en.welcom: there is no such text. Did you mean welcome?"),
        ('en.status.shiped = "Hi"', "Did you mean status.shipped?"),
        ('[en.staus]\nshipped = "Hi"', "Did you mean status?"),
        ('en.alerts.budget = "Hi"', "there is no such text"),
        ('welcome = "Hi"', "put each text under a language"),
        ('de.welcome = "Hallo"', "put each text under a language"),
        ('en.eta = "On {date}"', "{date} is not a placeholder of this text, which has {day}, {shop}"),
        ('en.eta = "{day.__class__}"', "is not a placeholder"),
        ('en.eta = "{day[0]}"', "is not a placeholder"),
        ('en.eta = "{day:>999999999}"', "is not a placeholder"),
        ('en.eta = "{day!r}"', "is not a placeholder"),
        ('en.eta = "{}"', "is not a placeholder"),
        ('en.eta = "On {day"', "a brace is unmatched"),
        ('en.hello = "I am {shop}"', "needs SHOP_NAME"),
        ('en.hello = " "', "non-empty text"),
        ("en.hello = 5", "non-empty text"),
        ('en.hello = { other = "Hi" }', "non-empty text"),
        ('en.hello = "\\u0000"', "control character"),
        ('en.not_found = { one = "No" }', "`other` is required"),
        ('en.not_found = { few = "No", other = "No" }', "the plural forms are one, other"),
        (f'en.button.helped = "{"x" * 65}"', "65 characters, and the limit is 64"),
        (f'en.toast.glad = "{"x" * 201}"', "the limit is 200"),
        ("[en]\nhello = Hi", "line 2"),
    ],
)
def test_invalid_file_raises_error_that_names_problem(texts_path, content, expected_problem):
    texts_path.write_text(content, "utf-8")
    with pytest.raises(SetupError, match=re.escape(expected_problem)):
        load_overrides(texts_path, None)


def test_override_applies_to_one_language_and_leaves_shared_translator_unchanged(texts_path):
    texts_path.write_text('[ru]\nnot_found = { few = "{shop}: {count} заказа", other = "Нет" }', "utf-8-sig")
    translators, values = create_customer_translators("{Чай}", texts_path), {"count": 2, "numbers": "1, 2"}
    assert translators["ru"]("customer.not_found", **values) == "{Чай}: 2 заказа"
    assert "1, 2" in translators["en"]("customer.not_found", **values)
    assert "1, 2" in get_translator("ru")("customer.not_found", **values)


def test_printed_template_uncommented_is_valid_and_equals_defaults(texts_path, capsysbinary, monkeypatch):
    monkeypatch.chdir(texts_path.parent)
    monkeypatch.setenv("SHOP_NAME", "Acme")
    print_texts()
    texts_path.write_bytes(re.sub(rb"\n# ", b"\n", capsysbinary.readouterr().out))
    expected_texts = {language: get_default_texts(language, "Acme") for language in LANGUAGES}
    assert load_overrides(texts_path, "Acme") == expected_texts
