"""Renders a passage of the knowledge base as a quotation for a customer or a card."""

from graph.domain.passage import Passage

BREADCRUMB_SEPARATOR = " > "
MAX_POLICY_LENGTH = 1000


def format_passage(passage: Passage) -> str:
    """Return the text of `passage`. A breadcrumb becomes its title, with the parent headings that limit its scope."""
    first_line, _, body = passage.text.partition("\n")
    parent_path = first_line.removesuffix(f"{BREADCRUMB_SEPARATOR}{passage.title}")
    if parent_path == first_line:
        return passage.text
    return f"{passage.title} ({parent_path.replace(BREADCRUMB_SEPARATOR, ', ')})\n{body}"


def format_policy(passage: Passage) -> str:
    """Return the text of `passage` under its title."""
    text = format_passage(passage)
    has_title = text != passage.text or text.partition("\n")[0] == passage.title
    return (text if has_title else f"{passage.title}\n{text}")[:MAX_POLICY_LENGTH]
