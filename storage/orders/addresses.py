"""Splits a customer's one-line address into the fields that a platform stores. An ambiguous address is rejected."""

import re
from dataclasses import dataclass

from i18naddress import ValidationRules, get_validation_rules

from storage.orders.phones import get_region_code
from storage.orders.source import UnsupportedActionError

MAX_ADDRESS_LENGTH = 255
_CITY_FIRST_COUNTRIES = frozenset({"RU", "BY", "KZ", "UA", "KG", "UZ", "HU"})
_CITY_PREFIX = re.compile(r"^(?:г\.|г |город )\s*", re.IGNORECASE)
_STREET_PART = re.compile(
    r"""\d
    | \s(?:street|st|road|rd|lane|ln|avenue|ave|drive|dr|way|close|court|place|square|terrace|boulevard|blvd)\.?$
    | \b(?:ул|улица|пр|просп|проспект|пер|переулок|проезд|шоссе|бульвар|наб|набережная|пл|площадь|мкр)\b""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class PostalAddress:
    """An address without its recipient. A missing field is ""."""

    street: str
    city: str = ""
    region: str = ""
    postcode: str = ""
    country: str = ""  # The ISO code.


def parse_new_address(text: str, current: PostalAddress) -> PostalAddress:
    """Return the address in `text` that replaces `current`, in the same country.

    Raise `UnsupportedActionError` if `text` is ambiguous or lacks a field that the shop needs for delivery.
    """
    if not current.street:
        raise UnsupportedActionError("The order has no delivery address to replace.")
    if len(text) > MAX_ADDRESS_LENGTH:
        raise UnsupportedActionError(f"The new address is longer than {MAX_ADDRESS_LENGTH} characters.")
    try:
        rules = get_validation_rules({"country_code": current.country})
    except ValueError:
        raise UnsupportedActionError(f"The order's country, {current.country!r}, is unknown.") from None
    parts = [part for raw_part in re.split(r"[,;\n]", text) if (part := " ".join(raw_part.split()))]
    _remove_country(parts, current.country, rules)
    if not current.city and not current.postcode and parts:  # The shop stores an address as one line.
        return PostalAddress(", ".join(parts), country=current.country)
    postcode = _pop_postcode(parts, rules)
    if current.postcode and not postcode:
        raise UnsupportedActionError("The new address has no postcode of the order's country.")
    region = _pop_region(parts, rules, current.region)
    city = _pop_city(parts, current)
    if not any(re.search(r"[^\W\d]", part) for part in parts) or not any(map(_STREET_PART.search, parts)):
        raise UnsupportedActionError("The new address has no street.")
    if not region and _is_same_city(city, current.city):
        region = current.region
    if not region and current.region and "country_area" in rules.required_fields:
        raise UnsupportedActionError("The new address has no state or region that the shop is known to accept.")
    region_rules = get_validation_rules({"country_code": current.country, "country_area": region})
    if postcode and not all(matcher.match(postcode) for matcher in region_rules.postal_code_matchers):
        raise UnsupportedActionError("The new postcode is not in the address's state or region.")
    return PostalAddress(", ".join(parts), city, region, postcode, current.country)


def _remove_country(parts: list[str], country: str, rules: ValidationRules) -> None:
    """Remove the name of `country` from `parts`, and reject any other country."""
    region_names = {name.casefold() for choice in rules.country_area_choices for name in choice}
    for part in dict.fromkeys(parts[:2] + parts[-2:]):
        named_country = None if part.casefold() in region_names else get_region_code(part.rstrip("."))
        if named_country == country:
            parts.remove(part)
        elif named_country:
            raise UnsupportedActionError("The new address is in another country, which may change delivery and tax.")


def _pop_postcode(parts: list[str], rules: ValidationRules) -> str:
    """Remove and return the last postcode that is a part, or that begins or ends a part which is not the street."""
    for index, part in reversed(list(enumerate(parts))):
        words = part.split()
        splits = [(words[-2:], words[:-2]), (words[:2], words[2:]), (words[-1:], words[:-1]), (words[:1], words[1:])]
        for postcode_words, other_words in splits:
            postcode, remainder = " ".join(postcode_words).upper().rstrip("."), " ".join(other_words)
            is_postcode = any(matcher.fullmatch(postcode) for matcher in rules.postal_code_matchers)
            if is_postcode and not _STREET_PART.search(remainder):
                parts[index : index + 1] = [remainder] if remainder else []
                return postcode
    return ""


def _pop_region(parts: list[str], rules: ValidationRules, current_region: str) -> str:
    """Remove the state or region from `parts`, and return its code. Return "" if there is none."""
    codes: dict[str, str] = {
        name.casefold(): code for code, label in rules.country_area_choices for name in (code, label)
    }
    if current_region and current_region not in codes.values():  # The shop uses other codes.
        codes = {current_region.casefold(): current_region}
    indexes = [index for index, part in enumerate(parts) if not _STREET_PART.search(part)]
    for index in reversed(indexes):
        part = _CITY_PREFIX.sub("", parts[index])
        if code := codes.get(part.casefold()):
            if len(indexes) > 1:  # Otherwise the part is also the city, as with Moscow or New York.
                del parts[index]
            return code
        city, _, last_word = part.rpartition(" ")
        if last_word.isupper() and (code := codes.get(last_word.casefold())):
            parts[index] = city
            return code
    return ""


def _pop_city(parts: list[str], current: PostalAddress) -> str:
    """Remove and return the city: the current one, or the only part that can be one."""
    end_indexes = {len(parts) - 1, 0} if current.country in _CITY_FIRST_COUNTRIES else {len(parts) - 1}
    candidates = [index for index, part in enumerate(parts) if not _STREET_PART.search(part)]
    indexes = [index for index in candidates if _is_same_city(parts[index], current.city)] or candidates
    if len(indexes) != 1 or indexes[0] not in end_indexes:
        raise UnsupportedActionError("The city cannot be identified in the new address.")
    return parts.pop(indexes[0])


def _is_same_city(city: str, other_city: str) -> bool:
    return _CITY_PREFIX.sub("", city).casefold() == _CITY_PREFIX.sub("", other_city).casefold()
