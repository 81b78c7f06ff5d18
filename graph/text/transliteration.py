"""Recovers Russian typed in Latin letters, and either language typed on the other's keyboard layout."""

import re

_LATIN_KEYS = "qwertyuiop[]asdfghjkl;'zxcvbnm,.`"
_RUSSIAN_KEYS = "йцукенгшщзхъфывапролджэячсмитьбюё"
_LAYOUT_SWAP_TABLE = str.maketrans(_LATIN_KEYS + _RUSSIAN_KEYS, _RUSSIAN_KEYS + _LATIN_KEYS)

_CYRILLIC_BY_LATIN = {
    "shch": "щ",
    "sch": "щ",
    "sh": "ш",
    "ch": "ч",
    "zh": "ж",
    "kh": "х",
    "tsya": "тся",
    "ts": "ц",
    "ya": "я",
    "ja": "я",
    "yu": "ю",
    "ju": "ю",
    "yo": "е",
    "jo": "е",
    **dict(zip("abcdefghijklmnopqrstuvwxyz'", "абцдефгхийклмнопкрстувшхызь", strict=True)),
}
_LATIN_SEQUENCE = re.compile("|".join(_CYRILLIC_BY_LATIN))
_SHORT_I = re.compile(r"(?<=[аеиоуы])ы")  # after a vowel, "y" stands for "й"


def get_alternative_spellings(text: str) -> tuple[str, str]:
    """Return lowercase `text` with the keyboard layout swapped, and transliterated from Latin to Cyrillic."""
    text = text.lower()
    transliterated_text = _LATIN_SEQUENCE.sub(lambda match: _CYRILLIC_BY_LATIN[match[0]], text)
    return text.translate(_LAYOUT_SWAP_TABLE), _SHORT_I.sub("й", transliterated_text)
