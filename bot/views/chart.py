"""Renders a stacked bar chart, sized for a phone screen."""

from collections.abc import Mapping, Sequence

from bot.views.svg import IMAGE_WIDTH, convert_to_png, render_rectangle, render_svg, render_text

# In SVG units.
MARGIN = 16
LEGEND_ROW_HEIGHT = 20
BAR_ROW_HEIGHT = 42
BAR_HEIGHT = 14
SERIES_COLORS = ("#1b9e77", "#b4bcc6", "#e8871e")  # they also differ in lightness, for color-blind readers


def render_bar_chart(title: str, series_labels: Sequence[str], bars: Mapping[str, Sequence[int]]) -> bytes:
    """Return the chart as a PNG. This call blocks.

    `bars` maps each bar's label to its counts, one for each of `series_labels`.
    """
    elements = [render_text(MARGIN, 30, title, size=16, weight="bold")]
    y = 44
    for series_index, (label, color) in enumerate(zip(series_labels, SERIES_COLORS, strict=True)):
        series_total = sum(counts[series_index] for counts in bars.values())
        elements += [
            render_rectangle(MARGIN, y, 12, 12, color),
            render_text(MARGIN + 18, y + 11, label),
            _render_total(y + 11, series_total),
        ]
        y += LEGEND_ROW_HEIGHT

    y += 24
    width_per_count = (IMAGE_WIDTH - 2 * MARGIN) / max(map(sum, bars.values()))
    for label, counts in bars.items():
        elements += [render_text(MARGIN, y, label), _render_total(y, sum(counts))]
        x = float(MARGIN)
        for count, color in zip(counts, SERIES_COLORS, strict=True):
            elements.append(render_rectangle(x, y + 6, count * width_per_count, BAR_HEIGHT, color))
            x += count * width_per_count
        y += BAR_ROW_HEIGHT

    return convert_to_png(render_svg(elements, y - 6))


def _render_total(y: float, total: int) -> str:
    return render_text(IMAGE_WIDTH - MARGIN, y, str(total), weight="bold", anchor="end")
