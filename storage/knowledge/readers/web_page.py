"""Reduces a downloaded page to its main content.

trafilatura decides which text is content. Its output loses merged cells and struck prices, so the blocks themselves
come from the parser that reads local HTML files.
"""

import re
import warnings
from itertools import groupby, pairwise
from unicodedata import normalize

from lxml.html import HtmlElement

from graph.domain.passage import Passage
from storage.knowledge.chunking import Block, split_into_passages
from storage.knowledge.readers.html_page import parse_page, serialize_page
from storage.knowledge.readers.markup import parse_html

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")  # concerns trafilatura's downloader, which is unused
    import trafilatura
    from trafilatura.utils import decode_file

MIN_CONTENT_RATIO = 0.5  # of a block's pairs of adjacent words, for the block to be content
MIN_SENTENCE_WORDS = 4  # a shorter block may be a menu item, so it is content only beside a longer one
_PAGE_FRAME = "//*[self::header or self::footer or self::aside][not(ancestor::main or ancestor::article or .//h1)]"
_LINK_TARGET_PATTERN = re.compile(r" \((?:https?:[^\s)]+|[^\s)]+@[^\s)]+|\+?[\d-]{7,})\)")


def read_web_page(content: bytes, charset: str | None, url: str) -> list[Passage]:
    """Return the passages of the page at `url`. `charset` is the one in its Content-Type header."""
    root = parse_page(normalize("NFC", content.decode(charset, "replace") if charset else decode_file(content)))
    for element in root.xpath(_PAGE_FRAME):
        element.clear(keep_tail=True)
    _expand_accordions(root)
    root.make_links_absolute(url, handle_failures="discard")
    blocks = parse_html(serialize_page(root))
    for element in root.iter():  # so that adjacent elements are separate words for trafilatura too
        element.text, element.tail = f" {element.text or ''}", f" {element.tail or ''}"
    main_text = trafilatura.extract(root, include_comments=False) or ""
    return split_into_passages(_select_content(blocks, main_text), url)


def _expand_accordions(root: HtmlElement) -> None:
    """Turn each question that opens an answer into a heading, and unhide the answer."""
    for button in root.xpath("//button"):
        if button.text_content().strip().endswith("?"):
            is_in_heading = button.getparent().tag in ("h2", "h3", "h4", "h5", "h6")
            button.tag = "span" if is_in_heading else "h6"
            button.attrib.clear()
            for answer in (button.getparent() if is_in_heading else button).xpath("following-sibling::*[1]"):
                answer.attrib.clear()


def _select_content(blocks: list[Block], main_text: str) -> list[Block]:
    """Return those of `blocks` that are in `main_text`, with the headings above them."""
    main_words = _split_words(main_text)
    known_terms = {*main_words, *pairwise(main_words)}

    def is_in_main_text(block: Block) -> bool:
        words = _split_words(_LINK_TARGET_PATTERN.sub("", block.text))
        terms = list(pairwise(words)) if len(words) >= MIN_SENTENCE_WORDS else words
        return sum(term in known_terms for term in terms) >= MIN_CONTENT_RATIO * len(terms)

    def is_anchor(block: Block) -> bool:
        return len(_split_words(_LINK_TARGET_PATTERN.sub("", block.text))) >= MIN_SENTENCE_WORDS

    selected: list[Block] = []
    for is_content, group in groupby(blocks, lambda block: bool(block.level) or is_in_main_text(block)):
        run = list(group)
        while run and run[-1].level and not is_in_main_text(run[-1]):
            run.pop()  # the heading of a section that is not content
        has_heading = any(block.level and is_in_main_text(block) for block in run)
        if is_content and any(not block.level and (has_heading or is_anchor(block)) for block in run):
            selected += run
    return selected


def _split_words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
