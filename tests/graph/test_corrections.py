"""A correction of an order number, of an item or of a completed refund loses no request and repeats none."""

import pytest

from graph.domain.order import Item
from graph.offline.reasoner import OfflineReasoner
from tests.graph.harness import CONFIRMED_OFFER, create_order, create_triage

CONFIRMED_CANCELLATION = CONFIRMED_OFFER | {"kind": "cancel"}


def get_offer_subject(result):
    offer = result.prompt and result.prompt.offer
    return offer and (offer.kind, offer.order.number, {line.title: line.quantity for line in offer.lines})


def add_delivered_order(harness, refunded_mug_count=0):
    items = (Item(name="Shoes"), Item(name="Mug", quantity=3, refunded_quantity=refunded_mug_count))
    harness.shop.orders = [create_order("41000", status="delivered").model_copy(update={"items": items})]
    harness.recent_order_numbers = ["41000"]


async def run_each_triage(harness, text, triage_result, **input_fields):
    """Return the results for `text` with both values of `withdraws_request`, and with no model."""
    responses = [triage_result.model_copy(update={"withdraws_request": value}) for value in (False, True)]
    results = [await harness.run_uncommitted_turn(text, response, **input_fields) for response in responses]
    return [*results, await harness.run_uncommitted_turn(text, reasoner=OfflineReasoner(), **input_fields)]


@pytest.mark.parametrize("is_confirmed", [False, True])
async def test_corrected_number_moves_action_to_intended_order(harness, is_confirmed):
    harness.shop.orders = [create_order(number, status="processing") for number in ("41000", "41001")]
    harness.recent_order_numbers = ["41000"]
    input_fields = {"confirmed_offers": [CONFIRMED_CANCELLATION]} if is_confirmed else {}
    if not is_confirmed:
        await harness.run_turn("cancel 41000", create_triage("cancel", "41000"))
    for text in (
        "sorry wrong number, i meant 41001. i still want the kettle",
        "41001 not 41000",
        "keep 41000 and cancel 41001",
        "ой, 41001",
        "41000 оставьте, отменить надо 41001",
    ):
        for result in await run_each_triage(harness, text, create_triage("cancel", "41001"), **input_fields):
            assert (get_offer_subject(result), result.has_dropped_request) == (("cancel", "41001", {}), True), text
    for text, intent in (
        ("don't cancel 41001", "cancel"),
        ("41001 не отменяйте", "cancel"),
        ("never mind, when does 41001 ship?", "order_status"),
    ):
        for result in await run_each_triage(harness, text, create_triage(intent, "41001"), **input_fields):
            assert get_offer_subject(result) is None, text


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("you sent the wrong one, refund 41001", "refund"),
        ("вы перепутали размер, верните деньги за заказ 41001", "refund"),
        ("41001 was meant as a gift and has not come yet", "order_status"),
    ],
)
async def test_mistake_in_other_order_keeps_first_request(harness, text, intent):
    harness.shop.orders = [create_order(number, status="delivered") for number in ("41000", "41001")]
    harness.recent_order_numbers = ["41000"]
    result = await harness.run_turn(text, create_triage(intent, "41001"), confirmed_offers=[CONFIRMED_OFFER])
    assert not result.has_dropped_request
    assert bool(get_offer_subject(result)) == (intent == "refund")


async def test_corrected_number_keeps_requested_quantity(harness):
    items = (Item(name="Shoes"), Item(name="Mug", quantity=3))
    harness.shop.orders = [create_order("41001", status="delivered").model_copy(update={"items": items})]
    harness.recent_order_numbers = ["41000"]
    offers, triage_result = [CONFIRMED_OFFER | {"quantities": {"Mug": 1}}], create_triage("refund", "41001")
    for result in await run_each_triage(harness, "sorry, 41001", triage_result, confirmed_offers=offers):
        assert get_offer_subject(result) == ("refund", "41001", {"Mug": 1})


async def test_negated_number_is_not_intended_order(harness):
    harness.shop.orders = [create_order(number, status="processing") for number in ("41000", "41001")]
    harness.recent_order_numbers = ["41000"]
    triage_result = create_triage("order_status", "41001")
    for result in await run_each_triage(harness, "not 41001", triage_result, confirmed_offers=[CONFIRMED_CANCELLATION]):
        assert get_offer_subject(result) is None


async def test_corrected_number_of_side_question_starts_no_action(harness):
    harness.shop.orders = [create_order(number) for number in ("41000", "41001", "41002")]
    harness.recent_order_numbers = ["41002"]
    triage_result = create_triage("order_status", "41001")
    result = await harness.run_turn("sorry, 41001", triage_result, confirmed_offers=[CONFIRMED_CANCELLATION])
    assert (result.prompt, result.reply_kind) == (None, "status")


@pytest.mark.parametrize(
    ("offered_name", "text", "item_names", "expected_quantities"),
    [
        ("shoes", "oops not the shoes, the mugs. keeping the shoes", ["mugs"], {"Mug": 3}),
        ("shoes", "not the shoes the mugs", ["mugs"], {"Mug": 3}),
        ("mugs", "no, just one", [], {"Mug": 1}),
        ("mugs", "no, 2 mugs", ["2 mugs"], {"Mug": 2}),
        ("mugs", "scratch that, i found the 2 mugs", ["2 mugs"], None),
        ("shoes", "no, I'll keep the mugs too", ["mugs"], None),
        ("shoes", "forget it, don't refund the mugs either", ["mugs"], None),
        ("shoes", "scratch that, the shoes fit after all", ["shoes"], None),
    ],
)
async def test_reported_withdrawal_keeps_other_items(harness, offered_name, text, item_names, expected_quantities):
    add_delivered_order(harness)
    await harness.run_turn(f"refund the {offered_name}", create_triage("refund", items=[offered_name]))
    result = await harness.run_turn(text, create_triage("refund", items=item_names, withdraws_request=True))
    assert get_offer_subject(result) == (expected_quantities and ("refund", "41000", expected_quantities))


async def test_item_that_is_ruled_out_is_not_offered_without_model(harness):
    add_delivered_order(harness)
    result = await harness.run_turn("don't refund the shoes, refund the mugs", reasoner=OfflineReasoner())
    assert get_offer_subject(result) == ("refund", "41000", {"Mug": 3})


@pytest.mark.parametrize("refunded_mug_count", [2, 3])
async def test_correction_of_completed_refund_is_escalated(harness, refunded_mug_count):
    add_delivered_order(harness, refunded_mug_count)
    for text, item_names in (("oh wait my husband wants to keep one, so just 1", ["1 mug"]), ("вернее за одну", [])):
        for result in await run_each_triage(harness, text, create_triage("refund", items=item_names)):
            assert (result.stage, result.prompt) == ("escalate", None), text
    for text, expected_stage in (("not the mugs, the shoes", "escalate"), ("refund the shoes", "ask_client")):
        result = await harness.run_uncommitted_turn(text, create_triage("refund", items=["shoes"]))
        assert (result.stage, get_offer_subject(result)) == (expected_stage, ("refund", "41000", {"Shoes": 1}))


@pytest.mark.parametrize(
    ("text", "intent", "expected_subject"),
    [
        ("i dont need a replacement, just the money for it", "refund", ("refund", "41000", {"Mug": 1})),
        ("замена не нужна, верните деньги", "refund", ("refund", "41000", {"Mug": 1})),
        ("i dont need a replacement just the money", "refund", ("refund", "41000", {"Mug": 1})),
        ("i dont need a replacement", "refund", ("refund", "41000", {"Mug": 1})),
        ("no replacement needed, no refund either", "refund", None),
        ("i dont need a replacement or the money", "refund", None),
        ("i dont need a replacement, i glued it", "other", None),
        ("замена не нужна, и деньги тоже", "refund", None),
        ("i dont need a replacement, i'll keep it", "other", None),
        ("no replacement needed, never mind", "other", None),
        ("i don't need a refund", "refund", None),
    ],
)
async def test_refused_replacement_keeps_offered_refund(harness, text, intent, expected_subject):
    add_delivered_order(harness)
    report = create_triage("order_problem", "41000", detail="damaged", items=["one mug"])
    await harness.run_turn("one mug in 41000 is chipped", report)
    for result in await run_each_triage(harness, text, create_triage(intent)):
        assert (get_offer_subject(result), result.has_dropped_request) == (expected_subject, not expected_subject)


async def test_refused_replacement_withdraws_request_for_replacement(harness):
    add_delivered_order(harness)
    report = create_triage("order_problem", "41000", detail="damaged", items=["one mug"])
    await harness.run_turn("one mug in 41000 is chipped, send a replacement", report)
    for result in await run_each_triage(harness, "cancel the replacement", create_triage("refund")):
        assert (get_offer_subject(result), result.has_dropped_request) == (None, True)


@pytest.mark.parametrize("text", ["no replacement needed, get me a human", "no exchange needed, my money or a human"])
async def test_refused_replacement_keeps_operator_request(harness, text):
    add_delivered_order(harness)
    await harness.run_turn("refund one mug in 41000", create_triage("refund", "41000", items=["one mug"]))
    assert (await harness.run_turn(text, create_triage("human"))).stage == "escalate"


@pytest.mark.parametrize(
    ("text", "item_name", "expected_quantity"),
    [
        ("order 41000, please refund", "mug", 1),
        ("order 41000, please refund", "mugs", 3),
        ("order 41000, refund each of them", "mug", 3),
        ("order 41000, refund those three", "mug", 3),
        ("order 41000, refund the cups", "mug", 3),
    ],
)
async def test_item_name_from_earlier_message_gives_quantity(harness, text, item_name, expected_quantity):
    add_delivered_order(harness)
    result = await harness.run_turn(text, create_triage("refund", "41000", items=[item_name]))
    assert get_offer_subject(result) == ("refund", "41000", {"Mug": expected_quantity})


async def test_order_with_no_remaining_item_opens_no_item_picker(harness):
    items = (Item(name="Shoes", refunded_quantity=1), Item(name="Mug", quantity=3, refunded_quantity=3))
    harness.shop.orders = [create_order("41000", status="delivered").model_copy(update={"items": items})]
    result = await harness.run_turn("refund the mugs from 41000 too", create_triage("refund", "41000", items=["mugs"]))
    assert not result.prompt.offer.are_lines_unclear
