"""Downloads pages of the shop's site. A page that cannot be read keeps its previous passages."""

import asyncio
import time
from collections.abc import Mapping, Sequence

import aiohttp
from yarl import URL

from graph.domain.passage import Passage
from graph.domain.web_page import WebPage
from graph.errors import UnavailableError
from graph.text.tokenizer import extract_word_prefixes

FETCH_TIMEOUT = 20.0  # for one page, with its redirects
MAX_PAGE_BYTES = 5_000_000  # after decompression
MAX_REDIRECTS = 5
MAX_CONCURRENT_FETCHES = 4
# Maintenance notices and browser checks often come with HTTP 200. They are short, and unlike the page they stand for.
MAX_NOTICE_LENGTH = 500
MAX_NOTICE_SHARED_WORD_RATIO = 0.25


async def fetch_pages(sources_by_url: Mapping[str, str], previous_pages: Mapping[str, WebPage]) -> list[WebPage]:
    """Fetch each URL of `sources_by_url`, whose values name the list files. A failure is put in `WebPage.error`."""
    if not sources_by_url:
        return []
    semaphore = asyncio.Semaphore(MAX_CONCURRENT_FETCHES)

    async def fetch_page(url: str, list_source: str) -> WebPage:
        previous_passages = previous_pages[url].passages if url in previous_pages else ()
        try:
            async with semaphore:
                passages = await _fetch_passages(session, url)
            if _is_notice(passages, previous_passages):
                raise UnavailableError(
                    "shows a short text unlike its last one; if that is right, remove the URL and then list it again"
                )
        except UnavailableError as error:
            return WebPage(url, list_source, time.time(), previous_passages, str(error))
        return WebPage(url, list_source, time.time(), tuple(passages))

    async with aiohttp.ClientSession(headers={"Accept": "text/html", "User-Agent": "Deskhand"}) as session:
        return await asyncio.gather(*(fetch_page(url, source) for url, source in sources_by_url.items()))


async def _fetch_passages(session: aiohttp.ClientSession, url: str) -> list[Passage]:
    try:
        async with asyncio.timeout(FETCH_TIMEOUT):
            content, charset = await _download_html(session, URL(url))
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise UnavailableError(f"did not answer ({type(error).__name__})") from None
    try:
        passages = await asyncio.to_thread(_read_passages, content, charset, url)
    except Exception as error:  # parsers raise arbitrary exceptions on a corrupt page, which must not stop the others
        raise UnavailableError(f"cannot be parsed ({type(error).__name__})") from None
    if not passages:
        raise UnavailableError("has no text; text that a script draws is not read")
    return passages


def _read_passages(content: bytes, charset: str | None, url: str) -> list[Passage]:
    from storage.knowledge.readers.web_page import read_web_page  # its libraries are slow to import

    return read_web_page(content, charset, url)


async def _download_html(session: aiohttp.ClientSession, url: URL) -> tuple[bytes, str | None]:
    """Return the body at `url` and the charset in its header."""
    for _ in range(MAX_REDIRECTS + 1):
        async with session.get(url, allow_redirects=False) as response:
            if 300 <= response.status < 400 and (location := response.headers.get("Location")):
                url = _resolve_redirect(url, location)
                continue
            if response.status != 200:
                raise UnavailableError(f"answered HTTP {response.status}")
            if response.content_type not in ("text/html", "application/xhtml+xml"):
                raise UnavailableError("is not an HTML page; put the file itself in KNOWLEDGE_DIR")
            content = bytearray()
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > MAX_PAGE_BYTES:
                    raise UnavailableError(f"is over the limit of {MAX_PAGE_BYTES // 10**6} MB")
            return bytes(content), response.charset
    raise UnavailableError(f"redirects more than {MAX_REDIRECTS} times")


def _resolve_redirect(url: URL, location: str) -> URL:
    """Return the target of a redirect from `url`. Sites send a removed page's visitors home, so that is refused."""
    target = url.join(URL(location))
    if _get_site(target) != _get_site(url):
        raise UnavailableError("redirects to another site; list the final address")
    if target.path == "/" and not target.query and url.path != "/":
        raise UnavailableError("redirects to the home page")
    return target


def _get_site(url: URL) -> tuple[str, int | None]:
    return (url.host or "").removeprefix("www."), None if url.is_default_port() else url.port


def _is_notice(passages: Sequence[Passage], previous_passages: Sequence[Passage]) -> bool:
    text, previous_text = (
        " ".join(f"{passage.title} {passage.text}" for passage in group) for group in (passages, previous_passages)
    )
    if not previous_passages or len(text) > MAX_NOTICE_LENGTH:
        return False
    words, previous_words = extract_word_prefixes(text), extract_word_prefixes(previous_text)
    has_same_title = passages[0].title == previous_passages[0].title
    return not has_same_title and len(words & previous_words) < MAX_NOTICE_SHARED_WORD_RATIO * len(previous_words)
