"""Selects the reader for a file, and converts any failure into a one-line `SetupError`."""

import stat
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from graph.domain.passage import Passage
from graph.errors import SetupError
from storage.file_readers import TABLE_SUFFIXES, read_text
from storage.knowledge.chunking import split_into_passages
from storage.knowledge.readers.faq import read_faq
from storage.knowledge.readers.markup import parse_html_page, parse_markdown
from storage.knowledge.readers.text import parse_plain_text
from storage.knowledge.readers.url_list import parse_url_list

MAX_TEXT_BYTES = 10_000_000
MAX_DOCUMENT_BYTES = 50_000_000  # higher, because images make up most of a PDF or DOCX file
_TEXT_PARSERS = {
    ".md": parse_markdown,
    ".markdown": parse_markdown,
    ".html": parse_html_page,
    ".htm": parse_html_page,
    ".txt": parse_plain_text,
}
_DOCUMENT_SUFFIXES = {".docx", ".pdf"}


class Document(NamedTuple):
    passages: Sequence[Passage] = ()
    warning: str | None = None  # set if part of the file was skipped
    page_urls: Sequence[str] | None = None  # set if the file is a list of URLs


def read_document(path: Path, source: str) -> Document:
    """Read the file at `path`, and label its passages with `source`.

    Raise `SetupError` if it yields nothing. The warning and the error message both start with `path`.
    """
    try:
        _validate_file(path)
        document = _read_content(path, source)
    except SetupError:
        raise
    except OSError as error:
        raise SetupError(f"{path} cannot be opened ({error.strerror}). Let the bot read it, or remove it.") from None
    except Exception as error:  # parsers raise arbitrary exceptions on a corrupt file, which must not stop the others
        raise SetupError(
            f"{path} is damaged, locked or has the wrong extension ({type(error).__name__}). Save it again."
        ) from None
    if not document.passages and document.page_urls is None:
        raise SetupError(f"{path} has no text. Fill it in or remove it; images of text are not read.")
    return document


def _validate_file(path: Path) -> None:
    file_stat, suffix = path.stat(), path.suffix.lower()
    if stat.S_ISDIR(file_stat.st_mode):  # the scan reports a directory only if it could not list it
        raise SetupError(f"{path} cannot be opened. Let the bot read this directory, or remove it.")
    if not stat.S_ISREG(file_stat.st_mode) or suffix not in {*_TEXT_PARSERS, *_DOCUMENT_SUFFIXES, *TABLE_SUFFIXES}:
        raise SetupError(f"{path} has an unsupported format. Save it as DOCX, PDF, Markdown, text, HTML or CSV.")
    max_bytes = MAX_DOCUMENT_BYTES if suffix in _DOCUMENT_SUFFIXES else MAX_TEXT_BYTES
    if file_stat.st_size > max_bytes:
        raise SetupError(f"{path} is over the limit of {max_bytes // 10**6} MB. Split it into smaller files.")


def _read_content(path: Path, source: str) -> Document:
    suffix, warning = path.suffix.lower(), None
    if suffix in TABLE_SUFFIXES:
        return Document(*read_faq(path, source))
    # The PDF and DOCX libraries are imported only for a shop that has such files.
    if suffix == ".pdf":
        from storage.knowledge.readers.pdf import read_pdf

        blocks, warning = read_pdf(path)
    elif suffix == ".docx":
        from storage.knowledge.readers.docx import read_docx

        blocks = read_docx(path)
    else:
        lines = read_text(path).removesuffix("\x1a").splitlines()  # \x1a is the DOS end-of-file marker
        text = normalize("NFC", "\n".join(lines) + "\n")
        if suffix == ".txt" and (page_urls := parse_url_list(path, text)) is not None:
            return Document(page_urls=page_urls)
        blocks = _TEXT_PARSERS[suffix](text)
    return Document(split_into_passages(blocks, source), warning)
