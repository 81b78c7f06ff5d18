"""The last good text of each page of the shop's site, shared by all instances."""

from collections.abc import Collection, Mapping

from sqlalchemy import delete, select

from graph.domain.web_page import WebPage
from storage.db.database import Transaction
from storage.db.prepared import PreparedStatement
from storage.schema import WebPageRow

_SELECT_CHECK_TIMES = PreparedStatement(select(WebPageRow.url, WebPageRow.checked_at))


def load_pages(transaction: Transaction, cached_pages: Mapping[str, WebPage]) -> Mapping[str, WebPage]:
    """Return the stored pages by URL. If `cached_pages` is current, return it without reading their text."""
    check_times = {row[0]: row[1] for row in _SELECT_CHECK_TIMES.execute(transaction)}
    if check_times == {url: page.checked_at for url, page in cached_pages.items()}:
        return cached_pages
    return {page.url: page for page in transaction.session.scalars(select(WebPageRow.page))}


def save_page(transaction: Transaction, page: WebPage) -> None:
    transaction.session.merge(WebPageRow(url=page.url, checked_at=page.checked_at, page=page))


def delete_pages(transaction: Transaction, urls: Collection[str]) -> None:
    transaction.connection.execute(delete(WebPageRow).where(WebPageRow.url.in_(urls)))
