"""Splits chat text into tokens and stems them, for triage and search."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

_TOKEN = re.compile(r"[^\W\d_]+|\d+|[?\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff]")
_REPEATED_LETTER = re.compile(r"([^\W\d])\1\1+")
_APOSTROPHE = re.compile(r"['’`]")


def tokenize_text(text: str) -> list[str]:
    """Return the lowercase words, numbers, emoji and question marks of `text`."""
    normalized_text = unicodedata.normalize("NFKC", text.replace("№", " ")).lower().replace("ё", "е")
    return _TOKEN.findall(_REPEATED_LETTER.sub(r"\1", _APOSTROPHE.sub("", normalized_text)))


@lru_cache(maxsize=8192)
def stem_word(word: str) -> str:
    # A Stemmer is not thread-safe, and constructing one takes about a microsecond.
    return str(Stemmer.Stemmer("english" if word.isascii() else "russian", 0).stemWord(word))


def extract_word_prefixes(text: str) -> set[str]:
    """Return the first five characters of each number and longer word, to match texts roughly across inflections."""
    return {word[:5] for word in re.findall(r"\d+|\w{4,}", text.lower())}
