"""Removes struck text from a PDF page. PDF has no such style, so it is a line that is drawn across a run of text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from math import hypot
from operator import attrgetter
from typing import Any, NamedTuple

from pypdf import PageObject, mult
from pypdf.generic import ArrayObject, ByteStringObject, ContentStream, NameObject

from storage.knowledge.readers.pdf_text_state import TextMeasurer, TextState

_MAX_LINE_THICKNESS = 2.5  # points
# These are fractions of the font size.
_MIN_LINE_HEIGHT, _MAX_LINE_HEIGHT = 0.15, 0.5  # above the baseline; an underline is below it
_ALIGNMENT_TOLERANCE = 0.1
_MAX_OVERHANG = 0.5  # of a struck run past the end of its line, such as a trailing space
_MAX_FONT_SIZE = 100  # points; it bounds the search for the runs under a line
_PAINT_OPERATORS = frozenset({b"S", b"s", b"f", b"F", b"f*", b"B", b"B*", b"b", b"b*"})

_Point = tuple[float, float]


class _Run(NamedTuple):
    """The text of one operator, whose position on the page is the start of its baseline."""

    x: float
    y: float
    font_size: float
    operands: list[Any]
    width: float = 0.0  # measured only in a sequence of several runs


class _TextOperation(NamedTuple):
    operands: list[Any]
    state: TextState
    matrix: list[float]  # from text space to the page, at the start of its sequence


class _HorizontalLine(NamedTuple):
    left: float
    right: float
    y: float


class StrikethroughRemover:
    """Collects a page's runs and lines as the `visitor_operand_before` of its `extract_text`."""

    def __init__(self, page: PageObject) -> None:
        # The page keeps this parsed content, so that a later extraction sees the changes to its operands.
        self._content = ContentStream(page.get_contents(), page.pdf, "bytes")
        page[NameObject("/Contents")] = self._content
        self._page_operand_ids = {id(operands) for operands, _ in self._content.operations}
        self._measurer = TextMeasurer(page)
        self._states = [TextState()]  # the graphics state stack
        self._subpaths: list[list[_Point]] = []
        # In a sequence, only the first operation has a position. Each of the others starts where the previous one ends.
        self._sequences: list[list[_TextOperation]] = [[]]
        self._lines: list[_HorizontalLine] = []

    def visit_operation(
        self, operator: bytes, operands: list[Any], page_matrix: list[float], text_matrix: list[float]
    ) -> None:
        if id(operands) not in self._page_operand_ids:  # in a form XObject, whose coordinates are its own
            return
        match operator, operands:
            case b"q", _:
                self._states.append(self._states[-1])
            case b"Q", _ if len(self._states) > 1:
                self._states.pop()
            case b"Tf" | b"Tc" | b"Tw" | b"Tz", _:
                self._states[-1] = self._states[-1].apply_operation(operator, operands)
            case b"BT" | b"Td" | b"TD" | b"Tm" | b"T*" | b"'" | b'"', _:
                self._sequences.append([])
            case b"Tj" | b"TJ", [_]:
                self._sequences[-1].append(_TextOperation(operands, self._states[-1], mult(text_matrix, page_matrix)))
            case b"n", _:
                self._subpaths = []
            case _ if operator in _PAINT_OPERATORS:
                self._lines += filter(None, map(_get_horizontal_line, self._subpaths))
                self._subpaths = []
            case b"m" | b"l" | b"c" | b"re", _ if all(isinstance(operand, int | float) for operand in operands):
                self._add_path_points(operator, operands, page_matrix)

    def remove_struck_text(self) -> bool:
        """Empty the runs under each line that starts where one of them does. Return True if there were any."""
        if not self._lines:
            return False
        runs = sorted((run for sequence in self._sequences for run in self._locate_runs(sequence)), key=attrgetter("y"))
        struck_runs = [run for line in self._lines for run in _find_struck_runs(line, runs)]
        for run in struck_runs:
            run.operands[0] = ArrayObject() if isinstance(run.operands[0], ArrayObject) else ByteStringObject()
        return bool(struck_runs)

    def _locate_runs(self, sequence: list[_TextOperation]) -> Iterator[_Run]:
        """Yield a run for each operation of `sequence`, up to the first one that cannot be measured."""
        offset = 0.0
        for operands, state, (a, b, c, d, x, y) in sequence:
            width = self._measurer.measure_width(operands[0], state) if len(sequence) > 1 else 0.0
            if width is None:
                return
            yield _Run(x + a * offset, y + b * offset, state.font_size * hypot(c, d), operands, a * width)
            offset += width

    def _add_path_points(self, operator: bytes, numbers: list[float], matrix: list[float]) -> None:
        points = list(zip(numbers[::2], numbers[1::2], strict=False))
        if operator == b"re" and len(points) == 2:
            (x, y), (width, height) = points
            points = [(x, y), (x + width, y + height)]
        if operator in (b"m", b"re") or not self._subpaths:
            self._subpaths.append([])
        a, b, c, d, e, f = matrix
        self._subpaths[-1] += [(a * x + c * y + e, b * x + d * y + f) for x, y in points]


def _get_horizontal_line(points: list[_Point]) -> _HorizontalLine | None:
    """Return the line that `points` outline, or None if their bounding box is not thin and wide."""
    if not points:
        return None
    xs, ys = zip(*points, strict=True)
    height = max(ys) - min(ys)
    is_line = height <= _MAX_LINE_THICKNESS and max(xs) - min(xs) > 2 * height
    return _HorizontalLine(min(xs), max(xs), min(ys) + height / 2) if is_line else None


def _find_struck_runs(line: _HorizontalLine, runs: list[_Run]) -> list[_Run]:
    """Return those of `runs`, which are sorted by `y`, that `line` strikes."""
    start = bisect_left(runs, line.y - _MAX_LINE_HEIGHT * _MAX_FONT_SIZE, key=attrgetter("y"))
    crossed_runs = [
        run
        for run in runs[start : bisect_right(runs, line.y, key=attrgetter("y"))]
        if _MIN_LINE_HEIGHT * run.font_size < line.y - run.y < _MAX_LINE_HEIGHT * run.font_size
        and line.left <= run.x + _ALIGNMENT_TOLERANCE * run.font_size < line.right
        and run.x + run.width < line.right + _MAX_OVERHANG * run.font_size
    ]
    # A table's border or a rule can pass behind text, but does not start with it.
    is_aligned = any(abs(run.x - line.left) <= _ALIGNMENT_TOLERANCE * run.font_size for run in crossed_runs)
    return crossed_runs if is_aligned else []
