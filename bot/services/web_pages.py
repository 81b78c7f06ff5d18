"""Keeps the stored copies of the pages that KNOWLEDGE_DIR lists up to date."""

import time
from functools import partial

from bot.core.dependencies import Dependencies
from graph.domain.durations import DAY, MINUTE
from graph.domain.web_page import WebPage
from storage.knowledge.page_fetcher import fetch_pages
from storage.repositories import web_pages

REFRESH_INTERVAL = DAY
RETRY_INTERVAL = 15 * MINUTE


async def refresh_web_pages(dependencies: Dependencies) -> None:
    """Periodic task: fetch each listed page that is new or due, and delete those that are no longer listed."""
    knowledge_base, database = dependencies.knowledge_base, dependencies.database
    if not (knowledge_base.page_urls or knowledge_base.stored_pages):
        return
    stored_pages = await database.run_read(partial(web_pages.load_pages, cached_pages=knowledge_base.stored_pages))
    if unlisted_urls := [url for url, page in stored_pages.items() if not knowledge_base.is_page_listed(page)]:
        await database.run_write(partial(web_pages.delete_pages, urls=unlisted_urls))
    due_urls = {url: source for url, source in knowledge_base.page_urls.items() if _is_due(stored_pages.get(url))}
    for page in await fetch_pages(due_urls, stored_pages):
        await database.run_write(partial(web_pages.save_page, page=page))


def _is_due(page: WebPage | None) -> bool:
    return page is None or time.time() - page.checked_at >= (RETRY_INTERVAL if page.error else REFRESH_INTERVAL)
