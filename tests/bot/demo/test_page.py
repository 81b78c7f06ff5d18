"""The demo's page in a real browser."""

import shutil

import pytest

playwright = pytest.importorskip("playwright.async_api", reason="playwright is not installed")
CHROMIUM_PATH = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(CHROMIUM_PATH is None, reason="there is no chromium on PATH")


@pytest.fixture
async def open_page():
    """A factory that returns a page and its customer and operator panels. A page error fails the test."""
    errors = []
    async with playwright.async_playwright() as driver:
        browser = await driver.chromium.launch(executable_path=CHROMIUM_PATH)

        async def create_page(url, width=1360, locale="en-US"):
            page = await browser.new_page(
                viewport={"width": width, "height": 800}, locale=locale, reduced_motion="reduce"
            )
            page.on("pageerror", lambda error: errors.append(error))
            await page.goto(url)
            return page, page.locator("#customer-panel"), page.locator("#operator-panel")

        yield create_page
        await browser.close()
    assert not errors


async def click_button(container, label):
    await container.get_by_role("button", name=label).last.click()


async def send_text(container, text):
    await container.locator("textarea").fill(text)
    await container.locator("textarea").press("Enter")


async def wait_for_text(container, text, within=".message-list"):
    await container.locator(within).get_by_text(text).last.wait_for()


async def test_page_with_sample_shop_supports_status_refund_photos_and_export(start_demo, open_page):
    environment, url = await start_demo()
    page, customer, operator = await open_page(url)

    await click_button(customer, "Where is my order")
    await click_button(customer, "Share my phone")
    await wait_for_text(customer, "1ZSAMPLE0394857261")
    await click_button(customer, "That helped")
    await wait_for_text(customer, "Glad to help", within=".message-area")

    await click_button(customer, "a refund for")
    await wait_for_text(page, "Ask the customer", within="#node-path")
    await customer.locator(".inline-keyboard button.primary").click()
    await operator.locator("#chat-list .topic").click()
    await operator.get_by_role("button", name="Refund $48").wait_for()
    markup = "<img src=x onerror=alert(1)> <b>bold</b>"
    await send_text(customer, markup)
    await wait_for_text(operator, markup)
    assert await page.locator(".message-list img").count() == 0
    await click_button(operator, "⚠️ Refund $48")  # the customer has written since the request
    await wait_for_text(customer, "refund of $48")
    assert (await environment.dependencies.order_source.get_order("10377")).status == "refunded"
    for _ in range(2):  # the first only warns of the unanswered message
        await click_button(operator.locator(".chips"), "/close")

    await click_button(page.locator("#night-toggle"), "Night")
    await page.locator("body.night").wait_for()
    await click_button(customer, "arrived broken")
    await wait_for_text(customer, "tomorrow at 09:00")
    await page.wait_for_selector("#operator-panel .album img >> nth=1")
    assert await operator.locator(".album img").last.evaluate("image => image.decode().then(() => image.naturalWidth)")

    await operator.locator(".album").hover()
    await operator.locator(".bubble:has(.album)").get_by_role("button", name="Reply").click()
    await send_text(operator, "Sorry about the teapot")
    await wait_for_text(customer, "arrived broken", within=".quote")

    await click_button(operator, "Admin's chat")
    await click_button(operator.locator(".chips"), "/export")
    async with page.expect_download() as download:
        await operator.locator("a.attachment").click()
    assert (await download.value).suggested_filename.endswith(".csv")


async def test_page_with_user_orders_works_in_russian_on_a_narrow_viewport(start_demo, open_page, tmp_path):
    (tmp_path / "orders.csv").write_text(
        "number,status,name,phone,tracking_number\n555123,shipped,Ира,+79160041000,T77\n"
    )
    _, url = await start_demo(ORDERS_SOURCE="orders.csv")
    page, customer, operator = await open_page(url, width=360, locale="ru-RU")
    await wait_for_text(page, "orders.csv, только чтение", within="#sources")

    for number, expected_text in (("999999", "Такого заказа нет"), ("555123", "Вы — Ира")):
        await customer.locator(".customer-form input").fill(number)
        await click_button(customer, "Начать")
        await wait_for_text(customer, expected_text, within=".empty-state")
    await click_button(customer, "Где мой заказ")
    await customer.locator(".reply-keyboard button").click()
    await wait_for_text(customer, "T77")
    await click_button(customer, "Позовите оператора")
    await click_button(customer.locator(".chat-pane > header"), "Ира")
    await page.locator("#customer-dialog input").fill("+79160041999")
    await click_button(page.locator("#customer-dialog"), "Начать")
    await wait_for_text(customer, "Вы — +79160041999", within=".empty-state")
    await click_button(page.locator("#panel-tabs"), "Команда")
    await operator.locator("#chat-list .topic").click()
    await wait_for_text(operator, "Позовите оператора")
    assert await page.evaluate("document.documentElement.scrollWidth") == 360


async def test_page_on_a_phone_keeps_shown_chats_through_new_topics_and_a_reload(start_demo, open_page):
    _, url = await start_demo()
    page, customer, operator = await open_page(url, width=360)
    tabs, topics = page.locator("#panel-tabs button"), operator.locator("#chat-list .topic")
    await send_text(customer, "/human from the first customer")
    await tabs.last.click()
    await topics.first.click()
    await tabs.first.click()
    await customer.locator(".customer-selector").click()
    await page.locator("#customer-list .list-item").nth(1).click()
    await send_text(customer, "/human from the second customer")

    await page.reload()
    await wait_for_text(customer, "from the second customer")
    await tabs.last.click()
    await topics.nth(1).wait_for()
    await wait_for_text(operator, "from the first customer")
    await operator.locator("[type=file]").set_input_files(
        {"name": "label.txt", "mimeType": "text/plain", "buffer": b"1"}
    )
    await topics.nth(1).click()
    await send_text(operator, "for the second customer")
    await tabs.first.click()
    await wait_for_text(customer, "for the second customer")
    assert await customer.locator("a.attachment").count() == 0
    await customer.locator(".customer-selector").click()
    await page.locator("#customer-list .list-item").first.click()
    await wait_for_text(customer, "label.txt")
