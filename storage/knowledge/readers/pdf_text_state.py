"""Follows a PDF page's font and spacing, to measure the text that an operator shows."""

from typing import Any, NamedTuple

from pypdf import PageObject
from pypdf.generic._font import Font  # pypdf has no public API for the widths of glyphs

_UNITS_PER_FONT_SIZE = 1000  # of glyph widths and of the numbers in a TJ array


class TextState(NamedTuple):
    font_name: str = ""
    font_size: float = 0.0
    character_spacing: float = 0.0
    word_spacing: float = 0.0
    horizontal_scaling: float = 1.0

    def apply_operation(self, operator: bytes, operands: list[Any]) -> "TextState":
        match operator, operands:
            case b"Tf", [str() as font_name, int() | float() as font_size]:
                return self._replace(font_name=font_name, font_size=font_size)
            case b"Tc", [int() | float() as spacing]:
                return self._replace(character_spacing=spacing)
            case b"Tw", [int() | float() as spacing]:
                return self._replace(word_spacing=spacing)
            case b"Tz", [int() | float() as percentage]:
                return self._replace(horizontal_scaling=percentage / 100)
        return self


class TextMeasurer:
    def __init__(self, page: PageObject) -> None:
        self._page = page
        self._fonts: dict[str, Font | None] = {}

    def measure_width(self, operand: Any, state: TextState) -> float | None:
        """Return the width in text space of the `operand` of Tj or TJ, or None if the font cannot be loaded."""
        if state.font_name not in self._fonts:
            self._fonts[state.font_name] = self._load_font(state.font_name)
        if (font := self._fonts[state.font_name]) is None:
            return None
        width = 0.0
        for element in operand if isinstance(operand, list) else [operand]:
            if isinstance(element, bytes):
                width += font.get_advance(
                    font.decode(element),
                    font_size=state.font_size,
                    character_spacing=state.character_spacing,
                    word_spacing=state.word_spacing,
                )
            elif isinstance(element, int | float):
                width -= element * state.font_size
        return width * state.horizontal_scaling / _UNITS_PER_FONT_SIZE

    def _load_font(self, font_name: str) -> Font | None:
        try:
            return Font.from_font_resource(self._page.get_inherited("/Resources").get_object()["/Font"][font_name])
        except Exception:  # a malformed font raises arbitrary exceptions, and the page's text may still be readable
            return None
