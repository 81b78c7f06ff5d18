"""Corrects a misspelled word to the nearest known word."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from graph.offline.lexicon import Lexicon
from graph.text.tokenizer import stem_word

_MIN_WORD_LENGTH = 4  # nearly every shorter word is one edit away from another word
_MAX_WORD_LENGTH = 24
_MIN_PHONETIC_MATCH_LENGTH = 6
# Below these lengths, `is_distinctive_typo` would confuse real words: "power" and "powder", "speaker" and "sneaker".
_MIN_DISTINCTIVE_LENGTH = 5
_MIN_DISTINCTIVE_INDEL_LENGTH = 6
_MIN_DISTINCTIVE_SUBSTITUTION_LENGTH = 8
_MIN_CORPUS_COUNT = 3  # a rarer word is a correction target only if it is in the lexicon
# Merges the letters that phonetic misspellings confuse.
_PHONETIC_TABLE = str.maketrans("оеяыэйзщeiouysz", "аииииисшaaaaacc", "ьъ")
_DOUBLED_LETTER = re.compile(r"(.)\1")


class SpellingCorrector:
    """Corrects a single-letter typo, a phonetic misspelling or a missing space."""

    def __init__(self, corpus: Sequence[str], lexicon: Lexicon) -> None:
        """Index `corpus`, the words of running text; word pairs that recur in it are used to restore spaces."""
        self._word_counts = Counter(word for word in corpus if word.isalpha())
        self._stems = {stem_word(word) for word in self._word_counts}
        self._lexicon = lexicon
        self._pairs_by_concatenation = {
            "".join(pair): pair for pair, count in Counter(pairwise(corpus)).items() if count > 1
        }
        # Symmetric deletion: two words are one edit apart if deleting at most one letter from each makes them equal.
        self._words_by_deletion: dict[str, str] = {}
        self._words_by_phonetic_key: dict[str, str] = {}
        for word, count in self._word_counts.most_common():
            if len(word) >= _MIN_WORD_LENGTH and (count >= _MIN_CORPUS_COUNT or lexicon.find_group(word)):
                self._words_by_phonetic_key.setdefault(_get_phonetic_key(word), word)
                for deletion in _list_deletions(word):
                    self._words_by_deletion.setdefault(deletion, word)

    def is_in_corpus(self, word: str) -> bool:
        return word in self._word_counts

    def is_known_word(self, word: str) -> bool:
        """Return True if the stem of `word` is in the corpus, or `word` is in the lexicon."""
        return stem_word(word) in self._stems or self._lexicon.find_group(word) is not None

    def correct_words(self, words: Iterable[str]) -> list[str]:
        return [corrected_word for word in words for corrected_word in self._correct_word(word)]

    def _correct_word(self, word: str) -> tuple[str, ...]:
        """Return the correction of `word`: two words if a space was missing, and `word` itself if there is none."""
        is_correctable = _MIN_WORD_LENGTH <= len(word) <= _MAX_WORD_LENGTH and word.isalpha()
        if not is_correctable or word in self._word_counts or self.is_known_word(word):
            return (word,)
        if word in self._pairs_by_concatenation:
            return self._pairs_by_concatenation[word]
        phonetic_key = _get_phonetic_key(word)
        allows_phonetic_match = len(word) >= _MIN_PHONETIC_MATCH_LENGTH or not word.isascii()
        if allows_phonetic_match and phonetic_key in self._words_by_phonetic_key:
            return (self._words_by_phonetic_key[phonetic_key],)
        return (self._find_typo_correction(word) or self._find_phonetic_prefix(phonetic_key) or word,)

    def _find_typo_correction(self, word: str) -> str | None:
        """Return the most frequent word of which `word` is a likely typo."""
        neighbors = filter(None, map(self._words_by_deletion.get, _list_deletions(word)))
        candidates = [neighbor for neighbor in neighbors if _is_likely_typo(word, neighbor)]
        return max(candidates, key=self._word_counts.__getitem__, default=None)

    def _find_phonetic_prefix(self, phonetic_key: str) -> str | None:
        """Return the longest prefix entry of the lexicon that sounds like the start of `phonetic_key`."""
        for length in range(len(phonetic_key) - 1, _MIN_PHONETIC_MATCH_LENGTH - 1, -1):
            prefix = self._words_by_phonetic_key.get(phonetic_key[:length])
            if prefix in self._lexicon.groups_by_prefix:
                return prefix
        return None


def is_distinctive_typo(typed_word: str, word: str) -> bool:
    """Return True if `typed_word` is a typo of `word`, in any inflection, of a kind that rarely gives another word."""
    if typed_word[0] != word[0] or min(len(typed_word), len(word)) < _MIN_DISTINCTIVE_LENGTH:
        return False
    typed_stem, stem = stem_word(typed_word), stem_word(word)
    stem_length = min(len(typed_stem), len(stem))
    # Unstressed Russian vowels are commonly confused. An English vowel tells words apart: "batter" and "butter".
    is_phonetic = not word.isascii() and _get_phonetic_key(typed_stem) == _get_phonetic_key(stem)
    if is_phonetic and stem_length >= _MIN_PHONETIC_MATCH_LENGTH:
        return True
    if stem_length >= _MIN_DISTINCTIVE_SUBSTITUTION_LENGTH and len(typed_stem) == len(stem):
        return _is_likely_typo(typed_stem, stem)
    return _is_indel_or_transposition(typed_word, word) or (
        stem_length >= _MIN_DISTINCTIVE_LENGTH and _is_indel_or_transposition(typed_stem, stem)
    )


def _is_indel_or_transposition(typed_word: str, word: str) -> bool:
    """Return True if `typed_word` is `word` with a letter omitted or added, or two adjacent letters swapped.

    In a short word, only an omitted or added doubling counts.
    """
    if len(typed_word) != len(word):
        shorter_word, longer_word = sorted((typed_word, word), key=len)
        is_doubling = _DOUBLED_LETTER.sub(r"\1", typed_word) == _DOUBLED_LETTER.sub(r"\1", word)
        is_distinctive = is_doubling or len(shorter_word) >= _MIN_DISTINCTIVE_INDEL_LENGTH
        return is_distinctive and shorter_word in _list_deletions(longer_word)
    return any(
        typed_word == word[:index] + word[index + 1] + word[index] + word[index + 2 :] for index in range(len(word) - 1)
    )


def _get_phonetic_key(word: str) -> str:
    return _DOUBLED_LETTER.sub(lambda match: match[1], word).translate(_PHONETIC_TABLE)


def _list_deletions(word: str) -> list[str]:
    """Return `word` and each variant of it with one letter deleted."""
    return [word, *[word[:index] + word[index + 1 :] for index in range(len(word))]]


def _is_likely_typo(typed_word: str, candidate: str) -> bool:
    """Return True if `typed_word` is a transposition, insertion, deletion or substitution typo of `candidate`."""
    if sorted(typed_word) == sorted(candidate):
        return True
    has_same_initial = typed_word[0] == candidate[0]
    if len(typed_word) != len(candidate):
        return has_same_initial or len(typed_word) > 5
    # In a short word, a substitution is more often a different word than a typo: "card" and "cart".
    substitution_count = sum(typed != expected for typed, expected in zip(typed_word, candidate, strict=True))
    return substitution_count == 1 and len(typed_word) >= (5 if has_same_initial else 6)
