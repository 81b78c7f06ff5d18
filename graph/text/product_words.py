"""Compares a customer's words with the names and options of products, in English and Russian."""

import re
from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache

from graph.domain.product import Product, Variant
from graph.text.diminutives import get_base_stem
from graph.text.tokenizer import stem_word
from graph.text.transliteration import get_alternative_spellings

MAX_TEXT_LENGTH = 1000
_MIN_FUZZY_LENGTH = 5
_MIN_SIMILARITY = 0.82

_WORD = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d_]+")
_PRICE_QUESTION = re.compile(r"(?i)\b(?:how much|prices?|costs?|поч[её]м|сто[ия]т|цен[аыуе]|стоимост\w+)\b")
_STOCK_TERM = r"(?:in|out of) stock|restock\w*|sold out|наличи\w+|в продаж[еу]"
_STOCK_QUESTION = re.compile(
    rf"(?i)\b(?:{_STOCK_TERM}|availab\w+|(?:you|u) (?:still )?(?:have|sell|carry|stock|got)|got any|any \w+ left"
    r"|(?:does it|do they) come in|есть|прода[её]те|остал[ио]сь|быва[ею]т)\b"
)
# The words that a question about price or availability has besides the product's own.
_QUESTION_WORD_TEXT = """
a an the i me my we you u your it its this that these those they them there is are do does have has got get can could
would to of in on for with and or but so please hi hello hey thanks what whats how much many about any one ones some
still now currently today left price prices cost costs stock available availability sold out sell carry come comes buy
need looking tell know like want size sizes color colors colour colours
а и но или же ли у в во на с со за по я мне вы вас он она оно они его ее их это этот эта эти такой такая такие еще уже
сейчас сегодня сколько почем стоит стоят цена цены цену цене стоимость какая какой какие какова есть наличии наличие
продаете остались осталось бывает бывают купить можно хочу здравствуйте привет добрый день вечер пожалуйста подскажите
нужен нужна нужно нужны ищу скажите спасибо размер размера размере размеры цвет цвета цвете
скока скоко скок сколька скольк стоить будет обойдется имеется щас плиз пж пжл пжлст здрасте здрасьте спс pls plz thx
"""
_QUESTION_WORDS = frozenset(_QUESTION_WORD_TEXT.split())


def is_price_or_stock_question(text: str) -> bool:
    return bool(_PRICE_QUESTION.search(text) or _STOCK_QUESTION.search(text))


def is_about_stock(text: str) -> bool:
    """Return True if `text` is unambiguously about a product's stock, unlike "do you have a pickup point?"."""
    return bool(re.search(rf"(?i)\b(?:{_STOCK_TERM})\b", text))


def split_words(text: str) -> list[str]:
    """Return the lowercase words and numbers at the start of `text`. A decimal such as 9.5 is one word."""
    normalized_text = re.sub("['’]", "", text[:MAX_TEXT_LENGTH].casefold().replace("ё", "е"))
    return [word.replace(",", ".") for word in _WORD.findall(normalized_text)]


def extract_subject_words(text: str) -> list[str]:
    """Return the distinct words of `text` that may describe a product."""
    return [word for word in dict.fromkeys(split_words(text)) if word not in _QUESTION_WORDS]


@lru_cache(maxsize=4096)
def is_misspelled_question_word(word: str) -> bool:
    """Return True if `word` is a word of a price or stock question with a typo, as "сколко" is."""
    return len(word) >= _MIN_FUZZY_LENGTH and bool(get_close_matches(word, _QUESTION_WORDS, 1, _MIN_SIMILARITY))


def find_shared_words(words: Iterable[str], other_words: Collection[str]) -> set[str]:
    """Return the `words` that are among `other_words`, in any inflection or script, or with a typo."""
    return {word for word in words if any(_is_same_word(word, other_word) for other_word in other_words)}


def list_identifying_words(product: Product) -> list[str]:
    """Return the words of the product's name, brand and category. "T-Shirt" also gives "tshirt"."""
    text = f"{product.name} {product.brand or ''} {product.category or ''}"
    return extract_subject_words(f"{text} {text.replace('-', '')}" if "-" in text else text)


def find_named_options(product: Product, text: str) -> dict[str, list[str]]:
    """Return the option values of `product` that `text` names, by option name. "size 10" names "US 10"."""
    text_stems = list(map(stem_word, split_words(text)))
    for stem in map(stem_word, split_words(product.name)):  # the L of "Daypack 22L" is not a size
        if stem in text_stems and not stem.isdigit():
            text_stems.remove(stem)
    named_options = {}
    for name, values in product.option_values.items():
        stems_by_value = {value: set(map(stem_word, split_words(value))) for value in values}
        common_stems = set.intersection(*stems_by_value.values())
        matches = {
            value: stems
            for value, stems in stems_by_value.items()
            if stems and (stems - common_stems or stems).issubset(text_stems)
        }
        # "light blue" does not name "blue" as well.
        if named := [value for value, stems in matches.items() if not any(stems < other for other in matches.values())]:
            named_options[name] = named
    return named_options


def select_variants(variants: Sequence[Variant], options: dict[str, list[str]]) -> list[Variant]:
    """Return the `variants` that have one of the values of each of `options`, or that come in any value of it."""
    return [
        variant
        for variant in variants
        if all(name not in variant.options or variant.options[name] in values for name, values in options.items())
    ]


def _is_same_word(word: str, other_word: str) -> bool:
    if word.isascii() == other_word.isascii():
        stem, other_stem = stem_word(word), stem_word(other_word)
    else:
        stem, other_stem = _get_cyrillic_stem(word), _get_cyrillic_stem(other_word)
    if stem == get_base_stem(other_stem) or other_stem == get_base_stem(stem):
        return True
    # "чайник" names an "электрочайник".
    if stem == other_stem or (len(stem) > _MIN_FUZZY_LENGTH and stem.isalpha() and other_stem.endswith(stem)):
        return True
    if stem[0] != other_stem[0] or not stem.isalpha() or min(len(stem), len(other_stem)) < _MIN_FUZZY_LENGTH:
        return False
    return SequenceMatcher(None, stem, other_stem).ratio() >= _MIN_SIMILARITY


@lru_cache(maxsize=4096)
def _get_cyrillic_stem(word: str) -> str:
    return stem_word(get_alternative_spellings(word)[1]).replace("й", "и").replace("э", "е")
