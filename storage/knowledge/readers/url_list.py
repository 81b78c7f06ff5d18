"""Reads a list of pages of the shop's site: a text file with one URL on each line."""

from pathlib import Path

from yarl import URL

from graph.errors import SetupError

URL_LIST_NAME = "urls.txt"
MAX_URLS = 100  # in one list


def parse_url_list(path: Path, text: str) -> list[str] | None:
    """Return the URLs in `text`, or None if the file at `path` is neither named URL_LIST_NAME nor holds only URLs."""
    lines = {
        line_number: line
        for line_number, line in enumerate(map(str.strip, text.splitlines()), 1)
        if line and not line.startswith("#")
    }
    invalid_line_number = next((line_number for line_number, line in lines.items() if not _is_page_url(line)), None)
    if path.name.lower() != URL_LIST_NAME and (invalid_line_number or not lines):
        return None
    if invalid_line_number:
        raise SetupError(f"{path}, line {invalid_line_number}: expected one http(s):// address, with no password.")
    urls = list(dict.fromkeys(line.partition("#")[0] for line in lines.values()))
    if len(urls) > MAX_URLS:
        raise SetupError(f"{path} lists over {MAX_URLS} pages. Keep only the shop's policies in it.")
    return urls


def _is_page_url(line: str) -> bool:
    try:
        url = URL(line)
        # A URL is shown to models and operators as the source of a passage, so it must hold no credentials.
        return url.scheme in ("http", "https") and bool(url.host) and not (url.user or url.password or " " in line)
    except ValueError:
        return False
