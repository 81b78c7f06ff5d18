"""SVG primitives for images that are sized for a phone screen."""

from collections.abc import Iterable
from xml.sax.saxutils import escape

IMAGE_WIDTH = 360  # in SVG units, which are about CSS pixels on a phone
PIXELS_PER_UNIT = 3
TEXT_COLOR = "#1f2933"


def render_svg(elements: Iterable[str], height: float) -> str:
    size = f'width="{IMAGE_WIDTH}" height="{height}" viewBox="0 0 {IMAGE_WIDTH} {height}"'
    background = render_rectangle(0, 0, IMAGE_WIDTH, height, "#ffffff")
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{background}{"".join(elements)}</svg>'


def convert_to_png(svg: str) -> bytes:
    """Rasterize `svg` locally. This call blocks."""
    import mermaidx

    return bytes(mermaidx.svg_to_png(svg, width=IMAGE_WIDTH * PIXELS_PER_UNIT, background="#ffffff"))


def render_rectangle(x: float, y: float, width: float, height: float, color: str, *, radius: float = 0) -> str:
    return f'<rect x="{x:.2f}" y="{y}" width="{width:.2f}" height="{height}" rx="{radius}" fill="{color}"/>'


def render_text(
    x: float,
    y: float,
    text: str,
    *,
    size: int = 13,
    weight: str = "normal",
    anchor: str = "start",
    color: str = TEXT_COLOR,
) -> str:
    font = f'font-family="DejaVu Sans, Verdana, sans-serif" font-size="{size}" font-weight="{weight}"'
    return f'<text x="{x}" y="{y}" {font} text-anchor="{anchor}" fill="{color}">{escape(text)}</text>'
