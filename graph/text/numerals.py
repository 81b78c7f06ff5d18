"""Reads the numerals that can be a quantity, in English and Russian."""

from graph.text.tokenizer import tokenize_text

_COUNT_WORDS = {
    1: "a an one single один одна одно одну одной одного",
    2: "two both два две двух оба обе",
    3: "three три трех",
    4: "four четыре четырех",
    5: "five пять пяти",
}
COUNTS = {str(count): count for count in range(1, 100)} | {
    word: count for count, words in _COUNT_WORDS.items() for word in words.split()
}


def list_counts(text: str) -> list[int]:
    """Return the numerals of `text` that may be a quantity or a size. An article is not one."""
    return [COUNTS[word] for word in tokenize_text(text) if word in COUNTS and word not in ("a", "an")]
