"""Classifies the intent of a message with the logistic regression that `graph.offline.train` produces."""

from collections.abc import Sequence
from functools import cache

from graph.domain.intent import INTENTS, Intent
from graph.offline.features import extract_features
from graph.offline.lexicon import DATA_DIRECTORY
from graph.offline.logistic_regression import LogisticRegression
from graph.offline.preprocessing import preprocess_text
from graph.offline.vocabulary import get_concept_lexicon

# The classes of the model, in order. `graph.offline.heuristics` tells "refund_status" from "refund".
CLASSIFIED_INTENTS = tuple(intent for intent in INTENTS if intent != "refund_status")
WEIGHTS_PATH = DATA_DIRECTORY / "weights.npz"


def classify_text(text: str) -> Intent:
    """Return the intent of `text`. Several messages, one on each line, are classified as a whole."""
    return classify_words(preprocess_text(text))


def classify_words(words: Sequence[str]) -> Intent:
    """Return the intent of `words`, the output of `preprocess_text`."""
    lexicon = get_concept_lexicon()
    if not any(word.isalnum() or word == "?" or lexicon.find_group(word) == "ANGER" for word in words):
        return "smalltalk"  # only emoji or an emoticon such as "))"
    return CLASSIFIED_INTENTS[get_model().predict_probabilities(extract_features(words)).argmax()]


@cache
def get_model() -> LogisticRegression:
    return LogisticRegression.load_weights(WEIGHTS_PATH)
