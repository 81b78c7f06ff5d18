"""A message that takes a request back starts no action, and reaches whoever has the request."""

import pytest

from graph.domain.order import Item
from graph.offline.reasoner import OfflineReasoner
from graph.text.withdrawals import find_withdrawal
from tests.graph.harness import CONFIRMED_OFFER, DELIVERY, create_order, create_triage

WITHDRAWALS = [
    "не надо, передумала",
    "отмените возврат",
    "возврат больше не нужен",
    "changed my mind, i'll keep it",
    "actually nvm ill keep it",
    "no i mean i dont want to return the mug anymore",
    "cancel my refund request",
    "keep it, no refund",
]


@pytest.fixture(autouse=True)
def add_order(harness):
    harness.shop.orders = [create_order("41000")]


async def run_offline_turn(harness, text, **input_fields):
    return await harness.run_uncommitted_turn(text, reasoner=OfflineReasoner(), **input_fields)


async def test_withdrawal_drops_offer_and_starts_nothing(harness):
    await harness.run_turn("refund 41000", create_triage("refund", "41000"))
    for text in [*WITHDRAWALS, "no"]:
        result = await run_offline_turn(harness, text)
        assert (result.stage, result.prompt, result.has_dropped_request) == ("reply", None, True), text


async def test_withdrawal_of_active_action_is_escalated(harness):
    for text in WITHDRAWALS:
        result = await run_offline_turn(harness, text, confirmed_offers=[CONFIRMED_OFFER])
        assert (result.reason, result.prompt, result.has_dropped_request) == ("needs_operator", None, True), text


@pytest.mark.parametrize("intent", ["refund", "cancel", "other"])
async def test_withdrawal_reported_by_model_is_escalated(harness, intent):
    triage_result = create_triage(intent, withdraws_request=True)
    result = await harness.run_turn("scratch that refund", triage_result, confirmed_offers=[CONFIRMED_OFFER])
    assert (result.reason, result.prompt, result.has_dropped_request) == ("needs_operator", None, True)


async def test_explicit_withdrawal_with_no_request_starts_nothing(harness):
    result = await run_offline_turn(harness, "changed my mind, i'll keep it")
    assert (result.reason, result.prompt, result.has_dropped_request) == ("needs_operator", None, False)


@pytest.mark.parametrize(
    ("text", "expected_kind"),
    [
        ("я передумала", "cancel"),
        ("I changed my mind, please cancel", "cancel"),
        ("you can keep it, don't ship", "cancel"),
        ("замена не нужна, нужны деньги", "refund"),
        ("I don't want to keep it, give me a refund", "refund"),
        ("I don't want a refund, I want an exchange", "exchange"),
    ],
)
async def test_change_of_mind_with_no_request_is_request(harness, text, expected_kind):
    result = await run_offline_turn(harness, text)
    assert (result.prompt.offer.kind, result.has_dropped_request) == (expected_kind, False)


@pytest.mark.parametrize(
    ("text", "expected_kind", "is_dropped"),
    [
        ("I don't want a refund, I want an exchange", "exchange", True),
        ("I changed my mind, refund it", "refund", False),
    ],
)
async def test_action_named_beside_withdrawal_is_offered(harness, text, expected_kind, is_dropped):
    await harness.run_turn("refund 41000", create_triage("refund", "41000"))
    result = await run_offline_turn(harness, text)
    assert (result.prompt.offer.kind, result.has_dropped_request) == (expected_kind, is_dropped)


async def test_bare_refusal_without_prompt_withdraws_nothing(harness):
    assert not (await run_offline_turn(harness, "no thanks", confirmed_offers=[CONFIRMED_OFFER])).has_dropped_request


@pytest.mark.parametrize(
    ("text", "is_withdrawal"),
    [
        ("пусть будет размер M", False),
        ("размер M пусть будет", False),
        ("пусть едет на Ленина 5", False),
        ("оставьте заказ у двери", False),
        ("keep it simple, size M", False),
        ("keep it at the pickup point", False),
        ("ладно, пусть будет", True),
        ("пусть будет как было", True),
        ("пусть едет на старый адрес", True),
        ("оставьте заказ 41000", True),
        ("I'll keep it after all", True),
        ("ill keep it thanks", True),
    ],
)
def test_phrase_of_keeping_is_withdrawal_only_without_new_state(text, is_withdrawal):
    assert bool(find_withdrawal(text)) == is_withdrawal


@pytest.mark.parametrize("is_reported", [False, True])
async def test_question_after_change_of_mind_is_answered_during_hand_off(harness, is_reported):
    triage_result = create_triage("question", faq=DELIVERY.title, withdraws_request=is_reported)
    result = await harness.run_turn("nvm. how much is shiping", triage_result, is_handed_off=True)
    assert (result.stage, result.reply_text, result.has_dropped_request) == ("reply", DELIVERY.text, False)
    assert (await run_offline_turn(harness, "nvm", is_handed_off=True)).reason == "needs_operator"


@pytest.mark.parametrize(
    ("text", "intent", "items", "expected_kind"),
    [
        ("hmm actually can i just drop the mug and keep the lamp", "change_order", ["mug"], "change"),
        ("not that, cancel the mug", "cancel", ["mug"], "change"),
        ("no, I will keep the mug", "cancel", ["mug"], None),
    ],
)
async def test_reported_withdrawal_keeps_request_for_other_item(harness, text, intent, items, expected_kind):
    order = create_order("41000", status="processing")
    harness.shop.orders = [order.model_copy(update={"items": (Item(name="Lamp"), Item(name="Mug"))})]
    await harness.run_turn("cancel my lamp order", create_triage("cancel", items=["lamp"]))
    result = await harness.run_turn(text, create_triage(intent, items=items, withdraws_request=True))
    assert (result.prompt and result.prompt.offer.kind) == expected_kind


@pytest.mark.parametrize("is_confirmed", [False, True])
@pytest.mark.parametrize(
    ("text", "fields", "expected_kind"),
    [
        ("hm or just ship it to 9 Birch Lane, Tulsa", {"new_address": "9 Birch Lane, Tulsa"}, "address"),
        ("хотя стоп\nлампу оставьте, кружки только не нужны", {"items": ["кружки"]}, "change"),
        ("hang on could I get them in a 43", {"detail": "exchange"}, "exchange"),
        ("hang on, scratch that", {}, None),
        ("стоп, лампу оставлю", {"items": ["лампу"]}, None),
        ("не отменяйте, лампа нужна", {"items": ["лампа"]}, None),
        ("не надо лампу отменять", {"items": ["лампу"]}, None),
        ("don't cancel it, ship it to the same address", {"detail": "address"}, None),
    ],
)
async def test_reported_withdrawal_keeps_change_that_it_describes(harness, text, fields, expected_kind, is_confirmed):
    order = create_order("41000", status="processing")
    harness.shop.orders = [order.model_copy(update={"items": (Item(name="Лампа"), Item(name="Кружка"))})]
    input_fields = {"confirmed_offers": [CONFIRMED_OFFER | {"kind": "cancel"}]} if is_confirmed else {}
    if not is_confirmed:
        await harness.run_turn("cancel 41000", create_triage("cancel", "41000"))
    triage_result = create_triage("change_order", "41000", withdraws_request=True, **fields)
    result = await harness.run_turn(text, triage_result, **input_fields)
    assert (result.prompt and result.prompt.offer.kind, result.has_dropped_request) == (expected_kind, True)


@pytest.mark.parametrize("is_confirmed", [False, True])
@pytest.mark.parametrize(
    ("address", "is_offered"),
    [("9 Birch Lane, Tulsa", False), ("9 Birch Ln Tulsa", False), ("Birch Lane", False), ("4 Elm Road, Austin", True)],
)
async def test_reported_withdrawal_of_address_offers_only_another_one(harness, address, is_offered, is_confirmed):
    harness.shop.orders = [create_order("41000", status="processing")]
    record = CONFIRMED_OFFER | {"kind": "address", "description": "9 Birch Lane, Tulsa"}
    if not is_confirmed:
        triage_result = create_triage("change_order", "41000", new_address=record["description"])
        await harness.run_turn("send 41000 to 9 Birch Lane, Tulsa", triage_result)
    triage_result = create_triage("change_order", "41000", new_address=address, withdraws_request=True)
    input_fields = {"confirmed_offers": [record]} if is_confirmed else {}
    result = await harness.run_turn(f"scratch that, {address}", triage_result, **input_fields)
    assert bool(result.prompt) == is_offered
