import pytest

from graph.text.order_numbers import (
    extract_labelled_order_numbers,
    extract_order_numbers,
    has_order_number,
    is_bare_order_number,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("где заказ №41000?", "41000"),
        ("заказ41000", "41000"),
        ("any news on #W2611340", "W2611340"),
        ("order wc-2041 please", "wc-2041"),
        ("заказ 00-004412", "00-004412"),
        ("заказ 1000001:17 где", "1000001:17"),
        ("order 112-1234567-1234567", "112-1234567-1234567"),
        ("orders 17, 18 and 102", "17 18 102"),
        ("order 41000, 2 boxes, and again 41000", "41000"),
        ("Заказ 41000 месяц не едет", "41000"),
        ("заказ 2026", "2026"),
        ("где ４１０００", "41000"),
        ("I paid 4990 for 41000 on 05.01.2027 at 10:30", "41000"),
        ("мой телефон +7 916 004-10-00, индекс 101000", ""),
        ("89160041000", ""),
        ("доставка от 5000 рублей бесплатна?", ""),
        ("do you have the RTX 4090 or iPhone 15", ""),
        ("I want to order 2 lamps", ""),
        ("card **** **** **** 1111", ""),
        ("see shop.example/item/41000 or a41000@example.com", ""),
        ("I bought it in 2025", ""),
    ],
)
def test_extract_order_numbers_mixed_numbers_returns_only_order_numbers(text, expected):
    assert extract_order_numbers(text) == expected.split()


def test_extract_labelled_order_numbers_unlabelled_numbers_are_omitted():
    text = "order 41000 and #41001, model 5520, 73000, I want to order 2"
    assert extract_labelled_order_numbers(text) == ["41000", "41001"]


@pytest.mark.parametrize("text", ["41000", " #41000 ", "заказ № 41000.", "my order is 41000", "41000 и 41001"])
def test_is_bare_order_number_numbers_with_filler_returns_true(text):
    assert is_bare_order_number(text)


@pytest.mark.parametrize("text", ["", "order", "cancel 41000", "не 41000", "5kg", "iphone15", "+79160041000"])
def test_is_bare_order_number_other_content_returns_false(text):
    assert not is_bare_order_number(text)


@pytest.mark.parametrize(("text", "number"), [("заказ41000!", "#41000"), ("WC-2041", "wc-2041")])
def test_has_order_number_whole_token_returns_true(text, number):
    assert has_order_number(text, number)


@pytest.mark.parametrize("number", ["41000", "2041", "4412", "", ".*"])
def test_has_order_number_partial_token_returns_false(number):
    assert not has_order_number("410001 WC-2041 00-4412 (", number)
