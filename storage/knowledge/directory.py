"""Detects changes in KNOWLEDGE_DIR, and caches the last successfully read version of each file."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from graph.domain.passage import Passage
from graph.errors import SetupError
from storage.knowledge.readers.dispatch import Document, read_document

MAX_FILES = 10_000
MAX_PASSAGES = 100_000
MAX_CHARACTERS = 50_000_000
# Temporary and metadata files of editors, archivers and file managers.
_IGNORED_PREFIXES = (".", "~$", "__macosx", "thumbs.db", "desktop.ini")
_IGNORED_SUFFIXES = ("~", ".tmp", ".bak", ".swp", ".part", ".crdownload", ":zone.identifier")
_IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jfif", ".png", ".gif", ".webp", ".avif", ".heic", ".heif"),
    *(".bmp", ".tif", ".tiff", ".svg", ".ico", ".psd"),
}

# The `stat` fields that change when a file does. Empty if the entry is inaccessible.
_Fingerprint = tuple[int, ...]


@dataclass(frozen=True)
class KnowledgeProblem:
    """A file or a directory that could not be read, in whole or in part."""

    source: str | None  # its path relative to KNOWLEDGE_DIR, or a page's URL; None for KNOWLEDGE_DIR itself
    message: str  # one line for admins that names the cause and the fix
    is_harmless: bool = False  # the file is probably no document


@dataclass(frozen=True)
class _CachedFile:
    fingerprint: _Fingerprint
    document: Document
    problem: KnowledgeProblem | None


class KnowledgeDirectory:
    def __init__(self, root: Path) -> None:
        self._root = root.expanduser()
        if not self._root.is_dir():
            raise SetupError(f"KNOWLEDGE_DIR: {root} is not a directory. Create it and put the shop's documents in it.")
        self._files: dict[str, _CachedFile] = {}  # by relative path
        self._fingerprints: dict[str, _Fingerprint] | None = None  # of the last successful scan
        self.problems: list[KnowledgeProblem] = []
        self.page_urls: dict[str, str] = {}  # each with the source of a file that lists it

    @property
    def passages(self) -> list[Passage]:
        return [passage for file in self._files.values() for passage in file.document.passages]

    def refresh_files(self) -> bool:
        """Rescan the directory and return True if a file was added, removed or modified.

        If the directory is inaccessible or exceeds a limit, keep the cached files and return False.
        """
        try:
            fingerprints = dict(islice(_scan_directory(str(self._root), "", set()), MAX_FILES + 1))
        except OSError as error:
            message = f"KNOWLEDGE_DIR: cannot open {error.filename} ({error.strerror}). Restore access to it."
            self.problems = [KnowledgeProblem(None, message)]
            self._fingerprints = None
            return False
        if fingerprints == self._fingerprints:
            return False
        self._fingerprints = fingerprints
        try:
            self._files = self._read_files(fingerprints)
        except SetupError as error:
            self.problems = [KnowledgeProblem(None, str(error))]
            return False
        self.problems = [file.problem for file in self._files.values() if file.problem]
        self.page_urls = {
            url: _get_source(path) for path, file in self._files.items() for url in file.document.page_urls or ()
        }
        return True

    def _read_files(self, fingerprints: dict[str, _Fingerprint]) -> dict[str, _CachedFile]:
        """Return every file in `fingerprints`, from the cache if unchanged. Raise `SetupError` over a limit."""
        if len(fingerprints) > MAX_FILES:
            raise SetupError(f"KNOWLEDGE_DIR has over {MAX_FILES:,} files. Keep only the shop's documents in it.")
        files: dict[str, _CachedFile] = {}
        passage_count = character_count = 0
        for relative_path, fingerprint in fingerprints.items():
            file = self._files.get(relative_path)
            if not file or file.fingerprint != fingerprint:
                file = self._read_file(relative_path, fingerprint, file.document if file else Document())
            files[relative_path] = file
            character_count += sum(len(passage.title) + len(passage.text) for passage in file.document.passages)
            passage_count += len(file.document.passages)
            if passage_count > MAX_PASSAGES or character_count > MAX_CHARACTERS:
                limit = f"{MAX_PASSAGES:,} passages or {MAX_CHARACTERS:,} characters"
                raise SetupError(
                    f"KNOWLEDGE_DIR passes the limit of {limit} at {relative_path}. Remove some documents."
                )
        return files

    def _read_file(self, relative_path: str, fingerprint: _Fingerprint, cached_document: Document) -> _CachedFile:
        """Read one file, and fall back to `cached_document` if it is unreadable."""
        source, path = _get_source(relative_path), self._root / relative_path
        if path.suffix.lower() in _IMAGE_SUFFIXES:
            note = f"{source} is an image, which is not read. If it holds a policy, save that as text."
            return _CachedFile(fingerprint, Document(), KnowledgeProblem(source, note, is_harmless=True))
        try:
            document = read_document(path, source)
            message = document.warning
        except SetupError as error:
            document = cached_document
            has_content = document.passages or document.page_urls
            message = f"{error} Its last good version stays in use." if has_content else str(error)
        if not message:
            return _CachedFile(fingerprint, document, None)
        message = " ".join(message.replace(str(path), source, 1).split())
        return _CachedFile(fingerprint, document, KnowledgeProblem(source, message))


def _get_source(relative_path: str) -> str:
    # A name extracted from an archive may not be valid UTF-8, which the database and Telegram would reject.
    return os.fsencode(relative_path).decode(errors="replace")


def _scan_directory(directory: str, prefix: str, visited_paths: set[str]) -> Iterator[tuple[str, _Fingerprint]]:
    """Recursively yield the path of each document in `directory`, prefixed with `prefix`, and its fingerprint."""
    visited_paths.add(os.path.realpath(directory))  # symbolic links may form a cycle
    with os.scandir(directory) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    # A browser saves the scripts and images of `page.html` in `page_files`.
    name_parts = [entry.name.lower().rpartition(".") for entry in entries]
    asset_directories = {f"{stem}_files" for stem, _, suffix in name_parts if suffix in ("html", "htm")}
    for entry in entries:
        name = entry.name.lower()
        if name.startswith(_IGNORED_PREFIXES) or name.endswith(_IGNORED_SUFFIXES) or name in asset_directories:
            continue
        try:
            if not entry.is_dir():
                stat = entry.stat()
                yield prefix + entry.name, (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino)
            elif os.path.realpath(entry.path) not in visited_paths:
                yield from _scan_directory(entry.path, f"{prefix}{entry.name}/", visited_paths)
        except OSError:
            yield prefix + entry.name, ()  # `read_document` will report the cause
