"""Reads a message that gives only a part of an address, and applies that part to the whole address."""

import re
from dataclasses import dataclass

from graph.text.short_replies import ADDRESS_WORD, count_content_words

# In a label, a space stands for an optional one.
_LABELS = {
    "postcode": r"post(?:al)? code|zip(?: code)?|индекс",
    "apartment": r"apt|apartment|flat|unit|кв|квартир[аыу]",
    "office": r"suite|office|оф|офис",
    "house": r"house|дома?|д",
    "building": r"building|корп|корпус",
    "entrance": r"entrance|подъезд",
    "floor": r"floor|этаж",
}
_UNIT_PARTS = ("apartment", "office", "entrance", "floor")
_LABEL_PATTERNS = {part: rf"(?<![^\W\d])(?:{label.replace(' ', ' ?')})(?![^\W\d])" for part, label in _LABELS.items()}
_NUMBER = r"(?<![\w/])\d{1,6}[^\W\d_]?(?:/\d{1,4})?(?![\w/])"
_DETACHED_LETTER = r" [^\W\d_]\b(?!\.| не\b| \d)"  # it may belong to the preceding number: "дом 7 а"
_NEGATION = r"\b(?:not|instead of|не|вместо)\b"
_REJECTION = r"n['’]t\b|\b(?:wrong|incorrect|typo|mistake|неверн|неправильн|ошиб|опечат)"
# These say where the customer is, and not where to deliver.
_WHEREABOUTS = r"(?i)\b(?:i(?:['’]?m| am) not (?:in|at)|я не в|(?:at|in) the office|буд(?:у|ем) дома)\b"
_TOKEN = "(?i)" + "|".join(
    f"(?P<{name}>{pattern})"
    for name, pattern in (_LABEL_PATTERNS | {"number": _NUMBER, "negation": _NEGATION, "word": r"\w+"}).items()
)
_LINKING_WORD = (
    r"(?i)oops|ugh|sry|my|is|s|its|should|be|meant|number|correct|right|forgot|typo|but|change|to|make|that|also"
    r"|а|то|есть|это|там|номер|правильн\w+|верн\w+|точнее|простите|опечатка|забыла?|указать|ошиб(?:ся|лась|ка)|на|ещ[её]"
    r"|поменяйте|исправьте|измените"
)
# An unlabelled postcode. Five digits before a word are a house number: "12345 Oak Street".
_POSTCODE = r"(?<![\w/-])(?:\d{6}(?![\w/-])|\d{5}(?=,|$))"
_MIN_POSTCODE_LENGTH = 4


@dataclass
class _Correction:
    part: str | None = None  # a key of _LABELS
    label: str = ""  # as the customer wrote it
    value: str = ""
    rejected_value: str = ""  # the 51 of "15, not 51"


def amend_address(address: str, text: str, *, requires_label: bool = False) -> str | None:
    """Return `address` with the parts that `text` corrects: "sorry, the postcode is 190000", "квартира 15, а не 51".

    Return None if `text` says anything else, or if it is ambiguous which number of `address` it replaces.
    `requires_label` rejects "7, not 5", which may also correct a quantity or a size.
    """
    corrections = _parse_corrections(text)
    for correction in corrections:
        if (requires_label and not correction.part) or not (address := _apply_correction(address, correction)):
            return None
    return address if corrections else None


def is_address_fragment(text: str, previous_address: str = "") -> bool:
    """Return True if `text` names no street or city, or gives only a part of what replaces `previous_address`."""
    if previous_address and _has_only_unit_numbers(text):
        return True
    names, previous_names = _collect_names(text), _collect_names(previous_address)
    lacks_number = bool(re.search(r"\d", previous_address)) and not re.search(r"\d", text)
    return not names or names < previous_names or (lacks_number and len(names) <= len(previous_names))


def disputes_address(text: str, address: str) -> bool:
    """Return True if `text` gives a numbered part that `address` lacks, or rejects one of its parts or names."""
    text = re.sub(_WHEREABOUTS, " ", text)
    negated_words = " ".join(re.findall(rf"(?i){_NEGATION}((?:\W+\w+){{1,2}})", text))
    parts = _list_numbered_parts(text)
    is_repetition = set(parts) <= set(_list_numbered_parts(address)) and len(parts) == len(re.findall(r"\d+", text))
    if parts and (not is_repetition or re.search(rf"(?i){_NEGATION}|{_REJECTION}", text)):
        return True
    return not _collect_names(negated_words).isdisjoint(_collect_names(address))


def _list_numbered_parts(text: str) -> list[tuple[str, str]]:
    """Return the key in _LABELS and the value of each labelled number in `text`."""
    return [
        (part, value)
        for part, label in _LABEL_PATTERNS.items()
        for value in re.findall(rf"{label}\W{{0,3}}(\d[\w/-]*)", text.lower())
    ]


def _has_only_unit_numbers(text: str) -> bool:
    """Return True if `text` has numbers, and each is of a unit inside a building."""
    labels = "|".join(_LABEL_PATTERNS[part] for part in _UNIT_PARTS)
    remaining_text, unit_count = re.subn(rf"(?i)(?:{labels})\W{{0,3}}\d+", " ", text)
    return bool(unit_count) and not re.search(r"\d", remaining_text)


def _collect_names(text: str) -> set[str]:
    words = (token[0].lower() for token in re.finditer(_TOKEN, text) if token.lastgroup == "word")
    names = (word for word in words if re.search(r"[^\W\d]{2}", word) and not _is_linking_word(word))
    return {name for name in names if not re.fullmatch(ADDRESS_WORD, name)}


def _is_linking_word(word: str) -> bool:
    return bool(re.fullmatch(_LINKING_WORD, word)) or not count_content_words(word)


def _parse_corrections(text: str) -> list[_Correction]:
    """Return the corrections of which `text` consists, or an empty list if it has other content."""
    corrections, is_negated = [_Correction()], False
    for token in re.finditer(_TOKEN, text):
        correction = corrections[-1]
        if token.lastgroup == "word":
            if not _is_linking_word(token[0]):
                return []
        elif token.lastgroup == "negation":
            is_negated = True
        elif token.lastgroup == "number":
            if correction.rejected_value if is_negated else correction.value:
                return []
            if is_negated:
                correction.rejected_value, is_negated = token[0], False
            else:
                correction.value = token[0]
        elif correction.part is None and (is_negated or not correction.value):
            correction.part, correction.label = token.lastgroup, token[0]
        elif correction.part != token.lastgroup:
            corrections.append(_Correction(token.lastgroup, token[0]))
    is_complete = all(correction.value and (correction.part or correction.rejected_value) for correction in corrections)
    is_ambiguous = is_negated or "?" in text or re.search(rf"\d{_DETACHED_LETTER}|-\d", text)
    return corrections if is_complete and not is_ambiguous else []


def _apply_correction(address: str, correction: _Correction) -> str:
    """Return `address` with `correction`, or "" if `address` has no single position for it."""
    if correction.part == "postcode" and len(correction.value) < _MIN_POSTCODE_LENGTH:
        return ""
    numbers = {match.span(): match[0].lower() for match in re.finditer(_NUMBER, address)}
    parts_by_span = {match.span(): "postcode" for match in re.finditer(_POSTCODE, address)} | {
        match.span(1): part
        for part, label in _LABEL_PATTERNS.items()
        for match in re.finditer(
            rf"(?i){label}[ .:#№]{{0,3}}(\d+[^\W\d_]?(?:/\d+)?)(?![\w/-]|{_DETACHED_LETTER})", address
        )
    }
    spans = [span for span, part in parts_by_span.items() if part == correction.part]
    unlabelled_spans = [span for span in numbers if span not in parts_by_span]
    if correction.rejected_value:
        spans = (spans or unlabelled_spans) if correction.part else list(numbers)
        spans = [span for span in spans if numbers.get(span) == correction.rejected_value.lower()]
    elif not spans:
        # One unlabelled number is the house. A further one, or one that was not parsed, may be the corrected part.
        unlabelled_count = len(re.findall(r"\d+(?:/\d+)?", address)) - len(parts_by_span)
        max_count = 0 if "house" in parts_by_span.values() else 1
        has_label = re.search(f"(?i){_LABEL_PATTERNS[correction.part or 'house']}", address)  # "apt B"
        if correction.part == "house" or has_label or unlabelled_count > max_count:
            return ""
        label = "" if correction.part == "postcode" else f"{correction.label.lower()} "
        return f"{address}, {label}{correction.value}"
    return address[: spans[0][0]] + correction.value + address[spans[0][1] :] if len(spans) == 1 else ""
