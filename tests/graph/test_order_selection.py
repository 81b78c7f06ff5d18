"""Which of a customer's orders a message selects when it has no labelled order number."""

import pytest

from graph.offline.reasoner import OfflineReasoner
from graph.order_reference import ALL_ORDERS_QUERY, OrderReference
from graph.resolution import resolve_request
from graph.text.references import find_described_statuses
from tests.graph.harness import TODAY, create_order, create_triage, get_order_numbers, get_prompt_kind

ADDRESS = "Tverskaya 12 apt 5, Moscow 125009"


@pytest.fixture(autouse=True)
def add_orders(harness):
    harness.shop.orders = [
        create_order("5001", status="delivered"),
        create_order("6002", status="processing"),
        create_order("7003", status="shipped"),
    ]


async def test_refund_status_without_evidence_asks_for_order(harness):
    result = await harness.run_turn("when do i get the money", create_triage("refund_status"))
    assert (get_prompt_kind(result), result.status_answers) == ("choice", [])
    result = await harness.run_turn("5001")
    assert (result.intent, get_order_numbers(result)) == ("refund_status", ["5001"])


async def test_refund_status_uses_discussed_or_only_order(harness):
    result = await harness.run_turn("my money?", create_triage("refund_status"), recent_order_numbers=["5001"])
    assert (result.prompt, get_order_numbers(result)) == (None, ["5001"])
    harness.shop.orders, harness.recent_order_numbers = harness.shop.orders[1:2], []
    result = await harness.run_turn("my money?", create_triage("refund_status"))
    assert (result.prompt, get_order_numbers(result)) == (None, ["6002"])


@pytest.mark.parametrize(
    ("texts", "expected_kind", "expected_number"),
    [
        (["верните деньги за 5001"], "confirmation", "5001"),
        (["верните 5001 рублей"], "choice", "7003"),
        (["верните деньги за 9999"], "choice", "7003"),
        (["верните деньги за 5001", "верните деньги за 7003"], "confirmation", "7003"),
        (["верните деньги за заказ 5001", "верните деньги, я брал его за 4990"], "confirmation", "5001"),
        (["need to change adress on 6002"], "address", "6002"),
        (["need to change delivery for 6002"], "confirmation", "6002"),
        (["change my address", "Тверь, Советская 3, 170100"], "choice", "7003"),
        (["change my address", "i think it is 6002"], "address", "6002"),
        (["I want a refund", "the one that already came"], "confirmation", "5001"),
        (["хочу вернуть деньги", "тот, который уже пришёл"], "confirmation", "5001"),
        (["cancel my order", "the one that hasn't shipped yet"], "confirmation", "6002"),
        (["отмените заказ", "который ещё не отправлен"], "confirmation", "6002"),
    ],
)
async def test_offline_dialogue_selects_order(harness, texts, expected_kind, expected_number):
    for text in texts:
        result = await harness.run_turn(text, reasoner=OfflineReasoner())
    assert (get_prompt_kind(result), get_order_numbers(result)[0]) == (expected_kind, expected_number)


async def test_address_at_choice_prompt_is_kept_and_can_be_replaced(harness):
    await harness.run_turn("change my address", reasoner=OfflineReasoner())
    assert get_prompt_kind(await harness.run_turn(ADDRESS, reasoner=OfflineReasoner())) == "choice"
    assert (await harness.run_turn("6002")).prompt.request["new_address"] == ADDRESS
    result = await harness.run_turn("Arbat 3 apt 7, Moscow 119002", reasoner=OfflineReasoner())
    assert result.prompt.request["new_address"] == "Arbat 3 apt 7, Moscow 119002"
    assert get_order_numbers(result) == ["6002"]


@pytest.mark.parametrize(
    ("text", "expected_count"), [("отмените вчерашний заказ", 1), ("cancel, I asked yesterday", 2)]
)
def test_day_selects_order_only_if_it_describes_order(harness, text, expected_count):
    order, other_order = harness.shop.orders[1:]
    orders = [order.model_copy(update={"created_at": order.created_at.replace(day=4)}), other_order]
    today = order.created_at.date().replace(day=5)
    resolution = resolve_request("cancel", OrderReference(text=text), {ALL_ORDERS_QUERY: orders}, today)
    assert (len(resolution.orders), resolution.orders[0].number) == (expected_count, "6002")


async def test_status_selects_among_orders_with_same_item(harness):
    triage_result = create_triage("change_order", detail="exchange", items=["headphones"])
    await harness.run_turn("can i swap the headphones", triage_result)
    assert (await harness.run_turn("the one that already came", triage_result)).prompt.offer.order.number == "5001"


@pytest.mark.parametrize(
    ("text", "expected_statuses"),
    [
        ("the undelivered one", ("pending", "processing", "shipped")),
        ("который в пути", ("shipped",)),
        ("one came and one is in transit", ()),
        ("I got no idea", ()),
    ],
)
def test_described_statuses(text, expected_statuses):
    assert find_described_statuses(text) == expected_statuses


@pytest.mark.parametrize(
    ("text", "triage_fields", "expected_numbers"),
    [
        ("wrong address", {"intent": "change_order", "detail": "address"}, ["7003", "6002"]),
        ("wrong apartment number", {"intent": "change_order"}, ["7003", "6002"]),
        ("remove the headphones", {"intent": "change_order"}, ["7003", "6002"]),
        ("an item is missing", {"intent": "order_problem", "detail": "lost"}, ["7003", "5001"]),
        ("they came broken", {"intent": "order_problem", "detail": "damaged"}, ["7003", "5001"]),
        ("return the headphones", {"intent": "refund", "items": ["headphones"]}, ["7003", "5001"]),
        ("хочу вернуть деньги", {"intent": "refund"}, ["7003", "6002", "5001"]),
    ],
)
async def test_choice_omits_orders_whose_status_excludes_request(harness, text, triage_fields, expected_numbers):
    result = await harness.run_turn(text, create_triage(**triage_fields))
    assert sorted(get_order_numbers(result), reverse=True) == expected_numbers


async def test_button_of_settled_request_does_not_change_other_request_of_its_message(harness):
    text = "return the headphones, and refund 6002"
    other_request = create_triage("refund", "6002")
    await harness.run_turn(text, create_triage("refund", items=["headphones"], other_requests=[other_request]))
    await harness.run_turn("5001")
    await harness.run_turn(None, action_updates=["dropped"])
    selection = {"intent": "refund", "messages": [text]}
    result = await harness.run_turn(None, selected_order_number="7003", selected_request=selection)
    assert result.prompt.offer.order.number == "7003"
    result = await harness.run_turn(None, action_updates=["confirmed"])
    assert result.prompt.offer.order.number == "6002"


@pytest.mark.parametrize("text", ["the one i ordered yesterday", "тот что вчера делал"])
async def test_day_of_order_answers_choice(harness, text):
    order = harness.shop.orders[1]
    harness.shop.orders[1] = order.model_copy(update={"created_at": order.created_at.replace(day=TODAY.day - 1)})
    await harness.run_turn("cancel my order", reasoner=OfflineReasoner())
    assert (await harness.run_turn(text, reasoner=OfflineReasoner())).prompt.offer.order.number == "6002"


@pytest.mark.parametrize(
    ("text", "expected_numbers"),
    [
        ("not yesterday's", ["41000", "41001"]),
        ("не вчерашний", ["41000", "41001"]),
        ("the lamp, I told you yesterday", ["41000"]),
        ("yesterday's order is fine, but cancel the lamp", ["41000"]),
    ],
)
def test_day_selects_no_order_if_negated_or_contradicted_by_item(text, expected_numbers):
    orders = [create_order("41000", item="Lamp"), create_order("41001")]
    orders[1] = orders[1].model_copy(update={"created_at": orders[1].created_at.replace(day=TODAY.day - 1)})
    reference = OrderReference(listed_numbers=["41001", "41000"], text=text, should_scan_text=True)
    resolution = resolve_request("cancel", reference, {ALL_ORDERS_QUERY: orders}, TODAY)
    assert sorted(order.number for order in resolution.orders) == expected_numbers
