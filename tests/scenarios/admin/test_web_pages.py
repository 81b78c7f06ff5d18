"""A page of the shop's site is a document: it is cited, recalled when it changes, and kept while the site is down."""

import asyncio
from types import SimpleNamespace

import pytest
from aiohttp import web

from bot.sandbox.loopback import serve_on_loopback
from bot.services import recalls, web_pages
from storage.knowledge import page_fetcher

PAGE = "<h1>Returns</h1><p>Goods can be returned within 14 days.</p>"
QUESTION = "How many days for returns?"


@pytest.fixture
async def site():
    site = SimpleNamespace(page=PAGE, is_responding=asyncio.Event())
    site.is_responding.set()

    async def handle_request(request):
        await site.is_responding.wait()
        return web.Response(text=site.page, content_type="text/html")

    application = web.Application()
    application.router.add_get("/returns", handle_request)
    async with serve_on_loopback(application) as site_url:
        site.files = {"urls.txt": f"{site_url}/returns\n"}
        yield site


@pytest.fixture
async def harness(site, create_harness, monkeypatch):
    """A running bot that has answered one customer from the page."""
    monkeypatch.setattr(recalls, "RECALL_DELAY", 0)
    harness = await create_harness(knowledge_files=site.files)
    await harness.wait_until(lambda: harness.dependencies.knowledge_base.all_passages)
    [reply] = await harness.send_and_wait(harness.create_customer(), QUESTION)
    assert "14 days" in reply.text
    return harness


async def test_changed_page_recalls_answer(site, harness, monkeypatch):
    site.page = PAGE.replace("14", "30")
    monkeypatch.setattr(web_pages, "REFRESH_INTERVAL", 0)
    assert await harness.wait_for_message(harness.admin.in_private_chat, "♻️", "30")


async def test_url_removed_from_list_recalls_answer(harness):
    (harness.knowledge_dir / "urls.txt").write_text("# none\n")
    assert await harness.wait_for_message(harness.admin.in_private_chat, "♻️")


async def test_page_that_is_down_is_reported_and_survives_restart_without_recall(site, harness, monkeypatch):
    site.is_responding.clear()
    monkeypatch.setattr(page_fetcher, "FETCH_TIMEOUT", 0.05)
    monkeypatch.setattr(web_pages, "REFRESH_INTERVAL", 0)
    await harness.wait_for_message(harness.admin.in_private_chat, "did not answer", "last good version")
    await harness.restart_bot()
    await recalls.recall_outdated_answers(harness.dependencies)
    [reply] = await harness.send_and_wait(harness.create_customer("Boris"), QUESTION)
    assert "14 days" in reply.text
    assert not any("♻️" in message.text for message in harness.admin.in_private_chat.chat.bot_messages)
