"""Loads the packaged word lists, and looks up the group of a word or a phrase."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from graph.text.tokenizer import stem_word, tokenize_text

DATA_DIRECTORY = Path(__file__).parent / "data"

_MIN_PREFIX_LENGTH = 3


def load_word_lists(file_stem: str) -> dict[str, list[str]]:
    """Load the named lists of data/`file_stem`.toml, whose entries are separated by newlines or "|"."""
    table = tomllib.loads((DATA_DIRECTORY / f"{file_stem}.toml").read_text(encoding="utf-8"))
    return {key: [entry.strip() for entry in re.split(r"[|\n]", text) if entry.strip()] for key, text in table.items()}


class Lexicon:
    """Maps entries to group names. An entry is an exact word, a `prefix*`, or a phrase in any inflection."""

    def __init__(self, entries_by_group: Mapping[str, Sequence[str]]) -> None:
        self.words: list[str] = []
        self.groups_by_prefix: dict[str, str] = {}
        self._groups_by_word: dict[str, str] = {}
        self._phrases_by_first_stem: dict[str, list[tuple[list[str], str]]] = {}
        for group, entries in entries_by_group.items():
            for entry in entries:
                self._add_entry(entry, group)
        # Both indexes are sorted longest first, so that the longest match takes precedence.
        for phrases in self._phrases_by_first_stem.values():
            phrases.sort(key=lambda phrase: -len(phrase[0]))
        self._prefixes_by_start: dict[str, list[str]] = {}
        for prefix in sorted(self.groups_by_prefix, key=len, reverse=True):
            self._prefixes_by_start.setdefault(prefix[:_MIN_PREFIX_LENGTH], []).append(prefix)

    def find_group(self, word: str) -> str | None:
        """Return the group of the exact entry for `word`, else that of its longest prefix entry, else None."""
        if word in self._groups_by_word:
            return self._groups_by_word[word]
        for prefix in self._prefixes_by_start.get(word[:_MIN_PREFIX_LENGTH], ()):
            if word.startswith(prefix):
                return self.groups_by_prefix[prefix]
        return None

    def tag_words(self, words: Sequence[str]) -> Iterator[tuple[str, str | None]]:
        """Yield each phrase or remaining word of `words` with its group, or with None if it has no group."""
        stems = [stem_word(word) for word in words]
        index = 0
        while index < len(words):
            for phrase_stems, group in self._phrases_by_first_stem.get(stems[index], ()):
                end = index + len(phrase_stems)
                if stems[index:end] == phrase_stems:
                    yield " ".join(words[index:end]), group
                    index = end
                    break
            else:
                yield words[index], self.find_group(words[index])
                index += 1

    def _add_entry(self, entry: str, group: str) -> None:
        words = tokenize_text(entry)
        self.words += words
        if len(words) > 1:
            stems = [stem_word(word) for word in words]
            self._phrases_by_first_stem.setdefault(stems[0], []).append((stems, group))
        elif entry.endswith("*"):
            self.groups_by_prefix[words[0]] = group
        else:
            self._groups_by_word[words[0]] = group
