"""Extracts claims that must match the evidence exactly: links, phone numbers, tracking numbers and promo codes."""

import re
from collections.abc import Iterator
from decimal import Decimal
from urllib.parse import unquote

from graph.text.currencies import CURRENCY_PATTERNS
from graph.text.patterns import EMAIL, HANDLE, LINK, PHONE, get_text_after, get_text_before
from graph.verification.claim import Claim, ClaimScanner, Fact
from graph.verification.vocabulary import Vocabulary

_MAX_CONTEXT_LENGTH = 60

_TOKEN = re.compile(r"(?<![A-Za-zА-Яа-яЁё\d])[A-Za-zА-Яа-яЁё\d]+(?:[-_][A-ZА-ЯЁ\d]+(?![a-zа-яё])|(?<=\d{4}):\d+)*")
_LONG_NUMBER = re.compile(r"(?<![\d.,])(?:\d{9,}|\d{4}(?: \d{4}){2,5}(?: \d{1,3})?|\d{1,10}(?:-\d{1,10}){2,6})(?!\d)")
_PROMO_WORD = (
    r"(?i:promo(?:tion(?:al)?)?[ -]?code|coupon|voucher|code|промо-?код\w*|купон\w*|кодовое слово|код\w{0,2})\b"
)
_PROMO_CONTEXT = re.compile(rf"\b{_PROMO_WORD}|\b(?i:discount|скидк\w+)")
_PROMO_CODE_CANDIDATE = re.compile(r"\b[A-ZА-ЯЁ]{4,}\b|(?<=[«\"“'`])[^\W\d]{3,}(?=[»\"”'`])|\b[A-Za-z]{4,}\b")
_COMMON_ACRONYM = re.compile(r"HTML|HTTPS?|JPEG|ASAP|CDEK|СДЭК|USPS|VISA|IBAN|SWIFT|IMEI")
_PREFIXED_QUANTITY = re.compile(rf"(?i)(?:[xх]|no|n|{'|'.join(CURRENCY_PATTERNS.values())})\d+")
_DIMENSIONS = re.compile(r"(?i)\d+(?:[xх]\d+){1,2}[a-zа-я]{0,2}")
_RANGE_OR_INFLECTED_NUMBER = re.compile(r"[1-9]\d{0,5}-[1-9]\d{0,5}|\d{1,3}-\d{1,3}|\d{1,4}[a-zа-яё]+|[а-яё]+\d+")


def build_code_fact(code: str) -> Fact:
    """Return the fact for `code`, ignoring its case and separators."""
    return ("code", re.sub(r"[\W_]", "", code).casefold())


def scan_links(scanner: ClaimScanner) -> None:
    """Consume the email addresses, URLs and @handles."""
    scanner.consume_matches(EMAIL, _parse_email)
    scanner.consume_matches(LINK, _parse_link)
    scanner.consume_matches(HANDLE, _parse_handle)


def scan_long_numbers(scanner: ClaimScanner) -> None:
    """Consume the phone numbers and the other numbers of nine or more digits."""
    scanner.consume_matches(PHONE, _parse_phone)
    scanner.consume_matches(_LONG_NUMBER, _parse_long_number)


def scan_codes(scanner: ClaimScanner, vocabulary: Vocabulary) -> None:
    """Consume the alphanumeric codes, and the promo codes that have no digits."""
    quantity_pattern = re.compile(rf"(?i)[\d-]+(?:{vocabulary.unit_pattern}|[kк]|st|nd|rd|th|[ap]m)")
    scanner.consume_matches(_TOKEN, lambda match: _parse_code(match, quantity_pattern))
    if _PROMO_CONTEXT.search(scanner.remaining_text):
        scanner.consume_matches(_PROMO_CODE_CANDIDATE, _parse_promo_code)


def _parse_email(match: re.Match[str]) -> Iterator[Claim]:
    address = match[0].lower()
    domain = address.partition("@")[2]
    yield Claim("link", match[0], {("link", address)}, {("link", address), ("link", domain)})


def _parse_link(match: re.Match[str]) -> Iterator[Claim]:
    host, path = re.findall(r"(?is)^(?:\w+://)?(?:www\.)?([^/?#]*)(.*)", match[0])[0]
    host, path = host.lower(), unquote(path).rstrip("/")
    fact = ("link", "@" + path[1:].lower() if host in ("t.me", "telegram.me") else host + path)
    path_without_query = re.sub(r"[?#].*", "", path)
    yield Claim("link", match[0], {fact}, {fact, ("link", host), ("link", host + path_without_query)})


def _parse_handle(match: re.Match[str]) -> Iterator[Claim]:
    facts: set[Fact] = {("link", match[0].lower())}
    yield Claim("link", match[0], facts, facts)


def _parse_phone(match: re.Match[str]) -> Iterator[Claim]:
    """Parse a phone number so that it matches with a country code, with a trunk prefix (8 or 0) or with neither."""
    digits = re.sub(r"\D", "", match[0])
    interpretations: set[Fact] = {("code", digits)}
    facts: set[Fact]
    if match[0].startswith("+"):
        national_numbers = [digits[1:]] if digits[0] in "17" else [digits[2:], digits[3:]]
        trunk_prefix = {"7": "8", "1": "1"}.get(digits[0], "0")
        variants = {digits, *national_numbers, *(trunk_prefix + number for number in national_numbers)}
        interpretations |= {("local_phone", variant) for variant in variants}
        facts = {("code", variant) for variant in variants}
    else:
        facts = {("code", digits), ("local_phone", digits)}
        if len(digits) == 11:
            facts.add(("code", digits[1:]))
    yield Claim("code" if match[0].isdigit() else "link", match[0], interpretations, facts)


def _parse_long_number(match: re.Match[str]) -> Iterator[Claim]:
    is_part_of_code = re.search(r"[A-Za-z]-?$", get_text_before(match, 2)) or re.match(
        r"[A-Za-z]", get_text_after(match)
    )
    if sum(map(str.isdigit, match[0])) >= 9 and not is_part_of_code:
        yield Claim("code", match[0], {build_code_fact(match[0])}, {build_code_fact(match[0])})


def _parse_code(match: re.Match[str], quantity_pattern: re.Pattern[str]) -> Iterator[Claim]:
    """Parse a token that mixes letters and digits, unless it is a number with a unit or suffix: 5kg, x2, 2nd, 14ти."""
    token = match[0]
    if token.isdigit() or not any(map(str.isdigit, token)):
        return
    non_code_patterns = (_RANGE_OR_INFLECTED_NUMBER, quantity_pattern, _PREFIXED_QUANTITY, _DIMENSIONS)
    if any(pattern.fullmatch(token) for pattern in non_code_patterns):
        return
    part_facts = {build_code_fact(part) for part in re.split(r"[-_]", token) if not part.isdigit()}
    if model_name := re.fullmatch(r"[A-Za-z][a-z]{2,}-?(\d{1,3})", token):  # "iPhone15" supports "iPhone 15"
        part_facts.add(("number", Decimal(model_name[1])))
    yield Claim("code", token, {build_code_fact(token)}, {build_code_fact(token), *part_facts})


def _parse_promo_code(match: re.Match[str]) -> Iterator[Claim]:
    """Parse a word as a promo code if it is uppercase or quoted, and near a word such as "coupon"."""
    word = match[0]
    preceding_text = get_text_before(match, _MAX_CONTEXT_LENGTH)
    if word.isupper():
        following_text = get_text_after(match, _MAX_CONTEXT_LENGTH)
        sentence = re.split(r"[.!?\n]", preceding_text)[-1] + re.split(r"[.!?\n]", following_text)[0]
        is_code = _PROMO_CONTEXT.search(sentence) and not _COMMON_ACRONYM.fullmatch(word)
    else:
        is_code = bool(re.search(rf"{_PROMO_WORD}:? [«\"“'`]$|(?i:промокод\w*|купон\w*):? $", preceding_text))
    if is_code:
        yield Claim("code", word, {build_code_fact(word)}, {build_code_fact(word)})
