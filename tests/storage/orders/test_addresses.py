"""Splitting a customer's address into a platform's fields."""

import pytest

from storage.orders.addresses import PostalAddress, parse_new_address
from storage.orders.source import UnsupportedActionError

LEEDS = PostalAddress("12 Mill Lane", "Leeds", "West Yorkshire", "LS1 4AB", "GB")
BOSTON = PostalAddress("1 Elm St", "Boston", "MA", "02110", "US")
BERLIN = PostalAddress("Lindenstr. 1", "Berlin", "", "10115", "DE")
MOSCOW = PostalAddress("ул. Мира, 1", "г. Москва", "Москва город", "", "RU")
TULA = PostalAddress("ул. Мира, 1", "Тула", "Тульская область", "300000", "RU")


@pytest.mark.parametrize(
    ("current", "text", "expected_fields"),
    [
        (LEEDS, "Flat 2, 5 High Street, York, YO1 7HH, UK", ("Flat 2, 5 High Street", "York", "", "YO1 7HH")),
        (LEEDS, "5 High Street, St Albans AL1 1AG", ("5 High Street", "St Albans", "", "AL1 1AG")),
        (
            LEEDS,
            "Rose Cottage, Mill Lane, leeds, ls14ab",
            ("Rose Cottage, Mill Lane", "leeds", "West Yorkshire", "LS14AB"),
        ),
        (BOSTON, "12345 Oak Ave, Springfield IL 62704", ("12345 Oak Ave", "Springfield", "IL", "62704")),
        (BOSTON, "5 Oak Ave, Apt 2, New York, NY 10001-1234", ("5 Oak Ave, Apt 2", "New York", "NY", "10001-1234")),
        (BOSTON, "5 Oak Ave, Atlanta, 30301, Georgia", ("5 Oak Ave", "Atlanta", "GA", "30301")),
        (BERLIN, "Hauptstraße 5, 80331 München", ("Hauptstraße 5", "München", "", "80331")),
        (MOSCOW, "Москва, Ленина, 5, кв. 3", ("Ленина, 5, кв. 3", "Москва", "Москва город", "")),
        (TULA, "101000, Россия, г. Москва, ул. Ленина, д. 5", ("ул. Ленина, д. 5", "г. Москва", "Москва", "101000")),
        (
            TULA,
            "Московская область, Химки, ул. Мира 2, 141400",
            ("ул. Мира 2", "Химки", "Московская область", "141400"),
        ),
    ],
)
def test_complete_address_is_split_into_fields(current, text, expected_fields):
    assert parse_new_address(text, current) == PostalAddress(*expected_fields, current.country)


@pytest.mark.parametrize(
    ("current", "text", "expected_message"),
    [
        (LEEDS, "5 High Street, York", "postcode"),
        (LEEDS, "Flat 2, High Street, YO1 7HH", "city"),
        (LEEDS, "5 High Street, Clifton, York, YO1 7HH", "city"),
        (LEEDS, "York, YO1 7HH", "street"),
        (LEEDS, "", "postcode"),
        (LEEDS, "5 High Street" * 20, "255"),
        (BERLIN, "10 rue de Rivoli, 75001 Paris, France", "another country"),
        (BOSTON, "12345 Oak Ave, Springfield, IL", "postcode"),
        (BOSTON, "5 Oak Ave, Springfield, 62704", "state"),
        (BOSTON, "5 Oak Ave, Boston, 62704", "not in"),
        (MOSCOW, "ул. Ленина, 5", "city"),
        (PostalAddress(""), "5 High Street, York, YO1 7HH", "no delivery address"),
    ],
)
def test_incomplete_or_ambiguous_address_is_unsupported(current, text, expected_message):
    with pytest.raises(UnsupportedActionError, match=expected_message):
        parse_new_address(text, current)
