import asyncio
import os
import time

import pytest

from bot.services.embeddings import delete_unused_vectors
from storage.catalog.catalog import Catalog
from storage.catalog.sources import files
from tests.scenarios.setup_steps import confirm_offer, create_card, find_button_label, send_request

CATALOG = """\
name,sku,color,size,price,purchase price,currency,stock,status,url,description
Harbor umbrella,HB-1,black,,670,311,RUB,21,,https://shop.example/harbor,A folding umbrella.
Harbor umbrella,HB-2,blue,,690,311,RUB,0,,,
Storm umbrella,ST-1,,,990,311,RUB,,,,Survives wind.
Summit backpack,SM-1,,,940,311,RUB,7,,,It fits laptops up to 15 inches.
Secret backpack,SC-1,,,555,311,RUB,7,draft,,
Merino sweater,MS-S,grey,S,4590,311,RUB,2,,,
Merino sweater,MS-M,grey,M,4590,311,RUB,0,,,
Merino sweater,MS-L,grey,L,4590,311,RUB,4,,,
T-Shirt,TS-1,,,450,311,RUB,3,,,
Термос Taiga,TG-1,,,890,311,RUB,14,,,Стальной.
Фонтан для кошек,FN-1,,,2490,311,RUB,5,,,
Сумка,BG-1,,,1790,311,RUB,5,,,
"""


@pytest.fixture
def catalog_path(tmp_path):
    path = tmp_path / "catalog.csv"
    path.write_text(CATALOG, encoding="utf-8")
    return path


@pytest.fixture
def create_shop(create_harness, catalog_path, monkeypatch):
    monkeypatch.setattr(files, "DEBOUNCE_DELAY", 0.01)
    monkeypatch.setattr(files.FileCatalogSource, "refresh_interval", 0.05)

    async def start_shop(**options):
        harness = await create_harness(catalog_source=str(catalog_path), **options)
        await harness.wait_until(lambda: harness.dependencies.catalog.has_products)
        return harness

    return start_shop


async def ask_question(harness, customer, text):
    return "\n".join(reply.text for reply in await harness.send_and_wait(customer, text)).replace("\xa0", " ")


async def test_price_question_and_follow_up_are_answered_from_record_without_draft(database_url, create_shop):
    harness = await create_shop(database_url=database_url)
    anna = harness.create_customer()
    harness.models.script_responses("triage", intent="question", product_ids=[1])
    answer = await ask_question(harness, anna, "how much is the Harbor umbrella?")
    assert answer.splitlines() == [
        "Harbor umbrella",
        "• black — RUB 670, in stock",
        "• blue — RUB 690, out of stock",
        "https://shop.example/harbor",
    ]
    [prompt] = harness.models.get_call_params("triage")
    candidate = {"id": 1, "name": "Harbor umbrella", "options": {"color": ["black", "blue"]}}
    assert prompt.get_section("Products") == [candidate]

    harness.models.script_responses("triage", intent="question", product_ids=[1], product_options=["black"])
    assert "Harbor umbrella (black) — RUB 670" in await ask_question(harness, anna, "and the dark one?")
    harness.models.script_responses("triage", intent="question", product_ids=[1], product_options=["red"])
    assert "don't see that option" in await ask_question(harness, anna, "and in red?")
    assert not harness.models.get_call_params("draft")


async def test_message_without_candidates_adds_nothing_to_triage_prompt(create_shop):
    harness = await create_shop()
    await harness.send_and_wait(harness.create_customer(), "Where is my order?")
    [prompt] = harness.models.get_call_params("triage")
    assert "product_ids" not in str(prompt)


async def test_clear_match_is_answered_without_model_and_other_questions_are_not(create_shop):
    harness = await create_shop(has_models=False)
    anna = harness.create_customer()
    assert "Термос Taiga — 890 ₽, в наличии" in await ask_question(harness, anna, "почём термос тайга, он есть?")
    assert "(black) — RUB 670" in await ask_question(harness, anna, "do you have black harbor umbrelas?")
    assert "blue — RUB 690, out of stock" in await ask_question(harness, anna, "and in blue?")
    assert "Storm umbrella — RUB 990\nWhere no stock is shown" in await ask_question(harness, anna, "price of ST-1")
    assert "T-Shirt — RUB 450" in await ask_question(harness, anna, "I need a tshirt, how much?")
    for text in ("how much is an umbrella?", "how much is delivery of the Harbor umbrella?", "Secret backpack price"):
        assert "RUB" not in await ask_question(harness, harness.create_customer(), text)


async def test_colloquial_misspelled_or_diminutive_question_is_answered_without_model(create_shop):
    harness = await create_shop(has_models=False)
    for text, expected_price in [
        ("скока стоит термос", "890"),
        ("сколко стоит термос?", "890"),
        ("почём фонтанчик", "2 490"),
        ("сумочка есть в наличии?", "1 790"),
    ]:
        assert expected_price in await ask_question(harness, harness.create_customer(), text), text


@pytest.fixture
def waiting_event(monkeypatch):
    """Postpone the catalog's first load until a turn waits for it, which sets this event."""
    fetch_listing, wait_until_loaded = files.FileCatalogSource.fetch_listing, Catalog.wait_until_loaded
    waiting_event = asyncio.Event()

    async def fetch_listing_once_awaited(source):
        await waiting_event.wait()
        return await fetch_listing(source)

    async def signal_and_wait(catalog):
        waiting_event.set()
        await wait_until_loaded(catalog)

    monkeypatch.setattr(files.FileCatalogSource, "fetch_listing", fetch_listing_once_awaited)
    monkeypatch.setattr(Catalog, "wait_until_loaded", signal_and_wait)
    return waiting_event


@pytest.mark.parametrize("has_models", [False, True])
async def test_only_product_question_waits_for_first_load(create_harness, catalog_path, waiting_event, has_models):
    harness = await create_harness(catalog_source=str(catalog_path), has_models=has_models)
    harness.models.script_responses("triage", {"intent": "order_status"}, {"intent": "question"})
    harness.models.script_responses("draft", reply="The Summit backpack costs 940 roubles.", sources=[1])
    assert await ask_question(harness, harness.create_customer(), "Where is my order?")
    assert not waiting_event.is_set()
    assert "940" in await ask_question(harness, harness.create_customer(), "How much is the Summit backpack?")


async def test_draft_has_products_that_loaded_during_triage(create_harness, catalog_path, waiting_event):
    knowledge_files = {"policy.md": "# Warranty\nThe warranty lasts a year."}  # its match starts a draft beside triage
    harness = await create_harness(catalog_source=str(catalog_path), knowledge_files=knowledge_files)
    harness.models.script_responses("triage", intent="question")
    await ask_question(harness, harness.create_customer(), "What survives wind, and how long is the warranty?")
    assert any("Storm umbrella" in call.system_text for call in harness.models.get_call_params("draft"))


async def test_stale_stock_is_given_with_its_date_and_withheld_from_draft_model(create_shop, catalog_path):
    os.utime(catalog_path, (0, time.time() - 3 * 86_400))
    harness = await create_shop()
    harness.models.script_responses("triage", {"intent": "question", "product_ids": [1]}, {"intent": "question"})
    answer = await ask_question(harness, harness.create_customer(), "is the Summit backpack in stock?")
    assert "was in stock\nI last saw the stock on" in answer
    await ask_question(harness, harness.create_customer(), "is the Summit backpack big?")
    [product] = harness.models.get_call_params("draft")[0].get_section("products")
    assert product["variants"] == [{"sku": "SM-1", "price": "940", "availability": "unknown"}]


async def test_draft_that_swaps_prices_of_cited_products_is_redrafted(create_shop):
    harness = await create_shop()
    correct_reply = "The Summit backpack and the Storm umbrella cost 940 roubles and 990 roubles."
    swapped_reply = "The Summit backpack costs 990 roubles, and the Storm umbrella costs 940 roubles."
    harness.models.script_responses("triage", intent="question")
    harness.models.script_responses(
        "draft", *({"reply": text, "sources": [1, 2]} for text in (swapped_reply, correct_reply))
    )
    answer = await ask_question(harness, harness.create_customer(), "Summit backpack or Storm umbrella for a gift?")
    assert answer == correct_reply
    assert "311" not in harness.models.get_call_params("draft")[0].text


async def test_exchange_offers_only_variants_in_stock(database_url, create_shop):
    harness = await create_shop(database_url=database_url)
    anna = harness.create_customer()
    item = {"name": "Merino sweater", "options": {"color": "grey", "size": "L"}, "quantity": 1, "price": "4590"}
    harness.shop.add_order("41000", anna, status="delivered", items=[item])
    text = "exchange the sweater in order 41000 from L to M"
    offer = await send_request(harness, anna, text, intent="change_order", detail="exchange", items=["sweater"])
    assert "Out of stock: grey, M\nIn stock for an exchange: grey, S; grey, L\n" in offer.text
    assert find_button_label(offer, "primary") is None

    exchange = {"intent": "change_order", "detail": "exchange"}
    small_offer = await send_request(harness, anna, "S then", **exchange)
    await send_request(harness, anna, "no, M after all", **exchange)
    assert await confirm_offer(harness, anna, small_offer) is None
    card = await create_card(harness, anna, "fine, size S", **exchange)
    assert "size S" in card.text


async def test_exchange_for_variant_sold_out_since_offer_is_not_submitted(create_shop, catalog_path):
    harness = await create_shop(has_models=False)
    anna = harness.create_customer()
    item = {"name": "Merino sweater", "options": {"color": "grey", "size": "L"}, "quantity": 1, "price": "4590"}
    harness.shop.add_order("41000", anna, status="delivered", items=[item])
    anna.send_text("exchange the sweater in order 41000 for size S")
    offer = await harness.wait_for_message(anna, "In stock for an exchange: grey, S")
    catalog_path.write_text(CATALOG.replace("S,4590,311,RUB,2", "S,4590,311,RUB,0"), encoding="utf-8")
    catalog = harness.dependencies.catalog
    await harness.wait_until(lambda: not catalog.search_products("sweater", 1)[0].variants[0].is_available)
    assert await confirm_offer(harness, anna, offer) is None
    assert "Out of stock: grey, S" in offer.text


async def test_broken_file_keeps_last_catalog_and_alerts_admins_until_it_is_repaired(create_shop, catalog_path):
    harness = await create_shop(has_models=False)
    catalog_path.write_text("<html>Bad gateway</html>")
    await harness.wait_for_message(harness.admin.in_private_chat, "last good version", "<html>")
    assert "940" in await ask_question(harness, harness.create_customer(), "Summit backpack price?")
    catalog_path.write_text(CATALOG.replace("940", "975"), encoding="utf-8")
    await harness.wait_until(lambda: not harness.dependencies.catalog.problem)
    assert "975" in await ask_question(harness, harness.create_customer(), "Summit backpack price?")


async def test_why_and_stats_show_quoted_sold_out_and_unlisted_products(database_url, create_shop):
    harness = await create_shop(has_models=False, database_url=database_url)
    for text in ("Summit backpack price?", "is the blue Harbor umbrella in stock?", "do you sell tents?"):
        await ask_question(harness, harness.create_customer(), text)
    admin = harness.admin.in_private_chat
    assert "Summit backpack · RUB 940" in await ask_question(harness, admin, "/why 1")
    report = await ask_question(harness, admin, "/stats")
    assert "Products asked about\n1 × Summit backpack" in report
    assert "1 × Harbor umbrella (blue) · out of stock\n1 × tents · not in the catalog" in report


@pytest.fixture
async def shop_with_vectors(create_shop, catalog_path, create_harness):
    policy = "# Delivery\nDelivery to Kazakhstan takes five days.\n# Office\nOur office has free coffee.\n"
    harness = await create_harness(autostart=False, knowledge_files={"policy.md": policy})
    harness.models.meanings = ["Термос|coffee"]
    harness.models.script_responses("triage", intent="question")
    await harness.start_bot(catalog_source=str(catalog_path))
    catalog = harness.dependencies.catalog
    await harness.wait_until(lambda: catalog.search_index and catalog.search_index.has_vectors)
    return harness


async def test_question_that_shares_no_word_with_product_finds_it_by_meaning(shop_with_vectors):
    harness = shop_with_vectors
    await harness.send_and_wait(harness.create_customer(), "What keeps coffee hot?")
    assert "Taiga" in harness.models.get_call_params("draft")[0].system_text


async def test_question_that_documents_cover_adds_no_products_to_draft(shop_with_vectors):
    harness = shop_with_vectors
    await harness.send_and_wait(harness.create_customer(), "How long does delivery to Kazakhstan take?")
    assert "RUB" not in harness.models.get_call_params("draft")[0].text


async def test_product_vectors_are_kept_while_catalog_cannot_be_loaded(shop_with_vectors, catalog_path):
    harness = shop_with_vectors
    request_count = len(harness.models.get_call_params("embeddings"))
    catalog_path.write_text("<html>Bad gateway</html>")
    await harness.restart_bot()
    await delete_unused_vectors(harness.dependencies)
    catalog_path.write_text(CATALOG, encoding="utf-8")
    catalog = harness.dependencies.catalog
    await harness.wait_until(lambda: catalog.search_index and catalog.search_index.has_vectors)
    assert len(harness.models.get_call_params("embeddings")) == request_count


async def test_price_question_beside_action_without_model_is_answered(create_shop):
    harness = await create_shop(has_models=False)
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="delivered", items=[{"name": "Teapot", "price": "48"}])
    answer, offer = await harness.send_and_wait(anna, "i want a refund for the teapot and how much is the t-shirt")
    assert "450" in answer.text
    assert "Refund for order 41000" in offer.text
