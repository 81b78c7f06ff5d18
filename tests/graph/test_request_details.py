"""What kind of action a request leads to, and which policy its offer quotes, if no model reports a detail."""

import pytest

from graph.domain.order import Item
from graph.domain.passage import Passage
from graph.llm.schemas import TriageInput
from graph.offline.triage import classify_request
from graph.request import build_requests
from graph.text.request_details import detect_request_detail
from tests.graph.harness import create_order, create_triage

LOST_PARCELS = Passage("faq.md", "Late or lost parcels", "If a parcel is missing after 5 days, we trace it.")
MISSING_ITEMS = Passage("faq.md", "Missing or damaged items", "Tell us, and we resend the item.")


def list_requests(text, triage_result=None):
    """Return the (intent, detail) of each request in `text`, which is triaged offline without a `triage_result`."""
    triage_input = TriageInput.from_text(text)
    turn_input = {"messages": [text], "language": "en", "recent_order_numbers": []}
    result = triage_result or classify_request(triage_input)
    requests = build_requests(result, triage_input, turn_input, is_offline=not triage_result)
    return [(request["intent"], request["detail"]) for request in requests]


@pytest.mark.parametrize(
    ("text", "expected_request"),
    [
        ("the kettle is broken, please replace it", ("change_order", "exchange")),
        ("I don't want a refund, I want an exchange", ("change_order", "exchange")),
        ("exchange the shirt for size L, same address", ("change_order", "exchange")),
        ("чайник сломан, замените пожалуйста", ("change_order", "exchange")),
        ("деньги не нужны, хочу обмен", ("change_order", "exchange")),
        ("I don't want an exchange, I want to return it", ("refund", "none")),
        ("no replacement, just refund me", ("refund", "none")),
        ("обмен не нужен, хочу вернуть товар", ("refund", "none")),
        ("I want to replace the phone number in my order", ("change_order", "none")),
        ("замените получателя", ("change_order", "none")),
        ("получил заказ а там одна кружка вместо двух", ("order_problem", "lost")),
        ("got one mug instead of two", ("order_problem", "lost")),
        ("did the refund go thru?", ("refund_status", "none")),
        ("деньги уже отправили?", ("refund_status", "none")),
        ("I sent the coat back, still no refund", ("refund_status", "none")),
        ("сдала пальто, денег до сих пор нет", ("refund_status", "none")),
    ],
)
def test_offline_triage_distinguishes_exchange_refund_and_other_change(text, expected_request):
    assert list_requests(text) == [expected_request]


@pytest.mark.parametrize(
    ("text", "expected_detail"),
    [
        ("it is cracked", "damaged"),
        ("на кружке скол", "damaged"),
        ("I lost the receipt, and the kettle is broken", "damaged"),
        ("почта потеряла посылку", "lost"),
        ("the teapot wasn't in the box", "lost"),
        ("кружку не доложили", "lost"),
        ("it isn't broken, I just don't like it", "none"),
        ("I want to return the dental floss and the chips", "none"),
        ("I lost the receipt", "none"),
        ("the tracking number is missing", "none"),
        ("верните деньги, сколько это займёт?", "none"),
        ("я потерял чек", "none"),
        ("хочу вернуть, денег не хватает", "none"),
    ],
)
def test_loss_is_detected_only_if_asserted_of_goods(text, expected_detail):
    assert detect_request_detail("refund", "none", text) == expected_detail


def test_keyword_about_one_order_is_not_applied_to_another():
    triage_result = create_triage("refund", "41000", other_requests=[create_triage("order_problem", "41001")])
    requests = list_requests("Refund 41000, and 41001 arrived broken", triage_result)
    assert requests == [("refund", "none"), ("order_problem", "damaged")]


@pytest.mark.parametrize(
    ("text", "item_names", "passages", "expected_policy", "expected_titles"),
    [
        ("the parcel is missing", [], [MISSING_ITEMS, LOST_PARCELS], LOST_PARCELS, ["Mug", "Teapot"]),
        ("there is no mug", ["mug"], [LOST_PARCELS, MISSING_ITEMS], MISSING_ITEMS, ["Mug"]),
        ("there is no mug", ["mug"], [LOST_PARCELS], None, ["Mug"]),
        ("one item is missing", [], [LOST_PARCELS, MISSING_ITEMS], MISSING_ITEMS, []),  # the customer selects it
    ],
)
async def test_missing_item_and_lost_parcel_get_their_own_policy_and_lines(
    harness, text, item_names, passages, expected_policy, expected_titles
):
    harness.shop.orders = [create_order("41000").model_copy(update={"items": (Item(name="Mug"), Item(name="Teapot"))})]
    harness.knowledge.search_passages = lambda query, limit: passages
    result = await harness.run_turn(text, create_triage("order_problem", detail="lost", items=item_names))
    assert result.prompt.offer.policy == expected_policy
    assert [line.title for line in result.prompt.offer.lines] == expected_titles
