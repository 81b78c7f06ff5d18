"""Removes the parts of an HTML page that state no policy: navigation, forms and visitors' reviews."""

import re

from lxml import html

_NAVIGATION_PATTERN = re.compile(r"(?<![a-z])(?:nav|navbar|navigation|menu|menubar|breadcrumbs?|pagination)(?![a-z])")
_REVIEW_PATTERN = re.compile(
    r"(?<![a-z])(?:reviews|comments|testimonials?|otzyvy?|(?:review|comment)[-_]*(?:form|list|item|card))(?![a-z])"
)
_FORM_FIELDS = ".//input[not(@type='hidden')] | .//textarea | .//select"
_MAIN_CONTENT = "descendant-or-self::*[self::body or self::main or self::h1 or @role='main']"


def parse_page(text: str) -> html.HtmlElement:
    """Return the tree of the page `text` without its navigation, forms and reviews."""
    # Bytes, because lxml refuses a string with an XML declaration. The `p` gives an empty page a root.
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = html.document_fromstring(f"{text}<p></p>".encode(errors="replace"), parser)
    for element in root.xpath("//script | //style"):
        element.drop_tree()
    page_length = _measure_text(root)
    for element in root.xpath("//form | //*[@class or @id or @role]"):
        if _is_boilerplate(element, page_length) and not element.xpath(_MAIN_CONTENT):
            element.clear(keep_tail=True)
    return root


def serialize_page(root: html.HtmlElement) -> str:
    return str(html.tostring(root, encoding="unicode"))


def _is_boilerplate(element: html.HtmlElement, page_length: int) -> bool:
    if element.tag == "form" and element.xpath(_FORM_FIELDS):
        # Some frameworks wrap a whole page in a form.
        return bool(element.xpath(".//textarea")) or 2 * _measure_text(element) < page_length
    names = " ".join(element.get(attribute, "") for attribute in ("class", "id", "role")).lower()
    if _NAVIGATION_PATTERN.search(names):  # a café's "menu" is content, which has few links
        return 2 * sum(map(_measure_text, element.iter("a"))) > _measure_text(element)
    return bool(_REVIEW_PATTERN.search(names))


def _measure_text(element: html.HtmlElement) -> int:
    return sum(map(len, element.text_content().split()))
