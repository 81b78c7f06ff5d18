"""Maps a word to its search terms: its stem, its character n-grams and its English and Russian synonym groups."""

from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from graph.text.diminutives import get_base_stem
from graph.text.tokenizer import stem_word, tokenize_text
from graph.text.transliteration import get_alternative_spellings

# The first character of a term gives its type. An n-gram has no prefix.
STEM_PREFIX = "="
SYNONYM_PREFIX = "~"
MAX_WORD_LENGTH = 30

_STOP_WORD_TEXT = """
a an the i me my we our you your it its this that these those there im ive id is are am was were be been do does did
have has had can could would should will to of in on at for with and or but so just please hi hello thanks thank
я мне меня мой моя мое мои моего моей моем мою моих мы нам нас наш вы вас вам ваш ваша ваше ваши вашего вашей вашем
он она оно они его ее их ему ей им это этот эта эти этого этой этом то тот в во на с со к ко у о об по из за от для
и а но или же ли бы ну вот так там тут что чтобы чтоб если был была было были быть будет есть просто очень уже еще
только хочу хотел хотела хотелось прошу здравствуйте привет приветствую добрый доброе доброго пожалуйста подскажите
скажите спасибо заранее уважаемые уважаемая уважением
"""
_STOP_WORDS = frozenset(_STOP_WORD_TEXT.split())
_GREETINGS = {"добрый", "доброе", "доброго", "good"}
_TIMES_OF_DAY = {"день", "дня", "вечер", "утро", "времени", "morning", "afternoon", "evening", "day"}


class WordTerms(NamedTuple):
    stem: str
    ngrams: tuple[str, ...] = ()  # of three and four characters; they match despite prefixes, suffixes and typos
    synonym_groups: tuple[str, ...] = ()  # one term per line of thesaurus.txt that contains the word

    @property
    def base_stem(self) -> str:
        """The stem term of the base noun, if the word is a diminutive."""
        return STEM_PREFIX + get_base_stem(self.stem.removeprefix(STEM_PREFIX))

    @property
    def all_terms(self) -> tuple[str, ...]:
        return (self.stem, *self.ngrams, *self.synonym_groups)


def extract_words(text: str) -> list[str]:
    """Return the searchable words of `text`. The time of day in a greeting such as "good morning" is dropped."""
    words = tokenize_text(text)
    return [
        word[:MAX_WORD_LENGTH]
        for previous_word, word in zip(["", *words], words, strict=False)
        if word.isalnum() and not (word in _TIMES_OF_DAY and previous_word in _GREETINGS)
    ]


def is_stop_word(word: str) -> bool:
    return word in _STOP_WORDS


@lru_cache(maxsize=256)  # one message is searched for in several indexes
def get_word_terms(word: str) -> WordTerms:
    """Return the search terms of `word`. A stop word or a number has only its stem."""
    stem = stem_word(word)
    if is_stop_word(word) or word.isdigit():
        return WordTerms(STEM_PREFIX + stem)
    # N-grams are transliterated to Cyrillic, because a name may be written in either script: "Avito" and "Авито".
    padded_stem = f" {stem_word(get_alternative_spellings(stem)[1]) if word.isascii() else stem} "
    ngrams = tuple(padded_stem[start : start + size] for size in (3, 4) for start in range(len(padded_stem) - size + 1))
    thesaurus = _load_thesaurus()
    keys = (stem, *(f"{word[:length]}*" for length in range(3, len(word) + 1)))
    synonym_groups = {group: None for key in keys for group in thesaurus.get(key, ())}
    return WordTerms(STEM_PREFIX + stem, ngrams, tuple(synonym_groups))


def count_shared_words(query: str, text: str) -> int:
    """Count the distinct words of `query`, other than stop words, whose stem or synonym occurs in `text`."""
    text_terms = frozenset[str]().union(*_list_term_sets(text))
    return sum(not text_terms.isdisjoint(term_set) for term_set in _list_term_sets(query))


def has_most_words(query: str, text: str) -> bool:
    """Return True if `text` has over half of the words that `count_shared_words` counts in `query`."""
    return 2 * count_shared_words(query, text) > len(_list_term_sets(query))


def _list_term_sets(text: str) -> set[frozenset[str]]:
    all_terms = (get_word_terms(word) for word in extract_words(text) if not is_stop_word(word))
    return {frozenset((terms.stem, *terms.synonym_groups)) for terms in all_terms}


@cache
def _load_thesaurus() -> dict[str, tuple[str, ...]]:
    """Return the synonym group terms by stem or `prefix*` key."""
    groups_by_key: dict[str, tuple[str, ...]] = {}
    for line_index, line in enumerate((files("storage.search") / "thesaurus.txt").read_text("utf-8").splitlines()):
        group = f"{SYNONYM_PREFIX}{line_index}"
        for entry in line.partition("#")[0].split():
            key = entry if entry.endswith("*") else stem_word(entry)
            groups_by_key[key] = (*groups_by_key.get(key, ()), group)
    return groups_by_key
