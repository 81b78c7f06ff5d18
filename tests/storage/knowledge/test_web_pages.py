from pathlib import Path

import pytest
from aiohttp import web

from bot.sandbox.loopback import serve_on_loopback
from storage.knowledge.page_fetcher import MAX_PAGE_BYTES, fetch_pages
from storage.knowledge.readers.web_page import read_web_page

ADJACENT_ELEMENTS_PAGE = (Path(__file__).parent / "adjacent_inline_elements.html").read_text("utf-8")
SHOP_PAGE = """<html><head><title>Delivery - Shop</title></head><body class="has-menu">
<div class="top-menu"><a href="/">Home</a><a href="/catalog">Catalog</a></div>
<div class="content"><div class="breadcrumbs"><a href="/">Home</a> / <a href="/help">Help</a></div>
<h1>Delivery</h1><p>We deliver every day except Sunday, and the courier calls an hour before arriving.</p>
<h2>Prices</h2><table><tr><th>City</th><th>Price</th></tr>
<tr><td rowspan="2">Tver</td><td><s>500</s> 300 by courier</td></tr><tr><td>200 by post</td></tr></table>
<p>To send an item back, fill in <a href="/return">the return form</a> within 14 days of delivery.</p>
<div><button>Do you ship abroad?</button><div style="display:none">No, we ship only within the country.</div></div>
<div id="reviews"><h3>Reviews</h3><p>A great shop, they gave me ninety days to return a jacket.</p></div>
<form><h3>Leave a review</h3><p>Your rating will be published after moderation.</p><textarea></textarea></form></div>
<footer><p>Subscribe to our newsletter and hear about every sale first.</p></footer></body></html>"""


@pytest.fixture(params=["file", "download"])
def read_page(request, load_knowledge):
    def read_text(page):
        if request.param == "file":
            passages = load_knowledge({"page.html": page}).all_passages
        else:
            passages = read_web_page(page.encode(), None, "http://127.0.0.1/delivery")
        return "\n".join(f"{passage.title}\n{passage.text}" for passage in passages)

    return read_text


@pytest.mark.parametrize("expected", ["Корзина Добавьте", "Предоплата Внесите", "Липовая 12 help@shop.example"])
def test_adjacent_inline_elements_are_separate_words(read_page, expected):
    assert expected in read_page(ADJACENT_ELEMENTS_PAGE)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<b>D</b>elivery", "Delivery"),
        ("<b>1</b>4 days", "14 days"),
        ("<span>$</span><span>5.</span><span>99</span>", "$5.99"),
        ("<span>500</span><span>300</span>", "500 300"),
        ("<b>Courier</b>300", "Courier 300"),
        ("<b>Note:</b>Free", "Note: Free"),
        ("CO<sub>2</sub>", "CO2"),
    ],
)
def test_inline_markup_splits_only_between_words(load_knowledge, markup, expected):
    assert load_knowledge({"page.html": f"<p>So {markup}</p>"}).all_passages[0].text == f"So {expected}"


def test_page_loses_navigation_reviews_and_forms(read_page):
    text = read_page(SHOP_PAGE)
    assert [word for word in ("Home", "Catalog", "ninety", "rating", "eview") if word in text] == []


def test_page_keeps_paragraphs_merged_cells_and_collapsed_answers(read_page):
    text = read_page(SHOP_PAGE)
    expected_texts = ["except Sunday", "Tver | 300 by courier\nTver | 200 by post", "14 days", "abroad?", "only within"]
    assert [expected for expected in expected_texts if expected not in text] == []


def test_page_wrapped_in_form_keeps_its_text(read_page):
    page = "<form><input name='search'><h2>Returns</h2><p>Goods can be returned within 14 days.</p></form>"
    assert "14 days" in read_page(page)


def test_download_resolves_links_and_loses_footer():
    text = " ".join(passage.text for passage in read_web_page(SHOP_PAGE.encode(), None, "http://127.0.0.1/delivery"))
    assert "the return form (http://127.0.0.1/return)" in text
    assert "newsletter" not in text


@pytest.mark.parametrize("file_name", ["urls.txt", "site pages.txt"])
def test_url_list_yields_urls_and_no_passage(load_knowledge, file_name):
    knowledge_base = load_knowledge({file_name: "# Policies\n\nhttp://127.0.0.1/a#top\n http://127.0.0.1/a\n"})
    assert (knowledge_base.page_urls, knowledge_base.all_passages) == ({"http://127.0.0.1/a": file_name}, ())


@pytest.mark.parametrize("line", ["shop.example/returns", "file:///returns.html", "http://user:secret@127.0.0.1/"])
def test_url_list_with_invalid_line_is_reported_by_line_number(load_knowledge, line):
    [problem] = load_knowledge({"urls.txt": f"http://127.0.0.1/a\n{line}\n"}).problems
    assert problem.message == "urls.txt, line 2: expected one http(s):// address, with no password."


def create_html_response(body, **options):
    return web.Response(text=body, content_type="text/html", **options)


def create_redirect(location):
    return web.Response(status=301, headers={"Location": location})


@pytest.fixture
async def fetch_twice():
    """A function that fetches a page, and then fetches it again while the site answers with `second_response()`."""
    response_factories = [lambda: create_html_response(ADJACENT_ELEMENTS_PAGE, charset="cp1251")]

    async def handle_request(request):
        return response_factories[-1 if request.path == "/delivery" else 0]()

    application = web.Application()
    application.router.add_get("/{path:.*}", handle_request)
    async with serve_on_loopback(application) as site_url:

        async def fetch_page_twice(second_response):
            sources_by_url = {f"{site_url}/delivery": "urls.txt"}
            [first_page] = await fetch_pages(sources_by_url, {})
            assert "Корзина" in first_page.passages[0].text
            response_factories.append(lambda: second_response(site_url))
            [second_page] = await fetch_pages(sources_by_url, {first_page.url: first_page})
            return first_page, second_page

        yield fetch_page_twice


FAILURES = {
    "HTTP 503": lambda _: create_html_response(SHOP_PAGE, status=503),
    "not an HTML page": lambda _: web.Response(body=b"%PDF", content_type="application/pdf"),
    "over the limit": lambda _: create_html_response("x" * (MAX_PAGE_BYTES + 1)),
    "no text": lambda _: create_html_response("<div id='app'></div><script>start()</script>"),
    "short text": lambda _: create_html_response("<h1>Maintenance</h1><p>We will be back in a few minutes.</p>"),
    "home page": lambda _: create_redirect("/"),
    "another site": lambda site_url: create_redirect(site_url.replace("127.0.0.1", "localhost") + "/moved"),
    "more than 5 times": lambda _: create_redirect("/delivery"),
}


@pytest.mark.parametrize("expected_error", FAILURES)
async def test_failed_fetch_names_cause_and_keeps_last_good_passages(fetch_twice, expected_error):
    first_page, second_page = await fetch_twice(FAILURES[expected_error])
    assert expected_error in second_page.error
    assert second_page.passages == first_page.passages


async def test_redirect_within_site_is_followed(fetch_twice):
    _, second_page = await fetch_twice(lambda _: create_redirect("/help/delivery"))
    assert second_page.error is None
