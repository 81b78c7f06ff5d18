"""Partial corrections of an address."""

import pytest

from graph.text.address_parts import amend_address, is_address_fragment

ENGLISH_ADDRESS = "5 Oak Street apt 51, Dallas 75001"
RUSSIAN_ADDRESS = "Москва, ул. Ленина 5, кв. 51"


@pytest.mark.parametrize(
    ("address", "text", "expected_address"),
    [
        (ENGLISH_ADDRESS, "sorry, the postcode is 75002", "5 Oak Street apt 51, Dallas 75002"),
        (ENGLISH_ADDRESS, "Oops, it's flat 15B, zip code 75002", "5 Oak Street apt 15B, Dallas 75002"),
        (ENGLISH_ADDRESS, "7, not 5", "7 Oak Street apt 51, Dallas 75001"),
        ("12345 Oak Street, Dallas", "zip 75002", "12345 Oak Street, Dallas, 75002"),
        (RUSSIAN_ADDRESS, "квартира 15, а не 51", "Москва, ул. Ленина 5, кв. 15"),
        (RUSSIAN_ADDRESS, "не кв 51, а кв 15", "Москва, ул. Ленина 5, кв. 15"),
        (RUSSIAN_ADDRESS, "дом 7 вместо 5", "Москва, ул. Ленина 7, кв. 51"),
        (RUSSIAN_ADDRESS, "забыла индекс: 190000", f"{RUSSIAN_ADDRESS}, 190000"),
        (RUSSIAN_ADDRESS, "Подъезд 2", f"{RUSSIAN_ADDRESS}, подъезд 2"),
        ("101000 Москва, д.5 кв5", "ой, кв 6, индекс 190000", "190000 Москва, д.5 кв6"),
        ("Ленина 5, кв 5", "6, а не 5", None),
        (RUSSIAN_ADDRESS, "кв 15 а не 51", "Москва, ул. Ленина 5, кв. 15"),
        (RUSSIAN_ADDRESS, "кв 15 а", None),
        ("Москва, д. 5 Б, кв 51", "дом 7", None),
        ("5 Oak Street, apt B, Dallas", "apt 3", None),
        ("Ленина 5-51", "кв 15", None),
        ("5 Oak Street, London N1 9GU", "postcode 190000", None),
        (RUSSIAN_ADDRESS, "дом 7", None),
        (RUSSIAN_ADDRESS, "квартира 15, а не 5", None),
        (RUSSIAN_ADDRESS, "не квартира 51", None),
        (RUSSIAN_ADDRESS, "2 подъезд 3 этаж", None),
        (RUSSIAN_ADDRESS, "190000", None),
        (RUSSIAN_ADDRESS, "индекс 19", None),
        (RUSSIAN_ADDRESS, "этаж -1", None),
        (ENGLISH_ADDRESS, "is it apt 15?", None),
        (ENGLISH_ADDRESS, "9 Elm Street apt 15", None),
        (ENGLISH_ADDRESS, "apt 15, and cancel the mugs", None),
    ],
)
def test_amend_address(address, text, expected_address):
    assert amend_address(address, text) == expected_address


@pytest.mark.parametrize(
    ("text", "previous_address", "expected_result"),
    [
        ("190000", "", True),
        ("квартира 15", "", True),
        ("7 Oak Street", ENGLISH_ADDRESS, True),
        ("улица Мира", RUSSIAN_ADDRESS, True),
        ("7 Oak Street, Dallas", ENGLISH_ADDRESS, False),
        ("Москва, Ленина 7, кв 3", RUSSIAN_ADDRESS, False),
        ("Rose Cottage, Little Snoring", ENGLISH_ADDRESS, False),
    ],
)
def test_is_address_fragment(text, previous_address, expected_result):
    assert is_address_fragment(text, previous_address) == expected_result
