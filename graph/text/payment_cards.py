"""Masks payment card numbers before a message is stored, logged or sent to a model."""

import re
from collections.abc import Iterator

from graph.text.patterns import get_text_before

_MIN_CARD_DIGITS = 13
_MAX_CARD_DIGITS = 19
_STANDARD_CARD_DIGITS = 16
_MAX_ORDER_NUMBER_SPREAD = 300

_SEPARATOR = r"[\s.,_/·•\-\u00ad\u200b-\u2015\u2060\u2212\ufeff]"
_DIGIT_SEQUENCE = re.compile(rf"\d+(?:{_SEPARATOR}{{1,4}}\d+)*")
_DIGIT_GROUP = re.compile(r"\d+")
# The prefixes that the card networks issue, for each card number length.
_ISSUER_PATTERN = re.compile(
    r"4\d{12}|3[0689]\d{12}|3[47]\d{13}|(?:[2-6]\d|8[16]|9[0-9])\d{14}|(?:22|35|[456]\d)\d{15,17}"
)
_IRREGULAR_GROUPINGS = {(4, 6, 5), (4, 6, 4), (4, 3, 3, 3), (4, 4, 5), (6, 13), (8, 10), (6, 10), (6, 6, 4)}
_CARD_LABEL = re.compile(r"(?i)(?:card|карт(?!ин|он)|visa|виза|maestro|amex|diners|\bмир\b|\bmir\b|\bpan\b)\D{0,25}$")
_NON_CARD_LABEL = re.compile(
    r"(?i)(?:order|заказ|track|трек|отправлени|посылк|накладн|imei|штрих-?код|barcode|артикул)\w*"
    r"(?:[\s:#№-]{1,4}(?:number|numbers|номер\w*|is|are|no\.?))?[\s:#№-]{0,4}$"
)
_CVV = re.compile(
    r"(?i)(?:(?<![a-zа-я])(?:cv[vcn]|csc|cid|[сc][вv][вvсc]|цвв|цвс|сививи)(?:2(?!\d\d\b))?|security code"
    r"|код безопасности|(?:код|цифры) (?:на обороте|с обратной стороны|сзади)|(?:code|digits) on the back)"
    r"(?:[\s:=#№/()—–-]{0,4}(?:code|код|is|number|карты|это)){0,3}[\s:=#№()—–-]{0,4}(\d{3,4})(?!\d)"
)
_EXPIRY_THEN_CVV = re.compile(r"[^\d*]{0,16}(?:0[1-9]|1[0-2]) ?[/.| -]? ?(?:20)?[2-4]\d[\s,;|/]{1,3}(\d{3})(?!\w)")
_CARD_WITH_EXPIRY = re.compile(r"([2-6]\d{15})(?:0[1-9]|1[0-2])/?[2-4]\d(?:\d{3})?(?!\d)")
_USPS_TRACKING_NUMBER = re.compile(r"9[1-5]\d{20}")


def mask_card_numbers(text: str) -> str:
    """Replace each CVV in `text`, and all but the last four digits of each card number, with asterisks.

    The length in UTF-16 code units is preserved, so Telegram entity offsets stay valid.
    """
    masked_indexes = {index for cvv in _CVV.finditer(text) for index in range(*cvv.span(1))}
    for sequence in _DIGIT_SEQUENCE.finditer(text):
        for digit_indexes in _find_card_digits(text, sequence):
            masked_indexes.update(digit_indexes[:-4])
            if cvv := _EXPIRY_THEN_CVV.match(text, digit_indexes[-1] + 1):
                masked_indexes.update(range(*cvv.span(1)))
    if not masked_indexes:
        return text
    characters = list(text)
    for index in masked_indexes:
        characters[index] = "**" if text[index] > "\uffff" else "*"
    return "".join(characters)


def _find_card_digits(text: str, sequence: re.Match[str]) -> Iterator[list[int]]:
    """Yield the digit indexes of each card number in `sequence`, which may also hold an expiry date or a phone."""
    if len(sequence[0]) < _MIN_CARD_DIGITS:
        return
    groups = list(_DIGIT_GROUP.finditer(text, *sequence.span()))
    preceding_text = get_text_before(sequence, 40)
    has_other_label = bool(_NON_CARD_LABEL.search(preceding_text)) or preceding_text.endswith("+")
    has_card_label = not has_other_label and bool(_CARD_LABEL.search(preceding_text))
    if not has_card_label and _USPS_TRACKING_NUMBER.fullmatch("".join(group[0] for group in groups)):
        return  # USPS also prints its numbers in groups of four
    start = 0
    while start < len(groups):
        candidate_groups = groups[start : start + _MAX_CARD_DIGITS]
        card_groups = _match_card_groups(candidate_groups, has_card_label and start == 0, has_other_label)
        if not card_groups and not has_other_label and _is_mistyped_card(groups, start, has_card_label):
            card_groups = groups[start : start + 4]
        if card_groups:
            yield [index for group in card_groups for index in range(*group.span())]
        elif _is_card_with_expiry(groups[start]):
            yield list(range(groups[start].start(), groups[start].start() + _STANDARD_CARD_DIGITS))
        start += len(card_groups) or 1


def _match_card_groups(groups: list[re.Match[str]], has_card_label: bool, has_other_label: bool) -> list[re.Match[str]]:
    """Return the leading `groups` that form a valid card number, or an empty list.

    A 16-digit number takes precedence over a longer one, whose last digits could be a CVV.
    """
    card_groups: list[re.Match[str]] = []
    digits = ""
    for group_count, group in enumerate(groups, 1):
        digits += group[0]
        if len(digits) > _MAX_CARD_DIGITS:
            break
        if len(digits) < _MIN_CARD_DIGITS:
            continue
        is_plausible = has_card_label or _has_card_format(digits, groups[:group_count], has_other_label)
        if is_plausible and _has_luhn_checksum(digits):
            card_groups = groups[:group_count]
            if len(digits) == _STANDARD_CARD_DIGITS:
                break
    return card_groups


def _has_card_format(digits: str, groups: list[re.Match[str]], has_other_label: bool) -> bool:
    """Check the issuer prefix and the grouping of `digits`, since one number in ten passes the Luhn check by chance."""
    group_lengths = tuple(len(group[0]) for group in groups)
    if has_other_label and (len(digits) not in (15, 16) or _is_order_number_list(groups)):
        return False
    if group_lengths == (14,) and _has_russian_post_checksum(digits):
        return False
    has_card_grouping = (
        all(length % 4 == 0 for length in group_lengths[:-1])
        or group_lengths in _IRREGULAR_GROUPINGS
        or group_lengths in ((1,) * 16, (2,) * 8)
    )
    if not has_card_grouping or group_lengths[-1] == 11:  # 11 digits are a phone number
        return False
    ascii_digits = "".join(str(int(digit)) for digit in digits)
    return bool(_ISSUER_PATTERN.fullmatch(ascii_digits))


def _is_mistyped_card(groups: list[re.Match[str]], start: int, has_card_label: bool) -> bool:
    """Return True if four groups of four digits, plus or minus one digit, begin at index `start`.

    A number with one typo fails the Luhn check, but its other digits are still secret.
    """
    card_groups = groups[start : start + 4]
    group_lengths = sorted(len(group[0]) for group in card_groups)
    if group_lengths not in ([4, 4, 4, 4], [3, 4, 4, 4], [4, 4, 4, 5]):
        return False
    if len(card_groups[0][0]) != 4 and len(groups) > 4:
        return False
    if has_card_label:
        return True
    card_text = card_groups[0].string[card_groups[0].start() : card_groups[-1].end()]
    return int(card_text[0]) in range(2, 7) and "," not in card_text and not _is_order_number_list(card_groups)


def _is_order_number_list(groups: list[re.Match[str]]) -> bool:
    """Return True if `groups` are distinct and numerically close, as the order numbers of one customer are."""
    values = {int(group[0]) for group in groups}
    return len(values) == len(groups) > 2 and max(values) - min(values) < _MAX_ORDER_NUMBER_SPREAD


def _is_card_with_expiry(group: re.Match[str]) -> bool:
    """Return True if `group` is a card number followed by its expiry date with no separator."""
    match = _CARD_WITH_EXPIRY.match(group.string, group.start())
    return bool(match and _has_luhn_checksum(match[1]))


def _has_luhn_checksum(digits: str) -> bool:
    doubled_digit_sums = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled_digit_sums)) % 10 == 0


def _has_russian_post_checksum(digits: str) -> bool:
    return (3 * sum(map(int, digits[::2])) + sum(map(int, digits[1::2]))) % 10 == 0
