"""Regular expressions and normalization shared by the text extractors.

Each pattern starts only at the beginning of a token, or repeats a bounded number of times, so it runs in linear time.
"""

import re

EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}")
HANDLE = re.compile(r"(?<![\w@])@[A-Za-z]\w{2,}")
# A bare domain needs a lowercase or well-known TLD, which distinguishes it from a missing space: "Sorry.Please wait".
LINK = re.compile(
    r"(?<![\w@])(?:(?i:[a-z]{2,8}://|www\.)|(?<![.-])(?=(?:[\w-]{1,63}\.){1,6}"
    r"(?:[a-z]{2,24}|(?i:com|net|org|ru|рф|рус|бел|укр|қаз))(?![\w-])|(?:\d{1,3}\.){3}\d{1,3}[:/]))"
    r"[\w.-]*\w(?::\d+)?(?:[/?#](?:[^\s<>\"«»“”()\[\]|`]*[^\s<>\"«»“”()\[\]|`.,;:!?'*…])?)?"
)
PHONE = re.compile(
    r"(?<![\w+])(?:\+ ?\d(?:[ ().-]{0,3}\d){7,14}"
    r"|(?:[178][ .-]{0,2})?\(?\d{3}[ ).-]{1,3}\d{3}[ .-]?\d\d[ .-]?\d\d"
    r"|8[ (-]{0,2}\d{3,5}[ )-]{1,2}\d{1,3}[ -]\d{2,3}[ -]\d{2,3}"
    r"|[78][ -]?[3-9]\d{9}|[78]9\d\d[ -]\d{3}[ -]?\d\d[ -]?\d\d"
    r"|\(?0\d{1,4}\)? \d{3,4} ?\d{3,4}|\d{3}-\d\d-\d\d)(?!\w|-\d)"
)
MASKED_CARD = re.compile(r"(?<![*•])(?:[*•]{2,19}+[ .-]{0,3}){1,5}\d{4}(?![\d*])")

_NORMALIZATION_TABLE = str.maketrans(
    dict.fromkeys("\t\u00a0\u2002\u2003\u2007\u2008\u2009\u200a\u202f\u3000", " ")
    | dict.fromkeys("\u2010\u2011\u2012\u2212", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\ufe0f\r", "")
)
_NON_ASCII_DIGIT = re.compile(r"[^\D0-9]")


def normalize_text(text: str) -> str:
    """Return `text` with ASCII spaces, hyphens and digits, and without invisible characters."""
    return _NON_ASCII_DIGIT.sub(lambda match: str(int(match[0])), text.translate(_NORMALIZATION_TABLE))


def blank_match(match: re.Match[str]) -> str:
    """Return NUL characters of the length of `match`, so that no later pattern matches that span or across it."""
    return "\0" * len(match[0])


def get_text_before(match: re.Match[str], max_length: int = 30) -> str:
    return match.string[max(0, match.start() - max_length) : match.start()]


def get_text_after(match: re.Match[str], max_length: int = 30) -> str:
    return match.string[match.end() : match.end() + max_length]
