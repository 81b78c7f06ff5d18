"""What "the other one" means after a request about one order or one item."""

import pytest

from graph.domain.order import Item
from graph.offline.reasoner import OfflineReasoner
from graph.text.references import refers_to_counterpart
from tests.graph.harness import create_order, create_triage, get_order_numbers, get_prompt_kind

TITLES = {"en": ("Teapot", "Plate", "Lamp"), "ru": ("Чайник", "Поднос", "Лампа")}
REFUND_TEXTS = {"en": "refund the teapot", "ru": "верните деньги за чайник"}
CANCEL_TEXTS = {"en": "cancel order 41000", "ru": "отмените заказ 41000"}
FOLLOW_UPS = [("en", "the other one too"), ("en", "same for the other"), ("ru", "и второй тоже")]


def add_order(harness, *titles, status="delivered"):
    """Add the next order from 41000. A repeated title is one item with several units."""
    order = create_order(str(41000 + len(harness.shop.orders)), status=status)
    items = tuple(Item(name=title, quantity=titles.count(title)) for title in dict.fromkeys(titles))
    harness.shop.orders.append(order.model_copy(update={"items": items}))


async def send_text(harness, text, triage_result=None, **input_fields):
    """Run a turn in which a model returns `triage_result`, or with no model if that is None."""
    if triage_result:
        return await harness.run_turn(text, triage_result, **input_fields)
    return await harness.run_turn(text, reasoner=OfflineReasoner(), **input_fields)


async def confirm_offer(harness, result):
    """Confirm the offer of `result`, and return the input fields that later turns then have."""
    await harness.run_turn(None, action_updates=["confirmed"])
    offers = [result.prompt.request["last_offer"]]
    return {"confirmed_offers": offers, "is_handed_off": True}


def describe_offer(result):
    offer = result.prompt.offer
    return offer.kind, offer.order.number, {line.title: line.quantity for line in offer.lines}


@pytest.mark.parametrize("has_model", [False, True])
@pytest.mark.parametrize("is_confirmed", [False, True])
@pytest.mark.parametrize(("language", "text"), FOLLOW_UPS)
async def test_counterpart_of_item_is_other_item_of_its_order(harness, language, text, is_confirmed, has_model):
    teapot, plate, lamp = TITLES[language]
    add_order(harness, teapot, plate)
    add_order(harness, lamp)
    result = await send_text(harness, REFUND_TEXTS[language], has_model and create_triage("refund", items=[teapot]))
    fields = await confirm_offer(harness, result) if is_confirmed else {}
    result = await send_text(harness, text, has_model and create_triage("refund", another_order=True), **fields)
    expected_offer = ("refund", "41000", {plate: 1} if is_confirmed else {teapot: 1, plate: 1})
    assert describe_offer(result) == expected_offer
    assert describe_offer(await harness.run_turn("please", **fields)) == expected_offer
    assert (await harness.run_turn(None, action_updates=["confirmed"])).prompt is None


@pytest.mark.parametrize("has_model", [False, True])
@pytest.mark.parametrize("is_confirmed", [False, True])
@pytest.mark.parametrize(("language", "text"), FOLLOW_UPS)
async def test_counterpart_of_order_is_other_eligible_order(harness, language, text, is_confirmed, has_model):
    for title, status in zip(TITLES[language], ("processing", "processing", "delivered"), strict=True):
        add_order(harness, title, status=status)
    result = await send_text(harness, CANCEL_TEXTS[language], has_model and create_triage("cancel", "41000"))
    fields = await confirm_offer(harness, result) if is_confirmed else {}
    result = await send_text(harness, text, has_model and create_triage("cancel"), **fields)
    assert describe_offer(result) == ("cancel", "41001", {})
    result = await harness.run_turn(None, action_updates=["confirmed"])
    assert get_order_numbers(result) == ([] if is_confirmed else ["41000"])  # the first offer is not lost


@pytest.mark.parametrize(
    ("orders", "texts", "expected_number", "expected_quantities"),
    [
        (
            [["Mug", "Mug", "Plate"], ["Mug"]],
            ["refund one mug from order 41000", "the other one too"],
            "41000",
            {"Mug": 2},
        ),
        ([["Teapot", "Plate"], ["Lamp"]], ["refund the teapot", "no, the other one"], "41000", {"Plate": 1}),
        ([["Чайник", "Поднос"], ["Лампа"]], ["верните за чайник", "нет, за другой"], "41000", {"Поднос": 1}),
        ([["Teapot", "Plate", "Mug"], ["Lamp"]], ["refund the teapot", "the other one too"], "41000", {"Teapot": 1}),
        ([["Teapot", "Plate", "Mug"], ["Lamp"]], ["refund the teapot", "no, the other one"], "41000", {}),
        ([["Teapot"], ["Teapot", "Mug"]], ["refund order 41000", "the other one too"], "41001", {"Teapot": 1}),
        (
            [["Teapot", "Plate"], ["Lamp"]],
            ["refund the teapot", "the other one is fine, refund the teapot"],
            "41000",
            {"Teapot": 1},
        ),
        (
            [["Mug", "Mug", "Plate", "Teapot"]],
            ["refund one mug", "the other one too", "and the plate too"],
            "41000",
            {"Mug": 2, "Plate": 1},
        ),
    ],
)
async def test_counterpart_preselects_only_certain_items(harness, orders, texts, expected_number, expected_quantities):
    for titles in orders:
        add_order(harness, *titles)
    for text in texts:
        result = await send_text(harness, text)
    assert describe_offer(result) == ("refund", expected_number, expected_quantities)
    assert result.prompt.offer.are_lines_unclear or "fine" in text
    next_result = await harness.run_turn(None, action_updates=["confirmed"])
    assert (next_result.prompt is None) == (expected_number == "41000")


@pytest.mark.parametrize(
    ("other_title", "texts"),
    [("Lamp", ["refund the teapot from order 41000"]), ("Glass teapot", ["refund the teapot", "41000", "please"])],
)
async def test_counterpart_with_two_readings_asks_for_order(harness, other_title, texts):
    add_order(harness, "Teapot", "Plate")
    add_order(harness, other_title)
    for text in [*texts, "the other one too"]:
        result = await send_text(harness, text)
    assert (get_prompt_kind(result), get_order_numbers(result)) == ("choice", ["41001", "41000"])
    assert describe_offer(await harness.run_turn("41000")) == ("refund", "41000", {"Teapot": 1, "Plate": 1})
    assert (await harness.run_turn(None, action_updates=["confirmed"])).prompt is None


async def test_counterpart_among_several_orders_asks_for_order(harness):
    for title in TITLES["en"]:
        add_order(harness, title, status="processing")
    await send_text(harness, CANCEL_TEXTS["en"])
    result = await send_text(harness, "the other one too")
    assert (get_prompt_kind(result), get_order_numbers(result)) == ("choice", ["41002", "41001"])


async def test_counterpart_of_removed_item_does_not_cancel_order(harness):
    add_order(harness, "Teapot", "Plate", "Mug", status="processing")
    add_order(harness, "Lamp", status="processing")
    await send_text(harness, "cancel the teapot")
    assert get_prompt_kind(await send_text(harness, "the other one too")) == "choice"
    assert describe_offer(await harness.run_turn("41000")) == ("change", "41000", {})


@pytest.mark.parametrize(
    "texts", [("where is order 41000", "same for the other"), ("где заказ 41000", "и второй тоже")]
)
async def test_counterpart_repeats_status_question(harness, texts):
    add_order(harness, "Teapot", status="shipped")
    add_order(harness, "Lamp", status="shipped")
    for text in texts:
        result = await send_text(harness, text)
    assert (result.intent, result.prompt, get_order_numbers(result)) == ("order_status", None, ["41001"])


@pytest.mark.parametrize("has_model", [False, True])
async def test_counterpart_repeats_status_question_that_follows_action(harness, has_model):
    add_order(harness, "Teapot", status="processing")
    add_order(harness, "Lamp", status="processing")
    fields = await confirm_offer(harness, await send_text(harness, CANCEL_TEXTS["en"]))
    for text in ("has it shipped?", "and the other one"):
        result = await send_text(harness, text, has_model and create_triage("order_status"), **fields)
    assert (result.prompt, get_order_numbers(result)) == (None, ["41001"])


async def test_counterpart_repeats_action_whose_order_was_chosen_by_number(harness):
    add_order(harness, "Teapot", status="processing")
    add_order(harness, "Lamp", status="processing")
    await send_text(harness, "cancel my order")
    fields = await confirm_offer(harness, await send_text(harness, "41000"))
    assert describe_offer(await send_text(harness, "the other one too", **fields)) == ("cancel", "41001", {})


@pytest.mark.parametrize("has_model", [False, True])
@pytest.mark.parametrize(
    ("language", "text"), [("en", "don't refund the other one"), ("ru", "за другой не возвращайте")]
)
async def test_refusal_of_counterpart_keeps_offer_that_excludes_it(harness, language, text, has_model):
    teapot, plate, _ = TITLES[language]
    add_order(harness, teapot, plate)
    refusal_triage = has_model and create_triage("refund", withdraws_request=True)
    await send_text(harness, REFUND_TEXTS[language], has_model and create_triage("refund", items=[teapot]))
    assert describe_offer(await send_text(harness, text, refusal_triage)) == ("refund", "41000", {teapot: 1})
    await send_text(harness, "the other one too")
    assert (await send_text(harness, text, refusal_triage)).has_dropped_request


async def test_counterpart_gets_same_address(harness):
    add_order(harness, "Teapot", status="processing")
    add_order(harness, "Lamp", status="processing")
    await send_text(harness, "change the address of order 41000 to Oak Street 21, Leeds")
    result = await send_text(harness, "same for the other")
    assert describe_offer(result) == ("address", "41001", {})
    assert result.prompt.request["new_address"] == "Oak Street 21, Leeds"


@pytest.mark.parametrize(
    "text",
    [
        "swap it for the other one",
        "обменяйте на другой",
        "the other day I ordered",
        "cancel the second one",
        "другой размер",
        "the other one is fine too",
        "второй тоже оставлю",
        "I won't return the other one",
        "не хочу вернуть другой",
        "другой",
    ],
)
def test_text_without_counterpart(text):
    assert not refers_to_counterpart(text)


async def test_counterpart_without_offer_does_not_widen_request(harness):
    add_order(harness, "Teapot", "Plate", "Mug")
    result = await send_text(harness, None, messages=["refund the teapot", "the other one too"])
    assert describe_offer(result) == ("refund", "41000", {"Teapot": 1})
