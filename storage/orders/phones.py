"""Normalizes phone numbers to E.164. A phone proves ownership of an order, so an uncertain one is discarded."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

_E164 = re.compile(r"\+[1-9][0-9]{9,14}")
_PHONE = re.compile(r"\+?\s*\(?\+?\d[\d\s().‐‑‒–—−/-]{5,}\d")
_PHONE_SEPARATOR = re.compile(r"\n| / |(?<=\d{10})[ /](?=\d{10})")
_EXPONENT = re.compile(r"[eE](?<=\d.)\+?\d")
_NON_DIGITS = re.compile(r"\D+")
_COUNTRY_ALIASES = {"usa": "US", "united states of america": "US", "uk": "GB", "england": "GB", "great britain": "GB"}
_COUNTRY_ALIASES |= dict.fromkeys(("рф", "rus", "российская федерация", "russian federation"), "RU")


def normalize_phone(text: str | None, country: str | None, shop_country: str | None) -> str | None:
    """Return the first phone in `text` in E.164, or None if there is no certain one.

    A phone without a country code is parsed for the order's `country`, or for `shop_country` if that is empty.
    """
    if not text or _E164.fullmatch(text):
        return text or None
    import phonenumbers

    phone = _extract_first_phone(text)
    order_region = get_region_code(country) if country else None
    default_region = order_region if country else shop_country
    candidates = []
    for spelling in (phone, *_list_international_spellings(phone, shop_country)):
        with suppress(phonenumbers.NumberParseException):
            candidates.append(phonenumbers.parse(spelling, default_region))
    valid_numbers = list(filter(phonenumbers.is_valid_number, candidates))
    if len(valid_numbers) > 1:
        # Prefer a mobile number: a Telegram user has one, and almost any digits form a valid German landline.
        mobile_types = (phonenumbers.PhoneNumberType.MOBILE, phonenumbers.PhoneNumberType.FIXED_LINE_OR_MOBILE)
        valid_numbers.sort(key=lambda candidate: phonenumbers.number_type(candidate) not in mobile_types)
    number = valid_numbers[0] if valid_numbers else None
    # If the country is certain, a valid length suffices, because the library's data lags behind new number ranges.
    if number is None and candidates and (order_region or "+" in phone):
        length_result = phonenumbers.is_possible_number_with_reason(candidates[0])
        number = candidates[0] if length_result == phonenumbers.ValidationResult.IS_POSSIBLE else None
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164) if number else None


def get_phone_suffix(text: str) -> str:
    """Return the last seven digits of the phone in `text`: an index key that all of its spellings share."""
    return (text if _E164.fullmatch(text) else _NON_DIGITS.sub("", _extract_first_phone(text)))[-7:]


def find_most_common_country(phones: Iterable[str | None]) -> str | None:
    """Return the ISO code of the country that most of `phones`, which are in E.164, belong to."""
    import phonenumbers

    counts: Counter[str | None] = Counter()
    for phone in filter(None, phones):
        with suppress(phonenumbers.NumberParseException):
            counts[phonenumbers.region_code_for_number(phonenumbers.parse(phone))] += 1
    return next((country for country, _ in counts.most_common() if country), None)


def get_region_code(country: str) -> str | None:
    """Return the ISO code of `country`: a code, a calling code such as `+44`, or an English, Russian or German name."""
    name = country.strip().casefold()
    if re.fullmatch(r"\+[0-9]{1,3}", name):
        from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

        return COUNTRY_CODE_TO_REGION_CODE.get(int(name), (None,))[0]
    if name in _COUNTRY_ALIASES:
        return _COUNTRY_ALIASES[name]
    if len(name) == 2 and name.isascii() and name.isalpha():
        return name.upper()
    return _load_region_codes().get(name)


def _list_international_spellings(phone: str, shop_country: str | None) -> list[str]:
    """Return `phone` with a leading `+` if it has none but may begin with a country code; otherwise return []."""
    if "+" in phone:
        return []
    digits = _NON_DIGITS.sub("", phone)
    if digits.startswith("00"):
        return [f"+{digits[2:]}"]
    if re.fullmatch(r"8\d{10}", digits):  # Russia's trunk prefix 8 would parse as the code of Vietnam or Japan.
        return [f"+7{digits[1:]}"] if shop_country == "RU" and digits[1] == "9" else []
    # A spreadsheet drops the `+` when it stores a phone as a number.
    return [f"+{digits}"] if phone.isdigit() and len(digits) > 10 else []


def _extract_first_phone(text: str) -> str:
    """Return the first phone in `text`, without a label or an extension. `7.916E+10` has lost digits and gives ""."""
    match = _PHONE.search(text)
    return _PHONE_SEPARATOR.split(match[0])[0].strip() if match and not _EXPONENT.search(text) else ""


@cache
def _load_region_codes() -> dict[str, str]:
    """Return ISO codes by case-folded country name."""
    from babel import Locale

    locales = map(Locale, ("de", "en", "ru"))
    return {name.casefold(): code for locale in locales for code, name in locale.territories.items()}
