"""Extracts the classifier's features: words, and the concepts that both languages share.

The feature names are stored in data/weights.npz. After changing one, run `python -m graph.offline.train`.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from graph.offline.vocabulary import get_concept_lexicon, get_spelling_corrector
from graph.text.tokenizer import stem_word

UNKNOWN_WORD = "§"  # replaces an out-of-vocabulary word, which in a shop's chat is usually a product name

_NO_CONCEPT = "_"
_MAX_PAIR_DISTANCE = 6  # concepts that are further apart are treated as unrelated
_KEYBOARD_MASH = re.compile(
    r"[^aeiouyаеиоуыэюяьъ]{6}|^[^aeiouyаеиоуыэюя]{5}|(..+)\1\1|(...+)\2|qwer|asdf|sdfg|dfgh|hjk|zxc|йцу|фыв|ыва[пф]|олдж|ячс"
)


def extract_features(words: Sequence[str]) -> dict[str, float]:
    """Return the value of each feature of `words`.

    Concept features have the largest values, because they generalize an example to its synonyms and to the other
    language. An uppercase concept is a topic, and a lowercase one is grammatical.
    """
    tokens = [_normalize_token(word) for word in words]
    stems = [stem_word(token) for token in tokens]
    tags = [
        concept or (UNKNOWN_WORD if token == UNKNOWN_WORD else _NO_CONCEPT)
        for token, concept in get_concept_lexicon().tag_words(tokens)
    ]
    concepts = [tag for tag in tags if tag not in (_NO_CONCEPT, UNKNOWN_WORD)]

    features = {f"={token}": 0.25 for token in tokens}
    features |= dict.fromkeys(stems, 0.5)
    features |= {f"{left} {right}": 0.4 for left, right in pairwise(["^", *stems, "$"])}
    features |= {f"{left}>{right}": 0.5 for left, right in pairwise(["^", *tags, "$"])}
    for index, right in enumerate(concepts):
        for left in concepts[max(0, index - _MAX_PAIR_DISTANCE) : index]:
            if left.isupper() or right.isupper():
                features[f"{left}+{right}" if left < right else f"{right}+{left}"] = 0.5
    features |= {f"@{tag}": 1.5 if tag.isupper() else 0.7 for tag in set(tags)}
    topics = sorted({concept for concept in concepts if concept.isupper()})
    features["#" + " ".join(topics)] = 1.0
    return features


def _normalize_token(word: str) -> str:
    """Replace a number, a keyboard mash or an unknown `word` with the placeholder of its class."""
    if word.isdigit():
        return "000" if len(word) > 2 else "0"
    if word == UNKNOWN_WORD or not word.isalpha() or get_spelling_corrector().is_known_word(word):
        return word
    return "qwerty" if _KEYBOARD_MASH.search(word[:12]) else UNKNOWN_WORD
