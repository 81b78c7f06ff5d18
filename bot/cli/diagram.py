"""The `deskhand graph` command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from graph.errors import SetupError


def write_diagram(
    output_path: Annotated[Path, typer.Option("--output", "-o", help=".png, .svg or .mmd")] = Path("graph.png"),
    language: Annotated[Literal["en", "ru"], typer.Option(help="The language of the labels.")] = "en",
) -> None:
    """Draw the diagram of the bot's graph."""
    file_format = output_path.suffix.lower().removeprefix(".")
    if file_format not in ("png", "svg", "mmd"):
        raise SetupError(f"{output_path}: the name must end in .png, .svg or .mmd.")
    try:
        output_path.write_bytes(_render_file(file_format, language))
    except OSError as error:
        raise SetupError(f"{output_path} cannot be written: {error.strerror}.") from None
    typer.echo(output_path)


def _render_file(file_format: str, language: str) -> bytes:
    from bot.core.i18n import get_translator
    from bot.views.diagram import render_diagram
    from bot.views.svg import convert_to_png
    from graph.diagram import render_mermaid_source

    if file_format == "mmd":
        return render_mermaid_source().encode()
    svg = render_diagram(get_translator(language))
    return convert_to_png(svg) if file_format == "png" else svg.encode()
