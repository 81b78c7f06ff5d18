"""Extracts order numbers from a customer's message."""

import re

from graph.text.currencies import CURRENCY_PATTERNS
from graph.text.months import MONTH_PATTERNS
from graph.text.patterns import EMAIL, HANDLE, LINK, MASKED_CARD, PHONE, blank_match, get_text_before, normalize_text
from graph.text.units import MEASURE_PATTERNS, PERIOD_PATTERNS, PIECE_PATTERN

_MAX_TOKEN_LENGTH = 40
_MAX_LABEL_LENGTH = 32
_MIN_POSSIBLE_NUMBER_LENGTH = 4  # a shorter number may equal an order number by chance, as a size or a quantity

_ORDER_WORD = r"orders?|oder|ordr|invoice|заказ(?:[ауеы]|ом|ов|ам|ами|ах)?|закза|зака[сх]|зказ|заявк[аиеу]"
_NUMBER_WORD = r"numbers?|num|nr|nos?|id|номер(?:а|у|ом|ами)?|ном"
_TOKEN = re.compile(r"[^\W_]+(?:[-:/_][^\W_]+)*")
_TOKEN_START = re.compile(r"(?<![^\W_])(?<![^\W_]-)(?<!\d[:.])")
_TOKEN_END = re.compile(r"(?![^\W_]|[-:.]\d)")
_ATTACHED_LABEL = re.compile(rf"(?i)\b(?:{_ORDER_WORD}|номер|no|n)[:-]?(?=\d)")
_EXCLUDED_PATTERNS = (
    EMAIL,
    LINK,
    HANDLE,
    MASKED_CARD,
    # A date, a time of day and a price.
    re.compile(r"(?<![\w:/.-])(?:\d\d?([./-])\d\d?\1(?:20)?\d\d|20\d\d([./-])\d\d\2\d\d)(?![\w/-])"),
    re.compile(r"(?<![\w:])[012]?\d:[0-5]\d(?::[0-5]\d)?(?![\w:])"),
    re.compile(r"(?<![\w.,#№])(?:\d{1,9}\.\d\d?|\d{1,3}(?:,\d{3})*,\d\d?|\d\d?(?:[ ,]000|,\d{3})+)(?!\w|,\d)"),
)
# The English "may" is left out because it is usually a verb.
_MONTHS = (*MONTH_PATTERNS[:4], "ма[йя]", *MONTH_PATTERNS[5:])
_CURRENCY = "|".join(CURRENCY_PATTERNS.values())
_UNIT = "|".join((_CURRENCY, *PERIOD_PATTERNS.values(), *MEASURE_PATTERNS.values(), *_MONTHS, PIECE_PATTERN))
_UNIT_AFTER = re.compile(rf"(?i)[ -]?(?:{_UNIT}|тыс\w*|раза?|times|числа|балл\w+|бонус\w+|points|[ap]m)(?![^\W\d]|-\w)")
_SINGULAR_UNIT_AFTER = re.compile(r"(?i) (?:товар|item|день|час|месяц|год|недел[яю]|д|м|г|л|m|g|l|w|h)\b")
_NUMBER_WITH_UNIT = re.compile(
    rf"(?i)[\d-]+(?:(?!(?-i:[A-Z])$)(?:{_UNIT})|st|nd|rd|th|го|[ap]m|k|к|p|hz|гц)|(?:{_CURRENCY})\d+"
)
_ORDER_LABEL = re.compile(
    rf"(?i)(?:\b(?:{_ORDER_WORD})(?:[ :,-]{{1,3}}(?:{_NUMBER_WORD}|is|was|are|под|с|это|был|у меня|мой)\.?){{0,3}}"
    rf"|\b(?:{_NUMBER_WORD}) заказа|[#№]|\bномер)[\s:=.(\"«'—–-]{{0,4}}$"
)
_ORDER_AS_VERB = re.compile(r"(?i)\b(?:to|i|we|can|could|please|will|wanna|just|i'll|pre)[ -]order $")
_NON_ORDER_LABEL = re.compile(
    r"(?i)(?:[$€£₽₹+]|\b(?:"
    r"(?:phone|tel|mobile|track\w*|awb|pin|zip|post|postal|promo|coupon|sku|model|size|card|ending|error|otp|cvv|flat"
    r"|apt|apartment|room|code|pincode|zipcode|postcode|телефон\w*|тел|трек\w*|отслеживания|индекс\w*|промокод\w*|код\w?"
    r"|артикул\w*|арт|модел\w+|размер\w*|карт[аыуе]|картой|ошибк\w+|кв|квартир\w+|дом|инн|пункт\w*|школ\w+)"
    rf"(?:[ -](?:{_NUMBER_WORD}|is|in|code|with)){{0,2}}"
    rf"|{_CURRENCY}|paid|pay|costs?|price|total|charged|worth|under|over|than"
    r"|стои(?:т|л\w?|мость\w?)|цен[аеуы]|сумм\w+|[оз]а?платил\w?|списал\w+|дороже|дешевле|за|от|до|на"
    r"))[ :.#№-]{0,4}$"
)
_PRODUCT = (
    r"iphone|ipad|айфон\w*|galaxy|samsung|самсунг\w*|nokia|нокиа|xiaomi|redmi|pixel|rtx|gtx|rx|geforce|radeon|ryzen"
    r"|intel|core|i[3579]|xbox|playstation|ps|canon|nikon|eos|sony|wh|wf|dell|inspiron|latitude|hp|lenovo|asus|acer"
    r"|bosch|philips|makita|lego|лего|casio|levi'?s|balance|iso|гост|ddr\d?|series|серии"
)
_PRODUCT_BEFORE = re.compile(rf"(?i)\b(?:{_PRODUCT}) $")
_PRODUCT_CODE = re.compile(rf"(?i)(?:{_PRODUCT})-?\d")
_LIST_SEPARATOR = re.compile(r"(?i)[\s,;&/]{0,3}(?:(?:and|or|и|или|а также) )?[#№]?")
_LIKELY_ORDER_NUMBER = re.compile(
    r"(?!(?:19|20)\d\d$|[1-9]000$|9\d{9}$)\d{4,12}"  # not a year, a round price or a bare mobile number
    r"|[^\W\d]{1,5}[-_/]?\d{4,12}(?:[-/]\d{1,6})?|\d{4,12}-?[^\W\d]{1,2}"
    r"|(?!\d+00-\d+00$|20\d\d-20\d\d$|\d\d?/20\d\d$)(?=.*\d{4})\d{1,10}(?:[-:/]\d{1,10}){1,2}"
)
_FILLER = re.compile(
    rf"(?i)\b(?:{_ORDER_WORD}|{_NUMBER_WORD}|n|my|the|it'?s|it|is|and|мой|мои|вот|это|и)\b|[\s#№.,;:!?&()\"«»—–-]"
)


def extract_order_numbers(text: str) -> list[str]:
    """Return the distinct likely order numbers in `text`, in order of appearance."""
    text = _blank_excluded_text(text)
    is_bare = _has_only_order_numbers(text)
    numbers_by_key: dict[str, str] = {}
    previous_token: re.Match[str] | None = None
    for token in _find_numeric_tokens(text):
        is_list_item = previous_token is not None and _is_next_list_item(previous_token, token)
        if is_bare or _is_order_number(token, is_labelled=is_list_item or _has_order_label(token)):
            numbers_by_key.setdefault(token[0].casefold(), token[0])
            previous_token = token
    return list(numbers_by_key.values())


def extract_labelled_order_numbers(text: str) -> list[str]:
    """Return the numbers that `text` labels as orders ("order 41000", "#41000"); they outrank a model's extraction."""
    tokens = _find_numeric_tokens(_blank_excluded_text(text))
    numbers = (token[0] for token in tokens if _has_order_label(token) and _is_order_number(token, is_labelled=True))
    return list(dict.fromkeys(numbers))


def extract_possible_order_numbers(text: str) -> list[str]:
    """Return the tokens of `text` that may be order numbers whatever precedes them, as in "деньги за 5035"."""
    return [
        token[0]
        for token in _find_numeric_tokens(_blank_excluded_text(text))
        if len(token[0]) >= _MIN_POSSIBLE_NUMBER_LENGTH and not _UNIT_AFTER.match(token.string, token.end())
    ]


def is_bare_order_number(text: str) -> bool:
    """Return True if `text` holds only order numbers and filler such as "#", "order" or "заказ"."""
    return _has_only_order_numbers(_blank_excluded_text(text))


def has_order_number(text: str, number: str) -> bool:
    """Return True if `number` is a whole token of `text`, which shows that a model did not invent it."""
    number = normalize_text(number).strip().lstrip("#№ ")
    text, number = normalize_text(text).lower(), number.lower()
    return bool(number) and any(
        variant.startswith(number, start.end()) and _TOKEN_END.match(variant, start.end() + len(number))
        for variant in (text, _detach_labels(text))
        for start in _TOKEN_START.finditer(variant)
    )


def _detach_labels(text: str) -> str:
    """Replace a label that is attached to its number with "#": "заказ41000" becomes "#41000"."""
    return _ATTACHED_LABEL.sub("#", text)


def _blank_excluded_text(text: str) -> str:
    """Blank the spans of `text` that cannot be order numbers. A phone-like number with an order label is kept."""
    if not re.search(r"\d", text):
        return ""
    text = _detach_labels(normalize_text(text))
    for pattern in _EXCLUDED_PATTERNS:
        text = pattern.sub(blank_match, text)
    return PHONE.sub(lambda phone: phone[0] if _is_phone_labelled_as_order(phone) else blank_match(phone), text)


def _is_phone_labelled_as_order(phone: re.Match[str]) -> bool:
    has_dialing_prefix = re.match(r"\+|[78]9|\d{1,3}[ (]", phone[0])
    preceding_text = get_text_before(phone, _MAX_LABEL_LENGTH)
    return not has_dialing_prefix and bool(re.search(rf"(?i)(?:{_ORDER_WORD}|[#№])\W*$", preceding_text))


def _find_numeric_tokens(text: str) -> list[re.Match[str]]:
    tokens = _TOKEN.finditer(text)
    return [token for token in tokens if len(token[0]) <= _MAX_TOKEN_LENGTH and any(map(str.isdigit, token[0]))]


def _has_only_order_numbers(text: str) -> bool:
    numeric_tokens = {token[0] for token in _find_numeric_tokens(text)}
    remaining_text = _TOKEN.sub(lambda token: " " if token[0] in numeric_tokens else token[0], text)
    return (
        bool(numeric_tokens) and not _FILLER.sub("", remaining_text) and all(map(_can_be_bare_number, numeric_tokens))
    )


def _can_be_bare_number(token: str) -> bool:
    """Return False for a quantity ("5kg") or a product name ("iphone15")."""
    is_product_name = _PRODUCT_CODE.match(token) or re.fullmatch(r"[^\W\d]{4,}\d\d?", token)
    return not (_NUMBER_WITH_UNIT.fullmatch(token) or is_product_name)


def _is_next_list_item(previous_token: re.Match[str], token: re.Match[str]) -> bool:
    """Return True if `token` shares the label of `previous_token`: "orders 17, 18", but not "order 41000, 2 boxes"."""
    has_similar_length = abs(len(previous_token[0]) - len(token[0])) <= 1
    return has_similar_length and bool(_LIST_SEPARATOR.fullmatch(token.string, previous_token.end(), token.start()))


def _has_order_label(token: re.Match[str]) -> bool:
    preceding_text = get_text_before(token, _MAX_LABEL_LENGTH)
    return bool(_ORDER_LABEL.search(preceding_text)) and not _ORDER_AS_VERB.search(preceding_text)


def _is_order_number(token: re.Match[str], *, is_labelled: bool) -> bool:
    preceding_text = get_text_before(token, _MAX_LABEL_LENGTH)
    if not is_labelled and not _LIKELY_ORDER_NUMBER.fullmatch(token[0]):
        return False
    if _NUMBER_WITH_UNIT.fullmatch(token[0]) or _NON_ORDER_LABEL.search(preceding_text):
        return False
    if preceding_text.rstrip().endswith(("#", "№")):
        return True
    # "Заказ 41000 месяц не едет" names no period: a large quantity does not take a singular unit.
    is_unit_unrelated = is_labelled and len(token[0]) > 3 and _SINGULAR_UNIT_AFTER.match(token.string, token.end())
    if _UNIT_AFTER.match(token.string, token.end()) and not is_unit_unrelated:
        return False
    return is_labelled or not (_PRODUCT_BEFORE.search(preceding_text) or _PRODUCT_CODE.match(token[0]))
