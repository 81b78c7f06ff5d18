"""Tracks the headings of a price list, and the extent of its hidden sections."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from storage.catalog.values import is_hidden_section
from storage.file_readers import Row

_HEADING_NUMBER = re.compile(r"(\d{1,3}(?:\.\d{1,3})*)[.)]?\s+")
_UNNUMBERED = 1000  # the `number_length` of a heading without a number, which is deeper than any numbered one


class AmbiguousSectionError(Exception):
    """The headings do not show whether a row is in a hidden section. The message has the row number, but no path."""


class _Level(NamedTuple):
    """The nesting level of a heading. A greater tuple is deeper."""

    column_index: int
    number_length: int  # 1 for `2.` and 2 for `2.1`


@dataclass
class _HiddenSection:
    title: str
    level: _Level
    has_products: bool = False
    has_subheadings: bool = False
    is_end_ambiguous: bool = False  # the latest heading may be either a sub-heading or the next section's


class SectionTracker:
    """A hidden section ends at the next heading that is not its sub-heading.

    Numbers or columns show the levels. Without them, a sub-heading is one that repeats a published section's title.
    """

    def __init__(self) -> None:
        self.title = ""
        self._hidden_section: _HiddenSection | None = None
        self._heading_columns: set[int] = set()
        self._published_titles: set[str] = set()

    def enter_section(self, row: Row) -> None:
        """Start the section whose heading is the only filled cell of `row`."""
        self.title = max(row)
        number = _HEADING_NUMBER.match(self.title)
        level = _Level(row.index(self.title), number[1].count(".") + 1 if number else _UNNUMBERED)
        self._heading_columns.add(level.column_index)
        is_hidden_title = is_hidden_section(self.title[number.end() if number else 0 :])
        if section := self._hidden_section:
            if section.level.number_length != _UNNUMBERED:
                is_subheading = level > section.level
            elif len(self._heading_columns) > 1:
                is_subheading = level.column_index > section.level.column_index
            else:
                is_repeated = self.title.casefold() in self._published_titles
                may_have_subheadings = section.has_subheadings or not section.has_products
                section.is_end_ambiguous = may_have_subheadings and not is_repeated
                is_subheading = not is_hidden_title and (is_repeated or may_have_subheadings)
            if is_subheading:
                section.has_subheadings = True
                return
        self._hidden_section = _HiddenSection(self.title, level) if is_hidden_title else None
        self._published_titles.add(self.title.casefold())

    def register_product(self, row_number: int) -> bool:
        """Add the product at `row_number` to the current section, and return True if that section is published."""
        if (section := self._hidden_section) is None:
            return True
        if section.is_end_ambiguous:
            raise AmbiguousSectionError(
                f"row {row_number}: “{self.title[:80]}” may or may not be part of “{section.title}”. "
                f"Number the headings, or move “{section.title}” to its own sheet."
            )
        section.has_products = True
        return False
