"""Matches and parses English and Russian numerals: number words, scale words and ordinals."""

import re
from decimal import Decimal

from graph.text.amounts import parse_prose_number

_PATTERNS_BY_VALUE = {
    "0": "zero|ноль|нуля",
    "1": "one|один|одн(?:а|о|у|и|ого|ой|ому|им|их)",
    "1.5": "полтор[аы]|полутора",
    "2": "two|дв(?:а|е|ух|ум|умя|ое|оих)",
    "3": "three|тр(?:и|[её]х|[её]м|емя|ое|оих)",
    "4": "four|четыр(?:е|[её]х|[её]м|ьмя)|четверо",
    "5": "five|пят(?:ь|и|ью|еро)",
    "6": "six|шест(?:ь|и|ью|еро)",
    "7": "seven|сем(?:ь|и|еро)",
    "8": "eight|вос(?:емь|ьми|емью)",
    "9": "nine|девят(?:ь|и|ью)",
    "10": "ten|десят(?:ь|и|ью)",
    "11": "eleven|одиннадцат[ьи]ю?",
    "12": "twelve|двенадцат[ьи]ю?",
    "13": "thirteen|тринадцат[ьи]ю?",
    "14": "fourteen|четырнадцат[ьи]ю?",
    "15": "fifteen|пятнадцат[ьи]ю?",
    "16": "sixteen|шестнадцат[ьи]ю?",
    "17": "seventeen|семнадцат[ьи]ю?",
    "18": "eighteen|восемнадцат[ьи]ю?",
    "19": "nineteen|девятнадцат[ьи]ю?",
    "20": "twenty|двадцат[ьи]ю?",
    "30": "thirty|тридцат[ьи]ю?",
    "40": "forty|сорока?",
    "50": "fifty|пят(?:ьдесят|идесяти)",
    "60": "sixty|шест(?:ьдесят|идесяти)",
    "70": "seventy|сем(?:ьдесят|идесяти)",
    "80": "eighty|вос(?:емьдесят|ьмидесяти)",
    "90": "ninety|девяност[оа]",
    "100": "hundred|ст[оа]",
    "200": "двести|двухсот",
    "300": "триста|тр[её]хсот",
    "400": "четыреста|четыр[её]хсот",
    "500": "пят[ьи]сот",
    "600": "шест[ьи]сот",
    "700": "сем[ьи]сот",
    "800": "вос(?:емь|ьми)сот",
    "900": "девят[ьи]сот",
    "1000": "thousand|тысяч(?:а|и|у|ей)?|тыс",
    "1000000": "million|миллион(?:а|ов)?|млн",
}
_VALUES_BY_GROUP = tuple(map(Decimal, _PATTERNS_BY_VALUE))
_CAPTURED_NUMBER_WORD = re.compile("|".join(f"({pattern})" for pattern in _PATTERNS_BY_VALUE.values()), re.IGNORECASE)
_NUMBER_WORD = "(?:" + "|".join(_PATTERNS_BY_VALUE.values()) + r")(?=\b|дневн|недельн|месячн|летн|часов|процентн)"
_SCALE = rf"(?: ?(?:{_PATTERNS_BY_VALUE['1000']}|{_PATTERNS_BY_VALUE['1000000']})\b\.?|[kк]\b)"
_HALF = r"(?: and a half| с половиной)"
_DIGITS = r"(?:[1-9]\d{0,2}(?:[ ,.'’]\d{3}(?!\d)){1,4}|\d{1,30})(?:[.,]\d{1,6})?(?!\d)"
NUMBER = (
    rf"(?:(?<!\d){_DIGITS}{_SCALE}?"
    rf"|\b{_NUMBER_WORD}(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and ){_NUMBER_WORD}){{0,7}}){_HALF}?"
)

_ENGLISH_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth"
    " sixteenth seventeenth eighteenth nineteenth twentieth thirtieth"
)
_RUSSIAN_ORDINAL_STEMS = (
    "перв втор треть четв[её]рт пят шест седьм восьм девят десят одиннадцат двенадцат тринадцат четырнадцат пятнадцат"
    " шестнадцат семнадцат восемнадцат девятнадцат двадцат тридцат"
)
_ORDINAL_PATTERNS = [
    f"{english}|{russian}[ое]?(?:е|го|му)"
    for english, russian in zip(_ENGLISH_ORDINALS.split(), _RUSSIAN_ORDINAL_STEMS.split(), strict=True)
]
ORDINAL = rf"\b(?:(?:twenty|thirty|двадцать|тридцать)[ -])?(?:{'|'.join(_ORDINAL_PATTERNS)})\b"


def parse_numeral(numeral: str) -> list[Decimal]:
    """Return the values of `numeral`, a match of NUMBER. There are several for a range in words: "two-three"."""
    numeral = numeral.lower()
    half = Decimal("0.5") if re.search(_HALF, numeral) else 0
    digits = re.match(_DIGITS, numeral)
    if not digits:
        return [value + half for value in _parse_number_words(numeral)]
    scale_word = numeral[digits.end() :].strip()
    factor = 1
    if scale_word and not half:
        factor = 1000 if scale_word[0] in "kкtт" else 1_000_000
    return [parse_prose_number(digits[0]) * factor + half]


def parse_ordinal(ordinal: str) -> int:
    """Return the day of the month for `ordinal`, which starts with digits or is a match of ORDINAL."""
    if digits := re.match(r"\d+", ordinal):
        return int(digits[0])
    *tens_words, last_word = re.split(r"[ -]", ordinal)
    last_value = next(
        value
        for value, pattern in zip((*range(1, 21), 30), _ORDINAL_PATTERNS, strict=True)
        if re.fullmatch(pattern, last_word, re.IGNORECASE)
    )
    return last_value + int(sum(_parse_number_words(" ".join(tens_words))))


def _parse_number_words(text: str) -> list[Decimal]:
    """Return the numbers that the words of `text` spell. A word that cannot extend a number starts the next one."""
    numbers = []
    thousands = remainder = Decimal(0)
    previous_value = None
    for word in re.split(r"[ -]", text):
        if not (match := _CAPTURED_NUMBER_WORD.fullmatch(word)):
            continue
        value = _VALUES_BY_GROUP[(match.lastindex or 1) - 1]
        if value >= 1000:
            thousands, remainder = thousands + (remainder or 1) * value, Decimal(0)
        elif word == "hundred":
            remainder = (remainder or 1) * value
        elif previous_value is None or _can_extend_number(previous_value, value):
            remainder += value
        else:
            numbers.append(thousands + remainder)
            thousands, remainder = Decimal(0), value
        previous_value = value
    return [*numbers, thousands + remainder]


def _can_extend_number(previous_value: Decimal, value: Decimal) -> bool:
    """Return True if `value` fills a lower decimal position: "twenty one", but not "two three" or "twenty ten"."""
    if previous_value >= 100:
        return value < previous_value
    return previous_value >= 20 and value < 10
