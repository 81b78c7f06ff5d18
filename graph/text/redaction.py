"""Removes personal data from a text, so that it can be shown to any customer."""

import re
from collections.abc import Callable, Iterable

from graph.text.order_numbers import extract_order_numbers
from graph.text.patterns import EMAIL, HANDLE, LINK, MASKED_CARD, PHONE, normalize_text
from graph.text.payment_cards import mask_card_numbers

_PLACEHOLDER = "\0"  # marks a removed span until the punctuation around it is cleaned up
_FIRST_RESERVED_CODE_POINT = 0xF0000  # of a private use area
_MAX_KEPT_CONTACTS = 256
_RESERVED_CHARACTER = re.compile("[\0\U000f0000-\U000f00ff]")
_NAME = r"[A-ZА-ЯЁ][a-zа-яё]+(?:[ -][A-ZА-ЯЁ][a-zа-яё]+){0,2}"
_SALUTATION = (
    r"(?i:здравствуй(?:те)?|привет(?:ствую)?|добр(?:ый|ое|ого) (?:день|вечер|утро|дня)|уважаем(?:ый|ая)"
    r"|hello|hi|hey|dear|good (?:morning|afternoon|evening))"
)
_ADDRESSEE = rf"(?:{_NAME}|{_PLACEHOLDER}(?: {_PLACEHOLDER})*)"
_GREETING = re.compile(
    rf"\s*(?:{_SALUTATION}[, ]{{1,3}}(?:M[rs]s?\.? )?{_ADDRESSEE} ?[,!.:\n—–]"
    rf"(?: {_SALUTATION}[,!.])?|{_ADDRESSEE}, {_SALUTATION} ?[,!.:\n])"
)
_PATRONYMIC = re.compile(r"\b[А-ЯЁ][а-яё]+ [А-ЯЁ][а-яё]+(?:[ое]вич(?:а|у|ем|е)?|(?:[ое]в|ич)н(?:а|ы|е|у|ой))\b")
_TRACKING_NUMBER = re.compile(
    r"(?<![\w-])(?:(?=[A-Z-]{0,8}(?:[A-Z-]{0,4}\d){7})[A-Z\d-]{9,40}|\d{4}(?: \d{2,6}){3,5})(?!\w)"
)
_STREET = (
    r"(?i:ул|улиц[аеуы]|пр-к?т|просп|проспект[еау]?|пер|переул(?:ок|ке)|б-р|бульвар[еау]?|шоссе|наб|набережн(?:ая|ой|ую)"
    r"|проезд[еау]?|пл|площад[ьи]|мкр|микрорайон[еау]?)"
)
_APARTMENT = r"(?i:кв|квартир[аеуы]|корп|корпус|к|стр|строение|под|подъезд|оф|офис|apt|apartment|suite|unit|flat)"
_HOUSE_NUMBER = rf",? (?i:(?:д|дом)\.? ?)?\d{{1,4}}(?:/\d+|[а-яА-Я]\b)?(?:,? ?{_APARTMENT}\.? ?#?\d{{1,4}}\w?){{0,4}}"
# These are slow to compile and seldom needed, so they are compiled on first use.
_ADDRESSES = (
    (
        rf"(?:\b\d{{6}}, )?(?:\bг\. ?{_NAME}, )?\b(?:{_STREET}(?:\. ?| )(?:\d{{1,4}}(?:-\w+)? (?:лет )?)?"
        rf"[А-ЯЁ][\w.-]{{1,30}}(?: [А-ЯЁ][\w-]{{1,30}}){{0,2}}(?:{_HOUSE_NUMBER})?"
        rf"|[А-ЯЁ][\w-]{{1,30}} {_STREET}\.?{_HOUSE_NUMBER})"
    ),
    rf"\b{_NAME},? \d{{1,4}}\w?,? кв\.? ?\d+|\b(?i:кв\.|квартира|apt\.?) ?\d+",
    (
        r"\b(?:\d{1,5}[A-Za-z]? (?:(?:[A-Z][a-z]*\.?|\d+(?:st|nd|rd|th)) ){1,3}|(?:[A-Z][a-z]+ ){1,2}(?=\w+ \d))"
        r"(?i:street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|court|ct|way|place|square|terrace)\b"
        rf"(?: \d{{1,4}}\b)?(?:\.?,? {_APARTMENT}\.? #?\w{{1,5}})?(?:\.?, {_NAME},? [A-Z]{{2}},? \d{{5}})?"
    ),
)
_ADDRESSES_WITH_POSTAL_CODE = tuple(
    (
        rf"(?:\b\d{{6}}, (?:{_NAME}, )?)?(?:{address})"
        rf"(?:\.?,(?: (?!Order|Заказ){_NAME},?)?(?: [A-Z]{{2}})? \d{{5,6}}\b)?"
    )
    for address in _ADDRESSES
)
# A public page has a human-readable URL. A URL with an id or a token is specific to one customer.
_PERSONAL_LINK = re.compile(r"(?i)\d{4}|[?#].*=|/(?=[a-z_-]{0,30}\d)[a-z\d]{6}|(?:^|/)(?:t|wa)\.me/|/pay/|\x00")
# In order: merge adjacent placeholders, drop enclosing brackets, recapitalize a sentence, delete the placeholders.
_CLEANUP_RULES = (
    (
        re.compile(rf"(?:[#№] ?)?{_PLACEHOLDER}(?:(?:[ ,]{{1,3}}|,? (?:и|and) )?(?:[#№] ?)?{_PLACEHOLDER})*"),
        _PLACEHOLDER,
    ),
    (re.compile(rf"[(«\"]{_PLACEHOLDER}[)»\"]"), _PLACEHOLDER),
    (re.compile(rf"(?m)(?:^|(?<=[.!?] )){_PLACEHOLDER}[,!:.]? *(\w?)"), lambda match: match[1].upper()),
    (re.compile(rf"[,:—–-]? ?{_PLACEHOLDER}(?=[,.!?;:)]|$)|{_PLACEHOLDER} ?", re.MULTILINE), ""),
)
_RUSSIAN_CASE_ENDINGS = "[аяуюеиыйь]|[оеиыа][йм]|ью|ая|ую|ого|ому|и[яюие]|ием|ией"


def redact_personal_data(
    text: str, known_details: Iterable[str] = (), is_shop_contact: Callable[[re.Match[str]], bool] | None = None
) -> str:
    """Return `text` without names, contacts, addresses and identifiers. Prices, periods and public links are kept.

    `known_details` are values from the customer's record, such as the name and the address. An address, a phone,
    an e-mail, a handle or a link is kept if `is_shop_contact` accepts its match.
    """
    text = mask_card_numbers(_RESERVED_CHARACTER.sub("", normalize_text(text)))
    kept_contacts: dict[int, str] = {}  # by the code point that hides each from the patterns below

    def hide_shop_contact(match: re.Match[str]) -> str:
        if not (is_shop_contact and is_shop_contact(match)) or len(kept_contacts) == _MAX_KEPT_CONTACTS:
            return match[0]
        code_point = _FIRST_RESERVED_CODE_POINT + len(kept_contacts)
        kept_contacts[code_point] = match[0].translate(kept_contacts)
        return chr(code_point)

    if is_shop_contact:
        for pattern in (EMAIL, LINK, HANDLE, PHONE, *map(re.compile, _ADDRESSES_WITH_POSTAL_CODE)):
            text = pattern.sub(hide_shop_contact, text)
    text = EMAIL.sub(_PLACEHOLDER, text)
    normalized_details = (normalize_text(detail).strip() for detail in known_details)
    details = sorted(filter(None, normalized_details), key=len, reverse=True)
    text = LINK.sub(lambda link: _PLACEHOLDER if _is_personal_link(link[0], details) else link[0], text)
    order_numbers = extract_order_numbers(text)
    for pattern in (HANDLE, MASKED_CARD, PHONE, _TRACKING_NUMBER, *map(re.compile, _ADDRESSES), _PATRONYMIC):
        text = pattern.sub(_PLACEHOLDER, text)
    for detail in details:
        if _is_distinctive(detail):
            text = re.sub(rf"(?i)(?<!\w){re.escape(detail)}(?!\w)", _PLACEHOLDER, text)
        text = _redact_name(text, detail)
    for number in order_numbers:
        # A short number may recur as a quantity, so only its first occurrence is removed.
        max_replacements = 0 if len(number) > 3 else 1
        text = re.sub(rf"(?<![\w-]){re.escape(number)}(?![\w-])", _PLACEHOLDER, text, count=max_replacements)
    if greeting := _GREETING.match(text):
        text = _PLACEHOLDER + text[greeting.end() :].lstrip()
    for pattern, replacement in _CLEANUP_RULES:
        text = pattern.sub(replacement, text)
    return text.translate(kept_contacts).strip()


def _is_personal_link(link: str, details: list[str]) -> bool:
    if _PERSONAL_LINK.search(link):
        return True
    return any(len(detail) > 3 and detail.lower() in link.lower() for detail in details)


def _is_distinctive(detail: str) -> bool:
    """Return False if `detail` could also be an ordinary word or quantity: "Will", "Вера", order 14."""
    return len(detail) > 3 and not detail.isalpha()


def _redact_name(text: str, name: str) -> str:
    """Replace each capitalized occurrence of a word of `name` in `text`. A `name` with digits is ignored."""
    if any(map(str.isdigit, name)):
        return text
    for word in re.findall(r"[^\W\d_]{2,}", name.lower().replace("ё", "е")):
        pattern = _build_declension_pattern(word) if re.fullmatch(r"[а-я]{3,}", word) else word
        text = re.sub(rf"\b(?=[^\Wa-zа-яё])(?i:{pattern})(?:['’]s)?\b", _PLACEHOLDER, text)
    return text


def _build_declension_pattern(word: str) -> str:
    """Return a pattern for the Russian name `word` in any case: Анна, Анной; Павел, Павла; Толстая, Толстой."""
    stem = re.sub(r"(?:[аяиыо]й|ая|[аяйь])$", "", word) if len(word) > 4 else word.rstrip("аяйь")
    stem = re.sub(r"(?<=[^аеиоуыэюя])е(?=[лвц]$)", "[еь]?", stem)  # this vowel drops out in oblique cases
    stem = stem.replace("е", "[её]").replace("[[её]ь]", "[еь]")
    return f"{stem}(?:{_RUSSIAN_CASE_ENDINGS})?"
