"""Recognizes a general question by its concepts alone, at a small part of the classifier's time and memory."""

from graph.offline.vocabulary import get_concept_lexicon
from graph.text.tokenizer import tokenize_text

MAX_QUESTION_LENGTH = 600

# Concept names are the groups of data/concepts.toml.
PROCEDURE_CONCEPTS = frozenset({"how", "howlong", "if", "PRICE", "POLICY"})
_QUESTION_CONCEPTS = frozenset({"asks", "doyou", "how", "howlong", "may", "what", "PRICE"})
_REQUEST_CONCEPTS = frozenset(
    {"ADD", "CANCEL", "CHANGE", "MONEY", "REFUND", "UNFIT", "UNWANTED"}  # an action
    | {"ARRIVE", "BOUGHT", "FAULT", "GOT", "LATE", "PROBLEM", "TRACK", "WRONG", "still", "where"}  # an existing order
    | {"ANGER", "BOT", "OFFTOPIC", "PERSON", "TALK", "THREAT"}
)


def is_likely_general_question(text: str) -> bool:
    """Return True if `text` asks something, and mentions no number, action, operator or particular order."""
    if len(text) > MAX_QUESTION_LENGTH or any(map(str.isdigit, text)):
        return False
    concepts = {concept for _, concept in get_concept_lexicon().tag_words(tokenize_text(text))}
    is_about_particular_order = "ORDER" in concepts and ("my" in concepts or concepts.isdisjoint(PROCEDURE_CONCEPTS))
    return (
        bool(concepts & _QUESTION_CONCEPTS) and concepts.isdisjoint(_REQUEST_CONCEPTS) and not is_about_particular_order
    )
