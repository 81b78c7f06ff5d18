"""Trains the intent classifier. Run `python -m graph.offline.train` after changing examples, concepts or features."""

from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from random import Random

from graph.offline.classifier import CLASSIFIED_INTENTS, WEIGHTS_PATH
from graph.offline.features import UNKNOWN_WORD, extract_features
from graph.offline.lexicon import load_word_lists
from graph.offline.logistic_regression import LogisticRegression
from graph.offline.vocabulary import EXAMPLE_LANGUAGES, get_concept_lexicon
from graph.text.tokenizer import stem_word, tokenize_text

ExampleTable = dict[str, list[list[str]]]  # the tokenized examples of one language, by group

_VARIANTS_PER_EXAMPLE = 6
_MAX_RARE_STEM_COUNT = 4  # a word this rare stands in for the words that the examples lack
_INTENT_BEARING_CONCEPTS = frozenset(
    {"ANGER", "THREAT", "PERSON", "TALK", "REFUND", "RETURN", "EXCHANGE", "CANCEL", "UNWANTED", "CHANGE", "ADD"}
    | {"FAULT", "LATE", "WRONG", "GOT", "ARRIVE", "TRACK", "BOUGHT", "OFFTOPIC"}
)
# A message that combines an intent with an example from one of these groups keeps that intent.
# A group that is listed twice is sampled twice as often.
_SUBORDINATE_GROUPS = {
    "complaint": ("background", "order_problem", "order_problem", "order_status", "refund"),
    "human": ("background", "order_problem", "order_status", "question"),
    "refund": ("background", "order_problem", "order_problem", "order_status"),
    "cancel": ("background", "background", "order_problem", "order_status"),
    "change_order": ("background", "background", "order_status"),
    "order_problem": ("background", "background", "order_status"),
    "order_status": ("background", "background", "order_status"),
    "question": ("question",),
    "smalltalk": ("smalltalk",),
    "other": ("other",),
}


def load_examples() -> list[ExampleTable]:
    """Return one table for each of EXAMPLE_LANGUAGES."""
    tables = (load_word_lists(f"examples_{language}") for language in EXAMPLE_LANGUAGES)
    return [{group: [tokenize_text(text) for text in texts] for group, texts in table.items()} for table in tables]


def compute_training_digest() -> str:
    """Return a hash of the examples' features and groups, which changes when the weights need retraining."""
    groups = [(group, examples) for table in load_examples() for group, examples in table.items()]
    features = [sorted(extract_features(words).items()) for _, examples in groups for words in examples]
    group_sizes = [(group, len(examples)) for group, examples in groups]
    return blake2b(repr((features, group_sizes)).encode(), digest_size=8).hexdigest()


def train_model() -> LogisticRegression:
    random = Random(0)
    samples = [
        (extract_features(words), label)
        for table in load_examples()
        for words, label in _augment_examples(table, random)
    ]
    return LogisticRegression.train_on_samples(samples, compute_training_digest())


def _augment_examples(table: ExampleTable, random: Random) -> Iterator[tuple[list[str], int]]:
    """Yield each example of `table` and random variants of it, each with the index of its intent.

    A variant may gain a second statement, unknown words and courtesies, and may lose its question marks.
    """
    lexicon = get_concept_lexicon()
    stem_counts = Counter(stem_word(word) for examples in table.values() for words in examples for word in words)

    def apply_dropout(word: str) -> str:
        if concept := lexicon.find_group(word):
            probability = 0.4 if concept == "GOODS" else 0
        else:
            probability = 0.4 if stem_counts[stem_word(word)] <= _MAX_RARE_STEM_COUNT else 0.03
        return UNKNOWN_WORD if word.isalpha() and random.random() < probability else word

    for label, intent in enumerate(CLASSIFIED_INTENTS):
        for example in table[intent]:
            yield example, label
            # Unknown words alone are a product name, which is a question. An example of any other intent gets
            # dropout only if it has a concept that preserves its intent.
            concepts = {concept for _, concept in lexicon.tag_words(example)}
            allows_dropout = intent == "question" or bool(concepts & _INTENT_BEARING_CONCEPTS)
            for _ in range(_VARIANTS_PER_EXAMPLE):
                words = example
                if intent in _SUBORDINATE_GROUPS and random.random() < 0.3:
                    extra_words = random.choice(table[random.choice(_SUBORDINATE_GROUPS[intent])])
                    words = extra_words + words if random.random() < 0.75 else words + extra_words
                if allows_dropout:
                    words = [apply_dropout(word) for word in words]
                if random.random() < 0.25:
                    words = random.choice(table["opening"]) + words
                if random.random() < 0.15:
                    words = words + random.choice(table["closing"])
                yield [word for word in words if word != "?" or random.random() < 0.4] or words, label


if __name__ == "__main__":
    train_model().save_weights(WEIGHTS_PATH)
