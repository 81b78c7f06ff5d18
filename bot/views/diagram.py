"""Draws the graph as one column of boxes, which fits a phone's width at full size.

A box lists its node's conditions, and an arrow leaves from each. Arrows run in lanes beside the column, forward ones on
the right and loops on the left, so that none crosses a label.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.core.i18n import Translator
from bot.views.svg import IMAGE_WIDTH, render_rectangle, render_svg, render_text
from graph.diagram import DiagramNode, list_diagram_nodes

# In SVG units.
BOX_LEFT, BOX_RIGHT = 22, IMAGE_WIDTH - 38
PADDING = 7
HEADER_HEIGHT = 24
ROW_HEIGHT = 15
BOX_GAP = 11
LANE_WIDTH = 7
NAME_COLUMN_WIDTH = 62
TITLE_SIZE, LABEL_SIZE = 12, 11

BOX_COLOR, PAUSING_COLOR, FINAL_COLOR = "#e9eef5", "#ffe3b0", "#c9eedd"
NAME_COLOR, CONDITION_COLOR, FIXED_EDGE_COLOR = "#56616e", "#1d5fb8", "#56616e"


class _Arrow(NamedTuple):
    source_index: int
    target_index: int
    start_y: float
    is_conditional: bool

    @property
    def is_loop(self) -> bool:
        return self.target_index <= self.source_index


def render_diagram(translator: Translator, visit_counts: Mapping[str, int] | None = None) -> str:
    """Return the diagram as SVG. With `visit_counts`, each node shows its count."""
    nodes = list_diagram_nodes()
    indexes = {node.name: index for index, node in enumerate(nodes)}
    elements = [render_text(BOX_LEFT, 18, translator("graph.start"), size=TITLE_SIZE, weight="bold")]
    if visit_counts is not None:
        elements.append(_render_label(BOX_RIGHT, 18, translator("graph.counts"), NAME_COLOR, anchor="end"))
    y = 24 + BOX_GAP
    elements.append(_render_step_arrow(y))
    box_tops, arrows = [], []
    for index, node in enumerate(nodes):
        box_tops.append(y)
        row_count = 2 * len(node.branches) + len(node.conditional_targets)
        height = HEADER_HEIGHT + row_count * ROW_HEIGHT
        elements += _render_box(translator, node, y, height, visit_counts)
        for row, target in enumerate(node.conditional_targets, start=2 * len(node.branches)):
            row_y = _get_row_baseline(y, row)
            label = translator(f"graph.edge.{node.name}.{target}")
            elements += [
                _render_label(BOX_LEFT + PADDING, row_y, label, CONDITION_COLOR),
                _render_label(BOX_RIGHT - PADDING, row_y, f"→ {target}", CONDITION_COLOR, anchor="end"),
            ]
            arrows.append(_Arrow(index, indexes[target], row_y - 4, is_conditional=True))
        y += height
        for target in node.fixed_targets:
            if indexes[target] == index + 1:
                elements.append(_render_step_arrow(y + BOX_GAP))
            else:
                arrows.append(_Arrow(index, indexes[target], y - 6, is_conditional=False))
        y += BOX_GAP
    elements += [*_render_lane_arrows(arrows, box_tops), *_render_legend(translator, y)]
    return render_svg(elements, y + 2 * ROW_HEIGHT + PADDING)


def _render_box(
    translator: Translator, node: DiagramNode, top: int, height: int, visit_counts: Mapping[str, int] | None
) -> list[str]:
    def render_heading(name: str, y: float, weight: str) -> list[str]:
        title_x = BOX_LEFT + PADDING + NAME_COLUMN_WIDTH
        heading = [
            _render_label(BOX_LEFT + PADDING, y, name, NAME_COLOR),
            render_text(title_x, y, translator(f"graph.node.{name}"), size=TITLE_SIZE, weight=weight),
        ]
        if visit_counts is not None:
            count = translator.format_number(visit_counts.get(name, 0))
            heading.append(render_text(BOX_RIGHT - PADDING, y, count, size=TITLE_SIZE, weight=weight, anchor="end"))
        return heading

    color = PAUSING_COLOR if node.is_pausing else FINAL_COLOR if node.is_final else BOX_COLOR
    elements = [render_rectangle(BOX_LEFT, top, BOX_RIGHT - BOX_LEFT, height, color, radius=5)]
    elements += render_heading(node.name, top + 16, "bold")
    if node.is_pausing:  # the color alone would not reach color-blind readers
        elements += _render_pause_sign(BOX_RIGHT - 68, top + 7)
    for index, branch in enumerate(node.branches):
        elements += render_heading(branch, _get_row_baseline(top, 2 * index), "normal")
        label_x, label = BOX_LEFT + PADDING + NAME_COLUMN_WIDTH, translator(f"graph.edge.{node.name}.{branch}")
        elements.append(_render_label(label_x, _get_row_baseline(top, 2 * index + 1) - 1, label, CONDITION_COLOR))
    return elements


def _render_lane_arrows(arrows: Sequence[_Arrow], box_tops: Sequence[int]) -> list[str]:
    """Draw `arrows`. Those with one target share a lane, and shorter spans get the lanes nearer to the boxes."""
    spans: dict[tuple[bool, int], list[float]] = {}
    for arrow in arrows:
        end_y: float = box_tops[arrow.target_index] + 8
        spans.setdefault((arrow.is_loop, arrow.target_index), [end_y]).append(arrow.start_y)
    lanes: dict[tuple[bool, int], int] = {}
    for key, span in sorted(spans.items(), key=lambda item: max(item[1]) - min(item[1])):
        occupied_lanes = [
            lane
            for other, lane in lanes.items()
            if other[0] == key[0] and min(spans[other]) <= max(span) and min(span) <= max(spans[other])
        ]
        lanes[key] = max(occupied_lanes, default=0) + 1

    elements = []
    for arrow in arrows:
        key = (arrow.is_loop, arrow.target_index)
        edge_x, direction = (BOX_LEFT, -1) if arrow.is_loop else (BOX_RIGHT, 1)
        lane_x, end_y = edge_x + direction * (4 + lanes[key] * LANE_WIDTH), spans[key][0]
        color = CONDITION_COLOR if arrow.is_conditional else FIXED_EDGE_COLOR
        elements += [
            _render_line(f"M{edge_x} {arrow.start_y}H{lane_x}V{end_y}H{edge_x + direction * 5}", color),
            f'<path d="M{edge_x} {end_y}l{direction * 6} -3.5v7z" fill="{color}"/>',
        ]
    return elements


def _render_legend(translator: Translator, top: int) -> list[str]:
    return [
        render_rectangle(BOX_LEFT, top - 1, 18, 13, PAUSING_COLOR, radius=3),
        *_render_pause_sign(BOX_LEFT + 5, top + 0.5),
        _render_label(BOX_LEFT + 24, top + 10, translator("graph.legend.pause"), NAME_COLOR),
        _render_line(f"M{BOX_LEFT} {top + ROW_HEIGHT + 6}h18", CONDITION_COLOR),
        _render_label(BOX_LEFT + 24, top + ROW_HEIGHT + 10, translator("graph.legend.condition"), NAME_COLOR),
    ]


def _render_step_arrow(end_y: float) -> str:
    """Draw the arrow that enters the box at `end_y` from directly above."""
    x = BOX_LEFT + 28
    head = f'<path d="M{x} {end_y}l-3.5 -6h7z" fill="{FIXED_EDGE_COLOR}"/>'
    return _render_line(f"M{x} {end_y - BOX_GAP}v{BOX_GAP - 5}", FIXED_EDGE_COLOR) + head


def _render_pause_sign(x: float, y: float) -> list[str]:
    return [render_rectangle(x + offset, y, 3, 10, "#9a5b00") for offset in (0, 5)]


def _render_line(path: str, color: str) -> str:
    return f'<path d="{path}" fill="none" stroke="{color}" stroke-width="1.3" stroke-linejoin="round"/>'


def _render_label(x: float, y: float, text: str, color: str, *, anchor: str = "start") -> str:
    return render_text(x, y, text, size=LABEL_SIZE, anchor=anchor, color=color)


def _get_row_baseline(box_top: int, row: int) -> int:
    return box_top + HEADER_HEIGHT + row * ROW_HEIGHT + 8
