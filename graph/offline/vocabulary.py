"""The packaged lexicons and the spelling corrector, each loaded on first use."""

from functools import cache

from graph.offline.lexicon import Lexicon, load_word_lists
from graph.offline.spelling import SpellingCorrector
from graph.text.tokenizer import tokenize_text

EXAMPLE_LANGUAGES = ("en", "ru")


@cache
def get_concept_lexicon() -> Lexicon:
    return Lexicon(load_word_lists("concepts"))


@cache
def get_synonym_lexicon() -> Lexicon:
    return Lexicon(load_word_lists("synonyms"))


@cache
def get_spelling_corrector() -> SpellingCorrector:
    """Return a corrector whose dictionary is the training examples and the concept lexicon."""
    examples = [
        example
        for language in EXAMPLE_LANGUAGES
        for group_examples in load_word_lists(f"examples_{language}").values()
        for example in group_examples
    ]
    lexicon = get_concept_lexicon()
    return SpellingCorrector([*tokenize_text(" ".join(examples)), *lexicon.words], lexicon)
